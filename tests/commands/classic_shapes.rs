//! `simplifycfg`, `early-cse` and `licm`.

use crate::common::*;

const SAMPLES: &[(&str, &str)] = &[
    ("simplifycfg", "samples/detours.ll"),
    ("early-cse", "samples/repeats.ll"),
    ("licm", "samples/invariants.ll"),
];

/// Each file, with the option that runs the pass that it is named after.
fn cases() -> Vec<(String, String)> {
    let of = |&(pass, sample): &(&str, &str)| {
        let mut own = files("tests/classic", "ll");
        own.retain(|file| file.contains(&format!("/{pass}-")));
        assert!(!own.is_empty(), "{pass} has no cases");
        own.push(sample.into());
        own.into_iter().map(|file| (file, format!("--passes={pass}"))).collect::<Vec<_>>()
    };
    SAMPLES.iter().flat_map(of).collect()
}

#[test]
fn cases_give_their_expected_steps() {
    for (file, pass) in cases().iter().filter(|(file, _)| file.starts_with("tests")) {
        let steps = passwalk(&["trace", file, pass]).ok();
        match file.ends_with("-refuse.ll") {
            true => assert_eq!(passwalk(&["run", file, pass]).ok(), read(file), "{steps}"),
            false => expect_beside(file, &steps),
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
fn no_step_is_wrong_or_invalid() {
    for (file, pass) in cases() {
        let ran = passwalk(&["check", &file, &pass, "--solver=none"]);
        assert_eq!(ran.status, Some(0), "{file}: {}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn any_step_can_be_skipped() {
    for (file, pass) in cases() {
        let trace = passwalk(&["trace", &file, &pass]).ok();
        let firsts = trace.lines().filter(|line| !line.starts_with(' '));
        for step in firsts.filter_map(|line| line.split(' ').next()).filter(|it| it.contains(':')) {
            let (function, _) = step.split_once(':').unwrap();
            let options = ["--solver=none", "--function", function, "--skip", step];
            let ran = passwalk(&[&["check", &file, &pass], &options[..]].concat());
            assert_eq!(ran.status, Some(0), "{file} without {step}: {}{}", ran.stdout, ran.stderr);
        }
    }
}

#[test]
#[ignore = "needs opt-22"]
fn llvm_accepts_the_output() {
    for (file, pass) in cases() {
        tool("opt-22", &["-disable-output"], passwalk(&["run", &file, &pass]).ok()).ok();
    }
}
