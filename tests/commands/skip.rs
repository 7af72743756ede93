//! `--skip`.

use crate::common::passwalk;

#[test]
fn skipping_the_wrong_step_clears_the_check() {
    assert_eq!(passwalk(&["check", "two-writers.mir"]).status, Some(1));
    passwalk(&["check", "two-writers.mir", "--skip=two_writers:1"]).ok();
}

#[test]
fn numbers_are_those_of_the_walk_that_skips_nothing() {
    let number = |rule: &str| {
        let trace = passwalk(&["trace", "algebra.ll"]).ok();
        trace.lines().find(|it| it.ends_with(rule)).unwrap().split(' ').next().unwrap().to_owned()
    };
    let skips = [number("mul-to-shl"), number("urem-to-and")].join(",");
    let trace = passwalk(&["trace", "algebra.ll", "--skip", &skips]).ok();
    assert!(!trace.contains("mul-to-shl") && !trace.contains("urem-to-and"), "{trace}");
    assert!(trace.contains("udiv-to-lshr") && trace.contains("xor-zero"), "{trace}");
}

#[test]
fn a_step_that_is_not_there_is_refused() {
    for (skip, cause) in
        [("scale:0", "no step"), ("scale:99", "no step"), ("g:1", "no function"), ("7", "main:7")]
    {
        let said = passwalk(&["run", "algebra.ll", "--skip", skip]).refused();
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
#[ignore = "needs opt 19 and 22"]
fn opt_goes_without_a_run_where_it_can() {
    let run =
        |opt| passwalk(&["run", "algebra.ll", opt, "--passes=dce,instsimplify", "--skip=scale:2"]);
    let output = run("--opt=opt-22").ok();
    assert!(output.contains("xor i32") && !output.contains("%unused"), "{output}");
    assert!(run("--opt=opt-19").refused().contains("22"));
}

#[test]
fn a_saved_step_of_real_llvm_cannot_be_skipped_without_opt() {
    let said =
        passwalk(&["--solver=none", "trace", "tests/walks/1-llvm.walk", "--skip=sum:1"]).refused();
    assert!(said.contains("--opt"), "{said}");
}
