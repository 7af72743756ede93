//! Why the selected instruction is left as it is.
//!
//! For real passes, their remarks answer. For the built-in ones, it is what kept each operand out of
//! its bale, and the rules that come closest to rewriting it.

use super::{Context, List};
use crate::engine::NearMiss;
use crate::engine::session::why_not;
use crate::tui::viewport::{Line, Rows};
use crate::view::listing::Subject;
use crate::view::{Text, Tone, refusals, remarks};

/// The Why not pane, for one frame.
pub struct WhyNot {
    /// The texts of each reason.
    reasons: Vec<Vec<Text>>,
    vacancy: &'static str,
}

impl WhyNot {
    pub fn new(cx: Context) -> Self {
        let Context { scene, walk, options, .. } = cx;
        let (row, timeline) = (scene.selected_row(), scene.cursor().timeline());
        let is_built_in = !walk.runs_tools() && timeline.input.is_none();
        let (reasons, vacancy) = match row.subject {
            _ if options.hides_future() => (Vec::new(), NO_INSTRUCTION),
            Subject::Inst(inst) if is_built_in => {
                let mut reasons = refusals::rows(timeline, inst, scene.value().map(|it| it.var));
                reasons
                    .extend(why_not(walk, scene.selected_function(), inst).iter().map(near_miss));
                (reasons.into_iter().map(Vec::from).collect(), NO_RULE)
            }
            _ if is_built_in => (Vec::new(), NO_INSTRUCTION),
            _ if !scene.is_recorded() => (Vec::new(), "The passes are still running."),
            _ if timeline.runs.iter().all(|it| it.remarks.is_empty()) => (Vec::new(), NO_REMARKS),
            _ => {
                let answers = remarks::answers(scene, row, |row| cx.locate(row));
                (answers.iter().map(|it| it.lines()).collect(), NONE_HERE)
            }
        };
        WhyNot { reasons, vacancy }
    }
}

const NO_INSTRUCTION: &str = "Select an instruction, outside predict mode and questions.";
const NO_RULE: &str = "No written rule of instcombine is for this kind of instruction. Its own pass's refusals are among the moves.";
const NO_REMARKS: &str = "No pass has left a remark on this function.";
const NONE_HERE: &str = "No pass has left a remark on this source line or its loop. Source marks the lines with a refusal, and Steps lists the runs that declined.";

fn near_miss(miss: &NearMiss) -> [Text; 2] {
    let name = Text::new(Tone::Title, miss.rule.name);
    let rule = Text::new(Tone::Dim, format!("  {}", miss.text));
    [name.and(Tone::Plain, format!(": {}", miss.failure)), rule]
}

impl Rows for WhyNot {
    fn len(&self) -> usize {
        self.reasons.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let texts = self.reasons[row].iter();
        texts.flat_map(|it| it.wrapped(width.saturating_sub(1), 2)).map(Line::from).collect()
    }
}

impl List for WhyNot {
    fn wanted(&self, _current: Option<usize>) -> Vec<usize> {
        vec![0]
    }

    fn vacancy(&self) -> String {
        self.vacancy.into()
    }
}
