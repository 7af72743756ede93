//! Debug information. Each piece of a declared variable is declared as a fragment of it.

use super::pieces::Piece;
use crate::body::{InstId, Place, Symbol, Var};
use crate::ir::{Const, ConstKind, FieldValue, Inst, Ir, MetadataOperand, Module, NodeRef, Type};
use crate::passes::classic::mem2reg::debug::is_declaration;
use crate::walk::Editor;

/// How many typedefs and qualifiers are looked through for a size. Metadata may be cyclic.
const MAX_TYPE_DEPTH: usize = 32;

pub fn declare_pieces(
    edit: &mut Editor<Ir>,
    module: &Module,
    slot: InstId,
    pieces: &[Piece],
    slots: &[Option<InstId>],
) {
    for id in edit.debug_users(Var::Result(slot)).to_vec() {
        let old = Inst { spelling: None, ..edit.body()[id].clone() };
        if !is_declaration(&old) {
            continue;
        }
        // A slot may be larger than its variable, and a fragment must lie within that.
        let size = size_in_bits(module, &old).unwrap_or(0);
        for (piece, &slot) in pieces.iter().zip(slots) {
            let (start, end) =
                (piece.bytes.start.saturating_mul(8), piece.bytes.end.saturating_mul(8));
            let (Some(slot), true) = (slot, end <= size) else { continue };
            let mut new = Inst { described: [slot.into()].into(), ..old.clone() };
            if end - start < size {
                let text = format!("!DIExpression(DW_OP_LLVM_fragment, {start}, {})", end - start);
                let node = MetadataOperand::Node(NodeRef::Inline(Symbol::new(&text)));
                new.operands[2] = Const::of(Type::METADATA, ConstKind::Metadata(node)).into();
            }
            edit.insert(new, Place::Before(id));
        }
        edit.erase(id);
    }
}

/// The size of a declared variable, if it starts where its slot does.
fn size_in_bits(module: &Module, declaration: &Inst) -> Option<u64> {
    let node_at = |index: usize| match declaration.operands.get(index)?.constant()?.kind {
        ConstKind::Metadata(MetadataOperand::Node(node)) => module.node(node),
        _ => None,
    };
    if !node_at(2)?.fields.is_empty() {
        return None;
    }
    let mut node = node_at(1)?;
    for _ in 0..MAX_TYPE_DEPTH {
        match node.field("size").or(node.field("type")).or(node.field("baseType"))? {
            FieldValue::Other(bits) => return bits.parse().ok(),
            &FieldValue::Node(ty) => node = module.node(ty)?,
            _ => return None,
        }
    }
    None
}
