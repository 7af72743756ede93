//! The reason for the step, or the moves of the pass's current visit.

use super::{Context, List};

use crate::engine::session::source_lines;
use crate::tui::viewport::{Line, Rows};
use crate::view::listing::Subject;
use crate::view::source::short_name;
use crate::view::why::{Row, rows};
use crate::view::{Scene, Text, Tone, remarks};
use crate::walk::{Function, Verdict};

/// The Why pane, for one frame.
pub struct Why<'a> {
    scene: &'a Scene,
    rows: Vec<Row<'a>>,
}

impl<'a> Why<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        let Context { scene, options, .. } = cx;
        let is_open = |it: &Verdict| matches!(it, Verdict::Tested { .. } | Verdict::Unknown(_));
        let could_be_proved = matches!(scene.cursor().function(), Function::Ir(_))
            && scene.judgement().is_some_and(|it| is_open(&it.verdict));
        let advice = if could_be_proved { options.solver_advice.as_ref() } else { None };
        let mut rows = rows(scene);
        // It is one line, so it can go first. A small screen has no room for the Source pane.
        rows.splice(..0, source_line(cx).map(Row::Sentence));
        rows.extend(advice.map(|it| Row::Sentence(Text::new(Tone::Dim, it))));
        Why { scene, rows }
    }
}

/// The line of the user's source file that the step is about.
fn source_line(cx: Context) -> Option<Text> {
    if !cx.walk.is_of_source() {
        return None;
    }
    let listing = cx.scene.listing();
    let subject = match (cx.scene.shown_step(), cx.scene.declined_run()) {
        (Some(step), _) => step
            .subject
            .map(Subject::Inst)
            .or(step.block.map(Subject::Label))
            .and_then(|it| listing.find(it)),
        (None, run) => remarks::first_row(cx.scene, run?),
    };
    let (earlier, later) =
        listing.changes.split_at(listing.changes.partition_point(|&it| Some(it) < subject));
    let mut rows = subject.iter().chain(later).chain(earlier);
    let place = rows
        .find_map(|&row| cx.locate_in_readable_file(listing.rows[row]).filter(|it| it.line > 0))?;
    let line =
        source_lines(cx.walk, place.file).ok()?.get(place.line as usize - 1)?.trim().to_owned();
    Some(
        Text::new(Tone::Dim, format!("{}:{}  ", short_name(place.file), place.line))
            .and(Tone::Title, line),
    )
}

impl Rows for Why<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        // The tests were made on the code as it was before the step.
        let text = self.rows[row].text(self.scene.sides().before);
        text.wrapped(width.saturating_sub(1), 2).into_iter().map(Line::from).collect()
    }
}

impl List for Why<'_> {
    /// A long reason keeps its start, and a long visit keeps its latest moves.
    fn wanted(&self, _current: Option<usize>) -> Vec<usize> {
        match self.rows.first() {
            Some(Row::Move(_)) => vec![0, self.rows.len() - 1],
            _ => vec![0],
        }
    }
}
