//! Edges for exceptions that are not needed.

use super::Simplifier;
use crate::body::{BlockId, InstId, Place};
use crate::ir::{Op, Value};
use crate::passes::classic::edges::{jump, retain_metadata, terminator};
use crate::walk::{Attempt, Refused, Rule};

pub const CALL: Rule = Rule { name: "invoke-to-call", family: "cfg" };

impl Simplifier<'_> {
    pub(super) fn invoke_to_call(&mut self, block: BlockId, invoke: InstId) -> Attempt {
        let (body, inst) = (self.body(), &self.body()[invoke]);
        let (Op::Invoke(site), &[.., Value::Block(next), Value::Block(handler), callee]) =
            (inst.op, &inst.operands[..])
        else {
            return Err(Refused);
        };
        // The other kinds of pad may catch hardware faults, which `nounwind` does not rule out.
        let is_landing = |&it: &InstId| matches!(body[it].op, Op::LandingPad { .. });
        let pad = self.code(handler).next().filter(is_landing).ok_or(Refused)?;
        let only_resumes = body[pad].operands.is_empty()
            && self.code(handler).eq([pad])
            && terminator(body, handler)
                .is_some_and(|it| it.op == Op::Resume && it.operands[..] == [pad.into()]);
        let (callee, name) = (body.show(callee), self.label(handler));
        let why = if !self.module.effects(inst).may_unwind {
            self.cx.why(format_args!("{callee} never unwinds, so it needs no edge to {name}."))
        } else if only_resumes {
            self.cx.why(format_args!("{name} only passes the exception on, as a plain call would."))
        } else {
            return Err(Refused);
        };
        let onwards = jump(next).located_like(inst);
        self.step(CALL, invoke, why, |edit| {
            edit.retain_entries(handler, |from| from != block);
            edit.modify(invoke, |it| {
                let callee = it.operands.len() - 1;
                it.operands.drain(callee - 2..callee);
                it.op = Op::Call(site);
                retain_metadata(it, |kind| !matches!(kind, "prof" | "llvm.loop"));
            });
            edit.insert(onwards, Place::End(block));
        })
    }
}
