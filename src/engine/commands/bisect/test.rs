//! Telling a good version of a program from a bad one.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Outcome;
use crate::body::{Code, Symbol};
use crate::check::Side;
use crate::check::interpret::{self, Ending, Stop};
use crate::ir;
use crate::toolchain::{Failure, Limits, Output, Scratch, Tool, time_awake_since};

/// The status by which a command says that it cannot tell, as for `git bisect run`.
const SKIP: i32 = 125;
/// A candidate that takes this many times as long as the input is taken to hang.
const SLOWDOWN: u32 = 10;
const LEAST_TIME: Duration = Duration::from_secs(10);
const LEAST_FUEL: u64 = 1_000_000;

/// The first candidate that a test sees is the input, which the others are held against.
pub struct Test(Kind);

enum Kind {
    Command { tool: Tool, args: Vec<String>, scratch: Scratch, time: Option<Duration> },
    Main { reference: Option<Ending> },
}

impl Test {
    /// The user's command, or else a run of `main` in the interpreter.
    pub fn new(command: Option<&str>) -> Result<Test> {
        let Some(command) = command else { return Ok(Test(Kind::Main { reference: None })) };
        let words = shlex::split(command).context("--test has a quote that is not closed")?;
        let (program, args) = words.split_first().context("--test names no program")?;
        let tool =
            Tool::named(Path::new(program), "A script needs `./` and permission to execute")?;
        Ok(Test(Kind::Command { tool, args: args.to_vec(), scratch: Scratch::new()?, time: None }))
    }

    /// From now on, a command that takes longer than `limit` is taken to hang.
    pub(in crate::engine::commands) fn limit_time(&mut self, limit: Duration) {
        if let Kind::Command { time, .. } = &mut self.0 {
            *time = Some(limit);
        }
    }

    pub(super) fn is_command(&self) -> bool {
        matches!(self.0, Kind::Command { .. })
    }

    pub(in crate::engine::commands) fn try_out(
        &mut self,
        candidate: &str,
        extension: &str,
    ) -> Result<Outcome> {
        match &mut self.0 {
            Kind::Command { tool, args, scratch, time } => {
                let file = scratch.write(&format!("candidate.{extension}"), candidate)?;
                run_command(tool, &[&args[..], &[file.display().to_string()]].concat(), time)
            }
            Kind::Main { reference: Some(reference) } => Ok(compare_main(reference, candidate)),
            Kind::Main { reference } => {
                let (module, ending) = run_main(candidate, interpret::FUEL)
                    .context("without --test, bisect runs `main` in the interpreter")?;
                refuse_if_undefined(&module, &ending)?;
                if let Some(stop @ (Stop::OutOfFuel | Stop::Unsupported(_))) = &ending.stop {
                    bail!("cannot run @main to its end: {stop}. Give a command with --test");
                }
                Ok(Outcome::Good(summary(reference.insert(ending), "")))
            }
        }
    }

    /// A command cannot see undefined behaviour in the input, but the interpreter may.
    pub(in crate::engine::commands) fn clear_input(&self, input: &str) -> Result<()> {
        let ending = self.is_command().then(|| run_main(input, interpret::FUEL / 10).ok());
        ending.flatten().map_or(Ok(()), |(module, ending)| refuse_if_undefined(&module, &ending))
    }
}

/// How long a test may take on a candidate, if it took `usual` on a good version.
pub(super) fn time_allowed(usual: Duration) -> Duration {
    LEAST_TIME.max(usual * SLOWDOWN)
}

fn run_command(tool: &Tool, args: &[String], time: &mut Option<Duration>) -> Result<Outcome> {
    let (start, limits) = (Instant::now(), Limits::default());
    let ran = tool.run(args, "", &Limits { time: time.unwrap_or(limits.time), ..limits });
    time.get_or_insert(time_allowed(time_awake_since(start)));
    outcome_of(ran).with_context(|| tool.name())
}

/// What it means that the user's test has ended in this way.
pub(super) fn outcome_of(ran: Result<Output, Failure>) -> Result<Outcome> {
    Ok(match ran {
        Ok(output) if output.status.success() => Outcome::Good("the test passes".into()),
        Ok(output) if output.status.code() == Some(SKIP) => {
            Outcome::Skipped("the test skips it".into())
        }
        Ok(output) => {
            let said = output.stderr.lines().next().map(|it| format!(": {it}"));
            Outcome::Bad(format!("the test fails ({}){}", output.status, said.unwrap_or_default()))
        }
        Err(failure @ (Failure::TimedOut(_) | Failure::Flooded(_))) => {
            Outcome::Bad(format!("the test {failure}"))
        }
        Err(failure) => bail!("the test {failure}"),
    })
}

fn run_main(text: &str, fuel: u64) -> Result<(ir::Module, Ending)> {
    let module = ir::Module::parse(text.into()).ok().context("this is not LLVM IR")?;
    crate::verify::ir::module(&module).map_err(|it| anyhow::anyhow!("{}", it.message))?;
    let function = module.definition(Symbol::new("main")).context("the program has no @main")?;
    let ending = interpret::execute_within(Side { module: &module, function }, "", fuel)?;
    Ok((module, ending))
}

fn refuse_if_undefined(module: &ir::Module, ending: &Ending) -> Result<()> {
    let reason = match &ending.stop {
        Some(Stop::Undefined(reason)) => reason,
        None if ending.execution.outcome == "poison" => "@main returns poison",
        _ => return Ok(()),
    };
    let place = ending.stopped_at.and_then(|(name, id)| {
        let text = module.definition(name)?.inst_text(id);
        Some(format!("\n  in @{name}: {}", text.split(", !").next()?.trim()))
    });
    let place = place.unwrap_or_default();
    bail!("the program itself has undefined behaviour, so no pass is to blame: {reason}{place}")
}

fn compare_main(reference: &Ending, candidate: &str) -> Outcome {
    let ending = match run_main(candidate, reference.fuel_used * u64::from(SLOWDOWN) + LEAST_FUEL) {
        Ok((_, ending)) => ending,
        Err(error) => return Outcome::Skipped(format!("{error:#}")),
    };
    let (old, new) = (&reference.execution, &ending.execution);
    match &ending.stop {
        Some(stop @ Stop::Unsupported(_)) => Outcome::Skipped(stop.to_string()),
        Some(Stop::OutOfFuel) => Outcome::Bad("@main does not end".into()),
        _ if (&old.outcome, &old.output) == (&new.outcome, &new.output) => {
            Outcome::Good(summary(&ending, ""))
        }
        _ => Outcome::Bad(summary(&ending, &old.output)),
    }
}

/// The result, and the first line of output that `expected` does not have.
fn summary(ending: &Ending, expected: &str) -> String {
    let mut expected = expected.lines();
    let line = ending.execution.output.lines().find(|&it| expected.next() != Some(it));
    let printed = line.map(|it| format!(" prints {it:?} and")).unwrap_or_default();
    format!("@main{printed} gives {}", ending.execution.outcome)
}
