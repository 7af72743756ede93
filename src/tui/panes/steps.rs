//! The steps, grouped by pass.

use std::ops::Range;

use super::List;
use crate::tui::viewport::{Line, Rows};
use crate::view::outline::Row;
use crate::view::{Scene, Target, Text, Tone, verdicts};

/// The Steps pane, for one frame.
pub struct Steps<'a> {
    pub scene: &'a Scene,
    pub hides_future: bool,
}

impl Steps<'_> {
    fn own_marks(&self, number: usize) -> Text {
        let (cursor, history) = (self.scene.cursor(), self.scene.cursor().history());
        let is_here =
            |(branch, step)| (history.owner(branch, step), step) == cursor.spot_of(number);
        let marks = ['A', 'B'].into_iter().zip(self.scene.marks()).filter(|it| is_here(it.1.spot));
        let marks: String =
            marks.map(|it| it.0).chain(self.scene.note_on(number).map(|_| '★')).collect();
        Text::new(Tone::Warning, &marks).and(Tone::Plain, if marks.is_empty() { "" } else { " " })
    }
}

impl Rows for Steps<'_> {
    fn len(&self) -> usize {
        self.scene.outline().rows.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let row = self.scene.outline().rows[row];
        let text = row.text(self.scene.cursor());
        let (number, verdict) = match row {
            Row::Input => (0, Text::default()),
            Row::Step(number)
                if self.hides_future && number > self.scene.cursor().position().steps =>
            {
                let digits = self.scene.cursor().timeline().steps.len().to_string().len();
                return vec![Text::new(Tone::Dim, format!(" {number:>digits$} ?")).into()];
            }
            Row::Step(number) if self.scene.cursor().timeline().steps[number - 1].is_analysis() => {
                (number, Text::default())
            }
            Row::Step(number) => {
                (number, verdicts::step_mark(self.scene.verdicts().of_step(number)))
            }
            _ => return vec![text.into()],
        };
        let mark = self.own_marks(number).then(verdict).and(Tone::Plain, ' ');
        let name = text.padded(width.saturating_sub(mark.width() + 1));
        vec![name.and(Tone::Plain, ' ').then(mark).into()]
    }
}

impl List for Steps<'_> {
    fn target(&self, row: usize) -> Option<Target> {
        self.scene.outline().rows[row].position(self.scene.cursor()).map(Target::Position)
    }

    fn title(&self) -> Option<String> {
        self.scene.filter().map(|it| format!("Steps: {}", it.name()))
    }

    fn caption(&self, _visible: Range<usize>) -> Text {
        let (verdicts, steps) = (self.scene.verdicts(), self.scene.cursor().timeline().steps.len());
        match verdicts.judged().filter(|it| it.is_bad()).count() {
            _ if self.hides_future => Text::default(),
            0 if verdicts.is_complete || steps == 0 => Text::default(),
            0 => Text::new(Tone::Dim, format!("{}/{steps}", verdicts.judged().count())),
            bad => Text::new(Tone::Bad, format!("{bad} bad")),
        }
    }

    fn current(&self) -> Option<usize> {
        self.scene.outline().current(self.scene.cursor())
    }
}
