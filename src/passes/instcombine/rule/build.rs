//! From a match to the code that takes the root's place.
//!
//! The result is typed and worked out in full before anything is edited, so a rule whose result
//! makes no sense at the matched types does not apply, and never leaves invalid code.

use super::expr_value::{ExprValue, Predicate};
use super::{FlagTerm, InstTerm, Match, Opcode, Term};
use crate::body::{InstId, Place};
use crate::ir::{BinaryOp, CastOp, Const, Flags, Inst, Intrinsic, Ir, Module, Op, Type, Value};
use crate::passes::fold::Folder;
use crate::passes::new_call::{call, call_of, declared, mangled};
use crate::walk::Editor;

/// What an instruction is to become.
pub enum Plan {
    Existing(Value),
    New { op: Op, ty: Type, flags: Flags, operands: Vec<Plan> },
}

impl Plan {
    /// Replaces `root`. A new instruction takes over its line and its name.
    pub fn replace(self, root: InstId, edit: &mut Editor<Ir>) {
        match self.emit_operands(root, edit) {
            Emitted::Value(value) => {
                edit.replace_uses(root, value);
                edit.discard(root);
            }
            Emitted::Inst(new) => edit.modify(root, |inst| {
                *inst = Inst { name: inst.name, spelling: inst.spelling.take(), ..new };
            }),
        }
    }

    /// Inserts what the outermost instruction needs before `root`, but not that instruction.
    fn emit_operands(self, root: InstId, edit: &mut Editor<Ir>) -> Emitted {
        let (op, ty, flags, operands) = match self {
            Plan::Existing(value) => return Emitted::Value(value),
            Plan::New { op, ty, flags, operands } => (op, ty, flags, operands),
        };
        let operands = operands.into_iter().map(|plan| match plan.emit_operands(root, edit) {
            Emitted::Value(value) => value,
            Emitted::Inst(inst) => edit.insert(inst, Place::Before(root)).into(),
        });
        let inst = Inst { flags, ..Inst::new(op, ty, operands) };
        Emitted::Inst(inst.located_like(&edit.body()[root]))
    }

    fn constant(&self) -> Option<Const> {
        if let Plan::Existing(value) = self { value.constant() } else { None }
    }
}

enum Emitted {
    Value(Value),
    Inst(Inst),
}

impl Match<'_> {
    pub fn plan(&self, module: &Module, folder: Folder) -> Option<Plan> {
        let root_type = self.matcher.function()[self.root].ty;
        Builder { found: self, module, folder, root_type }.term(&self.rewrite.result, root_type)
    }
}

struct Builder<'a> {
    found: &'a Match<'a>,
    module: &'a Module,
    folder: Folder<'a>,
    /// Gives constants and type variables their number of lanes.
    root_type: Type,
}

