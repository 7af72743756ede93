//! Building addresses and their offsets.

use super::query::{binary, number};
use super::{Combiner, Draft};
use crate::analysis::memory::{Address, Term};
use crate::ir::{BinaryOp, Const, ConstExpr, ConstKind, Flags, Inst, Op, Type, Value};

impl Address {
    /// Computes the offset in bytes.
    pub fn emit_offset(&self, draft: &mut Draft) -> Value {
        let ty = self.index_type;
        let signed = if self.flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
        let flags = signed | (self.flags & Flags::NUW);
        let mut sum = None;
        for term in &self.terms {
            let part = match *term {
                Term::Bytes(0) => continue,
                Term::Bytes(bytes) => number(ty, bytes.into()),
                Term::Scaled(index, 1) => index,
                Term::Scaled(index, stride) => draft.insert(binary(
                    BinaryOp::Mul,
                    flags,
                    ty,
                    [index, number(ty, stride.into())],
                )),
            };
            sum =
                Some(sum.map_or(part, |sum| {
                    draft.insert(binary(BinaryOp::Add, flags, ty, [sum, part]))
                }));
        }
        sum.unwrap_or(number(ty, 0))
    }

    /// Another `getelementptr` that gives the same type of pointer.
    pub fn like(&self, element: Type, flags: Flags, base: Value, indices: &[Value]) -> Inst {
        let operands = [base].into_iter().chain(indices.iter().copied());
        Inst { flags, ..Inst::new(Op::GetElementPtr(element), self.ty, operands) }
    }

    pub fn bytes_from(&self, base: Value, offset: i64, flags: Flags) -> Inst {
        self.like(Type::I8, flags, base, &[number(self.index_type, offset.into())])
    }
}

impl Combiner<'_> {
    /// A constant address as one byte offset from its base.
    pub fn constant_address(&self, pointer: Value) -> Option<Const> {
        let address = self.memory().address(pointer)?;
        if self.module.dialect.typed_pointers {
            return None;
        }
        address.base().constant()?;
        let (base, offset) = self.memory().base_and_offset(pointer);
        let is_inside = self
            .memory()
            .object_size(base)
            .zip(u64::try_from(offset).ok())
            .is_some_and(|(size, at)| at <= size);
        let flags = match address.flags {
            _ if is_inside => Flags::INBOUNDS | Flags::NUW,
            _ if base != address.base() => Flags::empty(),
            flags if flags.contains(Flags::NUSW) && offset >= 0 => flags | Flags::NUW,
            flags => flags,
        };
        let base = base.constant()?;
        let operands = [base, number(address.index_type, offset.into()).constant()?].into();
        let expr = ConstExpr { op: Op::GetElementPtr(Type::I8), flags, operands, in_range: None };
        Some(if offset == 0 { base } else { Const::of(address.ty, ConstKind::Expr(expr)) })
    }
}
