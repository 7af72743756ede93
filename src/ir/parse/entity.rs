//! Parsing one thing at the top level of a module.

use std::sync::Arc;

use super::{Kind, Parse, Parser};
use crate::body::{SourceError, Span, Symbol};
use crate::ir::name::canonical;
use crate::ir::{
    Attrs, DataLayout, Global, Linkage, Signature, Type, TypeKind, Variable, VersionEvidence,
    plain_name,
};

/// An alias is replaced by what it stands for, so each one could double the length of the last.
const MAX_ALIAS_LENGTH: usize = 1000;

/// One parsed item of a module's top level.
pub enum Entity {
    Triple(String),
    Layout(DataLayout),
    Struct(Symbol, Option<Type>),
    TypeAlias(Symbol, Type),
    Global(Symbol, Global),
    Definition(Signature),
    Group(u32, Attrs),
    Node(u32, Span),
    UseOrder,
    /// Something that only has to be printed back.
    Other,
}

impl Parser<'_> {
    pub fn entity(&mut self) -> Parse<Entity> {
        match (self.kind, self.text) {
            (_, "define") => self.signature().map(Entity::Definition),
            (_, "declare") => {
                let signature = Arc::new(self.signature()?);
                Ok(Entity::Global(signature.name, Global::Function { signature, definition: None }))
            }
            (Kind::Global, _) => {
                let name = canonical(&self.assigned()?[1..]);
                Ok(Entity::Global(name, self.global()?))
            }
            (Kind::Local, _) => self.type_definition(),
            (Kind::MetadataId, _) => {
                let id = self.id()?;
                self.expect("=")?;
                let start = self.span;
                self.skip_node()?;
                self.evidence |= VersionEvidence::in_node(self.since(start).of(self.source));
                Ok(Entity::Node(id, self.since(start)))
            }
            (_, "attributes") => self.group(),
            (_, "target") => self.target(),
            (_, "uselistorder" | "uselistorder_bb") => {
                while !(self.advance() == "," && self.text == "{" || self.kind == Kind::End) {}
                self.skip_brackets().map(|()| Entity::UseOrder)
            }
            _ => self.skip_entity().map(|()| Entity::Other),
        }
    }

    /// The token before an `=`.
    fn assigned(&mut self) -> Parse<&str> {
        let name = self.advance();
        self.expect("=").map(|()| name)
    }

    fn skip_entity(&mut self) -> Parse<()> {
        match (self.kind, self.text) {
            (Kind::MetadataName, _) => self.assigned().map(drop).and_then(|()| self.skip_node()),
            (Kind::Comdat, _) => {
                self.assigned()?;
                self.expect("comdat")?;
                self.take(Kind::Word, "a selection kind such as `any`").map(drop)
            }
            (Kind::Summary, _) => {
                self.assigned()?;
                self.take(Kind::Label, "the kind of a summary entry")?;
                if self.read::<u64>().is_some() { Ok(()) } else { self.skip_brackets() }
            }
            (_, "source_filename") => {
                self.assigned()?;
                self.take(Kind::String, "a file name").map(drop)
            }
            (_, "module") => self.module_asm(),
            _ => Err(self.expected("LLVM IR, such as `define`, `declare` or a global")),
        }
    }

    /// From LLVM 23 on, one `module asm` has a string for each line, and may name a processor.
    fn module_asm(&mut self) -> Parse<()> {
        self.advance();
        self.expect("asm")?;
        if self.text == "(" {
            self.skip_brackets()?;
            self.evidence |= VersionEvidence::LLVM_23_SYNTAX;
        }
        self.take(Kind::String, "assembly text")?;
        while self.kind == Kind::String {
            self.advance();
            self.evidence |= VersionEvidence::LLVM_23_SYNTAX;
        }
        Ok(())
    }

    fn target(&mut self) -> Parse<Entity> {
        self.advance();
        if !matches!(self.text, "triple" | "datalayout") {
            return Err(self.expected("`triple` or `datalayout`"));
        }
        let is_triple = self.assigned()? == "triple";
        let span = self.span;
        let text = plain_name(self.take(Kind::String, "a string")?);
        if is_triple {
            return Ok(Entity::Triple(text.into_owned()));
        }
        // LLVM takes an empty layout for none, and so infers one.
        if text.is_empty() {
            return Ok(Entity::Other);
        }
        let unreadable =
            |spec| SourceError::new(span, format!("`{spec}` is not part of a data layout"));
        DataLayout::parse(&text).map(Entity::Layout).map_err(unreadable)
    }

    fn group(&mut self) -> Parse<Entity> {
        self.advance();
        if self.kind != Kind::Group {
            return Err(self.expected("a number such as `#0`"));
        }
        let id = self.id()?;
        self.expect("=")?;
        self.expect("{")?;
        let attrs = self.attrs()?;
        self.expect("}").map(|()| Entity::Group(id, attrs))
    }

    fn type_definition(&mut self) -> Parse<Entity> {
        let name = canonical(&self.assigned()?[1..]);
        self.expect("type")?;
        if self.eat("opaque") {
            return Ok(Entity::Struct(name, None));
        }
        let (start, ty) = (self.span, self.any_type()?);
        match *ty {
            TypeKind::Struct { .. } => Ok(Entity::Struct(name, Some(ty))),
            _ if ty.to_string().len() <= MAX_ALIAS_LENGTH => Ok(Entity::TypeAlias(name, ty)),
            _ => {
                let message = format!("%{name} stands for more than {MAX_ALIAS_LENGTH} characters");
                Err(SourceError::new(self.since(start), message))
            }
        }
    }

    fn global(&mut self) -> Parse<Global> {
        let attrs = self.attrs()?;
        if !matches!(self.text, "global" | "constant" | "alias" | "ifunc") {
            return Err(self.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        let (kind, ty) = (self.advance(), self.any_type()?);
        let is_declared = matches!(attrs.linkage(), Some(Linkage::External | Linkage::ExternWeak));
        let value = match kind {
            "alias" | "ifunc" => {
                self.expect(",")?;
                Some(if self.is_at_type() { self.typed_constant()? } else { self.expression()? })
            }
            _ if is_declared => None,
            _ => Some(self.constant(ty)?),
        };
        let (mut attrs, mut attachments) = (attrs.list().to_vec(), Vec::new());
        loop {
            attrs.extend(self.trailing_attrs()?.list());
            if !self.eat(",") {
                break;
            } else if self.kind == Kind::MetadataName {
                attachments.push(self.attachment()?);
            } else {
                attrs.extend(self.attrs()?.list());
            }
        }
        let attrs = Attrs::new(&attrs);
        Ok(match (kind, value) {
            ("ifunc", Some(resolver)) => Global::IFunc { resolver },
            ("alias", Some(target)) => Global::Alias { ty, attrs, target },
            (_, initializer) => Global::Variable(Variable {
                ty,
                attrs,
                is_constant: kind == "constant",
                initializer,
                attachments,
            }),
        })
    }
}
