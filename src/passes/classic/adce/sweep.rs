//! Removing what is not marked.
//!
//! The textbook sweeps in any order, and the code is broken until it is done: a dead division may
//! lose the dead branch that guards it. Here an instruction goes only after all that needs it, and
//! instructions that need each other go together, so each step leaves a program that means the same.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Adce, BRANCH, CYCLE, ERASE};
use crate::analysis::components;
use crate::body::{BlockId, InstId};
use crate::ir::{Const, Value};
use crate::passes::classic::edges::condition;
use crate::passes::classic::listed;
use crate::passes::classic::mem2reg::debug::is_declaration;
use crate::walk::{Attempt, Counter, Refused};

static REMOVED: Counter = Counter { name: "NumRemoved", counts: "instructions removed" };
static BRANCHES: Counter = Counter { name: "NumBranchesRemoved", counts: "branches removed" };

/// For each block, the debug records of values that run only if its branch goes their way.
type Records = SecondaryMap<BlockId, Vec<InstId>>;

impl Adce<'_> {
    pub(super) fn sweep(&mut self) {
        let mut records = self.conditional_records();
        for group in self.dead_groups() {
            // A group that the user has skipped stays, and keeps alive all that it needs.
            if !self.live.contains(group[0]) && self.remove(&group, &mut records).is_err() {
                group.iter().for_each(|&id| self.mark(id, "its removal is skipped"));
                self.propagate();
            }
        }
    }

    /// The unmarked instructions in groups that need each other, each group before what it needs.
    fn dead_groups(&self) -> Vec<Vec<InstId>> {
        let (body, graph) = (self.cx.body(), self.graph);
        let is_dead = |&id: &InstId| {
            let is_jump = body[id].op.is_terminator() && condition(&body[id]).is_none();
            !self.live.contains(id) && !is_jump && !body[id].is_debug_info()
        };
        let dead = graph.order.iter().flat_map(|&block| body.insts_of(block)).filter(is_dead);
        // A block stands between its instructions and its deciders, or each pair would be an edge.
        let blocks = graph.order.iter().filter(|&&it| !self.needed_blocks.contains(it));
        let nodes: IndexSet<Value, FxBuildHasher> =
            dead.map(Value::Inst).chain(blocks.map(|&it| Value::Block(it))).collect();
        let needs = |&node: &Value| -> Vec<usize> {
            let mut needed = Vec::new();
            if let Value::Inst(id) = node {
                needed.extend(body[id].operands.iter().filter(|it| it.inst().is_some()));
                needed.extend(graph.blocks_needed_by(body, id).map(Value::Block));
            } else if let Value::Block(block) = node {
                needed.extend(graph.branches_deciding(body, block).map(Value::Inst));
            }
            needed.iter().filter_map(|it| nodes.get_index_of(it)).collect()
        };
        let edges: Vec<_> = nodes.iter().map(needs).collect();
        let groups = components(&edges).into_iter().rev().map(|mut members| {
            members.sort_unstable();
            members.into_iter().filter_map(|it| nodes[it].inst()).collect::<Vec<_>>()
        });
        groups.filter(|group| !group.is_empty()).collect()
    }

    fn conditional_records(&self) -> Records {
        let (body, mut records) = (self.cx.body(), Records::new());
        for &block in &self.graph.order {
            let describes = |&id: &InstId| body[id].is_debug_info() && !is_declaration(&body[id]);
            for &decider in &self.graph.deciders[block] {
                if body.last_inst(decider).is_some_and(|it| !self.live.contains(it)) {
                    records[decider].extend(body.insts_of(block).filter(describes));
                }
            }
        }
        records
    }

    fn remove(&mut self, group: &[InstId], records: &mut Records) -> Attempt {
        let (body, subject) = (self.cx.body(), group[0]);
        self.cx.visit(subject, "it is not marked");
        let (branches, values): (Vec<InstId>, Vec<InstId>) =
            group.iter().partition(|&&id| body[id].op.is_terminator());
        let (mut jumps, mut misleading) = (Vec::new(), Vec::new());
        for &branch in &branches {
            let block = body.block_of(branch).ok_or(Refused)?;
            // Every way leads to the same live code. The one nearest the exit cannot close a cycle.
            let ways = body[branch].destinations();
            let nearest = ways.min_by_key(|&it| self.graph.distances[it].unwrap_or(u32::MAX));
            jumps.push((branch, nearest.ok_or(Refused)?));
            misleading.append(&mut records[block]);
        }
        let names = || listed(values.iter().map(|&id| body.show(id)));
        let (rule, why) = match (&values[..], &jumps[..]) {
            (&[only], []) if !body[only].has_result() => {
                (ERASE, self.cx.why("This call has no result and no effect."))
            }
            ([_], []) => (ERASE, self.cx.why(format_args!("Nothing live needs {}.", names()))),
            ([], &[(_, to)]) => (
                BRANCH,
                self.cx.why(format_args!(
                    "Nothing live depends on which way this goes, so it may as well go to {}.",
                    body.show(Value::Block(to))
                )),
            ),
            (_, []) => (
                CYCLE,
                self.cx
                    .why(format_args!("{} need each other, but nothing live needs them.", names())),
            ),
            _ => (
                CYCLE,
                self.cx.why(
                    "This loop computes nothing but when to stop, and it is promised to stop.",
                ),
            ),
        };
        self.cx.step(rule, subject, why, |edit| {
            jumps.iter().for_each(|&(branch, to)| edit.make_jump(branch, to));
            // Erasing all first saves giving poison to those that are about to go.
            values.iter().for_each(|&id| edit.erase(id));
            values.iter().for_each(|&id| edit.discard(id));
            for record in misleading {
                let body = edit.body();
                let unknown = |&it: &Value| Value::from(Const::poison(body.type_of(it)));
                let described = body[record].described.iter().map(unknown).collect();
                edit.modify(record, |it| it.described = described);
            }
        })?;
        values.iter().for_each(|_| self.cx.count(&REMOVED));
        jumps.iter().for_each(|_| self.cx.count(&BRANCHES));
        Ok(())
    }
}
