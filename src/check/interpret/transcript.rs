//! What one function's own instructions did to memory and asked of their callees, in order.
//!
//! With that, other code for the function can be run alone: the transcript stands in for all the rest.

use super::flow::Frame;
use super::memory::bytes::{Bytes, encode};
use super::{Eval, Interpreter, Outcome, Program, Settings, Val, World};
use crate::body::{InstId, Symbol};
use crate::ir::{Inst, Intrinsic, Op};

/// One thing that a function did.
pub enum Effect {
    /// An `alloca` got this address.
    Slot(u64),
    Load(u64, Bytes),
    Store(u64, Bytes),
    /// `callee` is a value where the call is not direct.
    Call {
        inst: InstId,
        callee: Val,
        args: Vec<Val>,
        result: Val,
    },
}

/// A run, with its effects.
pub struct Transcript {
    pub outcome: Outcome,
    pub effects: Vec<Effect>,
    /// Where each of the globals that were asked for lies.
    pub addresses: Vec<(Symbol, u64)>,
}

/// Runs a function on the world's arguments.
pub fn transcribe(
    program: &Program,
    world: &mut World,
    settings: Settings,
    globals: &[Symbol],
) -> Transcript {
    let mut interpreter = Interpreter::new(program, world, settings);
    interpreter.notes.effects = Some(Vec::new());
    let result = interpreter.enter();
    let address = |&name: &Symbol| match interpreter.global(name) {
        Ok(Val::Pointer(pointer)) => Some((name, pointer.address)),
        _ => None,
    };
    let addresses = globals.iter().filter_map(address).collect();
    let Interpreter { memory, mut notes, .. } = interpreter;
    let effects = notes.effects.take().unwrap_or_default();
    Transcript { outcome: Outcome { result, memory, notes }, effects, addresses }
}

/// Whether machine code makes a call for `inst`. Of the intrinsics, only those on blocks of memory do.
fn is_real_call(inst: &Inst) -> bool {
    let is_intrinsic = inst.callee_name().is_some_and(|it| it.starts_with("llvm."));
    !is_intrinsic
        || matches!(
            inst.intrinsic(),
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
        )
}

impl Interpreter<'_> {
    /// Notes what instruction `id` has just done, if a transcript is being made of its function.
    pub(super) fn note_effect(&mut self, frame: &Frame, id: InstId, result: &Val) -> Eval<()> {
        if self.notes.effects.is_none() || self.contracts.len() != 1 {
            return Ok(());
        }
        let (f, inst) = (frame.function, &frame.function[id]);
        let effect = match (inst.op, result) {
            (Op::Alloca { .. }, Val::Pointer(slot)) => Effect::Slot(slot.address),
            (Op::Load(_) | Op::Store(_), _) => match &self.values(frame, &inst.operands)?[..] {
                [Val::Pointer(from)] => {
                    Effect::Load(from.address, encode(self.module, result, inst.ty))
                }
                [value, Val::Pointer(to)] => Effect::Store(
                    to.address,
                    encode(self.module, value, f.type_of(inst.operands[0])),
                ),
                _ => return Ok(()),
            },
            (Op::Call(_), _) if is_real_call(inst) => {
                let callee = match (inst.callee(), inst.callee_name()) {
                    (Some(pointer), None) => self.value(frame, pointer)?,
                    _ => Val::void(),
                };
                let args = self.values(frame, inst.args())?.into_vec();
                Effect::Call { inst: id, callee, args, result: result.clone() }
            }
            _ => return Ok(()),
        };
        self.notes.effects.get_or_insert_default().push(effect);
        Ok(())
    }
}
