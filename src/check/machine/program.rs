//! A function with its opcodes looked up, ready to be run many times.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::riscv;
use crate::arch::{self, Arch, colossus};
use crate::body::{InstId, Language, Symbol, Var};
use crate::mir::{Address, Function, Inst, Mir, Operand};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Meaning {
    /// A marker for the compiler or the debugger.
    #[default]
    Nothing,
    Phi,
    Copy,
    Undefined,
    Call,
    TailCall,
    Return,
    RiscV(arch::riscv::Opcode),
    Colossus(colossus::Opcode),
    /// Its results are taken to be some function of its inputs.
    Unknown,
}

#[rustfmt::skip]
const MARKERS: &[&str] = &[
    "ADJCALLSTACKDOWN", "ADJCALLSTACKUP", "CFI_INSTRUCTION", "EH_LABEL", "LIFETIME_START",
    "LIFETIME_END", "FAKE_USE", "PSEUDO_PROBE", "MEMBARRIER", "RTN_REG_HOLDER",
];

pub struct Program<'a> {
    pub context: &'a Context<'a>,
    pub function: &'a Function,
    pub meanings: SecondaryMap<InstId, Meaning>,
    pub changed: EntitySet<InstId>,
    /// The definition of each virtual register.
    pub defs: FxHashMap<Var, InstId>,
    pub is_ssa: bool,
    /// What the `AUIPC` at each label points to.
    pub anchors: FxHashMap<Symbol, Address>,
}

impl<'a> Program<'a> {
    pub fn new(context: &'a Context<'a>, function: &'a Function, changed: &[InstId]) -> Self {
        let (mut meanings, mut known) = (SecondaryMap::new(), FxHashMap::default());
        let (mut defs, mut anchors) = (FxHashMap::default(), FxHashMap::default());
        let mut is_redefined = false;
        for id in function.insts() {
            let inst = &function[id];
            meanings[id] = *known.entry(inst.opcode).or_insert_with(|| meaning(context.arch, inst));
            for var in Mir::defs(id, inst).into_iter().filter(|it| matches!(it, Var::Virtual(_))) {
                is_redefined |= defs.insert(var, id).is_some();
            }
            anchors.extend(label_before(inst).zip(inst.address(1)));
        }
        let is_placed = |id: &InstId| function.block_of(*id).is_some() && !function[*id].is_debug();
        let mut placed = EntitySet::new();
        placed.extend(changed.iter().copied().filter(is_placed));
        let is_ssa = !is_redefined && !defs.is_empty();
        Program { context, function, meanings, changed: placed, defs, is_ssa, anchors }
    }

    pub fn operands(&self) -> impl Iterator<Item = &'a Operand> {
        self.insts().flat_map(|inst| &inst.operands)
    }

    pub fn insts(&self) -> impl Iterator<Item = &'a Inst> + use<'a> {
        let function = self.function;
        function.insts().map(|id| &function[id]).filter(|inst| !inst.is_debug())
    }
}

fn meaning(arch: Arch, inst: &Inst) -> Meaning {
    match &*inst.opcode {
        "PHI" => Meaning::Phi,
        "COPY" | "KILL" => Meaning::Copy,
        "IMPLICIT_DEF" => Meaning::Undefined,
        "PseudoRET" | "RTN_PSEUDO" | "RTN" => Meaning::Return,
        name if name.starts_with("PseudoTAIL") => Meaning::TailCall,
        name if name.starts_with("PseudoCALL") || name.starts_with("CALL") => Meaning::Call,
        name if inst.is_debug() || MARKERS.contains(&name) => Meaning::Nothing,
        name if arch == Arch::Colossus => colossus::Opcode::parse(name)
            .filter(|it| it.operands().is_some() && it.operation != colossus::Operation::Brind)
            .map_or(Meaning::Unknown, Meaning::Colossus),
        name => riscv::opcode(name).map_or(Meaning::Unknown, Meaning::RiscV),
    }
}

fn label_before(inst: &Inst) -> Option<Symbol> {
    let (_, rest) = inst.trailer.split_once("pre-instr-symbol ")?;
    rest.split_inclusive('>').next().map(Symbol::new)
}
