//! The search for a proof: which claims a step owes, and how wide a slice each one needs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::{Claim, Operands, Point, nth_incoming};
use super::cone::{Cone, Reach};
use super::kinds::{chooses, may_trap};
use super::{Evidence, Slice};
use crate::body::{BlockId, InstId, Var};
use crate::check::claim::{Insts, Step};
use crate::check::semantics::{is_removable, keeps_captures, meaningful, promises_no_more};
use crate::ir::{ConstKind, Intrinsic, Op, Value};

/// How many instructions may turn out to give new values before the step counts as not local.
const MAX_ALTERED: usize = 8;
const MAX_EDGES: usize = 32;

/// What goes into a slice. A number says how many unchanged instructions deep it looks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Widening {
    Plain(usize),
    /// With what is known at the claim's point.
    WithFacts(usize),
    /// One slice for each way into the nearest block with phis.
    EachEdge,
}

/// Narrow slices first: they repeat most often, and a solver is slow to refute a wide one.
const WIDENINGS: [Widening; 8] = {
    use Widening::*;
    [Plain(0), Plain(1), WithFacts(0), Plain(2), WithFacts(1), EachEdge, Plain(6), WithFacts(6)]
};

/// `decide` says what is known of a slice, or `None` if it may not hold.
pub fn prove(step: &Step, decide: &dyn Fn(Slice) -> Option<Evidence>) -> Option<Evidence> {
    if step.may_expose_a_pointer() {
        return None;
    } else if step.merges_at_a_join() {
        return Some(Evidence::SAME);
    }
    if let Some(evidence) = by_claims(step, decide) {
        return Some(evidence);
    }
    // Last, since it goes through the whole function.
    if step.promotes_a_variable() { Some(Evidence::SAME) } else { None }
}

/// The instructions that have changed, but would be right if all the others were.
pub fn harmless(step: &Step, decide: &dyn Fn(Slice) -> Option<Evidence>) -> Insts {
    let altered = Insts::default();
    let mut attempt = Attempt::new(step, &altered, decide);
    let changed = step
        .touched
        .iter()
        .filter(|&&id| step.is_in_both(id) && step.matters(id) && !step.moved.contains(&id));
    changed.copied().filter(|&id| matches!(attempt.settle(id), Some(Evidence::Proved(_)))).collect()
}

fn by_claims(step: &Step, decide: &dyn Fn(Slice) -> Option<Evidence>) -> Option<Evidence> {
    // The claims are dear, and in vain if some instruction could never be accounted for.
    if !step.touched.iter().all(|&id| !step.matters(id) || step.may_come_or_go(id)) {
        return None;
    }
    let mut altered = Insts::default();
    for &id in step.moved.iter().filter(|&&id| step.is_in_both(id) && step.matters(id)) {
        if step.is_pure(&step.before[id]) && !chooses(&step.before[id]) {
            altered.insert(id);
        } else if !step.sinks_safely(id) {
            return None;
        }
    }
    // A claim may have leant on the value that is now known to differ, so all start again.
    for _ in 0..=MAX_ALTERED {
        let mut attempt = Attempt::new(step, &altered, decide);
        match attempt.settle_all() {
            Ok(evidence) => return Some(evidence),
            Err(id) if step.is_in_both(id) && step.is_pure_in_both(id) && altered.insert(id) => {}
            Err(_) => return None,
        }
    }
    None
}

impl Step<'_> {
    /// Whether the step may insert or erase the instruction. One that does more than give a value
    /// has to be on both sides.
    fn may_come_or_go(&self, id: InstId) -> bool {
        if self.after.block_of(id).is_none() {
            let old = &self.before[id];
            is_removable(self.module, old)
                || old.intrinsic() == Some(Intrinsic::Assume)
                || self.is_idle_store(id)
        } else if self.before.block_of(id).is_none() {
            let new = &self.after[id];
            self.is_pure(new) || new.op == Op::Phi && meaningful(new).next().is_none()
        } else {
            true
        }
    }

    /// A claim lets anything take the place of undef, even a pointer that must not be captured.
    fn may_expose_a_pointer(&self) -> bool {
        let old = self.touched.iter().filter(|&&it| self.before.block_of(it).is_some());
        let mut constants =
            old.flat_map(|&it| &self.before[it].operands).filter_map(|it| it.constant());
        constants.any(|it| matches!(it.kind, ConstKind::Undef | ConstKind::Poison))
            && !keeps_captures(self.module, self.before, self.after)
    }

    fn is_pure_in_both(&self, id: InstId) -> bool {
        self.is_pure(&self.before[id]) && self.is_pure(&self.after[id])
    }

    /// The first instruction from `id` on, in the code after, that the step left in its place.
    fn anchor(&self, id: InstId) -> Option<InstId> {
        let mut onwards = [id].into_iter().chain(self.after.insts_after(id));
        onwards.find(|it| self.is_in_both(*it) && !self.moved.contains(it))
    }
}

