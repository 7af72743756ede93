//! RISC-V's integer instructions, loads, stores and relocations.

use std::rc::Rc;

use super::input::{digest, mix};
use super::instruction_set::{InstructionSet, Operation};
use super::program::{Meaning, Program};
use super::state::{Approximation, Flow, Halt, Machine, branch, signed};
use crate::arch::riscv::Opcode;
use crate::mir::{Address, AddressKind, Inst};

/// Where every `AUIPC` is taken to stand. Only its distance from a symbol matters.
const PC: u64 = 0x1_0000;

/// RV32 and RV64.
pub struct RiscV;

impl InstructionSet for RiscV {
    fn stack_pointer(&self) -> &'static str {
        "$x2"
    }

    fn link_register(&self) -> &'static str {
        "$x1"
    }

    fn argument_registers(&self) -> &'static [&'static str] {
        &["$x10", "$x11", "$x12", "$x13", "$x14", "$x15", "$x16", "$x17"]
    }

    fn is_zero(&self, register: &str) -> bool {
        register == "$x0"
    }

    fn is_wide(&self, register: &str) -> bool {
        register.starts_with("$f") && register.contains('_')
    }

    fn is_usual_mask(&self, mask: &str) -> bool {
        matches!(mask, "csr_ilp32_lp64" | "csr_ilp32f_lp64f" | "csr_ilp32d_lp64d")
    }

    fn example_inputs(&self) -> &'static str {
        "a0=0x1000 $x11=2 mem[0x1000]=61,00"
    }

    fn special_meaning(&self, opcode: &str) -> Option<Meaning> {
        match opcode {
            "PseudoRET" => Some(Meaning::Return),
            _ if opcode.starts_with("PseudoTAIL") => Some(Meaning::TailCall),
            _ if opcode.starts_with("PseudoCALL") => Some(Meaning::Call),
            _ => None,
        }
    }

    fn operation(&self, name: &str) -> Option<Operation> {
        // Some opcodes do what another does, to the operands that they have.
        let opcode = match name {
            "QC_E_LI" | "PseudoLI" => Opcode::Lla,
            "QC_E_ADDI" | "QC_E_ADDAI" => Opcode::Addi,
            _ => name.parse().ok()?,
        };
        let is_arithmetic = opcode.transfer().is_none();
        Some(Operation { perform: Rc::new(move |m, inst| perform(m, inst, opcode)), is_arithmetic })
    }

    fn relocate(&self, machine: &mut Machine, operand: Address) -> Result<u64, Halt> {
        relocate(machine, operand)
    }

    fn link_caveat(&self, program: &Program) -> Option<&'static str> {
        let caveat = "the code before joins the high part of one symbol to the low part of another";
        if mixes_symbols(program) { Some(caveat) } else { None }
    }
}

fn perform(m: &mut Machine, inst: &Inst, opcode: Opcode) -> Result<Flow, Halt> {
    use Opcode::*;
    let xlen = m.context.arch.word_width();
    if let (Ld | Sd, Some(slot), Some(0)) = (opcode, m.spill_slot(inst, 1), inst.immediate(2)) {
        if opcode == Ld {
            m.reload(slot).map(|value| m.set(inst, 0, value))?;
        } else {
            m.get(inst, 0).map(|value| m.spill(slot, value))?;
        }
        return Ok(Flow::Next);
    } else if let Some(transfer) = opcode.transfer() {
        let address = m.get(inst, 1)?.wrapping_add(m.get(inst, 2)?);
        if transfer.is_store {
            let value = m.get(inst, 0)?;
            m.store(address, transfer.bytes, value);
        } else {
            let value = m.load(address, transfer.bytes);
            let extended = m.context.word(signed(value, 8 * transfer.bytes) as u64);
            m.set(inst, 0, if matches!(opcode, Lb | Lh | Lw) { extended } else { value });
        }
        return Ok(Flow::Next);
    }
    let upper = |part: u64| signed(part << 12, 32) as u64;
    let value = match opcode {
        Jump => return Ok(branch(inst, true)),
        Beq | Bne | Blt | Bge | Bltu | Bgeu => {
            let (a, b) = (m.get(inst, 0)?, m.get(inst, 1)?);
            let holds = match opcode {
                Beq | Bne => a == b,
                Blt | Bge => signed(a, xlen) < signed(b, xlen),
                _ => a < b,
            };
            return Ok(branch(inst, holds == matches!(opcode, Beq | Blt | Bltu)));
        }
        Lui => upper(m.get(inst, 1)?),
        Auipc => PC.wrapping_add(upper(m.get(inst, 1)?)),
        MovAddr => upper(m.get(inst, 1)?).wrapping_add(m.get(inst, 2)?),
        Lla => m.get(inst, 1)?,
        _ => {
            let (a, b) = (m.get(inst, 1)?, m.get(inst, 2)?);
            if inst.flags.is_some_and(|flags| {
                !flags.split_whitespace().all(|flag| keeps(flag, opcode, xlen, a, b))
            }) {
                m.approximate(Approximation::Flag);
            }
            compute(opcode, xlen, a, b).unwrap_or_else(|| m.guess(inst.opcode, mix(a, b)))
        }
    };
    m.set(inst, 0, m.context.word(value));
    Ok(Flow::Next)
}

