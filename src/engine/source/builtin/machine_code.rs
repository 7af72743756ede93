//! A walk that passes from LLVM IR to the Machine IR of the built-in back end.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use cranelift_entity::EntityRef;

use crate::arch::riscv::ARGUMENT_REGISTERS;
use crate::engine::input::Module;
use crate::engine::{FunctionId, Program};
use crate::ir::{self, AttrWord, Signedness};
use crate::mir;
use crate::walk::{Change, Function, Step};

/// One version of a function: its IR, and the machine code of that if it has been selected.
pub struct Forms {
    source: Source,
    pub machine: Option<Box<mir::Function>>,
}

enum Source {
    /// IR is printed at once, since its text is a small part of its size in memory.
    Printed(ir::PrintedFunction),
    Unprinted(Function),
}

impl Forms {
    /// `function` is the program's function `id`, as `steps` have left it.
    pub fn of(program: &Program, id: FunctionId, function: Function, steps: &[Step]) -> Forms {
        let selected_from = steps.iter().rev().find_map(|step| match &step.change {
            Change::Whole { old, .. } if step.change.is_selection() => Some(Function::clone(old)),
            _ => None,
        });
        let (source, machine) = match (selected_from, function) {
            (Some(source), Function::Mir(machine)) => (source, Some(Box::new(machine))),
            (_, source) => (source, None),
        };
        let source =
            match (&program.module, source) {
                (Module::Ir(module), Function::Ir(body)) => Source::Printed(
                    ir::PrintedFunction::new(module, &module.functions[id.index()], &body),
                ),
                (_, source) => Source::Unprinted(source),
            };
        Forms { source, machine }
    }
}

/// The program's text, with the given version of each function that has one. Once any function is
/// machine code, that is a `.mir` file, in which the others are only declared.
pub fn print(program: &Program, mut versions: Vec<(FunctionId, Forms)>) -> Cow<'_, str> {
    versions.sort_unstable_by_key(|it| it.0);
    let (mut printed, mut unprinted, mut machines) = (Vec::new(), Vec::new(), Vec::new());
    for (id, Forms { source, machine }) in versions {
        match source {
            Source::Printed(function) => printed.push(function),
            Source::Unprinted(function) => {
                unprinted.resize(program.function_count(), None);
                unprinted[id.index()] = Some(function);
            }
        }
        machines.extend(machine);
    }
    let text =
        if program.is_ir() { program.ir().print_with(&printed) } else { program.print(&unprinted) };
    let machines = Vec::from_iter(machines.iter().map(|it| &**it));
    if machines.is_empty() { text } else { mir::generated_file(&text, &machines).into() }
}

/// Arguments that the user typed for the function's IR, as the registers that carry them. Inputs
/// that name registers already stay as they are.
pub fn as_registers(module: &ir::Module, function: &mir::Function, args: &str) -> Result<String> {
    if args.contains('=') {
        return Ok(args.into());
    }
    let signature = module.signature(ir::spell(function.header().name.as_bytes()));
    let Some(signature) = signature else { return Ok(args.into()) };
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