impl Builder<'_> {
    fn term(&self, term: &Term, ty: Type) -> Option<Plan> {
        match term {
            Term::Expr(expr) => {
                let value = self.found.eval(expr)?.operand(ty, self.found.matcher.function())?;
                if value != self.found.root.into() { Some(Plan::Existing(value)) } else { None }
            }
            Term::Inst(inst) => self.inst(inst, ty),
        }
    }

    fn inst(&self, inst: &InstTerm, ty: Type) -> Option<Plan> {
        let (op, types) = self.signature(inst, ty)?;
        let operands = inst.operands.iter().zip(types).map(|(term, ty)| self.term(term, ty));
        let mut operands: Vec<Plan> = operands.collect::<Option<_>>()?;
        let constants: Option<Vec<Const>> = operands.iter().map(Plan::constant).collect();
        let fold = |constants: Vec<Const>| match inst.opcode {
            Opcode::Intrinsic(intrinsic) => self.folder.intrinsic(intrinsic, ty, &constants),
            _ => self.folder.apply(op, ty, &constants),
        };
        if let Some(folded) = constants.and_then(fold) {
            return Some(Plan::Existing(folded.into()));
        }
        // An offset that turns out to be 0 is not worth a step of its own.
        if op == Op::Binary(BinaryOp::Add) && operands[1].constant().is_some_and(Const::is_zero) {
            return operands.into_iter().next();
        }
        if let (Opcode::Intrinsic(intrinsic), Op::Call(site)) = (inst.opcode, op) {
            if has_immediate(intrinsic) {
                operands.last()?.constant()?.as_int()?;
            }
            operands.push(Plan::Existing(self.callee(intrinsic, ty, site.ty)?.into()));
        }
        let mut flags = inst.flags.iter().map(|term| self.flags(term)).collect();
        let takes_fast_math = match inst.opcode {
            Opcode::FCmp => true,
            Opcode::Cast(CastOp::UiToFp | CastOp::SiToFp) => self.module.dialect.llvm_23,
            _ => ty.float_kind().is_some(),
        };
        if !takes_fast_math {
            flags -= Flags::FAST;
        }
        Some(Plan::New { op, ty, flags, operands })
    }

    /// The operation that gives a `ty`, and the types of its operands, if there is one.
    fn signature(&self, inst: &InstTerm, ty: Type) -> Option<(Op, [Type; 3])> {
        let (is_int, is_float) = (ty.int_width().is_some(), ty.float_kind().is_some());
        match inst.opcode {
            Opcode::Binary(op) => {
                let fits = if op.is_float() { is_float } else { is_int };
                if fits { Some((Op::Binary(op), [ty; 3])) } else { None }
            }
            Opcode::FNeg => {
                if is_float {
                    Some((Op::FNeg, [ty; 3]))
                } else {
                    None
                }
            }
            Opcode::Freeze => Some((Op::Freeze, [ty; 3])),
            Opcode::Select => {
                let mask = ty.with_scalar(Type::I1);
                let condition = self.type_of(inst.operands.first()?).unwrap_or(mask);
                if [Type::I1, mask].contains(&condition) {
                    Some((Op::Select, [condition, ty, ty]))
                } else {
                    None
                }
            }
            Opcode::Cast(op) => {
                let from = self.type_of(inst.operands.first()?)?;
                if can_cast(op, from, ty) { Some((Op::Cast(op), [from; 3])) } else { None }
            }
            Opcode::ICmp | Opcode::FCmp => self.comparison(inst, ty),
            Opcode::Intrinsic(intrinsic) => {
                let types = [ty, if has_immediate(intrinsic) { Type::I1 } else { ty }, ty];
                let fits = if takes_floats(intrinsic) { is_float } else { is_int }
                    && (intrinsic != Intrinsic::Bswap || ty.int_width()?.is_multiple_of(16));
                if fits { Some((call(ty, &types[..inst.operands.len()]), types)) } else { None }
            }
        }
    }

    fn comparison(&self, inst: &InstTerm, ty: Type) -> Option<(Op, [Type; 3])> {
        let compared = inst.operands.iter().find_map(|operand| self.type_of(operand))?;
        let is_float = compared.float_kind().is_some();
        let op = match (inst.opcode, self.found.eval(inst.detail.as_ref()?)?.predicate()?) {
            (Opcode::FCmp, Predicate::Float(predicate)) if is_float => Op::FCmp(predicate),
            (Opcode::ICmp, Predicate::Int(predicate))
                if compared.int_width().or(compared.address_space()).is_some() =>
            {
                Op::ICmp(predicate)
            }
            _ => return None,
        };
        if ty != compared.with_scalar(Type::I1) {
            return None;
        }
        Some((op, [compared; 3]))
    }

    /// The type that a term has wherever it stands. A literal has none.
    fn type_of(&self, term: &Term) -> Option<Type> {
        let function = self.found.matcher.function();
        let of_expr = |expr| match self.found.eval(expr)? {
            ExprValue::Value(value) => Some(function.type_of(value)),
            expr_value => Some(self.root_type.with_scalar(expr_value.lane_type(function)?)),
        };
        let inst = match term {
            Term::Expr(expr) => return of_expr(expr),
            Term::Inst(inst) => inst,
        };
        let mut types = inst.operands.iter().map(|operand| self.type_of(operand));
        match inst.opcode {
            Opcode::Cast(_) => of_expr(inst.detail.as_ref()?),
            Opcode::ICmp | Opcode::FCmp => Some(types.flatten().next()?.with_scalar(Type::I1)),
            Opcode::Select => types.skip(1).flatten().next(),
            _ => types.find_map(|ty| ty),
        }
    }

    fn flags(&self, term: &FlagTerm) -> Flags {
        if term.condition.as_ref().is_some_and(|test| !self.found.passes(test)) {
            return Flags::empty();
        }
        let function = self.found.matcher.function();
        let present = term.kept_from.iter().map(|&slot| function[self.found.matched(slot)].flags);
        present.fold(term.flags, Flags::intersection)
    }

    /// The intrinsic at type `ty`. Writing the module out declares it if need be.
    fn callee(&self, intrinsic: Intrinsic, ty: Type, function_type: Type) -> Option<Const> {
        declared(self.module, &intrinsic_name(intrinsic, ty), function_type)
    }
}

/// A call of an intrinsic whose name ends in the types `overloads`.
pub fn intrinsic_call(
    module: &Module,
    intrinsic: Intrinsic,
    overloads: &[Type],
    result: Type,
    args: &[(Type, Value)],
) -> Option<Inst> {
    let (first, others) = overloads.split_first()?;
    let name = others
        .iter()
        .fold(intrinsic_name(intrinsic, *first), |name, &ty| name + "." + &mangled(ty));
    call_of(module, &name, result, args)
}

pub fn intrinsic_name(intrinsic: Intrinsic, ty: Type) -> String {
    format!("llvm.{}.{}", <&str>::from(intrinsic).replace('_', "."), mangled(ty))
}

/// Whether the last operand is a constant `i1`.
pub(super) fn has_immediate(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz)
}

pub(super) fn takes_floats(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Fabs | Sqrt | Floor | Ceil | Trunc | Round | Rint | Copysign)
        || matches!(
            intrinsic,
            Minnum | Maxnum | Minimum | Maximum | Fma | Fmuladd | Roundeven | Nearbyint
        )
}

/// Whether a rule may write this cast.
pub(super) fn can_cast(op: CastOp, from: Type, to: Type) -> bool {
    let is_fixed_number = |ty: Type| {
        (ty.int_width().is_some() || ty.float_kind().is_some())
            && ty.is_vector() == ty.lanes().is_some()
    };
    let is_allowed = match op {
        // Its width has to be the data layout's, which no rule can ask about.
        CastOp::PtrToAddr => false,
        CastOp::BitCast if from.address_space().and(to.address_space()).is_some() => {
            from.is_vector() == to.is_vector()
        }
        CastOp::BitCast => is_fixed_number(from) && is_fixed_number(to),
        _ => true,
    };
    is_allowed && op.check(from, to).is_ok()
}
