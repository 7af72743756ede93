//! The worklist and its deferred list, and what a change puts on them.

use smallvec::SmallVec;

use crate::body::{Edit, InstId, Var};
use crate::ir::{Inst, Ir};
use crate::walk::{List, Log, Order, Recorder, Worklist};

static WORK: List = List { name: "worklist", order: Order::Stack };
static DEFERRED: List = List { name: "deferred", order: Order::Stack };

/// The instructions that instcombine has yet to visit.
pub struct Lists {
    pub work: Worklist<InstId>,
    /// Emptied on to the worklist before each visit. Passing through two stacks puts the new
    /// instructions of a fold back in the order that they were made in.
    pub deferred: Worklist<InstId>,
}

impl Lists {
    pub fn open(log: &Log) -> Lists {
        Lists {
            work: Worklist::open(log, &WORK, "instructions to visit"),
            deferred: Worklist::open(log, &DEFERRED, "new, or may now be dead"),
        }
    }

    /// Queues whatever the latest step, made on `subject`, may have made foldable or dead.
    pub fn follow_step(&mut self, cx: &Recorder<Ir>, subject: InstId) {
        for edit in cx.last_edits() {
            match edit {
                Edit::Insert { id, .. } => {
                    self.deferred.push(cx, *id, "is new");
                }
                Edit::Erase { id, inst, .. } => {
                    self.work.remove(cx, *id, "was erased");
                    self.deferred.remove(cx, *id, "was erased");
                    self.release_operands(cx, inst, None);
                }
                Edit::Replace { id, old, new } if *id == subject => {
                    self.release_operands(cx, old, Some(new));
                    self.follow_rewrite(cx, *id);
                }
                Edit::Replace { id, old, new } if is_present(cx, *id) && !new.is_debug_info() => {
                    self.release_operands(cx, old, Some(new));
                    self.work.push(cx, *id, "its operand was replaced");
                }
                Edit::ReplacePart { id, old, .. } if is_present(cx, *id) => {
                    for operand in old.inst.operands.iter().filter_map(|it| it.inst()) {
                        if cx.users(Var::Result(operand)).iter().all(|user| user != id) {
                            self.release(cx, operand);
                        }
                    }
                    if *id == subject {
                        self.follow_rewrite(cx, *id);
                    } else {
                        self.work.push(cx, *id, "its operand was replaced");
                    }
                }
                Edit::Move { id, .. } => {
                    for operand in cx.body()[*id].operands.iter().filter_map(|it| it.inst()) {
                        self.work.push(cx, operand, "may follow its user");
                    }
                    self.work.push(cx, *id, "was moved");
                }
                _ => {}
            }
        }
    }

    fn follow_rewrite(&mut self, cx: &Recorder<Ir>, id: InstId) {
        for &user in cx.users(Var::Result(id)).iter().rev() {
            self.work.push(cx, user, "its operand was rewritten");
        }
        self.work.push(cx, id, "was rewritten");
    }

    /// Follows up the operands of `old` that `new` does not have.
    fn release_operands(&mut self, cx: &Recorder<Ir>, old: &Inst, new: Option<&Inst>) {
        // A phi may have thousands of operands, so they are sorted and not searched one by one.
        let now = new.map_or(&[][..], |new| &new.operands);
        let mut kept: SmallVec<[InstId; 4]> = now.iter().filter_map(|it| it.inst()).collect();
        kept.sort_unstable();
        let displaced = old.operands.iter().enumerate().filter(|&(at, it)| now.get(at) != Some(it));
        let released = displaced.filter_map(|(_, it)| it.inst());
        released.filter(|it| kept.binary_search(it).is_err()).for_each(|it| self.release(cx, it));
    }

    /// An operand that loses a use may be dead, or may now pass a test for having only one.
    fn release(&mut self, cx: &Recorder<Ir>, operand: InstId) {
        if is_present(cx, operand) {
            self.deferred.push(cx, operand, "lost a use");
            if let Some(user) = cx.users(Var::Result(operand)).only() {
                self.deferred.push(cx, user, "is now its operand's only user");
            }
        }
    }
}

fn is_present(cx: &Recorder<Ir>, id: InstId) -> bool {
    cx.body().block_of(id).is_some()
}
