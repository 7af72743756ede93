//! The `:` prompt, with its completion and its history.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::key::Key;
use super::prompt::Prompt;
use crate::view::{Text, Tone};
use crate::walk::Direction;

/// The command that is being typed, with its menu of completions.
pub struct CommandLine {
    pub prompt: Prompt,
    /// What Tab or the arrows are going through, until another key is pressed.
    menu: Option<Menu>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Completions,
    History,
}

struct Menu {
    source: Source,
    /// What was typed before, which comes round again after the last choice.
    typed: String,
    /// What each choice is put after.
    stem: String,
    choices: Vec<String>,
    /// One past the choices for what was typed.
    at: usize,
}

impl CommandLine {
    pub fn new(typed: &str) -> Self {
        CommandLine { prompt: Prompt::new(":", typed), menu: None }
    }

    /// `complete` splits a line before its last word, and gives what that word could be.
    pub fn press(
        &mut self,
        event: KeyEvent,
        history: &[String],
        complete: impl FnOnce(&str) -> (&str, Vec<String>),
    ) {
        let (source, direction) = match Key::from(event) {
            Key::Named(KeyCode::Tab) => (Source::Completions, Direction::Forward),
            Key::Named(KeyCode::BackTab) => (Source::Completions, Direction::Backward),
            Key::Named(KeyCode::Down) | Key::Ctrl('n') => (Source::History, Direction::Forward),
            Key::Named(KeyCode::Up) | Key::Ctrl('p') => (Source::History, Direction::Backward),
            _ => {
                self.menu = None;
                self.prompt.edit(event);
                return;
            }
        };
        let mut menu = self.menu.take().filter(|it| it.source == source).unwrap_or_else(|| {
            let typed = self.prompt.line().to_owned();
            let earlier = history.iter().filter(|it| it.starts_with(&typed)).cloned();
            let (stem, choices) = match source {
                Source::History => ("", earlier.collect()),
                Source::Completions => complete(&typed),
            };
            Menu { source, stem: stem.to_owned(), at: choices.len(), choices, typed }
        });
        let places = menu.choices.len() + 1;
        menu.at = match source {
            Source::History => direction.onward(Some(menu.at), places).next().unwrap_or(menu.at),
            Source::Completions => direction.around(menu.at, places).next().unwrap_or(menu.at),
        };
        let chosen = menu.choices.get(menu.at).map(|it| format!("{}{it}", menu.stem));
        self.prompt = Prompt::new(":", chosen.as_ref().unwrap_or(&menu.typed));
        // After the only choice, Tab goes on to the next word.
        self.menu = Some(menu).filter(|it| source == Source::History || it.choices.len() > 1);
    }

    /// The choices lie over the line above.
    pub fn draw(&self, canvas: &mut Canvas, line: Rect) {
        self.prompt.draw(canvas, line);
        let Some(menu) =
            self.menu.as_ref().filter(|it| it.source == Source::Completions && line.y > 0)
        else {
            return;
        };
        let first = if menu.at < menu.choices.len() { menu.at.saturating_sub(2) } else { 0 };
        let shown = menu.choices.iter().enumerate().skip(first).take(line.width.into());
        let choices = shown.fold(Text::default(), |text, (index, choice)| match index == menu.at {
            true => text.and(Tone::Accent, format!("[{}]", choice.trim_end())),
            false => text.and(Tone::Dim, format!(" {} ", choice.trim_end())),
        });
        let above = Rect { y: line.y - 1, ..line };
        canvas.clear(above);
        canvas.text(above, &choices);
    }
}
