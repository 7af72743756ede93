//! `check` and `bisect` on whole programs: their own faults, and the passes that break them.
#![cfg(unix)]

use std::fs;

use serde_json::{Value, json};

use crate::common::*;

fn sources(folder: &str) -> Vec<String> {
    let folder = format!("tests/programs/{folder}");
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path().display().to_string());
    let mut paths = Vec::from_iter(paths.filter(|it| !it.ends_with(".snap")));
    paths.sort();
    paths
}

/// Runs `command` with the compiler and the flags that the file's header gives.
fn as_header_says(command: &str, file: &str, more: &[&str]) -> Ran {
    let (cc, flags) = (header(file, "CC"), format!("--cflags={}", header(file, "CFLAGS")));
    passwalk(&[&[command, file, "--cc", &cc, &flags], more].concat())
}

#[track_caller]
fn report(ran: Ran, status: i32) -> Value {
    serde_json::from_str(&ran.exits(status)).unwrap()
}

fn kind_and_line(report: &Value) -> String {
    let undefined = &report["undefined"];
    format!("{}, line {}", undefined["kind"].as_str().unwrap_or("none"), undefined["line"])
}

/// A command for `--test` that links a candidate, and wants the program to print `expected`.
fn native_test(folder: &tempfile::TempDir, expected: &str) -> String {
    let program = folder.path().join("program").display().to_string();
    format!(
        "sh -c 'clang-22 -w -O0 -Xclang -disable-llvm-passes $0 -o {program} || exit 125; \
         test \"$({program})\" = {expected}'"
    )
}

#[test]
#[ignore = "needs clang-22"]
fn a_fault_of_the_program_is_named_with_its_line() {
    let all = [sources("undefined"), sources("cases")].concat();
    for file in all.iter().filter(|it| header(it, "GUILTY") == "none") {
        let report = report(as_header_says("check", file, &["--format=json"]), 3);
        assert_eq!(kind_and_line(&report), header(file, "EXPECTED"), "{file}");
        assert_eq!((&report["undefined"]["file"], &report["bad"]), (&json!(file), &json!([])));
    }
}

#[test]
#[ignore = "needs clang-22"]
fn a_file_outside_the_current_folder_keeps_its_whole_path() {
    let file = fs::canonicalize("tests/programs/undefined/shift.c").unwrap();
    let mut check = command(env!("CARGO_BIN_EXE_passwalk"));
    let ran = check.current_dir("src").args(["check", "--format=json"]).arg(&file).output();
    let report: Value = serde_json::from_slice(&ran.unwrap().stdout).unwrap();
    assert_eq!(report["undefined"]["file"], json!(file));
}

#[test]
#[ignore = "needs clang-22"]
fn a_fault_is_shown_in_the_source_with_its_remedy() {
    for file in ["cases/ub-aliasing-row-pointers.c", "undefined/shift.c"] {
        let file = format!("tests/programs/{file}");
        let said = as_header_says("check", &file, &[]).exits(3);
        expect_beside(&file, &said);
        assert!(as_header_says("bisect", &file, &[]).refused().ends_with(&said));
    }
    let file = "tests/programs/cases/ub-overflow-checked-late.c";
    let remedied = passwalk(&["check", file, "--cc=clang-22", "--cflags=-O1 -fwrapv -emit-llvm"]);
    assert!(remedied.ok().contains(" 0 wrong"));
}

#[test]
#[ignore = "needs clang-22"]
fn check_names_the_pass_that_breaks_a_program() {
    for file in sources("cases").iter().filter(|it| header(it, "GUILTY") != "none") {
        let report = report(as_header_says("check", file, &["--first", "--format=json"]), 1);
        assert_eq!(report["first_bad"]["pass"], header(file, "GUILTY"), "{file}");
        assert_eq!(report["undefined"], Value::Null, "{file}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn bisect_blames_the_false_promise_and_not_the_pass_that_believes_it() {
    let (file, folder) =
        ("tests/programs/cases/ipsccp-restrict-equal-pointer.c", tempfile::tempdir().unwrap());
    let ran =
        as_header_says("bisect", file, &["--format=json", "--test", &native_test(&folder, "41")]);
    let bad = &report(ran, 0)["first_bad"];
    assert_eq!((&bad["pass"], &bad["verdict"]), (&json!("ipsccp"), &json!("wrong")));
    assert_eq!(bad["suspects"].as_array().unwrap().len(), 2, "{bad}");
}

#[test]
#[ignore = "needs clang-22"]
fn bisect_tries_the_sanitizer_and_the_flags_where_the_interpreter_cannot_go() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("cases/ub-overflow-checked-late.c", "46", "signed overflow, line 13"),
        ("undefined/punned.c", "0", "strict aliasing, line null"),
    ];
    for (name, printed, expected) in cases {
        let file = folder.path().join("program.c").display().to_string();
        let text = read(format!("tests/programs/{name}"));
        fs::write(
            &file,
            text.replace("int main(void) {", "int getpid(void); int main(void) { getpid();"),
        )
        .unwrap();
        let ran = as_header_says(
            "bisect",
            &file,
            &["--format=json", "--test", &native_test(&folder, printed)],
        );
        let report = report(ran, 2);
        assert_eq!((&*kind_and_line(&report), &report["first_bad"]), (expected, &Value::Null));
    }
}

#[test]
#[ignore = "needs clang-22"]
fn the_interpreter_prints_what_the_real_libraries_do() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program").display().to_string();
    for file in sources("library") {
        let (cc, flags) = (header(&file, "CC"), header(&file, "CFLAGS"));
        let libraries: &[&str] = if cc == "rustc" { &["--edition=2021"] } else { &["-lm"] };
        tool(&cc, &[&[&*file, &flags, "-o", &program], libraries].concat(), "").ok();
        let native = tool(&program, &[], "");
        let printed = passwalk(&["exec", &file, "--function=main"]).ok();
        let (printed, ending) = printed.trim_end().rsplit_once('\n').unwrap();
        assert_eq!(printed, native.stdout.trim_end(), "{file}");
        let status = native.status.unwrap();
        assert!(
            [format!("i32 {status}"), format!("ends: exit({status})")].contains(&ending.into()),
            "{ending}"
        );
        let said = as_header_says("bisect", &file, &[]).refused();
        assert!(said.contains("there is nothing to bisect"), "{file}: {said}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn no_pass_is_blamed_for_what_a_compiler_may_choose() {
    for file in sources("unspecified") {
        let report = report(as_header_says("check", &file, &["--format=json"]), 0);
        assert_eq!((&report["undefined"], &report["bad"]), (&Value::Null, &json!([])), "{file}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn lua_runs_a_script_without_a_fault() {
    let flags = format!("--cflags=-O2 -I'{}'", crate::lua::lua_source().display());
    let ran = passwalk(&[
        "check",
        "tests/programs/lua/script.c",
        "--cc=clang-22",
        &flags,
        "--passes=none",
    ]);
    assert!(!ran.stderr.contains("@main"), "{}", ran.stderr);
    ran.ok();
}

#[test]
#[ignore = "needs opt-22"]
fn a_step_that_only_a_long_run_of_main_reaches_is_tested() {
    let file = "tests/programs/long-main.ll";
    let args = ["check", file, "--opt=opt-22", "--passes=loop-mssa(licm)", "--format=json"];
    let report = report(passwalk(&args), 0);
    assert_eq!((&report["steps"], &report["verdicts"]["tested"]), (&json!(1), &json!(1)));
}
