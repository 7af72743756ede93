//! A key press, as the command table and the user name it.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Named(KeyCode),
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        match event.code {
            KeyCode::Char(it) if event.modifiers.contains(KeyModifiers::CONTROL) => Key::Ctrl(it),
            KeyCode::Char(it) => Key::Char(it),
            code => Key::Named(code),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Char(it) => write!(f, "{it}"),
            Key::Ctrl(it) => write!(f, "Ctrl-{}", it.to_ascii_uppercase()),
            Key::Named(KeyCode::Left) => f.write_str("←"),
            Key::Named(KeyCode::Right) => f.write_str("→"),
            Key::Named(KeyCode::Up) => f.write_str("↑"),
            Key::Named(KeyCode::Down) => f.write_str("↓"),
            Key::Named(KeyCode::BackTab) => f.write_str("Shift-Tab"),
            Key::Named(code) => write!(f, "{code:?}"),
        }
    }
}
