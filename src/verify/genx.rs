//! Verifying calls of GenX intrinsics. LLVM's verifier accepts any such call, so only the baling
//! passes need this.

use super::{Checked, locate, require};
use crate::analysis::region::{Region, constant_int};
use crate::arch::genx::{Description, Genx, Role};
use crate::body::{InstId, SourceError};
use crate::ir::{Function, Module};

pub fn module(module: &Module) -> Result<(), SourceError> {
    module.functions.iter().try_for_each(|f| {
        let checked = f.insts().try_for_each(|id| call(module, f, id));
        checked.map_err(|fault| locate(f, f.header().text.span, fault))
    })
}

fn call(module: &Module, f: &Function, id: InstId) -> Checked {
    let (inst, count) = (&f[id], f[id].args().len());
    let Some(name) = inst.callee_name() else { return Ok(()) };
    let Some(genx) = inst.genx() else {
        let roles = Description::of(&name).map_or(&[][..], |it| it.args);
        let least = roles.iter().rposition(|&role| role != Role::Fixed).map_or(0, |at| at + 1);
        require!(count >= least, id, "@{name} takes at least {least} operands, but has {count}");
        return Ok(());
    };
    let arity = genx.arity();
    require!(count == arity, id, "@{name} takes {arity} operand(s), but has {count}");
    for &(at, role) in genx.constant_operands() {
        let value = inst.args()[at];
        require!(
            constant_int(value).is_some_and(|it| i32::try_from(it).is_ok()),
            id,
            "the {role} of @{name} has to be a constant i32, but is {}",
            f.show(value)
        );
    }
    require!(
        !matches!(genx, Genx::RdRegion | Genx::WrRegion) || Region::of(module, f, inst).is_some(),
        id,
        "the elements of @{name} have to be numbers or pointers"
    );
    Ok(())
}
