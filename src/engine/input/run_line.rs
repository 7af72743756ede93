//! The tools and flags of a lit test's RUN line.
//!
//! The file may be someone else's. So its line is only parsed: no shell sees it, it can start no
//! program but the user's own opt and llc, and it cannot have those load code or name other files.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::{Program, Request};
use crate::passes::ONLY_WHEN_TYPED;

/// What the line needs for FileCheck, and would get in the way of the dumps.
const DROPPED: [&str; 9] = [
    "S",
    "o",
    "disable-output",
    "filetype",
    "stats",
    "debug",
    "debug-only",
    "time-passes",
    "asm-verbose",
];
/// An option with one of these words in its name loads code, starts a program or opens a file.
pub(super) const UNSAFE_WORDS: [&str; 12] = [
    "load",
    "plugin",
    "exec",
    "file",
    "filename",
    "path",
    "dir",
    "directory",
    "output",
    "summary",
    "prefix",
    "log",
];

/// The opt and the llc to step through.
#[derive(Default, PartialEq, Debug)]
pub struct RunLine {
    pub opt: Option<Command>,
    pub llc: Option<Command>,
    /// opt's pipeline.
    pub passes: Option<String>,
}

/// An opt or an llc, with its arguments.
#[derive(PartialEq, Debug)]
pub struct Command {
    pub program: PathBuf,
    pub args: Vec<String>,
    /// Whether the arguments say which passes run, so that there is no default.
    pub names_passes: bool,
}

/// What to tell the user of a file that has RUN lines.
pub fn note(text: &str) -> Option<String> {
    let count = run_lines(text).len();
    let (lines, choice) = match count {
        0 => return None,
        1 => ("a RUN line".to_owned(), "`--run-line 1` steps through its passes".to_owned()),
        _ => (
            format!("{count} RUN lines"),
            "`--run-line N` steps through the passes of one".to_owned(),
        ),
    };
    Some(format!("this file has {lines}, but these are the built-in passes: {choice}"))
}

impl RunLine {
    /// What `--opt`, `--llc`, `--passes` and the arguments after `--` come to.
    pub fn of_request(request: &Request) -> RunLine {
        let is_level = |it: &String| it.starts_with("-O") && it.len() == 3;
        // With an llc, a level is meant for that.
        let names_passes = request.llc.is_none() && request.tool_args.iter().any(is_level);
        let command = |program: &PathBuf| Command {
            program: program.clone(),
            args: request.tool_args.clone(),
            names_passes,
        };
        RunLine {
            opt: request.opt.as_ref().map(command),
            llc: request.llc.as_ref().map(command),
            passes: request.passes.clone(),
        }
    }

    /// The `number`-th RUN line of `program`, from 1. `request` may say which opt and llc it means.
    pub fn read(program: &Program, number: usize, request: &Request) -> Result<RunLine> {
        let (lines, name) = (run_lines(&program.ir().source), program.name());
        ensure!(!lines.is_empty(), "{name} is no .ll or .mir file with a RUN line");
        let line = number.checked_sub(1).and_then(|index| lines.get(index));
        let line = line.with_context(|| format!("{name} has RUN lines 1 to {}", lines.len()))?;
        RunLine::parse(line, request).with_context(|| format!("cannot follow `RUN: {line}`"))
    }

    fn parse(line: &str, request: &Request) -> Result<RunLine> {
        let words = shlex::split(line).context("a quote is not closed")?;
        let mut found = RunLine::default();
        for command in words.split(|word| word == "|") {
            let mut words = command
                .iter()
                .map(String::as_str)
                .skip_while(|it| matches!(*it, "not" | "--crash"));
            let (slot, named, name) = match words.next().unwrap_or_default() {
                "opt" if found.opt.is_none() && found.llc.is_none() => {
                    (&mut found.opt, &request.opt, "opt")
                }
                "llc" if found.llc.is_none() => (&mut found.llc, &request.llc, "llc"),
                "opt" | "llc" => bail!("it runs a tool twice"),
                "llvm-as" | "cat" => continue,
                other if found == RunLine::default() => {
                    bail!("it runs `{other}`, and not opt or llc")
                }
                _ => break,
            };
            let (mut args, passes) = arguments(words)?;
            args.extend_from_slice(&request.tool_args);
            *slot = Some(Command {
                program: named.clone().unwrap_or(name.into()),
                args,
                names_passes: true,
            });
            found.passes = found.passes.or(passes);
        }
        ensure!(found != RunLine::default(), "it runs neither opt nor llc");
        Ok(RunLine { passes: request.passes.clone().or(found.passes), ..found })
    }
}