struct Attempt<'a> {
    step: &'a Step<'a>,
    /// Pure instructions that are not claimed to refine their old selves. Their users owe claims.
    altered: &'a Insts,
    decide: &'a dyn Fn(Slice) -> Option<Evidence>,
    /// What is known of claims whatever their point.
    anywhere: FxHashMap<Claim, Evidence>,
    failed: FxHashSet<(Claim, Widening)>,
    /// The choices of the code before that some claim has made to suit itself.
    spent_choices: FxHashSet<InstId>,
}

impl<'a> Attempt<'a> {
    fn new(
        step: &'a Step<'a>,
        altered: &'a Insts,
        decide: &'a dyn Fn(Slice) -> Option<Evidence>,
    ) -> Self {
        let (anywhere, failed, spent_choices) = Default::default();
        Attempt { step, altered, decide, anywhere, failed, spent_choices }
    }

    /// Fails with the first instruction that cannot be accounted for.
    fn settle_all(&mut self) -> Result<Evidence, InstId> {
        let step = self.step;
        let users = self.altered.iter().flat_map(|&id| step.uses.users(Var::Result(id)));
        let owing = step.touched.iter().chain(self.altered).chain(users);
        let mut owing: Vec<InstId> = owing.copied().filter(|&id| step.matters(id)).collect();
        // Pure ones first: the failure of one of those can be mended, and may explain the others'.
        owing.sort_by_key(|&id| !(step.is_in_both(id) && step.is_pure_in_both(id)));
        owing
            .into_iter()
            .try_fold(Evidence::NO_EFFECT, |so_far, id| Ok(so_far.and(self.settle(id).ok_or(id)?)))
    }

    fn settle(&mut self, id: InstId) -> Option<Evidence> {
        let step = self.step;
        if step.after.block_of(id).is_none() {
            return Some(Evidence::NO_EFFECT);
        } else if step.before.block_of(id).is_none() {
            return self.show_safe(id);
        }
        if self.altered.contains(&id) {
            return Some(self.show_safe(id)?.and(Evidence::SAME));
        }
        self.show_operands(id).or_else(|| self.show_whole(id))
    }

    /// Every operation is monotonic: with operands that refine the old ones, so does what it does.
    fn show_operands(&mut self, id: InstId) -> Option<Evidence> {
        let start =
            if self.step.moved.contains(&id) { Evidence::SAME } else { Evidence::NO_EFFECT };
        let mut pairs = self.step.operand_pairs(id)?.into_iter();
        pairs
            .try_fold(start, |so_far, (pair, point)| Some(so_far.and(self.show_pair(pair, point)?)))
    }

    fn show_whole(&mut self, id: InstId) -> Option<Evidence> {
        let (old, new) = (&self.step.before[id], &self.step.after[id]);
        let is_branch = |op| matches!(op, Op::Br | Op::Switch);
        if is_branch(old.op) && is_branch(new.op) {
            if !promises_no_more(old, new) {
                return None;
            }
            return self.show(Claim::Branch(id), Point::Before(id));
        }
        let is_comparable = self.step.is_pure_in_both(id)
            && old.ty.agrees_with(new.ty)
            && !self.step.moved.contains(&id);
        if !is_comparable {
            return None;
        }
        let result = self.show(Claim::Result(id), Point::Before(id))?;
        Some(result.and(self.show_safe(id)?))
    }

    fn show_safe(&mut self, id: InstId) -> Option<Evidence> {
        match may_trap(self.step.module, &self.step.after[id]) {
            true => self.show(Claim::Safe(id), Point::Before(self.step.anchor(id)?)),
            false => Some(Evidence::NO_EFFECT),
        }
    }

    fn show_pair(&mut self, pair: Operands, point: Point) -> Option<Evidence> {
        let is_altered = pair.old.inst().is_some_and(|it| self.altered.contains(&it));
        if pair == Operands::new(pair.old, pair.old) && !is_altered {
            return Some(Evidence::NO_EFFECT);
        }
        self.show_by_induction(pair).or_else(|| self.show(Claim::Operand(pair), point))
    }

