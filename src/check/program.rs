//! Judging a change to a whole program by running its `main`.
//!
//! One run shows only one of the things that a program may do. It may print an address, or depend on
//! whether a multiplication is fused, and an optimizer is free to change those. So a difference
//! counts only if the program before does the same when every such choice is made another way.

use std::sync::OnceLock;

use anyhow::Result;

use super::interpret::{Conditions, Layout, ProgramRun, Stop, Strictness, run_main};
use crate::body::{Symbol, readable_name};
use crate::ir::{Flags, Module};
use crate::walk::{Execution, MismatchKind, Witness};

/// Optimized code that runs this many times as long, and so much more, is taken never to end.
const SLOWDOWN: u64 = 10;
const LEAST_FUEL: u64 = 1_000_000;
/// The most that is quoted of a line of output.
const MAX_QUOTED: usize = 200;

/// What a program does, which its optimized versions have to do too.
pub struct Reference {
    pub ending: ProgramRun,
    /// What it does with two globals side by side, if it looks whether they are.
    adjacent: Option<(Layout, ProgramRun)>,
    is_repeatable: OnceLock<bool>,
    /// Those under which a later version runs.
    conditions: Conditions,
}

/// What a run says of a later version of a program.
pub enum Comparison {
    Same,
    Differs(Box<Witness>),
    /// It does something else, which a compiler may be free to make it do.
    MayDiffer(Box<Witness>),
    /// Why it says nothing.
    Unclear(String),
}

pub fn has_main(module: &Module) -> bool {
    module.definition(Symbol::new("main")).is_some()
}

fn has_ended_well(ending: &ProgramRun) -> bool {
    matches!(ending.stop, None | Some(Stop::Ended(_) | Stop::Unwound | Stop::Endless))
}

fn are_alike(a: &ProgramRun, b: &ProgramRun) -> bool {
    let seen = |it: &'_ ProgramRun| (it.execution.outcome.clone(), it.status);
    seen(a) == seen(b) && (&a.execution.output, &a.errors) == (&b.execution.output, &b.errors)
}

fn has_inexact_arithmetic(module: &Module) -> bool {
    let mut functions = module.functions.iter();
    functions.any(|f| f.insts().any(|id| f[id].flags.intersects(Flags::FAST)))
}

impl Reference {
    /// Fails with the run itself unless that was defined and came to its end.
    pub fn new(
        module: &Module,
        ending: ProgramRun,
        conditions: &Conditions,
    ) -> Result<Reference, Box<ProgramRun>> {
        if !has_ended_well(&ending) {
            return Err(Box::new(ending));
        }
        let Conditions { library, cancel, .. } = conditions.clone();
        let fuel = ending.fuel_used * SLOWDOWN + LEAST_FUEL;
        let conditions = Conditions { fuel, library, cancel, ..Conditions::default() };
        let mut reference =
            Reference { ending, adjacent: None, is_repeatable: OnceLock::new(), conditions };
        if let Some((first, second)) = reference.ending.seen.compared_ends {
            let layout = Layout::Adjacent(first, second);
            let ending =
                run_main(module, None, &Conditions { layout, ..reference.conditions.clone() });
            reference.adjacent = ending.ok().filter(has_ended_well).map(|it| (layout, it));
        }
        Ok(reference)
    }

    /// `None` unless `module` has a `main` that ends under these conditions, and is defined.
    pub fn of(module: &Module, conditions: &Conditions) -> Option<Reference> {
        Reference::new(module, run_main(module, None, conditions).ok()?, conditions).ok()
    }

    /// The result of the run, with the first line of its output.
    pub fn summary(&self) -> String {
        summary(&self.ending, None)
    }

