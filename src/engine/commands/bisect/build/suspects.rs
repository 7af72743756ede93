//! Halving a build: first its pieces, and then the pass runs and the visits of one piece.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, bail};

use super::runner::BuildRunner;
use crate::engine::commands::bisect::{Search, TestOutcome, TestedVersion};
use crate::toolchain::{
    BuildOverrides, Job, JobOptions, Limits, Observer, Piece, Project, fingerprint,
};
use crate::walk::CompilerRun;

/// The pieces among which the fault lies. It shows when all are optimized, and not when none is.
pub(super) struct Suspects {
    pub pieces: Vec<Piece>,
    /// What the jobs get that are not among the pieces.
    usual: BuildOverrides,
    /// The fingerprint of all that the plain build compiles.
    baseline: u64,
}

/// One version of the program. The pieces that it does not name get no optional pass.
#[derive(Clone)]
struct Version {
    optimized: BTreeSet<usize>,
    special: Option<(usize, JobOptions)>,
}

/// The run of one piece at which the test goes from good to bad.
pub(super) struct GuiltyRun {
    /// All of that piece's optional runs.
    pub runs: Vec<CompilerRun>,
    pub index: usize,
    pub visit: Option<usize>,
    pub seen: [String; 2],
}

impl Suspects {
    /// The compiles, if the fault shows without optimizing at link time, and otherwise the links.
    pub fn choose(jobs: Vec<Job>, runner: &mut BuildRunner) -> Result<Suspects> {
        let (links, compiles): (Vec<_>, Vec<_>) = jobs.into_iter().partition(Job::is_link);
        let pieces_of = |jobs: Vec<Job>, project: &Project| {
            Vec::from_iter(jobs.into_iter().flat_map(|it| project.pieces(it)))
        };
        let compiles = pieces_of(compiles, &runner.project);
        let only_compiles =
            BuildOverrides { links: JobOptions::unoptimized(), ..BuildOverrides::default() };
        let baseline = fingerprint(Vec::from_iter(compiles.iter().map(Piece::plain_fingerprint)));
        if links.is_empty() || matches!(runner.build_and_test(&only_compiles)?, TestOutcome::Bad(_))
        {
            return Ok(Suspects {
                pieces: compiles,
                usual: BuildOverrides::for_all(JobOptions::unoptimized()),
                baseline,
            });
        }
        let pieces = pieces_of(links, &runner.project);
        let baseline =
            fingerprint((baseline, Vec::from_iter(pieces.iter().map(Piece::plain_fingerprint))));
        Ok(Suspects { pieces, usual: only_compiles, baseline })
    }

    /// The pieces that have to be optimized together for the test to fail. Most often that is one.
    pub fn needed_pieces(&self, runner: &mut BuildRunner) -> Result<BTreeSet<usize>> {
        let (mut needed, mut end) = (BTreeSet::new(), self.pieces.len());
        // The test fails with the needed pieces and those before `end`, and passes with the needed alone.
        while end > 0 {
            let first = |count: usize| Version {
                optimized: needed.iter().copied().chain(0..count).collect(),
                special: None,
            };
            let describe = |left: Range<usize>| {
                let names = [left.start, left.end - 1].map(|it| self.name_of(it));
                format!(
                    "{} of {} files are left: {} to {}",
                    left.len(),
                    self.pieces.len(),
                    names[0],
                    names[1]
                )
            };
            end = self.halve(end, &first, &describe, runner)?;
            needed.insert(end);
            let alone = Version { optimized: needed.clone(), special: None };
            if end == 0 || matches!(self.probe(&alone, runner)?, TestOutcome::Bad(_)) {
                break;
            }
            (runner.on_message)(format!(
                "the test passes unless another file is optimized beside {}",
                self.name_of(end)
            ));
            // A flaky test would otherwise make every piece seem needed.
            let with_earlier = needed.iter().copied().chain(0..end).collect();
            self.confirm(&Version { optimized: with_earlier, special: None }, true, runner)?;
        }
        Ok(needed)
    }

