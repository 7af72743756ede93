//! Whether the code before can have one outcome on one input, by any of its choices.
//!
//! This supports a verdict of `wrong`, so the encoding must leave out nothing that the code may do.
//! A function that has an event, or an operation on which releases of LLVM disagree, is refused.

use super::Encoded;
use super::choice::Role;
use super::shared::Shared;
use super::term::Term;
use super::value::members;
use crate::check::semantics::{of_header, of_inst};
use crate::ir::{Const, ConstKind, Int, Intrinsic, Module};

/// When the code before is undefined on `args`, or gives what `result` refines.
pub fn is_possible<'t>(
    shared: &mut Shared<'_, 't>,
    args: &[Const],
    result: Option<Const>,
) -> Encoded<Term<'t>> {
    let (module, function, terms) =
        (shared.pair.before.module, shared.pair.before.function, shared.terms);
    let insts = || function.insts().map(|id| &function[id]);
    let mut properties =
        insts().flat_map(|it| of_inst(module, it)).chain(of_header(module, function.header()));
    shared.given = args.to_vec();
    let run = shared.run(Role::Before)?;
    if !shared.events.list.is_empty()
        || properties.any(|it| it.meaning.spoils_witnesses() || it.name == "returned")
        || insts().any(|it| matches!(it.intrinsic(), Some(Intrinsic::Minnum | Intrinsic::Maxnum)))
    {
        return Err("the choices of the function are not all known".into());
    }
    let (Some(given), Some(result)) = (run.result, result) else { return Ok(run.ub) };
    let mut wanted = Vec::new();
    flatten(module, result, &mut wanted).ok_or("a result is not modelled")?;
    let allows = given.lanes.iter().zip(wanted).map(|(lane, wanted)| match wanted {
        Some(bits) => lane.poison | lane.bits.equals(terms.int(bits)),
        None => lane.poison,
    });
    Ok(run.ub | terms.all(allows))
}

/// Adds the bits of each lane, or `None` for poison.
fn flatten(module: &Module, constant: Const, lanes: &mut Vec<Option<Int>>) -> Option<()> {
    if let Some(members) = members(module, constant.ty) {
        let mut members = members.into_iter().enumerate();
        return members.try_for_each(|(at, ty)| flatten(module, constant.member(at, ty)?, lanes));
    }
    lanes.push(match &constant.kind {
        ConstKind::Int(bits) => Some(bits.clone()),
        ConstKind::Float(it) => Some(Int::new(it.kind.width(), it.bits)),
        ConstKind::Poison => None,
        _ => return None,
    });
    Some(())
}
