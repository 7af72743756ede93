//! The steps that made, changed and removed the selected instruction.

use super::{Context, List};
use crate::tui::viewport::{Line, Rows};
use crate::view::Target;
use crate::view::listing::Subject;
use crate::view::origin::{Row, rows};

/// The Origin pane, for one frame.
pub struct Origin {
    rows: Vec<Row>,
    steps: usize,
}

impl Origin {
    pub fn new(Context { scene, options, .. }: Context) -> Self {
        let mut rows = match scene.selected_row().subject {
            Subject::Inst(inst) => rows(scene, inst),
            _ => Vec::new(),
        };
        let steps = scene.cursor().position().steps;
        rows.retain(|it| !options.hides_future() || it.step <= steps);
        Origin { rows, steps }
    }
}

impl Rows for Origin {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn lines(&self, row: usize, _width: usize) -> Vec<Line> {
        vec![self.rows[row].text.clone().into()]
    }
}

impl List for Origin {
    fn target(&self, row: usize) -> Option<Target> {
        Some(Target::InstAt(self.rows[row].inst, self.rows[row].step))
    }

    /// The keys keep to this instruction's own life. A click on a link leads to another's.
    fn is_stop(&self, row: usize) -> bool {
        !self.rows[row].is_link
    }

    fn current(&self) -> Option<usize> {
        self.rows.iter().rposition(|it| !it.is_link && it.step <= self.steps)
    }

    fn vacancy(&self) -> String {
        "Select an instruction.".into()
    }
}
