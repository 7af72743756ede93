//! Running both sides of a step in one world.

use super::refinement::{Comparison, Difference};
use crate::check::Pair;
use crate::check::interpret::{self, Choices, Outcome, Settings, Stop, World};
use crate::walk::Reason;

pub struct Trial {
    pub before: Outcome,
    /// Not run where the code before is of no use.
    pub after: Option<Outcome>,
    pub finding: Finding,
}

pub enum Finding {
    Agrees,
    Differs(Difference),
    /// They differ, but for all we know rightly.
    Inconclusive(Reason),
    /// The input says nothing: the code before is undefined on it, or a run could not finish.
    Useless(Stop),
}

impl Trial {
    pub fn run(pair: Pair, world: &mut World, fuel: u64, seed: u64, is_careful: bool) -> Trial {
        Trial::run_with(pair, world, fuel, (seed, seed), is_careful)
    }

    /// With separate seed for the code before and the code after.
    pub fn run_with(
        pair: Pair,
        world: &mut World,
        fuel: u64,
        seed: (u64, u64),
        is_careful: bool,
    ) -> Trial {
        world.rewind();
        let settings = Settings {
            choices: Choices::All,
            other: pair.after.module,
            fuel,
            seed: seed.0,
            is_careful,
        };
        let before = interpret::run(pair.before, world, settings);
        if let Err(stop @ (Stop::Undefined(_) | Stop::OutOfFuel | Stop::Unsupported(_))) =
            &before.result
        {
            return Trial { finding: Finding::Useless(stop.clone()), before, after: None };
        }
        // Vectorised or unrolled code can take longer than the plain code that it came from.
        let fuel = 10 * before.notes.fuel_used + 10_000;
        let settings = Settings {
            choices: Choices::One,
            other: pair.before.module,
            fuel,
            seed: seed.1,
            is_careful,
        };
        let after = interpret::run(pair.after, world, settings);

        let difference =
            Comparison { pair, world, before: &before, after: &after }.first_difference();
        let library = before.notes.library.or(after.notes.library);
        let finding = match (difference, library, &after.result) {
            (_, _, Err(Stop::OutOfFuel)) => Finding::Inconclusive(Reason::MayNotTerminate),
            (_, _, Err(stop @ Stop::Unsupported(_))) => Finding::Useless(stop.clone()),
            (Err(stop), ..) => Finding::Useless(stop),
            (Ok(None), ..) => Finding::Agrees,
            (_, Some(name), _) => Finding::Inconclusive(Reason::LibraryCall(format!("{name:.40}"))),
            (Ok(Some(difference)), ..) => Finding::Differs(difference),
        };
        Trial { before, after: Some(after), finding }
    }

    fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        [&self.before].into_iter().chain(&self.after)
    }

    /// With a little for setting up.
    pub fn fuel_used(&self) -> u64 {
        self.outcomes().map(|it| it.notes.fuel_used + 20).sum()
    }

    /// Whether another trial in the same world could go differently.
    pub fn met_choice(&self) -> bool {
        self.outcomes().any(|it| it.notes.met_choice || it.notes.depends_on_seed)
    }
}
