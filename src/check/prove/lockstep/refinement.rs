//! Whether one value refines another, on a path with some facts.

use rustc_hash::FxHashMap;

use super::Prover;
use super::facts::{Fact, Facts};
use super::graph::{Expression, Node, Operation, Origin};
use super::promises::range;
use crate::ir::{
    Attr, AttrKind, AttrWord, Attrs, Const, ConstKind, Flags, Int, IntPredicate, Op, Signedness,
};

/// How far two expressions are compared part by part.
const MAX_DEPTH: usize = 16;
/// How many pairs of their parts are put to the solver.
const MAX_QUESTIONS: usize = 4;

/// How much work goes into showing that one value refines another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tactic {
    /// By the shape of the expressions.
    Syntactic,
    /// With slices too, but only those that need no solver. This is for guesses, of which most fail.
    Diagram,
    Solver,
}

/// One comparison of two values.
struct Comparison<'f> {
    facts: &'f Facts,
    tactic: Tactic,
    questions_left: usize,
    settled: FxHashMap<(Node, Node), bool>,
}

/// A pointer as another, and a run of constant offsets from it.
struct Run {
    base: Node,
    /// Each offset from the base on the way, with the flags of the step that gets there.
    stops: Vec<(i64, Flags)>,
}

impl Run {
    fn total(&self) -> i64 {
        self.stops.last().map_or(0, |it| it.0)
    }

    fn offsets(&self) -> impl Iterator<Item = i64> + '_ {
        [0].into_iter().chain(self.stops.iter().map(|it| it.0))
    }

    fn only_goes_forwards(&self) -> bool {
        self.offsets().is_sorted()
    }
}

