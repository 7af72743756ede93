//! The parts of a module that do not refer to each other.

use rustc_hash::FxHashMap;

use super::{Kind, global_name, key, tokens};
use crate::body::Symbol;
use crate::ir::{Global, Module};

/// The spellings of the module's functions, in groups that share no function and no variable that
/// the module defines. Groups and their members are in the order of the module.
pub fn independent_groups(module: &Module) -> Vec<Vec<Symbol>> {
    let is_defined = |global: &Global| match global {
        Global::Function { definition, .. } => definition.is_some(),
        Global::Variable(variable) => variable.initializer.is_some(),
        _ => true,
    };
    let defined = |name: &str| {
        let (index, _, global) = module.globals.get_full(&Symbol::new(&key(name)[1..]))?;
        if is_defined(global) { Some(index) } else { None }
    };
    let mut parents = Vec::from_iter(0..module.globals.len());
    for text in module.entities.iter().map(|span| span.of(&module.source)) {
        let Some(own) = global_name(text).and_then(defined) else { continue };
        for other in tokens(text).filter(|it| it.0 == Kind::Global).filter_map(|it| defined(it.1)) {
            let (own, other) = (root(&mut parents, own), root(&mut parents, other));
            parents[other] = own;
        }
    }
    let (mut groups, mut places) = (Vec::<Vec<Symbol>>::new(), FxHashMap::default());
    for name in module.functions.iter().map(|it| it.header().name) {
        let Some(index) = module.globals.get_index_of(&name) else { continue };
        let place = *places.entry(root(&mut parents, index)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(name);
    }
    groups
}

/// The representative of a set in a union-find forest.
fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}
