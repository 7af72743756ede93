//! The verdicts of `check --rules`, as text and as JSON.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Format, output};
use crate::engine::Tally;
use crate::engine::commands::{RuleReport, RuleVerdict};
use crate::walk::Verdict;

pub fn show(report: &RuleReport, format: Format) -> Result<ExitCode> {
    match format {
        Format::Text => output::results([as_text(report)])?,
        Format::Json => output::results([format!("{}\n", as_json(report))])?,
    }
    let is_bad = report.forms.iter().any(|form| form.verdict.is_bad());
    Ok(if is_bad { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn as_json(report: &RuleReport) -> Value {
    json!({
        "steps": report.tally.total(),
        "verdicts": report.tally,
        "first_bad": report.forms.iter().find(|it| it.verdict.is_bad()).map(form_as_json),
        "rules": report.forms.iter().map(form_as_json).collect::<Vec<_>>(),
    })
}

fn form_as_json(form: &RuleVerdict) -> Value {
    let (witness, message) = match &form.verdict {
        Verdict::Wrong(witness) => (Some(witness), None),
        Verdict::Invalid(message) => (None, Some(message.clone())),
        Verdict::Unknown(reason) => (None, Some(reason.to_string())),
        _ => (None, None),
    };
    json!({
        "function": witness.map(|it| &it.entry),
        "step": null,
        "pass": "instcombine",
        "rule": form.name,
        "visit": null,
        "text": form.text,
        "verdict": form.verdict.name(),
        "coverage": form.coverage,
        "kind": witness.map(|it| it.kind.to_string()),
        "entry": witness.map(|it| &it.entry),
        "inputs": witness.map(|it| Value::from_iter(it.inputs.iter().cloned())),
        "before": witness.map(|it| &it.before.outcome),
        "after": witness.map(|it| &it.after.outcome),
        "removed": form.example.as_ref().map(|it| &it[0]),
        "added": form.example.as_ref().map(|it| &it[1]),
        "message": message,
    })
}

fn as_text(report: &RuleReport) -> String {
    let mut out = String::new();
    for form in &report.forms {
        let detail = match &form.verdict {
            Verdict::Wrong(witness) => format!(" ({})", witness.kind),
            Verdict::Invalid(message) => format!(": {message}"),
            Verdict::Unknown(reason) => format!(": {reason}"),
            _ => format!(": {}", form.coverage),
        };
        _ = writeln!(out, "{}  {}{detail}\n  {}", form.name, form.verdict.name(), form.text);
        if let Some([before, after]) = &form.example {
            out += &output::changed_lines("  ", before, after);
        }
        if let Verdict::Wrong(witness) = &form.verdict {
            witness
                .inputs
                .iter()
                .for_each(|(name, value)| _ = writeln!(out, "  with {name} = {value}"));
            _ = writeln!(
                out,
                "  before: {}\n  after:  {}",
                witness.before.outcome, witness.after.outcome
            );
            if witness.inputs.iter().any(|(_, value)| value.contains("undef")) {
                out +=
                    "  undef stands for any value, and each use of it may see a different one.\n";
            }
        }
    }
    let Tally { proved, tested, wrong, invalid, unknown } = report.tally;
    let plural = if report.forms.len() == 1 { "" } else { "s" };
    format!(
        "{out}\n{} rule{plural}: {proved} proved, {tested} tested, {wrong} wrong, {invalid} invalid, {unknown} unknown\n",
        report.forms.len()
    )
}
