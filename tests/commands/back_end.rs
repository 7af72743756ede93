//! Verdicts on real code generators, from runs of their object code.

use serde_json::Value;

use crate::common::{command, files, header, passwalk, passwalk_on};

const TRIPLES: [&str; 3] = ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"];
const CONVENTIONS: &str = "tests/back-end/conventions.ll";
/// It calls an intrinsic of its target, which the interpreter does not know.
const OUT_OF_REACH: &str = "a64-load-passes-lane-store.ll";

fn check(file: &str, llc: &str, flags: &str) -> Value {
    let args = ["check", file, "--format=json", "--llc", llc, "--"];
    let ran = passwalk(&Vec::from_iter(args.into_iter().chain(flags.split_whitespace())));
    serde_json::from_str(&ran.stdout).expect(&ran.stderr)
}

/// The report on `tests/back-end/planted.ll`, when `pass` also makes the edits of a sed `script`.
fn with_fault(triple: &str, pass: &str, script: &str) -> Value {
    let mut command = command(env!("CARGO_BIN_EXE_passwalk"));
    command.envs([("TRIPLE", triple), ("FAULTY_PASS", pass), ("FAULT", script)]);
    command.args(["check", "tests/back-end/planted.ll", "--format=json"]);
    command.args(["--llc=tests/back-end/faulty-llc", "--", "-mtriple", triple]);
    serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
}

fn reasons(report: &Value) -> String {
    report["unjudged"].to_string()
}

#[test]
#[ignore = "needs llc 14, 16, 19 and 22, lld and qemu-user"]
fn real_miscompiles_are_found_and_their_passes_blamed() {
    let mut blamed_first = 0;
    for file in files("tests/back-end/miscompiles", "ll") {
        let (flags, guilty) = (header(&file, "FLAGS"), header(&file, "GUILTY"));
        let report = check(&file, &header(&file, "LLC"), &flags);
        if file.ends_with(OUT_OF_REACH) {
            assert_eq!(report["verdicts"]["tested"], 0, "{report}");
            continue;
        }
        let suspects = report["first_bad"]["suspects"].as_array().expect(&file);
        assert!(
            suspects.len() <= 5 && suspects.contains(&guilty.as_str().into()),
            "{file}: {suspects:?}"
        );
        blamed_first += usize::from(suspects[0] == *guilty);
    }
    assert!(blamed_first >= 19, "{blamed_first}");
}

#[test]
#[ignore = "needs llc 16 and 19, lld and qemu-user"]
fn a_release_with_the_fix_raises_no_alarm() {
    for file in files("tests/back-end/miscompiles", "ll") {
        let fixed = header(&file, "FIXED-IN");
        if fixed != "none" {
            assert_eq!(
                check(&file, &fixed, &header(&file, "FLAGS"))["first_bad"],
                Value::Null,
                "{file}"
            );
        }
    }
}

#[test]
#[ignore = "needs llc-22, lld and qemu-user"]
fn every_way_of_passing_a_value_is_run() {
    let riscv = "-mtriple=riscv64-linux-gnu -mattr=+m,+d -target-abi=lp64d";
    let aarch64 = "-mtriple=aarch64-linux-gnu";
    for flags in ["-mtriple=x86_64-linux-gnu", aarch64, &format!("{aarch64} -global-isel"), riscv] {
        let report = check(CONVENTIONS, "llc-22", flags);
        assert_eq!(report["first_bad"], Value::Null, "{flags}");
        let unjudged = report["unjudged"].as_array().unwrap();
        let was_run = |it: &Value| {
            ["reaches the change", "the solver"]
                .iter()
                .any(|part| it["reason"].as_str().unwrap().contains(part))
        };
        assert!(unjudged.iter().all(was_run), "{flags}: {}", reasons(&report));
        assert!(report["verdicts"]["tested"].as_u64() > Some(30), "{flags}: {report}");
    }
}

#[test]
#[ignore = "needs llc-22, lld and qemu-user"]
fn a_planted_fault_is_found_on_each_target() {
    let edits = ["s/XOR64rr/OR64rr/", "s/EORXrr/ORRXrr/", "s/ XOR / OR /"];
    for (triple, edit) in TRIPLES.into_iter().zip(edits) {
        let bad = &with_fault(triple, "finalize-isel", edit)["first_bad"];
        assert_eq!(
            (&bad["verdict"], &bad["kind"]),
            (&"wrong".into(), &"memory".into()),
            "{triple}"
        );
    }
}

