//! The lines of source that a function was compiled from.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use crate::body::Symbol;
use crate::engine::{Walk, session};
use crate::view::printable;
use crate::view::source::short_name;
use crate::walk::Location;

/// What the page has of one file.
#[derive(Serialize)]
pub struct Excerpt {
    name: &'static str,
    /// The lines of the file, each with its number.
    lines: Vec<(u32, String)>,
}

/// The lines that instructions have been seen to come from, by file.
#[derive(Default)]
pub struct SourceLines(IndexMap<Symbol, Lines>);

#[derive(Default)]
struct Lines {
    own: BTreeSet<u32>,
    inlined: BTreeSet<u32>,
}

impl SourceLines {
    /// Returns the index of the file, and the line.
    pub fn add(&mut self, location: Location) -> [u32; 2] {
        let entry = self.0.entry(location.file);
        let (index, lines) = (entry.index(), entry.or_default());
        match location.call {
            Some(_) => lines.inlined.insert(location.line),
            None => lines.own.insert(location.line),
        };
        [index as u32, location.line]
    }

    /// The function's own lines from the first to the last, and single ones of what was inlined.
    /// The rest of a file is no business of whoever gets the page.
    pub fn excerpts(self, walk: &Walk) -> Vec<Excerpt> {
        let excerpt = |(file, Lines { own, inlined })| {
            let own = own.first().zip(own.last()).map(|(&first, &last)| first..=last);
            let is_shown =
                |number| inlined.contains(&number) || own.iter().any(|it| it.contains(&number));
            let text = session::source_to_share(walk, file).unwrap_or_default();
            let lines = (1..).zip(text.iter()).filter(|it| is_shown(it.0));
            let spelled = |line: &str| line.replace('\t', "    ").chars().map(printable).collect();
            let lines = lines.map(|(number, line)| (number, spelled(line))).collect();
            Excerpt { name: short_name(file), lines }
        };
        self.0.into_iter().map(excerpt).collect()
    }
}
