//! The operations that touch neither memory nor control flow, on whole values.

pub mod float;
pub mod ieee;
pub mod integer;
pub mod pointer;

use std::rc::Rc;

use crate::check::interpret::intrinsics::vector::with_vscale;
use crate::check::interpret::memory::bytes::{Packed, decode, encode};
use crate::check::interpret::value::{UNKNOWN_LAYOUT, Undef, member_types, merge};
use crate::check::interpret::{Eval, Interpreter, ObjectId, OrUnsupported, Val, unsupported};
use crate::ir::{BinaryOp, CastOp, Flags, Int, Op, Type};
use ieee::format_of;
use pointer::from_address;

/// An instruction or a constant expression, without its operands.
#[derive(Clone, Copy)]
pub struct Operation {
    pub op: Op,
    pub flags: Flags,
    /// The type of the first operand.
    pub from: Type,
    pub to: Type,
}

impl Operation {
    pub fn binary(op: BinaryOp, flags: Flags, ty: Type) -> Operation {
        Operation { op: Op::Binary(op), flags, from: ty, to: ty }
    }
}

impl Interpreter<'_> {
    pub fn operate(&mut self, operation: Operation, operands: &[Val]) -> Eval<Val> {
        let Operation { op, flags, from, to } = operation;
        match (op, operands) {
            (Op::Select, [condition, a, b]) if !from.is_vector() => {
                let chosen = self.select(condition, a, b, to)?;
                self.apply_flags(flags, to, chosen)
            }
            (Op::Freeze, [value]) => self.freeze(value, to),
            (Op::Cast(CastOp::BitCast), [value]) => {
                self.bitcast(value, with_vscale(from), with_vscale(to))
            }
            (Op::ExtractElement, [vector, index]) => {
                self.at_lane(index, to, |lane| vector.lanes().get(lane).cloned())
            }
            (Op::InsertElement, [vector, element, index]) => {
                self.at_lane(index, to, |lane| replace(vector, &[lane as u32], element))
            }
            (Op::ShuffleVector, [a, b, mask]) => {
                let lane = |index: &Val| {
                    let Val::Bits(index) = index else { return None };
                    a.lanes().iter().chain(b.lanes()).nth(index.to_u64()? as usize).cloned()
                };
                // Up to LLVM 16 an undef index gives undef, and since then it is read as poison.
                let covers = mask.is_ill_defined() && self.must_cover();
                let hole = |index: &Val| {
                    if covers || *index == Val::Poison {
                        Val::Poison
                    } else {
                        Val::undef(self.width(to))
                    }
                };
                Ok(Val::Members(
                    mask.lanes().iter().map(|it| lane(it).unwrap_or_else(|| hole(it))).collect(),
                ))
            }
            (Op::ExtractValue(path), [whole]) => {
                let member =
                    path.iter().try_fold(whole, |it, &index| it.lanes().get(index as usize));
                member.cloned().or_unsupported("this extractvalue")
            }
            (Op::InsertValue(path), [whole, member]) => {
                replace(whole, &path, member).or_unsupported("this insertvalue")
            }
            _ => self.lanewise(operands, |interpreter, lane| {
                interpreter.operate_on_lane(operation, lane)
            }),
        }
    }

    fn operate_on_lane(
        &mut self,
        Operation { op, flags, from, to }: Operation,
        lane: &[Val],
    ) -> Eval<Val> {
        use CastOp::*;
        match (op, lane) {
            (Op::Binary(op), _) if op.is_float() => {
                self.float_binary(op, flags, format_of(to)?, lane)
            }
            (Op::Binary(op), _) => self.integer_binary(op, flags, self.width(to), lane),
            (Op::FNeg, _) => {
                self.change_sign(format_of(to)?, flags, lane, |sign| sign.map(|it| !it))
            }
            (Op::ICmp(test), _) if from.address_space().is_some() => {
                self.pointer_compare(test, flags, from, lane)
            }
            (Op::ICmp(test), _) => self.integer_compare(test, flags, lane),
            (Op::FCmp(test), _) => self.float_compare(test, flags, format_of(from)?, lane),
            (Op::Cast(op @ (Trunc | ZExt | SExt)), [value]) => {
                self.check_width(to.scalar())?;
                self.resize(op, flags, self.width(to), value)
            }
            (Op::Cast(op @ (PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast)), [value]) => {
                self.check_width(to.scalar())?;
                self.pointer_cast(op, from, to.scalar(), value)
            }
            (Op::Cast(op), _) => self.float_cast(op, flags, from, to, lane),
            (Op::GetElementPtr(source), _) => self.offset_pointer(source, flags, to, lane),
            (Op::Select, [condition, a, b]) => {
                let chosen = self.select(condition, a, b, to.scalar())?;
                self.apply_flags(flags, to, chosen)
            }
            _ => unsupported(format!("`{}`", op.mnemonic())),
        }
    }

    /// Fast-math flags on something that only passes a value on: a select, a phi or a call.
    pub fn apply_flags(&mut self, flags: Flags, ty: Type, value: Val) -> Eval<Val> {
        if flags.is_empty() {
            return Ok(value);
        }
        let kind = format_of(ty)?;
        self.lanewise(&[value], |interpreter, lane| {
            Ok(interpreter.loosen(kind, flags, lane[0].clone()))
        })
    }

    pub fn select(&mut self, condition: &Val, a: &Val, b: &Val, ty: Type) -> Eval<Val> {
        match condition {
            Val::Bits(bit) => Ok(if bit.is_zero() { b } else { a }.clone()),
            Val::Poison => self.poison(ty),
            _ => Ok(self.either(a.clone(), b.clone())),
        }
    }

    /// Undef covers a frozen value: it is any value too, only not the same one at each use. One free bit
    /// is tried both ways, so that the code before can branch on it.
    fn freeze(&mut self, value: &Val, ty: Type) -> Eval<Val> {
        if let Some(types) = member_types(self.module, ty)? {
            let members =
                value.lanes().iter().zip(types).map(|(member, ty)| self.freeze(member, ty));
            return members.collect::<Eval<_>>().map(Val::Members);
        }
        if matches!(value, Val::Raw(_)) && value.is_ill_defined() {
            return unsupported("a freeze of bytes that are only partly defined");
        }
        let open = if *value == Val::Poison { Val::undef(self.width(ty)) } else { value.clone() };
        Ok(match &open {
            Val::Undef(it)
                if it.free.count_ones() == 1
                    && !ty.is_pointer()
                    && let Some(is_set) = self.alternative(1) =>
            {
                Val::Bits(if is_set == 1 { &it.fixed | &it.free } else { it.fixed.clone() })
            }
            Val::Undef(it) if self.must_cover() => {
                Val::Undef(Rc::new(Undef { is_frozen: true, ..Undef::clone(it) }))
            }
            Val::Undef(it) if ty.is_pointer() => from_address(&self.pick(it)),
            Val::Undef(it) => Val::Bits(self.pick(it)),
            _ => open,
        })
    }

    fn bitcast(&mut self, value: &Val, from: Type, to: Type) -> Eval<Val> {
        self.check_width(to)?;
        let regroups = from.lanes().unwrap_or(1) != to.lanes().unwrap_or(1);
        match (to.address_space(), to.is_vector()) {
            _ if from == to => Ok(value.clone()),
            _ if regroups && !self.module.layout.is_known() => unsupported(UNKNOWN_LAYOUT),
            _ if from.byte_width().or(to.byte_width()).is_some() => {
                self.cast_bytes(value, from, to)
            }
            (Some(_), true) => Ok(Val::Members(value.lanes().into())),
            (Some(_), false) => Ok(value.lanes()[0].clone()),
            _ if self.module.layout.bit_width(to).is_none() => {
                unsupported(format!("values of type {to}"))
            }
            _ => Ok(Packed::of(self.module, value, from).unpack(self.module, to)),
        }
    }

    /// A cast to or from a byte type is a store and a load.
    fn cast_bytes(&mut self, value: &Val, from: Type, to: Type) -> Eval<Val> {
        self.check_width(from)?;
        if self.module.layout.bit_width(from) != self.module.layout.bit_width(to) {
            return unsupported(format!("a bitcast of {from} to {to}, which has another size"));
        }
        let bytes = encode(self.module, value, from);
        // Where a local object lies is a matter of chance, and so is a number that shows it.
        if to.address_space().is_none() {
            self.notes.depends_on_seed |=
                bytes.iter().any(|it| it.object.is_some_and(ObjectId::is_local));
        }
        Ok(decode(self.module, &bytes, to))
    }

    /// What `pick` makes of the lane that `index` names, or poison if there is none.
    fn at_lane(&mut self, index: &Val, ty: Type, pick: impl Fn(usize) -> Option<Val>) -> Eval<Val> {
        let poison = self.poison(ty)?;
        let at = |index: &Int| {
            index
                .to_u64()
                .and_then(|it| u32::try_from(it).ok())
                .and_then(|it| pick(it as usize))
                .unwrap_or(poison.clone())
        };
        Ok(match index {
            Val::Undef(it) if it.free.count_ones() == 1 && self.must_cover() => {
                merge(&at(&it.fixed), &at(&(&it.fixed | &it.free)))
            }
            _ => match self.settle(index, false) {
                Some(Val::Bits(index)) => at(&index),
                _ => poison,
            },
        })
    }
}

/// `whole` with `member` at the end of `path`.
fn replace(whole: &Val, path: &[u32], member: &Val) -> Option<Val> {
    let Some((&index, rest)) = path.split_first() else { return Some(member.clone()) };
    let mut members = whole.lanes().to_vec();
    let slot = members.get_mut(index as usize)?;
    *slot = replace(slot, rest, member)?;
    Some(Val::Members(Rc::from(members)))
}
