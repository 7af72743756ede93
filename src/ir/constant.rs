//! Constants, and the other operands that belong to no function: inline assembly and metadata.

use std::sync::OnceLock;

use super::{Flags, Float, Int, Module, Name, Op, Type, TypeKind};
use crate::body::{Interned, Interner, Symbol};

/// An interned constant, which is `Copy` and compares by address.
pub type Const = Interned<Constant>;

/// A constant with its type.
#[derive(PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: Type,
    pub kind: ConstKind,
}

/// Each value has one form: [`Const::aggregate`] and [`Const::splat`] see to that.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ConstKind {
    Int(Int),
    /// A value of a byte type. It is kept apart from `Int`, since no arithmetic applies to it.
    Byte(Int),
    Float(Float),
    /// `null`, `none` or `zeroinitializer`. Integers, bytes and floats have their own zero.
    Zero,
    Undef,
    Poison,
    /// A vector whose lanes all hold this, which is not zero, undef or poison.
    Splat(Const),
    /// The members of a vector, array or struct.
    Aggregate(Box<[Const]>),
    /// The members of a packed struct. The name of a struct does not say which brackets it takes.
    Packed(Box<[Const]>),
    /// `c"…"`, an array of `i8` or `b8`.
    Bytes(Box<[u8]>),
    /// The address of a global, by the spelling after `@`.
    Global(Symbol),
    /// A block's name in the input is its identity: names change only as output is written.
    BlockAddress {
        function: Symbol,
        block: Name,
    },
    Expr(ConstExpr),
    /// `dso_local_equivalent`, `no_cfi` or `ptrauth`, by its spelling.
    Other(Symbol),
    /// Inline assembly, by its spelling.
    InlineAsm(Symbol),
    Metadata(MetadataOperand),
}

/// An operation on constants, such as a `getelementptr` of a global.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ConstExpr {
    pub op: Op,
    pub flags: Flags,
    pub operands: Box<[Const]>,
    pub in_range: Option<InRange>,
}

/// What part of an object a constant `getelementptr` may be used for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum InRange {
    Bytes(i64, i64),
    /// Up to LLVM 18: the member that this operand selects.
    Operand(usize),
}

/// The values that metadata wraps are in [`super::Inst::described`], where edits can reach them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MetadataOperand {
    Node(super::NodeRef),
    /// The next described value.
    Value,
    /// A `!DIArgList` that holds this number of the next described values.
    ArgList(usize),
}

impl Const {
    pub fn of(ty: Type, kind: ConstKind) -> Const {
        static CONSTANTS: Interner<Constant> = Interner::new();
        CONSTANTS.intern(Constant { ty, kind })
    }

    pub fn int(value: Int) -> Const {
        // Most constants are small numbers, and a table of those spares them the interner's lock.
        static SMALL: [[OnceLock<Const>; 256]; 4] = [const { [const { OnceLock::new() }; 256] }; 4];
        let row = [1, 8, 32, 64].iter().position(|&width| width == value.width());
        let slot = row.and_then(|row| SMALL[row].get(usize::try_from(value.to_u128()?).ok()?));
        let intern = || Const::of(Type::int(value.width()), ConstKind::Int(value));
        match slot {
            Some(slot) => *slot.get_or_init(intern),
            None => intern(),
        }
    }

    pub fn byte(value: Int) -> Const {
        Const::of(Type::of(TypeKind::Byte(value.width())), ConstKind::Byte(value))
    }

    pub fn float(value: Float) -> Const {
        Const::of(Type::of(TypeKind::Float(value.kind)), ConstKind::Float(value))
    }

    pub fn undef(ty: Type) -> Const {
        Const::of(ty, ConstKind::Undef)
    }

    pub fn poison(ty: Type) -> Const {
        Const::of(ty, ConstKind::Poison)
    }

    pub fn zero(ty: Type) -> Const {
        match *ty {
            TypeKind::Int(width) => Const::int(Int::zero(width)),
            TypeKind::Byte(width) => Const::byte(Int::zero(width)),
            TypeKind::Float(kind) => Const::float(Float { kind, bits: 0 }),
            _ => Const::of(ty, ConstKind::Zero),
        }
    }

    /// `lane` in every lane of `ty`, or `lane` itself if `ty` is no vector.
    pub fn splat(ty: Type, lane: Const) -> Const {
        match lane.kind {
            _ if !ty.is_vector() => lane,
            _ if lane.is_zero() => Const::zero(ty),
            ConstKind::Undef | ConstKind::Poison => Const::of(ty, lane.kind.clone()),
            _ => Const::of(ty, ConstKind::Splat(lane)),
        }
    }

    /// A vector, array or struct of these members.
    pub fn aggregate(module: &Module, ty: Type, members: Vec<Const>) -> Const {
        let is_packed = matches!(*module.resolve(ty), TypeKind::Struct { packed: true, .. });
        let all = |kind: ConstKind| members.iter().all(|member| member.kind == kind);
        match members[..] {
            _ if members.iter().all(|member| member.is_zero()) => Const::zero(ty),
            _ if all(ConstKind::Undef) => Const::undef(ty),
            _ if all(ConstKind::Poison) => Const::poison(ty),
            [first, ..] if ty.is_vector() && members.iter().all(|&lane| lane == first) => {
                Const::splat(ty, first)
            }
            _ if is_packed => Const::of(ty, ConstKind::Packed(members.into())),
            _ => Const::of(ty, ConstKind::Aggregate(members.into())),
        }
    }

    /// Whether every bit is zero.
    pub fn is_zero(self) -> bool {
        match &self.kind {
            ConstKind::Int(value) | ConstKind::Byte(value) => value.is_zero(),
            ConstKind::Float(value) => value.bits == 0,
            kind => *kind == ConstKind::Zero,
        }
    }

    /// The value of a scalar integer.
    pub fn as_int(self) -> Option<&'static Int> {
        match &self.get().kind {
            ConstKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// What every lane of a vector holds, if they agree; a scalar itself.
    pub fn uniform(self) -> Option<Const> {
        match self.kind {
            _ if !self.ty.is_vector() => Some(self),
            ConstKind::Splat(lane) => Some(lane),
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {
                self.member(0, self.ty.scalar())
            }
            _ => None,
        }
    }

    /// The member at `index`, which has type `ty`. An expression has no known members.
    pub fn member(self, index: usize, ty: Type) -> Option<Const> {
        match &self.kind {
            ConstKind::Zero => Some(Const::zero(ty)),
            ConstKind::Undef | ConstKind::Poison => Some(Const::of(ty, self.kind.clone())),
            ConstKind::Splat(lane) => Some(*lane),
            ConstKind::Aggregate(members) | ConstKind::Packed(members) => {
                members.get(index).copied()
            }
            ConstKind::Bytes(bytes) => {
                let bits = Int::new(8, (*bytes.get(index)?).into());
                Some(if ty.byte_width().is_some() { Const::byte(bits) } else { Const::int(bits) })
            }
            _ => None,
        }
    }
}
