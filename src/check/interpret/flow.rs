//! Running a function's blocks and instructions.

use smallvec::SmallVec;

use super::calls::promise::Promises;
use super::constant::block_symbol;
use super::memory::{Backing, Kind, Life};
use super::operations::Operation;
use super::runtime::{LongJump, changes_locals_after};
use super::{
    Byte, Choices, Eval, InputKey, Interpreter, Object, ObjectId, OrUnsupported, Origin, Pointer,
    Rigour, Stop, Val, Visit, undefined, unsupported,
};
use crate::body::{BlockId, InstId};
use crate::ir::{Flags, Function, Inst, Int, Op, Type, Value};

/// How many instructions' values a careful run keeps.
const MAX_VALUES: usize = 2000;

/// The values of one instruction's operands.
pub type Operands = SmallVec<[Val; 4]>;

/// The arguments, values and stack objects of one running call.
pub struct Frame<'a> {
    pub function: &'a Function,
    pub args: Vec<Val>,
    pub values: Vec<Val>,
    pub allocas: Vec<ObjectId>,
    /// For each of `args` and of `values`, in a traced run.
    pub arg_origins: Vec<Origin>,
    pub origins: Vec<Origin>,
}

/// An exception that is in flight.
pub enum Exception {
    /// A callee outside threw it, in this event. The world draws it when a landing pad asks.
    Thrown(usize),
    Resumed(Val),
    /// A program has thrown this object, and no landing pad has been chosen for it yet.
    Raised(Pointer),
    LongJump(LongJump),
}

/// How a block is left.
enum Exit {
    Jump(BlockId),
    Return(Val),
    /// A `longjmp` has come back to this call of `setjmp`.
    Reenter(InstId),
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

