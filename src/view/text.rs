//! One line of text, with what its parts mean but not how they look.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::body::{Code, TokenClass};

/// What a piece of text means, which a theme turns into a colour.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Tone {
    Plain,
    Dim,
    Title,
    Key,
    Accent,
    Good,
    Bad,
    Warning,
    Added,
    Removed,
    Changed,
    /// It names the selected value.
    Related,
    /// The user searched for it.
    Match,
    Code(TokenClass),
}

/// A line of text with its tones. It never holds a control character, whatever was put in.
#[derive(Clone, Default, Debug)]
pub struct Text {
    string: String,
    /// A later span lies over an earlier one.
    spans: Vec<(Range<usize>, Tone)>,
}

/// Enough for any sentence or instruction that a person would read.
const MOST_WRAPPED_LINES: usize = 100;

impl Text {
    pub fn new(tone: Tone, words: impl Display) -> Self {
        Text::default().and(tone, words)
    }

    /// One line of `code`, coloured by its tokens.
    pub fn code(code: &dyn Code, line: &str) -> Self {
        let string: String = line.trim_end().chars().map(printable).collect();
        let tokens = code.tokens(&string).into_iter();
        Text { spans: tokens.map(|it| (it.range, Tone::Code(it.class))).collect(), string }
    }

    /// Code of several lines, such as a `switch`, on one, and without its metadata.
    pub fn code_in_brief(code: &dyn Code, lines: &str) -> Self {
        let line = lines.lines().take(8).map(str::trim).collect::<Vec<_>>().join(" ");
        Text::code(code, &super::quiet::without_metadata(code, &line))
    }

    pub fn and(mut self, tone: Tone, words: impl Display) -> Self {
        let start = self.string.len();
        self.string.extend(words.to_string().chars().map(printable));
        self.spans.push((start..self.string.len(), tone));
        self
    }

    pub fn then(mut self, next: Text) -> Self {
        let shift = |at: usize| at + self.string.len();
        let spans = next.spans.into_iter().map(|(it, tone)| (shift(it.start)..shift(it.end), tone));
        self.spans.extend(spans);
        self.string.push_str(&next.string);
        self
    }

