//! Making a slice of two values, for the solver.
//!
//! Any node may become a parameter of the slice, which only gives it more inputs than the function has.
//! The first slice keeps all that the two values share as parameters. The second looks into that too,
//! and has the facts that bear on it.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Prover;
use super::facts::{Fact, Facts};
use super::graph::{Expression, Node};
use super::refinement::Tactic;
use crate::body::Symbol;
use crate::check::prove::slices::{self, Half, Slice, Term};
use crate::ir::{Attr, AttrKind, AttrWord, Attrs, BinaryOp, Int, IntPredicate, Op, Type, TypeKind};

/// How many operations of a value, and of a fact, a slice takes in.
const VALUE_SIZE: usize = 16;
const FACT_SIZE: usize = 4;
const MAX_FACTS: usize = 8;

type NodeSet = FxHashSet<Node>;

/// The top of an expression.
#[derive(Default)]
struct Cone {
    operations: NodeSet,
    /// Those, and their operands that are not constants.
    all: NodeSet,
}

/// A slice as it is written out.
struct Draft<'d> {
    facts: &'d Facts,
    /// The operations that it has, rather than parameters for them.
    open: &'d NodeSet,
    terms: FxHashMap<Node, Term>,
    leaves: Vec<(Type, Attrs)>,
    nodes: IndexSet<slices::Node, FxBuildHasher>,
}

