//! `passwalk check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::report::{self, BadSteps};
use super::{Format, Input, WalkArgs, output, progress, rule_report};
use crate::engine::commands::{Until, check, check_rules};
use crate::engine::{Checker, cancel_on_interrupt};

/// The arguments of `passwalk check`.
#[derive(clap::Args)]
pub struct Check {
    /// The file to read, the name of a built-in sample, or `-`. Without one, prove the --rules
    #[arg(required_unless_present = "rules")]
    file: Option<PathBuf>,
    #[command(flatten)]
    walk: WalkArgs,
    /// Stop at the first bad step that is found
    #[arg(long)]
    first: bool,
    /// JSON is one object
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Check {
    pub fn execute(self, checker: &Checker) -> Result<ExitCode> {
        let Some(file) = self.file else {
            let rules = self.walk.rules.unwrap_or_default();
            let proved = progress::shown(|watch| check_rules(checker, &rules, watch))?;
            output::notes(checker.advice());
            return rule_report::show(&proved, self.format);
        };
        let (until, mut bad_steps) =
            (if self.first { Until::FirstBad } else { Until::End }, BadSteps::new(self.format));
        let (checked, is_ir) = progress::shown(|watch| {
            let walk = Input { file, walk: self.walk }.open(watch)?;
            cancel_on_interrupt(&watch.cancel);
            let checked =
                check(walk, checker, until, watch, &mut |finding| bad_steps.show(finding));
            anyhow::Ok((checked, walk.program().is_ir()))
        })?;
        report::show(&checked, bad_steps, if is_ir { checker.advice() } else { None })
    }
}
