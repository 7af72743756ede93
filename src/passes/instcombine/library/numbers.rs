//! Library functions that only compute.

use super::Function::*;
use super::{Call, Change, Fold, binary, cast, is_zero, number};
use crate::ir::{
    AttrWord, BinaryOp, CastOp, Const, Flags, Float, Inst, IntPredicate, Intrinsic, Op, Type, Value,
};

#[rustfmt::skip]
pub const FOLDS: &[Fold] = &[
    library_fold!("classify-character", classify_character, "`isdigit`, `isascii` and `toascii` are arithmetic."),
    library_fold!("find-first-set", find_first_set, "`ffs` counts trailing zeros."),
    library_fold!("compute-by-intrinsic", compute_by_intrinsic, "A function that cannot set `errno` becomes the intrinsic of its name."),
    library_fold!("trivial-power", trivial_power, "`pow` of 1, or to the power of 0 or 1, needs no call."),
];

fn classify_character(call: &Call) -> Option<Change> {
    let (letter, mut draft) = (call.args[0], call.draft());
    let with =
        |op, constant: i32| binary(op, Flags::empty(), call.ty, [letter, call.result(constant)]);
    let (tested, bound, why) = match call.function {
        Isdigit => {
            (draft.insert(with(BinaryOp::Add, -0x30)), 10, "The digits are the ten codes from 48.")
        }
        Isascii => (letter, 128, "ASCII is the codes below 128."),
        Toascii => return draft.becomes(with(BinaryOp::And, 127)).explain("ASCII has seven bits."),
        _ => return None,
    };
    let operands = [tested, call.result(bound)];
    let is_in = draft.insert(Inst::new(Op::ICmp(IntPredicate::Ult), Type::I1, operands));
    draft.becomes(cast(CastOp::ZExt, is_in, call.ty)).explain(why)
}

fn find_first_set(call: &Call) -> Option<Change> {
    if call.function != Ffs {
        return None;
    }
    let (value, mut draft) = (call.args[0], call.draft());
    let ty = call.c.type_of(value);
    if ty.int_width() < call.ty.int_width() {
        return None;
    }
    let zeros = draft.insert(call.intrinsic(Intrinsic::Cttz, &[value, number(Type::I1, 1)])?);
    let mut position =
        draft.insert(binary(BinaryOp::Add, Flags::empty(), ty, [zeros, number(ty, 1)]));
    if ty != call.ty {
        position = draft.insert(cast(CastOp::Trunc, position, call.ty));
    }
    let has_bits =
        draft.insert(Inst::new(Op::ICmp(IntPredicate::Ne), Type::I1, [value, number(ty, 0)]));
    draft.becomes(Inst::new(Op::Select, call.ty, [has_bits, position, call.result(0)])).explain(
        format_args!("The first set bit of {} comes after its trailing zeros.", call.show(0)),
    )
}

fn is_strict(call: &Call) -> bool {
    call.c.module.has(call.c.cx.body().header().attrs, AttrWord::StrictFp)
}

fn compute_by_intrinsic(call: &Call) -> Option<Change> {
    let which = match call.function {
        Abs => Intrinsic::Abs,
        _ if is_strict(call) => return None,
        Fabs => Intrinsic::Fabs,
        Floor => Intrinsic::Floor,
        Ceil => Intrinsic::Ceil,
        Trunc => Intrinsic::Trunc,
        Round => Intrinsic::Round,
        Rint => Intrinsic::Rint,
        Nearbyint => Intrinsic::Nearbyint,
        Copysign => Intrinsic::Copysign,
        _ => return None,
    };
    // In C the least integer has no absolute value.
    let is_min_poison = if which == Intrinsic::Abs { Some(number(Type::I1, 1)) } else { None };
    let args: Vec<_> = call.args.iter().copied().chain(is_min_poison).collect();
    let inst = Inst { flags: call.inst().flags, ..call.intrinsic(which, &args)? };
    call.draft().becomes(inst).explain(format_args!(
        "llvm.{} computes the same, and other folds know it.",
        <&str>::from(which)
    ))
}

fn trivial_power(call: &Call) -> Option<Change> {
    if call.function != Pow || is_strict(call) {
        return None;
    }
    let one: Value =
        Const::float(Float::from_double(call.ty.float_kind()?, 1f64.to_bits())?).into();
    match *call.args {
        [base, _] if base == one => call.draft().gives(one).explain("Every power of 1 is 1."),
        [_, power] if is_zero(power) => {
            call.draft().gives(one).explain("Anything to the power of 0 is 1.")
        }
        [base, power] if power == one => {
            call.draft().gives(base).explain("The first power of a number is that number.")
        }
        _ => None,
    }
}
