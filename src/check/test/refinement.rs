//! Is what the code after did among the things that the code before may do?

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::check::Pair;
use crate::check::interpret::{
    Backing, Byte, Callee, Event, Kind, Life, Object, ObjectId, Outcome, Region, Stop, Val, World,
    encode, is_nan, member_types,
};
use crate::check::semantics::keeps_its_arguments;
use crate::ir::{Module, Type};
use crate::walk::MismatchKind;

/// How much of an object behind a call's argument is compared, besides what was written.
const BYTES_BEHIND_AN_ARGUMENT: u64 = 64;

/// The first thing that the code after does which the code before cannot, in words.
#[derive(Clone, PartialEq, Debug)]
pub struct Difference {
    pub kind: MismatchKind,
    pub before: String,
    pub after: String,
}

type Found = Result<Option<Difference>, Stop>;

/// The runs of both sides in one world.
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
            (Err(Stop::Unwound), Err(Stop::Unwound))
            | (Err(Stop::Endless), Err(Stop::Endless))
            | (Err(Stop::Ended(_)), Err(Stop::Ended(_))) => None,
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
        if at_the_end.is_some() || matches!(before.result, Err(Stop::Ended(_) | Stop::Endless)) {
            return Ok(at_the_end);
        }
        let objects = |it: &Outcome| {
            it.memory
                .outside
                .iter()
                .map(|(&id, it)| (id, it.clone(), it.is_observed))
                .collect::<Vec<_>>()
        };
        match self.memories(&objects(before), &objects(after), "leaves")? {
            None => Ok(self.heap_blocks()?.or_else(|| self.new_write())),
            difference => Ok(difference),
        }
    }

    /// Whether the first thing that either side asks of the library is one call with two different
    /// arguments, of a function whose arguments LLVM leaves alone.
    pub fn changes_argument_of_first_library_call(&self) -> bool {
        let [before, after] = [&self.before.notes, &self.after.notes];
        let index = before.events_before_library;
        let (Some(name), Some(old), Some(new)) =
            (before.library, before.events.get(index), after.events.get(index))
        else {
            return false;
        };
        (after.library, after.events_before_library) == (Some(name), index)
            && [old.callee, new.callee] == [Callee::Named(name); 2]
            && !matches!(self.after.result, Err(Stop::Undefined(_)))
            && keeps_its_arguments(&name)
            && old.args.iter().all(|it| it.0.scalar().float_kind().is_none())
            && old.args.len() == new.args.len()
            && argument_mismatch(self.pair.before.module, old, new).is_some()
    }

    /// An input object that the code before has not written, nor been told that it may, can be a constant.
    fn new_write(&self) -> Option<Difference> {
        // The code generator may have no other way to load atomically than with a `cmpxchg`.
        if self.before.notes.ordered != self.after.notes.ordered {
            return None;
        }
        let is_untouched = |it: &Object| {
            matches!(it.backing, Backing::Drawn { region: Region::Initial(_), .. })
                && it.life == Life::Live
        };
        let (&id, _) = self.after.memory.outside.iter().find(|(id, new)| {
            (new.kind, new.is_writable) == (Kind::Input, true)
                && !new.written.is_empty()
                && self.before.result.is_ok()
                && self
                    .before
                    .memory
                    .get(**id)
                    .is_none_or(|old| !old.is_writable && is_untouched(old))
        })?;
        let anchor = self.world.placement(id).map_or(0, |it| it.anchor);
        let name = self.world.place(&self.after.memory, id, anchor);
        Some(Difference {
            kind: MismatchKind::Ub,
            before: format!("does not write the object at {name}, which is a constant"),
            after: "ub: a write to a constant".into(),
        })
    }

    /// Compares the blocks that each side has allocated, and that its result or the memory outside
    /// leads to. Two blocks correspond if pointers to them stand in the same place.
    fn heap_blocks(&mut self) -> Found {
        let (before, after) = (&self.before.memory, &self.after.memory);
        let pointees = |a: &Object, b: &Object| {
            let pointee = |((), at, byte): ((), u64, Byte)| {
                Some((byte.object?, b.written.get((), at)?.object?))
            };
            BTreeSet::from_iter(a.written.iter().filter_map(pointee))
        };
        let mut pending = Vec::new();
        if let (Ok(Val::Pointer(a)), Ok(Val::Pointer(b))) =
            (&self.before.result, &self.after.result)
        {
            pending.extend(a.object.zip(b.object));
        }
        for (&id, object) in before.outside.iter().filter(|it| it.1.is_observed) {
            pending.extend(after.get(id).map(|other| pointees(object, other)).unwrap_or_default());
        }
        let mut seen = BTreeSet::new();
        while let Some((old, new)) = pending.pop() {
            let Some((a, b)) = before.get(old).zip(after.get(new)) else { continue };
            if (a.kind, b.kind, a.size) == (Kind::Heap, Kind::Heap, b.size)
                && seen.insert((old, new))
            {
                let blocks = ObjectPair { before: (a, 0), after: (b, 0), at_least: 0 };
                let name = self.world.place(before, old, 0);
                if let difference @ Some(_) = self.objects(blocks, "leaves", &name)? {
                    return Ok(difference);
                }
                pending.extend(pointees(a, b));
            }
        }
        Ok(None)
    }

    fn event(&mut self, index: usize) -> Found {
        let (module, before, after) = (
            self.pair.before.module,
            self.before.notes.events.get(index),
            self.after.notes.events.get(index),
        );
        let kind = match before.zip(after) {
            Some((a, b)) if a.callee == b.callee && a.args.len() == b.args.len() => {
                argument_mismatch(module, a, b)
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
        let mut copies = (1..).zip(a.copied.iter().zip(&b.copied));
        if let Some((at, (Some(old), Some(new)))) =
            copies.find(|(_, (old, new))| new.is_some() && new < old)
        {
            let [before, after] =
                [old, new].map(|it| format!("{verb} {it} bytes of argument {at}"));
            return Ok(Some(Difference { kind: MismatchKind::Memory, before, after }));
        }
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
            let Some((_, met, _)) = a.or(b) else { continue };
            if !a.iter().chain(&b).all(|it| it.2) {
                continue;
            }
            let untouched = Object { written: Rc::default(), life: Life::Live, ..met.clone() };
            let [a, b] = [a, b].map(|it| it.map_or(&untouched, |it| &it.1));
            if a.written.is_empty() && b.written.is_empty() && a.life == b.life {
                continue;
            }
            let anchor = self.world.placement(id).map_or(0, |it| it.anchor);
            let name = self.world.place(&self.before.memory, id, anchor);
            let facing = ObjectPair { before: (a, anchor), after: (b, anchor), at_least: 0 };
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
        } else if b.life == Life::Dead {
            let [before, after] = ["alive", "freed"].map(|it| format!("{verb} {name} {it}"));
            return Ok(Some(Difference { kind: MismatchKind::Memory, before, after }));
        }
        let [a_start, b_start] = [a_start, b_start].map(|it| it as i64);
        let inside = -a_start.min(b_start)..(a.size as i64 - a_start).min(b.size as i64 - b_start);
        let written = |it: &Object, start: i64| {
            Vec::from_iter(it.written.iter().map(|(_, at, _)| at as i64 - start))
        };
        let mut offsets =
            [written(a, a_start), written(b, b_start), Vec::from_iter(0..at_least as i64)].concat();
        // Below a pointer into a stack slot, the two slots need not be laid out alike.
        offsets.retain(|it| {
            inside.contains(it) && (*it >= 0 || a.kind != Kind::Stack && b.kind == a.kind)
        });
        offsets.sort_unstable();
        offsets.dedup();
        let module = self.pair.before.module;
        let (a, b) = (a.or_initialised_like(b), b.or_initialised_like(a));
        let mut bytes = |offset: i64| {
            let mut read = |it: &Object, at: i64| {
                it.bytes(self.world, module, (at as u64, 1), None).map(|it| it[0])
            };
            Ok::<_, Stop>((read(&a, a_start + offset)?, read(&b, b_start + offset)?))
        };
        for &offset in &offsets {
            let (x, y) = bytes(offset)?;
            if !byte_refines(x, y) {
                // The whole stretch that was written says more than the one byte.
                let is_compared = |it: &i64| offsets.binary_search(it).is_ok();
                let start =
                    (offset - 7..offset).rev().take_while(is_compared).last().unwrap_or(offset);
                let stretch = (start..start + 16).take_while(is_compared);
                let (x, y): (Vec<_>, Vec<_>) = stretch.map(bytes).collect::<Result<_, _>>()?;
                let show = |bytes: &[Byte]| format!("{verb} {} at {name}{start:+}", hex(bytes));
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

fn argument_mismatch(module: &Module, before: &Event, after: &Event) -> Option<MismatchKind> {
    before.args.iter().zip(&after.args).find_map(|(old, new)| match old.0.agrees_with(new.0) {
        true => value_mismatch(module, &old.1, &new.1, old.0),
        false => Some(MismatchKind::Value),
    })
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
        (Val::Undef(it), Val::Undef(_)) if it.is_frozen => false,
        _ => before.masks().zip(after.masks()).is_some_and(|((a, a_free), (b, b_free))| {
            (&(&(&a ^ &b) | &b_free) & &!&a_free).is_zero()
        }),
    };
    if refines { None } else { Some(MismatchKind::Value) }
}
