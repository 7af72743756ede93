//! Is what the code after did among the things that the code before may do?

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::check::Pair;
use crate::check::interpret::{
    Byte, Event, Life, Object, ObjectId, Outcome, Stop, Val, World, encode, is_nan, member_types,
};
use crate::ir::{Module, Type};
use crate::walk::MismatchKind;

/// How much of an object behind a call's argument is compared, besides what was written.
const BYTES_BEHIND_AN_ARGUMENT: u64 = 64;

#[derive(Clone, PartialEq, Debug)]
pub struct Difference {
    pub kind: MismatchKind,
    pub before: String,
    pub after: String,
}

type Found = Result<Option<Difference>, Stop>;

pub struct Comparison<'a> {
    pub pair: Pair<'a>,
    pub world: &'a mut World,
    pub before: &'a Outcome,
    pub after: &'a Outcome,
}

/// An object on each side, with the offsets at which the two correspond.
struct ObjectPair<'a> {
    before: (&'a Object, u64),
    after: (&'a Object, u64),
    /// How many bytes from there to compare even if nobody wrote them.
    at_least: u64,
}

impl Comparison<'_> {
    pub fn first_difference(&mut self) -> Found {
        let (before, after, ty) =
            (self.before, self.after, self.pair.before.function.header().result);
        let ends = |world: &World, kind| {
            let show = |module, it: &Outcome| world.outcome(module, &it.memory, &it.result, ty);
            Difference {
                kind,
                before: show(self.pair.before.module, before),
                after: show(self.pair.after.module, after),
            }
        };
        if let Err(Stop::Undefined(_)) = after.result {
            return Ok(Some(ends(self.world, MismatchKind::Ub)));
        }
        let kind = match (&before.result, &after.result) {
            (Ok(before), Ok(after)) => value_mismatch(self.pair.before.module, before, after, ty),
            (Err(_), Err(_)) => None,
            _ => Some(MismatchKind::Value),
        };
        let at_the_end = kind.map(|kind| ends(self.world, kind));

        for index in 0..before.notes.events.len().max(after.notes.events.len()) {
            if let Some(difference) = self.event(index)? {
                return Ok(Some(difference));
            }
        }
        if before.notes.output != after.notes.output {
            let show = |it: &Outcome| {
                format!("prints {:.200?}", String::from_utf8_lossy(&it.notes.output))
            };
            return Ok(Some(Difference {
                kind: MismatchKind::Value,
                before: show(before),
                after: show(after),
            }));
        }
        if at_the_end.is_some() || before.result.is_err() {
            return Ok(at_the_end);
        }
        let objects = |it: &Outcome| {
            it.memory
                .outside
                .iter()
                .map(|(&id, it)| (id, it.clone(), it.is_observed))
                .collect::<Vec<_>>()
        };
        self.memories(&objects(before), &objects(after), "leaves")
    }

    fn event(&mut self, index: usize) -> Found {
        let (module, before, after) = (
            self.pair.before.module,
            self.before.notes.events.get(index),
            self.after.notes.events.get(index),
        );
        let kind = match before.zip(after) {
            Some((a, b)) if a.callee == b.callee && a.args.len() == b.args.len() => {
                let mut args = a.args.iter().zip(&b.args);
                args.find_map(|(a, b)| {
                    if a.0.agrees_with(b.0) {
                        value_mismatch(module, &a.1, &b.1, a.0)
                    } else {
                        Some(MismatchKind::Value)
                    }
                })
            }
            _ => Some(MismatchKind::Memory),
        };
        let show = |outcome: &Outcome, event: Option<&Event>| {
            let Some(event) = event else { return format!("no call {}", index + 1) };
            let args: Vec<_> = event
                .args
                .iter()
                .map(|(ty, it)| self.world.show(module, &outcome.memory, it, *ty))
                .collect();
            format!("call {} is {}({})", index + 1, event.callee, args.join(", "))
        };
        let (Some(a), Some(b), None) = (before, after, kind) else {
            return Ok(kind.map(|kind| Difference {
                kind,
                before: show(self.before, before),
                after: show(self.after, after),
            }));
        };

        let verb = format!("lets {} see", a.callee);
        for (at, (seen_before, seen_after)) in a.behind_args.iter().zip(&b.behind_args).enumerate()
        {
            if let (Some(x), Some(y), Val::Pointer(p), Val::Pointer(q)) =
                (seen_before, seen_after, &a.args[at].1, &b.args[at].1)
            {
                let at_least = if p.object.is_some_and(ObjectId::is_local) {
                    BYTES_BEHIND_AN_ARGUMENT
                } else {
                    0
                };
                let facing = ObjectPair {
                    before: (x, p.address - x.base),
                    after: (y, q.address - y.base),
                    at_least,
                };
                if let Some(difference) =
                    self.objects(facing, &verb, &format!("argument {}", at + 1))?
                {
                    return Ok(Some(difference));
                }
            }
        }
        a.elsewhere
            .as_ref()
            .zip(b.elsewhere.as_ref())
            .map_or(Ok(None), |(before, after)| self.memories(before, after, &verb))
    }

    /// Each object comes with whether it counts. One that a side never met is as the world made it.
    fn memories(
        &mut self,
        before: &[(ObjectId, Object, bool)],
        after: &[(ObjectId, Object, bool)],
        verb: &str,
    ) -> Found {
        for id in before.iter().chain(after).map(|it| it.0).collect::<BTreeSet<_>>() {
            let [a, b] = [before, after].map(|side| side.iter().find(|it| it.0 == id));
            let Some((_, met, _)) = a.or(b).filter(|_| a.iter().chain(&b).all(|it| it.2)) else {
                continue;
            };
            let untouched = Object { written: Rc::default(), ..met.clone() };
            let [a, b] = [a, b].map(|it| it.map_or(&untouched, |it| &it.1));
            let name = self.world.place(&self.before.memory, id, 0);
            let facing = ObjectPair { before: (a, 0), after: (b, 0), at_least: 0 };
            if let Some(difference) = self.objects(facing, verb, &name)? {
                return Ok(Some(difference));
            }
        }
        Ok(None)
    }

    fn objects(&mut self, facing: ObjectPair, verb: &str, name: &str) -> Found {
        let ObjectPair { before: (a, a_start), after: (b, b_start), at_least } = facing;
        if a.life == Life::Dead {
            return Ok(None);
        }
        let length = (a.size - a_start).min(b.size - b_start);
        let written = |it: &Object, start: u64| {
            it.written.keys().filter_map(|at| at.checked_sub(start)).collect::<Vec<_>>()
        };
        let offsets: BTreeSet<u64> =
            written(a, a_start).into_iter().chain(written(b, b_start)).chain(0..at_least).collect();
        let module = self.pair.before.module;
        let (a, b) = (a.or_initialised_like(b), b.or_initialised_like(a));
        let mut bytes = |offset: u64| {
            let mut read = |it: &Object, at| it.byte(self.world, module, at, (at, Type::I8));
            Ok::<_, Stop>((read(&a, a_start + offset)?, read(&b, b_start + offset)?))
        };
        for &offset in offsets.range(..length) {
            let (x, y) = bytes(offset)?;
            if !byte_refines(x, y) {
                // The whole stretch that was written says more than the one byte.
                let start = (0..offset)
                    .rev()
                    .take(7)
                    .take_while(|it| offsets.contains(it))
                    .last()
                    .unwrap_or(offset);
                let stretch = (start..length).take(16).take_while(|it| offsets.contains(it));
                let (x, y): (Vec<_>, Vec<_>) = stretch.map(bytes).collect::<Result<_, _>>()?;
                let show = |bytes: &[Byte]| format!("{verb} {} at {name}+{start}", hex(bytes));
                return Ok(Some(Difference {
                    kind: MismatchKind::Memory,
                    before: show(&x),
                    after: show(&y),
                }));
            }
        }
        Ok(None)
    }
}

