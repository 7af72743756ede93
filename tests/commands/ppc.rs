//! `ppc-bool-ret-to-int`.

use crate::common::*;

const PASS: &str = "--passes=ppc-bool-ret-to-int";

#[test]
fn cases_give_their_expected_steps() {
    for file in files("tests/ppc", "ll") {
        expect_beside(&file, &passwalk(&["trace", &file, PASS]).ok());
    }
}

#[test]
fn each_refusal_is_a_move() {
    let moves =
        passwalk(&["trace", "samples/bool-return.ll", PASS, "--function=load_twice", "--moves"]);
    expect_beside("tests/ppc/moves", &moves.ok());
}

#[test]
fn statistics_have_llvms_counters() {
    let stats = passwalk(&["run", "samples/bool-return.ll", PASS, "--stats"]).stderr;
    for expected in [
        "1 NumBoolRetPromotion",
        "1 NumBoolCallPromotion",
        "2 NumBoolToIntPromotion",
        "1 widen-return",
    ] {
        let (count, name) = expected.split_once(' ').unwrap();
        assert!(
            stats.lines().any(|line| line.contains(name) && line.trim().starts_with(count)),
            "{stats}"
        );
    }
}

#[test]
fn optnone_functions_are_skipped_with_advice() {
    let ran = passwalk(&["run", "tests/ppc/refuse.ll", PASS]);
    assert!(ran.stderr.contains("optnone") && ran.stderr.contains("-disable-O0-optnone"));
    assert_eq!(ran.ok(), read("tests/ppc/refuse.ll"));
}

#[test]
#[ignore = "needs opt-22"]
fn output_equals_llvms() {
    for (target, triple) in [("ppc64", "-mtriple=powerpc64le"), ("ppc32", "-mtriple=powerpc")] {
        // From nine definitions on, LLVM's order depends on heap addresses.
        for file in files("tests/ppc", "ll").iter().filter(|file| !file.contains("order-9")) {
            let opt = |text: String, pass: &[&str]| {
                tool("opt-22", &[&["-S", "-disable-verify", triple], pass].concat(), text).ok()
            };
            let ours = passwalk(&["run", file, PASS, "--target", target]).written();
            // Reading it again puts the comments that list predecessors in the same order.
            let theirs = opt(read(file), &["-ppc-bool-ret-to-int"]);
            assert_eq!(opt(ours, &[]), opt(theirs, &[]), "{file} on {target}");
        }
    }
}

#[test]
fn run_writes_a_known_fault_but_names_it_and_fails() {
    let ran = passwalk(&["run", "tests/ppc/invalid-deoptimize.ll", PASS]);
    assert!(ran.stderr.contains("leave:1  ppc-bool-ret-to-int"), "{}", ran.stderr);
    assert!(ran.exits(1).contains("define"));
}
