//! Unfolding a claim into a slice.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::claim::{Claim, Point};
use super::graph::{Half, Node, Slice, Term, Terms, type_of};
use super::kinds::{chooses, may_trap};
use crate::body::{BlockId, InstId};
use crate::check::claim::{Insts, Step, Version};
use crate::ir::{Attrs, CastOp, Const, ConstKind, Flags, Inst, Op, Operands, Type, Value};

/// The most instructions that one slice unfolds, which also bounds the recursion here.
const MAX_SIZE: usize = 96;
/// From this depth on, the addresses of globals stay what they are, rather than become parameters.
const LITERAL_DEPTH: usize = 6;

type Values = IndexSet<Value, FxBuildHasher>;

/// How much of the code around a claim goes into its slice.
#[derive(Clone, Copy)]
pub struct Reach {
    /// How many unchanged instructions deep.
    pub depth: usize,
    /// Whether to add the conditions that hold at the claim's point.
    pub facts: bool,
    /// Covers only the runs that last entered a block along this edge, and so sees through its phis.
    pub edge: Option<(BlockId, BlockId)>,
}

/// A value as one version of the code has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    pub version: Version,
    pub value: Value,
    /// Whether it is read before [`Reach::edge`] is taken. In a loop, that is an iteration earlier.
    pub is_early: bool,
}

impl Use {
    pub fn old(value: impl Into<Value>) -> Use {
        Use { version: Version::Before, value: value.into(), is_early: false }
    }

    fn new(value: impl Into<Value>) -> Use {
        Use { version: Version::After, ..Use::old(value) }
    }
}

/// The instructions that a claim depends on, as they are gathered.
pub struct Cone<'a> {
    pub step: &'a Step<'a>,
    altered: &'a Insts,
    claim: Claim,
    point: Point,
    reach: Reach,
    /// By [`Cone::identity`], as are `leaf_ids`.
    unfolded: FxHashSet<Use>,
    leaf_ids: IndexSet<Use, FxBuildHasher>,
    leaves: Vec<(Type, Attrs)>,
    pub nodes: IndexSet<Node, FxBuildHasher>,
    terms: FxHashMap<Use, Term>,
    /// The unfolded instructions that make a choice.
    choices: Vec<(Version, InstId)>,
    /// What may trap, and is known to have run in the code before.
    survived: Vec<Term>,
    has_undef: bool,
}

impl<'a> Cone<'a> {
    pub fn new(
        step: &'a Step,
        altered: &'a Insts,
        claim: Claim,
        point: Point,
        reach: Reach,
    ) -> Self {
        let (unfolded, leaf_ids, leaves, nodes, terms, choices, survived) = Default::default();
        #[rustfmt::skip]
        let cone = Cone {
            step, altered, claim, point, reach,
            unfolded, leaf_ids, leaves, nodes, terms, choices, survived, has_undef: false,
        };
        cone
    }

    /// The slice, and the instructions of the code before whose choices it is free to make.
    pub fn slice(mut self) -> Option<(Slice, Vec<InstId>)> {
        let known_at = match self.reach.edge {
            Some((from, to)) => Some(Point::Edge { from, to }),
            None if self.reach.facts => Some(self.point),
            None => None,
        };
        let mut conditions = known_at.map(|it| self.step.facts_at(it)).unwrap_or_default();
        let roots = self.roots();
        let seen = self.mark(&roots, self.reach.depth);
        let is_early = self.reach.edge.is_some();
        let at = |value| Use { is_early, ..Use::old(value) };
        conditions.retain(|it| self.mentions(at(it.subject), &seen, 3));
        conditions.truncate(8);
        conditions.extend(seen.iter().find_map(|&it| self.step.fact_of_access(it, known_at?)));
        if self.reach.facts && conditions.is_empty() {
            return None;
        }
        self.mark(&conditions.iter().map(|it| at(it.subject)).collect::<Vec<_>>(), 3);

        let (mut before, after) = self.halves()?;
        let facts =
            conditions.iter().map(|it| Some((self.condition(at(it.subject), it.case)?, it.holds)));
        let facts: Vec<_> = facts.collect::<Option<_>>()?;
        let free = self.free_choices(!facts.is_empty())?;
        before.runs = self.survived;
        let (leaves, nodes) = (self.leaves, self.nodes.into_iter().collect());
        let null_is_valid = self.step.null_is_valid();
        Some((Slice { leaves, nodes, facts, before, after, null_is_valid }, free))
    }

