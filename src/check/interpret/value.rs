//! Values at run time, and operating on those that are not fully known.

use std::rc::Rc;

use smallvec::SmallVec;

use super::calls::promise::AliasTag;
use super::intrinsics::vector::with_vscale;
use super::{Byte, Eval, Interpreter, ObjectId, undefined, unsupported};
use crate::ir::{Int, Module, PointerLayout, Signedness, Type, TypeKind};

/// Past this many scalars in one value, or bits in one integer, a run is too slow to be of use.
const MAX_SIZE: u64 = 1 << 14;

pub const UNKNOWN_LAYOUT: &str = "this target's data layout, which the module does not state";

/// With up to this many undef bits among its operands, an operation is tried on every value.
const MAX_ENUMERATED_BITS: usize = 8;

/// A value of any type, as a run has it.
#[derive(Clone, PartialEq, Debug)]
pub enum Val {
    Poison,
    /// An integer, or the bits of a float.
    Bits(Int),
    Undef(Rc<Undef>),
    /// Any NaN, perhaps of a known sign. Only a run that covers all choices has these.
    Nan {
        is_negative: Option<bool>,
    },
    Pointer(Pointer),
    /// A value of a byte type that no number can stand for: it has part of a pointer, or some bits
    /// that are poison and some that are not. Its bytes are in the order of memory.
    Raw(Rc<[Byte]>),
    /// A vector, array or struct, which is never poison as a whole. With no members, also `void`.
    Members(Rc<[Val]>),
}

/// A scalar in which each use may see any values at the `free` bits, of which there are some.
#[derive(Clone, PartialEq, Debug)]
pub struct Undef {
    /// Zero at the free bits.
    pub fixed: Int,
    pub free: Int,
    /// Whether it stands for one value that is not known, which every use sees.
    pub is_frozen: bool,
}

/// An address, with the object that it may be used on.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Pointer {
    pub address: u64,
    /// Its provenance. One that was made from an integer may use whichever object it points into.
    pub object: Option<ObjectId>,
    pub tag: Option<AliasTag>,
}

impl Pointer {
    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer { address: self.address.wrapping_add(bytes), ..self }
    }
}

/// The worst that an operation can do for some operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    None,
    Poison,
    Undefined,
}

impl Hazard {
    pub fn poison_if(may: bool) -> Hazard {
        if may { Hazard::Poison } else { Hazard::None }
    }
}

impl Val {
    pub fn void() -> Val {
        // Every store and branch gives one, so it is not allocated each time.
        thread_local!(static NO_MEMBERS: Rc<[Val]> = Rc::new([]));
        Val::Members(NO_MEMBERS.with(Rc::clone))
    }

    pub fn bool(value: bool) -> Val {
        Val::Bits(Int::bool(value))
    }

    pub fn undef(width: u32) -> Val {
        Val::partly(Int::zero(width), Int::all_ones(width))
    }

    pub fn partly(bits: Int, free: Int) -> Val {
        if free.is_zero() {
            Val::Bits(bits)
        } else {
            Val::Undef(Rc::new(Undef { fixed: &bits & &!&free, free, is_frozen: false }))
        }
    }

    pub fn unless(is_poison: bool, bits: Int) -> Val {
        if is_poison { Val::Poison } else { Val::Bits(bits) }
    }

    /// The fixed bits and the mask of the free ones.
    pub fn masks(&self) -> Option<(Int, Int)> {
        match self {
            Val::Bits(bits) => Some((bits.clone(), Int::zero(bits.width()))),
            Val::Undef(it) => Some((it.fixed.clone(), it.free.clone())),
            _ => None,
        }
    }

    /// Its members, or itself if it is a scalar.
    pub fn lanes(&self) -> &[Val] {
        match self {
            Val::Members(members) => members,
            scalar => std::slice::from_ref(scalar),
        }
    }

    pub fn any(&self, is_wanted: &impl Fn(&Val) -> bool) -> bool {
        match self {
            Val::Members(members) => members.iter().any(|member| member.any(is_wanted)),
            scalar => is_wanted(scalar),
        }
    }

    /// Whether it would break a promise of `noundef`.
    pub fn is_ill_defined(&self) -> bool {
        self.any(&|it| match it {
            Val::Raw(bytes) => bytes.iter().any(|byte| byte.poison | byte.free != 0),
            _ => matches!(it, Val::Poison | Val::Undef(_)),
        })
    }

