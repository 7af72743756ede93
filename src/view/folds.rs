//! The rows of a listing that are worth the room: the changes, and what stands near them.

use std::ops::Range;

use super::listing::{Listing, Sides, Subject};
use super::{Text, Tone, count};

/// How many rows stay on either side of a change, and of a row that the user has gone to.
const CONTEXT: usize = 3;
const OPENING: usize = 12;
/// The most rows that a listing can have and not be folded, and the fewest rows that a fold hides.
const SHORT_LISTING: usize = 40;
const SHORTEST_FOLD: usize = 6;

/// One row of a folded listing.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Entry {
    /// A row that is shown, by its index in the listing.
    Row(usize),
    /// A fold: its first and last row, and how many rows it hides.
    Fold { first: usize, last: usize, rows: usize },
}

/// A listing without its unchanged debug records, and with its long unchanged stretches folded.
pub struct Folds {
    pub entries: Vec<Entry>,
}

impl Folds {
    /// The `opened` rows show, whatever they are.
    pub fn new(listing: &Listing, sides: Sides, opened: &[usize]) -> Folds {
        let is_listed = |&at: &usize| {
            let row = listing.rows[at];
            let is_debug = row.subject.inst().is_some_and(|it| sides.of(row).is_debug(it));
            !is_debug || listing.is_changed(at) || opened.contains(&at)
        };
        let listed = Vec::from_iter((0..listing.rows.len()).filter(is_listed));
        let folds_nothing = listing.changes.is_empty() || listed.len() <= SHORT_LISTING;
        let mut is_kept = vec![folds_nothing; listed.len()];
        let changes = listing.changes.iter().map(|&it| (it, CONTEXT));
        let visited = opened.iter().filter(|&&it| !listing.is_changed(it)).map(|&it| (it, OPENING));
        for (row, reach) in changes.chain(visited).chain([(0, 0)]) {
            let at = listed.partition_point(|&it| it < row);
            is_kept[at.saturating_sub(reach)..listed.len().min(at + reach + 1)].fill(true);
        }
        // An instruction is not shown without the label that says where it is.
        let mut label = 0;
        for at in 0..listed.len() {
            if let Subject::Label(_) = listing.rows[listed[at]].subject {
                label = at;
            }
            is_kept[label] |= is_kept[at];
        }
        let (mut entries, mut done) = (Vec::new(), 0);
        for stretch in is_kept.chunk_by(|a, b| a == b) {
            let rows = &listed[done..done + stretch.len()];
            done += rows.len();
            match rows {
                &[first, .., last] if !stretch[0] && rows.len() >= SHORTEST_FOLD => {
                    entries.push(Entry::Fold { first, last, rows: rows.len() });
                }
                _ => entries.extend(rows.iter().map(|&it| Entry::Row(it))),
            }
        }
        Folds { entries }
    }

    /// The entry that holds `row`, or else the next one.
    pub fn index_of(&self, row: usize) -> usize {
        self.entries.partition_point(|it| it.rows().end <= row)
    }

    pub fn shows(&self, row: usize) -> bool {
        self.entries.get(self.index_of(row)) == Some(&Entry::Row(row))
    }
}

impl Entry {
    /// The index of the row in the listing.
    pub fn rows(&self) -> Range<usize> {
        match *self {
            Entry::Row(row) => row..row + 1,
            Entry::Fold { first, last, .. } => first..last + 1,
        }
    }
}

/// The text that stands for the lines of a fold.
pub fn fold_text(lines: usize) -> Text {
    Text::new(Tone::Dim, format!("  ⋯ {} the same", count(lines, "line")))
}
