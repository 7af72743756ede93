//! The source code that the selected instruction comes from.

use std::ops::Range;

use super::{Context, List};
use crate::engine::SourceLines;
use crate::engine::session::source_lines;
use crate::tui::viewport::{Line, Rows};

use crate::view::source::{SourceMap, short_name};
use crate::view::{Target, Text, Tone};

const NO_LOCATIONS: &str = "No instruction here has a known debug location. Compile with -g.";

/// The Source pane, for one frame.
pub struct Source {
    map: Option<SourceMap>,
    lines: SourceLines,
}

impl Source {
    pub fn new(cx: Context) -> Self {
        let map = SourceMap::new(cx.scene, |row| cx.locate_in_readable_file(row));
        let lines =
            map.as_ref().map_or(Err(NO_LOCATIONS.into()), |it| source_lines(cx.walk, it.file));
        Source { map, lines }
    }

    fn row(&self, line: u32) -> Option<usize> {
        (line as usize).checked_sub(1).filter(|&row| row < self.len())
    }
}

impl Rows for Source {
    fn len(&self) -> usize {
        self.lines.as_ref().map_or(0, |it| it.len())
    }

    fn lines(&self, row: usize, width: usize) -> Vec<Line> {
        let (Some(map), Ok(lines)) = (&self.map, &self.lines) else { return Vec::new() };
        let digits = lines.len().to_string().len();
        let text = map.text(row as u32 + 1, &lines[row], digits);
        match self.current() == Some(row) {
            true => text.wrapped(width, digits + 4).into_iter().map(Line::from).collect(),
            false => vec![text.into()],
        }
    }
}

impl List for Source {
    fn target(&self, row: usize) -> Option<Target> {
        self.map.as_ref()?.row_of(row as u32 + 1).map(Target::Row)
    }

    fn current(&self) -> Option<usize> {
        self.row(self.map.as_ref()?.selected?.line)
    }

    fn wanted(&self, _current: Option<usize>) -> Vec<usize> {
        self.map.iter().filter_map(|it| self.row(it.nearest)).collect()
    }

    fn title(&self) -> Option<String> {
        let map = self.map.as_ref()?;
        let place = map.selected.map(|it| match it.column {
            0 => format!(":{}", it.line),
            column => format!(":{}:{column}", it.line),
        });
        Some(format!("Source: {}{}", short_name(map.file), place.unwrap_or_default()))
    }

    fn caption(&self, _visible: Range<usize>) -> Text {
        let inlined = self.map.as_ref().and_then(|map| {
            let (file, line) = map.selected?.call?;
            let file =
                if file == map.file { String::new() } else { format!("{}:", short_name(file)) };
            Some(format!("inlined at {file}{line}"))
        });
        Text::new(Tone::Dim, inlined.unwrap_or_default())
    }

    fn vacancy(&self) -> String {
        self.lines.clone().err().unwrap_or_default()
    }
}
