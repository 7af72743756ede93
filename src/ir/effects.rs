//! What an instruction may do besides giving its result.

use super::{
    AttrKind, AttrWord, Attrs, Flags, Inst, Intrinsic, MemoryEffects, Module, Op, Ordering,
};
use crate::arch::genx::Genx;

/// The memory that an instruction may touch, and the ways in which it may fail to go on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Effects {
    pub memory: MemoryEffects,
    pub may_unwind: bool,
    /// It may loop for ever, or end the program.
    pub may_not_return: bool,
}

impl Effects {
    const NONE: Effects = Effects::on(MemoryEffects::empty());
    const ANY: Effects =
        Effects { memory: MemoryEffects::all(), may_unwind: true, may_not_return: true };

    const fn on(memory: MemoryEffects) -> Effects {
        Effects { memory, may_unwind: false, may_not_return: false }
    }

    pub fn reads(self) -> bool {
        self.memory.intersects(MemoryEffects::READ)
    }

    pub fn writes(self) -> bool {
        self.memory.intersects(MemoryEffects::WRITE)
    }

    /// Whether control always goes on to the next instruction.
    pub fn falls_through(self) -> bool {
        !self.may_unwind && !self.may_not_return
    }

    /// Whether the instruction has to stay although nothing uses its result.
    pub fn are_observable(self) -> bool {
        self.writes() || !self.falls_through()
    }

    fn narrowed_by(mut self, promise: AttrKind) -> Effects {
        use {AttrWord::*, MemoryEffects as Memory};
        match promise {
            AttrKind::Memory(allowed) => self.memory &= allowed,
            AttrKind::Word(ReadNone) => self.memory = Memory::empty(),
            AttrKind::Word(ReadOnly) => self.memory &= Memory::READ,
            AttrKind::Word(WriteOnly) => self.memory &= Memory::WRITE,
            AttrKind::Word(ArgMemOnly) => self.memory &= Memory::ARGUMENTS,
            AttrKind::Word(InaccessibleMemOnly) => self.memory &= Memory::HIDDEN,
            AttrKind::Word(InaccessibleMemOrArgMemOnly) => self.memory -= Memory::OTHER,
            AttrKind::Word(NoUnwind) => self.may_unwind = false,
            AttrKind::Word(WillReturn) => self.may_not_return = false,
            _ => {}
        }
        self
    }
}

impl Module {
    pub fn effects(&self, inst: &Inst) -> Effects {
        let is_volatile = inst.flags.contains(Flags::VOLATILE);
        match inst.op {
            Op::Load(access) | Op::Store(access)
                if is_volatile
                    || access.atomic.is_some_and(|it| it.ordering != Ordering::Unordered) =>
            {
                Effects { may_not_return: is_volatile, ..Effects::on(MemoryEffects::all()) }
            }
            Op::Load(_) => Effects::on(MemoryEffects::READ_ARGUMENTS),
            Op::Store(_) => Effects::on(MemoryEffects::WRITE_ARGUMENTS),
            Op::Fence(_) | Op::CmpXchg { .. } | Op::AtomicRmw(..) | Op::VaArg => {
                Effects::on(MemoryEffects::all())
            }
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => self.call_effects(inst),
            Op::Resume | Op::CatchRet | Op::CleanupRet => Effects::ANY,
            op if op.is_pad() => Effects::ANY,
            _ => Effects::NONE,
        }
    }

    /// The most that a function or call with these attributes may do.
    pub fn promised_effects(&self, attrs: Attrs) -> Effects {
        self.expand(attrs).fold(Effects::ANY, Effects::narrowed_by)
    }

    /// GenX intrinsics have the effects that they are declared with. Baling declares these as pure.
    fn is_new_region(&self, call: &Inst) -> bool {
        matches!(call.genx(), Some(Genx::RdRegion | Genx::WrRegion)) && self.callee(call).is_none()
    }

    fn call_effects(&self, call: &Inst) -> Effects {
        let Some(site) = call.op.call_site() else { return Effects::ANY };
        let known = match call.intrinsic() {
            // The meaning of a bundle is up to its tag, except on `assume`, where it is a fact.
            intrinsic if !site.bundles.is_empty() && intrinsic != Some(Intrinsic::Assume) => {
                return Effects::ANY;
            }
            Some(Intrinsic::Trap | Intrinsic::ExperimentalDeoptimize) => Effects::ANY,
            Some(intrinsic) => Effects::on(intrinsic.memory_effects()),
            None if call.is_debug_info() || self.is_new_region(call) => Effects::NONE,
            None => Effects::ANY,
        };
        let declared = self.callee(call).map(|callee| callee.attrs).unwrap_or_default();
        self.expand(site.attrs).chain(self.expand(declared)).fold(known, Effects::narrowed_by)
    }
}
