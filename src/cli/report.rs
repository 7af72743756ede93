//! The verdicts of `check` and `compare`, as text and as JSON.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::{Format, output};
use crate::engine::{Finding, Report, Tally};
use crate::walk::{Verdict, Witness};

/// How many bad steps are shown in full, and how many steps are named for one reason.
const IN_FULL: usize = 3;
const NAMED: usize = 5;
/// How much is shown of what a pass that crashed was given.
const INPUT_LINES: usize = 40;

/// Shows a bar while `work` runs, if standard error is a terminal.
pub fn with_bar<T>(template: &str, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let style = ProgressStyle::with_template(template);
    let bar =
        ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(std::time::Duration::from_millis(250));
    let result = work(&bar);
    bar.finish_and_clear();
    result
}

/// `work` tells of each function that is done, with how many there are.
pub fn with_progress<T>(work: impl FnOnce(&(dyn Fn(usize) + Sync)) -> T) -> T {
    with_bar("checking {wide_bar} {pos}/{len} functions, {elapsed}", |bar| {
        work(&|total| {
            bar.set_length(total as u64);
            bar.inc(1);
        })
    })
}

pub fn show(report: &Report, format: Format, advice: Option<String>) -> Result<ExitCode> {
    advice.iter().for_each(|advice| output::message(&format!("note: {advice}")));
    match format {
        Format::Text => output::results([as_text(report)])?,
        Format::Json => output::results([format!("{}\n", as_json(report))])?,
    }
    match (report.bad().next(), &report.failure) {
        (Some(_), failure) => {
            failure.iter().for_each(|failure| output::message(&format!("note: {failure}")));
            Ok(ExitCode::FAILURE)
        }
        (None, Some(failure)) => bail!("{failure}"),
        (None, None) => Ok(ExitCode::SUCCESS),
    }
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
        "warnings": warnings.collect::<Vec<_>>(),
        "unjudged": unjudged.collect::<Vec<_>>(),
    })
}

fn bad_as_json(finding: &Finding) -> Value {
    let (witness, message) = match &finding.judgement.verdict {
        Verdict::Wrong(witness) => (Some(witness), None),
        Verdict::Invalid(message) => (None, Some(message)),
        _ => (None, None),
    };
    let inputs = |it: &Witness| Value::from_iter(it.inputs.iter().cloned());
    json!({
        "function": finding.function.get(),
        "step": finding.step,
        "pass": finding.pass.map(|it| it.get()),
        "rule": finding.rule,
        "visit": finding.visit,
        "verdict": finding.judgement.verdict.name(),
        "kind": witness.map(|it| it.kind.to_string()),
        "entry": witness.map(|it| &it.entry),
        "inputs": witness.map(|it| inputs(it)),
        "before": witness.map(|it| &it.before.outcome),
        "after": witness.map(|it| &it.after.outcome),
        "message": message,
        "input": finding.input,
    })
}

fn as_text(report: &Report) -> String {
    let mut out = String::new();
    for (index, finding) in report.bad().enumerate() {
        write_bad(finding, index < IN_FULL, &mut out);
    }
    for finding in &report.findings {
        for warning in &finding.judgement.warnings {
            _ = writeln!(out, "{}  warning: {warning}", place(finding));
        }
    }
    if !out.is_empty() && !out.ends_with("\n\n") {
        out.push('\n');
    }
    let Tally { proved, tested, wrong, invalid, unknown } = report.tally;
    _ = writeln!(
        out,
        "{}: {proved} proved, {tested} tested, {wrong} wrong, {invalid} invalid, {unknown} unknown",
        steps(report.tally.total())
    );
    for (index, (reason, findings)) in report.unjudged().into_iter().enumerate() {
        out.push_str(if index == 0 { "\nNot judged:\n" } else { "" });
        let mut places: Vec<_> = findings.iter().take(NAMED).map(|it| place(it)).collect();
        places.extend(
            (findings.len() > NAMED).then(|| format!("and {} more", findings.len() - NAMED)),
        );
        _ = writeln!(out, "  {}: {reason}\n    {}", steps(findings.len()), places.join(", "));
    }
    out
}

fn steps(count: usize) -> String {
    format!("{count} step{}", if count == 1 { "" } else { "s" })
}

fn place(finding: &Finding) -> String {
    match finding.pass {
        Some(_) => {
            let visit = finding.visit.map(|it| format!(".{it}")).unwrap_or_default();
            format!("{}:{}{visit}", finding.function, finding.step)
        }
        None => format!("@{}", finding.function),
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
    finding.why.iter().for_each(|why| _ = writeln!(out, "  {why}"));
    finding.removed.iter().for_each(|line| _ = writeln!(out, "  - {line}"));
    finding.added.iter().for_each(|line| _ = writeln!(out, "  + {line}"));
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
        _ = writeln!(out, "  @{} with{none}", witness.entry);
        witness.inputs.iter().for_each(|(name, value)| _ = writeln!(out, "    {name} = {value}"));
        _ = writeln!(
            out,
            "  before: {}\n  after:  {}",
            witness.before.outcome, witness.after.outcome
        );
    }
    out.push('\n');
}
