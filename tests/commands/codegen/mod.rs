//! The built-in back end.

mod programs;

use programs::program;
use serde_json::Value;

use crate::common::*;

const CORNERS: &str = "tests/codegen/corners.ll";
const LLC: [&str; 4] =
    ["-x=mir", "-mattr=+m", "-start-before=prologepilog", "-verify-machineinstrs"];

fn verdicts(module: &str, args: &[&str]) -> Value {
    let args = [&["check", "-", "--solver=none", "--format=json"], args].concat();
    serde_json::from_str(&passwalk_on(module, &args).ok()).unwrap()
}

#[test]
fn samples_give_their_expected_moves() {
    for sample in ["tiles", "swap", "pressure", "stalls"] {
        let moves = passwalk(&["trace", &format!("{sample}.ll"), "--moves"]).ok();
        expect_beside(&format!("tests/codegen/{sample}-moves"), &moves);
    }
}

#[test]
fn corner_cases_are_tested_and_come_out_as_a_file_that_opens() {
    let report = verdicts(&read(CORNERS), &["--passes=codegen"]);
    assert_eq!([&report["unjudged"], &report["warnings"]], [&Value::Array(Vec::new()); 2]);
    let file = passwalk(&["run", CORNERS, "--passes=codegen"]).ok();
    assert_eq!(passwalk_on(file.clone(), &["run", "-", "--passes=none"]).ok(), file);
    expect_beside(CORNERS, &file);
}

#[test]
fn what_cannot_be_selected_is_refused_by_name() {
    let args = ["run", "tests/codegen/refused.ll", "--passes=codegen"];
    expect_beside(args[1], &passwalk(&args).refused());
    let one = passwalk(&[&args[..], &["--function=fine"]].concat()).ok();
    assert!(one.contains("name: 'fine'") && !one.contains("define float"), "{one}");
    for (passes, cause) in [
        ("regalloc", "`select` has to come before"),
        ("codegen,dce", "cannot come after `select`"),
        ("codegen,command<cat>", "cannot come after `select`"),
        ("codegen<registers=1>", "registers=2..26"),
    ] {
        let message = passwalk(&["run", "swap.ll", "--passes", passes]).refused();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn no_step_is_wrong_whichever_rule_is_skipped() {
    let (module, passes) = (read("samples/swap.ll"), "--passes=codegen<registers=2>");
    let trace = passwalk_on(module.clone(), &["trace", "-", passes, "--format=json"]).ok();
    let mut steps =
        Vec::from_iter(trace.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
    steps.dedup_by_key(|it| it["rule"].clone());
    for step in steps {
        verdicts(&module, &[passes, &format!("--skip=smaller:{}", step["step"])]);
    }
}

#[test]
fn a_saved_walk_gives_the_same_code_and_verdicts() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("a.walk").display().to_string();
    let walk = [CORNERS, "--passes=codegen<registers=2>"];
    passwalk(&[&["export", "-o", &saved], &walk[..]].concat()).ok();
    for command in
        [&["run"][..], &["trace"], &["check", "--solver=none", "--function=it's a switch"]]
    {
        let again = passwalk(&[command, &[&saved]].concat()).ok();
        assert_eq!(again, passwalk(&[command, &walk].concat()).ok());
    }
}

#[test]
fn the_selection_of_random_functions_is_tested() {
    let module = passwalk_on(program(0, 3), &["run", "-", "--passes=mem2reg"]).ok();
    assert_eq!(verdicts(&module, &["--passes=select"])["verdicts"]["tested"], 5);
}

/// `CODEGEN_PROGRAMS` sets how many programs of ten functions are tried.
#[test]
#[ignore = "needs llc-22, llvm-mc-22, ld.lld-22 and qemu-riscv64"]
fn llc_accepts_the_code_and_qemu_gives_the_interpreters_results() {
    tool("llc-22", &LLC, passwalk(&["run", CORNERS, "--passes=codegen"]).ok()).ok();
    let folder = tempfile::tempdir().unwrap();
    let [start, code, linked] =
        ["start.o", "code.o", "program"].map(|it| folder.path().join(it).display().to_string());
    tool(
        "llvm-mc-22",
        &["-triple=riscv64", "-filetype=obj", "tests/codegen/start.s", "-o", &start],
        "",
    )
    .ok();
    for seed in 0..std::env::var("CODEGEN_PROGRAMS").map_or(2, |count| count.parse().unwrap()) {
        let module = program(seed, 10);
        let expected = passwalk_on(module.clone(), &["exec", "-", "--function=main"]).ok();
        for passes in ["mem2reg,codegen<registers=4>", "mem2reg,codegen"] {
            let file = passwalk_on(module.clone(), &["run", "-", "--passes", passes]).ok();
            tool("llc-22", &[&LLC[..], &["-filetype=obj", "-o", &code]].concat(), file).ok();
            tool("ld.lld-22", &[&start, &code, "-o", &linked], "").ok();
            let printed = tool("timeout", &["10", "qemu-riscv64", &linked], "").ok();
            assert_eq!(printed + "i32 0\n", expected, "seed {seed}, {passes}");
        }
    }
}
