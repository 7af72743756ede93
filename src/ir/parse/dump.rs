//! One function as LLVM dumps it, without the module around it.

use std::sync::Arc;

use super::{Kind, Parse, Parser};
use crate::body::{MemoryBudget, Snippet, Span, Symbol};
use crate::ir::lexer::lex;
use crate::ir::{Dialect, Function, Module, Signature, plain_name};

/// The name of the function that a `define` line is for.
pub fn defined_name(line: &str) -> Option<Symbol> {
    let (_, name) = lex(line).find(|(kind, _)| *kind == Kind::Global)?;
    Some(Symbol::new(&plain_name(&line[name][1..])))
}

impl Function {
    /// The result is for display only. Its `#N` and `!N` lead nowhere, and where `context` lacks a
    /// struct, values that come out of one have the wrong type, though their text is right.
    pub fn parse_dump(text: &Arc<str>, context: &Module) -> Parse<Function> {
        let budget = MemoryBudget::default();
        let (mut parser, signature) = Parser::of_excerpt(text, context)?;
        parser.budget = Some(&budget);
        let mut function = parser.body(&signature)?;
        function.set_dialect(signature.dialect.with(parser.evidence));
        Ok(function)
    }
}

impl<'a> Parser<'a> {
    /// Reads as far as the `{`.
    pub fn of_excerpt(text: &'a Arc<str>, context: &'a Module) -> Parse<(Self, Signature)> {
        let mut parser = Parser::new(context, text, Span::from(0..text.len()));
        parser.excerpt = Some(text);
        let mut signature = parser.signature()?;
        signature.dialect = Dialect::of_text(text);
        // The comment above says which attributes the function has.
        signature.text = Snippet::new(text, Span { start: 0, ..signature.text.span });
        Ok((parser, signature))
    }
}
