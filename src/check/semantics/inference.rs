//! Whether an attribute that a step has given to a function follows from the function's code.

use super::{Captures, Position, Property, attrs_at, of_attrs};
use crate::body::Uses;
use crate::check::claim::flow::has_cycle;
use crate::check::{Pair, Side};
use crate::ir::{Flags, Inst, Intrinsic, Linkage, Module, Op, Ordering};

/// `promise` is on the header of the code after.
///
/// A callee that gains the same promise in the same step is judged too, so each may count on the
/// other's. That does not go for `norecurse` and `willreturn`, which a cycle of calls would break
/// all at once: for those only what the callee promised before counts.
pub fn is_inferred(pair: Pair, promise: &Property) -> bool {
    let Side { module, function } = pair.after;
    // The linker may put another body in the place of this one.
    if function.header().result_attrs.linkage().is_some_and(Linkage::is_interposable) {
        return false;
    }
    let mut insts = function.insts().map(|id| &function[id]).filter(|it| !it.is_debug_info());
    let is_call = |inst: &Inst| inst.op.call_site().is_some();
    let promised_before = |call: &Inst, name: &str| {
        let callee = pair.before.module.callee(call).map(|it| it.attrs).unwrap_or_default();
        of_attrs(pair.before.module, Position::Function, callee).any(|it| it.name == name)
    };
    match (promise.position, promise.name) {
        (Position::Function, "nounwind") => insts.all(|it| {
            matches!(it.op, Op::Invoke(_))
                || it.op.is_pad() && !is_funclet(it)
                || !module.effects(it).may_unwind
        }),
        (Position::Function, "nofree") => insts.filter(|it| is_call(it)).all(|call| {
            promises(module, call, "nofree")
                || call.intrinsic().is_some()
                || !module.effects(call).writes()
        }),
        (Position::Function, "nosync") => insts.all(|it| !may_synchronise(module, it)),
        (Position::Function, "norecurse") => insts.filter(|it| is_call(it)).all(|call| {
            let is_declared = call.callee_name().is_some_and(|it| module.definition(it).is_none());
            call.intrinsic().is_some()
                || promised_before(call, "norecurse")
                || is_declared && promised_before(call, "nocallback")
        }),
        (Position::Function, "willreturn" | "mustprogress") => {
            !has_cycle(function)
                && insts.all(|it| match is_call(it) && it.intrinsic().is_none() {
                    true => promised_before(it, "willreturn"),
                    false => !module.effects(it).may_not_return,
                })
        }
        (Position::Param(index), "captures" | "nocapture") => {
            let allowed = Captures::allowed_by(function.header().params[index].attrs);
            allowed.contains(Captures::of_param(module, function, &Uses::of(function), index))
        }
        _ => false,
    }
}

fn is_funclet(pad: &Inst) -> bool {
    !matches!(pad.op, Op::LandingPad { .. })
}

fn promises(module: &Module, call: &Inst, name: &str) -> bool {
    let lists = attrs_at(module, call, Position::Function).into_iter();
    lists.flat_map(|it| of_attrs(module, Position::Function, it)).any(|it| it.name == name)
}

fn may_synchronise(module: &Module, inst: &Inst) -> bool {
    use Intrinsic::*;
    let orders = |it: Ordering| !matches!(it, Ordering::Unordered | Ordering::Monotonic);
    match inst.op {
        _ if inst.flags.contains(Flags::VOLATILE) => true,
        Op::Fence(_) => true,
        Op::CmpXchg { failure, .. } if orders(failure) => true,
        Op::Load(access)
        | Op::Store(access)
        | Op::AtomicRmw(_, access)
        | Op::CmpXchg { access, .. } => access.atomic.is_some_and(|it| orders(it.ordering)),
        _ if inst.op.call_site().is_none() || promises(module, inst, "nosync") => false,
        _ if let Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline) =
            inst.intrinsic() =>
        {
            !inst.args().last().and_then(|it| it.constant()).is_some_and(|it| it.is_zero())
        }
        _ => !module.effects(inst).memory.is_empty() || super::is_convergent(module, inst),
    }
}
