//! The whole function, with what one step did to it.
//!
//! Instructions are matched by identity, never by their text, so a rewritten one is one changed
//! line however little of it is left.

use cranelift_entity::EntitySet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::inline_diff::{LineDiff, compare};
use super::text::matches;
use super::{Text, Tone};
use crate::body::{BlockId, Code, InstId};
use crate::walk::Change;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Subject {
    Header,
    Label(BlockId),
    Inst(InstId),
}

impl Subject {
    pub fn inst(self) -> Option<InstId> {
        if let Subject::Inst(inst) = self { Some(inst) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Status {
    Same,
    Added,
    Removed,
    Changed,
    /// The place that an instruction has left.
    MovedAway,
    MovedHere,
}

impl Status {
    /// Whether the row is only in the code before the step.
    pub fn is_gone(self) -> bool {
        matches!(self, Status::Removed | Status::MovedAway)
    }

    pub fn sign(self) -> Text {
        match self {
            Status::Same => Text::new(Tone::Plain, ' '),
            Status::Added => Text::new(Tone::Good, '+'),
            Status::Removed => Text::new(Tone::Bad, '-'),
            Status::Changed => Text::new(Tone::Changed, '~'),
            Status::MovedAway => Text::new(Tone::Bad, '<'),
            Status::MovedHere => Text::new(Tone::Good, '>'),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub subject: Subject,
    pub block: Option<BlockId>,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Notation {
    #[default]
    Ir,
    Assembly,
}

/// The code on both sides of a step. Where no step is shown, the two are the same.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub before: &'a dyn Code,
    pub after: &'a dyn Code,
}

impl<'a> Sides<'a> {
    /// The side that holds `row`.
    pub fn of(self, row: Row) -> &'a dyn Code {
        if row.status.is_gone() { self.before } else { self.after }
    }

    /// The lines of `row`, each with its own status.
    pub fn lines(self, row: Row, notation: Notation) -> Vec<(Status, Text)> {
        let lines = |code| -> Vec<Text> {
            source(code, row.subject, notation).lines().map(|it| Text::code(code, it)).collect()
        };
        let all = |status, lines: Vec<Text>| lines.into_iter().map(move |line| (status, line));
        if row.status != Status::Changed {
            return all(row.status, lines(self.of(row))).collect();
        }
        let (old, new) = (lines(self.before), lines(self.after));
        if old.len() != new.len() {
            return all(Status::Removed, old).chain(all(Status::Added, new)).collect();
        }
        let pairs = old.iter().zip(&new).flat_map(|(old, new)| match compare(old, new) {
            _ if old.as_str() == new.as_str() => vec![(Status::Same, new.clone())],
            LineDiff::Merged(line) => vec![(Status::Changed, line)],
            LineDiff::Apart { old, new } => vec![(Status::Removed, old), (Status::Added, new)],
        });
        pairs.collect()
    }

    pub fn mentions(self, row: Row, needle: &str, notation: Notation) -> bool {
        let holds = |code| !matches(&source(code, row.subject, notation), needle).is_empty();
        holds(self.of(row)) || (row.status == Status::Changed && holds(self.before))
    }

    fn status_of_kept(self, subject: Subject) -> Status {
        let text = |code| source(code, subject, Notation::Ir);
        if text(self.before) == text(self.after) { Status::Same } else { Status::Changed }
    }
}

pub(super) fn source(code: &dyn Code, subject: Subject, notation: Notation) -> String {
    match subject {
        Subject::Header => code.header_text(),
        Subject::Label(block) => code.label_text(block),
        Subject::Inst(inst) => {
            let assembly = (notation == Notation::Assembly).then(|| code.assembly_text(inst));
            format!("  {}", assembly.flatten().unwrap_or_else(|| code.inst_text(inst)))
        }
    }
}

#[derive(Default)]
pub struct Listing {
    pub rows: Vec<Row>,
    /// The indices of the rows that the step changed, in order.
    pub changes: Vec<usize>,
    /// The blocks that hold those rows.
    pub touched: IndexSet<BlockId, FxBuildHasher>,
}

impl Listing {
    pub fn new(sides: Sides, change: Option<&Change>) -> Self {
        if change.is_some_and(Change::is_whole) {
            return Listing::all_new(sides);
        }
        let edited = Edited::new(sides, change);
        let status = sides.status_of_kept(Subject::Header);
        let mut listing = Listing::default();
        listing.push(Row { subject: Subject::Header, block: None, status });
        let (old, new) = (sides.before.block_list(), sides.after.block_list());
        let stays = |it| sides.before.has_block(it) && sides.after.has_block(it);
        for (block, status) in merge(&old, &new, stays) {
            listing.push_block(sides, &edited, block, status);
        }

        listing
    }

    fn all_new(sides: Sides) -> Self {
        let mut listing = Listing::default();
        for row in Listing::new(sides, None).rows {
            listing.push(Row { status: Status::Added, ..row });
        }

        listing
    }

    pub fn is_changed(&self, row: usize) -> bool {
        self.rows[row].status != Status::Same
    }

    /// The row of `subject`. For one that moved, that is its new place.
    pub fn find(&self, subject: Subject) -> Option<usize> {
        self.rows.iter().position(|row| row.subject == subject && row.status != Status::MovedAway)
    }

    fn push(&mut self, row: Row) {
        if row.status != Status::Same {
            self.changes.push(self.rows.len());
            self.touched.extend(row.block);
        }
        self.rows.push(row);
    }

    fn push_block(&mut self, sides: Sides, edited: &Edited, id: BlockId, status: Status) {
        let (label, block) = (Subject::Label(id), Some(id));
        if !edited.blocks.contains(id) {
            let insts = sides.after.inst_list(id).into_iter().map(Subject::Inst);
            let subjects = std::iter::once(label).chain(insts);
            self.rows.extend(subjects.map(|subject| Row { subject, block, status }));
            return;
        }
        let status = if status == Status::Same { sides.status_of_kept(label) } else { status };
        self.push(Row { subject: label, block, status });
        let survives = |it| sides.before.parent(it).is_some() && sides.after.parent(it).is_some();
        let stays = |inst| survives(inst) && !edited.moved.contains(inst);
        for (inst, status) in merge(&sides.before.inst_list(id), &sides.after.inst_list(id), stays)
        {
            let subject = Subject::Inst(inst);
            let status = match status {
                Status::Same if edited.insts.contains(inst) => sides.status_of_kept(subject),
                Status::Removed if survives(inst) => Status::MovedAway,
                Status::Added if survives(inst) => Status::MovedHere,
                status => status,
            };
            self.push(Row { subject, block, status });
        }
    }
}

/// What a step's edits name. Nothing else needs comparing.
#[derive(Default)]
struct Edited {
    insts: EntitySet<InstId>,
    moved: EntitySet<InstId>,
    blocks: EntitySet<BlockId>,
}

impl Edited {
    fn new(sides: Sides, change: Option<&Change>) -> Self {
        let mut edited = Edited::default();
        let Some(change) = change else { return edited };
        edited.moved.extend(change.moved());
        edited.blocks.extend(change.blocks());
        for inst in change.insts() {
            edited.insts.insert(inst);
            edited.blocks.extend(sides.before.parent(inst));
            edited.blocks.extend(sides.after.parent(inst));
        }
        edited
    }
}

/// Interleaves two orders, where what `stays` is in both.
fn merge<T: Copy>(old: &[T], new: &[T], stays: impl Fn(T) -> bool) -> Vec<(T, Status)> {
    let (mut old, mut new) = (old.iter().copied().peekable(), new.iter().copied().peekable());
    std::iter::from_fn(|| {
        let removed = old.next_if(|&it| !stays(it)).map(|it| (it, Status::Removed));
        removed.or_else(|| new.next_if(|&it| !stays(it)).map(|it| (it, Status::Added))).or_else(
            || {
                old.next();
                new.next().map(|it| (it, Status::Same))
            },
        )
    })
    .collect()
}
