//! Looking for an input on which the code after a step does something that the code before cannot.

mod choices;
mod distance;
mod exhaustive;
mod inputs;
mod invert;
mod refinement;
mod steering;
mod suggestion;
#[cfg(test)]
mod tests;
mod trial;
mod witness;

use rustc_hash::{FxHashMap, FxHashSet};

pub use inputs::{DefinedInput, defined_inputs};

use super::claim::{Goal, Insts};
use super::effort::Budget;
use super::interpret::{Alternative, Distribution, Rigour, Settings, Stop, World};
use super::prove::smt::Counterexample;
use super::{Claim, Effort};
use crate::body::{BlockId, Symbol};
use crate::toolchain::Cancel;
use crate::walk::{Proof, Reason, Verdict, Witness};
use steering::{Progress, Steering};
use suggestion::suggest;
use trial::{Finding, Programs, Trial};

/// The fuel for one run, unless runs turn out to need more.
const FIRST_SHARE: u64 = 2000;
/// How often what a solver's counterexample leaves open is drawn.
const REPLAYS: usize = 32;

/// The state of the search for one claim.
pub struct Search<'a> {
    claim: &'a Claim<'a>,
    programs: Programs<'a>,
    budget: Budget,
    cancel: &'a Cancel,
    /// By function and block. If there are none, every input runs the change.
    goals: FxHashMap<(Symbol, BlockId), Vec<Goal>>,
    steering: Steering<'a>,
    /// Whether trying every input may count as a proof, and whether that has been tried.
    may_exhaust: bool,
    is_exhausted: bool,
    fuel: u64,
    /// The fuel for one run.
    share: u64,
    tried: usize,
    /// Whether a run has shown that there is only one input.
    has_no_inputs: bool,
    /// The inputs that were defined and made no difference, and how many of them ran the change.
    agreed: usize,
    reached: usize,
    /// A difference that may or may not be one.
    doubt: Option<Reason>,
    /// Why the latest input was of no use.
    obstacle: Option<Stop>,
}

/// A search ends early only with a witness.
type Searching<T> = Result<T, Box<Witness>>;

impl<'a> Search<'a> {
    /// The `harmless` instructions are goals only if there are no others.
    pub fn new(claim: &'a Claim<'a>, harmless: &Insts, effort: Effort, cancel: &'a Cancel) -> Self {
        let mut all = claim.correspondence.as_ref().map(Goal::all_of).unwrap_or_default();
        if all.iter().any(|it| !harmless.contains(&it.inst)) {
            all.retain(|it| !harmless.contains(&it.inst));
        }
        all.extend(&claim.other_goals);
        let mut goals = FxHashMap::<_, Vec<Goal>>::default();
        all.iter().for_each(|&it| goals.entry((it.function, it.block)).or_default().push(it));
        Search {
            claim,
            programs: Programs::of(claim),
            budget: effort.budget(),
            cancel,
            goals,
            steering: Steering::new(claim, &all),
            may_exhaust: false,
            is_exhausted: false,
            fuel: effort.budget().fuel,
            share: FIRST_SHARE,
            tried: 0,
            has_no_inputs: false,
            agreed: 0,
            reached: 0,
            doubt: None,
            obstacle: None,
        }
    }

    /// A verdict, if a little work gives one that no more work could better.
    pub fn first_look(&mut self, is_provable: bool) -> Option<Verdict> {
        self.may_exhaust = is_provable;
        let quick = Effort::Quick.budget();
        let inputs = quick.inputs.min(self.budget.inputs / 8);
        self.settle(4 * quick.inputs, |search| {
            search.reach(quick.inputs_to_reach.min(inputs))?;
            search.stress(inputs, search.fuel.saturating_sub(quick.fuel))
        })
    }

    /// A verdict, if a solver's counterexample is a witness or leads to one.
    pub fn replay(&mut self, counterexample: &Counterexample) -> Option<Verdict> {
        let replays =
            if counterexample.is_exact { REPLAYS } else { REPLAYS.min(self.budget.inputs / 16) };
        self.fuel = self.fuel.max(self.budget.fuel / 8);
        let found = (0..replays).try_for_each(|round| {
            let distribution =
                if round % 2 == 0 { Distribution::Tame } else { Distribution::Plain };
            let mut world = self.steering.fresh_world(distribution);
            suggest(&mut world, self.claim.pair.before.module, counterexample);
            self.explore(world)
        });
        found.err().map(Verdict::Wrong)
    }

