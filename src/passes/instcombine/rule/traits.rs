//! What a rule can tell apart, and so what has to vary among its instances.

use super::build::takes_floats;
use super::builtins::Sort;
use super::expr_value::Literal;
use super::{Condition, Expr, InstPattern, Opcode, Pattern, Rewrite, Slot, Term};
use crate::ir::{CastOp, Flags};

/// The widths, flags and other properties that a rule's outcome may depend on.
#[derive(Default)]
pub struct Traits {
    /// The integer types that the pattern names.
    pub(super) widths: Vec<u32>,
    /// The widths that a guard compares a width with, and the next wider of each.
    pub(super) guarded_widths: Vec<u32>,
    /// The flags that the result may take over from the pattern.
    pub(super) kept: Flags,
    /// The values that a guard asks an analysis about.
    pub(super) analysed: Vec<Slot>,
    pub has_floats: bool,
    /// Whether a constant variable is a float, of which only a few values are tried.
    pub has_float_constant: bool,
    pub(super) has_pointers: bool,
    pub(super) converts_floats: bool,
    /// Whether it may be true of scalars and false of vectors. Any other rule works lane by lane.
    pub sees_lanes: bool,
    // What the guards ask, that is never so in the plainest test case.
    pub(super) asks_constant: bool,
    pub(super) asks_same: bool,
    pub(super) asks_uses: bool,
    pub(super) asks_native: bool,
}

impl Traits {
    pub(super) fn of(rewrite: &Rewrite) -> Traits {
        let mut traits = Traits::default();
        traits.inst(&rewrite.pattern);
        traits.term(&rewrite.result);
        for condition in &rewrite.conditions {
            if let Condition::Guard { test, .. } = condition {
                traits.expr(test);
            }
        }
        traits
    }

    pub fn asks_analysis(&self) -> bool {
        !self.analysed.is_empty()
    }

    fn inst(&mut self, inst: &InstPattern) {
        use CastOp::*;
        self.opcode(inst.opcode);
        let is_float = has_float_operands(inst.opcode);
        self.has_floats |=
            is_float || matches!(inst.opcode, Opcode::Cast(UiToFp | SiToFp | BitCast));
        self.has_pointers |= matches!(inst.opcode, Opcode::Cast(PtrToInt | IntToPtr));
        self.has_float_constant |=
            is_float && inst.operands.iter().any(|it| matches!(it, Pattern::Constant(_)));
        inst.operands.iter().chain(&inst.detail).for_each(|it| self.pattern(it));
    }

    fn opcode(&mut self, opcode: Opcode) {
        self.converts_floats |= matches!(opcode, Opcode::Cast(CastOp::FpExt | CastOp::FpTrunc));
        self.sees_lanes |= opcode == Opcode::Cast(CastOp::BitCast);
    }

    fn pattern(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Width(width) => self.widths.push(*width),
            Pattern::Literal(Literal::Float(_)) => self.has_floats = true,
            Pattern::Typed(parts) => parts.iter().for_each(|it| self.pattern(it)),
            Pattern::Inst(inst) => self.inst(inst),
            _ => {}
        }
    }

    fn term(&mut self, term: &Term) {
        match term {
            Term::Expr(expr) => self.expr(expr),
            Term::Inst(inst) => {
                self.opcode(inst.opcode);
                inst.detail.iter().for_each(|it| self.expr(it));
                for flag in &inst.flags {
                    self.kept |=
                        if flag.kept_from.is_empty() { Flags::empty() } else { flag.flags };
                    flag.condition.iter().for_each(|it| self.expr(it));
                }
                inst.operands.iter().for_each(|it| self.term(it));
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        let Expr::Call(builtin, args) = expr else { return };
        if args.iter().any(|it| matches!(it, Expr::Call(inner, _) if inner.name == "width")) {
            for arg in args {
                if let &Expr::Literal(Literal::Number(width @ 2..=256)) = arg {
                    self.guarded_widths.extend([width as u32, width as u32 + 1]);
                }
            }
        }
        self.sees_lanes |= builtin.name == "is_vector";
        self.asks_constant |= builtin.name == "is_constant";
        self.asks_same |= builtin.name == "same_value";
        self.asks_uses |= builtin.name == "one_use";
        self.asks_native |= builtin.name == "is_native";
        let is_analysis = !matches!(builtin.name, "one_use" | "is_constant" | "same_value");
        for (arg, &sort) in args.iter().zip(builtin.params) {
            match arg {
                Expr::Slot(slot) if is_analysis && sort == Sort::Value => self.analysed.push(*slot),
                _ => self.expr(arg),
            }
        }
    }
}

pub(super) fn has_float_operands(opcode: Opcode) -> bool {
    use CastOp::*;
    match opcode {
        Opcode::Binary(op) => op.is_float(),
        Opcode::Cast(op) => matches!(op, FpExt | FpTrunc | FpToSi | FpToUi),
        Opcode::Intrinsic(intrinsic) => takes_floats(intrinsic),
        _ => matches!(opcode, Opcode::FCmp | Opcode::FNeg),
    }
}
