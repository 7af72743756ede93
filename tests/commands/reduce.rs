//! `reduce` and `bisect` on crashes, hangs, llc and the user's own test.
#![cfg(unix)]

use serde_json::Value;

use crate::common::*;
use crate::hunt::{Folder, PROGRAM};

/// The x86 back end cannot select an AArch64 intrinsic.
const FOREIGN: &str = "long foreign(void) __asm__(\"llvm.aarch64.get.fpcr\");
long f(long x) { return x * 3 + foreign(); }\n";

/// What the report's command writes to standard error, and whether it succeeds.
fn run_report(folder: &str) -> Ran {
    tool("sh", &["-c", "cd \"$0\" && sh command.txt", folder], "")
}

#[test]
#[ignore = "needs clang, opt and llc 22"]
fn a_crash_reproducer_is_parsed_and_comes_down_to_one_llc_command() {
    let folder = Folder::new();
    let (source, place) =
        (folder.file("f.c", FOREIGN), format!("-fcrash-diagnostics-dir={}", folder.path("")));
    tool("clang-22", &["--target=x86_64-linux-gnu", "-O2", "-S", "-o-", &place, &source], "");
    let script = files(&folder.path(""), "sh").remove(0);
    let text = read(&script);
    let (comments, command) = text.trim_end().rsplit_once('\n').unwrap();
    let (_, arguments) = command.split_once("\"-cc1\"").unwrap();
    let other = folder.script("other", &format!("touch {}", folder.path("ran")));
    std::fs::write(
        &script,
        format!("{comments}\n{other} -cc1 -load none.so {arguments}\n{other}\n"),
    )
    .unwrap();

    let ran = passwalk(&["bisect", &script, "--format=json"]);
    assert!(ran.stderr.contains("is opened without -load"), "{}", ran.stderr);
    let found: Value = serde_json::from_str(&ran.ok()).unwrap();
    assert_eq!(["function", "pass"].map(|it| &found["first_bad"][it]), ["f", "x86-isel"]);
    let said = passwalk(&["reduce", &script, "-o", &folder.path("report")]).ok();
    assert!(said.contains("\n  llc-22 -O2 "), "{said}");
    assert!(run_report(&folder.path("report")).stderr.contains("Cannot select"));
    assert!(!read(folder.path("report/reduced.ll")).contains("mul"));
    assert!(!std::path::Path::new(&folder.path("ran")).exists());

    let header = folder.file("secret.h", "int secret;");
    std::fs::write(script.replace(".sh", ".c"), format!("#include \"{header}\"\n")).unwrap();
    assert!(passwalk(&["run", &script]).refused().contains("file not found"));
}

#[test]
#[ignore = "needs opt-22 and z3"]
fn a_wrong_step_and_a_later_crash_each_get_a_report() {
    let (folder, file) = (Folder::new(), "tests/miscompiles/extract-sibling-nuw.ll");
    let passes = "--passes=instcombine,trigger-crash-function";
    passwalk(&["reduce", file, "--opt=opt-22", passes, "-o", &folder.path("")]).ok();
    assert!(read(folder.path("report.md")).starts_with("# instcombine miscompiles"));
    assert!(read(folder.path("crash/report.md")).starts_with("# trigger-crash-function fails"));
    assert_ne!(run_report(&folder.path("crash")).status, Some(0));
}

#[test]
#[ignore = "needs opt and llc 22"]
fn what_only_a_test_sees_is_reduced_by_that_test() {
    for (tool, bad, pass) in
        [("--opt=opt-22", "lshr", "instcombine"), ("--llc=llc-22", "decl\\|leal", "x86-isel")]
    {
        let folder = Folder::new();
        let test = folder.script("test", &format!("! grep -q '{bad}' \"$1\""));
        let program = format!("target triple = \"x86_64-linux-gnu\"\n{PROGRAM}");
        let said = passwalk_on(
            program,
            &["reduce", "-", tool, "--test", &test, "-o", &folder.path("out")],
        )
        .ok();
        assert!(said.starts_with(pass), "{said}");
        let output = folder.file("output", &run_report(&folder.path("out")).ok());
        assert_eq!(crate::common::tool(&test, &[&output], "").status, Some(1));
        assert!(!read(folder.path("out/reduced.ll")).contains("@main"));
    }
}

#[test]
#[ignore = "needs opt-22"]
fn a_pass_that_hangs_is_named_and_its_input_reduced() {
    let folder = Folder::new();
    let hangs = "case \"$*\" in *-print-pipeline*|*limit=0*) ;; *dce*) case $m in *udiv*)
        echo 'BISECT: running pass (1) dce on f' >&2; sleep 60;; esac;; esac";
    let opt = folder.script("opt", &format!("m=$(cat)\n{hangs}\necho \"$m\" | opt-22 \"$@\""));
    let program = "define i8 @f(i8 %x) {\n%a = udiv i8 %x, 3\n%b = mul i8 %a, %a\nret i8 %b\n}\n";
    let args =
        ["reduce", "-", "--opt", &opt, "--passes=dce", "--timeout=1", "-o", &folder.path("out")];
    assert!(passwalk_on(program, &args).ok().starts_with("dce still goes wrong on 2 of 3"));
    assert!(read(folder.path("out/report.md")).contains("It does not finish in 1s"));
}
