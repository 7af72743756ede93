//! Machine instructions and their operands.

use smallvec::SmallVec;

use crate::arch::Arch;
use crate::body::{BlockId, Spelling, Symbol, Var};

/// One machine instruction, of any target.
#[derive(Clone, Debug)]
pub struct Inst {
    /// Words such as `nuw` and `frame-setup`, each with its space.
    pub flags: Option<Symbol>,
    pub opcode: Symbol,
    /// The results come first, as LLVM numbers them.
    pub operands: SmallVec<[Operand; 3]>,
    /// How many operands stand before the `=`.
    pub results: usize,
    /// What follows the operands: symbols, a debug location, memory operands, a bundle's brace.
    pub trailer: Box<str>,
    pub spelling: Option<Spelling>,
}

/// One operand of a machine instruction.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operand {
    Register(Register),
    /// An immediate, with the comment that the flag words of inline assembly have.
    Immediate(i64, Option<Symbol>),
    Block(BlockId),
    Address(Address),
    /// `%stack.N` or `%fixed-stack.N`, by its spelling.
    Stack(Symbol),
    /// The registers that a call preserves, by its spelling.
    Mask(Symbol),
    Other(Symbol),
}

/// A register operand, with its flags.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Register {
    /// `None` for `$noreg`.
    pub var: Option<Var>,
    pub flags: RegisterFlags,
    pub part: Option<Symbol>,
    pub class: Option<Symbol>,
    /// A type or a tie in brackets, by its spelling.
    pub suffix: Option<Symbol>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct RegisterFlags: u16 {
        const IMPLICIT = 1 << 0;
        const DEF = 1 << 1;
        const INTERNAL = 1 << 2;
        const DEAD = 1 << 3;
        const KILLED = 1 << 4;
        const UNDEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        const DEBUG_USE = 1 << 8;
    }
}

impl RegisterFlags {
    /// In the order that LLVM prints them.
    pub(super) const KEYWORDS: [(&str, RegisterFlags); 10] = [
        ("implicit-def", Self::IMPLICIT.union(Self::DEF)),
        ("implicit", Self::IMPLICIT),
        ("def", Self::DEF),
        ("internal", Self::INTERNAL),
        ("dead", Self::DEAD),
        ("killed", Self::KILLED),
        ("undef", Self::UNDEF),
        ("early-clobber", Self::EARLY_CLOBBER),
        ("renamable", Self::RENAMABLE),
        ("debug-use", Self::DEBUG_USE),
    ];
}

/// A symbol plus an offset, or some part of that sum.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Address {
    /// What stands inside `target-flags(…)`, such as `riscv-hi`.
    pub part: Option<Symbol>,
    pub kind: AddressKind,
    /// The name of the symbol, with its sigil.
    pub symbol: Symbol,
    pub offset: i64,
}

/// What kind of symbol an address starts from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AddressKind {
    Global,
    External,
    ConstantPool,
    JumpTable,
    Block,
    /// `<mcsymbol …>`.
    Label,
}

impl Register {
    pub fn is_def(&self) -> bool {
        self.flags.contains(RegisterFlags::DEF)
    }

    pub fn is_implicit(&self) -> bool {
        self.flags.contains(RegisterFlags::IMPLICIT)
    }

    /// Whether this operand reads exactly `var`.
    pub fn reads(&self, var: Var) -> bool {
        self.var == Some(var) && !self.is_def()
    }
}

impl Inst {
    pub fn is(&self, opcode: &str) -> bool {
        &*self.opcode == opcode
    }

    pub fn is_debug(&self) -> bool {
        self.opcode.starts_with("DBG_")
    }

    pub fn registers(&self) -> impl Iterator<Item = &Register> {
        self.operands.iter().filter_map(|operand| match operand {
            Operand::Register(register) => Some(register),
            _ => None,
        })
    }

    /// The first stack slot among the operands.
    pub fn stack_slot(&self) -> Option<Symbol> {
        self.operands
            .iter()
            .find_map(|it| if let Operand::Stack(slot) = it { Some(*slot) } else { None })
    }

    pub fn registers_mut(&mut self) -> impl Iterator<Item = &mut Register> {
        self.operands.iter_mut().filter_map(|operand| match operand {
            Operand::Register(register) => Some(register),
            _ => None,
        })
    }

    /// The operands that the opcode itself takes.
    pub fn explicit(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().filter(|operand| match operand {
            Operand::Register(register) => !register.is_implicit(),
            operand => !matches!(operand, Operand::Mask(_)),
        })
    }

    /// The register that operand `index` names.
    pub fn var(&self, index: usize) -> Option<Var> {
        match self.operands.get(index)? {
            Operand::Register(register) => register.var,
            _ => None,
        }
    }

    pub fn immediate(&self, index: usize) -> Option<i64> {
        match self.operands.get(index)? {
            Operand::Immediate(value, _) => Some(*value),
            _ => None,
        }
    }

    pub fn address(&self, index: usize) -> Option<Address> {
        match self.operands.get(index)? {
            Operand::Address(address) => Some(*address),
            _ => None,
        }
    }

    /// The blocks that it names, unless it is a phi, whose blocks lie behind it.
    pub fn destinations(&self) -> impl Iterator<Item = BlockId> + '_ {
        let operands = if self.is("PHI") || self.is("G_PHI") { &[] } else { &self.operands[..] };
        operands.iter().filter_map(|operand| match operand {
            Operand::Block(block) => Some(*block),
            _ => None,
        })
    }

    /// Whether it writes any part of `var`, by an operand or as a call.
    pub fn clobbers(&self, arch: Option<Arch>, var: Var) -> bool {
        self.operands.iter().any(|operand| match (operand, var) {
            (Operand::Register(it), _) => {
                it.is_def() && it.var.is_some_and(|it| overlap(arch, it, var))
            }
            (Operand::Mask(_), Var::Physical(name)) => {
                !arch.is_some_and(|it| it.call_preserves(&name))
            }
            _ => false,
        })
    }
}

pub fn overlap(arch: Option<Arch>, a: Var, b: Var) -> bool {
    match (arch, a, b) {
        (Some(arch), Var::Physical(a), Var::Physical(b)) => arch.registers_overlap(&a, &b),
        _ => a == b,
    }
}