    /// The blocks of the function itself that have a change which no input has run, each with the
    /// block that it has to be entered from, if any.
    pub fn unreached_goals(&self) -> Vec<(Option<BlockId>, BlockId)> {
        let name = self.claim.pair.before.function.header().name;
        let own = self.steering.pending().filter(|it| it.function == name);
        own.map(|it| (it.from, it.block)).collect()
    }

    /// A verdict, if an input that gets to new code leads to a witness.
    pub fn go_on_from(&mut self, input: &Counterexample) -> Option<Verdict> {
        let pending = self.steering.pending_goals();
        if let Some(verdict) = self.replay(input) {
            return Some(verdict);
        } else if self.steering.pending_goals() == pending {
            return None;
        }
        self.fuel = self.fuel.max(self.budget.fuel / 4);
        let inputs = self.budget.inputs / 4;
        self.reach(inputs).and_then(|()| self.stress(inputs, 0)).err().map(Verdict::Wrong)
    }

    /// Spends the rest of the budget, and concludes.
    pub fn finish(mut self) -> Verdict {
        self.spend_budget().unwrap_or_else(|| self.conclusion())
    }

    /// A verdict, if the rest of the budget finds a witness or tries every input.
    pub fn spend_budget(&mut self) -> Option<Verdict> {
        let Budget { inputs, inputs_to_reach, .. } = self.budget;
        self.settle(4 * inputs, |search| {
            search.reach(inputs_to_reach / 16)?;
            search.steering.allows_stubs =
                search.steering.pending_goals() > 0 && search.programs.has_stubs();
            search.reach(inputs_to_reach)?;
            search.stress(inputs, 0)
        })
    }

    /// Tries every input if there are at most `limit`, and goes on to `sample` unless that is a proof.
    fn settle(
        &mut self,
        limit: usize,
        sample: impl FnOnce(&mut Self) -> Searching<()>,
    ) -> Option<Verdict> {
        match self.every_input(limit) {
            Ok(true) => Some(Verdict::Proved(Proof::EveryInput)),
            Ok(false) => sample(self).err().map(Verdict::Wrong),
            Err(witness) => Some(Verdict::Wrong(witness)),
        }
    }

    fn is_over(&self) -> bool {
        self.fuel == 0 || self.has_no_inputs || self.cancel.is_requested()
    }

    /// Goes after the goals. Once one is reached, the others get less, and half the fuel is kept.
    fn reach(&mut self, inputs: usize) -> Searching<()> {
        let mut since_progress = 0;
        for _ in 0..inputs {
            let is_content = self.reached > 0
                && (since_progress > inputs / 8 || self.fuel < self.budget.fuel / 2);
            if self.is_over() || is_content || self.steering.pending_goals() == 0 {
                break;
            }
            let (world, pending) = (self.steering.next_to_reach(), self.steering.pending_goals());
            self.explore(world)?;
            since_progress =
                if self.steering.pending_goals() < pending { 0 } else { since_progress + 1 };
        }
        Ok(())
    }

    /// Tries inputs from the plainest to the most ill-defined, leaving `reserve` of the fuel.
    fn stress(&mut self, inputs: usize, reserve: u64) -> Searching<()> {
        let fuel = (self.fuel - reserve).max(1);
        for round in 0..inputs {
            if self.is_over() || self.fuel <= reserve {
                break;
            }
            let progress =
                (100 * round / inputs).max((100 - 100 * (self.fuel - reserve) / fuel) as usize);
            let distribution = match progress {
                ..75 if round % 3 == 0 && self.agreed == 0 => Distribution::Tame,
                ..75 if round % 3 == 0 => Distribution::Small,
                ..65 => Distribution::Plain,
                65..75 => Distribution::Repeating,
                75..88 => Distribution::Poison,
                _ => Distribution::Undef,
            };
            let world = self.steering.next_to_stress(distribution);
            self.explore(world)?;
        }
        Ok(())
    }

