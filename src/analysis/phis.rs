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
/// An index costs about as much as this many searches, and is wasted on a phi that keeps changing.
const SEARCHES_PER_INDEX: u32 = 32;

type Positions = SmallVec<[usize; 2]>;

/// An index of each phi's entries, made when that phi is first asked about.
#[derive(Default)]
pub struct Phis(RefCell<FxHashMap<InstId, Index>>);

/// The positions of the operands in one version of a wide phi.
struct Index {
    phi: Arc<Inst>,
    searches: u32,
    /// Empty until there have been enough searches.
    positions: FxHashMap<Value, Positions>,
}

impl Index {
    fn of(phi: &Arc<Inst>) -> Index {
        Index { phi: phi.clone(), searches: 0, positions: FxHashMap::default() }
    }

    fn find(&mut self, operand: Value) -> Positions {
        if self.searches < SEARCHES_PER_INDEX {
            self.searches += 1;
            return search(&self.phi, operand);
        }
        if self.positions.is_empty() {
            for (position, &operand) in self.phi.operands.iter().enumerate() {
                self.positions.entry(operand).or_default().push(position);
            }
        }
        self.positions.get(&operand).cloned().unwrap_or_default()
    }
}

fn search(phi: &Inst, operand: Value) -> Positions {
    phi.operands.iter().enumerate().filter(|it| *it.1 == operand).map(|it| it.0).collect()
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
            return search(phi, operand);
        }
        let mut indexes = self.0.borrow_mut();
        let index = indexes.entry(id).or_insert_with(|| Index::of(phi));
        if !Arc::ptr_eq(&index.phi, phi) {
            *index = Index::of(phi);
        }
        index.find(operand)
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