    #[inline]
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
            let mut next = self.run_block(frame, from, block);
            while let Ok(Exit::Reenter(call)) = next {
                block = f.block_of(call).unwrap_or(block);
                next = self.run_insts(frame, f.insts_after(call));
            }
            if self.program.choices == Choices::All {
                let stopped_at = if let Err((at, _)) = next { at } else { None };
                self.notes.visits.push(Visit {
                    function: f.header().name,
                    from,
                    block,
                    stopped_at,
                });
            }
            if next.is_ok() {
                self.after_block((f.header().name, block, from));
            }
            match next {
                Ok(Exit::Return(result)) => return Ok(result),
                Ok(Exit::Jump(next)) => (from, block) = (Some(block), next),
                Ok(Exit::Reenter(_)) => return unsupported("this longjmp"),
                Err((at, stop)) => {
                    if let Some(at) = at {
                        self.explain_stop(frame, at, &stop);
                    }
                    self.notes.stopped_at =
                        self.notes.stopped_at.or(at.map(|it| (f.header().name, it)));
                    return Err(stop);
                }
            }
        }
    }

    /// On failure, also the instruction at which the run stopped.
    fn run_block(
        &mut self,
        frame: &mut Frame<'a>,
        from: Option<BlockId>,
        block: BlockId,
    ) -> Result<Exit, (Option<InstId>, Stop)> {
        let f = frame.function;
        let entered =
            self.before_block(frame, from, block).and_then(|()| self.run_phis(frame, from, block));
        entered.map_err(|stop| (f.first_inst(block), stop))?;
        self.run_insts(frame, f.insts_of(block))
    }

    fn run_insts(
        &mut self,
        frame: &mut Frame<'a>,
        insts: impl Iterator<Item = InstId>,
    ) -> Result<Exit, (Option<InstId>, Stop)> {
        let f = frame.function;
        for id in insts.filter(|&id| !matches!(f[id].op, Op::Phi | Op::DebugRecord(_))) {
            if let Some(exit) = self.step(frame, id).map_err(|stop| (Some(id), stop))? {
                return Ok(exit);
            }
        }
        Err((None, Stop::Unsupported("a block without a terminator".into())))
    }

    /// A block's phis all read before any of them writes.
    fn run_phis(
        &mut self,
        frame: &mut Frame<'a>,
        from: Option<BlockId>,
        block: BlockId,
    ) -> Eval<()> {
        let f = frame.function;
        let mut arrived = SmallVec::<[(InstId, Val, Origin); 4]>::new();
        for phi in f.phis(block) {
            let incoming = f[phi].incoming().find(|&(_, source)| Some(source) == from);
            let operand = incoming.or_unsupported("a phi without a value")?.0;
            let value = self.value(frame, operand)?;
            let value = self.apply_flags(self.flags_of(&f[phi]), f[phi].ty, value)?;
            arrived.push((phi, value, frame.origin_of(operand)));
        }
        self.burn(arrived.len() as u64)?;
        for (phi, value, origin) in arrived {
            self.define(frame, phi, value, origin);
        }
        Ok(())
    }

    /// Runs one instruction, and says whether that leaves the block.
    fn step(&mut self, frame: &mut Frame<'a>, id: InstId) -> Eval<Option<Exit>> {
        let inst = &frame.function[id];
        self.burn(1)?;
        if !self.world.hints.is_empty() {
            let is_hinted = self.contracts.len() == 1 && self.program.choices == Choices::All;
            self.world.take_hint(if is_hinted { Some(id) } else { None });
        }
        self.before_inst(frame, id);
        let result = match self.run_inst(frame, id, inst) {
            Ok(result) if self.monitor.is_some() => self.after_inst(frame, id, result),
            result => result,
        };
        let origin =
            if self.settings.is_traced { self.trace_inst(frame, id, &result) } else { None };
        match (result, inst.op) {
            (Ok(result), Op::Ret) => {
                self.define(frame, id, result.clone(), origin);
                Ok(Some(Exit::Return(result)))
            }
            (Ok(result), op) => {
                self.note_effect(frame, id, &result)?;
                self.define(frame, id, result, origin);
                if !op.is_terminator() {
                    return Ok(None);
                }
                let target = self.destination(frame, inst)?;
                if op == Op::IndirectBr
                    && let Some(decision) =
                        self.notes.trace.as_mut().and_then(|it| it.decisions.last_mut())
                {
                    decision.target = Some(target);
                }
                Ok(Some(Exit::Jump(target)))
            }
            (Err(stop), _) => {
                self.define(frame, id, Val::void(), None);
                if stop == Stop::Unwound { self.catch(frame, inst).map(Some) } else { Err(stop) }
            }
        }
    }

    /// Where this frame goes on after an exception or a `longjmp` has left `inst`, if it does.
    fn catch(&mut self, frame: &mut Frame<'a>, inst: &Inst) -> Eval<Exit> {
        let f = frame.function;
        let pad = if let Op::Invoke(_) = inst.op { inst.destinations().nth(1) } else { None };
        match (&self.exception, pad) {
            (&Some(Exception::LongJump(jump)), _) => {
                let is_target =
                    self.contracts.last().is_some_and(|it| it.call_number == jump.call_number);
                let call =
                    if is_target { f.insts().find(|&it| jump.returns_from(&f[it])) } else { None };
                let call = call.ok_or(Stop::Unwound)?;
                (self.exception, self.notes.stopped_at) = (None, None);
                self.notes.has_indeterminate_locals |= changes_locals_after(f, call);
                let result = Val::Bits(Int::signed(self.width(f[call].ty), jump.result.into()));
                self.define(frame, call, result, None);
                Ok(Exit::Reenter(call))
            }
            (&Some(Exception::Raised(object)), Some(pad)) => {
                let landing = f.insts_of(pad).find(|&it| matches!(f[it].op, Op::LandingPad { .. }));
                let landing = &f[landing.or_unsupported("exception handling")?];
                let value = self.offer_exception(landing, object)?.ok_or(Stop::Unwound)?;
                self.exception = Some(Exception::Resumed(value));
                Ok(Exit::Jump(pad))
            }
            (_, pad) => pad.map(Exit::Jump).ok_or(Stop::Unwound),
        }
    }

    /// Notes what an instruction carries that could make a witness undefined unnoticed.
    fn look_for_spoilers(&mut self, function: &Function, id: InstId) {
        let facts = self.contracts.last().map(|it| &it.facts);
        self.note_spoiler(facts.and_then(|it| it.spoiler_of(self.module, function, id)));
    }

    fn define(&mut self, frame: &mut Frame, id: InstId, value: Val, origin: Origin) {
        if let Some(slot) = frame.origins.get_mut(id.as_u32() as usize) {
            *slot = origin;
        }
        if self.settings.rigour == Rigour::Witness && !frame.function[id].is_debug_info() {
            *self.notes.counts.entry(frame.function[id].op.mnemonic()).or_default() += 1;
        }
        if self.settings.rigour == Rigour::Witness && !self.world.is_closed() {
            self.look_for_spoilers(frame.function, id);
        }
        if self.settings.rigour == Rigour::Witness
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
                let label = address.object.and_then(|id| self.memory.get(id));
                let (f, kind) = (frame.function, label.map(|it| it.kind));
                if label.is_some_and(|it| it.base != address.address) {
                    return self.breach("a jump to some distance from a block");
                }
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
            Op::Br | Op::Switch | Op::IndirectBr => {
                if self.settings.rigour == Rigour::Witness && inst.attachment("llvm.loop").is_some()
                {
                    self.accesses.iteration += 1;
                }
                return Ok(Val::void());
            }
            Op::Fence(atomic) => {
                self.note_progress();
                return self.synchronise(inst.op, atomic).map(|()| Val::void());
            }
            Op::LandingPad { cleanup } => return self.land(inst, cleanup),
            Op::Resume => {
                let value = self.value(frame, inst.operands[0])?;
                self.exception = Some(match value.lanes().first() {
                    Some(&Val::Pointer(object)) if self.world.is_closed() => {
                        Exception::Raised(object)
                    }
                    _ => Exception::Resumed(value),
                });
                return Err(Stop::Unwound);
            }
            Op::Unreachable => return undefined("`unreachable` is reached"),
            Op::VaArg if self.world.is_closed() => {
                let list = self.value(frame, inst.operands[0])?;
                return self.next_variadic(inst, &list);
            }
            op @ (Op::CallBr(_) | Op::VaArg | Op::CatchRet | Op::CleanupRet) => {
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
                if self.contracts.last().is_some_and(|it| it.facts.start_dormant.contains(&id)) {
                    object.life = Life::Dormant;
                }
                self.check_width(inst.ty)?;
                if self.width(inst.ty) < self.width(Type::PTR).min(32) {
                    return unsupported("a stack in a narrow address space");
                }
                let pointer = self.allocate(object, align.unwrap_or(layout.align.max(16)))?;
                frame.allocas.extend(pointer.object);
                Ok(Val::Pointer(pointer))
            }
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => {
                self.run_access(f, inst, &operands)
            }
            Op::Binary(op) if op.is_float() && self.program.is_sloppy && self.random.bool() => {
                self.sloppy_binary(inst, op, &operands)
            }
            op => self.operate(
                Operation { op, flags: self.flags_of(inst), from, to: inst.ty },
                &operands,
            ),
        }
    }

    /// Attributes such as `"no-nans-fp-math"` give their flags to every operation. The code before
    /// has to cover those, and the code after need not use them.
    pub fn flags_of(&self, inst: &Inst) -> Flags {
        let implied = self.contracts.last().map_or(Flags::empty(), |it| it.facts.float_mode.flags);
        if implied.is_empty() {
            return inst.flags;
        }
        let is_on_floats = matches!(inst.op, Op::FCmp(_)) || inst.ty.float_kind().is_some();
        match self.program.choices {
            Choices::All if is_on_floats => inst.flags | implied & Flags::allowed_on(inst.op),
            Choices::All => inst.flags,
            Choices::One => inst.flags - implied,
        }
    }

    fn land(&mut self, pad: &Inst, is_cleanup: bool) -> Eval<Val> {
        let catches_all =
            pad.operands.iter().any(|it| it.constant().is_some_and(|it| it.is_zero()));
        if !is_cleanup && !catches_all {
            self.note_unmodelled("which exceptions a landing pad catches");
        }
        self.notes.stopped_at = None;
        match self.exception.take() {
            Some(Exception::Resumed(value)) => Ok(value),
            Some(Exception::Thrown(event)) => {
                let promises =
                    Promises { is_defined: true, is_non_null: true, ..Promises::default() };
                self.world.ask(self.module, InputKey::Exception(event, pad.ty), pad.ty, &promises)
            }
            _ => unsupported("a landing pad without an exception"),
        }
    }
}
