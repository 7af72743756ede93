//! The verifier for Machine IR.

mod liveness;

pub use liveness::warnings;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, locate, require};
use crate::arch::{Arch, Slot, colossus, riscv};
use crate::body::{InstId, Language, SourceError, Symbol, Var};
use crate::mir::{Function, Mir, Module, Operand, RegisterFlags, register_name};

/// Verifies each function of a module that has just been read, and points into its text.
///
/// Register constraints are left out: a faulty llc breaks them, and its output has to load.
pub fn module(module: &Module) -> Result<(), SourceError> {
    super::ir::module(&module.ir)?;
    let error = module
        .functions
        .par_iter()
        .find_map_first(|f| Some(locate(f, f.header().document.span, check_shape(f).err()?)));
    error.map_or(Ok(()), Err)
}

pub fn function(f: &Function) -> Checked {
    check_shape(f)?;
    match f.header().arch {
        Some(Arch::RiscV64 | Arch::RiscV32) => check_classes(f),
        Some(Arch::Colossus) => f.insts().try_for_each(|id| check_tie(f, id)),
        _ => Ok(()),
    }
}

fn check_classes(f: &Function) -> Checked {
    // A class on an operand is newer than the one in the header, which no step rewrites.
    let declared = f.header().classes.iter().map(|(&var, &(class, _))| (var, class));
    let written = f.insts().flat_map(|id| f[id].registers()).filter_map(|it| it.var.zip(it.class));
    let classes: FxHashMap<Var, Symbol> = declared.chain(written).collect();
    for id in f.insts() {
        for (index, operand) in f[id].explicit().enumerate() {
            let Operand::Register(register) = operand else { continue };
            let wanted = riscv::operand_class(&f[id].opcode, index);
            let (Some(var), None, Some(wanted)) = (register.var, register.part, wanted) else {
                continue;
            };
            let (name, opcode) = (register_name(var), f[id].opcode);
            let class = classes.get(&var).map(|class| class.get());
            require!(
                riscv::is_within(class.unwrap_or(name), wanted) != Some(false),
                id,
                "{opcode} needs a register of class {wanted}, but {name} is {}",
                class.map_or("not one".to_owned(), |class| format!("of class {class}"))
            );
        }
    }
    Ok(())
}

/// Until registers are allocated, a tied input may still be another virtual register.
fn check_tie(f: &Function, id: InstId) -> Checked {
    let inst = &f[id];
    let tied = colossus::Opcode::parse(&inst.opcode).and_then(colossus::Opcode::tied_input);
    if let (Some(Var::Physical(result)), Some(Var::Physical(input))) =
        (inst.var(0), tied.and_then(|index| inst.var(index)))
    {
        let opcode = inst.opcode;
        require!(
            result == input,
            id,
            "{opcode} ties its input {input} to its result {result}, so they have to be one register"
        );
    }
    Ok(())
}

fn check_shape(f: &Function) -> Checked {
    let defined: FxHashSet<Var> = f.insts().flat_map(|inst| Mir::defs(inst, &f[inst])).collect();
    for block in f.blocks() {
        for id in f.insts_of(block).filter(|&id| !f[id].is_debug()) {
            let needs_value =
                f[id].registers().filter(|it| !it.flags.contains(RegisterFlags::UNDEF));
            for var in
                needs_value.filter_map(|it| it.var).filter(|it| matches!(it, Var::Virtual(_)))
            {
                require!(
                    defined.contains(&var) || f.header().undefined.contains(&var),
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
