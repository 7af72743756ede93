//! A `getelementptr` as arithmetic: a base, and the bytes that each index adds to it.

use smallvec::SmallVec;

use super::Memory;
use crate::ir::{Const, ConstKind, Flags, Inst, Op, Operands, Signedness, Type, TypeKind, Value};

/// How many `getelementptr`s in a row are looked through.
pub const MAX_CHAIN: usize = 8;

/// A scalar `getelementptr`, whether an instruction or a constant.
pub struct Address {
    pub element: Type,
    pub flags: Flags,
    /// The type of the pointer, and the integer type of its offsets.
    pub ty: Type,
    pub index_type: Type,
    operands: Operands,
    pub terms: SmallVec<[Term; 3]>,
}

/// What one index adds to an address: a fixed number of bytes, or a value times a size.
pub enum Term {
    Bytes(i64),
    Scaled(Value, i64),
}

impl Address {
    pub fn base(&self) -> Value {
        self.operands[0]
    }

    pub fn indices(&self) -> &[Value] {
        &self.operands[1..]
    }

    /// `None` where an index is not constant, or the sum leaves the index type.
    pub fn constant_offset(&self) -> Option<i64> {
        self.terms.iter().try_fold(0, |sum, term| match term {
            Term::Bytes(bytes) => self.add(sum, *bytes),
            Term::Scaled(..) => None,
        })
    }

    /// The sum of two offsets, if the index type holds it.
    pub fn add(&self, a: i64, b: i64) -> Option<i64> {
        let spare = 64u32.saturating_sub(self.index_type.int_width()?);
        a.checked_add(b).filter(|sum| sum << spare >> spare == *sum)
    }

    /// The one index and its stride, where that is all there is and it is not a constant.
    pub fn scaled_index(&self) -> Option<(Value, i64)> {
        match self.terms[..] {
            [Term::Scaled(index, stride)] => Some((index, stride)),
            _ => None,
        }
    }
}

impl Memory<'_> {
    /// The integer type of offsets from a scalar pointer.
    pub fn index_type(&self, pointer: Type) -> Option<Type> {
        let space = pointer.address_space()?;
        if !pointer.is_pointer() {
            return None;
        }
        Some(Type::int(self.module.layout.pointer(space)?.index_width))
    }

    /// `None` too until every variable index has the index type.
    pub fn address(&self, value: Value) -> Option<Address> {
        let (op, flags, operands): (_, _, Operands) = match value {
            Value::Inst(id) if matches!(self.body[id].op, Op::GetElementPtr(_)) => {
                let inst = &self.body[id];
                (inst.op, inst.flags, inst.operands.clone())
            }
            _ => match &value.constant()?.kind {
                ConstKind::Expr(it) if it.in_range.is_none() => {
                    (it.op, it.flags, it.operands.iter().map(|&it| it.into()).collect())
                }
                _ => return None,
            },
        };
        let Op::GetElementPtr(element) = op else { return None };
        let ty = self.body.type_of(value);
        let index_type = self.index_type(ty)?;
        let mut address =
            Address { element, flags, ty, index_type, operands, terms: SmallVec::new() };
        address.terms = self.terms(&address)?;
        Some(address)
    }

    fn terms(&self, address: &Address) -> Option<SmallVec<[Term; 3]>> {
        let (mut ty, width) = (address.element, address.index_type.int_width()?);
        let term = |(position, &index): (usize, &Value)| {
            if position > 0 {
                let outer = ty;
                if outer.is_vector() {
                    return None;
                }
                ty = self.module.indexed_type(outer, index)?;
                if !matches!(*outer, TypeKind::Array { .. }) {
                    let field = usize::try_from(index.constant()?.as_int()?.to_u64()?).ok()?;
                    let offset = *self.module.field_offsets(outer)?.get(field)?;
                    return address.add(0, offset.try_into().ok()?).map(Term::Bytes);
                }
            }
            let stride = address.add(0, self.module.layout_of(ty)?.size.try_into().ok()?)?;
            match index.constant().and_then(Const::as_int) {
                Some(count) => {
                    let count = count.resize(width, Signedness::Signed).to_i64()?;
                    address.add(0, count.checked_mul(stride)?).map(Term::Bytes)
                }
                None if stride == 0 => Some(Term::Bytes(0)),
                None => {
                    if self.body.type_of(index) == address.index_type {
                        Some(Term::Scaled(index, stride))
                    } else {
                        None
                    }
                }
            }
        };
        address.indices().iter().enumerate().map(term).collect()
    }

    /// What is left of `pointer` without its constant offsets, and their sum.
    pub fn base_and_offset(&self, pointer: Value) -> (Value, i64) {
        let step = |&(pointer, sum): &(Value, i64)| {
            let address = self.address(pointer)?;
            Some((address.base(), address.add(sum, address.constant_offset()?)?))
        };
        std::iter::successors(Some((pointer, 0)), step)
            .take(MAX_CHAIN)
            .last()
            .unwrap_or((pointer, 0))
    }

    /// The pointer that `pointer` is derived from by any offsets.
    pub fn underlying_object(&self, pointer: Value) -> Value {
        let bases = std::iter::successors(Some(pointer), |&it| Some(self.address(it)?.base()));
        bases.take(MAX_CHAIN).last().unwrap_or(pointer)
    }

    /// How many bytes an `alloca` or a global variable has at least.
    pub fn object_size(&self, object: Value) -> Option<u64> {
        let ty = match object {
            Value::Inst(id) => match &self.body[id] {
                Inst { op: Op::Alloca { ty, .. }, operands, .. } if operands.is_empty() => *ty,
                _ => return None,
            },
            _ => match object.constant()?.kind {
                ConstKind::Global(name) => self.module.variable(name)?.initial_value()?.ty,
                _ => return None,
            },
        };
        Some(self.module.layout_of(ty)?.size)
    }
}
