//! Debug locations. A copy keeps its line in the callee, and also says at which call it was inlined.

use std::fmt::Write;

use crate::body::Symbol;
use crate::ir::{Attachment, Const, ConstKind, FieldValue, Function, Inst, MetadataOperand};
use crate::ir::{Module, NodeRef, Type};

/// How long a chain of `inlinedAt` is followed. Metadata may be cyclic.
const MAX_DEPTH: usize = 64;

/// The place of `call`, which is line 0 where a function with debug information gives it none.
pub fn location_of(caller: &Function, call: &Inst) -> Option<NodeRef> {
    call.attachment("dbg").or_else(|| {
        let scope = caller.header().attachments.iter().find(|it| &*it.kind == "dbg")?.node;
        Some(NodeRef::Inline(Symbol::new(&format!("!DILocation(line: 0, scope: {scope})"))))
    })
}

/// Gives `copy`, which has lost its location, one under that of the `call`.
pub fn locate(module: &Module, copy: &mut Inst, original: &Inst, call: NodeRef) {
    let nested = |own: Option<NodeRef>| own.and_then(|it| inlined_at(module, it, call, MAX_DEPTH));
    if !copy.is_debug_record() {
        let node = nested(original.attachment("dbg")).unwrap_or(call);
        let location = Attachment { kind: Symbol::new("dbg"), node };
        copy.attachments = [&[location], &copy.attachments[..]].concat().into();
    } else if let Some(last) = copy.operands.last_mut() {
        let own = last.constant().and_then(|it| match it.kind {
            ConstKind::Metadata(MetadataOperand::Node(node)) => Some(node),
            _ => None,
        });
        let node = MetadataOperand::Node(nested(own).unwrap_or(call));
        *last = Const::of(Type::METADATA, ConstKind::Metadata(node)).into();
    }
}

/// A new node is written in place, because a pass cannot add numbered ones to the module.
fn inlined_at(module: &Module, own: NodeRef, call: NodeRef, depth: usize) -> Option<NodeRef> {
    let (node, mut text) = (module.node(own)?, "!DILocation(".to_owned());
    for name in ["line", "column"] {
        if let Some(FieldValue::Other(number)) = node.field(name) {
            _ = write!(text, "{name}: {number}, ");
        }
    }
    let FieldValue::Node(scope) = node.field("scope")? else { return None };
    let outer = match node.field("inlinedAt") {
        Some(&FieldValue::Node(outer)) => inlined_at(module, outer, call, depth.checked_sub(1)?)?,
        _ => call,
    };
    Some(NodeRef::Inline(Symbol::new(&format!("{text}scope: {scope}, inlinedAt: {outer})"))))
}
