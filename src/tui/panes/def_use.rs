//! Where the selected value is defined and used.

use std::ops::Range;

use super::List;
use crate::tui::commands::{Action, key_of};
use crate::tui::viewport::{Line, Rows};
use crate::view::values::{Access, Occurrence};
use crate::view::{Scene, Target, Text, Tone, count};
use crate::walk::Direction;

/// Block names beyond this many rows do not widen their column.
const MEASURED_ROWS: usize = 50;

/// The Def-use pane, for one frame.
pub struct DefUse<'a> {
    scene: &'a Scene,
    rows: &'a [Occurrence],
    place_width: usize,
}

impl<'a> DefUse<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let rows = scene.web();
        let places = rows.iter().take(MEASURED_ROWS).map(|it| it.place(scene.selected_code()));
        DefUse { scene, rows, place_width: places.map(|it| it.width()).max().unwrap_or(0) }
    }
}

impl Rows for DefUse<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let place_width = self.place_width.min(width / 4);
        vec![self.rows[row].text(self.scene.selected_code(), place_width).into()]
    }
}

impl List for DefUse<'_> {
    fn target(&self, row: usize) -> Option<Target> {
        Some(Target::Occurrence(self.rows[row]))
    }

    fn current(&self) -> Option<usize> {
        let value = self.scene.value()?;
        self.rows.iter().position(|it| (it.subject, it.access) == (value.subject, value.access))
    }

    fn wanted(&self, current: Option<usize>) -> Vec<usize> {
        vec![current.unwrap_or(0)]
    }

    fn title(&self) -> Option<String> {
        let name = self.scene.selected_code().var_name(self.scene.value()?.var);
        let is_gone = self.scene.selected_row().status.is_gone();
        Some(format!("Def-use: {name}{}", if is_gone { ", before the step" } else { "" }))
    }

    fn caption(&self, _visible: Range<usize>) -> Text {
        let uses = self.rows.iter().filter(|it| it.access == Access::Use).count();
        let uses = Text::new(Tone::Dim, count(uses, "use"));
        match self.scene.values().len() {
            0 => Text::default(),
            1 => uses,
            _ => Text::new(Tone::Key, key_of(Action::Value(Direction::Forward)))
                .and(Tone::Dim, " operand  ")
                .then(uses),
        }
    }

    fn vacancy(&self) -> String {
        "The selected line writes and reads no value.".to_owned()
    }
}
