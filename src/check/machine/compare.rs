//! Do two runs on one input do the same?

use std::collections::BTreeSet;

use super::input::{Input, Location};
use super::program::{Meaning, Program};
use super::record::{Event, MachineRun, Registers};
use super::state::Halt;
use crate::mir::Operand;
use crate::walk::MismatchKind;

/// Whether the run of Machine IR after a step agrees with the run before it.
pub enum Comparison {
    Same,
    /// The run before is undefined, or was cut short where the two cannot be compared.
    Void,
    /// Something differs, for all we know harmlessly.
    Unclear(String),
    Different(Difference),
}

/// The first thing that two runs of Machine IR do differently.
pub struct Difference {
    pub kind: MismatchKind,
    /// What each side did.
    pub outcomes: [String; 2],
    /// A byte that differs although only one side wrote it, so that its old value matters.
    pub byte: Option<u64>,
}

fn different(kind: MismatchKind, outcomes: [String; 2]) -> Comparison {
    Comparison::Different(Difference { kind, outcomes, byte: None })
}

pub fn compare(program: &Program, input: &Input, [before, after]: &[MachineRun; 2]) -> Comparison {
    let calls = before.events.iter().zip(&after.events).find(|(a, b)| a != b);
    match (&before.end, &after.end) {
        (Err(Halt::Undefined(_) | Halt::Link(_)), _) => Comparison::Void,
        (_, Err(Halt::Link(why))) => Comparison::Unclear(format!("the code would not link: {why}")),
        (Err(Halt::Fuel), _) => match calls {
            Some((a, b)) => Comparison::Unclear(format!("a long run has {a} before and {b} after")),
            None if before.history == after.history && before.end == after.end => Comparison::Same,
            None => Comparison::Void,
        },
        (Ok(_), Err(Halt::Fuel)) => Comparison::Unclear("the code after may not end".to_owned()),
        (Ok(_), Err(Halt::Undefined(_))) => {
            different(MismatchKind::Ub, [before, after].map(MachineRun::outcome))
        }
        (Ok(old), Ok(new)) => {
            let unclear = match compare_events(&before.events, &after.events) {
                Comparison::Different(difference) => return Comparison::Different(difference),
                comparison => comparison,
            };
            if !have_same_names(old, new) {
                Comparison::Unclear("the result is in other registers".to_owned())
            } else if old != new {
                different(MismatchKind::Value, [before, after].map(MachineRun::outcome))
            } else {
                compare_memory(program, input, [before, after])
                    .map_or(unclear, Comparison::Different)
            }
        }
    }
}

fn have_same_names(a: &Registers, b: &Registers) -> bool {
    a.iter().map(|it| it.0).eq(b.iter().map(|it| it.0))
}

fn compare_events(before: &[Event], after: &[Event]) -> Comparison {
    let is_same = |index: &usize| match (before.get(*index), after.get(*index)) {
        (Some(a), Some(b)) => a.target == b.target && a.arguments == b.arguments,
        _ => false,
    };
    if let Some(index) = (0..before.len().max(after.len())).find(|index| !is_same(index)) {
        let pair = [before, after].map(|events| events.get(index));
        if let [Some(a), Some(b)] = pair
            && a.target == b.target
            && !have_same_names(&a.arguments, &b.arguments)
        {
            return Comparison::Unclear(format!("{a} takes other registers"));
        }
        let say = |event: Option<&Event>| match event {
            Some(event) => format!("call {} is {event}", index + 1),
            None => format!("no call {}", index + 1),
        };
        return different(MismatchKind::Value, pair.map(say));
    }
    // The callee may well not look at the bytes that differ.
    match before.iter().zip(after).find(|(a, b)| a != b) {
        Some((call, _)) => Comparison::Unclear(format!("memory differs at {call}")),
        None => Comparison::Same,
    }
}

fn compare_memory(program: &Program, input: &Input, runs: [&MachineRun; 2]) -> Option<Difference> {
    let bytes_at = |address: u64| {
        let old = || input.value(program.context, Location::Byte(address)) as u8;
        runs.map(|run| run.stored.get(&address).copied().unwrap_or_else(old))
    };
    let written = runs.iter().flat_map(|run| run.stored.keys().copied());
    let address = written.filter(|&address| matches!(bytes_at(address), [a, b] if a != b)).min()?;
    Some(Difference {
        kind: MismatchKind::Memory,
        outcomes: bytes_at(address).map(|byte| format!("mem[{address:#x}] = {byte:02x}")),
        byte: if runs.iter().all(|run| run.stored.contains_key(&address)) {
            None
        } else {
            Some(address)
        },
    })
}

/// Why no difference between these two can be trusted: the step may rest on facts about the frame,
/// aliasing or callees that our made-up inputs ignore.
pub fn caveat([before, after]: &[Program; 2]) -> Option<&'static str> {
    let objects = |program: &Program| -> BTreeSet<&str> {
        let name = |operand: &Operand| match operand {
            Operand::Stack(object) if !program.function.header().is_spill_slot(*object) => {
                Some(object.get())
            }
            _ => None,
        };
        program.operands().filter_map(name).collect()
    };
    let accesses = |program: &Program| -> Vec<String> {
        let described = program.insts().filter_map(|inst| inst.trailer.split_once("::"));
        described.filter(|(_, it)| it.contains(['%', '@', '!'])).map(|(_, it)| it.into()).collect()
    };
    let calls = |program: &Program| -> Vec<_> {
        let f = program.function;
        let is_call = |id: &_| matches!(program.meanings[*id], Meaning::Call | Meaning::TailCall);
        let call = |id| (program.meanings[id], f[id].address(f[id].results).map(|it| it.symbol));
        f.insts().filter(is_call).map(call).collect()
    };
    if let Some(caveat) = before.context.isa.link_caveat(before) {
        Some(caveat)
    } else if objects(before) != objects(after) {
        Some("the step changes the stack frame")
    } else if accesses(before) != accesses(after) {
        Some("the step may rely on what aliases what")
    } else if calls(before) != calls(after) {
        Some("the step may rely on what a callee does")
    } else {
        None
    }
}
