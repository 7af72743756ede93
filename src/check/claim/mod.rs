//! What the checker is asked.

pub mod flow;
mod goal;
mod step;

use std::sync::Arc;

pub use goal::Goal;
use rustc_hash::FxHashSet;
pub use step::{Insts, Step, Version};

use crate::body::{InstId, Symbol};
use crate::ir::{Flags, Function, Inst, Module, Value};

/// The fast-math flags that let an instruction give another float than the nearest. They license
/// rewrites, and have no meaning as values. Only a witness allows for them: other runs compute
/// exactly, so that they can go on to branch on the result.
pub const FREE_ROUNDING: Flags =
    Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

/// A function, and the module that it runs in. It stands in for the module's own function of its
/// name, if there is one.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

impl<'a> Side<'a> {
    pub fn definition(self, name: Symbol) -> Option<&'a Function> {
        if self.function.header().name == name {
            Some(self.function)
        } else {
            self.module.definition(name)
        }
    }
}

/// The code before a step, and the code after.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub before: Side<'a>,
    pub after: Side<'a>,
}

impl Pair<'_> {
    pub fn has_one_type(self) -> bool {
        self.before.function.header().ty.agrees_with(self.after.function.header().ty)
    }
}

/// What can be seen of a function from outside.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Scope {
    /// Every mutable global is an input, and what it holds at the end counts.
    #[default]
    Function,
    /// Internal globals start from their initialisers, and are the module's own business.
    Module,
}

/// The claim that the code after refines the code before. Both functions pass the verifier.
pub struct Claim<'a> {
    /// The input search runs these, so a witness has their ids.
    pub(super) pair: Pair<'a>,
    pub(super) scope: Scope,
    /// Both functions in one module, with one id for an instruction that both have. The provers read
    /// these. Without it, the pair is in one module already, and all of it counts as changed.
    pub(super) correspondence: Option<Step<'a>>,
    pub(super) context: Context,
    /// Changed code that the correspondence does not show, such as that of a callee.
    pub(super) other_goals: Vec<Goal>,
    /// The callees that an input has to run for real, because the step may depend on their bodies.
    pub(super) never_stubbed: FxHashSet<Symbol>,
}

/// How the globals and declarations that a function names compare on the two sides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Context {
    Same,
    /// Those after are no worse: better aligned, say. A proof among those before holds.
    Refined,
    /// No proof about the function alone means anything.
    Different,
}

impl<'a> Claim<'a> {
    /// The claim about two functions of one module, which may have nothing in common.
    pub fn whole(module: &'a Module, before: &'a Function, after: &'a Function) -> Claim<'a> {
        let side = |function| Side { module, function };
        Claim {
            pair: Pair { before: side(before), after: side(after) },
            scope: Scope::Function,
            correspondence: None,
            context: Context::Same,
            other_goals: Vec::new(),
            never_stubbed: FxHashSet::default(),
        }
    }

    /// Whether the step makes the same calls in the same places, and owes nothing to how a maths
    /// function rounds. It may change their arguments.
    pub(super) fn keeps_calls(&self) -> bool {
        let Some(step) = self.correspondence.filter(|it| it.keeps_cfg) else { return false };
        let is_call = |function: &Function, id: InstId| {
            function.block_of(id).is_some() && function[id].op.call_site().is_some()
        };
        let stays = |&id: &InstId| {
            if !step.is_in_both(id) {
                return !is_call(step.before, id) && !is_call(step.after, id);
            }
            step.before[id].callee() == step.after[id].callee()
                && !(is_call(step.before, id) && step.moved.contains(&id))
        };
        // LLVM may have computed the result of such a call itself, and rounded it another way.
        let may_be_folded = |id: InstId| {
            let call = &step.after[id];
            is_call(step.after, id)
                && call.ty.scalar().float_kind().is_some()
                && (step.is_unused_after(id)
                    || call.args().iter().all(|it| it.constant().is_some()))
        };
        let may_round_freely = |id: InstId| step.before[id].flags.intersects(FREE_ROUNDING);
        self.context == Context::Same
            && step.touched.iter().all(stays)
            && !step.after.insts().any(may_be_folded)
            && !step.before.insts().any(may_round_freely)
            && self.calls_only_declarations()
    }

    fn calls_only_declarations(&self) -> bool {
        let Side { module, function } = self.pair.before;
        let mut callees = function.insts().filter_map(|id| function[id].callee_name());
        callees.all(|it| module.definition(it).is_none())
    }

    /// Whether the step changes only how instructions compute, and their numbers: nothing comes, goes
    /// or moves, each value keeps its users, and no callee is run that may have changed too.
    pub(super) fn is_change_in_place(&self) -> bool {
        let Some(step) = self.correspondence.filter(|it| it.keeps_cfg && it.moved.is_empty())
        else {
            return false;
        };
        let is_number = |it: &&Value| it.constant().is_some_and(|it| it.as_int().is_some());
        let keeps_its_values = |&id: &InstId| {
            let (old, new) = (&step.before[id], &step.after[id]);
            let is_within = |a: &Inst, b: &Inst| {
                a.operands.iter().filter(|it| !is_number(it)).all(|it| b.operands.contains(it))
            };
            is_within(old, new)
                && is_within(new, old)
                && (old.op == new.op || old.op.call_site().or(new.op.call_site()).is_none())
        };
        self.context == Context::Same
            && Arc::ptr_eq(step.before.header(), step.after.header())
            && step.touched.iter().all(|id| step.is_in_both(*id) && keeps_its_values(id))
            && self.calls_only_declarations()
    }

    /// The two functions as the provers read them.
    pub(super) fn in_one_module(&self) -> Pair<'a> {
        let Some(Step { module, before, after, .. }) = self.correspondence else {
            return self.pair;
        };
        Pair { before: Side { module, function: before }, after: Side { module, function: after } }
    }
}
