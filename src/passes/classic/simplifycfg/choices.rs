//! Branches that become selects. The code that they went round then always runs.

use std::fmt;

use super::Simplifier;
use super::merge::{absorb, has_loop_hints};
use crate::body::{BlockId, Code, InstId, Place};
use crate::ir::{Const, Inst, Int, Op, Type, Value};
use crate::passes::classic::edges::{jump_target, retain_metadata, set_incoming};
use crate::passes::classic::speculate::{is_safe_to_speculate, may_trap};
use crate::walk::{Attempt, Refused, Rule};

pub const SELECT: Rule = Rule { name: "branch-to-select", family: "cfg" };
pub const COMBINE: Rule = Rule { name: "combine-branches", family: "cfg" };

/// How many instructions may run needlessly to save one branch.
const MAX_SPECULATED: usize = 3;
const MAX_SELECTS: usize = 3;

/// The condition of a branch, and where it goes on true and on false.
fn two_ways(inst: &Inst) -> Option<(Value, BlockId, BlockId)> {
    match (inst.op, &inst.operands[..]) {
        (Op::Br, &[test, Value::Block(yes), Value::Block(no)]) if yes != no => {
            Some((test, yes, no))
        }
        _ => None,
    }
}

/// A phi where two ways meet, and what it gives for each.
struct Choice {
    phi: InstId,
    yes: Value,
    no: Value,
}

