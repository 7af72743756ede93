//! The lists of the running pass.

use super::{Context, List, Pane};
use crate::tui::viewport::{Line, Rows};
use crate::view::worklists::Row;
use crate::view::{Scene, Target};
use crate::walk::Position;

/// The Worklist pane, for one frame.
pub struct Worklist<'a> {
    scene: &'a Scene,
    is_focused: bool,
    is_built_in: bool,
    rows: Vec<Row>,
}

impl<'a> Worklist<'a> {
    /// Lists are shortened so that all of them show, until the user comes here to read them.
    pub fn new(cx: Context<'a>, height: usize) -> Self {
        let is_focused = cx.focus == Pane::Worklist;
        let room = if is_focused { usize::MAX } else { height };
        let (code, moves) = (cx.scene.code(), &cx.scene.cursor().timeline().moves);
        let rows =
            cx.scene.worklists().map(|it| it.rows(code, moves, cx.scene.current_visit(), room));
        let is_built_in = cx.walk.source().records_moves();
        Worklist { scene: cx.scene, is_focused, is_built_in, rows: rows.unwrap_or_default() }
    }
}

impl Rows for Worklist<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let moves = &self.scene.cursor().timeline().moves;
        vec![self.rows[row].text(self.scene.code(), moves, width).into()]
    }
}

impl List for Worklist<'_> {
    fn target(&self, row: usize) -> Option<Target> {
        let (Row::Entry { item, .. } | Row::Cells { item: Some(item), .. }) = self.rows[row] else {
            return None;
        };
        self.scene.subject_of(item).map(Target::Subject)
    }

    fn current(&self) -> Option<usize> {
        let selection = Target::Subject(self.scene.selected_row().subject);
        (0..self.rows.len()).find(|&row| self.target(row) == Some(selection))
    }

    fn wanted(&self, current: Option<usize>) -> Vec<usize> {
        vec![if self.is_focused { current.unwrap_or(0) } else { 0 }]
    }

    fn vacancy(&self) -> String {
        match self.scene.cursor().position() == Position::default() {
            _ if !self.is_built_in => "LLVM does not show its worklists.".to_owned(),
            true => "No pass has started yet.".to_owned(),
            false => "The pass has opened no list so far.".to_owned(),
        }
    }
}
