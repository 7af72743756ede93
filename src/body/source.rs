//! Places in the text that a function was read from.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Body, InstId, Language};

/// A range of bytes in a source text.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn of(self, source: &str) -> &str {
        source.get(self.range()).unwrap_or_default()
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

/// A piece of a source text that keeps the text alive.
#[derive(Clone, Default)]
pub struct Snippet {
    pub source: Arc<str>,
    pub span: Span,
}

impl Snippet {
    pub fn new(source: &Arc<str>, span: Span) -> Self {
        Snippet { source: source.clone(), span }
    }
}

impl Deref for Snippet {
    type Target = str;

    fn deref(&self) -> &str {
        self.span.of(&self.source)
    }
}

impl fmt::Debug for Snippet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// What is wrong with a text, and where.
#[derive(Clone, Debug)]
pub struct SourceError {
    pub message: String,
    pub span: Span,
}

impl SourceError {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        SourceError { message: message.into(), span }
    }
}

/// How an instruction or label stands in the input, with the comments and space around it.
#[derive(Clone, Debug)]
pub struct Spelling {
    /// From the end of the item before to the end of this one's trailing comment.
    pub whole: Snippet,
    /// The item itself.
    pub span: Span,
    /// Whether the text still says what the item is. Its comments stay either way.
    pub is_current: bool,
}

impl Spelling {
    /// `text`, with nothing around it.
    pub fn alone(text: &str) -> Spelling {
        let span = Span::from(0..text.len());
        Spelling { whole: Snippet::new(&text.into(), span), span, is_current: true }
    }

    pub fn before(&self) -> &str {
        Span { end: self.span.start, ..self.whole.span }.of(&self.whole.source)
    }

    pub fn text(&self) -> Option<&str> {
        if self.is_current { Some(self.span.of(&self.whole.source)) } else { None }
    }

    pub fn after(&self) -> &str {
        Span { start: self.span.end, ..self.whole.span }.of(&self.whole.source)
    }
}

impl<L: Language> Body<L> {
    /// The comments and blank lines that stood above instructions which have been erased since
    /// `input`, by the next instruction that is still there.
    pub fn orphaned_lines<'a>(&self, input: &'a Self) -> FxHashMap<InstId, Vec<&'a str>> {
        let (mut orphans, mut waiting) = (FxHashMap::default(), Vec::new());
        for id in input.insts() {
            if self.block_of(id).is_none() {
                let above = L::spelling(&input[id]).and_then(|it| it.before().rsplit_once('\n'));
                let above = above.map(|(lines, _indent)| lines.trim_end_matches('\r'));
                waiting.extend(above.filter(|lines| !lines.is_empty()));
            } else if !waiting.is_empty() {
                orphans.insert(id, std::mem::take(&mut waiting));
            }
        }
        orphans
    }
}

/// The part `within` of `source`, with new text in place of some spans, which do not overlap.
pub fn splice(source: &str, within: Span, mut replaced: Vec<(Span, impl AsRef<str>)>) -> String {
    replaced.sort_by_key(|(span, _)| span.start);
    let (mut text, mut done) = (String::with_capacity(source.len()), within.start);
    for (span, new) in &replaced {
        text.extend([Span { start: done, end: span.start }.of(source), new.as_ref()]);
        done = span.end;
    }
    text + Span { start: done, ..within }.of(source)
}

/// The line ending that new lines in `source` should have.
pub fn newline_of(source: &str) -> &'static str {
    let first_line = source.split_inclusive('\n').next().unwrap_or_default();
    if first_line.ends_with("\r\n") { "\r\n" } else { "\n" }
}

/// Text from the input, the same whichever line ends and trailing blanks its file has.
pub fn for_screen(text: &str) -> String {
    text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}
