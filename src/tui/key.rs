//! A key press, as the command table and the user name it.

use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// One key, with Ctrl or without.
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
            Key::Char(' ') => f.write_str("Space"),
            Key::Named(KeyCode::F(number)) => write!(f, "F{number}"),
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

impl FromStr for Key {
    type Err = String;

    fn from_str(word: &str) -> Result<Key, String> {
        use KeyCode::*;
        let codes = [Left, Right, Up, Down, Home, End, PageUp, PageDown, Tab, BackTab, Enter, Esc];
        // A terminal sends these two as Tab and Enter.
        let chords = ('a'..='z').filter(|it| !matches!(it, 'i' | 'm'));
        let codes = codes.into_iter().chain([Backspace, Delete, Insert]).chain((1..=12).map(F));
        let mut named = codes.map(Key::Named).chain(chords.map(Key::Ctrl)).chain([Key::Char(' ')]);
        let is_meant = |key: &Key| {
            key.to_string().eq_ignore_ascii_case(word)
                || matches!(key, Key::Named(code) if format!("{code:?}").eq_ignore_ascii_case(word))
        };
        named.find(is_meant).or_else(|| word.parse().ok().map(Key::Char)).ok_or_else(|| {
            format!("`{word}` is not a key: give one character, or a name such as Space, Ctrl-N, F5 or Left")
        })
    }
}
