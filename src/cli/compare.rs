//! `passwalk compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{Format, report};
use crate::engine::{self, Checker};

#[derive(clap::Args)]
pub struct Compare {
    /// The code before. If it is the only file, its @src is compared with its @tgt
    before: PathBuf,
    /// The code after
    after: Option<PathBuf>,
    /// JSON is one object
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Compare {
    pub fn execute(self, checker: &Checker) -> Result<ExitCode> {
        let (before, after) = (&self.before, self.after.as_deref());
        let compared =
            report::with_progress(|progress| engine::compare(checker, before, after, progress))?;
        report::show(&compared, self.format, checker.advice())
    }
}
