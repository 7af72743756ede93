//! A line that the user types: a command, a search, or the query of a picker.

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui_textarea::TextArea;

use super::canvas::Canvas;
use crate::view::{Text, Tone};

/// One line of input, behind its sign.
pub struct Prompt {
    sigil: &'static str,
    editor: TextArea<'static>,
}

impl Prompt {
    pub fn new(sigil: &'static str, typed: &str) -> Self {
        let mut editor = TextArea::default();
        editor.set_cursor_line_style(Style::new());
        editor.insert_str(Text::new(Tone::Plain, typed).as_str());
        Prompt { sigil, editor }
    }

    pub fn line(&self) -> &str {
        self.editor.lines().first().map_or("", |line| line)
    }

    pub fn typed(&self) -> &str {
        self.line().trim()
    }

    /// Returns whether the text changed.
    pub fn edit(&mut self, key: KeyEvent) -> bool {
        !key.code.as_char().is_some_and(char::is_control) && self.editor.input(key)
    }

    pub fn draw(&self, canvas: &mut Canvas, line: Rect) {
        let sigil = Text::new(Tone::Key, self.sigil);
        canvas.text(line, &sigil);
        let used = (sigil.width() as u16).min(line.width);
        canvas.widget(Rect { x: line.x + used, width: line.width - used, ..line }, &self.editor);
    }
}
