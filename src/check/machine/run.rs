//! Running a function: control flow, calls, and the instructions that every target has.

use rustc_hash::{FxHashMap, FxHashSet};

use super::input::{Input, digest, mix};
use super::program::{Meaning, Program};
use super::record::{Event, MachineRun, Registers, Target, list};
use super::state::{Approximation, Flow, Halt, Machine};
use crate::arch::is_barrier;
use crate::body::{BlockId, InstId, Symbol, Var};
use crate::mir::{AddressKind, Inst, Operand, RegisterFlags};

/// How many results of a run are kept for display.
const KEPT_VALUES: usize = 10_000;

/// The options of one run of Machine IR.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The block to begin at, with the block that it is entered from. `None` is the entry.
    pub start: Option<(BlockId, Option<BlockId>)>,
    /// How many blocks the run may enter. Instructions would not do: the two sides of a step have
    /// different numbers of them, and should stop at the same place.
    pub fuel: usize,
    pub keeps_values: bool,
    /// Whether all memory is an input again after each call. Otherwise a callee leaves it alone.
    pub callees_write_memory: bool,
}

impl Plan {
    pub const FROM_ENTRY: Plan =
        Plan { start: None, fuel: 128, keeps_values: false, callees_write_memory: false };
}

pub fn run(program: &Program, input: &Input, plan: Plan) -> MachineRun {
    let mut runner = Runner {
        machine: Machine::new(program, input, plan.start.is_none()),
        plan,
        events: Vec::new(),
        result: Registers::new(),
        edges: FxHashSet::default(),
        reached: FxHashSet::default(),
        values: Vec::new(),
        counts: FxHashMap::default(),
    };
    let end = runner.run();
    let Runner { mut machine, events, result, edges, reached, values, counts, .. } = runner;
    MachineRun {
        end: end.map(|()| result),
        events,
        stored: machine.lasting_stores(),
        stored_before_calls: machine.stored_before_calls,
        approximation: machine.approximation,
        history: mix(machine.history, machine.memory_digest),
        reads: machine.reads,
        edges,
        reached,
        values,
        counts,
    }
}

struct Runner<'a> {
    machine: Machine<'a>,
    plan: Plan,
    events: Vec<Event>,
    result: Registers,
    edges: FxHashSet<(BlockId, BlockId)>,
    reached: FxHashSet<InstId>,
    values: Vec<(InstId, String)>,
    counts: FxHashMap<Symbol, u64>,
}

