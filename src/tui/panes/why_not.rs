//! What kept each operand of the selected instruction out of its bale, and the rules that come
//! closest to rewriting it.

use super::{Context, List};
use crate::engine::NearMiss;
use crate::engine::session::why_not;
use crate::tui::viewport::{Line, Rows};
use crate::view::listing::Subject;
use crate::view::{Text, Tone, refusals};

pub struct WhyNot {
    /// Two texts for each reason. `None` where there is nothing to tell of.
    reasons: Option<Vec<[Text; 2]>>,
}

impl WhyNot {
    pub fn new(Context { scene, walk, options, .. }: Context) -> Self {
        let (Subject::Inst(inst), false) = (scene.selected_row().subject, options.hides_future())
        else {
            return WhyNot { reasons: None };
        };
        let selected = scene.value().map(|it| it.var);
        let mut reasons = refusals::rows(scene.cursor().timeline(), inst, selected);
        reasons.extend(why_not(walk, scene.selected_function(), inst).iter().map(near_miss));
        WhyNot { reasons: Some(reasons) }
    }
}

fn near_miss(miss: &NearMiss) -> [Text; 2] {
    let name = Text::new(Tone::Title, miss.rule.name);
    let rule = Text::new(Tone::Dim, format!("  {}", miss.text));
    [name.and(Tone::Plain, format!(": {}", miss.failure)), rule]
}

impl Rows for WhyNot {
    fn len(&self) -> usize {
        self.reasons.as_ref().map_or(0, Vec::len)
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let texts = self.reasons.iter().flat_map(|it| &it[row]);
        texts.flat_map(|it| it.wrapped(width.saturating_sub(1), 2)).map(Line::from).collect()
    }
}

impl List for WhyNot {
    fn wanted(&self, _current: Option<usize>) -> Vec<usize> {
        vec![0]
    }

    fn vacancy(&self) -> String {
        match self.reasons {
            None => "Select an instruction, outside predict mode and questions.".into(),
            Some(_) => "No written rule of instcombine is for this kind of instruction. Its own pass's refusals are among the moves.".into(),
        }
    }
}
