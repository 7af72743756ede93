//! One function at one position, with the selection that all panes share.

mod judged;
mod kept;
mod selection;
mod thinking;
mod travel;

use std::cell::OnceCell;
use std::sync::Arc;

use super::brackets::Brackets;
use super::comparison::{Comparison, Mark};
use super::listing::{Listing, Sides, Subject};
use super::outline::{Filter, Outline};
use super::runs::Runs;
use super::shape::Shape;
use super::values::Occurrence;
use super::verdicts::Verdicts;
use crate::body::Code;
use crate::walk::{
    Bookmarks, BranchId, Counterpart, Cursor, Event, Function, FunctionSession, Step, Timeline,
};
pub use judged::Trial;
use thinking::{Replay, replays};
pub use travel::Target;

/// What the listing depends on.
#[derive(Clone, Copy, PartialEq)]
struct Shown {
    branch: BranchId,
    steps: usize,
    /// Whether the last of those is shown as a diff.
    is_on_step: bool,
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
    /// The only steps that are listed and stopped at.
    filter: Option<Filter>,
    /// One for each run.
    replays: Vec<OnceCell<Replay>>,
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
    counterpart: Option<Arc<Counterpart>>,
    comparison: OnceCell<Option<Comparison>>,
    /// One for each branch.
    verdicts: Vec<Verdicts>,
    typed_inputs: Option<String>,
    /// On the typed inputs, or else on the witness of the step that is shown.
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
        let mut rows = scene.listing.rows.iter();
        scene.select(rows.position(|row| matches!(row.subject, Subject::Inst(_))).unwrap_or(0));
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

    /// The step whose changes the listing shows.
    pub fn shown_step(&self) -> Option<&Step> {
        self.cursor.step().filter(|_| self.cursor.is_on_step())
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
