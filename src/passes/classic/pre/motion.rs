//! Moving one expression.
//!
//! The textbook gives each expression a temporary that all its computations assign. In SSA form that
//! is a phi at each join where different computations meet.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::expressions::name;
use super::{MOVE, Mover};
use crate::analysis::Cfg;
use crate::body::{BlockId, InstId, Place};
use crate::ir::{Const, Inst, Ir, Label, Name, Namer, Op, Value};
use crate::passes::classic::edges::{jump, jump_target, set_incoming, terminator};
use crate::passes::classic::expression::weakened;
use crate::passes::classic::listed;
use crate::walk::{Attempt, Counter, Editor, Refused, Why};

static DELETED: Counter = Counter { name: "NumPREDeleted", counts: "computations deleted" };
static INSERTED: Counter = Counter { name: "NumPREInserted", counts: "computations inserted" };

type Edge = (BlockId, BlockId);

/// Where the expression's value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Kept(InstId),
    Inserted(Edge),
    /// Whatever arrives at this block, which takes a phi unless every edge brings the same.
    Arriving(BlockId),
}

/// What is to be done to one expression.
#[derive(Default)]
struct Plan {
    deleted: Vec<(InstId, Source)>,
    inserted: IndexSet<Edge, FxBuildHasher>,
    /// The blocks that need the value on arrival, with what each edge brings.
    arrivals: IndexMap<BlockId, Vec<(BlockId, Source)>, FxBuildHasher>,
    /// The source at each block whose incoming edges all bring the same one.
    agreed: FxHashMap<BlockId, Source>,
}

impl Plan {
    /// Follows a chain of sources to its end, and shortens it, since it can be as long as a path
    /// through the function.
    fn resolve(&mut self, source: Source) -> Source {
        let (mut end, mut chain) = (source, Vec::new());
        while let Source::Arriving(block) = end
            && let Some(&next) = self.agreed.get(&block)
        {
            chain.push(block);
            end = next;
        }
        self.agreed.extend(chain.into_iter().map(|block| (block, end)));
        end
    }

    /// Aycock and Horspool's way to SSA form: start with a phi everywhere, and remove the needless.
    fn remove_needless_phis(&mut self) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for index in (0..self.arrivals.len()).rev() {
                let Some((&block, edges)) = self.arrivals.get_index(index) else { continue };
                if self.agreed.contains_key(&block) {
                    continue;
                }
                let mut sources: Vec<_> = edges.iter().map(|it| it.1).collect();
                sources.iter_mut().for_each(|it| *it = self.resolve(*it));
                sources.retain(|&it| it != Source::Arriving(block));
                sources.dedup();
                if let [only] = sources[..] {
                    self.agreed.insert(block, only);
                    has_changed = true;
                }
            }
        }
    }
}

impl Mover<'_> {
    pub(super) fn move_expression(&mut self, index: usize, occurrences: &[InstId]) -> Attempt {
        let expression = name(index);
        self.cx.visit(occurrences[0], format_args!("move {expression}?"));
        let mut plan = self.plan(index, occurrences)?;
        self.cx.require(
            format_args!("a computation of {expression} is redundant on some path"),
            !plan.deleted.is_empty(),
        )?;
        let body = self.cx.body();
        let show_edge = |&(from, to): &Edge| {
            let [from, to] = [from, to].map(|it| body.show(Value::Block(it)));
            fmt::from_fn(move |f| write!(f, "{from} → {to}"))
        };
        for edge @ &(from, to) in &plan.inserted {
            let can_split = terminator(body, from).is_some_and(|it| match it.op {
                Op::Invoke(_) => it.destinations().next() == Some(to),
                op => matches!(op, Op::Br | Op::Switch),
            });
            self.cx
                .require(format_args!("code can go on the edge {}", show_edge(edge)), can_split)?;
        }
        let why = self.cx.why(fmt::from_fn(|f| {
            let deleted = listed(plan.deleted.iter().map(|it| body.show(it.0)));
            if plan.inserted.is_empty() {
                return write!(f, "Every path has computed {expression} before {deleted}.");
            }
            let edges = listed(plan.inserted.iter().map(show_edge));
            write!(f, "With {expression} computed on {edges}, every path has it before {deleted}.")
        }));
        plan.remove_needless_phis();
        self.carry_out(&mut plan, why)?;
        plan.deleted.iter().for_each(|_| self.cx.count(&DELETED));
        plan.inserted.iter().for_each(|_| self.cx.count(&INSERTED));
        Ok(())
    }

    /// Searches backwards from each redundant computation for those that will serve it.
    fn plan(&self, index: usize, occurrences: &[InstId]) -> Attempt<Plan> {
        let (body, mut plan) = (self.cx.body(), Plan::default());
        let (mut at_end, mut pending) = (FxHashMap::default(), Vec::new());
        for &id in occurrences {
            let block = body.block_of(id).ok_or(Refused)?;
            let source = *at_end.entry(block).or_insert_with(|| {
                if !self.placement.deletes(index, block) {
                    return Source::Kept(id);
                }
                pending.push(block);
                Source::Arriving(block)
            });
            if source != Source::Kept(id) {
                plan.deleted.push((id, source));
            }
        }
        while let Some(block) = pending.pop() {
            if plan.arrivals.contains_key(&block) {
                continue;
            }
            let mut edges = Vec::new();
            for &from in self.cfg.predecessors(block) {
                if !self.dominators.is_reachable(from) {
                    continue;
                }
                let source = if self.placement.inserts(index, from, block) {
                    plan.inserted.insert((from, block));
                    Source::Inserted((from, block))
                } else {
                    at_end.get(&from).copied().unwrap_or(Source::Arriving(from))
                };
                if let Source::Arriving(earlier) = source {
                    pending.push(earlier);
                }
                edges.push((from, source));
            }
            plan.arrivals.insert(block, edges);
        }
        Ok(plan)
    }

    fn carry_out(&mut self, plan: &mut Plan, why: Why) -> Attempt {
        let (body, subject) = (self.cx.body(), plan.deleted[0].0);
        // The new computations make only the promises that all the deleted ones made.
        let weakest = plan.deleted.iter().fold(body[subject].clone(), |weakest, it| {
            weakened(&weakest, &body[it.0]).unwrap_or(weakest)
        });
        let model = Inst { spelling: None, ..weakest };
        let (cfg, namer, splits) = (self.cfg, &mut self.namer, &mut self.splits);
        self.cx.step(MOVE, subject, why, |edit| {
            let made = FxHashMap::default();
            let mut writer = Writer { edit, namer, splits, plan, model, made };
            writer.insert_computations();
            writer.insert_phis(cfg);
            writer.delete_computations();
        })
    }
}

