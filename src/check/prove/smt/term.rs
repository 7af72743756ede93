//! The terms of a query. Equal terms are one term, and [`super::simplify`] builds them all.
//!
//! A truth value is a term of one bit, so `i1` needs no conversions until a script is written.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Sub};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::simplify::simplified;
use crate::body::Symbol;
use crate::ir::{BinaryOp, FloatKind, Int, IntPredicate, Signedness};

/// The type of a term.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sort {
    Bits(u32),
    Float(FloatKind),
}

/// The operation at the root of a term.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Const(Int),
    Var(usize),
    Not,
    /// An integer operation, as SMT-LIB defines it for all operands.
    Binary(BinaryOp),
    /// The lesser, without sign.
    Least,
    Equal,
    Less(Signedness),
    IfElse,
    /// The high bits, then the low.
    Concat,
    /// From this bit up.
    Extract(u32),
    SignExtend,
    /// The float that has these bits.
    Unpack,
    /// The bits of a float, and the bits to use if it is a NaN, since SMT-LIB has only one.
    Pack,
    /// An operation of the theory of floats, by its spelling.
    Theory(Symbol),
    /// A function of which nothing is known.
    Opaque(&'static str),
}

#[derive(PartialEq, Eq, Hash)]
struct Node {
    kind: Kind,
    sort: Sort,
    args: SmallVec<[usize; 3]>,
}

/// The table that interns all the terms of one proof. A term comes after its arguments, so no walk
/// over terms has to recurse.
#[derive(Default)]
pub struct Terms(RefCell<IndexSet<Node, FxBuildHasher>>);

/// An expression for the solver, which is known by its place in the table of terms.
#[derive(Clone, Copy)]
pub struct Term<'t> {
    pub terms: &'t Terms,
    pub id: usize,
}

impl Terms {
    pub fn count(&self) -> usize {
        self.0.borrow().len()
    }

    pub fn make<'t>(&'t self, kind: Kind, sort: Sort, args: &[Term<'t>]) -> Term<'t> {
        simplified(&kind, sort, args).unwrap_or_else(|| {
            let node = Node { kind, sort, args: args.iter().map(|arg| arg.id).collect() };
            Term { terms: self, id: self.0.borrow_mut().insert_full(node).0 }
        })
    }

    pub fn int(&self, value: Int) -> Term<'_> {
        let sort = Sort::Bits(value.width());
        self.make(Kind::Const(value), sort, &[])
    }

    pub fn number(&self, width: u32, value: impl Into<u128>) -> Term<'_> {
        self.int(Int::new(width, value.into()))
    }

    pub fn bool(&self, value: bool) -> Term<'_> {
        self.number(1, value)
    }

    pub fn var(&self, width: u32) -> Term<'_> {
        self.make(Kind::Var(self.count()), Sort::Bits(width), &[])
    }

    pub fn any<'t>(&'t self, terms: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        terms.into_iter().fold(self.bool(false), BitOr::bitor)
    }

    pub fn all<'t>(&'t self, terms: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        terms.into_iter().fold(self.bool(true), BitAnd::bitand)
    }
}

/// The roots and all that they are made of, oldest first.
pub fn parts<'t>(roots: impl IntoIterator<Item = Term<'t>>) -> Vec<Term<'t>> {
    reach(roots, |_| true)
}

fn reach<'t>(
    roots: impl IntoIterator<Item = Term<'t>>,
    enters: impl Fn(Term<'t>) -> bool,
) -> Vec<Term<'t>> {
    let (mut pending, mut seen) = (Vec::from_iter(roots), FxHashSet::default());
    let mut found = Vec::new();
    while let Some(term) = pending.pop() {
        if seen.insert(term.id) {
            found.push(term);
            if enters(term) {
                pending.extend(term.args());
            }
        }
    }
    found.sort_unstable_by_key(|term| term.id);
    found
}

