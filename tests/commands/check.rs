//! `check`, `compare` and `exec`.

use serde_json::{Value, json};

use crate::common::*;

const NO_SOLVER: &str = "--solver=none";

/// The report of a command, whose exit status has to agree with it.
#[track_caller]
fn report_on(input: &str, args: &[&str]) -> Value {
    let ran = passwalk_on(input, &[args, &["--format=json"]].concat());
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    assert_eq!(ran.status, Some(status_of(&report)), "{args:?}");
    report
}

#[track_caller]
fn check(args: &[&str]) -> Value {
    report_on("", &[&["check", NO_SOLVER], args].concat())
}

#[track_caller]
fn compare(before: &str, after: &str) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, after).unwrap();
    report_on(before, &["compare", "-", file.path().to_str().unwrap(), NO_SOLVER])
}

#[test]
fn the_holes_of_the_colossus_pass_are_found_and_nothing_else() {
    for file in files("tests/colossus", "mir") {
        let expected = match &file {
            file if file.contains("hole-tied-operand") => json!("invalid"),
            file if file.contains("/hole-") => json!("wrong"),
            _ => Value::Null,
        };
        assert_eq!(check(&[&file])["first_bad"]["verdict"], expected, "{file}");
        let sound = check(&[&file, "--passes=colossus-and-elim<sound>"]);
        assert_eq!(sound["first_bad"], Value::Null, "{file} with <sound>");
    }
}

#[test]
fn what_only_data_leads_to_is_never_proved() {
    let table = "@ops = constant ptr @cb\ndefine internal i32 @cb() {\n ret i32 1\n}\n";
    let with_more = format!("{table}@dead = internal global i32 0");
    let changes = [
        (&*with_more, table.replace("i32 1", "i32 2")),
        ("@t = global i8 1", "@t = global i8 2".into()),
    ];
    for (before, after) in changes {
        let report = compare(before, &after);
        assert_eq!([&report["steps"], &report["verdicts"]["unknown"]], [1, 1], "{before}");
    }
}

#[test]
fn static_constructors_run_before_main_and_may_be_evaluated_early() {
    let main = "define i32 @main() {\n %v = load i32, ptr @g\n ret i32 %v\n}\n";
    let before = format!(
        "@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 1, ptr @set, ptr null }}]
        @g = internal global i32 0\ndefine internal void @set() {{\n store i32 4, ptr @g\n ret void\n}}\n{main}"
    );
    assert_eq!(passwalk_on(&*before, &["exec", "-", "--function=main"]).ok(), "i32 4\n");
    let after = format!("@g = internal global i32 4\n{main}");
    assert_eq!(compare(&before, &after)["first_bad"], Value::Null);
}

#[test]
fn a_pointer_that_is_passed_by_value_has_the_stated_alignment() {
    let before =
        "define i64 @f(ptr %p) {\n %v = call i64 @g(ptr byval(i64) align 8 %p)\n ret i64 %v\n}
        define i64 @g(ptr byval(i64) align 8 %p) {\n %v = load i64, ptr %p\n ret i64 %v\n}";
    let loading = |align: &str| {
        let after = before.replace(
            "call i64 @g(ptr byval(i64) align 8 %p)",
            &format!("load i64, ptr %p, align {align}"),
        );
        compare(before, &after)["first_bad"]["verdict"].clone()
    };
    assert_eq!([loading("8"), loading("16")], [Value::Null, json!("wrong")]);
}

#[test]
fn a_stale_kill_flag_is_only_a_warning() {
    let report = check(&["tests/colossus/stale-kill.mir"]);
    assert_eq!((&report["first_bad"], &report["warnings"][0]["step"]), (&Value::Null, &json!(1)));
}

#[test]
fn the_powerpc_pass_is_invalid_only_where_it_splits_a_tail_call() {
    for file in files("tests/ppc", "ll") {
        let report = check(&[&file, "--target=ppc64", "--passes=ppc-bool-ret-to-int"]);
        let expected = if file.contains("/invalid-") { json!("invalid") } else { Value::Null };
        assert_eq!(report["first_bad"]["verdict"], expected, "{file}");
    }
}

#[test]
#[ignore = "needs llc-16 and llc-22"]
fn the_riscv_tail_call_is_invalid_under_llvm_16_only() {
    let file = "tests/riscv/miscompile16-tail-call.ll";
    let verdict = |llc| check(&[file, "--target=riscv64", llc])["first_bad"]["verdict"].clone();
    assert_eq!(verdict("--lower-with=llc-16"), "invalid");
    assert_eq!(verdict("--lower-with=llc-22"), Value::Null);
}

#[test]
#[ignore = "needs z3 and cvc5"]
fn each_solver_proves_the_samples() {
    for solver in ["--solver=z3", "--solver=cvc5"] {
        for sample in ["algebra.ll", "gcd-sum.ll", "bool-return.ll"] {
            let report = report_on("", &["check", &format!("samples/{sample}"), solver]);
            assert_ne!(report["steps"], 0);
            assert_eq!(report["verdicts"]["proved"], report["steps"], "{sample} {solver}");
        }
    }
}

#[test]
fn a_bad_step_is_shown_with_its_reason_diff_and_witness() {
    let ran = passwalk(&["check", "tests/colossus/hole-other-def.mir"]);
    assert_eq!((ran.status, &*ran.stderr), (Some(1), ""));
    expect_beside("tests/colossus/check", &ran.stdout);
}

