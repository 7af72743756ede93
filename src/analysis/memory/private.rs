//! Stack slots whose address never escapes, so that only the function's own accesses reach them.

use rustc_hash::FxHashMap;

use crate::body::{InstId, Uses, Var};
use crate::ir::{CastOp, Function, Inst, Intrinsic, Op, Value};

/// For each pointer into a slot that does not escape, the slot's `alloca`.
pub struct PrivateSlots(FxHashMap<InstId, InstId>);

impl PrivateSlots {
    pub fn of(body: &Function, uses: &Uses) -> PrivateSlots {
        let mut slots = FxHashMap::default();
        for alloca in body.insts().filter(|&id| matches!(body[id].op, Op::Alloca { .. })) {
            let pointers = pointers_into(body, uses, alloca).unwrap_or_default();
            slots.extend(pointers.into_iter().map(|pointer| (pointer, alloca)));
        }
        PrivateSlots(slots)
    }

    pub fn slot_of(&self, pointer: Value) -> Option<InstId> {
        self.0.get(&pointer.inst()?).copied()
    }
}

/// `None` if one of the pointers goes anywhere but to an access.
fn pointers_into(body: &Function, uses: &Uses, alloca: InstId) -> Option<Vec<InstId>> {
    let (mut pointers, mut done) = (vec![alloca], 0);
    while let Some(&pointer) = pointers.get(done) {
        for &user in uses.users(Var::Result(pointer)) {
            match body[user].op {
                Op::GetElementPtr(_) | Op::Cast(CastOp::BitCast) => pointers.push(user),
                _ if only_accesses(&body[user], pointer.into()) => {}
                _ => return None,
            }
        }
        done += 1;
    }
    Some(pointers)
}

fn only_accesses(user: &Inst, pointer: Value) -> bool {
    use Intrinsic::*;
    match user.op {
        Op::Load(_) => true,
        Op::Store(_) => user.operands[0] != pointer,
        Op::Call(site) if site.bundles.is_empty() => {
            matches!(
                user.intrinsic(),
                Some(Memcpy | Memmove | Memset | LifetimeStart | LifetimeEnd)
            )
        }
        _ => false,
    }
}
