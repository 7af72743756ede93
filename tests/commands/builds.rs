//! `bisect --build` on small projects.
#![cfg(target_os = "linux")]

use std::fs;

use serde_json::{Value, json};

use crate::common::*;
use crate::hunt::Folder;

/// Leaves IR, in which a test can see whether a file was optimized.
const BUILD_IR: &str = "for f in main sum; do clang-22 -O1 -S -emit-llvm $f.c -o $f.ll; done";

pub fn project() -> Folder {
    let folder = Folder::new();
    for entry in fs::read_dir("tests/project").unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    folder
}

/// The script gets passwalk as `$0`, and the words as `$@`.
pub fn shell(folder: &Folder, script: &str, words: &[&str]) -> Ran {
    let place = folder.path("");
    let script = format!("cd {place}; export XDG_STATE_HOME={place}/state; {script}");
    tool("sh", &[&["-c", &script, env!("CARGO_BIN_EXE_passwalk")], words].concat(), "")
}

fn bisect(folder: &Folder, build: &str, test: &str, more: &[&str]) -> Ran {
    // A test that runs in the background starts with Ctrl-C ignored.
    let script = "echo $$ > pid; exec env --default-signal=INT \"$0\" bisect --format=json \"$@\"";
    shell(folder, script, &[&["--build", build, "--test", test], more].concat())
}

#[track_caller]
fn assert_blames(ran: Ran, expected: [&str; 3]) -> Value {
    let found: Value = serde_json::from_str(&ran.ok()).unwrap();
    assert_eq!(["file", "function", "pass"].map(|it| &found["first_bad"][it]), expected);
    found
}

#[test]
#[ignore = "needs clang-22 and make"]
fn a_parallel_make_leads_to_the_file_and_each_probe_compiles_only_that() {
    let folder = project();
    let build =
        "make clean; make -j3 CC=$(command -v clang-22) CFLAGS='-O2 -fproc-stat-report=runs'";
    let plain = shell(&folder, &format!("({build}) >&2; rm runs; cksum *.o frames"), &[]).ok();
    let ran = bisect(&folder, build, "make check", &[]);
    assert!(ran.stderr.contains("3 of 3 files are left"), "{}", ran.stderr);
    let found = assert_blames(ran, ["mask.c", "unmask", "loop-vectorize"]);
    assert_eq!(found["first_bad"]["verdict"], "wrong");
    assert_eq!(shell(&folder, "cksum *.o frames", &[]).ok(), plain);
    // Without passes, with them, and for the user.
    assert_eq!(read(folder.path("runs")).matches("sum.o").count(), 3);
}

#[test]
#[ignore = "needs clang-22, lld-22, cmake and ninja"]
fn a_fault_under_thin_lto_is_traced_to_its_source_in_a_configured_project() {
    let folder = project();
    let configure =
        "CC=clang-22 CFLAGS='-O2 -flto=thin' LDFLAGS=-fuse-ld=lld cmake -B out -G Ninja";
    shell(&folder, configure, &[]).ok();
    let ran = bisect(&folder, "cmake --build out --clean-first", "out/frames", &[]);
    assert_blames(ran, ["mask.c", "unmask", "loop-vectorize"]);
}

#[test]
#[ignore = "builds a workspace many times"]
fn a_cargo_dependency_is_bisected_without_its_users_noticing() {
    let folder = Folder::new();
    for (name, needs, file, code) in [
        ("app", "middle", "main", "fn main() { std::process::exit(middle::twice(0)) }"),
        (
            "middle",
            "leaf",
            "lib",
            "#[inline(never)] pub fn twice(x: i32) -> i32 { leaf::outer(x) }",
        ),
        (
            "leaf",
            "",
            "lib",
            "#[inline(never)] #[no_mangle] pub fn outer(x: i32) -> i32 { inner_one(x) }\n\
                             fn inner_one(x: i32) -> i32 { (0..x).fold(0, |a, b| a ^ (b * 3)) }",
        ),
    ] {
        fs::create_dir_all(folder.path(&format!("{name}/src"))).unwrap();
        folder.file(&format!("{name}/src/{file}.rs"), code);
        let needs =
            if needs.is_empty() { "".into() } else { format!("{needs}.path = '../{needs}'") };
        let manifest =
            format!("package = {{ name = '{name}', edition = '2021' }}\n[dependencies]\n{needs}");
        folder.file(&format!("{name}/Cargo.toml"), &manifest);
    }
    folder.file("Cargo.toml", "workspace = { members = ['app'], resolver = '2' }");
    let build = "rm -rf out; cargo build --offline --release --target-dir out";
    let ran = bisect(&folder, build, "grep -q inner_one out/release/app", &[]);
    let found: Value = serde_json::from_str(&ran.ok()).unwrap();
    assert_eq!(["file", "pass"].map(|it| &found["first_bad"][it]), ["leaf/src/lib.rs", "inline"]);
}

#[test]
#[ignore = "needs clang-22"]
fn a_fault_of_two_files_names_both_and_a_search_goes_on_after_an_interrupt() {
    let folder = project();
    let test = "echo >> tests; [ $(wc -l < tests) = 9 ] && kill -INT $(cat pid) && sleep 9
                grep -q alloca main.ll || grep -q alloca sum.ll";
    assert_eq!(bisect(&folder, BUILD_IR, test, &[]).status, Some(130));
    assert!(
        !read(folder.path("main.ll")).contains("alloca")
            && !read(folder.path("sum.ll")).contains("alloca")
    );
    let ran = bisect(&folder, BUILD_IR, test, &["-o", "report"]);
    assert!(ran.stderr.contains("with the 2 answers that it had"), "{}", ran.stderr);
    let found = assert_blames(ran, ["main.c", "main", "sroa"]);
    assert_eq!(found["also_needs"], json!(["sum.c"]));
    assert_eq!(found["tests"], read(folder.path("tests")).lines().count() - 9);
    assert!(read(folder.path("report/report.md")).contains("It may only expose a fault"));
    assert!(read(folder.path("report/before.ll")).contains("alloca"));
}

#[test]
#[ignore = "needs clang-22"]
fn no_pass_is_blamed_without_a_test_that_tells_the_ends_apart() {
    let folder = project();
    for (build, test, expected) in [
        (BUILD_IR, "rm coin || ! touch coin", "the test is flaky"),
        (BUILD_IR, "false", "even with no optional pass"),
        (BUILD_IR, "true", "nothing to bisect"),
        ("clang-22 -c sum.c", "true", "no clang or rustc that optimizes"),
        ("echo broken >&2; false", "true", "the build fails (exit status: 1):\nbroken"),
    ] {
        let said = bisect(&folder, build, test, &[]).refused();
        assert!(said.contains(expected), "{test}: {said}");
    }
}
