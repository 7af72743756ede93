//! Which of a module's functions, globals and settings differ on the two sides of a step.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::references::{address_observed, address_taken};
use crate::body::Symbol;
use crate::check::correspondence::{Translator, have_identical_bodies};
use crate::check::semantics::{self, Contract, Property};
use crate::check::{Pair, Side};
use crate::ir::{AttrKind, Global, Linkage, Module, Variable};

/// The attributes that say that nobody tells a symbol by its address.
pub const UNNAMED: [&str; 2] = ["local_unnamed_addr", "unnamed_addr"];

/// How two modules differ, by the names in the module before.
#[derive(Default)]
pub struct Changes {
    /// The functions whose definitions differ, or are gone.
    pub functions: FxHashSet<Symbol>,
    /// The variables and aliases that both sides have, but differently.
    pub data: FxHashSet<Symbol>,
    /// The functions that are no longer the same to a caller, whatever their bodies do.
    pub interfaces: FxHashSet<Symbol>,
    /// The declarations and variables that differ, but only for the better.
    pub refined: FxHashSet<Symbol>,
    /// Whether the target or the layout of some type differs, so that any code may mean another thing.
    pub has_other_target: bool,
    /// The internal functions that are only ever called by name.
    pub private_callees: FxHashSet<Symbol>,
}

pub fn pair<'a>(before: &'a Module, after: &'a Module, name: Symbol) -> Option<Pair<'a>> {
    let side = |module: &'a Module| Some(Side { module, function: module.definition(name)? });
    Some(Pair { before: side(before)?, after: side(after)? })
}

impl Changes {
    pub fn between(before: &Module, after: &Module) -> Changes {
        let private_callees = private_callees(before, after);
        let mut changes =
            Changes { has_other_target: !has_same_target(before, after), ..Changes::default() };
        let mut translator = Translator::new(before, after, &private_callees);
        let observed = LazyCell::new(|| address_observed(after));
        for (&name, old) in &before.globals {
            let Some(new) = after.globals.get(&name) else {
                changes.functions.extend(before.definition(name).map(|_| name));
                continue;
            };
            let [promised, mut wanted] =
                [(before, old), (after, new)].map(|it| Contract(semantics::of_global(it.0, it.1)));
            let is_alike = promised.admits(&wanted) && wanted.admits(&promised);
            if let Some(pair) = pair(before, after, name) {
                if changes.has_other_target
                    || !is_alike
                    || !pair.has_one_type()
                    || !have_identical_bodies(pair, &mut translator)
                {
                    changes.functions.insert(name);
                }
                let is_agreed =
                    |it: &Property| it.name == "convention" && private_callees.contains(&name);
                let is_for_callers = |it: &Property| it.name != "personality" && !is_agreed(it);
                if !pair.has_one_type() || promised.changed_settings(&wanted).any(is_for_callers) {
                    changes.interfaces.insert(name);
                }
                continue;
            }
            if !is_alike && !observed.contains(&name) {
                wanted.0.retain(|it| !UNNAMED.contains(&it.name));
            }
            let is_kept = match (old, new) {
                (
                    Global::Function { signature: a, definition },
                    Global::Function { signature: b, definition: None },
                ) => {
                    changes.functions.extend(definition.map(|_| name));
                    // Such a body was only a copy of the one that the declaration stands for.
                    wanted
                        .0
                        .extend(promised.0.iter().filter(|it| it.name == "available_externally"));
                    a.ty.agrees_with(b.ty) && promised.admits(&wanted)
                }
                (Global::Variable(a), Global::Variable(b)) => {
                    (a.ty, a.is_constant, a.initializer)
                        == (b.ty, b.is_constant, b.initializer.map(|it| translator.constant(it)))
                        && keeps_alignment(before, a, b)
                        && without_alignment(promised).admits(&without_alignment(wanted))
                }
                (Global::Alias { target: a, .. }, Global::Alias { target: b, .. })
                | (Global::IFunc { resolver: a }, Global::IFunc { resolver: b }) => {
                    a == b && promised.admits(&wanted)
                }
                _ => false,
            };
            match (is_kept, old) {
                (true, _) if is_alike => {}
                (true, _) => _ = changes.refined.insert(name),
                (false, Global::Function { .. }) => _ = changes.interfaces.insert(name),
                (false, _) => _ = changes.data.insert(name),
            }
        }
        Changes { private_callees, ..changes }
    }
}

fn private_callees(before: &Module, after: &Module) -> FxHashSet<Symbol> {
    let is_local = |module: &Module, name| {
        module
            .signature(name)
            .and_then(|it| it.result_attrs.linkage())
            .is_some_and(Linkage::is_local)
    };
    let names = before.functions.iter().map(|it| it.header().name);
    let mut names: FxHashSet<_> =
        names.filter(|&it| is_local(before, it) && is_local(after, it)).collect();
    // This is asked only about conventions, and takes a pass over both modules.
    let convention =
        |module: &Module, name| module.signature(name).map(|it| it.result_attrs.convention());
    names.retain(|&it| convention(before, it) != convention(after, it));
    if !names.is_empty() {
        let taken = [before, after].map(address_taken);
        names.retain(|it| !taken.iter().any(|taken| taken.contains(it)));
    }
    names
}

/// opt fills in the parts of a triple that are left out, so only the first is compared.
pub fn has_same_architecture(before: &Module, after: &Module) -> bool {
    let [old, new] =
        [before, after].map(|it| it.triple.as_deref().and_then(|it| it.split('-').next()));
    old.zip(new).is_none_or(|(old, new)| old == new)
}

fn has_same_target(before: &Module, after: &Module) -> bool {
    has_same_architecture(before, after)
        && before.layout == after.layout
        && before.types.iter().all(|(name, body)| after.types.get(name).is_none_or(|it| it == body))
}

/// A module may align its own variable better, but has no say in one that is defined elsewhere.
fn keeps_alignment(module: &Module, old: &Variable, new: &Variable) -> bool {
    let natural = module.layout_of(old.ty).map(|it| it.align);
    let [was, is] = [old, new].map(|it| it.attrs.align().or(natural));
    was == is || was < is && old.initial_value().is_some()
}

fn without_alignment(mut contract: Contract) -> Contract {
    contract.0.retain(|it| !matches!(it.attr.kind, AttrKind::Align(_)));
    contract
}
