//! `diff` between releases of LLVM, and between flags.

use serde_json::{Value, json};

use crate::common::*;

#[track_caller]
fn first_difference(args: &[&str]) -> Value {
    let ran = passwalk(&[&["diff", "--format=json"], args].concat());
    let found =
        serde_json::from_str::<Value>(&ran.stdout).expect(&ran.stderr)["first_difference"].take();
    assert_eq!(ran.status, Some(i32::from(!found.is_null())));
    found
}

#[test]
#[ignore = "needs opt 14, 16, 19 and 22"]
fn a_release_parts_from_the_one_with_the_fix_at_the_guilty_pass() {
    for file in files("tests/miscompiles", "ll") {
        let [opt, passes, guilty, fixed] =
            ["OPT", "PASSES", "GUILTY", "FIXED-IN"].map(|key| header(&file, key));
        if fixed != "none" && !passes.starts_with("default") {
            let found =
                first_difference(&[&file, "--opt", &opt, "--passes", &passes, "--against", &fixed]);
            assert_eq!(found["pass"], guilty, "{file}");
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn one_compiler_differs_only_where_its_flags_matter() {
    let against = |flags: &str| {
        first_difference(&[
            "tests/project/sum.c",
            "--cc=clang-22",
            "--cflags=-O2",
            "--against-flags",
            flags,
        ])
    };
    assert_eq!(against("-O2 -g -fdiscard-value-names"), Value::Null);
    let found = against("-O2 -fno-vectorize");
    assert_eq!([&found["function"], &found["pass"]], ["sum", "loop-vectorize"]);
}

#[test]
#[ignore = "needs opt-22"]
fn a_pass_that_only_one_side_runs_has_no_step_on_the_other() {
    let walk = ["tests/logs/sum.ll", "--opt=opt-22", "--passes=no-op-function"];
    let found = first_difference(&[&walk[..], &["--against-flags=-passes=reg2mem"]].concat());
    assert_eq!(
        [&found["pass"], &found["step"], &found["against_step"]],
        [&json!("reg2mem"), &json!(null), &json!(1)]
    );
}

#[test]
fn there_has_to_be_a_real_compiler_on_either_side() {
    assert!(passwalk(&["diff", "tests/logs/sum.ll"]).refused().contains("needs --against"));
    let said = passwalk(&["diff", "tests/logs/sum.ll", "--against=opt"]).refused();
    assert!(said.contains("--cc, --opt or --llc"), "{said}");
}
