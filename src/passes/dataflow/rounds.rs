//! The table of a solver's rounds.
//!
//! The first round visits every block. A block that a visit puts back on the queue belongs to the
//! next round, so a round is over when all that were waiting at its start have had their turn.

use std::fmt::Display;

use cranelift_entity::SecondaryMap;

use crate::body::BlockId;
use crate::walk::{Detail, List, Log, Order, Table};

static ROUNDS: List = List { name: "rounds", order: Order::Table };

/// A row for each block, and a column for each round.
pub struct Rounds {
    table: Table,
    heads: Vec<String>,
    /// The round of each block's present or next visit, from 0.
    due: SecondaryMap<BlockId, usize>,
    rows: SecondaryMap<BlockId, Vec<String>>,
}

impl Rounds {
    /// `set` names what the cells hold.
    pub fn open(log: &Log, set: &str, blocks: &[BlockId]) -> Rounds {
        let heads = vec![set.to_owned(), "round 1".to_owned()];
        let table = Table::open(log, &ROUNDS, &heads);
        blocks.iter().for_each(|&block| table.set_row(log, block, &[""]));
        Rounds { table, heads, due: SecondaryMap::new(), rows: SecondaryMap::new() }
    }

    /// `block` is back on the queue because of a visit to `cause`.
    pub fn postpone(&mut self, block: BlockId, cause: BlockId) {
        self.due[block] = self.rows[cause].len();
    }

    pub fn record(&mut self, log: &Log, block: BlockId, set: impl Display) {
        if log.detail() < Detail::Moves {
            return;
        }
        let round = self.due[block];
        if self.heads.len() < round + 2 {
            self.heads.push((round + 1).to_string());
            self.table.set_heads(log, &self.heads);
        }
        let (row, set) = (&mut self.rows[block], set.to_string());
        let is_same = row.iter().rfind(|it| it.starts_with('{')) == Some(&set);
        row.resize(round, String::new());
        row.push(if is_same { "same".to_owned() } else { set });
        self.table.set_row(log, block, row);
    }
}
