//! A table that a pass fills in for the user to read, such as that of an analysis's rounds.

use std::fmt::{self, Display};

use super::{Item, List, Log, MoveKind};

/// A list of [`super::Order::Table`]. Each row is about one item, and can be written again.
pub struct Table(&'static List);

impl Table {
    /// What stands between the cells in the text of a move.
    pub const CELL_BREAK: &str = " │ ";

    /// The first head stands above the items, and each other one above a cell.
    pub fn open(log: &Log, list: &'static List, heads: &[impl Display]) -> Table {
        log.say(MoveKind::Open(list), None, joined(heads));
        Table(list)
    }

    pub fn set_heads(&self, log: &Log, heads: &[impl Display]) {
        log.say(MoveKind::Push(self.0), None, joined(heads));
    }

    pub fn set_row(&self, log: &Log, item: impl Into<Item>, cells: &[impl Display]) {
        log.say(MoveKind::Push(self.0), Some(item.into()), joined(cells));
    }
}

fn joined(cells: &[impl Display]) -> impl Display {
    fmt::from_fn(move |f| {
        cells.iter().enumerate().try_for_each(|(index, cell)| {
            write!(f, "{}{cell}", if index == 0 { "" } else { Table::CELL_BREAK })
        })
    })
}
