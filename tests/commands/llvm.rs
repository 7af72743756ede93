//! Steps from real LLVM: saved logs, and the tools themselves.

use serde_json::Value;

use crate::common::{expect_beside, files, passwalk, passwalk_on, read, tool};

const SUM: &str = "tests/logs/sum.ll";
const PASSES: &str = "function(instsimplify),cgscc(inline),function(loop(loop-rotate),simplifycfg)";

fn steps(args: &[&str]) -> Vec<Value> {
    let trace = passwalk(&[&["trace", "--format=json"], args].concat()).ok();
    trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn passes(steps: &[Value]) -> Vec<&str> {
    steps.iter().map(|step| step["pass"].as_str().unwrap()).collect()
}

#[test]
fn a_log_is_a_walk_however_it_was_pasted() {
    for log in files("tests/logs", "log") {
        let trace = passwalk(&["trace", &log]).ok();
        expect_beside(&log, &trace);
        let pasted = format!("\u{feff}{}$ exit", read(&log)).replace('\n', "  \r\n");
        assert_eq!(passwalk_on(pasted, &["trace", "-"]).ok(), trace, "{log}");
    }
}

#[test]
fn renumbering_is_no_change() {
    let first = &steps(&["tests/logs/changed-22.log"])[0];
    assert_eq!(
        first["removed"],
        serde_json::json!(["%3 = add i32 %1, 0", "%7 = icmp slt i32 %5, %3"])
    );
    assert_eq!(first["added"], serde_json::json!(["%7 = icmp slt i32 %5, %1"]));
}

#[test]
fn only_a_log_of_whole_modules_gets_verdicts() {
    let unknown = |log| {
        let report = passwalk(&["check", log, "--solver=none", "--format=json"]).faultless();
        let report: Value = serde_json::from_str(&report).unwrap();
        (report["verdicts"]["unknown"].as_u64().unwrap(), report["steps"].as_u64().unwrap())
    };
    assert_eq!(unknown("tests/logs/modules-19.log"), (0, 1));
    assert_eq!(unknown("tests/logs/llc-22.log").0, unknown("tests/logs/llc-22.log").1);
}

#[test]
fn a_log_without_a_function_is_refused() {
    let said = passwalk_on("*** IR Dump At Start ***\n", &["trace", "-"]).refused();
    assert!(said.contains("shows no whole function"), "{said}");
}

#[test]
#[ignore = "needs opt and llc 14, 16, 19 and 22"]
fn every_kind_of_pass_is_a_step_on_every_version() {
    for version in [14, 16, 19, 22] {
        let (opt, llc) = (format!("opt-{version}"), format!("llc-{version}"));
        let walk = [SUM, "--opt", &opt, "--llc", &llc, "--passes", PASSES];
        let alone = steps(&[&walk[..], &["--function=sum"]].concat());
        let expected = ["instsimplify", "inline", "lcssa", "loop-rotate", "simplifycfg"];
        assert_eq!(passes(&alone)[..5], expected, "{version}");
        assert!(passes(&alone).contains(&"virtregrewriter"), "{version}");
        let mut among_all = steps(&walk);
        among_all.retain(|step| step["function"] == "sum");
        assert_eq!(passes(&among_all), passes(&alone), "{version}");
    }
}

#[test]
#[ignore = "needs opt-22"]
fn run_stops_where_a_shorter_pipeline_ends() {
    let ours = passwalk(&["run", SUM, "--opt=opt-22", "--passes", PASSES, "--stop-after=sum:1"]);
    assert_eq!(ours.ok(), tool("opt-22", &["-S", "-passes=instsimplify"], read(SUM)).ok());
}

#[test]
#[ignore = "needs opt-22"]
fn a_crash_keeps_the_steps_before_it() {
    let passes = "--passes=function(instsimplify),function(trigger-crash-function)";
    let ran = passwalk(&["trace", SUM, "--opt=opt-22", passes]);
    assert_eq!(ran.status, Some(2));
    assert!(ran.stdout.contains("sum:1  instsimplify"), "{}", ran.stdout);
    assert!(
        ran.stderr.contains("opt-22 failed in or after trigger-crash-function on square"),
        "{}",
        ran.stderr
    );
}
