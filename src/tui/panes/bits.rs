//! What is known of the selected value's bits, and which of them anything reads.

use super::{Context, List};
use crate::engine::session::bit_facts;
use crate::tui::viewport::{Line, Rows};

use crate::view::{Text, bits};

/// The Bits pane, for one frame.
pub struct Bits {
    name: Option<String>,
    rows: Vec<Text>,
}

impl Bits {
    pub fn new(Context { scene, walk, .. }: Context) -> Self {
        let var = scene.value().map(|value| value.var);
        let at = scene.selected_row().subject.inst();
        let facts = var.and_then(|var| bit_facts(walk, scene.selected_function(), var, at));
        Bits {
            name: var.map(|var| scene.selected_code().var_name(var)),
            rows: facts.map(|it| bits::rows(&it)).unwrap_or_default(),
        }
    }
}

impl Rows for Bits {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        self.rows[row]
            .wrapped(width.saturating_sub(1), bits::LABEL_WIDTH)
            .into_iter()
            .map(Line::from)
            .collect()
    }
}

impl List for Bits {
    fn title(&self) -> Option<String> {
        self.name.as_ref().map(|name| format!("Bits: {name}"))
    }

    fn vacancy(&self) -> String {
        "Select an integer or a pointer of LLVM IR, of at most 128 bits.".into()
    }
}
