//! The rules that come closest to rewriting the selected instruction, and what stops each.

use super::{Context, List};
use crate::engine::NearMiss;
use crate::tui::viewport::{Line, Rows};
use crate::view::listing::Subject;
use crate::view::{Text, Tone};

pub struct WhyNot {
    /// `None` where no instruction is selected.
    misses: Option<Vec<NearMiss>>,
}

impl WhyNot {
    pub fn new(Context { scene, walk, .. }: Context) -> Self {
        let Subject::Inst(inst) = scene.selected_row().subject else {
            return WhyNot { misses: None };
        };
        WhyNot { misses: Some(walk.why_not(scene.selected_function(), inst)) }
    }
}

impl Rows for WhyNot {
    fn len(&self) -> usize {
        self.misses.as_ref().map_or(0, Vec::len)
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let Some(miss) = self.misses.iter().flatten().nth(row) else { return Vec::new() };
        let verdict =
            Text::new(Tone::Title, miss.rule.name).and(Tone::Plain, format!(": {}", miss.failure));
        let rule = Text::new(Tone::Dim, format!("  {}", miss.text));
        [verdict, rule]
            .iter()
            .flat_map(|it| it.wrapped(width.saturating_sub(1), 2))
            .map(Line::from)
            .collect()
    }
}

impl List for WhyNot {
    fn wanted(&self, _current: Option<usize>) -> Vec<usize> {
        vec![0]
    }

    fn vacancy(&self) -> String {
        match self.misses {
            None => "Select an instruction.".into(),
            Some(_) => "No written rule of instcombine is for this kind of instruction. Its own pass's refusals are among the moves.".into(),
        }
    }
}
