//! Looking for an input on which the code after a step does something that the code before cannot.

mod exhaustive;
mod refinement;
mod steering;
#[cfg(test)]
mod tests;
mod trial;
mod witness;

use super::Pair;
use super::interpret::{Distribution, InputKey, Stop, World, plain_constant};
use crate::body::BlockId;
use crate::ir::Const;
use crate::toolchain::Cancel;
use crate::walk::{Proof, Reason, Verdict, Witness};
use steering::Steering;
use trial::{Finding, Trial};

/// What can be seen of a function from outside.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scope {
    /// Every mutable global is an input, and what it holds at the end counts.
    Function,
    /// Internal globals start from their initialisers, and are the module's own business.
    Module,
}

/// Effort is counted in instructions rather than seconds, so that verdicts can be reproduced.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Effort {
    Quick,
    /// For one of thousands of steps, each of which may change a whole function.
    Bulk,
    Normal,
    Thorough,
}

impl Effort {
    /// The most inputs to try, and the most instructions to run for all of them.
    fn budget(self) -> (usize, u64) {
        match self {
            Effort::Quick => (128, 20_000),
            Effort::Bulk => (256, 100_000),
            Effort::Normal => (2_000, 1_000_000),
            Effort::Thorough => (20_000, 20_000_000),
        }
    }
}

#[derive(Clone)]
pub struct Options<'a> {
    pub scope: Scope,
    /// An input counts if it reaches one of these blocks of the code before, or if there are none.
    pub changed: &'a [BlockId],
    pub effort: Effort,
    pub cancel: Cancel,
}

/// The state of one search.
struct Search<'a> {
    pair: Pair<'a>,
    options: &'a Options<'a>,
    fuel: u64,
    /// The fuel for one run.
    share: u64,
    tried: usize,
    /// The inputs that were defined and made no difference, and how many of them ran the change.
    agreed: usize,
    reached: usize,
    /// A difference that may or may not be one.
    doubt: Option<Reason>,
    /// Why the latest input was of no use.
    obstacle: Option<Stop>,
}

pub fn search(pair: Pair, options: &Options) -> Verdict {
    if !pair.before.function.header().ty.agrees_with(pair.after.function.header().ty) {
        return Verdict::Unknown(Reason::TypeChanged);
    }
    let mut search = Search::new(pair, options);
    match search
        .every_input()
        .and_then(|is_proof| if is_proof { Ok(true) } else { search.some_inputs().map(|()| false) })
    {
        Err(witness) => Verdict::Wrong(witness),
        Ok(true) => Verdict::Proved(Proof::EveryInput),
        Ok(false) => search.conclusion(),
    }
}

/// Replays a solver's counterexample. What it leaves open, memory included, is drawn a few times over.
pub fn confirm(pair: Pair, args: &[Option<Const>], options: &Options) -> Option<Witness> {
    if !pair.before.function.header().ty.agrees_with(pair.after.function.header().ty) {
        return None;
    }
    let (mut search, mut steering) = (Search::new(pair, options), Steering::new(pair, options));
    let given = args.iter().enumerate().filter_map(|(index, arg)| {
        Some((
            InputKey::Argument(index),
            (arg.as_ref()?.ty, plain_constant(pair.before.module, (*arg)?).ok()?),
        ))
    });
    let given: Vec<_> = given.collect();
    let found = (0..64).try_for_each(|_| {
        let mut world = steering.fresh_world(Distribution::Plain);
        world.answers.extend(given.iter().cloned());
        search.attempt(&mut world).map(drop)
    });
    found.err().map(|witness| *witness)
}

/// A search ends early only with a witness.
type Searching<T> = Result<T, Box<Witness>>;

impl<'a> Search<'a> {
    fn new(pair: Pair<'a>, options: &'a Options<'a>) -> Self {
        Search {
            pair,
            options,
            fuel: options.effort.budget().1,
            share: 2000,
            tried: 0,
            agreed: 0,
            reached: 0,
            doubt: None,
            obstacle: None,
        }
    }

    fn is_over(&self) -> bool {
        self.fuel == 0 || self.options.cancel.is_requested()
    }

    fn attempt(&mut self, world: &mut World) -> Searching<Trial> {
        // Most runs are kept short, so that a few long loops cannot spend everything.
        let share = if self.tried % 64 == 63 { 25 * self.share } else { self.share };
        let seed = self.tried as u64;
        let trial = Trial::run(self.pair, world, share.min(self.fuel), seed, false);
        self.fuel = self.fuel.saturating_sub(trial.fuel_used());
        self.tried += 1;
        match &trial.finding {
            Finding::Agrees => {
                let path = &trial.before.notes.path;
                let changed = self.options.changed;
                (self.agreed, self.obstacle) = (self.agreed + 1, None);
                self.reached += usize::from(
                    changed.is_empty() || changed.iter().any(|it| path.contains_key(it)),
                );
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
            Finding::Differs(_) => {
                if let Some(witness) = witness::build(self.pair, world, &trial, seed) {
                    return Err(Box::new(witness));
                }
            }
        }
        Ok(trial)
    }

    fn some_inputs(&mut self) -> Searching<()> {
        let (inputs, fuel) = self.options.effort.budget();
        let mut steering = Steering::new(self.pair, self.options);
        for round in 0..inputs {
            if self.is_over() {
                break;
            }
            let progress = (100 * round / inputs).max((100 - 100 * self.fuel / fuel) as usize);
            let distribution = match progress {
                ..75 if round % 3 == 0 => Distribution::Small,
                ..65 => Distribution::Plain,
                65..75 => Distribution::Repeating,
                75..88 => Distribution::Poison,
                _ => Distribution::Undef,
            };
            let mut world = steering.next_world(distribution);
            let trial = self.attempt(&mut world)?;
            if world.asked.is_empty()
                && !trial.met_choice()
                && self.obstacle != Some(Stop::OutOfFuel)
            {
                break;
            }
            steering.learn(world, &trial);
        }
        Ok(())
    }

    fn conclusion(self) -> Verdict {
        Verdict::Unknown(match (self.doubt, self.obstacle) {
            _ if self.options.cancel.is_requested() => Reason::Cancelled,
            (Some(doubt), _) => doubt,
            _ if self.reached > 0 => return Verdict::Tested { inputs: self.agreed },
            (_, Some(Stop::OutOfFuel)) if self.agreed == 0 => Reason::OutOfFuel,
            (_, Some(Stop::Unsupported(what))) if self.agreed == 0 => Reason::NotInterpreted(what),
            _ if self.agreed == 0 => Reason::NoDefinedInput,
            _ => Reason::ChangeNotReached,
        })
    }
}
