//! Proving a step by running both sides together on symbolic values, through any loops.
//!
//! Each side runs until it comes to a branch, or to an *event*: a call, a return, or anything else that
//! can be seen from outside. Events have to come in pairs, with operands and memory after the step that
//! refine those before it. Both sides then get the same unknown result. Nothing ties the blocks of one
//! side to those of the other, so branches may be threaded, folded or rotated, and accesses moved.
//!
//! A [`State`] describes a set of pairs of real runs, and errs in a fixed direction on each side: its
//! values for the code before refine the real ones, and the real ones of the code after refine its own.
//! All operations are monotone, so running on keeps that true. What would be undefined behaviour in the
//! code before is assumed not to happen, which gives [`facts`]. What would be in the code after is a
//! proof obligation, which those facts have to discharge before the next event.
//!
//! Where paths meet, and where one comes round a loop, a more general state takes their place. It is
//! guessed in [`guess`], which is not trusted: [`summary`] checks that it covers each of them. A path
//! ends when an earlier state of its own covers it, which is an induction over the iterations. Both
//! sides must have moved since, so one runs for ever only if the other does.
//!
//! Whether one value refines another is read off their expressions where it can be. Otherwise the two
//! become a [`Slice`], so the meaning of operations, undef included, is that of the solver's encoding.

mod address;
mod code;
mod events;
mod execute;
mod facts;
mod graph;
mod guess;
mod memory;
mod paths;
mod promises;
mod question;
mod refinement;
mod state;
mod summary;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::slices::Slice;
use crate::body::InstId;
use crate::check::claim::Step;
use crate::check::effort::Budget;
use address::Locations;
use code::Code;
use graph::{Graph, Node};
use guess::Hints;
use memory::Reads;
use paths::Merging;
use promises::InstPromises;
use refinement::Tactic;
use state::Role;

/// Why there is no proof. None of these shows that the step is wrong.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Obstacle {
    NotModelled,
    OutOfFuel,
    /// These two instructions, before and after, were not shown to do the same.
    Mismatch(InstId, InstId),
    /// Memory was not shown to be the same at this event of the code before.
    Memory(InstId),
    /// The code after may have undefined behaviour by this instruction.
    Undefined(InstId),
    /// Nothing was found that holds in each iteration, at this instruction of the code before.
    NoInvariant(InstId),
}

type Proving<T> = Result<T, Obstacle>;

/// Whether a slice is proved to hold, with the help of a solver or without.
type Decide<'a> = &'a dyn Fn(&Slice, bool) -> bool;

/// What all the paths of one proof share.
struct Prover<'a> {
    step: &'a Step<'a>,
    code: &'a [Code<'a>; 2],
    graph: Graph<'a>,
    params: Vec<Node>,
    slots: FxHashMap<InstId, Node>,
    promises: FxHashMap<(Role, InstId), Rc<InstPromises>>,
    hints: Hints,
    locations: Locations,
    reads: Reads,
    decide: Decide<'a>,
    answers: FxHashMap<(Slice, Tactic), bool>,
    questions_left: usize,
    fuel: usize,
}

/// Proves that the code after refines the code before. The two sides of `step` have the same
/// header.
pub(in crate::check) fn prove(step: &Step, budget: Budget, decide: Decide) -> Proving<()> {
    if step.before.inst_ids() > budget.lockstep_fuel / 8 {
        return Err(Obstacle::OutOfFuel);
    }
    let code = &[Code::of(step, Role::Before)?, Code::of(step, Role::After)?];
    let mut prover = Prover {
        step,
        code,
        graph: Graph::new(step.module),
        params: Vec::new(),
        slots: FxHashMap::default(),
        promises: FxHashMap::default(),
        hints: Hints::default(),
        locations: Locations::default(),
        reads: Reads::default(),
        decide,
        answers: FxHashMap::default(),
        questions_left: budget.lockstep_questions,
        fuel: budget.lockstep_fuel,
    };
    prover.hints = prover.find_hints();
    let start = prover.enter()?;
    match prover.follow_paths(start.clone(), Merging::Everywhere) {
        // A merge forgets which path was taken, and the step may have counted on that.
        Err(obstacle) if obstacle != Obstacle::OutOfFuel && prover.reads.has_merged() => {
            prover.fuel = prover.fuel.min(budget.lockstep_fuel / 4);
            prover.follow_paths(start, Merging::OnlyRoundLoops).map_err(|_| obstacle)?;
        }
        outcome => outcome?,
    }
    Ok(())
}

impl<'a> Prover<'a> {
    fn code(&self, role: Role) -> &'a Code<'a> {
        &self.code[role as usize]
    }

    /// Counts work. The paths stop soon after it has run out.
    fn spend(&mut self, fuel: usize) {
        self.fuel = self.fuel.saturating_sub(fuel);
    }

    fn check_fuel(&self) -> Proving<()> {
        if self.fuel == 0 { Err(Obstacle::OutOfFuel) } else { Ok(()) }
    }
}
