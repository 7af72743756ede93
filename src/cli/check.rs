//! `passwalk check`.

use std::process::ExitCode;

use anyhow::Result;

use super::{Format, Input, output, report};
use crate::engine::Checker;

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    input: Input,
    /// JSON is one object
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Check {
    pub fn execute(self, checker: &Checker) -> Result<ExitCode> {
        let walk = self.input.open()?;
        let (checked, notices) = report::with_progress(|progress| walk.check(checker, progress));
        output::notices(&notices);
        report::show(&checked, self.format, checker.advice().filter(|_| walk.program().is_ir()))
    }
}
