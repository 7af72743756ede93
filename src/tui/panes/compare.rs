//! The difference between two marks.

use std::ops::Range;

use super::{Context, List, diff};
use crate::tui::commands::{Action, key_of};
use crate::tui::viewport::{Line, Rows};
use crate::view::comparison::{Comparison, Row};
use crate::view::history::spot_name;
use crate::view::listing::Status;
use crate::view::{Text, Tone};

/// The Compare pane, for one frame.
pub struct Compare<'a> {
    cx: Context<'a>,
    comparison: Option<&'a Comparison>,
    rows: &'a [Row],
}

impl<'a> Compare<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        let comparison = cx.scene.comparison();
        let rows = comparison
            .map(|it| if cx.options.side_by_side { &it.side_by_side } else { &it.unified });
        Compare { cx, comparison, rows: rows.map_or(&[], |it| it) }
    }
}

impl Rows for Compare<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let Some([old, new]) = self.comparison.map(|it| it.sides(self.rows[row], self.cx.style()))
        else {
            return Vec::new();
        };
        if !self.cx.options.side_by_side {
            let side = old.or(new);
            let tint = side.as_ref().and_then(|it| diff::tint(it.0));
            return column(side, width).into_iter().map(|text| Line { text, tint }).collect();
        }
        let half = width.saturating_sub(1) / 2;
        let (left, right) = (column(old, half), column(new, half));
        let part = |lines: &[Text], index: usize| lines.get(index).cloned().unwrap_or_default();
        let line =
            |index| part(&left, index).padded(half).and(Tone::Dim, '│').then(part(&right, index));
        (0..left.len().max(right.len())).map(|index| line(index).into()).collect()
    }
}

/// A changed line wraps, and any other is cut off.
fn column(side: Option<(Status, Text)>, width: usize) -> Vec<Text> {
    let Some((status, text)) = side else { return Vec::new() };
    let text = status.sign().then(text);
    if status == Status::Same { vec![text] } else { text.wrapped(width, 5) }
}

impl List for Compare<'_> {
    fn title(&self) -> Option<String> {
        let history = self.cx.scene.cursor().history();
        let [old, new] = self
            .comparison?
            .marks
            .each_ref()
            .map(|it| it.label.clone().unwrap_or_else(|| spot_name(history, it.spot)));
        Some(format!("Compare: {old} → {new}"))
    }

    fn caption(&self, _visible: Range<usize>) -> Text {
        let counts = |it: &Comparison| {
            Text::new(Tone::Bad, format!("-{}", it.removed))
                .and(Tone::Good, format!(" +{}", it.added))
        };
        self.comparison.map(counts).unwrap_or_default()
    }

    fn vacancy(&self) -> String {
        match self.comparison {
            Some(_) => "The code is the same at both.".into(),
            None => format!("{} marks a position to compare with.", key_of(Action::Mark)),
        }
    }
}
