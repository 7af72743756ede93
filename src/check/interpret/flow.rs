//! Running a function's blocks and instructions.

use smallvec::SmallVec;

use super::constant::block_symbol;
use super::memory::{Backing, Kind, Life};
use super::operations::Operation;
use super::{
    Byte, Eval, Interpreter, Object, ObjectId, OrUnsupported, Val, undefined, unsupported,
};
use crate::body::{BlockId, InstId};
use crate::ir::{Function, Inst, Op, Type, Value};

/// How many instructions' values a careful run keeps.
const MAX_VALUES: usize = 2000;

pub type Operands = SmallVec<[Val; 4]>;

pub struct Frame<'a> {
    pub function: &'a Function,
    pub args: Vec<Val>,
    pub values: Vec<Val>,
    pub allocas: Vec<ObjectId>,
}

/// How a block is left.
enum Exit {
    Jump(BlockId),
    Return(Val),
}

impl<'a> Interpreter<'a> {
    pub fn value(&mut self, frame: &Frame, value: Value) -> Eval<Val> {
        match value {
            Value::Inst(inst) => Ok(frame.values[inst.as_u32() as usize].clone()),
            Value::Param(index) => Ok(frame.args[index as usize].clone()),
            Value::Const(constant) if constant.ty != Type::METADATA => self.constant(constant),
            _ => Ok(Val::void()),
        }
    }

    pub fn values(&mut self, frame: &Frame, values: &[Value]) -> Eval<Operands> {
        // A loop is faster here than collecting into a `Result`.
        let mut operands = Operands::new();
        for &value in values {
            operands.push(self.value(frame, value)?);
        }
        Ok(operands)
    }

    /// Runs from the entry block to a `ret`.
    pub fn run_body(&mut self, frame: &mut Frame<'a>) -> Eval<Val> {
        let f = frame.function;
        let (mut from, mut block) = (None, f.entry().or_unsupported("a function without a body")?);
        loop {
            let next = self.run_block(frame, from, block);
            if std::ptr::eq(f, self.side.function) {
                self.notes.path.entry(block).or_insert(self.world.asked.len());
            }
            match next? {
                Exit::Return(result) => return Ok(result),
                Exit::Jump(next) => (from, block) = (Some(block), next),
            }
        }
    }

    fn run_block(
        &mut self,
        frame: &mut Frame<'a>,
        from: Option<BlockId>,
        block: BlockId,
    ) -> Eval<Exit> {
        let f = frame.function;
        // A block's phis all read before any of them writes.
        let mut arrived = SmallVec::<[(InstId, Val); 4]>::new();
        for phi in f.phis(block) {
            let incoming = f[phi].incoming().find(|&(_, source)| Some(source) == from);
            let value = self.value(frame, incoming.or_unsupported("a phi without a value")?.0)?;
            arrived.push((phi, self.apply_flags(f[phi].flags, f[phi].ty, value)?));
        }
        self.burn(arrived.len() as u64)?;
        arrived.into_iter().for_each(|(phi, value)| self.define(frame, phi, value));

        for id in f.insts_of(block).filter(|&id| !matches!(f[id].op, Op::Phi | Op::DebugRecord(_)))
        {
            let inst = &f[id];
            self.burn(1)?;
            let result = self.run_inst(frame, id, inst);
            self.define(frame, id, result.clone().unwrap_or_else(|_| Val::void()));
            let next = match (result, inst.op) {
                (Err(stop), _) => Err(stop),
                (Ok(result), Op::Ret) => Ok(Exit::Return(result)),
                (_, op) if op.is_terminator() => self.destination(frame, inst).map(Exit::Jump),
                _ => continue,
            };
            return next
                .inspect_err(|_| _ = self.notes.stopped_at.get_or_insert((f.header().name, id)));
        }
        unsupported("a block without a terminator")
    }

    fn define(&mut self, frame: &mut Frame, id: InstId, value: Val) {
        if self.settings.is_careful
            && self.contracts.len() == 1
            && self.notes.values.len() < MAX_VALUES
        {
            let ty = frame.function[id].ty;
            let has_value = ty != Type::VOID && !(value.lanes().is_empty());
            let text = if has_value {
                self.world.show(self.module, &self.memory, &value, ty)
            } else {
                String::new()
            };
            self.notes.values.push((id, text));
        }
        frame.values[id.as_u32() as usize] = value;
    }

    fn destination(&mut self, frame: &Frame, inst: &Inst) -> Eval<BlockId> {
        let mut blocks = inst.destinations();
        let chosen = match (inst.op, &inst.operands[..]) {
            (Op::Br, &[condition, _, _]) => {
                let condition = self.value(frame, condition)?;
                blocks.nth(self.definite(&condition, "a branch on")?.is_zero().into())
            }
            (Op::Switch, &[subject, ..]) => {
                let subject = self.value(frame, subject)?;
                let subject = self.definite(&subject, "a switch on")?;
                inst.cases()
                    .find(|(case, _)| case.as_int() == Some(&subject))
                    .map(|it| it.1)
                    .or(blocks.next())
            }
            (Op::IndirectBr, &[address, ..]) => {
                let Val::Pointer(address) = self.value(frame, address)? else {
                    return undefined("a jump to poison or undef");
                };
                let (f, kind) = (
                    frame.function,
                    address.object.and_then(|id| self.memory.get(id)).map(|it| it.kind),
                );
                blocks.find(|&block| {
                    kind == Some(Kind::Global(block_symbol(f.header().name, f.label(block).name)))
                })
            }
            _ => blocks.next(),
        };
        chosen.map_or_else(|| undefined("a jump to a block that is not listed"), Ok)
    }

    fn run_inst(&mut self, frame: &mut Frame<'a>, id: InstId, inst: &'a Inst) -> Eval<Val> {
        let f = frame.function;
        match inst.op {
            Op::Call(_) | Op::Invoke(_) => return self.call(frame, inst),
            Op::Br | Op::Switch | Op::IndirectBr | Op::Fence(_) => return Ok(Val::void()),
            Op::Unreachable => return undefined("`unreachable` is reached"),
            op @ (Op::CallBr(_) | Op::VaArg | Op::Resume | Op::CatchRet | Op::CleanupRet) => {
                return unsupported(format!("`{}`", op.mnemonic()));
            }
            op if op.is_pad() => return unsupported("exception handling"),
            _ => {}
        }
        let operands = self.values(frame, &inst.operands)?;
        let from = inst.operands.first().map_or(inst.ty, |&first| f.type_of(first));
        match inst.op {
            Op::Ret => Ok(operands.into_iter().next().unwrap_or_else(Val::void)),
            Op::Alloca { ty, align } => {
                let count = operands
                    .first()
                    .map(|count| self.definite(count, "an alloca whose count is"))
                    .transpose()?;
                let layout = self.layout(ty)?;
                let size = count
                    .map_or(Some(1), |it| it.to_u64())
                    .and_then(|count| layout.size.checked_mul(count));
                let mut object =
                    Object::new(Kind::Stack, size.unwrap_or(u64::MAX), Backing::Every(Byte::UNDEF));
                if self.contracts.last().is_some_and(|it| it.traits.start_dormant.contains(&id)) {
                    object.life = Life::Dormant;
                }
                self.check_width(inst.ty)?;
                let pointer = self.allocate(object, align.unwrap_or(layout.align.max(16)))?;
                frame.allocas.extend(pointer.object);
                Ok(Val::Pointer(pointer))
            }
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => {
                self.run_access(f, inst, &operands)
            }
            op => self.operate(Operation { op, flags: inst.flags, from, to: inst.ty }, &operands),
        }
    }
}
