//! A branch as frames: one for each position at which the debugger can stand.

use serde::Serialize;

use super::code::Rows;
use super::drawing::{self, Drawings};
use super::pass_state::PassState;
use super::pool::{EMPTY, Id, Pool};
use super::source::SourceLines;
use super::{Depth, inspection};
use crate::engine::{FunctionId, Walk, session};
use crate::view::dominance::Relation;
use crate::view::{Scene, Target, Text, Tone, history, outline, verdicts};
use crate::walk::{BranchId, Direction, Position, Step, Stride};

/// A row of the Steps pane: a text, the frame that it leads to, and for a step its number and mark.
type OutlineRow = (Id, Option<usize>, Option<(usize, Id)>);

/// One branch of a walk, as the page's script reads it.
#[derive(Serialize)]
pub struct Branch {
    title: String,
    /// The number of the first bad step, and the text that tells of it.
    first_bad: Option<(usize, Id)>,
    /// The name of each run's pass.
    runs: Vec<&'static str>,
    /// Each is the code, the count of moves, the run, the selected row, Why, the worklists, the
    /// drawing and what is lit in it.
    frames: Vec<[u32; 8]>,
    #[serde(skip)]
    positions: Vec<Position>,
    /// The frame at which stepping lands, for the input and for each step.
    steps: Vec<usize>,
    /// The frames at which finishing a pass lands.
    pass_ends: Vec<usize>,
    bookmarks: Vec<usize>,
    outline: Vec<OutlineRow>,
    /// A frame, the key of a line, and the text that stands beside it from then to the end of the run.
    facts: Vec<[u32; 3]>,
}

impl Branch {
    /// The frame of `position`, or else the last before it.
    pub fn frame_at(&self, position: Position) -> usize {
        frame_at(&self.positions, position)
    }
}

fn frame_at(positions: &[Position], position: Position) -> usize {
    positions.partition_point(|&it| it <= position).saturating_sub(1)
}

/// Takes a scene through its positions, and keeps what it shows at each.
pub struct Writer<'a> {
    walk: &'a Walk,
    id: FunctionId,
    scene: Scene,
    depth: Depth,
    pool: Pool,
    rows: Rows,
    drawings: Drawings,
}

impl<'a> Writer<'a> {
    pub fn new(walk: &'a Walk, id: FunctionId, scene: Scene, depth: Depth) -> Self {
        let (rows, drawings) = Default::default();
        Writer { walk, id, scene, depth, pool: Pool::new(), rows, drawings }
    }

    pub fn finish(self) -> (Pool, SourceLines) {
        (self.pool, self.rows.source_lines)
    }

    pub fn branch(&mut self, branch: BranchId) -> Branch {
        self.scene.go_to(Target::Spot((branch, 0)));
        self.rows.forget();
        let (mut cursor, mut thinking) = (self.scene.cursor().clone(), PassState::default());
        let (positions, frames) = self.frames(&mut thinking);
        let (timeline, frame_at) = (cursor.timeline().clone(), |it| frame_at(&positions, it));
        let mut pass_ends = Vec::new();
        while cursor.go(Stride::Pass, Direction::Forward) {
            pass_ends.push(frame_at(cursor.position()));
        }
        let Writer { scene, pool, .. } = self;
        let steps =
            Vec::from_iter((0..=timeline.steps.len()).map(|it| frame_at(timeline.at_step(it))));
        let bookmarked = (0..steps.len()).filter(|&it| scene.note_on(it).is_some());
        let outline = scene.outline().rows.iter().map(|&row| {
            let step = match row {
                outline::Row::Step(number) if timeline.steps[number - 1].is_analysis() => {
                    Some((number, EMPTY))
                }
                outline::Row::Step(number) => {
                    let verdict = verdicts::step_mark(scene.verdicts().of_step(number));
                    Some((number, pool.text(&verdict)))
                }
                _ => None,
            };
            let frame = row.position(&cursor).map(|at| positions.partition_point(|&it| it < at));
            (pool.text(&row.text(scene.cursor())), frame.filter(|&it| it < frames.len()), step)
        });
        let outline = outline.collect();
        let told =
            |(number, verdict)| (number, pool.text(&verdicts::of_numbered_step(number, verdict)));
        Branch {
            title: format!(
                "branch {}: {}",
                branch.number(),
                history::cause(cursor.history(), branch)
            ),
            first_bad: scene.first_bad().map(told),
            runs: timeline.runs.iter().map(|it| it.pass.get()).collect(),
            bookmarks: bookmarked.map(|it| steps[it]).collect(),
            facts: thinking.facts,
            frames,
            positions,
            steps,
            pass_ends,
            outline,
        }
    }

    fn frames(&mut self, thinking: &mut PassState) -> (Vec<Position>, Vec<[u32; 8]>) {
        let stride = if self.depth.has_moves { Stride::Move } else { Stride::Step };
        let (mut positions, mut frames) = (Vec::new(), Vec::new());
        let (mut shown, mut code) = (None, EMPTY);
        loop {
            let cursor = self.scene.cursor();
            let (here, is_on_step) = (cursor.position(), cursor.is_on_step());
            let run = cursor.timeline().run_index_at(here).unwrap_or(0);
            if shown.replace((here.steps, is_on_step)) != shown {
                code = self.code();
                thinking.forget_texts();
            }
            let Writer { scene, pool, drawings, .. } = self;
            let [why, worklists] = thinking.follow(pool, scene, frames.len(), run);
            let [drawing, lit] = drawings.of(pool, scene);
            let [moves, run, selected] = [here.moves, run, scene.selected()].map(|it| it as u32);
            frames.push([code, moves, run, selected, why, worklists, drawing, lit]);
            positions.push(here);
            if !scene.go(stride, Direction::Forward) {
                return (positions, frames);
            }
        }
    }

    /// All that stays as it is from one step to the next move.
    fn code(&mut self) -> Id {
        let Writer { walk, id, scene, depth, pool, rows, .. } = self;
        let (steps, is_on_step) = (scene.cursor().position().steps, scene.shown_step().is_some());
        let unjudged = Text::new(Tone::Dim, if is_on_step { "not checked" } else { "" });
        let verdict = match scene.judgement() {
            _ if scene.shown_step().is_some_and(Step::is_analysis) => Text::default(),
            Some(judgement) => verdicts::headline(&judgement.verdict),
            None => unjudged,
        };
        let candidates = match is_on_step && depth.is_inspected {
            true => session::candidates(walk, *id, scene.cursor().timeline(), steps - 1),
            false => Vec::new(),
        };
        let parts = [
            steps as u32,
            u32::from(is_on_step),
            pool.text(&verdict),
            rows.listing(pool, walk, scene),
            drawing::tree(pool, scene, Relation::Dominators, depth.is_inspected),
            drawing::tree(pool, scene, Relation::PostDominators, depth.is_inspected),
            super::code::witness(pool, scene),
            inspection::prediction(pool, scene, &candidates, depth.is_inspected),
            if depth.is_inspected { inspection::of_rows(pool, walk, scene) } else { EMPTY },
        ];
        pool.list(&parts)
    }
}
