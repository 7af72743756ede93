//! The GenX bale that the selected instruction is in.

use super::{Context, List};
use crate::body::InstId;
use crate::tui::viewport::{Line, Rows};
use crate::view::listing::Subject;
use crate::view::{Target, bales};
use crate::walk::Function;

/// The Bale pane, for one frame.
pub struct Bale {
    rows: Vec<bales::Row>,
    selected: Option<InstId>,
}

impl Bale {
    pub fn new(Context { scene, walk, .. }: Context) -> Self {
        match (scene.selected_function(), scene.selected_row().subject) {
            (Function::Ir(body), Subject::Inst(inst)) => Bale {
                rows: bales::rows(walk.source().context(), body, inst),
                selected: Some(inst),
            },
            _ => Bale { rows: Vec::new(), selected: None },
        }
    }
}

impl Rows for Bale {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn lines(&self, row: usize, _width: usize) -> Vec<Line> {
        vec![self.rows[row].text.clone().into()]
    }
}

impl List for Bale {
    fn target(&self, row: usize) -> Option<Target> {
        Some(Target::Subject(Subject::Inst(self.rows[row].inst?)))
    }

    fn current(&self) -> Option<usize> {
        self.rows.iter().position(|row| row.inst == self.selected)
    }

    fn vacancy(&self) -> String {
        "Once a baling pass of the genx target has begun, select an instruction.".into()
    }
}
