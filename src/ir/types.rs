//! Types.

use std::fmt;

use super::FloatKind;
use super::print::separated;
use crate::body::{Interned, Interner, Symbol};

/// LLVM's own limit.
pub const MAX_INT_WIDTH: u32 = 1 << 23;

/// An interned type, which is `Copy` and compares by address.
pub type Type = Interned<TypeKind>;

/// The structure of a type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Label,
    Metadata,
    Token,
    Int(u32),
    /// `bN`: raw memory, in which each bit is a number's, part of a pointer, or poison.
    Byte(u32),
    Float(FloatKind),
    /// The pointee is `None` for `ptr`.
    Pointer {
        pointee: Option<Type>,
        space: u32,
    },
    Vector {
        element: Type,
        lanes: u32,
        scalable: bool,
    },
    Array {
        element: Type,
        length: u64,
    },
    Struct {
        fields: Box<[Type]>,
        packed: bool,
    },
    /// A struct that its module defines, by the spelling after `%`.
    Named(Symbol),
    Function {
        result: Type,
        params: Box<[Type]>,
        variadic: bool,
    },
    /// `x86_mmx`, `x86_amx` or `target(…)`, by its spelling.
    Target(Symbol),
}

/// Gives the most common types a constant, which also keeps them clear of the interner's locks.
macro_rules! common_types {
    ($($name:ident = $kind:ident $(($($field:tt)*))? $({$($named:tt)*})?;)*) => {
        $(static $name: TypeKind = TypeKind::$kind $(($($field)*))? $({$($named)*})?;)*

        impl Type {
            $(pub const $name: Type = Interned::unique(&$name);)*

            pub fn of(kind: TypeKind) -> Type {
                static TYPES: Interner<TypeKind> = Interner::new();
                match kind {
                    $(TypeKind::$kind $(($($field)*))? $({$($named)*})? => Type::$name,)*
                    kind => TYPES.intern(kind),
                }
            }
        }
    };
}

common_types! {
    VOID = Void;
    LABEL = Label;
    METADATA = Metadata;
    TOKEN = Token;
    I1 = Int(1);
    I8 = Int(8);
    I16 = Int(16);
    I32 = Int(32);
    I64 = Int(64);
    PTR = Pointer { pointee: None, space: 0 };
}

impl Type {
    pub fn int(width: u32) -> Type {
        Type::of(TypeKind::Int(width))
    }

    pub fn vector(element: Type, lanes: u32) -> Type {
        Type::of(TypeKind::Vector { element, lanes, scalable: false })
    }

    pub fn structure(fields: &[Type]) -> Type {
        Type::of(TypeKind::Struct { fields: fields.into(), packed: false })
    }

    pub fn function(result: Type, params: impl IntoIterator<Item = Type>, variadic: bool) -> Type {
        Type::of(TypeKind::Function { result, params: params.into_iter().collect(), variadic })
    }

    /// A vector's element type, or any other type itself.
    pub fn scalar(self) -> Type {
        match *self {
            TypeKind::Vector { element, .. } => element,
            _ => self,
        }
    }

