//! Following poison and undef from the instruction that made them to the one that cannot bear them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::accesses::out_of_bounds;
use super::{Fault, FaultKind};
use crate::body::InstId;
use crate::check::interpret::flow::Frame;
use crate::check::interpret::memory::Life;
use crate::check::interpret::memory::access::{Request, Spot};
use crate::check::interpret::{Eval, Interpreter, ObjectId, Pointer, Stop, Val};
use crate::ir::Signedness::Signed;
use crate::ir::{
    BinaryOp, CastOp, Const, ConstKind, Flags, Inst, Intrinsic, Op, Type, TypeKind, Value,
};

/// The causes of the ill-defined values of a run.
#[derive(Default)]
pub struct Causes {
    /// For the results of instructions, by the number of calls that are under way.
    pub in_frames: Vec<FxHashMap<InstId, Rc<Fault>>>,
    /// For what has been stored, by its offset.
    pub in_memory: FxHashMap<ObjectId, FxHashMap<u64, Rc<Fault>>>,
    /// For the result of the call that is returning.
    returned: Option<Rc<Fault>>,
    /// The pointer that was last returned.
    result: Option<Pointer>,
    /// Whether the instruction that is running has had to settle the value of an undef.
    pub has_picked: bool,
}

impl<'a> Interpreter<'a> {
    fn causes(&mut self) -> &mut Causes {
        &mut self.monitor.get_or_insert_default().causes
    }

    pub fn note_pick(&mut self) {
        if let Some(monitor) = &mut self.monitor {
            (monitor.causes.has_picked, monitor.seen.has_used_undef) = (true, true);
        }
    }

    /// The cause of the first of `operands` that is ill defined and has one.
    fn cause_among(&mut self, frame: &Frame, operands: &[Value]) -> Option<Rc<Fault>> {
        let mut constants = operands.iter().filter_map(|it| it.constant());
        if let Some(fault) = constants.find_map(|it| self.cause_of_constant(it)) {
            return Some(Rc::new(self.located(fault)));
        }
        let known = self.monitor.as_ref()?.causes.in_frames.get(self.contracts.len())?;
        let ill_defined = |operands: &[Value]| {
            let insts = operands.iter().filter_map(|it| it.inst());
            Vec::from_iter(insts.filter(|it| frame.values[it.as_u32() as usize].is_ill_defined()))
        };
        ill_defined(operands).into_iter().find_map(|id| match frame.function[id].op {
            Op::Phi => ill_defined(&frame.function[id].operands)
                .iter()
                .find_map(|it| known.get(it))
                .cloned(),
            _ => known.get(&id).cloned(),
        })
    }

    /// A front end folds what it can, and leaves poison where that is undefined.
    fn cause_of_constant(&mut self, constant: Const) -> Option<Fault> {
        match &constant.kind {
            ConstKind::Poison if constant.ty.int_width().is_some() && self.follows_c() => {
                Some(Fault::new(FaultKind::Other, "this constant expression has no defined value"))
            }
            ConstKind::Expr(expr) if self.constant(constant).ok()? == Val::Poison => {
                let Op::GetElementPtr(source) = expr.op else { return None };
                let operands = expr.operands.iter().map(|&it| self.constant(it).ok());
                let operands = operands.collect::<Option<Vec<_>>>()?;
                let inner = self.cause_of_constant(expr.operands[0]);
                inner.or_else(|| self.stray_pointer(source, constant.ty, &operands))
            }
            _ => None,
        }
    }

    /// What is wrong with a `getelementptr` that gives poison.
    fn stray_pointer(&mut self, source: Type, ty: Type, operands: &[Val]) -> Option<Fault> {
        let Val::Pointer(reached) =
            self.offset_pointer(source, Flags::empty(), ty, operands).ok()?
        else {
            return None;
        };
        let Some(id) = reached.object else {
            return Some(Fault::new(
                FaultKind::NullPointer,
                "an offset is added to a null pointer",
            ));
        };
        let message = format!("the pointer leads to {}", self.whereabouts(reached, id).ok()?);
        Some(self.fault_about(id, FaultKind::OutOfBoundsPointer, message))
    }

