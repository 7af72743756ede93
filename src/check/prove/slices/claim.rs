//! What a changed instruction has to show.

use super::kinds::is_about_value;
use crate::body::{BlockId, InstId};
use crate::check::claim::Step;
use crate::check::semantics::{self, Contract, Position, Property, promises_no_more};
use crate::ir::{Attr, Attrs, Inst, Op, Type, Value};

/// One thing that has to hold for a changed instruction to be right.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Claim {
    Operand(Operands),
    /// A pure instruction gives a refinement of what it gave.
    Result(InstId),
    /// A `br` or `switch` goes where it went.
    Branch(InstId),
    /// A pure instruction has no undefined behaviour that the code before did not have.
    Safe(InstId),
}

/// `new` refines `old`, each under the attributes that its user puts on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operands {
    pub old: Value,
    pub new: Value,
    /// A cast of the code after, to be applied to `new` first.
    pub cast: Option<InstId>,
    pub attrs: (Attrs, Attrs),
}

impl Operands {
    pub fn new(old: Value, new: Value) -> Self {
        Operands { old, new, cast: None, attrs: Default::default() }
    }
}

/// Where in the code before a claim has to hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Point {
    Before(InstId),
    Edge { from: BlockId, to: BlockId },
}

impl Step<'_> {
    /// If an instruction is the same operation on both sides: its operands, in pairs.
    pub(super) fn operand_pairs(&self, id: InstId) -> Option<Vec<(Operands, Point)>> {
        let (old, new) = (&self.before[id], &self.after[id]);
        let is_alike = old.ty == new.ty
            && old.operands.len() == new.operands.len()
            && old.described == new.described
            && promises_no_more(old, new)
            && self.is_same_operation(old, new);
        if !is_alike {
            return None;
        }
        if old.op == Op::Phi {
            return self.incoming_pairs(id, |nth, from| nth_incoming(new, nth, from));
        }
        let attrs = |inst: &Inst, at: usize| {
            let all = inst.op.call_site().and_then(|site| site.arg_attrs.get(at).copied());
            select(all.unwrap_or_default(), is_about_value)
        };
        let mut pairs = Vec::new();
        for (at, (&a, &b)) in old.operands.iter().zip(&new.operands).enumerate() {
            let types = (self.before.type_of(a), self.after.type_of(b));
            let attrs = (attrs(old, at), attrs(new, at));
            // Most users put nothing on an operand, and so share their claim with the others.
            let attrs = if attrs.0 == attrs.1 { Default::default() } else { attrs };
            match a.block() {
                _ if !types.0.agrees_with(types.1) => return None,
                Some(_) if a != b => return None,
                // Metadata, such as a rounding mode, is no value that a slice could compare.
                None if types.0 == Type::METADATA && a != b => return None,
                Some(_) => {}
                None => pairs.push((Operands { attrs, ..Operands::new(a, b) }, Point::Before(id))),
            }
        }
        Some(pairs)
    }

    /// What a phi of the code before gets along each edge that can be taken, paired with `new`.
    pub(super) fn incoming_pairs(
        &self,
        phi: InstId,
        new: impl Fn(usize, BlockId) -> Option<Value>,
    ) -> Option<Vec<(Operands, Point)>> {
        let to = self.before.block_of(phi)?;
        let edges = self.before[phi]
            .incoming()
            .enumerate()
            .filter(|(_, it)| self.flow.is_taken(self.before, it.1, to));
        edges
            .map(|(nth, (old, from))| {
                Some((Operands::new(old, new(nth, from)?), Point::Edge { from, to }))
            })
            .collect()
    }

    fn is_same_operation(&self, old: &Inst, new: &Inst) -> bool {
        match (old.op, new.op) {
            (a, b) if a == b => true,
            (Op::Call(a), Op::Call(b)) | (Op::Invoke(a), Op::Invoke(b)) => {
                let [promised, wanted] =
                    [old, new].map(|it| Contract(semantics::of_inst(self.module, it)));
                // What is promised of an argument's value is part of the claim about that operand.
                let is_claimed = |it: &Property| {
                    matches!(it.position, Position::Param(_)) && is_about_value(&it.attr)
                };
                (a.ty, &a.bundles) == (b.ty, &b.bundles)
                    && semantics::keeps_tail(self.after, old, new)
                    && promised.changed_settings(&wanted).next().is_none()
                    && promised.new_promises(&wanted).all(is_claimed)
            }
            (Op::Load(a), Op::Load(b)) | (Op::Store(a), Op::Store(b)) => {
                let known = old.operands.last().map(|&address| self.alignment_of(address));
                a.atomic == b.atomic && b.align.is_some() && b.align <= a.align.max(known)
            }
            _ => false,
        }
    }
}

/// What a phi gets from `from`, which is likely its `nth` entry. Searching a wide phi for each of
/// its entries would take quadratic time.
pub fn nth_incoming(phi: &Inst, nth: usize, from: BlockId) -> Option<Value> {
    match phi.operands.get(2 * nth..2 * nth + 2) {
        Some(&[value, Value::Block(block)]) if block == from => Some(value),
        _ => phi.incoming_from(from),
    }
}

fn select(attrs: Attrs, wanted: impl Fn(&Attr) -> bool) -> Attrs {
    Attrs::new(&attrs.list().iter().copied().filter(wanted).collect::<Vec<_>>())
}
