//! The steps, grouped by pass.

use std::ops::Range;

use super::List;
use crate::tui::viewport::{Line, Rows};
use crate::view::outline::Row;
use crate::view::{Scene, Target, Text, Tone, verdicts};

pub struct Steps<'a>(pub &'a Scene);

impl Rows for Steps<'_> {
    fn len(&self) -> usize {
        self.0.outline().rows.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let row = self.0.outline().rows[row];
        let text = row.text(self.0.cursor());
        let Row::Step(number) = row else { return vec![text.into()] };
        let mark = verdicts::step_mark(self.0.verdicts().of_step(number)).and(Tone::Plain, ' ');
        let name = text.padded(width.saturating_sub(mark.width() + 1));
        vec![name.and(Tone::Plain, ' ').then(mark).into()]
    }
}

impl List for Steps<'_> {
    fn target(&self, row: usize) -> Option<Target> {
        self.0.outline().rows[row].position(self.0.cursor()).map(Target::Position)
    }

    fn title(&self) -> Option<String> {
        self.0.family().map(|family| format!("Steps: {family}"))
    }

    fn caption(&self, _visible: Range<usize>) -> Text {
        let (verdicts, steps) = (self.0.verdicts(), self.0.cursor().timeline().steps.len());
        match verdicts.judged().filter(|it| it.is_bad()).count() {
            0 if verdicts.is_complete || steps == 0 => Text::default(),
            0 => Text::new(Tone::Dim, format!("{}/{steps}", verdicts.judged().count())),
            bad => Text::new(Tone::Bad, format!("{bad} bad")),
        }
    }

    fn current(&self) -> Option<usize> {
        self.0.outline().current(self.0.cursor())
    }
}
