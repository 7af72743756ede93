//! Machine instructions as an assembler would write them, for readers who do not know MIR.

use super::{Address, AddressKind, Function, Inst, Operand, register_name};
use crate::arch::{Arch, colossus, riscv};

pub fn text(function: &Function, inst: &Inst) -> Option<String> {
    let arch = function.header().arch?;
    let spell = |operand: &Operand| match *operand {
        Operand::Register(register) => physical(arch, register.var.map_or("_", register_name)),
        Operand::Immediate(value, _) => value.to_string(),
        Operand::Block(block) => function.label(block).name.to_string(),
        Operand::Address(address) => symbolic(address),
        Operand::Stack(text) | Operand::Mask(text) | Operand::Other(text) => text.to_string(),
    };
    let operands: Vec<String> = inst.explicit().map(spell).collect();
    let operands: Vec<&str> = operands.iter().map(String::as_str).collect();
    let special = match arch {
        Arch::RiscV64 | Arch::RiscV32 => risc_v(&inst.opcode, &operands),
        Arch::Colossus => graphcore(&inst.opcode, &operands),
        _ => return None,
    };
    let plain = || line(&inst.opcode.trim_start_matches("Pseudo").replace('_', "."), &operands);
    Some(special.unwrap_or_else(plain))
}

fn line(mnemonic: &str, operands: &[&str]) -> String {
    format!("{} {}", mnemonic.to_lowercase(), operands.join(", ")).trim_end().to_owned()
}

/// A virtual register keeps its name.
fn physical(arch: Arch, register: &str) -> String {
    let known = match arch {
        Arch::Colossus => colossus::Register::parse(register).map(|it| it.to_string()),
        _ => riscv::abi_name(register).map(str::to_owned),
    };
    known.unwrap_or(register.to_owned())
}

fn symbolic(address: Address) -> String {
    let name = match address.kind {
        AddressKind::Label => address.symbol.trim_start_matches("<mcsymbol ").trim_end_matches('>'),
        _ => address.symbol.trim_start_matches(['@', '&', '%']),
    };
    let sum =
        if address.offset == 0 { name.to_owned() } else { format!("{name}{:+}", address.offset) };
    match address.part.as_deref().and_then(|part| part.strip_prefix("riscv-")) {
        None | Some("call" | "plt") => sum,
        Some(relocation) => format!("%{}({sum})", relocation.replace('-', "_")),
    }
}

fn risc_v(opcode: &str, operands: &[&str]) -> Option<String> {
    let is_transfer = opcode.parse().ok().and_then(riscv::Opcode::transfer).is_some();
    Some(match (opcode, operands) {
        (_, [value, base, offset]) if is_transfer => {
            line(opcode.split('_').next()?, &[value, &format!("{offset}({base})")])
        }
        ("ADDI", [result, "zero", value]) | ("COPY", [result, value @ "zero"]) => {
            line("li", &[result, if *value == "zero" { "0" } else { value }])
        }
        ("COPY", _) => line("mv", operands),
        ("PseudoBR", _) => line("j", operands),
        ("PseudoBRIND" | "PseudoTAILIndirect", [target, ..]) => line("jr", &[target]),
        ("PseudoCALLIndirect", _) => line("jalr", operands),
        ("PseudoMovAddr", [result, high, low]) => {
            format!("lui {result}, {high}\n  addi {result}, {result}, {low}")
        }
        _ => return None,
    })
}

fn graphcore(opcode: &str, operands: &[&str]) -> Option<String> {
    use colossus::{Form, Operation::*};
    match (opcode, operands) {
        ("COPY", _) => return Some(line("mov", operands)),
        ("RTN_PSEUDO", _) => return Some("br $m10".into()),
        ("CALL_PSEUDO", [callee, ..]) | ("CALL", [_, callee, ..]) => {
            return Some(line("call", &["$m10", callee]));
        }
        _ => {}
    }
    let known = colossus::Opcode::parse(opcode).filter(|it| it.form != Form::Slot)?;
    let mnemonic = opcode.split('_').next()?;
    let (_co_issue, operands) = operands.split_last()?;
    let advanced = |pointer: &str| format!("{pointer}+=");
    Some(match (known.operation, known.steps, operands) {
        (Stm32, true, [_, value, pointer, stride]) => {
            line(mnemonic, &[value, &advanced(pointer), stride])
        }
        (St32, true, [_, base, pointer, stride, value])
        | (_, true, [_, value, base, pointer, stride]) => {
            line(mnemonic, &[value, base, &advanced(pointer), stride])
        }
        (Sub, _, [result, a, b]) => line("sub", &[result, b, a]),
        (Or, _, [result, a, "0"]) => line("mov", &[result, a]),
        (Movz, _, [result, chosen, _, condition]) => line("movz", &[result, condition, chosen]),
        (Br, ..) => line("bri", operands),
        (Brind | Rtn, ..) => line("br", operands),
        _ => line(mnemonic, operands),
    })
}
