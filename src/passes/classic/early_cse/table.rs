//! The scoped table: what has been computed on every path to the present block.

use rustc_hash::FxHashMap;

use crate::body::InstId;
use crate::ir::Value;
use crate::passes::classic::expression::Key;
use crate::walk::{List, Log, Order, Worklist};

static AVAILABLE: List = List { name: "available", order: Order::Stack };

/// A value that is available, and the instruction that made it so.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The instruction that computed, loaded or stored the value, or that branched on it.
    pub source: InstId,
    pub value: Value,
    /// The generation of memory that it is true of, if it depends on memory.
    pub generation: Option<u32>,
}

/// The available values, with the history by which a scope is left.
pub struct Table {
    entries: FxHashMap<Key, Entry>,
    /// Each key that was entered, oldest first, with the entry that it hides.
    history: Vec<(Key, Option<Entry>)>,
    shown: Worklist<InstId>,
}

/// How much the table held as a block was entered.
#[derive(Clone, Copy)]
pub struct Scope(usize);

impl Table {
    pub fn open(log: &Log) -> Table {
        let shown = Worklist::open(log, &AVAILABLE, "available here");
        Table { entries: FxHashMap::default(), history: Vec::new(), shown }
    }

    pub fn get(&self, key: &Key) -> Option<Entry> {
        self.entries.get(key).copied()
    }

    pub fn insert(&mut self, log: &Log, key: Key, entry: Entry, why: &'static str) {
        self.shown.push(log, entry.source, why);
        let hidden = self.entries.insert(key.clone(), entry);
        self.history.push((key, hidden));
    }

    /// Takes an erased source off the list on screen, where a newer entry hides its own.
    pub fn unlist(&mut self, log: &Log, source: InstId) {
        self.shown.remove(log, source, "it is gone");
    }

    pub fn scope(&self) -> Scope {
        Scope(self.history.len())
    }

    pub fn leave(&mut self, log: &Log, scope: Scope) {
        for (key, hidden) in self.history.drain(scope.0..).rev() {
            let left = match hidden {
                Some(hidden) => self.entries.insert(key, hidden),
                None => self.entries.remove(&key),
            };
            if let Some(left) = left {
                self.shown.remove(log, left.source, "its scope ends");
            }
        }
    }
}
