//! The function's text, open for editing.

use anyhow::Result;
use crossterm::event::KeyEvent;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui_textarea::{CursorMove, TextArea};

use super::canvas::Canvas;
use super::theme::Role;
use crate::engine::session::{Draft, EditError};
use crate::view::{Text, Tone};
use crate::walk::{BranchCause, Spot};

/// Where the user wants to start typing.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Pane,
    /// Their own editor.
    Editor,
}

/// An edit that is under way.
pub struct Editing {
    draft: Draft,
    /// The step that the text is of.
    pub spot: Spot,
    pub place: Place,
    area: TextArea<'static>,
    /// Why the text was refused last.
    error: Option<String>,
}

impl Editing {
    /// The caret starts on the line that reads `selected`.
    pub fn new(draft: Draft, spot: Spot, place: Place, selected: &str) -> Self {
        let text = draft.text();
        let mut editing =
            Editing { area: TextArea::from(text.lines()), draft, spot, place, error: None };
        editing.go_to_line(text.lines().position(|it| it.trim() == selected).unwrap_or(0));
        editing
    }

    pub fn set_text(&mut self, text: &str) {
        self.area = TextArea::from(text.lines());
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n") + "\n"
    }

    pub fn is_changed(&self) -> bool {
        self.text().trim_end() != self.draft.text().trim_end()
    }

    pub fn cause(&self) -> BranchCause {
        BranchCause::Edit(self.text().into())
    }

    pub fn press(&mut self, key: KeyEvent) {
        if !key.code.as_char().is_some_and(char::is_control) {
            self.area.input(key);
        }
    }

    /// Lets the editor that `command` starts change the text.
    pub fn hand_to(&mut self, command: &str) -> Result<()> {
        self.set_text(&self.draft.edit_in(command, &self.text())?);
        Ok(())
    }

    pub fn refuse(&mut self, error: &anyhow::Error) {
        let line = error.downcast_ref::<EditError>().and_then(|it| it.line);
        if let Some(line) = line {
            self.go_to_line(line - 1);
        }
        self.error = Some(super::app::one_line(&format!("{error:#}")));
    }

    fn go_to_line(&mut self, index: usize) {
        let indent = self.area.lines().get(index).map_or(0, |it| it.len() - it.trim_start().len());
        self.area
            .move_cursor(CursorMove::Jump(index.try_into().unwrap_or(u16::MAX), indent as u16));
    }

    pub fn draw(&mut self, canvas: &mut Canvas, over: Rect) {
        let title = format!("Edit after step {}", self.spot.1);
        let inside = canvas.dialog(over, (over.width, over.height), &title, Text::default());
        let error = self.error.as_ref().map(|it| Text::new(Tone::Bad, format!("✗ {it}")));
        let lines = error.map(|it| it.wrapped(inside.width.into(), 2)).unwrap_or_default();
        let [text, foot] =
            Layout::vertical([Fill(1), Length(lines.len().min(4) as u16)]).areas(inside);
        self.area.set_cursor_line_style(Style::new().bold());
        self.area.set_line_number_style(canvas.theme.role(Role::Dim));
        canvas.widget(text, &self.area);
        foot.rows().zip(&lines).for_each(|(row, line)| canvas.text(row, line));
    }
}
