//! What a step of register allocation has decided, in words.

use indexmap::{IndexMap, IndexSet};

use super::counted;
use crate::body::{Edit, Var};
use crate::mir::{Inst, Mir, register_name};

/// How many assignments or slots are named.
const NAMED: usize = 12;

/// The registers that `edits` assign and the values that they spill, if there are any.
pub fn describe(edits: &[Edit<Mir>]) -> Option<String> {
    let (mut assigned, mut spills, mut reloads) = (IndexMap::new(), IndexSet::new(), 0);
    for edit in edits {
        match edit {
            Edit::Replace { old, new, .. } if old.opcode == new.opcode => {
                for (old, new) in
                    old.registers().zip(new.registers()).filter(|it| it.0.part.is_none())
                {
                    if let (Some(Var::Virtual(old)), Some(Var::Physical(new))) = (old.var, new.var)
                    {
                        assigned.entry(old).or_insert(new);
                    }
                }
            }
            Edit::Insert { inst, .. } => match (spill_slot(inst), inst.results) {
                (Some(slot), 0) => spills.extend(
                    inst.registers()
                        .find_map(|it| it.var)
                        .map(|it| format!("{} to {slot}", register_name(it))),
                ),
                (Some(_), _) => reloads += 1,
                (None, _) => {}
            },
            _ => {}
        }
    }
    let mut parts = Vec::new();
    if !assigned.is_empty() {
        parts.push(format!(
            "assigns {}",
            list(assigned.iter().map(|(old, new)| format!("{old} to {new}")))
        ));
    }
    if !spills.is_empty() {
        parts.push(format!(
            "spills {}, with {}",
            list(spills.into_iter()),
            counted(reloads, "reload")
        ));
    }
    if parts.is_empty() { None } else { Some(parts.join("; ")) }
}

/// A slot that the IR has is described by its name there, and a spill slot by its number.
fn spill_slot(inst: &Inst) -> Option<&'static str> {
    let slot = inst.stack_slot()?.get();
    if inst.trailer.contains(slot) { Some(slot) } else { None }
}

fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(NAMED);
    let named = Vec::from_iter(items.take(NAMED)).join(", ");
    if more == 0 { named } else { format!("{named} and {more} more") }
}
