//! `shufflevector`: its canonical form, and shuffles of shuffles and of insertions.

use super::super::Combiner;
use super::super::change::{Change, Fold};
use super::{Insertion, Mask, Shuffle, insertion, is_poison, is_undef_or_poison, members, poison};
use crate::body::InstId;
use crate::ir::{Op, Value};
use crate::walk::{Attempt, Refused, Rule};

pub const CANONICAL: &[Fold] = &[
    Fold {
        rule: Rule { name: "shuffle-identity", family: "vector" },
        about: "Shuffles that leave every lane where it was do nothing.",
        on: |op| op == Op::ShuffleVector,
        find: shuffle_identity,
    },
    Fold {
        rule: Rule { name: "shuffle-one-source", family: "vector" },
        about: "A shuffle of one vector has it first, and poison second.",
        on: |op| op == Op::ShuffleVector,
        find: shuffle_one_source,
    },
    Fold {
        rule: Rule { name: "shuffle-poison-lanes", family: "vector" },
        about: "A lane that is taken from poison is poison in the mask.",
        on: |op| op == Op::ShuffleVector,
        find: shuffle_poison_lanes,
    },
    Fold {
        rule: Rule { name: "blend-first-source", family: "vector" },
        about: "A blend takes its first lane from its first source.",
        on: |op| op == Op::ShuffleVector,
        find: blend_first_source,
    },
    Fold {
        rule: Rule { name: "splat-from-lane-zero", family: "vector" },
        about: "A broadcast of a scalar goes through lane 0.",
        on: |op| op == Op::ShuffleVector,
        find: splat_from_lane_zero,
    },
];

pub const FOLDS: &[Fold] = &[
    Fold {
        rule: Rule { name: "shuffle-past-insertion", family: "vector" },
        about: "A shuffle that does not take an inserted lane looks past it.",
        on: |op| op == Op::ShuffleVector,
        find: shuffle_past_insertion,
    },
    Fold {
        rule: Rule { name: "shuffle-to-insertion", family: "vector" },
        about: "A shuffle that only puts one known scalar in place is an insertion.",
        on: |op| op == Op::ShuffleVector,
        find: shuffle_to_insertion,
    },
    Fold {
        rule: Rule { name: "merge-shuffles", family: "vector" },
        about: "Two shuffles are one, where that needs no new kind of mask.",
        on: |op| op == Op::ShuffleVector,
        find: merge_shuffles,
    },
];

/// How many shuffles a lane is followed through.
const MAX_DEPTH: usize = 3;

fn shuffle_identity(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, shuffle) = (c.cx.body(), Shuffle::at(c, id)?);
    let back = |&(vector, lane): &(Value, usize)| {
        let inner = Shuffle::of(c, vector)?;
        Some(inner.origin(inner.mask[lane]?))
    };
    let trail = |pick| std::iter::successors(Some(shuffle.origin(pick)), back).take(MAX_DEPTH);
    let is_copy_of = |source: Value| {
        body.type_of(source) == body[id].ty
            && shuffle.picks().all(|(lane, pick)| trail(pick).any(|it| it == (source, lane)))
    };
    let source = match shuffle.picks().next() {
        Some((_, pick)) => trail(pick).map(|it| it.0).find(|&it| is_copy_of(it)).ok_or(Refused)?,
        None => poison(body[id].ty),
    };
    c.draft(id).gives(source).because(format_args!(
        "Every lane of {} that has a value is that same lane of {}.",
        body.show(id),
        body.show(source)
    ))
}

fn shuffle_one_source(c: &Combiner, id: InstId) -> Attempt<Change> {
    let old = Shuffle::at(c, id)?;
    let new = match old.sources {
        [first, second] if first == second && !old.is_unary() => {
            old.remapped([first, poison(old.from)], |pick| Some(pick % old.count))
        }
        [first, second] if is_undef_or_poison(first) && second.constant().is_none() => {
            old.commuted()
        }
        _ => return Err(Refused),
    };
    c.draft(id).becomes(new.inst(c)).because(format_args!(
        "Only {} has lanes to give, so it is the first source.",
        c.show(new.sources[0])
    ))
}

fn is_poison_lane(c: &Combiner, mut vector: Value, lane: usize) -> bool {
    while let Some(other) = Insertion::of(c, vector).filter(|it| it.lane != lane) {
        vector = other.base;
    }
    match vector {
        Value::Const(it) => it.member(lane, it.ty.scalar()).is_some_and(|it| is_poison(it.into())),
        _ => Shuffle::of(c, vector).is_some_and(|it| it.mask[lane].is_none()),
    }
}

fn shuffle_poison_lanes(c: &Combiner, id: InstId) -> Attempt<Change> {
    let old = Shuffle::at(c, id)?;
    let new = old.remapped(old.sources, |pick| {
        let (source, lane) = old.origin(pick);
        if !is_poison_lane(c, source, lane) { Some(pick) } else { None }
    });
    if new == old {
        return Err(Refused);
    }
    c.draft(id).becomes(new.inst(c)).because(format_args!(
        "{} takes lanes that are poison, and its mask can say so.",
        c.show(id)
    ))
}

fn blend_first_source(c: &Combiner, id: InstId) -> Attempt<Change> {
    let old = Shuffle::at(c, id)?;
    let applies =
        old.is_blend() && old.mask[0] == Some(old.count) && !is_undef_or_poison(old.sources[1]);
    if !applies {
        return Err(Refused);
    }
    c.draft(id).becomes(old.commuted().inst(c)).because(format_args!(
        "Lane 0 comes from {}, so that is the first source.",
        c.show(old.sources[1])
    ))
}

