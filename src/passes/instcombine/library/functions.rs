//! The library functions that we know, and their prototypes.

use crate::ir::{Module, Type};

/// A function of the C library that instcombine knows.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Function {
    Strlen, Strnlen, Strchr, Strrchr, Memchr, Memrchr, Strpbrk, Strstr, Strspn, Strcspn,
    Strcmp, Strncmp, Memcmp, Bcmp,
    Strcpy, Stpcpy, Strncpy, Strcat, Memcpy, Mempcpy, Memmove, Bcopy, Memset,
    #[strum(serialize = "__memcpy_chk")] CheckedMemcpy,
    #[strum(serialize = "__mempcpy_chk")] CheckedMempcpy,
    #[strum(serialize = "__memmove_chk")] CheckedMemmove,
    #[strum(serialize = "__memset_chk")] CheckedMemset,
    #[strum(serialize = "__strncpy_chk")] CheckedStrncpy,
    #[strum(serialize = "__strcpy_chk")] CheckedStrcpy,
    #[strum(serialize = "__stpcpy_chk")] CheckedStpcpy,
    #[strum(serialize = "__strcat_chk")] CheckedStrcat,
    Malloc, Realloc, Free,
    Printf, Fprintf, Sprintf, Puts, Putchar, Fputs, Fputc, Fwrite,
    Isdigit, Isascii, Toascii,
    #[strum(serialize = "abs", serialize = "labs", serialize = "llabs")] Abs,
    #[strum(serialize = "ffs", serialize = "ffsl", serialize = "ffsll")] Ffs,
    #[strum(serialize = "fabs", serialize = "fabsf", serialize = "fabsl")] Fabs,
    #[strum(serialize = "floor", serialize = "floorf", serialize = "floorl")] Floor,
    #[strum(serialize = "ceil", serialize = "ceilf", serialize = "ceill")] Ceil,
    #[strum(serialize = "trunc", serialize = "truncf", serialize = "truncl")] Trunc,
    #[strum(serialize = "round", serialize = "roundf", serialize = "roundl")] Round,
    #[strum(serialize = "rint", serialize = "rintf", serialize = "rintl")] Rint,
    #[strum(serialize = "nearbyint", serialize = "nearbyintf", serialize = "nearbyintl")] Nearbyint,
    #[strum(serialize = "copysign", serialize = "copysignf", serialize = "copysignl")] Copysign,
    #[strum(serialize = "pow", serialize = "powf", serialize = "powl")] Pow,
}

/// A type in a C prototype, whose width may depend on the target.
#[derive(Clone, Copy)]
pub enum CType {
    Void,
    Int,
    Size,
    /// `char *` or `void *`.
    Bytes,
    File,
    /// An integer or float whose width goes with the function's suffix.
    Integer,
    Real,
}

/// The C signature of a library function.
pub struct Prototype {
    pub result: CType,
    pub params: &'static [CType],
    pub is_variadic: bool,
}

impl Function {
    pub fn prototype(self) -> Prototype {
        use {CType::*, Function::*};
        let (result, params): (_, &[_]) = match self {
            Strlen => (Size, &[Bytes]),
            Strnlen => (Size, &[Bytes, Size]),
            Strchr | Strrchr => (Bytes, &[Bytes, Int]),
            Memchr | Memrchr | Memset => (Bytes, &[Bytes, Int, Size]),
            Strpbrk | Strstr | Strcpy | Stpcpy | Strcat => (Bytes, &[Bytes, Bytes]),
            Strspn | Strcspn => (Size, &[Bytes, Bytes]),
            Strcmp | Sprintf => (Int, &[Bytes, Bytes]),
            Strncmp | Memcmp | Bcmp => (Int, &[Bytes, Bytes, Size]),
            Strncpy | Memcpy | Mempcpy | Memmove => (Bytes, &[Bytes, Bytes, Size]),
            CheckedStrcpy | CheckedStpcpy | CheckedStrcat => (Bytes, &[Bytes, Bytes, Size]),
            CheckedMemcpy | CheckedMempcpy | CheckedMemmove | CheckedStrncpy => {
                (Bytes, &[Bytes, Bytes, Size, Size])
            }
            CheckedMemset => (Bytes, &[Bytes, Int, Size, Size]),
            Bcopy => (Void, &[Bytes, Bytes, Size]),
            Malloc => (Bytes, &[Size]),
            Realloc => (Bytes, &[Bytes, Size]),
            Free => (Void, &[Bytes]),
            Printf | Puts => (Int, &[Bytes]),
            Fprintf => (Int, &[File, Bytes]),
            Fputs => (Int, &[Bytes, File]),
            Fputc => (Int, &[Int, File]),
            Fwrite => (Size, &[Bytes, Size, Size, File]),
            Putchar | Isdigit | Isascii | Toascii => (Int, &[Int]),
            Abs => (Integer, &[Integer]),
            Ffs => (Int, &[Integer]),
            Fabs | Floor | Ceil | Trunc | Round | Rint | Nearbyint => (Real, &[Real]),
            Copysign | Pow => (Real, &[Real, Real]),
        };
        Prototype { result, params, is_variadic: matches!(self, Printf | Fprintf | Sprintf) }
    }

    /// Whether the target's library has it, so that a fold may call it.
    pub fn exists_for(self, module: &Module) -> bool {
        let triple = module.triple.as_deref().unwrap_or_default();
        let has = |parts: &[&str]| parts.iter().any(|part| triple.contains(part));
        match self {
            _ if has(&["amdgcn", "amdgpu", "r600", "nvptx", "spir", "dxil", "genx", "bpf"]) => {
                false
            }
            Function::Bcmp => has(&["linux-gnu", "linux-musl", "freebsd", "solaris"]),
            Function::Stpcpy | Function::Mempcpy => !has(&["windows", "win32"]),
            _ => true,
        }
    }
}

impl CType {
    /// `None` where C leaves the choice open.
    pub fn lowered(self, module: &Module) -> Option<Type> {
        let is_16_bit = |it: &str| it.starts_with("avr") || it.starts_with("msp430");
        match self {
            CType::Void => Some(Type::VOID),
            CType::Int if module.triple.as_deref().is_some_and(is_16_bit) => Some(Type::int(16)),
            CType::Int => Some(Type::int(32)),
            CType::Size => Some(Type::int(module.layout.pointer(0)?.index_width)),
            CType::Bytes => Some(module.pointer_to(Type::I8, 0)),
            CType::File | CType::Integer | CType::Real => None,
        }
    }

    fn admits(self, ty: Type, module: &Module) -> bool {
        match self {
            CType::File => ty.is_pointer(),
            CType::Integer => !ty.is_vector() && ty.int_width().is_some(),
            CType::Real => !ty.is_vector() && ty.float_kind().is_some(),
            _ => self.lowered(module) == Some(ty),
        }
    }
}

impl Prototype {
    /// A function of a known name and any other type is not the library's.
    pub fn admits(&self, ty: Type, module: &Module) -> bool {
        ty.signature().is_some_and(|(result, params, is_variadic)| {
            let is_generic = matches!(self.result, CType::Integer | CType::Real);
            self.result.admits(result, module)
                && (is_variadic, params.len()) == (self.is_variadic, self.params.len())
                && self.params.iter().zip(params).all(|(c, &ty)| c.admits(ty, module))
                && (!is_generic || params.iter().all(|&it| it == result))
        })
    }
}
