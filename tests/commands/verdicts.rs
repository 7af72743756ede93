//! Verdicts that have to hold through the whole program. `src/check/tests.rs` has the many pairs.

use serde_json::Value;

use crate::common::*;

fn tally(file: &str, args: &[&str]) -> Value {
    let report = passwalk(&[&["check", file, "--format=json"], args].concat()).ok();
    serde_json::from_str::<Value>(&report).unwrap()["verdicts"].clone()
}

fn tally_with_own_args(file: &str) -> Value {
    let args = shlex::split(&header(file, "ARGS")).unwrap();
    tally(file, &Vec::from_iter(args.iter().map(String::as_str)))
}

#[test]
#[ignore = "needs clang-22, opt-22 and z3"]
fn what_real_front_ends_emit_raises_no_alarm() {
    let folder = "tests/verdicts/right-llvm";
    for file in [files(folder, "c"), files(folder, "ll")].concat() {
        // A step that can be neither passed nor faulted leaves no answer, which is no alarm either.
        let args = shlex::split(&header(&file, "ARGS")).unwrap();
        let mut all = vec!["check", &file];
        all.extend(args.iter().map(String::as_str));
        let ran = passwalk(&all);
        assert!(ran.stdout.contains(" 0 wrong, 0 invalid"), "{file}: {}{}", ran.stdout, ran.stderr);
    }
}

#[test]
#[ignore = "needs opt-22 and z3"]
fn a_real_step_in_a_loop_is_proved_as_a_built_in_one_is() {
    let tally = tally_with_own_args("tests/verdicts/right-llvm/loop.ll");
    assert_eq!((&tally["proved"], &tally["tested"]), (&1.into(), &0.into()));
}

#[test]
fn a_branch_that_becomes_a_latch_is_not_proved() {
    let tally = tally("tests/verdicts/steps/latch.ll", &["--passes=simplifycfg", "--solver=none"]);
    assert_ne!(tally["tested"], 0, "{tally}");
}

#[test]
fn a_step_to_another_rounding_mode_is_not_proved() {
    let ran = passwalk(&["check", "tests/verdicts/steps/rounding-mode.walk", "--solver=none"]);
    assert!(ran.stdout.contains("1 step: 0 proved"), "{}{}", ran.stdout, ran.stderr);
}

#[test]
#[cfg(unix)]
fn a_solver_that_dies_is_reported() {
    let pair = "define i64 @src(i64 noundef %x) {\n%n = add i64 %x, 1\n%r = mul i64 %n, %x\nret i64 %r\n}\n\
                define i64 @tgt(i64 noundef %x) {\n%s = mul i64 %x, %x\n%r = add i64 %s, %x\nret i64 %r\n}";
    let ran = passwalk_on(pair, &["compare", "-", "--solver=true"]);
    assert!(ran.stderr.contains("ended without an answer"), "{}", ran.stderr);
    assert!(ran.ok().contains("1 tested"));
}