impl Runner<'_> {
    fn run(&mut self) -> Result<(), Halt> {
        let f = self.machine.program.function;
        let start = self.plan.start.or_else(|| Some((f.entry()?, None)));
        let (mut block, mut from) =
            start.ok_or_else(|| Halt::Undefined("the function has no code".to_owned()))?;
        for _ in 0..self.plan.fuel {
            self.machine.history = mix(self.machine.history, block.as_u32().into());
            self.enter(block, from)?;
            let next = match self.run_block(block)? {
                Flow::Leave => return Ok(()),
                Flow::Jump(next) => Some(next),
                Flow::Next => {
                    f.next_block(block).filter(|it| f.label(block).successors.contains(it))
                }
            };
            let Some(next) = next else { return self.fall_off(block) };
            self.edges.insert((block, next));
            (block, from) = (next, Some(block));
        }
        Err(Halt::Fuel)
    }

    /// A block with nowhere to go ends in a call that does not return, or is unreachable.
    fn fall_off(&self, block: BlockId) -> Result<(), Halt> {
        let program = self.machine.program;
        let mut meanings = program.function.insts_of(block).map(|id| program.meanings[id]);
        if meanings.any(|meaning| meaning == Meaning::Call) {
            return Ok(());
        }
        let name = program.function.label(block).name;
        Err(Halt::Undefined(format!("control runs off the end of {name}")))
    }

    /// The phis of a block all read before any of them writes.
    fn enter(&mut self, block: BlockId, from: Option<BlockId>) -> Result<(), Halt> {
        let program = self.machine.program;
        let f = program.function;
        let mut chosen = Vec::new();
        for id in f.insts_of(block).filter(|&id| program.meanings[id] == Meaning::Phi) {
            let edge = from.map(Operand::Block);
            let at = f[id].operands.iter().position(|operand| Some(*operand) == edge);
            let missing = || Halt::Undefined("a PHI has no value for the edge taken".to_owned());
            let index = at.and_then(|at| at.checked_sub(1)).ok_or_else(missing)?;
            chosen.push((id, self.machine.get(&f[id], index)?));
        }
        chosen.into_iter().for_each(|(id, value)| self.machine.set(&f[id], 0, value));
        Ok(())
    }

    fn run_block(&mut self, block: BlockId) -> Result<Flow, Halt> {
        let program = self.machine.program;
        for id in program.function.insts_of(block) {
            if program.changed.contains(id) {
                self.reached.insert(id);
            }
            let events = self.events.len();
            let flow = match program.meanings[id] {
                Meaning::Call => self.call(id).map(|()| Flow::Next)?,
                Meaning::TailCall => self.call(id).map(|()| Flow::Leave)?,
                Meaning::Return => self.leave(id),
                Meaning::Unknown => self.unknown(block, id)?,
                _ => self.machine.perform(id)?,
            };
            if self.plan.keeps_values && program.meanings[id] != Meaning::Nothing {
                *self.counts.entry(program.function[id].opcode).or_default() += 1;
            }
            if self.plan.keeps_values && self.values.len() < KEPT_VALUES {
                self.keep_value(id, events, &flow);
            }
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn keep_value(&mut self, id: InstId, earlier_events: usize, flow: &Flow) {
        let program = self.machine.program;
        let inst = &program.function[id];
        let mut parts = Vec::new();
        match (program.meanings[id], flow) {
            (Meaning::Nothing, _) => return,
            (Meaning::Call | Meaning::TailCall, _) => {
                parts.extend(self.events[earlier_events..].iter().map(|it| list(&it.arguments)));
            }
            (Meaning::Return, _) => {
                parts.extend(self.result.iter().map(|it| format!("{:#x}", it.1)))
            }
            (_, Flow::Jump(block)) => {
                parts.push(format!("to {}", program.function.label(*block).name))
            }
            _ => {
                let results = inst.registers().take(inst.results).filter_map(|it| it.var);
                parts.extend(results.map(|var| format!("{:#x}", self.machine.read_var(var))));
                let store = self.machine.last_store.take();
                parts.extend(store.map(|(address, value)| format!("[{address:#x}] = {value:#x}")));
            }
        }
        self.values.push((id, parts.join(", ")));
    }

    /// The physical registers that `inst` reads implicitly, other than the stack pointer.
    fn passed(&mut self, inst: &Inst) -> Registers {
        let context = self.machine.context;
        let uses = inst.registers().filter(|it| it.is_implicit() && !it.is_def());
        let mut passed = Registers::new();
        for register in uses {
            let Some(Var::Physical(name)) = register.var else { continue };
            let is_undefined = register.flags.contains(RegisterFlags::UNDEF);
            for cell in context.cells(name).into_iter().filter(|&it| it != context.stack_pointer) {
                passed.push((cell, if is_undefined { 0 } else { self.machine.read_cell(cell) }));
            }
        }
        passed
    }

    fn call(&mut self, id: InstId) -> Result<(), Halt> {
        let inst = &self.machine.program.function[id];
        let target = match inst.address(inst.results) {
            Some(callee) => Target::Named(callee.symbol, callee.offset),
            None => Target::Address(self.machine.get(inst, inst.results)?),
        };
        let arguments = self.passed(inst);
        self.events.push(Event { target, arguments, memory_digest: self.machine.memory_digest });
        self.machine.return_from_call();
        if self.plan.callees_write_memory {
            self.machine.forget_memory();
        }
        for operand in &inst.operands {
            if let Operand::Mask(mask) = *operand
                && !self.machine.context.isa.is_usual_mask(&mask)
            {
                self.machine.approximate(Approximation::Unmodelled(mask));
            }
        }

        let context = self.machine.context;
        let is_result = |var: Var| match var {
            Var::Physical(name) => {
                !context.arch.call_preserves(&name) && &*name != context.isa.link_register()
            }
            _ => false,
        };
        let has_result = inst.registers().any(|it| it.is_def() && it.var.is_some_and(is_result));
        if let Target::Named(callee, _) = target
            && has_result
            && context.defines(callee)
        {
            self.machine.approximate(Approximation::Callee(callee));
        }
        Ok(())
    }

    fn leave(&mut self, id: InstId) -> Flow {
        let f = self.machine.program.function;
        self.result = self.passed(&f[self.machine.context.isa.result_holder(f, id)]);
        Flow::Leave
    }

    /// Two runs that give an unknown instruction the same inputs get the same from it. If it may do
    /// more than compute, then memory and its place among the events are inputs too.
    fn unknown(&mut self, block: BlockId, id: InstId) -> Result<Flow, Halt> {
        let f = self.machine.program.function;
        let inst = &f[id];
        let mut inputs = self.digest_inputs(inst)?;
        if inst.results == 0 || inst.trailer.contains("::") {
            let memory_digest = self.machine.memory_digest;
            let target = Target::Unknown(inst.opcode, inputs);
            self.events.push(Event { target, arguments: Registers::new(), memory_digest });
            inputs = mix(mix(inputs, memory_digest), self.events.len() as u64);
        }
        let outputs = inst.registers().filter(|it| it.is_def());
        for (index, register) in (1..).zip(outputs) {
            let value = self.machine.guess(inst.opcode, mix(inputs, index));
            self.machine.write(register, value);
        }
        self.machine.approximate(Approximation::Unmodelled(inst.opcode));
        Ok(self.machine.unknown_flow(block, inst, inputs))
    }

    fn digest_inputs(&mut self, inst: &Inst) -> Result<u64, Halt> {
        let (mut inputs, mut index, addresses) = (0, 0, inst.asm_addresses());
        while let Some(operand) = inst.operands.get(index) {
            let value = match *operand {
                Operand::Register(register) if register.is_def() => 0,
                Operand::Address(text) if index == 0 && text.kind == AddressKind::External => {
                    digest(&text.symbol)
                }
                // Only the sum of a memory operand's base and offset matters.
                _ if addresses.iter().any(|address| address.base == index) => {
                    let base = self.machine.get(inst, index)?;
                    let sum = base.wrapping_add(self.machine.get(inst, index + 1)?);
                    index += 1;
                    self.machine.context.word(sum)
                }
                _ => self.machine.evaluate(operand)?,
            };
            (inputs, index) = (mix(inputs, value), index + 1);
        }
        Ok(inputs)
    }
}

impl Machine<'_> {
    /// Runs an instruction that the outside does not see.
    pub fn perform(&mut self, id: InstId) -> Result<Flow, Halt> {
        let (program, inst) = (self.program, &self.program.function[id]);
        if let Some(operation) = &program.operations[id] {
            return (operation.perform)(self, inst);
        }
        match program.meanings[id] {
            Meaning::Copy if inst.is("COPY") || matches!(inst.var(0), Some(Var::Virtual(_))) => {
                let value = self.get(inst, 1)?;
                self.set(inst, 0, value);
            }
            Meaning::Undefined => {
                self.approximate(Approximation::Undefined);
                self.set(inst, 0, 0);
            }
            _ => {}
        }
        Ok(Flow::Next)
    }

    /// Whether an instruction's result depends on virtual registers and constants alone.
    pub fn is_arithmetic(&self, id: InstId) -> bool {
        let computes = self.program.meanings[id] == Meaning::Copy
            || self.program.operations[id].as_ref().is_some_and(|it| it.is_arithmetic);
        let varies =
            |var: Var| matches!(var, Var::Physical(name) if !self.context.isa.is_zero(&name));
        computes && !self.program.function[id].registers().filter_map(|it| it.var).any(varies)
    }

    /// An unknown branch, or a jump through a table, goes wherever its inputs happen to say.
    fn unknown_flow(&self, block: BlockId, inst: &Inst, inputs: u64) -> Flow {
        let successors = &self.program.function.label(block).successors;
        let mut flows: Vec<Flow> = inst.destinations().map(Flow::Jump).collect();
        if !is_barrier(&inst.opcode) {
            flows.push(Flow::Next);
        } else if flows.is_empty() {
            flows.extend(successors.iter().copied().map(Flow::Jump));
        }
        let choice = mix(self.input.seed.unwrap_or_default(), inputs) as usize % flows.len().max(1);
        flows.into_iter().nth(choice).unwrap_or(Flow::Leave)
    }
}
