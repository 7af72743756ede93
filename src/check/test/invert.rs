//! Changing an input so that a value of a traced run comes out as wanted.
//!
//! This works back from the value, one operation at a time, holding the other operands as they were.
//! It is a guess, which the next run tries. Where an operation cannot be undone, one of the inputs
//! behind it is drawn again.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::check::interpret::{InputKey, Node, Origin, Pointer, Trace, Val, World};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, CastOp, Int, IntPredicate, Op};

/// How many operations are undone for one value, and how many are searched for its inputs.
const MAX_STEPS: u32 = 48;
const MAX_SEARCHED: usize = 200;
/// Pointers are moved by multiples of this, so that they stay aligned.
const POINTER_STEP: u64 = 16;

type Operand = (Origin, Val);

/// Changes an input so that a value in the trace of its run comes out as wanted.
pub struct Inverter<'a> {
    trace: &'a Trace,
    world: &'a mut World,
    random: &'a mut Rng,
    steps: u32,
}

fn number(value: &Val) -> Option<Int> {
    match value {
        Val::Bits(bits) => Some(bits.clone()),
        Val::Pointer(pointer) => Some(Int::new(64, pointer.address.into())),
        _ => None,
    }
}

impl<'a> Inverter<'a> {
    pub fn new(trace: &'a Trace, world: &'a mut World, random: &'a mut Rng) -> Self {
        Inverter { trace, world, random, steps: 0 }
    }

    pub fn make(&mut self, origin: Origin, wanted: &Int) {
        if self.undo(origin, wanted).is_none() {
            self.redraw(origin);
        }
    }

    /// Makes the two sides of a comparison equal or next to each other, where faults like to hide.
    pub fn bring_to_boundary(&mut self, origin: Origin) {
        let moved = match origin.map(|it| &self.trace.nodes[it as usize]) {
            Some(Node::Computed { op: Op::ICmp(_) | Op::FCmp(_), operands, .. }) => {
                let at = self.free_operand(operands);
                let nudge = self.random.choice([0, 0, 1, -1]).unwrap_or(0);
                number(&operands[1 - at].1).and_then(|other| {
                    self.undo(operands[at].0, &(&other + &Int::signed(other.width(), nudge)))
                })
            }
            _ => None,
        };
        if moved.is_none() {
            self.redraw(origin);
        }
    }

    /// Forgets one of the inputs behind a value, more likely a near one.
    pub fn redraw(&mut self, origin: Origin) {
        let (mut order, mut seen, mut keys) =
            (Vec::from_iter(origin), FxHashSet::default(), Vec::new());
        for at in 0..MAX_SEARCHED {
            match order.get(at).map(|&it| &self.trace.nodes[it as usize]) {
                Some(Node::Input(key)) => keys.push(*key),
                Some(Node::Computed { operands, .. }) => order
                    .extend(operands.iter().filter_map(|it| it.0).filter(|&it| seen.insert(it))),
                None => break,
            }
        }
        if !keys.is_empty() {
            let count = self.random.usize(1..=keys.len());
            let among = if self.random.bool() { count } else { keys.len() };
            self.world.answers.swap_remove(&keys[self.random.usize(..among)]);
        }
    }

    /// Which of two operands to change: one that the inputs have a part in.
    fn free_operand(&mut self, operands: &[Operand]) -> usize {
        match (operands[0].0, operands[1].0) {
            (Some(_), Some(_)) => self.random.usize(..2),
            (first, _) => usize::from(first.is_none()),
        }
    }

    fn undo(&mut self, origin: Origin, wanted: &Int) -> Option<()> {
        self.steps = Some(self.steps + 1).filter(|&it| it <= MAX_STEPS)?;
        let (op, operands, result) = match &self.trace.nodes[origin? as usize] {
            Node::Input(key) => return self.set(*key, wanted),
            Node::Computed { op, operands, result, .. } => (*op, &operands[..], number(result)?),
        };
        let wanted = &wanted.resize(result.width(), Unsigned);
        match (op, operands) {
            (Op::ICmp(test), [_, _]) => self.undo_comparison(test, operands, wanted.is_one()),
            (Op::Binary(op), [_, _]) if !op.is_float() => self.undo_binary(op, operands, wanted),
            (Op::Select, [condition, a, b]) => {
                let is_first = condition.1 == Val::bool(true);
                let (taken, other) = if is_first { (a, b) } else { (b, a) };
                let other_fits = number(&other.1).as_ref() == Some(wanted);
                if taken.0.is_some() && !other_fits && self.random.u8(..4) > 0 {
                    return self.undo(taken.0, wanted);
                } else if !other_fits {
                    self.undo(other.0, wanted)?;
                }
                self.undo(condition.0, &Int::bool(!is_first))
            }
            (Op::Cast(CastOp::Trunc), [(origin, value)]) => {
                let old = number(value)?;
                let high = &old & &!&Int::low_bits(old.width(), wanted.width());
                self.undo(*origin, &(&high | &wanted.resize(old.width(), Unsigned)))
            }
            (
                Op::Cast(
                    CastOp::ZExt
                    | CastOp::SExt
                    | CastOp::PtrToInt
                    | CastOp::IntToPtr
                    | CastOp::BitCast,
                )
                | Op::Freeze,
                [(origin, value)],
            ) => self.undo(*origin, &wanted.resize(number(value)?.width(), Unsigned)),
            (Op::GetElementPtr(_), [(base @ Some(_), value @ Val::Pointer(_)), ..]) => {
                self.undo(*base, &(&number(value)? + &(wanted - &result)))
            }
            // A call that gave back its first argument, as `llvm.expect` does, may well do so again.
            (Op::Call(_), [(first, value), ..]) if number(value).as_ref() == Some(&result) => {
                self.undo(*first, wanted)
            }
            _ => None,
        }
    }

