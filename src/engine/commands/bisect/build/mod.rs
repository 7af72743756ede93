//! From a project whose test fails to the file, the function, the pass and the visit.
//!
//! A version of the project is a build in which some pieces get fewer passes. The good end has no
//! optional pass anywhere, and the bad end is the user's own build.

mod answers;
mod runner;
mod step;
mod suspects;

use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use runner::BuildRunner;
use step::{GuiltyStep, PieceSteps, request_for};
use suspects::Suspects;

use super::Bisection;
use super::remedies::rule_out_undefined;
use crate::check::Checker;
use crate::engine::commands::reduce::provenance;
use crate::engine::{Walk, Watch};
use crate::toolchain::{BuildOverrides, JobOptions, Surroundings, shell_words};

/// The user's project, as the shell commands that build and test it in the current folder.
pub struct BuildRequest {
    pub build: String,
    pub test: String,
    /// The only compiler to look into.
    pub cc: Option<PathBuf>,
    pub wants_report: bool,
}

/// Where a project goes from good to bad.
pub struct BuildBisection {
    /// The guilty step, whose finding has a file.
    pub bisection: Bisection,
    /// The other files that have to be optimized for the test to fail.
    pub also_needs: Vec<PathBuf>,
    pub debugger: Option<DebuggerCommand>,
    /// The files of the bug report by name, if one was wanted.
    pub report: Vec<(&'static str, String)>,
}

/// How to open the debugger on a file of a build.
pub struct DebuggerCommand {
    surroundings: Surroundings,
    /// The build's environment variables that the compile cannot do without.
    variables: Vec<(String, String)>,
    args: Vec<String>,
}

/// `on_message` hears what is being built, and how much is left. If `watch` cancels, a later call goes
/// on from there. However it ends, the project is left as the build command alone would leave it.
pub fn bisect_build(
    request: &BuildRequest,
    checker: &Checker,
    watch: &Watch,
    on_message: &dyn Fn(String),
) -> Result<BuildBisection> {
    let mut runner = BuildRunner::new(request, watch, on_message)?;
    if let known @ 1.. = runner.answers.count() {
        on_message(format!(
            "going on where an earlier run stopped, with the {known} answers that it had"
        ));
    }
    let found = search(request, &mut runner, checker, watch);
    if !watch.is_cancelled() {
        runner.answers.forget();
    }
    runner.restore()?;
    found
}

fn search(
    request: &BuildRequest,
    runner: &mut BuildRunner,
    checker: &Checker,
    watch: &Watch,
) -> Result<BuildBisection> {
    let jobs = runner.try_both_ends()?;
    let compiles = jobs.iter().filter(|it| !it.is_link());
    let compiles = Vec::from_iter(compiles.flat_map(|it| runner.project.pieces(it.clone())));
    let suspects = Suspects::choose(jobs, runner)?;
    let needed = suspects.needed_pieces(runner)?;
    // Where a fault needs several pieces, the passes of all but one only let it show.
    let mut found = None::<(usize, GuiltyStep)>;
    for &at in &needed {
        let step = GuiltyStep::find(
            &suspects.pieces[at],
            &suspects.guilty_run(at, &needed, runner)?,
            checker,
            watch,
        )?;
        if step.bisection.finding.judgement.verdict.is_bad() {
            found = Some((at, step));
            break;
        }
        found.get_or_insert((at, step));
    }
    let (at, step) = found.context("no file of the build makes the test fail")?;
    let piece = &suspects.pieces[at];
    let source = &step.source_piece(piece, &compiles).job;
    let opened;
    let walk = match &step.steps {
        PieceSteps::OfSource(walk) => Some(&**walk),
        PieceSteps::OfCommand(_) => {
            opened = request_for(source).and_then(|it| Walk::open_without_lesson(&it, watch).ok());
            opened.as_ref()
        }
    };
    if let Some(walk) = walk {
        rule_out_undefined(
            walk,
            &source.file().to_string_lossy(),
            &step.bisection.finding,
            &mut |flags| {
                let mut overrides = BuildOverrides::default();
                overrides
                    .exceptions
                    .insert(source.id, JobOptions { flags, ..JobOptions::default() });
                runner.build_and_test(&overrides)
            },
        )?;
    }
    let (file, debugger) = (source.file(), step.debugger_command(&piece.job));
    let mut report = Vec::new();
    if request.wants_report {
        report = step.report(piece, checker, watch)?;
        let flags = shell_words(&piece.job.flags);
        let BuildRequest { build, test, .. } = request;
        let build =
            format!("file:  {}\nflags: {flags}\nbuild: {build}\ntest:  {test}", file.display());
        if let Some((_, text)) = report.last_mut() {
            *text += &provenance(&build);
        }
    }
    let mut bisection = Bisection { tests: runner.tests, ..step.bisection };
    bisection.finding.file = Some(file);
    let others = needed.iter().filter(|&&it| it != at);
    let also_needs = others.map(|&it| suspects.pieces[it].job.file()).collect();
    Ok(BuildBisection { bisection, also_needs, debugger, report })
}

impl DebuggerCommand {
    /// As the user would type it in the current folder.
    pub fn text(&self) -> String {
        let (here, folder) =
            (std::env::current_dir().unwrap_or_default(), &self.surroundings.directory);
        let variables = self.variables.iter().map(|(name, value)| format!("{name}={value}"));
        let command = shell_words(variables.chain(["passwalk".into()]).chain(self.args.clone()));
        match &*folder.strip_prefix(here).unwrap_or(folder).to_string_lossy() {
            "" => command,
            folder => format!("{} && {command}", shell_words(["cd", folder])),
        }
    }

    pub fn run(&self) -> Result<ExitStatus> {
        self.surroundings.run_passwalk(&self.args).context("cannot start the debugger")
    }
}
