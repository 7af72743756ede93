//! Colossus's integer instructions.

use std::rc::Rc;

use super::instruction_set::{self, InstructionSet};
use super::program::Meaning;
use super::state::{Approximation, Flow, Halt, Machine, branch, signed};
use crate::arch::colossus::{Form, Opcode, Operation};
use crate::body::{InstId, Var};
use crate::mir::{Address, Function, Inst};

/// It follows a return, and names the registers of the result.
const RESULT_HOLDER: &str = "RTN_REG_HOLDER";

/// Graphcore's processor.
pub struct Colossus;

impl InstructionSet for Colossus {
    fn stack_pointer(&self) -> &'static str {
        "$sp"
    }

    fn link_register(&self) -> &'static str {
        "$lr"
    }

    fn argument_registers(&self) -> &'static [&'static str] {
        &["$m0", "$m1", "$m2", "$m3"]
    }

    fn is_zero(&self, register: &str) -> bool {
        matches!(register, "$mzero" | "$azero")
    }

    fn is_usual_mask(&self, mask: &str) -> bool {
        mask == "cc_save"
    }

    fn example_inputs(&self) -> &'static str {
        "$m0=0x1000 $m1=2 mem[0x1000]=61,00"
    }

    fn special_meaning(&self, opcode: &str) -> Option<Meaning> {
        match opcode {
            "RTN_PSEUDO" | "RTN" => Some(Meaning::Return),
            RESULT_HOLDER => Some(Meaning::Nothing),
            _ if opcode.starts_with("CALL") => Some(Meaning::Call),
            _ => None,
        }
    }

    fn operation(&self, name: &str) -> Option<instruction_set::Operation> {
        let opcode = Opcode::parse(name)
            .filter(|it| it.operands().is_some() && it.operation != Operation::Brind)?;
        let perform = Rc::new(move |m: &mut Machine, inst: &Inst| perform(m, inst, opcode));
        Some(instruction_set::Operation { perform, is_arithmetic: false })
    }

    fn relocate(&self, machine: &mut Machine, operand: Address) -> Result<u64, Halt> {
        Ok(machine.address_of(operand))
    }

    fn result_holder(&self, function: &Function, id: InstId) -> InstId {
        function.insts_after(id).find(|&next| function[next].is(RESULT_HOLDER)).unwrap_or(id)
    }
}

fn perform(m: &mut Machine, inst: &Inst, opcode: Opcode) -> Result<Flow, Halt> {
    use Operation::*;
    if let Some(bytes) = opcode.operation.loads() {
        return load(m, inst, opcode, bytes).map(|()| Flow::Next);
    }
    let value = match opcode.operation {
        St32 | St64 | Stm32 => return store(m, inst, opcode).map(|()| Flow::Next),
        Br => return Ok(branch(inst, true)),
        Brz => return Ok(branch(inst, m.get(inst, 0)? == 0)),
        Brnz => return Ok(branch(inst, m.get(inst, 0)? != 0)),
        Brneg => return Ok(branch(inst, signed(m.get(inst, 0)?, 32) < 0)),
        Brpos => return Ok(branch(inst, signed(m.get(inst, 0)?, 32) >= 0)),
        Setzi => m.get(inst, 1)?,
        Movz if m.get(inst, 3)? != 0 => m.get(inst, 1)?,
        Movz => tied(m, inst, 2)?,
        operation => {
            let (a, b) = (m.get(inst, 1)? as u32, m.get(inst, 2)? as u32);
            if matches!(operation, Shl | Shr | Shrs) && b >= 32 {
                m.approximate(Approximation::LongShift);
            }
            let unknown = || m.guess(inst.opcode, u64::from(a) << 32 | u64::from(b));
            compute(operation, a, b).map_or_else(unknown, u64::from)
        }
    };
    m.set(inst, 0, value);
    Ok(Flow::Next)
}

fn compute(operation: Operation, a: u32, b: u32) -> Option<u32> {
    use Operation::*;
    let (x, y) = (a as i32, b as i32);
    Some(match operation {
        Add => a.wrapping_add(b),
        Sub => b.wrapping_sub(a),
        Mul => a.wrapping_mul(b),
        And => a & b,
        Andc => a & !b,
        Or => a | b,
        Xor => a ^ b,
        Xnor => !(a ^ b),
        Shl => a.unbounded_shl(b),
        Shr => a.unbounded_shr(b),
        Shrs => x.unbounded_shr(b) as u32,
        Min => x.min(y) as u32,
        Max => x.max(y) as u32,
        Cmpeq => (a == b).into(),
        Cmpne => (a != b).into(),
        Cmpslt => (x < y).into(),
        Cmpult => (a < b).into(),
        _ => return None,
    })
}

/// The encoding has one field for a tied input and its result, and fills it from the result.
fn tied(m: &mut Machine, inst: &Inst, index: usize) -> Result<u64, Halt> {
    match inst.var(0) {
        Some(result @ Var::Physical(_)) if inst.var(index) != Some(result) => {
            Ok(m.read_var(result))
        }
        _ => m.get(inst, index),
    }
}

/// The sum of the operands at `terms`, plus the operand at `index` times `bytes`.
fn sum(
    m: &mut Machine,
    inst: &Inst,
    terms: &[usize],
    index: usize,
    bytes: u32,
) -> Result<u64, Halt> {
    let scaled = m.get(inst, index)?.wrapping_mul(bytes.into());
    terms.iter().try_fold(scaled, |sum, &term| Ok(sum.wrapping_add(m.get(inst, term)?)))
}

/// Advances the tied pointer by the operand after it, and gives its old value.
fn advance(m: &mut Machine, inst: &Inst, pointer: usize, bytes: u32) -> Result<u64, Halt> {
    let old = tied(m, inst, pointer)?;
    let new = old.wrapping_add(sum(m, inst, &[], pointer + 1, bytes)?);
    m.set(inst, 0, m.context.word(new));
    Ok(old)
}

fn load(m: &mut Machine, inst: &Inst, opcode: Opcode, bytes: u32) -> Result<(), Halt> {
    let address = match opcode {
        Opcode { form: Form::Slot, .. } => sum(m, inst, &[1], 2, 1)?,
        Opcode { steps: false, .. } => sum(m, inst, &[1, 2], 3, bytes)?,
        _ => m.get(inst, 2)?.wrapping_add(advance(m, inst, 3, bytes)?),
    };
    let mut value = m.load(address, bytes);
    if matches!(opcode.operation, Operation::Lds8 | Operation::Lds16) {
        value = m.context.word(signed(value, 8 * bytes) as u64);
    }
    m.set(inst, usize::from(opcode.steps), value);
    Ok(())
}

fn store(m: &mut Machine, inst: &Inst, opcode: Opcode) -> Result<(), Halt> {
    let (value, address) = match (opcode.operation, opcode.steps) {
        _ if opcode.form == Form::Slot => (m.get(inst, 0)?, sum(m, inst, &[1], 2, 1)?),
        (Operation::Stm32, false) => (m.get(inst, 0)?, sum(m, inst, &[1], 2, 4)?),
        (Operation::Stm32, true) => (m.get(inst, 1)?, advance(m, inst, 2, 4)?),
        (_, false) => (m.get(inst, 0)?, sum(m, inst, &[1, 2], 3, 4)?),
        (_, true) => (m.get(inst, 4)?, m.get(inst, 1)?.wrapping_add(advance(m, inst, 2, 4)?)),
    };
    m.store(address, if opcode.operation == Operation::St64 { 8 } else { 4 }, value);
    Ok(())
}
