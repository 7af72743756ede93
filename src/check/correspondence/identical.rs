//! Whether two functions are the same code, although their names and numbers may differ.

use rustc_hash::FxHashMap;

use super::Translator;
use crate::check::Pair;
use crate::ir::{Function, Value};

/// Whether the two bodies are the same code. Debug information and all else that has no bearing on
/// meaning does not count. Nor do the headers.
pub fn have_identical_bodies(pair: Pair, translator: &mut Translator) -> bool {
    let (old, new) = (pair.before.function, pair.after.function);
    let Some(counterparts) = by_position(old, new) else { return false };
    let is_same = |id| {
        let partner = counterparts.get(&Value::Inst(id)).and_then(|&it| old.def(it));
        partner.is_some_and(|partner| translator.is_same_inst(partner, &new[id], &counterparts))
    };
    new.insts().filter(|&id| !new[id].is_debug_info()).all(is_same)
        && translator.keeps_block_addresses(pair, &counterparts)
}

/// If the two functions have the same operations in the same places: for each block and instruction
/// of `new`, the one in its place in `old`.
pub fn by_position(old: &Function, new: &Function) -> Option<FxHashMap<Value, Value>> {
    let (old_items, new_items) = (items(old), items(new));
    let is_alike = |(&a, &b): (&Value, &Value)| {
        old.def(a).map(|it| it.op.mnemonic()) == new.def(b).map(|it| it.op.mnemonic())
    };
    let is_same_shape =
        old_items.len() == new_items.len() && old_items.iter().zip(&new_items).all(is_alike);
    if is_same_shape { Some(new_items.into_iter().zip(old_items).collect()) } else { None }
}

/// Each block, followed by its instructions.
fn items(function: &Function) -> Vec<Value> {
    let of_block = |block| {
        let insts = function.insts_of(block).filter(|&id| !function[id].is_debug_info());
        [Value::Block(block)].into_iter().chain(insts.map(Value::Inst))
    };
    function.blocks().flat_map(of_block).collect()
}
