//! From one dump of a function to the next, as edits.
//!
//! LLVM numbers values and blocks afresh in every dump. Here each keeps the id and the number that
//! it was first seen with, so a step shows what its pass did and nothing else.

mod edits;
mod language;
mod pairing;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Change, Function};
use crate::body::{Edit, InstId};
use crate::ir::{self, Ir, Name, Value};
use edits::Numbers;
use language::Line;
pub use pairing::in_common;

impl Function {
    /// Turns this function into `dump`, a later version of it, and returns the edits.
    pub fn follow(&mut self, dump: &Function) -> Change {
        self.turn_into(dump, Numbers::Shifting)
    }

    /// Turns this function into `edited`, which is of the same module, so that passes can still run
    /// on it.
    pub fn take_edit(&mut self, edited: &Function) -> Change {
        match (&mut *self, edited) {
            (Function::Ir(old), Function::Ir(new)) if have_same_params(old, new) => {
                let (offset, mut edits) = (old.header().fresh_offset, pin_fresh_numbers(old));
                edits.extend(edits::follow(old, new, Numbers::Fixed));
                edits.extend(make_room_for_fresh_numbers(old, offset));
                Change::Ir(edits)
            }
            _ => self.turn_into(edited, Numbers::Fixed),
        }
    }

    /// Like [`Function::follow`], but stays fit for passes to run on in the module of `dump`. The
    /// change leaves out the new numbers of attribute groups and metadata, which nobody needs to see.
    pub fn follow_for_passes(&mut self, dump: &Function) -> Change {
        match (&mut *self, dump) {
            (Function::Ir(old), Function::Ir(new)) if have_same_params(old, new) => {
                let (offset, pins) = (old.header().fresh_offset, pin_fresh_numbers(old));
                let mut edits = edits::follow(old, new, Numbers::Shifting);
                edits.extend(make_room_for_fresh_numbers(old, offset));
                // Under another header, a value that was not pinned would show another number.
                if edits.iter().any(|it| matches!(it, Edit::ReplaceHeader { .. })) {
                    edits.splice(..0, pins);
                }
                self.take_edit(dump);
                Change::Ir(edits)
            }
            _ => self.follow(dump),
        }
    }

    /// Turns this function into `other`, keeping the value numbers of `other`. Unless the texts are
    /// equal, the change replaces the whole function.
    pub fn become_exactly(&mut self, other: &Function) -> Change {
        if self.text() == other.text() { Change::Ir(Vec::new()) } else { self.replace_by(other) }
    }

    fn replace_by(&mut self, other: &Function) -> Change {
        let old = std::mem::replace(self, other.clone());
        Change::Whole { old: old.into(), new: other.clone().into() }
    }

    fn turn_into(&mut self, other: &Function, numbers: Numbers) -> Change {
        match (&mut *self, other) {
            (Function::Ir(old), Function::Ir(new)) if have_same_params(old, new) => {
                Change::Ir(edits::follow(old, new, numbers))
            }
            (Function::Mir(old), Function::Mir(new)) => {
                Change::Mir(edits::follow(old, new, numbers))
            }
            _ => self.replace_by(other),
        }
    }
}

/// For each block and instruction of `new` that has one, its counterpart in `old`.
pub fn counterparts(old: &ir::Function, new: &ir::Function) -> FxHashMap<Value, Value> {
    let value = |line| match line {
        Line::Label(block) => Value::Block(block),
        Line::Inst(inst) => Value::Inst(inst),
    };
    pairing::pair(old, new).into_iter().map(|(new, old)| (value(new), value(old))).collect()
}

/// Fixes the number that each unnamed new value is shown with as its name, so that matching can see
/// it.
fn pin_fresh_numbers(body: &mut ir::Function) -> Vec<Edit<Ir>> {
    let is_fresh = |&id: &InstId| body[id].has_result() && body[id].name == Name::Fresh;
    let pin = |id| {
        let pinned = ir::Inst { name: body.name_of(Value::Inst(id)), ..body[id].clone() };
        Edit::Replace { id, old: body.shared(id).clone(), new: Arc::new(pinned) }
    };
    let edits: Vec<_> = body.insts().filter(is_fresh).map(pin).collect();
    body.apply_all(&edits);
    edits
}

/// Keeps the numbers of values that are yet to be made clear of those that an edit has taken.
fn make_room_for_fresh_numbers(body: &mut ir::Function, offset: i64) -> Option<Edit<Ir>> {
    let results = body.insts().filter(|&id| body[id].has_result());
    let values = results.map(Value::Inst).chain(body.blocks().map(Value::Block));
    let taken = values.filter_map(|value| match body.name_of(value) {
        Name::Number(number) => Some(i64::from(number) + 1),
        _ => None,
    });
    let fresh_offset = offset.max(taken.max().unwrap_or(0) - body.inst_ids() as i64);
    let old = Some(body.header().clone()).filter(|it| it.fresh_offset != fresh_offset)?;
    let new = Arc::new(ir::Signature { fresh_offset, ..ir::Signature::clone(&old) });
    let edit = Edit::ReplaceHeader { old, new };
    body.apply(&edit);
    Some(edit)
}

/// Parameters are known by position, so with another list every operand means something else.
fn have_same_params(old: &ir::Function, new: &ir::Function) -> bool {
    let names = |it: &ir::Function| Vec::from_iter(it.header().params.iter().map(|it| it.name));
    names(old) == names(new)
}

/// A dump's text without what changes when only the rest of the module does.
pub fn without_numbers(dump: &str) -> String {
    language::without_numbers(dump, language::MODULE_WIDE)
}
