//! Choosing the next input: first to get to the changed code and come out defined, and then to try
//! that code hard.
//!
//! Each run of the code before leaves a trace. A decision in it that could have gone another way is
//! a lead, and the lead nearest to a goal is followed by changing the input behind that decision.

use std::rc::Rc;

use fastrand::Rng;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::distance::distances_in;
use super::invert::Inverter;

use crate::body::{BlockId, Symbol};
use crate::check::claim::Goal;
use crate::check::interpret::{
    Decision, Distribution, InputGenerator, InputKey, Node, Site, Trace, Val, World,
};
use crate::check::{Claim, Scope, Side};
use crate::ir::{Const, ConstKind, Function, Inst, Int, Op};

/// How many runs are kept: for one lead, and of those that were defined.
const SAMPLES_PER_LEAD: usize = 3;
const MAX_POOL: usize = 32;
const MAX_DRIFTERS: usize = 8;
/// How many times in a row an input that got somewhere new, but was undefined, is mended.
const MAX_REPAIRS: u32 = 6;
/// A try that has failed counts for this many edges of distance.
const COST_OF_A_TRY: usize = 2;
/// The distance of a decision that is not known to lead to any goal.
const FAR: usize = 24;

/// One of the ways that a decision can go: the index of a successor, or 0 for true and 1 for false.
type Way = (Site, usize);

/// An input, and how the code before ran on it.
struct Sample {
    world: World,
    trace: Box<Trace>,
}

/// A way that no defined run has gone.
#[derive(Default)]
struct Lead {
    tries: usize,
    /// Runs that came to the decision, each with its index there.
    samples: Vec<(Rc<Sample>, usize)>,
    /// The edge that it is, unless it is a select's.
    edge: Option<(BlockId, BlockId)>,
}

/// What a run came to, as far as the next input goes.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    pub is_defined: bool,
    pub reached: &'a [Goal],
}

/// The state of the choice of inputs for one claim.
pub struct Steering<'a> {
    before: Side<'a>,
    scope: Scope,
    random: Rng,
    constants: Rc<[Const]>,
    goal_blocks: FxHashSet<(Symbol, BlockId)>,
    /// The goals that no defined run has reached, and how many edges each block is from one.
    pending: IndexSet<Goal, FxBuildHasher>,
    distances: FxHashMap<Symbol, FxHashMap<BlockId, usize>>,
    leads: IndexMap<Way, Lead, FxBuildHasher>,
    seen: FxHashSet<Way>,
    taken: FxHashSet<Way>,
    /// Defined runs that did something new, those that reached a goal if there are any.
    pool: Vec<Rc<Sample>>,
    /// A few others, so that the inputs drift away from the first that were found.
    drifters: Vec<Rc<Sample>>,
    has_reached: bool,
    to_repair: Option<Rc<Sample>>,
    repairs_left: u32,
    /// Whether new worlds may have stubs for defined callees.
    pub allows_stubs: bool,
}

impl<'a> Steering<'a> {
    pub fn new(claim: &Claim<'a>, goals: &[Goal]) -> Self {
        let (distances, leads, seen, taken, pool, drifters) = Default::default();
        let sides = [claim.pair.before.function, claim.pair.after.function];
        let constants: IndexSet<Const, FxBuildHasher> =
            sides.into_iter().flat_map(constants_of).collect();
        Steering {
            before: claim.pair.before,
            scope: claim.scope,
            random: Rng::with_seed(0),
            constants: constants.into_iter().collect(),
            goal_blocks: goals.iter().map(|it| (it.function, it.block)).collect(),
            pending: goals.iter().copied().collect(),
            distances,
            leads,
            seen,
            taken,
            pool,
            drifters,
            has_reached: false,
            to_repair: None,
            repairs_left: 0,
            allows_stubs: false,
        }
    }

    pub fn pending(&self) -> impl Iterator<Item = &Goal> {
        self.pending.iter()
    }

    pub fn pending_goals(&self) -> usize {
        self.pending.len()
    }

    fn generator(&mut self, distribution: Distribution) -> InputGenerator {
        InputGenerator {
            random: self.random.fork(),
            distribution,
            constants: self.constants.clone(),
        }
    }

    pub fn fresh_world(&mut self, distribution: Distribution) -> World {
        let mut world = World::new(self.scope, Some(self.generator(distribution)));
        world.is_pristine = self.random.bool();
        world.has_stubs = self.allows_stubs && self.random.u8(..4) > 0;
        world
    }

