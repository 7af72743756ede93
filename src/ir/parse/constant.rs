//! Parsing constants.

use num_bigint::BigInt;

use super::instruction::Shape;
use super::{Kind, Parse, Parser, Reference};
use crate::body::{SourceError, Span, Symbol};
use crate::ir::name::{canonical, unquote};
use crate::ir::{
    Const, ConstExpr, ConstKind, Float, InRange, Int, Module, Name, Op, Type, TypeKind, Value,
};

/// Reading a decimal number takes time that grows with the square of its length.
const MAX_DIGITS: usize = 100_000;

/// Whether `word` starts a constant that is not an expression.
pub fn is_constant_word(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer")
        || matches!(word, "c" | "splat" | "blockaddress" | "asm")
        || matches!(word, "dso_local_equivalent" | "no_cfi" | "ptrauth")
}

impl Module {
    /// Reads constants with commas between them, such as `i8 3, ptr @g`. One that has its type at
    /// its place in `types` may leave that out.
    pub fn arguments(&self, text: &str, types: &[Type]) -> Result<Vec<Const>, SourceError> {
        let (mut parser, mut types) =
            (Parser::new(self, text, Span::from(0..text.len())), types.iter());
        let argument = |parser: &mut Parser| {
            let rest = Span { end: text.len() as u32, ..parser.span };
            // A vector or an aggregate starts as its type does, so only reading on tells them apart.
            let has_type = Parser::new(self, text, rest).ty().is_ok();
            match types.next() {
                Some(&ty) if !has_type => parser.constant(ty),
                None if !has_type => Err(SourceError::new(rest, "there are too many")),
                _ => parser.typed_constant(),
            }
        };
        // The text of the token at the end is empty.
        let constants = parser.list("", argument)?;
        match parser.unresolved.first() {
            Some(&(_, span)) => {
                Err(SourceError::new(span, format!("there is no {}", span.of(text))))
            }
            None => Ok(constants),
        }
    }
}

