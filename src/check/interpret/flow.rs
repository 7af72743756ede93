//! Running a function's blocks and instructions.

use smallvec::SmallVec;

use super::access::Request;
use super::constant::block_symbol;
use super::memory::{Backing, Kind, Life};
use super::operation::Operation;
use super::promise::Promises;
use super::{Byte, Machine, Object, ObjectId, Run, Val, undefined, unsupported};
use crate::body::{BlockId, InstId};
use crate::ir::{BinaryOp, Flags, Function, Inst, IntPredicate, Intrinsic, Op, RmwOp, Type, Value};

/// How many instructions' values a careful run keeps.
const MAX_VALUES: usize = 2000;

pub type Operands = SmallVec<[Val; 4]>;

pub struct Frame<'a> {
    pub function: &'a Function,
    pub args: Vec<Val>,
    pub values: Vec<Val>,
    pub allocas: Vec<ObjectId>,
}

impl<'a> Machine<'a> {
    pub(super) fn value(&mut self, frame: &Frame, value: Value) -> Run<Val> {
        match value {
            Value::Inst(inst) => Ok(frame.values[inst.as_u32() as usize].clone()),
            Value::Param(index) => Ok(frame.args[index as usize].clone()),
            Value::Const(constant) if constant.ty != Type::METADATA => self.constant(constant),
            _ => Ok(Val::void()),
        }
    }

    pub(super) fn values(&mut self, frame: &Frame, values: &[Value]) -> Run<Operands> {
        values.iter().map(|&value| self.value(frame, value)).collect()
    }

    /// Runs from the entry block to a `ret`.
    pub(super) fn run_body(&mut self, frame: &mut Frame<'a>) -> Run<Val> {
        let f = frame.function;
        let (mut from, mut block) =
            (None, f.entry().map_or_else(|| unsupported("a function without a body"), Ok)?);
        loop {
            let next = self.run_block(frame, from, block);
            if std::ptr::eq(f, self.side.function) {
                self.notes.path.entry(block).or_insert(self.world.asked.len());
            }
            match next? {
                Err(result) => return Ok(result),
                Ok(next) => (from, block) = (Some(block), next),
            }
        }
    }

    /// Gives the next block, or else the function's result.
    fn run_block(
        &mut self,
        frame: &mut Frame<'a>,
        from: Option<BlockId>,
        block: BlockId,
    ) -> Run<Result<BlockId, Val>> {
        let f = frame.function;
        // A block's phis all read before any of them writes.
        let mut arrived = SmallVec::<[(InstId, Val); 4]>::new();
        for phi in f.phis(block) {
            let incoming = f[phi].incoming().find(|&(_, source)| Some(source) == from);
            let value = incoming.map_or_else(
                || unsupported("a phi without a value"),
                |it| self.value(frame, it.0),
            )?;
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
                (Ok(result), Op::Ret) => Ok(Err(result)),
                (_, op) if op.is_terminator() => self.destination(frame, inst).map(Ok),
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

    fn destination(&mut self, frame: &Frame, inst: &Inst) -> Run<BlockId> {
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

    fn run_inst(&mut self, frame: &mut Frame<'a>, id: InstId, inst: &'a Inst) -> Run<Val> {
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

    /// There is one thread, so an atomic access is like any other.
    fn run_access(&mut self, f: &Function, inst: &Inst, operands: &[Val]) -> Run<Val> {
        let (access, at, ty) = match inst.op {
            Op::Load(access) => (access, 0, inst.ty),
            Op::Store(access) => (access, 1, f.type_of(inst.operands[0])),
            Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                (access, 0, f.type_of(inst.operands[1]))
            }
            _ => return unsupported("this access"),
        };
        let (layout, is_write) = (self.layout(ty)?, !matches!(inst.op, Op::Load(_)));
        let is_register = self.is_genx_global(&operands[at]);
        let align = if is_register { 1 } else { access.align.unwrap_or(layout.align) };
        let request = Request { inst, length: layout.stored, align, is_write };
        let spot = match self.reach(&operands[at], request) {
            // Other address spaces, and volatile accesses, may reach memory that is no object's.
            Err(_)
                if self.may_reach_anywhere(inst, f.type_of(inst.operands[at]), &operands[at]) =>
            {
                return unsupported("memory at a fixed address");
            }
            spot => spot?,
        };
        if inst.flags.contains(Flags::VOLATILE) && !spot.id.is_local() && !is_register {
            self.note_volatile(
                is_write,
                inst.operands
                    .iter()
                    .map(|&it| f.type_of(it))
                    .zip(operands.iter().cloned())
                    .collect(),
            )?;
        }
        if let Op::Store(_) = inst.op {
            return self.store(spot, &operands[0], ty).map(|()| Val::void());
        }
        let old = self.load(spot, ty)?;
        match inst.op {
            Op::AtomicRmw(op, _) => {
                let new = self.modify(op, ty, [old.clone(), operands[1].clone()])?;
                self.store(spot, &new, ty).map(|()| old)
            }
            Op::CmpXchg { .. } => {
                let equal = Operation {
                    op: Op::ICmp(IntPredicate::Eq),
                    flags: Flags::empty(),
                    from: ty,
                    to: Type::I1,
                };
                let is_equal = self.operate(equal, &[old.clone(), operands[1].clone()])?;
                if !matches!(is_equal, Val::Bits(_)) {
                    return unsupported("a cmpxchg of poison or undef");
                } else if is_equal == Val::bool(true) {
                    self.store(spot, &operands[2], ty)?;
                }
                Ok(Val::Members([old, is_equal].into()))
            }
            _ if inst.attachments.iter().all(|it| matches!(&*it.kind, "dbg" | "tbaa")) => Ok(old),
            _ => self.hold_to(&Promises::of_metadata(self.module, inst), old, ty, "a loaded value"),
        }
    }

    fn may_reach_anywhere(&self, inst: &Inst, ty: Type, pointer: &Val) -> bool {
        let has_no_object = matches!(pointer, Val::Pointer(it) if self.object_of(*it).is_none());
        has_no_object && (inst.flags.contains(Flags::VOLATILE) || ty.address_space() != Some(0))
    }

    fn modify(&mut self, op: RmwOp, ty: Type, operands: [Val; 2]) -> Run<Val> {
        let extremum = match op {
            RmwOp::Xchg => return Ok(operands[1].clone()),
            RmwOp::Max => Intrinsic::Smax,
            RmwOp::Min => Intrinsic::Smin,
            RmwOp::UMax => Intrinsic::Umax,
            RmwOp::UMin => Intrinsic::Umin,
            _ => {
                // The others that we know are spelled like the instruction that they perform.
                let Ok(binary) = <&str>::from(op).parse::<BinaryOp>() else {
                    return unsupported(format!("atomicrmw {op}"));
                };
                return self.operate(
                    Operation { op: Op::Binary(binary), flags: Flags::empty(), from: ty, to: ty },
                    &operands,
                );
            }
        };
        self.integer_intrinsic(extremum, ty, ty, &operands)?
            .map_or_else(|| unsupported("this atomicrmw"), Ok)
    }
}
