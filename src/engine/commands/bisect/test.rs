//! Telling a good version of a program from a bad one.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use super::TestOutcome;
use crate::check::interpret::{self, Conditions, ProgramRun, Stop, Strictness, run_main};
use crate::check::{Comparison, Reference};
use crate::engine::source::transitions::parse_printed;
use crate::ir;
use crate::toolchain::{Failure, Limits, Output, Scratch, Tool, time_awake_since};

/// The status by which a command says that it cannot tell, as for `git bisect run`.
const SKIP: i32 = 125;
/// A candidate that takes this many times as long as the input is taken to hang.
const SLOWDOWN: u32 = 10;
const LEAST_TIME: Duration = Duration::from_secs(10);

/// Tells a good version of a program from a bad one. The first version that it sees is the input,
/// which the others are compared with.
pub struct Test {
    kind: Kind,
    /// For the runs of `main` in the interpreter.
    conditions: Conditions,
}

/// What a test runs.
enum Kind {
    Command { tool: Tool, args: Vec<String>, scratch: Scratch, time: Option<Duration> },
    Main { first: Option<Box<(ir::Module, Reference)>> },
}

impl Test {
    /// The user's command, or else a run of `main` in the interpreter.
    pub fn new(command: Option<&str>, conditions: Conditions) -> Result<Test> {
        let Some(command) = command else {
            return Ok(Test { kind: Kind::Main { first: None }, conditions });
        };
        let words = shlex::split(command).context("--test has a quote that is not closed")?;
        let (program, args) = words.split_first().context("--test names no program")?;
        let tool =
            Tool::named(Path::new(program), "A script needs `./` and permission to execute")?;
        let kind =
            Kind::Command { tool, args: args.to_vec(), scratch: Scratch::new()?, time: None };
        Ok(Test { kind, conditions })
    }

    /// From now on, a command that takes longer than `limit` is taken to hang.
    pub(in crate::engine::commands) fn limit_time(&mut self, limit: Duration) {
        if let Kind::Command { time, .. } = &mut self.kind {
            *time = Some(limit);
        }
    }

    pub(super) fn is_command(&self) -> bool {
        matches!(self.kind, Kind::Command { .. })
    }

    pub(in crate::engine::commands) fn try_out(
        &mut self,
        candidate: &str,
        extension: &str,
    ) -> Result<TestOutcome> {
        match &mut self.kind {
            Kind::Command { tool, args, scratch, time } => {
                let file = scratch.write(&format!("candidate.{extension}"), candidate)?;
                run_command(tool, &[&args[..], &[file.display().to_string()]].concat(), time)
            }
            Kind::Main { first: Some(first) } => {
                Ok(outcome_of_main((&first.0, &first.1), candidate, Strictness::Plain, true))
            }
            Kind::Main { first } => {
                let conditions = Conditions { fuel: interpret::FUEL, ..self.conditions.clone() };
                let (module, ending) = first_run(candidate, &conditions)?
                    .context("without --test, bisect runs `main` in the interpreter")?;
                let reference = Reference::new(&module, ending, &conditions).map_err(|it| {
                    anyhow!(
                        "cannot run @main to its end: {}. Give a command with --test",
                        it.execution.outcome
                    )
                })?;
                let seen = format!("@main {}", reference.summary());
                *first = Some(Box::new((module, reference)));
                Ok(TestOutcome::Good(seen))
            }
        }
    }

    /// A command cannot see undefined behaviour in the input, but the interpreter may.
    pub(in crate::engine::commands) fn ensure_defined(&self, input: &str) -> Result<()> {
        if self.is_command() { first_run(input, &self.conditions).map(drop) } else { Ok(()) }
    }
}

/// How long a test may take on a candidate, if it took `usual` on a good version.
pub(super) fn time_allowed(usual: Duration) -> Duration {
    LEAST_TIME.max(usual * SLOWDOWN)
}

fn run_command(tool: &Tool, args: &[String], time: &mut Option<Duration>) -> Result<TestOutcome> {
    let (start, limits) = (Instant::now(), Limits::default());
    let ran = tool.run(args, "", &Limits { time: time.unwrap_or(limits.time), ..limits });
    time.get_or_insert(time_allowed(time_awake_since(start)));
    outcome_of(ran).with_context(|| tool.name())
}

/// What it means that the user's test has ended in this way.
pub(super) fn outcome_of(ran: Result<Output, Failure>) -> Result<TestOutcome> {
    Ok(match ran {
        Ok(output) if output.status.success() => TestOutcome::Good("the test passes".into()),
        Ok(output) if output.status.code() == Some(SKIP) => {
            TestOutcome::Skipped("the test skips it".into())
        }
        Ok(output) => {
            let said = output.stderr.lines().next().map(|it| format!(": {it}"));
            TestOutcome::Bad(format!(
                "the test fails ({}){}",
                output.status,
                said.unwrap_or_default()
            ))
        }
        Err(failure @ (Failure::TimedOut(_) | Failure::Flooded(_))) => {
            TestOutcome::Bad(format!("the test {failure}"))
        }
        Err(failure) => bail!("the test {failure}"),
    })
}

fn parse_valid(text: &str) -> Result<ir::Module> {
    let module = parse_printed(text).ok().context("this is not LLVM IR")?;
    crate::verify::ir::module(&module).map_err(|it| anyhow!("{}", it.message))?;
    Ok(module)
}

/// The module, with its run. Fails if that is undefined.
fn first_run(text: &str, conditions: &Conditions) -> Result<Result<(ir::Module, ProgramRun)>> {
    let run = parse_valid(text).and_then(|module| {
        let ending = run_main(&module, None, conditions)?;
        Ok((module, ending))
    });
    if let Ok((_, ProgramRun { stop: Some(Stop::Undefined(reason)), .. })) = &run {
        bail!("the program itself has undefined behaviour, so no pass is to blame: {reason}");
    }
    Ok(run)
}

/// Whether `candidate` does what the `reference` run of the module `first` did. A difference that the
/// compiler may be free to make is skipped, unless `any_difference_counts`.
pub fn outcome_of_main(
    (first, reference): (&ir::Module, &Reference),
    candidate: &str,
    strictness: Strictness,
    any_difference_counts: bool,
) -> TestOutcome {
    match parse_valid(candidate).map(|it| reference.compare(first, &it, strictness)) {
        Ok(Comparison::Same) => TestOutcome::Good(format!("@main {}", reference.summary())),
        Ok(Comparison::MayDiffer(_)) if !any_difference_counts => {
            TestOutcome::Skipped(String::new())
        }
        Ok(Comparison::Differs(witness) | Comparison::MayDiffer(witness)) => {
            TestOutcome::Bad(format!("@main {}", witness.after.outcome))
        }
        Ok(Comparison::Unclear(why)) => TestOutcome::Skipped(why),
        Err(error) => TestOutcome::Skipped(format!("{error:#}")),
    }
}
