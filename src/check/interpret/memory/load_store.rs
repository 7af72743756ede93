//! The instructions that access memory.

use super::Kind;
use super::access::Request;
use crate::check::interpret::operations::Operation;
use crate::check::interpret::{Eval, Interpreter, OrUnsupported, Val, undefined, unsupported};
use crate::ir::{
    Atomic, BinaryOp, Flags, Function, Inst, IntPredicate, Intrinsic, Op, RmwOp, Type,
};

impl<'a> Interpreter<'a> {
    /// There is one thread, so an atomic access is like any other.
    pub fn run_access(&mut self, f: &Function, inst: &'a Inst, operands: &[Val]) -> Eval<Val> {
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
        if layout.stored == 0 {
            return self.empty_access(inst, &operands[at], align);
        }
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
        if inst.flags.contains(Flags::VOLATILE) || access.atomic.is_some() {
            self.note_progress();
        }
        if inst.flags.contains(Flags::VOLATILE) && !spot.id.is_local() && !is_register {
            self.note_volatile(
                is_write,
                inst.operands
                    .iter()
                    .map(|&it| f.type_of(it))
                    .zip(operands.iter().cloned())
                    .collect(),
            )?;
            if let Op::Store(_) = inst.op {
                self.end_at_volatile_store()?;
            }
        }
        if inst.flags.contains(Flags::VOLATILE) && spot.id.is_local() && !self.world.is_closed() {
            self.notes.ordered.push((inst.op.mnemonic(), None));
        }
        if let Some(atomic) = access.atomic
            && self.object(spot.id)?.kind != Kind::Stack
        {
            self.synchronise(inst.op, atomic)?;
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
            Op::CmpXchg { failure, access } => {
                if let Some(atomic) = access.atomic {
                    self.synchronise(inst.op, Atomic { ordering: failure, ..atomic })?;
                }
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
            _ => self.hold_to(&self.program.load_promises(inst), old, ty, "a loaded value"),
        }
    }

    /// An access of no bytes needs no object. The LangRef leaves open what else it needs.
    fn empty_access(&mut self, inst: &Inst, pointer: &Val, align: u64) -> Eval<Val> {
        let is_plain = matches!(pointer, Val::Pointer(it) if it.address % align.max(1) == 0);
        if !is_plain && self.must_cover() {
            return undefined(
                "an access of no bytes through a pointer that is poison or misaligned",
            );
        }
        if inst.has_result() { self.poison(inst.ty) } else { Ok(Val::void()) }
    }

    fn may_reach_anywhere(&self, inst: &Inst, ty: Type, pointer: &Val) -> bool {
        let has_no_object = matches!(pointer, Val::Pointer(it) if self.object_of(*it).is_none());
        has_no_object && (inst.flags.contains(Flags::VOLATILE) || ty.address_space() != Some(0))
    }

    fn modify(&mut self, op: RmwOp, ty: Type, operands: [Val; 2]) -> Eval<Val> {
        let extremum = match op {
            RmwOp::Xchg => return Ok(operands[1].clone()),
            RmwOp::Max => Intrinsic::Smax,
            RmwOp::Min => Intrinsic::Smin,
            RmwOp::UMax => Intrinsic::Umax,
            RmwOp::UMin => Intrinsic::Umin,
            RmwOp::FMax => Intrinsic::Maxnum,
            RmwOp::FMin => Intrinsic::Minnum,
            RmwOp::FMaximum => Intrinsic::Maximum,
            RmwOp::FMinimum => Intrinsic::Minimum,
            RmwOp::FMaximumNum => Intrinsic::Maximumnum,
            RmwOp::FMinimumNum => Intrinsic::Minimumnum,
            _ => {
                // The others that we know are spelled like the instruction that they perform.
                let Ok(binary) = <&str>::from(op).parse::<BinaryOp>() else {
                    return unsupported(format!("atomicrmw {op}"));
                };
                return self.operate(Operation::binary(binary, Flags::empty(), ty), &operands);
            }
        };
        self.lanewise(&operands, |interpreter, lane| {
            let result = match ty.float_kind() {
                Some(_) => interpreter.float_intrinsic(extremum, Flags::empty(), (ty, ty), lane)?,
                None => interpreter.integer_intrinsic(extremum, ty, ty, lane)?,
            };
            result.or_unsupported("this atomicrmw")
        })
    }
}