fn source_and_target(source: &str, target: &str) -> String {
    let function =
        |name, body| format!("define i8 @{name}(i8 noundef %x) {{\n{body}\nret i8 %r\n}}\n");
    function("src", source) + &function("tgt", target)
}

#[test]
fn one_file_is_src_against_tgt() {
    let input = source_and_target("%r = add i8 %x, 1", "%r = add nsw i8 %x, 1");
    let expected = json!({
        "file": null, "function": "src", "step": 1, "pass": null, "suspects": [], "rule": null, "visit": null,
        "verdict": "wrong", "kind": "poison", "entry": "src", "inputs": {"%x": "i8 127"},
        "before": "i8 -128", "after": "poison", "message": null, "input": null,
        "first_value": {"instruction": "%r = add nsw i8 %x, 1", "before": "i8 -128", "after": "poison"},
        "removed": ["define i8 @src(i8 noundef %x) {", "%r = add i8 %x, 1"],
        "added": ["define i8 @tgt(i8 noundef %x) {", "%r = add nsw i8 %x, 1"],
    });
    assert_eq!(report_on(&input, &["compare", "-", NO_SOLVER])["first_bad"], expected);

    let input = source_and_target("%r = mul i8 %x, 2", "%r = shl i8 %x, 1");
    assert_eq!(report_on(&input, &["compare", "-", NO_SOLVER])["verdicts"]["proved"], 1);
    let refusal = passwalk(&["compare", "samples/algebra.ll"]).refused();
    assert!(refusal.contains("@src and @tgt"), "{refusal}");
}

#[test]
fn code_that_fails_the_verifier_is_invalid_after_and_refused_before() {
    let (good, bad) = ("%r = add i8 %x, 1", "%r = add i8 %r, 1");
    let report = report_on(&source_and_target(good, bad), &["compare", "-", NO_SOLVER]);
    assert_eq!(report["first_bad"]["verdict"], "invalid");
    passwalk_on(source_and_target(bad, good), &["compare", "-"]).refused();
}

#[test]
fn two_files_are_paired_by_name_and_identical_functions_are_skipped() {
    let function = |name: &str, value: &str, group: u32, added: u32| {
        format!(
            "define i8 @{name}(i8 %x) #{group} {{\n%{value} = add i8 %x, {added}\nret i8 %{value}\n}}\n"
        )
    };
    let before =
        function("a", "r", 0, 1) + &function("b", "r", 0, 2) + "attributes #0 = { nounwind }";
    let after =
        function("b", "s", 1, 3) + &function("a", "s", 1, 1) + "attributes #1 = { nounwind }";
    let report = compare(&before, &after);
    assert_eq!((&report["steps"], &report["first_bad"]["function"]), (&json!(1), &json!("b")));
}

#[test]
fn an_internal_function_is_judged_by_what_outside_callers_see() {
    let module = |result: &str| {
        format!(
            "define internal i8 @inner(i8 %x) {{\nret i8 {result}\n}}\n\
             define i8 @outer() {{\n%r = call i8 @inner(i8 4)\nret i8 %r\n}}\n"
        )
    };
    assert_eq!(compare(&module("%x"), &module("4"))["first_bad"], Value::Null);
    let bad = &compare(&module("%x"), &module("5"))["first_bad"];
    assert_eq!((&bad["function"], &bad["entry"]), (&json!("inner"), &json!("outer")));
}

#[test]
fn an_internal_global_starts_from_its_initialiser() {
    let before = "@g = internal global i8 7\ndefine i8 @f() {\n%r = load i8, ptr @g\nret i8 %r\n}";
    assert_eq!(compare(before, "define i8 @f() {\nret i8 7\n}")["first_bad"], Value::Null);
    assert_eq!(compare(before, "define i8 @f() {\nret i8 8\n}")["first_bad"]["kind"], "value");
}

#[test]
fn what_could_not_be_judged_is_listed_last_with_the_solvers_failure() {
    let asm = |text| format!("%r = call i8 asm \"{text}\", \"=r,r\"(i8 %x)");
    let input = source_and_target(&asm("one"), &asm("two"));
    let ran = passwalk_on(input, &["compare", "-", "--solver=no-such-solver"]);
    assert!(ran.stderr.contains("no-such-solver"), "{}", ran.stderr);
    let listed = ran.exits(3).split_once("Not judged:\n").unwrap().1.to_owned();
    assert!(listed.contains("no-such-solver") && listed.ends_with("@src\n"), "{listed}");
}

#[test]
fn with_no_solver_one_line_says_what_one_would_add() {
    let ran = passwalk(&["check", "samples/algebra.ll", NO_SOLVER]);
    assert_eq!((ran.status, ran.stderr.lines().count()), (Some(0), 1));
    assert!(ran.stderr.contains("z3"), "{}", ran.stderr);
}

#[test]
fn exec_prints_the_result_poison_or_the_undefined_behaviour() {
    let input = "define i8 @f(i8 %x, i8 %y) {\n%r = udiv exact i8 %x, %y\nret i8 %r\n}";
    let exec = |args| passwalk_on(input, &["exec", "-", "--function=f", "--args", args]);
    assert_eq!(exec("i8 6,i8 3").ok(), "i8 2\n");
    assert_eq!(exec("i8 7,i8 3").ok(), "poison\n");
    assert!(exec("i8 7,i8 0").ok().starts_with("ub: "));
    exec("i8 7").refused();
}
