//! Tiles for arithmetic, comparisons, casts and choices.

use super::code::{Code, Node, Yield, constant_of, is_small, width_of};
use crate::arch::riscv::Opcode::{self, *};
use crate::body::Var;
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, CastOp, IntPredicate, Intrinsic, Op, Value};
use crate::passes::codegen::instructions::physical;

/// The operator, its other operand, and its constant one, which may be the first if they commute.
fn with_constant(node: &Node) -> Option<(BinaryOp, Value, i64)> {
    let (Op::Binary(op), &[left, right]) = (node.op, node.operands) else { return None };
    match (constant_of(left), constant_of(right)) {
        (_, Some(constant)) => Some((op, left, constant)),
        (Some(constant), None) if op.is_commutative() => Some((op, right, constant)),
        _ => None,
    }
}

/// Applies the 32-bit opcode to values of that width, and otherwise the 64-bit one and a truncation.
fn wrapping(
    code: &mut Code,
    width: u32,
    [long, word]: [Opcode; 2],
    apply: impl FnOnce(&mut Code, Opcode) -> Var,
) -> Var {
    if width == 32 {
        return apply(code, word);
    }
    let result = apply(code, long);
    code.truncated(result, width)
}

pub fn with_immediate(code: &mut Code, node: &Node) -> Option<Yield> {
    let ((op, operand, constant), width) = (with_constant(node)?, width_of(node.ty));
    let constant = if op == BinaryOp::Sub { constant.checked_neg()? } else { constant };
    let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
    if !is_small(constant) || is_shift && !(1..i64::from(width)).contains(&constant) {
        return None;
    }
    let left = code.register(operand)?;
    let apply = |code: &mut Code, opcode| code.op_immediate(opcode, left, constant);
    Some(Yield::Value(match op {
        BinaryOp::Add | BinaryOp::Sub => wrapping(code, width, [Addi, Addiw], apply),
        BinaryOp::Shl => wrapping(code, width, [Slli, Slliw], apply),
        BinaryOp::And => apply(code, Andi),
        BinaryOp::Or => apply(code, Ori),
        BinaryOp::Xor => apply(code, Xori),
        BinaryOp::AShr => apply(code, Srai),
        BinaryOp::LShr if width == 64 => apply(code, Srli),
        BinaryOp::LShr if width == 32 => apply(code, Srliw),
        BinaryOp::LShr => {
            let high = code.op_immediate(Slli, left, 64 - width);
            code.op_immediate(Srli, high, i64::from(64 - width) + constant)
        }
        _ => return None,
    }))
}

pub fn multiply_by_shifting(code: &mut Code, node: &Node) -> Option<Yield> {
    let (BinaryOp::Mul, operand, factor @ 2..) = with_constant(node)? else { return None };
    if factor.count_ones() != 1 {
        return None;
    }
    let left = code.register(operand)?;
    let shift = |code: &mut Code, opcode| code.op_immediate(opcode, left, factor.trailing_zeros());
    Some(Yield::Value(wrapping(code, width_of(node.ty), [Slli, Slliw], shift)))
}

pub fn with_registers(code: &mut Code, node: &Node) -> Option<Yield> {
    let (Op::Binary(op), &[left, right]) = (node.op, node.operands) else { return None };
    let width = width_of(node.ty);
    // The 32-bit instructions ignore the upper bits, and the others need them to fit the operator.
    let mut operand = |value, needs_upper_bits: bool| match op {
        _ if width == 32 || !needs_upper_bits => code.register(value),
        BinaryOp::SDiv | BinaryOp::SRem => code.extended(value, Signed),
        _ => code.extended(value, Unsigned),
    };
    let left = operand(left, op.is_division() || op == BinaryOp::LShr)?;
    let right = operand(right, op.is_division())?;
    let apply = |code: &mut Code, opcode| code.op(opcode, left, right);
    let opcodes = match op {
        BinaryOp::And => return Some(Yield::Value(apply(code, And))),
        BinaryOp::Or => return Some(Yield::Value(apply(code, Or))),
        BinaryOp::Xor => return Some(Yield::Value(apply(code, Xor))),
        BinaryOp::AShr => return Some(Yield::Value(apply(code, Sra))),
        BinaryOp::Add => [Add, Addw],
        BinaryOp::Sub => [Sub, Subw],
        BinaryOp::Mul => [Mul, Mulw],
        BinaryOp::Shl => [Sll, Sllw],
        BinaryOp::LShr => [Srl, Srlw],
        BinaryOp::SDiv => [Div, Divw],
        BinaryOp::UDiv => [Divu, Divuw],
        BinaryOp::SRem => [Rem, Remw],
        BinaryOp::URem => [Remu, Remuw],
        _ => return None,
    };
    Some(Yield::Value(wrapping(code, width, opcodes, apply)))
}

/// The three questions that RISC-V can ask of two registers.
#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Equal,
    Less,
    Below,
}

/// A comparison in RISC-V's terms.
pub struct Comparison {
    pub test: Test,
    pub is_negated: bool,
    left: Value,
    right: Value,
}

