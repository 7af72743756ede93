//! Parsing a module: first everything but the function bodies, then those, in parallel.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Kind, Mention, Parse, Parser};
use crate::body::{SourceError, Span, Symbol};
use crate::ir::lexer::lex;
use crate::ir::name::canonical;
use crate::ir::{
    Attrs, DataLayout, Dialect, Global, Linkage, Module, Signature, Type, TypeKind, Variable,
    plain_name,
};

/// One thing at the top level of a module.
enum Entity {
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

impl Module {
    pub fn parse(source: Arc<str>) -> Result<Module, SourceError> {
        let span = Span::from(0..source.len());
        Module::parse_within(source, span)
    }

    /// Parses a module that is part of a larger text.
    pub fn parse_within(source: Arc<str>, span: Span) -> Result<Module, SourceError> {
        let dialect = dialect_of(span.of(&source));
        let mut reader = Reader {
            module: Module { source: source.clone(), span, dialect, ..Module::default() },
            ..Reader::default()
        };
        let mut rest = span;
        while let Some(end) = reader.read_entity(&source, rest)? {
            rest.start = end;
        }
        reader.read_bodies(&source)?;
        reader.resolve()
    }
}

/// A file that has both kinds of pointer is for an LLVM that reads them all as `ptr`.
pub(super) fn dialect_of(text: &str) -> Dialect {
    let mut has_star = false;
    let has_ptr = lex(text).any(|(_, range)| {
        has_star |= &text[range.clone()] == "*";
        &text[range] == "ptr"
    });
    let splats = memchr::memmem::find(text.as_bytes(), b" splat (").is_some();
    Dialect { typed_pointers: has_star && !has_ptr, splats }
}

#[derive(Default)]
struct Reader {
    module: Module,
    has_layout: bool,
    /// The number that the next global without a name gets.
    next_number: u32,
    bodies: Vec<(Arc<Signature>, Span)>,
    unresolved: Vec<(Mention, Span)>,
}

impl Reader {
    /// Reads the first entity in `rest` and says where it ends.
    fn read_entity(&mut self, source: &str, rest: Span) -> Parse<Option<u32>> {
        let mut parser = Parser::new(&self.module, source, rest);
        if parser.kind == Kind::End {
            return Ok(None);
        }
        let start = parser.span;
        let entity = parser.entity().map_err(|error| self.earliest(source, error))?;
        let mut span = parser.since(start);
        self.unresolved.append(&mut parser.unresolved);

        let global = match &entity {
            Entity::Definition(Signature { name, .. }) | Entity::Global(name, _) => Some(*name),
            _ => None,
        };
        let module = &mut self.module;
        let is_new = match entity {
            Entity::Struct(name, body) => {
                module.has_numbered_types |= name.parse::<u32>().is_ok();
                module.types.insert(name, body).is_none()
            }
            Entity::TypeAlias(name, ty) => module.type_aliases.insert(name, ty).is_none(),
            Entity::Node(id, text) => module.nodes.insert(id, text).is_none(),
            Entity::Global(name, global) => self.add_global(name, global),
            Entity::Definition(signature) => {
                let body = Span { start: span.end, ..rest };
                span.end = body_end(source, body);
                let (signature, definition) = (Arc::new(signature), Some(self.bodies.len()));
                self.bodies.push((signature.clone(), body));
                self.add_global(signature.name, Global::Function { signature, definition })
            }
            other => {
                self.add_setting(other, span);
                true
            }
        };
        if !is_new {
            let name = global.map_or(start.of(source).to_owned(), |name| format!("@{name}"));
            return Err(SourceError::new(start, format!("{name} is defined twice")));
        }
        Ok(Some(span.end))
    }

    fn add_global(&mut self, mut name: Symbol, global: Global) -> bool {
        if &*name == "\"\"" {
            name = Symbol::new(&self.next_number.to_string());
        }
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = number.saturating_add(1);
        }
        self.module.globals.insert(name, global).is_none()
    }

