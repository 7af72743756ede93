//! The files of a bug report.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::markdown::{self, code_block};
use super::{Fault, Reduction, shrink};
use crate::engine::source::transitions::changed_functions;
use crate::ir::defined_name;
use crate::toolchain::{Driver, Sides};
use crate::walk::{Verdict, Witness};

pub fn write_up(driver: &dyn Driver, pass: &str, fault: &Fault) -> Result<Reduction> {
    let quote = |word: &String| match word.strip_prefix("-passes=") {
        Some(passes) => shlex::try_quote(passes).map(|it| format!("-passes={it}")),
        None => shlex::try_quote(word).map(String::from),
    };
    let args = driver.arguments_for_module("reduced.ll").context("this compiler takes no IR")?;
    let words = [vec![driver.tool().command_name()], args].concat();
    let command = words.iter().map(quote).collect::<Result<Vec<_>, _>>()?.join(" ");
    let input = fault.sides.before.text.trim_start();
    let mut files = vec![("reduced.ll", input.to_owned())];
    let mut report = match &fault.verdict {
        Verdict::Wrong(_) => {
            format!("# {pass} miscompiles {}\n\n", markdown::global(&fault.function))
        }
        _ => format!("# {pass} fails\n\n"),
    };
    writeln!(report, "With {}:\n\n{}", driver.tool().llvm_version()?.0, code_block("", &command))?;
    writeln!(report, "`reduced.ll` is:\n\n{}", code_block("llvm", input))?;
    if let Verdict::Wrong(witness) = &fault.verdict {
        let output = &fault.sides.after.text;
        let output = output
            .split_once("\n\n")
            .filter(|it| !it.0.contains("target "))
            .map_or(&**output, |it| it.1);
        writeln!(report, "It becomes:\n\n{}", code_block("llvm", output))?;
        write_witness(&mut report, witness)?;
        files.push(("output.ll", output.to_owned()));
        files.extend(source_and_target(&fault.sides).map(|it| ("pair.ll", it)));
    } else if let Verdict::Invalid(message) = &fault.verdict {
        write!(report, "The compiler says:\n\n{}", code_block("", message))?;
    }
    files.extend([("command.txt", format!("{command}\n")), ("report.md", report)]);
    Ok(Reduction { pass: pass.to_owned(), command, sizes: (0, 0), files })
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
    (!is_called && shrink::is_valid(&pair)).then(|| format!("{}\n", pair.trim_end()))
}

/// With attribute groups and metadata moved out of the way of the other side's.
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
