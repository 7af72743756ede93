//! The steps, grouped by pass.

use super::List;
use crate::tui::viewport::{Line, Rows};
use crate::view::{Scene, Target};

pub struct Steps<'a>(pub &'a Scene);

impl Rows for Steps<'_> {
    fn len(&self) -> usize {
        self.0.outline().rows.len()
    }

    fn lines(&self, row: usize, _width: usize) -> Vec<Line> {
        vec![self.0.outline().rows[row].text(self.0.cursor()).into()]
    }
}

impl List for Steps<'_> {
    fn target(&self, row: usize) -> Option<Target> {
        self.0.outline().rows[row].position(self.0.cursor()).map(Target::Position)
    }

    fn current(&self) -> Option<usize> {
        self.0.outline().current(self.0.cursor())
    }
}
