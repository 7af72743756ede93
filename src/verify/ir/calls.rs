//! The calls that have to be the last thing their function does.

use crate::body::InstId;
use crate::ir::{CastOp, ConstKind, Function, Op, Value};
use crate::verify::{Checked, require};

pub fn check(f: &Function, id: InstId) -> Checked {
    if f[id].is_musttail() {
        check_musttail(f, id)?;
    }
    if f[id].callee_name().is_some_and(|name| name.starts_with("llvm.experimental.deoptimize")) {
        check_deoptimize(f, id)?;
    }
    Ok(())
}

fn describe(f: &Function, call: InstId) -> String {
    match f[call].callee() {
        Some(callee) if !f[call].has_result() => format!("call of {}", f.show(callee)),
        _ => format!("call {}", f.show(call)),
    }
}

fn next(f: &Function, id: InstId) -> Option<InstId> {
    f.insts_after(id).find(|&next| !f[next].is_debug_info())
}

fn check_musttail(f: &Function, id: InstId) -> Checked {
    let (call, header) = (describe(f, id), f.header());
    let is_cast_of_call =
        |&it: &InstId| f[it].op == Op::Cast(CastOp::BitCast) && f[it].operands[0] == id.into();
    let last = next(f, id).filter(is_cast_of_call).unwrap_or(id);
    let ret = next(f, last).filter(|&ret| f[ret].op == Op::Ret);
    require!(ret.is_some(), id, "the musttail {call} is not directly followed by `ret`");
    let is_result = |value: &Value| match value {
        Value::Const(it) => matches!(it.kind, ConstKind::Undef | ConstKind::Poison),
        _ => *value == last.into(),
    };
    let returns_it = ret.is_some_and(|ret| f[ret].operands.iter().all(is_result));
    require!(returns_it, id, "the result of the musttail {call} is not what is returned");

    let Some(site) = f[id].op.call_site() else { return Ok(()) };
    let convention = site.result_attrs.convention();
    let same_convention = convention == header.result_attrs.convention();
    require!(
        same_convention,
        id,
        "the musttail {call} has another calling convention than its caller"
    );
    // These can move the arguments of any call into place.
    let is_flexible = convention.is_some_and(|it| matches!(&*it, "tailcc" | "swifttailcc"))
        || f[id].callee_name().is_some_and(|name| name.starts_with("llvm."));
    let same_type = site.ty.agrees_with(header.ty);
    require!(is_flexible || same_type, id, "the musttail {call} has another type than its caller");
    Ok(())
}

fn check_deoptimize(f: &Function, id: InstId) -> Checked {
    let (inst, call) = (&f[id], describe(f, id));
    require!(matches!(inst.op, Op::Call(_)), id, "llvm.experimental.deoptimize cannot be invoked");
    let bundles = inst.op.call_site().into_iter().flat_map(|site| &site.bundles);
    let states = bundles.filter(|bundle| &*bundle.tag == "\"deopt\"").count();
    require!(states == 1, id, "the deoptimize {call} needs exactly one \"deopt\" bundle");
    let returns_it = next(f, id).is_some_and(|ret| {
        let result = if inst.has_result() { Some(id.into()) } else { None };
        f[ret].op == Op::Ret && f[ret].operands.first().copied() == result
    });
    require!(
        returns_it,
        id,
        "the deoptimize {call} is not directly followed by a `ret` of its result"
    );
    Ok(())
}
