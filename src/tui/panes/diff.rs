//! The function, with what the step changed.

use std::ops::Range;

use super::{Context, List};
use crate::tui::commands::{Action, key_of};
use crate::tui::theme::Role;
use crate::tui::viewport::{Line, Rows};
use crate::view::folds::{Entry, Folds, fold_text};
use crate::view::listing::{Notation, Status, Style, Subject};
use crate::view::{Target, Text, Tone};
use crate::walk::Direction;

/// How far the later lines of a wrapped instruction are set in.
const HANGING_INDENT: usize = 6;
/// In quiet IR, a longer instruction keeps only its ends and its changes.
const MOST_LINES: usize = 5;

/// The Diff pane, for one frame.
pub struct Diff<'a> {
    cx: Context<'a>,
    style: Style<'a>,
    /// Where the IR is quiet.
    folds: Option<&'a Folds>,
    height: usize,
    /// The name of the selected value.
    value: String,
}

impl<'a> Diff<'a> {
    pub fn new(cx: Context<'a>, height: usize) -> Self {
        let value = cx.scene.value().map(|it| cx.scene.selected_code().var_name(it.var));
        let style = cx.style();
        let folds = if style.is_quiet { Some(cx.scene.folds()) } else { None };
        Diff { cx, style, folds, height, value: value.unwrap_or_default() }
    }

    fn entry(&self, index: usize) -> Entry {
        self.folds.map_or(Entry::Row(index), |it| it.entries[index].clone())
    }

    fn index_of(&self, row: usize) -> usize {
        self.folds.map_or(row, |it| it.index_of(row))
    }

    fn value_beside(&self, index: usize) -> Option<Text> {
        let (scene, row) = (self.cx.scene, self.cx.scene.listing().rows[index]);
        match (scene.runs(), row.subject) {
            (Some(runs), Subject::Inst(inst)) => runs.beside(inst, row.status),
            _ => scene.fact(row.subject),
        }
    }
}

impl Rows for Diff<'_> {
    fn len(&self) -> usize {
        self.folds.map_or(self.cx.scene.listing().rows.len(), |it| it.entries.len())
    }

    fn lines(&self, index: usize, width: usize) -> Vec<Line> {
        let Context { scene, options, .. } = self.cx;
        let index = match self.entry(index) {
            Entry::Row(row) => row,
            Entry::Fold { rows, .. } => {
                return vec![Text::new(Tone::Plain, "  ").then(fold_text(rows)).into()];
            }
        };
        let (mut lines, brackets) = (Vec::new(), scene.brackets());
        for (status, text) in scene.sides().lines(scene.listing().rows[index], self.style) {
            let text = text.mark_name(&self.value).mark_matches(&options.search);
            // What the user is looking at is shown whole. The rest is context, and is cut off,
            // but for a phi, whose last operand is often the one that matters.
            let is_phi = [" = phi ", " = PHI "].iter().any(|it| text.as_str().contains(it));
            let parts = match status != Status::Same || index == scene.selected() || is_phi {
                true => text.wrapped(width.saturating_sub(2 + brackets.width()), HANGING_INDENT),
                false => vec![text],
            };
            let signs = std::iter::once(status).chain(std::iter::repeat(Status::Same));
            for (sign, part) in signs.zip(parts) {
                let margin = sign.sign().and(Tone::Plain, ' ');
                let text = margin.then(brackets.beside(index, lines.is_empty())).then(part);
                lines.push(Line { text, tint: tint(status) });
            }
        }
        if self.style.is_quiet && lines.len() > MOST_LINES {
            lines = abridged(lines, scene.listing().rows[index].status == Status::Changed);
        }
        if let Some(value) = self.value_beside(index) {
            let is_label = matches!(scene.listing().rows[index].subject, Subject::Label(_));
            let is_whole =
                is_label || index == scene.selected() || scene.listing().is_changed(index);
            // A machine block's label has more lines, which the value is not about.
            let rest = lines.split_off(if is_label { lines.len().min(1) } else { lines.len() });
            annotate(&mut lines, &value, width, is_whole);
            lines.extend(rest);
        }
        lines
    }
}

