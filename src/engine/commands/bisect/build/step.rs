//! From the guilty run of a piece to a step that the user can open.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::DebuggerCommand;
use super::suspects::GuiltyRun;
use crate::check::Checker;
use crate::engine::commands::bisect::blame::blame_machine_run;
use crate::engine::commands::bisect::{Bisection, Culprit, TestedVersion, find_failure};
use crate::engine::commands::reduce::{reduce_step, write_up_unreduced};
use crate::engine::input::Stages;
use crate::engine::source::compiler::Compiler;
use crate::engine::{Program, Request, StepAddress, Walk, Watch};
use crate::toolchain::{Compilation, Job, Observer, Piece, Sides, shell_words};
use crate::walk::{CompilerRun, Reason, Stage};

/// The steps of one piece.
pub(super) enum PieceSteps {
    /// The steps of its source file, as the debugger numbers them.
    OfSource(Box<Walk>),
    /// The steps of the build's own command, for what only a linker sees.
    OfCommand(Box<Compiler>),
}

/// A guilty run, as a step.
pub(super) struct GuiltyStep {
    pub steps: PieceSteps,
    pub bisection: Bisection,
    /// The modules around it, if it is the optimizer's.
    pub sides: Option<Sides>,
}

impl PieceSteps {
    pub fn compiler(&self) -> Result<&Compiler> {
        match self {
            PieceSteps::OfSource(walk) => walk.source().compiler().context("no optimizer runs"),
            PieceSteps::OfCommand(compiler) => Ok(compiler),
        }
    }
}

impl GuiltyStep {
    pub fn find(
        piece: &Piece,
        guilty: &GuiltyRun,
        checker: &Checker,
        watch: &Watch,
    ) -> Result<GuiltyStep> {
        let of_source = || {
            let steps = PieceSteps::OfSource(
                Walk::open_without_lesson(&request_for(&piece.job)?, watch).ok()?.into(),
            );
            let (runs, index) = same_run_in(steps.compiler().ok()?, guilty, watch)?;
            GuiltyStep::at(steps, (&runs, index), guilty, checker, watch).ok()
        };
        if let Some(found) = of_source() {
            return Ok(found);
        }
        let stages = Stages { optimizer: Some(piece.compilation()), ..Stages::default() };
        let compiler = Compiler::new(&Arc::new(Program::parse("", "")?), stages);
        let steps = PieceSteps::OfCommand(compiler.into());
        GuiltyStep::at(steps, (&guilty.runs, guilty.index), guilty, checker, watch)
    }

    fn at(
        steps: PieceSteps,
        (runs, index): (&[CompilerRun], usize),
        guilty: &GuiltyRun,
        checker: &Checker,
        watch: &Watch,
    ) -> Result<GuiltyStep> {
        let (compiler, run, seen) = (steps.compiler()?, runs[index], guilty.seen.clone());
        let optimizer = compiler.stages().optimizer.as_ref().context("no optimizer runs")?;
        let (bisection, sides) = if let Some(failure) = find_failure(compiler, watch)? {
            (Bisection::new(failure.finding, seen), None)
        } else if run.stage == Stage::CodeGenerator {
            (Bisection::new(blame_machine_run(compiler, runs, index, checker, watch), seen), None)
        } else {
            let sides = sides_of(optimizer, run, guilty.visit, watch)?;
            let ends = [&sides.before, &sides.after].map(|it| TestedVersion::known(0, &it.text));
            let culprit = Culprit { seen, ..Culprit::between(run, guilty.visit, ends) };
            (Bisection::of_culprit(compiler, culprit, checker, watch), Some(sides))
        };
        Ok(GuiltyStep { steps, bisection, sides })
    }

    /// The piece that has the function's source. Under LTO, that is not the guilty `piece`.
    pub fn source_piece<'p>(&self, piece: &'p Piece, compiles: &'p [Piece]) -> &'p Piece {
        let function = self.bisection.finding.function;
        let is_own = |it: &&Piece| {
            let source = it.job.source.as_ref().map(|it| format!("source_filename = {it:?}\n"));
            source
                .zip(self.sides.as_ref())
                .is_some_and(|(line, sides)| sides.before.text.contains(&line))
        };
        let owner = match piece.job.source {
            Some(_) => None,
            None => {
                let mut likeliest_first = compiles.iter().filter(is_own).chain(compiles);
                likeliest_first.find(|it| it.defines(function))
            }
        };
        owner.unwrap_or(piece)
    }

