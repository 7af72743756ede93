//! `instcombine`: local rewrites, driven by a worklist until none applies.
//!
//! This is one iteration of LLVM's pass, as in `instcombine<no-verify-fixpoint>`. An opening
//! sweep fills the worklist. Each instruction taken from it is folded by the first thing that
//! applies, and whatever that may have made foldable goes back on.

mod bits;
mod change;
mod choice;
mod dead;
mod folds;
mod library;
mod lists;
mod order;
mod phi;
mod query;
pub(super) mod rule;
mod structure;
mod sweep;
mod target;
#[cfg(test)]
mod tests;
mod vector;

pub(super) use self::dead::{is_pinned, is_pure};
pub(super) use self::sweep::targets_given;

use std::cell::{OnceCell, RefCell};

use cranelift_entity::{EntitySet, SecondaryMap};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use self::change::{Change, Fold};
use self::lists::Lists;
use self::order::Candidates;
use self::rule::{Matcher, Miss, Plan, RuleSet};
use self::sweep::Edges;
use self::target::Hooks;
use super::Env;
use super::fold::Folder;
use crate::analysis::{Cfg, Dominators, Phis};
use crate::body::{BlockId, Edit, InstId, Symbol};
use crate::ir::{Intrinsic, Ir, Module};
use crate::walk::{Attempt, Counter, Detail, Editor, Recorder, Refused, Rule, Why};

static ITERATIONS: Counter =
    Counter { name: "NumWorklistIterations", counts: "times the worklist was filled and emptied" };
static COMBINED: Counter = Counter { name: "NumCombined", counts: "instructions combined" };
static CONSTANTS: Counter =
    Counter { name: "NumConstProp", counts: "constants folded in the opening sweep" };
static DEAD: Counter = Counter { name: "NumDeadInst", counts: "dead instructions erased" };
static REASSOCIATED: Counter = Counter { name: "NumReassoc", counts: "reassociations" };

/// How many rewrites in a row one instruction and its offspring may go through. Sound rule sets
/// stay far below this, so reaching it means that rules are undoing each other.
const MAX_GENERATIONS: u32 = 400;
/// How many of the last generations are searched for the rules to blame.
const BLAMED_GENERATIONS: u32 = 40;

pub const PARAMS: &[(&str, &str)] = &[
    ("no-verify-fixpoint", "changes nothing: accepted so that opt's pipelines work here"),
    (RANK_ARGUMENTS, "ranks arguments below instructions when ordering operands, as LLVM 19 does"),
];
const RANK_ARGUMENTS: &str = "rank-arguments";

/// What the target and the pass's parameters choose.
#[derive(Clone, Copy, Default)]
struct Options {
    hooks: Option<&'static Hooks>,
    ranks_arguments: bool,
}

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let options = Options {
        hooks: Hooks::of(env.target.arch),
        ranks_arguments: env.params.has(RANK_ARGUMENTS),
    };
    match RuleSet::built_in() {
        Ok(built_in) => combine(cx, env.module, env.rules.unwrap_or(built_in), options),
        Err(error) => cx.notice(error),
    }
}

pub fn rules() -> Vec<(Rule, &'static str)> {
    let mut written: Vec<_> = RuleSet::built_in().into_iter().flat_map(RuleSet::all).collect();
    written.dedup_by_key(|form| form.rule);
    let written = written.into_iter().map(|it| (it.rule, Symbol::new(&it.description()).get()));
    let folds = order::all().map(|it| (it.rule, it.about));
    dead::RULES.iter().copied().chain(folds).chain(written).collect()
}

fn combine(cx: &mut Recorder<Ir>, module: &Module, rule_set: &RuleSet, options: Options) {
    cx.count(&ITERATIONS);
    let mut combiner = Combiner {
        module,
        rule_set,
        options,
        folder: Folder::new(module, cx.body()),
        cfg: Cfg::of(cx.body()),
        dominators: OnceCell::new(),
        phis: Phis::default(),
        lists: Lists::open(cx),
        live: EntitySet::new(),
        edges: Edges::default(),
        is_swept: false,
        rank: SecondaryMap::new(),
        intrinsics: RefCell::default(),
        generations: SecondaryMap::new(),
        looping: IndexSet::new(),
        cx,
    };
    combiner.sweep();
    combiner.drain();
}

