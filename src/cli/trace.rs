//! `passwalk trace`.

use std::fmt::Write;
use std::sync::OnceLock;

use anyhow::Result;

use super::{Format, Input, output, progress};
use crate::engine::commands::{Traced, TracedMove, TracedRemark, trace};
use crate::walk::Detail;

/// The arguments of `passwalk trace`.
#[derive(clap::Args)]
pub struct Trace {
    #[command(flatten)]
    input: Input,
    /// Also print what each pass thought: worklist traffic, tests and refusals
    #[arg(long)]
    moves: bool,
    /// Also print the runs of real passes that changed nothing, and left remarks
    #[arg(long)]
    declined: bool,
    /// JSON is one object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Trace {
    pub fn execute(self) -> Result<()> {
        let detail = if self.moves { Detail::Moves } else { Detail::Steps };
        let render = |traced: Traced, out: &mut String| match traced {
            Traced::Declined { .. } if !self.declined => {}
            _ if self.format == Format::Json => as_json(traced, out),
            _ => as_text(traced, out),
        };
        let write_error = OnceLock::new();
        let (notices, ended) = progress::shown(|watch| {
            let emit = |pieces: &mut dyn Iterator<Item = String>| {
                if let Err(error) = output::early_results(pieces) {
                    _ = write_error.set(error);
                    watch.cancel.request();
                }
            };
            anyhow::Ok(trace(self.input.open(watch)?, detail, watch, render, emit))
        })?;
        output::notes(notices.lines());
        write_error.into_inner().map_or(ended, |error| output::finish(Err(error)))
    }
}

fn as_json(traced: Traced, out: &mut String) {
    // Every line has the keys of a step, so that a reader needs no second case.
    let stepless = |function, pass, key: &str, value| {
        let mut object = serde_json::json!({
            "function": function, "step": null, "pass": pass, "rule": null, "family": null,
            "why": null, "removed": [], "added": [], "remarks": [], "lost": [],
        });
        object[key] = value;
        serde_json::to_string(&object)
    };
    let object = match traced {
        Traced::Step(step) => serde_json::to_string(&step),
        Traced::Rest { function, pass, moves } => {
            stepless(function, pass, "moves", serde_json::json!(moves))
        }
        Traced::Declined { function, pass, remarks } => {
            stepless(function, pass, "remarks", serde_json::json!(remarks))
        }
    };
    out.extend(object.map(|object| object + "\n"));
}

fn as_text(traced: Traced, out: &mut String) {
    match traced {
        Traced::Step(step) => {
            write_moves(step.function, step.pass, &step.moves.unwrap_or_default(), out);
            _ = writeln!(out, "{}:{}  {}  {}", step.function, step.step, step.pass, step.rule);
            _ = writeln!(out, "  {}", step.why);
            write_remarks(&step.remarks, out);
            if !step.lost.is_empty() {
                _ = writeln!(out, "  lost: {}", step.lost.join(", "));
            }
            out.push_str(&output::changed_lines("  ", &step.removed, &step.added));
        }
        Traced::Rest { function, pass, moves } => write_moves(function, pass, &moves, out),
        Traced::Declined { function, pass, remarks } => {
            _ = writeln!(out, "{function}  {pass}  no change");
            write_remarks(&remarks, out);
        }
    }
    out.push('\n');
}

fn write_remarks(remarks: &[TracedRemark], out: &mut String) {
    for TracedRemark { kind, message, file, line, column } in remarks {
        _ = match (file, line, column) {
            (Some(file), Some(line), Some(column)) => {
                writeln!(out, "  {kind}: {file}:{line}:{column}: {message}")
            }
            _ => writeln!(out, "  {kind}: {message}"),
        };
    }
}

fn write_moves(function: &str, pass: &str, moves: &[TracedMove], out: &mut String) {
    if !moves.is_empty() {
        _ = writeln!(out, "{function}  {pass}  moves");
    }
    for it in moves {
        let list = if it.kind == "open" { None } else { it.list.map(|list| format!("[{list}]")) };
        let parts =
            [list.as_deref(), it.item.as_deref(), Some(it.text).filter(|text| !text.is_empty())];
        let indent = if it.kind == "visit" { "" } else { "  " };
        let parts = parts.into_iter().flatten().collect::<Vec<_>>().join("  ");
        _ = writeln!(out, "  {indent}{} {parts}", it.kind);
    }
}
