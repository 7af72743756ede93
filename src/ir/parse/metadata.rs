//! Parsing metadata: passing over it as the module is read, and opening a node on demand.

use super::{Kind, Parse, Parser, Reference};
use crate::body::{Span, Symbol};
use crate::ir::{Attachment, Field, FieldValue, Module, Node, NodeRef, plain_name};

/// Opens the node that `text` spells.
pub fn node(module: &Module, text: &str) -> Option<Node> {
    let mut parser = Parser::new(module, text, Span::from(0..text.len()));
    let is_distinct = parser.eat("distinct");
    parser.advance();
    let close = if parser.advance() == "{" { "}" } else { ")" };
    parser.list(close, Parser::field).ok().map(|fields| Node { fields, is_distinct })
}

impl Parser<'_> {
    pub fn is_at_node(&self) -> bool {
        self.text.starts_with('!') || self.text == "distinct"
    }

    pub fn node_id(&mut self) -> Parse<u32> {
        let span = self.span;
        let id = self.id()?;
        self.reference(Reference::Node(id), span);
        Ok(id)
    }

    pub fn node_ref(&mut self) -> Parse<NodeRef> {
        if self.kind == Kind::MetadataId {
            return self.node_id().map(NodeRef::Id);
        }
        let start = self.span;
        self.skip_node()?;
        Ok(NodeRef::Inline(self.text_since(start)))
    }

    /// Passes over a node or string that is written in place.
    pub fn skip_node(&mut self) -> Parse<()> {
        self.eat("distinct");
        if self.kind != Kind::MetadataName && self.text != "!" {
            return Err(self.expected("metadata"));
        }
        if self.advance() == "!" && self.kind == Kind::String {
            self.advance();
            return Ok(());
        }
        self.skip_brackets()
    }

    /// `!kind node`.
    pub fn attachment(&mut self) -> Parse<Attachment> {
        let kind = Symbol::new(&self.take(Kind::MetadataName, "metadata such as `!dbg`")?[1..]);
        Ok(Attachment { kind, node: self.node_ref()? })
    }

    fn field(&mut self) -> Parse<Field> {
        let label = if self.kind == Kind::Label { Some(self.advance()) } else { None };
        let name = label.map(|label| Symbol::new(label.trim_end_matches(':')));
        if self.text == "!" && self.peek().starts_with('"') {
            self.advance();
        }
        let start = self.span;
        let value = if self.kind == Kind::String {
            FieldValue::String(plain_name(self.advance()).into_owned())
        } else if self.is_at_node() {
            FieldValue::Node(self.node_ref()?)
        } else if self.is_at_type() {
            FieldValue::Const(self.typed_constant()?)
        } else {
            while !matches!(self.kind, Kind::Close | Kind::End) && self.text != "," {
                self.advance();
            }
            FieldValue::Other(self.text_since(start))
        };
        Ok(Field { name, value })
    }
}
