//! Floats. A lane holds bits, so that a NaN keeps its sign and payload until it is computed with.

use super::Encoded;
use super::choice::{ChoiceOrigin, Role};
use super::encoder::Encoder;
use super::term::{Kind, Sort, Term};
use super::value::{Lane, lane_types};
use crate::body::Symbol;
use crate::check::claim::FREE_ROUNDING;
use crate::check::semantics::FloatMode;
use crate::ir::Signedness::{self, Signed, Unsigned};
use crate::ir::{
    BinaryOp, CastOp, Flags, FloatKind, FloatPredicate, Inst, Int, Intrinsic, Op, Type,
};

/// Targets whose operations may give NaNs that others do not.
const TARGETS_WITH_OTHER_NANS: [&str; 3] = ["wasm", "sparc", "mips"];

/// The bits of the significand, the hidden one included, if the format is one of IEEE 754's.
pub fn precision(kind: FloatKind) -> Option<u32> {
    match kind {
        FloatKind::Half => Some(11),
        FloatKind::BFloat => Some(8),
        FloatKind::Float => Some(24),
        FloatKind::Double => Some(53),
        FloatKind::Fp128 => Some(113),
        FloatKind::X86Fp80 | FloatKind::PpcFp128 => None,
    }
}

/// A float format as SMT-LIB spells it.
pub fn format_of(kind: FloatKind) -> String {
    let precision = precision(kind).unwrap_or(2);
    format!("{} {precision}", kind.width() - precision)
}

/// A symbolic float, as the bits of its format.
#[derive(Clone, Copy)]
pub struct Float<'t> {
    pub kind: FloatKind,
    pub bits: Term<'t>,
}

fn theory<'t>(head: &str, sort: Sort, args: &[Term<'t>]) -> Term<'t> {
    args[0].terms.make(Kind::Theory(Symbol::new(head)), sort, args)
}

fn arithmetic<'t>(head: &str, args: &[Term<'t>]) -> Term<'t> {
    theory(head, args[0].sort(), args)
}

/// Applies `head` to the magnitudes of `a` and `b`, and then sets the sign. Sides that differ only
/// in signs thus share the one costly term.
fn on_magnitudes<'t>(head: &str, a: Float<'t>, b: Float<'t>) -> Term<'t> {
    let magnitudes = [a, b].map(|it| it.with_sign(a.bits.terms.bool(false)).number());
    let result = arithmetic(head, &magnitudes);
    (a.bits.sign_bit() ^ b.bits.sign_bit()).if_else(arithmetic("fp.neg", &[result]), result)
}

fn test<'t>(head: &str, args: &[Term<'t>]) -> Term<'t> {
    theory(head, Sort::Bits(1), args)
}

fn from_integer<'t>(value: Term<'t>, sign: Signedness, kind: FloatKind, mode: &str) -> Term<'t> {
    let head = format!("(_ to_fp {}) {mode}", format_of(kind));
    theory(&head, Sort::Float(kind), &[value.resize(value.width() + 2, sign)])
}

