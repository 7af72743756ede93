//! One function at one position, with the selection that all panes share.

mod judged;
mod kept;

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use super::bales::Brackets;
use super::comparison::{Comparison, Mark};
use super::facts::Facts;
use super::graph::Graph;
use super::listing::{Listing, Notation, Row, Sides, Status, Subject, source};
use super::outline::{Filter, Outline};
use super::runs::Runs;
use super::shape::Shape;
use super::text::{Text, Tone};
use super::values::{Occurrence, occurrences_in};
use super::verdicts::Verdicts;
use super::worklists::Worklists;
use crate::analysis::Cfg;
use crate::body::{BlockId, Code, InstId, Var};
use crate::walk::{
    self, Bookmarks, BranchId, Cursor, Direction, Dossier, Event, Function, Item, MoveKind,
    Position, Spot, Step, Stride, Timeline,
};
pub use judged::Trial;

/// Something that the user can go to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// A row of the listing.
    Row(usize),
    Subject(Subject),
    Occurrence(Occurrence),
    Position(Position),
    /// A step of any branch.
    Spot(Spot),
    /// A step, with this instruction selected.
    InstAt(InstId, usize),
}

/// The branch, the number of steps taken, and whether the last of them is shown.
type Shown = (BranchId, usize, bool);

pub struct Scene {
    cursor: Cursor,
    is_recorded: bool,
    /// The function before the step that is shown, if one is.
    before: Option<Function>,
    listing: Listing,
    brackets: Brackets,
    shape: Shape,
    outline: Outline,
    /// The only steps that are listed and stopped at.
    filter: Option<Filter>,
    /// One for each run.
    replays: Vec<OnceCell<(Worklists, Facts)>>,
    /// A row of the listing, which is never empty.
    selected: usize,
    /// An index into the selected row's values.
    value: usize,
    web: OnceCell<Vec<Occurrence>>,
    origin: OnceCell<Vec<Event>>,
    bookmarks: Bookmarks,
    /// Whether it has edits or notes that are in no file.
    pub is_unsaved: bool,
    /// At most two.
    marks: Vec<Mark>,
    comparison: OnceCell<Option<Comparison>>,
    /// One for each branch.
    verdicts: Vec<Verdicts>,
    typed_inputs: Option<String>,
    /// On the typed inputs, or else on the witness of the step that is shown.
    runs: Option<Runs>,
}

impl Scene {
    /// Without a dossier, the scene shows the input while the passes run.
    pub fn new(input: Function, dossier: Option<Dossier>) -> Self {
        let is_recorded = dossier.is_some();
        let dossier = dossier.unwrap_or_else(|| Dossier::new(Timeline::default()));
        let input = dossier.trunk().input.clone().unwrap_or(input);
        let Dossier { history, verdicts, bookmarks, place } = dossier;
        let mut verdicts = verdicts.into_iter();
        let judged = |it| {
            verdicts.next().map(|all| Verdicts::new(all, history.timeline(it))).unwrap_or_default()
        };
        let verdicts = history.branches().map(judged).collect();
        let cursor = Cursor::new(input, history);
        let mut scene = Scene {
            outline: Outline::new(&cursor, None),
            filter: None,
            replays: replays(&cursor),
            cursor,
            is_recorded,
            before: None,
            listing: Listing::default(),
            brackets: Brackets::default(),
            shape: Shape::default(),
            selected: 0,
            value: 0,
            web: OnceCell::new(),
            origin: OnceCell::new(),
            bookmarks,
            is_unsaved: false,
            marks: Vec::new(),
            comparison: OnceCell::new(),
            verdicts,
            typed_inputs: None,
            runs: None,
        };
        scene.relist();
        let mut rows = scene.listing.rows.iter();
        scene.select(rows.position(|row| matches!(row.subject, Subject::Inst(_))).unwrap_or(0));
        scene.go_to(Target::Spot(place));
        scene
    }

    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    pub fn is_recorded(&self) -> bool {
        self.is_recorded
    }

    pub fn code(&self) -> &dyn Code {
        self.cursor.function().code()
    }

