//! One run of the interpreter, written on a tape for the machine code to repeat.

mod expectations;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Compiled;
use super::passing::{Passed, Passing, Scalar};
use crate::body::Symbol;
use crate::check::interpret::{
    Backing, Byte, Callee, Event, InputKey, Kind, Life, Object, ObjectId, Outcome, Region, Stop,
    Val, World, encode,
};
use crate::ir::{Linkage, Signedness};
use crate::toolchain::machine::{Address, INPUT_SPACE, SAVED_REGISTERS, STACK_POINTERS, Tape};
use crate::walk::Reason;

/// So many bytes around those that the IR touches are watched for stray writes.
const MARGIN: u64 = 16;
/// The largest variable that is given its initial contents again for each run. `main` has few runs.
const MAX_RESTORED: u64 = 16 << 10;
/// The program's stack has far more, which leaves room for what a code generator adds.
const MAX_STACK: u64 = 4 << 20;

/// A run of the IR, and where the tape holds what the machine code does in its place.
pub struct Case {
    pub world: World,
    pub outcome: Outcome,
    pub operations: Range<usize>,
    /// The operation that calls the function.
    pub call: usize,
    pub checks: Vec<Check>,
}

/// One thing that the machine code has to get right.
pub struct Check {
    /// The operation that observes it, and where that writes.
    pub position: usize,
    pub observed: u64,
    /// The free bits may be anything.
    pub expected: Vec<Byte>,
    pub subject: Subject,
}

/// What a check is about. An event is known by its index among the interpreter's.
#[derive(Clone, Copy)]
pub enum Subject {
    /// Which stand-in is called for this event. With no event, that the function returns.
    Callee(Option<usize>),
    Argument {
        event: usize,
        index: usize,
    },
    /// The memory behind an argument, from this offset on.
    Behind {
        event: usize,
        index: usize,
        offset: i64,
    },
    /// An object from this offset on, as a callee sees it or as the function leaves it.
    Memory {
        event: Option<usize>,
        object: ObjectId,
        offset: u64,
    },
    Result,
    SavedRegisters,
    StackPointer,
}

struct Recorder<'a> {
    compiled: Compiled<'a>,
    world: &'a World,
    outcome: &'a Outcome,
    tape: &'a mut Tape,
    checks: Vec<Check>,
    /// The bytes that the world has drawn.
    cells: FxHashMap<Region, BTreeMap<i64, Byte>>,
    junk: fastrand::Rng,
}

fn cannot_repeat<T>(what: impl Into<String>) -> Result<T, Reason> {
    Err(Reason::CannotRepeat(what.into()))
}

impl Case {
    pub fn record(
        compiled: Compiled,
        world: World,
        outcome: Outcome,
        tape: &mut Tape,
    ) -> Result<Case, Reason> {
        let mut cells = FxHashMap::<_, BTreeMap<_, _>>::default();
        for (region, offset, byte) in world.drawn_bytes() {
            cells.entry(region).or_default().insert(offset as i64, byte);
        }
        let (start, junk) = (tape.position(), fastrand::Rng::with_seed(outcome.notes.fuel_used));
        let mut recorder = Recorder {
            compiled,
            world: &world,
            outcome: &outcome,
            tape,
            checks: Vec::new(),
            cells,
            junk,
        };
        recorder.ensure_repeatable()?;
        let call = recorder.run()?;
        let checks = recorder.checks;
        tape.end_case();
        Ok(Case { world, outcome, operations: start..tape.position(), call, checks })
    }

    /// The functions that the run enters.
    pub fn functions(&self) -> IndexSet<Symbol> {
        self.outcome.notes.visits.iter().map(|it| it.function).collect()
    }
}

/// The events that are calls, each with its index among all.
pub fn calls(events: &[Event]) -> impl Iterator<Item = (usize, &Event)> {
    let is_call =
        |it: &(usize, &Event)| !matches!(it.1.callee, Callee::VolatileLoad | Callee::VolatileStore);
    events.iter().enumerate().filter(is_call)
}