    fn spot_of(&mut self, frame: &Frame, address: Value) -> Option<Spot> {
        let Val::Pointer(pointer) = self.value(frame, address).ok()? else { return None };
        let id = self.object_of(pointer)?;
        Some(Spot { id, offset: self.object(id).ok()?.offset_of(pointer.address, 0)? })
    }

    /// Looks at an instruction that has just run.
    pub(super) fn follow_causes(
        &mut self,
        frame: &Frame<'a>,
        id: InstId,
        result: &Val,
    ) -> Eval<()> {
        let inst = &frame.function[id];
        let is_call = inst.op.call_site().is_some();
        if self.causes().has_picked
            && self.follows_c()
            && (!is_call || inst.intrinsic().is_some())
            && inst.op != Op::Freeze
            && let Some(cause) = self.cause_among(frame, &inst.operands)
        {
            return self.fail(Fault::clone(&cause));
        }
        if let (Op::Load(_), &[address]) | (Op::Store(_), &[_, address]) =
            (inst.op, &inst.operands[..])
        {
            self.check_subscript(frame, address, inst.op)?;
        }
        if let (Op::Store(_), &[value, address]) = (inst.op, &inst.operands[..])
            && let Some(cause) = self.cause_among(frame, &[value])
            && let Some(Spot { id, offset }) = self.spot_of(frame, address)
        {
            self.causes().in_memory.entry(id).or_default().insert(offset, cause);
        }
        if let (Op::Ret, &Val::Pointer(pointer)) = (inst.op, result) {
            self.causes().result = Some(pointer);
        }
        if !result.is_ill_defined() {
            return Ok(());
        }
        let returned = if is_call { self.causes().returned.take() } else { None };
        let cause = match returned.or_else(|| self.cause_among(frame, &inst.operands)) {
            Some(inherited) => inherited,
            None => {
                let Some(fault) = self.new_cause(frame, inst)? else { return Ok(()) };
                let fault = self.located(fault);
                if self.follows_c()
                    && matches!(fault.kind, FaultKind::SignedOverflow | FaultKind::Shift)
                {
                    return self.fail(fault);
                }
                Rc::new(fault)
            }
        };
        let (depth, causes) = (self.contracts.len(), self.causes());
        if inst.op == Op::Ret {
            causes.returned = Some(cause);
        } else {
            causes.in_frames.resize_with(depth + 1, FxHashMap::default);
            causes.in_frames[depth].insert(id, cause);
        }
        Ok(())
    }

