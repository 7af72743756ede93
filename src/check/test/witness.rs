//! From a difference to a witness: making sure of it, and making it small.

use super::refinement::Difference;
use super::trial::{Finding, Trial};
use crate::check::Pair;
use crate::check::interpret::{Outcome, Pointer, Val, World};
use crate::ir::{Float, Int, Signedness, Type, plain_name};
use crate::walk::{Execution, MismatchKind, Witness};

/// How many other layouts of the stack and heap the code before is tried with.
const OTHER_SEEDS: u64 = 12;
/// The most instructions to spend on shrinking.
const SHRINKING_FUEL: u64 = 3_000_000;

struct Candidate<'a> {
    pair: Pair<'a>,
    fuel: u64,
    seed: u64,
}

/// `None` if the difference that `found` shows does not stand up.
pub fn build(pair: Pair, world: &World, found: &Trial, seed: u64) -> Option<Witness> {
    let suspect = Candidate { pair, fuel: 2 * found.before.notes.fuel_used + 2000, seed };
    let mut world = world.clone();
    let kind = suspect.confirm(&mut world)?.1.kind;
    suspect.shrink(&mut world, kind);

    let (trial, difference) = suspect.confirm(&mut world)?;
    let execution = |it: &Outcome, outcome| Execution {
        values: it.notes.values.clone(),
        outcome,
        output: String::from_utf8_lossy(&it.notes.output).into_owned(),
    };
    Some(Witness {
        entry: plain_name(&pair.before.function.header().name).into_owned(),
        inputs: world.inputs(pair.before.module, pair.before.function, &trial.before.notes.events),
        kind: difference.kind,
        before: execution(&trial.before, difference.before),
        after: execution(trial.after.as_ref()?, difference.after),
    })
}

impl Candidate<'_> {
    /// A careful replay. Where the code before saw an address or the like that it was free to choose,
    /// it has to do the same thing whichever it gets.
    fn confirm(&self, world: &mut World) -> Option<(Trial, Difference)> {
        let mut replay = |seed| {
            let trial = Trial::run_with(self.pair, world, self.fuel, (seed, self.seed), true);
            let Finding::Differs(difference) = &trial.finding else { return None };
            let difference = difference.clone();
            Some((trial, difference))
        };
        let (trial, difference) = replay(self.seed)?;
        if !trial.before.notes.depends_on_seed {
            return Some((trial, difference));
        }
        let is_steady = (1..=OTHER_SEEDS)
            .all(|other| replay(self.seed + other).is_some_and(|it| it.1 == difference));
        replay(self.seed).filter(|_| is_steady)
    }

    fn shrink(&self, world: &mut World, kind: MismatchKind) {
        let mut tries = (SHRINKING_FUEL / self.fuel).min(3000);
        let mut index = 0;
        while let Some((&source, (ty, value))) =
            world.asked.get_index(index).and_then(|it| world.answers.get_key_value(it))
        {
            let ty = *ty;
            let smaller = simpler(value, ty)
                .into_iter()
                .take_while(|_| tries.checked_sub(1).map(|left| tries = left).is_some())
                .find_map(|candidate| {
                    let mut changed = world.clone();
                    changed.answers.insert(source, (ty, candidate));
                    self.confirm(&mut changed).filter(|(_, it)| it.kind == kind).map(|_| changed)
                });
            match smaller {
                Some(smaller) => *world = smaller,
                None => index += 1,
            }
        }
    }
}

/// Values that are strictly simpler, the simplest first.
fn simpler(value: &Val, ty: Type) -> Vec<Val> {
    let width = ty.int_width().or(ty.float_kind().map(|kind| kind.width()));
    let floats =
        [0.0f64, 1.0, -1.0, 2.0].map(|it| Float::from_double(ty.float_kind()?, it.to_bits()));
    let plainest: Vec<Val> = match width {
        None if ty.address_space().is_some() => vec![Val::Pointer(Pointer::default())],
        None => Vec::new(),
        Some(width) if ty.int_width().is_some() => {
            [0, 1, -1, 2].map(|it| Val::Bits(Int::signed(width, it))).into()
        }
        Some(width) => {
            floats.iter().flatten().map(|it| Val::Bits(Int::new(width, it.bits))).collect()
        }
    };
    match value {
        Val::Members(members) if ty.is_vector() => {
            let with = |at: usize, lane: Val| {
                Val::Members([&members[..at], &[lane], &members[at + 1..]].concat().into())
            };
            let lanes = members.iter().enumerate();
            lanes
                .flat_map(|(at, lane)| {
                    simpler(lane, ty.scalar()).into_iter().map(move |it| with(at, it))
                })
                .collect()
        }
        Val::Members(_) | Val::Pointer(_) => Vec::new(),
        _ if plainest.contains(value) => {
            plainest.into_iter().take_while(|it| it != value).collect()
        }
        Val::Bits(bits) if ty.int_width().is_some() => {
            let closer = [bits.ashr(8), bits.ashr(1), bits - &bits.ashr(2), bits - &bits.ashr(4)];
            let is_closer = |it: &Int| it.abs().compare(&bits.abs(), Signedness::Unsigned).is_lt();
            plainest
                .into_iter()
                .chain(closer.into_iter().filter(is_closer).map(Val::Bits))
                .collect()
        }
        _ => plainest,
    }
}