    /// Halves the runs of the piece at `at`, while the other `needed` ones are optimized.
    pub fn guilty_run(
        &self,
        at: usize,
        needed: &BTreeSet<usize>,
        runner: &mut BuildRunner,
    ) -> Result<GuiltyRun> {
        let (piece, name) = (&self.pieces[at], self.name_of(at));
        let (compilation, observer) = (piece.compilation(), Observer::silent(&runner.watch.cancel));
        let under = |options| Version {
            optimized: needed.clone(),
            special: Some((at, JobOptions::with_options(options))),
        };
        // The piece is compiled between builds, and has to find what it reads in the project.
        runner.build_and_test(
            &self.overrides(
                &Version { optimized: needed.clone(), special: None },
                &runner.project,
            )?,
        )?;
        let (runs, ended) = compilation.runs(observer);
        match ended {
            Err(error) if !runner.is_build_at_fault => return Err(error.into()),
            _ if runs.is_empty() => {
                bail!("the fault is in {name}, but its compiler announces no pass")
            }
            _ => {}
        }
        let after_runs = |made: usize| under(compilation.options_after(made as u32));
        if piece.job.is_rust()
            && !matches!(self.probe(&after_runs(runs.len()), runner)?, TestOutcome::Bad(_))
        {
            bail!(
                "the fault is in {name}, but does not show with -Ccodegen-units=1, which \
                 rustc needs to number its pass runs"
            );
        }
        let describe = |left: Range<usize>| {
            let [first, last] = [left.start, left.end - 1].map(|it| {
                format!("{} ({})", it + 1, runs[it].pass.split('<').next().unwrap_or_default())
            });
            format!(
                "{name}: {} of {} pass runs are left: {first} to {last}",
                left.len(),
                runs.len()
            )
        };
        let index = self.halve(runs.len(), &after_runs, &describe, runner)?;
        let (run, mut visit) = (runs[index], None);
        let mut ends = [after_runs(index), after_runs(index + 1)];
        if let Ok(visits) = compilation.visits(&run, observer) {
            // Version 1 has had the run's clean-up, but no visit.
            let after_visits = |number: usize| match number {
                0 => after_runs(index),
                _ if number > visits.count => after_runs(index + 1),
                _ => under(
                    compilation.cut_after(&visits, number - 1).options_after(run.bisect_number),
                ),
            };
            let describe = |left: Range<usize>| {
                format!("{name}: {} visits of {} are left", left.len(), run.pass)
            };
            let good = self.halve(visits.count + 1, &after_visits, &describe, runner)?;
            (visit, ends) = (good.checked_sub(1), [after_visits(good), after_visits(good + 1)]);
        }
        let seen = [self.confirm(&ends[0], false, runner)?, self.confirm(&ends[1], true, runner)?];
        Ok(GuiltyRun { runs, index, visit, seen })
    }

    fn name_of(&self, at: usize) -> String {
        let file = self.pieces[at].job.file();
        match self.pieces[at].is_module_of_link() {
            true => format!("module {} of {}", at + 1, file.display()),
            false => file.display().to_string(),
        }
    }

    /// The last good one of the versions `0..=last`, of which the first is good and the last is bad.
    fn halve(
        &self,
        last: usize,
        version: &dyn Fn(usize) -> Version,
        describe: &dyn Fn(Range<usize>) -> String,
        runner: &mut BuildRunner,
    ) -> Result<usize> {
        let (watch, mut left) = (runner.watch, 0..last);
        let test = &mut |number: &str| {
            let number = number.parse()?;
            (runner.on_message)(describe(left.clone()));
            let outcome = self.probe(&version(number), runner)?;
            match outcome {
                TestOutcome::Good(_) => left.start = number,
                TestOutcome::Bad(_) => left.end = number,
                TestOutcome::Skipped(_) => {}
            }
            Ok(outcome)
        };
        let ends = [TestedVersion::known(0, ""), TestedVersion::known(last, "")];
        let [good, _] = Search { version: &|it| Ok(it.to_string()), test, watch }.narrow(ends)?;
        Ok(good.number)
    }

    /// Most runs change nothing, so many versions come to the same object, which is tested once.
    fn probe(&self, version: &Version, runner: &mut BuildRunner) -> Result<TestOutcome> {
        let mut object = None;
        if let Some((at, job_options)) = &version.special {
            let made =
                self.pieces[*at].make(job_options, &runner.limits(Limits::default().time))?;
            object = match made {
                Some(made) => Some((self.pieces[*at].id(), made)),
                None if runner.watch.is_cancelled() => bail!(crate::walk::Reason::Cancelled),
                None if runner.is_build_at_fault => {
                    return Ok(TestOutcome::Bad("the build fails".into()));
                }
                None => return Ok(TestOutcome::Skipped("the build fails".into())),
            };
        }
        let optimized = Vec::from_iter(version.optimized.iter().map(|&it| self.pieces[it].id()));
        runner.probe(fingerprint((self.baseline, optimized, object)), |it| {
            self.overrides(version, it)
        })
    }

    fn confirm(&self, version: &Version, is_bad: bool, runner: &mut BuildRunner) -> Result<String> {
        if let Some((at, job_options)) = &version.special {
            self.pieces[*at].make(job_options, &runner.limits(Limits::default().time))?;
        }
        runner.confirm(&self.overrides(version, &runner.project)?, is_bad)
    }

    fn overrides(&self, version: &Version, project: &Project) -> Result<BuildOverrides> {
        let job_options = |at: usize| match &version.special {
            Some((special, job_options)) if *special == at => job_options.clone(),
            _ if version.optimized.contains(&at) => JobOptions::default(),
            _ => JobOptions::unoptimized(),
        };
        let pieces = self.pieces.iter().enumerate().map(|(at, piece)| (piece, job_options(at)));
        project.overrides(&self.usual, &Vec::from_iter(pieces))
    }
}