    /// Why `inst` gives an ill-defined result, if its operands are well defined.
    fn new_cause(&mut self, frame: &Frame, inst: &Inst) -> Eval<Option<Fault>> {
        let operands = self.values(
            frame,
            if inst.op.call_site().is_some() { inst.args() } else { &inst.operands },
        )?;
        if operands.iter().any(Val::is_ill_defined) {
            return Ok(None);
        }
        Ok(Some(match (inst.op, &operands[..]) {
            (Op::Load(_), _) => return Ok(self.cause_of_load(frame, inst)),
            (
                Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)),
                [Val::Bits(a), Val::Bits(b)],
            ) if inst.flags.contains(Flags::NSW) && !inst.flags.contains(Flags::NUW) => {
                let sign = match op {
                    BinaryOp::Add => '+',
                    BinaryOp::Sub => '-',
                    _ => '*',
                };
                let [x, y] = [a, b].map(|it| it.to_big(Signed));
                let message = format!(
                    "{x} {sign} {y} does not fit in a signed integer of {} bits",
                    a.width()
                );
                Fault::new(FaultKind::SignedOverflow, message)
            }
            (
                Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr),
                [_, Val::Bits(amount)],
            ) if amount.to_shift().is_none() => {
                let message = format!(
                    "a value of {} bits is shifted by {}",
                    amount.width(),
                    amount.to_big(Signed)
                );
                Fault::new(FaultKind::Shift, message)
            }
            (Op::Cast(CastOp::FpToSi | CastOp::FpToUi), _) => {
                let message =
                    format!("the value does not fit in an integer of {} bits", self.width(inst.ty));
                Fault::new(FaultKind::FloatConversion, message)
            }
            (Op::GetElementPtr(source), [Val::Pointer(_), ..]) if !inst.ty.is_vector() => {
                return Ok(self.stray_pointer(source, inst.ty, &operands));
            }
            (Op::Call(_), _) if inst.intrinsic() == Some(Intrinsic::Abs) => Fault {
                flag: None,
                ..Fault::new(FaultKind::SignedOverflow, "the least integer has no absolute value")
            },
            (Op::Call(_), _)
                if matches!(inst.intrinsic(), Some(Intrinsic::Ctlz | Intrinsic::Cttz)) =>
            {
                Fault::new(FaultKind::Other, "the zeros at an end of 0 are counted")
            }
            _ => Fault::new(
                FaultKind::Other,
                "this operation has no defined result for its operands",
            ),
        }))
    }

    fn cause_of_load(&mut self, frame: &Frame, load: &Inst) -> Option<Fault> {
        let spot = self.spot_of(frame, load.operands[0])?;
        if self.object(spot.id).ok()?.life == Life::Dormant {
            return Some(self.out_of_scope(spot.id, false));
        } else if !self.load(spot, load.ty).ok()?.is_ill_defined() {
            let message =
                format!("{} holds a value that its type does not have", self.name_of(spot.id));
            return Some(Fault::new(FaultKind::InvalidValue, message));
        }
        Some(self.cause_in_memory(spot))
    }

    /// Why the memory at `spot` holds poison or undef.
    fn cause_in_memory(&mut self, spot: Spot) -> Fault {
        let stored = self.causes().in_memory.get(&spot.id).and_then(|it| it.get(&spot.offset));
        stored.map(|it| Fault::clone(it)).unwrap_or_else(|| self.uninitialised(spot.id))
    }

    /// A library function has found poison or undef at `spot`, and cannot go on.
    pub fn explain_contents(&mut self, spot: Spot) {
        if self.monitor.is_some() {
            let fault = self.cause_in_memory(spot);
            self.blame(fault);
        }
    }

    /// A subscript may leave its array and still be inside the object, which IR allows and C does not.
    /// The last member of a struct is left alone, since programs allocate room behind it.
    fn check_subscript(&mut self, frame: &Frame, address: Value, op: Op) -> Eval<()> {
        let Some(inst) = frame.function.def(address) else { return Ok(()) };
        if self.follows_c()
            && let (Op::GetElementPtr(source), &[array, _, index]) = (inst.op, &inst.operands[..])
            && let TypeKind::Array { length: length @ 2.., .. } = *source
            && let Val::Bits(index) = self.value(frame, index)?
            && index.to_u64().is_none_or(|it| it >= length)
            && frame.function.def(array).is_some_and(|it| self.selects_inner_member(it))
        {
            let message =
                format!("index {} is used in an array of {length} elements", index.to_big(Signed));
            return self.fail(Fault::new(out_of_bounds(matches!(op, Op::Store(_))), message));
        }
        Ok(())
    }

    /// Whether `inst` gives the address of a row of an array, or of a member that others follow.
    fn selects_inner_member(&self, inst: &Inst) -> bool {
        let (Op::GetElementPtr(whole), &[_, _, index]) = (inst.op, &inst.operands[..]) else {
            return false;
        };
        let Some(fields) = self.module.fields(whole) else { return true };
        let later =
            index.constant().and_then(|it| fields.get(it.as_int()?.to_u64()? as usize + 1..));
        // clang ends a struct with an array of bytes where it has to pad it.
        later.is_some_and(|it| {
            it.iter()
                .any(|it| !matches!(**it, TypeKind::Array { element, .. } if element == Type::I8))
        })
    }

    /// Finds the cause of the undefined behaviour that stops the run at `id`, unless that is known.
    pub fn explain_stop(&mut self, frame: &Frame<'a>, id: InstId, stop: &Stop) {
        let (Stop::Undefined(reason), Some(monitor)) = (stop, &self.monitor) else { return };
        if monitor.explains() && monitor.seen.fault.is_none() {
            let fault =
                self.fault_at(frame, id).unwrap_or_else(|| Fault::new(FaultKind::Other, reason));
            self.blame(fault);
        }
    }

    /// What is left to explain where `main` returns an ill-defined value.
    pub fn explain_result(&mut self) {
        let cause = self.causes().returned.take().map(|it| Fault::clone(&it));
        self.blame(
            cause.unwrap_or_else(|| Fault::new(FaultKind::Other, "@main returns poison or undef")),
        );
    }

    fn fault_at(&mut self, frame: &Frame<'a>, id: InstId) -> Option<Fault> {
        let inst = &frame.function[id];
        let is_access = matches!(inst.op, Op::Load(_) | Op::Store(_));
        let relevant =
            if is_access { &inst.operands[inst.operands.len() - 1..] } else { &inst.operands };
        let returned =
            if inst.op.call_site().is_some() { self.causes().returned.take() } else { None };
        if let Some(cause) = self.cause_among(frame, relevant).or(returned) {
            let cause = Fault::clone(&cause);
            let is_write = matches!(inst.op, Op::Store(_));
            return Some(match cause.kind {
                FaultKind::OutOfBoundsPointer if is_access => {
                    Fault { kind: out_of_bounds(is_write), site: None, ..cause }
                }
                FaultKind::OutOfBoundsPointer if inst.op.call_site().is_some() => {
                    Fault { kind: FaultKind::OutOfBoundsAccess, ..cause }
                }
                FaultKind::NullPointer if is_access => {
                    let verb = if is_write { "write" } else { "read" };
                    Fault::new(FaultKind::NullPointer, format!("a {verb} through a null pointer"))
                }
                FaultKind::Uninitialised if cause.message.starts_with("`retval`") => {
                    let fault = Fault::new(
                        FaultKind::MissingReturn,
                        "the function ends without a value, which its caller uses",
                    );
                    Fault { site: cause.site, callers: cause.callers, ..fault }
                }
                _ => cause,
            });
        }
        let operands = self.values(frame, &inst.operands).ok()?;
        Some(match (inst.op, &operands[..]) {
            (Op::Load(_), _) => self.cause_of_load(frame, inst)?,
            (Op::Binary(op), [_, Val::Bits(divisor)]) if op.is_division() && divisor.is_zero() => {
                Fault::new(FaultKind::DivisionByZero, "the divisor is 0")
            }
            (Op::Binary(op), [Val::Bits(dividend), _]) if op.is_division() => {
                let message = format!(
                    "{} / -1 does not fit in {} bits",
                    dividend.to_big(Signed),
                    dividend.width()
                );
                Fault { flag: None, ..Fault::new(FaultKind::SignedOverflow, message) }
            }
            (Op::Unreachable, _) => Fault::new(
                FaultKind::Unreachable,
                "this place is promised never to be reached, as the end of a function that must return a value is",
            ),
            (Op::Call(_) | Op::Invoke(_), _) => self.bad_argument(inst, &operands)?,
            _ => return None,
        })
    }

    /// A pointer that is passed where C++ has a reference, or where a library wants an object.
    fn bad_argument(&mut self, call: &'a Inst, args: &[Val]) -> Option<Fault> {
        let facts = self.program.call_facts(call, call.callee_name());
        for (index, (arg, promises)) in args.iter().zip(&facts.args).enumerate() {
            let &Val::Pointer(pointer) = arg else { continue };
            let length = promises.iter().map(|it| it.dereferenceable).max()?;
            if pointer.address == 0 && (length > 0 || promises.iter().any(|it| it.is_non_null)) {
                return Some(Fault::new(
                    FaultKind::NullPointer,
                    format!("argument {} may not be null", index + 1),
                ));
            } else if length > 0 && !self.is_dereferenceable(pointer, length).ok()? {
                return self.bad_reference(call, pointer, length);
            }
        }
        let returned = self.monitor.as_mut()?.causes.result.take()?;
        let length = facts.result.iter().map(|it| it.dereferenceable).max()?;
        if length == 0 || self.is_dereferenceable(returned, length).ok()? {
            return None;
        }
        self.bad_reference(call, returned, length)
    }

    fn bad_reference(&mut self, inst: &Inst, pointer: Pointer, length: u64) -> Option<Fault> {
        let request = Request { inst, length, align: 1, is_write: false };
        self.explain_access(&Val::Pointer(pointer), request).ok()?;
        let fault = self.monitor.as_mut()?.seen.fault.take()?;
        // Nobody knows yet whether the reference is for reading or for writing.
        let kind = if fault.kind == FaultKind::OutOfBoundsRead {
            FaultKind::OutOfBoundsAccess
        } else {
            fault.kind
        };
        Some(Fault {
            kind,
            message: fault.message.replacen("a read of", "a reference to", 1),
            ..fault
        })
    }
}
