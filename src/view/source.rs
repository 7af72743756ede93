//! The source file behind the selection, and which of its lines the function has code for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{Row, Status};
use super::{Scene, Text, Tone};
use crate::body::Symbol;
use crate::walk::{Location, RemarkKind};

const TAB: &str = "    ";

/// The lines of one source file that a function has code for.
pub struct SourceMap {
    pub file: Symbol,
    /// The selected instruction's own location.
    pub selected: Option<Location>,
    /// The line of the nearest instruction that has one.
    pub nearest: u32,
    lines: FxHashMap<u32, Compiled>,
    /// The lines where some pass has declined to do something.
    refused: FxHashSet<u32>,
}

/// A line that some instruction comes from.
struct Compiled {
    /// The row of the listing for this line: the first that the step changed, or else the first.
    row: usize,
    is_touched: bool,
}

impl SourceMap {
    /// `None` where no instruction has a location.
    pub fn new(scene: &Scene, locate: impl Fn(Row) -> Option<Location>) -> Option<Self> {
        let rows = &scene.listing().rows;
        let located = rows.iter().enumerate().filter_map(|(at, &row)| Some((at, locate(row)?)));
        let located: Vec<_> = located.collect();
        let &(at, nearest) = located.iter().min_by_key(|it| it.0.abs_diff(scene.selected()))?;
        let mut lines = FxHashMap::<u32, Compiled>::default();
        for (row, location) in located.into_iter().filter(|it| it.1.file == nearest.file) {
            let is_touched = rows[row].status != Status::Same;
            if lines.get(&location.line).is_none_or(|it| is_touched && !it.is_touched) {
                lines.insert(location.line, Compiled { row, is_touched });
            }
        }
        let selected = if at == scene.selected() { Some(nearest) } else { None };
        let remarks = scene.cursor().timeline().runs.iter().flat_map(|it| &it.remarks);
        let places =
            remarks.filter(|it| it.kind == RemarkKind::Missed).filter_map(|it| it.location);
        let refused = places
            .filter(|it| short_name(it.file) == short_name(nearest.file))
            .map(|it| it.line)
            .collect();
        Some(SourceMap { file: nearest.file, selected, nearest: nearest.line, lines, refused })
    }

    /// The row of the listing that line `number` leads to.
    pub fn row_of(&self, number: u32) -> Option<usize> {
        self.lines.get(&number).map(|it| it.row)
    }

    /// Line `number`, which reads `words`, with a margin for numbers of so many `digits`.
    pub fn text(&self, number: u32, words: &str, digits: usize) -> Text {
        let compiled = self.lines.get(&number);
        let tone = if compiled.is_some() { Tone::Plain } else { Tone::Dim };
        let mark = if compiled.is_some_and(|it| it.is_touched) { '*' } else { ' ' };
        let refusal = if self.refused.contains(&number) { '✗' } else { ' ' };
        let column = self.selected.filter(|it| it.line == number && it.column > 0);
        let (before, rest) = column
            .and_then(|it| words.split_at_checked(it.column as usize - 1))
            .unwrap_or((words, ""));
        let word = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
        let (token, after) = rest.split_at(word.max(rest.chars().next().map_or(0, char::len_utf8)));
        let parts = [(tone, before), (Tone::Related, token), (tone, after)];
        let margin = Text::new(Tone::Dim, format!("{number:>digits$}")).and(Tone::Changed, mark);
        parts.into_iter().fold(margin.and(Tone::Warning, refusal), |text, (tone, part)| {
            text.and(tone, part.replace('\t', TAB))
        })
    }
}

/// A file's name without its folders.
pub fn short_name(file: Symbol) -> &'static str {
    file.get().rsplit(['/', '\\']).next().unwrap_or_default()
}