    /// The files of a bug report, of which the last is the one to read. Only a fault that shows
    /// without the project's test can be reduced.
    pub fn report(
        &self,
        piece: &Piece,
        checker: &Checker,
        watch: &Watch,
    ) -> Result<Vec<(&'static str, String)>> {
        let Bisection { finding, good, bad, .. } = &self.bisection;
        match reduce_step(self.steps.compiler()?, finding, checker, watch) {
            Ok(reduction) => Ok(reduction.files),
            Err(_) => write_up_unreduced(
                piece,
                finding,
                self.sides.as_ref(),
                &[good.clone(), bad.clone()],
            ),
        }
    }

    /// `None` where no source file has the step.
    pub fn debugger_command(&self, job: &Job) -> Option<DebuggerCommand> {
        let (PieceSteps::OfSource(walk), finding) = (&self.steps, &self.bisection.finding) else {
            return None;
        };
        let mut args = vec![
            job.source.as_ref()?.display().to_string(),
            "--cc".into(),
            job.tool().command_name(),
        ];
        args.push(format!("--cflags={}", walk.request().cflags.as_ref()?));
        if finding.step > 0 {
            let at = StepAddress { function: finding.function.to_string(), step: finding.step };
            args.extend(["--at".into(), at.to_string()]);
        }
        let surroundings = job.surroundings.clone();
        Some(DebuggerCommand { surroundings, variables: job.variables_read(), args })
    }
}

/// What opens the source file of `job` with its flags.
pub(super) fn request_for(job: &Job) -> Option<Request> {
    if job.is_lto() {
        return None;
    }
    Some(Request {
        file: Some(job.surroundings.directory.join(job.source.as_ref()?)),
        cc: Some(job.program.clone()),
        cflags: Some(shell_words(&job.flags)),
        surroundings: Some(job.surroundings.clone()),
        ..Request::default()
    })
}

/// All the runs of `compiler`, and which is the guilty one. Our annotations can add passes, and so
/// shift the numbers. `None` unless the guilty pass runs just as often as in the build.
fn same_run_in(
    compiler: &Compiler,
    guilty: &GuiltyRun,
    watch: &Watch,
) -> Option<(Vec<CompilerRun>, usize)> {
    let (wanted, observer) = (guilty.runs[guilty.index], Observer::silent(&watch.cancel));
    let (runs, _) = compiler.stages().optimizer.as_ref()?.through(wanted.stage).runs(observer);
    let places = |runs: &[CompilerRun]| {
        let is_alike =
            |at: &usize| (runs[*at].stage, runs[*at].pass) == (wanted.stage, wanted.pass);
        Vec::from_iter((0..runs.len()).filter(is_alike))
    };
    let (theirs, ours) = (places(&guilty.runs), places(&runs));
    let index = *ours.get(theirs.iter().position(|&it| it == guilty.index)?)?;
    if theirs.len() == ours.len() { Some((runs, index)) } else { None }
}

/// The modules around a run, or around one of its visits.
fn sides_of(
    optimizer: &Compilation,
    run: CompilerRun,
    visit: Option<usize>,
    watch: &Watch,
) -> Result<Sides> {
    let observer = Observer::silent(&watch.cancel);
    let whole = optimizer.modules_of(run, observer)?.context(Reason::ModulesNotPrinted)?;
    let Some(visit) = visit else { return Ok(whole) };
    let visits = optimizer.visits(&run, observer)?;
    let after = |made| {
        anyhow::Ok(
            optimizer
                .module_after_visits(run, &visits, made, observer)?
                .unwrap_or(whole.before.clone()),
        )
    };
    Ok(Sides { before: after(visit)?, after: after(visit + 1)? })
}
