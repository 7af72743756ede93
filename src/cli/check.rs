//! `passwalk check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{Format, Input, Subject, WalkArgs, output, report, rule_report};
use crate::engine::{Checker, check_rules};

const LLC_IS_NOT_JUDGED: &str = "llc's passes are held only to LLVM's machine verifier. \
                                 For wrong code from them, use `bisect --test`";

#[derive(clap::Args)]
pub struct Check {
    /// The file to read, the name of a built-in sample, or `-`. Without one, prove the --rules
    #[arg(required_unless_present = "rules")]
    file: Option<PathBuf>,
    #[command(flatten)]
    walk: WalkArgs,
    /// JSON is one object
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Check {
    pub fn execute(self, checker: &Checker) -> Result<ExitCode> {
        let Some(file) = self.file else {
            let rules = self.walk.rules.unwrap_or_default();
            let proved = report::with_progress(|progress| check_rules(checker, &rules, progress))?;
            checker.advice().iter().for_each(|advice| output::message(&format!("note: {advice}")));
            return rule_report::show(&proved, self.format);
        };
        let walk = match (Input { file, walk: self.walk }).subject()? {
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