    /// `scalar`, in a vector of this type's shape if this is a vector.
    pub fn with_scalar(self, scalar: Type) -> Type {
        match *self {
            TypeKind::Vector { lanes, scalable, .. } => {
                Type::of(TypeKind::Vector { element: scalar, lanes, scalable })
            }
            _ => scalar,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(*self, TypeKind::Vector { .. })
    }

    /// The length of a vector that is not scalable.
    pub fn lanes(self) -> Option<u32> {
        match *self {
            TypeKind::Vector { lanes, scalable: false, .. } => Some(lanes),
            _ => None,
        }
    }

    /// The width of an integer, or of each integer in a vector.
    pub fn int_width(self) -> Option<u32> {
        match *self.scalar() {
            TypeKind::Int(width) => Some(width),
            _ => None,
        }
    }

    /// The width of a byte type, or of each byte type in a vector.
    pub fn byte_width(self) -> Option<u32> {
        match *self.scalar() {
            TypeKind::Byte(width) => Some(width),
            _ => None,
        }
    }

    /// The width of a type, or of each lane of it, where the data layout has no say in that.
    pub fn lane_width(self) -> Option<u32> {
        self.int_width().or(self.byte_width()).or(self.float_kind().map(FloatKind::width))
    }

    /// The format of a float, or of each float in a vector.
    pub fn float_kind(self) -> Option<FloatKind> {
        match *self.scalar() {
            TypeKind::Float(kind) => Some(kind),
            _ => None,
        }
    }

    /// The address space of a pointer, or of each pointer in a vector.
    pub fn address_space(self) -> Option<u32> {
        match *self.scalar() {
            TypeKind::Pointer { space, .. } => Some(space),
            _ => None,
        }
    }

    pub fn is_pointer(self) -> bool {
        matches!(*self, TypeKind::Pointer { .. })
    }

    pub fn is_aggregate(self) -> bool {
        matches!(*self, TypeKind::Array { .. } | TypeKind::Struct { .. } | TypeKind::Named(_))
    }

    /// A function type's result, its parameters, and whether more may follow.
    pub fn signature(self) -> Option<(Type, &'static [Type], bool)> {
        match self.get() {
            TypeKind::Function { result, params, variadic } => Some((*result, params, *variadic)),
            _ => None,
        }
    }

    /// Equality as LLVM 17 and later see it: they read `i8*` and `i32*` alike, as `ptr`.
    pub fn agrees_with(self, other: Type) -> bool {
        self == other || self.without_pointees() == other.without_pointees()
    }

    pub fn without_pointees(self) -> Type {
        let mut kind = self.get().clone();
        let strip = |ty: &mut Type| *ty = ty.without_pointees();
        match &mut kind {
            TypeKind::Pointer { pointee, .. } => *pointee = None,
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => strip(element),
            TypeKind::Struct { fields, .. } => fields.iter_mut().for_each(strip),
            TypeKind::Function { result, params, .. } => {
                params.iter_mut().chain([result]).for_each(strip);
            }
            _ => return self,
        }
        Type::of(kind)
    }
}

impl fmt::Display for TypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Label => f.write_str("label"),
            TypeKind::Metadata => f.write_str("metadata"),
            TypeKind::Token => f.write_str("token"),
            TypeKind::Int(width) => write!(f, "i{width}"),
            TypeKind::Byte(width) => write!(f, "b{width}"),
            TypeKind::Float(kind) => write!(f, "{kind}"),
            TypeKind::Pointer { pointee: None, space: 0 } => f.write_str("ptr"),
            TypeKind::Pointer { pointee: None, space } => write!(f, "ptr addrspace({space})"),
            TypeKind::Pointer { pointee: Some(to), space: 0 } => write!(f, "{to}*"),
            TypeKind::Pointer { pointee: Some(to), space } => write!(f, "{to} addrspace({space})*"),
            TypeKind::Vector { element, lanes, scalable } => {
                write!(f, "<{}{lanes} x {element}>", if *scalable { "vscale x " } else { "" })
            }
            TypeKind::Array { element, length } => write!(f, "[{length} x {element}]"),
            TypeKind::Struct { fields, packed } => write_struct(f, fields.iter(), *packed),
            TypeKind::Named(name) => write!(f, "%{name}"),
            TypeKind::Function { result, params, variadic } => {
                let params = params.iter().map(|param| param as &dyn fmt::Display);
                let more = if *variadic { Some(&"..." as &dyn fmt::Display) } else { None };
                write!(f, "{result} ({})", separated(params.chain(more)))
            }
            TypeKind::Target(spelling) => f.write_str(spelling),
        }
    }
}

/// The braces that struct types and struct constants share.
pub(super) fn write_struct(
    f: &mut fmt::Formatter<'_>,
    fields: impl ExactSizeIterator<Item: fmt::Display> + Clone,
    packed: bool,
) -> fmt::Result {
    let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
    let space = if fields.len() == 0 { "" } else { " " };
    write!(f, "{open}{space}{}{space}{close}", separated(fields))
}

impl fmt::Debug for TypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