struct Combiner<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    rule_set: &'a RuleSet,
    options: Options,
    folder: Folder<'a>,
    /// No fold adds or removes an edge, so this stays true.
    cfg: Cfg,
    dominators: OnceCell<Dominators>,
    phis: Phis,
    lists: Lists,
    /// The blocks that can run. Code elsewhere may use itself, so it is never visited.
    live: EntitySet<BlockId>,
    edges: Edges,
    /// Until the opening sweep is over, a change puts nothing on the worklist.
    is_swept: bool,
    /// Each block's place in reverse post-order.
    rank: SecondaryMap<BlockId, usize>,
    intrinsics: RefCell<FxHashMap<Symbol, Option<Intrinsic>>>,
    /// How many rewrites have led to each instruction.
    generations: SecondaryMap<InstId, u32>,
    /// The rules that fired on instructions near the limit of generations.
    looping: IndexSet<&'static str>,
}

impl Combiner<'_> {
    fn drain(&mut self) {
        while let Some(id) = self.next() {
            if self.generations[id] >= MAX_GENERATIONS {
                let rules = Vec::from_iter(self.looping.iter().copied()).join(", ");
                let name = self.cx.body().show(id);
                let notice = format!("stopped at {name}: these rules never settle: {rules}");
                return self.cx.notice(notice);
            }
            if self.erase_if_dead(id).is_err() && self.visit(id).is_ok() {
                self.cx.count(&COMBINED);
            }
            self.prune_edges_after(id);
        }
    }

    /// Moves the deferred instructions that are still needed to the worklist, then takes its top.
    fn next(&mut self) -> Option<InstId> {
        loop {
            while let Some(id) = self.lists.deferred.pop(self.cx) {
                if self.erase_if_dead(id).is_err() {
                    self.lists.work.push(self.cx, id, "was deferred");
                }
            }
            let id = self.lists.work.visit_next(self.cx)?;
            if self.cx.body().block_of(id).is_some_and(|block| self.live.contains(block)) {
                return Some(id);
            }
            self.cx.refuse("its block never runs");
        }
    }

    fn visit(&mut self, id: InstId) -> Attempt {
        let folds = Candidates::of(self.cx.body()[id].op);
        self.apply_folds(&folds.early, id)
            .or_else(|_| self.apply_rules(id))
            .or_else(|_| self.apply_folds(&folds.late, id))
    }

    fn apply_folds(&mut self, folds: &[&Fold], id: InstId) -> Attempt {
        for fold in folds {
            let Ok(Change { why, actions }) = (fold.find)(self, id) else { continue };
            if self.step(fold.rule, id, why, |edit| actions.make(edit)).is_ok() {
                return Ok(());
            }
        }
        Err(Refused)
    }

    fn apply_rules(&mut self, id: InstId) -> Attempt {
        for rewrite in self.rule_set.candidates(self.matcher(), &self.cx.body()[id]) {
            let Ok((plan, why)) = self.try_rule(rewrite, id) else { continue };
            if self.step(rewrite.rule, id, why, |edit| plan.replace(id, edit)).is_ok() {
                if rewrite.rule.family == "reassociate" {
                    self.cx.count(&REASSOCIATED);
                }
                return Ok(());
            }
        }
        Err(Refused)
    }

    fn try_rule(&self, rewrite: &rule::Rewrite, id: InstId) -> Attempt<(Plan, Why)> {
        let name = rewrite.rule.name;
        let mut found = self.matcher().lay(rewrite, id);
        if let Err(miss) = found.search() {
            // Most rules fail on their shape, and listing those would bury the near misses.
            if matches!(miss, Miss::Condition(_)) {
                self.cx.test(format_args!("{name}: {}", found.explain(miss)), false);
            }
            return Err(Refused);
        }
        let Some(plan) = found.plan(self.module, self.folder) else {
            self.cx.test(format_args!("{name}: its result cannot be built at these types"), false);
            return Err(Refused);
        };
        if self.cx.detail() == Detail::Moves {
            found.log();
        }
        Ok((plan, self.cx.why(found.sentence())))
    }

    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::of(&self.cfg))
    }

    fn matcher(&self) -> Matcher<'_> {
        let Combiner { module, cfg, dominators, intrinsics, .. } = self;
        Matcher { cx: self.cx, module, cfg, dominators, intrinsics, root: None }
    }

    /// Every change goes through here, so no fold has to think of the worklist.
    fn step(
        &mut self,
        rule: Rule,
        subject: InstId,
        why: Why,
        edit: impl FnOnce(&mut Editor<Ir>),
    ) -> Attempt {
        self.cx.step(rule, subject, why, edit)?;
        if self.is_swept {
            self.lists.follow_step(self.cx, subject);
        }

        let generation = self.generations[subject] + 1;
        self.generations[subject] = generation;
        for edit in self.cx.last_edits() {
            if let Edit::Insert { id, .. } = edit {
                self.generations[*id] = generation;
            }
        }
        if generation + BLAMED_GENERATIONS > MAX_GENERATIONS {
            self.looping.insert(rule.name);
        }
        Ok(())
    }
}