    /// A sample's world, changed by `edit`. What that leaves open is drawn from `distribution`.
    fn variant(
        &mut self,
        sample: &Sample,
        distribution: Distribution,
        edit: impl FnOnce(&mut Inverter),
    ) -> World {
        let mut world = sample.world.clone();
        world.generator = Some(self.generator(distribution));
        edit(&mut Inverter::new(&sample.trace, &mut world, &mut self.random));
        world
    }

    /// An input that may get to a goal that is still pending.
    pub fn next_to_reach(&mut self) -> World {
        if let Some(sample) = self.to_repair.take() {
            return self.repair(&sample);
        }
        let is_fresh = self.random.u8(..if self.allows_stubs { 6 } else { 10 }) == 0;
        match if is_fresh { None } else { self.follow_a_lead(Distribution::Tame) } {
            Some(world) => world,
            None if self.seen.is_empty() || self.random.bool() => {
                self.fresh_world(Distribution::Tame)
            }
            None => self.fresh_world(Distribution::Small),
        }
    }

    /// An input that may tell the two sides apart.
    pub fn next_to_stress(&mut self, distribution: Distribution) -> World {
        let samples = if self.drifters.is_empty() || self.random.bool() {
            &self.pool
        } else {
            &self.drifters
        };
        let sample = self.random.choice(samples).cloned().filter(|it| !it.world.asked.is_empty());
        // Code that every input runs needs no sample to get to it.
        let fresh_in_ten = if self.has_reached && self.leads.len() > 4 { 1 } else { 4 };
        let sample = match sample {
            Some(sample) if self.random.u8(..10) >= fresh_in_ten => sample,
            _ => return self.fresh_world(distribution),
        };
        // Only arguments and the results of calls are ever poison or undef.
        let values = sample
            .world
            .asked
            .iter()
            .filter(|it| matches!(it, InputKey::Argument(_) | InputKey::Result(..)));
        if matches!(distribution, Distribution::Poison | Distribution::Undef)
            && self.random.bool()
            && let Some(&key) = self.random.choice(Vec::from_iter(values))
            && let Some(&(ty, _)) = sample.world.answers.get(&key)
            && let Ok(value) = Val::build(self.before.module, ty, &mut |it| {
                Ok(distribution.ill_defined(self.before.module, it))
            })
        {
            let mut world = self.variant(&sample, Distribution::Tame, |_| {});
            world.answers.insert(key, (ty, value));
            return world;
        }
        let node = self.interesting_node(&sample.trace);
        match self.random.u8(..8) {
            0 if let Some(world) = self.follow_a_lead(distribution) => world,
            1 if let Some(decision) = self.random.choice(&sample.trace.decisions) => {
                self.turn_anywhere(&sample, decision, distribution)
            }
            2 | 3 if node.is_some() => {
                self.variant(&sample, distribution, |it| it.bring_to_boundary(node))
            }
            4 | 5 if node.is_some() => self.variant(&sample, distribution, |it| it.redraw(node)),
            _ => {
                let mut world = self.variant(&sample, distribution, |_| {});
                for _ in 0..self.random.usize(1..4) {
                    world.answers.swap_remove(&world.asked[self.random.usize(..world.asked.len())]);
                }
                world
            }
        }
    }

    /// A value that the run computed in or for the changed code, or failing that anywhere.
    fn interesting_node(&mut self, trace: &Trace) -> Option<u32> {
        let site_of = |at: usize| {
            if let Node::Computed { site, op, .. } = trace.nodes[at] {
                Some((site, op))
            } else {
                None
            }
        };
        let wants_comparison = self.random.bool();
        let is_near = |site: Site| {
            let block = self.body(site.function).and_then(|it| it.block_of(site.inst));
            self.goal_blocks.is_empty()
                || block.is_some_and(|it| self.goal_blocks.contains(&(site.function, it)))
        };
        let near = (0..trace.nodes.len()).filter(|&at| {
            site_of(at).is_some_and(|(site, op)| {
                (!wants_comparison || matches!(op, Op::ICmp(_) | Op::FCmp(_))) && is_near(site)
            })
        });
        let near: Vec<usize> = near.collect();
        self.random
            .choice(near)
            .or_else(|| self.random.choice(0..trace.nodes.len()))
            .map(|it| it as u32)
    }

