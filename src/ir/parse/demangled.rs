//! Compiler Explorer demangles names in place, as in `@max(int, int)(i32 %a, i32 %b)`.

use std::borrow::Cow;

/// `line`, with quotes around each such name.
pub fn quote_names(line: &str) -> Cow<'_, str> {
    let mut pieces = line.split('@');
    let first = pieces.next().unwrap_or_default();
    // Past these, an `@` may be inside a comment or a string.
    if first.contains(';') || first.matches('"').count() % 2 == 1 || line.contains(" c\"") {
        return line.into();
    }
    let quoted = pieces.map(|piece| match function_length(piece).or(variable_length(piece)) {
        Some(length) => format!("@\"{}\"{}", &piece[..length], &piece[length..]),
        None => format!("@{piece}"),
    });
    (first.to_owned() + &String::from_iter(quoted)).into()
}

/// The name ends at the last bracket that opens right after another has closed.
fn function_length(text: &str) -> Option<usize> {
    let (mut depth, mut length) = (0usize, None);
    for (at, character) in text.char_indices() {
        match character {
            '(' => {
                let before = text[..at].trim_end_matches(['&', ' ']).trim_end_matches(" const");
                if depth == 0 && before.ends_with(')') {
                    length = Some(at);
                }
                depth += 1;
            }
            ')' if depth > 0 => depth -= 1,
            ')' | '"' | ';' => break,
            _ => {}
        }
    }
    length
}

fn variable_length(text: &str) -> Option<usize> {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || "_:".contains(c));
    Some(text.len() - rest.len()).filter(|&length| text[..length].contains("::"))
}
