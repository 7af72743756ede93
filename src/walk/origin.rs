//! The life of one instruction: where it came from, what changed it, and what became of it.

use rustc_hash::FxHashSet;

use super::{Direction, Function, LLVM_FAMILY, Step, Timeline};
use crate::body::{Code, InstId, Var, Vars};

/// What a step did to the instruction that is being followed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EventKind {
    /// It is in the function before the first step.
    Input,
    Made,
    Changed,
    Moved,
    /// It stays as it is, but another instruction's readers now read it.
    TakesOver,
    /// It stays as it is, but its readers now read something else.
    HandsOver,
    Removed,
}

/// What one step did to the instruction.
#[derive(Clone, Debug)]
pub struct Event {
    pub step: usize,
    pub kind: EventKind,
    /// The instruction afterwards, or last.
    pub text: String,
    /// What it stands in for from this step on, each with its last text.
    pub replaced: Vec<(InstId, String)>,
    /// What stands in for it.
    pub successors: Vec<(InstId, String)>,
}

impl Event {
    fn if_present(step: usize, kind: EventKind, code: &dyn Code, inst: InstId) -> Option<Event> {
        code.parent(inst)?;
        let (replaced, successors) = (Vec::new(), Vec::new());
        Some(Event { step, kind, text: code.inst_text(inst), replaced, successors })
    }

    /// What `step`, which turns `old` into `new`, does to `inst`.
    fn of_step(
        number: usize,
        step: &Step,
        [old, new]: [&dyn Code; 2],
        inst: InstId,
    ) -> Option<Event> {
        let (was, is) = (old.parent(inst).is_some(), new.parent(inst).is_some());
        let pairs = if was || is { replacements(step, old, new) } else { Vec::new() };
        let replaced = pairs.iter().filter(|it| it.1 == inst).map(|it| (it.0, old.inst_text(it.0)));
        let heirs = pairs.iter().filter(|it| it.0 == inst).map(|it| (it.1, new.inst_text(it.1)));
        let (replaced, successors): (Vec<_>, Vec<_>) = (replaced.collect(), heirs.collect());
        let is_rewritten =
            || step.change.insts().contains(&inst) && old.inst_text(inst) != new.inst_text(inst);
        let kind = match (was, is) {
            (false, true) => EventKind::Made,
            (true, false) => EventKind::Removed,
            (true, true) if is_rewritten() => EventKind::Changed,
            (true, true) if step.change.moved().contains(&inst) => EventKind::Moved,
            _ if !replaced.is_empty() => EventKind::TakesOver,
            _ if !successors.is_empty() => EventKind::HandsOver,
            _ => return None,
        };
        let text = if is { new } else { old }.inst_text(inst);
        Some(Event { step: number, kind, text, replaced, successors })
    }
}

/// The events of `inst`, in order. `function` is as it is after so many `steps`, and has given out
/// that id.
pub fn origin(timeline: &Timeline, function: &Function, steps: usize, inst: InstId) -> Vec<Event> {
    // Ids mean nothing on the other side of a step that replaces the whole function.
    let start = timeline.steps[..steps].iter().rposition(|it| it.change.is_whole());
    let start = start.map_or(0, |index| index + 1);
    let mut before = function.clone();
    before.rewind(&timeline.steps[start..steps]);
    let mut after = before.clone();

    let first = if start == 0 { EventKind::Input } else { EventKind::Made };
    let mut events = Vec::new();
    events.extend(Event::if_present(start, first, before.code(), inst));
    for (step, number) in timeline.steps[start..].iter().zip(start + 1..) {
        if step.change.is_whole() {
            events.extend(Event::if_present(number, EventKind::Removed, before.code(), inst));
            break;
        }
        after.apply(&step.change);
        events.extend(Event::of_step(number, step, [before.code(), after.code()], inst));
        before.apply(&step.change);
    }
    events
}

/// The numbers of the steps that concern `inst`, what it replaced, or what replaced it.
pub fn lineage(
    timeline: &Timeline,
    function: &Function,
    steps: usize,
    inst: InstId,
) -> FxHashSet<usize> {
    /// Following each instruction costs a replay, and one common value may replace thousands.
    const MOST_RELATIVES: usize = 64;
    let mut numbers = FxHashSet::default();
    // From an instruction that was replaced the search goes only backwards, and from a replacement
    // only forwards.
    let mut relatives = vec![(inst, None)];
    let mut done = 0;
    while let Some(&(inst, way)) = relatives.get(done) {
        done += 1;
        for event in origin(timeline, function, steps, inst) {
            numbers.insert(event.step);
            let older = event.replaced.iter().map(|it| (it.0, Some(Direction::Backward)));
            let newer = event.successors.iter().map(|it| (it.0, Some(Direction::Forward)));
            for next in older.chain(newer).filter(|it| way.is_none() || it.1 == way) {
                if relatives.len() < MOST_RELATIVES && relatives.iter().all(|it| it.0 != next.0) {
                    relatives.push(next);
                }
            }
        }
    }
    numbers
}

/// Pairs of an instruction and the one that `step` puts in its place.
fn replacements(step: &Step, old: &dyn Code, new: &dyn Code) -> Vec<(InstId, InstId)> {
    let touched = step.change.insts();
    let is_erased = |inst| old.parent(inst).is_some() && new.parent(inst).is_none();
    let is_made = |inst| old.parent(inst).is_none() && new.parent(inst).is_some();
    // A real pass's step is many rewrites, of which its subject is only one.
    let subject = if step.rule.family == LLVM_FAMILY { None } else { step.subject };
    let mut pairs = Vec::new();
    for &user in touched.iter().filter(|&&it| old.parent(it).and(new.parent(it)).is_some()) {
        let (read, reads): (Vars, Vars) = (old.uses(user), new.uses(user));
        if read.len() == reads.len() {
            for pair in read.iter().zip(&reads) {
                if let (&Var::Result(from), &Var::Result(to)) = pair
                    && from != to
                    && (is_erased(from) || subject == Some(from))
                {
                    pairs.push((from, to));
                }
            }
        }
    }
    // A register, or an instruction without a result, has no readers to tell by.
    if let Some(subject) = subject.filter(|&it| is_erased(it) && pairs.is_empty()) {
        pairs.extend(touched.iter().rfind(|&&it| is_made(it)).map(|&made| (subject, made)));
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}
