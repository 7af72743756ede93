//! Graphcore's Colossus: the opcodes that we know, and its registers.

use super::Slot;

/// An operation in one of its forms, such as `LDZ8STEP_SI`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Opcode {
    pub operation: Operation,
    /// Whether a load or store also advances its pointer.
    pub steps: bool,
    pub form: Form,
}

/// What an opcode of Colossus does, whatever form its operands have.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
#[rustfmt::skip]
pub enum Operation {
    Ldz8, Ldz16, Lds8, Lds16, Ld32, Ld64, St32, St64, Stm32,
    Add, Sub, Mul, And, Andc, Or, Xor, Xnor, Shl, Shr, Shrs, Min, Max,
    Cmpeq, Cmpne, Cmpslt, Cmpult, Setzi, Movz,
    Brz, Brnz, Brneg, Brpos, Br, Brind, Rtn,
}

/// What the last input is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    Register,
    /// `_ZI`, `_SI` or `_IZ`. MIR holds the value itself in each case.
    Immediate,
    /// `_FI`: an offset into a stack slot.
    Slot,
}

impl Operation {
    /// The number of bytes that a load reads.
    pub fn loads(self) -> Option<u32> {
        match self {
            Operation::Ldz8 | Operation::Lds8 => Some(1),
            Operation::Ldz16 | Operation::Lds16 => Some(2),
            Operation::Ld32 => Some(4),
            Operation::Ld64 => Some(8),
            _ => None,
        }
    }
}

impl Opcode {
    pub fn parse(name: &str) -> Option<Opcode> {
        let (stem, form) = match name.split_once('_') {
            None => (name, Form::Register),
            Some((stem, "ZI" | "SI" | "IZ")) => (stem, Form::Immediate),
            Some((stem, "FI")) => (stem, Form::Slot),
            Some(_) => return None,
        };
        let operation = stem.trim_end_matches("STEP").parse().ok()?;
        Some(Opcode { operation, steps: stem.ends_with("STEP"), form })
    }

    /// The last operand of all but the `_FI` pseudos is the co-issue flag.
    pub fn operands(self) -> Option<&'static [Slot]> {
        use {Operation::*, Slot::*};
        let is_load = self.operation.loads().is_some();
        Some(match (self.operation, self.steps, self.form) {
            (_, false, Form::Slot) if is_load => &[Result, Base, Immediate],
            (St32 | St64, false, Form::Slot) => &[Register, Base, Immediate],
            (Ld64 | St64, ..) | (_, _, Form::Slot) => return None,
            (_, false, Form::Register) if is_load => &[Result, Base, Register, Register, Immediate],
            (_, false, _) if is_load => &[Result, Base, Register, Immediate, Immediate],
            (_, true, Form::Register) if is_load => {
                &[Result, Result, Register, Register, Register, Immediate]
            }
            (_, true, _) if is_load => &[Result, Result, Register, Register, Immediate, Immediate],
            (St32, false, Form::Immediate) => &[Register, Base, Register, Immediate, Immediate],
            (St32, true, Form::Immediate) => {
                &[Result, Register, Register, Immediate, Register, Immediate]
            }
            (Stm32, false, Form::Register) => &[Register, Register, Register, Immediate],
            (Stm32, true, Form::Register) => &[Result, Register, Register, Register, Immediate],
            (St32 | Stm32, ..) | (_, true, _) => return None,
            (Setzi, ..) => &[Result, Immediate, Immediate],
            (Movz, ..) => &[Result, Register, Register, Register, Immediate],
            (Brz | Brnz | Brneg | Brpos, ..) => &[Register, Block, Immediate],
            (Br, ..) => &[Block, Immediate],
            (Brind | Rtn, ..) => &[Register, Immediate],
            (_, _, Form::Register) => &[Result, Register, Register, Immediate],
            _ => &[Result, Base, Immediate, Immediate],
        })
    }

    /// The input that has to be the same register as the first result, by its operand number.
    pub fn tied_input(self) -> Option<usize> {
        match self.operation {
            Operation::Movz => Some(2),
            _ if !self.steps => None,
            Operation::St32 | Operation::Stm32 => Some(2),
            _ => Some(3),
        }
    }
}

/// The registers that MIR does not call by their numbers.
const NAMED: &[(&str, &str)] = &[
    ("$bp", "$m8"),
    ("$fp", "$m9"),
    ("$lr", "$m10"),
    ("$sp", "$m11"),
    ("$mworker_base", "$m12"),
    ("$mvertex_base", "$m13"),
    ("$mzero", "$m15"),
    ("$azero", "$a15"),
    ("$azeros", "$ad7"),
    ("$aqzero", "$aq3"),
];

/// MIR's name for a 32-bit register.
pub fn register_name(is_float: bool, number: u32) -> String {
    let numbered = Register { is_float, first: number, count: 1 }.to_string();
    NAMED.iter().find(|it| it.1 == numbered).map_or(numbered.clone(), |it| it.0.to_owned())
}

/// One or more neighbouring 32-bit registers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Register {
    pub is_float: bool,
    pub first: u32,
    pub count: u32,
}

impl Register {
    /// Reads MIR's name, such as `$m2`, `$sp` or `$md1`.
    pub fn parse(name: &str) -> Option<Register> {
        let numbered = NAMED.iter().find(|it| it.0 == name).map_or(name, |it| it.1);
        let (prefix, number) = numbered.split_at(numbered.find(|c: char| c.is_ascii_digit())?);
        let count = match prefix {
            "$m" | "$a" => 1,
            "$md" | "$ad" => 2,
            "$aq" => 4,
            _ => return None,
        };
        let first = number.parse::<u32>().ok()?.checked_mul(count).filter(|&first| first < 16)?;
        Some(Register { is_float: prefix.starts_with("$a"), first, count })
    }
}

/// As assembly writes it.
impl std::fmt::Display for Register {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "${}{}", if self.is_float { 'a' } else { 'm' }, self.first)?;
        if self.count == 1 { Ok(()) } else { write!(f, ":{}", self.first + self.count - 1) }
    }
}
