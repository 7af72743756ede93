//! The state of the running pass: its worklists, its facts and the moves of its current visit.

use std::cell::OnceCell;
use std::ops::Range;

use super::Scene;
use crate::body::{BlockId, Var};
use crate::view::facts::Facts;
use crate::view::graph::Emphasis;
use crate::view::listing::{Sides, Subject};
use crate::view::search_path::SearchPath;
use crate::view::worklists::Worklists;
use crate::view::{Text, Tone};
use crate::walk::{Cursor, Item, Timeline};

/// The moves of one run, read once for every position in it.
pub(super) struct Replay {
    worklists: Worklists,
    facts: Facts,
}

impl Scene {
    /// The replayed moves of the pass that is running.
    fn replay(&self) -> Option<&Replay> {
        let (Timeline { runs, moves, .. }, here) =
            (&**self.cursor.timeline(), self.cursor.position());
        let index = self.cursor.timeline().run_index_at(here)?;
        let replay = || Replay {
            worklists: Worklists::new(&runs[index], moves),
            facts: Facts::new(&runs[index], moves),
        };
        Some(self.replays[index].get_or_init(replay))
    }

    pub fn worklists(&self) -> Option<&Worklists> {
        self.replay().map(|it| &it.worklists)
    }

    /// What the running pass knows of `subject`. It is highlighted during the visit that found it.
    pub fn fact(&self, subject: Subject) -> Option<Text> {
        let item = match subject {
            Subject::Inst(inst) => Item::Inst(inst),
            Subject::Label(block) => Item::Block(block),
            Subject::Header => return None,
        };
        let at = self.replay()?.facts.latest(item, self.cursor.position().moves)?;
        // Once the whole function is replaced, an earlier fact's id names another line.
        if self.cursor.step().is_some_and(|it| it.change.is_whole() && at < it.moves_before) {
            return None;
        }
        let tone = if self.current_visit().contains(&at) { Tone::Changed } else { Tone::Accent };
        let fact = &self.cursor.timeline().moves[at].text;
        if !fact.is_empty() { Some(Text::new(tone, fact)) } else { None }
    }

    /// The blocks that the running pass has found control to reach, each with the edge's source.
    pub fn reached(&self) -> impl Iterator<Item = (BlockId, Option<BlockId>)> {
        self.replay().into_iter().flat_map(|it| it.facts.reached(self.cursor.position().moves))
    }

    /// What stands out in the graph.
    pub fn emphasis(&self) -> Emphasis {
        let path =
            SearchPath::new(&self.cursor.timeline().moves[self.current_visit()], &self.shape.cfg);
        let reached = self.reached().filter_map(|(to, from)| Some((from?, to)));
        Emphasis {
            selected: self.selected_block(),
            touched: self.listing.touched.iter().copied().collect(),
            lit_blocks: path.blocks.into_iter().chain(self.reached().map(|it| it.0)).collect(),
            lit_edges: path.edges.into_iter().chain(reached).collect(),
        }
    }

    /// The moves of the current visit.
    pub fn current_visit(&self) -> Range<usize> {
        let (timeline, here) = (self.cursor.timeline(), self.cursor.position());
        let length =
            timeline.run_at(here).map_or(0, |run| timeline.current_visit(run, here.moves).len());
        here.moves - length..here.moves
    }

    /// What stands for `item` in the listing, if anything still does.
    pub fn subject_of(&self, item: Item) -> Option<Subject> {
        match item {
            Item::Inst(inst) | Item::Var(Var::Result(inst)) => {
                let Sides { before, after } = self.sides();
                after.parent(inst).or(before.parent(inst)).map(|_| Subject::Inst(inst))
            }
            Item::Block(block) => Some(Subject::Label(block)),
            Item::Var(Var::Param(_)) => Some(Subject::Header),
            Item::Var(_) | Item::Text(_) => None,
        }
    }
}

/// An empty cache for each pass run.
pub(super) fn replays(cursor: &Cursor) -> Vec<OnceCell<Replay>> {
    cursor.timeline().runs.iter().map(|_| OnceCell::new()).collect()
}
