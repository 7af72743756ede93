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
pub mod object;
mod program;
mod record;
mod riscv;
mod run;
mod search;
mod state;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};

use crate::arch::Arch;
use crate::body::{Code, InstId};
use crate::mir::{Function, Module};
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

fn has_interpreter(arch: Arch) -> bool {
    matches!(arch, Arch::RiscV64 | Arch::RiscV32 | Arch::Colossus)
}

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
    if !has_interpreter(arch) {
        return Verdict::Unknown(Reason::NoMachineInterpreter);
    }
    let context = Context::new(module, arch, &[before, after]);
    let programs = [before, after].map(|function| Program::new(&context, function, changed));
    search::judge(&programs, cancel)
}

/// Runs `function` on inputs such as `$m0=0x1000 mem[0x1000]=61,00`. Any other input is 0.
pub fn execute(module: &Module, arch: Arch, function: &Function, args: &str) -> Result<Execution> {
    ensure!(has_interpreter(arch), NO_INTERPRETER);
    let context = Context::new(module, arch, &[function]);
    let input = Input::parse(&context, args)?;
    let plan = Plan { start: None, fuel: EXECUTION_FUEL, keeps_values: true };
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