    /// `before` is the module that this is the reference of.
    pub fn compare(&self, before: &Module, after: &Module, strictness: Strictness) -> Comparison {
        let allowed = || {
            [(Layout::Usual, &self.ending)]
                .into_iter()
                .chain(self.adjacent.iter().map(|it| (it.0, &it.1)))
        };
        let mut has_agreed = false;
        for (layout, expected) in allowed() {
            let conditions = Conditions { layout, strictness, ..self.conditions.clone() };
            let found = match run_main(after, Some(before), &conditions) {
                Ok(ending) => ending,
                Err(error) => return Comparison::Unclear(format!("{error:#}")),
            };
            let is_cut_short = match found.stop {
                Some(Stop::OutOfFuel) => found.is_too_deep || expected.stop == Some(Stop::Endless),
                Some(Stop::Unsupported(_)) => true,
                _ => false,
            };
            if allowed().any(|it| are_alike(it.1, &found)) {
                has_agreed = true;
            } else if !is_cut_short {
                let witness = Box::new(witness(layout, expected, &found));
                return match self.is_bound_to(before, expected, &found) {
                    true => Comparison::Differs(witness),
                    false => Comparison::MayDiffer(witness),
                };
            } else if !has_agreed {
                return Comparison::Unclear(found.execution.outcome);
            }
        }
        Comparison::Same
    }

    /// Whether every right version of the program ends as `expected`.
    fn is_bound_to(&self, before: &Module, expected: &ProgramRun, found: &ProgramRun) -> bool {
        let is_repeatable = || {
            let conditions = Conditions { layout: Layout::Shuffled, ..self.conditions.clone() };
            run_main(before, None, &conditions).is_ok_and(|it| are_alike(&it, &self.ending))
        };
        // LLVM may do away with an allocation, and so with its failure, and with most endless loops.
        expected.failed_allocations <= found.failed_allocations
            && !expected.has_indeterminate_locals
            && !expected.seen.has_used_undef
            && !expected.seen.is_approximate
            && expected.stop != Some(Stop::Endless)
            && !has_inexact_arithmetic(before)
            && *self.is_repeatable.get_or_init(is_repeatable)
            && !self.conditions.cancel.is_requested()
    }
}

fn witness(layout: Layout, before: &ProgramRun, after: &ProgramRun) -> Witness {
    let execution = |own: &ProgramRun, other: &ProgramRun| Execution {
        outcome: summary(own, Some(other)),
        ..own.execution.clone()
    };
    let inputs = match layout {
        Layout::Adjacent(first, second) => {
            vec![(format!("@{second}"), format!("right behind @{first}"))]
        }
        _ => Vec::new(),
    };
    Witness {
        entry: "main".into(),
        inputs,
        suspects: Vec::new(),
        kind: if matches!(after.stop, Some(Stop::Undefined(_))) {
            MismatchKind::Ub
        } else {
            MismatchKind::Value
        },
        before: execution(before, after),
        after: execution(after, before),
    }
}

/// How a run ends, with the first line of its output that the `other` run does not have.
fn summary(ending: &ProgramRun, other: Option<&ProgramRun>) -> String {
    let first_own = |own: &str, other: &str| {
        let mut other = other.split_inclusive('\n');
        let line = own.split_inclusive('\n').find(|&it| other.next() != Some(it))?;
        Some(format!(
            "prints {:?} and ",
            String::from_iter(line.trim_end_matches('\n').chars().take(MAX_QUOTED))
        ))
    };
    let (output, errors) =
        other.map_or(("", &*ending.errors), |it| (&*it.execution.output, &*it.errors));
    let printed =
        first_own(&ending.execution.output, output).or_else(|| first_own(&ending.errors, errors));
    let (printed, outcome) = (printed.unwrap_or_default(), &ending.execution.outcome);
    match (&ending.stop, ending.stopped_at) {
        (None, _) => format!("{printed}gives {outcome}"),
        (Some(Stop::Undefined(_)), Some((function, _))) => {
            format!("{outcome}, in @{}", readable_name(&function))
        }
        (Some(Stop::OutOfFuel), _) => {
            format!("is still running after {} instructions", ending.fuel_used - 1)
        }
        _ => format!("{printed}{outcome}"),
    }
}
