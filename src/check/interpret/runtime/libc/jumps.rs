//! `setjmp` and `longjmp`. The jump leaves each frame as an exception does, but lands in none.

use rustc_hash::FxHashMap;

use crate::body::InstId;
use crate::check::interpret::flow::Exception;
use crate::check::interpret::runtime::Library;
use crate::check::interpret::{Eval, Stop, Val, undefined, unsupported};
use crate::ir::{Flags, Function, Inst, Op};

/// The call of `setjmp` that last filled each buffer, by the buffer's address.
pub type Targets = FxHashMap<u64, LongJump>;

/// Where a `longjmp` is going.
#[derive(Clone, Copy)]
pub struct LongJump {
    /// The call whose frame called `setjmp`, counted from the start of the run.
    pub call_number: u64,
    /// The address of that call of `setjmp`.
    inst: usize,
    /// What it returns this time.
    pub result: i64,
}

impl LongJump {
    pub fn returns_from(&self, inst: &Inst) -> bool {
        self.inst == std::ptr::from_ref(inst).addr()
    }
}

/// Whether `function` may change a local variable that is not volatile after this call of `setjmp`.
/// C then leaves open what the variable holds after a `longjmp`.
pub fn changes_locals_after(function: &Function, call: InstId) -> bool {
    let is_local = |store: &Inst| {
        let base = |it: &&Inst| {
            if let Op::GetElementPtr(_) = it.op { function.def(it.operands[0]) } else { None }
        };
        let mut addresses = std::iter::successors(function.def(store.operands[1]), base).take(100);
        addresses.any(|it| matches!(it.op, Op::Alloca { .. }))
    };
    let mut later = function.insts().skip_while(|&it| it != call).map(|it| &function[it]);
    later.any(|it| {
        matches!(it.op, Op::Store(_)) && !it.flags.contains(Flags::VOLATILE) && is_local(it)
    })
}

impl Library<'_, '_> {
    pub(super) fn set_jump(&mut self) -> Eval<Val> {
        let call_number = self.run.contracts.last().map_or(0, |it| it.call_number);
        let target =
            LongJump { call_number, inst: std::ptr::from_ref(self.inst).addr(), result: 0 };
        let buffer = self.pointer(0)?;
        self.run.runtime.c.jump_targets.insert(buffer.address, target);
        Ok(self.number(0))
    }

    pub(super) fn long_jump(&mut self) -> Eval<Val> {
        let (buffer, value) = (self.pointer(0)?, self.signed(1)?);
        let Some(&target) = self.run.runtime.c.jump_targets.get(&buffer.address) else {
            return unsupported("a longjmp through a copy of its buffer");
        };
        if !self.run.contracts.iter().any(|it| it.call_number == target.call_number) {
            return undefined("a longjmp to a function that has returned");
        }
        let result = if value == 0 { 1 } else { value };
        self.run.exception = Some(Exception::LongJump(LongJump { result, ..target }));
        Err(Stop::Unwound)
    }
}
