//! What an instruction does, as far as that decides whether a slice may hold it.

use crate::check::claim::Step;
use crate::check::semantics::{self, FloatMode, meaningful, promises_no_more};
use crate::ir::{Attr, AttrKind, AttrWord, Attrs, CastOp, Flags, Inst, Intrinsic, Module, Op};

impl Step<'_> {
    /// Whether the result depends on the operands alone, and nothing else happens but perhaps
    /// undefined behaviour.
    pub fn is_pure(&self, inst: &Inst) -> bool {
        use Op::*;
        let computes = match inst.op {
            Binary(_) | FNeg | Cast(_) | ICmp(_) | FCmp(_) | Select | Freeze => true,
            GetElementPtr(_) | ExtractElement | InsertElement | ShuffleVector => true,
            ExtractValue(_) | InsertValue(_) => true,
            Call(site) => {
                site.bundles.is_empty()
                    && inst.intrinsic().is_some_and(is_arithmetic)
                    && semantics::of_inst(self.module, inst)
                        .iter()
                        .all(|it| !it.meaning.must_stay())
            }
            _ => false,
        };
        computes && meaningful(inst).next().is_none() && !self.depends_on_float_mode(inst)
    }

    /// A slice runs in the default floating-point environment.
    fn depends_on_float_mode(&self, inst: &Inst) -> bool {
        let params =
            inst.op.call_site().and_then(|it| it.ty.signature()).map_or(&[][..], |it| it.1);
        let is_on_floats = params.iter().chain([&inst.ty]).any(|it| it.float_kind().is_some())
            || matches!(inst.op, Op::FCmp(_) | Op::Cast(CastOp::FpToSi | CastOp::FpToUi));
        is_on_floats && !FloatMode::of(self.module, self.before.header().attrs).is_default()
    }

    pub fn null_is_valid(&self) -> bool {
        self.module.has(self.before.header().attrs, AttrWord::NullPointerIsValid)
    }
}

fn is_arithmetic(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    intrinsic.memory_effects().is_empty()
        && !matches!(intrinsic, Objectsize | IsConstant | ThreadlocalAddress | Donothing)
}

/// Whether some operands make a pure instruction undefined behaviour.
pub fn may_trap(module: &Module, inst: &Inst) -> bool {
    let insists = |attrs: Attrs| {
        module.expand(attrs).any(|kind| {
            matches!(kind, AttrKind::Word(AttrWord::NoUndef | AttrWord::NoReturn))
                || matches!(kind, AttrKind::Dereferenceable(_) | AttrKind::DereferenceableOrNull(_))
        })
    };
    match inst.op {
        Op::Binary(op) => op.is_division(),
        Op::Call(site) => {
            let declared = module.callee(inst).into_iter().flat_map(|callee| {
                callee.params.iter().map(|it| it.attrs).chain([callee.result_attrs, callee.attrs])
            });
            let written = site.arg_attrs.iter().copied().chain([site.result_attrs, site.attrs]);
            written.chain(declared).any(insists)
        }
        _ => false,
    }
}

/// Whether a pure instruction may give different results on the same operands, and all its users
/// then see the same one: `freeze`, the bits of a NaN, the sign of a zero under `nsz`.
pub fn chooses(inst: &Inst) -> bool {
    let makes_nans = match inst.op {
        Op::Binary(op) => op.is_float(),
        Op::Cast(op) => matches!(op, CastOp::FpTrunc | CastOp::FpExt),
        Op::Call(_) => {
            inst.ty.float_kind().is_some()
                && !matches!(inst.intrinsic(), Some(Intrinsic::Fabs | Intrinsic::Copysign))
        }
        _ => false,
    };
    let is_loose = inst.flags.intersects(Flags::FAST - Flags::NNAN - Flags::NINF);
    inst.op == Op::Freeze || makes_nans || is_loose
}

/// Whether two instructions are the same apart from their operands, and from flags and metadata
/// that `new` has lost.
pub fn differ_only_in_operands(old: &Inst, new: &Inst) -> bool {
    (old.op, old.ty, old.operands.len()) == (new.op, new.ty, new.operands.len())
        && promises_no_more(old, new)
}

/// Whether the attribute speaks of a value alone, so that it means the same on a slice's parameter
/// or result as where it was found.
pub fn is_about_value(attr: &Attr) -> bool {
    matches!(
        attr.kind,
        AttrKind::Word(AttrWord::NoUndef | AttrWord::NonNull)
            | AttrKind::Range { .. }
            | AttrKind::NoFpClass(_)
    )
}
