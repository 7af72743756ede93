//! Code that is not needed: results that nothing uses, and blocks that never run.

use super::sweep::live_targets;
use super::{Combiner, DEAD};
use crate::body::{BlockId, InstId, Successors, Var};
use crate::ir::{Const, Flags, Function, Inst, Module, Op, Type, Value};
use crate::walk::{Attempt, Refused, Rule, Why};

pub const ERASE: Rule = Rule { name: "erase-dead", family: "dead" };
const DEAD_EDGE: Rule = Rule { name: "dead-edge", family: "dead" };
const DEAD_BLOCK: Rule = Rule { name: "dead-block", family: "dead" };

pub const RULES: &[(Rule, &str)] = &[
    (ERASE, "An instruction that has no use and no effect is erased."),
    (DEAD_EDGE, "A phi's value along an edge that is never taken becomes poison."),
    (DEAD_BLOCK, "A block that never runs is emptied."),
];

impl Combiner<'_> {
    pub(super) fn is_dead(&self, id: InstId) -> bool {
        let inst = &self.cx.body()[id];
        self.cx.users(Var::Result(id)).is_empty() && self.is_pure(inst)
    }

    pub(super) fn is_pure(&self, inst: &Inst) -> bool {
        is_pure(self.module, self.cx.body(), inst)
    }

    pub(super) fn why_dead(&self, id: InstId) -> Why {
        let body = self.cx.body();
        match body[id].callee() {
            Some(callee) if !body[id].has_result() => self.cx.why(format_args!(
                "This call of {} has no result and no effect.",
                body.show(callee)
            )),
            _ => self.cx.why(format_args!("Nothing uses {}, and it has no effect.", body.show(id))),
        }
    }

    pub(super) fn erase_if_dead(&mut self, id: InstId) -> Attempt {
        if !self.is_dead(id) {
            return Err(Refused);
        }
        self.step(ERASE, id, self.why_dead(id), |edit| edit.discard(id))?;
        self.cx.count(&DEAD);
        Ok(())
    }

    /// Gives up the edges that a constant branch, or a store to poison, never takes.
    pub(super) fn prune_edges_after(&mut self, id: InstId) {
        let Some(block) = self.cx.body().block_of(id) else { return };
        let kept = match &self.cx.body()[id] {
            inst if inst.op.is_terminator()
                && inst.operands.first().is_some_and(|it| it.constant().is_some()) =>
            {
                live_targets(inst)
            }
            inst if self.is_unreachable_marker(inst) => Successors::new(),
            _ => return,
        };
        let mut lost = Vec::from_iter(
            self.cfg
                .successors(block)
                .iter()
                .filter(|it| !kept.contains(it))
                .map(|&to| (block, to)),
        );
        while let Some((from, to)) = lost.pop() {
            if !self.edges.remove(&(from, to)) || !self.live.contains(to) {
                continue;
            }
            let enters = |&from: &BlockId| {
                self.edges.contains(&(from, to)) && !self.dominators().dominates(to, from)
            };
            if self.cfg.predecessors(to).iter().any(enters) {
                self.forget_dead_edges(to);
            } else {
                self.live.remove(to);
                self.empty_dead_block(to);
                lost.extend(self.cfg.successors(to).iter().map(|&next| (to, next)));
            }
        }
    }

    pub(super) fn forget_dead_edges(&mut self, block: BlockId) {
        let mut dead = self.cfg.predecessors(block).to_vec();
        dead.retain(|&from| !self.edges.contains(&(from, block)));
        if dead.is_empty() {
            return;
        }
        for phi in self.cx.body().phis(block).collect::<Vec<_>>() {
            let body = self.cx.body();
            let poison = Value::from(Const::poison(body[phi].ty));
            let stale =
                body[phi].incoming().find(|(value, from)| *value != poison && dead.contains(from));
            let Some((value, from)) = stale else { continue };
            self.cx.visit(phi, "it has an edge that is never taken");
            let why = self.cx.why(format_args!(
                "Control never comes from {}, so {} does not need {} from there.",
                body.show(Value::Block(from)),
                body.show(phi),
                body.show(value),
            ));
            _ = self.step(DEAD_EDGE, phi, why, |edit| {
                edit.modify(phi, |phi| {
                    for pair in phi.operands.chunks_exact_mut(2) {
                        if pair[1].block().is_some_and(|from| dead.contains(&from)) {
                            pair[0] = poison;
                        }
                    }
                });
            });
        }
    }

    /// The terminator stays, because this pass does not change the CFG.
    pub(super) fn empty_dead_block(&mut self, block: BlockId) {
        let body = self.cx.body();
        let can_go = |inst: &Inst| !inst.op.is_terminator() && !is_pinned(body, inst);
        let doomed: Vec<_> = body.insts_of(block).filter(|&id| can_go(&body[id])).collect();
        let Some(&first) = doomed.first() else { return };
        let count = doomed.iter().filter(|&&id| !body[id].is_debug_info()).count();
        self.cx.visit(block, "no live edge leads to it");
        let name = body.show(Value::Block(block));
        let why = self.cx.why(format_args!("Control never reaches {name}, so its code goes."));
        let emptied = self.step(DEAD_BLOCK, first, why, |edit| {
            doomed.iter().rev().for_each(|&id| edit.discard(id));
        });
        if emptied.is_ok() {
            (0..count).for_each(|_| self.cx.count(&DEAD));
        }
    }
}

/// Whether the instruction is there only for its result.
pub fn is_pure(module: &Module, body: &Function, inst: &Inst) -> bool {
    !inst.op.is_terminator()
        && !module.effects(inst).are_observable()
        && !inst.is_debug_info()
        && !is_pinned(body, inst)
}

/// Whether the verifier may insist on this instruction, or on its not becoming poison.
pub fn is_pinned(body: &Function, inst: &Inst) -> bool {
    let is_token = |&value: &Value| body.type_of(value) == Type::TOKEN;
    let has_bundle = |tag: &str| {
        inst.op.call_site().is_some_and(|site| site.bundles.iter().any(|it| &*it.tag == tag))
    };
    inst.op.is_pad()
        || inst.ty == Type::TOKEN
        || inst.flags.intersects(Flags::SWIFTERROR | Flags::INALLOCA)
        || (matches!(inst.op, Op::Call(_)) && inst.args().iter().any(is_token))
        || has_bundle("\"preallocated\"")
        || inst.callee_name().is_some_and(|name| &*name == "llvm.localescape")
}
