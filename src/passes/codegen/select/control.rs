//! Tiles for branches and phis.

use super::arithmetic::{Comparison, Test};
use super::code::{Code, Node, Yield};
use crate::arch::riscv::Opcode::{self, *};
use crate::body::{BlockId, Var};
use crate::ir::{Op, Value};
use crate::mir::Operand;
use crate::passes::codegen::instructions::{instruction, physical, read};

fn jump(code: &mut Code, to: BlockId) -> Option<Yield> {
    code.push(instruction(Jump, None, &[Operand::Block(code.selector.machine_block(to)?)]));
    Some(Yield::Nothing)
}

fn branch_if(code: &mut Code, opcode: Opcode, (a, b): (Var, Var), to: BlockId) -> Option<()> {
    let to = Operand::Block(code.selector.machine_block(to)?);
    code.push(instruction(opcode, None, &[read(a), read(b), to]));
    Some(())
}

/// The condition and the two blocks of a branch that can go two ways.
fn two_ways(node: &Node) -> Option<(Value, BlockId, BlockId)> {
    match (node.op, node.operands) {
        (Op::Br, &[condition, Value::Block(yes), Value::Block(no)]) if yes != no => {
            Some((condition, yes, no))
        }
        _ => None,
    }
}

pub fn compare_and_branch(code: &mut Code, node: &Node) -> Option<Yield> {
    let (condition, yes, no) = two_ways(node)?;
    let comparison = Comparison::of(&Node::of(code.cover(condition)?))?;
    let opcodes = match comparison.test {
        Test::Equal => [Beq, Bne],
        Test::Less => [Blt, Bge],
        Test::Below => [Bltu, Bgeu],
    };
    let registers = comparison.registers(code)?;
    branch_if(code, opcodes[usize::from(comparison.is_negated)], registers, yes)?;
    jump(code, no)
}

pub fn branch(code: &mut Code, node: &Node) -> Option<Yield> {
    if let Some((condition, yes, _)) = two_ways(node) {
        let condition = code.register(condition)?;
        branch_if(code, Bne, (condition, physical(0)), yes)?;
    }
    if node.op == Op::Br { jump(code, node.operands.last()?.block()?) } else { None }
}

/// Each test gets a block of its own when the tile is emitted.
pub fn switch(code: &mut Code, node: &Node) -> Option<Yield> {
    let (Op::Switch, &[subject, Value::Block(default), ..]) = (node.op, node.operands) else {
        return None;
    };
    let subject = code.register(subject)?;
    for (case, block) in node.inst?.cases().filter(|it| it.1 != default) {
        let case = code.register(case.into())?;
        branch_if(code, Beq, (subject, case), block)?;
    }
    jump(code, default)
}

/// Its operands are filled in once every block has been emitted, and the edges are known.
pub fn phi(code: &mut Code, node: &Node) -> Option<Yield> {
    let phi = node.inst.filter(|it| it.op == Op::Phi)?;
    for (value, _) in phi.incoming().filter(|it| code.selector.machine_block(it.1).is_some()) {
        code.register(value)?;
    }
    code.tile.insts.clear();
    Some(Yield::Value(code.emit("PHI", &[])))
}
