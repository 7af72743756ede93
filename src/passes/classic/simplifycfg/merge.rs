//! Phis and blocks that decide nothing.

use super::Simplifier;
use crate::body::{BlockId, Code, InstId, Place, Var};
use crate::ir::{Function, Ir, Op, Value};
use crate::passes::classic::edges::{can_redirect, jump_target, terminator};
use crate::passes::classic::speculate::may_trap;
use crate::walk::{Attempt, Editor, Refused, Rule};

pub const PHI: Rule = Rule { name: "trivial-phi", family: "cfg" };
pub const MERGE: Rule = Rule { name: "merge-blocks", family: "cfg" };
pub const FORWARD: Rule = Rule { name: "skip-empty-block", family: "cfg" };

impl Simplifier<'_> {
    pub(super) fn fold_trivial_phi(&mut self, block: BlockId) -> Attempt {
        let mut outcome = Err(Refused);
        for phi in self.body().phis(block).collect::<Vec<_>>() {
            let body = self.body();
            let Some(value) = only_value(body, phi) else { continue };
            let (name, shown) = (body.show(phi), body.show(value));
            let why =
                self.cx.why(format_args!("{shown} is the only value that {name} has to give."));
            outcome = outcome.or(self.step(PHI, phi, why, |edit| {
                edit.replace_uses(phi, value);
                edit.erase(phi);
            }));
        }
        outcome.map(|()| self.revisit(block, "it has lost a phi"))
    }

    pub(super) fn merge_into_predecessor(&mut self, block: BlockId) -> Attempt {
        let body = self.body();
        let [above] = self.predecessors[block][..] else { return Err(Refused) };
        if above == block || jump_target(body, above).is_none() || body.phis(block).next().is_some()
        {
            return Err(Refused);
        }
        self.require_erasable(block)?;
        let is_heart = |id: InstId| {
            body[id].callee_name().is_some_and(|it| &*it == "llvm.experimental.convergence.loop")
        };
        if body.insts_of(block).any(is_heart) {
            return Err(self.cx.refuse("its convergence token must be the first in its block"));
        }
        let jump = body.last_inst(above).ok_or(Refused)?;
        let (upper, lower) = (self.label(above), self.label(block));
        let why = self.cx.why(format_args!(
            "{upper} goes only to {lower}, and nothing else does, so they are one block."
        ));
        self.step(MERGE, jump, why, |edit| absorb(edit, above, block))
    }

    pub(super) fn forward_empty_block(&mut self, block: BlockId, jump: InstId) -> Attempt {
        let body = self.body();
        let target = jump_target(body, block).filter(|&it| it != block).ok_or(Refused)?;
        let sources = self.predecessors[block].clone();
        // Where this is the only way to the target, the two merge instead.
        if sources.is_empty()
            || self.predecessors[target].len() == 1
            || self.code(block).next().is_some()
        {
            return Err(Refused);
        }
        self.require_erasable(block)?;
        let (name, next) = (self.label(block), self.label(target));
        self.cx.require(
            format_args!("the edges into {name} can be pointed elsewhere"),
            sources.iter().all(|&it| can_redirect(body, it)),
        )?;
        self.require_phis_can_bypass(block, target)?;
        // The hints of a loop are on its back edges, and must not end up on those of another.
        let hints = body[jump].attachments.iter().find(|it| &*it.kind == "llvm.loop").copied();
        if hints.is_some() {
            let is_bare =
                |&it: &BlockId| jump_target(body, it).is_some() && !has_loop_hints(body, it);
            let claim = format_args!("the loop hints of {name} can move to plain jumps");
            self.cx.require(claim, sources.iter().all(is_bare))?;
        }
        let why = self.cx.why(format_args!(
            "{name} only jumps to {next}, so whatever goes to it can go straight there."
        ));
        self.step(FORWARD, jump, why, |edit| {
            edit.replace_entries(target, block, |body, value| {
                entries_through(body, block, &sources, value)
            });
            let mut sources = sources.to_vec();
            sources.sort_unstable();
            sources.dedup();
            for from in sources {
                edit.redirect(from, block, target);
                if let Some((hints, last)) = hints.zip(edit.body().last_inst(from)) {
                    edit.modify(last, |it| {
                        it.attachments = [&it.attachments[..], &[hints]].concat().into()
                    });
                }
            }
            edit.discard_block(block);
        })
    }

    fn require_phis_can_bypass(&self, block: BlockId, target: BlockId) -> Attempt {
        let (body, name, next) = (self.body(), self.label(block), self.label(target));
        let is_passed_on = |phi: InstId| {
            self.cx.users(Var::Result(phi)).iter().all(|&user| {
                body[user].op == Op::Phi
                    && body.block_of(user) == Some(target)
                    && self.phis.sources(body, user, phi.into()).all(|from| from == block)
            })
        };
        if let Some(phi) = body.phis(block).find(|&it| !is_passed_on(it)) {
            return Err(self
                .cx
                .refuse(format_args!("{} is needed beyond the phis of {next}", body.show(phi))));
        }
        let sources = &self.predecessors[block];
        for phi in body.phis(target) {
            let value = self.value_from(phi, block).filter(|&it| !may_trap(it)).ok_or(Refused)?;
            let direct = |from| self.value_from(phi, from);
            if sources.iter().any(|&from| direct(from).is_some()) {
                let entries = entries_through(body, block, sources, value);
                self.cx.require(
                    format_args!(
                        "{} does not depend on whether control went through {name}",
                        body.show(phi)
                    ),
                    entries.iter().all(|&(value, from)| direct(from).is_none_or(|it| it == value)),
                )?;
            }
        }
        Ok(())
    }
}

fn only_value(body: &Function, phi: InstId) -> Option<Value> {
    let mut values = body[phi].incoming().map(|(it, _)| it).filter(|&it| it != phi.into());
    values.next().filter(|&first| values.all(|it| it == first))
}

/// What `value` is at the end of the empty `block`, for each of the edges into that.
fn entries_through(
    body: &Function,
    block: BlockId,
    sources: &[BlockId],
    value: Value,
) -> Vec<(Value, BlockId)> {
    match value.inst().filter(|&it| body.block_of(it) == Some(block)) {
        Some(phi) => body[phi].incoming().collect(),
        None => sources.iter().map(|&from| (value, from)).collect(),
    }
}

pub fn has_loop_hints(body: &Function, block: BlockId) -> bool {
    terminator(body, block).is_some_and(|it| it.attachment("llvm.loop").is_some())
}

/// Puts the code of `block` in the place of the terminator of `above`.
pub fn absorb(edit: &mut Editor<Ir>, above: BlockId, block: BlockId) {
    let Some(last) = edit.body().last_inst(above) else { return };
    let mut targets = edit.body().successors(block);
    targets.sort_unstable();
    targets.dedup();
    let phis: Vec<_> = targets.iter().flat_map(|&it| edit.body().phis(it)).collect();
    for phi in phis {
        edit.replace_operand(phi, Value::Block(block), Value::Block(above));
    }
    for id in edit.body().inst_list(block) {
        edit.move_to(id, Place::Before(last));
    }
    edit.erase(last);
    edit.erase_block(block);
}