impl Recorder<'_> {
    fn ensure_repeatable(&self) -> Result<(), Reason> {
        let (notes, stand_ins) = (&self.outcome.notes, &self.compiled.harness.stand_ins);
        match &self.outcome.result {
            Ok(_) => {}
            Err(Stop::Ended(_)) if calls(&notes.events).next().is_some() => {}
            Err(Stop::Unwound) => return cannot_repeat("an exception"),
            Err(Stop::Unsupported(what)) => return Err(Reason::NotInterpreted(what.clone())),
            Err(Stop::OutOfFuel) => return Err(Reason::OutOfFuel),
            Err(_) => return Err(Reason::NoDefinedInput),
        }
        let has_stand_in =
            |callee: &Callee| matches!(callee, Callee::Named(it) if stand_ins.contains_key(it));
        if let Some((_, event)) = calls(&notes.events).find(|it| !has_stand_in(&it.1.callee)) {
            return cannot_repeat(format!("a call of {}", event.callee));
        }
        // The interpreter has done the work of these calls itself, so the tape has no answer to them.
        let mut events = calls(&notes.events).map(|it| it.1.callee).peekable();
        let mut answered = notes.outside_calls.iter().filter(|it| has_stand_in(it));
        if let Some(callee) = answered.find(|&it| events.next_if_eq(it).is_none()) {
            return cannot_repeat(format!("a call of {callee}"));
        }
        let is_guessed =
            |it: &Callee| matches!(it, Callee::Named(name) if name.starts_with("llvm."));
        if let Some(callee) =
            notes.outside_calls.iter().find(|it| is_guessed(it) && notes.library.is_some())
        {
            return Err(Reason::NotInterpreted(callee.to_string()));
        } else if self.world.asked.iter().any(|it| matches!(it, InputKey::Pure(..))) {
            return cannot_repeat("a call of a function without effects");
        }
        let is_missing = |key: &InputKey| {
            matches!(key, InputKey::IsMissing(_))
                && self.world.answers.get(key).is_some_and(|it| it.1 == Val::bool(true))
        };
        let stack = self.outcome.memory.locals().filter(|it| it.kind == Kind::Stack);
        if notes.has_failed_allocation || self.world.asked.iter().any(is_missing) {
            return cannot_repeat("an allocation or a weak symbol that is null");
        } else if stack.map(|it| it.size).sum::<u64>() > MAX_STACK {
            return cannot_repeat("a run with this much stack");
        }
        Ok(())
    }

    /// Gives the position of the call.
    fn run(&mut self) -> Result<usize, Reason> {
        let Compiled { side, harness, executable } = self.compiled;
        let passing = Passing::of(side.module, side.function.header())?;
        let mut watched = Vec::new();
        for (&id, object) in &self.outcome.memory.outside {
            watched.push((id, object, self.prepare(id, object)?));
        }
        for (index, passed) in passing.params.iter().enumerate() {
            let given = self.world.answers.get(&InputKey::Argument(index));
            self.give(passed, given.map_or(&Val::Poison, |it| &it.1), &[])?;
        }
        let saved =
            Vec::from_iter((0..8 * harness.saved_registers.len()).map(|_| self.junk.u8(..)));
        self.tape.write(Address::Fixed(SAVED_REGISTERS), &saved);
        let [caller, function] = harness.caller_of(side.function, executable)?;
        let call = self.tape.position();
        self.tape.call(caller, function);

        let mut calls = calls(&self.outcome.notes.events).peekable();
        while let Some((index, event)) = calls.next() {
            let passing = self.expect_call(index, event)?;
            if self.outcome.result.is_err() && calls.peek().is_none() {
                self.tape.abandon();
                return Ok(call);
            }
            self.answer(index, event, &passing)?;
        }
        self.expect_callee(0, None);
        if let (Some(passed), Ok(result)) = (&passing.result, &self.outcome.result) {
            let is_extended = executable.target().extends_results;
            self.expect_value(passed, result, is_extended, Subject::Result);
        }
        for (id, object, initial) in watched.into_iter().filter(|it| it.1.life == Life::Live) {
            let was_overwritten = matches!(object.backing, Backing::Drawn { region, .. } if region != Region::Initial(id));
            let mut expected = if was_overwritten { BTreeMap::new() } else { initial };
            expected.extend(written(object));
            self.expect_memory(None, id, object, expected);
        }
        self.expect(
            Address::Fixed(SAVED_REGISTERS),
            saved.into_iter().map(Byte::of).collect(),
            Subject::SavedRegisters,
        );
        self.expect(Address::Fixed(STACK_POINTERS), vec![Byte::UNDEF; 16], Subject::StackPointer);
        Ok(call)
    }

    /// Gives an object what the run found in it, with junk around that. Says what it then holds.
    fn prepare(&mut self, id: ObjectId, object: &Object) -> Result<BTreeMap<i64, Byte>, Reason> {
        let Compiled { side, executable, .. } = self.compiled;
        let mut bytes = self.cells.get(&Region::Initial(id)).cloned().unwrap_or_default();
        let is_used = object.lowest_access != u64::MAX || !bytes.is_empty();
        if let Kind::Global(name) = object.kind {
            let variable = side.module.variable(name);
            let is_elsewhere =
                variable.and_then(|it| it.attrs.linkage()) == Some(Linkage::AvailableExternally);
            if !is_used
                || object.is_constant
                    && !is_elsewhere
                    && !matches!(object.backing, Backing::Drawn { .. })
            {
                return Ok(BTreeMap::new());
            } else if self.compiled.address_of(name).is_none_or(|it| !executable.is_writable(it)) {
                return cannot_repeat(
                    "a use of a variable that has no symbol, or is a thread's own",
                );
            }
            let limit = if &*side.function.header().name == "main" {
                MAX_RESTORED << 6
            } else {
                MAX_RESTORED
            };
            match &object.backing {
                Backing::Drawn { region, .. }
                    if *region == Region::Initial(id) || !self.world.is_pristine => {}
                Backing::Every(byte) if object.size <= limit => {
                    bytes = (0..object.size as i64).map(|at| (at, *byte)).collect()
                }
                Backing::Image(image) if object.size <= limit => {
                    bytes = (0..).zip(image.iter().copied()).collect()
                }
                _ => return cannot_repeat("the initial contents of a variable"),
            }
        }
        let touched = bytes.keys().map(|&it| it as u64).chain(object.written.iter().map(|it| it.1));
        for line in BTreeSet::from_iter(touched.map(|it| it / MARGIN)) {
            let around =
                (line * MARGIN).saturating_sub(MARGIN)..((line + 2) * MARGIN).min(object.size);
            around.for_each(|at| {
                _ = bytes.entry(at as i64).or_insert_with(|| Byte::of(self.junk.u8(..)))
            });
        }
        self.write(|offset| Address::Fixed(object.base.wrapping_add_signed(offset)), &bytes)?;
        Ok(bytes)
    }

    /// Whether the machine has this object where the interpreter has it.
    fn is_located(&self, id: ObjectId) -> bool {
        self.world
            .placement(id)
            .is_some_and(|it| it.global.is_none_or(|name| self.compiled.address_of(name).is_some()))
    }

    fn write(
        &mut self,
        at: impl Fn(i64) -> Address,
        bytes: &BTreeMap<i64, Byte>,
    ) -> Result<(), Reason> {
        if bytes.values().any(|it| it.object.is_some_and(|id| !self.is_located(id))) {
            return cannot_repeat("a pointer to a constant that has no symbol");
        }
        for (offset, stretch) in stretches(bytes) {
            self.tape.write(at(offset), &Vec::from_iter(stretch.iter().map(|it| it.bits)));
        }
        Ok(())
    }

    /// Puts a value into the buffer, with junk in each bit that the convention leaves open. `args`
    /// are those of the call that it is the result of.
    fn give(&mut self, passed: &Passed, value: &Val, args: &[(&Val, u64)]) -> Result<(), Reason> {
        for (scalar, value) in passed.scalars.iter().zip(scalars_of(value, passed)) {
            let to = Address::Fixed(scalar.address);
            if let Val::Pointer(pointer) = value
                && let Some(id) = pointer.object.filter(|&id| !self.is_located(id))
            {
                let is_same =
                    |it: &Val| matches!(it, Val::Pointer(it) if it.address == pointer.address);
                if let Some(&(_, from)) = args.iter().find(|it| is_same(it.0)) {
                    self.tape.copy(to, Address::Fixed(from), 8);
                    continue;
                } else if !id.is_local() || !INPUT_SPACE.contains(&pointer.address) {
                    return cannot_repeat("a pointer to a constant that has no symbol");
                }
            }
            let mut bytes = self.bits_of(passed, scalar, value, true);
            // AAPCS64 has a boolean fill its byte, even with no attribute.
            if passed.is_widened() && scalar.width == 1 && passed.extension.is_none() {
                bytes[0].free &= 1;
            }
            let fill = |it: &Byte| it.bits | self.junk.u8(..) & (it.free | it.poison);
            let bytes = Vec::from_iter(bytes.iter().map(fill));
            self.tape.write(to, &bytes);
        }
        Ok(())
    }

    /// The words of a scalar. Past its own bits they are free, unless an attribute extends it.
    fn bits_of(
        &self,
        passed: &Passed,
        scalar: &Scalar,
        value: &Val,
        is_extended: bool,
    ) -> Vec<Byte> {
        let (module, target) = (self.compiled.side.module, self.compiled.executable.target());
        let (mut bytes, width) = match (passed.extension, value) {
            (Some(sign), Val::Bits(bits)) if is_extended => {
                let width = scalar.width.next_power_of_two().max(target.extended_width);
                let sign = if scalar.width == width { Signedness::Unsigned } else { sign };
                (
                    encode(
                        module,
                        &Val::Bits(bits.resize(width, sign)),
                        crate::ir::Type::int(width),
                    ),
                    width,
                )
            }
            _ => (encode(module, value, scalar.ty), scalar.width),
        };
        if let (Some(last), spare @ 1..) = (bytes.last_mut(), width % 8) {
            last.free |= 0xff << spare;
        }
        bytes.resize(scalar.size(), Byte::UNDEF);
        bytes.into_vec()
    }

    /// Does what the interpreter's callee did, as far as the run has looked.
    fn answer(&mut self, event: usize, call: &Event, passing: &Passing) -> Result<(), Reason> {
        for (argument, (_, value)) in call.args.iter().enumerate() {
            let Some(bytes) = self.cells.remove(&Region::Left { event, argument }) else {
                continue;
            };
            match (passing.params.get(argument), value) {
                (Some(passed), _) => {
                    let pointer = passed.scalars[0].address;
                    self.write(|offset| Address::Behind { pointer, offset }, &bytes)?;
                }
                (None, Val::Pointer(pointer))
                    if pointer.object.is_some_and(|id| self.is_located(id)) =>
                {
                    self.write(
                        |offset| Address::Fixed(pointer.address.wrapping_add_signed(offset)),
                        &bytes,
                    )?;
                }
                _ => return cannot_repeat("a write behind a variadic argument"),
            }
        }
        for (&id, object) in &self.outcome.memory.outside {
            if let Some(bytes) = self.cells.remove(&Region::Overwritten(event, id)) {
                self.write(
                    |offset| Address::Fixed(object.base.wrapping_add_signed(offset)),
                    &bytes,
                )?;
            }
        }
        if let Some((passed, result)) = passing.result.as_ref().zip(call.result.as_ref()) {
            let places =
                passing.params.iter().map(|it| it.scalars.first().map_or(0, |it| it.address));
            self.give(
                passed,
                result,
                &Vec::from_iter(call.args.iter().map(|it| &it.1).zip(places)),
            )?;
            if let (Val::Pointer(block), Some(bytes)) =
                (result, self.cells.remove(&Region::Returned(event + 1)))
            {
                let pointer = passed.scalars[0].address;
                if block.object.is_none_or(|it| !it.is_local()) {
                    return cannot_repeat("the contents of new memory");
                }
                self.write(|offset| Address::Behind { pointer, offset }, &bytes)?;
            }
        }
        self.tape.resume();
        Ok(())
    }
}

fn written(object: &Object) -> impl Iterator<Item = (i64, Byte)> {
    object.written.iter().map(|(_, offset, byte)| (offset as i64, byte))
}

/// The scalars of a value in order. A value that is wholly poison has one for each.
pub fn scalars_of<'a>(value: &'a Val, passed: &Passed) -> Vec<&'a Val> {
    fn flatten<'a>(value: &'a Val, scalars: &mut Vec<&'a Val>) {
        match value {
            Val::Members(members) => members.iter().for_each(|it| flatten(it, scalars)),
            scalar => scalars.push(scalar),
        }
    }
    let mut scalars = Vec::new();
    flatten(value, &mut scalars);
    scalars.resize(passed.scalars.len(), &Val::Poison);
    scalars
}

/// Each run of consecutive bytes, with its first offset.
fn stretches(bytes: &BTreeMap<i64, Byte>) -> Vec<(i64, Vec<Byte>)> {
    let mut stretches = Vec::<(i64, Vec<Byte>)>::new();
    for (&offset, &byte) in bytes {
        match stretches.last_mut() {
            Some((start, stretch)) if *start + stretch.len() as i64 == offset => stretch.push(byte),
            _ => stretches.push((offset, vec![byte])),
        }
    }
    stretches
}
