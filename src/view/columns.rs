//! Lining up the rows of a pass's table.

use super::why::item_text;
use super::{Text, Tone};
use crate::body::Code;
use crate::walk::{Move, Table};

/// A wider cell pushes its neighbours along, so that it does not push out those of other rows.
const WIDEST_COLUMN: usize = 32;
/// The most columns that are lined up.
const MOST_COLUMNS: usize = 12;

/// The width of each column of a table.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Columns([u8; MOST_COLUMNS]);

impl Columns {
    /// Each of `rows` is the move that wrote a row, or the heads.
    pub fn fitting<'a>(code: &dyn Code, rows: impl Iterator<Item = &'a Move>) -> Columns {
        let mut widths = [0; MOST_COLUMNS];
        for row in rows {
            for (width, cell) in widths.iter_mut().zip(cells(code, row)) {
                *width = (cell.width().min(WIDEST_COLUMN) as u8).max(*width);
            }
        }
        Columns(widths)
    }

    pub fn text(self, code: &dyn Code, row: &Move) -> Text {
        let widths = self.0.into_iter().map(usize::from).chain(std::iter::repeat(0));
        cells(code, row).zip(widths).fold(Text::default(), |line, (cell, width)| {
            let room = width.max(cell.width()) + 1;
            line.then(cell.padded(room))
        })
    }
}

fn cells(code: &dyn Code, row: &Move) -> impl Iterator<Item = Text> {
    let tone = if row.item.is_some() { Tone::Plain } else { Tone::Title };
    let cells = row.text.split(Table::CELL_BREAK).map(move |cell| Text::new(tone, cell));
    row.item.map(|item| item_text(code, item)).into_iter().chain(cells)
}
