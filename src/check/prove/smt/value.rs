//! Symbolic values. A vector or an aggregate is the flat list of its scalars.

use super::Encoded;
use super::term::Term;
use crate::ir::{Module, Type, TypeKind};

const MAX_LANES: usize = 1024;
const MAX_WIDTH: u32 = 4096;
const MAX_DEPTH: usize = 32;

/// One scalar. The bits of a poison lane mean nothing.
#[derive(Clone, Copy)]
pub struct Lane<'t> {
    pub bits: Term<'t>,
    pub poison: Term<'t>,
}

impl<'t> Lane<'t> {
    pub fn defined(bits: Term<'t>) -> Self {
        Lane { bits, poison: bits.terms.bool(false) }
    }

    pub fn poison_if(self, condition: Term<'t>) -> Self {
        Lane { poison: self.poison | condition, ..self }
    }

    /// `bits`, which is poison if any of `operands` is.
    pub fn from(bits: Term<'t>, operands: &[Self]) -> Self {
        Lane { bits, poison: bits.terms.any(operands.iter().map(|lane| lane.poison)) }
    }

    pub fn select(test: Term<'t>, then: Self, otherwise: Self) -> Self {
        Lane {
            bits: test.if_else(then.bits, otherwise.bits),
            poison: test.if_else(then.poison, otherwise.poison),
        }
    }
}

/// A value as one use sees it.
#[derive(Clone, Default)]
pub struct Symbolic<'t> {
    pub lanes: Vec<Lane<'t>>,
    /// The variables that stand for undef in the lanes. Another use gets others in their place.
    pub picks: Vec<Term<'t>>,
}

pub fn terms_of<'t>(lanes: &[Lane<'t>]) -> Vec<Term<'t>> {
    lanes.iter().flat_map(|lane| [lane.bits, lane.poison]).collect()
}

/// The types of the members of a vector, array or struct.
pub fn members(module: &Module, ty: Type) -> Option<Vec<Type>> {
    let repeat = |element, count: u64| {
        if count <= MAX_LANES as u64 { Some(vec![element; count as usize]) } else { None }
    };
    match *ty {
        TypeKind::Vector { element, lanes, scalable: false } => repeat(element, lanes.into()),
        TypeKind::Array { element, length } => repeat(element, length),
        _ => module.fields(ty).map(<[Type]>::to_vec),
    }
}

/// The type of each lane.
pub fn lane_types(module: &Module, ty: Type) -> Encoded<Vec<Type>> {
    let (mut pending, mut lanes, mut visited) = (vec![(ty, 0)], Vec::new(), 0);
    while let Some((part, depth)) = pending.pop() {
        visited += 1;
        if visited > 2 * MAX_LANES || depth > MAX_DEPTH {
            return Err(format!("the type {ty} is too large"));
        }
        match *part {
            TypeKind::Void => {}
            TypeKind::Int(..=MAX_WIDTH) | TypeKind::Float(_) => lanes.push(part),
            TypeKind::Pointer { space, .. } if module.layout.pointer(space).is_some() => {
                lanes.push(part);
            }
            _ => {
                let members = members(module, part);
                let members = members.ok_or_else(|| format!("the type {part} is not modelled"))?;
                pending.extend(members.into_iter().rev().map(|member| (member, depth + 1)));
            }
        }
    }
    Ok(lanes)
}

/// A pointer takes three words: see [`super::pointer::Pointer`].
pub fn lane_width(module: &Module, ty: Type) -> u32 {
    match *ty {
        TypeKind::Pointer { space, .. } => {
            module.layout.pointer(space).map_or(3, |it| 3 * it.width)
        }
        TypeKind::Float(kind) => kind.width(),
        _ => ty.int_width().unwrap_or(1),
    }
}
