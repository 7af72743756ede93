//! Parsing attributes. Any word that cannot be something else is one, so new ones need no change.

use smallvec::SmallVec;

use super::{Kind, Parse, Parser, is_constant_word, is_opcode, is_type_word};
use crate::body::Symbol;
use crate::ir::{Attr, AttrKind, AttrWord, Attrs, MemoryEffects, VersionEvidence, plain_name};

/// Words that end a list of attributes, besides types, constants and opcodes.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "to", "prefix", "prologue", "personality", "global", "constant", "alias", "ifunc", "define",
    "declare", "attributes", "source_filename", "module", "uselistorder", "uselistorder_bb",
];

/// The calling conventions whose names do not end in `cc` start in one of these ways.
const CONVENTIONS: &[&str] =
    &["spir_", "ptx_", "amdgpu_", "aarch64_", "riscv_", "intel_ocl", "hhvm", "cheriot_"];

/// The attributes that no release before LLVM 23 reads.
const LLVM_23_ATTRIBUTES: &[&str] =
    &["denormal_fpenv", "flatten", "noipa", "nooutline", "prefalign"];

/// The names that `nofpclass` takes, with their bits in the mask of `llvm.is.fpclass`.
#[rustfmt::skip]
const FLOAT_CLASSES: &[(&str, u16)] = &[
    ("snan", 1), ("qnan", 2), ("ninf", 4), ("nnorm", 8), ("nsub", 16), ("nzero", 32), ("pzero", 64),
    ("psub", 128), ("pnorm", 256), ("pinf", 512),
    ("nan", 3), ("inf", 516), ("norm", 264), ("sub", 144), ("zero", 96), ("all", 1023),
];

impl Parser<'_> {
    pub fn attrs(&mut self) -> Parse<Attrs> {
        self.attrs_while(|_| true)
    }

    /// After a call, an unknown word on the next line is more likely a misspelt instruction.
    pub fn trailing_attrs(&mut self) -> Parse<Attrs> {
        self.attrs_while(|parser| {
            parser.kind != Kind::Word
                || !parser.is_on_a_new_line()
                || parser.text.parse::<AttrWord>().is_ok()
        })
    }

    fn attrs_while(&mut self, wanted: impl Fn(&Self) -> bool) -> Parse<Attrs> {
        let mut attrs = SmallVec::<[Attr; 4]>::new();
        while self.is_at_attr() && wanted(self) {
            let start = self.span;
            let kind = self.attr_kind()?;
            attrs.push(Attr { kind, text: self.text_since(start) });
        }
        Ok(Attrs::new(&attrs))
    }

    fn is_at_attr(&self) -> bool {
        let word = self.text;
        match self.kind {
            Kind::Group | Kind::String => true,
            Kind::Word => {
                !(is_type_word(word)
                    || is_constant_word(word)
                    || is_opcode(word)
                    || RESERVED.contains(&word))
            }
            _ => false,
        }
    }

    fn attr_kind(&mut self) -> Parse<AttrKind> {
        if self.kind == Kind::Group {
            return self.id().map(AttrKind::Group);
        }
        if let Some(space) = self.address_space()? {
            return Ok(AttrKind::AddressSpace(space));
        }
        let bytes = |parser: &mut Self| parser.parenthesised(|it| it.require("a number of bytes"));
        Ok(match self.advance() {
            key if key.starts_with('"') => {
                let value = if self.eat("=") { self.take(Kind::String, "a string")? } else { "" };
                let plain = |quoted| Symbol::new(&plain_name(quoted));
                AttrKind::String { key: plain(key), value: plain(value) }
            }
            word if let Ok(word) = word.parse() => AttrKind::Word(word),
            word if let Ok(linkage) = word.parse() => AttrKind::Linkage(linkage),
            "align" if self.text == "(" => AttrKind::Align(self.parenthesised(Self::alignment)?),
            "align" => {
                self.eat("=");
                AttrKind::Align(self.alignment()?)
            }
            "dereferenceable" => AttrKind::Dereferenceable(bytes(self)?),
            "dereferenceable_or_null" => AttrKind::DereferenceableOrNull(bytes(self)?),
            "range" => self.parenthesised(Self::range)?,
            "nofpclass" => AttrKind::NoFpClass(self.parenthesised(Self::float_classes)?),
            "memory" => AttrKind::Memory(self.memory_effects()?),
            "byval" if self.text == "(" => AttrKind::ByVal(Some(self.parenthesised(Self::ty)?)),
            "byval" => AttrKind::ByVal(None),
            "cc" => self.require("a number").map(|_: u32| AttrKind::Convention)?,
            word => self.other_attr(word)?,
        })
    }

    fn other_attr(&mut self, word: &str) -> Parse<AttrKind> {
        let start = self.span;
        if LLVM_23_ATTRIBUTES.contains(&word) {
            self.evidence |= VersionEvidence::LLVM_23_SYNTAX;
        }
        if self.text == "(" {
            self.skip_brackets()?;
        } else if word == "alignstack" && self.eat("=") {
            self.alignment()?;
        }
        let is_numbered = word.strip_prefix("cc").is_some_and(|it| it.parse::<u32>().is_ok());
        Ok(if word == "captures" && self.since(start).of(self.source) == "(none)" {
            AttrKind::Word(AttrWord::NoCapture)
        } else if is_numbered
            || word.ends_with("cc")
            || CONVENTIONS.iter().any(|it| word.starts_with(it))
        {
            AttrKind::Convention
        } else {
            AttrKind::Other
        })
    }

    pub fn alignment(&mut self) -> Parse<u64> {
        match self.text.parse::<u64>() {
            Ok(bytes) if !bytes.is_power_of_two() => {
                Err(self.error("an alignment is a power of two"))
            }
            _ => self.require("an alignment"),
        }
    }

    fn range(&mut self) -> Parse<AttrKind> {
        let ty = self.ty()?;
        let low = self.constant(ty)?;
        self.expect(",")?;
        Ok(AttrKind::Range { low, high: self.constant(ty)? })
    }

    fn float_classes(&mut self) -> Parse<u16> {
        let mut mask = self.read().unwrap_or(0);
        while let Some((_, bits)) = FLOAT_CLASSES.iter().find(|(name, _)| self.eat(name)) {
            mask |= bits;
        }
        Ok(mask)
    }

    fn memory_effects(&mut self) -> Parse<MemoryEffects> {
        let mut effects = MemoryEffects::empty();
        self.expect("(")?;
        self.list(")", |parser| {
            let place = if parser.kind == Kind::Label { parser.advance() } else { "" };
            let access = match parser.text {
                "none" => MemoryEffects::empty(),
                "read" => MemoryEffects::READ,
                "write" => MemoryEffects::WRITE,
                "readwrite" => MemoryEffects::all(),
                _ => return Err(parser.expected("`none`, `read`, `write` or `readwrite`")),
            };
            parser.advance();
            let only = |place: MemoryEffects| (effects - place) | (access & place);
            effects = match place {
                "" => access,
                "argmem:" => only(MemoryEffects::ARGUMENTS),
                "inaccessiblemem:" => only(MemoryEffects::HIDDEN),
                // Finer kinds, such as `errnomem`, can only widen what may happen elsewhere.
                "errnomem:" => effects | (access & MemoryEffects::OTHER),
                _ => effects | (access & MemoryEffects::HIDDEN),
            };
            Ok(())
        })?;
        Ok(effects)
    }
}
