//! One function at one position, with the selection that all panes share.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use cranelift_entity::EntityRef;

use super::bales::Brackets;
use super::graph::Graph;
use super::listing::{Listing, Notation, Row, Sides, Status, Subject};
use super::outline::Outline;
use super::runs::Runs;
use super::shape::Shape;
use super::values::{Occurrence, occurrences_in};
use super::verdicts::Verdicts;
use super::worklists::Worklists;
use crate::analysis::Cfg;
use crate::body::{BlockId, Code, Var};
use crate::walk::{
    BranchId, Cursor, Direction, Execution, Function, Item, Judgement, MoveKind, Position, Step,
    Stride, Timeline, Verdict,
};

/// Something that the user can go to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// A row of the listing.
    Row(usize),
    Subject(Subject),
    Occurrence(Occurrence),
    Position(Position),
}

/// The branch, the number of steps taken, and whether the last of them is shown.
type Shown = (BranchId, usize, bool);

/// Inputs that the user typed, and the code to run on them.
#[derive(PartialEq)]
pub struct Trial {
    pub inputs: String,
    shown: Shown,
}

pub struct Scene {
    cursor: Cursor,
    is_recorded: bool,
    /// The function before the step that is shown, if one is.
    before: Option<Function>,
    listing: Listing,
    brackets: Brackets,
    shape: Shape,
    outline: Outline,
    /// The only family of rules whose steps are listed and stopped at.
    family: Option<&'static str>,
    /// One for each run.
    worklists: Vec<Worklists>,
    /// A row of the listing, which is never empty.
    selected: usize,
    /// An index into the selected row's values.
    value: usize,
    web: OnceCell<Vec<Occurrence>>,
    /// One for each branch.
    verdicts: Vec<Verdicts>,
    typed_inputs: Option<String>,
    /// On the typed inputs, or else on the witness of the step that is shown.
    runs: Option<Runs>,
}

impl Scene {
    /// Without a timeline, the scene shows the input while the passes run.
    pub fn new(input: Function, timeline: Option<Arc<Timeline>>) -> Self {
        let is_recorded = timeline.is_some();
        let timeline = timeline.unwrap_or_default();
        let cursor = Cursor::new(timeline.input.clone().unwrap_or(input), timeline);
        let mut scene = Scene {
            outline: Outline::new(&cursor, None),
            family: None,
            worklists: worklists(&cursor),
            cursor,
            is_recorded,
            before: None,
            listing: Listing::default(),
            brackets: Brackets::default(),
            shape: Shape::default(),
            selected: 0,
            value: 0,
            web: OnceCell::new(),
            verdicts: vec![Verdicts::default()],
            typed_inputs: None,
            runs: None,
        };
        scene.relist();
        let mut rows = scene.listing.rows.iter();
        scene.select(rows.position(|row| matches!(row.subject, Subject::Inst(_))).unwrap_or(0));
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

    pub fn family(&self) -> Option<&'static str> {
        self.family
    }

    pub fn keep_to(&mut self, family: Option<&'static str>) {
        (self.family, self.outline) = (family, Outline::new(&self.cursor, family));
    }

