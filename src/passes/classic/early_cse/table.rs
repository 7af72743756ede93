//! The scoped table: what has been computed on every path to the present block.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::body::InstId;
use crate::ir::{Inst, Op, Operands, Type, Value};
use crate::walk::{List, Log, Order, Worklist};

static AVAILABLE: List = List { name: "available", order: Order::Stack };

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Expression(Op, Type, Operands),
    /// What a pointer points to, read as this type.
    Contents(Value, Type),
}

impl Key {
    /// The same for `a + b` and `b + a`, and for `a < b` and `b > a`. Flags do not count.
    pub fn of(inst: &Inst) -> Key {
        let (mut op, mut operands) = (inst.op, inst.operands.clone());
        let mirrored = match op {
            Op::Binary(it) if it.is_commutative() => Some(op),
            Op::ICmp(it) => Some(Op::ICmp(it.swapped())),
            Op::FCmp(it) => Some(Op::FCmp(it.swapped())),
            _ => None,
        };
        if let Some(mirrored) = mirrored.filter(|_| rank(operands[0]) > rank(operands[1])) {
            op = mirrored;
            operands.swap(0, 1);
        }
        Key::Expression(op, inst.ty, operands)
    }
}

/// Any order will do, as long as both forms of an expression get the same.
fn rank(value: Value) -> u64 {
    FxBuildHasher.hash_one(value)
}

#[derive(Clone, Copy)]
pub struct Entry {
    /// The instruction that computed, loaded or stored the value, or that branched on it.
    pub source: InstId,
    pub value: Value,
    /// The generation of memory that it is true of, if it depends on memory.
    pub generation: Option<u32>,
}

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

    /// For a source that has been erased, and whose entry a newer one hides.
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
