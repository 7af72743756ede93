//! Floating-point instructions on one lane, with their flags and the choices that NaNs leave.

use smallvec::SmallVec;

use super::Operation;
use super::ieee::{
    arithmetic, class, class_of, convert, format_of, from_integer, is_nan, order, quiet_nan,
    to_integer,
};
use crate::check::claim::FREE_ROUNDING;
use crate::check::interpret::Rigour;
use crate::check::interpret::value::Hazard;
use crate::check::interpret::{Eval, Interpreter, Val, unsupported};
use crate::check::semantics::{Denormals, FloatMode};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{
    BinaryOp, CastOp, ConstKind, Flags, FloatKind, FloatPredicate, Inst, Int, Op, Type,
};

impl Interpreter<'_> {
    /// Whether `nnan` or `ninf` makes, or may make, poison of this operand or result.
    pub fn breaks_flags(&mut self, kind: FloatKind, flags: Flags, value: &Val) -> bool {
        let banned = [(Flags::NNAN, class::NAN), (Flags::NINF, class::INFINITE)];
        let banned =
            banned.iter().filter(|(flag, _)| flags.contains(*flag)).map(|(_, class)| class).sum();
        banned != 0 && self.may_be_in(kind, banned, value)
    }

    pub fn may_be_in(&mut self, kind: FloatKind, classes: u16, value: &Val) -> bool {
        match value {
            Val::Bits(bits) => class_of(kind, bits) & classes != 0,
            Val::Nan { .. } => classes & class::NAN != 0,
            Val::Undef(_) => self.must_cover(),
            _ => false,
        }
    }

    /// What the flags allow of a result whose bits are otherwise settled.
    pub fn loosen(&mut self, kind: FloatKind, flags: Flags, result: Val) -> Val {
        if self.breaks_flags(kind, flags, &result) {
            Val::Poison
        } else if flags.contains(Flags::NSZ) && self.may_be_in(kind, class::ZERO, &result) {
            let flipped = with_sign(kind, &result, |sign| sign.map(|it| !it));
            self.either(result, flipped)
        } else {
            result
        }
    }

    /// An operation that reads floats as numbers, so that all NaNs are alike to it.
    pub fn on_numbers(
        &mut self,
        kind: FloatKind,
        flags: Flags,
        operands: &[Val],
        (width, hazard): (u32, Hazard),
        op: impl Fn(&[Int]) -> Eval<Val>,
    ) -> Eval<Val> {
        if self.float_mode().is_strict {
            return unsupported("floating point that is strict");
        }
        operands.iter().try_for_each(|it| self.refuse_flushed(kind, it))?;
        self.on_kept_numbers(kind, flags, operands, (width, hazard), op)
    }

    /// An operation on numbers whose denormals, if they have any, are not flushed.
    fn on_kept_numbers(
        &mut self,
        kind: FloatKind,
        flags: Flags,
        operands: &[Val],
        (width, hazard): (u32, Hazard),
        op: impl Fn(&[Int]) -> Eval<Val>,
    ) -> Eval<Val> {
        if operands.iter().any(|it| self.breaks_flags(kind, flags, it)) {
            return Ok(Val::Poison);
        }
        let number = |it: &Val| match it {
            Val::Nan { .. } => Val::Bits(quiet_nan(kind)),
            // The sign of a zero operand does not count either.
            _ => self.loosen(kind, flags & Flags::NSZ, it.clone()),
        };
        let operands: SmallVec<[Val; 3]> = operands.iter().map(number).collect();
        self.lift(&operands, width, hazard, op)
    }

    pub fn float_mode(&self) -> FloatMode {
        self.contracts.last().map(|it| it.facts.float_mode).unwrap_or_default()
    }

    /// A mode that flushes denormals leaves it open which operations do so.
    fn refuse_flushed(&mut self, kind: FloatKind, value: &Val) -> Eval<()> {
        match self.float_mode().may_flush && self.may_be_in(kind, class::DENORMAL, value) {
            true => unsupported("a denormal that may be flushed"),
            false => Ok(()),
        }
    }

    /// An operation that computes a float of format `to`. If that is a NaN, it may be any.
    pub fn compute(
        &mut self,
        (from, to): (FloatKind, FloatKind),
        flags: Flags,
        operands: &[Val],
        op: impl Fn(&[Int]) -> Eval<Int>,
    ) -> Eval<Val> {
        let result =
            self.on_numbers(from, flags, operands, (to.width(), Hazard::None), |bits| {
                let result = op(bits)?;
                Ok(if is_nan(to, &result) {
                    Val::Nan { is_negative: None }
                } else {
                    Val::Bits(result)
                })
            })?;
        if matches!(result, Val::Bits(_)) {
            self.refuse_flushed(to, &result)?;
        }
        Ok(self.relax(to, flags, result))
    }

    /// All that the flags allow in place of the result of an operation that rounds.
    fn relax(&mut self, to: FloatKind, flags: Flags, result: Val) -> Val {
        let is_witness = self.settings.rigour == Rigour::Witness;
        let result = match result {
            Val::Poison => return Val::Poison,
            _ if flags.intersects(FREE_ROUNDING) && self.must_cover() && is_witness => {
                Val::undef(to.width())
            }
            Val::Nan { .. } if !self.must_cover() => {
                let nan = Val::Bits(quiet_nan(to));
                self.either(nan.clone(), with_sign(to, &nan, |_| Some(true)))
            }
            result => result,
        };
        self.loosen(to, flags, result)
    }

    pub fn float_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        kind: FloatKind,
        operands: &[Val],
    ) -> Eval<Val> {
        self.compute((kind, kind), flags, operands, |bits| {
            Ok(arithmetic(kind, op, &bits[0], &bits[1]))
        })
    }

    /// Makes use of `arcp` or `!fpmath`, where the instruction has one.
    pub fn sloppy_binary(&mut self, inst: &Inst, op: BinaryOp, operands: &[Val]) -> Eval<Val> {
        let (flags, kind) = (self.flags_of(inst), format_of(inst.ty)?);
        let accuracy = inst.attachment("fpmath").and_then(|it| self.module.node(it));
        let ulps = accuracy.and_then(|it| match it.constants().next()?.kind {
            ConstKind::Float(it) => {
                convert(it.kind, FloatKind::Double, &Int::new(it.kind.width(), it.bits)).to_u64()
            }
            _ => None,
        });
        // The neighbour of a result that is correctly rounded is up to one and a half units off.
        let may_be_neighbour =
            ulps.is_some_and(|it| f64::from_bits(it) >= 1.5) && kind != FloatKind::X86Fp80;
        if !may_be_neighbour && (op != BinaryOp::FDiv || !flags.contains(Flags::ARCP)) {
            return self.operate(
                Operation { op: Op::Binary(op), flags, from: inst.ty, to: inst.ty },
                operands,
            );
        }
        let one = convert(FloatKind::Double, kind, &Int::new(64, 1f64.to_bits().into()));
        self.lanewise(operands, |interpreter, lane| {
            interpreter.compute((kind, kind), flags, lane, |it| {
                if !may_be_neighbour {
                    return Ok(arithmetic(
                        kind,
                        BinaryOp::FMul,
                        &it[0],
                        &arithmetic(kind, op, &one, &it[1]),
                    ));
                }
                let exact = arithmetic(kind, op, &it[0], &it[1]);
                let is_normal = class_of(kind, &exact)
                    & (class::NAN | class::INFINITE | class::DENORMAL | class::ZERO)
                    == 0;
                Ok(if is_normal { &exact - &Int::one(kind.width()) } else { exact })
            })
        })
    }

    pub fn float_compare(
        &mut self,
        test: FloatPredicate,
        flags: Flags,
        kind: FloatKind,
        operands: &[Val],
    ) -> Eval<Val> {
        let mut operands = SmallVec::<[Val; 2]>::from(operands);
        let inputs = self.float_mode().denormal_inputs(kind);
        for operand in &mut operands {
            if inputs != Denormals::Kept && self.may_be_in(kind, class::DENORMAL, operand) {
                if inputs == Denormals::Dynamic || !matches!(operand, Val::Bits(_)) {
                    self.note_unmodelled("a denormal that may be flushed");
                }
                *operand = Val::Bits(Int::zero(kind.width()));
            }
        }
        if self.float_mode().is_strict {
            return unsupported("floating point that is strict");
        }
        self.on_kept_numbers(kind, flags - Flags::NSZ, &operands, (1, Hazard::None), |bits| {
            Ok(Val::bool(test.accepts(order(kind, &bits[0], &bits[1]))))
        })
    }

    /// `fneg`, `fabs` and `copysign` change the sign bit and nothing else, even of a NaN.
    pub fn change_sign(
        &mut self,
        kind: FloatKind,
        flags: Flags,
        operands: &[Val],
        sign: impl FnOnce(Option<bool>) -> Option<bool>,
    ) -> Eval<Val> {
        if operands.iter().any(|it| *it == Val::Poison || self.breaks_flags(kind, flags, it)) {
            return Ok(Val::Poison);
        }
        Ok(self.loosen(kind, flags, with_sign(kind, &operands[0], sign)))
    }

    pub fn float_cast(
        &mut self,
        op: CastOp,
        flags: Flags,
        from: Type,
        to: Type,
        operand: &[Val],
    ) -> Eval<Val> {
        let sign = if matches!(op, CastOp::FpToSi | CastOp::SiToFp) { Signed } else { Unsigned };
        let width = self.width(to);
        match op {
            CastOp::FpToSi | CastOp::FpToUi => {
                let kind = format_of(from)?;
                self.on_numbers(kind, flags, operand, (width, Hazard::Poison), |bits| {
                    to_integer(kind, &bits[0], width, sign)
                        .map(|(value, fits)| Val::unless(!fits, value))
                })
            }
            CastOp::SiToFp | CastOp::UiToFp => {
                let (kind, non_negative) = (format_of(to)?, flags.contains(Flags::NNEG));
                let may_be_poison = flags.intersects(Flags::NNEG | Flags::NNAN | Flags::NINF);
                let result =
                    self.lift(operand, width, Hazard::poison_if(may_be_poison), |bits| {
                        Ok(Val::unless(
                            non_negative && bits[0].is_negative(),
                            from_integer(kind, &bits[0], sign)?,
                        ))
                    })?;
                Ok(self.relax(kind, flags, result))
            }
            _ => {
                let (from, to) = (format_of(from)?, format_of(to)?);
                self.compute((from, to), flags, operand, |bits| Ok(convert(from, to, &bits[0])))
            }
        }
    }
}

/// Whether the sign bit is set, or `None` where it may be either way.
pub fn sign_of(value: &Val) -> Option<bool> {
    match value {
        Val::Nan { is_negative } => *is_negative,
        _ => value
            .masks()
            .filter(|(_, free)| !free.is_negative())
            .map(|(fixed, _)| fixed.is_negative()),
    }
}

fn with_sign(
    kind: FloatKind,
    value: &Val,
    change: impl FnOnce(Option<bool>) -> Option<bool>,
) -> Val {
    let (sign, bit) = (change(sign_of(value)), Int::min(kind.width(), Signed));
    let set = |bits: &Int, on: bool| if on { bits | &bit } else { bits & &!&bit };
    match (value, value.masks()) {
        (Val::Nan { .. }, _) => Val::Nan { is_negative: sign },
        (_, Some((fixed, free))) => {
            Val::partly(set(&fixed, sign == Some(true)), set(&free, sign.is_none()))
        }
        _ => value.clone(),
    }
}
