//! Metadata. Most of it is debug information that nothing reads, so a node is parsed when asked for.

use std::fmt;

use super::{Const, Module, parse};
use crate::body::Symbol;

/// A metadata node, by its number or by its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum NodeRef {
    /// `!12`.
    Id(u32),
    /// A node or string that is written in place, by its spelling.
    Inline(Symbol),
}

/// `, !kind node` after an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Attachment {
    /// The kind of metadata, such as `tbaa`, without the `!`.
    pub kind: Symbol,
    pub node: NodeRef,
}

/// One level of a node: `!{…}`, or a specialised one such as `!DILocation(line: 3)`.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub fields: Vec<Field>,
    /// Whether it has an identity of its own, apart from what it holds.
    pub is_distinct: bool,
}

/// One operand of a metadata node, which has a name in a specialized node.
#[derive(Clone, Debug)]
pub struct Field {
    /// Only specialised nodes have names.
    pub name: Option<Symbol>,
    pub value: FieldValue,
}

/// What a field of a metadata node holds.
#[derive(Clone, PartialEq, Debug)]
pub enum FieldValue {
    Node(NodeRef),
    Const(Const),
    String(String),
    /// A number, `null`, a DWARF word or a union of flags, by its spelling.
    Other(Symbol),
}

impl Module {
    pub fn node(&self, node: NodeRef) -> Option<Node> {
        match node {
            NodeRef::Id(id) => parse::node(self, self.nodes.get(&id)?.of(&self.source)),
            NodeRef::Inline(text) => parse::node(self, &text),
        }
    }
}

impl Node {
    /// The field of a specialised node that has this name.
    pub fn field(&self, name: &str) -> Option<&FieldValue> {
        self.fields.iter().find(|it| it.name.is_some_and(|it| *it == *name)).map(|it| &it.value)
    }

    /// The fields that are constants, such as the bounds of a `!range`.
    pub fn constants(&self) -> impl Iterator<Item = Const> + '_ {
        self.fields.iter().filter_map(|field| match field.value {
            FieldValue::Const(constant) => Some(constant),
            _ => None,
        })
    }
}

impl fmt::Display for NodeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NodeRef::Id(id) => write!(f, "!{id}"),
            NodeRef::Inline(text) => f.write_str(text),
        }
    }
}