    pub fn sides(&self) -> Sides<'_> {
        Sides {
            before: self.before.as_ref().map_or(self.code(), Function::code),
            after: self.code(),
        }
    }

    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    pub fn brackets(&self) -> &Brackets {
        &self.brackets
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    pub fn filter(&self) -> Option<&Filter> {
        self.filter.as_ref()
    }

    pub fn keep_to(&mut self, filter: Option<Filter>) {
        (self.outline, self.filter) = (Outline::new(&self.cursor, filter.as_ref()), filter);
    }

    /// Takes one stride, past steps that are folded away. Returns whether there was anywhere to go.
    pub fn go(&mut self, stride: Stride, direction: Direction) -> bool {
        if stride != Stride::Step || self.filter.is_none() {
            return self.travel(|cursor| cursor.go(stride, direction));
        }
        let here = self.cursor.position().steps;
        let start = Some(0).filter(|_| direction == Direction::Backward && here > 0);
        let target = self.outline.step_beside(here, direction).or(start);
        target.map(|number| self.travel(|cursor| cursor.go_to_step(number))).is_some()
    }

    /// The step whose changes the listing shows.
    pub fn shown_step(&self) -> Option<&Step> {
        self.cursor.step().filter(|_| self.cursor.is_on_step())
    }

    /// Of the pass that is running.
    fn replay(&self) -> Option<&(Worklists, Facts)> {
        let (Timeline { runs, moves, .. }, here) =
            (&**self.cursor.timeline(), self.cursor.position());
        let index = runs.iter().position(|run| here <= run.end())?;
        let replay = || (Worklists::new(&runs[index], moves), Facts::new(&runs[index], moves));
        Some(self.replays[index].get_or_init(replay))
    }

    pub fn worklists(&self) -> Option<&Worklists> {
        self.replay().map(|it| &it.0)
    }

    /// What the running pass knows of `subject`. It stands out while it is news.
    pub fn fact(&self, subject: Subject) -> Option<Text> {
        let item = match subject {
            Subject::Inst(inst) => Item::Inst(inst),
            Subject::Label(block) => Item::Block(block),
            Subject::Header => return None,
        };
        let at = self.replay()?.1.latest(item, self.cursor.position().moves)?;
        let tone = if self.thought().contains(&at) { Tone::Changed } else { Tone::Accent };
        let fact = &self.cursor.timeline().moves[at].text;
        (!fact.is_empty()).then(|| Text::new(tone, fact))
    }

    /// The blocks that the running pass has found control to reach, each with the edge's source.
    pub fn reached(&self) -> impl Iterator<Item = (BlockId, Option<BlockId>)> {
        self.replay().into_iter().flat_map(|it| it.1.reached(self.cursor.position().moves))
    }

    /// The moves of the present line of thought.
    pub fn thought(&self) -> Range<usize> {
        let (timeline, here) = (self.cursor.timeline(), self.cursor.position());
        let length = timeline.run_at(here).map_or(0, |run| timeline.thought(run, here.moves).len());
        here.moves - length..here.moves
    }

    pub fn selected(&self) -> usize {
        self.selected
    }

    pub fn selected_row(&self) -> Row {
        self.listing.rows[self.selected]
    }

    /// The first line of the selection, as it is written.
    pub fn selected_text(&self) -> String {
        let text = source(self.selected_code(), self.selected_row().subject, Notation::Ir);
        text.lines().next().unwrap_or_default().trim().to_owned()
    }

    /// The block of the selection. The entry stands in for the header and for an erased block.
    pub fn selected_block(&self) -> Option<BlockId> {
        let cfg = &self.shape.cfg;
        self.selected_row().block.filter(|block| cfg.blocks().contains(block)).or(cfg.entry())
    }

    /// The code that holds the selection, which for an erased row is that before the step.
    pub fn selected_code(&self) -> &dyn Code {
        self.sides().of(self.selected_row())
    }

    /// The same, for questions that only one IR can answer.
    pub fn selected_function(&self) -> &Function {
        self.before
            .as_ref()
            .filter(|_| self.selected_row().status.is_gone())
            .unwrap_or(self.cursor.function())
    }

    pub fn graph(&self) -> Option<&Arc<Graph>> {
        Some(self.shape.graph(self.code(), self.selected_block()?))
    }

    pub fn values(&self) -> Vec<Occurrence> {
        occurrences_in(self.selected_code(), self.selected_row().subject)
    }

    pub fn value(&self) -> Option<Occurrence> {
        self.values().get(self.value).copied()
    }

    /// The definitions and uses of the selected value.
    pub fn web(&self) -> &[Occurrence] {
        self.web.get_or_init(|| {
            let code = self.selected_code();
            let old_cfg = self.selected_row().status.is_gone().then(|| Cfg::of(code));
            let cfg = old_cfg.as_ref().unwrap_or(&self.shape.cfg);
            self.value().map(|value| value.web(code, cfg)).unwrap_or_default()
        })
    }

    /// The selected instruction, and how many steps its side of the listing has had.
    fn selected_inst(&self) -> Option<(InstId, usize)> {
        let (row, steps) = (self.selected_row(), self.cursor.position().steps);
        let Subject::Inst(inst) = row.subject else { return None };
        Some((inst, steps - usize::from(row.status.is_gone())))
    }

    /// What each step does to the selected instruction.
    pub fn origin(&self) -> &[Event] {
        self.origin.get_or_init(|| {
            let Some((inst, steps)) = self.selected_inst() else { return Vec::new() };
            walk::origin(self.cursor.timeline(), self.selected_function(), steps, inst)
        })
    }

    /// Lets through the steps that concern the selected value, or else the selected instruction.
    pub fn filter_of_selection(&self) -> Option<Filter> {
        let ((own, steps), code) = (self.selected_inst()?, self.selected_code());
        let (var, defined) = (self.value().map(|it| it.var), self.web().first());
        let inst = match defined.map(|it| it.subject) {
            Some(Subject::Inst(inst)) if self.value > 0 => inst,
            _ => own,
        };
        let name = var.filter(|it| code.defs(inst).contains(it)).map(|it| code.var_name(it));
        let steps = walk::lineage(self.cursor.timeline(), self.selected_function(), steps, inst);
        Some(Filter::Value(name.unwrap_or_else(|| "one line".into()), steps))
    }

    /// Moves the cursor, and lets the selection follow what the pass is working on.
    pub fn travel<T>(&mut self, journey: impl FnOnce(&mut Cursor) -> T) -> T {
        let (was, position, subject) = (self.shown(), self.cursor.position(), self.selected_row());
        let outcome = journey(&mut self.cursor);
        if self.shown().0 != was.0 {
            // A value's steps have other numbers there.
            let filter = self.filter.take().filter(|it| matches!(it, Filter::Family(_)));
            self.keep_to(filter);
            self.replays = replays(&self.cursor);
            self.inherit_verdicts();
        }
        if self.shown() != was {
            self.relist();
        } else if self.cursor.position() == position {
            return outcome;
        }
        let row = self.row_of_interest().or_else(|| self.listing.find(subject.subject));
        self.select(row.unwrap_or(self.selected));
        outcome
    }

    pub fn go_to(&mut self, target: Target) {
        match target {
            Target::Row(row) => self.select(row),
            Target::Subject(subject) => self.listing.find(subject).into_iter().for_each(|row| {
                self.select(row);
            }),
            Target::Occurrence(wanted) => {
                self.go_to(Target::Subject(wanted.subject));
                let code = self.selected_code();
                let is_wanted = |it: &Occurrence| {
                    it.access == wanted.access && code.overlap(it.var, wanted.var)
                };
                self.value = self.values().iter().position(is_wanted).unwrap_or(0);
            }
            Target::Position(position) => self.travel(|cursor| cursor.go_to(position)),
            Target::Spot((branch, step)) => self.travel(|cursor| cursor.switch(branch, step)),
            Target::InstAt(inst, step) => {
                self.travel(|cursor| cursor.go_to_step(step));
                self.go_to(Target::Subject(Subject::Inst(inst)));
            }
        }
    }

    /// Goes round the result and the operands of the selection.
    pub fn turn_value(&mut self, direction: Direction) {
        self.value = direction.around(self.value, self.values().len()).next().unwrap_or(0);
        self.web.take();
    }

    /// Selects the nearest row that mentions `needle`. Returns whether there is one.
    pub fn search(&mut self, needle: &str, notation: Notation, direction: Direction) -> bool {
        let (sides, rows) = (self.sides(), &self.listing.rows);
        let mut order = direction.around(self.selected, rows.len());
        let found = order.find(|&row| sides.mentions(rows[row], needle, notation));
        found.map(|row| self.select(row)).is_some()
    }

    /// Selects the nearest row that the step changed. Returns whether there is one.
    pub fn turn_change(&mut self, direction: Direction) -> bool {
        let rows = &self.listing.rows;
        let mut order = direction.around(self.selected, rows.len());
        order.find(|&row| rows[row].status != Status::Same).map(|row| self.select(row)).is_some()
    }

    fn select(&mut self, row: usize) {
        self.selected = row.min(self.listing.rows.len() - 1);
        self.value = 0;
        self.web.take();
        self.origin.take();
        self.selected_block().into_iter().for_each(|block| self.shape.turn_to(block));
    }

    /// What the listing depends on.
    fn shown(&self) -> Shown {
        (self.cursor.branch(), self.cursor.position().steps, self.cursor.is_on_step())
    }

    fn relist(&mut self) {
        let is_comparable = self.shown_step().is_some_and(|step| !step.change.is_whole());
        self.before = is_comparable.then(|| self.cursor.function_before_step());
        self.listing = Listing::new(self.sides(), self.shown_step().map(|step| &step.change));
        self.listing.touched.extend(
            self.cursor.step().filter(|_| self.cursor.is_on_step()).and_then(|it| it.block),
        );
        self.brackets = match self.cursor.function() {
            Function::Ir(body) => Brackets::new(body, &self.listing),
            Function::Mir(_) => Brackets::default(),
        };
        self.shape.update(self.cursor.function().code());
        self.reset_runs();
        if self.marks.len() < 2 {
            self.comparison.take();
        }
    }

    fn row_of_interest(&self) -> Option<usize> {
        if let Some(step) = self.shown_step() {
            let subject = step.subject.map(Subject::Inst).or(step.block.map(Subject::Label));
            let subject = subject.and_then(|it| self.listing.find(it));
            let changed = subject.filter(|row| self.listing.changes.contains(row));
            return changed.or(self.listing.changes.first().copied()).or(subject);
        }
        let thought = self.cursor.timeline().moves[self.thought()].iter().rev();
        let mut attended = thought.filter(|it| {
            matches!(
                it.kind,
                MoveKind::Visit(_) | MoveKind::Enter(_) | MoveKind::Pop(_) | MoveKind::Fact
            )
        });
        self.listing.find(attended.find_map(|it| self.subject_of(it.item?))?)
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

fn replays<T>(cursor: &Cursor) -> Vec<OnceCell<T>> {
    cursor.timeline().runs.iter().map(|_| OnceCell::new()).collect()
}
