//! Constant folding: the result of an instruction whose operands are all constants.
//!
//! A result always refines the instruction. Like LLVM's folder, this one gives the wrapped value
//! where a flag such as `nsw` would allow poison, and gives poison for a division by zero.

mod float;
mod int;
mod intrinsic;
mod members;

use smallvec::SmallVec;

use crate::ir::{
    AttrKind, AttrWord, CastOp, Const, ConstKind, Function, Inst, Int, Module, Op, Type,
};

/// Longer vectors and arrays are not spelled out member by member.
const MAX_MEMBERS: u64 = 4096;

type Consts = SmallVec<[Const; 3]>;

/// Folds the instructions of one function.
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    module: &'a Module,
    /// Whether the function may flush denormals or change the rounding mode.
    has_float_modes: bool,
}

impl<'a> Folder<'a> {
    pub fn new(module: &'a Module, function: &Function) -> Self {
        let has_float_modes =
            module.expand_with_texts(function.header().attrs).any(|attr| match attr.kind {
                AttrKind::String { key, value } if key.starts_with("denormal-fp-math") => {
                    value.split(',').any(|mode| mode != "ieee")
                }
                AttrKind::Other if attr.text.starts_with("denormal_fpenv") => {
                    ["preservesign", "positivezero", "dynamic"]
                        .iter()
                        .any(|it| attr.text.contains(it))
                }
                kind => kind == AttrKind::Word(AttrWord::StrictFp),
            });
        Folder { module, has_float_modes }
    }

    pub fn fold(self, inst: &Inst) -> Option<Const> {
        let operands = if matches!(inst.op, Op::Call(_)) { inst.args() } else { &inst.operands };
        let operands: Consts = operands.iter().map(|it| it.constant()).collect::<Option<_>>()?;
        match inst.op {
            Op::Call(site) if site.bundles.is_empty() && !inst.is_musttail() => {
                self.intrinsic(inst.intrinsic()?, inst.ty, &operands)
            }
            op => self.apply(op, inst.ty, &operands),
        }
    }

