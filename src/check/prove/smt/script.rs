//! Terms as SMT-LIB text. Names count from zero in each script, so equal questions have equal texts.
//!
//! Terms are named with `let`. With `define-fun`, z3 can take minutes to read a question that it
//! answers in a blink, and its resource limit does not count that time.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::float::format_of;
use super::term::{Kind, Sort, Term, parts};
use crate::ir::{BinaryOp, Int, Signedness};

/// One question to a solver, with the name of each variable in it.
pub struct Script<'t> {
    pub text: String,
    /// The free variables and the other terms whose values are wanted, each with its name.
    pub vars: Vec<(Term<'t>, String)>,
}

#[derive(Default)]
struct Writer<'t> {
    names: FxHashMap<Term<'t>, String>,
    /// The terms that depend on a quantified variable.
    bound: FxHashSet<Term<'t>>,
    /// How many `let`s have to enclose a term's own.
    depths: FxHashMap<Term<'t>, usize>,
    declarations: IndexSet<String>,
    has_functions: bool,
    binders: String,
    /// The bindings outside the quantifier, and those under it.
    outer: Lets,
    inner: Lets,
    /// What has to hold outside the quantifier, for declared names to have their values.
    equations: String,
    /// What has to hold under the quantifier for bits and floats to agree.
    axioms: String,
    vars: Vec<(Term<'t>, String)>,
}

/// Nested `let`s, each with the bindings of one depth, since some solvers parse them by recursion.
#[derive(Default)]
struct Lets(BTreeMap<usize, String>);

impl Lets {
    fn around(&self, body: &str) -> String {
        let opening = String::from_iter(self.0.values().map(|it| format!("(let ({it})\n")));
        format!("{opening}{body}{}", ")".repeat(self.0.len()))
    }
}

