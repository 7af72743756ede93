//! RISC-V: the opcodes that we know, register names and register classes.

use super::Slot;

/// Spelled as in MIR.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[rustfmt::skip]
pub enum Opcode {
    Lui, Auipc,
    Addi, Addiw, Andi, Ori, Xori, Slti, Sltiu, Slli, Srli, Srai, Slliw, Srliw, Sraiw, SlliUw,
    Add, Addw, Sub, Subw, And, Or, Xor, Slt, Sltu, Sll, Srl, Sra, Sllw, Srlw, Sraw,
    Mul, Mulw, Mulh, Mulhu, Mulhsu, Div, Divu, Divw, Divuw, Rem, Remu, Remw, Remuw,
    Sh1add, Sh2add, Sh3add, Sh1addUw, Sh2addUw, Sh3addUw, AddUw,
    Andn, Orn, Xnor, Min, Minu, Max, Maxu,
    Lb, Lbu, Lh, Lhu, Lw, Lwu, Ld, Flh, Flw, Fld, LhInx, LwInx, LdRv32,
    Sb, Sh, Sw, Sd, Fsh, Fsw, Fsd, ShInx, SwInx, SdRv32,
    Beq, Bne, Blt, Bge, Bltu, Bgeu,
    #[strum(serialize = "PseudoBR")] Jump,
    #[strum(serialize = "PseudoMovAddr")] MovAddr,
    #[strum(serialize = "PseudoLLA")] Lla,
}

/// The N of each `xN` that carries an integer argument. The first carries the result too.
pub const ARGUMENT_REGISTERS: std::ops::Range<u32> = 10..18;
/// What a call preserves, where floats are passed in integer registers.
pub const CALL_MASK: &str = "csr_ilp32_lp64";

/// What a load or store moves.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Transfer {
    pub is_store: bool,
    pub bytes: u32,
}

impl Opcode {
    pub fn transfer(self) -> Option<Transfer> {
        use Opcode::*;
        let bytes = match self {
            Lb | Lbu | Sb => 1,
            Lh | Lhu | Flh | LhInx | Sh | Fsh | ShInx => 2,
            Lw | Lwu | Flw | LwInx | Sw | Fsw | SwInx => 4,
            Ld | Fld | LdRv32 | Sd | Fsd | SdRv32 => 8,
            _ => return None,
        };
        let is_store = matches!(self, Sb | Sh | Sw | Sd | Fsh | Fsw | Fsd | ShInx | SwInx | SdRv32);
        Some(Transfer { is_store, bytes })
    }

    pub fn operands(self) -> &'static [Slot] {
        use {Opcode::*, Slot::*};
        match self {
            Lui | Auipc | Lla => &[Result, Immediate],
            MovAddr => &[Result, Immediate, Immediate],
            Addi | Addiw | Andi | Ori | Xori | Slti | Sltiu | Slli | Srli | Srai | Slliw
            | Srliw | Sraiw | SlliUw => &[Result, Base, Immediate],
            Beq | Bne | Blt | Bge | Bltu | Bgeu => &[Register, Register, Block],
            Jump => &[Block],
            _ => match self.transfer() {
                Some(Transfer { is_store: true, .. }) => &[Register, Base, Immediate],
                Some(_) => &[Result, Base, Immediate],
                None => &[Result, Register, Register],
            },
        }
    }
}

#[rustfmt::skip]
const INTEGER_NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
    "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
];

#[rustfmt::skip]
const FLOAT_NAMES: [&str; 32] = [
    "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2", "fa3",
    "fa4", "fa5", "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10",
    "fs11", "ft8", "ft9", "ft10", "ft11",
];

/// The name that assembly gives a register such as `$x10` or `$f10_d`.
pub fn abi_name(register: &str) -> Option<&'static str> {
    let (bank, number) = register.split('_').next()?.split_at_checked(2)?;
    let names = match bank {
        "$x" => &INTEGER_NAMES,
        "$f" => &FLOAT_NAMES,
        _ => return None,
    };
    names.get(number.parse::<usize>().ok()?).copied()
}

/// The classes of integer registers, with bit N for `xN`.
const CLASSES: &[(&str, u32)] = &[
    ("gpr", !0),
    ("gprnox0", !0b1),
    ("gprnox2", !0b100),
    ("gprnox0x2", !0b101),
    ("gprjalr", !0b11_1111),
    ("gprjalrnonx7", !0b1011_1111),
    ("gprtc", 0xf003_fcc0),
    ("gprtcnonx7", 0xf003_fc40),
    ("gprc", 0xff00),
    ("gprc_and_gprtc", 0xfc00),
    ("sr07", 0x00fc_0300),
    ("gprc_and_sr07", 0x0300),
    ("gprx1x5", 0b10_0010),
    ("gprx0", 1 << 0),
    ("gprx1", 1 << 1),
    ("sp", 1 << 2),
    ("gprx5", 1 << 5),
    ("gprx7", 1 << 7),
];

/// The registers of an integer class, with bit N for `xN`.
pub fn class_members(class: &str) -> Option<u32> {
    CLASSES.iter().find(|&&(name, _)| name == class).map(|&(_, members)| members)
}

/// The class of the registers that are in both, if there is one.
pub fn common_class<'a>(a: &'a str, b: &'a str) -> Option<&'a str> {
    if a == "gpr" || b == "gpr" || a == b {
        return Some(if a == "gpr" { b } else { a });
    }
    let common = class_members(a)? & class_members(b)?;
    CLASSES.iter().find(|&&(_, members)| members == common).map(|&(name, _)| name)
}

/// The class that the register in operand `index` of an opcode has to be in, if it is an integer
/// register.
pub fn operand_class(opcode: &str, index: usize) -> Option<&'static str> {
    use Opcode::*;
    match (opcode, index) {
        ("PseudoTAILIndirect", 0) => Some("gprtc"),
        ("PseudoTAILIndirectNonX7", 0) => Some("gprtcnonx7"),
        ("PseudoCALLIndirect" | "PseudoBRIND", 0) => Some("gprjalr"),
        ("PseudoCALLIndirectNonX7" | "PseudoBRINDNonX7", 0) => Some("gprjalrnonx7"),
        ("PseudoCALLIndirectX7" | "PseudoBRINDX7" | "PseudoTAILIndirectX7", 0) => Some("gprx7"),
        ("QC_E_LI" | "QC_E_ADDAI" | "QC_E_ADDI", 0 | 1) => Some("gprnox0"),
        _ => match opcode.parse().ok()? {
            Flh | Flw | Fld | Fsh | Fsw | Fsd if index == 0 => None,
            LhInx | LwInx | LdRv32 | ShInx | SwInx | SdRv32 if index == 0 => None,
            _ => Some("gpr"),
        },
    }
}

/// Whether every register of a class, or the one register of this name, is in the integer class
/// `wanted`. `None` for a class that we do not know.
pub fn is_within(class_or_register: &str, wanted: &str) -> Option<bool> {
    if ["fpr", "$f", "vr", "$v"].iter().any(|start| class_or_register.starts_with(start)) {
        return Some(false);
    }
    let members = match class_or_register.strip_prefix("$x") {
        Some(number) => 1u32.checked_shl(number.parse().ok()?)?,
        None => class_members(class_or_register)?,
    };
    Some(members & !class_members(wanted)? == 0)
}
