//! Where phis go: the iterated dominance frontier of the stores, as far as the variable is live.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::variable::{Kind, Variable};
use super::{PHIS, PLACE, Promoter};
use crate::body::{BlockId, InstId};
use crate::ir::{Const, Inst, Op, Value};
use crate::passes::classic::listed;
use crate::walk::{Attempt, List, Order, Worklist};

static DEFINING: List = List { name: "defining blocks", order: Order::Queue };

impl Promoter<'_> {
    /// The new phis have poison on every edge, which does no harm while nothing uses them.
    pub(super) fn place_phis(&mut self, variable: &Variable) -> Attempt<Vec<InstId>> {
        if self.only_value(variable).is_some() {
            return Ok(Vec::new());
        }
        let joins = self.iterated_frontier(variable);
        if joins.is_empty() {
            return Ok(Vec::new());
        }
        let f = self.cx.body();
        let why = self.cx.why(format_args!(
            "Different values of {} meet in {} and are read later, so it needs a phi there, \
             for renaming to fill in.",
            f.show(variable.alloca),
            listed(joins.iter().map(|&join| f.show(Value::Block(join))))
        ));
        let (name, blank) = (f[variable.alloca].name, Value::from(Const::poison(variable.ty)));
        let phis = self.cx.step(PLACE, variable.alloca, why, |edit| {
            let insert = |(number, &join): (usize, &BlockId)| {
                let edges = self.graph.cfg.predecessors(join).iter();
                let operands = edges.flat_map(|&from| [blank, Value::Block(from)]);
                let name = self.namer.like(name, &format!(".{number}"));
                let phi = Inst::new(Op::Phi, variable.ty, operands).named(name);
                edit.insert(phi, edit.body().place_at_start(join))
            };
            joins.iter().enumerate().map(insert).collect()
        });
        joins.into_iter().for_each(|join| self.cx.fact(join, ""));
        let phis: Vec<InstId> = phis?;
        phis.iter().for_each(|_| self.cx.count(&PHIS));
        Ok(phis)
    }

    /// A constant or parameter that every store stores. A load before any store may as well read
    /// it too, since undef can be anything but poison.
    pub(super) fn only_value(&self, variable: &Variable) -> Option<Value> {
        let mut values = variable.stores().map(|store| self.cx.body()[store].operands[0]);
        let first = values.next().filter(|first| first.inst().is_none())?;
        if !values.all(|it| it == first) || !self.bits(variable.alloca).is_well_defined(first) {
            return None;
        }
        Some(first)
    }

    fn iterated_frontier(&self, variable: &Variable) -> Vec<BlockId> {
        let (cx, f) = (&*self.cx, self.cx.body());
        let name = f.show(variable.alloca);
        let mut defining = Worklist::open(cx, &DEFINING, format_args!("blocks that define {name}"));
        let mut defines = FxHashSet::default();
        for access in &variable.accesses {
            let reason = match access.kind {
                Kind::Load => continue,
                Kind::Store => "it stores to the variable",
                Kind::Birth => "the variable's lifetime starts there",
            };
            if defines.insert(access.block) {
                defining.push(cx, access.block, reason);
            }
        }

        let live = LazyCell::new(|| self.live_on_entry(variable, &defines));
        let (mut seen, mut joins) = (FxHashSet::default(), Vec::new());
        while let Some(block) = defining.pop(cx) {
            let (label, frontier) = (f.show(Value::Block(block)), &self.graph.frontiers[block]);
            if frontier.is_empty() {
                cx.note(format_args!("the dominance frontier of {label} is empty"));
            }
            for &join in frontier {
                let there = f.show(Value::Block(join));
                cx.note(format_args!("{there} is in the dominance frontier of {label}"));
                if seen.insert(join)
                    && cx.test(format_args!("{name} is live into {there}"), live.contains(&join))
                {
                    cx.fact(join, format_args!("needs a phi for {name}"));
                    joins.push(join);
                    if !defines.contains(&join) {
                        defining.push(cx, join, "its phi defines the variable too");
                    }
                }
            }
        }
        joins.sort_unstable();
        joins
    }

    /// The blocks from whose start a load can be reached before any store.
    fn live_on_entry(
        &self,
        variable: &Variable,
        defines: &FxHashSet<BlockId>,
    ) -> FxHashSet<BlockId> {
        let firsts = variable.accesses.chunk_by(|a, b| a.block == b.block).map(|all| all[0]);
        let mut pending: Vec<_> = firsts
            .filter(|first| first.kind == Kind::Load)
            .map(|first| first.block)
            .filter(|&block| self.graph.dominators.is_reachable(block))
            .collect();
        let mut live: FxHashSet<_> = pending.iter().copied().collect();
        while let Some(block) = pending.pop() {
            let arrivals = self.graph.cfg.predecessors(block).iter();
            pending.extend(arrivals.filter(|&from| !defines.contains(from) && live.insert(*from)));
        }
        live
    }
}
