//! GenX baling. Each `tests/genx/NAME.KIND[.CPU].txt` is what Intel's pass prints for `NAME.ll`.

use serde_json::Value;

use crate::common::*;

/// The dumps and the instructions, without what opt adds or respells as it prints.
fn essence(output: &str) -> Vec<String> {
    let is_kept =
        |line: &&str| ["  ", "GenXBaling", "bales in"].iter().any(|it| line.starts_with(it));
    let plain = |line: &str| match line.split_once(", align ") {
        Some((access, rest)) if !rest.contains(':') => access.to_owned(),
        _ => line.replace("-0.000000e+00", "-0.0"),
    };
    output.lines().filter(is_kept).map(plain).collect()
}

#[test]
fn bales_and_code_equal_intels() {
    for expected in files("tests/genx", "txt") {
        let parts: Vec<_> = expected.trim_end_matches(".txt").split('.').collect();
        let pass = if parts[1] == "first" { "genx-func-baling" } else { "genx-group-baling" };
        let passes = format!("--passes={pass}<{}>", parts.get(2).unwrap_or(&"XeHPG"));
        let ours = passwalk(&["run", &format!("{}.ll", parts[0]), &passes, "--print-baling-info"]);
        assert_eq!(essence(&ours.written()), essence(&read(&expected)), "{expected}");
    }
}

#[test]
fn the_register_size_comes_from_the_cpu_unless_a_parameter_gives_it() {
    let dump = |input: &str, params: &str| {
        let passes = format!("--passes=genx-group-baling<{params}>");
        essence(&passwalk_on(input, &["run", "-", &passes, "--print-baling-info"]).ok())
    };
    let plain = read("tests/genx/sends.ll");
    let wide = plain.replace(r#""CMStackCall""#, r#""target-cpu"="Xe2""#);
    assert_eq!(dump(&wide, ""), essence(&read("tests/genx/sends.second.XeHPC.txt")));
    assert_eq!(dump(&wide, "grf=32"), dump(&plain, ""));
    assert_ne!(dump(&wide, ""), dump(&plain, ""));
}

#[test]
fn each_decision_is_a_step_with_its_reason() {
    let traced = passwalk(&["trace", "bales.ll", "--passes=genx-group-baling"]).ok();
    expect_beside("tests/genx/bales", &traced);
    let sends = passwalk(&["trace", "tests/genx/sends.ll", "--passes=genx-group-baling"]).ok();
    assert!(sends.contains("mark-aligned") && sends.contains("join-send"), "{sends}");
}

#[test]
fn only_the_faulty_fold_of_a_magnitude_is_wrong() {
    for file in files("tests/genx", "ll") {
        let args = ["check", &file, "--passes=genx-group-baling", "--solver=none", "--format=json"];
        let report: Value = serde_json::from_str(&passwalk(&args).stdout).unwrap();
        let bad: Vec<_> =
            report["bad"].as_array().unwrap().iter().map(|it| &it["function"]).collect();
        let expected =
            if file.contains("modifier-edges") { &["fold_mixed_signs"][..] } else { &[] };
        assert_eq!(bad, expected, "{file}");
        assert_eq!(report["verdicts"]["unknown"], 0, "{file}: {report}");
    }
    assert_eq!(passwalk(&["check", "magnitude.ll", "--solver=none"]).status, Some(1));
}

#[test]
fn the_interpreter_knows_regions_and_saturation() {
    let file = "tests/genx/semantics.ll";
    for case in read(file).split("; RESULT: ").skip(1) {
        let (result, name) = (case.lines().next().unwrap(), case.split(['@', '(']).nth(1).unwrap());
        assert_eq!(passwalk(&["exec", file, "--function", name]).ok().trim_end(), result, "{name}");
    }
}

#[test]
fn a_malformed_call_is_named() {
    for (call, message) in [
        ("rdregioni(<8 x i8> %a, i32 0)", "@llvm.genx.rdregioni takes 6 operand(s), but has 2"),
        (
            "rdregioni(<8 x i8> %a, i32 0, i32 %n, i32 1, i16 0, i32 0)",
            "the width of @llvm.genx.rdr",
        ),
        ("svm.gather(<8 x i8> %a)", "@llvm.genx.svm.gather takes at least 4 operands"),
    ] {
        let input = format!(
            "define i8 @f(<8 x i8> %a, i32 %n) {{\n %r = call i8 @llvm.genx.{call}\n ret i8 %r\n}}"
        );
        let said = passwalk_on(&*input, &["run", "-"]).refused();
        assert!(said.contains(message) && said.contains("<stdin>:2:"), "{said}");
        assert_eq!(passwalk_on(&*input, &["run", "-", "--passes=none"]).ok(), input);
    }
    assert!(
        passwalk(&["run", "algebra.ll", "--print-baling-info"]).refused().contains("needs genx")
    );
}

#[test]
#[ignore = "needs opt-22"]
fn llvm_accepts_the_output() {
    for file in files("tests/genx", "ll") {
        tool(
            "opt-22",
            &["-mtriple=x86_64", "-disable-output"],
            passwalk(&["run", &file]).written(),
        )
        .ok();
    }
}
