//! Looking up the entries of phis.
//!
//! A phi after a wide switch is asked about once for each of its edges, so searching it every time
//! would take quadratic time.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::body::{BlockId, InstId};
use crate::ir::{Function, Inst, Value};

/// A phi with at most this many operands is just searched.
const MAX_SEARCHED: usize = 64;

type Positions = SmallVec<[usize; 2]>;

/// Indexes a wide phi when it is first asked about, and again once it has been rewritten.
#[derive(Default)]
pub struct Phis(RefCell<FxHashMap<InstId, Index>>);

struct Index {
    phi: Arc<Inst>,
    positions: FxHashMap<Value, Positions>,
}

impl Index {
    fn of(phi: &Arc<Inst>) -> Index {
        let mut positions: FxHashMap<Value, Positions> = FxHashMap::default();
        positions.reserve(phi.operands.len());
        for (position, &operand) in phi.operands.iter().enumerate() {
            positions.entry(operand).or_default().push(position);
        }
        Index { phi: phi.clone(), positions }
    }
}

impl Phis {
    /// What `phi` gives when control comes from `block`.
    pub fn value_from(&self, body: &Function, phi: InstId, block: BlockId) -> Option<Value> {
        let position = *self.positions(body, phi, Value::Block(block)).first()?;
        body[phi].operands.get(position.checked_sub(1)?).copied()
    }

    /// The blocks from which `phi` gives `value`, once for each edge.
    pub fn sources<'a>(
        &self,
        body: &'a Function,
        phi: InstId,
        value: Value,
    ) -> impl Iterator<Item = BlockId> + use<'a> {
        let positions = self.positions(body, phi, value).into_iter();
        positions.filter_map(move |position| body[phi].operands.get(position + 1)?.block())
    }

    fn positions(&self, body: &Function, id: InstId, operand: Value) -> Positions {
        let phi = body.shared(id);
        if phi.operands.len() <= MAX_SEARCHED {
            return (0..phi.operands.len()).filter(|&it| phi.operands[it] == operand).collect();
        }
        let mut indexes = self.0.borrow_mut();
        let index = indexes.entry(id).or_insert_with(|| Index::of(phi));
        if !Arc::ptr_eq(&index.phi, phi) {
            *index = Index::of(phi);
        }
        index.positions.get(&operand).cloned().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::body::Edit;
    use crate::ir::Module;

    #[test]
    fn a_wide_phi_is_looked_up_as_it_is_now() {
        let blocks: String = (0..100).map(|n| format!("b{n}: br label %join\n")).collect();
        let entries: Vec<_> = (0..100).map(|n| format!("[{}, %b{n}]", n / 2)).collect();
        let phi = format!("%r = phi i8 {}", entries.join(", "));
        let text = format!("define i8 @f() {{\n{blocks}join: {phi}\nret i8 %r\n}}");
        let mut body = Module::parse(text.into()).unwrap().functions.remove(0);
        let (phis, id) = (Phis::default(), body.insts().nth(100).unwrap());
        for _ in 0..2 {
            for (value, from) in body[id].incoming() {
                assert_eq!(phis.value_from(&body, id, from), Some(value));
                let alike = body[id].incoming().filter(|it| it.0 == value).map(|it| it.1);
                assert!(phis.sources(&body, id, value).eq(alike));
            }
            let (old, mut new) = (body.shared(id).clone(), body[id].clone());
            new.operands.drain(..2);
            body.apply(&Edit::Replace { id, old, new: new.into() });
        }
    }
}
