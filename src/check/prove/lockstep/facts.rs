//! What holds on a path, given that the code before is defined on it.
//!
//! It is undefined to branch on a value, or to access memory through one, if *any* reading of its undef
//! parts would be. So each fact holds for all such readings.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Prover;
use super::graph::{Expression, Graph, Node, Nodes, Operation, Origin};
use crate::check::semantics::is_ordinary_object;
use crate::ir::{AttrWord, BinaryOp, CastOp, Const, ConstKind, Flags, IntPredicate, Op, Type};

/// How far into an expression a fact is followed.
const DEPTH: usize = 6;

/// One thing that is known of a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fact {
    Holds(Node, bool),
    /// It is one value: not poison, and with nothing undef about it.
    Defined(Node),
    NotPoison(Node),
    /// It is poison, or else not null.
    NonNull(Node),
}

/// The facts of one state, oldest first.
#[derive(Clone, Default)]
pub struct Facts {
    pub all: IndexSet<Fact, FxBuildHasher>,
    /// The integers and conditions that those fix.
    constants: FxHashMap<Node, Node>,
}

impl Fact {
    pub fn node(self) -> Node {
        let (Fact::Holds(node, _)
        | Fact::Defined(node)
        | Fact::NotPoison(node)
        | Fact::NonNull(node)) = self;
        node
    }

    pub fn about(self, node: Node) -> Fact {
        match self {
            Fact::Holds(_, value) => Fact::Holds(node, value),
            Fact::Defined(_) => Fact::Defined(node),
            Fact::NotPoison(_) => Fact::NotPoison(node),
            Fact::NonNull(_) => Fact::NonNull(node),
        }
    }
}

impl Facts {
    /// Adds a fact. False if it was there already.
    pub fn insert(&mut self, graph: &mut Graph, fact: Fact) -> bool {
        if let Fact::Holds(condition, value) = fact {
            self.constants.insert(condition, graph.bool(value));
            if value
                && let Some(&[a, b]) = equated(graph, condition)
                && graph.as_int(b).is_some()
            {
                self.constants.insert(a, b);
            }
        }
        self.all.insert(fact)
    }
}

fn equated<'g>(graph: &'g Graph, condition: Node) -> Option<&'g [Node]> {
    let test = graph.as_operation(condition).filter(|it| it.op == Op::ICmp(IntPredicate::Eq));
    test.map(|it| &it.operands[..])
}

/// The pointer that `condition` compares with null.
fn tested_for_null(graph: &Graph, condition: Node) -> Option<Node> {
    let &[a, b] = equated(graph, condition)? else { return None };
    if graph.as_const(b).is_some_and(|it| it.ty.is_pointer() && it.is_zero()) {
        Some(a)
    } else {
        None
    }
}