impl Comparison {
    pub fn of(node: &Node) -> Option<Comparison> {
        use IntPredicate::*;
        let (Op::ICmp(predicate), &[a, b]) = (node.op, node.operands) else { return None };
        let test = match predicate.signedness() {
            None => Test::Equal,
            Some(Signed) => Test::Less,
            Some(Unsigned) => Test::Below,
        };
        let (left, right) =
            if matches!(predicate, Sgt | Ugt | Sle | Ule) { (b, a) } else { (a, b) };
        let is_negated = matches!(predicate, Ne | Sge | Uge | Sle | Ule);
        Some(Comparison { test, is_negated, left, right })
    }

    pub fn registers(&self, code: &mut Code) -> Option<(Var, Var)> {
        let mut register = |value| match self.test {
            Test::Less => code.extended(value, Signed),
            _ => code.register(value),
        };
        register(self.left).zip(register(self.right))
    }

    /// `answer` is 0 for equal values, or else 1 for a left one that is less.
    fn finish(&self, code: &mut Code, answer: Var) -> Yield {
        Yield::Value(match (self.test, self.is_negated) {
            (Test::Equal, false) => code.op_immediate(Sltiu, answer, 1),
            (Test::Equal, true) => code.op(Sltu, physical(0), answer),
            (_, false) => answer,
            (_, true) => code.op_immediate(Xori, answer, 1),
        })
    }
}

pub fn compare_with_immediate(code: &mut Code, node: &Node) -> Option<Yield> {
    let comparison = Comparison::of(node).filter(|it| code.width(it.left) > 1)?;
    let constant = constant_of(comparison.right).filter(|&it| is_small(it))?;
    let left = code.register(comparison.left)?;
    let answer = match comparison.test {
        Test::Equal if constant == 0 => left,
        Test::Equal => code.op_immediate(Xori, left, constant),
        Test::Less => code.op_immediate(Slti, left, constant),
        Test::Below => code.op_immediate(Sltiu, left, constant),
    };
    Some(comparison.finish(code, answer))
}

pub fn compare_registers(code: &mut Code, node: &Node) -> Option<Yield> {
    let comparison = Comparison::of(node)?;
    let (left, right) = comparison.registers(code)?;
    let opcode = match comparison.test {
        Test::Equal => Xor,
        Test::Less => Slt,
        Test::Below => Sltu,
    };
    let answer = code.op(opcode, left, right);
    Some(comparison.finish(code, answer))
}

/// A register always holds some one value, so `freeze` is a copy.
pub fn cast(code: &mut Code, node: &Node) -> Option<Yield> {
    let &[operand] = node.operands else { return None };
    let value = match node.op {
        Op::Freeze | Op::Cast(CastOp::BitCast) => code.register(operand)?,
        Op::Cast(CastOp::SExt) => code.extended(operand, Signed)?,
        Op::Cast(CastOp::ZExt | CastOp::IntToPtr) => code.extended(operand, Unsigned)?,
        Op::Cast(CastOp::Trunc | CastOp::PtrToInt | CastOp::PtrToAddr) => {
            let whole = code.register(operand)?;
            code.truncated(whole, width_of(node.ty))
        }
        _ => return None,
    };
    Some(Yield::Value(value))
}

/// A `select` without a branch: the bits in which the two values differ are flipped under a mask of
/// the condition.
fn masked_choice(code: &mut Code, condition: Var, if_true: Var, if_false: Var) -> Var {
    let mask = code.op(Sub, physical(0), condition);
    if if_false == physical(0) {
        return code.op(And, if_true, mask);
    }
    let difference = code.op(Xor, if_true, if_false);
    let flipped = code.op(And, difference, mask);
    code.op(Xor, if_false, flipped)
}

pub fn choose(code: &mut Code, node: &Node) -> Option<Yield> {
    let (Op::Select, &[condition, if_true, if_false]) = (node.op, node.operands) else {
        return None;
    };
    let [condition, if_true, if_false] = [condition, if_true, if_false].map(|it| code.register(it));
    Some(Yield::Value(masked_choice(code, condition?, if_true?, if_false?)))
}

pub fn intrinsic(code: &mut Code, node: &Node) -> Option<Yield> {
    use Intrinsic::*;
    let call = node.inst?;
    let value = match (call.intrinsic()?, call.args()) {
        (Expect | ExpectWithProbability, &[value, ..]) => code.register(value)?,
        (Abs, &[value, _]) => {
            let value = code.register(value)?;
            let sign = code.op_immediate(Srai, value, 63);
            let inverted = code.op(Xor, value, sign);
            wrapping(code, width_of(node.ty), [Sub, Subw], |code, it| code.op(it, inverted, sign))
        }
        (kind @ (Smin | Smax | Umin | Umax), &[a, b]) if width_of(node.ty) > 1 => {
            let (a, b) = (code.register(a)?, code.register(b)?);
            let is_less = code.op(if matches!(kind, Smin | Smax) { Slt } else { Sltu }, a, b);
            let (if_less, otherwise) = if matches!(kind, Smin | Umin) { (a, b) } else { (b, a) };
            masked_choice(code, is_less, if_less, otherwise)
        }
        _ => return None,
    };
    Some(Yield::Value(value))
}