    fn add_setting(&mut self, entity: Entity, span: Span) {
        let module = &mut self.module;
        match entity {
            Entity::Triple(triple) => {
                if !self.has_layout {
                    module.layout = DataLayout::for_triple(&triple);
                }
                module.triple = Some(triple);
            }
            Entity::Layout(layout) => (module.layout, self.has_layout) = (layout, true),
            Entity::Group(id, attrs) => {
                let known = module.groups.entry(id).or_default();
                *known = Attrs::new(&[known.list(), attrs.list()].concat());
            }
            Entity::UseOrder => module.use_orders.push(span),
            _ => {}
        }
    }

    /// A stray brace in a body makes the rest of it look like top-level text. The mistake that the
    /// user wants to hear of is then the one in the body.
    fn earliest(&self, source: &str, error: SourceError) -> SourceError {
        let in_last_body = self.bodies.last().and_then(|(signature, body)| {
            Parser::new(&self.module, source, *body).body(signature).err()
        });
        in_last_body.unwrap_or(error)
    }

    fn read_bodies(&mut self, source: &str) -> Parse<()> {
        let parse = |(signature, body): &(Arc<Signature>, Span)| {
            let mut parser = Parser::new(&self.module, source, *body);
            parser.body(signature).map(|function| (function, parser.unresolved))
        };
        let parsed: Vec<_> = self.bodies.par_iter().map(parse).collect();
        for result in parsed {
            let (function, unresolved) = result?;
            self.module.functions.push(function);
            self.unresolved.extend(unresolved);
        }
        Ok(())
    }

    fn resolve(mut self) -> Parse<Module> {
        self.unresolved.retain(|&(mention, _)| !self.module.defines(mention));
        self.unresolved.sort_by_key(|(_, span)| span.start);
        for (mention, span) in self.unresolved {
            let missing = match mention {
                Mention::Global(name) if name.starts_with("llvm.") => {
                    self.module.undeclared.insert(name);
                    continue;
                }
                Mention::Global(name) => format!("@{name}"),
                Mention::Type(name) => format!("type %{name}"),
                Mention::Node(id) => format!("metadata !{id}"),
            };
            return Err(SourceError::new(span, format!("this file does not define {missing}")));
        }
        Ok(self.module)
    }
}

/// Where the body that starts `rest` ends. Counting braces is several times faster than lexing,
/// and it is the only part of reading a body that cannot be done in parallel.
fn body_end(source: &str, rest: Span) -> u32 {
    let text = rest.of(source).as_bytes();
    let past = |from: usize, end: &[u8]| {
        let found = if let [byte] = end {
            memchr::memchr(*byte, &text[from..])
        } else {
            memchr::memmem::find(&text[from..], end)
        };
        found.map_or(text.len(), |at| from + at + end.len())
    };
    let (mut at, mut depth) = (0, 1);
    while depth > 0 && at < text.len() {
        at += 1;
        match text[at - 1] {
            b'{' => depth += 1,
            b'}' => depth -= 1,
            b'"' => at = past(at, b"\""),
            b';' => at = past(at, b"\n"),
            b'/' => at = past(at, b"*/"),
            _ => {}
        }
    }
    rest.start + at as u32
}

impl Parser<'_> {
    fn entity(&mut self) -> Parse<Entity> {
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
            (_, "module") => {
                self.advance();
                self.expect("asm")?;
                self.take(Kind::String, "assembly text").map(drop)
            }
            _ => Err(self.expected("LLVM IR, such as `define`, `declare` or a global")),
        }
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
        let ty = self.any_type()?;
        Ok(match *ty {
            TypeKind::Struct { .. } => Entity::Struct(name, Some(ty)),
            _ => Entity::TypeAlias(name, ty),
        })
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
            _ => (!is_declared).then(|| self.constant(ty)).transpose()?,
        };
        let mut attrs = attrs.list().to_vec();
        loop {
            attrs.extend(self.trailing_attrs()?.list());
            if !self.eat(",") {
                break;
            } else if self.kind == Kind::MetadataName {
                self.attachment()?;
            } else {
                attrs.extend(self.attrs()?.list());
            }
        }
        let attrs = Attrs::new(&attrs);
        Ok(match (kind, value) {
            ("ifunc", _) => Global::IFunc,
            ("alias", Some(target)) => Global::Alias { ty, attrs, target },
            (_, initializer) => Global::Variable(Variable {
                ty,
                attrs,
                is_constant: kind == "constant",
                initializer,
            }),
        })
    }
}
