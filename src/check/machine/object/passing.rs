//! How the arguments and the result of a function lie in the tape's buffer of values.
//!
//! Every value is taken apart into scalars, and each of those has whole words of its own. So nothing
//! here depends on how the code generator lays out a vector or a struct.

use crate::check::interpret::member_types;
use crate::ir::{
    AttrKind, AttrWord, Attrs, FloatKind, Module, Signature, Signedness, Type, TypeKind,
};
use crate::toolchain::machine::{Target, VALUES};
use crate::walk::Reason;

/// The attributes that change where a value is passed, in ways that the harness does not follow.
const UNUSUAL: [&str; 8] =
    ["inreg", "nest", "swift", "inalloca", "preallocated", "byref", "alignstack", "elementtype"];
/// Every target passes at least this many words in registers.
const WORDS_IN_REGISTERS: u64 = 6;
/// How many floats of a variadic call are checked.
const VARIADIC_FLOATS: usize = 4;

/// A function's signature, as far as it decides how the function is called.
#[derive(Clone, PartialEq)]
pub struct Passing {
    /// With a space after it, unless it is the default.
    pub convention: &'static str,
    pub params: Vec<Passed>,
    pub result: Option<Passed>,
    pub is_variadic: bool,
    /// The index of the first parameter that only stands for a register of variadic arguments.
    first_variadic: usize,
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

/// One number or pointer of an argument or a result, with its address in the harness's buffer.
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
        let params: Vec<_> = params.collect::<Result<_, _>>()?;
        let result = match result {
            ty if ty == Type::VOID => None,
            ty => Some(passed(module, ty, result_attrs, &mut VALUES.start.clone())?),
        };
        Ok(Passing { convention, first_variadic: params.len(), params, result, is_variadic })
    }

    /// Adds a parameter for each register that a variadic argument may come in, so that a stand-in
    /// sees those too.
    pub fn with_variadic_registers(mut self, module: &Module, target: &Target) -> Passing {
        let is_word = |it: &Passed| it.is_widened() || it.ty.is_pointer() && it.role == Role::Plain;
        if !self.is_variadic || !self.params.iter().all(is_word) {
            return self;
        }
        let words = (self.params.len()..WORDS_IN_REGISTERS as usize).map(|_| Type::int(64));
        let floats = if target.passes_variadic_floats_as_integers { 0 } else { VARIADIC_FLOATS };
        let mut next = VALUES.start + 8 * self.params.len() as u64;
        for ty in
            words.chain(std::iter::repeat_n(Type::of(TypeKind::Float(FloatKind::Double)), floats))
        {
            self.params.extend(passed(module, ty, Attrs::default(), &mut next).ok());
        }
        self
    }

    /// Where a stand-in finds each argument of a call, as far as it does.
    pub fn arguments(&self, types: impl Iterator<Item = Type>) -> Vec<Passed> {
        let (fixed, registers) = self.params.split_at(self.first_variadic);
        let (words, floats) = registers.split_at(registers.partition_point(Passed::is_widened));
        let (has_floats, mut words, mut floats) = (!floats.is_empty(), words.iter(), floats.iter());
        let variadic = types.skip(fixed.len()).map_while(|ty| {
            let (register, width) = match *ty {
                TypeKind::Int(width @ (32 | 64)) => (words.next()?, width),
                TypeKind::Pointer { space: 0, .. } => (words.next()?, 64),
                TypeKind::Float(FloatKind::Double) => {
                    (if has_floats { floats.next()? } else { words.next()? }, 64)
                }
                _ => return None,
            };
            Some(Passed {
                ty,
                scalars: vec![Scalar { ty, width, ..register.scalars[0] }],
                ..register.clone()
            })
        });
        fixed.iter().cloned().chain(variadic).collect()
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