impl Prover<'_> {
    /// Whether `new` is shown to refine `old`.
    pub(super) fn ask(&mut self, facts: &Facts, new: Node, old: Node, tactic: Tactic) -> bool {
        let (new, old) = (self.simplified(facts, new), self.simplified(facts, old));
        if !self.is_worth_asking(new, old) {
            return new == old;
        }
        let (a, b) = (self.cone(new, VALUE_SIZE), self.cone(old, VALUE_SIZE));
        let own = NodeSet::from_iter(a.operations.symmetric_difference(&b.operations).copied());
        let is_related = !a.all.is_disjoint(&b.all);
        if is_related && self.answer(facts, (&own, &[]), [old, new], Attrs::default(), tactic) {
            return true;
        }
        let mut cone = Cone { operations: own.clone(), all: &a.all | &b.all };
        cone.operations
            .extend(a.operations.intersection(&b.operations).filter(|&&it| !self.is_hard(it)));
        let known = self.bearing_on(facts, &mut cone);
        let is_constant = a.all.is_empty() || b.all.is_empty();
        (!known.is_empty()
            || is_related && cone.operations != own
            || is_constant && !own.is_empty())
            && self.answer(facts, (&cone.operations, &known), [old, new], Attrs::default(), tactic)
    }

    /// Whether `value` is shown to keep an attribute, wherever it is not poison.
    pub(super) fn ask_about_attr(&mut self, facts: &Facts, value: Node, attr: Attr) -> bool {
        let mut cone = self.cone(value, VALUE_SIZE);
        let known = self.bearing_on(facts, &mut cone);
        self.answer(
            facts,
            (&cone.operations, &known),
            [value, value],
            Attrs::new(&[attr]),
            Tactic::Diagram,
        )
    }

    /// Whether the latest branches are shown to contradict those before them.
    pub(super) fn is_impossible(&mut self, facts: &Facts) -> bool {
        let mut cone = Cone::default();
        for fact in facts.all.iter().rev().filter(|it| matches!(it, Fact::Holds(..))).take(2) {
            cone.all.extend(self.cone(fact.node(), FACT_SIZE).all);
        }
        let known = self.bearing_on(facts, &mut cone);
        let values = [true, false].map(|it| self.graph.bool(it));
        !known.is_empty()
            && self.answer(
                facts,
                (&cone.operations, &known),
                values,
                Attrs::default(),
                Tactic::Diagram,
            )
    }

    fn is_worth_asking(&self, new: Node, old: Node) -> bool {
        let objects = [new, old].map(|it| self.graph.object_of(it));
        let is_choice = |&it: &Node| self.graph.as_operation(it).is_some();
        new != old
            && self.graph.as_const(new).and(self.graph.as_const(old)).is_none()
            && match *self.graph.type_of(new).scalar() {
                TypeKind::Int(_) | TypeKind::Float(_) => true,
                TypeKind::Pointer { .. } => {
                    objects[0] == objects[1] || objects.iter().any(is_choice)
                }
                _ => false,
            }
    }

    /// Whether a solver is better off not knowing what a node is.
    fn is_hard(&self, node: Node) -> bool {
        self.graph.as_operation(node).is_some_and(|it| match it.op {
            Op::Binary(op) => {
                op.is_division()
                    || op == BinaryOp::Mul && self.graph.as_const(it.operands[1]).is_none()
            }
            Op::GetElementPtr(_) => true,
            _ => it.operands.iter().any(|&it| self.graph.type_of(it).float_kind().is_some()),
        })
    }

    fn cone(&mut self, root: Node, size: usize) -> Cone {
        let (mut cone, mut pending) = (Cone::default(), VecDeque::from([root]));
        while let Some(node) = pending.pop_front() {
            if self.graph.as_const(node).is_some() || !cone.all.insert(node) {
                continue;
            }
            // A slice would take it that a division is defined, although a `select` may guard it.
            let may_trap = |op, operands: &[Node]| {
                matches!(op, Op::Binary(op) if op.is_division())
                    && self
                        .graph
                        .as_int(operands[1])
                        .is_none_or(|it| it.is_zero() || it.is_all_ones())
            };
            if let Some(it) = self.graph.as_operation(node)
                && cone.operations.len() < size
                && !may_trap(it.op, &it.operands)
            {
                cone.operations.insert(node);
                pending.extend(&it.operands);
            }
        }
        self.spend(cone.all.len());
        cone
    }

    /// The latest conditions that share something with `cone`, which grows to hold them.
    fn bearing_on(&mut self, facts: &Facts, cone: &mut Cone) -> Vec<(Node, bool)> {
        let mut known = Vec::new();
        for fact in facts.all.iter().rev() {
            let &Fact::Holds(condition, value) = fact else { continue };
            let own = self.cone(condition, FACT_SIZE);
            if !own.all.is_disjoint(&cone.all) && known.len() < MAX_FACTS {
                known.push((condition, value));
                cone.operations.extend(own.operations.iter().filter(|&&it| !self.is_hard(it)));
                cone.all.extend(own.all);
            }
        }
        // A branch on a comparison that is never true says only that its operand is not poison.
        let mut flagged = Vec::from_iter(cone.operations.iter().copied().filter(|&it| {
            self.graph.as_operation(it).is_some_and(|it| !it.flags.is_empty() && !it.ty.is_vector())
                && [Fact::NotPoison(it), Fact::Defined(it)].iter().any(|it| facts.all.contains(it))
        }));
        flagged.sort_unstable();
        for node in flagged {
            if let Some(width) = self.graph.type_of(node).int_width() {
                let zero = self.graph.int(Int::zero(width));
                let never = self.graph.compare(IntPredicate::Ult, node, zero);
                cone.operations.insert(never);
                known.push((never, false));
            }
        }
        known
    }

    /// `attrs` go on the result of the side after.
    fn answer(
        &mut self,
        facts: &Facts,
        (open, known): (&NodeSet, &[(Node, bool)]),
        values: [Node; 2],
        attrs: Attrs,
        tactic: Tactic,
    ) -> bool {
        let (terms, leaves, nodes) = Default::default();
        let mut draft = Draft { facts, open, terms, leaves, nodes };
        let [old, new] = values.map(|it| self.term(&mut draft, it));
        let known = known.iter().map(|&(it, value)| (self.term(&mut draft, it), value)).collect();
        let half = |result, attrs| Half {
            runs: Vec::new(),
            end: Op::Ret,
            operands: [result][..].into(),
            attrs,
        };
        let slice = Slice {
            leaves: draft.leaves,
            nodes: draft.nodes.into_iter().collect(),
            facts: known,
            before: half(old, Attrs::default()),
            after: half(new, attrs),
            null_is_valid: self.step.null_is_valid(),
        };
        let question = (slice, tactic);
        if let Some(&known) = self.answers.get(&question) {
            return known;
        } else if self.questions_left == 0 {
            self.fuel = 0;
            return false;
        }
        self.questions_left -= 1;
        let holds = (self.decide)(&question.0, tactic == Tactic::Solver);
        self.answers.insert(question, holds);
        holds
    }

    fn term(&mut self, draft: &mut Draft, node: Node) -> Term {
        if let Some(&known) = draft.terms.get(&node) {
            return known;
        }
        let term = match self.graph[node].clone() {
            Expression::Const(constant) => Term::Const(constant),
            Expression::Operation(it) if draft.open.contains(&node) => {
                let operands = it.operands.iter().map(|&it| self.term(draft, it)).collect();
                let node =
                    slices::Node { op: it.op, ty: it.ty, flags: it.flags, operands, choice: None };
                Term::Node(draft.nodes.insert_full(node).0)
            }
            _ => {
                draft.leaves.push((self.graph.type_of(node), self.known_attrs(draft.facts, node)));
                Term::Leaf(draft.leaves.len() - 1)
            }
        };
        draft.terms.insert(node, term);
        term
    }

    /// What a parameter that stands for `node` may count on.
    fn known_attrs(&mut self, facts: &Facts, node: Node) -> Attrs {
        let mut attrs: Vec<Attr> = Vec::new();
        if let Expression::Restricted(_, promised) = self.graph[node] {
            attrs.extend(promised.list().iter().filter(|it| it.kind != AttrKind::Other));
        }
        if self.is_defined(facts, node) {
            attrs.push(AttrWord::NoUndef.into());
        }
        if self.graph.type_of(node).is_pointer() && self.is_known(facts, Fact::NonNull(node)) {
            attrs.push(AttrWord::NonNull.into());
        }
        if let Some(slot) = self.graph.as_slot(node).filter(|it| it.size < 1 << 15) {
            let attr = |kind, text: String| Attr { kind, text: Symbol::new(&text) };
            attrs.push(attr(AttrKind::Align(slot.align), format!("align {}", slot.align)));
            attrs.push(attr(
                AttrKind::Dereferenceable(slot.size),
                format!("dereferenceable({})", slot.size),
            ));
        }
        Attrs::new(&attrs)
    }
}
