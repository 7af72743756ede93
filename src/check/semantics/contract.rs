//! Comparing the attributes that two versions of a function, global or call carry.

use super::{Meaning, Position, Property, attrs_at, of_attrs, of_inst};
use crate::ir::{AttrKind, AttrWord, Inst, Linkage, Module, Signature};

/// All that one side promises and requires.
#[derive(Default)]
pub struct Contract(pub Vec<Property>);

impl Contract {
    /// What has to stay as it is, and does not.
    pub fn changed_settings<'a>(
        &'a self,
        after: &'a Contract,
    ) -> impl Iterator<Item = &'a Property> {
        let lost = self.0.iter().filter(|old| !after.0.iter().any(|new| keeps(old, new)));
        let gained = after.0.iter().filter(|new| !self.0.iter().any(|old| keeps(old, new)));
        lost.chain(gained).filter(|it| it.meaning.must_stay())
    }

    /// What `after` promises that does not follow from this.
    pub fn new_promises<'a>(&'a self, after: &'a Contract) -> impl Iterator<Item = &'a Property> {
        let promises = after.0.iter().filter(|it| !it.meaning.must_stay());
        promises.filter(|new| !self.0.iter().any(|old| implies(old, new)))
    }

    /// Whether code under `after` is defined, and does the same, wherever it is under this.
    pub fn admits(&self, after: &Contract) -> bool {
        self.changed_settings(after).chain(self.new_promises(after)).next().is_none()
    }

    /// The first change that a prover cannot answer for, if it models only attributes of values.
    pub fn beyond_values<'a>(&'a self, after: &'a Contract) -> Option<&'a Property> {
        let promises = self.new_promises(after).filter(|it| it.meaning != Meaning::Value);
        self.changed_settings(after).chain(promises).next()
    }
}

/// The attributes of a call and of its callee.
pub fn call_contract(module: &Module, inst: &Inst) -> Contract {
    let params = (0..inst.args().len()).map(Position::Param);
    let positions = [Position::Function, Position::Result].into_iter().chain(params);
    let lists =
        positions.flat_map(|position| attrs_at(module, inst, position).map(|it| (position, it)));
    Contract(lists.flat_map(|(position, attrs)| of_attrs(module, position, attrs)).collect())
}

/// What the call itself says, with the promises of its callee but not the callee's settings. A
/// setting has to be on the call, whatever the callee has.
pub fn site_contract(module: &Module, inst: &Inst) -> Contract {
    let mut all = call_contract(module, inst).0;
    all.retain(|it| !it.meaning.must_stay());
    all.extend(of_inst(module, inst).into_iter().filter(|it| it.meaning.must_stay()));
    Contract(all)
}

/// In words, why a call from outside that suits the header `before` is undefined for `after`.
pub fn broken_convention(before: &Signature, after: &Signature) -> Option<String> {
    let is_local = |it: &Signature| it.result_attrs.linkage().is_some_and(Linkage::is_local);
    if is_local(before) || is_local(after) {
        return None;
    } else if before.result_attrs.convention() != after.result_attrs.convention() {
        return Some("it is called with its old calling convention".into());
    }
    [AttrWord::SignExt, AttrWord::ZeroExt].into_iter().find_map(|word| {
        let mut params = before.params.iter().zip(&after.params);
        if before.result_attrs.has(word) && !after.result_attrs.has(word) {
            return Some(format!("its callers count on a `{word}` result"));
        }
        let index = params.position(|(old, new)| new.attrs.has(word) && !old.attrs.has(word))?;
        Some(format!("its callers do not pass argument {} as `{word}`", index + 1))
    })
}

fn keeps(old: &Property, new: &Property) -> bool {
    let is_alike = match (old.attr.kind, new.attr.kind) {
        (AttrKind::Align(old), AttrKind::Align(new)) => old == new,
        _ => old.attr.text == new.attr.text,
    };
    old.position == new.position && is_alike
}

fn implies(old: &Property, new: &Property) -> bool {
    use AttrKind::*;
    let follows = match (old.attr.kind, new.attr.kind) {
        (Dereferenceable(old), Dereferenceable(new) | DereferenceableOrNull(new))
        | (DereferenceableOrNull(old), DereferenceableOrNull(new))
        | (Align(old), Align(new)) => old >= new,
        (Dereferenceable(_) | DereferenceableOrNull(_), Word(AttrWord::NoUndef)) => true,
        (Word(AttrWord::WillReturn), Word(AttrWord::MustProgress)) => true,
        (Word(AttrWord::UnnamedAddr), _) if new.name == "local_unnamed_addr" => true,
        (Word(old), Word(new)) => old == new,
        _ => old.namespace == new.namespace && old.attr.text == new.attr.text,
    };
    old.position == new.position && follows
}