    /// The result, of type `ty`, of `op` on these operands.
    pub fn apply(self, op: Op, ty: Type, operands: &[Const]) -> Option<Const> {
        match (op, operands) {
            (Op::Cast(CastOp::BitCast), &[value]) => self.bitcast(value, ty),
            (Op::Select, &[condition, yes, no]) if !condition.ty.is_vector() => {
                select(condition, yes, no)
            }
            (
                Op::Binary(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select,
                _,
            ) => self.lanewise(ty, operands, |lanes| self.scalar(op, ty.scalar(), lanes)),
            (Op::Freeze, &[value]) => self.freeze(value),
            (Op::ExtractElement, &[vector, index]) => members::extract_element(vector, index),
            (Op::InsertElement, &[vector, lane, index]) => self.insert_element(vector, lane, index),
            (Op::ShuffleVector, &[left, right, mask]) => self.shuffle(ty, left, right, mask),
            (Op::ExtractValue(path), &[aggregate]) => self.extract_value(aggregate, &path),
            (Op::InsertValue(path), &[aggregate, member]) => {
                self.insert_value(aggregate, member, &path)
            }
            _ => None,
        }
    }

    /// Applies `fold` to each lane. An operand that is no vector is the same in every lane.
    fn lanewise(
        self,
        ty: Type,
        operands: &[Const],
        fold: impl Fn(&[Const]) -> Option<Const>,
    ) -> Option<Const> {
        if let Some(lanes) = operands.iter().map(|it| it.uniform()).collect::<Option<Consts>>() {
            return Some(Const::splat(ty, fold(&lanes)?));
        }
        let lane = |index: usize| {
            let of = |it: &Const| it.uniform().or_else(|| it.member(index, it.ty.scalar()));
            fold(&operands.iter().map(of).collect::<Option<Consts>>()?)
        };
        let lanes = (0..ty.lanes()? as usize).map(lane).collect::<Option<_>>()?;
        Some(Const::aggregate(self.module, ty, lanes))
    }

    fn scalar(self, op: Op, ty: Type, operands: &[Const]) -> Option<Const> {
        match (op, operands) {
            (Op::Select, &[condition, yes, no]) => select(condition, yes, no),
            _ if operands.iter().any(|&it| is_poison(it)) => Some(Const::poison(ty)),
            (Op::Binary(op), &[a, b]) if op.is_float() => self.float_binary(op, a, b),
            (Op::Binary(op), &[a, b]) => int::binary(op, a, b),
            (Op::ICmp(predicate), &[a, b]) => int::compare(predicate, a, b),
            (Op::FCmp(predicate), &[a, b]) => self.float_compare(predicate, a, b),
            (Op::FNeg, &[value]) if is_undef(value) => Some(value),
            (Op::FNeg, &[value]) => Some(Const::float(self.float(value)?.negated())),
            (Op::Cast(op), &[value]) => self.cast(op, value, ty),
            _ => None,
        }
    }

    fn cast(self, op: CastOp, value: Const, to: Type) -> Option<Const> {
        use crate::ir::Signedness::{Signed, Unsigned};
        use CastOp::*;
        let resized = |sign| Some(Const::int(value.as_int()?.resize(to.int_width()?, sign)));
        match op {
            // Not every value of the wider type can result, so undef cannot stay.
            ZExt | SExt | UiToFp | SiToFp | FpExt if is_undef(value) => Some(Const::zero(to)),
            Trunc | FpToUi | FpToSi if is_undef(value) => Some(Const::undef(to)),
            Trunc | ZExt => resized(Unsigned),
            SExt => resized(Signed),
            FpTrunc | FpExt => self.float_resize(value, to.float_kind()?),
            FpToUi => self.float_to_int(value, to.int_width()?, Unsigned),
            FpToSi => self.float_to_int(value, to.int_width()?, Signed),
            UiToFp => self.int_to_float(value.as_int()?, to.float_kind()?, Unsigned),
            SiToFp => self.int_to_float(value.as_int()?, to.float_kind()?, Signed),
            PtrToInt | PtrToAddr | IntToPtr => self.zero_as(value, to),
            BitCast | AddrSpaceCast => None,
        }
    }

    /// A zero at another type. Whether a null pointer is zero is for the data layout to say.
    fn zero_as(self, value: Const, to: Type) -> Option<Const> {
        let mut spaces = [value.ty, to].into_iter().filter_map(Type::address_space);
        let null_is_zero = spaces.all(|space| self.module.layout.pointer(space).is_some());
        if value.is_zero() && null_is_zero { Some(Const::zero(to)) } else { None }
    }

    fn freeze(self, value: Const) -> Option<Const> {
        self.lanewise(value.ty, &[value], |lanes| {
            let lane = *lanes.first()?;
            match lane.kind {
                // A target type need not have a zero.
                ConstKind::Undef | ConstKind::Poison
                    if self.module.layout.bit_width(lane.ty).is_some() =>
                {
                    Some(Const::zero(lane.ty))
                }
                _ => {
                    if is_well_defined(lane) {
                        Some(lane)
                    } else {
                        None
                    }
                }
            }
        })
    }
}

fn select(condition: Const, yes: Const, no: Const) -> Option<Const> {
    match &condition.kind {
        _ if yes.ty == Type::TOKEN => None,
        ConstKind::Poison => Some(Const::poison(yes.ty)),
        ConstKind::Undef => Some(if is_undef(yes) { yes } else { no }),
        ConstKind::Int(value) => Some(if value.is_zero() { no } else { yes }),
        _ => None,
    }
}

fn boolean(value: bool) -> Const {
    Const::int(Int::bool(value))
}

pub fn is_undef(value: Const) -> bool {
    matches!(value.kind, ConstKind::Undef)
}

pub fn is_poison(value: Const) -> bool {
    matches!(value.kind, ConstKind::Poison)
}

/// Whether no part of `value` can be undef or poison.
pub fn is_well_defined(value: Const) -> bool {
    use ConstKind::*;
    match &value.kind {
        Int(_) | Byte(_) | Float(_) | Zero | Bytes(_) | Global(_) => true,
        Splat(lane) => is_well_defined(*lane),
        Aggregate(members) | Packed(members) => members.iter().all(|&it| is_well_defined(it)),
        _ => false,
    }
}
