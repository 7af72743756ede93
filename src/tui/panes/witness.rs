//! The runs before and after the step, side by side.

use super::List;
use crate::tui::commands::{Action, key_of};
use crate::tui::theme::Role;
use crate::tui::viewport::{Line, Rows};
use crate::view::listing::Subject;
use crate::view::runs::Runs;
use crate::view::{Scene, Target, Text, Tone};
use crate::walk::Moment;

/// The inputs and the names of the columns come first.
const HEADING_ROWS: usize = 2;
const NARROWEST_VALUE: usize = 6;

/// The Witness pane, for one frame.
pub struct Witness<'a> {
    pub scene: &'a Scene,
}

/// One row of the table.
struct Entry {
    mark: Text,
    label: Text,
    values: [String; 2],
    tone: Tone,
    /// Whether it wraps, rather than being cut off.
    is_whole: bool,
}

impl Witness<'_> {
    fn moment(&self, row: usize) -> Option<&Moment> {
        self.scene.runs()?.moments.get(row.checked_sub(HEADING_ROWS)?)
    }

    fn first_difference(&self) -> Option<usize> {
        Some(self.scene.runs()?.first_difference? + HEADING_ROWS)
    }

    fn entry(&self, runs: &Runs, row: usize) -> Entry {
        let (label, values, differs) = match self.moment(row) {
            Some(moment) => {
                let sides = self.scene.sides();
                let code = if moment.after.is_some() { sides.after } else { sides.before };
                let text = moment.inst().map(|inst| code.inst_text(inst)).unwrap_or_default();
                let values = [&moment.before, &moment.after]
                    .map(|ran| ran.as_ref().map_or("·".to_owned(), |it| it.1.clone()));
                (Text::code_in_brief(code, &text), values, moment.differs())
            }
            None if let (Some(counts), true) = (runs.executed, row + 1 == self.len()) => {
                (Text::new(Tone::Title, "executed"), counts.map(|it| it.to_string()), false)
            }
            None => {
                let is_result = row == HEADING_ROWS + runs.moments.len();
                let (name, values) =
                    if is_result { ("result", &runs.outcomes) } else { ("output", &runs.outputs) };
                (Text::new(Tone::Title, name), values.clone(), values[0] != values[1])
            }
        };
        let is_first = differs && self.first_difference().is_none_or(|first| first == row);
        let mark = if is_first {
            "✗ "
        } else if differs {
            "≠ "
        } else {
            "  "
        };
        Entry {
            mark: Text::new(Tone::Bad, mark),
            label,
            values,
            tone: if differs { Tone::Bad } else { Tone::Plain },
            is_whole: is_first || self.moment(row).is_none(),
        }
    }

    /// Where no step is shown there is only one run.
    fn columns(&self) -> usize {
        if self.scene.shown_step().is_some() { 2 } else { 1 }
    }

    fn lay_out(&self, entry: Entry, width: usize) -> Vec<Text> {
        let columns = self.columns();
        let cell = (width * 2 / 9).max(NARROWEST_VALUE) * 2 / columns;
        let label = width.saturating_sub(2 + columns * (cell + 2));
        let cells =
            entry.values[..columns].iter().map(|value| match Text::new(entry.tone, value) {
                text if entry.is_whole => text.wrapped(cell, 0),
                text => vec![text],
            });
        let cells: Vec<_> = cells.collect();
        let line = |index: usize| {
            let start = entry.mark.clone().then(entry.label.clone());
            let start = if index == 0 { start } else { Text::default() }.padded(2 + label);
            cells.iter().fold(start, |line, parts| {
                let part = parts.get(index).cloned().unwrap_or_default();
                line.and(Tone::Dim, "│ ").then(part.padded(cell))
            })
        };
        (0..cells.iter().map(Vec::len).max().unwrap_or(1)).map(line).collect()
    }
}

impl Rows for Witness<'_> {
    fn len(&self) -> usize {
        let prints = |runs: &Runs| runs.outputs.iter().any(|output| !output.is_empty());
        let rows = |runs: &Runs| {
            let totals = 1 + usize::from(prints(runs)) + usize::from(runs.executed.is_some());
            HEADING_ROWS + runs.moments.len() + totals
        };
        self.scene.runs().map_or(0, rows)
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let Some(runs) = self.scene.runs() else { return Vec::new() };
        let texts = match row {
            0 => {
                Text::new(Tone::Title, "inputs: ").and(Tone::Plain, &runs.inputs).wrapped(width, 2)
            }
            1 => {
                let names = if self.columns() == 2 { ["before", "after"] } else { ["value", ""] };
                let (mark, label, values) =
                    (Text::default(), Text::default(), names.map(str::to_owned));
                self.lay_out(
                    Entry { mark, label, values, tone: Tone::Title, is_whole: false },
                    width,
                )
            }
            _ => self.lay_out(self.entry(runs, row), width),
        };
        let tint =
            if self.first_difference() == Some(row) { Some(Role::RemovedLine) } else { None };
        texts.into_iter().map(|text| Line { text, tint }).collect()
    }
}

impl List for Witness<'_> {
    fn target(&self, row: usize) -> Option<Target> {
        Some(Target::Subject(Subject::Inst(self.moment(row)?.inst()?)))
    }

    /// An instruction may have run many times. The time that it went wrong matters most.
    fn current(&self) -> Option<usize> {
        let selected = Some(Target::Subject(self.scene.selected_row().subject));
        let mut rows = self.first_difference().into_iter().chain(0..self.len());
        rows.find(|&row| self.target(row) == selected)
    }

    fn wanted(&self, current: Option<usize>) -> Vec<usize> {
        let last = self.len().saturating_sub(1);
        let is_at_end = current.is_some_and(|row| self.moment(row + 1).is_none());
        let difference = self.first_difference().or(Some(last));
        let end = if is_at_end { Some(last) } else { None };
        [Some(0), difference, end, current].into_iter().flatten().collect()
    }

    fn title(&self) -> Option<String> {
        self.scene.typed_inputs().map(|_| "Witness: your inputs".to_owned())
    }

    fn vacancy(&self) -> String {
        if self.scene.typed_inputs().is_some() {
            return "Running…".to_owned();
        }
        let [bad, run] = [Action::FirstBad, Action::Run].map(key_of);
        format!(
            "A wrong step has a witness. {bad} goes to the first bad step, and {run} runs inputs of your own."
        )
    }
}
