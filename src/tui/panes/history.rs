//! The tree of branches, and the bookmarks.

use std::ops::Range;

use super::List;
use crate::tui::commands::{Action, key_of};
use crate::tui::viewport::{Line, Rows};
use crate::view::history::{Row, rows};
use crate::view::{Scene, Target, Text, Tone};

/// The History pane, for one frame.
pub struct History<'a> {
    scene: &'a Scene,
    rows: Vec<Row>,
}

impl<'a> History<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        History { scene, rows: rows(scene) }
    }
}

impl Rows for History<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        self.rows[row].text(self.scene).wrapped(width, 6).into_iter().map(Line::from).collect()
    }
}

impl List for History<'_> {
    fn target(&self, row: usize) -> Option<Target> {
        let Row { branch, bookmark, .. } = self.rows[row];
        Some(Target::Spot((branch, bookmark.unwrap_or(self.scene.cursor().position().steps))))
    }

    fn current(&self) -> Option<usize> {
        let here = (self.scene.cursor().branch(), self.scene.cursor().position().steps);
        (0..self.len()).rfind(|&row| self.target(row) == Some(Target::Spot(here)))
    }

    fn caption(&self, _visible: Range<usize>) -> Text {
        let (action, words) = match self.scene.cursor().history().branches().len() {
            1 => (Action::Skip, " makes a branch"),
            _ => (Action::CompareEnds, " compares the ends"),
        };
        Text::new(Tone::Key, key_of(action)).and(Tone::Dim, words)
    }
}
