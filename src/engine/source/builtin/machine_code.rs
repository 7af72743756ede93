//! A walk that passes from LLVM IR to the Machine IR of the built-in back end.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};

use crate::arch::riscv::ARGUMENT_REGISTERS;
use crate::engine::Program;
use crate::ir::{self, AttrWord, Signedness};
use crate::mir;
use crate::walk::{Change, Function, Step};

/// One version of a function: its IR, and the machine code of that if it has been selected.
#[derive(Clone)]
pub struct Forms {
    pub source: Function,
    pub machine: Option<mir::Function>,
}

impl Forms {
    /// `function` is as `steps` have left it.
    pub fn of(function: Function, steps: &[Step]) -> Forms {
        let selected_from = steps.iter().rev().find_map(|step| match &step.change {
            Change::Whole { old, .. } if step.change.is_selection() => Some(Function::clone(old)),
            _ => None,
        });
        match (selected_from, function) {
            (Some(source), Function::Mir(machine)) => Forms { source, machine: Some(machine) },
            (_, source) => Forms { source, machine: None },
        }
    }
}

/// The program's text, with the given version of each function that has one. Once any function is
/// machine code, that is a `.mir` file, in which the others are only declared.
pub fn print(program: &Program, versions: Vec<Option<Forms>>) -> Cow<'_, str> {
    let apart = versions.into_iter().map(|it| it.map(|it| (it.source, it.machine)).unzip());
    let (sources, machines): (Vec<_>, Vec<_>) = apart.unzip();
    let (text, machines) =
        (program.print(&sources), Vec::from_iter(machines.iter().flatten().flatten()));
    rayon::spawn(move || drop(sources));
    if machines.is_empty() { text } else { mir::generated_file(&text, &machines).into() }
}

/// Arguments that the user typed for the function's IR, as the registers that carry them. Inputs
/// that name registers already stay as they are.
pub fn as_registers(module: &ir::Module, function: &mir::Function, args: &str) -> Result<String> {
    let signature = module.signature(ir::spell(function.header().name.as_bytes()));
    let Some(signature) = signature.filter(|_| !args.contains('=')) else { return Ok(args.into()) };
    let types = Vec::from_iter(signature.params.iter().map(|it| it.ty));
    let values = module
        .arguments(args, &types)
        .map_err(|it| anyhow::anyhow!("cannot read the arguments: {}", it.message))?;
    ensure!(values.len() == types.len(), "@{} takes {} arguments", signature.name, types.len());
    let inputs = values.iter().zip(&signature.params).zip(ARGUMENT_REGISTERS).map(
        |((value, param), number)| {
            let signedness = if param.attrs.has(AttrWord::ZeroExt) {
                Signedness::Unsigned
            } else {
                Signedness::Signed
            };
            let bits = if value.is_zero() {
                Some(0)
            } else {
                value.as_int().and_then(|it| it.resize(64, signedness).to_i64())
            };
            Ok(format!(
                "$x{number}={} ",
                bits.context("machine code takes numbers, or inputs such as `a0=3`")?
            ))
        },
    );
    inputs.collect()
}
