//! The list of an optimizer's runs, from its `BISECT:` lines and those of `-print-pass-numbers`.

use super::banner::{Banner, BisectLine, Moment, is_wrapper};
use super::runs::{PassNames, RunTracker};
use crate::walk::{CompilerRun, Unit};

/// A run, with its place in the pipeline.
#[derive(Clone, Copy)]
pub struct ListedRun {
    pub run: CompilerRun,
    /// How many optional passes on the whole module have come so far. That is the same for any input.
    pub phase: usize,
}

/// Follows the runs that can change code, as their lines arrive.
pub struct ListingReader<'a> {
    runs: RunTracker<'a>,
    phase: usize,
    /// The runs that were made, required ones too.
    pub made: Vec<ListedRun>,
}

impl ListedRun {
    /// Whether it only runs other passes, so that leaving it out hides those.
    pub fn is_wrapper(&self) -> bool {
        self.run.unit == Unit::Module && is_wrapper(&self.run.class)
    }
}

impl<'a> ListingReader<'a> {
    pub fn new(names: PassNames<'a>) -> Self {
        ListingReader { runs: RunTracker::new(names), phase: 0, made: Vec::new() }
    }

    /// Gives the optional run that the line announces, whether or not that is made.
    pub fn read(&mut self, line: &str) -> Option<ListedRun> {
        if let Some(announcement) = BisectLine::parse(line) {
            self.runs.announce(announcement);
            let run = self.runs.announced()?;
            self.phase += usize::from(run.unit == Unit::Module);
            if can_change_code(&run) {
                return Some(ListedRun { run, phase: self.phase });
            }
        } else if let Some((pass_number, title, unit)) = numbered_run(line) {
            let banner = Banner { moment: Moment::After, title, argument: None, unit, scope: "" };
            let run = self.runs.finish_run(&banner)?;
            if can_change_code(&run) {
                let run = CompilerRun { pass_number, ..run };
                self.made.push(ListedRun { run, phase: self.phase });
            }
        }
        None
    }
}

fn can_change_code(run: &CompilerRun) -> bool {
    const OF_ANALYSES: [&str; 4] =
        ["RequireAnalysisPass", "InvalidateAnalysisPass", "require<", "invalidate<"];
    !OF_ANALYSES.iter().any(|it| run.class.starts_with(it))
}

/// The number, the class and the unit in a line such as ` Running pass 21 InstCombinePass on f`.
pub fn numbered_run(line: &str) -> Option<(u32, &str, &str)> {
    let (number, rest) = line.strip_prefix(" Running pass ")?.split_once(' ')?;
    let (class, unit) = rest.split_once(" on ").unwrap_or((rest, ""));
    Some((number.parse().ok()?, class, unit))
}