impl Prover<'_> {
    pub(super) fn refines(&mut self, facts: &Facts, new: Node, old: Node, tactic: Tactic) -> bool {
        let mut within = |questions_left| {
            let mut comparison =
                Comparison { facts, tactic, questions_left, settled: FxHashMap::default() };
            self.compare(&mut comparison, new, old, MAX_DEPTH)
        };
        new == old || within(0) || tactic != Tactic::Syntactic && within(MAX_QUESTIONS)
    }

    /// Whether a condition is defined, and has this value.
    pub(super) fn holds(
        &mut self,
        facts: &Facts,
        condition: Node,
        value: bool,
        tactic: Tactic,
    ) -> bool {
        if let Some(known) = self.decided(facts, condition) {
            return known == value;
        }
        let constant = self.graph.bool(value);
        match self.is_defined(facts, condition) {
            _ if tactic == Tactic::Syntactic => false,
            true => self.ask(facts, constant, condition, tactic),
            false => self.ask(facts, condition, constant, tactic),
        }
    }

    fn compare(&mut self, comparison: &mut Comparison, new: Node, old: Node, depth: usize) -> bool {
        if new == old {
            return true;
        } else if let Some(&known) = comparison.settled.get(&(new, old)) {
            return known;
        } else if depth == 0 || self.graph.type_of(new) != self.graph.type_of(old) {
            return false;
        }
        self.spend(1);
        let (facts, pair) = (comparison.facts, (new, old));
        let (new, old) = (self.resolved(facts, new), self.resolved(facts, old));
        let holds = new == old
            || self.compare_parts(comparison, new, old, depth - 1)
            || self.simplified(facts, new) == self.simplified(facts, old)
            || comparison.may_ask() && self.ask(facts, new, old, comparison.tactic);
        comparison.settled.insert(pair, holds);
        holds
    }

    fn compare_parts(
        &mut self,
        comparison: &mut Comparison,
        new: Node,
        old: Node,
        depth: usize,
    ) -> bool {
        let facts = comparison.facts;
        match (self.graph[new].clone(), self.graph[old].clone()) {
            (_, Expression::Const(it)) if it.kind == ConstKind::Poison => true,
            (_, Expression::Const(it)) if it.kind == ConstKind::Undef => {
                self.is_known(facts, Fact::NotPoison(new))
            }
            (Expression::Restricted(value, attrs), other) => {
                let (inner, promised) = match other {
                    Expression::Restricted(inner, promised) => (inner, promised),
                    _ => (old, Attrs::default()),
                };
                let mut added = attrs.list().iter().filter(|it| !promised.list().contains(it));
                let is_same = self.compare(comparison, value, inner, depth);
                is_same && added.all(|&attr| self.keeps(comparison, [value, old], attr))
                    || (self.is_known(facts, Fact::NotPoison(new))
                        || attrs
                            .list()
                            .iter()
                            .all(|&attr| self.keeps(comparison, [value, old], attr)))
                        && self.compare(comparison, value, old, depth)
            }
            (_, Expression::Restricted(value, _)) => self.compare(comparison, new, value, depth),
            (Expression::Leaf(_, _, Origin::Frozen(value)), _) => {
                self.compare(comparison, value, old, depth)
            }
            _ if self.compare_runs(comparison, new, old, depth) => true,
            (Expression::Operation(a), Expression::Operation(b)) => {
                a.op == b.op
                    && a.operands.len() == b.operands.len()
                    && self.compare_operands(comparison, &a, &b, depth)
                    && self.keeps_flags(comparison, new, &a, &b)
            }
            _ => false,
        }
    }

    fn compare_operands(
        &mut self,
        comparison: &mut Comparison,
        new: &Operation,
        old: &Operation,
        depth: usize,
    ) -> bool {
        let commutes = match new.op {
            Op::Binary(op) => op.is_commutative(),
            op => op == Op::ICmp(IntPredicate::Eq),
        };
        let is_crossed = commutes && {
            let mut is_alike = |a: usize, b: usize| {
                let mut by_shape = Comparison {
                    facts: comparison.facts,
                    tactic: Tactic::Syntactic,
                    questions_left: 0,
                    settled: FxHashMap::default(),
                };
                self.compare(&mut by_shape, new.operands[a], old.operands[b], depth.min(3))
            };
            !is_alike(0, 0) && !is_alike(1, 1) && (is_alike(0, 1) || is_alike(1, 0))
        };
        let partner = |at: usize| old.operands[if is_crossed { 1 - at } else { at }];
        new.operands
            .iter()
            .enumerate()
            .all(|(at, &it)| self.compare(comparison, it, partner(at), depth))
    }

    /// Whether the flags of `new` add no poison, given that its operands refine those of `old`.
    /// `node` is the new operation.
    fn keeps_flags(
        &mut self,
        comparison: &mut Comparison,
        node: Node,
        new: &Operation,
        old: &Operation,
    ) -> bool {
        let (facts, added) = (comparison.facts, new.flags - old.flags);
        if old.flags.contains(new.flags)
            || !added.intersects(Flags::FAST) && self.is_known(facts, Fact::NotPoison(node))
        {
            return true;
        }
        // An offset that is not negative wraps without a sign only where it does with one.
        let Some(step) = self.graph.as_offset(node) else { return false };
        let ty = self.graph.type_of(step.index);
        let width = ty.int_width().unwrap_or(1);
        let [low, high] = [Int::zero(width), Int::min(width, Signedness::Signed)].map(Const::int);
        added == Flags::NUW
            && old.flags.contains(Flags::NUSW)
            && self.keeps(comparison, [old.operands[1]; 2], range(ty, low, high))
    }

    /// Whether an attribute holds of a value, of which these are two versions, or it is poison.
    fn keeps(&mut self, comparison: &mut Comparison, versions: [Node; 2], attr: Attr) -> bool {
        let (facts, [new, old]) = (comparison.facts, versions);
        match attr.kind {
            AttrKind::Word(AttrWord::NonNull) => {
                versions.iter().any(|&it| self.is_known(facts, Fact::NonNull(it)))
            }
            AttrKind::Align(bytes) => {
                let location = self.location(old);
                self.is_defined(facts, old) && bytes <= self.alignment_at(location)
            }
            AttrKind::Range { .. } => comparison.may_ask() && self.ask_about_attr(facts, new, attr),
            _ => false,
        }
    }

    fn run_to(&mut self, facts: &Facts, pointer: Node) -> Run {
        let (mut base, mut steps) = (pointer, Vec::new());
        while let Some((step, bytes)) = self.graph.as_constant_offset(base)
            && steps.len() < MAX_DEPTH
        {
            base = self.resolved(facts, step.base);
            steps.push((bytes, step.flags));
        }
        let mut total = 0;
        let stops = steps.into_iter().rev().map(|(bytes, flags)| {
            total += bytes;
            (total, flags)
        });
        Run { base, stops: stops.collect() }
    }

    /// Whether one pointer refines another, where both end in constant offsets that come to the
    /// same.
    fn compare_runs(
        &mut self,
        comparison: &mut Comparison,
        new: Node,
        old: Node,
        depth: usize,
    ) -> bool {
        let (new, old) = (self.run_to(comparison.facts, new), self.run_to(comparison.facts, old));
        if new.total() != old.total() || new.stops.is_empty() && old.stops.is_empty() {
            return false;
        }
        let wanted = new.stops.iter().fold(Flags::empty(), |all, it| all | it.1);
        let promised = old.stops.iter().fold(Flags::all(), |all, it| all & it.1);
        // An object has no holes, and does not wrap round.
        let (least, most) = match self.graph.extent_of(old.base) {
            Some((size, _)) => (0, i64::try_from(size).unwrap_or(0)),
            None if promised.contains(Flags::INBOUNDS) => {
                (old.offsets().min().unwrap_or(0), old.offsets().max().unwrap_or(0))
            }
            None => (0, 0),
        };
        let stays_inside = new.offsets().all(|it| (least..=most).contains(&it))
            && (!wanted.contains(Flags::NUW) || new.only_goes_forwards());
        let never_wraps = (wanted == Flags::NUW || promised.contains(wanted))
            && promised.intersects(Flags::NUW | Flags::NUSW)
            && old.only_goes_forwards()
            && new.only_goes_forwards();
        (wanted.is_empty() || stays_inside || never_wraps)
            && self.compare(comparison, new.base, old.base, depth)
    }
}

impl Comparison<'_> {
    /// Counts a question, if there is one left.
    fn may_ask(&mut self) -> bool {
        let had_one = self.questions_left > 0;
        self.questions_left = self.questions_left.saturating_sub(1);
        had_one
    }
}
