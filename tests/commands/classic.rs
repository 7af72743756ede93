//! The classic passes, and the pipelines `classic` and `course`.

use crate::common::*;

const SAMPLES: &[(&str, &str)] = &[
    ("mem2reg", "samples/variables.ll"),
    ("sccp", "samples/optimist.ll"),
    ("simplifycfg", "samples/detours.ll"),
    ("early-cse", "samples/repeats.ll"),
    ("licm", "samples/invariants.ll"),
    ("dce", "samples/leftovers.ll"),
    ("sroa", "samples/point.ll"),
    ("inline", "samples/calls.ll"),
    ("gvn", "samples/twins.ll"),
    ("pre", "samples/partial.ll"),
    ("strength-reduce", "samples/strides.ll"),
    ("adce", "samples/idle.ll"),
];

/// The files that are named after `pass`.
fn cases(pass: &str) -> Vec<String> {
    let mut cases = files("tests/classic", "ll");
    cases.retain(|file| file.contains(&format!("/{pass}-")));
    assert!(!cases.is_empty(), "{pass} has no cases");
    cases
}

fn every_file() -> Vec<String> {
    let samples = SAMPLES.iter().map(|(_, sample)| sample.to_string());
    files("tests/classic", "ll").into_iter().chain(samples).collect()
}

#[test]
fn cases_give_their_expected_steps_or_refusals() {
    for (pass, _) in SAMPLES {
        for file in cases(pass) {
            let mut args = vec!["trace", &file, "--passes", pass];
            if file.ends_with("-refuse.ll") {
                assert_eq!(passwalk(&["run", &file, "--passes", pass]).ok(), read(&file));
                args.push("--moves");
            }
            expect_beside(&file, &passwalk(&args).ok());
        }
    }
}

#[test]
fn samples_give_their_expected_moves() {
    for (pass, sample) in SAMPLES {
        let moves = passwalk(&["trace", sample, "--passes", pass, "--moves"]).ok();
        expect_beside(&format!("tests/classic/{pass}-moves"), &moves);
    }
}

#[test]
fn no_step_is_wrong_whichever_is_skipped() {
    for (pass, sample) in SAMPLES {
        for file in cases(pass).iter().map(String::as_str).chain([*sample]) {
            let check = ["check", file, "--passes", pass, "--solver=none"];
            passwalk(&check).faultless();
            for line in passwalk(&["trace", file, "--passes", pass, "--format=json"]).ok().lines() {
                let step: serde_json::Value = serde_json::from_str(line).unwrap();
                let function = step["function"].as_str().unwrap();
                let skip = format!("{function}:{}", step["step"]);
                passwalk(&[&check[..], &["--function", function, "--skip", &skip]].concat())
                    .faultless();
            }
        }
    }
}

#[test]
fn classic_is_its_list_of_passes() {
    let listed = passwalk(&["list", "passes"]).ok();
    let row = listed.lines().find(|line| line.starts_with("classic ")).unwrap();
    let trace =
        |passes: &str| passwalk(&["trace", "samples/variables.ll", "--passes", passes]).ok();
    assert_eq!(trace("dce,classic"), trace(&format!("dce,{}", row.rsplit(' ').next().unwrap())));
    let refusal = passwalk(&["run", "samples/variables.ll", "--passes=classic<x>"]).refused();
    assert!(refusal.contains("`classic` takes no parameters"), "{refusal}");
}

#[test]
fn no_step_of_a_pipeline_is_wrong() {
    for file in every_file() {
        passwalk(&["check", &file, "--passes=classic", "--solver=none"]).faultless();
        passwalk(&["check", &file, "--passes=course", "--solver=none"]).faultless();
    }
}

#[test]
#[ignore = "needs opt-22"]
fn llvm_accepts_the_output() {
    for file in every_file() {
        for passes in SAMPLES.iter().map(|it| it.0).chain(["classic", "course"]) {
            let output = passwalk(&["run", &file, "--passes", passes]).ok();
            // Invalid debug information is only a warning.
            let ran = tool("opt-22", &["-disable-output"], output);
            assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{file} under {passes}");
        }
    }
}

#[test]
#[ignore = "needs opt-22"]
fn mem2reg_leaves_llvms_allocas_and_no_more_phis() {
    for file in every_file() {
        let ours = passwalk(&["run", &file, "--passes=mem2reg"]).ok();
        let theirs = tool("opt-22", &["-S", "-passes=mem2reg"], read(&file)).ok();
        let counts = |op: &str| (ours.matches(op).count(), theirs.matches(op).count());
        let (allocas, phis) = (counts(" = alloca "), counts(" = phi "));
        assert!(allocas.0 == allocas.1 && phis.0 <= phis.1, "{file}: {allocas:?}, {phis:?}");
    }
}
