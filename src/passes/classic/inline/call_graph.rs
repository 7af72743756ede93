//! The part of the call graph that could end up in one function, and the size of each callee in it.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::callee_of;
use super::cost::{Cost, own_size, size_of};
use super::obstacles::{Obstacle, check_callee, check_site};
use crate::analysis::{components, is_cycle};
use crate::body::Symbol;
use crate::ir::{Function, Inst, Module};
use crate::walk::{Detail, Item, List, Log, Order, Table};

static CALLEES: List = List { name: "call graph", order: Order::Table };

/// How many calls deep the graph goes, so that one function's work does not grow with the module.
const MAX_DEPTH: usize = 16;

/// The functions that one function calls, and those that the small ones among them call in turn.
pub struct CallGraph<'m> {
    callees: IndexMap<Symbol, Callee<'m>, FxBuildHasher>,
}

struct Callee<'m> {
    body: &'m Function,
    depth: usize,
    size: Result<i64, Obstacle>,
}

impl<'m> CallGraph<'m> {
    pub fn below<'c>(log: &Log, module: &'m Module, calls: impl Iterator<Item = &'c Inst>) -> Self {
        let mut graph = CallGraph { callees: IndexMap::default() };
        calls.for_each(|call| _ = graph.add(module, call, 1));
        let mut edges: Vec<Vec<usize>> = Vec::new();
        while let Some((_, &Callee { body, depth, size })) = graph.callees.get_index(edges.len()) {
            let mut called = Vec::new();
            if size.is_ok() {
                called
                    .extend(body.insts().filter_map(|id| graph.add(module, &body[id], depth + 1)));
            }
            edges.push(called);
        }

        let table = Table::open(log, &CALLEES, &["bottom up", "size", "inlined"]);
        for component in components(&edges) {
            for &index in &component {
                let Callee { body, size: own, .. } = graph.callees[index];
                let size = match is_cycle(&component, &edges) {
                    true => Err("it is recursive"),
                    false => own.map(|own| own + graph.growth(module, body)),
                };
                graph.callees[index].size = size;
                if log.detail() == Detail::Moves {
                    let name = Item::Text(Symbol::new(&format!("@{}", body.header().name)));
                    let own = own.map_or("-".to_owned(), |it| it.to_string());
                    table.set_row(
                        log,
                        name,
                        &[own, size.map_or_else(str::to_owned, |it| it.to_string())],
                    );
                }
            }
        }
        graph
    }

    /// The size of a callee once its own calls are inlined, or why it never is inlined itself.
    pub fn size_of(&self, name: Symbol) -> Result<i64, Obstacle> {
        self.callees.get(&name).map_or(Err("it is too many calls away"), |it| it.size)
    }

    /// The index of what `call` calls, if that has a body and is within reach.
    fn add(&mut self, module: &'m Module, call: &Inst, depth: usize) -> Option<usize> {
        let body = callee_of(module, call)?;
        let name = body.header().name;
        if depth <= MAX_DEPTH && !self.callees.contains_key(&name) {
            let size = own_size(module, body).ok_or("it is far too large");
            let size = size.and_then(|size| check_callee(module, body).map(|()| size));
            self.callees.insert(name, Callee { body, depth, size });
        }
        self.callees.get_index_of(&name)
    }

    /// By how much `caller` grows with its calls inlined. Its callees have their sizes already.
    fn growth(&self, module: &Module, caller: &Function) -> i64 {
        let growth_at = |call: &Inst| {
            let callee = callee_of(module, call)?;
            let size = self.size_of(callee.header().name).ok()?;
            check_site(module, caller, call, callee).ok()?;
            let cost = Cost::of(module, caller, call, callee, size);
            if cost.is_worth_it() { Some(size - size_of(caller, call)) } else { None }
        };
        caller.insts().filter_map(|id| growth_at(&caller[id])).sum()
    }
}
