//! The expressions that both sides compute. Equal expressions are one node.
//!
//! Every rewrite here is exact: it keeps when a value is poison, and how often it uses what may be
//! undef. So it is right for either side.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::check::prove::smt;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{
    Attrs, BinaryOp, CastOp, Const, ConstKind, Flags, Int, IntPredicate, Module, Op, Type,
};

/// A symbolic value, by its index in the [`Graph`]. It comes after all that it is made of.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Node(u32);

/// The operands of one operation.
pub type Nodes = SmallVec<[Node; 3]>;

/// What a node stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Expression {
    Const(Const),
    /// The number keeps one leaf apart from another.
    Leaf(usize, Type, Origin),
    Operation(Operation),
    /// The value, or poison where it breaks one of these attributes.
    Restricted(Node, Attrs),
}

/// An operation without effects. The last operand of a call is its intrinsic.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub operands: Nodes,
}

/// What is known of a leaf on any path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    Unknown,
    /// An argument, or what was in memory on entry.
    Caller {
        is_unaliased: bool,
        /// The least size and alignment of what it points to, if it is `dereferenceable`.
        extent: Option<(u64, u64)>,
    },
    Slot(Slot),
    /// A `freeze` of this value.
    Frozen(Node),
}

/// A stack slot of the code before, which the code after shares unless it is erased.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot {
    pub size: u64,
    pub align: u64,
    /// Whether only pointers that are plainly based on it can reach it.
    pub is_private: bool,
    pub is_erased: bool,
    /// Whether it can be read from the start, rather than once its lifetime has started.
    pub is_always_live: bool,
}

/// All the nodes of one proof. Its pointer types have no pointees.
pub struct Graph<'a> {
    pub module: &'a Module,
    nodes: IndexSet<Expression, FxBuildHasher>,
}

/// Replacements for some nodes, and what has been made of others with them.
pub type Substitution = FxHashMap<Node, Node>;

impl std::ops::Index<Node> for Graph<'_> {
    type Output = Expression;

    fn index(&self, node: Node) -> &Expression {
        &self.nodes[node.0 as usize]
    }
}

impl<'a> Graph<'a> {
    pub fn new(module: &'a Module) -> Self {
        Graph { module, nodes: IndexSet::default() }
    }

    fn add(&mut self, expression: Expression) -> Node {
        Node(self.nodes.insert_full(expression).0 as u32)
    }

    /// No node that exists now is this late.
    pub fn next_node(&self) -> Node {
        Node(self.nodes.len() as u32)
    }

    pub fn leaf(&mut self, ty: Type, origin: Origin) -> Node {
        self.add(Expression::Leaf(self.nodes.len(), ty.without_pointees(), origin))
    }

    pub fn constant(&mut self, constant: Const) -> Node {
        match &constant.kind {
            ConstKind::Expr(expr) if expr.in_range.is_none() && !can_trap_or_choose(expr.op) => {
                let operands: Nodes = expr.operands.iter().map(|&it| self.constant(it)).collect();
                self.operation(expr.op, constant.ty, expr.flags, &operands)
            }
            kind if constant.ty.is_pointer() && constant.ty != constant.ty.without_pointees() => {
                self.add(Expression::Const(Const::of(constant.ty.without_pointees(), kind.clone())))
            }
            _ => self.add(Expression::Const(constant)),
        }
    }

    pub fn int(&mut self, value: Int) -> Node {
        self.add(Expression::Const(Const::int(value)))
    }

    pub fn bool(&mut self, value: bool) -> Node {
        self.int(Int::bool(value))
    }

    pub fn restricted(&mut self, value: Node, attrs: Attrs) -> Node {
        if attrs.list().is_empty() { value } else { self.add(Expression::Restricted(value, attrs)) }
    }

    pub fn type_of(&self, node: Node) -> Type {
        match self[node] {
            Expression::Const(constant) => constant.ty,
            Expression::Leaf(_, ty, _) | Expression::Operation(Operation { ty, .. }) => ty,
            Expression::Restricted(value, _) => self.type_of(value),
        }
    }

    pub fn as_const(&self, node: Node) -> Option<Const> {
        if let Expression::Const(constant) = self[node] { Some(constant) } else { None }
    }

