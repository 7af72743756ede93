//! `passwalk bisect`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::report::{self, INTERRUPTED};
use super::{Format, Input, WalkArgs, consent, output, progress, reduce};
use crate::engine::commands::{Bisection, BuildBisection, BuildRequest, bisect, bisect_build};
use crate::engine::{Checker, Undefined, cancel_on_interrupt, ensure_free_folder};
use crate::walk::Verdict;

/// The arguments of `passwalk bisect`.
#[derive(clap::Args)]
pub struct Bisect {
    /// The file to read, the name of a built-in sample, or `-` for standard input
    #[arg(required_unless_present = "build", conflicts_with = "build")]
    file: Option<PathBuf>,
    #[command(flatten)]
    walk: WalkArgs,
    /// Gets the path of a candidate, and exits with 0 if it is good and 125 if it cannot tell.
    /// By default `main` is run in the interpreter. With --build, a shell command that gets nothing
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// Bisect the project in this folder, all of which this shell command rebuilds
    #[arg(long, value_name = "COMMAND", requires = "test")]
    build: Option<String>,
    /// With --build, the folder for the bug report, which must be new or empty
    #[arg(short, long, value_name = "DIR", requires = "build")]
    output: Option<PathBuf>,
    /// JSON is one object
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Bisect {
    pub fn execute(mut self, checker: &Checker) -> Result<ExitCode> {
        let Some(file) = self.file else {
            let (build, test) = self.build.zip(self.test).context("--build needs --test")?;
            let request = BuildRequest {
                build,
                test,
                cc: self.walk.cc.take(),
                wants_report: self.output.is_some(),
            };
            ensure!(
                self.walk == WalkArgs::default(),
                "with --build, the flags and passes are the build's own, and only --cc can be given"
            );
            return of_project(&request, self.output.as_deref(), self.format, checker);
        };
        let found = progress::shown(|watch| {
            let walk = Input { file, walk: self.walk }.open(watch)?;
            bisect(walk, self.test.as_deref(), checker, watch)
        });
        let found = found.inspect_err(|error| show_undefined(error, self.format))?;
        show(&found, &[], self.format).map(|()| ExitCode::SUCCESS)
    }
}

fn of_project(
    request: &BuildRequest,
    folder: Option<&Path>,
    format: Format,
    checker: &Checker,
) -> Result<ExitCode> {
    folder.map(ensure_free_folder).transpose()?;
    let (found, is_interrupted) = progress::shown(|watch| {
        cancel_on_interrupt(&watch.cancel);
        let found = bisect_build(request, checker, watch, &|news| output::message(&news));
        (found, watch.is_cancelled())
    });
    if is_interrupted {
        output::notes(["interrupted: the same command goes on from here"]);
        return Ok(ExitCode::from(INTERRUPTED));
    }
    let BuildBisection { bisection, also_needs, debugger, report } =
        found.inspect_err(|error| show_undefined(error, format))?;
    show(&bisection, &also_needs, format)?;
    if let Some(folder) = folder {
        let source = bisection.finding.file.clone().unwrap_or_default();
        output::message(&reduce::write_report(folder, &report, &source)?);
    }
    if let (Some(debugger), Format::Text) = (debugger, format) {
        output::results([format!("\nTo step through it:\n  {}\n", debugger.text())])?;
        if consent::confirm("Open the debugger there?") {
            debugger.run()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A program's own fault is an error, which a script gets as JSON too.
fn show_undefined(error: &anyhow::Error, format: Format) {
    if let (Some(undefined), Format::Json) = (error.downcast_ref::<Undefined>(), format) {
        let all =
            json!({"first_bad": null, "undefined": undefined, "also_needs": [], "tests": null});
        // The error itself is reported next.
        _ = output::results([format!("{all}\n")]);
    }
}

fn show(found: &Bisection, also_needs: &[PathBuf], format: Format) -> Result<()> {
    let also_needs = Vec::from_iter(also_needs.iter().map(|it| it.to_string_lossy()));
    let Bisection { finding, good, bad, tests } = found;
    if format == Format::Json {
        let first_bad = report::bad_as_json(finding);
        let all = json!({"first_bad": first_bad, "undefined": null, "also_needs": also_needs, "tests": tests});
        return output::results([format!("{all}\n")]);
    }
    let (file, place) =
        (finding.file.as_ref().map(|it| it.to_string_lossy()), report::place(finding));
    let title = [file.as_deref(), Some(&place), finding.pass.as_deref(), finding.rule];
    let mut out =
        Vec::from_iter(title.into_iter().flatten()).join("  ") + "  is the first bad step\n";
    if let Some(why) = &finding.why {
        writeln!(out, "  {why}")?;
    }
    out.push_str(&output::changed_lines("  ", &finding.removed, &finding.added));
    match &finding.judgement.verdict {
        Verdict::Wrong(witness) => {
            writeln!(out, "  the checker finds it wrong ({})", witness.kind)?
        }
        Verdict::Invalid(message) => writeln!(out, "  {}", message.replace('\n', "\n  "))?,
        _ => {}
    }
    if !also_needs.is_empty() {
        writeln!(
            out,
            "  the test fails only if these are optimized too: {}",
            also_needs.join(", ")
        )?;
    }
    writeln!(out, "  before: {good}\n  after:  {bad}")?;
    output::results([out])
}
