//! `riscv-merge-base-offset`: moves a constant offset into the relocation of a symbol's address.
//!
//! RISC-V builds an address in two halves. Adding 8 to it afterwards costs an instruction, but the
//! linker can add 8 to the symbol for nothing. The pass finds each pair of halves, tries one
//! [`arithmetic`] fold on it, and then tries to fold the low half into [`memory`] accesses.
//!
//! Where LLVM would crash, or read a symbol as a number, this refuses and says why.

mod arithmetic;
mod memory;

use rustc_hash::FxHashMap;

use super::Env;
use crate::arch::Arch;
use crate::arch::riscv::Opcode;
use crate::body::{Code, InstId, Var};
use crate::mir::{Address, AddressKind, Inst, Mir, Operand, Release, register_name};
use crate::walk::{Attempt, Editor, Recorder, Rule};

const fn rule(name: &'static str) -> Rule {
    Rule { name, family: "base-offset" }
}

const FOLD_ADDI: Rule = rule("fold-addi");
const FOLD_ADDI_PAIR: Rule = rule("fold-addi-pair");
const FOLD_LARGE: Rule = rule("fold-large-offset");
const FOLD_SHIFTED: Rule = rule("fold-shifted-offset");
const FOLD_MEMORY: Rule = rule("fold-into-memory");

pub const RULES: &[(Rule, &str)] = &[
    (FOLD_ADDI, "folds an ADDI of an address into its symbol"),
    (FOLD_ADDI_PAIR, "folds two ADDIs in a row into the symbol"),
    (FOLD_LARGE, "folds an ADD of a constant that was built in a register"),
    (FOLD_SHIFTED, "folds an SH1ADD, SH2ADD or SH3ADD of a constant"),
    (FOLD_MEMORY, "moves the low half of an address into the loads and stores that use it"),
];

pub const PARAMS: &[(&str, &str)] = &[
    ("16", "behave as LLVM 16, which loses a register class"),
    ("19", "behave as LLVM 19"),
    ("22", "behave as LLVM 22. The default is the release that printed the file, or else this"),
];

/// The two instructions that build an address. A `PseudoMovAddr` is both.
#[derive(Clone, Copy)]
struct Pair {
    hi: InstId,
    lo: InstId,
    /// The register that holds the whole address.
    address: Var,
    is_pc_relative: bool,
}

struct Folder<'a> {
    cx: &'a mut Recorder<Mir>,
    env: &'a Env<'a>,
    release: Release,
    /// The definition of each virtual register, unless it has several.
    defs: FxHashMap<Var, Option<InstId>>,
}

pub fn run(cx: &mut Recorder<Mir>, env: &Env) {
    let releases = [("16", Release::Llvm16), ("19", Release::Llvm19), ("22", Release::Llvm22)];
    let chosen = releases.into_iter().find(|(word, _)| env.params.has(word)).map(|(_, it)| it);
    let release = chosen.or(env.release).unwrap_or(Release::Llvm22);

    let f = cx.body();
    let starts_address = |inst: &Inst| {
        inst.address(1).is_some()
            && matches!(opcode(inst), Some(Opcode::Lui | Opcode::Auipc | Opcode::MovAddr))
    };
    let candidates: Vec<InstId> = f.insts().filter(|&inst| starts_address(&f[inst])).collect();
    let mut defs = FxHashMap::default();
    for (inst, var) in
        f.insts().flat_map(|inst| f.defs(inst).into_iter().map(move |var| (inst, var)))
    {
        defs.entry(var).and_modify(|only| *only = None).or_insert(Some(inst));
    }
    let mut folder = Folder { cx, env, release, defs };
    for hi in candidates {
        if let Ok(pair) = folder.find_pair(hi) {
            _ = folder.fold_arithmetic(pair);
            _ = folder.fold_into_memory(pair);
        }
    }
}

fn opcode(inst: &Inst) -> Option<Opcode> {
    inst.opcode.parse().ok()
}