    /// A value of type `ty`, with each scalar made by `leaf`.
    pub fn build(module: &Module, ty: Type, leaf: &mut impl FnMut(Type) -> Eval<Val>) -> Eval<Val> {
        let Some(members) = member_types(module, ty)? else { return leaf(ty) };
        let size = module.layout.bit_width(with_vscale(ty)).map(|bits| bits / 8);
        let size = size.or_else(|| Some(module.layout_of(ty)?.size));
        if size.is_none_or(|size| size > 8 * MAX_SIZE) {
            return unsupported(format!("values of type {ty}"));
        }
        members
            .into_iter()
            .map(|member| Val::build(module, member, leaf))
            .collect::<Eval<_>>()
            .map(Val::Members)
    }
}

/// The types of the members of a vector, array or struct; `None` for a scalar.
pub fn member_types(module: &Module, ty: Type) -> Eval<Option<Vec<Type>>> {
    // The limit on a value's size bounds how many members it has, but only if they have a size.
    let has_size = || module.layout_of(ty).is_none_or(|layout| layout.size > 0);
    let (element, count) = match *module.resolve(ty) {
        TypeKind::Int(width) if u64::from(width) <= MAX_SIZE => return Ok(None),
        TypeKind::Byte(width) if u64::from(width) <= MAX_SIZE && width % 8 == 0 => return Ok(None),
        TypeKind::Float(_) => return Ok(None),
        TypeKind::Pointer { space, .. } => return pointer_layout(module, space).map(|_| None),
        TypeKind::Struct { ref fields, .. } if fields.len() < 2 || has_size() => {
            return Ok(Some(fields.to_vec()));
        }
        TypeKind::Vector { element, .. }
            if let Some(lanes) = with_vscale(ty).lanes()
                && u64::from(lanes) <= MAX_SIZE =>
        {
            (element, lanes.into())
        }
        TypeKind::Array { element, length: length @ ..=MAX_SIZE } if length < 2 || has_size() => {
            (element, length)
        }
        _ => return unsupported(format!("values of type {ty}")),
    };
    Ok(Some(vec![element; count as usize]))
}

pub fn pointer_layout(module: &Module, space: u32) -> Eval<PointerLayout> {
    match module.layout.pointer(space) {
        Some(layout) => Ok(layout),
        None if module.layout.is_known() => unsupported("null pointers that are not zero"),
        None => unsupported(UNKNOWN_LAYOUT),
    }
}

/// The number of bits in a scalar, or in each lane of a vector.
pub fn width_of(module: &Module, ty: Type) -> u32 {
    module.layout.bit_width(ty.scalar()).map_or(1, |width| width as u32)
}