impl<'t> Float<'t> {
    fn number(self) -> Term<'t> {
        self.bits.terms.make(Kind::Unpack, Sort::Float(self.kind), &[self.bits])
    }

    fn fraction(self) -> Term<'t> {
        self.bits.extract(0, precision(self.kind).unwrap_or(2) - 1)
    }

    fn magnitude(self) -> Term<'t> {
        self.bits.extract(0, self.kind.width() - 1)
    }

    fn with_sign(self, sign: Term<'t>) -> Self {
        Float { bits: sign.concat(self.magnitude()), ..self }
    }

    fn negated(self) -> Self {
        self.with_sign(!self.bits.sign_bit())
    }

    fn is_nan(self) -> Term<'t> {
        test("fp.isNaN", &[self.number()])
    }

    fn is_signalling(self) -> Term<'t> {
        self.is_nan() & !self.fraction().sign_bit()
    }

    /// Whether it is in one of the classes of an `llvm.is.fpclass` mask.
    pub fn is_in(self, mask: u16) -> Term<'t> {
        let terms = self.bits.terms;
        let half = |bit: u32| terms.bool(mask >> bit & 1 == 1);
        let is = |class| test(class, &[self.number()]);
        let nan = self.is_nan() & self.fraction().sign_bit().if_else(half(1), half(0));
        let classes = (2..).zip(["fp.isInfinite", "fp.isNormal", "fp.isSubnormal", "fp.isZero"]);
        let signed = |bit| is("fp.isNegative").if_else(half(bit), half(11 - bit));
        nan | terms.any(classes.map(|(bit, class)| is(class) & signed(bit)))
    }

    /// When `nnan` or `ninf` makes poison of it.
    fn breaks(self, flags: Flags) -> Term<'t> {
        let has = |flag| self.bits.terms.bool(flags.contains(flag));
        (has(Flags::NNAN) & self.is_nan())
            | (has(Flags::NINF) & test("fp.isInfinite", &[self.number()]))
    }

    fn compare(self, predicate: FloatPredicate, other: Self) -> Term<'t> {
        use std::cmp::Ordering::*;
        let (a, b, terms) = (self.number(), other.number(), self.bits.terms);
        let cases = [
            (Some(Less), test("fp.lt", &[a, b])),
            (Some(Greater), test("fp.lt", &[b, a])),
            (Some(Equal), test("fp.eq", &[a, b])),
            (None, self.is_nan() | other.is_nan()),
        ];
        terms.any(cases.into_iter().filter(|it| predicate.accepts(it.0)).map(|it| it.1))
    }

    /// Rounded towards zero and clamped, and whether it had to be clamped or is a NaN.
    fn truncated(self, width: u32, sign: Signedness) -> (Term<'t>, Term<'t>) {
        let whole = arithmetic("fp.roundToIntegral RTZ", &[self.number()]);
        let [least, most] = [Int::min, Int::max].map(|it| self.bits.terms.int(it(width, sign)));
        let limit = |value| from_integer(value, sign, self.kind, "RTZ");
        let (low, high) =
            (test("fp.lt", &[whole, limit(least)]), test("fp.lt", &[limit(most), whole]));
        let head = format!("(_ fp.to_sbv {}) RTZ", width + 2);
        let exact = theory(&head, Sort::Bits(width + 2), &[whole]).extract(0, width);
        let clamped = low.if_else(least, high.if_else(most, exact));
        (self.is_nan().if_else(exact.like(0u8), clamped), low | high | self.is_nan())
    }
}

impl<'t> Encoder<'_, '_, 't> {
    pub fn follows_ieee(&self, kind: FloatKind) -> bool {
        let triple = self.module.triple.as_deref().unwrap_or_default();
        precision(kind).is_some()
            && !TARGETS_WITH_OTHER_NANS.iter().any(|target| triple.starts_with(target))
            && FloatMode::of(self.module, self.function.header().attrs).is_default()
    }

