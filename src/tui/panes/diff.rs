//! The function, with what the step changed.

use std::ops::Range;

use super::{Context, List};
use crate::tui::commands::{Action, key_of};
use crate::tui::theme::Role;
use crate::tui::viewport::{Line, Rows};
use crate::view::listing::{Notation, Status, Subject};
use crate::view::{Target, Text, Tone};
use crate::walk::Direction;

/// How far the later lines of a wrapped instruction are set in.
const HANGING_INDENT: usize = 6;

pub struct Diff<'a> {
    cx: Context<'a>,
    height: usize,
    /// The name of the selected value.
    value: String,
}

impl<'a> Diff<'a> {
    pub fn new(cx: Context<'a>, height: usize) -> Self {
        let value = cx.scene.value().map(|it| cx.scene.selected_code().var_name(it.var));
        Diff { cx, height, value: value.unwrap_or_default() }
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
        self.cx.scene.listing().rows.len()
    }

    fn lines(&self, index: usize, width: usize) -> Vec<Line> {
        let Context { scene, options, .. } = self.cx;
        let (mut lines, brackets) = (Vec::new(), scene.brackets());
        for (status, text) in scene.sides().lines(scene.listing().rows[index], options.notation) {
            let text = text.mark_name(&self.value).mark_matches(&options.search);
            // What the user is looking at is shown whole. The rest is context, and is cut off.
            let parts = match status != Status::Same || index == scene.selected() {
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
    fn target(&self, row: usize) -> Option<Target> {
        Some(Target::Row(row))
    }

    fn current(&self) -> Option<usize> {
        Some(self.cx.scene.selected())
    }

    /// The selection and, if it is a change, the other changes that may fit beside it.
    fn wanted(&self, _current: Option<usize>) -> Vec<usize> {
        let (selected, changes) = (self.cx.scene.selected(), &self.cx.scene.listing().changes);
        let reach = if self.cx.scene.listing().is_changed(selected) { self.height } else { 0 };
        let near = changes.iter().copied().filter(|row| row.abs_diff(selected) < reach);
        near.clone().max().into_iter().chain(near.min()).chain([selected]).collect()
    }

    fn title(&self) -> Option<String> {
        (self.cx.options.notation == Notation::Assembly).then(|| "Diff: assembly".to_owned())
    }

    fn caption(&self, visible: Range<usize>) -> Text {
        let changes = &self.cx.scene.listing().changes;
        match changes.iter().filter(|row| !visible.contains(row)).count() {
            0 => Text::default(),
            hidden => Text::new(Tone::Key, key_of(Action::Change(Direction::Forward)))
                .and(Tone::Changed, format!(" {hidden} more changed")),
        }
    }
}
