//! `check`, `bisect` and `reduce` on real LLVM, and on wrappers that make it misbehave.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::*;

pub const PROGRAM: &str = "@seed = global i32 80

define i32 @scale(i32 %x) noinline {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %same = load i32, ptr %slot
  %more = udiv i32 %same, 8
  %kept = sub i32 %more, 1
  ret i32 %kept
}

define i32 @main() {
  %x = load volatile i32, ptr @seed
  %y = call i32 @scale(i32 %x)
  ret i32 %y
}
";

/// Once instcombine has made a shift of the quotient, it is by one bit too many.
const PLANT: &str = "sed 's/lshr i32 %x, 3/lshr i32 %x, 4/'";

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn file(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub fn script(&self, name: &str, body: &str) -> String {
        // Another test's child could inherit a file that this process has open, and make it busy.
        let text = format!("#!/bin/sh\n{body}\n");
        tool("tee", &[&self.path(name)], text).ok();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(name)
    }
}

#[track_caller]
fn first_bad(input: &str, args: &[&str]) -> Value {
    let ran = passwalk_on(input, &[&["check", "--format=json"], args].concat());
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    assert_eq!(ran.status, Some(status_of(&report)), "{}", ran.stderr);
    report["first_bad"].clone()
}

#[test]
#[ignore = "needs opt 14, 16, 19 and 22, and z3"]
fn check_names_the_guilty_pass_of_each_real_miscompile() {
    for file in files("tests/miscompiles", "ll") {
        let [opt, passes, guilty] = ["OPT", "PASSES", "GUILTY"].map(|key| header(&file, key));
        let bad = first_bad("", &[&file, "--opt", &opt, "--passes", &passes]);
        assert_eq!((&bad["pass"], &bad["verdict"]), (&json!(guilty), &json!("wrong")), "{file}");
        assert_eq!(bad["visit"].is_u64(), opt == "opt-22" && guilty == "instcombine", "{file}");
    }
}

#[test]
#[ignore = "needs opt 16 and 22, and z3"]
fn a_reduced_module_still_goes_wrong_under_the_stock_tool() {
    for name in ["licm-samesign", "select-rem-ub"] {
        let (file, folder) = (format!("tests/miscompiles/{name}.ll"), Folder::new());
        let [opt, passes] = ["OPT", "PASSES"].map(|key| header(&file, key));
        let args = ["reduce", &file, "--opt", &opt, "--passes", &passes, "-o", &folder.path("")];
        passwalk(&args).ok();
        let reduced = folder.path("reduced.ll");
        let code = |file: &str| read(file).lines().filter(|it| it.starts_with("  ")).count();
        assert!(code(&reduced) < code(&file), "{name}");
        let output = tool("sh", &["-c", "cd \"$0\" && sh command.txt", &folder.path("")], "").ok();
        assert_eq!(passwalk_on(output, &["compare", &reduced, "-"]).status, Some(1), "{name}");
        assert_eq!(passwalk(&["compare", &folder.path("pair.ll")]).status, Some(1), "{name}");
        assert!(read(folder.path("report.md")).contains("LLVM version"));
        assert!(passwalk(&args).refused().contains("not an empty folder"));
    }
}

#[test]
#[ignore = "needs opt 16 and 22"]
fn a_planted_transformation_is_found_by_check_and_by_bisect() {
    let folder = Folder::new();
    for opt in ["opt-16", "opt-22"] {
        let in_output = format!("{opt} \"$@\" | {PLANT}");
        let in_dumps_too = format!("{{ {opt} \"$@\" 2>&1 >&3 | {PLANT} >&2; }} 3>&1 | {PLANT}");
        for body in [in_output, in_dumps_too] {
            let wrapper = folder.script("opt", &body);
            let bad = first_bad(PROGRAM, &["-", "--opt", &wrapper]);
            assert_eq!([&bad["function"], &bad["pass"]], ["scale", "instcombine"], "{body}");
            let visit = bad["visit"].as_u64().map(|it| format!(".{it}")).unwrap_or_default();
            let found = passwalk_on(PROGRAM, &["bisect", "-", "--opt", &wrapper]).ok();
            let title = format!("scale:{}{visit}  instcombine  is the first bad", bad["step"]);
            assert!(found.starts_with(&title), "{body}: {title}\n{found}");
            assert!(found.ends_with("gives i32 9\n  after:  @main gives i32 4\n"), "{found}");
        }
        assert_eq!(first_bad(PROGRAM, &["-", "--opt", opt]), Value::Null);
    }
}

#[test]
#[ignore = "needs opt-22"]
fn the_inliner_may_drop_the_body_of_what_it_has_inlined() {
    let program = PROGRAM.replace("i32 @scale(i32 %x) noinline", "linkonce_odr i32 @scale(i32 %x)");
    assert_eq!(first_bad(&program, &["-", "--opt=opt-22"]), Value::Null);
}

