//! `passwalk exec`.

use std::path::PathBuf;

use anyhow::Result;

use super::{WalkArgs, output};
use crate::engine::Watch;
use crate::engine::commands::execute;

#[derive(clap::Args)]
pub struct Exec {
    /// The file to read, the name of a built-in sample, or `-` for standard input
    file: PathBuf,
    /// The function to run
    #[arg(long, value_name = "F")]
    function: String,
    /// LLVM constants, such as `i8 3,<2 x i8> <i8 1, i8 2>`, or for Machine IR `$m0=1`
    #[arg(
        long,
        value_name = "A,B,…",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    args: String,
    /// The target, if not the one that the file names. See `list targets`
    #[arg(long, value_name = "T")]
    target: Option<String>,
}

impl Exec {
    pub fn execute(self) -> Result<()> {
        let walk = WalkArgs::for_target(self.target).open(&self.file, None, &Watch::default())?;
        let run = execute(&walk, &self.function, &self.args)?;
        let is_mid_line = !run.output.is_empty() && !run.output.ends_with('\n');
        output::verbatim(&run.output)?;
        output::results([if is_mid_line { "\n" } else { "" }, &run.outcome, "\n"])
    }
}
