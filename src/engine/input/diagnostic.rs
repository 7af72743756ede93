//! Errors that point into a text.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::paste_hints;
use crate::body::{SourceError, Span};

/// The message, then the file, line and column, and the line itself with the place marked.
pub fn locate(error: &SourceError, path: &str, source: &str) -> anyhow::Error {
    let start = source.floor_char_boundary(error.span.start as usize);
    let first_line = error.span.of(source).lines().next().unwrap_or_default();
    let mark = AnnotationKind::Primary.span(start..start + first_line.len());
    let report = Level::ERROR.no_name().primary_title(&error.message);
    let report = report.element(Snippet::source(source).path(path).annotation(mark));
    let cause = paste_hints::behind_error(source, start);
    let report = report.elements(cause.map(|it| Level::HELP.message(it)));
    anyhow::Error::msg(Renderer::plain().render(&[report]))
}

/// Points into the text for a library's error, whose place is a range of bytes.
pub fn locate_range(
    range: std::ops::Range<usize>,
    message: &str,
    path: &str,
    source: &str,
) -> anyhow::Error {
    let span = Span { start: range.start as u32, end: range.end as u32 };
    locate(&SourceError { message: message.to_owned(), span }, path, source)
}
