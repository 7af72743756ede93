//! Random C programs, each of which prints a checksum of all that it computed.
//! `CSMITH_PROGRAMS` sets how many.

use std::path::Path;

use crate::common::*;

/// The programs that end within a moment, as IR after opt's `passes`, each with its seed and what
/// it prints.
fn programs(folder: &Path, passes: &str) -> impl Iterator<Item = (u32, String, String)> {
    let count = std::env::var("CSMITH_PROGRAMS").map_or(10, |count| count.parse().unwrap());
    let program = move |seed: u32| {
        // Csmith takes the address of packed fields, and then accesses them misaligned.
        let options = ["--seed", &seed.to_string(), "--no-packed-struct"];
        let generated =
            assert_cmd::Command::new("csmith").args(options).current_dir(folder).unwrap();
        let flags =
            "-w -I/usr/include/csmith -O1 -Xclang -disable-llvm-passes -S -emit-llvm -xc - -o -";
        let raw = tool("clang-22", &flags.split(' ').collect::<Vec<_>>(), generated.stdout).ok();
        let ir = tool("opt-22", &["-S", "-passes", passes], raw).ok();
        native_output(folder, &ir, "1").map(|output| (seed, ir, output))
    };
    (1..).filter_map(program).take(count)
}

/// `None` if the program takes longer than `seconds`.
fn native_output(folder: &Path, ir: &str, seconds: &str) -> Option<String> {
    let program = folder.join("program").display().to_string();
    tool("clang-22", &["-w", "-xir", "-", "-o", &program], ir).ok();
    let ran = tool("timeout", &[seconds, &program], "");
    (ran.status != Some(124)).then(|| ran.ok())
}

#[test]
#[ignore = "needs csmith, clang-22 and opt-22"]
fn exec_prints_the_native_checksum() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, ir, checksum) in programs(folder.path(), "sroa") {
        let printed = passwalk_on(ir, &["exec", "-", "--function=main"]).ok();
        assert_eq!(printed, format!("{checksum}i32 0\n"), "seed {seed}");
    }
}

fn assert_checksums_are_kept(prepared_by: &str, passes: &str) {
    let folder = tempfile::tempdir().unwrap();
    for (seed, ir, checksum) in programs(folder.path(), prepared_by) {
        let output = passwalk_on(ir, &["run", "-", "--passes", passes]).ok();
        assert_eq!(native_output(folder.path(), &output, "10"), Some(checksum), "seed {seed}");
    }
}

#[test]
#[ignore = "needs csmith, clang-22 and opt-22"]
fn instcombine_keeps_the_checksum() {
    assert_checksums_are_kept("sroa", "instcombine");
}

#[test]
#[ignore = "needs csmith, clang-22 and opt-22"]
fn classic_keeps_the_checksum() {
    assert_checksums_are_kept("verify", "classic");
}

#[test]
#[ignore = "needs csmith, clang-22 and opt-22"]
fn course_keeps_the_checksum() {
    assert_checksums_are_kept("verify", "course");
}
