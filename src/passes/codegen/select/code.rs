//! Writing the code of one tile.
//!
//! A register holds an integer of any width sign-extended to 64 bits, as RISC-V's own 32-bit
//! instructions leave it. That keeps both the signed and the unsigned order. Only an `i1` is 0 or 1.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{PATTERNS, Pattern, memory, support};
use crate::analysis::Cfg;
use crate::arch::riscv::Opcode::{self, *};
use crate::body::{BlockId, InstId, Symbol, Uses, Var};
use crate::ir::{self, ConstKind, Flags, Op, Signedness, Type, Value};
use crate::mir::{self, Operand, StackSlot};
use crate::passes::codegen::instructions::{
    copy, immediate, instruction, is_call, latency, physical, read, rename,
};

/// What the tiles of one function share.
pub struct Selector<'a> {
    pub module: &'a ir::Module,
    pub function: &'a ir::Function,
    /// The blocks that control can reach, in layout order and in reverse postorder.
    pub blocks: Vec<BlockId>,
    order: Vec<BlockId>,
    machine_blocks: SecondaryMap<BlockId, Option<BlockId>>,
    /// The number of each `alloca`'s slot.
    pub slot_numbers: FxHashMap<InstId, usize>,
    pub slots: Vec<StackSlot>,
    inside_trees: EntitySet<InstId>,
}

/// An instruction or a constant expression.
pub struct Node<'a> {
    pub op: Op,
    pub ty: Type,
    pub operands: &'a [Value],
    pub inst: Option<&'a ir::Inst>,
}

/// What a tile leaves behind.
pub enum Yield {
    Value(Var),
    Nothing,
}

/// The code for one instruction and the operands that it covers. Its registers are `Var::Result`
/// and `Var::Param` for the values of the IR, and are named when the function is emitted.
#[derive(Clone, Default)]
pub struct Tile {
    pub pattern: &'static str,
    pub insts: Vec<mir::Inst>,
    pub covered: Vec<InstId>,
    /// The instructions whose registers it reads.
    pub leaves: Vec<InstId>,
    /// Its own cost, and that of the cheapest tiles for the rest of its tree.
    pub tree_cost: u32,
}

/// A tile that is being written.
pub struct Code<'a> {
    pub selector: &'a Selector<'a>,
    pub tile: Tile,
}

impl Tile {
    pub fn cost(&self) -> u32 {
        self.insts.iter().map(latency).sum()
    }

    pub fn makes_call(&self) -> bool {
        self.insts.iter().any(is_call)
    }
}

impl<'a> Node<'a> {
    pub fn of(inst: &'a ir::Inst) -> Node<'a> {
        Node { op: inst.op, ty: inst.ty, operands: &inst.operands, inst: Some(inst) }
    }
}

impl<'a> Selector<'a> {
    /// The error says what stands in the way.
    pub fn new(
        module: &'a ir::Module,
        function: &'a ir::Function,
        uses: &Uses,
    ) -> Result<Self, String> {
        support::check_header(module, function)?;
        let order = Cfg::of(function).reverse_postorder();
        let mut is_reached = EntitySet::new();
        is_reached.extend(order.iter().copied());
        let blocks = Vec::from_iter(function.blocks().filter(|&it| is_reached.contains(it)));
        let mut machine_blocks = SecondaryMap::new();
        for (number, &block) in (0..).zip(&blocks) {
            machine_blocks[block] = Some(BlockId::from_u32(number));
        }
        let (mut slot_numbers, mut slots) = (FxHashMap::default(), Vec::new());
        for id in function.entry().into_iter().flat_map(|entry| function.insts_of(entry)) {
            if let Some(slot) = memory::slot_of(module, &function[id]) {
                slot_numbers.insert(id, slots.len());
                slots.push(slot);
            }
        }
        let mut inside_trees = EntitySet::new();
        inside_trees.extend(function.insts().filter(|&id| {
            let (inst, user) = (&function[id], uses.users(Var::Result(id)).only());
            let is_beside = |user| function.block_of(user) == function.block_of(id);
            !matches!(inst.op, Op::Phi | Op::Call(_))
                && !inst.flags.contains(Flags::VOLATILE)
                && user.is_some_and(|user| is_beside(user) && function[user].op != Op::Phi)
        }));
        Ok(Selector {
            module,
            function,
            blocks,
            order,
            machine_blocks,
            slot_numbers,
            slots,
            inside_trees,
        })
    }

    pub fn insts(&self) -> impl Iterator<Item = InstId> {
        self.blocks.iter().flat_map(|&block| self.function.insts_of(block))
    }

    pub fn in_dominance_order(&self) -> impl Iterator<Item = InstId> {
        self.order.iter().flat_map(|&block| self.function.insts_of(block))
    }

    /// Whether `id` belongs to the tree of its one user.
    pub fn is_inside_tree(&self, id: InstId) -> bool {
        self.inside_trees.contains(id)
    }

    /// The machine block at which `block` starts, if control can reach it.
    pub fn machine_block(&self, block: BlockId) -> Option<BlockId> {
        self.machine_blocks[block]
    }