    /// The block whose phis are most worth seeing through: those that the step made or erased, or
    /// else the last to run.
    pub fn nearest_join(mut self) -> Option<BlockId> {
        self.mark(&self.roots(), self.reach.depth);
        self.halves()?;
        let phis = self.leaf_ids.iter().filter_map(|leaf| {
            let (body, id) = (self.step.body(leaf.version), leaf.value.inst()?);
            if body[id].op == Op::Phi {
                Some((!self.step.is_in_both(id), body.block_of(id)?))
            } else {
                None
            }
        });
        let is_better = |a: (bool, BlockId), b: (bool, BlockId)| {
            a.0 & !b.0 || a.0 == b.0 && self.step.flow.dominates(b.1, a.1)
        };
        phis.reduce(|best, next| if is_better(next, best) { next } else { best }).map(|it| it.1)
    }

    fn roots(&self) -> Vec<Use> {
        let step = self.step;
        let operands = |old: &Operands, new: &Operands| {
            old.iter().map(|&it| Use::old(it)).chain(new.iter().map(|&it| Use::new(it))).collect()
        };
        match self.claim {
            Claim::Operand(pair) => vec![Use::old(pair.old), Use::new(pair.new)],
            Claim::Result(id) | Claim::Branch(id) => {
                operands(&step.before[id].operands, &step.after[id].operands)
            }
            Claim::Safe(id) => {
                let traps = step.traps_around(self.point).into_iter();
                let old = traps.flat_map(|it| step.before[it].operands.clone()).collect();
                operands(&old, &step.after[id].operands)
            }
        }
    }

    fn halves(&mut self) -> Option<(Half, Half)> {
        let ret = |operands: &[Term], attrs| Half {
            runs: Vec::new(),
            end: Op::Ret,
            operands: operands.into(),
            attrs,
        };
        let plain = Attrs::default();
        Some(match self.claim {
            Claim::Operand(pair) => {
                let (old, mut new) =
                    (self.term(Use::old(pair.old))?, self.term(Use::new(pair.new))?);
                if let Some(cast) = pair.cast.map(|it| &self.step.after[it]) {
                    new = self.operation(
                        cast.op,
                        cast.ty,
                        cast.flags,
                        Terms::from_slice(&[new]),
                        None,
                    );
                }
                if self.type_of(old) != self.type_of(new) {
                    return None;
                }
                (ret(&[old], pair.attrs.0), ret(&[new], pair.attrs.1))
            }
            Claim::Result(id) => (
                ret(&[self.unfold(Use::old(id))?], plain),
                ret(&[self.unfold(Use::new(id))?], plain),
            ),
            Claim::Branch(id) => {
                let mut exits = IndexSet::new();
                (self.branch(Use::old(id), &mut exits)?, self.branch(Use::new(id), &mut exits)?)
            }
            Claim::Safe(id) => {
                for trap in self.step.traps_around(self.point) {
                    self.unfold(Use::old(trap))?;
                }
                (
                    ret(&[], plain),
                    Half { runs: vec![self.unfold(Use::new(id))?], ..ret(&[], plain) },
                )
            }
        })
    }

    fn branch(&mut self, at: Use, exits: &mut IndexSet<BlockId>) -> Option<Half> {
        let inst = self.def(at)?;
        let operands = inst.operands.iter().map(|&value| match value {
            Value::Block(block) => Some(Term::Exit(exits.insert_full(block).0)),
            _ => self.term(Use { value, ..at }),
        });
        let operands = operands.collect::<Option<_>>()?;
        Some(Half { runs: Vec::new(), end: inst.op, operands, attrs: Attrs::default() })
    }

    fn condition(&mut self, subject: Use, case: Option<Const>) -> Option<Term> {
        let subject = self.term(subject)?;
        let Some(case) = case else { return Some(subject) };
        let (equal, operands) =
            (Op::ICmp(crate::ir::IntPredicate::Eq), [subject, Term::Const(case)]);
        Some(self.operation(equal, Type::I1, Flags::empty(), Terms::from_slice(&operands), None))
    }

