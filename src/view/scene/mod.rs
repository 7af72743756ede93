//! One function at one position, with the selection that all panes share.

mod annotations;
mod boxes;
mod navigation;
mod pass_state;
mod selection;
mod verdicts;

use std::cell::OnceCell;
use std::sync::Arc;

use super::brackets::Brackets;
use super::comparison::{Comparison, Mark};
use super::folds::Folds;
use super::listing::{Listing, Notation, Sides, Style, Subject};
use super::outline::{Filter, Outline};
use super::quiet::Metadata;
use super::runs::Runs;
use super::shape::Shape;
use super::values::Occurrence;
use super::verdicts::Verdicts;
use crate::body::Code;

use crate::walk::{
    Bookmarks, BranchId, Counterpart, Cursor, Event, Function, FunctionSession, PassRun, Step,
    Timeline,
};
pub use navigation::Target;
use pass_state::{Replay, replays};
pub use verdicts::Trial;

/// What the listing depends on.
#[derive(Clone, Copy, PartialEq)]
struct Shown {
    branch: BranchId,
    steps: usize,
    /// Whether the last of those steps is shown as a diff.
    is_on_step: bool,
}

/// All that the panes draw from at one position.
pub struct Scene {
    cursor: Cursor,
    is_recorded: bool,
    /// The function before the step that is shown, if one is.
    before: Option<Function>,
    listing: Listing,
    folds: OnceCell<Folds>,
    /// The rows that the user has gone to although they were folded away.
    opened: Vec<usize>,
    brackets: Brackets,
    shape: Shape,
    outline: Outline,
    /// The only steps that are listed and stopped at.
    filter: Option<Filter>,
    /// The replayed moves of each pass run.
    replays: Vec<OnceCell<Replay>>,
    /// The selected row of the listing. The listing is never empty.
    selected: usize,
    /// An index into the selected row's values.
    value: usize,
    web: OnceCell<Vec<Occurrence>>,
    origin: OnceCell<Vec<Event>>,
    bookmarks: Bookmarks,
    /// Whether it has edits or notes that are in no file.
    pub is_unsaved: bool,
    /// The positions that the user has marked for comparison: at most two.
    marks: Vec<Mark>,
    counterpart: Option<Arc<Counterpart>>,
    comparison: OnceCell<Option<Comparison>>,
    /// The verdicts on each branch.
    verdicts: Vec<Verdicts>,
    typed_inputs: Option<String>,
    /// The runs before and after the step, on the typed inputs or else on the step's witness.
    runs: Option<Runs>,
}

impl Scene {
    /// Without a session, the scene shows the input while the passes run.
    pub fn new(input: Function, function_session: Option<FunctionSession>) -> Self {
        let is_recorded = function_session.is_some();
        let function_session =
            function_session.unwrap_or_else(|| FunctionSession::new(Timeline::default()));
        let input = function_session.trunk().input.clone().unwrap_or(input);
        let FunctionSession { history, verdicts, bookmarks, place, counterpart } = function_session;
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
            folds: OnceCell::new(),
            opened: Vec::new(),
            brackets: Brackets::default(),
            shape: Shape::default(),
            selected: 0,
            value: 0,
            web: OnceCell::new(),
            origin: OnceCell::new(),
            bookmarks,
            is_unsaved: false,
            marks: Vec::new(),
            counterpart,
            comparison: OnceCell::new(),
            verdicts,
            typed_inputs: None,
            runs: None,
        };
        scene.relist();
        let is_code = |subject| matches!(subject, Subject::Inst(it) if !scene.code().is_debug(it));
        scene.select(scene.listing.rows.iter().position(|row| is_code(row.subject)).unwrap_or(0));
        scene.go_to(Target::Spot(place));
        scene
    }

    /// Adds steps to a scene that is not recorded yet. It stays where it is.
    pub fn extend(&mut self, more: Timeline) {
        self.cursor.extend_trunk(more);
        self.outline = Outline::new(&self.cursor, self.filter.as_ref());
        self.replays = replays(&self.cursor);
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

    /// The listing as quiet IR has it.
    pub fn folds(&self) -> &Folds {
        self.folds.get_or_init(|| {
            Folds::new(&self.listing, self.sides(), &[&self.opened[..], &[self.selected]].concat())
        })
    }

    /// How the lines of the listing are written. `module` is the one that the walk starts from.
    pub fn style<'a>(
        &'a self,
        module: impl Into<Metadata<'a>>,
        notation: Notation,
        is_quiet: bool,
    ) -> Style<'a> {
        let (timeline, steps) = (self.cursor.timeline(), self.cursor.position().steps);
        let metadata = match timeline.input {
            Some(_) => {
                Metadata::OfDumps([steps.saturating_sub(1), steps].map(|it| timeline.locations(it)))
            }
            None => module.into(),
        };
        Style { notation, is_quiet, metadata }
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

    pub fn filter_by(&mut self, filter: Option<Filter>) {
        (self.outline, self.filter) = (Outline::new(&self.cursor, filter.as_ref()), filter);
    }

    /// The step whose changes the listing shows.
    pub fn shown_step(&self) -> Option<&Step> {
        if self.cursor.is_on_step() { self.cursor.step() } else { None }
    }

    /// The run of a real pass that is shown for what it said, although it changed nothing.
    pub fn declined_run(&self) -> Option<&PassRun> {
        let here = self.cursor.position();
        self.cursor.timeline().run_at(here).filter(|run| run.is_declined() && run.end() == here)
    }

    fn shown(&self) -> Shown {
        let cursor = &self.cursor;
        Shown {
            branch: cursor.branch(),
            steps: cursor.position().steps,
            is_on_step: cursor.is_on_step(),
        }
    }
}
