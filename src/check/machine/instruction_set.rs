//! What the machine has to know of one target. No other file here names a register or an opcode of one.

use std::rc::Rc;

use super::colossus::Colossus;
use super::program::{Meaning, Program};
use super::riscv::RiscV;
use super::state::{Flow, Halt, Machine};
use crate::arch::Arch;
use crate::body::InstId;
use crate::mir::{Address, Function, Inst};

/// One target's registers, calling convention and instructions.
pub trait InstructionSet {
    fn stack_pointer(&self) -> &'static str;

    /// The register that a call writes its way back to.
    fn link_register(&self) -> &'static str;

    /// The registers that carry the first integer arguments, in order. The first carries the result
    /// too.
    fn argument_registers(&self) -> &'static [&'static str];

    /// Whether a register always reads as 0.
    fn is_zero(&self, register: &str) -> bool;

    /// Whether a register holds more than a word, in one piece.
    fn is_wide(&self, _register: &str) -> bool {
        false
    }

    /// Whether a call with this mask preserves no register that we take it to clobber.
    fn is_usual_mask(&self, mask: &str) -> bool;

    /// Some inputs as the user types them.
    fn example_inputs(&self) -> &'static str;

    /// The meaning of a call, a return, or a marker of the target's own.
    fn special_meaning(&self, opcode: &str) -> Option<Meaning>;

    /// What any other opcode does, if that is modelled.
    fn operation(&self, opcode: &str) -> Option<Operation>;

    /// The number that the linker puts in place of a symbol operand.
    fn relocate(&self, machine: &mut Machine, operand: Address) -> Result<u64, Halt>;

    /// The instruction that names the registers in which the return `id` leaves the result.
    fn result_holder(&self, _function: &Function, id: InstId) -> InstId {
        id
    }

    /// Why no run of `program` can be trusted to show what the linked code does.
    fn link_caveat(&self, _program: &Program) -> Option<&'static str> {
        None
    }
}

type Perform = dyn Fn(&mut Machine, &Inst) -> Result<Flow, Halt>;

/// An opcode that has been looked up, ready to be run many times.
#[derive(Clone)]
pub struct Operation {
    pub perform: Rc<Perform>,
    /// Whether its result depends on its operands alone.
    pub is_arithmetic: bool,
}

pub fn instruction_set(arch: Arch) -> Option<&'static dyn InstructionSet> {
    match arch {
        Arch::RiscV64 | Arch::RiscV32 => Some(&RiscV),
        Arch::Colossus => Some(&Colossus),
        _ => None,
    }
}
