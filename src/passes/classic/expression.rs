//! When two instructions compute the same, and how one comes to stand for the other.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::edges::retain_metadata;
use super::speculate::POISONING;
use crate::body::InstId;
use crate::ir::{Inst, Ir, Op, Operands, Type, Value};
use crate::walk::Editor;

/// What a value is looked up by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Expression(Op, Type, Operands),
    /// What a pointer points to, read as this type.
    Contents(Value, Type),
}

impl Key {
    /// The key of an expression, which is equal for `a + b` and `b + a`, and for `a < b` and `b >
    /// a`. Flags do not count.
    pub fn of(inst: &Inst) -> Key {
        Key::with_operands(inst, inst.operands.clone())
    }

    /// The key that `inst` would have with other operands.
    pub fn with_operands(inst: &Inst, mut operands: Operands) -> Key {
        let mirrored = match inst.op {
            Op::Binary(it) if it.is_commutative() => inst.op,
            Op::ICmp(it) => Op::ICmp(it.swapped()),
            Op::FCmp(it) => Op::FCmp(it.swapped()),
            op => return Key::Expression(op, inst.ty, operands),
        };
        if rank(operands[0]) <= rank(operands[1]) {
            return Key::Expression(inst.op, inst.ty, operands);
        }
        operands.swap(0, 1);
        Key::Expression(mirrored, inst.ty, operands)
    }
}

/// Any order will do, as long as both forms of an expression get the same.
fn rank(value: Value) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Editor<'_, Ir> {
    /// `kept` is to stand for `twin` too, so it must not be poison or inexact where that is not.
    pub(super) fn weaken(&mut self, kept: InstId, twin: InstId) {
        if let Some(weaker) = weakened(&self.body()[kept], &self.body()[twin]) {
            self.modify(kept, |it| *it = weaker);
        }
    }
}

/// `kept` with only the promises that `twin` makes too, or `None` if it makes no others.
pub fn weakened(kept: &Inst, twin: &Inst) -> Option<Inst> {
    // With `!noundef`, a broken promise has been undefined behaviour already.
    let may_be_poison = kept.attachment("noundef").is_none();
    let is_shared = |kind: &str| {
        let matters = kind == "fpmath" || may_be_poison && POISONING.contains(&kind);
        !matters || kept.attachment(kind) == twin.attachment(kind)
    };
    if twin.flags.contains(kept.flags) && kept.attachments.iter().all(|it| is_shared(&it.kind)) {
        return None;
    }
    let mut weaker = Inst { flags: kept.flags & twin.flags, ..kept.clone() };
    retain_metadata(&mut weaker, is_shared);
    Some(weaker)
}
