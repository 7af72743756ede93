//! Text to IR, for what LLVM 13 to 23 print and accept.
//!
//! The parser checks what it needs to build the module: syntax, names, and that each value is used
//! at its own type. Whether the result makes sense is the verifier's question.

mod attributes;
mod bare;
mod call;
mod constant;
mod demangled;
mod dump;
mod entity;
mod function;
mod instruction;
mod line;
mod metadata;
mod module;
mod type_size;
mod types;

use std::sync::Arc;

use logos::Logos;

pub use bare::complete;
pub(super) use constant::is_constant_word;
pub use dump::defined_name;
pub(super) use instruction::is_opcode;
pub use line::LineReader;
pub(super) use metadata::node;
pub(super) use types::is_type_word;

use super::lexer::Kind;
use super::{Module, VersionEvidence};
use crate::body::{MemoryBudget, Snippet, SourceError, Span, Symbol};

/// How deep types, constants and metadata may nest. Real code stays under twenty.
pub const MAX_NESTING: usize = 200;

type Parse<T> = Result<T, SourceError>;

/// Something that is named in one place and defined in another, maybe later.
#[derive(Clone, Copy)]
enum Reference {
    Type(Symbol),
    Global(Symbol),
    Node(u32),
}

/// A cursor over tokens, with one token of look-ahead.
struct Parser<'a> {
    /// As much of the module as has been read.
    module: &'a Module,
    source: &'a str,
    /// The source, where it is one function that is no part of `module`.
    excerpt: Option<&'a Arc<str>>,
    lexer: logos::Lexer<'a, Kind>,
    kind: Kind,
    text: &'a str,
    span: Span,
    /// Where the token before this one ends.
    consumed: u32,
    depth: usize,
    /// What the module did not have when it was mentioned.
    unresolved: Vec<(Reference, Span)>,
    evidence: VersionEvidence,
    /// What very wide integer types are charged to.
    budget: Option<&'a MemoryBudget>,
}

impl<'a> Parser<'a> {
    /// Reads `within` of `source`.
    fn new(module: &'a Module, source: &'a str, within: Span) -> Self {
        let mut lexer = Kind::lexer(&source[..within.end as usize]);
        lexer.bump(within.start as usize);
        let span = Span { end: within.start, ..within };
        let (kind, text, unresolved) = (Kind::End, "", Vec::new());
        let mut parser = Parser {
            module,
            source,
            excerpt: None,
            lexer,
            kind,
            text,
            span,
            consumed: 0,
            depth: 0,
            unresolved,
            evidence: VersionEvidence::empty(),
            budget: None,
        };
        parser.advance();
        parser
    }

    /// Moves on, and returns the text of the token that was passed.
    fn advance(&mut self) -> &'a str {
        self.consumed = self.span.end;
        self.kind = loop {
            match self.lexer.next() {
                Some(Ok(Kind::Comment)) => {}
                Some(kind) => break kind.unwrap_or(Kind::Stray),
                None => break Kind::End,
            }
        };
        let is_end = self.kind == Kind::End;
        self.span = if is_end {
            Span { start: self.consumed, ..self.span }
        } else {
            self.lexer.span().into()
        };
        std::mem::replace(&mut self.text, if is_end { "" } else { self.lexer.slice() })
    }

    /// The text of the token after this one.
    fn peek(&self) -> &'a str {
        let mut ahead = self.lexer.clone();
        while ahead.next() == Some(Ok(Kind::Comment)) {}
        ahead.slice()
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.text == text;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Parse<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn take(&mut self, kind: Kind, what: &str) -> Parse<&'a str> {
        if self.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    /// Takes the token if it reads as a `T`: a number, or one of an enum's keywords.
    fn read<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.text.parse().ok().inspect(|_| _ = self.advance())
    }

    fn require<T: std::str::FromStr>(&mut self, what: &str) -> Parse<T> {
        self.read().ok_or_else(|| self.expected(what))
    }

    /// The number in a token such as `#3` or `!12`.
    fn id(&mut self) -> Parse<u32> {
        let id = self.text[1..].parse().map_err(|_| self.error("this number is too large"))?;
        self.advance();
        Ok(id)
    }

    fn parenthesised<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.expect("(")?;
        let result = inside(self)?;
        self.expect(")")?;
        Ok(result)
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parse<T>,
    ) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Guards recursion, so that no input can overflow the stack.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    fn too_deep(&self) -> SourceError {
        self.error(format!("this is nested more than {MAX_NESTING} levels deep"))
    }

    /// Passes over a bracket and all that it holds, taking note of the names inside.
    fn skip_brackets(&mut self) -> Parse<()> {
        let mut depth = 0usize;
        loop {
            match self.kind {
                Kind::Open => depth += 1,
                Kind::Close if depth > 0 => depth -= 1,
                _ if depth == 0 => return Err(self.expected("an opening bracket")),
                Kind::End | Kind::Stray => return Err(self.expected("a closing bracket")),
                Kind::MetadataId => {
                    self.node_id()?;
                    continue;
                }
                _ => {}
            }
            self.advance();
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: Span) -> Span {
        Span { start: start.start, end: self.consumed }
    }

    fn text_since(&self, start: Span) -> Symbol {
        Symbol::new(self.since(start).of(self.source))
    }

    fn snippet(&self, span: Span) -> Snippet {
        Snippet::new(self.excerpt.unwrap_or(&self.module.source), span)
    }

    fn is_on_a_new_line(&self) -> bool {
        Span { start: self.consumed, end: self.span.start }.of(self.source).contains('\n')
    }

    fn reference(&mut self, reference: Reference, span: Span) {
        if !self.module.defines(reference) {
            self.unresolved.push((reference, span));
        }
    }

    fn error(&self, message: impl Into<String>) -> SourceError {
        SourceError::new(self.span, message)
    }

    #[cold]
    fn expected(&self, what: &str) -> SourceError {
        match self.kind {
            Kind::End => self.error(format!("expected {what}, but the file ends here")),
            Kind::Stray if self.text.contains('"') => {
                let start = Span { end: self.span.start + 1, ..self.span };
                SourceError::new(start, "this string has no closing quote")
            }
            _ => self.error(format!("expected {what}, found `{:.40}`", self.text)),
        }
    }
}

impl Module {
    fn defines(&self, reference: Reference) -> bool {
        match reference {
            Reference::Type(name) => self.types.contains_key(&name),
            Reference::Global(name) => self.globals.contains_key(&name),
            Reference::Node(id) => self.nodes.contains_key(&id),
        }
    }
}
