//! Errors that point into a text.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::body::SourceError;

/// The message, then the file, line and column, and the line itself with the place marked.
pub fn locate(error: &SourceError, path: &str, source: &str) -> anyhow::Error {
    let start = source.floor_char_boundary(error.span.start as usize);
    let first_line = error.span.of(source).lines().next().unwrap_or_default();
    let mark = AnnotationKind::Primary.span(start..start + first_line.len());
    let report = Level::ERROR.no_name().primary_title(&error.message);
    let report = report.element(Snippet::source(source).path(path).annotation(mark));
    anyhow::Error::msg(Renderer::plain().render(&[report]))
}