impl Prover<'_> {
    /// Adds that `condition` has `value`. False if the path cannot be taken.
    pub(super) fn assume(&mut self, facts: &mut Facts, condition: Node, value: bool) -> bool {
        let simpler = self.simplified(facts, condition);
        self.assume_within(facts, simpler, value, DEPTH)
            && (simpler == condition || self.assume_within(facts, condition, value, DEPTH))
    }

    fn assume_within(
        &mut self,
        facts: &mut Facts,
        condition: Node,
        value: bool,
        depth: usize,
    ) -> bool {
        if let Some(known) = self.graph.as_int(condition) {
            return known.is_one() == value;
        } else if let Some(opposite) = self.graph.as_not(condition) {
            return self.assume_within(facts, opposite, !value, depth);
        } else if !self.assume_defined(facts, condition) {
            return false;
        }
        facts.insert(&mut self.graph, Fact::Holds(condition, value));
        if !value && let Some(pointer) = tested_for_null(&self.graph, condition) {
            facts.insert(&mut self.graph, Fact::NonNull(pointer));
        }
        let is = |node, wanted| self.graph.as_int(node).is_some_and(|it| it.is_one() == wanted);
        let parts = match self.graph.as_operation(condition).map(|it| (it.op, &it.operands[..])) {
            _ if depth == 0 => return true,
            Some((Op::Binary(BinaryOp::And), &[a, b])) if value => [(a, true), (b, true)],
            Some((Op::Binary(BinaryOp::Or), &[a, b])) if !value => [(a, false), (b, false)],
            Some((Op::Select, &[test, a, b])) if is(b, !value) => [(test, true), (a, value)],
            Some((Op::Select, &[test, a, b])) if is(a, !value) => [(test, false), (b, value)],
            _ => return true,
        };
        parts.into_iter().all(|(part, value)| self.assume_within(facts, part, value, depth - 1))
    }

    /// Adds that `node` is neither poison nor undef. False if it plainly is one of them.
    pub(super) fn assume_defined(&mut self, facts: &mut Facts, node: Node) -> bool {
        let mut pending = vec![(Fact::Defined(node), DEPTH)];
        while let Some((fact, depth)) = pending.pop() {
            let is_defined = matches!(fact, Fact::Defined(_));
            if let Some(constant) = self.graph.as_const(fact.node()) {
                match constant.kind {
                    ConstKind::Poison => return false,
                    ConstKind::Undef if is_defined => return false,
                    _ => continue,
                }
            }
            if !facts.insert(&mut self.graph, fact) || depth == 0 {
                continue;
            }
            match &self.graph[fact.node()] {
                &Expression::Restricted(value, attrs) => {
                    pending.push((fact.about(value), depth - 1));
                    if is_defined && attrs.has(AttrWord::NonNull) {
                        facts.insert(&mut self.graph, Fact::NonNull(value));
                    }
                }
                Expression::Operation(it) => {
                    let is_kept = is_defined && keeps_values_apart(it);
                    let each = spreads_poison_from(it).iter().map(|&operand| {
                        if is_kept { Fact::Defined(operand) } else { Fact::NotPoison(operand) }
                    });
                    pending.extend(each.map(|it| (it, depth - 1)));
                }
                _ => {}
            }
        }
        true
    }

    /// Adds what follows from the code before accessing memory through `pointer`. False if it
    /// cannot.
    pub(super) fn assume_usable(&mut self, facts: &mut Facts, pointer: Node) -> bool {
        if !self.assume_defined(facts, pointer) {
            return false;
        } else if self.is_null_valid(self.graph.type_of(pointer)) {
            return true;
        }
        let mut next = Some(pointer);
        while let Some(pointer) = next {
            if let Some(constant) = self.graph.as_const(pointer) {
                return !constant.is_zero();
            } else if !facts.insert(&mut self.graph, Fact::NonNull(pointer)) {
                break;
            }
            let step = self.graph.as_offset(pointer);
            next = step.filter(|it| it.flags.contains(Flags::INBOUNDS)).map(|it| it.base);
        }
        true
    }

    pub(super) fn is_null_valid(&self, pointer: Type) -> bool {
        pointer.address_space() != Some(0) || self.step.null_is_valid()
    }

    /// Whether a fact follows from the others by their shape.
    pub(super) fn is_known(&mut self, facts: &Facts, fact: Fact) -> bool {
        match fact {
            _ if facts.all.contains(&fact) => true,
            Fact::Holds(condition, value) => self.decided(facts, condition) == Some(value),
            Fact::Defined(node) => self.is_defined(facts, node),
            Fact::NotPoison(node) => self.is_sound(facts, node, false, DEPTH),
            Fact::NonNull(node) => self.is_non_null(facts, node, DEPTH),
        }
    }

    pub(super) fn is_defined(&self, facts: &Facts, node: Node) -> bool {
        self.is_sound(facts, node, true, DEPTH)
    }

    /// Whether `node` is never poison, and if `is_strict` never undef either.
    fn is_sound(&self, facts: &Facts, node: Node, is_strict: bool, depth: usize) -> bool {
        let is_not_poison = facts.all.contains(&Fact::NotPoison(node));
        if facts.all.contains(&Fact::Defined(node))
            || facts.constants.contains_key(&node)
            || is_not_poison && !is_strict
        {
            return true;
        }
        let is_sound = |&it: &Node| depth > 0 && self.is_sound(facts, it, is_strict, depth - 1);
        match &self.graph[node] {
            Expression::Const(constant) => is_sound_constant(*constant, is_strict),
            Expression::Leaf(_, _, origin) => matches!(origin, Origin::Slot(_) | Origin::Frozen(_)),
            Expression::Restricted(value, _) => is_not_poison && is_sound(value),
            Expression::Operation(it) => {
                (is_not_poison || self.makes_no_poison(node, it))
                    && it.operands.iter().all(is_sound)
            }
        }
    }

    fn makes_no_poison(&self, node: Node, operation: &Operation) -> bool {
        use {BinaryOp::*, CastOp::*};
        if let Some((step, bytes)) = self.graph.as_constant_offset(node)
            && let Some((size, _)) = self.graph.extent_of(step.base)
        {
            return step.flags.is_empty() || u64::try_from(bytes).is_ok_and(|it| it <= size);
        }
        operation.flags.is_empty()
            && match operation.op {
                Op::Binary(Shl | LShr | AShr) => self
                    .graph
                    .as_int(operation.operands[1])
                    .is_some_and(|it| it.to_shift().is_some()),
                Op::Binary(Add | Sub | Mul | And | Or | Xor)
                | Op::Cast(Trunc | ZExt | SExt | PtrToInt) => true,
                Op::ICmp(_)
                | Op::FCmp(_)
                | Op::Select
                | Op::GetElementPtr(_)
                | Op::ExtractValue(_) => true,
                _ => false,
            }
    }

    fn is_non_null(&self, facts: &Facts, node: Node, depth: usize) -> bool {
        let is_non_null = |it| depth > 0 && self.is_non_null(facts, it, depth - 1);
        match &self.graph[node] {
            _ if facts.all.contains(&Fact::NonNull(node)) => true,
            Expression::Restricted(value, attrs) => {
                attrs.has(AttrWord::NonNull) || is_non_null(*value)
            }
            _ if self.is_null_valid(self.graph.type_of(node)) => false,
            Expression::Const(constant) => {
                matches!(constant.kind, ConstKind::Global(name) if is_ordinary_object(self.step.module, name))
            }
            Expression::Leaf(_, _, origin) => matches!(origin, Origin::Slot(_)),
            Expression::Operation(it) if it.op == Op::Select => {
                it.operands[1..].iter().all(|&it| is_non_null(it))
            }
            Expression::Operation(_) => self.graph.as_offset(node).is_some_and(|step| {
                let moves = self.graph.as_constant_offset(node).is_some_and(|it| it.1 != 0);
                (step.flags.contains(Flags::INBOUNDS) || step.flags.contains(Flags::NUW))
                    && (moves || is_non_null(step.base))
            }),
        }
    }

    /// The value of a condition that is defined, and plainly fixed.
    pub(super) fn decided(&mut self, facts: &Facts, condition: Node) -> Option<bool> {
        let simpler = self.simplified(facts, condition);
        Some(self.graph.as_int(simpler)?.is_one())
    }

    /// `node`, without what the facts settle at the top of its expression.
    pub(super) fn resolved(&mut self, facts: &Facts, mut node: Node) -> Node {
        loop {
            node = match self.graph[node] {
                _ if let Some(&constant) = facts.constants.get(&node) => return constant,
                Expression::Leaf(_, _, Origin::Frozen(value)) if self.is_defined(facts, value) => {
                    value
                }
                Expression::Operation(Operation {
                    op: Op::Select, flags, ref operands, ..
                }) if flags.is_empty() && self.graph.type_of(operands[0]) == Type::I1 => {
                    let operands = operands.clone();
                    match self.decided(facts, operands[0]) {
                        Some(holds) => operands[if holds { 1 } else { 2 }],
                        None => return node,
                    }
                }
                _ => return node,
            };
        }
    }

    /// `node`, without what the facts settle in the first few levels of its expression.
    pub(super) fn simplified(&mut self, facts: &Facts, node: Node) -> Node {
        self.simplified_within(facts, node, DEPTH)
    }

    fn simplified_within(&mut self, facts: &Facts, node: Node, depth: usize) -> Node {
        self.spend(1);
        let operation = match &self.graph[node] {
            _ if let Some(&constant) = facts.constants.get(&node) => return constant,
            _ if depth == 0 => return node,
            &Expression::Leaf(_, _, Origin::Frozen(value)) if self.is_defined(facts, value) => {
                return self.simplified_within(facts, value, depth - 1);
            }
            Expression::Operation(operation) => operation.clone(),
            _ => return node,
        };
        let operands: Nodes = operation
            .operands
            .iter()
            .map(|&it| self.simplified_within(facts, it, depth - 1))
            .collect();
        let node = match operands == operation.operands {
            true => node,
            false => self.graph.operation(operation.op, operation.ty, operation.flags, &operands),
        };
        let test = self.graph.as_not(node).unwrap_or(node);
        let is_never_null = tested_for_null(&self.graph, test).is_some_and(|it| {
            self.is_non_null(facts, it, DEPTH) && self.is_sound(facts, it, false, DEPTH)
        }) && self
            .graph
            .as_operation(test)
            .is_some_and(|it| it.flags.is_empty() && it.ty == Type::I1);
        match facts.constants.get(&test) {
            Some(&constant) if test == node => constant,
            Some(&constant) => self.graph.not(constant),
            None if is_never_null => self.graph.bool(test != node),
            None => node,
        }
    }
}

/// The operands that make all of the result poison if they are.
fn spreads_poison_from(operation: &Operation) -> &[Node] {
    match operation.op {
        _ if operation.ty.is_vector() => &[],
        Op::Cast(CastOp::BitCast) => &[],
        Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::GetElementPtr(_) => &operation.operands,
        Op::Select => &operation.operands[..1],
        _ => &[],
    }
}

/// Whether another value for any one operand gives another result, or poison.
fn keeps_values_apart(operation: &Operation) -> bool {
    use {BinaryOp::*, CastOp::*};
    matches!(operation.op, Op::Binary(Add | Sub | Xor) | Op::Cast(ZExt | SExt))
        || operation.op == Op::GetElementPtr(Type::I8) && operation.flags.contains(Flags::NUSW)
}

fn is_sound_constant(constant: Const, is_strict: bool) -> bool {
    match &constant.kind {
        ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Zero | ConstKind::Global(_) => true,
        ConstKind::Undef => !is_strict,
        ConstKind::Splat(lane) => is_sound_constant(*lane, is_strict),
        ConstKind::Aggregate(members) => members.iter().all(|&it| is_sound_constant(it, is_strict)),
        _ => false,
    }
}
