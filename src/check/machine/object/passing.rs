//! How the arguments and the result of a function lie in the tape's buffer of values.
//!
//! Every value is taken apart into scalars, and each of those has whole words of its own. So nothing
//! here depends on how the code generator lays out a vector or a struct.

use crate::check::interpret::member_types;
use crate::ir::{AttrKind, AttrWord, Attrs, Module, Signature, Signedness, Type, TypeKind};
use crate::toolchain::machine::VALUES;
use crate::walk::Reason;

/// The attributes that change where a value is passed, in ways that the harness does not follow.
const UNUSUAL: [&str; 8] =
    ["inreg", "nest", "swift", "inalloca", "preallocated", "byref", "alignstack", "elementtype"];
/// Every target passes at least this many words in registers.
const WORDS_IN_REGISTERS: u64 = 6;

/// A function's signature, as far as it decides how the function is called.
#[derive(Clone, PartialEq)]
pub struct Passing {
    /// With a space after it, unless it is the default.
    pub convention: &'static str,
    pub params: Vec<Passed>,
    pub result: Option<Passed>,
    pub is_variadic: bool,
}

/// One argument, or a result.
#[derive(Clone, PartialEq)]
pub struct Passed {
    pub ty: Type,
    pub scalars: Vec<Scalar>,
    pub extension: Option<Signedness>,
    /// On the stack, a narrow integer may take no more than its own bytes.
    pub is_in_register: bool,
    pub role: Role,
}

/// What a pointer is passed for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    StructReturn,
    ByValue { size: u64, align: u64 },
}

/// One number or pointer in the buffer.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub ty: Type,
    pub width: u32,
    pub address: u64,
}

impl Scalar {
    /// The bytes that it has in the buffer.
    pub fn size(self) -> usize {
        self.width.div_ceil(64) as usize * 8
    }
}

impl Passed {
    /// Whether it is passed as a whole word, whose upper bits the harness then sees and sets.
    pub fn is_widened(&self) -> bool {
        !self.ty.is_vector() && self.ty.int_width().is_some_and(|width| width <= 64)
    }
}

fn unsupported<T>(what: impl ToString) -> Result<T, Reason> {
    Err(Reason::CannotCall(what.to_string()))
}

impl Passing {
    pub fn of(module: &Module, signature: &Signature) -> Result<Passing, Reason> {
        let params = signature.params.iter().map(|it| it.attrs);
        Passing::at(module, signature.ty, signature.result_attrs, params)
    }

    /// For a function of type `ty`, with these attributes on its result and its parameters.
    pub fn at(
        module: &Module,
        ty: Type,
        result_attrs: Attrs,
        param_attrs: impl Iterator<Item = Attrs>,
    ) -> Result<Passing, Reason> {
        let Some((result, params, is_variadic)) = ty.signature() else { return unsupported(ty) };
        let convention = match result_attrs.convention().map(|it| it.get()) {
            None => "",
            Some("fastcc") => "fastcc ",
            Some(other) => return unsupported(other),
        };
        let mut next = VALUES.start;
        let params =
            params.iter().zip(param_attrs).map(|(&ty, attrs)| passed(module, ty, attrs, &mut next));
        let params = params.collect::<Result<_, _>>()?;
        let result = match result {
            ty if ty == Type::VOID => None,
            ty => Some(passed(module, ty, result_attrs, &mut VALUES.start.clone())?),
        };
        Ok(Passing { convention, params, result, is_variadic })
    }
}

/// Places the value at `next`, and moves that on.
fn passed(module: &Module, ty: Type, attrs: Attrs, next: &mut u64) -> Result<Passed, Reason> {
    let mut role = Role::Plain;
    for attr in attrs.list() {
        if UNUSUAL.iter().any(|it| attr.text.starts_with(it)) {
            return unsupported(attr.text);
        } else if attr.text.starts_with("sret") {
            role = Role::StructReturn;
        } else if let AttrKind::ByVal(copied) = attr.kind {
            let Some(layout) = copied.and_then(|it| module.layout_of(it)) else {
                return unsupported(attr.text);
            };
            match attrs.align() {
                None if layout.align > 8 => return unsupported("a `byval` without an alignment"),
                align => role = Role::ByValue { size: layout.size, align: align.unwrap_or(8) },
            }
        }
    }
    let extension = match (attrs.has(AttrWord::SignExt), attrs.has(AttrWord::ZeroExt)) {
        (true, _) => Some(Signedness::Signed),
        (_, true) => Some(Signedness::Unsigned),
        _ => None,
    };
    let (is_in_register, mut scalars) =
        (*next < VALUES.start + 8 * (WORDS_IN_REGISTERS - 1), Vec::new());
    place(module, ty, next, &mut scalars)?;
    let passed = Passed { ty, scalars, extension, is_in_register, role };
    if extension.is_some() && !passed.is_widened() {
        return unsupported(format!("an extended {ty}"));
    }
    Ok(passed)
}

fn place(
    module: &Module,
    ty: Type,
    next: &mut u64,
    scalars: &mut Vec<Scalar>,
) -> Result<(), Reason> {
    let Ok(members) = member_types(module, ty) else { return unsupported(ty) };
    if let Some(members) = members {
        return members.into_iter().try_for_each(|member| place(module, member, next, scalars));
    }
    let width = match *ty {
        TypeKind::Int(width) => width,
        TypeKind::Float(kind) => kind.width(),
        TypeKind::Pointer { space: 0, .. } => 64,
        _ => return unsupported(ty),
    };
    let scalar = Scalar { ty, width, address: *next };
    *next += scalar.size() as u64;
    scalars.push(scalar);
    if *next > VALUES.end { unsupported("this many arguments") } else { Ok(()) }
}
