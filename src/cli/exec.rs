//! `passwalk exec`.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;

use super::{WalkArgs, input, output};
use crate::engine::Watch;
use crate::engine::commands::execute;
use crate::walk::Execution;

/// The arguments of `passwalk exec`.
#[derive(clap::Args)]
pub struct Exec {
    /// The file to read, the name of a built-in sample, or `-` for standard input
    file: PathBuf,
    /// The function to run
    #[arg(long, value_name = "F")]
    function: String,
    /// LLVM constants, with or without their types, such as `3,i8 4,<i8 1, i8 2>`, or for Machine IR `$m0=1`
    #[arg(
        long,
        value_name = "A,B,…",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    args: String,
    /// Also print how many instructions ran, by opcode
    #[arg(long)]
    count: bool,
    /// The target, if not the one that the file names. See `list targets`
    #[arg(long, value_name = "T")]
    target: Option<String>,
}

impl Exec {
    pub fn execute(self) -> Result<()> {
        let walk =
            input::open(&WalkArgs::for_target(self.target).request(&self.file), &Watch::default())?;
        let run = execute(&walk, &self.function, &self.args)?;
        let is_mid_line = !run.output.is_empty() && !run.output.ends_with('\n');
        output::verbatim(&run.output)?;
        output::results([if is_mid_line { "\n" } else { "" }, &run.outcome, "\n"])?;
        if self.count { output::results(count_lines(&run)) } else { Ok(()) }
    }
}

/// The total, and then each opcode, the most frequent first.
fn count_lines(run: &Execution) -> Vec<String> {
    let total = run.executed().unwrap_or(0);
    let title = if total == 1 { "instruction executed" } else { "instructions executed" };
    let mut counts = Vec::from_iter(run.counts.iter().map(|(opcode, &count)| (&**opcode, count)));
    counts.sort_by_key(|it| Reverse(it.1));
    let width = total.to_string().len();
    let lines = [(title, total)].into_iter().chain(counts);
    lines.map(|(name, count)| format!("{count:>width$} {name}\n")).collect()
}
