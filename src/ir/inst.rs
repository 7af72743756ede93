//! Instructions and their operands.

use smallvec::SmallVec;

use super::{Attachment, Const, ConstKind, Flags, Intrinsic, Name, NodeRef, Op, TailCall, Type};
use crate::arch::genx::{BaleInfo, Genx};
use crate::body::{BlockId, InstId, Spelling, Symbol, Var};

/// What an operand refers to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Value {
    Inst(InstId),
    Param(u32),
    Block(BlockId),
    Const(Const),
}

impl Value {
    pub fn var(self) -> Option<Var> {
        match self {
            Value::Inst(inst) => Some(Var::Result(inst)),
            Value::Param(index) => Some(Var::Param(index)),
            _ => None,
        }
    }

    pub fn inst(self) -> Option<InstId> {
        if let Value::Inst(inst) = self { Some(inst) } else { None }
    }

    pub fn block(self) -> Option<BlockId> {
        if let Value::Block(block) = self { Some(block) } else { None }
    }

    pub fn constant(self) -> Option<Const> {
        if let Value::Const(constant) = self { Some(constant) } else { None }
    }
}

impl From<InstId> for Value {
    fn from(inst: InstId) -> Value {
        Value::Inst(inst)
    }
}

impl From<Const> for Value {
    fn from(constant: Const) -> Value {
        Value::Const(constant)
    }
}

/// The operands of one instruction.
pub type Operands = SmallVec<[Value; 3]>;

/// One instruction of LLVM IR.
#[derive(Clone, Debug)]
pub struct Inst {
    pub name: Name,
    /// The type of the result, which is `void` where there is none.
    pub ty: Type,
    pub op: Op,
    pub flags: Flags,
    pub operands: Operands,
    /// The values inside its metadata operands, in order. These are debug uses.
    pub described: Box<[Value]>,
    pub attachments: Box<[Attachment]>,
    pub spelling: Option<Spelling>,
    /// What GenX baling has noted. It is shown, but is no part of the code.
    pub bale: Option<BaleInfo>,
}

impl Inst {
    pub fn new(op: Op, ty: Type, operands: impl IntoIterator<Item = Value>) -> Inst {
        Inst {
            name: Name::Fresh,
            ty,
            op,
            flags: Flags::empty(),
            operands: operands.into_iter().collect(),
            described: Box::default(),
            attachments: Box::default(),
            spelling: None,
            bale: None,
        }
    }

    pub fn named(self, name: Name) -> Inst {
        Inst { name, ..self }
    }

    /// This instruction with the debug location of `other`, and no other metadata.
    pub fn located_like(self, other: &Inst) -> Inst {
        let location = other.attachments.iter().filter(|attachment| &*attachment.kind == "dbg");
        Inst { attachments: location.copied().collect(), ..self }
    }

    pub fn has_result(&self) -> bool {
        self.ty != Type::VOID
    }

    pub fn attachment(&self, kind: &str) -> Option<NodeRef> {
        self.attachments.iter().find(|attachment| &*attachment.kind == kind).map(|it| it.node)
    }

    /// Makes every mention of `old` one of `new`, in debug information too.
    pub fn replace_operand(&mut self, old: Value, new: Value) {
        let mentions = self.operands.iter_mut().chain(&mut self.described);
        mentions.filter(|value| **value == old).for_each(|value| *value = new);
    }

    /// The blocks that a terminator can go to.
    pub fn destinations(&self) -> impl Iterator<Item = BlockId> + '_ {
        let operands = if self.op.is_terminator() { &self.operands[..] } else { &[] };
        operands.iter().filter_map(|operand| operand.block())
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(&self) -> impl Iterator<Item = (Value, BlockId)> + Clone + '_ {
        self.operands.chunks_exact(2).filter_map(|pair| Some((pair[0], pair[1].block()?)))
    }

    /// What a phi gets from the block `from`.
    pub fn incoming_from(&self, from: BlockId) -> Option<Value> {
        self.incoming().find(|it| it.1 == from).map(|it| it.0)
    }

    /// A switch's cases, each with its block.
    pub fn cases(&self) -> impl Iterator<Item = (Const, BlockId)> + '_ {
        self.incoming().skip(1).filter_map(|(case, block)| Some((case.constant()?, block)))
    }

    /// A call's arguments.
    pub fn args(&self) -> &[Value] {
        &self.operands[..self.op.call_site().map_or(0, |site| site.arg_attrs.len())]
    }

    pub fn callee(&self) -> Option<Value> {
        self.op.call_site().and(self.operands.last().copied())
    }

    /// The function that a direct call names.
    pub fn callee_name(&self) -> Option<Symbol> {
        match self.callee()?.constant()?.kind {
            ConstKind::Global(name) => Some(name),
            _ => None,
        }
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        Intrinsic::from_name(&self.callee_name()?)
    }

    pub fn genx(&self) -> Option<Genx> {
        Genx::from_name(&self.callee_name()?)
    }

    pub fn is_musttail(&self) -> bool {
        self.op.call_site().is_some_and(|site| site.tail == Some(TailCall::MustTail))
    }

    /// A debug record is listed like an instruction, but LLVM does not count it as one.
    pub fn is_debug_record(&self) -> bool {
        matches!(self.op, Op::DebugRecord(_))
    }

    /// Whether this is a debug record, or a call of `llvm.dbg.*`, which LLVM 19 and later read as one.
    pub fn is_debug_info(&self) -> bool {
        self.is_debug_record() || self.callee_name().is_some_and(|it| it.starts_with("llvm.dbg."))
    }
}