    /// Applies the fast-math flags of a `select`, a `phi` or a call to its result.
    pub fn passed_with_flags(
        &mut self,
        lanes: Vec<Lane<'t>>,
        inst: &Inst,
    ) -> Encoded<Vec<Lane<'t>>> {
        if !inst.flags.intersects(Flags::FAST) {
            return Ok(lanes);
        }
        let typed = lanes.into_iter().zip(lane_types(self.module, inst.ty)?);
        typed.map(|(lane, ty)| self.with_flags(lane, ty, inst.flags)).collect()
    }

    fn with_flags(&mut self, mut lane: Lane<'t>, ty: Type, flags: Flags) -> Encoded<Lane<'t>> {
        let Some(kind) = ty.float_kind() else { return Ok(lane) };
        precision(kind).ok_or_else(|| format!("fast-math flags on {kind} are not modelled"))?;
        let float = Float { kind, bits: lane.bits };
        if flags.contains(Flags::NSZ) {
            let flips = float.magnitude().is_zero() & self.float_choice(1);
            lane.bits = float.with_sign(lane.bits.sign_bit() ^ flips).bits;
        }
        Ok(lane.poison_if(float.breaks(flags)))
    }

    /// Where an operand is undef, each of its values may meet a different choice.
    fn float_choice(&mut self, width: u32) -> Term<'t> {
        let choice = self.choose(ChoiceOrigin::Float, width);
        if self.picks.is_empty() {
            self.shared.choices.fix(choice);
        }
        choice
    }

    /// The after side may license only the rewrites that all of the before side does.
    fn check_rewrites(&mut self, flags: Flags) -> Encoded<()> {
        let common = &mut self.shared.float_flags;
        if self.role == Role::Before {
            *common = Some(common.unwrap_or(flags) & flags);
        } else if !common.unwrap_or_default().contains(flags & FREE_ROUNDING) {
            return Err(format!("the flags{} are not modelled", flags & FREE_ROUNDING));
        }
        Ok(())
    }

    /// The bits of the result of a mathematical operation on `operands`.
    fn rounded(&mut self, number: Term<'t>, kind: FloatKind, operands: &[Float<'t>]) -> Term<'t> {
        let width = precision(kind).unwrap_or(2) - 1;
        let quiet = self.terms.int(Int::high_bits(width, 1));
        let payload = |operand: &Float<'t>| {
            let fraction = operand.fraction();
            let padded = fraction.concat(quiet.like(0u8));
            let kept = padded.extract(fraction.width(), width);
            let kept = if fraction.width() == width { fraction } else { kept };
            (operand.is_nan() & !kept.is_zero()).if_else(kept, quiet)
        };
        let mut payloads: Vec<_> = operands.iter().map(payload).collect();
        if let [a, b] = &mut payloads[..] {
            // In an order that survives a swap of the operands.
            let least = self.terms.make(Kind::Least, a.sort(), &[*a, *b]);
            (*a, *b) = (least, *a ^ *b ^ least);
        }
        let choice = self.float_choice(4);
        let payload = choice.extract(2, 2).index(&payloads, quiet);
        let payload = choice.extract(1, 1).if_else(payload, payload | quiet);
        let exponent = self.terms.int(Int::all_ones(kind.width() - 1 - width));
        let nan = choice.extract(0, 1).concat(exponent.concat(payload));
        self.terms.make(Kind::Pack, Sort::Bits(kind.width()), &[number, nan])
    }

    /// One lane of an instruction or intrinsic on floats, whose first operand has type `from`.
    pub fn float_operation(
        &mut self,
        inst: &Inst,
        from: Type,
        args: &[Lane<'t>],
    ) -> Encoded<Lane<'t>> {
        let (to, mut args) = (inst.ty.scalar(), args.to_vec());
        // A comparison cannot tell one zero from the other.
        let flags = if to.float_kind().is_some() { inst.flags } else { inst.flags - Flags::NSZ };
        let rounds = matches!(inst.op, Op::Cast(CastOp::FpTrunc | CastOp::UiToFp | CastOp::SiToFp));
        if rounds || matches!(inst.op, Op::Binary(_) | Op::Call(_)) {
            self.check_rewrites(flags)?;
        }
        let mut floats = Vec::new();
        for (lane, &operand) in args.iter_mut().zip(&inst.operands) {
            let ty = self.function.type_of(operand);
            *lane = self.with_flags(*lane, ty, flags)?;
            floats.extend(ty.float_kind().map(|kind| Float { kind, bits: lane.bits }));
        }
        let result = match (from.float_kind(), to.float_kind(), to.int_width()) {
            (None, Some(kind), _) => Some(self.integer_to_float(inst, args[0].bits, kind)),
            (Some(_), Some(kind), _) => self.float_to_float(inst, &floats, kind).map(Lane::defined),
            (_, _, width) => width.and_then(|width| float_to_integer(inst, &floats, width)),
        };
        let result = result.ok_or("an operation on floats is not modelled")?;
        self.with_flags(Lane::from(result.bits, &args).poison_if(result.poison), to, flags)
    }

    fn integer_to_float(&self, inst: &Inst, value: Term<'t>, kind: FloatKind) -> Lane<'t> {
        let sign = if inst.op == Op::Cast(CastOp::SiToFp) { Signed } else { Unsigned };
        let number = from_integer(value, sign, kind, "RNE");
        let never_used = self.terms.int(Int::all_ones(kind.width()));
        Lane {
            bits: self.terms.make(Kind::Pack, Sort::Bits(kind.width()), &[number, never_used]),
            poison: self.terms.bool(inst.flags.contains(Flags::NNEG)) & value.sign_bit(),
        }
    }

    fn float_to_float(
        &mut self,
        inst: &Inst,
        args: &[Float<'t>],
        kind: FloatKind,
    ) -> Option<Term<'t>> {
        use {BinaryOp::*, Intrinsic::*};
        let numbers: Vec<_> = args.iter().map(|arg| arg.number()).collect();
        let with_sign = |sign| Some(args[0].with_sign(sign).bits);
        let number = match (inst.op, inst.intrinsic(), &numbers[..]) {
            (Op::FNeg, ..) => return Some(args[0].negated().bits),
            (_, Some(Fabs), _) => return with_sign(self.terms.bool(false)),
            (_, Some(Copysign), [_, _]) => return with_sign(args[1].bits.sign_bit()),
            (Op::Binary(FAdd), ..) => arithmetic("fp.add RNE", &numbers),
            (Op::Binary(FSub), ..) => {
                arithmetic("fp.add RNE", &[numbers[0], args[1].negated().number()])
            }
            (Op::Binary(FMul), ..) => on_magnitudes("fp.mul RNE", args[0], args[1]),
            (Op::Binary(FDiv), ..) => on_magnitudes("fp.div RNE", args[0], args[1]),
            (Op::Cast(_), ..) => {
                theory(&format!("(_ to_fp {}) RNE", format_of(kind)), Sort::Float(kind), &numbers)
            }
            (_, Some(Canonicalize), &[number]) => {
                // Unlike any other operation, this has to quiet a signalling NaN.
                let result = self.rounded(number, kind, args);
                let quiet = self.terms.int(Int::one(kind.width()).shl(precision(kind)? - 2));
                return Some(args[0].is_nan().if_else(result | quiet, args[0].bits));
            }
            (_, Some(Sqrt), [_]) => arithmetic("fp.sqrt RNE", &numbers),
            (_, Some(Fma), [_, _, _]) => arithmetic("fp.fma RNE", &numbers),
            (_, Some(Fmuladd), &[a, b, c]) => {
                let apart = arithmetic("fp.add RNE", &[arithmetic("fp.mul RNE", &[a, b]), c]);
                self.float_choice(1).if_else(arithmetic("fp.fma RNE", &numbers), apart)
            }
            (_, Some(intrinsic), [_]) => {
                arithmetic(&format!("fp.roundToIntegral {}", rounding(intrinsic)?), &numbers)
            }
            (_, Some(intrinsic), [_, _]) => self.extreme(intrinsic, args[0], args[1])?,
            _ => return None,
        };
        Some(self.rounded(number, kind, args))
    }

    /// The minimum or maximum, of which there are three kinds that differ over NaNs.
    fn extreme(&mut self, intrinsic: Intrinsic, a: Float<'t>, b: Float<'t>) -> Option<Term<'t>> {
        use Intrinsic::*;
        let keeps_nan = match intrinsic {
            Minimum | Maximum => self.terms.bool(true),
            Minimumnum | Maximumnum => self.terms.bool(false),
            Minnum | Maxnum => (a.is_signalling() | b.is_signalling()) & self.float_choice(1),
            _ => return None,
        };
        let (x, y) = (a.number(), b.number());
        let is_less =
            test("fp.lt", &[x, y]) | (test("fp.eq", &[x, y]) & test("fp.isNegative", &[x]));
        let wants_more = self.terms.bool(matches!(intrinsic, Maximum | Maximumnum | Maxnum));
        let takes_first = b.is_nan().if_else(!keeps_nan, is_less ^ wants_more);
        Some(a.is_nan().if_else(keeps_nan, takes_first).if_else(x, y))
    }
}

