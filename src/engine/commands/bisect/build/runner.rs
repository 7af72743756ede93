//! Building one version of the project, and testing it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexSet;

use super::BuildRequest;
use super::answers::Answers;
use crate::engine::Watch;
use crate::engine::commands::bisect::TestOutcome;
use crate::engine::commands::bisect::test::{outcome_of, time_allowed};
use crate::toolchain::{
    BuildOverrides, Cancel, Failure, Job, JobId, JobOptions, Limits, Output, Project,
    time_awake_since,
};

/// How many more times the test is run where its answer decides the result.
const REPEATS: usize = 2;
/// How much is shown of what a build that failed has said.
const LAST_LINES: usize = 15;
const MUST_REBUILD: &str = "--build has to rebuild everything, as `make clean all` does";

/// Runs the user's two commands.
pub(super) struct BuildRunner<'a> {
    request: &'a BuildRequest,
    pub project: Project,
    pub answers: Answers,
    pub watch: &'a Watch<'a>,
    pub on_message: &'a dyn Fn(String),
    /// How often the test has run.
    pub tests: usize,
    /// The jobs that every build has to ask for.
    expected: IndexSet<JobId>,
    /// Whether the plain build itself fails, so that a build that fails is a bad one.
    pub is_build_at_fault: bool,
    /// Whether any job has been given other options.
    has_changed_outputs: bool,
    build_time: Duration,
    test_time: Duration,
}

/// What one build and its test came to.
struct BuildAndTest {
    outcome: TestOutcome,
    has_built: bool,
    built: IndexSet<JobId>,
    /// A test may compile its own programs.
    built_by_test: IndexSet<JobId>,
    times: [Duration; 2],
}

impl<'a> BuildRunner<'a> {
    pub fn new(
        request: &'a BuildRequest,
        watch: &'a Watch,
        on_message: &'a dyn Fn(String),
    ) -> Result<Self> {
        Ok(BuildRunner {
            request,
            project: Project::new(request.cc.as_deref())?,
            answers: Answers::load(request),
            watch,
            on_message,
            tests: 0,
            expected: IndexSet::new(),
            is_build_at_fault: false,
            has_changed_outputs: false,
            build_time: Duration::MAX,
            test_time: Limits::default().time,
        })
    }

    /// Makes sure that the test passes without optimization and fails with it, and gives the jobs
    /// that optimize. The good build comes first, since the bad one may never end its test.
    pub fn try_both_ends(&mut self) -> Result<Vec<Job>> {
        (self.on_message)("building with no optional pass".into());
        let good = self.round(&BuildOverrides::for_all(JobOptions::unoptimized()))?;
        let mut jobs = Vec::new();
        for &id in good.built.union(&good.built_by_test) {
            jobs.extend(Some(self.project.job(id)?).filter(|it| it.is_optimizing));
        }
        match &good.outcome {
            TestOutcome::Skipped(why) if !good.has_built => bail!("{why}"),
            _ if jobs.is_empty() => bail!(
                "the build ran no {} that optimizes. {MUST_REBUILD}, and with -O1 or higher",
                self.request.cc.as_ref().map_or("clang or rustc".into(), |it| it.to_string_lossy())
            ),
            TestOutcome::Good(_) => self.repeat_test(&good.outcome)?,
            TestOutcome::Bad(seen) | TestOutcome::Skipped(seen) => {
                self.repeat_test(&good.outcome)?;
                bail!("no pass is to blame, since even with no optional pass {seen}")
            }
        }
        // Optimizing is slow, and a test may compile.
        self.build_time = Limits::default().time.max(time_allowed(good.times[0]) * 10);
        self.test_time = time_allowed(good.times[1]);
        (self.on_message)("building as usual".into());
        let bad = self.round(&BuildOverrides::default())?;
        self.is_build_at_fault = !bad.has_built;
        if bad.has_built {
            self.repeat_test(&bad.outcome)?;
        }
        match bad.outcome {
            TestOutcome::Good(_) => bail!("there is nothing to bisect: the test passes"),
            TestOutcome::Skipped(_) if bad.has_built => bail!("the test skips the usual build"),
            TestOutcome::Bad(seen) | TestOutcome::Skipped(seen) => (self.on_message)(seen),
        }
        if bad.has_built {
            // What only the first build compiles is its configuration's trial programs.
            jobs.retain(|it| bad.built.contains(&it.id) || good.built_by_test.contains(&it.id));
            ensure!(!jobs.is_empty(), "the second build compiled nothing. {MUST_REBUILD}");
            self.expected =
                jobs.iter().map(|it| it.id).filter(|it| bad.built.contains(it)).collect();
        }
        // A parallel build asks in another order each time.
        jobs.sort_by_cached_key(|it| (it.file(), it.id));
        Ok(jobs)
    }

