//! Choosing the next input: afresh, or by changing the one that came closest to the changed code.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::trial::{Finding, Trial};
use super::{Options, Scope};
use crate::analysis::Cfg;
use crate::body::{BlockId, InstId};
use crate::check::Pair;
use crate::check::interpret::{Distribution, InputGenerator, World};
use crate::ir::{Const, ConstKind, Function};

pub struct Steering<'a> {
    function: &'a Function,
    scope: Scope,
    random: fastrand::Rng,
    constants: Rc<[Const]>,
    /// How many edges each block is from the change.
    distances: FxHashMap<BlockId, usize>,
    best: Option<BestInput>,
}

/// The most promising input so far.
struct BestInput {
    world: World,
    /// Its distance from the change, then whether it was undefined, then how few blocks it saw.
    rank: (usize, bool, std::cmp::Reverse<usize>),
    /// The block where it turned away, and how many answers had led it there.
    turn: Option<(BlockId, usize)>,
}

impl<'a> Steering<'a> {
    pub fn new(pair: Pair<'a>, options: &Options) -> Self {
        let sides = [pair.before.function, pair.after.function];
        let constants: IndexSet<Const> =
            sides.iter().flat_map(|f| constants_of(f, f.insts())).collect();
        Steering {
            function: pair.before.function,
            scope: options.scope,
            random: fastrand::Rng::with_seed(0),
            constants: constants.into_iter().collect(),
            distances: distances(pair.before.function, options.changed),
            best: None,
        }
    }

    pub fn fresh_world(&mut self, distribution: Distribution) -> World {
        let mut world = World::new(
            self.scope,
            Some(InputGenerator {
                random: self.random.fork(),
                distribution,
                constants: self.constants.clone(),
            }),
        );
        world.is_pristine = self.random.bool();
        world
    }

    pub fn next_world(&mut self, distribution: Distribution) -> World {
        let is_lost = self.best.as_ref().is_some_and(|lead| lead.rank.0 > 0 || lead.rank.1);
        let follows = self.random.u8(0..10) < if is_lost { 9 } else { 6 };
        let Some(lead) = self.best.as_ref().filter(|lead| follows && !lead.world.asked.is_empty())
        else {
            return self.fresh_world(distribution);
        };
        let mut world = lead.world.clone();
        let mut generator = InputGenerator {
            random: self.random.fork(),
            distribution,
            constants: self.constants.clone(),
        };
        let mut suspects = world.asked.len();
        if let Some((block, asked)) = lead.turn.filter(|&(_, asked)| asked > 0) {
            let nearby: Rc<[Const]> =
                constants_of(self.function, self.function.insts_of(block)).collect();
            suspects = asked.min(suspects);
            if !nearby.is_empty() && self.random.bool() {
                generator.constants = nearby;
            }
        }
        // What was asked last is likeliest to have decided the matter.
        for _ in 0..self.random.usize(1..3) {
            let recent =
                if is_lost && self.random.u8(0..3) > 0 { suspects.saturating_sub(3) } else { 0 };
            world.answers.swap_remove(&world.asked[self.random.usize(recent..suspects)]);
        }
        world.generator = Some(generator);
        world
    }

    pub fn learn(&mut self, mut world: World, trial: &Trial) {
        let path = &trial.before.notes.path;
        let nearest = path
            .iter()
            .filter_map(|(&block, &asked)| Some((*self.distances.get(&block)?, block, asked)))
            .min();
        let distance =
            if self.distances.is_empty() { 0 } else { nearest.map_or(usize::MAX, |it| it.0) };
        let rank =
            (distance, !matches!(trial.finding, Finding::Agrees), std::cmp::Reverse(path.len()));
        // Once the change has been reached, any defined input is as good a start as another.
        let wanders = distance == 0 && !rank.1 && self.random.u8(0..8) == 0;
        if wanders || self.best.as_ref().is_none_or(|lead| rank <= lead.rank) {
            world.answers.retain(|source, _| world.asked.contains(source));
            let turn = nearest.filter(|_| distance > 0).map(|(_, block, asked)| (block, asked));
            self.best = Some(BestInput { world, rank, turn });
        }
    }
}

/// The numbers among the operands, vector lanes included.
fn constants_of(f: &Function, insts: impl Iterator<Item = InstId>) -> impl Iterator<Item = Const> {
    let constants = insts.flat_map(|inst| f[inst].operands.iter().filter_map(|it| it.constant()));
    let lanes = constants.flat_map(|constant| match &constant.get().kind {
        ConstKind::Aggregate(members) => members.to_vec(),
        _ => Vec::from_iter(constant.uniform()),
    });
    lanes.filter(|it| matches!(it.kind, ConstKind::Int(_) | ConstKind::Float(_)))
}

fn distances(f: &Function, goals: &[BlockId]) -> FxHashMap<BlockId, usize> {
    let mut distances = FxHashMap::default();
    let mut queue: VecDeque<_> = goals.iter().map(|&goal| (goal, 0)).collect();
    let cfg = if goals.is_empty() { Cfg::default() } else { Cfg::of(f) };
    while let Some((block, distance)) = queue.pop_front() {
        if *distances.entry(block).or_insert(usize::MAX) == usize::MAX {
            distances.insert(block, distance);
            queue.extend(cfg.predecessors(block).iter().map(|&from| (from, distance + 1)));
        }
    }
    distances
}