    /// Two webs of phis agree if all that enters them does, however they loop.
    fn show_by_induction(&mut self, pair: Operands) -> Option<Evidence> {
        let after = self.step.after;
        let pair = match after.def(pair.new) {
            Some(cast)
                if matches!(cast.op, Op::Cast(_)) && self.step.is_pure(cast) && !chooses(cast) =>
            {
                Operands { new: cast.operands[0], cast: pair.new.inst(), ..pair }
            }
            _ => pair,
        };
        let (mut seen, mut pending) = (FxHashSet::from_iter([pair]), self.sources(pair)?);
        let mut evidence = Evidence::SAME;
        while let Some((source, point)) = pending.pop() {
            let source = Operands { cast: pair.cast, ..source };
            match self.sources(source) {
                Some(sources) if seen.insert(source) => pending.extend(sources),
                Some(_) => {}
                None => evidence = evidence.and(self.show(Claim::Operand(source), point)?),
            }
        }
        Some(evidence)
    }

    /// The pairs that flow into a pair, if its old value is a phi and its new one is either a phi of
    /// the same block or fixed before that block.
    fn sources(&self, pair: Operands) -> Option<Vec<(Operands, Point)>> {
        let step = self.step;
        let is_plain_phi = |inst: &crate::ir::Inst| inst.op == Op::Phi && inst.flags.is_empty();
        let phi = pair.old.inst().filter(|&it| is_plain_phi(&step.before[it]))?;
        let block = step.before.block_of(phi)?;
        match pair.new {
            _ if pair.attrs != Default::default() || pair.old == pair.new => None,
            Value::Inst(new) if step.after.block_of(new) == Some(block) => {
                let new = Some(&step.after[new]).filter(|it| is_plain_phi(it))?;
                step.incoming_pairs(phi, |nth, from| nth_incoming(new, nth, from))
            }
            Value::Inst(new) if !step.flow.dominates(step.after.block_of(new)?, block) => None,
            new => step.incoming_pairs(phi, |_, _| Some(new)),
        }
    }

    fn show(&mut self, claim: Claim, point: Point) -> Option<Evidence> {
        if let Some(&evidence) = self.anywhere.get(&claim) {
            return Some(evidence);
        }
        for widening in WIDENINGS {
            let needs_point = matches!(widening, Widening::WithFacts(_));
            if !needs_point && self.failed.contains(&(claim, widening)) {
                continue;
            }
            let plain = |depth| Reach { depth, facts: false, edge: None };
            let found = match widening {
                Widening::Plain(depth) => self.try_slice(claim, point, plain(depth)),
                Widening::WithFacts(depth) => {
                    self.try_slice(claim, point, Reach { facts: true, ..plain(depth) })
                }
                Widening::EachEdge => {
                    let cone = Cone::new(self.step, self.altered, claim, point, plain(3));
                    cone.nearest_join().and_then(|to| self.show_on_each_edge(claim, point, to))
                }
            };
            if let Some(evidence) = found {
                if !needs_point {
                    self.anywhere.insert(claim, evidence);
                }
                return found;
            }
            self.failed.insert((claim, widening));
        }
        None
    }

    fn show_on_each_edge(&mut self, claim: Claim, point: Point, to: BlockId) -> Option<Evidence> {
        let step = self.step;
        let sources = Some(step.flow.predecessors(to)).filter(|it| it.len() <= MAX_EDGES)?;
        let mut taken = sources.iter().filter(|&&from| step.flow.is_taken(step.before, from, to));
        taken.try_fold(Evidence::SAME, |so_far, &from| {
            let reach = |depth| Reach { depth, facts: false, edge: Some((from, to)) };
            let found = [1, 4].into_iter().find_map(|it| self.try_slice(claim, point, reach(it)));
            Some(so_far.and(found?))
        })
    }

    fn try_slice(&mut self, claim: Claim, point: Point, reach: Reach) -> Option<Evidence> {
        let (slice, choices) = Cone::new(self.step, self.altered, claim, point, reach).slice()?;
        if choices.iter().any(|it| self.spent_choices.contains(it)) {
            return None;
        }
        let evidence = if slice.is_evident() { Evidence::SAME } else { (self.decide)(slice)? };
        self.spent_choices.extend(choices);
        Some(evidence)
    }
}
