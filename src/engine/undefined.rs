//! A program's own undefined behaviour, as its author would look for it.

use std::fmt;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use super::source_lines::source_lines;
use super::{Walk, locations};
use crate::body::{Code, Symbol, readable_name};
use crate::check::interpret::{Fault, FaultKind, Site};
use crate::ir;
use crate::walk::Location;

/// How many of the calls that lead to a fault are named.
const MAX_CALLERS: usize = 4;

/// What a program does that its language does not define, so that no pass is to blame.
#[derive(Clone, Debug, Serialize)]
pub struct Undefined {
    pub kind: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    /// The compiler's flag that makes the program defined.
    pub flag: Option<&'static str>,
    /// All of this as text, with the lines of source.
    #[serde(skip)]
    text: String,
}

/// A place in the source, and what happens there.
type Mark<'a> = (Location, Option<&'a str>);

impl Undefined {
    /// `module` is the one that ran.
    pub(super) fn of_fault(walk: &Walk, module: &ir::Module, fault: &Fault) -> Undefined {
        let inst = |site: &Site| Some(&module.definition(site.function)?[site.inst]);
        let places = |site: &Site| {
            let places = inst(site).into_iter().flat_map(|it| locations::with_calls(module, it));
            Vec::from_iter(places.map(|it| as_named_by_user(walk, it)))
        };
        let mut stack = Vec::from_iter(fault.site.iter().chain(&fault.callers).flat_map(places));
        // What goes wrong inside a library's header is the fault of the line that uses it.
        if stack.iter().any(|it| !is_in_library(&it.file)) {
            stack.retain(|it| !is_in_library(&it.file));
        }
        stack.dedup_by_key(|it| (it.file, it.line));
        let mut notes = Vec::from_iter(
            stack
                .iter()
                .skip(1)
                .take(MAX_CALLERS)
                .map(|it| format!("called from {}:{}", it.file, it.line)),
        );
        if let (None, Some(site)) = (stack.first(), fault.site)
            && let Some(function) = module.definition(site.function)
        {
            let text = function.inst_text(site.inst);
            let text = text.split(", !").next().unwrap_or_default().trim();
            notes.push(format!("in @{}: {text}", readable_name(&site.function)));
        }
        let related = fault.related.as_ref().and_then(|(sites, role)| {
            stack.first()?;
            Some((sites.iter().flat_map(places).find(|it| !is_in_library(&it.file))?, Some(*role)))
        });
        let marks = Vec::from_iter(stack.first().map(|&it| (it, None)).into_iter().chain(related));
        let flag = if walk.program().is_from_clang() { fault.flag } else { None };
        Undefined::new(walk, fault.kind, &fault.message, flag, &marks, &notes)
    }

    /// The first of the `marks` is the place of the fault.
    pub(super) fn new(
        walk: &Walk,
        kind: FaultKind,
        message: &str,
        flag: Option<&'static str>,
        marks: &[Mark],
        notes: &[String],
    ) -> Undefined {
        let mut report =
            Group::with_title(Level::ERROR.no_name().primary_title(format!("{kind}: {message}")));
        for (index, &(place, role)) in marks.iter().enumerate() {
            let lines = source_lines(walk, place.file).unwrap_or_default();
            let Some(line) = lines.get(place.line as usize - 1) else {
                let role = role.unwrap_or("at").trim_end_matches("here");
                report = report.element(Level::NOTE.message(format!(
                    "{} {}:{}",
                    role.trim_end(),
                    place.file,
                    place.line
                )));
                continue;
            };
            let start = line.floor_char_boundary((place.column as usize).saturating_sub(1));
            let word = line[start..].find(|it: char| !it.is_alphanumeric() && it != '_');
            let end = line.ceil_char_boundary(start + word.unwrap_or(line.len() - start).max(1));
            let mark = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let snippet = Snippet::source(line.clone())
                .path(place.file.get())
                .line_start(place.line as usize);
            report = report.element(snippet.annotation(mark.span(start..end).label(role)));
        }
        let report = report
            .elements(notes.iter().map(|it| Level::NOTE.message(it)))
            .elements(flag.map(|it| Level::HELP.message(format!("{it} makes this defined"))));
        let place = marks.first().map(|it| it.0);
        Undefined {
            kind: kind.to_string(),
            file: place.map(|it| it.file.to_string()),
            line: place.map(|it| it.line),
            message: message.to_owned(),
            flag,
            text: Renderer::plain().render(&[report]),
        }
    }

    /// Names the file of a fault whose line is not known.
    pub(super) fn in_file(self, file: &str) -> Undefined {
        Undefined { file: Some(file.to_owned()), ..self }
    }
}

/// clang cuts off the start of an absolute path where the current folder shares that, and what is
/// left leads nowhere from here.
fn as_named_by_user(walk: &Walk, place: Location) -> Location {
    let input = walk.program().name();
    if Path::new(input).ends_with(&*place.file) {
        Location { file: Symbol::new(input), ..place }
    } else {
        place
    }
}

/// Whether a file comes with the system or the compiler.
fn is_in_library(file: &str) -> bool {
    let folders = ["/include/c++/", "/lib/clang/", "/lib/rustlib/", ".sdk/usr/include/"];
    ["/usr/include/", "/rustc/", "library/core/", "library/alloc/", "library/std/"]
        .iter()
        .any(|it| file.starts_with(it))
        || folders.iter().any(|it| file.contains(it))
}

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the program itself has undefined behaviour, so no pass is to blame\n\n{}",
            self.text
        )
    }
}

impl std::error::Error for Undefined {}
