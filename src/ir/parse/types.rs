//! Parsing types.

use super::{Kind, MAX_NESTING, Parse, Parser, Reference};
use crate::body::{SourceError, Span};
use crate::ir::name::canonical;
use crate::ir::{FloatKind, MAX_INT_WIDTH, Type, TypeKind, VersionEvidence, plain_name};

/// Far more than any register holds, and few enough to fold and print lane by lane.
const MAX_LANES: u32 = 1 << 16;

/// An integer of up to this many bits takes no more memory than the instruction that has it.
const MAX_UNCHARGED_WIDTH: u32 = 1024;

pub fn is_type_word(word: &str) -> bool {
    matches!(
        word,
        "ptr" | "void" | "label" | "metadata" | "token" | "target" | "x86_mmx" | "x86_amx"
    ) || width(word).is_some()
        || word.parse::<FloatKind>().is_ok()
}

/// The number in `iN` or `bN`.
fn width(word: &str) -> Option<u64> {
    word.strip_prefix(['i', 'b'])?.parse().ok()
}

impl Parser<'_> {
    pub fn is_at_type(&self) -> bool {
        match self.kind {
            Kind::Word => is_type_word(self.text),
            Kind::Open => self.text != "(",
            kind => kind == Kind::Local,
        }
    }

    /// A type that a value can have.
    pub fn ty(&mut self) -> Parse<Type> {
        let start = self.span;
        let ty = self.any_type()?;
        if ty == Type::VOID || ty.signature().is_some() {
            return Err(SourceError::new(
                self.since(start),
                format!("no value can have type `{ty}`"),
            ));
        }
        Ok(ty)
    }

    /// Any value of a wide type may be folded to a constant, which is kept for good and printed.
    /// With the copies on the way, that comes to about a byte for each bit.
    fn charge_for(&self, ty: Type, span: Span) -> Parse<()> {
        match (&*ty, self.budget) {
            (&(TypeKind::Int(width) | TypeKind::Byte(width)), Some(budget))
                if width > MAX_UNCHARGED_WIDTH =>
            {
                budget.charge(width.into()).map_err(|over| {
                    SourceError::new(span, format!("so many wide integers would take {over}"))
                })
            }
            _ => Ok(()),
        }
    }

    /// Reads any type, even `void` or that of a function.
    pub fn any_type(&mut self) -> Parse<Type> {
        let start = self.span;
        let mut ty = self.nested(Self::base_type)?;
        self.charge_for(ty, start)?;
        for _ in self.depth..MAX_NESTING {
            ty = match self.text {
                "*" | "addrspace" => {
                    let space = self.address_space()?.unwrap_or(0);
                    self.expect("*")?;
                    self.module.pointer_to(ty, space)
                }
                "(" => self.nested(|parser| parser.function_type(ty))?,
                _ => return Ok(ty),
            };
        }
        Err(self.too_deep())
    }

    pub fn address_space(&mut self) -> Parse<Option<u32>> {
        if !self.eat("addrspace") {
            return Ok(None);
        }
        let space = self.parenthesised(|parser| {
            if parser.kind != Kind::String {
                return parser.require("an address space");
            }
            let space = parser.module.layout.named_space(&plain_name(parser.text));
            let space = space.ok_or_else(|| parser.expected("a name from the data layout"))?;
            parser.advance();
            Ok(space)
        });
        space.map(Some)
    }

    fn base_type(&mut self) -> Parse<Type> {
        if !self.is_at_type() {
            return Err(self.expected("a type"));
        }
        let start = self.span;
        Ok(Type::of(match self.advance() {
            "ptr" => TypeKind::Pointer { pointee: None, space: self.address_space()?.unwrap_or(0) },
            "void" => TypeKind::Void,
            "label" => TypeKind::Label,
            "metadata" => TypeKind::Metadata,
            "token" => TypeKind::Token,
            "{" => TypeKind::Struct { fields: self.list("}", Self::ty)?.into(), packed: false },
            "<" if self.eat("{") => {
                let fields = self.list("}", Self::ty)?.into();
                self.expect(">")?;
                TypeKind::Struct { fields, packed: true }
            }
            "<" => self.vector_type()?,
            "[" => {
                let length = self.require("an array length")?;
                TypeKind::Array { length, element: self.element_type("]")? }
            }
            word if let Some(width) = width(word) => match u32::try_from(width) {
                Ok(width @ 1..=MAX_INT_WIDTH) if word.starts_with('b') => {
                    self.evidence |= VersionEvidence::LLVM_23_SYNTAX;
                    TypeKind::Byte(width)
                }
                Ok(width @ 1..=MAX_INT_WIDTH) => TypeKind::Int(width),
                _ => {
                    let what = if word.starts_with('b') { "a byte type" } else { "an integer" };
                    let message = format!("{what} has from 1 to {MAX_INT_WIDTH} bits");
                    return Err(SourceError::new(start, message));
                }
            },
            word if let Ok(kind) = word.parse() => TypeKind::Float(kind),
            word if let Some(name) = word.strip_prefix('%') => {
                let name = canonical(name);
                match self.module.type_aliases.get(&name) {
                    Some(&aliased) => return Ok(aliased),
                    None => self.reference(Reference::Type(name), start),
                }
                TypeKind::Named(name)
            }
            word => {
                if word == "target" {
                    self.skip_brackets()?;
                }
                TypeKind::Target(self.text_since(start))
            }
        }))
    }

    fn vector_type(&mut self) -> Parse<TypeKind> {
        let (start, scalable) = (self.span, self.eat("vscale"));
        if scalable {
            self.expect("x")?;
        }
        let lanes = self.require::<std::num::NonZeroU32>("a vector length")?.get();
        let element = self.element_type(">")?;
        let bits = u64::from(lanes) * u64::from(element.lane_width().unwrap_or(1));
        match *element {
            _ if lanes > MAX_LANES || bits > MAX_INT_WIDTH.into() => Err(SourceError::new(
                self.since(start),
                format!("a vector has at most {MAX_LANES} lanes and {MAX_INT_WIDTH} bits"),
            )),
            TypeKind::Int(_)
            | TypeKind::Byte(_)
            | TypeKind::Float(_)
            | TypeKind::Pointer { .. }
            | TypeKind::Target(_) => Ok(TypeKind::Vector { element, lanes, scalable }),
            _ => Err(SourceError::new(
                self.since(start),
                format!("a vector cannot hold `{element}`"),
            )),
        }
    }

    fn element_type(&mut self, close: &str) -> Parse<Type> {
        self.expect("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Ok(element)
    }

    fn function_type(&mut self, result: Type) -> Parse<Type> {
        self.expect("(")?;
        let (params, variadic) = self.variadic_list(Self::ty)?;
        Ok(Type::function(result, params, variadic))
    }

    /// A list up to `)`, and whether it ends in `...`.
    pub fn variadic_list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parse<T>,
    ) -> Parse<(Vec<T>, bool)> {
        let items = self.list(")", |parser| match parser.eat("...") {
            true if parser.text != ")" => Err(parser.expected("`)`")),
            true => Ok(None),
            false => item(parser).map(Some),
        })?;
        let variadic = matches!(items.last(), Some(None));
        Ok((items.into_iter().flatten().collect(), variadic))
    }
}