/// `roots` with a replacement for each of `vars`, which is asked for only if the variable occurs.
pub fn substitute<'t>(
    roots: &[Term<'t>],
    vars: &[Term<'t>],
    mut replacement: impl FnMut(Term<'t>) -> Term<'t>,
) -> Vec<Term<'t>> {
    let vars: FxHashSet<usize> = vars.iter().map(|var| var.id).collect();
    let Some(&oldest) = vars.iter().min() else { return roots.to_vec() };
    let mut changed = FxHashMap::<usize, Term>::default();
    for term in reach(roots.iter().copied(), |term| term.id > oldest) {
        let mut args = term.args();
        if vars.contains(&term.id) {
            changed.insert(term.id, replacement(term));
        } else if args.iter().any(|arg| changed.contains_key(&arg.id)) {
            args.iter_mut().for_each(|arg| *arg = *changed.get(&arg.id).unwrap_or(arg));
            changed.insert(term.id, term.terms.make(term.kind(), term.sort(), &args));
        }
    }
    roots.iter().map(|root| *changed.get(&root.id).unwrap_or(root)).collect()
}

impl<'t> Term<'t> {
    pub fn kind(self) -> Kind {
        self.terms.0.borrow()[self.id].kind.clone()
    }

    pub fn sort(self) -> Sort {
        self.terms.0.borrow()[self.id].sort
    }

    pub fn args(self) -> SmallVec<[Term<'t>; 3]> {
        self.terms.0.borrow()[self.id].args.iter().map(|&id| Term { id, ..self }).collect()
    }

    pub fn width(self) -> u32 {
        match self.sort() {
            Sort::Bits(width) => width,
            Sort::Float(kind) => kind.width(),
        }
    }

    pub fn constant(self) -> Option<Int> {
        if let Kind::Const(value) = self.kind() { Some(value) } else { None }
    }

    pub fn is_false(self) -> bool {
        self.constant().is_some_and(|value| value.is_zero())
    }

    /// A constant as wide as this term.
    pub fn like(self, value: impl Into<u128>) -> Self {
        self.terms.number(self.width(), value)
    }

    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        self.terms.make(Kind::Binary(op), self.sort(), &[self, other])
    }

    pub fn equals(self, other: Self) -> Self {
        self.terms.make(Kind::Equal, Sort::Bits(1), &[self, other])
    }

    pub fn is_zero(self) -> Self {
        self.equals(self.like(0u8))
    }

    pub fn less(self, other: Self, sign: Signedness) -> Self {
        self.terms.make(Kind::Less(sign), Sort::Bits(1), &[self, other])
    }

    pub fn below(self, other: Self) -> Self {
        self.less(other, Signedness::Unsigned)
    }

    pub fn compare(self, predicate: IntPredicate, other: Self) -> Self {
        use IntPredicate::*;
        let sign = predicate.signedness().unwrap_or(Signedness::Unsigned);
        match predicate {
            Eq => self.equals(other),
            Ne => !self.equals(other),
            Ult | Slt => self.less(other, sign),
            Ugt | Sgt => other.less(self, sign),
            Uge | Sge => !self.less(other, sign),
            Ule | Sle => !other.less(self, sign),
        }
    }

    pub fn if_else(self, then: Self, otherwise: Self) -> Self {
        self.terms.make(Kind::IfElse, then.sort(), &[self, then, otherwise])
    }

    pub fn concat(self, low: Self) -> Self {
        self.terms.make(Kind::Concat, Sort::Bits(self.width() + low.width()), &[self, low])
    }

    pub fn extract(self, low: u32, width: u32) -> Self {
        self.terms.make(Kind::Extract(low), Sort::Bits(width), &[self])
    }

    pub fn sign_bit(self) -> Self {
        self.extract(self.width() - 1, 1)
    }

    /// Truncates, or extends as `sign` says.
    pub fn resize(self, width: u32, sign: Signedness) -> Self {
        match sign {
            _ if width <= self.width() => self.extract(0, width),
            Signedness::Signed => self.terms.make(Kind::SignExtend, Sort::Bits(width), &[self]),
            Signedness::Unsigned => self.terms.number(width - self.width(), 0u8).concat(self),
        }
    }

    /// The option that this term counts to, or else `last`.
    pub fn index(self, options: &[Self], last: Self) -> Self {
        let numbered = options.iter().enumerate().rev();
        numbered.fold(last, |rest, (at, &it)| self.equals(self.like(at as u64)).if_else(it, rest))
    }

    /// `self & !excuse`, which is plainly false if `excuse` lists all the cases that `self` does.
    pub fn unless(self, excuse: Self) -> Self {
        self.terms.any(self.cases_beyond(excuse)) & !excuse
    }

    /// The alternatives of this disjunction that are not among those of `excuse`.
    pub fn cases_beyond(self, excuse: Self) -> Vec<Self> {
        let is_or = |term: Self| term.kind() == Kind::Binary(BinaryOp::Or);
        let excused: FxHashSet<_> = reach([excuse], is_or).iter().map(|it| it.id).collect();
        let cases = reach([self], |term| is_or(term) && !excused.contains(&term.id));
        cases.into_iter().filter(|&case| !is_or(case) && !excused.contains(&case.id)).collect()
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.terms.make(Kind::Not, self.sort(), &[self])
    }
}

macro_rules! operators {
    ($($operator:ident :: $method:ident = $op:ident;)*) => {$(
        impl $operator for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! {
    Add::add = Add;
    Sub::sub = Sub;
    Mul::mul = Mul;
    BitAnd::bitand = And;
    BitOr::bitor = Or;
    BitXor::bitxor = Xor;
}
