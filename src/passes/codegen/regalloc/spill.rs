//! Keeping a register in a stack slot.

use super::graph::Node;
use super::{Allocator, SPILL, SPILLED};
use crate::arch::riscv::Opcode;
use crate::body::{Place, Var};
use crate::mir::{Mir, Operand, slot_name};
use crate::passes::codegen::instructions::{
    as_copy, immediate, inputs, instruction, read, rename, written,
};
use crate::walk::{Attempt, Item, Recorder};

impl Allocator {
    pub(super) fn spill(&mut self, cx: &mut Recorder<Mir>, node: &Node) -> Attempt {
        let (spilled, slot) = (node.register, slot_name(self.slots));
        cx.visit(Item::Var(spilled), "it found no colour");
        cx.require("a spill makes its range shorter", !self.carriers.contains(&spilled))?;
        let load =
            |to: Var| instruction(Opcode::Ld, Some(to), &[Operand::Stack(slot), immediate(0)]);
        let store = |from: Var| {
            instruction(Opcode::Sd, None, &[read(from), Operand::Stack(slot), immediate(0)])
        };
        let why = cx.why(format_args!(
            "No colour is left for {}, so it lives in {slot}. It is stored after each write and \
             loaded before each read, and those short ranges are easy to colour.",
            node.name()
        ));
        let mentions = node.instructions(cx.body());
        cx.step(SPILL, node.definition(cx.body()), why, |edit| {
            for id in mentions {
                let inst = edit.body().shared(id).clone();
                match as_copy(&inst) {
                    // A copy needs no carrier, for which there may be no room among a call's arguments.
                    Some((to, from)) if to == from => edit.erase(id),
                    Some((to, from)) if from == spilled => edit.modify(id, |it| *it = load(to)),
                    Some((to, from)) if to == spilled => edit.modify(id, |it| *it = store(from)),
                    _ => {
                        let (is_read, is_written) = (
                            inputs(&inst).any(|it| it == spilled),
                            written(&inst).any(|it| it == spilled),
                        );
                        let carrier =
                            self.names.derived(spilled, if is_read { "ld" } else { "st" });
                        self.carriers.insert(carrier);
                        if is_read {
                            edit.insert(load(carrier), Place::Before(id));
                        }
                        edit.modify(id, |it| {
                            rename(it, |var| if var == spilled { Some(carrier) } else { None })
                        });
                        if is_written && let Some(after) = edit.body().place_after(id) {
                            edit.insert(store(carrier), after);
                        }
                    }
                }
            }
        })?;
        self.slots += 1;
        cx.count(&SPILLED);
        Ok(())
    }
}
