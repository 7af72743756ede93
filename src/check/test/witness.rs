//! From a difference to a witness: making sure of it, and making it small.

use super::refinement::Difference;
use super::trial::{Finding, Programs, Trial};
use crate::check::interpret::{Alternative, Pointer, Rigour, Settings, Stop, Val, World};
use crate::ir::{Float, Int, Signedness, Type, plain_name};
use crate::walk::{MismatchKind, Reason, Witness};

/// How many other layouts of the stack and heap a difference has to show in.
const OTHER_SEEDS: u64 = 12;
/// The most instructions to spend on shrinking.
const SHRINKING_FUEL: u64 = 3_000_000;

struct Candidate<'a> {
    programs: &'a Programs<'a>,
    settings: Settings,
}

/// Fails with a witness if the difference that `found` shows stands up, and otherwise says what the
/// input does come to.
pub fn examine(
    programs: &Programs,
    world: &World,
    found: &Trial,
    seed: u64,
) -> Result<Finding, Box<Witness>> {
    let fuel = 2 * found.before.notes.fuel_used + 2000;
    let mut candidate = Candidate {
        programs,
        settings: Settings { fuel, seed, rigour: Rigour::Witness, ..Settings::default() },
    };
    let mut world = world.clone();
    let mut confirmed = candidate.confirm(&mut world);
    if found.before.notes.depends_on_seed && matches!(confirmed, Err(Finding::Useless(_))) {
        candidate.settings.alternative.has_magnitudes = true;
        confirmed = candidate.confirm(&mut world).or(confirmed);
    }
    let kind = match confirmed {
        Ok((_, difference)) => difference.kind,
        Err(finding) => return Ok(finding),
    };
    // A witness runs the real callees.
    if std::mem::take(&mut world.has_stubs) && candidate.confirm(&mut world).is_err() {
        return Ok(Finding::Inconclusive(Reason::DiffersWithStubs));
    }
    candidate.shrink(&mut world, kind);

    let (trial, difference) = match candidate.confirm(&mut world) {
        Ok(confirmed) => confirmed,
        Err(finding) => return Ok(finding),
    };
    let before = programs.pair.before;
    Err(Box::new(Witness {
        entry: plain_name(&before.function.header().name).into_owned(),
        inputs: world.inputs(before.module, before.function, &trial.before.notes.events),
        kind: difference.kind,
        before: trial.before.notes.execution(difference.before),
        after: trial
            .after
            .as_ref()
            .map(|it| it.notes.execution(difference.after))
            .unwrap_or_default(),
        suspects: Vec::new(),
    }))
}

impl Candidate<'_> {
    /// A careful replay. Where the code before saw an address or the like that it was free to choose,
    /// it has to do the same thing whichever it gets. Each of its alternatives has to differ too.
    ///
    /// A few layouts do not show all that the code before can do: one in a hundred may take another
    /// branch. So the difference must not hang on the layout of the code after either.
    fn confirm(&self, world: &mut World) -> Result<(Trial, Difference), Finding> {
        let own = self.settings.seed;
        let mut replay = |[seed, seed_after]: [u64; 2], index| {
            let is_overaligned = seed == own + OTHER_SEEDS;
            let alternative = Alternative { index, is_overaligned, ..self.settings.alternative };
            let settings = Settings { seed, alternative, ..self.settings };
            let trial = self.programs.run(world, settings, seed_after);
            let Finding::Differs(difference) = &trial.finding else { return Err(trial.finding) };
            let difference = difference.clone();
            Ok((trial, difference))
        };
        let first = replay([own, own], 0)?;
        if !first.0.before.notes.depends_on_seed && first.0.before.notes.alternative_bits == 0 {
            return Ok(first);
        }
        let (mut index, mut bits) = (0, 0);
        while index < 1 << bits {
            let (trial, difference) = replay([own, own], index)?;
            bits = bits.max(trial.before.notes.alternative_bits);
            let is_alike = |other: (Trial, Difference)| {
                other.1 == difference && other.0.before.notes.alternative_bits <= bits
            };
            let is_at_same_place = |(_, other): (Trial, Difference)| {
                (other.kind, &other.before) == (difference.kind, &difference.before)
            };
            let moves_after = trial.after.is_some_and(|it| it.notes.depends_on_seed);
            let stands = |seed| {
                replay([seed, own], index).is_ok_and(is_alike)
                    && (!moves_after || replay([own, seed], index).is_ok_and(is_at_same_place))
            };
            if trial.before.notes.depends_on_seed && !(own + 1..=own + OTHER_SEEDS).all(stands) {
                return Err(Finding::Useless(Stop::Unsupported(
                    "code that depends on where its objects lie".into(),
                )));
            }
            index += 1;
        }
        replay([own, own], 0)
    }

    fn shrink(&self, world: &mut World, kind: MismatchKind) {
        let mut tries = (SHRINKING_FUEL / self.settings.fuel).min(3000) as usize;
        let mut index = 0;
        while let Some((&source, (ty, value))) =
            world.asked.get_index(index).and_then(|it| world.answers.get_key_value(it))
        {
            let ty = *ty;
            let smaller = simpler(value, ty).into_iter().take(tries).find_map(|candidate| {
                tries -= 1;
                let mut changed = world.clone();
                changed.answers.insert(source, (ty, candidate));
                self.confirm(&mut changed).ok().filter(|(_, it)| it.kind == kind).map(|_| changed)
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
