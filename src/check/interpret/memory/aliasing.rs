//! Promises that two accesses never meet: `noalias`, `!tbaa`, alias scopes and `!invariant.load`.
//!
//! LLVM may do anything to a program that breaks one, so such a run is never a witness. This is only
//! asked of the code before a step, and so a doubt counts as a breach.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::check::interpret::calls::promise::AliasTag;
use crate::check::interpret::{Choices, Eval, Interpreter, ObjectId, Pointer, undefined};
use crate::ir::{FieldValue, Inst, Module, NodeRef};

#[derive(Clone, PartialEq, Eq, Hash)]
struct Access {
    range: Range<u64>,
    is_write: bool,
    claim: Claim,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim {
    None,
    Invariant,
    Typed(NodeRef),
    InScopes(NodeRef),
    OutsideScopes(NodeRef),
    /// Made while a `noalias` parameter points to the object: through it, or not.
    During(AliasTag, bool),
}

#[derive(Default)]
pub struct AccessLog {
    seen: FxHashMap<ObjectId, IndexSet<Access>>,
    clashes: FxHashMap<(Claim, Claim), bool>,
}

impl Interpreter<'_> {
    pub fn log_access(
        &mut self,
        inst: &Inst,
        pointer: Pointer,
        id: ObjectId,
        range: Range<u64>,
        is_write: bool,
    ) -> Eval<()> {
        if !self.settings.is_careful || self.settings.choices == Choices::One {
            return Ok(());
        }
        let attached = inst.attachments.iter().filter_map(|it| match &*it.kind {
            "tbaa" => Some(Claim::Typed(it.node)),
            "alias.scope" => Some(Claim::InScopes(it.node)),
            "noalias" => Some(Claim::OutsideScopes(it.node)),
            "invariant.load" | "invariant.group" => Some(Claim::Invariant),
            _ => None,
        });
        let during = self
            .noalias_tags(id)
            .map(|tag| Claim::During(tag, self.tags.behind(pointer).any(|it| it.0 == tag)));
        let claims: Vec<Claim> = attached.chain(during).chain([Claim::None]).collect();

        let AccessLog { seen, clashes } = &mut self.accesses;
        let seen = seen.entry(id).or_default();
        for claim in claims {
            let access = Access { range: range.clone(), is_write, claim };
            if seen.contains(&access) {
                continue;
            }
            let mut rivals = seen.iter().filter(|it| {
                (is_write || it.is_write)
                    && it.range.start < range.end
                    && range.start < it.range.end
            });
            if rivals.any(|it| {
                *clashes
                    .entry((claim, it.claim))
                    .or_insert_with(|| clash(self.module, claim, it.claim))
            }) {
                return undefined("two accesses overlap that were promised not to");
            }
            seen.insert(access);
        }
        Ok(())
    }

    /// The `noalias` parameters that point to this object, in the functions that are running.
    pub fn noalias_tags(&self, id: ObjectId) -> impl Iterator<Item = AliasTag> + '_ {
        let open = self.contracts.iter().flat_map(|contract| contract.tags.iter().copied());
        open.filter(move |&tag| {
            self.tags.restrictions(tag).is_unaliased
                && self.tags.restrictions(tag).pointer.object == Some(id)
        })
    }
}

fn clash(module: &Module, a: Claim, b: Claim) -> bool {
    match (a, b) {
        (Claim::Invariant, _) | (_, Claim::Invariant) => true,
        (Claim::During(a, through_a), Claim::During(b, through_b)) => {
            a == b && through_a != through_b
        }
        (Claim::InScopes(a), Claim::OutsideScopes(b))
        | (Claim::OutsideScopes(a), Claim::InScopes(b)) => {
            let others = fields(module, b);
            fields(module, a).iter().any(|scope| others.contains(scope))
        }
        (Claim::Typed(a), Claim::Typed(b)) => {
            a != b && !may_hold(module, a, b) && !may_hold(module, b, a)
        }
        _ => false,
    }
}

fn fields(module: &Module, node: NodeRef) -> Vec<FieldValue> {
    module.node(node).into_iter().flat_map(|node| node.fields).map(|field| field.value).collect()
}

fn node_and_offset(node: &FieldValue, offset: Option<&FieldValue>) -> Option<(NodeRef, u64)> {
    match (node, offset) {
        (FieldValue::Node(node), Some(FieldValue::Const(offset))) => {
            Some((*node, offset.as_int()?.to_u64()?))
        }
        (FieldValue::Node(node), None) => Some((*node, 0)),
        _ => None,
    }
}

/// Whether following the type tree from the access tag `from`, into the field at its offset and then
/// up to more general types, arrives at what the tag `to` accesses.
fn may_hold(module: &Module, from: NodeRef, to: NodeRef) -> bool {
    let base = |tag| {
        let fields = fields(module, tag);
        node_and_offset(fields.first()?, fields.get(2))
    };
    let inward = |&(ty, offset): &(NodeRef, u64)| {
        let fields = fields(module, ty);
        let members =
            fields.get(1..)?.chunks(2).filter_map(|it| node_and_offset(&it[0], it.get(1)));
        members
            .rev()
            .find(|&(_, start)| start <= offset)
            .map(|(member, start)| (member, offset - start))
    };
    let Some(goal) = base(to) else { return false };
    std::iter::successors(base(from), inward).take(100).any(|reached| reached == goal)
}
