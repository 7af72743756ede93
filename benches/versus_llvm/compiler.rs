//! Stepping and judging real LLVM, against its plain `default<O2>` on the same module.

use std::fs::{self, File};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::PASSWALK;
use crate::cost::{Cost, in_turns, print_row};
use crate::debugger::Debugger;
use crate::jobs::functions;

/// A function that opt-22 gets wrong under `default<O2>`.
const MISCOMPILE: &str = "tests/miscompiles/vector-reduce-odd-lanes.ll";
/// The small function to judge is the first of at least this many lines.
const SMALL_FUNCTION: usize = 60;

pub fn measure(file: &str) -> Result<()> {
    let plain = || Cost::of("opt-22", &["-S", "-passes=default<O2>", file]);
    let text = fs::read_to_string(file)?;
    let functions = functions(&text);

    let is_small = |it: &&(&str, usize)| (SMALL_FUNCTION..2 * SMALL_FUNCTION).contains(&it.1);
    let small = functions.iter().find(is_small).context("no small function")?.0;
    let largest = functions.iter().max_by_key(|it| it.1).context("no function")?.0;
    let first_step = || {
        let args = [file, "--opt=opt-22", "--function", largest];
        let mut debugger = Debugger::open_with_a_step(&args)?;
        debugger.press(b's')?;
        Ok(Cost { memory: None, ..debugger.cost_so_far() })
    };
    let one = || Ok(check(&[file, "--function", small])?.0);
    let [one, first_step, theirs] = in_turns([&one, &first_step, &plain])?;
    print_row(&format!("check {small:.24}"), one, theirs);
    print_row(&format!("first step of {largest:.20}"), first_step, theirs);

    let linked = NamedTempFile::new()?;
    let path = linked.path().to_string_lossy();
    Cost::of("llvm-link-22", &["-S", file, MISCOMPILE, "-o", &path])?;
    let (first, report) = check(&[&path, "--first"])?;
    ensure!(!report["first_bad"].is_null(), "the miscompile was not found");
    print_row("check --first, miscompile last", first, theirs);

    let (all, report) = check(&[file])?;
    print_row("check of every step", all, theirs);
    println!("  of {} steps: {}", report["steps"], report["verdicts"]);
    Ok(())
}

/// Against the plain llc, on the module as `default<O2>` leaves it.
pub fn measure_back_end(file: &str) -> Result<()> {
    let optimized = NamedTempFile::new()?;
    let path = optimized.path().to_string_lossy();
    Cost::of("opt-22", &["-S", "-passes=default<O2>", file, "-o", &path])?;
    let [theirs] = in_turns([&|| Cost::of("llc-22", &["-O2", &path, "-o", "-"])])?;
    let (all, report) = check_with("--llc=llc-22", &[&path, "--", "-O2"])?;
    print_row("check of every step of llc", all, theirs);
    println!("  of {} steps: {}", report["steps"], report["verdicts"]);
    Ok(())
}

fn check(args: &[&str]) -> Result<(Cost, serde_json::Value)> {
    check_with("--opt=opt-22", args)
}

fn check_with(tool: &str, args: &[&str]) -> Result<(Cost, serde_json::Value)> {
    let report = NamedTempFile::new()?;
    let args = [&["check", tool, "--format=json"], args].concat();
    let (cost, _) = Cost::with_status(PASSWALK, &args, File::create(&report)?.into())?;
    Ok((cost, serde_json::from_slice(&fs::read(&report)?)?))
}