fn splat_from_lane_zero(c: &Combiner, id: InstId) -> Attempt<Change> {
    let old = Shuffle::at(c, id)?;
    let seed = c.single_use(old.sources[0]).and(Insertion::of(c, old.sources[0]));
    let seed =
        seed.filter(|it| it.lane != 0 && old.splat_lane() == Some(it.lane)).ok_or(Refused)?;
    let (mut draft, ty) = (c.draft(id), old.ty());
    let first = draft.insert(insertion(poison(ty), ty, seed.scalar, 0));
    let mask = old.mask.iter().map(|it| it.and(Some(0))).collect();
    draft.becomes(Shuffle::unary(first, ty, mask).inst(c)).because(format_args!(
        "Only {} is taken, and a broadcast from lane 0 is canonical.",
        c.show(seed.scalar)
    ))
}

fn shuffle_past_insertion(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, shuffle) = (c.cx.body(), Shuffle::at(c, id)?);
    let untaken = |side: usize| {
        let step = Insertion::of(c, shuffle.sources[side])?;
        if !shuffle.mask.contains(&Some(side * shuffle.count + step.lane)) {
            Some((side, step))
        } else {
            None
        }
    };
    let (side, step) = untaken(0).or_else(|| untaken(1)).ok_or(Refused)?;
    c.draft(id).modify(id, |it| it.operands[side] = step.base).because(format_args!(
        "Lane {} of {} is not taken, and its other lanes are those of {}.",
        step.lane,
        body.show(shuffle.sources[side]),
        body.show(step.base)
    ))
}

fn shuffle_to_insertion(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, shuffle) = (c.cx.body(), Shuffle::at(c, id)?);
    let into_first = |shuffle: &Shuffle| {
        let moved = Vec::from_iter(shuffle.picks().filter(|(lane, pick)| lane != pick));
        let &[(lane, pick)] = &moved[..] else { return None };
        let from = pick.checked_sub(shuffle.count)?;
        if !shuffle.keeps_length() {
            return None;
        }
        let scalar = match members(shuffle.sources[1]) {
            Some(constants) => constants[from].into(),
            None => Insertion::of(c, shuffle.sources[1]).filter(|it| it.lane == from)?.scalar,
        };
        Some(Insertion { base: shuffle.sources[0], scalar, lane })
    };
    let step = into_first(&shuffle.commuted()).or_else(|| into_first(&shuffle)).ok_or(Refused)?;
    c.draft(id).becomes(insertion(step.base, body[id].ty, step.scalar, step.lane)).because(
        format_args!(
            "This only puts {} into lane {} of {}.",
            body.show(step.scalar),
            step.lane,
            body.show(step.base)
        ),
    )
}

/// One shuffle that does the work of `outer` and of the shuffles that are its sources.
fn composed(c: &Combiner, outer: &Shuffle, inner: [&Option<Shuffle>; 2]) -> Option<Shuffle> {
    let from = inner[0].as_ref().map_or(outer.from, |it| it.from);
    let mut sources = match inner[0] {
        Some(first) if outer.is_unary() => first.sources.to_vec(),
        Some(first) => vec![first.sources[0]],
        None => vec![outer.sources[0]],
    };
    let mut mask = Mask::new();
    for &pick in &outer.mask {
        let origin = pick.and_then(|pick| match inner[pick / outer.count] {
            Some(inner) => Some(inner.origin(inner.mask[pick % outer.count]?)),
            None => Some(outer.origin(pick)),
        });
        let Some((source, lane)) = origin.filter(|it| !is_poison(it.0)) else {
            mask.push(None);
            continue;
        };
        if !sources.contains(&source) {
            if sources.len() >= 2 || c.type_of(source) != from {
                return None;
            }
            sources.push(source);
        }
        mask.push(Some(if source == sources[0] { lane } else { lane + from.lanes()? as usize }));
    }
    Some(Shuffle::new([sources[0], sources.get(1).copied().unwrap_or(poison(from))], from, mask))
}

/// A target may be slow at a mask that the program never asked for, so no new one is made up.
fn merge_shuffles(c: &Combiner, id: InstId) -> Attempt<Change> {
    let (body, outer) = (c.cx.body(), Shuffle::at(c, id)?);
    let [first, second] = outer.sources.map(|it| Shuffle::of(c, it));
    let shortens =
        outer.is_unary() && outer.is_prefix() && c.single_use(outer.sources[0]).is_some();
    let is_padding = |it: &Option<Shuffle>| {
        it.as_ref().is_some_and(|it| {
            it.is_prefix()
                && it.count.is_power_of_two()
                && it.mask.len().is_power_of_two()
                && it.count < it.mask.len()
        })
    };
    let is_free = shortens || (is_padding(&first) && is_padding(&second));
    let is_familiar = |new: &Shuffle| {
        let mut old = first.iter().chain(&second).chain([&outer]);
        is_free || new.splat_lane().is_some() || old.any(|it| it.mask == new.mask)
    };
    let choices = [[&first, &second], [&first, &None], [&None, &second]];
    let opened = choices.into_iter().filter(|it| it[0].is_some() || it[1].is_some());
    let merged = opened.filter_map(|inner| composed(c, &outer, inner)).next().ok_or(Refused)?;
    c.cx.require("the merged mask is of a kind that is there already", is_familiar(&merged))?;
    c.draft(id).becomes(merged.inst(c)).because(format_args!(
        "{} can take its lanes straight from {}.",
        body.show(id),
        body.show(merged.sources[0])
    ))
}