    /// Tries one input, and learns from it.
    fn explore(&mut self, mut world: World) -> Searching<()> {
        let (mut trial, reached) = self.attempt(&mut world, true)?;
        self.has_no_inputs = world.asked.is_empty()
            && !world.has_stubs
            && !trial.met_choice()
            && self.obstacle != Some(Stop::OutOfFuel)
            && trial.before.memory.outside.is_empty();
        let is_defined = !matches!(trial.finding, Finding::Useless(_));
        if let Some(trace) = trial.before.notes.trace.take() {
            self.steering.learn(world, trace, Progress { is_defined, reached: &reached });
        }
        Ok(())
    }

    /// Runs both sides on one input, and gives the goals that the code before ran too.
    fn attempt(&mut self, world: &mut World, is_traced: bool) -> Searching<(Trial, Vec<Goal>)> {
        // Most runs are kept short, so that a few long loops cannot spend everything.
        let share = if self.tried % 64 == 63 { 25 * self.share } else { self.share };
        let rigour = if self.tried % 16 == 15 { Rigour::Aliasing } else { Rigour::Fast };
        let settings = Settings {
            fuel: share.min(self.fuel),
            seed: self.tried as u64,
            rigour,
            is_traced,
            alternative: Alternative { index: self.tried as u8, ..Alternative::default() },
        };
        self.tried += 1;
        let mut trial = self.run(world, settings);
        let reached = self.goals_in(&trial);
        let runs_change = self.goals.is_empty() || !reached.is_empty();
        // The input that a verdict of `tested` rests on has to keep the promises about aliasing too.
        if runs_change
            && self.reached == 0
            && rigour == Rigour::Fast
            && matches!(trial.finding, Finding::Agrees)
        {
            trial = self.run(world, Settings { rigour: Rigour::Aliasing, ..settings });
        }
        if let Finding::Differs(_) = trial.finding {
            trial.finding = witness::examine(&self.programs, world, &trial, settings.seed)?;
            self.fuel = self.fuel.saturating_sub(2 * trial.fuel_used());
        }
        match &trial.finding {
            Finding::Agrees => {
                (self.agreed, self.obstacle) = (self.agreed + 1, None);
                self.reached += usize::from(runs_change);
            }
            Finding::Useless(stop) => {
                // Where inputs hardly matter, as in a whole program, only more fuel can help.
                if *stop == Stop::OutOfFuel
                    && self.reached == 0
                    && (world.asked.len() < 4 || self.tried.is_multiple_of(16))
                {
                    self.share = self.share.max(self.fuel.min(4 * self.share));
                }
                self.obstacle = Some(stop.clone());
            }
            Finding::Inconclusive(reason) => self.doubt = Some(reason.clone()),
            Finding::Differs(_) => {}
        }
        Ok((trial, reached))
    }

    fn run(&mut self, world: &mut World, settings: Settings) -> Trial {
        let trial = self.programs.run(world, settings, settings.seed);
        self.fuel = self.fuel.saturating_sub(trial.fuel_used());
        trial
    }

    fn goals_in(&self, trial: &Trial) -> Vec<Goal> {
        let (mut reached, mut seen) = (Vec::new(), FxHashSet::default());
        for visit in &trial.before.notes.visits {
            if let Some(goals) = self.goals.get(&(visit.function, visit.block))
                && seen.insert((visit.function, visit.from, visit.block, visit.stopped_at))
                && let Some(function) = self.claim.pair.before.definition(visit.function)
            {
                let is_reached = |goal: &&Goal| {
                    (goal.from.is_none() || goal.from == visit.from)
                        && visit.stopped_at.is_none_or(|last| !function.is_above(last, goal.inst))
                };
                reached.extend(goals.iter().filter(is_reached));
            }
        }
        reached
    }

    pub fn conclusion(self) -> Verdict {
        Verdict::Unknown(match (self.doubt, self.obstacle) {
            _ if self.cancel.is_requested() => Reason::Cancelled,
            (Some(doubt), _) => doubt,
            _ if self.reached > 0 => return Verdict::Tested { inputs: self.agreed },
            (_, Some(Stop::OutOfFuel)) if self.agreed == 0 => Reason::OutOfFuel,
            (_, Some(Stop::Unsupported(what))) if self.agreed == 0 => Reason::NotInterpreted(what),
            _ if self.agreed == 0 => Reason::NoDefinedInput,
            _ => Reason::ChangeNotReached,
        })
    }
}
