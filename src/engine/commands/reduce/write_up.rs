//! The files of a bug report.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::markdown::{self, code_block};
use super::trial::TestCase;
use super::{Reduction, shrink};
use crate::engine::Finding;
use crate::engine::source::transitions::changed_functions;
use crate::ir::defined_name;
use crate::toolchain::{Driver, Sides, shell_words};
use crate::walk::{Stage, Verdict, Witness};

pub fn write_up(driver: &dyn Driver, pass: &str, fault: &TestCase) -> Result<Reduction> {
    let args = driver.arguments_for_module("reduced.ll").context("this compiler takes no IR")?;
    let words = [vec![driver.tool().command_name()], args].concat();
    let command = shell_words(words);
    let input = fault.sides.before.text.trim_start();
    let mut files = vec![("reduced.ll", input.to_owned())];
    let failure =
        if let Some(Verdict::Invalid(message)) = &fault.verdict { Some(message) } else { None };
    let mut report = match failure {
        Some(_) => format!("# {pass} fails\n\n"),
        None => format!("# {pass} miscompiles {}\n\n", markdown::global(&fault.function)),
    };
    writeln!(report, "With {}:\n\n{}", driver.tool().llvm_version()?.0, code_block("", &command))?;
    writeln!(report, "`reduced.ll` is:\n\n{}", code_block("llvm", input))?;
    let output = &*fault.sides.after.text;
    if let Some(message) = failure {
        writeln!(report, "The compiler says:\n\n{}", code_block("", message))?;
    } else if driver.has_stage(Stage::Optimizer) {
        let output = output
            .split_once("\n\n")
            .filter(|it| !it.0.contains("target "))
            .map_or(output, |it| it.1);
        writeln!(report, "It becomes:\n\n{}", code_block("llvm", output))?;
        files.push(("output.ll", output.to_owned()));
        files.extend(source_and_target(&fault.sides).map(|it| ("pair.ll", it)));
    } else {
        writeln!(report, "It becomes:\n\n{}", code_block("asm", output))?;
        files.push(("output.s", output.to_owned()));
    }
    write_evidence(&mut report, fault.verdict.as_ref(), fault.seen.as_ref())?;
    files.extend([("command.txt", format!("{command}\n")), ("report.md", report)]);
    Ok(Reduction { pass: pass.to_owned(), command, sizes: (0, 0), files })
}

/// The report on a step that only the user's own build shows to be bad. `sides` are the modules around it.
pub fn write_up_unreduced(
    driver: &dyn Driver,
    finding: &Finding,
    sides: Option<&Sides>,
    seen: &[String; 2],
) -> Result<Vec<(&'static str, String)>> {
    let pass = finding.pass.map_or("A required pass", |it| it.get());
    let mut report =
        format!("# {pass} on {} makes a test fail\n\n", markdown::global(&finding.function));
    let why = finding.why.iter().map(|it| format!("{it}\n"));
    let lines = why.chain(finding.removed.iter().map(|it| format!("- {it}\n")));
    let lines = String::from_iter(lines.chain(finding.added.iter().map(|it| format!("+ {it}\n"))));
    writeln!(
        report,
        "With {}:\n\n{}",
        driver.tool().llvm_version()?.0,
        code_block("diff", &lines)
    )?;
    if let Verdict::Invalid(message) = &finding.judgement.verdict {
        writeln!(report, "The compiler says:\n\n{}", code_block("", message))?;
    }
    write_evidence(&mut report, Some(&finding.judgement.verdict), Some(seen))?;
    let mut files = Vec::new();
    if let Some(Sides { before, after }) = sides {
        writeln!(
            report,
            "`before.ll` and `after.ll` are the whole module on either side. They are not reduced."
        )?;
        files
            .extend([("before.ll", before.text.to_string()), ("after.ll", after.text.to_string())]);
    }
    files.push(("report.md", report));
    Ok(files)
}

/// A paragraph on where a fault was found. The text is the user's own.
pub fn provenance(text: &str) -> String {
    format!("\nIt was found in this build:\n\n{}", code_block("", text))
}

fn write_evidence(
    report: &mut String,
    verdict: Option<&Verdict>,
    seen: Option<&[String; 2]>,
) -> std::fmt::Result {
    if let Some([good, bad]) = seen {
        let seen = format!("before: {good}\nafter:  {bad}");
        writeln!(report, "On either side of the pass:\n\n{}", code_block("", &seen))?;
    }
    match verdict {
        Some(Verdict::Wrong(witness)) => write_witness(report, witness),
        Some(Verdict::Invalid(_)) => Ok(()),
        _ => writeln!(
            report,
            "No input shows the step to be wrong by itself. It may only expose a fault of an earlier \
             step, or of the program.\n"
        ),
    }
}

fn write_witness(report: &mut String, witness: &Witness) -> std::fmt::Result {
    let Witness { kind, entry, inputs, before, after, .. } = witness;
    let mut call = format!("@{}\n", crate::ir::spell(entry.as_bytes()));
    for (name, value) in inputs {
        writeln!(call, "  {name} = {value}")?;
    }
    writeln!(call, "before: {}\nafter:  {}", before.outcome, after.outcome)?;
    write!(report, "That is wrong ({kind}) for this call:\n\n{}", code_block("", &call))
}

/// Both versions in one module as `@src` and `@tgt`, if the fault lies within one function.
fn source_and_target(sides: &Sides) -> Option<String> {
    let [name] = changed_functions(sides)[..] else { return None };
    let (before, after) = (&sides.before, &sides.after);
    let spelled = format!("@{}(", crate::ir::spell(name.as_bytes()));
    let is_called = before.text.matches(&spelled).count() > 1;
    let mut pair = before.text.trim_start().replacen(&spelled, "@src(", 1);
    let mut added = format!("\n{}\n", after.function(name)?.replacen(&spelled, "@tgt(", 1));
    let is_new =
        |line: &str| defined_name(line).is_some_and(|it| !before.text.contains(&format!("@{it}")));
    for line in after.text.split_inclusive('\n') {
        let is_numbered = line.starts_with("attributes #")
            || line
                .strip_prefix('!')
                .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        if is_numbered || (line.starts_with("declare ") || line.starts_with('@')) && is_new(line) {
            added += line;
        }
    }
    pair += &renumbered(&added);
    if is_called || !shrink::is_valid(&pair) {
        return None;
    }
    Some(format!("{}\n", pair.trim_end()))
}

/// `text` with its attribute groups and metadata moved out of the way of the other side's.
fn renumbered(text: &str) -> String {
    let (mut out, mut follows_sigil) = (String::new(), false);
    for piece in text.split_inclusive(['#', '!']) {
        if follows_sigil && piece.starts_with(|c: char| c.is_ascii_digit()) {
            out += "9000";
        }
        out += piece;
        follows_sigil = true;
    }
    out
}