    fn undo_comparison(
        &mut self,
        test: IntPredicate,
        operands: &[Operand],
        holds: bool,
    ) -> Option<()> {
        let at = self.free_operand(operands);
        let other = number(&operands[1 - at].1)?;
        let (width, is_pointer) = (other.width(), matches!(operands[at].1, Val::Pointer(_)));
        let sign = test.signedness().unwrap_or(Unsigned);
        let fits = |it: &Int| {
            test.accepts(if at == 0 { it.compare(&other, sign) } else { other.compare(it, sign) })
                == holds
        };
        if is_pointer && test.signedness().is_none() && !fits(&other) {
            return None;
        }
        let unit = if is_pointer { POINTER_STEP.into() } else { 1 };
        let far = unit * self.random.i128(2..40);
        let mut steps = [0, unit, -unit, far, -far];
        if self.random.bool() {
            self.random.shuffle(&mut steps);
        }
        let wanted = steps.into_iter().map(|it| &other + &Int::signed(width, it)).find(fits)?;
        self.undo(operands[at].0, &wanted)
    }

    fn undo_binary(&mut self, op: BinaryOp, operands: &[Operand], wanted: &Int) -> Option<()> {
        use BinaryOp::*;
        let at = self.free_operand(operands);
        let (own, other) = (number(&operands[at].1)?, number(&operands[1 - at].1)?);
        let width = Some(own.width()).filter(|&it| it == other.width() && it == wanted.width())?;
        let low = |amount| Int::low_bits(width, amount);
        let needed = match (op, at) {
            // Both conditions have a say.
            (And | Or, _) if width == 1 && wanted.is_one() == (op == And) => {
                let mut amiss = operands.iter().filter(|it| number(&it.1).as_ref() != Some(wanted));
                return amiss.try_for_each(|it| self.undo(it.0, wanted));
            }
            (And | Or, _) if width == 1 => wanted.clone(),
            (Add, _) => wanted - &other,
            (Sub, 0) => wanted + &other,
            (Sub, _) => &other - wanted,
            (Xor, _) => wanted ^ &other,
            // What is wanted may lie outside the mask, and then any other result will do.
            (And, _) if (wanted & &other) == (&own & &other) => &own ^ &other,
            (And, _) => &(&own & &!&other) | &(wanted & &other),
            (Or, _) => &(&own & &other) | &(wanted & &!&other),
            (Mul, _) if !other.is_zero() => {
                let zeros = other.trailing_zeros();
                &wanted.ashr(zeros) * &odd_inverse(&other.ashr(zeros))
            }
            (Shl, 0) => wanted.ashr(other.to_shift()?),
            (LShr | AShr, 0) => &wanted.shl(other.to_shift()?) | &(&own & &low(other.to_shift()?)),
            (UDiv | SDiv, 0) => wanted * &other,
            (URem | SRem, 0) => {
                &(&own - &own.div_rem(&other, if op == URem { Unsigned } else { Signed })?.1)
                    + wanted
            }
            _ => return None,
        };
        self.undo(operands[at].0, &needed)
    }

    fn set(&mut self, key: InputKey, wanted: &Int) -> Option<()> {
        let (ty, old) = self.world.answers.get(&key)?;
        let new = if let InputKey::AllocationFails(_) = key {
            Val::bool(*old != Val::bool(true))
        } else if ty.is_pointer() {
            let rounding = if self.random.bool() { 7 } else { 0 };
            let address = wanted.to_u64()?.wrapping_add(rounding) & !7;
            let object = if address == 0 { None } else { Some(self.world.object_at(address)?) };
            Val::Pointer(Pointer { address, object, tag: None })
        } else {
            if ty.is_vector() {
                return None;
            }
            let width = ty.int_width().or(ty.float_kind().map(|it| it.width()))?;
            Val::Bits(wanted.resize(width, Unsigned))
        };
        self.world.answers.get_mut(&key)?.1 = new;
        Some(())
    }
}

/// The number that gives 1 when it is multiplied by `odd`. Each of Newton's steps doubles the bits
/// that are right, of which there are three to start with.
fn odd_inverse(odd: &Int) -> Int {
    let two = Int::new(odd.width(), 2);
    (0..odd.width().ilog2()).fold(odd.clone(), |guess, _| &guess * &(&two - &(odd * &guess)))
}
