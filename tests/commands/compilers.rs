//! The steps of the user's own compiler, held against what that compiler writes.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use crate::common::{command, files, header, passwalk, passwalk_on, read, tool};

const KERNELS: &str = "tests/compilers/kernels.c";
const SHAPES: &str = "tests/compilers/shapes.cpp";

fn on_path(program: &str) -> PathBuf {
    let folders = env::var_os("PATH").unwrap();
    env::split_paths(&folders).map(|it| it.join(program)).find(|it| it.exists()).expect(program)
}

fn json(args: &[&str]) -> Value {
    let ran = passwalk(&[args, &["--format=json"]].concat());
    serde_json::from_str(&ran.stdout).expect(&ran.stderr)
}

fn steps(args: &[&str]) -> Vec<Value> {
    let trace = passwalk(&[&["trace", "--format=json"], args].concat()).ok();
    trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The lines of a function's body, without what a line table adds to them.
fn body(module: &str, name: &str) -> Vec<String> {
    let is_header = |it: &&str| it.starts_with("define") && it.contains(&format!("@{name}("));
    let lines = module.lines().skip_while(|it| !is_header(it)).skip(1).take_while(|it| *it != "}");
    lines
        .map(|it| it.split([';', '!', '#']).next().unwrap().trim_matches([' ', ',']).into())
        .collect()
}

#[test]
#[ignore = "needs clang 16, 22 and 23"]
fn the_last_step_is_what_clang_writes_with_no_opt_on_the_path() {
    let all_flags = ["-O1", "-O3 -march=haswell", "-Os", "-O2 -mllvm -force-vector-width=2"];
    for (clang, flags) in ["clang-16", "clang-22", "clang-23"]
        .iter()
        .flat_map(|it| all_flags.map(|flags| (it, flags)))
    {
        let flags = format!("--target=x86_64-linux-gnu {flags} -emit-llvm");
        let args = Vec::from_iter(flags.split(' ').chain([
            "-fno-discard-value-names",
            "-S",
            "-o",
            "-",
            KERNELS,
        ]));
        let expected = tool(clang, &args, "").ok();
        for function in ["axpy", "call"] {
            let ours = |args: &[&str]| {
                let mut passwalk = command(env!("CARGO_BIN_EXE_passwalk"));
                passwalk.env("PATH", "").args(args).args([KERNELS, "--function", function]);
                passwalk.arg(format!("--cflags={flags}")).arg("--cc").arg(on_path(clang));
                String::from_utf8(passwalk.assert().success().get_output().stdout.clone()).unwrap()
            };
            let last = format!(
                "--stop-after={function}:{}",
                ours(&["trace", "--format=json"]).lines().count()
            );
            assert!(body(&expected, function).len() > 3);
            assert_eq!(
                body(&ours(&["run", &last]), function),
                body(&expected, function),
                "{clang} {flags}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn the_walk_goes_on_through_code_generation_and_counts_those_steps() {
    let walk = [KERNELS, "--cflags=-O2", "--function=slp"];
    let steps = steps(&walk);
    assert!(steps.iter().any(|it| it["pass"] == "virtregrewriter"));
    let report = json(&[&["check", "--solver=none"], &walk[..]].concat());
    assert_eq!(report["steps"], steps.len());
    assert!(report["first_bad"].is_null() && report["verdicts"]["tested"] != 0, "{report}");
}

#[test]
#[ignore = "needs a rustc that compiles for this machine"]
fn rust_goes_through_the_llvm_of_rustc() {
    let file = "tests/compilers/twins.rs";
    let ours = passwalk(&["run", file, "--cflags=-O"]).ok();
    let expected = tool("rustc", &["-O", "--crate-type=lib", "--emit=llvm-ir=-", file], "").ok();
    assert_eq!(ours.matches(" alias ").count(), expected.matches(" alias ").count());
    assert!(
        body(&ours, "sum").len() > 10 && body(&ours, "sum").len() == body(&expected, "sum").len()
    );
}

#[test]
#[ignore = "needs clang-22"]
fn a_function_goes_by_the_name_that_people_know() {
    let of = |name| steps(&[SHAPES, "--cflags=-O1 -emit-llvm", "--function", name]);
    let mangled = of("_ZNK6shapes6Square4areaEv");
    assert!(!mangled.is_empty() && of("Square::area") == mangled && of("area") == mangled);
    let said = passwalk(&["trace", SHAPES, "--cflags=-O1", "--function=totl"]).refused();
    assert!(said.contains("shapes::total"), "{said}");
}

#[test]
#[ignore = "needs opt-22"]
fn a_required_pass_does_not_run_before_its_step() {
    let file = "tests/compilers/required-pass.ll";
    let first = passwalk(&["run", file, "--opt=opt-22", "--stop-after=f:1"]).ok();
    assert!(body(&first, "f").iter().any(|it| it.contains("@g(")), "{first}");
    assert!(!passwalk(&["run", file, "--opt=opt-22"]).ok().contains("@g("));
}

/// A saved walk holds what the debugger shows, so this covers the debugger too.
#[test]
#[ignore = "needs opt 14, 16, 19 and 22, and z3"]
fn check_and_a_saved_walk_agree_on_every_miscompile_with_any_linkage() {
    let folder = tempfile::tempdir().unwrap();
    let [input, walk] =
        ["in.ll", "out.walk"].map(|it| folder.path().join(it).display().to_string());
    for file in files("tests/miscompiles", "ll") {
        let [opt, passes] = ["OPT", "PASSES"].map(|key| header(&file, key));
        let text = read(&file);
        let internal = text
            .replace("\ndefine internal ", "\ndefine ")
            .replace("\ndefine ", "\ndefine internal ");
        for text in [text, internal] {
            fs::write(&input, text).unwrap();
            let source = [&input, "--opt", &opt, "--passes", &passes];
            let direct = json(&[&["check"], &source[..]].concat());
            passwalk(&[&["export", "--check", "-o", &walk], &source[..]].concat());
            let saved = json(&["check", &walk]);
            for key in ["/steps", "/verdicts", "/first_bad/step", "/first_bad/pass"] {
                assert_eq!(direct.pointer(key), saved.pointer(key), "{key} of {file}");
            }
            fs::remove_file(&walk).unwrap();
        }
    }
}

#[test]
#[ignore = "needs opt-19 and z3"]
fn check_first_stops_at_one_finding() {
    let text = read("tests/miscompiles/select-disjoint-or.ll");
    let function = &text[text.find("\ndefine").unwrap()..];
    let twice = format!("{text}{}", function.replace('@', "@second_"));
    let wrong = |extra: &[&str]| {
        let args =
            [&["check", "-", "--opt=opt-19", "--passes=instcombine", "--format=json"], extra];
        let report = passwalk_on(twice.clone(), &args.concat()).exits(1);
        serde_json::from_str::<Value>(&report).unwrap()["verdicts"]["wrong"].clone()
    };
    assert_eq!([wrong(&[]), wrong(&["--first"])], [2, 1]);
}

#[test]
#[ignore = "needs opt-22"]
fn a_run_line_gives_the_tool_and_the_passes() {
    let test = format!(
        "; RUN: opt -passes=instcombine -S < %s | FileCheck %s\n{}",
        read("tests/compilers/loop.ll")
    );
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    fs::write(&file, test).unwrap();
    let file = file.path().to_str().unwrap();
    assert_eq!(
        steps(&[file, "--run-line=1", "--opt=opt-22"]),
        steps(&[file, "--opt=opt-22", "--passes=instcombine"])
    );
    assert!(passwalk(&["trace", file]).stderr.contains("--run-line"));
}

#[test]
fn a_run_line_starts_no_other_program() {
    let test = format!("; RUN: touch %t\n{}", read("tests/compilers/loop.ll"));
    let said = passwalk_on(test, &["trace", "-", "--run-line=1"]).refused();
    assert!(said.contains("RUN"), "{said}");
}

#[test]
#[cfg(unix)]
fn a_program_that_prints_no_dumps_is_no_opt() {
    let silent = on_path("true").display().to_string();
    let said = passwalk(&["trace", "tests/compilers/loop.ll", "--opt", &silent]).refused();
    assert!(said.contains("true"), "{said}");
}

#[test]
fn a_check_with_no_answer_exits_with_3() {
    let said = passwalk(&["check", "tests/logs/llc-22.log", "--solver=none"]).exits(3);
    assert!(said.contains("0 proved"), "{said}");
}

#[test]
fn run_writes_no_part_of_a_module_for_a_saved_walk_of_real_llvm() {
    let said = passwalk(&["run", "tests/walks/1-llvm.walk"]).refused();
    assert!(said.contains("saved walk"), "{said}");
}

#[test]
#[ignore = "needs opt-22"]
fn a_log_of_diffs_is_refused() {
    let function = "define i32 @f(i32 %x) {\n  %y = add i32 %x, 0\n  ret i32 %y\n}\n";
    for form in ["-print-changed=diff", "-print-changed=cdiff"] {
        let log =
            tool("opt-22", &["-passes=instcombine", form, "-disable-output"], function).stderr;
        assert!(passwalk_on(log, &["trace", "-"]).refused().contains("not =diff"));
    }
}

#[test]
fn a_source_file_with_no_code_is_not_cleared() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("small.rs");
    fs::write(&file, "pub fn double(x: u8) -> u8 { x.wrapping_mul(2) }\n").unwrap();
    let ran = passwalk(&["check", file.to_str().unwrap(), "--cflags=-O"]);
    assert_eq!(ran.status, Some(2));
    assert!(ran.stderr.contains("#[inline(never)]"), "{}", ran.stderr);
}