    pub fn as_int(&self, node: Node) -> Option<&'static Int> {
        self.as_const(node)?.as_int()
    }

    pub fn as_operation(&self, node: Node) -> Option<&Operation> {
        if let Expression::Operation(operation) = &self[node] { Some(operation) } else { None }
    }

    pub fn origin(&self, node: Node) -> Option<Origin> {
        if let Expression::Leaf(_, _, origin) = self[node] { Some(origin) } else { None }
    }

    pub fn as_slot(&self, node: Node) -> Option<Slot> {
        if let Some(Origin::Slot(slot)) = self.origin(node) { Some(slot) } else { None }
    }

    /// The condition of which `node` is the opposite.
    pub fn as_not(&self, node: Node) -> Option<Node> {
        let it = self.as_operation(node)?;
        let is_xor = it.op == Op::Binary(BinaryOp::Xor) && it.ty == Type::I1;
        if is_xor && self.as_int(it.operands[1])?.is_one() { Some(it.operands[0]) } else { None }
    }

    pub fn not(&mut self, condition: Node) -> Node {
        let one = self.bool(true);
        self.operation(Op::Binary(BinaryOp::Xor), Type::I1, Flags::empty(), &[condition, one])
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Node, b: Node) -> Node {
        self.operation(Op::ICmp(predicate), Type::I1, Flags::empty(), &[a, b])
    }

    pub fn equals(&mut self, a: Node, b: Int) -> Node {
        let b = self.int(b);
        self.compare(IntPredicate::Eq, a, b)
    }

    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        self.operation(
            Op::Select,
            self.type_of(then),
            Flags::empty(),
            &[condition, then, otherwise],
        )
    }

    pub fn cast(&mut self, op: CastOp, value: Node, ty: Type) -> Node {
        self.operation(Op::Cast(op), ty, Flags::empty(), &[value])
    }

    pub fn operation(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Node]) -> Node {
        let operation =
            Operation { op, ty: ty.without_pointees(), flags, operands: operands.into() };
        self.rewritten(&operation).unwrap_or_else(|| self.verbatim(operation))
    }

    pub fn verbatim(&mut self, operation: Operation) -> Node {
        self.add(Expression::Operation(operation))
    }

    /// Whether `part` is in the expression of `node`.
    pub fn mentions(&self, node: Node, part: Node) -> bool {
        let (mut pending, mut seen) = (vec![node], FxHashSet::default());
        while let Some(node) = pending.pop() {
            match &self[node] {
                _ if node == part => return true,
                _ if node < part || !seen.insert(node) => {}
                Expression::Operation(it) => pending.extend(&it.operands),
                Expression::Restricted(value, _) => pending.push(*value),
                _ => {}
            }
        }
        false
    }

    /// `node` with replacements, down to `depth`. No node before `first` has or holds one.
    pub fn substitute(
        &mut self,
        node: Node,
        replacements: &mut Substitution,
        first: Node,
        depth: usize,
    ) -> Node {
        if node < first {
            return node;
        } else if let Some(&known) = replacements.get(&node) {
            return known;
        }
        let Some(depth) = depth.checked_sub(1) else { return node };
        let result = match self[node].clone() {
            Expression::Operation(Operation { op, ty, flags, operands }) => {
                let new: Nodes = operands
                    .iter()
                    .map(|&it| self.substitute(it, replacements, first, depth))
                    .collect();
                if new == operands { node } else { self.operation(op, ty, flags, &new) }
            }
            Expression::Restricted(value, attrs) => {
                let value = self.substitute(value, replacements, first, depth);
                self.restricted(value, attrs)
            }
            _ => return node,
        };
        replacements.insert(node, result);
        result
    }

    fn rewritten(&mut self, operation: &Operation) -> Option<Node> {
        let &Operation { op, ty, flags, ref operands } = operation;
        if let Some(ints) =
            operands.iter().map(|&it| self.as_int(it)).collect::<Option<SmallVec<[_; 3]>>>()
            && let Some(constant) = smt::fold(op, flags, ty, &ints)
        {
            return Some(self.constant(constant));
        }
        match (op, &operands[..]) {
            (Op::GetElementPtr(source), _) => self.as_steps(source, operation),
            (Op::Cast(CastOp::BitCast), &[value]) if self.type_of(value) == ty => Some(value),
            _ if ty.is_vector() => None,
            (Op::Binary(op), &[a, b]) => self.binary(op, ty, flags, a, b),
            (Op::Cast(op), &[value]) => self.cast_of_cast(op, ty, flags, value),
            (Op::ICmp(predicate), &[a, b]) => self.comparison(predicate, flags, a, b),
            (Op::Select, &[condition, then, otherwise]) if flags.is_empty() => {
                let arms =
                    [then, otherwise].map(|it| if ty == Type::I1 { self.as_int(it) } else { None });
                match (self.as_int(condition), self.as_not(condition), arms) {
                    (Some(known), ..) => Some(if known.is_one() { then } else { otherwise }),
                    (_, Some(opposite), _) => Some(self.select(opposite, otherwise, then)),
                    (_, _, [Some(a), Some(b)]) if a != b => {
                        Some(if a.is_one() { condition } else { self.not(condition) })
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Operands that commute go oldest first, and a constant last.
    fn are_out_of_order(&self, a: Node, b: Node) -> bool {
        (self.as_const(a).is_some(), a) > (self.as_const(b).is_some(), b)
    }

    fn binary(&mut self, op: BinaryOp, ty: Type, flags: Flags, a: Node, b: Node) -> Option<Node> {
        use BinaryOp::*;
        if op.is_commutative() && self.are_out_of_order(a, b) {
            return Some(self.operation(Op::Binary(op), ty, flags, &[b, a]));
        }
        let value = self.as_int(b)?;
        let is_least = *value == Int::min(value.width(), Signed);
        let (op, value) = match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if value.is_zero() => return Some(a),
            And if value.is_all_ones() => return Some(a),
            Xor if ty == Type::I1 => return self.as_not(a),
            Sub if !is_least && !flags.contains(Flags::NUW) => (Add, -value),
            Mul if !is_least && value.is_power_of_two() => {
                (Shl, Int::new(value.width(), value.trailing_zeros().into()))
            }
            _ => return None,
        };
        let b = self.int(value);
        Some(self.operation(Op::Binary(op), ty, flags, &[a, b]))
    }

    fn cast_of_cast(&mut self, op: CastOp, ty: Type, flags: Flags, value: Node) -> Option<Node> {
        use CastOp::*;
        let inner = self.as_operation(value)?;
        let (Op::Cast(first), inner_flags, &[source]) =
            (inner.op, inner.flags, &inner.operands[..])
        else {
            return None;
        };
        match (first, op) {
            (ZExt, ZExt | SExt) | (SExt, SExt) => {
                Some(self.operation(Op::Cast(first), ty, inner_flags, &[source]))
            }
            (ZExt | SExt, Trunc)
                if (flags | inner_flags).is_empty() && self.type_of(source) == ty =>
            {
                Some(source)
            }
            _ => None,
        }
    }

    /// Leaves only `eq`, `ult` and `slt`, with a constant on the right where it can.
    fn comparison(
        &mut self,
        predicate: IntPredicate,
        flags: Flags,
        a: Node,
        b: Node,
    ) -> Option<Node> {
        use IntPredicate::*;
        let compare = |this: &mut Self, predicate, a, b| {
            this.operation(Op::ICmp(predicate), Type::I1, flags, &[a, b])
        };
        match predicate {
            Ne | Uge | Sge | Ule | Sle => {
                let opposite = compare(self, predicate.inverse(), a, b);
                Some(self.not(opposite))
            }
            Ugt | Sgt => Some(compare(self, predicate.swapped(), b, a)),
            Eq if self.are_out_of_order(a, b) => Some(compare(self, Eq, b, a)),
            _ if !flags.is_empty() => None,
            Ult | Slt => {
                let most = Int::max(self.as_int(a)?.width(), predicate.signedness()?);
                let bound =
                    self.as_int(a).filter(|it| **it != most && self.as_const(b).is_none())?;
                let bound = self.int(bound + &Int::one(bound.width()));
                Some(compare(self, predicate.inverse(), b, bound))
            }
            Eq => self.narrowed_equality(a, self.as_int(b)?),
        }
    }

    fn narrowed_equality(&mut self, a: Node, value: &Int) -> Option<Node> {
        if value.width() == 1 {
            return Some(if value.is_one() { a } else { self.not(a) });
        }
        let cast = self.as_operation(a).filter(|it| it.flags.is_empty())?;
        let sign = match cast.op {
            Op::Cast(CastOp::ZExt) => Unsigned,
            Op::Cast(CastOp::SExt) => Signed,
            _ => return None,
        };
        let source = cast.operands[0];
        let narrow = value.resize(self.type_of(source).int_width()?, sign);
        if narrow.resize(value.width(), sign) == *value {
            Some(self.equals(source, narrow))
        } else {
            None
        }
    }
}

/// Old releases have constant expressions that divide, or that compute with floats.
fn can_trap_or_choose(op: Op) -> bool {
    matches!(op, Op::Binary(it) if it.is_division() || it.is_float())
        || matches!(op, Op::Cast(CastOp::FpExt | CastOp::FpTrunc))
}