/// The first lines, the last, and in a rewritten instruction those with a change.
fn abridged(lines: Vec<Line>, is_rewritten: bool) -> Vec<Line> {
    let (last, mut kept, mut hidden) = (lines.len() - 1, Vec::new(), 0);
    for (at, line) in lines.into_iter().enumerate() {
        let has_mark = line
            .text
            .spans()
            .iter()
            .any(|it| matches!(it.1, Tone::Added | Tone::Removed | Tone::Match));
        let is_change = is_rewritten && !line.text.as_str().starts_with(' ');
        if at < 2 || at == last || has_mark || is_change {
            if hidden > 0 {
                kept.push(
                    Text::new(Tone::Dim, format!("        ⋯ {} more", std::mem::take(&mut hidden)))
                        .into(),
                );
            }
            kept.push(line);
        } else {
            hidden += 1;
        }
    }
    kept
}

/// Puts `value` at the right edge. A row that is to be shown whole gets more lines if need be.
fn annotate(lines: &mut Vec<Line>, value: &Text, width: usize, is_whole: bool) {
    let value = Text::new(Tone::Dim, " ▸ ").then(value.clone());
    let value = if is_whole { value } else { value.clipped(width / 2) };
    let room = width.saturating_sub(value.width());
    let Some(last) = lines.last_mut() else { return };
    if is_whole && last.text.width() > room {
        let (tint, parts) = (last.tint, Text::default().padded(room).then(value).wrapped(width, 3));
        lines.extend(parts.into_iter().map(|text| Line { text, tint }));
    } else {
        last.text = last.text.padded(room).then(value);
    }
}

pub fn tint(status: Status) -> Option<Role> {
    match status {
        Status::Same => None,
        Status::Added | Status::MovedHere => Some(Role::AddedLine),
        Status::Removed | Status::MovedAway => Some(Role::RemovedLine),
        Status::Changed => Some(Role::ChangedLine),
    }
}

impl List for Diff<'_> {
    /// A fold opens from the end that is nearer to the selection.
    fn target(&self, index: usize) -> Option<Target> {
        let rows = self.entry(index).rows();
        Some(Target::Row(self.cx.scene.selected().clamp(rows.start, rows.end - 1)))
    }

    fn current(&self) -> Option<usize> {
        Some(self.index_of(self.cx.scene.selected()))
    }

    /// The selection and, if it is a change, the other changes that may fit beside it.
    fn wanted(&self, _current: Option<usize>) -> Vec<usize> {
        let (selected, changes) = (self.cx.scene.selected(), &self.cx.scene.listing().changes);
        let reach = if self.cx.scene.listing().is_changed(selected) { self.height } else { 0 };
        let selected = self.index_of(selected);
        let near = changes
            .iter()
            .map(|&it| self.index_of(it))
            .filter(|row| row.abs_diff(selected) < reach);
        let (first, last) = (near.clone().min(), near.max());
        // Where they do not all fit, what follows the selection is read first.
        let first = first.filter(|&first| last.is_some_and(|last| last - first < self.height));
        last.into_iter().chain(first).chain([selected]).collect()
    }

    fn title(&self) -> Option<String> {
        if self.cx.options.notation != Notation::Assembly {
            return None;
        }
        Some("Diff: assembly".to_owned())
    }

    fn caption(&self, visible: Range<usize>) -> Text {
        let changes = &self.cx.scene.listing().changes;
        match changes.iter().filter(|&&row| !visible.contains(&self.index_of(row))).count() {
            0 => Text::default(),
            hidden => Text::new(Tone::Key, key_of(Action::Change(Direction::Forward)))
                .and(Tone::Changed, format!(" {hidden} more changed")),
        }
    }
}
