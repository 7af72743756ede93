//! The user's breakpoints, which hold for every function, and the list that shows them.

use anyhow::{Context, Result};
use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::commands::{Action, key_of};
use super::key::Key;
use super::viewport::Viewport;
use crate::engine::session::Breakpoint;
use crate::view::{Text, Tone};

struct Entry {
    /// It stays the same when others are deleted.
    number: usize,
    breakpoint: Breakpoint,
    is_armed: bool,
}

/// The breakpoints that are set, and the state of their list on screen.
#[derive(Default)]
pub struct Breakpoints {
    entries: Vec<Entry>,
    issued: usize,
    selected: usize,
    viewport: Viewport,
}

impl Breakpoints {
    /// Returns its number.
    pub fn add(&mut self, breakpoint: Breakpoint) -> usize {
        self.selected = self.find(&breakpoint).unwrap_or_else(|| {
            self.issued += 1;
            self.entries.push(Entry { number: self.issued, breakpoint, is_armed: true });
            self.entries.len() - 1
        });
        self.entries[self.selected].is_armed = true;
        self.entries[self.selected].number
    }

    pub fn find(&self, breakpoint: &Breakpoint) -> Option<usize> {
        self.entries.iter().position(|it| it.breakpoint == *breakpoint)
    }

    /// The index of the breakpoint whose number is `typed`.
    pub fn index(&self, typed: &str) -> Result<usize> {
        let found = self.entries.iter().position(|it| typed.parse() == Ok(it.number));
        found.with_context(|| {
            format!("give the number of a breakpoint; {} lists them", key_of(Action::Breakpoints))
        })
    }

    pub fn armed(&self) -> impl Iterator<Item = (usize, &Breakpoint)> {
        self.entries.iter().filter(|it| it.is_armed).map(|it| (it.number, &it.breakpoint))
    }

    pub fn toggle(&mut self, index: usize) {
        self.entries[index].is_armed ^= true;
    }

    pub fn delete(&mut self, index: usize) {
        self.entries.remove(index);
        self.selected = self.selected.min(self.entries.len().saturating_sub(1));
    }

    /// Returns whether the list stays open.
    pub fn press(&mut self, key: Key, action: Option<Action>) -> bool {
        match (key, action) {
            _ if self.entries.is_empty() => return false,
            (Key::Char(' ') | Key::Named(KeyCode::Enter), _) => self.toggle(self.selected),
            (Key::Char('d') | Key::Named(KeyCode::Delete), _) => self.delete(self.selected),
            (_, Some(Action::Select(_, way))) => {
                let next = way.onward(Some(self.selected), self.entries.len()).next();
                self.selected = next.unwrap_or(self.selected);
            }
            _ => return false,
        }
        true
    }

    pub fn draw(&mut self, canvas: &mut Canvas, over: Rect) {
        let line = |Entry { number, breakpoint, is_armed }: &Entry| match is_armed {
            true => Text::new(Tone::Bad, " ● ").and(Tone::Plain, format!("{number}  {breakpoint}")),
            false => Text::new(Tone::Dim, format!(" ○ {number}  {breakpoint}  (off)")),
        };
        let lines: Vec<_> = self.entries.iter().map(line).collect();
        let inside = canvas.dialog(
            over,
            (72, lines.len().clamp(2, 20) as u16 + 2),
            "Breakpoints",
            Text::default(),
        );
        self.viewport.draw(canvas, inside, &lines, Some(self.selected), &[self.selected]);
        if lines.is_empty() {
            let advice = format!(
                " None. {} sets one on the selection, and :break on anything.",
                key_of(Action::Break)
            );
            canvas.text(inside, &Text::new(Tone::Dim, advice));
        }
    }
}