    /// Lays `tone` over the whole text.
    pub fn toned(mut self, tone: Tone) -> Self {
        self.spans.push((0..self.string.len(), tone));
        self
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    pub fn spans(&self) -> &[(Range<usize>, Tone)] {
        &self.spans
    }

    /// The text in pieces, each with the tones that lie over all of it, the lowest first.
    pub fn pieces(&self) -> Vec<(&str, Vec<Tone>)> {
        let ends = self.spans.iter().flat_map(|(range, _)| [range.start, range.end]);
        let ends: BTreeSet<usize> = ends.chain([0, self.string.len()]).collect();
        let ends = Vec::from_iter(ends);
        let mut pieces =
            Vec::from_iter(ends.windows(2).map(|it| (&self.string[it[0]..it[1]], Vec::new())));
        // A phi can have thousands of spans, so no piece looks through them all.
        for (range, tone) in &self.spans {
            let [first, end] =
                [range.start, range.end].map(|at| ends.partition_point(|&it| it < at));
            pieces[first..end.max(first)].iter_mut().for_each(|piece| piece.1.push(*tone));
        }
        pieces
    }

    /// The width in terminal cells.
    pub fn width(&self) -> usize {
        self.string.width()
    }

    /// Marks each token that spells `name`.
    pub fn mark_name(mut self, name: &str) -> Self {
        let names = self.spans.iter().filter(|(range, tone)| {
            matches!(tone, Tone::Code(_)) && self.string.get(range.clone()) == Some(name)
        });
        let marks: Vec<_> = names.map(|(range, _)| (range.clone(), Tone::Related)).collect();
        self.spans.extend(marks);
        self
    }

    pub fn mark_matches(mut self, needle: &str) -> Self {
        self.spans.extend(matches(&self.string, needle).into_iter().map(|it| (it, Tone::Match)));
        self
    }

    pub fn slice(&self, bytes: Range<usize>) -> Text {
        let inside = |at: usize| at.clamp(bytes.start, bytes.end) - bytes.start;
        let spans = self.spans.iter().map(|(it, tone)| (inside(it.start)..inside(it.end), *tone));
        let spans = spans.filter(|(range, _)| !range.is_empty()).collect();
        Text { string: self.string.get(bytes).unwrap_or_default().to_owned(), spans }
    }

    /// The text without its first `cells` terminal cells.
    pub fn after(&self, cells: usize) -> Text {
        self.slice(fitting(&self.string, cells)..self.string.len())
    }

    /// At most `width` cells, with an ellipsis where something is cut off.
    pub fn clipped(&self, width: usize) -> Text {
        if width == 0 || fitting(&self.string, width) == self.string.len() {
            return self.slice(0..fitting(&self.string, width));
        }
        self.slice(0..fitting(&self.string, width - 1)).and(Tone::Dim, '…')
    }

    /// Exactly `width` cells.
    pub fn padded(&self, width: usize) -> Text {
        let clipped = self.clipped(width);
        let missing = width.saturating_sub(clipped.width());
        clipped.and(Tone::Plain, " ".repeat(missing))
    }

    /// Breaks at spaces where it can. Lines after the first start with `indent` spaces.
    pub fn wrapped(&self, width: usize, indent: usize) -> Vec<Text> {
        let indent = indent.min(width / 2);
        let (mut lines, mut start) = (Vec::new(), 0);
        loop {
            let margin = if lines.is_empty() { 0 } else { indent };
            let rest = &self.string[start..];
            let fits = fitting(rest, width - margin);
            let is_last = fits == 0 || fits == rest.len() || lines.len() == MOST_WRAPPED_LINES;
            let space = rest.as_bytes().iter().take(fits + 1).rposition(|&byte| byte == b' ');
            let length = space.filter(|&at| at > fits / 3).unwrap_or(fits);
            let end = if is_last { self.string.len() } else { start + length };
            lines.push(Text::new(Tone::Plain, " ".repeat(margin)).then(self.slice(start..end)));
            start = self.string.len() - self.string[end..].trim_start_matches(' ').len();
            if start == self.string.len() {
                return lines;
            }
        }
    }
}

/// Where `needle` occurs. Case counts only if the needle has a capital.
pub fn matches(haystack: &str, needle: &str) -> Vec<Range<usize>> {
    if needle.is_empty() {
        return Vec::new();
    }
    let exact = needle.chars().any(char::is_uppercase);
    let haystack = if exact { haystack.to_owned() } else { haystack.to_ascii_lowercase() };
    haystack.match_indices(needle).map(|(at, _)| at..at + needle.len()).collect()
}

/// Such as `1 step` or `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// How many bytes from the start of `string` fit into `width` cells.
fn fitting(string: &str, width: usize) -> usize {
    let mut used = 0;
    let overflow = string.char_indices().find(|&(_, it)| {
        used += it.width().unwrap_or(0);
        used > width
    });
    overflow.map_or(string.len(), |(at, _)| at)
}

/// A stand-in for a character that would steer the terminal, or reorder the line.
pub fn printable(character: char) -> char {
    match character {
        '\t' | '\n' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(words: &str, width: usize) -> Vec<String> {
        Text::new(Tone::Plain, words).wrapped(width, 2).into_iter().map(|it| it.string).collect()
    }

    #[test]
    fn wrapping_prefers_spaces_and_counts_cells() {
        assert_eq!(wrapped("one two three", 7), ["one two", "  three"]);
        assert_eq!(wrapped("abcdefghij", 6), ["abcdef", "  ghij"]);
        assert_eq!(wrapped("日本語日本", 6), ["日本語", "  日本"]);
        assert_eq!(wrapped("anything", 0), ["anything"]);
    }

    #[test]
    fn clipping_says_that_it_cut() {
        assert_eq!(Text::new(Tone::Plain, "abcd").clipped(4).as_str(), "abcd");
        assert_eq!(Text::new(Tone::Plain, "日本語").clipped(4).as_str(), "日…");
    }
}