    /// Takes one stride, past steps that are folded away. Returns whether there was anywhere to go.
    pub fn go(&mut self, stride: Stride, direction: Direction) -> bool {
        if stride != Stride::Step || self.family.is_none() {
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

    /// The lists of the pass that is running.
    pub fn worklists(&self) -> Option<&Worklists> {
        let here = self.cursor.position();
        self.worklists.get(self.cursor.timeline().runs.iter().position(|run| here <= run.end())?)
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

    pub fn graph(&self) -> Option<&Graph> {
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

    /// Moves the cursor, and lets the selection follow what the pass is working on.
    pub fn travel<T>(&mut self, journey: impl FnOnce(&mut Cursor) -> T) -> T {
        let (was, position, subject) = (self.shown(), self.cursor.position(), self.selected_row());
        let outcome = journey(&mut self.cursor);
        if self.shown().0 != was.0 {
            self.outline = Outline::new(&self.cursor, self.family);
            self.worklists = worklists(&self.cursor);
            self.verdicts.resize_with(self.cursor.history().branches().len(), Verdicts::default);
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
        self.brackets = match self.cursor.function() {
            Function::Ir(body) => Brackets::new(body, &self.listing),
            Function::Mir(_) => Brackets::default(),
        };
        self.shape.update(self.cursor.function().code());
        self.reset_runs();
    }

    fn row_of_interest(&self) -> Option<usize> {
        if let Some(step) = self.shown_step() {
            let subject = step.subject.and_then(|inst| self.listing.find(Subject::Inst(inst)));
            let changed = subject.filter(|row| self.listing.changes.contains(row));
            return changed.or(self.listing.changes.first().copied()).or(subject);
        }
        let thought = self.cursor.timeline().moves[self.thought()].iter().rev();
        let mut attended = thought.filter(|it| {
            matches!(it.kind, MoveKind::Visit(_) | MoveKind::Enter(_) | MoveKind::Pop(_))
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

/// What the checker says.
impl Scene {
    /// On the branch that is shown.
    pub fn verdicts(&self) -> &Verdicts {
        &self.verdicts[self.cursor.branch().index()]
    }

    /// On the step that is shown.
    pub fn judgement(&self) -> Option<&Judgement> {
        self.shown_step().and(self.verdicts().of_step(self.cursor.position().steps))
    }

    pub fn record_verdict(&mut self, index: usize, judgement: Judgement) {
        self.verdicts[self.cursor.branch().index()].record(index, judgement);
        if self.typed_inputs.is_none() && index + 1 == self.cursor.position().steps {
            self.reset_runs();
        }
    }

    pub fn complete_verdicts(&mut self) {
        self.verdicts[self.cursor.branch().index()].is_complete = true;
    }

    pub fn runs(&self) -> Option<&Runs> {
        self.runs.as_ref()
    }

    pub fn typed_inputs(&self) -> Option<&str> {
        self.typed_inputs.as_deref()
    }

    /// With `None`, witnesses are shown again.
    pub fn type_inputs(&mut self, inputs: Option<String>) {
        self.typed_inputs = inputs;
        self.reset_runs();
    }

    /// The run that the scene is waiting for.
    pub fn pending_trial(&self) -> Option<Trial> {
        let inputs = self.typed_inputs.clone().filter(|_| self.runs.is_none())?;
        Some(Trial { inputs, shown: self.shown() })
    }

    /// Shows the runs, unless the user has moved on. Inputs that could not be run are dropped.
    pub fn finish_trial(&mut self, trial: &Trial, outcome: Result<[Execution; 2]>) -> Result<()> {
        if self.pending_trial().as_ref() == Some(trial) {
            let executions = outcome.inspect_err(|_| self.type_inputs(None))?;
            self.runs = Some(Runs::new(self.sides(), trial.inputs.clone(), executions.each_ref()));
        }
        Ok(())
    }

    pub fn select_first_difference(&mut self) {
        let inst = self.runs().and_then(|runs| runs.moments[runs.first_difference?].inst());
        inst.into_iter().for_each(|inst| self.go_to(Target::Subject(Subject::Inst(inst))));
    }

    fn reset_runs(&mut self) {
        self.runs = match self.judgement().map(|it| &it.verdict) {
            Some(Verdict::Wrong(witness)) if self.typed_inputs.is_none() => {
                Some(Runs::of_witness(self.sides(), witness))
            }
            _ => None,
        };
    }
}

fn worklists(cursor: &Cursor) -> Vec<Worklists> {
    let timeline = cursor.timeline();
    timeline.runs.iter().map(|run| Worklists::new(run, &timeline.moves)).collect()
}
