//! Each job that passwalk does, against the nearest thing that LLVM does.

use std::process::Command;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::PASSWALK;
use crate::cost::{Cost, in_turns, percentile, print_row};
use crate::debugger::Debugger;

const REAL_INSTCOMBINE: &str = "-passes=instcombine<no-verify-fixpoint>";
/// The function to open under the real `-O2`. In a program other than Lua, it is the last.
const FOLLOWED: &str = "luaH_get";

pub fn on_ir(file: &str) -> Result<()> {
    let run = |passes| Cost::of(PASSWALK, &["run", file, "--passes", passes]);
    let opt = |options: &[&str]| Cost::of("opt-22", &[&["-S", file], options].concat());

    let first_frame = || Ok(Debugger::open(&[file])?.cost_so_far());
    let [reprint, first_frame, theirs] = in_turns([&|| run("none"), &first_frame, &|| opt(&[])])?;
    print_row("parse, verify and print", reprint, theirs);
    print_row("first frame", first_frame, theirs);

    for (passes, real) in [("instcombine", REAL_INSTCOMBINE), ("classic", &real_classic()?)] {
        let [ours, theirs] = in_turns([&|| run(passes), &|| opt(&[real])])?;
        print_row(passes, ours, theirs);
        print_row("  processor time", ours.in_processor_time(), theirs.in_processor_time());
    }

    let text = std::fs::read_to_string(file)?;
    let functions = functions(&text);
    let largest = functions.iter().max_by_key(|it| it.1).context("no function")?.0;
    key_to_frame(file, largest)?;

    let name = functions.iter().rfind(|it| it.0 == FOLLOWED).or(functions.last());
    let name = name.context("no function")?.0;
    let args = [file, "--opt=opt-22", "--function", name];
    let open = || Ok(Cost { memory: None, ..Debugger::open_with_steps(&args)?.cost_so_far() });
    let [ours, theirs] = in_turns([&open, &|| opt(&["-passes=default<O2>"])])?;
    print_row(&format!("{name:.20} under -O2"), ours, theirs);

    every_step(file)
}

pub fn on_mir(file: &str) -> Result<()> {
    let run = || Cost::of(PASSWALK, &["run", file]);
    let reprint = || Cost::of("llc-22", &["-run-pass=none", file, "-o", "-"]);
    let [ours, theirs] = in_turns([&run, &reprint])?;
    print_row("machine pass, against no pass", ours, theirs);
    Ok(())
}

/// The name of each, with its length in lines.
pub fn functions(module: &str) -> Vec<(&str, usize)> {
    let bodies = module.split("\ndefine ").skip(1).filter_map(|rest| rest.split("\n}").next());
    let name = |body| str::split_once(body, '@')?.1.split('(').next();
    bodies.filter_map(|body| Some((name(body)?, body.lines().count()))).collect()
}

/// The option that gives opt the passes that `classic` stands for.
fn real_classic() -> Result<String> {
    let listed =
        String::from_utf8(Command::new(PASSWALK).args(["list", "passes"]).output()?.stdout)?;
    let row = listed.lines().find(|line| line.starts_with("classic "));
    let passes = row.and_then(|row| row.rsplit(' ').next()).context("no `classic`")?;
    let passes = passes.replace("instcombine", REAL_INSTCOMBINE.trim_start_matches("-passes="));
    Ok(format!("-passes={}", passes.replace("licm", "loop-mssa(licm)")))
}

/// Stepping in one function, against what one step costs with LLVM's debug counter.
fn key_to_frame(file: &str, function: &str) -> Result<()> {
    let alone = NamedTempFile::new()?;
    let path = alone.path().to_string_lossy();
    Cost::of("llvm-extract-22", &["-S", "--func", function, file, "-o", &path])?;
    let counter = "-debug-counter=instcombine-visit=0-1000";
    let [theirs] = in_turns([&|| Cost::of("opt-22", &["-S", REAL_INSTCOMBINE, counter, &path])])?;

    let mut debugger = Debugger::open_with_steps(&[file, "--function", function])?;
    let keys = ["s".repeat(100), "G".into(), "S".repeat(100), "gG".repeat(10)].concat();
    let times = keys.bytes().map(|key| debugger.press(key)).collect::<Result<_>>()?;
    let ours = Cost { time: percentile(times, 99), ..Cost::default() };
    print_row("key to frame, 99th percentile", ours, theirs);
    Ok(())
}

/// Showing and judging each step of instcombine, against opt's dump of each function that it changes.
fn every_step(file: &str) -> Result<()> {
    let report = NamedTempFile::new()?;
    let walk = [file, "--passes=instcombine"];
    let trace = || Cost::of(PASSWALK, &[&["trace"], &walk[..]].concat());
    let check = || {
        let args = [&["check", "--format=json"], &walk[..]].concat();
        Cost::with_output(PASSWALK, &args, std::fs::File::create(&report)?.into())
    };
    let dump = || Cost::of("opt-22", &["-S", REAL_INSTCOMBINE, "-print-changed=quiet", file]);
    let [trace, check, theirs] = in_turns([&trace, &check, &dump])?;
    print_row("trace", trace, theirs);
    print_row("check", check, theirs);

    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(&report)?)?;
    println!("  of {} steps: {}", report["steps"], report["verdicts"]);
    Ok(())
}
