//! Checking Machine IR by running it.
//!
//! One machine runs every instruction set. Whatever a function reads and has not written is an
//! input, and is made up when it is first read: registers, memory, the results of calls and the
//! addresses of symbols. What a function does is its calls, its result and its stores.

mod allocation;
mod colossus;
mod compare;
mod context;
mod generic;
mod input;
mod instruction_set;
pub mod object;
mod program;
mod record;
mod riscv;
mod run;
mod search;
mod selection;
mod state;
#[cfg(test)]
mod tests;

use anyhow::{Context as _, Result};

use crate::arch::Arch;
use crate::body::{Code, InstId};
use crate::check::Side;
use crate::ir::Module;
use crate::mir::{Function, GENERATED_ARCH};
use crate::toolchain::Cancel;
use crate::verify;
use crate::walk::{Execution, Proof, Reason, Verdict};
pub use allocation::{Allocation, check_allocation};
use context::Context;
pub use generic::GenericStep;
use input::Input;
use program::Program;
use run::Plan;

const NO_INTERPRETER: &str = "passwalk runs the Machine IR of RISC-V and Colossus only";

/// How many blocks a run that the user asked for may enter.
const EXECUTION_FUEL: usize = 1_000_000;

/// Judges a step that inserted, erased or rewrote the instructions in `changed`.
pub fn test(
    module: &Module,
    arch: Arch,
    before: &Function,
    after: &Function,
    changed: &[InstId],
    cancel: &Cancel,
) -> Verdict {
    if let Err(fault) = verify::mir::function(after)
        && verify::mir::function(before).is_ok()
    {
        return Verdict::Invalid(fault.message);
    }
    if is_same_code(before, after) {
        return Verdict::Proved(Proof::NoEffect);
    }
    let Some(context) = Context::new(module, arch, &[before, after]) else {
        return Verdict::Unknown(Reason::NoMachineInterpreter);
    };
    let programs = [before, after].map(|function| Program::new(&context, function, changed));
    search::judge(&programs, cancel)
}

/// Judges the step in which the built-in back end makes `after` of a function of LLVM IR.
pub fn test_selection(before: Side, after: &Function, cancel: &Cancel) -> Verdict {
    match (verify::mir::function(after), Context::new(before.module, GENERATED_ARCH, &[after])) {
        (Err(fault), _) => Verdict::Invalid(fault.message),
        (_, None) => Verdict::Unknown(Reason::NoMachineInterpreter),
        (_, Some(context)) => selection::judge(&context, before, after, cancel),
    }
}

/// Runs `function` on inputs such as `$m0=0x1000 mem[0x1000]=61,00`. Any other input is 0.
pub fn execute(module: &Module, arch: Arch, function: &Function, args: &str) -> Result<Execution> {
    let context = Context::new(module, arch, &[function]).context(NO_INTERPRETER)?;
    let input = Input::parse(&context, args)?;
    let plan = Plan { fuel: EXECUTION_FUEL, keeps_values: true, ..Plan::FROM_ENTRY };
    Ok(run::run(&Program::new(&context, function, &[]), &input, plan).into_execution())
}

/// Whether the two differ at most in debug instructions and live-in lists.
fn is_same_code(a: &Function, b: &Function) -> bool {
    fn real(f: &Function) -> impl Iterator<Item = InstId> {
        f.insts().filter(|&id| !f[id].is_debug())
    }
    let is_same_inst = |(x, y): (InstId, InstId)| {
        let (left, right) = (&a[x], &b[y]);
        a.block_of(x) == b.block_of(y)
            && (left.opcode, left.flags, &left.trailer)
                == (right.opcode, right.flags, &right.trailer)
            && left.operands == right.operands
    };
    // Constant pools, jump tables and stack objects are described outside the body.
    let surroundings = |f: &Function| {
        let header = f.header();
        let [start, end] = [header.body.start, header.body.end]
            .map(|at| at.saturating_sub(header.document.span.start) as usize);
        [header.document.get(..start), header.document.get(end..)].map(|it| it.map(str::to_owned))
    };
    a.blocks().eq(b.blocks())
        && a.blocks().all(|block| a.successors(block) == b.successors(block))
        && real(a).count() == real(b).count()
        && real(a).zip(real(b)).all(is_same_inst)
        && surroundings(a) == surroundings(b)
}
