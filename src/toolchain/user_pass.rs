//! A pass of the user's own: a program that reads a module and writes one.
//!
//! It may also report single steps on its standard error, in the form that `docs/homework.md` gives.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::{Cancel, Limits, Tool};

/// Starts the line that announces a step.
const STEP_MARK: &str = "; STEP";
/// How many of its last lines are shown of a program that fails. A stack trace ends with its cause.
const LAST_WORDS: usize = 12;

/// The program and the arguments that stand inside `command<…>`.
pub struct UserPass {
    tool: Tool,
    args: Vec<String>,
}

/// What one run of a [`UserPass`] wrote.
pub struct UserPassOutput {
    pub module: String,
    pub steps: Vec<ReportedStep>,
}

/// One transformation, as the program tells of it.
#[derive(PartialEq, Debug)]
pub struct ReportedStep {
    pub rule: String,
    pub reason: String,
    /// All that the program wrote up to its next step.
    pub dump: String,
}

impl UserPass {
    /// Splits `command_line` as a shell would, but no shell sees it.
    pub fn new(command_line: &str) -> Result<UserPass> {
        let words =
            shlex::split(command_line).context("`command<…>` has a quote that is not closed")?;
        let (program, args) = words.split_first().context("`command<…>` names no program")?;
        let advice = "A script needs `./` and permission to execute";
        Ok(UserPass { tool: Tool::named(Path::new(program), advice)?, args: args.to_vec() })
    }

    pub fn run(&self, module: &str, cancel: &Cancel) -> Result<UserPassOutput> {
        let name = self.tool.name();
        let ran = self.tool.run(&self.args, module, &Limits::cancelled_by(cancel));
        let ran = ran.map_err(|failure| anyhow!("{name} {failure}"))?;
        let said = Vec::from_iter(ran.stderr.lines());
        let last_words = said[said.len().saturating_sub(LAST_WORDS)..].join("\n");
        ensure!(ran.status.success(), "{name} failed ({}):\n{last_words}", ran.status);
        let module = ran.stdout.trim_start_matches('\u{feff}').to_owned();
        ensure!(
            !module.trim().is_empty(),
            "{name} wrote nothing. A pass writes the whole module to its standard output"
        );
        Ok(UserPassOutput { module, steps: reported_steps(&ran.stderr) })
    }
}

fn reported_steps(stderr: &str) -> Vec<ReportedStep> {
    let mut steps = Vec::<ReportedStep>::new();
    for line in stderr.trim_start_matches('\u{feff}').lines() {
        let title = line.trim_start().strip_prefix(STEP_MARK);
        match title.filter(|it| it.is_empty() || it.starts_with([' ', '\t', ':'])) {
            Some(title) => {
                let (rule, reason) = title.split_once(':').unwrap_or((title, ""));
                let rule = Vec::from_iter(rule.split_whitespace()).join("-");
                steps.push(ReportedStep { rule, reason: reason.trim().into(), dump: "".into() });
            }
            None => steps.last_mut().into_iter().for_each(|it| it.dump.extend([line, "\n"])),
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_runs_from_its_mark_to_the_next() {
        let step = |rule: &str, reason: &str, dump: &str| ReportedStep {
            rule: rule.into(),
            reason: reason.into(),
            dump: dump.into(),
        };
        assert_eq!(
            reported_steps("hello\r\n; STEP same value: a: b\r\nx\r\n; STEPS\r\n; STEP fold\r\n"),
            [step("same-value", "a: b", "x\n; STEPS\n"), step("fold", "", "")]
        );
    }
}
