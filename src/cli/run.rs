//! `passwalk run`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{Input, output, progress, report};
use crate::engine::commands::{baling_info, run};
use crate::engine::{
    Checker, Stats, StepAddress, ensure_writable, is_standard_output, write_atomically,
};

/// The arguments of `passwalk run`.
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// Write to this file, whole or not at all
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Stop after step N of function F
    #[arg(long, value_name = "F:N")]
    stop_after: Option<StepAddress>,
    /// Print step counts by rule, and LLVM's counters, to standard error
    #[arg(long)]
    stats: bool,
    /// Print the bales of each function first, as Intel's pass does
    #[arg(long)]
    print_baling_info: bool,
}

impl Run {
    pub fn execute(self, checker: impl FnOnce() -> Checker) -> Result<ExitCode> {
        let file = self.output.filter(|path| !is_standard_output(path));
        file.as_deref().map(ensure_writable).transpose()?;
        let stop = self.stop_after.as_ref();
        let (walk, result) = progress::shown(|watch| {
            let walk = self.input.open(watch)?;
            anyhow::Ok((walk, run(walk, stop, self.stats, checker, watch)?))
        })?;
        output::notes(result.notices.lines());
        if self.print_baling_info {
            output::results([baling_info(walk, stop)?])?;
        }
        match file {
            Some(path) => write_atomically(&path, result.text.as_bytes())?,
            None => output::verbatim(&result.text)?,
        }
        if let (true, Some(stats)) = (self.stats, &result.stats) {
            output::message(stats_table(stats).concat().trim_end());
        }
        if result.faults.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        output::message("error: the output is what the real pass would write, and that is wrong:");
        result
            .faults
            .iter()
            .for_each(|it| output::message(report::bad_as_text(it, false).trim_end()));
        Ok(ExitCode::FAILURE)
    }
}

fn stats_table(stats: &Stats) -> Vec<String> {
    let row = |count: String, rest: &[&str]| {
        [format!("{count:>8}")].into_iter().chain(rest.iter().map(|&it| it.to_owned())).collect()
    };
    let mut steps: Vec<_> = stats.steps.iter().collect();
    steps.sort_by_key(|&(&(pass, _), &count)| (pass, std::cmp::Reverse(count)));
    let total = row(stats.steps.values().sum::<usize>().to_string(), &["steps"]);
    let steps =
        steps.into_iter().map(|(&(pass, rule), count)| row(count.to_string(), &[pass, rule]));
    let counters = stats.counters.iter();
    let counters = counters
        .map(|(&(pass, name, counts), count)| row(count.to_string(), &[pass, name, counts]));
    output::table(&[total].into_iter().chain(steps).chain(counters).collect::<Vec<_>>())
}
