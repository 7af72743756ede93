//! How far each block is from the code that a search has yet to reach.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::analysis::Cfg;
use crate::body::{BlockId, Symbol};
use crate::check::Side;
use crate::check::claim::Goal;

/// For the blocks of one function: about how many branches lie between each and a goal, or a call
/// that may lead to one.
pub fn distances_in(
    side: Side,
    name: Symbol,
    goals: &IndexSet<Goal, FxBuildHasher>,
) -> FxHashMap<BlockId, usize> {
    let mut distances = FxHashMap::default();
    let Some(body) = side.definition(name) else { return distances };
    let own = goals.iter().filter(|it| it.function == name);
    let mut queue: VecDeque<_> = own.map(|it| (it.from.unwrap_or(it.block), 0)).collect();
    let elsewhere: FxHashSet<Symbol> =
        goals.iter().map(|it| it.function).filter(|&it| it != name).collect();
    if !elsewhere.is_empty() {
        let calls_there = |callee| {
            let Some(callee) = side.definition(callee) else { return false };
            callee
                .insts()
                .filter_map(|id| callee[id].callee_name())
                .any(|it| elsewhere.contains(&it))
        };
        let leads_there = |callee| elsewhere.contains(&callee) || calls_there(callee);
        let calls = body.insts().filter(|&id| body[id].callee_name().is_some_and(leads_there));
        queue.extend(calls.filter_map(|id| Some((body.block_of(id)?, 1))));
    }
    let cfg = if queue.is_empty() { Cfg::default() } else { Cfg::of(body) };
    while let Some((block, distance)) = queue.pop_front() {
        if let Entry::Vacant(entry) = distances.entry(block) {
            entry.insert(distance);
            let step = |from| usize::from(cfg.successors(from).len() > 1);
            queue.extend(cfg.predecessors(block).iter().map(|&from| (from, distance + step(from))));
        }
    }
    distances
}
