//! Scalable vectors, and the intrinsics that came with them.
//!
//! `vscale` is an input like any other, and has one value here. A step is tested for that value only.

use crate::check::interpret::calls::Call;
use crate::check::interpret::{Eval, Interpreter, Val};
use crate::check::semantics::Property;
use crate::ir::Signedness::Unsigned;
use crate::ir::{Function, Int, Op, Type, TypeKind};

/// The least that tells a scalable vector from a fixed one.
const VSCALE: u32 = 2;

/// The fixed vector that a scalable one is here, or any other type itself.
pub fn with_vscale(ty: Type) -> Type {
    match *ty {
        TypeKind::Vector { element, lanes, scalable: true } => {
            Type::vector(element, lanes.saturating_mul(VSCALE))
        }
        _ => ty,
    }
}

fn is_scalable(ty: Type) -> bool {
    matches!(*ty, TypeKind::Vector { scalable: true, .. })
}

pub fn needs_vscale(function: &Function) -> bool {
    function.header().params.iter().any(|it| is_scalable(it.ty))
        || function.insts().map(|id| &function[id]).any(|inst| {
            let mut constants = inst.operands.iter().filter_map(|it| it.constant());
            matches!(inst.op, Op::Alloca { ty, .. } | Op::GetElementPtr(ty) if is_scalable(ty))
                || is_scalable(inst.ty)
                || constants.any(|it| is_scalable(it.ty))
                || inst.callee_name().is_some_and(|it| it.starts_with("llvm.vscale"))
        })
}

/// `vscale_range` has the least and the most, where zero is no limit, or else the one value.
pub fn allows_vscale(header: &[Property]) -> bool {
    header.iter().filter(|it| it.name == "vscale_range").all(|it| {
        let bounds = it.attr.text.split(['(', ',', ')']).filter_map(|it| it.trim().parse().ok());
        match Vec::<u32>::from_iter(bounds)[..] {
            [least, most] => least <= VSCALE && (most == 0 || VSCALE <= most),
            [only] => only == VSCALE,
            _ => false,
        }
    })
}

impl Interpreter<'_> {
    /// Evaluates a vector intrinsic. `None` for any other function, and for operands on which
    /// releases of LLVM disagree.
    pub fn vector_intrinsic(&mut self, name: &str, call: &Call) -> Eval<Option<Val>> {
        let Some(name) = name.strip_prefix("llvm.") else { return Ok(None) };
        let name = name.strip_prefix("experimental.").unwrap_or(name);
        let is = |base: &str| name.strip_prefix(base).is_some_and(|it| it.starts_with('.'));
        let (ty, args) = (call.inst.ty, Vec::from_iter(call.args.iter().map(|it| &it.value)));
        let (width, count) = (self.width(ty), with_vscale(ty).lanes().unwrap_or(0) as usize);
        self.check_width(ty)?;
        // An index counts in multiples of `vscale` if the part is scalable.
        let place = |index: &Int, part: Type| {
            let scale = if is_scalable(part) { VSCALE as usize } else { 1 };
            (index.to_u64()? as usize).checked_mul(scale)
        };
        let lanes: Option<Vec<Val>> = match args[..] {
            [] if is("vscale") && width > 1 && count == 0 => {
                return Ok(Some(Val::Bits(Int::new(width, VSCALE.into()))));
            }
            [] if is("stepvector") && Int::all_ones(width).to_u128() >= Some(count as u128) => {
                Some((0..count).map(|it| Val::Bits(Int::new(width, it as u128))).collect())
            }
            [Val::Bits(base), Val::Bits(end)]
                if is("get.active.lane.mask") && !end.is_zero() && base.width() == end.width() =>
            {
                let is_on = |at: usize| {
                    let at = Int::new(base.width(), at as u128);
                    if base.add_overflows(&at, Unsigned) {
                        return None;
                    }
                    Some(Val::bool((base + &at).compare(end, Unsigned).is_lt()))
                };
                (0..count).map(is_on).collect()
            }
            [whole, Val::Bits(index)] if is("vector.extract") => place(index, ty)
                .and_then(|at| Some(whole.lanes().get(at..)?.get(..count)?.to_vec())),
            [whole, part, Val::Bits(index)] if is("vector.insert") => place(index, call.args[1].ty)
                .and_then(|at| {
                    let mut lanes = whole.lanes().to_vec();
                    lanes
                        .get_mut(at..)?
                        .get_mut(..part.lanes().len())?
                        .clone_from_slice(part.lanes());
                    Some(lanes)
                }),
            _ => None,
        };
        Ok(lanes.filter(|it| count > 0 && it.len() == count).map(|it| Val::Members(it.into())))
    }
}
