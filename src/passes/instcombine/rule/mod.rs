//! The rule language: a rewrite as pattern, guard, result and a sentence. See `docs/rules.md`.
//!
//! A [`Rewrite`] is plain data with its names resolved to slots. Matching one touches no string
//! and allocates nothing, and a failure says which part of the rule it was.

mod ask;
mod build;
mod builtins;
mod choices;
mod expr_value;
mod index;
mod instance;
mod lexer;
mod matcher;
mod near;
mod parse;
mod range;
mod rule_set;
mod test_case;
mod traits;

pub use build::{Plan, intrinsic_call, intrinsic_name};
pub use expr_value::Predicate;
pub use instance::{Family, Instance};
pub use matcher::{Match, Matcher, Miss};
pub use near::NearMiss;
pub use range::Range;
pub use rule_set::RuleSet;
pub use test_case::Lanes;

use builtins::Builtin;
use expr_value::Literal;

use crate::ir::{BinaryOp, CastOp, Flags, Intrinsic, Op};
use crate::walk::Rule;

/// How many variables and instructions one pattern may have.
const MAX_SLOTS: usize = 16;

/// Where a match keeps what one variable or instruction of the pattern stands for.
type Slot = usize;

/// One parsed rule.
pub struct Rewrite {
    pub rule: Rule,
    /// The pattern, result and guard, as written but on one line.
    pub text: String,
    pattern: InstPattern,
    /// How many instructions of the pattern may match with their operands exchanged.
    commutable: u32,
    /// What has to hold once the shape has matched.
    conditions: Vec<Condition>,
    result: Term,
    sentence: Vec<Phrase>,
    /// The name of each slot. An instruction that the rule does not name has an empty name.
    names: Vec<String>,
    /// Whether the result uses an instruction of the pattern as it is.
    keeps_matched: bool,
}

impl Rewrite {
    /// The sentence, with the variables left in.
    pub fn description(&self) -> String {
        self.sentence.iter().map(|phrase| &*phrase.text).collect()
    }
}

/// What rules are indexed by.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Opcode {
    Binary(BinaryOp),
    Cast(CastOp),
    ICmp,
    FCmp,
    FNeg,
    Select,
    Freeze,
    Intrinsic(Intrinsic),
}

impl Opcode {
    fn allowed_flags(self) -> Flags {
        match self {
            Opcode::Binary(op) => Flags::allowed_on(Op::Binary(op)),
            Opcode::Cast(op) => Flags::allowed_on(Op::Cast(op)),
            Opcode::ICmp => Flags::SAMESIGN,
            Opcode::FCmp | Opcode::FNeg | Opcode::Select | Opcode::Intrinsic(_) => Flags::FAST,
            Opcode::Freeze => Flags::empty(),
        }
    }

    /// Whether the first two operands may be exchanged. A comparison then swaps its predicate.
    pub fn commutes(self) -> bool {
        use Intrinsic::*;
        match self {
            Opcode::Binary(op) => op.is_commutative(),
            Opcode::Intrinsic(it) => matches!(it, Smax | Smin | Umax | Umin | SaddSat | UaddSat),
            opcode => matches!(opcode, Opcode::ICmp | Opcode::FCmp),
        }
    }
}

struct InstPattern {
    slot: Slot,
    opcode: Opcode,
    commutes: bool,
    /// A comparison's predicate, or the type that a cast goes to.
    detail: Option<Pattern>,
    operands: Vec<Pattern>,
}

enum Pattern {
    /// The first mention of a value, predicate or type variable.
    Any(Slot),
    /// The first mention of a constant variable.
    Constant(Slot),
    /// A later mention of any variable.
    Same(Slot),
    Literal(Literal),
    Predicate(Predicate),
    /// An integer type such as `i1`, which stands for vectors of it too.
    Width(u32),
    /// A type, and a value of that type.
    Typed(Box<[Pattern; 2]>),
    Inst(Box<InstPattern>),
}

enum Condition {
    Flags(Slot, Flags),
    OneUse(Slot),
    Guard { test: Expr, text: String },
}

/// Something that is worked out when the rule matches, and leaves no instruction behind.
enum Expr {
    Slot(Slot),
    Literal(Literal),
    Predicate(Predicate),
    Width(u32),
    Call(&'static Builtin, Vec<Expr>),
}

/// A result, or an operand of one.
enum Term {
    Expr(Expr),
    Inst(Box<InstTerm>),
}

struct InstTerm {
    opcode: Opcode,
    flags: Vec<FlagTerm>,
    detail: Option<Expr>,
    operands: Vec<Term>,
}

struct FlagTerm {
    flags: Flags,
    /// The instructions of the pattern that must all have a flag for the result to get it.
    kept_from: Vec<Slot>,
    condition: Option<Expr>,
}

/// Part of a sentence: plain words, or an expression to fill in.
struct Phrase {
    text: String,
    value: Option<Expr>,
}
