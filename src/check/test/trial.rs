//! Running both sides of a step in one world.

use super::refinement::{Comparison, Difference};
use crate::check::claim::FREE_ROUNDING;
use crate::check::interpret::{self, Choices, Outcome, Program, Settings, Stop, World};
use crate::check::semantics::{FloatMode, broken_convention};
use crate::check::{Claim, Pair, Side};
use crate::ir::Function;
use crate::walk::Reason;

/// The two sides, ready to be run.
pub struct Programs<'a> {
    pub pair: Pair<'a>,
    before: Program<'a>,
    after: Program<'a>,
    /// Why no call of the code after is defined, if that is so.
    broken_convention: Option<String>,
}

/// What the two sides did on one input.
pub struct Trial {
    pub before: Outcome,
    /// Not run where the code before is of no use.
    pub after: Option<Outcome>,
    pub finding: Finding,
}

/// What one input says of a step.
pub enum Finding {
    Agrees,
    Differs(Difference),
    /// They differ, but for all we know rightly. Or they agree, but for all we know by luck.
    Inconclusive(Reason),
    /// The input says nothing: the code before is undefined on it, or a run could not finish.
    Useless(Stop),
}

impl<'a> Programs<'a> {
    pub fn of(claim: &'a Claim<'a>) -> Self {
        let pair = claim.pair;
        let mut before = Program::new(pair.before, pair.after.module, Choices::All);
        let mut after = Program::new(pair.after, pair.before.module, Choices::One);
        (before.never_stubbed, after.never_stubbed) =
            (Some(&claim.never_stubbed), Some(&claim.never_stubbed));
        before.is_changed_in_place = claim.is_change_in_place();
        after.is_changed_in_place = before.is_changed_in_place;
        before.keeps_calls = claim.keeps_calls();
        after.keeps_calls = before.keeps_calls;
        (before.is_trial, after.is_trial) = (true, true);
        after.is_sloppy = rounds_correctly(pair.before);
        let [old, new] = [pair.before, pair.after].map(|it| it.function.header());
        Programs { pair, before, after, broken_convention: broken_convention(old, new) }
    }

    /// Runs the code after alone, or the code before with one of its choices.
    pub fn run_alone(&self, is_before: bool, world: &mut World, settings: Settings) -> Outcome {
        world.rewind();
        let before = Program::new(self.pair.before, self.pair.after.module, Choices::One);
        interpret::run(if is_before { &before } else { &self.after }, world, settings)
    }

    /// Whether the code before calls a defined function that a stub may stand in for.
    pub fn has_stubs(&self) -> bool {
        let (side, kept) = (self.pair.before, self.before.never_stubbed);
        let callees = |it: &'a Function| it.insts().filter_map(|id| it[id].callee_name());
        let inlined = kept.into_iter().flatten().filter_map(|&it| side.definition(it));
        let mut all = [side.function].into_iter().chain(inlined).flat_map(callees);
        all.any(|name| {
            side.definition(name).is_some() && kept.is_some_and(|it| !it.contains(&name))
        })
    }

    /// `settings` are those of the code before. The code after has its own seed.
    pub fn run(&self, world: &mut World, settings: Settings, seed_after: u64) -> Trial {
        world.rewind();
        let before = interpret::run(&self.before, world, settings);
        if let Err(stop @ (Stop::Undefined(_) | Stop::OutOfFuel | Stop::Unsupported(_))) =
            &before.result
        {
            return Trial { finding: Finding::Useless(stop.clone()), before, after: None };
        }
        // Vectorised or unrolled code can take longer than the plain code that it came from.
        let fuel = 10 * before.notes.fuel_used + 10_000;
        let mut after = interpret::run(
            &self.after,
            world,
            Settings { fuel, seed: seed_after, is_traced: false, ..settings },
        );

        if let Some(why) = &self.broken_convention {
            after.result = Err(Stop::Undefined(why.clone()));
        }
        let mut comparison = Comparison { pair: self.pair, world, before: &before, after: &after };
        let difference = comparison.first_difference();
        let owes_nothing_to_library =
            self.before.keeps_calls && comparison.changes_argument_of_first_library_call();
        let finding = match (difference, &after.result) {
            (_, Err(stop @ Stop::Unsupported(_))) => Finding::Useless(stop.clone()),
            (_, Err(Stop::OutOfFuel)) | (Ok(Some(_)), _) if before.notes.has_failed_allocation => {
                Finding::Useless(Stop::Unsupported("an allocation that fails".into()))
            }
            (_, Err(Stop::OutOfFuel)) if before.result == Err(Stop::Endless) => {
                Finding::Useless(Stop::OutOfFuel)
            }
            (_, Err(Stop::OutOfFuel)) => Finding::Inconclusive(Reason::MayNotTerminate),
            (Err(stop), _) => Finding::Useless(stop),
            (Ok(Some(difference)), _) => excuse(&before, &after, owes_nothing_to_library)
                .map_or(Finding::Differs(difference), Finding::Inconclusive),
            (Ok(None), _) => {
                suspicion(&before, &after).map_or(Finding::Agrees, Finding::Inconclusive)
            }
        };
        Trial { before, after: Some(after), finding }
    }
}

/// Whether nothing that the function may run has leave to compute anything but the nearest float.
pub fn rounds_correctly(Side { module, function }: Side) -> bool {
    FloatMode::of(module, function.header().attrs).is_default()
        && function.insts().map(|id| &function[id]).all(|inst| {
            !inst.flags.intersects(FREE_ROUNDING)
                && inst.attachment("fpmath").is_none()
                && inst.callee().is_none_or(|_| inst.intrinsic().is_some())
        })
}

/// Why two runs may differ although the step is right.
fn excuse(before: &Outcome, after: &Outcome, owes_nothing_to_library: bool) -> Option<Reason> {
    let unmodelled = before.notes.unmodelled.as_ref().or(after.notes.unmodelled.as_ref());
    match before.notes.library.or(after.notes.library) {
        Some(name) if !owes_nothing_to_library => Some(Reason::LibraryCall(format!("{name:.40}"))),
        _ => unmodelled.cloned().map(Reason::UnmodelledOnPath),
    }
}

/// Why the step may be wrong although two runs agree.
fn suspicion(before: &Outcome, after: &Outcome) -> Option<Reason> {
    if before.notes.ordered != after.notes.ordered && !before.notes.has_failed_allocation {
        return Some(Reason::NotModelled("fences, or atomic or volatile accesses".into()));
    }
    after.notes.suspicion.map(|it| Reason::MayBeUndefined(it.into()))
}

impl Trial {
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