    fn follow_a_lead(&mut self, distribution: Distribution) -> Option<World> {
        let functions: IndexSet<Symbol, FxBuildHasher> =
            self.leads.keys().map(|it| it.0.function).collect();
        for name in functions {
            self.distances
                .entry(name)
                .or_insert_with(|| distances_in(self.before, name, &self.pending));
        }
        let goal_edges: FxHashSet<_> = self
            .pending
            .iter()
            .filter_map(|it| Some((it.function, (it.from?, it.block))))
            .collect();
        let cost = |((site, _), lead): (&Way, &Lead)| {
            let distance = match lead.edge {
                Some(edge) if goal_edges.contains(&(site.function, edge)) => Some(0),
                Some((_, to)) => {
                    self.distances.get(&site.function).and_then(|it| it.get(&to).copied())
                }
                None => None,
            };
            distance.unwrap_or(FAR).min(FAR) + COST_OF_A_TRY * lead.tries
        };
        // Of leads that are as good, the latest is the deepest.
        let best = self.leads.iter().map(cost).enumerate().rev().min_by_key(|it| it.1)?.0;
        let (&way, lead) = self.leads.get_index_mut(best)?;
        lead.tries += 1;
        let (sample, index) = self.random.choice(&lead.samples)?.clone();
        let decision = &sample.trace.decisions[index];
        if self.way_of(decision) == Some(way.1) {
            self.repairs_left = MAX_REPAIRS;
            return Some(self.repair(&sample));
        } else if decision.origin.is_none() {
            // No input had a direct say, so an earlier decision must have settled it.
            let earlier = &sample.trace.decisions[index.saturating_sub(4)..index];
            let earlier = self.random.choice(earlier)?;
            return Some(self.turn_anywhere(&sample, earlier, distribution));
        }
        Some(self.turn(&sample, decision, way.1, distribution))
    }

    fn turn_anywhere(
        &mut self,
        sample: &Sample,
        decision: &Decision,
        distribution: Distribution,
    ) -> World {
        let count = self.inst(decision.site).map_or(2, way_count).max(2);
        let way = (self.way_of(decision).unwrap_or(0) + self.random.usize(1..count)) % count;
        self.turn(sample, decision, way, distribution)
    }

    fn turn(
        &mut self,
        sample: &Sample,
        decision: &Decision,
        way: usize,
        distribution: Distribution,
    ) -> World {
        let wanted = self.inst(decision.site).and_then(|inst| match inst.op {
            Op::Switch if way > 0 => inst.cases().nth(way - 1)?.0.as_int().cloned(),
            Op::Switch => {
                let (first, start) = (inst.cases().next()?.0.as_int()?, self.random.u128(0..8));
                let mut values = (start..start + 300).map(|it| Int::new(first.width(), it));
                values.find(|value| inst.cases().all(|it| it.0.as_int() != Some(value)))
            }
            Op::IndirectBr => None,
            Op::Invoke(_) => Some(Int::bool(way == 1)),
            _ => Some(Int::bool(way == 0)),
        });
        self.variant(sample, distribution, |it| match wanted {
            Some(wanted) => it.make(decision.origin, &wanted),
            None => it.redraw(decision.origin),
        })
    }

    /// Keeps as much as it can of a run that was undefined or did not end.
    fn repair(&mut self, sample: &Sample) -> World {
        let trace = &sample.trace;
        let ends = sample.world.asked.iter().rfind(|it| matches!(it, InputKey::Ends(_))).copied();
        let late = trace.decisions.iter().rev().filter(|it| it.origin.is_some());
        let late = self
            .random
            .choice(Vec::from_iter(late.take(1 + (MAX_REPAIRS - self.repairs_left) as usize)));
        let distribution =
            if self.random.u8(..4) == 0 { Distribution::Small } else { Distribution::Tame };
        match self.random.u8(..6) {
            // A callee that does not return cuts off the part that goes wrong.
            0 if let Some(key) = ends => {
                let mut world = self.variant(sample, distribution, |_| {});
                world.answers.entry(key).and_modify(|it| it.1 = Val::bool(true));
                world
            }
            0..5 if trace.fault.is_some() => {
                self.variant(sample, distribution, |it| it.redraw(trace.fault))
            }
            _ if let Some(decision) = late => self.turn_anywhere(sample, decision, distribution),
            _ => self.fresh_world(distribution),
        }
    }

