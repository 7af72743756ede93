//! Finding the simplest command that still shows a fault: one pass of opt, or one llc.
//!
//! Each of these is a replay, and counts only once it has shown the same fault.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::trial::{Symptom, TestCase, Trial};
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::commands::own_run::conditions_for;
use crate::engine::source::StepSource;
use crate::engine::source::compiler::Compiler;
use crate::engine::{Finding, Watch};
use crate::ir::{self, Callees};
use crate::toolchain::{Compilation, Input, Llc, ModuleDump, Observer, Opt};
use crate::walk::{CompilerRun, Reason, Stage};

/// A command to try, with its input.
struct Replay {
    compilation: Compilation,
    /// Whether it runs the guilty pass and no other.
    is_alone: bool,
    input: Arc<str>,
}

pub fn isolate<'a>(
    compiler: &Compiler,
    finding: &'a Finding,
    symptoms: &[Symptom<'a>],
    checker: &'a Checker,
    watch: &Watch,
) -> Result<(Trial<'a>, TestCase)> {
    let (stages, observer) = (compiler.stages(), Observer::silent(&watch.cancel));
    // A fault that has no run is one of a required pass of the code generator.
    let run = finding.compiler_run.filter(|run| run.stage == Stage::Optimizer);
    let (opt, replays) = match (&stages.optimizer, run) {
        (Some(optimizer), Some(run)) => {
            let opt = optimizer.driver().opt();
            let replays =
                of_optimizer(optimizer, opt.as_ref().ok(), run, finding, compiler, observer)?;
            match opt {
                Err(error) if replays.is_empty() => return Err(error),
                opt => (opt.ok(), replays),
            }
        }
        _ => of_code_generator(compiler, observer)?,
    };
    let mut attempts =
        symptoms.iter().flat_map(|symptom| replays.iter().map(move |it| (*symptom, it)));
    let attempt = |(symptom, replay): (Symptom<'a>, &Replay)| {
        let compilation = replay.compilation.clone();
        let conditions = conditions_for(compiler.functions().program(), watch);
        Trial::new(compilation, opt.clone(), replay.is_alone, finding, symptom, checker, conditions)
            .start(&replay.input)
    };
    attempts.find_map(attempt).context("the fault did not show a second time")
}

/// The guilty pass alone on what it was given, and then the whole pipeline on the first module.
fn of_optimizer(
    optimizer: &Compilation,
    opt: Option<&Opt>,
    run: CompilerRun,
    finding: &Finding,
    compiler: &Compiler,
    observer: Observer,
) -> Result<Vec<Replay>> {
    let before: Arc<str> = match &finding.input {
        Some(input) => input.as_str().into(),
        None => optimizer
            .modules_of(run, observer)?
            .context(Reason::ModulesNotPrinted)?
            .before
            .text
            .clone(),
    };
    let by = |opt: Opt| Compilation::new(Arc::new(opt), Input::Empty, Stage::Optimizer);
    let mut replays = Vec::new();
    let mut add = |compilation: Compilation, is_alone, inputs: &[Arc<str>]| {
        let replay = |input: &Arc<str>| Replay {
            compilation: compilation.clone(),
            is_alone,
            input: input.clone(),
        };
        replays.extend(inputs.iter().map(replay));
    };
    if let (Some(opt), Some(pass)) = (opt, finding.pass) {
        let mut spellings = opt.spellings();
        spellings.retain(|it| it.split('<').next() == Some(&pass));
        // A bare instcombine aborts where the pipeline's own would not.
        let needs_parameters = spellings.iter().any(|it| it.contains("fixpoint"));
        let plain = if needs_parameters { None } else { Some(pass.to_string()) };
        let inputs = with_extract(before, finding.function);
        for pass in plain.into_iter().chain(spellings) {
            let on_loops = format!("function(loop-mssa({pass}))");
            let informed = format!("require<globals-aa>,function({pass})");
            let informed_loops = format!("require<globals-aa>,{on_loops}");
            for pipeline in [pass, on_loops, informed, informed_loops] {
                add(by(opt.with_pipeline(&pipeline)), true, &inputs);
            }
        }
    }
    let inputs = with_extract(compiler.first_module().into(), finding.function);
    if optimizer.driver().arguments_for_module("").is_some() {
        add(optimizer.on(Input::Empty), false, &inputs);
    } else if let Some(opt) = opt {
        add(by(opt.clone()), false, &inputs);
    }
    Ok(replays)
}

/// The user's llc, or else the llc of their compiler's LLVM, on what the optimizer writes.
fn of_code_generator(
    compiler: &Compiler,
    observer: Observer,
) -> Result<(Option<Opt>, Vec<Replay>)> {
    let stages = compiler.stages();
    let input: Arc<str> = match &stages.optimizer {
        Some(optimizer) => optimizer.output(observer)?.into(),
        None => compiler.first_module().into(),
    };
    let own = stages.llc.as_ref().or(stages.optimizer.as_ref()).context("no compiler runs")?;
    let llc = own.driver().llc(&input)?;
    let opt = llc.opt_for(&input).ok();
    let replay = |llc: Llc| Replay {
        compilation: Compilation::new(Arc::new(llc), Input::Empty, Stage::CodeGenerator),
        is_alone: false,
        input: input.clone(),
    };
    let verifying = llc.with_argument("-verify-machineinstrs");
    Ok((opt, vec![replay(llc), replay(verifying)]))
}

/// `module`, and then only what `function` needs of it. The pass may crash on some other function.
fn with_extract(module: Arc<str>, function: Symbol) -> Vec<Arc<str>> {
    let dump = ModuleDump::new(module.clone());
    let mut inputs = vec![module];
    if let (Ok(outline), Some(_), 2..) =
        (dump.outline(), dump.function(function), dump.names().count())
    {
        inputs.push(
            ir::extract(outline, &[ir::spell(function.as_bytes())], Callees::Defined, &[]).into(),
        );
    }
    inputs
}
