//! The pass in which a compiler crashes or hangs. That takes no test.

use std::time::Duration;

use anyhow::Result;

use super::{Bisection, Search, TestOutcome, TestedVersion};
use crate::body::{Symbol, readable_name};
use crate::engine::source::StepSource;
use crate::engine::source::compiler::Compiler;
use crate::engine::{Finding, Watch};
use crate::toolchain::{
    Compilation, CompileError, Crash, Failure, MachineFault, Observer, ToolFailure,
};
use crate::walk::{Stage, Verdict};

/// A compile that does not get to its end.
pub struct CompilerFailure {
    /// It is `invalid`, with what the compiler said.
    pub finding: Finding,
    /// How long it was waited for, if it hangs.
    pub waited: Option<Duration>,
}

impl From<CompilerFailure> for Bisection {
    fn from(CompilerFailure { finding, waited }: CompilerFailure) -> Bisection {
        let bad = if waited.is_some() { "the compiler hangs" } else { "the compiler fails" };
        Bisection::new(finding, ["the compiler gets this far".into(), bad.into()])
    }
}

/// `None` if the compile ends well. It is an error if the compiler fails outside its passes.
pub fn find_failure(compiler: &Compiler, watch: &Watch) -> Result<Option<CompilerFailure>> {
    let try_out = |compilation: Option<Compilation>| {
        let Some(compilation) = compilation else { return Ok(None) };
        match compiler.observe(compilation.stage(), "compiling", watch, |it| compilation.output(it))
        {
            Ok(_) => Ok(None),
            Err(error) => locate(compiler, &compilation, error, watch).map(Some),
        }
    };
    match try_out(compiler.stages().optimizer.clone())? {
        None => try_out(compiler.stages().code_generator(Observer::silent(&watch.cancel))?),
        found => Ok(found),
    }
}

fn locate(
    compiler: &Compiler,
    compilation: &Compilation,
    error: CompileError,
    watch: &Watch,
) -> Result<CompilerFailure> {
    let (stage, observer) = (compilation.stage(), Observer::silent(&watch.cancel));
    let (message, waited) = match &error.failure {
        ToolFailure::Crash(Crash(message)) => (message.clone(), None),
        ToolFailure::Stopped(failure @ Failure::TimedOut(time)) => {
            (format!("it {failure}"), Some(*time))
        }
        _ => return Err(error.into()),
    };
    // A compile that hangs would do so again, if it were asked for its steps.
    let step_of = |function: Symbol, run| match waited {
        Some(time) => {
            let stages = compiler.stages().within(time.min(Duration::from_secs(2)));
            compiler.with_stages(stages).step_of(function, run, watch)
        }
        None => compiler.step_of(function, run, watch),
    };
    // Most of the code generator's passes are required ones, which it does not announce.
    if (stage, waited) == (Stage::CodeGenerator, None)
        && let Some(MachineFault { function, pass, message, input, .. }) =
            machine_fault(compiler, compilation, observer)
    {
        let tool = compilation.tool().name();
        let finding = Finding {
            step: compiler.record_by_name(function, watch).timeline.steps.len() + 1,
            pass: Some(pass),
            why: Some(format!("{tool} runs it on {}", readable_name(&function))),
            input: Some(input),
            ..Finding::new(function, Verdict::Invalid(message).into())
        };
        return Ok(CompilerFailure { finding, waited });
    }
    let Some(mut run) = error.run.as_deref().copied() else { return Err(error.into()) };
    let without = match compilation.output_after(run.bisect_number - 1, observer) {
        Ok(without) => without,
        Err(_) if waited.is_some() => return Err(error.into()),
        // A required pass fails, such as the verifier, on what an earlier run has left.
        Err(_) if let Ok(first) = compilation.output_after(0, observer) => {
            let version = |it: usize| {
                Ok(compilation.output_after(it as u32, observer).unwrap_or_default() + "\n")
            };
            let test = &mut |it: &str| {
                Ok(if it == "\n" {
                    TestOutcome::Bad(String::new())
                } else {
                    TestOutcome::Good(String::new())
                })
            };
            let ends = [
                TestedVersion::known(0, &first),
                TestedVersion::known(run.bisect_number as usize, ""),
            ];
            let [good, _] = Search { version: &version, test, watch }.narrow(ends)?;
            run = compilation.runs(observer).0.get(good.number).copied().unwrap_or(run);
            good.text
        }
        Err(_) => {
            let finding = Finding {
                compiler_run: Some(run),
                why: Some(format!("{} fails in a required pass", compilation.tool().name())),
                input: Some(compiler.first_module().to_owned()),
                ..Finding::new(Symbol::new(&run.unit.to_string()), Verdict::Invalid(message).into())
            };
            return Ok(CompilerFailure { finding, waited });
        }
    };
    let function = run.unit.functions().first().copied();
    let finding = Finding {
        step: function.map_or(0, |it| step_of(it, &run)),
        input: if stage == Stage::Optimizer { Some(without) } else { None },
        ..super::blame::finding_for(compiler, run, None, Verdict::Invalid(message), watch)
    };
    let finding = Finding { function: function.unwrap_or(finding.function), ..finding };
    Ok(CompilerFailure { finding, waited })
}

/// `clang -cc1` does not say where a fatal error arose, but the llc of its release does.
fn machine_fault(
    compiler: &Compiler,
    compilation: &Compilation,
    observer: Observer,
) -> Option<MachineFault> {
    compilation.machine_fault(observer).unwrap_or_else(|_| {
        let module = compiler.stages().optimizer.as_ref()?.output(observer).ok()?;
        compilation.by_llc(&module).ok()?.machine_fault(observer).ok()?
    })
}