    pub fn learn(&mut self, mut world: World, trace: Box<Trace>, progress: Progress) {
        world.forget_unasked();
        let sample = Rc::new(Sample { world, trace });
        let (mut is_new, mut met) = (false, FxHashSet::default());
        for (index, decision) in sample.trace.decisions.iter().enumerate() {
            let Some(way) = self.way_of(decision).map(|it| (decision.site, it)) else { continue };
            is_new |= self.seen.insert(way);
            if progress.is_defined && self.taken.insert(way) {
                is_new = true;
                self.leads.shift_remove(&way);
            }
            // Of a loop's many decisions at one place, the first is the easiest to turn.
            if met.insert(decision.site) {
                self.add_leads(&sample, index);
            }
        }
        let is_awaited = progress.reached.iter().any(|it| self.pending.contains(it));
        if !progress.is_defined {
            self.repairs_left = if is_new && is_awaited {
                MAX_REPAIRS
            } else {
                self.repairs_left.saturating_sub(1)
            };
            self.to_repair = if is_awaited && self.repairs_left > 0 { Some(sample) } else { None };
            return;
        } else if is_awaited {
            self.pending.retain(|it| !progress.reached.contains(it));
            self.distances.clear();
        }
        if !progress.reached.is_empty() && !std::mem::replace(&mut self.has_reached, true) {
            self.pool.clear();
            self.drifters.clear();
        }
        if self.has_reached && progress.reached.is_empty() {
            return;
        }
        if is_new || is_awaited || self.pool.is_empty() {
            keep(&mut self.pool, MAX_POOL, sample, &mut self.random);
        } else if self.random.u8(..8) == 0 {
            keep(&mut self.drifters, MAX_DRIFTERS, sample, &mut self.random);
        }
    }

    fn add_leads(&mut self, sample: &Rc<Sample>, index: usize) {
        let decision = &sample.trace.decisions[index];
        let Some(body) = self.body(decision.site.function) else { return };
        let (inst, block) = (&body[decision.site.inst], body.block_of(decision.site.inst));
        let mut targets = inst.destinations();
        for way in (0..way_count(inst)).map(|it| (decision.site, it)) {
            let edge = block.zip(targets.next());
            if !self.taken.contains(&way) {
                let lead =
                    self.leads.entry(way).or_insert_with(|| Lead { edge, ..Lead::default() });
                keep(
                    &mut lead.samples,
                    SAMPLES_PER_LEAD,
                    (sample.clone(), index),
                    &mut self.random,
                );
            }
        }
    }

    fn way_of(&self, decision: &Decision) -> Option<usize> {
        let inst = self.inst(decision.site)?;
        match (inst.op, &decision.value) {
            (Op::Switch, Val::Bits(value)) => Some(
                inst.cases().position(|it| it.0.as_int() == Some(value)).map_or(0, |it| it + 1),
            ),
            (Op::IndirectBr, _) => inst.destinations().position(|it| Some(it) == decision.target),
            (Op::Invoke(_), Val::Bits(unwinds)) => Some(unwinds.is_one().into()),
            (_, Val::Bits(condition)) => Some(condition.is_zero().into()),
            _ => None,
        }
    }

    fn body(&self, name: Symbol) -> Option<&'a Function> {
        self.before.definition(name)
    }

    fn inst(&self, site: Site) -> Option<&'a Inst> {
        Some(&self.body(site.function)?[site.inst])
    }
}

fn way_count(inst: &Inst) -> usize {
    if inst.op.is_terminator() { inst.destinations().count() } else { 2 }
}

/// Adds to a list of at most `limit`, in the place of any other if it is full.
fn keep<T>(list: &mut Vec<T>, limit: usize, item: T, random: &mut Rng) {
    if list.len() < limit { list.push(item) } else { list[random.usize(..limit)] = item }
}

/// The numbers among the operands, vector lanes included.
fn constants_of(f: &Function) -> impl Iterator<Item = Const> {
    let constants =
        f.insts().flat_map(|inst| f[inst].operands.iter().filter_map(|it| it.constant()));
    let lanes = constants.flat_map(|constant| match &constant.get().kind {
        ConstKind::Aggregate(members) => members.to_vec(),
        _ => Vec::from_iter(constant.uniform()),
    });
    lanes.filter(|it| matches!(it.kind, ConstKind::Int(_) | ConstKind::Float(_)))
}
