//! Debug information. A declaration gives a variable's address, and when it has none any more, a
//! debugger has to be told each value that it takes.

use super::variable::Variable;
use crate::body::{InstId, Place, Var};
use crate::ir::{ConstKind, DebugRecord, Field, FieldValue, Inst, Ir, MetadataOperand, Module, Op};
use crate::passes::new_call::declared;
use crate::walk::Editor;

/// Replaces each declaration by a description at every store and phi.
pub(super) fn describe_values(
    edit: &mut Editor<Ir>,
    module: &Module,
    variable: &Variable,
    phis: &[InstId],
) {
    for id in edit.debug_users(Var::Result(variable.alloca)).to_vec() {
        let f = edit.body();
        if !is_declaration(&f[id]) {
            continue;
        }
        if let Some(model) = as_description(module, &f[id]) {
            let stored = variable.stores().map(|it| (f[it].operands[0], Place::Before(it)));
            let merged = phis
                .iter()
                .filter_map(|&it| Some((it.into(), f.place_after_phis(f.block_of(it)?)?)));
            for (value, place) in stored.chain(merged).collect::<Vec<_>>() {
                edit.insert(Inst { described: [value].into(), ..model.clone() }, place);
            }
        }
        edit.erase(id);
    }
}

pub fn is_declaration(inst: &Inst) -> bool {
    inst.op == Op::DebugRecord(DebugRecord::Declare)
        || inst.callee_name().is_some_and(|name| &*name == "llvm.dbg.declare")
}

/// `None` if the declaration computes with the address, which makes no sense of a value.
fn as_description(module: &Module, declaration: &Inst) -> Option<Inst> {
    let kind_of = |index: usize| Some(&declaration.operands.get(index)?.constant()?.get().kind);
    let (
        ConstKind::Metadata(MetadataOperand::Value),
        &ConstKind::Metadata(MetadataOperand::Node(expression)),
    ) = (kind_of(0)?, kind_of(2)?)
    else {
        return None;
    };
    let is_fragment = |first: &Field| matches!(first.value, FieldValue::Other(word) if &*word == "DW_OP_LLVM_fragment");
    module.node(expression).filter(|it| it.fields.first().is_none_or(is_fragment))?;
    let mut description = Inst { spelling: None, ..declaration.clone() };
    match description.op.call_site() {
        Some(site) => {
            *description.operands.last_mut()? = declared(module, "llvm.dbg.value", site.ty)?.into();
        }
        None => description.op = Op::DebugRecord(DebugRecord::Value),
    }
    Some(description)
}
