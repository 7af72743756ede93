//! The propagation. It starts from the hope that no block runs and every value is constant, and
//! gives up only as much of that as it must.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::lattice::{Lattice, transfer};
use crate::body::{BlockId, InstId, Successors, Var};
use crate::ir::{Inst, Ir, Op, Value};
use crate::passes::classic::edges::condition;
use crate::passes::fold::Folder;
use crate::passes::instcombine::targets_given;
use crate::walk::{List, Order, Recorder, Worklist};

static BLOCKS: List = List { name: "CFG worklist", order: Order::Queue };
static USERS: List = List { name: "SSA worklist", order: Order::Queue };

/// The lattice value of each instruction, and the blocks that can run.
pub struct Solution {
    pub values: SecondaryMap<InstId, Lattice>,
    /// The blocks that an executable edge leads to.
    pub reached: EntitySet<BlockId>,
}

struct Solver<'a> {
    cx: &'a Recorder<Ir>,
    folder: Folder<'a>,
    values: SecondaryMap<InstId, Lattice>,
    executable: FxHashSet<(BlockId, BlockId)>,
    reached: EntitySet<BlockId>,
    /// Until an instruction has had its first turn, it need not be told of changes.
    evaluated: EntitySet<InstId>,
    blocks: Worklist<BlockId>,
    users: Worklist<InstId>,
}

pub fn solve(cx: &Recorder<Ir>, folder: Folder) -> Solution {
    let mut solver = Solver {
        cx,
        folder,
        values: SecondaryMap::with_capacity(cx.body().inst_ids()),
        executable: FxHashSet::default(),
        reached: EntitySet::new(),
        evaluated: EntitySet::new(),
        blocks: Worklist::open(cx, &BLOCKS, "CFG worklist: blocks newly reached"),
        users: Worklist::open(cx, &USERS, "SSA worklist: to evaluate again"),
    };
    if let Some(entry) = cx.body().entry() {
        cx.reach(entry, None, "the function starts here");
        solver.reached.insert(entry);
        solver.blocks.push(cx, entry, "it is the entry");
    }
    loop {
        if let Some(block) = solver.blocks.visit_next(cx) {
            cx.body().insts_of(block).for_each(|id| solver.evaluate(id));
        } else if let Some(user) = solver.users.visit_next(cx) {
            solver.evaluate(user);
        } else {
            return Solution { values: solver.values, reached: solver.reached };
        }
    }
}

impl Solver<'_> {
    fn known(&self, value: Value) -> Lattice {
        match value {
            Value::Inst(id) => self.values[id],
            Value::Const(constant) => Lattice::Constant(constant),
            Value::Param(_) | Value::Block(_) => Lattice::Overdefined,
        }
    }

    fn evaluate(&mut self, id: InstId) {
        let f = self.cx.body();
        let (inst, Some(block)) = (&f[id], f.block_of(id)) else { return };
        self.evaluated.insert(id);
        if inst.op == Op::Phi {
            let arriving =
                inst.incoming().filter(|&(_, it)| self.executable.contains(&(it, block)));
            let met =
                arriving.fold(Lattice::Unknown, |met, (value, _)| met.meet(self.known(value)));
            self.lower(id, met);
        } else if inst.has_result() {
            self.lower(id, transfer(self.folder, inst, |value| self.known(value)));
        }
        if inst.op.is_terminator() {
            self.follow_edges(block, inst);
        }
    }

    fn lower(&mut self, id: InstId, found: Lattice) {
        let (old, new) = (self.values[id], self.values[id].meet(found));
        if new == old {
            return self.cx.note(format_args!("{} is still {old}", self.cx.body().show(id)));
        }
        self.values[id] = new;
        self.cx.fact(id, new);
        for &user in self.cx.users(Var::Result(id)) {
            self.revisit(user, "an operand has moved down the lattice");
        }
    }

    fn revisit(&mut self, id: InstId, reason: &'static str) {
        let inst = &self.cx.body()[id];
        let can_change = match inst.op {
            Op::Br | Op::Switch => true,
            _ => inst.has_result() && self.values[id] != Lattice::Overdefined,
        };
        if can_change && self.evaluated.contains(id) {
            self.users.push(self.cx, id, reason);
        }
    }

    fn follow_edges(&mut self, from: BlockId, terminator: &Inst) {
        let (cx, f) = (self.cx, self.cx.body());
        let condition = condition(terminator);
        let targets = match condition.map(|it| self.known(it)) {
            Some(Lattice::Unknown) => Successors::new(),
            known => targets_given(terminator, known.and_then(Lattice::constant)),
        };
        for to in targets {
            if !self.executable.insert((from, to)) {
                continue;
            }
            match condition {
                Some(it) => {
                    cx.reach(to, Some(from), format_args!("{} is {}", f.show(it), self.known(it)));
                }
                None => {
                    cx.reach(to, Some(from), format_args!("{} runs", f.show(Value::Block(from))))
                }
            }
            if self.reached.insert(to) {
                self.blocks.push(cx, to, "its first edge is executable");
            } else {
                f.phis(to).for_each(|phi| self.revisit(phi, "another of its edges is executable"));
            }
        }
    }
}
