//! A window onto a list whose rows may take several lines. Only rows near it become text.

use std::ops::Range;

use ratatui::layout::Rect;
use rustc_hash::FxHashMap;

use super::canvas::Canvas;
use super::theme::Role;
use crate::view::{Text, Tone};

/// One line of a pane, with the colour of its background.
pub struct Line {
    pub text: Text,
    /// Lies behind the whole width of the line.
    pub tint: Option<Role>,
}

impl From<Text> for Line {
    fn from(text: Text) -> Self {
        Line { text, tint: None }
    }
}

/// What a viewport shows.
pub trait Rows {
    fn len(&self) -> usize;

    fn lines(&self, row: usize, width: usize) -> Vec<Line>;
}

impl Rows for Vec<Text> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn lines(&self, row: usize, _width: usize) -> Vec<Line> {
        vec![self[row].clone().into()]
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    row: usize,
    line: usize,
}

/// The part of a list that is in view.
#[derive(Default)]
pub struct Viewport {
    top: Spot,
    /// Lines to scroll by at the next draw, when the heights of the rows are known.
    pending: isize,
    /// The row on each line of the last draw.
    shown: Vec<usize>,
    /// Whether that draw had lines above the window, and below it.
    overflow: (bool, bool),
}

impl Viewport {
    pub fn scroll(&mut self, lines: isize) {
        self.pending = self.pending.saturating_add(lines);
    }

    pub fn row_on(&self, line: usize) -> Option<usize> {
        self.shown.get(line).copied()
    }

    pub fn visible(&self) -> Range<usize> {
        self.top.row..self.shown.last().map_or(self.top.row, |last| last + 1)
    }

    /// Arrows to where there is more.
    pub fn arrows(&self) -> Text {
        let arrow = |shown, arrow| if shown { arrow } else { "" };
        Text::new(Tone::Dim, [arrow(self.overflow.0, "↑"), arrow(self.overflow.1, "↓")].concat())
    }

    /// Brings each of the `wanted` rows into view in turn, so the last one is sure to show.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        rows: &dyn Rows,
        current: Option<usize>,
        wanted: &[usize],
    ) {
        let (width, height) = (usize::from(area.width).saturating_sub(1), usize::from(area.height));
        let mut page = Page { rows, width, height, made: FxHashMap::default() };
        self.place(&mut page, wanted);
        self.shown.clear();
        let mut spot = self.top;
        for area in area.rows() {
            let Some(line) = page.lines(spot.row).get(spot.line) else { break };
            let is_current = Some(spot.row) == current;
            // A changed line keeps its colour under the selection, which then has only the margin.
            let tint = if is_current { line.tint.or(Some(Role::Selection)) } else { line.tint };
            if let Some(role) = tint {
                canvas.tint(area, role);
            }
            let mark = if is_current && spot.line == 0 { '▶' } else { ' ' };
            canvas.text(area, &Text::new(Tone::Accent, mark).then(line.text.clipped(width)));
            self.shown.push(spot.row);
            spot = page.down(spot, 1);
        }
        self.overflow = (self.top > Spot::default(), spot.row < rows.len());
    }

    fn place(&mut self, page: &mut Page, wanted: &[usize]) {
        let end = Spot { row: page.rows.len(), line: 0 };
        self.top = self.top.min(end);
        self.top.line = self.top.line.min(page.lines(self.top.row).len().saturating_sub(1));
        for &row in wanted.iter().filter(|&&row| row < end.row) {
            self.top = page.top_showing(row, self.top);
        }
        let lines = std::mem::take(&mut self.pending);
        self.top = match lines < 0 {
            true => page.up(self.top, lines.unsigned_abs()),
            false => page.down(self.top, lines.unsigned_abs()),
        };
        if self.top.row + page.height >= end.row {
            self.top = self.top.min(page.up(end, page.height));
        }
    }
}

/// The rows at one size, each turned into lines at most once.
struct Page<'a> {
    rows: &'a dyn Rows,
    width: usize,
    height: usize,
    made: FxHashMap<usize, Vec<Line>>,
}

impl Page<'_> {
    /// The lines of `row`: at least one, unless the row is past the end.
    fn lines(&mut self, row: usize) -> &[Line] {
        if row >= self.rows.len() {
            return &[];
        }
        self.made.entry(row).or_insert_with(|| match self.rows.lines(row, self.width) {
            lines if lines.is_empty() => vec![Text::default().into()],
            lines => lines,
        })
    }

    fn up(&mut self, mut spot: Spot, mut lines: usize) -> Spot {
        while lines > spot.line && spot.row > 0 {
            lines -= spot.line;
            spot = Spot { row: spot.row - 1, line: self.lines(spot.row - 1).len() };
        }
        Spot { line: spot.line.saturating_sub(lines), ..spot }
    }

    fn down(&mut self, Spot { mut row, line }: Spot, lines: usize) -> Spot {
        let mut line = line.saturating_add(lines);
        while row < self.rows.len() && line >= self.lines(row).len() {
            line -= self.lines(row).len();
            row += 1;
        }
        Spot { row, line: if row < self.rows.len() { line } else { 0 } }
    }

    /// The nearest top that shows `row` with some context. After a far jump there is nothing to
    /// stay near, so the row gets a good place.
    fn top_showing(&mut self, row: usize, top: Spot) -> Spot {
        let (start, margin) = (Spot { row, line: 0 }, (self.height / 5).min(3));
        let is_far = row + self.height / 2 < top.row || row > top.row + self.height * 3 / 2;
        let top = if is_far { self.up(start, self.height / 3) } else { top };
        let least = self.up(Spot { row: row + 1, line: 0 }, self.height - margin);
        top.max(least).min(self.up(start, margin))
    }
}
