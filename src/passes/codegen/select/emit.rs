//! Putting the chosen tiles together as a machine function.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::receive_parameters;
use super::code::{Code, Selector, Tile};
use crate::arch::riscv::Opcode;
use crate::body::{BlockId, Code as _, InstId, Place, Successors, Var};
use crate::ir::Op;
use crate::mir::{Function, Header, Inst, Label, Operand};
use crate::passes::codegen::instructions::{
    RETURN, inputs, instruction, is_terminator, read, rename,
};
use crate::passes::codegen::names::Names;

/// A machine block, while its instructions can still grow anywhere.
struct Block {
    /// The block of the IR that it is, or is a part of.
    origin: BlockId,
    insts: Vec<Inst>,
}

struct Emitter<'a> {
    selector: &'a Selector<'a>,
    names: Names,
    /// The register of each value of the IR.
    registers: FxHashMap<Var, Var>,
    blocks: Vec<Block>,
}

/// `tiles` are in layout order, each with the instruction at its root.
pub fn function(selector: &Selector, tiles: &[(InstId, &Tile)]) -> Function {
    let f = selector.function;
    let blocks =
        selector.blocks.iter().map(|&origin| Block { origin, insts: Vec::new() }).collect();
    let mut emitter =
        Emitter { selector, names: Names::default(), registers: FxHashMap::default(), blocks };
    for value in f.inputs().into_iter().chain(tiles.iter().flat_map(|it| f.defs(it.0))) {
        emitter.registers.insert(value, emitter.names.like(&f.var_name(value)));
    }

    let phis = Vec::from_iter(tiles.iter().map(|it| it.0).filter(|&id| f[id].op == Op::Phi));
    let read_by_tiles = tiles.iter().flat_map(|it| &it.1.insts).flat_map(inputs);
    let used = FxHashSet::from_iter(read_by_tiles.chain(phis.iter().flat_map(|&phi| f.uses(phi))));
    let mut entry = Code::new(selector);
    let live_ins = receive_parameters(&mut entry, |param| used.contains(&param));
    emitter.append(0, &entry.tile.insts);
    for &(id, tile) in tiles {
        if let Some(block) = emitter.block_of(id) {
            emitter.append(block, &tile.insts);
        }
    }
    emitter.fill_phis(&phis);
    emitter.finish(&live_ins)
}

impl Block {
    fn successors(&self) -> Successors {
        self.insts.iter().flat_map(Inst::destinations).collect()
    }
}

impl Emitter<'_> {
    fn block_of(&self, id: InstId) -> Option<usize> {
        Some(self.selector.machine_block(self.selector.function.block_of(id)?)?.as_u32() as usize)
    }

    /// `insts` with the function's own names for their registers.
    fn named(&mut self, insts: &[Inst]) -> Vec<Inst> {
        let (mut insts, mut temporaries) = (insts.to_vec(), FxHashMap::default());
        for inst in &mut insts {
            rename(inst, |var| match var {
                Var::Virtual(_) => {
                    Some(*temporaries.entry(var).or_insert_with(|| self.names.temporary()))
                }
                _ => self.registers.get(&var).copied(),
            });
        }
        insts
    }

    /// Only a jump may follow a conditional branch, so anything else starts a new block.
    fn append(&mut self, mut block: usize, insts: &[Inst]) {
        for inst in self.named(insts) {
            let follows_branch = self.blocks[block].insts.last().is_some_and(is_terminator);
            if follows_branch && !inst.is(Opcode::Jump.into()) {
                let next = Operand::Block(BlockId::from_u32(self.blocks.len() as u32));
                self.blocks[block].insts.push(instruction(Opcode::Jump, None, &[next]));
                self.blocks.push(Block { origin: self.blocks[block].origin, insts: Vec::new() });
                block = self.blocks.len() - 1;
            }
            self.blocks[block].insts.push(inst);
        }
    }

    fn fill_phis(&mut self, phis: &[InstId]) {
        let f = self.selector.function;
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block.successors().iter().for_each(|to| predecessors[to.as_u32() as usize].push(index));
        }
        for &phi in phis {
            let Some(block) = self.block_of(phi) else { continue };
            let mut operands = Vec::new();
            for &from in &predecessors[block] {
                let value = f[phi].incoming().find(|it| it.1 == self.blocks[from].origin);
                let register = value.and_then(|it| self.value_at_end(from, it.0));
                let edge = Operand::Block(BlockId::from_u32(from as u32));
                operands.extend(register.into_iter().flat_map(|it| [read(it), edge]));
            }
            let result = self.registers.get(&Var::Result(phi)).copied();
            let own = self.blocks[block].insts.iter_mut().find(|it| it.var(0) == result);
            own.into_iter().for_each(|it| it.operands.extend(operands.iter().copied()));
        }
    }

    /// A virtual register that holds `value` when control leaves `block`.
    fn value_at_end(&mut self, block: usize, value: crate::ir::Value) -> Option<Var> {
        let mut code = Code::new(self.selector);
        match code.register(value)? {
            zero @ Var::Physical(_) => _ = code.op_immediate(Opcode::Addi, zero, 0),
            register @ (Var::Result(_) | Var::Param(_)) => {
                return self.registers.get(&register).copied();
            }
            Var::Virtual(_) => {}
        }
        let made = self.named(&code.tile.insts);
        let (register, insts) = (made.last()?.var(0), &mut self.blocks[block].insts);
        let end = insts.iter().position(is_terminator)?;
        insts.splice(end..end, made);
        register
    }

    fn finish(self, live_ins: &[Var]) -> Function {
        let (name, slots) = (self.selector.function.name(), self.selector.slots.clone());
        let mut function = Function::new(Arc::new(Header::generated(name, slots)));
        for (number, block) in (0..).zip(self.blocks) {
            let returns = block.insts.last().is_some_and(|it| it.is(RETURN));
            let live_ins = if number == 0 { live_ins } else { &[] };
            let label =
                Label::generated(BlockId::from_u32(number), block.successors(), returns, live_ins);
            let id = function.declare_block(Arc::new(label));
            function.link_block(id, None);
            for inst in block.insts {
                let inst = function.declare_inst(Arc::new(inst));
                function.link_inst(inst, Place::End(id));
            }
        }
        function
    }
}