    /// The outcome under `overrides`, of which `version` is a fingerprint that lasts.
    pub fn probe(
        &mut self,
        version: u64,
        overrides: impl FnOnce(&Project) -> Result<BuildOverrides>,
    ) -> Result<TestOutcome> {
        if let Some(known) = self.answers.get(version) {
            return Ok(known);
        }
        let outcome = self.build_and_test(&overrides(&self.project)?)?;
        self.answers.insert(version, outcome.clone());
        Ok(outcome)
    }

    pub fn build_and_test(&mut self, overrides: &BuildOverrides) -> Result<TestOutcome> {
        Ok(self.round(overrides)?.outcome)
    }

    /// Fails unless the test says again, and more than once, whether `overrides` make a bad program.
    pub fn confirm(&mut self, overrides: &BuildOverrides, is_bad: bool) -> Result<String> {
        let BuildAndTest { outcome, has_built, .. } = self.round(overrides)?;
        if has_built {
            self.repeat_test(&outcome)?;
        }
        match outcome {
            TestOutcome::Good(seen) if !is_bad => Ok(seen),
            TestOutcome::Bad(seen) if is_bad => Ok(seen),
            _ => Err(flaky()),
        }
    }

    /// Leaves the project as a build without passwalk would, even once the search is cancelled.
    pub fn restore(&self) -> Result<()> {
        if !self.has_changed_outputs {
            return Ok(());
        }
        self.project.remove_outputs()?;
        (self.on_message)(
            "building once more, to leave the project as it would be without passwalk".into(),
        );
        let limits = Limits { time: self.build_time, ..Limits::cancelled_by(&Cancel::default()) };
        let ended = self.project.run_plainly(&self.request.build, &limits)?;
        if !ended.is_ok_and(|it| it.status.success()) && !self.is_build_at_fault {
            (self.on_message)("that build failed, so the project lacks some objects".into());
        }
        Ok(())
    }

    fn round(&mut self, overrides: &BuildOverrides) -> Result<BuildAndTest> {
        self.project.remove_outputs()?;
        self.project.set_overrides(overrides)?;
        let started = Instant::now();
        let build = self.project.run(&self.request.build, &self.limits(self.build_time))?;
        let (built, build_time) = (build.jobs, time_awake_since(started));
        self.has_changed_outputs |= !built.is_empty();
        let complaint = match build.ended {
            Ok(output) if output.status.success() => None,
            Ok(output) => {
                Some(format!("the build fails ({}):\n{}", output.status, last_lines(&output)))
            }
            Err(failure @ (Failure::Cancelled | Failure::Io(_))) => bail!("the build {failure}"),
            Err(failure) => Some(format!("the build {failure}")),
        };
        if let Some(complaint) = complaint {
            let outcome = match self.is_build_at_fault {
                true => TestOutcome::Bad("the build fails".into()),
                false => TestOutcome::Skipped(complaint),
            };
            let (built_by_test, times) = (IndexSet::new(), [build_time, Duration::ZERO]);
            return Ok(BuildAndTest { outcome, has_built: false, built, built_by_test, times });
        }
        if let Some(&missed) = self.expected.difference(&built).next() {
            let file = self.project.job(missed)?.file();
            bail!("the build did not make {} again. {MUST_REBUILD}", file.display());
        }
        let started = Instant::now();
        let (outcome, built_by_test) = self.run_test(build_time)?;
        let times = [build_time, time_awake_since(started)];
        Ok(BuildAndTest { outcome, has_built: true, built, built_by_test, times })
    }

    /// `slack` is for what the test compiles.
    fn run_test(&mut self, slack: Duration) -> Result<(TestOutcome, IndexSet<JobId>)> {
        self.tests += 1;
        let test = self.project.run(&self.request.test, &self.limits(self.test_time + slack))?;
        self.has_changed_outputs |= !test.jobs.is_empty();
        Ok((outcome_of(test.ended).context("cannot go on")?, test.jobs))
    }

    fn repeat_test(&mut self, first: &TestOutcome) -> Result<()> {
        for _ in 0..REPEATS {
            let (again, _) = self.run_test(Duration::ZERO)?;
            if std::mem::discriminant(&again) != std::mem::discriminant(first) {
                return Err(flaky());
            }
        }
        Ok(())
    }

    pub fn limits(&self, time: Duration) -> Limits {
        Limits { time, ..Limits::cancelled_by(&self.watch.cancel) }
    }
}

fn flaky() -> anyhow::Error {
    anyhow!(
        "the test is flaky: it both passes and fails on the same build, so no pass can be blamed. \
         Have --test repeat it, and fail if any run does"
    )
}

fn last_lines(output: &Output) -> String {
    let said = if output.stderr.trim().is_empty() { &output.stdout } else { &output.stderr };
    // clang takes the stand-in for its linker, and says so whenever a compile fails.
    let lines = Vec::from_iter(said.lines().filter(|it| !it.contains("linker command failed")));
    lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
}
