//! `passwalk check`.

use std::process::ExitCode;

use anyhow::Result;

use super::{Format, Input, Subject, output, report};
use crate::engine::Checker;

const LLC_IS_NOT_JUDGED: &str = "llc's passes are held only to LLVM's machine verifier. \
                                 For wrong code from them, use `bisect --test`";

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
        let walk = match self.input.subject()? {
            Subject::Walk(walk) => walk,
            Subject::Hunt(hunt) => {
                let template = "checking {wide_bar} {pos}/{len} pass runs, {elapsed}";
                let checked = report::with_bar(template, |bar| {
                    hunt.check(checker, |done, total| {
                        bar.set_length(total as u64);
                        bar.set_position(done as u64);
                    })
                })?;
                if hunt.has_llc() {
                    output::message(&format!("note: {LLC_IS_NOT_JUDGED}"));
                }
                return report::show(&checked, self.format, checker.advice());
            }
        };
        let (checked, notices) = report::with_progress(|progress| walk.check(checker, progress));
        output::notices(&notices);
        report::show(&checked, self.format, checker.advice().filter(|_| walk.program().is_ir()))
    }
}