    fn def(&self, at: Use) -> Option<&'a Inst> {
        self.step.body(at.version).def(at.value)
    }

    fn block_of(&self, at: Use) -> Option<BlockId> {
        self.step.body(at.version).block_of(at.value.inst()?)
    }

    /// Whether the hypothesis of the induction covers the value.
    fn is_shared(&self, value: Value) -> bool {
        value.inst().is_none_or(|id| self.step.is_in_both(id) && !self.altered.contains(&id))
    }

    /// One name for all the uses that are known to see the same thing. The code after may be taken
    /// to see the old version of a shared value, since what it really sees refines that.
    fn identity(&self, at: Use) -> Use {
        let runs_again = self.reach.edge.zip(self.block_of(at));
        let runs_again =
            runs_again.is_some_and(|((_, to), home)| self.step.flow.dominates(to, home));
        let version = if self.is_shared(at.value) { Version::Before } else { at.version };
        Use { version, value: at.value, is_early: at.is_early && runs_again }
    }

    /// What a phi or a load is known to hand on.
    fn forwarded(&self, at: Use) -> Option<Use> {
        let (id, inst) = (at.value.inst()?, self.def(at)?);
        match (inst.op, self.reach.edge) {
            (Op::Phi, Some((from, to)))
                if !at.is_early && self.block_of(at) == Some(to) && inst.flags.is_empty() =>
            {
                Some(Use { value: inst.incoming_from(from)?, is_early: true, ..at })
            }
            (Op::Load(_), None)
                if at.version == Version::Before && self.step.is_unused_after(id) =>
            {
                let known = self.step.known_contents(id);
                let is_wanted =
                    |it: &&Value| matches!(self.claim, Claim::Operand(pair) if pair.new == **it);
                known.iter().find(is_wanted).or(known.first()).map(|&value| Use::old(value))
            }
            _ => None,
        }
    }

    /// A choice stays a parameter while it has other users, which would have to see the same one.
    fn can_unfold(&self, at: Use, inst: &Inst) -> bool {
        let is_on_its_way_out = at.value.inst().is_some_and(|it| self.step.is_unused_after(it));
        self.step.is_pure(inst)
            && (!chooses(inst) || !self.is_shared(at.value) || is_on_its_way_out)
    }

    /// Decides what to unfold, nearest first. Gives all the values that it came across, in that order.
    fn mark(&mut self, roots: &[Use], depth: usize) -> Values {
        let mut pending: VecDeque<_> = roots.iter().map(|&root| (root, depth)).collect();
        let mut seen = IndexSet::<Use, FxBuildHasher>::default();
        while let Some((at, depth)) = pending.pop_front() {
            let at = self.identity(at);
            if at.value.var().is_none() || !seen.insert(at) || seen.len() > MAX_SIZE {
                continue;
            }
            if let Some(source) = self.forwarded(at) {
                self.unfolded.insert(at);
                pending.push_front((source, depth));
            } else if let Some(inst) = self.def(at).filter(|inst| self.can_unfold(at, inst))
                && let Some(depth) = depth.checked_sub(self.is_shared(at.value).into())
            {
                self.unfolded.insert(at);
                pending.extend(inst.operands.iter().map(|&value| (Use { value, ..at }, depth)));
            }
        }
        seen.into_iter().map(|at| at.value).collect()
    }

    fn mentions(&self, at: Use, values: &Values, depth: usize) -> bool {
        let inst = self.def(at).filter(|inst| depth > 0 && self.step.is_pure(inst));
        let mut operands = inst.into_iter().flat_map(|inst| &inst.operands);
        values.contains(&at.value)
            || operands.any(|&value| self.mentions(Use { value, ..at }, values, depth - 1))
    }

    fn term(&mut self, at: Use) -> Option<Term> {
        if let Value::Const(constant) = at.value {
            return Some(self.constant(constant));
        }
        let at = self.identity(at);
        if let Some(&term) = self.terms.get(&at) {
            return Some(term);
        }
        let term = match self.forwarded(at) {
            _ if !self.unfolded.contains(&at) => self.leaf(at),
            Some(source) => self.term(source)?,
            None => self.unfold(at)?,
        };
        self.terms.insert(at, term);
        Some(term)
    }

    fn unfold(&mut self, at: Use) -> Option<Term> {
        let (id, inst) = (at.value.inst()?, self.def(at)?);
        let callee = inst.callee().and_then(Value::constant);
        let values = if callee.is_some() { inst.args() } else { &inst.operands };
        let operands = values.iter().map(|&value| self.term(Use { value, ..at }));
        let mut operands: Terms = operands.collect::<Option<_>>()?;
        operands.extend(callee.map(Term::Const));
        let choice = if chooses(inst) {
            self.choices.push((at.version, id));
            Some(self.choices.iter().position(|it| it.1 == id).unwrap_or_default())
        } else {
            None
        };
        let term = self.operation(inst.op, inst.ty, inst.flags, operands, choice);
        if at.version == Version::Before && may_trap(self.step.module, inst) {
            self.survived.push(term);
        }
        Some(term)
    }

    fn operation(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        operands: Terms,
        choice: Option<usize>,
    ) -> Term {
        let node = Node { op, ty: ty.without_pointees(), flags, operands, choice };
        match op {
            Op::GetElementPtr(source) => self.address(source, node),
            Op::Cast(CastOp::BitCast) if self.type_of(node.operands[0]) == node.ty => {
                node.operands[0]
            }
            _ => self.add(node),
        }
    }

    pub fn add(&mut self, node: Node) -> Term {
        Term::Node(self.nodes.insert_full(node).0)
    }

    pub fn type_of(&self, term: Term) -> Type {
        type_of(&self.leaves, |at| &self.nodes[at], term)
    }

    /// The value of the real code that a term stands for, if it is no more than that.
    pub fn origin(&self, term: Term) -> Option<Value> {
        match term {
            Term::Leaf(leaf) => Some(self.leaf_ids[leaf].value).filter(|&it| self.is_shared(it)),
            Term::Const(constant) => Some(constant.into()),
            _ => None,
        }
    }

    fn constant(&mut self, constant: Const) -> Term {
        self.has_undef |= has_undef(constant);
        let plain = || Const::of(constant.ty.without_pointees(), constant.kind.clone());
        match &constant.get().kind {
            ConstKind::Global(_) if self.reach.depth < LITERAL_DEPTH => {
                self.leaf(Use::old(plain()))
            }
            ConstKind::Expr(expr)
                if expr.in_range.is_none()
                    && matches!(expr.op, Op::GetElementPtr(_) | Op::Cast(_)) =>
            {
                let operands = expr.operands.iter().map(|&it| self.constant(it)).collect();
                self.operation(expr.op, constant.ty, expr.flags, operands, None)
            }
            _ if constant.ty.address_space().is_some() => Term::Const(plain()),
            _ => Term::Const(constant),
        }
    }

    fn leaf(&mut self, at: Use) -> Term {
        let (index, is_new) = self.leaf_ids.insert_full(at);
        if is_new {
            let body = self.step.body(at.version);
            let ty = body.type_of(at.value).without_pointees();
            self.leaves.push((ty, self.step.known_attrs(body, at.value)));
        }
        Term::Leaf(index)
    }

    /// A proof picks the old choices to suit the slice's inputs and the new choices. That is only
    /// fair if those stay fixed for as long as the choice does, and if no fact can be dodged by it.
    fn free_choices(&self, has_facts: bool) -> Option<Vec<InstId>> {
        let of = |version| self.choices.iter().filter(move |it| it.0 == version).map(|it| it.1);
        let free: Vec<InstId> = of(Version::Before).collect();
        let inputs = self.leaf_ids.iter().copied().chain(of(Version::After).map(Use::new));
        let homes = inputs.filter_map(|it| self.block_of(it));
        let is_informed = |&choice: &InstId| {
            let block = self.step.before.block_of(choice);
            block.is_some_and(|block| {
                homes.clone().all(|home| self.step.flow.dominates(home, block))
            })
        };
        let is_fair = !has_facts && self.reach.edge.is_none() && !self.has_undef;
        if free.is_empty() || is_fair && free.iter().all(is_informed) { Some(free) } else { None }
    }
}

fn has_undef(constant: Const) -> bool {
    match &constant.kind {
        ConstKind::Aggregate(parts) | ConstKind::Packed(parts) => {
            parts.iter().any(|&it| has_undef(it))
        }
        ConstKind::Expr(expr) => expr.operands.iter().any(|&it| has_undef(it)),
        kind => *kind == ConstKind::Undef,
    }
}