impl Parser<'_> {
    pub fn typed_constant(&mut self) -> Parse<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Type) -> Parse<Const> {
        let start = self.span;
        let constant = self.nested(|parser| parser.constant_for(ty))?;
        constant.filter(|constant| constant.ty.agrees_with(ty)).ok_or_else(|| {
            let (span, text) = (self.since(start), self.text_since(start));
            SourceError::new(span, format!("`{text:.40}` is not a constant of type `{ty}`"))
        })
    }

    /// `None` for a constant that cannot have type `ty`.
    fn constant_for(&mut self, ty: Type) -> Parse<Option<Const>> {
        let start = self.span;
        let pointer = |kind| if ty.is_pointer() { Some(Const::of(ty, kind)) } else { None };
        let holds_data = ty != Type::LABEL && ty != Type::METADATA;
        let is_hexadecimal_int = self.text.starts_with(['u', 's']);
        match self.kind {
            Kind::Int | Kind::Float if self.text.len() > MAX_DIGITS && !is_hexadecimal_int => {
                return Err(self.error(format!("this number has more than {MAX_DIGITS} digits")));
            }
            Kind::Int => return Ok(int_literal(self.advance(), ty)),
            Kind::Float => return Ok(self.float_literal(ty)),
            Kind::Global => return Ok(pointer(ConstKind::Global(self.global_name()?))),
            Kind::Open if self.text != "(" => return self.aggregate(ty),
            Kind::Word if is_constant_word(self.text) => {}
            Kind::Word if Shape::of(self.text).is_some() => return self.expression().map(Some),
            _ => return Err(self.expected("a value")),
        }
        Ok(match self.advance() {
            word @ ("true" | "false") => Some(Const::int(Int::bool(word == "true"))),
            "null" => pointer(ConstKind::Zero),
            "none" => Some(Const::zero(Type::TOKEN)),
            "undef" => {
                if holds_data {
                    Some(Const::undef(ty))
                } else {
                    None
                }
            }
            "poison" => {
                if holds_data {
                    Some(Const::poison(ty))
                } else {
                    None
                }
            }
            "zeroinitializer" => {
                if holds_data {
                    Some(Const::zero(ty))
                } else {
                    None
                }
            }
            "c" => {
                let bytes = unquote(self.take(Kind::String, "a string")?);
                let element = match *ty {
                    TypeKind::Array { element, .. } if *element == TypeKind::Byte(8) => element,
                    _ => Type::I8,
                };
                let array = TypeKind::Array { element, length: bytes.len() as u64 };
                Some(Const::of(Type::of(array), ConstKind::Bytes(bytes.into())))
            }
            "splat" => {
                let lane = self.parenthesised(Self::typed_constant)?;
                if ty.is_vector() {
                    Some(Const::splat(ty.with_scalar(lane.ty), lane))
                } else {
                    None
                }
            }
            "blockaddress" => pointer(self.parenthesised(Self::block_address)?),
            "asm" => pointer(self.inline_asm(start)?),
            word => {
                match word {
                    "ptrauth" => self.skip_brackets()?,
                    _ => _ = self.global_name()?,
                }
                pointer(ConstKind::Other(self.text_since(start)))
            }
        })
    }

    fn float_literal(&mut self, ty: Type) -> Option<Const> {
        let literal = self.advance();
        let (value, evidence) = Float::parse(ty.float_kind()?, literal)?;
        self.evidence |= evidence;
        Some(Const::float(value))
    }

    fn global_name(&mut self) -> Parse<Symbol> {
        let span = self.span;
        let name = canonical(&self.take(Kind::Global, "the name of a global")?[1..]);
        self.reference(Reference::Global(name), span);
        Ok(name)
    }

    fn block_address(&mut self) -> Parse<ConstKind> {
        let function = self.global_name()?;
        self.expect(",")?;
        let block = Name::parse(&self.take(Kind::Local, "the name of a block")?[1..]);
        Ok(ConstKind::BlockAddress { function, block })
    }

    fn inline_asm(&mut self, start: Span) -> Parse<ConstKind> {
        while self.kind == Kind::Word {
            self.advance();
        }
        self.take(Kind::String, "the assembly text")?;
        self.expect(",")?;
        self.take(Kind::String, "the constraints")?;
        Ok(ConstKind::InlineAsm(self.text_since(start)))
    }

    fn aggregate(&mut self, ty: Type) -> Parse<Option<Const>> {
        let open = self.advance();
        let is_packed = open == "<" && self.eat("{");
        let close = match open {
            "[" => "]",
            "<" if !is_packed => ">",
            _ => "}",
        };
        let members = self.list(close, Self::typed_constant)?;
        if is_packed {
            self.expect(">")?;
        }
        let all_are = |element: Type| members.iter().all(|member| member.ty.agrees_with(element));
        let fits = match (close, self.module.resolve(ty).get()) {
            ("]", &TypeKind::Array { element, length }) => {
                length == members.len() as u64 && all_are(element)
            }
            (">", _) => ty.lanes() == Some(members.len() as u32) && all_are(ty.scalar()),
            ("}", TypeKind::Struct { fields, packed }) => {
                let mut pairs = fields.iter().zip(&members);
                (*packed, fields.len()) == (is_packed, members.len())
                    && pairs.all(|(&field, member)| member.ty.agrees_with(field))
            }
            ("}", TypeKind::Named(_)) => self.excerpt.is_some(),
            _ => false,
        };
        Ok(if fits { Some(Const::aggregate(self.module, ty, members)) } else { None })
    }

    /// An operation on constants, such as `add (i8 1, i8 2)`.
    pub fn expression(&mut self) -> Parse<Const> {
        let start = self.span;
        let shape = Shape::of(self.text).ok_or_else(|| self.expected("a constant expression"))?;
        self.advance();
        let (flags, mut in_range) = (self.flags(), None);
        if self.eat("inrange") {
            self.expect("(")?;
            if let [low, high] = self.list(")", |parser| parser.require("an offset"))?[..] {
                in_range = Some(InRange::Bytes(low, high));
            }
        }
        let mut op = self.predicate(shape)?;
        self.expect("(")?;
        if let Op::GetElementPtr(source) = &mut op {
            *source = self.ty()?;
            self.expect(",")?;
        }
        let mut operands = Vec::new();
        while operands.is_empty() || self.eat_comma_before_operand() {
            if self.eat("inrange") {
                in_range = Some(InRange::Operand(operands.len()));
            }
            operands.push(self.typed_constant()?);
        }
        let typed: Vec<_> = operands.iter().map(|&it| (Value::Const(it), it.ty)).collect();
        let (op, ty) = self.finish_operation(op, &typed, start)?;
        self.expect(")")?;
        if let (Op::Cast(cast), &[(_, from)]) = (op, &typed[..])
            && let Err(expectation) = cast.check(from, ty)
        {
            let message = format!("`{cast}` needs {expectation}, but has {from}");
            return Err(SourceError::new(self.since(start), message));
        }
        let expr = ConstExpr { op, flags, operands: operands.into(), in_range };
        Ok(Const::of(ty, ConstKind::Expr(expr)))
    }
}

/// As in LLVM, a literal that is too large for its type loses its high bits.
fn int_literal(literal: &str, ty: Type) -> Option<Const> {
    match *ty {
        TypeKind::Int(width) => bits_of(literal, width).map(Const::int),
        TypeKind::Byte(width) => bits_of(literal, width).map(Const::byte),
        _ => None,
    }
}

fn bits_of(literal: &str, width: u32) -> Option<Int> {
    if let Ok(small) = literal.parse() {
        return Some(Int::signed(width, small));
    }
    let value = match literal.split_once("0x") {
        None => literal.parse().ok()?,
        Some((sign, digits)) => {
            let value = BigInt::parse_bytes(digits.as_bytes(), 16)?;
            // In the signed form, the highest bit that is set is the sign.
            let is_negative = sign == "s" && value.bits() > 0;
            if is_negative { &value - (BigInt::from(1) << value.bits()) } else { value }
        }
    };
    Some(Int::from_big(width, value))
}
