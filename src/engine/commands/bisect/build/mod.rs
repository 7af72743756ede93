//! From a project whose test fails to the file, the function, the pass and the visit.
//!
//! A version of the project is a build in which some pieces get fewer passes. The good end has no
//! optional pass anywhere, and the bad end is the user's own build.

mod answers;
mod prober;
mod row;
mod step;

use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use prober::Prober;
use row::Row;
use step::{GuiltyStep, PieceSteps};

use super::Bisection;
use super::remedies::clear_program;
use crate::check::Checker;
use crate::engine::Watch;
use crate::engine::commands::reduce::provenance;
use crate::toolchain::{Orders, Surroundings, Treatment, shell_words};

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
    /// Its finding has a file.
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
    /// Those of the build's that the compile cannot do without.
    variables: Vec<(String, String)>,
    args: Vec<String>,
}

/// `on_news` hears what is being built, and how much is left. If `watch` cancels, a later call goes
/// on from there. However it ends, the project is left as the build command alone would leave it.
pub fn bisect_build(
    request: &BuildRequest,
    checker: &Checker,
    watch: &Watch,
    on_news: &dyn Fn(String),
) -> Result<BuildBisection> {
    let mut prober = Prober::new(request, watch, on_news)?;
    if let known @ 1.. = prober.answers.count() {
        on_news(format!(
            "going on where an earlier run stopped, with the {known} answers that it had"
        ));
    }
    let found = search(request, &mut prober, checker, watch);
    if !watch.is_cancelled() {
        prober.answers.forget();
    }
    prober.restore()?;
    found
}

fn search(
    request: &BuildRequest,
    prober: &mut Prober,
    checker: &Checker,
    watch: &Watch,
) -> Result<BuildBisection> {
    let jobs = prober.try_both_ends()?;
    let compiles = jobs.iter().filter(|it| !it.is_link());
    let compiles = Vec::from_iter(compiles.flat_map(|it| prober.project.pieces(it.clone())));
    let row = Row::choose(jobs, prober)?;
    let needed = row.needed_pieces(prober)?;
    // Where a fault needs several pieces, the passes of all but one only let it show.
    let mut found = None::<(usize, GuiltyStep)>;
    for &at in &needed {
        let step = GuiltyStep::find(
            &row.pieces[at],
            &row.guilty_run(at, &needed, prober)?,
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
    let piece = &row.pieces[at];
    if let PieceSteps::OfSource(walk) = &step.steps {
        clear_program(walk, &step.bisection.finding, &mut |flags| {
            let mut orders = Orders::default();
            orders.exceptions.insert(piece.job.id, Treatment { flags, ..Treatment::default() });
            prober.build_and_test(&orders)
        })?;
    }
    let (file, debugger) = (step.file(piece, &compiles), step.debugger_command(&piece.job));
    let mut report = Vec::new();
    if request.wants_report {
        report = step.report(piece, checker, watch)?;
        let flags = shell_words(&piece.job.flags);
        let BuildRequest { build, test, .. } = request;
        let build =
            format!("file:  {}\nflags: {flags}\nbuild: {build}\ntest:  {test}", file.display());
        report.last_mut().into_iter().for_each(|(_, text)| *text += &provenance(&build));
    }
    let mut bisection = Bisection { tests: prober.tests, ..step.bisection };
    bisection.finding.file = Some(file);
    let others = needed.iter().filter(|&&it| it != at);
    let also_needs = others.map(|&it| row.pieces[it].job.file()).collect();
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
