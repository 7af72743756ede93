//! Replacing one value by another of its number.
//!
//! Two values with one number may still differ in poison, as `add nsw` and `add` do, and so may the
//! operands that they were computed from. Operands have usually been merged already, but not those
//! that a phi gets along a back edge. So a step merges every pair that its equality rests on.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Gvn, Numbering};
use crate::body::InstId;
use crate::ir::{Ir, Op, Value};
use crate::walk::{Attempt, Editor, Refused};

/// The instructions that go, each with what replaces it. A replacement may itself go.
pub type Merges = IndexMap<InstId, Value, FxBuildHasher>;

impl Gvn<'_> {
    pub(super) fn merges(&self, id: InstId, value: Value) -> Attempt<Merges> {
        let (body, mut merges) = (self.cx.body(), Merges::default());
        let mut pairs = vec![(Value::Inst(id), value)];
        while let Some((a, b)) = pairs.pop() {
            let (a, b) = (survivor(&merges, a), survivor(&merges, b));
            if a == b {
                continue;
            }
            let forwarded = |it: Value| Some((it.inst()?, self.numbering.store_of(it.inst()?)?));
            let (gone, kept) = match forwarded(a).or(forwarded(b)) {
                Some((load, store)) => {
                    pairs.extend([(a, b), (body[load].operands[0], body[store].operands[1])]);
                    (load, body[store].operands[0])
                }
                None => {
                    // Both dominate the place where they are compared, so one dominates the other.
                    let (a, b) = a.inst().zip(b.inst()).ok_or(Refused)?;
                    let (kept, gone) =
                        if self.dominators.precedes(body, a, b) { (a, b) } else { (b, a) };
                    pairs.extend(self.operand_pairs(kept, gone));
                    (gone, kept.into())
                }
            };
            if self.skipped.contains(&gone) {
                return Err(self.cx.refuse(format_args!("{} has to stay", body.show(gone))));
            }
            merges.insert(gone, kept);
        }
        Ok(merges)
    }

    fn operand_pairs(&self, a: InstId, b: InstId) -> Vec<(Value, Value)> {
        let (a, b) = (&self.cx.body()[a], &self.cx.body()[b]);
        let mut lists = [a, b].map(|inst| match inst.op {
            Op::Phi => super::numbering::entries(inst, self.dominators),
            _ => inst.operands.clone(),
        });
        let classes = lists.each_ref().map(|it| it.first().map(|&it| self.numbering.class(it)));
        // Only mirrored forms, such as `a + b` and `b + a`, start with different numbers.
        if classes[0] != classes[1] {
            lists[1].reverse();
        }
        let [left, right] = lists;
        left.into_iter().zip(right).collect()
    }
}

fn survivor(merges: &Merges, mut value: Value) -> Value {
    while let Some(&next) = value.inst().and_then(|it| merges.get(&it)) {
        value = next;
    }
    value
}

pub fn apply(edit: &mut Editor<Ir>, numbering: &Numbering, merges: &Merges) {
    merges.keys().for_each(|&gone| edit.erase(gone));
    for &gone in merges.keys() {
        let value = survivor(merges, gone.into());
        if let (Value::Inst(twin), None) = (value, numbering.store_of(gone)) {
            edit.weaken(twin, gone);
        }
        edit.replace_uses(gone, value);
    }
}
