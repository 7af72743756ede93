//! The verdicts of `check` and `compare`, as text and as JSON.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{Format, output};
use crate::body::readable_name;
use crate::engine::{Finding, Report, Tally};
use crate::view::count;
use crate::walk::{Verdict, Witness};

/// How many bad steps are shown in full, and how many steps are named for one reason.
const IN_FULL: usize = 3;
const NAMED: usize = 5;
/// How much is shown of what a pass that crashed was given.
const INPUT_LINES: usize = 40;

/// The exit status when nothing is bad, but nothing is known either.
const NO_ANSWER: u8 = 3;
/// The exit status of a program that Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;

/// Prints bad steps as they are found, where the format has room for that.
pub struct BadSteps {
    format: Format,
    count: usize,
}

impl BadSteps {
    pub fn new(format: Format) -> BadSteps {
        BadSteps { format, count: 0 }
    }

    pub fn show(&mut self, finding: &Finding) {
        if self.format == Format::Text {
            // If this cannot be written, nor can the totals, and that is reported.
            _ = output::early_results([bad_as_text(finding, self.count < IN_FULL)]);
            self.count += 1;
        }
    }
}

/// A bad step as text, `in_full` or in one line.
pub fn bad_as_text(finding: &Finding, in_full: bool) -> String {
    let mut out = String::new();
    write_bad(finding, in_full, &mut out);
    out
}

/// Prints the rest of `report`, whose bad steps have been `shown`, and gives the exit status.
pub fn show(report: &Report, shown: BadSteps, advice: Option<String>) -> Result<ExitCode> {
    output::notes(report.notices.lines().chain(advice).chain(report.caveat.map(String::from)));
    output::notes(
        report.unfinished_run.iter().map(|it| format!("@main was not run to its end: {it}")),
    );
    if let (Some(undefined), Format::Text) = (&report.undefined, shown.format) {
        output::results([format!(
            "{undefined}\n{}",
            if report.tally.total() > 0 { "\n" } else { "" }
        )])?;
    }
    match shown.format {
        Format::Text if report.undefined.is_some() && report.tally.total() == 0 => {}
        // A tool that fails at once has left nothing to sum up.
        Format::Text if report.failure.is_some() && report.tally.total() == 0 => {}
        Format::Text => output::results([as_text(report, shown.count > IN_FULL)])?,
        Format::Json => output::results([format!("{}\n", as_json(report))])?,
    }
    if report.is_interrupted {
        output::notes(["interrupted, so these are only the verdicts so far"]);
    }
    Ok(match &report.failure {
        failure if report.bad().next().is_some() => {
            output::notes(failure);
            ExitCode::FAILURE
        }
        _ if report.is_interrupted => ExitCode::from(INTERRUPTED),
        Some(failure) => bail!("{failure}"),
        None if report.has_no_answer() => ExitCode::from(NO_ANSWER),
        None => ExitCode::SUCCESS,
    })
}

fn as_json(report: &Report) -> Value {
    let place = |it: &Finding| json!({"function": it.function.get(), "step": it.step});
    let unjudged = report.unjudged().into_iter().map(|(reason, steps)| {
        json!({"reason": reason, "steps": steps.into_iter().map(place).collect::<Vec<_>>()})
    });
    let warnings = report.findings.iter().flat_map(|it| {
        let warning =
            |text| json!({"function": it.function.get(), "step": it.step, "message": text});
        it.judgement.warnings.iter().map(warning)
    });
    json!({
        "steps": report.tally.total(),
        "verdicts": report.tally,
        "first_bad": report.bad().next().map(bad_as_json),
        "bad": report.bad().map(bad_as_json).collect::<Vec<_>>(),
        "undefined": report.undefined,
        "warnings": warnings.collect::<Vec<_>>(),
        "unjudged": unjudged.collect::<Vec<_>>(),
    })
}

