//! A function with its opcodes looked up, ready to be run many times.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::instruction_set::{InstructionSet, Operation};
use crate::body::{InstId, Language, Symbol, Var};
use crate::mir::{Address, Function, Inst, Mir, Operand};

/// What an instruction does, as far as the machine knows its opcode.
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
    /// It has an [`Operation`] of the target's.
    Modelled,
    /// Its results are taken to be some function of its inputs.
    Unknown,
}

#[rustfmt::skip]
const MARKERS: &[&str] = &[
    "ADJCALLSTACKDOWN", "ADJCALLSTACKUP", "CFI_INSTRUCTION", "EH_LABEL", "LIFETIME_START",
    "LIFETIME_END", "FAKE_USE", "PSEUDO_PROBE", "MEMBARRIER",
];

/// A machine function with the meaning of each instruction.
pub struct Program<'a> {
    pub context: &'a Context<'a>,
    pub function: &'a Function,
    pub meanings: SecondaryMap<InstId, Meaning>,
    pub operations: SecondaryMap<InstId, Option<Operation>>,
    pub changed: EntitySet<InstId>,
    /// The definition of each virtual register.
    pub defs: FxHashMap<Var, InstId>,
    pub is_ssa: bool,
    /// The symbol that the instruction at each label names, to which another may refer by that label.
    pub anchors: FxHashMap<Symbol, Address>,
}

impl<'a> Program<'a> {
    pub fn new(context: &'a Context<'a>, function: &'a Function, changed: &[InstId]) -> Self {
        let (mut meanings, mut known) = (SecondaryMap::new(), FxHashMap::default());
        let (mut defs, mut anchors) = (FxHashMap::default(), FxHashMap::default());
        let (mut operations, mut is_redefined) = (SecondaryMap::new(), false);
        for id in function.insts() {
            let inst = &function[id];
            (meanings[id], operations[id]) =
                known.entry(inst.opcode).or_insert_with(|| decode(context.isa, inst)).clone();
            for var in Mir::defs(id, inst).into_iter().filter(|it| matches!(it, Var::Virtual(_))) {
                is_redefined |= defs.insert(var, id).is_some();
            }
            anchors.extend(label_before(inst).zip(inst.address(1)));
        }
        let is_placed = |id: &InstId| function.block_of(*id).is_some() && !function[*id].is_debug();
        let mut placed = EntitySet::new();
        placed.extend(changed.iter().copied().filter(is_placed));
        // The built-in back end moves values to other names, so a run cannot begin in its middle.
        let is_ssa = !is_redefined && !defs.is_empty() && function.header().allocas.is_none();
        Program { context, function, meanings, operations, changed: placed, defs, is_ssa, anchors }
    }

    pub fn operands(&self) -> impl Iterator<Item = &'a Operand> {
        self.insts().flat_map(|inst| &inst.operands)
    }

    pub fn insts(&self) -> impl Iterator<Item = &'a Inst> + use<'a> {
        let function = self.function;
        function.insts().map(|id| &function[id]).filter(|inst| !inst.is_debug())
    }
}

fn decode(isa: &dyn InstructionSet, inst: &Inst) -> (Meaning, Option<Operation>) {
    let meaning = match &*inst.opcode {
        "PHI" => Meaning::Phi,
        "COPY" | "KILL" => Meaning::Copy,
        "IMPLICIT_DEF" => Meaning::Undefined,
        name if inst.is_debug() || MARKERS.contains(&name) => Meaning::Nothing,
        name if let Some(meaning) = isa.special_meaning(name) => meaning,
        name if let Some(operation) = isa.operation(name) => {
            return (Meaning::Modelled, Some(operation));
        }
        _ => Meaning::Unknown,
    };
    (meaning, None)
}

fn label_before(inst: &Inst) -> Option<Symbol> {
    let (_, rest) = inst.trailer.split_once("pre-instr-symbol ")?;
    rest.split_inclusive('>').next().map(Symbol::new)
}
