//! What the back end cannot select, and what needs no code.

use super::code::{Code, Node, Selector, Yield};
use crate::arch::riscv::ARGUMENT_REGISTERS;
use crate::body::{Code as _, InstId};
use crate::ir::{
    self, AttrKind, AttrWord, Attrs, Const, ConstKind, Intrinsic, Op, Type, TypeKind, Value,
};

const ONLY_INTEGERS: &str = "only pointers and integers of up to 64 bits fit a register";
const ONLY_REGISTERS: &str = "only eight arguments fit in registers";
/// The conventions that pass the first eight integers as the usual one does.
const CONVENTIONS: [&str; 2] = ["ccc", "fastcc"];

/// Names an instruction and says why it stands in the way.
pub fn obstacle(selector: &Selector, id: InstId, reason: &str) -> String {
    let text = selector.function.inst_text(id);
    let code = text.lines().next().and_then(|it| it.split(", !").next()).unwrap_or_default();
    format!("`{code}`: {reason}")
}

fn fits_register(ty: Type) -> bool {
    match *ty {
        TypeKind::Int(width) => width <= 64,
        TypeKind::Pointer { space, .. } => space == 0,
        _ => false,
    }
}

/// What in the attributes of a function, a call or a parameter changes how values are passed.
fn unusual_passing(attrs: Attrs) -> Option<String> {
    let is_unusual = |attr: &&ir::Attr| match attr.kind {
        AttrKind::Convention => !CONVENTIONS.contains(&&*attr.text),
        AttrKind::ByVal(_) | AttrKind::Word(AttrWord::SwiftError) => true,
        _ => ["inalloca", "preallocated", "nest"].iter().any(|it| attr.text.starts_with(it)),
    };
    attrs.list().iter().find(is_unusual).map(|it| format!("`{}` is not supported", it.text))
}

pub fn check_header(module: &ir::Module, function: &ir::Function) -> Result<(), String> {
    let (header, layout) = (function.header(), &module.layout);
    let has_long_pointers =
        layout.pointer(0).is_some_and(|it| it.width == 64 && it.index_width == 64);
    if layout.is_big_endian() != Some(false) || !has_long_pointers {
        return Err("for this target: the back end needs little-endian 64-bit pointers".into());
    }
    let mut types = header.params.iter().map(|it| it.ty).chain([header.result]);
    let mut attrs = header.params.iter().map(|it| it.attrs).chain([header.result_attrs]);
    let reason = if let Some(ty) = types.find(|&ty| ty != Type::VOID && !fits_register(ty)) {
        format!("it has the type `{ty}`, and {ONLY_INTEGERS}")
    } else if header.params.len() > ARGUMENT_REGISTERS.len() {
        ONLY_REGISTERS.into()
    } else if header.ty.signature().is_some_and(|(_, _, is_variadic)| is_variadic) {
        "it is variadic".into()
    } else if let Some(reason) = attrs.find_map(unusual_passing) {
        reason
    } else {
        return Ok(());
    };
    Err(format!("the signature: {reason}"))
}

pub fn check(selector: &Selector, id: InstId) -> Result<(), String> {
    reason_against(selector, id).map_or(Ok(()), |reason| Err(obstacle(selector, id, &reason)))
}

