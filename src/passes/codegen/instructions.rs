//! Making machine instructions, and what the passes of the back end need to know of them.

use crate::arch::riscv::Opcode;
use crate::body::{BlockId, InstId, Place, Symbol, Var};
use crate::mir::{Function, Inst, Operand, Register, RegisterFlags};

pub const CALL: &str = "PseudoCALL";
pub const INDIRECT_CALL: &str = "PseudoCALLIndirect";
pub const RETURN: &str = "PseudoRET";

/// The register `xN`.
pub fn physical(number: u32) -> Var {
    Var::Physical(Symbol::new(&format!("$x{number}")))
}

/// The N of a register `xN`.
pub fn physical_number(var: Var) -> Option<u32> {
    let Var::Physical(name) = var else { return None };
    name.strip_prefix("$x")?.parse().ok().filter(|&number| number < u32::BITS)
}

pub fn register(var: Var, flags: RegisterFlags) -> Operand {
    let has_class = flags.contains(RegisterFlags::DEF) && matches!(var, Var::Virtual(_));
    let class = if has_class { Some(Symbol::new("gpr")) } else { None };
    Operand::Register(Register { var: Some(var), flags, part: None, class, suffix: None })
}

pub fn read(var: Var) -> Operand {
    register(var, RegisterFlags::empty())
}

pub fn immediate(value: i64) -> Operand {
    Operand::Immediate(value, None)
}

pub fn instruction(
    opcode: impl Into<&'static str>,
    result: Option<Var>,
    inputs: &[Operand],
) -> Inst {
    let written = result.map(|var| register(var, RegisterFlags::DEF));
    Inst {
        flags: None,
        opcode: Symbol::new(opcode.into()),
        operands: written.into_iter().chain(inputs.iter().copied()).collect(),
        results: usize::from(result.is_some()),
        trailer: "".into(),
        spelling: None,
    }
}

pub fn copy(to: Var, from: Var) -> Inst {
    instruction("COPY", Some(to), &[read(from)])
}

/// The destination and the source, if `inst` is a copy.
pub fn as_copy(inst: &Inst) -> Option<(Var, Var)> {
    if inst.is("COPY") { inst.var(0).zip(inst.var(1)) } else { None }
}

/// Gives each register of `inst` the name that `new_name` has for it, if it has one.
pub fn rename(inst: &mut Inst, mut new_name: impl FnMut(Var) -> Option<Var>) {
    for operand in &mut inst.operands {
        if let Operand::Register(old) = *operand
            && let Some(new) = old.var.and_then(&mut new_name)
        {
            *operand = register(new, old.flags);
        }
    }
}

pub fn written(inst: &Inst) -> impl Iterator<Item = Var> {
    inst.registers().filter(|it| it.is_def()).filter_map(|it| it.var)
}

pub fn inputs(inst: &Inst) -> impl Iterator<Item = Var> {
    inst.registers().filter(|it| !it.is_def()).filter_map(|it| it.var)
}

pub fn is_call(inst: &Inst) -> bool {
    inst.is(CALL) || inst.is(INDIRECT_CALL)
}

pub fn is_terminator(inst: &Inst) -> bool {
    inst.is(RETURN) || inst.destinations().next().is_some()
}

/// The last place in `block` that control passes whichever way it leaves.
pub fn before_terminators(function: &Function, block: BlockId) -> Place {
    let first = function.insts_of(block).find(|&id| is_terminator(&function[id]));
    first.map_or(Place::End(block), Place::Before)
}

pub fn phis(function: &Function, block: BlockId) -> impl Iterator<Item = InstId> {
    function.insts_of(block).take_while(|&id| function[id].is("PHI"))
}

/// The cycles from the start of an instruction until its result can be read, on a simple core that
/// starts one instruction in each cycle. This is also its cost in a tile.
pub fn latency(inst: &Inst) -> u32 {
    use Opcode::*;
    match inst.opcode.parse() {
        Ok(Mul | Mulw) => 3,
        Ok(Div | Divu | Divw | Divuw | Rem | Remu | Remw | Remuw) => 12,
        Ok(opcode) if opcode.transfer().is_some_and(|it| !it.is_store) => 3,
        _ => 1,
    }
}
