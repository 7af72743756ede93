//! The user's text in a Markdown report, where it has to stay text.

use std::fmt::Write;

/// A global as LLVM would read it, in a code span. The name is without its `@`.
pub(super) fn global(name: &str) -> String {
    let spelled = crate::ir::spell(name.as_bytes());
    format!("`@{}`", escaped(&spelled, |it| "`<>".contains(it)))
}

/// A block of code that no line of `text` can end.
pub(super) fn code_block(language: &str, text: &str) -> String {
    let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let lines = text.trim_end().lines().map(|line| escaped(line, is_obeyed_by_terminals) + "\n");
    format!("{fence}{language}\n{}{fence}\n", String::from_iter(lines))
}

fn is_obeyed_by_terminals(character: char) -> bool {
    let changes_direction = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    changes_direction || character.is_control() && character != '\t'
}

/// With LLVM's escapes for the characters that `is_unsafe` picks.
fn escaped(text: &str, is_unsafe: fn(char) -> bool) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            character.to_string().bytes().for_each(|byte| _ = write!(result, "\\{byte:02X}"));
        } else {
            result.push(character);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_name_nor_code_gets_out() {
        assert_eq!(global("__f__"), "`@__f__`");
        assert_eq!(global("a\n`<b>"), r#"`@"a\0A\60\3Cb\3E"`"#);
        assert_eq!(code_block("llvm", "a\x1b\n```\n"), "````llvm\na\\1B\n```\n````\n");
    }
}
