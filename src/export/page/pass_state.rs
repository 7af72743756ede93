//! The state of the running pass at each position: its reasons, its worklists and its facts.

use rustc_hash::FxHashMap;

use super::key;
use super::pool::{EMPTY, Id, Pool};
use crate::view::listing::Subject;
use crate::view::{Scene, Text, Tone, why, worklists};
use crate::walk::{Move, MoveKind};

/// The most moves of one visit that a page shows. A visit can have as many as the function has
/// lines.
const MOST_REASONS: usize = 24;
const WORKLIST_ROWS: usize = 32;
const WORKLIST_WIDTH: usize = 60;

/// Follows a scene forwards, and writes again only what the moves on the way have changed.
#[derive(Default)]
pub struct PassState {
    /// A frame, the key of a line, and its text from then on.
    pub facts: Vec<[u32; 3]>,
    /// How many moves there had been at the last frame, and the move at which its visit began.
    moves: usize,
    visit: usize,
    run: usize,
    /// The lines whose facts are highlighted as new.
    new_facts: Vec<Subject>,
    texts: FxHashMap<*const Move, Id>,
    worklists: Option<Id>,
    /// The rows of the latest worklists, most of which the next will have too.
    worklist_rows: Vec<(worklists::Row, Id)>,
}

impl PassState {
    /// The texts quote the code, which has changed.
    pub fn forget_texts(&mut self) {
        self.texts.clear();
        self.worklist_rows.clear();
        self.worklists = None;
    }

    /// The texts of Why and of Worklist, for the next frame.
    pub fn follow(&mut self, pool: &mut Pool, scene: &Scene, frame: usize, run: usize) -> [Id; 2] {
        let (visit, moves) = (scene.current_visit(), &scene.cursor().timeline().moves);
        let made = &moves[self.moves..visit.end];
        let has_turned = (visit.start, run) != (self.visit, self.run);
        (self.moves, self.visit, self.run) = (visit.end, visit.start, run);

        let mut restated =
            if has_turned { std::mem::take(&mut self.new_facts) } else { Vec::new() };
        let stated = made.iter().filter(|it| it.kind == MoveKind::Fact);
        for subject in stated.filter_map(|it| scene.subject_of(it.item?)) {
            self.new_facts.push(subject);
            restated.push(subject);
        }
        if scene.shown_step().is_some_and(|it| it.change.is_whole()) && visit.end > 0 {
            restated.extend(scene.listing().rows.iter().map(|it| it.subject));
        }
        for subject in restated {
            let fact = pool.text(&scene.fact(subject).unwrap_or_default());
            self.facts.push([frame as u32, key(subject), fact]);
        }

        let is_only_talk = |it: &Move| {
            matches!(it.kind, MoveKind::Note | MoveKind::Passed | MoveKind::Failed | MoveKind::Fact)
        };
        if has_turned || !made.iter().all(is_only_talk) {
            self.worklists = None;
        }
        let worklists = self.worklists.unwrap_or_else(|| self.write_worklists(pool, scene));
        [self.why(pool, scene), *self.worklists.insert(worklists)]
    }

    fn write_worklists(&mut self, pool: &mut Pool, scene: &Scene) -> Id {
        let Some(lists) = scene.worklists() else { return EMPTY };
        let (code, moves) = (scene.code(), &scene.cursor().timeline().moves);
        let write = |row: worklists::Row| match self.worklist_rows.iter().find(|it| it.0 == row) {
            Some(&known) => known,
            None => (row, pool.text(&row.text(code, moves, WORKLIST_WIDTH))),
        };
        let rows = lists.rows(code, moves, scene.current_visit(), WORKLIST_ROWS);
        self.worklist_rows = rows.into_iter().map(write).collect();
        pool.list_of(&self.worklist_rows, |_, it| it.1)
    }

    fn why(&mut self, pool: &mut Pool, scene: &Scene) -> Id {
        let mut rows = why::rows(scene);
        if rows.len() > MOST_REASONS {
            // A long reason keeps its start, and a long visit keeps its latest moves.
            let start = if scene.shown_step().is_some() { MOST_REASONS } else { 1 };
            let gap = why::Row::Sentence(Text::new(Tone::Dim, '⋯'));
            rows.splice(start..start + rows.len() - MOST_REASONS, [gap]);
        }
        pool.list_of(rows, |pool, row| {
            // The tests were made on the code as it was before the step.
            let mut write = || pool.text(&row.text(scene.sides().before));
            match row {
                why::Row::Move(it) => *self.texts.entry(it).or_insert_with(write),
                _ => write(),
            }
        })
    }
}
