//! What the attributes of a call and of its callee say, read once for all runs.

use std::rc::Rc;

use super::allocation::Allocator;
use super::promise::Promises;
use crate::body::Symbol;
use crate::check::interpret::{Choices, Program};
use crate::check::semantics::{self, Property, is_c_library, is_library};
use crate::ir::{AttrWord, Attrs, Effects, Inst, Intrinsic, Module, Signature};

/// What is worked out once about one call instruction and one callee that it reaches.
pub struct CallFacts {
    pub intrinsic: Option<Intrinsic>,
    /// Whether the callee has a name, and is called at its own type.
    pub is_declared: bool,
    pub has_wrong_convention: bool,
    /// For each argument, the promises of the call and those of the declaration.
    pub args: Vec<Rc<[Promises; 2]>>,
    /// Those of the metadata, the declaration and the call.
    pub result: [Promises; 3],
    /// What a result that the world draws should keep.
    pub drawn_result: Promises,
    pub effects: Effects,
    /// What the call alone promises, which binds a defined callee as its own attributes do.
    pub site_effects: Effects,
    pub never_returns: bool,
    pub must_progress: bool,
    pub never_frees: bool,
    pub never_synchronises: bool,
    pub makes_no_poison: bool,

    /// Whether LLVM may know more of the callee than its attributes say.
    pub is_known_to_llvm: bool,
    pub allocator: Allocator,
    /// Something on the declaration that could make a run undefined unnoticed.
    pub spoiler: Option<Property>,
}

impl CallFacts {
    pub fn of(program: &Program, inst: &Inst, callee: Option<Symbol>) -> CallFacts {
        let (module, site) = (program.side.module, inst.op.call_site());
        let declared = callee.and_then(|name| declaration(program, name));
        let declared = declared.filter(|it| site.is_some_and(|site| it.1.ty.agrees_with(site.ty)));
        let (home, signature) = (declared.map_or(module, |it| it.0), declared.map(|it| it.1));
        let (own, own_result) = site.map(|it| (it.attrs, it.result_attrs)).unwrap_or_default();
        let (theirs, their_result) =
            signature.map(|it| (it.attrs, it.result_attrs)).unwrap_or_default();
        let attrs = Attrs::new(&Vec::from_iter(
            module.expand_with_texts(own).chain(home.expand_with_texts(theirs)),
        ));

        let arg_attrs =
            site.iter().flat_map(|it| it.arg_attrs.iter().enumerate()).map(|(index, &own)| {
                [
                    own,
                    signature.and_then(|it| Some(it.params.get(index)?.attrs)).unwrap_or_default(),
                ]
            });
        let arg_attrs: Vec<[Attrs; 2]> = arg_attrs.collect();
        let mut effects = module.effects(inst);
        if site.is_some_and(|it| it.bundles.is_empty()) {
            // The module's own answer knows nothing of a callee behind a pointer.
            let promised = home.promised_effects(theirs);
            effects.memory &= promised.memory;
            effects.may_unwind &= promised.may_unwind;
            effects.may_not_return &= promised.may_not_return;
        }
        let says = |word: &str| attrs.list().iter().any(|it| &*it.text == word);
        let is_builtin = !attrs.has(AttrWord::NoBuiltin) || says("builtin");
        let is_from_library = is_builtin || program.is_linked;
        let name = callee.filter(|&it| is_from_library && module.definition(it).is_none());
        let result = Attrs::new(&[own_result.list(), their_result.list()].concat());
        let properties = signature.map(|it| semantics::of_header(home, it)).unwrap_or_default();
        CallFacts {
            intrinsic: inst.intrinsic(),
            is_declared: signature.is_some(),
            has_wrong_convention: signature.is_some()
                && their_result.convention() != own_result.convention(),
            args: arg_attrs
                .iter()
                .map(|lists| Rc::new(lists.map(|it| Promises::of(module, it))))
                .collect(),
            result: [
                Promises::of_metadata(module, inst),
                Promises::of(module, their_result),
                Promises::of(module, own_result),
            ],
            drawn_result: Promises::of(module, result),
            effects,
            site_effects: module.promised_effects(own),
            never_returns: attrs.has(AttrWord::NoReturn),
            must_progress: attrs.has(AttrWord::MustProgress),
            never_frees: attrs.has(AttrWord::NoFree),
            never_synchronises: says("nosync"),
            makes_no_poison: says("nocreateundeforpoison"),
            is_known_to_llvm: is_builtin
                && callee.is_some_and(|it| {
                    if module.definition(it).is_some() {
                        is_c_library(&it)
                    } else {
                        is_library(&it)
                    }
                }),
            allocator: Allocator::of(inst, name, attrs, &arg_attrs),
            spoiler: properties.into_iter().find(|it| it.meaning.spoils_witnesses()),
        }
    }
}

/// A callee's header, and the module whose attribute groups it names.
///
/// LLVM writes what it knows of a library function into the declaration. That was as true before.
fn declaration<'a>(program: &Program<'a>, name: Symbol) -> Option<(&'a Module, &'a Signature)> {
    let (module, own) = (program.side.module, program.side.function.header());
    if own.name == name {
        return Some((module, own));
    }
    let is_only_declared = [module, program.other].iter().all(|it| it.definition(name).is_none());
    match program.other.signature(name) {
        Some(later) if program.choices == Choices::All && is_only_declared && is_library(&name) => {
            Some((program.other, later))
        }
        _ => Some((module, module.signature(name)?)),
    }
}