fn float_to_integer<'t>(inst: &Inst, args: &[Float<'t>], width: u32) -> Option<Lane<'t>> {
    let checked = |(bits, poison)| Lane { bits, poison };
    Some(match (inst.op, inst.intrinsic(), args) {
        (Op::FCmp(predicate), _, &[a, b]) => Lane::defined(a.compare(predicate, b)),
        (Op::Cast(CastOp::FpToSi), _, [a]) => checked(a.truncated(width, Signed)),
        (Op::Cast(CastOp::FpToUi), _, [a]) => checked(a.truncated(width, Unsigned)),
        (_, Some(Intrinsic::FptosiSat), [a]) => Lane::defined(a.truncated(width, Signed).0),
        (_, Some(Intrinsic::FptouiSat), [a]) => Lane::defined(a.truncated(width, Unsigned).0),
        (_, Some(Intrinsic::IsFpclass), [a]) => {
            Lane::defined(a.is_in(inst.args().get(1)?.constant()?.as_int()?.to_u64()? as u16))
        }
        _ => return None,
    })
}

fn rounding(intrinsic: Intrinsic) -> Option<&'static str> {
    use Intrinsic::*;
    Some(match intrinsic {
        Floor => "RTN",
        Ceil => "RTP",
        Trunc => "RTZ",
        Round => "RNA",
        Roundeven | Rint | Nearbyint => "RNE",
        _ => return None,
    })
}