#[test]
#[ignore = "needs llc-22, lld and qemu-user"]
fn the_code_is_held_to_its_calls_and_its_convention() {
    let after =
        |edit| with_fault(TRIPLES[2], "prologepilog", edit)["first_bad"]["after"].to_string();
    assert!(after("/PseudoCALL/d").contains("returns"));
    assert!(after("/PseudoCALL/i\\    $x10 = ADDI $x10, 1").contains("as argument 1"));
    assert!(after("/PseudoRET/i\\    $x27 = ADDI $x0, 1").contains("callee-saved register s11"));
    assert!(after("/PseudoRET/i\\    $x2 = ADDI $x2, 16").contains("stack pointer by +16"));
    assert!(after("/PseudoCALL/i\\    SD $x0, $x0, 0").contains("SIGSEGV"));
    assert!(after("/PseudoCALL/i\\    $x0 = JAL 0").contains("does not end"));
}

#[test]
#[ignore = "needs llc-22, lld and qemu-user"]
fn the_code_cannot_call_the_system() {
    let folder = tempfile::tempdir().unwrap();
    let made = folder.path().join("made");
    // Each would make the folder, in a `memset` that the interpreter never sees.
    let prologues = [
        "lea made(%rip), %rdi; mov $83, %eax; syscall",
        "mov x0, -100; adr x1, made; mov x8, 34; svc 0",
        "li a0, -100; lla a1, made; li a7, 34; ecall",
    ];
    for (triple, code) in TRIPLES.into_iter().zip(prologues) {
        let module = format!(
            "module asm \".text; .globl memset; memset: {code}; ret; made: .asciz \\22{}\\22; .balign 4\"
            declare void @llvm.memset.p0.i8(ptr, i8, i8, i1)
            define void @f(ptr %p, i8 %n) {{
              call void @llvm.memset.p0.i8(ptr %p, i8 0, i8 %n, i1 false)
              ret void
            }}",
            made.display()
        );
        let ran = passwalk_on(module, &["check", "-", "--llc=llc-22", "--", "-mtriple", triple]);
        let said = ran.faultless();
        assert!(said.contains("system call") && said.contains(" 0 tested"), "{triple}: {said}");
        assert!(!made.exists(), "{triple}");
    }
}

#[test]
#[ignore = "needs llc-22 and lld"]
fn what_cannot_be_run_is_unknown_and_says_what_it_needs() {
    let folder = tempfile::tempdir().unwrap();
    for tool in ["llc-22", "lld-22"] {
        std::os::unix::fs::symlink(which::which(tool).unwrap(), folder.path().join(tool)).unwrap();
    }
    let mut without_emulator = command(env!("CARGO_BIN_EXE_passwalk"));
    without_emulator.env("PATH", folder.path());
    without_emulator.args([
        "check",
        "tests/back-end/planted.ll",
        "--llc=llc-22",
        "--",
        "-mtriple",
        TRIPLES[2],
    ]);
    let output = without_emulator.output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stdout).contains("install `qemu-user`"));

    let report = check("tests/back-end/planted.ll", "llc-22", "-mtriple=powerpc64le-linux-gnu");
    assert!(reasons(&report).contains("only for Linux on x86-64"), "{report}");
}

#[test]
#[ignore = "needs llc-22, lld and qemu-user"]
fn skipping_the_pass_that_trusts_a_false_flag_cures_the_code() {
    let file = "tests/back-end/miscompiles/a64-gisel-cse-keeps-nsw.ll";
    let step = check(file, "llc-22", "-O2 -global-isel")["first_bad"]["step"].to_string();
    let skip = format!("--skip=gap:{step}");
    passwalk(&["check", file, "--llc=llc-22", &skip, "--", "-O2", "-global-isel"]).ok();
}

#[test]
#[ignore = "needs llc-22"]
fn a_pass_on_the_whole_module_is_no_step_of_machine_code() {
    let steps =
        passwalk(&["trace", CONVENTIONS, "--llc=llc-22", "--", "-mtriple", TRIPLES[2]]).ok();
    assert!(steps.contains("riscv-isel") && !steps.contains("machine-outliner"), "{steps}");
}

#[test]
#[ignore = "needs llc-16 and llc-22"]
fn each_step_of_a_loop_pass_has_the_code_of_its_own_loop() {
    for llc in ["--llc=llc-16", "--llc=llc-22"] {
        let reduced_loops = |step| {
            let args = ["run", "tests/back-end/two-loops.ll", llc, "--stop-after", step];
            let module = passwalk(&args).ok();
            2 - module.matches(" x i32], ptr").count()
        };
        assert_eq!(["fill:1", "fill:2"].map(reduced_loops), [1, 2], "{llc}");
    }
}
