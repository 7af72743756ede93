//! The cost model: by how many instructions a copy of the callee makes the caller grow.

use std::fmt;

use super::obstacles::has_word;
use crate::ir::{AttrWord, CastOp, Function, Inst, Intrinsic, Module, Op, Value};

const THRESHOLD: i64 = 25;
const THRESHOLD_WITH_HINT: i64 = 50;
const THRESHOLD_FOR_SIZE: i64 = 0;
const THRESHOLD_WHEN_FORCED: i64 = 1000;

/// About how many instructions fold away for each argument that is a constant.
const CONSTANT_BONUS: i64 = 3;

/// What inlining one call adds and saves.
pub struct Cost {
    size: i64,
    call: i64,
    constants: i64,
    pub threshold: i64,
}

impl Cost {
    /// `size` is that of the callee, with its own calls inlined.
    pub fn of(
        module: &Module,
        caller: &Function,
        call: &Inst,
        callee: &Function,
        size: i64,
    ) -> Cost {
        let site = call.op.call_site().map(|it| it.attrs).unwrap_or_default();
        let says =
            |word| has_word(module, site, word) || has_word(module, callee.header().attrs, word);
        let wants = |word| module.has(caller.header().attrs, word);
        let threshold = if says("alwaysinline") {
            THRESHOLD_WHEN_FORCED
        } else if wants(AttrWord::OptSize) || wants(AttrWord::MinSize) || says("cold") {
            THRESHOLD_FOR_SIZE
        } else if says("inlinehint") {
            THRESHOLD_WITH_HINT
        } else {
            THRESHOLD
        };
        let constants = call.args().iter().filter(|it| it.constant().is_some()).count() as i64;
        Cost { size, call: size_of(caller, call), constants: CONSTANT_BONUS * constants, threshold }
    }

    pub fn total(&self) -> i64 {
        self.size - self.call - self.constants
    }

    pub fn is_worth_it(&self) -> bool {
        self.total() <= self.threshold
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cost {} = size {} - {} for the call", self.total(), self.size, self.call)?;
        if self.constants > 0 {
            write!(f, " - {} for constant arguments", self.constants)?;
        }
        Ok(())
    }
}

/// The size of `callee` without any inlining. `None` if it is far beyond any threshold that applies.
pub fn own_size(module: &Module, callee: &Function) -> Option<i64> {
    let is_forced = has_word(module, callee.header().attrs, "alwaysinline");
    let limit = if is_forced { THRESHOLD_WHEN_FORCED } else { 2 * THRESHOLD_WITH_HINT };
    let add = |sum: i64, id| Some(sum + size_of(callee, &callee[id])).filter(|&sum| sum <= limit);
    callee.insts().try_fold(0, add)
}

/// What `sroa` and `simplifycfg` will remove counts for nothing, so that unoptimised callees fit.
pub fn size_of(body: &Function, inst: &Inst) -> i64 {
    let is_slot =
        |pointer: Value| body.def(pointer).is_some_and(|it| matches!(it.op, Op::Alloca { .. }));
    match inst.op {
        _ if inst.is_debug_info() => 0,
        Op::Alloca { .. } | Op::Ret | Op::Unreachable | Op::Phi | Op::Cast(CastOp::BitCast) => 0,
        Op::Br if inst.operands.len() == 1 => 0,
        Op::Load(_) if is_slot(inst.operands[0]) => 0,
        Op::Store(_) if is_slot(inst.operands[1]) => 0,
        Op::Switch => inst.destinations().count() as i64,
        Op::Call(_) | Op::Invoke(_) => match inst.intrinsic() {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => 0,
            Some(_) => 1,
            None => 1 + inst.args().len() as i64,
        },
        _ => 1,
    }
}