impl Folder<'_> {
    fn find_pair(&self, hi: InstId) -> Attempt<Pair> {
        let (cx, f) = (&*self.cx, self.cx.body());
        cx.visit(hi, "is this the high half of an address?");
        let is_pc_relative = opcode(&f[hi]) == Some(Opcode::Auipc);
        let high_part = if is_pc_relative { "riscv-pcrel-hi" } else { "riscv-hi" };
        self.require_plain_symbol(f[hi].address(1), high_part)?;

        let lo = if opcode(&f[hi]) == Some(Opcode::MovAddr) { hi } else { self.only_user(hi)? };
        cx.require("an ADDI adds the low half", lo == hi || opcode(&f[lo]) == Some(Opcode::Addi))?;
        let low = f[lo].address(2);
        if is_pc_relative {
            let is_label = |it: Address| {
                it.kind == AddressKind::Label && it.part.as_deref() == Some("riscv-pcrel-lo")
            };
            cx.require("the low half names the label of an AUIPC", low.is_some_and(is_label))?;
        } else {
            self.require_plain_symbol(low, "riscv-lo")?;
        }
        Ok(Pair { hi, lo, address: self.virtual_result(lo)?, is_pc_relative })
    }

    fn require_plain_symbol(&self, address: Option<Address>, part: &str) -> Attempt {
        let address = address.filter(|address| address.part.as_deref() == Some(part));
        let address =
            self.cx.require_some(format_args!("the operand is a {part} relocation"), address)?;
        let is_foldable = match address.kind {
            AddressKind::Global | AddressKind::ConstantPool => true,
            AddressKind::Block => self.release >= Release::Llvm19,
            _ => false,
        };
        let claim = format_args!("{address} is a symbol that can take an offset, and has none yet");
        self.cx.require(claim, is_foldable && address.offset == 0)
    }

    fn virtual_result(&self, inst: InstId) -> Attempt<Var> {
        let result = self.cx.body()[inst].var(0).filter(|var| matches!(var, Var::Virtual(_)));
        result.ok_or_else(|| self.cx.refuse("the result is not a virtual register"))
    }

    /// The users of `var`, once for each operand. As in LLVM, a `DBG_VALUE` counts, so `-g` can
    /// prevent a fold.
    fn users(&self, var: Var) -> Vec<InstId> {
        self.cx.users(var).iter().chain(self.cx.debug_users(var)).copied().collect()
    }

    fn only_user(&self, def: InstId) -> Attempt<InstId> {
        let var = self.virtual_result(def)?;
        let (users, debug) = (self.users(var), self.cx.debug_users(var).len());
        let remark = if debug > 0 { ", counting DBG_VALUE" } else { "" };
        let only = if users.len() == 1 { users.first().copied() } else { None };
        self.cx.require_some(format_args!("{} has one use{remark}", register_name(var)), only)
    }

    fn is_64_bit(&self) -> bool {
        self.env.target.arch != Some(Arch::RiscV32)
    }

    /// A relocation holds 32 bits. On RV32 addresses wrap, so anything fits.
    fn require_32_bits(&self, offset: i64) -> Attempt<i64> {
        let offset = if self.is_64_bit() { offset } else { i64::from(offset as i32) };
        self.cx.require(
            format_args!("{offset} fits in 32 signed bits"),
            i32::try_from(offset).is_ok(),
        )?;
        Ok(offset)
    }

    /// The symbol of `pair`, at `offset`.
    fn symbol_at(&self, pair: Pair, offset: i64) -> String {
        let f = self.cx.body();
        f[pair.hi]
            .address(1)
            .map_or_else(|| f.inst_text(pair.hi), |it| Address { offset, ..it }.to_string())
    }
}

impl Pair {
    /// A pc-relative low half names only the high half's label, and so takes no offset.
    fn set_offset(self, edit: &mut Editor<Mir>, offset: i64) {
        let mut set = |inst, index: usize| {
            edit.modify(inst, |inst| {
                if let Some(Operand::Address(address)) = inst.operands.get_mut(index) {
                    address.offset = offset;
                }
            });
        };
        set(self.hi, 1);
        if !self.is_pc_relative {
            set(self.lo, 2);
        }
    }
}