impl<'t> Script<'t> {
    /// Asks whether `claim` can hold for all values of `quantified` at once. `None` if that takes
    /// more than `max_terms`.
    pub fn new(
        claim: Term<'t>,
        quantified: &[Term<'t>],
        wanted: &[Term<'t>],
        max_terms: usize,
    ) -> Option<Self> {
        let parts = parts(wanted.iter().copied().chain([claim]));
        if parts.len() > max_terms {
            return None;
        }
        let mut writer =
            Writer { bound: quantified.iter().copied().collect(), ..Writer::default() };
        parts.iter().for_each(|&term| writer.add(term));
        let is_computed = |it: &&Term| !matches!(it.kind(), Kind::Const(_) | Kind::Var(_));
        wanted.iter().filter(is_computed).for_each(|&term| writer.expose(term));
        let Writer { declarations, binders, outer, inner, equations, axioms, .. } = &writer;
        let mut body = writer.names[&claim].clone();
        if !binders.is_empty() {
            let inside = inner.around(&format!("(and true {body}{axioms})"));
            body = format!("(forall ({binders}) {inside})");
        }
        if !equations.is_empty() {
            body = format!("(and {body}{equations})");
        }
        let has_floats = parts.iter().any(|term| matches!(term.sort(), Sort::Float(_)));
        let logic = match (binders.is_empty(), !writer.has_functions, has_floats) {
            (true, true, false) => "QF_BV",
            (true, false, false) => "QF_UFBV",
            (true, true, true) => "QF_BVFP",
            (false, true, false) => "BV",
            _ => "ALL",
        };
        let declarations = String::from_iter(declarations.iter().map(String::as_str));
        let text = format!("(set-logic {logic})\n{declarations}(assert {})\n", outer.around(&body));
        Some(Script { text, vars: writer.vars })
    }
}

impl<'t> Writer<'t> {
    fn add(&mut self, term: Term<'t>) {
        let (mut name, sort) = (format!("t{}", self.names.len()), sort_name(term.sort()));
        if term.args().iter().any(|arg| self.bound.contains(arg)) {
            self.bound.insert(term);
        }
        match (term.kind(), self.bound.contains(&term)) {
            (Kind::Const(value), _) => name = literal(&value),
            (Kind::Var(_), true) => self.binders += &format!("({name} {sort})"),
            (Kind::Var(_), false) => {
                self.declare(&name, term.sort());
                self.vars.push((term, name.clone()));
            }
            (_, is_bound) => {
                let value = self.expression(term);
                let deepest = term.args().iter().filter_map(|it| self.depths.get(it)).max();
                let depth = deepest.map_or(0, |it| it + 1);
                self.depths.insert(term, depth);
                let lets = if is_bound { &mut self.inner } else { &mut self.outer };
                *lets.0.entry(depth).or_default() += &format!("({name} {value})");
            }
        }
        self.names.insert(term, name);
    }

    /// Returns whether the name is new.
    fn declare(&mut self, name: &str, sort: Sort) -> bool {
        self.declarations.insert(format!("(declare-const {name} {})\n", sort_name(sort)))
    }

    /// A model has no value for a name of a `let`, so this declares one that is equal to `term`.
    fn expose(&mut self, term: Term<'t>) {
        let name = format!("{}.value", self.names[&term]);
        if self.declare(&name, term.sort()) {
            self.equations += &format!(" (= {name} {})", self.names[&term]);
            self.vars.push((term, name));
        }
    }

    fn expression(&mut self, term: Term<'t>) -> String {
        use BinaryOp::{And, Or, Xor};
        let (args, width) = (term.args(), term.width());
        let plain = args.iter().map(|arg| &*self.names[arg]).collect::<Vec<_>>().join(" ");
        let bits = args.iter().map(|&arg| self.as_bits(arg)).collect::<Vec<_>>().join(" ");
        let head = match term.kind() {
            Kind::Const(_) | Kind::Var(_) => return plain,
            Kind::Not if width == 1 => return format!("(not {plain})"),
            Kind::Binary(op @ (And | Or | Xor)) if width == 1 => return format!("({op} {plain})"),
            Kind::Equal => return format!("(= {plain})"),
            Kind::Least => return format!("(ite (bvult {plain}) {plain})"),
            Kind::IfElse => return format!("(ite {plain})"),
            Kind::Less(Signedness::Signed) => return format!("(bvslt {bits})"),
            Kind::Less(Signedness::Unsigned) => return format!("(bvult {bits})"),
            Kind::Theory(head) => return format!("({head} {plain})"),
            Kind::Unpack => return unpack(term.sort(), &plain),
            Kind::Pack => return self.pack(term, args[0], args[1]),
            Kind::Opaque(name) => return self.apply(name, args[0], term.sort()),
            Kind::Not => "bvnot".to_owned(),
            Kind::Binary(op) => format!("bv{op}"),
            Kind::Concat => "concat".to_owned(),
            Kind::Extract(low) => format!("(_ extract {} {low})", low + width - 1),
            Kind::SignExtend => format!("(_ sign_extend {})", width - args[0].width()),
        };
        if width == 1 { format!("(= ({head} {bits}) #b1)") } else { format!("({head} {bits})") }
    }

    fn as_bits(&self, term: Term<'t>) -> String {
        let name = &self.names[&term];
        if term.width() == 1 { format!("(ite {name} #b1 #b0)") } else { name.clone() }
    }

    fn apply(&mut self, function: &str, arg: Term<'t>, result: Sort) -> String {
        let (from, to) = (sort_name(arg.sort()), sort_name(result));
        let function = format!("|{function} {from} {to}|");
        self.has_functions = true;
        self.declarations.insert(format!("(declare-fun {function} ({from}) {to})\n"));
        format!("({function} {})", self.names[&arg])
    }

    /// SMT-LIB converts bits to a float but not back, so the bits are whatever converts to it.
    fn pack(&mut self, term: Term<'t>, float: Term<'t>, nan: Term<'t>) -> String {
        let name = self.names[&float].clone();
        let agree = |bits: &str| format!("(= {} {name})", unpack(float.sort(), bits));
        let mut bits = format!("{name}.bits");
        if self.bound.contains(&float) {
            bits = self.apply("bits", float, term.sort());
            self.axioms += &agree(&bits);
        } else if self.declare(&bits, term.sort()) {
            self.equations += &agree(&bits);
        }
        format!("(ite (fp.isNaN {name}) {} {bits})", self.names[&nan])
    }
}

fn unpack(sort: Sort, bits: &str) -> String {
    format!("({} {bits})", sort_name(sort).replace("FloatingPoint", "to_fp"))
}

fn sort_name(sort: Sort) -> String {
    match sort {
        Sort::Bits(1) => "Bool".to_owned(),
        Sort::Bits(width) => format!("(_ BitVec {width})"),
        Sort::Float(kind) => format!("(_ FloatingPoint {})", format_of(kind)),
    }
}

fn literal(value: &Int) -> String {
    match value.width() {
        1 => value.to_string(),
        width => format!("(_ bv{} {width})", value.to_big(Signedness::Unsigned)),
    }
}

/// Reads a value from a model.
pub fn parse_literal(text: &str, width: u32) -> Option<Int> {
    let number = match text.split_at_checked(2)? {
        ("#b", digits) => BigInt::parse_bytes(digits.as_bytes(), 2)?,
        ("#x", digits) => BigInt::parse_bytes(digits.as_bytes(), 16)?,
        ("bv", digits) => digits.parse().ok()?,
        _ => u8::from(text.parse::<bool>().ok()?).into(),
    };
    Some(Int::from_big(width, number))
}
