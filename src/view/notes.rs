//! The text of a lesson's note.

use super::{Text, Tone};

/// The name in `{step}`.
fn command_in(word: &str) -> Option<&str> {
    let name = word.strip_prefix('{')?.strip_suffix('}')?;
    let is_name =
        name.starts_with(|it: char| it.is_ascii_lowercase()) && !name.contains([' ', ',']);
    if is_name { Some(name) } else { None }
}

/// The names of the commands whose keys `text` asks for.
pub fn commands(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2).filter_map(command_in)
}

/// What stands between backquotes is marked, and there `{step}` is the key of that command.
pub fn with_keys(tone: Tone, text: &str, key_of: impl Fn(&str) -> Option<String>) -> Text {
    text.split('`').enumerate().fold(Text::default(), |text, (index, part)| match index % 2 {
        0 => text.and(tone, part),
        _ => text.and(Tone::Key, command_in(part).and_then(&key_of).as_deref().unwrap_or(part)),
    })
}
