//! `riscv-merge-base-offset`.

use crate::common::*;

const PASS: &str = "riscv-merge-base-offset";

#[test]
fn typed_cases_give_their_expected_steps_and_refusals() {
    for file in files("tests/riscv", "mir") {
        let trace = passwalk(&["trace", &file, "--moves"]).ok();
        let is_kept = |line: &&str| !line.starts_with("    passed") && !line.ends_with("  moves");
        expect_beside(&file, &trace.lines().filter(is_kept).collect::<Vec<_>>().join("\n"));
    }
}

#[test]
fn the_release_comes_from_the_parameter_or_else_from_the_files_fields() {
    let text = read("tests/riscv/direct-bounds.mir");
    let steps = |text: &str, parameter: &str| {
        let passes = format!("--passes={PASS}{parameter}");
        passwalk_on(text, &["trace", "-", &passes, "--format=json"]).ok().lines().count()
    };
    let from_19 = text.replace("tracksRegLiveness", "isOutlined: false\ntracksRegLiveness");
    assert!(steps(&text, "<19>") > steps(&text, "<22>"));
    assert_eq!(steps(&text, ""), steps(&text, "<22>"));
    assert_eq!(steps(&from_19, ""), steps(&text, "<19>"));
    assert_eq!(steps(&from_19, "<22>"), steps(&text, "<22>"));
}

/// All but the IR, whose comments say where it was read from.
fn functions(mir: &str) -> &str {
    &mir[mir.find("\nname:").unwrap()..]
}

#[test]
#[ignore = "needs llc-16, llc-19 and llc-22"]
fn compiled_cases_equal_llcs_output() {
    let cases = ["arith", "memory", "refuse", "newer", "miscompile16-tail-call"];
    for (llc, triple) in
        ["llc-16", "llc-19", "llc-22"].iter().flat_map(|it| [(it, "riscv64"), (it, "riscv32")])
    {
        for options in [["-code-model=small", "-mattr=+zba"], ["-code-model=medium", "-mattr=-zba"]]
        {
            for file in cases.map(|case| format!("tests/riscv/{case}.ll")) {
                let extra = [options[0], options[1], "-mattr=+m,+a,+f,+d,+zfh"];
                let ours =
                    [&["run", &file, "--target", triple, "--lower-with", llc, "--"][..], &extra]
                        .concat();
                let theirs =
                    [&["-mtriple", triple, "-stop-after", PASS, "-o", "-", &file][..], &extra]
                        .concat();
                let (ours, theirs) = (passwalk(&ours).written(), tool(llc, &theirs, "").ok());
                assert_eq!(
                    functions(&ours),
                    functions(&theirs),
                    "{file}, {llc}, {triple}, {options:?}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs llc-16, llc-19 and llc-22"]
fn typed_cases_equal_llcs_output_and_pass_its_verifier() {
    for release in ["16", "19", "22"] {
        let llc = |pass: &str, text: String| {
            let options = [
                "-x=mir",
                "-mtriple=riscv64",
                "-mattr=+zba",
                "-verify-machineinstrs",
                "-run-pass",
                pass,
            ];
            tool(&format!("llc-{release}"), &options, text).ok()
        };
        for file in files("tests/riscv", "mir").iter().filter(|file| file.contains("/direct-")) {
            let ours = passwalk(&["run", file, &format!("--passes={PASS}<{release}>")]).written();
            let (ours, theirs) = (llc("none", ours), llc(PASS, read(file)));
            assert_eq!(shape(&ours), shape(&theirs), "{file}, LLVM {release}");
        }
    }
}

/// The instructions, with each virtual register numbered by its first mention in its function.
fn shape(mir: &str) -> Vec<String> {
    let bodies = mir.split("\nbody:").skip(1).filter_map(|rest| rest.split("\n...").next());
    let renumber = |body: &str| {
        let mut seen = indexmap::IndexSet::new();
        let pieces = body.split('%').map(|piece| {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
            format!("%{}{rest}", seen.insert_full(&piece[..piece.len() - rest.len()]).0)
        });
        pieces.collect()
    };
    bodies.map(renumber).collect()
}

#[test]
#[ignore = "needs llc-14"]
fn an_old_llc_lowers_opaque_pointers_too() {
    let args = ["trace", "tests/riscv/arith.ll", "--target=riscv64", "--lower-with=llc-14"];
    assert!(passwalk(&args).ok().contains("fold-addi"));
}