fn hex(bytes: &[Byte]) -> String {
    let byte = |it: &Byte| match (it.poison, it.free) {
        (1.., _) => "poison".to_owned(),
        (_, 1..) => "undef".to_owned(),
        _ => format!("{:02x}", it.bits),
    };
    bytes.iter().map(byte).collect::<Vec<_>>().join(" ")
}

fn byte_refines(before: Byte, after: Byte) -> bool {
    let fixed = !(before.poison | before.free);
    // Where a local object lies is nobody's business.
    let is_moved = before.object.is_some_and(ObjectId::is_local);
    after.poison & !before.poison == 0
        && after.free & fixed == 0
        && (is_moved || (before.bits ^ after.bits) & fixed == 0)
}

fn value_mismatch(module: &Module, before: &Val, after: &Val, ty: Type) -> Option<MismatchKind> {
    let refines = match (before, after) {
        (Val::Poison, _) => true,
        (_, Val::Poison) => return Some(MismatchKind::Poison),
        (Val::Members(before), Val::Members(after)) => {
            let mut members =
                before.iter().zip(&**after).zip(member_types(module, ty).ok().flatten()?);
            return members
                .find_map(|((before, after), ty)| value_mismatch(module, before, after, ty));
        }
        (Val::Raw(_), _) | (_, Val::Raw(_)) => {
            let (before, after) = (encode(module, before, ty), encode(module, after, ty));
            let (before, after) = before
                .into_iter()
                .zip(after)
                .find(|&(before, after)| !byte_refines(before, after))?;
            let is_poison = after.poison & !before.poison != 0;
            return Some(if is_poison { MismatchKind::Poison } else { MismatchKind::Value });
        }
        (Val::Nan { is_negative }, _) => {
            after.masks().zip(ty.float_kind()).is_some_and(|((bits, free), kind)| {
                is_nan(kind, &bits)
                    && is_negative.is_none_or(|it| it == bits.is_negative() && !free.is_negative())
            })
        }
        (Val::Pointer(a), Val::Pointer(b)) => match (a.object, b.object) {
            (Some(object), _) if object.is_local() => b.address != 0,
            (Some(x), Some(y)) if x != y => false,
            _ => a.address == b.address,
        },
        (Val::Undef(_), Val::Pointer(_)) => true,
        _ => before.masks().zip(after.masks()).is_some_and(|((a, a_free), (b, b_free))| {
            (&(&(&a ^ &b) | &b_free) & &!&a_free).is_zero()
        }),
    };
    (!refines).then_some(MismatchKind::Value)
}