fn reason_against(selector: &Selector, id: InstId) -> Option<String> {
    let (module, f) = (selector.module, selector.function);
    let inst = &f[id];
    if is_marker(inst) {
        return None;
    }
    let types = inst.operands.iter().map(|&it| f.type_of(it)).chain([inst.ty]);
    if let Some(ty) =
        types.filter(|&ty| ty != Type::VOID && ty != Type::LABEL).find(|&it| !fits_register(it))
    {
        return Some(format!("it has the type `{ty}`, and {ONLY_INTEGERS}"));
    }
    let mut constants = inst.operands.iter().filter_map(|it| Value::constant(*it));
    if let Some(reason) = constants.find_map(|it| reason_against_constant(module, it)) {
        return Some(reason);
    }
    let reason = match inst.op {
        Op::Alloca { .. } if !selector.slot_numbers.contains_key(&id) => {
            "a slot needs a constant size, and a place in the entry block"
        }
        Op::Load(access) | Op::Store(access) if access.atomic.is_some() => "it is atomic",
        Op::Call(_) if inst.args().len() > ARGUMENT_REGISTERS.len() => ONLY_REGISTERS,
        Op::Call(_) if inst.is_musttail() => "there are no tail calls",
        Op::Call(site) if !site.bundles.is_empty() => "it has an operand bundle",
        Op::Call(site) => {
            let mut attrs = module.callee(inst).map(|it| it.attrs).into_iter().chain([site.attrs]);
            if !attrs.any(|it| module.has(it, AttrWord::ReturnsTwice)) {
                return site
                    .arg_attrs
                    .iter()
                    .chain([&site.result_attrs])
                    .find_map(|&it| unusual_passing(it));
            }
            "it returns twice"
        }
        _ => return None,
    };
    Some(reason.into())
}

fn reason_against_constant(module: &ir::Module, constant: Const) -> Option<String> {
    match &constant.kind {
        _ if !fits_register(constant.ty) => Some(ONLY_INTEGERS.into()),
        ConstKind::InlineAsm(_) => Some("it is inline assembly".into()),
        ConstKind::Expr(it) => {
            it.operands.iter().find_map(|&it| reason_against_constant(module, it))
        }
        ConstKind::Global(name) => {
            let variable = module.variable(*name)?;
            if variable.attrs.list().iter().any(|it| it.text.starts_with("thread_local")) {
                Some(format!("@{name} is thread-local"))
            } else if alignment_on_risc_v(module, variable.ty).is_none() {
                Some(format!(
                    "RISC-V would lay out @{name} in another way. Give the module a `target triple`"
                ))
            } else {
                None
            }
        }
        _ => None,
    }
}

/// `None` for a type that RISC-V pads in other places than this module does. LLVM's default layout
/// aligns an `i64` to 4 bytes and RISC-V to 8, and llc lays out the globals afresh.
fn alignment_on_risc_v(module: &ir::Module, ty: Type) -> Option<u64> {
    match *module.resolve(ty) {
        TypeKind::Int(33..=64) => Some(8),
        TypeKind::Array { element, .. } => alignment_on_risc_v(module, element),
        TypeKind::Struct { ref fields, packed } => {
            let mut strictest = 1;
            for (&field, offset) in fields.iter().zip(&*module.field_offsets(ty)?) {
                let align =
                    alignment_on_risc_v(module, field).map(|it| if packed { 1 } else { it });
                strictest = strictest.max(align.filter(|&it| offset.is_multiple_of(it))?);
            }
            Some(strictest).filter(|&it| module.layout_of(ty).is_some_and(|own| own.size % it == 0))
        }
        _ => Some(1),
    }
}

/// Whether an instruction only informs the optimiser or the debugger.
fn is_marker(inst: &ir::Inst) -> bool {
    use Intrinsic::*;
    let is_hint = |it| {
        matches!(
            it,
            LifetimeStart
                | LifetimeEnd
                | Assume
                | Donothing
                | Sideeffect
                | ExperimentalNoaliasScopeDecl
        )
    };
    inst.is_debug_info() || matches!(inst.op, Op::Call(_)) && inst.intrinsic().is_some_and(is_hint)
}

/// A slot is part of the frame, and its address is made wherever it is used.
pub fn needs_no_code(_: &mut Code, node: &Node) -> Option<Yield> {
    let needs_none =
        matches!(node.op, Op::Alloca { .. } | Op::Unreachable) || is_marker(node.inst?);
    if needs_none { Some(Yield::Nothing) } else { None }
}