/// Whether a RUN line could give LLVM this one word.
pub(super) fn is_safe_option(option: &str) -> bool {
    arguments([option].into_iter()).is_ok_and(|(kept, _)| !kept.is_empty())
}

/// The options among `words`, without the pipeline, and the pipeline.
fn arguments<'a>(words: impl Iterator<Item = &'a str>) -> Result<(Vec<String>, Option<String>)> {
    let (mut words, mut args, mut passes) = (words.peekable(), Vec::new(), None);
    while let Some(word) = words.next() {
        if matches!(word, ">" | "2>" | ">>") {
            words.next();
        }
        if matches!(word, "%s" | "-") || word.trim_start_matches(['1', '2']).starts_with(['<', '>'])
        {
            continue;
        }
        let option =
            word.strip_prefix('-').with_context(|| format!("`{word}` is another input"))?;
        let option = option.trim_start_matches('-');
        let (name, joined) = option.split_once('=').map_or((option, None), |it| (it.0, Some(it.1)));
        let is_value = |it: &&str| {
            name == "o" || !it.starts_with(['-', '<', '>']) && !it.starts_with("2>") && *it != "%s"
        };
        let value = joined.or_else(|| words.next_if(is_value));
        if matches!(name, "passes" | "p") {
            passes = value.map(String::from);
        } else if !DROPPED.contains(&name) && !name.starts_with("print-") {
            let is_unsafe = name.split('-').any(|it| UNSAFE_WORDS.contains(&it));
            let is_setting = |it: &str| {
                !name.starts_with("load")
                    && (it.parse::<i64>().is_ok() || matches!(it, "true" | "false"))
            };
            let may_be_file =
                |it: &str| is_unsafe && !is_setting(it) || it.contains(['/', '%', '@']);
            ensure!(
                !value.is_some_and(may_be_file),
                "`{word}` names a file or a program. If you trust it, give the tool and its flags yourself, with --opt or --llc"
            );
            args.push(value.map_or_else(|| format!("-{name}"), |value| format!("-{name}={value}")));
        }
    }
    ensure!(!passes.as_ref().is_some_and(|it| it.contains("command<")), ONLY_WHEN_TYPED);
    ensure!(
        !passes.as_ref().is_some_and(|it| it.contains(['/', '%']) || it.contains("dot-")),
        "its passes read or write files"
    );
    Ok((args, passes))
}

/// A line that ends in a backslash goes on in the next RUN line.
fn run_lines(text: &str) -> Vec<String> {
    let (mut lines, mut goes_on) = (Vec::<String>::new(), false);
    for at in memchr::memmem::find_iter(text.as_bytes(), b"RUN:") {
        let before = &text[text[..at].rfind('\n').map_or(0, |it| it + 1)..at];
        if before.trim_matches([' ', '\t', ';', '#']).is_empty() && !before.trim().is_empty() {
            let line = text[at + "RUN:".len()..].lines().next().unwrap_or_default().trim();
            if !goes_on {
                lines.push(String::new());
            }
            goes_on = line.ends_with('\\');
            lines
                .last_mut()
                .into_iter()
                .for_each(|last| last.extend([line.trim_end_matches('\\'), " "]));
        }
    }
    lines.into_iter().map(|it| it.trim_end().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<RunLine> {
        RunLine::parse(&run_lines(text)[0], &Request::default())
    }

    #[test]
    fn the_tools_and_their_flags_are_kept_and_the_plumbing_goes() {
        let text = "; RUN: opt < %s -passes 'loop(indvars),dce' -S -mtriple x86_64 2>&1 \\\r\n\
                    ; RUN:   | llc -O2 -o - | FileCheck %s --check-prefix=A\n";
        let RunLine { opt, llc, passes } = parse(text).unwrap();
        assert_eq!(passes.as_deref(), Some("loop(indvars),dce"));
        assert_eq!([opt.unwrap().args, llc.unwrap().args], [["-mtriple=x86_64"], ["-O2"]]);
    }

    #[test]
    fn a_line_cannot_start_or_load_anything_else() {
        for line in [
            "rm -rf x",
            "./opt -passes=dce",
            "opt -load-pass-plugin=evil.so -passes=dce %s",
            "opt -load evil.so %s",
            "opt -exec-on-ir-change=sh %s",
            "opt -pass-remarks-output=notes %s",
            "opt @flags %s",
            "opt -passes=dce %s && rm x",
            "llc %S/Inputs/other.ll",
        ] {
            assert!(parse(&format!("; RUN: {line}")).is_err(), "{line}");
        }
    }
}
