//! Noticing that a run will never end.
//!
//! Now and then the state is noted at the start of a block. If the same call comes back to that block
//! with the same values and the same memory, and nothing has been seen from outside in between, it
//! will do so for ever. The notes grow further apart, as in Brent's algorithm, so they cost little.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Choices, Fault, FaultKind};
use crate::analysis::{Cfg, Dominators};
use crate::body::BlockId;
use crate::check::interpret::flow::Frame;
use crate::check::interpret::memory::Backing;
use crate::check::interpret::{Eval, Interpreter, Object, ObjectId, Stop, Val};
use crate::ir::{AttrWord, FieldValue, Inst, Module};

/// After this much fuel the state is first noted.
const FIRST_NOTE: u64 = 1 << 10;
/// A note is kept while this fraction of the fuel so far is used again.
const SHARE: u64 = 4;
/// The objects that have changed are compared only while there are this few.
const MAX_CHANGED: usize = 64;

/// The search for a state that a run comes back to, which shows an infinite loop.
#[derive(Default)]
pub struct Cycles {
    /// The fuel used at which the state is next noted.
    next_note: u64,
    note: Option<Note>,
}

/// The state at the start of one block.
struct Note {
    call_number: u64,
    depth: usize,
    edge: (Option<BlockId>, BlockId),
    values: Vec<Val>,
    /// The local objects from this one on are newer.
    first_new: usize,
    /// What each older object held before it was next changed.
    changed: FxHashMap<ObjectId, Object>,
    /// The jumps that the call has made since.
    jumps: FxHashSet<(Option<BlockId>, BlockId)>,
    expires: u64,
}

fn hold_the_same(a: &Object, b: &Object) -> bool {
    let have_same_backing = match (&a.backing, &b.backing) {
        (Backing::Every(a), Backing::Every(b)) => a == b,
        (Backing::Image(a), Backing::Image(b)) => a == b,
        _ => false,
    };
    a.life == b.life && have_same_backing && a.written == b.written
}

pub fn has_to_end(module: &Module, latch: &Inst) -> bool {
    let properties = latch.attachment("llvm.loop").and_then(|it| module.node(it));
    properties.into_iter().flat_map(|it| it.fields).any(|field| {
        let FieldValue::Node(node) = field.value else { return false };
        let name = module.node(node).and_then(|it| Some(it.fields.first()?.value.clone()));
        name == Some(FieldValue::String("llvm.loop.mustprogress".into()))
    })
}

impl Interpreter<'_> {
    /// Something has happened that can be seen from outside, or that changes a library's state.
    pub fn note_progress(&mut self) {
        self.cycles.note = None;
    }

    /// The object is about to change.
    pub fn before_change(&mut self, id: ObjectId) {
        let Some(note) = &mut self.cycles.note else {
            return;
        };
        let is_older = !id.is_local() || id.index() < note.first_new;
        if is_older && let Some(object) = self.memory.get(id) {
            note.changed.entry(id).or_insert_with(|| object.clone());
        }
        if note.changed.len() > MAX_CHANGED {
            self.note_progress();
        }
    }

    pub fn before_block(
        &mut self,
        frame: &Frame,
        from: Option<BlockId>,
        block: BlockId,
    ) -> Eval<()> {
        let is_watched = self.monitor.is_some() || self.program.is_trial;
        let (true, Some(contract)) = (is_watched, self.contracts.last()) else { return Ok(()) };
        let is_cancelled =
            self.monitor.as_ref().is_some_and(|it| it.conditions.cancel.is_requested());
        let (used, depth, cycles) = (self.notes.fuel_used, self.contracts.len(), &mut self.cycles);
        let (first_new, call_number) = (self.memory.local_count(), contract.call_number);
        let note_until = |expires| Note {
            call_number,
            depth,
            edge: (from, block),
            values: frame.values.clone(),
            first_new,
            changed: FxHashMap::default(),
            jumps: FxHashSet::default(),
            expires,
        };
        match &mut cycles.note {
            _ if is_cancelled => return Err(Stop::OutOfFuel),
            _ if used >= cycles.next_note.max(FIRST_NOTE) => {
                (cycles.note, cycles.next_note) = (Some(note_until(used + used / SHARE)), 2 * used);
            }
            Some(note) if used > note.expires => cycles.note = None,
            // The call that was noted has returned, so any cycle is its caller's.
            Some(note) if depth < note.depth => *note = note_until(note.expires),
            Some(note) if note.call_number == call_number => {
                note.jumps.insert((from, block));
                let is_unchanged =
                    |(&id, old)| self.memory.get(id).is_some_and(|it| hold_the_same(it, old));
                if note.edge == (from, block)
                    && note.values == frame.values
                    && note.changed.iter().all(is_unchanged)
                {
                    let jumps = std::mem::take(&mut note.jumps);
                    return self.end_of_cycle(frame, &jumps);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// For the code before a step, whether some promise may rule out the cycle. For the code after,
    /// whether one is sure to.
    fn is_bound_to_end(
        &self,
        frame: &Frame,
        jumps: &FxHashSet<(Option<BlockId>, BlockId)>,
    ) -> bool {
        if self.contracts.iter().any(|it| it.must_return || it.facts.must_progress) {
            return true;
        } else if self.program.choices == Choices::All {
            return self.contracts.iter().any(|it| it.facts.has_loop_that_must_end);
        }
        // An inner loop that ends each time has its header entered from two blocks.
        let (function, targets) =
            (frame.function, FxHashSet::from_iter(jumps.iter().map(|it| it.1)));
        let dominators = Dominators::of(&Cfg::of(function));
        let is_bound = |from: BlockId, to| {
            dominators.dominates(to, from)
                && function.last_inst(from).is_some_and(|it| has_to_end(self.module, &function[it]))
        };
        targets.len() == jumps.len()
            && jumps.iter().any(|it| it.0.is_some_and(|from| is_bound(from, it.1)))
    }

    /// The loop that never ends is the outermost, whose header a front end puts first.
    fn end_of_cycle(
        &mut self,
        frame: &Frame,
        jumps: &FxHashSet<(Option<BlockId>, BlockId)>,
    ) -> Eval<()> {
        if self.program.is_trial && self.is_bound_to_end(frame, jumps) {
            return Err(Stop::Undefined("a loop that has to make progress never ends".into()));
        } else if !self.monitor.as_ref().is_some_and(|it| it.explains()) {
            return Err(Stop::Endless);
        }
        let function = frame.function;
        let header = function.blocks().find(|&block| jumps.iter().any(|it| it.1 == block));
        let latches = function
            .blocks()
            .filter(|&from| header.is_some_and(|it| jumps.contains(&(Some(from), it))));
        let latch = latches.last().and_then(|it| function.last_inst(it));
        let must_progress = self.module.has(function.header().attrs, AttrWord::MustProgress);
        match latch {
            Some(inst) if must_progress || has_to_end(self.module, &function[inst]) => {
                let message = "the loop comes back to the same state, and does nothing that can be seen from outside";
                self.before_inst(frame, inst);
                self.fail(Fault::new(FaultKind::EndlessLoop, message))
            }
            _ => Err(Stop::Endless),
        }
    }
}
