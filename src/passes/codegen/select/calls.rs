//! The calling convention: parameters, calls and returns.
//!
//! All values are ready in virtual registers before the first is copied to its own register. So
//! nothing but copies stands between those and the call, which `regalloc` counts on.

use super::code::{Code, Node, Yield, width_of};
use crate::arch::riscv::{ARGUMENT_REGISTERS, CALL_MASK};
use crate::body::{Symbol, Var};
use crate::ir::{AttrWord, Attrs, Intrinsic, Op, Signedness, Type, Value};
use crate::mir::{Address, AddressKind, Operand, RegisterFlags};
use crate::passes::codegen::instructions::{
    CALL, INDIRECT_CALL, RETURN, copy, instruction, physical, read, register,
};

const RETURN_ADDRESS: u32 = 1;
/// The register that holds an indirect callee. It carries no argument, and `jalr` through it is not
/// taken for a return.
const CALLEE_REGISTER: u32 = 6;

fn argument_registers() -> impl Iterator<Item = Var> {
    ARGUMENT_REGISTERS.map(physical)
}

fn extension(attrs: impl IntoIterator<Item = Attrs>) -> Option<Signedness> {
    attrs.into_iter().find_map(|attrs| match attrs {
        _ if attrs.has(AttrWord::SignExt) => Some(Signedness::Signed),
        _ if attrs.has(AttrWord::ZeroExt) => Some(Signedness::Unsigned),
        _ => None,
    })
}

fn outgoing(code: &mut Code, value: Value, extension: Option<Signedness>) -> Option<Var> {
    match extension {
        Some(signedness) => code.extended(value, signedness),
        None => code.register(value),
    }
}

/// The upper bits of what comes in are junk, unless an attribute promises what we keep there.
fn arrives_extended(ty: Type, extension: Option<Signedness>) -> bool {
    let own = if ty == Type::I1 { Signedness::Unsigned } else { Signedness::Signed };
    width_of(ty) == 64 || extension == Some(own)
}

/// Takes the parameters that `is_used` wants out of their registers, and says which those are.
pub fn receive_parameters(code: &mut Code, is_used: impl Fn(Var) -> bool) -> Vec<Var> {
    let params = (0..).map(Var::Param).zip(&code.selector.function.header().params);
    let used = Vec::from_iter(params.zip(argument_registers()).filter(|it| is_used(it.0.0)));
    let mut waiting = Vec::new();
    for &((name, param), home) in &used {
        let raw = code.emit("COPY", &[read(home)]);
        match arrives_extended(param.ty, extension([param.attrs])) {
            true => code.define(name, raw),
            false => waiting.push((name, raw, param.ty)),
        }
    }
    for (name, raw, ty) in waiting {
        let value = code.truncated(raw, width_of(ty));
        code.define(name, value);
    }
    used.into_iter().map(|it| it.1).collect()
}

/// Copies `values` to the argument registers, and gives the operands that say so.
fn pass(code: &mut Code, values: Vec<Var>) -> Vec<Operand> {
    let passed = values.into_iter().zip(argument_registers()).map(|(value, home)| {
        code.push(copy(home, value));
        register(home, RegisterFlags::IMPLICIT)
    });
    passed.collect()
}

pub fn ret(code: &mut Code, node: &Node) -> Option<Yield> {
    if node.op != Op::Ret {
        return None;
    }
    let extension = extension([code.selector.function.header().result_attrs]);
    let values = node.operands.iter().map(|&value| outgoing(code, value, extension));
    let values = values.collect::<Option<_>>()?;
    let operands = pass(code, values);
    code.push(instruction(RETURN, None, &operands));
    Some(Yield::Nothing)
}

pub fn call(code: &mut Code, node: &Node) -> Option<Yield> {
    let (Op::Call(site), Some(inst)) = (node.op, node.inst) else { return None };
    let declared = code.selector.module.callee(inst);
    let (symbol, values) = match (inst.intrinsic(), inst.callee_name()) {
        (Some(kind @ (Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)), _) => {
            let values =
                inst.args().iter().take(3).map(|&it| code.extended(it, Signedness::Unsigned));
            let name: &str = kind.into();
            (Some((AddressKind::External, format!("&{name}"))), values.collect::<Option<_>>()?)
        }
        (_, Some(name)) if name.starts_with("llvm.") => return None,
        (_, name) => {
            let values = inst.args().iter().zip(&site.arg_attrs).enumerate().map(
                |(at, (&value, &attrs))| {
                    let param = declared.and_then(|it| it.params.get(at));
                    outgoing(
                        code,
                        value,
                        extension(param.map(|it| it.attrs).into_iter().chain([attrs])),
                    )
                },
            );
            let values = values.collect::<Option<_>>()?;
            (name.map(|name| (AddressKind::Global, format!("@{name}"))), values)
        }
    };
    let (opcode, callee) = match symbol {
        Some((kind, symbol)) => {
            let (part, symbol) = (Some(Symbol::new("riscv-call")), Symbol::new(&symbol));
            (CALL, Operand::Address(Address { part, kind, symbol, offset: 0 }))
        }
        None => {
            let address = code.register(inst.callee()?)?;
            code.push(copy(physical(CALLEE_REGISTER), address));
            (INDIRECT_CALL, read(physical(CALLEE_REGISTER)))
        }
    };
    let written = |var| register(var, RegisterFlags::IMPLICIT | RegisterFlags::DEF);
    let mut operands =
        vec![callee, Operand::Mask(Symbol::new(CALL_MASK)), written(physical(RETURN_ADDRESS))];
    operands.extend(pass(code, values));
    let result = if inst.has_result() { argument_registers().next() } else { None };
    operands.extend(result.map(written));
    code.push(instruction(opcode, None, &operands));
    let Some(result) = result else { return Some(Yield::Nothing) };
    let raw = code.emit("COPY", &[read(result)]);
    let promised =
        extension(declared.map(|it| it.result_attrs).into_iter().chain([site.result_attrs]));
    let is_extended = arrives_extended(inst.ty, promised);
    Some(Yield::Value(if is_extended { raw } else { code.truncated(raw, width_of(inst.ty)) }))
}
