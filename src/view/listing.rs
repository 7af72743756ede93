//! The whole function, with what one step did to it.
//!
//! Instructions are matched by identity, never by their text, so a rewritten one is one changed
//! line however little of it is left.

use std::hash::BuildHasher;

use cranelift_entity::EntitySet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::inline_diff::{LineDiff, compare};
use super::quiet::{Metadata, quieten};
use super::text::matches;
use super::{Text, Tone};
use crate::body::{BlockId, Code, InstId};
use crate::walk::{Change, in_common, without_numbers};

/// What a row of the listing shows.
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

/// What a step did to a row.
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

/// One header, label or instruction of the listing.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub subject: Subject,
    pub block: Option<BlockId>,
    pub status: Status,
}

/// How machine instructions are spelled.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Notation {
    #[default]
    Ir,
    Assembly,
}

/// How the lines of a listing are written.
#[derive(Clone, Copy, Default)]
pub struct Style<'a> {
    pub notation: Notation,
    pub is_quiet: bool,
    pub metadata: Metadata<'a>,
}

impl From<Notation> for Style<'_> {
    fn from(notation: Notation) -> Self {
        Style { notation, ..Style::default() }
    }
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
    pub fn lines<'s>(self, row: Row, style: impl Into<Style<'s>>) -> Vec<(Status, Text)> {
        let [old, new] = self.texts(row, style.into());
        let lines = |code, text: &str| Vec::from_iter(text.lines().map(|it| Text::code(code, it)));
        let (old, new) = (lines(self.before, &old), lines(self.after, &new));
        if row.status != Status::Changed {
            return old.into_iter().chain(new).map(|line| (row.status, line)).collect();
        }
        let strings = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(Text::as_str)));
        let (mut merged, mut done) = (Vec::new(), (0, 0));
        for (was, is) in
            in_common(&strings[0], &strings[1]).into_iter().chain([(old.len(), new.len())])
        {
            merged.extend(changed_lines(&old[done.0..was], &new[done.1..is]));
            merged.extend(new.get(is).map(|it| (Status::Same, it.clone())));
            done = (was + 1, is + 1);
        }
        merged
    }

    /// What `row` reads before the step and after it. A side that it is not shown for is empty.
    fn texts(self, row: Row, Style { notation, is_quiet, metadata }: Style) -> [String; 2] {
        let codes = [self.before, self.after];
        let is_shown =
            [row.status.is_gone() || row.status == Status::Changed, !row.status.is_gone()];
        let written = [0, 1].map(|side| match is_shown[side] {
            true => source(codes[side], row.subject, notation),
            false => String::new(),
        });
        let resolved = |side: usize, text: &str| {
            let location = match (metadata, row.subject) {
                (Metadata::OfDumps(known), Subject::Inst(inst)) => {
                    known[side].and_then(|it| it.get(&inst))
                }
                _ => None,
            };
            metadata.resolve(codes[side], text, location.copied())
        };
        if is_quiet {
            let quiet = [0, 1].map(|side| {
                let other =
                    if row.status == Status::Changed { Some(&*written[1 - side]) } else { None };
                // A record has to be whole for its variable to be looked up.
                match metadata {
                    Metadata::OfModule(_) => {
                        quieten(codes[side], &resolved(side, &written[side]), other)
                    }
                    _ => resolved(side, &quieten(codes[side], &written[side], other)),
                }
            });
            if quiet[0] != quiet[1] {
                return quiet;
            }
        }
        [0, 1].map(|side| resolved(side, &written[side]))
    }

    /// Whether `needle` is in the row, either as it is written or as it is shown.
    pub fn mentions(self, row: Row, needle: &str, style: Style) -> bool {
        let holds = |style| self.texts(row, style).iter().any(|it| !matches(it, needle).is_empty());
        holds(style.notation.into()) || style.is_quiet && holds(style)
    }

    /// Among `rows`, the places of one that goes and one that comes which are the same line. Each
    /// counts only the rows of its own side.
    fn counterparts(self, rows: &[Row]) -> Vec<(usize, usize)> {
        let has = |status| rows.iter().any(|it| it.status == status);
        let compares_texts = has(Status::Removed) && has(Status::Added);
        let key = |row: &Row| match (row.subject, row.status) {
            (Subject::Inst(inst), Status::Removed | Status::Added) if compares_texts => {
                FxBuildHasher.hash_one(without_numbers(&self.of(*row).inst_text(inst)))
            }
            (subject, _) => FxBuildHasher.hash_one(subject),
        };
        let keys = |is_gone| {
            Vec::from_iter(rows.iter().filter(|it| it.status.is_gone() == is_gone).map(key))
        };
        in_common(&keys(true), &keys(false))
    }

    fn status_of_kept(self, subject: Subject) -> Status {
        let text = |code| source(code, subject, Notation::Ir);
        if text(self.before) == text(self.after) { Status::Same } else { Status::Changed }
    }
}

/// Lines that stand in each other's place are compared one by one, if there are as many of each.
fn changed_lines(old: &[Text], new: &[Text]) -> Vec<(Status, Text)> {
    if old.len() != new.len() {
        let removed = old.iter().map(|it| (Status::Removed, it.clone()));
        return removed.chain(new.iter().map(|it| (Status::Added, it.clone()))).collect();
    }
    let pairs = old.iter().zip(new).flat_map(|(old, new)| match compare(old, new) {
        LineDiff::Merged(line) => vec![(Status::Changed, line)],
        LineDiff::Apart { old, new } => vec![(Status::Removed, old), (Status::Added, new)],
    });
    pairs.collect()
}

pub(super) fn source(code: &dyn Code, subject: Subject, notation: Notation) -> String {
    match subject {
        Subject::Header => code.header_text(),
        Subject::Label(block) => code.label_text(block),
        Subject::Inst(inst) => {
            let assembly =
                if notation == Notation::Assembly { Some(code.assembly_text(inst)) } else { None };
            format!("  {}", assembly.flatten().unwrap_or_else(|| code.inst_text(inst)))
        }
    }
}

/// The rows of a function around one step.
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
        listing.without_needless_changes(sides)
    }

    /// A line may go and come back in the same place, as when its block is merged into the one
    /// above. Such a pair becomes one row.
    fn without_needless_changes(self, sides: Sides) -> Listing {
        let is_one_sided = |row: &Row| !matches!(row.status, Status::Same | Status::Changed);
        let mut listing = Listing { touched: self.touched, ..Listing::default() };
        for stretch in self.rows.chunk_by(|a, b| is_one_sided(a) && is_one_sided(b)) {
            let pairs = if stretch.len() > 1 { sides.counterparts(stretch) } else { Vec::new() };
            if pairs.is_empty() {
                stretch.iter().for_each(|&row| listing.push(row));
                continue;
            }
            let (gone, come): (Vec<Row>, Vec<Row>) =
                stretch.iter().partition(|it| it.status.is_gone());
            let (mut old, mut new) = (0, 0);
            for (was, is) in pairs {
                gone[old..was].iter().chain(&come[new..is]).for_each(|&row| listing.push(row));
                let is_moved = come[is].status == Status::MovedHere;
                let status =
                    if is_moved { sides.status_of_kept(come[is].subject) } else { Status::Same };
                listing.push(Row { status, ..come[is] });
                (old, new) = (was + 1, is + 1);
            }
            gone[old..].iter().chain(&come[new..]).for_each(|&row| listing.push(row));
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