impl Simplifier<'_> {
    /// Whether only `head` leads to `block`.
    fn is_arm(&self, head: BlockId, block: BlockId) -> bool {
        let body = self.body();
        block != head
            && self.predecessors[block][..] == [head]
            && body.phis(block).next().is_none()
            && !has_loop_hints(body, head)
            && !has_loop_hints(body, block)
    }

    /// The code of `arms`, if it can just as well always run.
    fn cheap_code(&self, arms: &[BlockId]) -> Attempt<Vec<InstId>> {
        arms.iter().try_for_each(|&arm| self.require_erasable(arm))?;
        let code: Vec<_> =
            arms.iter().flat_map(|&it| self.code(it)).take(MAX_SPECULATED + 1).collect();
        let claim = format_args!("the branch goes round at most {MAX_SPECULATED} instructions");
        self.cx.require(claim, code.len() <= MAX_SPECULATED)?;
        for &id in &code {
            let (body, inst) = (self.body(), &self.body()[id]);
            let name = fmt::from_fn(|f| match inst.has_result() {
                true => write!(f, "{}", body.show(id)),
                false => write!(f, "the {}", inst.op.mnemonic()),
            });
            let claim = format_args!("{name} is harmless where it is not needed");
            self.cx.require(claim, is_safe_to_speculate(self.module, body, inst))?;
        }
        Ok(code)
    }

    /// Where the two ways from `head` meet, and the block from which each arrives there.
    /// A diamond has two arms. In a triangle, one way goes straight to the join.
    fn meeting(&self, head: BlockId, yes: BlockId, no: BlockId) -> Option<(BlockId, [BlockId; 2])> {
        let after =
            |arm| jump_target(self.body(), arm).filter(|&it| it != head && self.is_arm(head, arm));
        match (after(yes), after(no)) {
            (Some(a), Some(b)) if a == b => Some((a, [yes, no])),
            (Some(a), _) if a == no => Some((no, [yes, head])),
            (_, Some(b)) if b == yes => Some((yes, [head, no])),
            _ => None,
        }
    }

    pub(super) fn branch_to_selects(&mut self, head: BlockId, branch: InstId) -> Attempt {
        let body = self.body();
        let (test, yes, no) = two_ways(&body[branch]).ok_or(Refused)?;
        let (join, ways) = self.meeting(head, yes, no).ok_or(Refused)?;
        let arms: Vec<_> = ways.into_iter().filter(|&it| it != head).collect();
        let code = self.cheap_code(&arms)?;
        let choice = |phi| {
            let [yes, no] = ways.map(|way| self.value_from(phi, way));
            Some(Choice { phi, yes: yes?, no: no? })
        };
        let choices: Vec<_> = body.phis(join).filter_map(choice).collect();
        let selects = || choices.iter().filter(|it| it.yes != it.no);
        self.cx.require(
            format_args!(
                "at most {MAX_SELECTS} selects can stand for the phis of {}",
                self.label(join)
            ),
            selects().count() <= MAX_SELECTS
                && !selects().any(|it| may_trap(it.yes) || may_trap(it.no)),
        )?;
        let shown = body.show(test);
        let why = match selects().next() {
            Some(&Choice { phi, yes, no }) => self.cx.why(format_args!(
                "Both ways are cheap and harmless, so {} can select {} or {} by {shown} with no branch.",
                body.show(phi),
                body.show(yes),
                body.show(no),
            )),
            None => self.cx.why(format_args!(
                "Both ways bring the same values to {}, so {shown} does not matter.",
                self.label(join)
            )),
        };
        let has_other_ways_in = self.predecessors[join].len() > 2;
        let mut model = body[branch].clone();
        retain_metadata(&mut model, |kind| matches!(kind, "dbg" | "prof" | "unpredictable"));
        self.step(SELECT, branch, why, |edit| {
            let end = Place::Before(branch);
            code.into_iter().for_each(|id| edit.speculate(id, end));
            for Choice { phi, yes, no } in choices {
                let select = Inst::new(Op::Select, edit.body()[phi].ty, [test, yes, no]);
                let select = Inst { attachments: model.attachments.clone(), ..select };
                if yes != no && !has_other_ways_in {
                    edit.modify(phi, |it| {
                        (it.op, it.operands, it.attachments) =
                            (select.op, select.operands, select.attachments);
                    });
                    edit.move_to(phi, end);
                    continue;
                }
                let value = if yes == no { yes } else { edit.insert(select, end).into() };
                let others = edit.body()[phi].incoming().filter(|it| !ways.contains(&it.1));
                let entries: Vec<_> = others.chain([(value, head)]).collect();
                edit.modify(phi, |it| set_incoming(it, entries));
            }
            edit.modify(branch, |it| {
                it.operands = [Value::Block(join)].into_iter().collect();
                retain_metadata(it, |kind| kind == "dbg");
            });
            arms.into_iter().for_each(|arm| edit.discard_block(arm));
        })
    }

    /// `if (a) if (b) …` becomes `if (a && b) …`. The `&&` is a select, as `b` may be poison
    /// where `a` alone decides.
    pub(super) fn combine_branches(&mut self, head: BlockId, first: InstId) -> Attempt {
        let body = self.body();
        let (test, yes, no) = two_ways(&body[first]).ok_or(Refused)?;
        let shape = [(yes, no), (no, yes)].into_iter().find_map(|(arm, shared)| {
            let second = body.last_inst(arm)?;
            if !self.is_arm(head, arm) {
                return None;
            }
            let (inner, on_true, on_false) =
                two_ways(&body[second]).filter(|it| !may_trap(it.0))?;
            let to_shared = Value::from(Const::int(Int::bool(on_true == shared)));
            let operands =
                if arm == yes { [test, inner, to_shared] } else { [test, to_shared, inner] };
            if [on_true, on_false].contains(&shared) {
                Some((arm, shared, second, inner, operands))
            } else {
                None
            }
        });
        let (arm, shared, second, inner, operands) = shape.ok_or(Refused)?;
        let code = self.cheap_code(&[arm])?;
        self.cx.require(
            format_args!("both branches bring the same values to {}", self.label(shared)),
            body.phis(shared).all(|it| self.value_from(it, head) == self.value_from(it, arm)),
        )?;
        let why = self.cx.why(format_args!(
            "The branches on {} and {} can both go to {}, so one branch tests the two together.",
            body.show(test),
            body.show(inner),
            self.label(shared)
        ));
        let both = Inst::new(Op::Select, Type::I1, operands).located_like(&body[first]);
        self.step(COMBINE, first, why, |edit| {
            code.into_iter().for_each(|id| edit.speculate(id, Place::Before(first)));
            // What is left is debug information, which was true of one way only.
            let rest = edit.body().inst_list(arm);
            rest.into_iter().filter(|&id| id != second).for_each(|id| edit.erase(id));
            let both = edit.insert(both, Place::Before(first));
            edit.modify(second, |it| {
                it.operands[0] = both.into();
                retain_metadata(it, |kind| kind == "dbg");
            });
            edit.retain_entries(shared, |from| from != head);
            absorb(edit, head, arm);
        })
    }
}
