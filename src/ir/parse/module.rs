//! Parsing a module: first everything but the function bodies, then those, in parallel.

use std::sync::Arc;

use rayon::prelude::*;

use super::bare::UNKNOWN_LAYOUT;
use super::entity::Entity;
use super::type_size::TypeSizes;
use super::{Kind, Parse, Parser, Reference};
use crate::body::{MemoryBudget, SourceError, Span, Symbol};
use crate::ir::{Attrs, DataLayout, Dialect, Global, Module, Signature, Type, VersionEvidence};

impl Module {
    pub fn parse(source: Arc<str>) -> Result<Module, SourceError> {
        let span = Span::from(0..source.len());
        Module::parse_within(source, span)
    }

    /// The type that `text` spells, such as the argument of `sret`.
    pub fn parse_type(&self, text: &str) -> Option<Type> {
        Parser::new(self, text, Span::from(0..text.len())).ty().ok()
    }

    /// Parses all but the bodies of functions, and checks no references. The module is only fit to
    /// take an extract from.
    pub fn parse_outline(source: Arc<str>) -> Result<Module, SourceError> {
        let span = Span::from(0..source.len());
        Ok(Reader::of_entities(Module { source, span, ..Module::default() })?.module)
    }

    /// Parses a module that is part of a larger text.
    pub fn parse_within(source: Arc<str>, span: Span) -> Result<Module, SourceError> {
        let (module, unresolved) = read(Module { source, span, ..Module::default() })?;
        let Some(&(reference, span)) = unresolved.first() else { return Ok(module) };
        let missing = match reference {
            Reference::Global(name) => format!("@{name}"),
            Reference::Type(name) => format!("type %{name}"),
            Reference::Node(id) => format!("metadata !{id}"),
        };
        Err(SourceError::new(span, format!("this file does not define {missing}")))
    }
}

/// Parses a part of a module, and says what it mentions of the rest.
pub(super) fn parse_part(source: Arc<str>) -> Parse<(Module, Vec<(Reference, Span)>)> {
    let span = Span::from(0..source.len());
    read(Module { source, span, lacks_layouts: true, ..Module::default() })
}

/// Fills `module` from its source. Also gives what is mentioned and not defined, in order.
fn read(module: Module) -> Parse<(Module, Vec<(Reference, Span)>)> {
    let (source, mut reader) = (module.source.clone(), Reader::of_entities(module)?);
    reader.check_structs()?;
    reader.read_bodies(&source)?;
    reader.resolve();
    reader.choose_dialect();
    reader.share_headers();
    Ok((reader.module, reader.unresolved))
}

#[derive(Default)]
struct Reader {
    module: Module,
    has_layout: bool,
    /// The number that the next global without a name gets.
    next_number: u32,
    /// The named structs, each with the place of its name.
    structs: Vec<(Type, Span)>,
    bodies: Vec<(Arc<Signature>, Span)>,
    unresolved: Vec<(Reference, Span)>,
    evidence: VersionEvidence,
    budget: MemoryBudget,
}

impl Reader {
    /// Reads the top level of `module`'s source, and passes over the bodies of functions.
    fn of_entities(mut module: Module) -> Parse<Reader> {
        let (source, mut rest) = (module.source.clone(), module.span);
        module.dialect = Dialect::of_text(rest.of(&source));
        let mut reader = Reader { module, ..Reader::default() };
        while let Some(end) = reader.read_entity(&source, rest)? {
            rest.start = end;
        }
        Ok(reader)
    }

    /// Reads the first entity in `rest` and says where it ends.
    fn read_entity(&mut self, source: &str, rest: Span) -> Parse<Option<u32>> {
        let mut parser = Parser::new(&self.module, source, rest);
        parser.budget = Some(&self.budget);
        if parser.kind == Kind::End {
            return Ok(None);
        }
        let start = parser.span;
        let entity = parser.entity().map_err(|error| self.earliest(source, error))?;
        let mut span = parser.since(start);
        self.unresolved.append(&mut parser.unresolved);
        self.evidence |= parser.evidence;

        let global = match &entity {
            Entity::Definition(Signature { name, .. }) | Entity::Global(name, _) => Some(*name),
            _ => None,
        };
        let is_node = matches!(entity, Entity::Node(..));
        let module = &mut self.module;
        let is_new = match entity {
            Entity::Struct(name, body) => {
                module.has_numbered_types |= name.parse::<u32>().is_ok();
                module.lacks_layouts |= source[span.end as usize..].starts_with(UNKNOWN_LAYOUT);
                self.structs.extend(body.map(|ty| (ty, start)));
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
        if !is_node {
            self.module.entities.push(span);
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
            Entity::Other => module.directives.push(span),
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
            parser.budget = Some(&self.budget);
            parser.body(signature).map(|function| (function, parser.unresolved, parser.evidence))
        };
        let parsed: Vec<_> = self.bodies.par_iter().map(parse).collect();
        self.module.functions.reserve_exact(parsed.len());
        for result in parsed {
            let (function, unresolved, evidence) = result?;
            self.module.functions.push(function);
            self.unresolved.extend(unresolved);
            self.evidence |= evidence;
        }
        Ok(())
    }

    /// Any one line may show which release wrote the module, and every function is then printed in
    /// that release's style.
    fn choose_dialect(&mut self) {
        let dialect = self.module.dialect.with(self.evidence);
        self.module.dialect = dialect;
        self.module.functions.iter_mut().for_each(|function| function.set_dialect(dialect));
    }

    /// Lets each defined global share the header of its function, in place of the copy that was
    /// read before the body.
    fn share_headers(&mut self) {
        self.bodies.clear();
        for global in self.module.globals.values_mut() {
            if let Global::Function { signature, definition: Some(index) } = global {
                *signature = self.module.functions[*index].header().clone();
            }
        }
    }

    fn check_structs(&self) -> Parse<()> {
        let mut sizes = TypeSizes::new(&self.module);
        self.structs.iter().try_for_each(|&(ty, name)| {
            let blame = |fault| format!("{} {fault}", name.of(&self.module.source));
            sizes.check(ty).map_err(|fault| SourceError::new(name, blame(fault)))
        })
    }

    fn resolve(&mut self) {
        self.unresolved.retain(|&(reference, _)| match reference {
            _ if self.module.defines(reference) => false,
            Reference::Global(name) if name.starts_with("llvm.") => {
                self.module.undeclared.insert(name);
                false
            }
            _ => true,
        });
        self.unresolved.sort_by_key(|(_, span)| span.start);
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
        // One search takes three bytes at most. The window keeps the first from running far ahead.
        let window = &text[at..text.len().min(at + 256)];
        let last = memchr::memchr3(b'}', b'"', b';', window).unwrap_or(window.len() - 1);
        at += memchr::memchr2(b'{', b'/', &window[..last]).unwrap_or(last) + 1;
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