#[test]
#[ignore = "needs opt-22"]
fn bisect_obeys_the_status_of_a_test() {
    let folder = Folder::new();
    let bisect = |body: &str| {
        let test = folder.script("test", body);
        passwalk_on(PROGRAM, &["bisect", "-", "--opt=opt-22", "--test", &test])
    };
    assert!(bisect("grep -q alloca \"$1\"").ok().contains("  sroa  is the first bad step"));
    assert!(bisect("true").refused().contains("nothing to bisect"));
    assert!(bisect("false").refused().contains("no pass is to blame"));
    let skipping = "grep -q alloca \"$1\" && exit 0; grep -q lshr \"$1\" || exit 125; exit 1";
    assert!(bisect(skipping).refused().contains("which the test skips"));
}

#[test]
fn bisect_works_on_the_built_in_passes() {
    let test = Folder::new();
    let script = test.script("test", "! grep -q lshr \"$1\"");
    let found = passwalk_on(PROGRAM, &["bisect", "-", "--test", &script]).ok();
    assert!(found.lines().next().unwrap().contains("  instcombine  udiv-"), "{found}");
}

#[test]
fn bisect_blames_no_pass_for_undefined_behaviour_in_the_program() {
    let program = PROGRAM.replace("sub i32 %more, 1", "udiv i32 %more, 0");
    let said = passwalk_on(program, &["bisect", "-"]).refused();
    assert!(said.contains("the program itself has undefined behaviour"), "{said}");
    assert!(said.contains("in @scale: %kept = udiv i32 %more, 0"), "{said}");
}

#[test]
#[ignore = "needs opt-22"]
fn a_pass_that_crashes_is_reported_with_its_input() {
    let bad = first_bad(PROGRAM, &["-", "--opt=opt-22", "--passes=sroa,trigger-crash-function"]);
    assert_eq!([&bad["pass"], &bad["verdict"]], ["trigger-crash-function", "invalid"]);
    let input = bad["input"].as_str().unwrap();
    assert!(input.contains("@scale") && !input.contains("alloca"), "{input}");
}

#[test]
#[ignore = "needs opt-22 and clang-22"]
fn bitcode_and_source_files_are_inputs() {
    let folder = Folder::new();
    let bitcode = folder.path("program.bc");
    tool("opt-22", &["-o", &bitcode], PROGRAM).ok();
    assert!(passwalk(&["run", &bitcode]).ok().contains("lshr i32 %x, 3"));
    let sources = [
        ("f.c", "unsigned f(unsigned x) { return x * 8; }", "-O2"),
        ("f.cpp", "extern \"C\" unsigned f(unsigned x) { return x * 8; }", "-O1"),
    ];
    for (name, text, flags) in sources {
        let file = folder.file(name, text);
        assert!(passwalk(&["run", &file, "--passes=none"]).ok().contains("alloca"), "{name}");
        let traced = passwalk(&["trace", &file, "--cflags", flags]).ok();
        assert!(traced.contains("  sroa") && traced.contains("shl i32 %x, 3"), "{traced}");
    }
    let said = passwalk(&["run", &folder.file("bad.c", "int f( {")]).refused();
    assert!(said.contains("bad.c:1:8: error"), "{said}");
}

#[test]
fn a_rust_file_is_an_input() {
    let folder = Folder::new();
    let file = folder.file("f.rs", "#[no_mangle] pub fn f(x: u32) -> u32 { x / 8 }");
    assert!(passwalk(&["run", &file]).ok().contains("lshr i32 %x, 3"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_tool_that_misbehaves_gets_a_message_and_leaves_nothing() {
    let (folder, temporary) = (Folder::new(), Folder::new());
    let pid_file = folder.path("pid");
    let cases = [
        ("kill -SEGV $$", "failed (signal: 11"),
        ("wait", "did not finish in 3s"),
        ("yes", "wrote more than"),
    ];
    for (body, expected) in cases {
        let opt = folder.script("opt", &format!("sleep 300 & echo $! > {pid_file}\n{body}"));
        let command = [env!("CARGO_BIN_EXE_passwalk"), "check", "-", "--opt", &opt, "--timeout=3"];
        let place = format!("TMPDIR={}", temporary.path(""));
        let said = tool("env", &[&[&*place], &command[..]].concat(), PROGRAM).refused();
        assert!(said.contains(expected), "{body}: {said}");
        assert_eq!(crate::signals::state(read(&pid_file).trim()), 'Z', "{body}");
        assert_eq!(fs::read_dir(temporary.0.path()).unwrap().count(), 0, "{body}");
    }
    let said = passwalk_on(PROGRAM, &["check", "-", "--opt=no-such-opt"]).refused();
    assert!(said.contains("cannot find the program `no-such-opt`"), "{said}");
}