/// Makes the edits of one plan.
struct Writer<'a, 'e> {
    edit: &'a mut Editor<'e, Ir>,
    namer: &'a mut Namer,
    splits: &'a mut FxHashMap<Edge, BlockId>,
    plan: &'a mut Plan,
    model: Inst,
    /// The new computations and phis.
    made: FxHashMap<Source, InstId>,
}

impl Writer<'_, '_> {
    fn insert_computations(&mut self) {
        for edge in self.plan.inserted.clone() {
            let block = self.block_on(edge);
            let end = self.edit.body().last_inst(block).map_or(Place::End(block), Place::Before);
            let copy = self.model.clone().named(self.namer.like(self.model.name, ".pre"));
            self.made.insert(Source::Inserted(edge), self.edit.insert(copy, end));
        }
    }

    /// A block that runs just when control takes this edge. A critical edge gets a new one.
    fn block_on(&mut self, (from, to): Edge) -> BlockId {
        if jump_target(self.edit.body(), from).is_some() {
            return from;
        }
        *self.splits.entry((from, to)).or_insert_with(|| {
            let name = match self.namer.like(self.edit.body().label(to).name, ".edge") {
                Name::Fresh => self.namer.unique("edge"),
                name => name,
            };
            let split = self.edit.insert_block(Label { name, spelling: None }, Some(to));
            self.edit.insert(jump(to), Place::End(split));
            self.edit.redirect(from, to, split);
            self.edit.replace_entries(to, from, |_, value| vec![(value, split)]);
            split
        })
    }

    fn insert_phis(&mut self, cfg: &Cfg) {
        let joins = self.plan.arrivals.keys().filter(|it| !self.plan.agreed.contains_key(it));
        let mut phis = Vec::new();
        for &join in joins {
            let name = self.namer.like(self.model.name, ".phi");
            let start = self.edit.body().place_at_start(join);
            let phi = self.edit.insert(Inst::new(Op::Phi, self.model.ty, []).named(name), start);
            self.made.insert(Source::Arriving(join), phi);
            phis.push((join, phi));
        }
        for (join, phi) in phis {
            let sources = FxHashMap::from_iter(self.plan.arrivals[&join].iter().copied());
            let mut entries = Vec::new();
            for &from in cfg.predecessors(join) {
                // An edge that is never taken has no source.
                let poison = Const::poison(self.model.ty).into();
                let value = sources.get(&from).map_or(poison, |&it| self.value_of(it));
                match self.splits.get(&(from, join)) {
                    // All the edges of a switch that went to the join go through one block now.
                    Some(&split) if entries.last() == Some(&(value, split)) => {}
                    Some(&split) => entries.push((value, split)),
                    None => entries.push((value, from)),
                }
            }
            self.edit.modify(phi, |phi| set_incoming(phi, entries));
        }
    }

    fn delete_computations(&mut self) {
        for (id, source) in self.plan.deleted.clone() {
            let value = self.value_of(source);
            self.edit.replace_uses(id, value);
            self.edit.erase(id);
        }
    }

    /// A computation that stays loses the promises that those it now serves did not make.
    fn value_of(&mut self, source: Source) -> Value {
        match self.plan.resolve(source) {
            Source::Kept(id) => {
                if let Some(weaker) = weakened(&self.edit.body()[id], &self.model) {
                    self.edit.modify(id, |it| *it = weaker);
                }
                id.into()
            }
            made => self.made[&made].into(),
        }
    }
}
