//! Renaming: a walk down the dominator tree, with a stack of the definitions above.
//!
//! The walk stops only where the variable is mentioned. Going through every block for every
//! variable would take quadratic time.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::variable::{Kind, Variable};
use super::{Promoter, RENAME};
use crate::body::{BlockId, InstId};
use crate::ir::{Const, Value};
use crate::walk::{Attempt, List, Order, Worklist};

static DEFINITIONS: List = List { name: "definitions", order: Order::Stack };

/// Something that the walk has to attend to.
#[derive(Clone, Copy)]
enum Event {
    Phi(InstId),
    Access(InstId, Kind),
    /// The end of a block, from which an edge leads to this phi.
    Edge(InstId),
}

/// What the walk found the variable to hold.
#[derive(Default)]
struct Values {
    at_load: IndexMap<InstId, Value, FxBuildHasher>,
    at_end_of: FxHashMap<BlockId, Value>,
}

impl Promoter<'_> {
    pub(super) fn rename(&mut self, variable: &Variable, phis: &[InstId]) -> Attempt {
        let values = self.walk(variable, phis);
        let f = self.cx.body();
        let name = f.show(variable.alloca);
        let mut read = values.at_load.values();
        let why = match read.next().filter(|&first| read.all(|it| it == first)) {
            Some(&value) if phis.is_empty() => self.cx.why(format_args!(
                "{name} holds {} wherever it is loaded, so that replaces each load.",
                f.show(value)
            )),
            _ => self.cx.why(format_args!(
                "Each load of {name}{} takes the definition that was on top of the stack there.",
                if phis.is_empty() { "" } else { ", and each edge into a phi," }
            )),
        };
        // Code that never runs is not in the tree, and any value will do for it.
        let poison = Value::from(Const::poison(variable.ty));
        let renamed = self.cx.step(RENAME, variable.alloca, why, |edit| {
            for &phi in phis {
                edit.modify(phi, |phi| {
                    for edge in phi.operands.chunks_exact_mut(2) {
                        let value = edge[1].block().and_then(|from| values.at_end_of.get(&from));
                        edge[0] = value.copied().unwrap_or(poison);
                    }
                });
            }
            for load in variable.accesses.iter().rev().filter(|it| it.kind == Kind::Load) {
                let value = values.at_load.get(&load.inst).copied().unwrap_or(poison);
                edit.replace_uses(load.inst, value);
                edit.erase(load.inst);
            }
        });
        if renamed.is_err() {
            values.at_load.keys().for_each(|&load| self.cx.fact(load, ""));
        }
        renamed
    }

    fn walk(&self, variable: &Variable, phis: &[InstId]) -> Values {
        let (cx, f) = (&*self.cx, self.cx.body());
        let name = f.show(variable.alloca);
        let unwritten = self.only_value(variable).unwrap_or(Const::undef(variable.ty).into());
        let mut values = Values::default();
        // The worklist shows the definitions. Beside it go their blocks and values.
        let mut shown = Worklist::open(cx, &DEFINITIONS, format_args!("definitions of {name}"));
        let mut stack: Vec<(BlockId, Value)> = Vec::new();
        for events in self.events(variable, phis).chunk_by(|a, b| a.0 == b.0) {
            let block = events[0].0;
            cx.enter(block, None, format_args!("rename {name} here"));
            while stack.pop_if(|top| !self.graph.dominators.dominates(top.0, block)).is_some() {
                shown.pop(cx);
            }
            for &(_, event) in events {
                let top = stack.last().map_or(unwritten, |&(_, value)| value);
                let (definition, value, reason) = match event {
                    Event::Phi(phi) => (phi, phi.into(), "a phi is a new value"),
                    Event::Access(marker, Kind::Birth) => (marker, unwritten, "it starts afresh"),
                    Event::Access(store, Kind::Store) => {
                        // What is stored may itself be a load that is about to go.
                        let stored = f[store].operands[0];
                        let renamed = stored.inst().and_then(|load| values.at_load.get(&load));
                        (store, *renamed.unwrap_or(&stored), "a store is a new value")
                    }
                    Event::Access(load, Kind::Load) => {
                        cx.fact(load, format_args!("reads {}", f.show(top)));
                        values.at_load.insert(load, top);
                        continue;
                    }
                    Event::Edge(phi) => {
                        let (phi, from) = (f.show(phi), f.show(Value::Block(block)));
                        cx.note(format_args!("{phi} gets {} from {from}", f.show(top)));
                        values.at_end_of.insert(block, top);
                        continue;
                    }
                };
                shown.push(cx, definition, reason);
                stack.push((block, value));
            }
        }
        values
    }

    /// All that concerns the variable, in the order in which the walk comes to it.
    fn events(&self, variable: &Variable, phis: &[InstId]) -> Vec<(BlockId, Event)> {
        let (f, graph) = (self.cx.body(), &self.graph);
        let mut events = Vec::new();
        for &phi in phis {
            events.extend(f.block_of(phi).map(|block| (block, Event::Phi(phi))));
        }
        events
            .extend(variable.accesses.iter().map(|it| (it.block, Event::Access(it.inst, it.kind))));
        for &phi in phis {
            events.extend(f[phi].incoming().map(|(_, from)| (from, Event::Edge(phi))));
        }
        events.retain(|&(block, _)| graph.dominators.is_reachable(block));
        // The sort is stable, so within a block the phi stays first and the edges last.
        events.sort_by_key(|&(block, _)| f.last_inst(block).map(|last| graph.turn[last]));
        events
    }
}
