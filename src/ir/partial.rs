//! Edits that keep only the operands which they change.
//!
//! A phi or switch with ten thousand entries may be rewritten once for each of them. A whole copy
//! for every step would make the memory of a walk quadratic.

use super::{Inst, Ir, Operands, Value};
use crate::body::PartialInst;

/// An instruction with fewer operands than this is cheap enough to copy whole.
const MIN_OPERANDS: usize = 128;
/// An edit that changes more than one operand in this many keeps whole copies.
const SPARSENESS: usize = 8;

impl Inst {
    /// The instruction before and after `old` is replaced by `new` in it, if that is a small change
    /// to a wide instruction. It takes no copy of the other operands.
    pub fn partial_replacement(&self, old: Value, new: Value) -> Option<[PartialInst<Ir>; 2]> {
        if self.operands.len() < MIN_OPERANDS {
            return None;
        }
        let positions = (0..).zip(&self.operands).filter(|it| *it.1 == old).map(|it| it.0);
        let before = self.partial(positions.collect())?;
        let mut after = before.clone();
        after.inst.replace_operand(old, new);
        Some([before, after])
    }

    fn partial(&self, positions: Box<[u32]>) -> Option<PartialInst<Ir>> {
        if positions.len() * SPARSENESS > self.operands.len() {
            return None;
        }
        let operands = positions.iter().map(|&at| self.operands[at as usize]).collect();
        Some(PartialInst { inst: self.with_operands(operands), positions })
    }

    fn with_operands(&self, operands: Operands) -> Inst {
        Inst {
            operands,
            described: self.described.clone(),
            attachments: self.attachments.clone(),
            spelling: self.spelling.clone(),
            ..*self
        }
    }
}

pub(super) fn difference(old: &Inst, new: &Inst) -> Option<[PartialInst<Ir>; 2]> {
    let (before, after) = (&old.operands[..], &new.operands[..]);
    if before.len().min(after.len()) < MIN_OPERANDS {
        return None;
    }
    if before.len() == after.len() {
        let pairs = (0..).zip(before.iter().zip(after));
        let positions: Box<[u32]> = pairs.filter(|(_, (a, b))| a != b).map(|it| it.0).collect();
        return Some([old.partial(positions.clone())?, new.partial(positions)?]);
    }
    let prefix = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let from_end = before[prefix..].iter().rev().zip(after[prefix..].iter().rev());
    let suffix = from_end.take_while(|(a, b)| a == b).count();
    let middle = |operands: &[Value]| (prefix as u32..(operands.len() - suffix) as u32).collect();
    Some([old.partial(middle(before))?, new.partial(middle(after))?])
}

pub(super) fn apply(inst: &mut Inst, old: &PartialInst<Ir>, new: &PartialInst<Ir>) {
    let mut operands = std::mem::take(&mut inst.operands);
    if old.positions == new.positions {
        for (&at, &operand) in new.positions.iter().zip(&new.inst.operands) {
            operands[at as usize] = operand;
        }
    } else if let Some(&start) = old.positions.first().or(new.positions.first()) {
        let start = start as usize;
        operands.drain(start..start + old.positions.len());
        operands.insert_from_slice(start, &new.inst.operands);
    }
    *inst = new.inst.with_operands(operands);
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::body::{Edit, Uses, Var};
    use crate::ir::Module;

    #[test]
    fn partial_edits_do_what_whole_ones_do() {
        let args = vec!["i8 %a"; 200].join(", ");
        let text = format!(
            "define void @f(i8 %a, i8 %b, i8 %c, ptr %g) {{\ncall void %g({args})\nret void\n}}"
        );
        let input = Module::parse(text.into()).unwrap().functions.remove(0);
        let (mut body, id) = (input.clone(), input.insts().next().unwrap());
        let (mut uses, mut edits) = (Uses::of(&body), Vec::new());
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..300 {
            let mut new = body[id].clone();
            for _ in 0..random.usize(0..3) {
                let (at, value) = (random.usize(..150), Value::Param(random.u32(..3)));
                match random.u8(..4) {
                    0 => new.operands.insert(at, value),
                    1 => _ = new.operands.remove(at),
                    _ => new.operands[at] = value,
                }
            }
            let edit = Edit::replace(id, body.shared(id).clone(), Arc::new(new.clone()));
            body.apply(&edit);
            uses.update(&edit);
            edits.push(edit);
            assert_eq!(body[id].operands, new.operands);
            for param in 0..3 {
                let count = new.operands.iter().filter(|&&it| it == Value::Param(param)).count();
                assert_eq!(uses.users(Var::Param(param)).len(), count);
            }
        }
        assert!(edits.iter().filter(|it| matches!(it, Edit::ReplacePart { .. })).count() > 150);
        body.revert_all(&edits);
        assert_eq!(body[id].operands, input[id].operands);
    }
}