impl Interpreter<'_> {
    pub fn width(&self, ty: Type) -> u32 {
        width_of(self.module, ty)
    }

    pub fn poison(&self, ty: Type) -> Eval<Val> {
        Val::build(self.module, ty, &mut |_| Ok(Val::Poison))
    }

    /// Applies `op` to each lane of the operands that are vectors, and the whole of the others.
    pub fn lanewise(
        &mut self,
        operands: &[Val],
        mut op: impl FnMut(&mut Self, &[Val]) -> Eval<Val>,
    ) -> Eval<Val> {
        let Some(vector) = operands.iter().find(|it| matches!(it, Val::Members(_))) else {
            return op(self, operands);
        };
        self.burn(vector.lanes().len() as u64 / 2)?;
        let lane = |at: usize| {
            let lanes = operands.iter().map(|it| it.lanes().get(at).unwrap_or(it).clone());
            op(self, &lanes.collect::<SmallVec<[Val; 3]>>())
        };
        (0..vector.lanes().len()).map(lane).collect::<Eval<_>>().map(Val::Members)
    }

    /// One of the values that an undef may have at this use.
    pub fn pick(&mut self, undef: &Undef) -> Int {
        let width = undef.free.width();
        self.note_pick();
        let noise = match self.random.u8(0..4) {
            _ if self.world.is_closed() => Int::zero(width),
            0 => Int::zero(width),
            1 => Int::all_ones(width),
            _ => Int::new(128, self.random.u128(..)).resize(width, Signedness::Signed),
        };
        &undef.fixed | &(&noise & &undef.free)
    }

    /// Applies an operation on plain bits to scalars that may be poison or undef. Its result has
    /// `width` bits, and `hazard` says what else it may do.
    pub fn lift(
        &mut self,
        operands: &[Val],
        width: u32,
        hazard: Hazard,
        op: impl Fn(&[Int]) -> Eval<Val>,
    ) -> Eval<Val> {
        let mut bits = SmallVec::<[Int; 3]>::new();
        let mut free = SmallVec::<[(usize, u32); 8]>::new();
        for (index, operand) in operands.iter().enumerate() {
            bits.push(match operand {
                Val::Bits(bits) => bits.clone(),
                Val::Undef(it) if self.must_cover() => {
                    let positions = (0..it.free.width()).filter(|&bit| it.free.bit(bit));
                    free.extend(positions.take(MAX_ENUMERATED_BITS + 1).map(|bit| (index, bit)));
                    it.fixed.clone()
                }
                Val::Undef(it) => self.pick(it),
                Val::Poison => return Ok(Val::Poison),
                _ => return unsupported("an operand of the wrong kind"),
            });
        }
        if free.len() > MAX_ENUMERATED_BITS {
            return match hazard {
                Hazard::None => Ok(Val::undef(width)),
                Hazard::Poison => Ok(Val::Poison),
                Hazard::Undefined => undefined("an undef operand may make this undefined"),
            };
        }
        let mut result = op(&bits)?;
        // A Gray code reaches each combination by flipping one bit of the last.
        for turn in 1..1u32 << free.len() {
            self.burn(1)?;
            let (index, bit) = free[turn.trailing_zeros() as usize];
            bits[index] = &bits[index] ^ &Int::one(bits[index].width()).shl(bit);
            result = merge(&result, &op(&bits)?);
        }
        Ok(result)
    }

    /// Where magnitudes are [alternatives](super::Alternative): an `i32` other than zero, with the sign
    /// given if any. Between them, the sets with each highest bit are all such numbers.
    pub fn any_magnitude(&mut self, is_negative: Option<bool>) -> Option<Val> {
        let highest = match is_negative {
            _ if !self.settings.alternative.has_magnitudes => return None,
            Some(true) if self.must_cover() => 31,
            Some(true) => return None,
            Some(false) => self.alternative(5)?.min(30),
            None => self.alternative(5)?,
        };
        Some(Val::partly(Int::one(32).shl(highest.into()), Int::low_bits(32, highest.into())))
    }

    /// A result that may be either of two.
    pub fn either(&mut self, first: Val, second: Val) -> Val {
        match first == second {
            true => merge(&first, &second),
            false if self.must_cover() => merge(&first, &second),
            false if self.is_shuffled() => second,
            false if self.world.is_closed() || self.random.bool() => first,
            false => second,
        }
    }

    /// The value of a scalar that steers the run, and so must be neither undef nor poison.
    pub fn definite(&mut self, value: &Val, purpose: &str) -> Eval<Int> {
        match value {
            Val::Bits(bits) => Ok(bits.clone()),
            Val::Poison => undefined(format!("{purpose} poison")),
            _ => undefined(format!("{purpose} undef")),
        }
    }

    /// A size, which LLVM may assume to be well defined.
    pub fn count(&mut self, value: &Val) -> Eval<u64> {
        let count = self.definite(value, "a size or count that is")?;
        Ok(count.resize(64, Signedness::Unsigned).to_u64().unwrap_or_default())
    }
}

/// A value that covers both.
pub fn merge(a: &Val, b: &Val) -> Val {
    match (a, b, a.masks().zip(b.masks())) {
        // Either of two frozen values is no longer one value.
        _ if a == b && !a.any(&|it| matches!(it, Val::Undef(_))) => a.clone(),
        (Val::Members(a), Val::Members(b), _) => {
            Val::Members(a.iter().zip(&**b).map(|(a, b)| merge(a, b)).collect())
        }
        (Val::Nan { .. }, Val::Nan { .. }, _) => Val::Nan { is_negative: None },
        (.., Some(((a, a_free), (b, b_free)))) => {
            Val::partly(a.clone(), &(&a ^ &b) | &(&a_free | &b_free))
        }
        _ => Val::Poison,
    }
}