pub fn bad_as_json(finding: &Finding) -> Value {
    let (witness, message) = match &finding.judgement.verdict {
        Verdict::Wrong(witness) => (Some(witness), None),
        Verdict::Invalid(message) => (None, Some(message)),
        _ => (None, None),
    };
    let inputs = |it: &Witness| Value::from_iter(it.inputs.iter().cloned());
    json!({
        "file": finding.file.as_ref().map(|it| it.to_string_lossy()),
        "function": finding.function.get(),
        "step": finding.step,
        "pass": finding.pass.map(|it| it.get()),
        "suspects": Vec::from_iter(finding.all_suspects().into_iter().map(|it| it.get())),
        "rule": finding.rule,
        "visit": finding.visit,
        "verdict": finding.judgement.verdict.name(),
        "kind": witness.map(|it| it.kind.to_string()),
        "entry": witness.map(|it| &it.entry),
        "inputs": witness.map(|it| inputs(it)),
        "before": witness.map(|it| &it.before.outcome),
        "after": witness.map(|it| &it.after.outcome),
        "first_value": finding.first_difference,
        "removed": finding.removed,
        "added": finding.added,
        "message": message,
        "input": finding.input,
    })
}

/// `follows_line` says that the last bad step was one line, with no blank one after it.
fn as_text(report: &Report, follows_line: bool) -> String {
    let mut out = String::new();
    for finding in &report.findings {
        for warning in &finding.judgement.warnings {
            _ = writeln!(out, "{}  warning: {warning}", place(finding));
        }
    }
    if !out.is_empty() || follows_line {
        out.push('\n');
    }
    let Tally { proved, tested, wrong, invalid, unknown } = report.tally;
    _ = writeln!(
        out,
        "{}: {proved} proved, {tested} tested, {wrong} wrong, {invalid} invalid, {unknown} unknown",
        count(report.tally.total(), "step")
    );
    for (index, (reason, findings)) in report.unjudged().into_iter().enumerate() {
        out.push_str(if index == 0 { "\nNot judged:\n" } else { "" });
        let mut places: Vec<_> = findings.iter().take(NAMED).map(|it| place(it)).collect();
        if findings.len() > NAMED {
            places.push(format!("and {} more", findings.len() - NAMED));
        }
        _ = writeln!(
            out,
            "  {}: {reason}\n    {}",
            count(findings.len(), "step"),
            places.join(", ")
        );
    }
    out
}

pub fn place(finding: &Finding) -> String {
    match finding.pass {
        Some(_) => {
            let visit = finding.visit.map(|it| format!(".{it}")).unwrap_or_default();
            format!("{}:{}{visit}", readable_name(&finding.function), finding.step)
        }
        None => format!("@{}", readable_name(&finding.function)),
    }
}

fn write_bad(finding: &Finding, in_full: bool, out: &mut String) {
    let verdict = match &finding.judgement.verdict {
        Verdict::Wrong(witness) => format!("wrong ({})", witness.kind),
        Verdict::Invalid(message) => format!("invalid: {}", message.replace('\n', "\n    ")),
        other => other.name().to_owned(),
    };
    let place = place(finding);
    let title = [Some(&*place), finding.pass.as_deref(), finding.rule, Some(&verdict)];
    _ = writeln!(out, "{}", title.into_iter().flatten().collect::<Vec<_>>().join("  "));
    if !in_full {
        return;
    }
    if let Some(why) = &finding.why {
        _ = writeln!(out, "  {why}");
    }
    let others = Vec::from_iter(finding.all_suspects().into_iter().skip(1).map(|it| it.get()));
    if !others.is_empty() {
        _ = writeln!(out, "  the evidence does not rule out: {}", others.join(", "));
    }
    out.push_str(&output::changed_lines("  ", &finding.removed, &finding.added));
    if let Some(input) = &finding.input {
        let lines: Vec<_> = input.lines().collect();
        out.push_str("  its input:\n");
        lines
            .iter()
            .take(INPUT_LINES)
            .for_each(|line| _ = writeln!(out, "{}", format!("    {line}").trim_end()));
        if let Some(more @ 1..) = lines.len().checked_sub(INPUT_LINES) {
            _ = writeln!(out, "    … and {more} more lines, which --format json has");
        }
    }
    if let Verdict::Wrong(witness) = &finding.judgement.verdict {
        let none = if witness.inputs.is_empty() { " no input" } else { "" };
        _ = writeln!(out, "  @{} with{none}", readable_name(&witness.entry));
        witness.inputs.iter().for_each(|(name, value)| _ = writeln!(out, "    {name} = {value}"));
        if let Some(first) = &finding.first_difference {
            _ = writeln!(out, "  the first value that differs:\n    {}", first.instruction);
            _ = writeln!(out, "    was {}, is {}", first.before, first.after);
        }
        _ = writeln!(
            out,
            "  before: {}\n  after:  {}",
            witness.before.outcome, witness.after.outcome
        );
    }
    out.push('\n');
}
