//! `passwalk compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::report::{self, BadSteps};
use super::{Format, progress};
use crate::engine::Checker;
use crate::engine::commands::compare;

/// The arguments of `passwalk compare`.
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
        let compared = progress::shown(|watch| compare(checker, before, after, watch))?;
        let mut bad_steps = BadSteps::new(self.format);
        compared.bad().for_each(|finding| bad_steps.show(finding));
        report::show(&compared, bad_steps, checker.advice())
    }
}