/// Whether the operands surely keep the promise that a flag such as `nsw` makes. The flag may speak
/// of a narrower type than the register, so wrapping is judged at 32 bits.
fn keeps(flag: &str, opcode: Opcode, xlen: u32, a: u64, b: u64) -> bool {
    use Opcode::*;
    let exactly = |a: i128, b: i128| match opcode {
        Add | Addi | Addw | Addiw => Some(a + b),
        Sub | Subw => Some(a - b),
        Mul | Mulw => a.checked_mul(b),
        Sll | Slli | Sllw | Slliw if (0..32).contains(&b) => Some(a << b),
        _ => None,
    };
    match flag {
        "nsw" => exactly(signed(a, xlen).into(), signed(b, xlen).into())
            .is_some_and(|it| i32::try_from(it).is_ok()),
        "nuw" => exactly(a.into(), b.into()).is_some_and(|it| u32::try_from(it).is_ok()),
        "disjoint" => a & b == 0,
        "exact" => matches!(opcode, Srl | Srli | Sra | Srai) && u64::from(a.trailing_zeros()) >= b,
        _ => true,
    }
}

/// `a` and `b` have no bits above `xlen`. The result may.
fn compute(opcode: Opcode, xlen: u32, a: u64, b: u64) -> Option<u64> {
    use Opcode::*;
    let (x, y) = (signed(a, xlen), signed(b, xlen));
    let (shift, low) = (b % u64::from(xlen), |value: u64| value & 0xffff_ffff);
    let narrow = |opcode| Some(signed(compute(opcode, 32, low(a), low(b))?, 32) as u64);
    Some(match opcode {
        Add | Addi => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        And | Andi => a & b,
        Or | Ori => a | b,
        Xor | Xori => a ^ b,
        Andn => a & !b,
        Orn => a | !b,
        Xnor => !(a ^ b),
        Slt | Slti => (x < y).into(),
        Sltu | Sltiu => (a < b).into(),
        Sll | Slli => a << shift,
        Srl | Srli => a >> shift,
        Sra | Srai => (x >> shift) as u64,
        Min => x.min(y) as u64,
        Max => x.max(y) as u64,
        Minu => a.min(b),
        Maxu => a.max(b),
        Mul => a.wrapping_mul(b),
        Mulh => ((i128::from(x) * i128::from(y)) >> xlen) as u64,
        Mulhsu => ((i128::from(x) * i128::from(b)) >> xlen) as u64,
        Mulhu => ((u128::from(a) * u128::from(b)) >> xlen) as u64,
        // Division does not trap: by zero it gives all ones, and leaves the dividend.
        Div if b == 0 => u64::MAX,
        Rem if b == 0 => a,
        Div => x.wrapping_div(y) as u64,
        Rem => x.wrapping_rem(y) as u64,
        Divu => a.checked_div(b).unwrap_or(u64::MAX),
        Remu => a.checked_rem(b).unwrap_or(a),
        Sh1add => (a << 1).wrapping_add(b),
        Sh2add => (a << 2).wrapping_add(b),
        Sh3add => (a << 3).wrapping_add(b),
        AddUw => low(a).wrapping_add(b),
        Sh1addUw => (low(a) << 1).wrapping_add(b),
        Sh2addUw => (low(a) << 2).wrapping_add(b),
        Sh3addUw => (low(a) << 3).wrapping_add(b),
        SlliUw => low(a) << shift,
        Addw | Addiw => narrow(Add)?,
        Subw => narrow(Sub)?,
        Mulw => narrow(Mul)?,
        Sllw | Slliw => narrow(Sll)?,
        Srlw | Srliw => narrow(Srl)?,
        Sraw | Sraiw => narrow(Sra)?,
        Divw => narrow(Div)?,
        Divuw => narrow(Divu)?,
        Remw => narrow(Rem)?,
        Remuw => narrow(Remu)?,
        _ => return None,
    })
}

fn relocate(m: &mut Machine, operand: Address) -> Result<u64, Halt> {
    // The low half of a pc-relative pair names the label of the high half.
    let target = match m.program.anchors.get(&operand.symbol) {
        Some(&anchor) if operand.kind == AddressKind::Label => anchor,
        _ => operand,
    };
    let part = |address: Address| address.part.map(|part| part.get());
    let (origin, is_high) = match (part(operand), part(target)) {
        (None, None) => return Ok(m.address_of(target)),
        (Some("riscv-hi"), _) => (0, true),
        (Some("riscv-lo"), _) => (0, false),
        (Some("riscv-pcrel-hi"), _) => (PC, true),
        (Some("riscv-pcrel-lo"), Some("riscv-pcrel-hi")) => (PC, false),
        _ => {
            let place = mix(digest(&target.symbol), target.offset as u64);
            return Ok(m.guess(operand.part.unwrap_or(operand.symbol), place));
        }
    };
    let distance = m.address_of(target).wrapping_sub(origin);
    if !is_high {
        return Ok(m.context.word(signed(distance, 12) as u64));
    }
    let rounded = distance.wrapping_add(0x800);
    if m.context.arch.word_width() == 64 && i32::try_from(rounded as i64).is_err() {
        let Address { symbol, offset, .. } = target;
        return Err(Halt::Link(format!(
            "{symbol}{offset:+} is out of the range of its relocation"
        )));
    }
    Ok(rounded >> 12 & 0xf_ffff)
}

/// Whether the `%hi` of one symbol is added to the `%lo` of another. Such a sum is the address of
/// nothing: what it comes to is the linker's choice.
fn mixes_symbols(program: &Program) -> bool {
    let part = |inst: &Inst, index, part| {
        inst.address(index).filter(|it| it.part.as_deref() == Some(part)).map(|it| it.symbol)
    };
    let is_mixed = |inst: &Inst| {
        let base = inst.var(1).and_then(|var| program.defs.get(&var));
        let high = base.map_or(inst, |&def| &program.function[def]);
        Some(part(high, 1, "riscv-hi")? != part(inst, 2, "riscv-lo")?)
    };
    program.insts().any(|inst| is_mixed(inst) == Some(true))
}
