//! A graph as a table, with a row for each node.
//!
//! A line runs down from each node, and turns into the row of each later neighbour:
//!
//! ```text
//! %a ●
//! %b ├─●
//! %c │ ├─●
//! %d └─┴─┴─●
//! ```

use crate::walk::{Detail, Item, List, Log, Table};

/// A graph with more nodes has its rows, but no lines.
const MOST_NODES: usize = 48;
/// A graph with more nodes has no gaps between its lines.
const MOST_SPACED_NODES: usize = 10;

/// A table that draws a graph, and writes again only the rows that change.
pub struct Drawing {
    table: Table,
    items: Vec<Item>,
    shown: Vec<[String; 2]>,
}

impl Drawing {
    /// `heads` stand above the nodes, above what is said of each, and above the lines.
    pub fn open(log: &Log, list: &'static List, heads: [&str; 3], items: Vec<Item>) -> Drawing {
        let shown = vec![Default::default(); items.len()];
        Drawing { table: Table::open(log, list, &heads), items, shown }
    }

    /// Shows the graph as it is now. `has_edge` gets the earlier node first. In a graph that is too
    /// large to draw, only the rows of `changed` are written.
    pub fn update(
        &mut self,
        log: &Log,
        changed: impl IntoIterator<Item = usize>,
        remark: impl Fn(usize) -> String,
        has_edge: impl Fn(usize, usize) -> bool,
    ) {
        let count = self.items.len();
        if log.detail() < Detail::Moves {
            return;
        }
        let rows: Vec<(usize, String)> = match count <= MOST_NODES {
            true => lines(count, has_edge).into_iter().enumerate().collect(),
            false => changed.into_iter().map(|node| (node, String::new())).collect(),
        };
        for (node, line) in rows {
            let cells = [remark(node), line];
            if cells != self.shown[node] {
                self.table.set_row(log, self.items[node], &cells);
                self.shown[node] = cells;
            }
        }
    }
}

fn lines(count: usize, has_edge: impl Fn(usize, usize) -> bool) -> Vec<String> {
    let last_neighbour = |node: usize| (node + 1..count).rfind(|&later| has_edge(node, later));
    let ends = Vec::from_iter((0..count).map(|node| last_neighbour(node).unwrap_or(node)));
    let line = |row: usize| {
        let (mut line, mut has_begun) = (String::new(), false);
        for (column, &end) in ends[..row].iter().enumerate() {
            let is_edge = has_edge(column, row);
            line.push(match (is_edge, has_begun, end > row) {
                (true, false, false) => '└',
                (true, false, true) => '├',
                (true, true, false) => '┴',
                (true, true, true) => '┼',
                (false, _, true) => '│',
                (false, true, false) => '─',
                (false, false, false) => ' ',
            });
            has_begun |= is_edge;
            if count <= MOST_SPACED_NODES {
                line.push(if has_begun { '─' } else { ' ' });
            }
        }
        // A bar between two blanks would part the table's cells, so these blanks do not break.
        line.replace(' ', "\u{a0}") + "●"
    };
    (0..count).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_joins_only_the_rows_of_neighbours() {
        let edges = [(0, 1), (0, 3), (1, 2), (1, 3), (1, 4)];
        let drawn = lines(5, |a, b| edges.contains(&(a, b))).join("\n").replace('\u{a0}', " ");
        assert_eq!(drawn, "●\n├─●\n│ ├─●\n└─┼───●\n  └─────●");
    }
}
