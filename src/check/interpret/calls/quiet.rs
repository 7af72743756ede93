//! Calls of declared functions that leave nothing behind, and so are no events.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Call;
use crate::body::Symbol;
use crate::check::interpret::memory::access::Request;
use crate::check::interpret::{Byte, Choices, Eval, InputKey, Interpreter, Val, unsupported};
use crate::ir::{ConstKind, Effects, MemoryEffects, MetadataOperand, NodeRef};

/// Whether, in the code before, the calls of one callee on the same numbers were observable events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conduct {
    /// They are no events.
    Quiet,
    Loud,
    /// Their attributes differ, so some are and some are not.
    Mixed,
}

impl Interpreter<'_> {
    /// Whether the call is no event. LLVM may merge or drop one that writes nothing, or only memory
    /// that then dies.
    pub fn is_quiet(&mut self, call: &Call, numbers: Option<u64>) -> Eval<bool> {
        let (effects, key) = (call.facts.effects, (call.callee, numbers));
        let lasting = Effects { memory: effects.memory - MemoryEffects::ARGUMENTS, ..effects };
        let written = lasting.memory & MemoryEffects::WRITE;
        let forbids = self.contracts.iter().rposition(|it| !it.memory.contains(written));
        // A callee that does nothing keeps any promise. But only the outermost function is sure to
        // have that promise on both sides: the others may have been inlined.
        let is_quiet = (!effects.writes() || !lasting.are_observable() || forbids == Some(0))
            && !call.facts.never_returns;
        if self.program.choices == Choices::All {
            let conduct = if is_quiet { Conduct::Quiet } else { Conduct::Loud };
            let known = self.world.conduct.entry(key).or_insert(conduct);
            if *known != conduct {
                *known = Conduct::Mixed;
            }
        } else {
            let stopped_here =
                [InputKey::Ends, InputKey::Unwinds].map(|key| key(self.notes.events.len()));
            match self.world.conduct.get(&key) {
                Some(Conduct::Quiet) if !call.facts.never_returns => return Ok(true),
                Some(Conduct::Loud)
                    if is_quiet
                        && !effects.falls_through()
                        && stopped_here.iter().any(|it| self.world.happened.contains(it)) =>
                {
                    return Ok(false);
                }
                Some(Conduct::Mixed) => {
                    self.note_unmodelled("calls of one function with different attributes")
                }
                _ => {}
            }
        }
        if !is_quiet && forbids.is_some() {
            return self.breach("a call that an attribute rules out");
        }
        Ok(is_quiet)
    }

    /// The quiet callee that we choose looks only at its integer arguments, and at strings such as
    /// a rounding mode. `None` if one of them is poison.
    pub fn digest_of_numbers(&mut self, call: &Call) -> Option<u64> {
        let mut digest = 0;
        for (arg, operand) in call.args.iter().zip(call.inst.args()) {
            if let Some(ConstKind::Metadata(MetadataOperand::Node(NodeRef::Inline(text)))) =
                operand.constant().map(|it| &it.get().kind)
            {
                digest = FxBuildHasher.hash_one((digest, text.get()));
            }
            if arg.ty.int_width().is_some() {
                for lane in arg.value.lanes() {
                    let Val::Bits(bits) = self.settle(lane, false)? else { return None };
                    digest = FxBuildHasher.hash_one((digest, bits));
                }
            }
        }
        Some(digest)
    }

    /// Now and then it also looks at the first byte behind each argument that it may read.
    pub fn digest_of_memory(
        &mut self,
        call: &Call,
        name: Symbol,
        mut digest: u64,
    ) -> Eval<Option<u64>> {
        if call.facts.is_known_to_llvm
            || !call.inst.has_result()
            || !call.facts.effects.memory.contains(MemoryEffects::READ_ARGUMENTS)
        {
            return Ok(Some(digest));
        }
        for (index, arg) in call.args.iter().enumerate() {
            let Some((pointer, id)) = self.target(&arg.value)? else { continue };
            let may_read = !arg.is(|it| it.never_reads || !it.initialises.is_empty())
                && self.may_access(pointer, id, false);
            if !may_read
                || self.object(id)?.is_hidden
                || !self.callee_choice(InputKey::Reads(name, index), None)?
            {
                continue;
            }
            let spot = self.reach(
                &arg.value,
                Request { inst: call.inst, length: 1, align: 1, is_write: false },
            )?;
            match self.read(spot, 1, None)?[..] {
                [Byte { object: Some(_), .. }] => {
                    return unsupported("a callee that reads part of a pointer");
                }
                [Byte { bits, free: 0, poison: 0, .. }] => {
                    digest = FxBuildHasher.hash_one((digest, bits))
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(digest))
    }
}