    pub fn try_tile(&'a self, id: InstId, &(pattern, write): &Pattern) -> Option<Tile> {
        let mut code = Code::new(self);
        if let Yield::Value(value) = write(&mut code, &Node::of(&self.function[id]))? {
            code.define(Var::Result(id), value);
        }
        code.tile.leaves.sort_unstable();
        code.tile.leaves.dedup();
        Some(Tile { pattern, ..code.tile })
    }
}

pub fn width_of(ty: Type) -> u32 {
    ty.int_width().unwrap_or(64)
}

/// Whether an instruction has room for `value`, in its 12 bits.
pub fn is_small(value: i64) -> bool {
    (-2048..2048).contains(&value)
}

/// A constant integer or null pointer, as a register holds it. Undef and poison are 0.
pub fn constant_of(value: Value) -> Option<i64> {
    match &value.constant()?.kind {
        ConstKind::Int(bit) if bit.width() == 1 => Some(bit.is_one().into()),
        ConstKind::Int(number) => number.resize(64, Signedness::Signed).to_i64(),
        ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => Some(0),
        _ => None,
    }
}

impl<'a> Code<'a> {
    pub fn new(selector: &'a Selector<'a>) -> Self {
        Code { selector, tile: Tile::default() }
    }

    pub fn width(&self, value: Value) -> u32 {
        width_of(self.selector.function.type_of(value))
    }

    pub fn push(&mut self, inst: mir::Inst) {
        self.tile.insts.push(inst);
    }

    /// Adds an instruction whose result goes to a new register, which only this tile knows.
    pub fn emit(&mut self, opcode: impl Into<&'static str>, inputs: &[Operand]) -> Var {
        let result = self.next_temporary();
        self.push(instruction(opcode, Some(result), inputs));
        result
    }

    fn next_temporary(&self) -> Var {
        Var::Virtual(Symbol::new(&self.tile.insts.len().to_string()))
    }

    pub fn op(&mut self, opcode: Opcode, left: Var, right: Var) -> Var {
        self.emit(opcode, &[read(left), read(right)])
    }

    pub fn op_immediate(&mut self, opcode: Opcode, left: Var, right: impl Into<i64>) -> Var {
        self.emit(opcode, &[read(left), immediate(right.into())])
    }

    /// Makes `name` hold `value`, without a copy if the latest instruction has just computed it.
    pub fn define(&mut self, name: Var, value: Var) {
        match self.tile.insts.last_mut() {
            Some(last) if matches!(value, Var::Virtual(_)) && last.var(0) == Some(value) => {
                rename(last, |var| if var == value { Some(name) } else { None });
            }
            _ => self.push(copy(name, value)),
        }
    }

    /// The instruction that computes `value`, which from now on is part of this tile.
    pub fn cover(&mut self, value: Value) -> Option<&'a ir::Inst> {
        let id = value.inst().filter(|&id| self.selector.is_inside_tree(id))?;
        self.tile.covered.push(id);
        Some(&self.selector.function[id])
    }

    /// A register that holds `value`. Constants and the addresses of slots are made where they are used.
    pub fn register(&mut self, value: Value) -> Option<Var> {
        if let Some(number) = constant_of(value) {
            return Some(self.number(number));
        }
        match value {
            Value::Inst(id) if !self.selector.slot_numbers.contains_key(&id) => {
                self.tile.leaves.push(id);
                value.var()
            }
            Value::Param(_) => value.var(),
            Value::Const(constant) if let ConstKind::Expr(expression) = &constant.kind => {
                let operands = Vec::from_iter(expression.operands.iter().map(|&it| it.into()));
                let node =
                    Node { op: expression.op, ty: constant.ty, operands: &operands, inst: None };
                PATTERNS.iter().find_map(|(_, write)| self.attempt(|code| write(code, &node)))
            }
            _ => memory::address_in_register(self, value),
        }
    }

    /// Keeps what `write` adds only if it gives a value.
    fn attempt(&mut self, write: impl FnOnce(&mut Self) -> Option<Yield>) -> Option<Var> {
        let length = self.tile.insts.len();
        if let Some(Yield::Value(value)) = write(self) {
            return Some(value);
        }
        self.tile.insts.truncate(length);
        None
    }

    /// A register that holds `value` extended to 64 bits in this way.
    pub fn extended(&mut self, value: Value, signedness: Signedness) -> Option<Var> {
        if let Some(number) = value.constant().and_then(|it| it.as_int()) {
            return Some(self.number(number.resize(64, signedness).to_i64()?));
        }
        let (register, width) = (self.register(value)?, self.width(value));
        Some(match (signedness, width) {
            (Signedness::Signed, 1) => self.op(Sub, physical(0), register),
            (Signedness::Signed, _) | (_, 1 | 64) => register,
            (_, ..12) => self.op_immediate(Andi, register, (1 << width) - 1),
            _ => {
                let high = self.op_immediate(Slli, register, 64 - width);
                self.op_immediate(Srli, high, 64 - width)
            }
        })
    }

    /// The low `width` bits of `register`, as a register holds a value of that width.
    pub fn truncated(&mut self, register: Var, width: u32) -> Var {
        match width {
            64 => register,
            32 => self.op_immediate(Addiw, register, 0),
            1 => self.op_immediate(Andi, register, 1),
            _ => {
                let high = self.op_immediate(Slli, register, 64 - width);
                self.op_immediate(Srai, high, 64 - width)
            }
        }
    }

    /// Builds a number from its top down, 20 bits at first and then 12 at a time.
    pub fn number(&mut self, number: i64) -> Var {
        let low = number << 52 >> 52;
        let rest = number.wrapping_sub(low) >> 12;
        let (high, add) = match rest {
            0 => (physical(0), Addi),
            _ if i32::try_from(number).is_ok() => {
                (self.emit(Lui, &[immediate(rest & 0xf_ffff)]), Addiw)
            }
            _ => {
                let top = self.number(rest >> rest.trailing_zeros());
                (self.op_immediate(Slli, top, 12 + rest.trailing_zeros()), Addi)
            }
        };
        if low == 0 { high } else { self.op_immediate(add, high, low) }
    }
}
