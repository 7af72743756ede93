//! The verifier for Machine IR.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Checked, locate, require};
use crate::arch::{Arch, Slot};
use crate::body::{InstId, Language, SourceError, Var};
use crate::mir::{Function, Mir, Module, Operand, RegisterFlags, register_name};

/// Verifies each function of a module that has just been read, and points into its text.
pub fn module(module: &Module) -> Result<(), SourceError> {
    super::ir::module(&module.ir)?;
    let error = module
        .functions
        .par_iter()
        .find_map_first(|f| Some(locate(f, f.header().document.span, function(f).err()?)));
    error.map_or(Ok(()), Err)
}

pub fn function(f: &Function) -> Checked {
    let defined: FxHashSet<Var> = f.insts().flat_map(|inst| Mir::defs(inst, &f[inst])).collect();
    for block in f.blocks() {
        for id in f.insts_of(block).filter(|&id| !f[id].is_debug()) {
            let needs_value =
                f[id].registers().filter(|it| !it.flags.contains(RegisterFlags::UNDEF));
            for var in
                needs_value.filter_map(|it| it.var).filter(|it| matches!(it, Var::Virtual(_)))
            {
                require!(
                    defined.contains(&var),
                    id,
                    "{} is used but never defined",
                    register_name(var)
                );
            }
            f.header().arch.iter().try_for_each(|&arch| check_operands(f, arch, id))?;
        }
    }
    Ok(())
}

fn check_operands(f: &Function, arch: Arch, id: InstId) -> Checked {
    let (inst, opcode) = (&f[id], f[id].opcode);
    let slots = if inst.is("COPY") {
        Some(&[Slot::Result, Slot::Register][..])
    } else {
        arch.operands(&opcode)
    };
    let Some(slots) = slots else { return Ok(()) };
    let (wanted, found) = (slots.len(), inst.explicit().count());
    require!(
        wanted == found,
        id,
        "{opcode} takes {wanted} operands, results included, but has {found}"
    );
    for (index, (operand, slot)) in inst.operands.iter().zip(slots).enumerate() {
        let fits = match operand {
            Operand::Register(it) if it.is_def() => *slot == Slot::Result,
            Operand::Register(_) => matches!(slot, Slot::Register | Slot::Base),
            Operand::Stack(_) => *slot == Slot::Base,
            Operand::Block(_) => *slot == Slot::Block,
            Operand::Immediate(..) | Operand::Address(_) | Operand::Other(_) => {
                matches!(slot, Slot::Immediate | Slot::Block)
            }
            Operand::Mask(_) => false,
        };
        require!(fits, id, "operand {index} of {opcode} has to be {slot}");
    }
    Ok(())
}
