//! A large module is judged in pieces, which have to give the steps of the real compile.

use std::os::unix::fs::PermissionsExt;
use std::{fs, iter};

use serde_json::Value;

use crate::common::{passwalk_on, read, tool};
use crate::lua::lua_source;

/// What the front end makes of one of Lua's files, with `more` after it.
fn module(file: &str, more: &str) -> String {
    let path = lua_source().join(file);
    let flags = "-O2 -S -emit-llvm -fno-discard-value-names -Xclang -disable-llvm-passes -o -";
    let args = Vec::from_iter(flags.split(' ').chain([path.to_str().unwrap()]));
    tool("clang-22", &args, "").ok() + more
}

fn step_count(module: &str, walk: &[&str]) -> usize {
    passwalk_on(module, &[&["trace", "-", "--format=json"], walk].concat()).ok().lines().count()
}

/// The report under `program`, which is given as `option`, and the size of each input that it dumped.
fn check(module: &str, option: &str, program: &str, more: &[&str]) -> (Value, Vec<usize>) {
    let folder = tempfile::tempdir().unwrap();
    let (wrapper, log) = (folder.path().join(program), folder.path().join("sizes"));
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *-print-changed*) input=$(cat); echo ${{#input}} >>'{}'\n\
         printf '%s' \"$input\" | {program} \"$@\";; *) exec {program} \"$@\";; esac\n",
        log.display()
    );
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let args = ["check", "-", "--format=json", "--solver=none", option, wrapper.to_str().unwrap()];
    let ran = passwalk_on(module, &[&args, more].concat());
    let sizes = read(log).lines().map(|it| it.parse().unwrap()).collect();
    (serde_json::from_str(&ran.stdout).expect(&ran.stderr), sizes)
}

#[test]
#[ignore = "needs clang-22 and opt-22"]
fn the_optimizers_pieces_have_the_real_steps_and_the_real_fault() {
    let module = module("lfunc.c", &read("tests/miscompiles/vector-reduce-odd-lanes.ll"));
    let padded = module + &"; This makes the module large, and gives no work.\n".repeat(1000);
    let (report, sizes) = check(&padded, "--opt", "opt-22", &[]);
    assert!(sizes.iter().any(|&it| 2 * it < padded.len()), "{sizes:?}");
    assert_eq!(report["steps"], step_count(&padded, &["--opt=opt-22"]));
    assert_eq!(
        (&report["verdicts"]["wrong"], &report["verdicts"]["invalid"]),
        (&1.into(), &0.into())
    );
    let (alone, _) = check(&padded, "--opt", "opt-22", &["--function=fold_three"]);
    assert_eq!(report["first_bad"], alone["first_bad"]);
}

#[test]
#[ignore = "needs opt-22"]
fn a_piece_has_the_large_callee_that_the_real_compile_inlines() {
    let call = |number| format!("  %{}{number} = call i32 @next()\n", "long".repeat(100));
    let callee = format!(
        "declare i32 @next()\ndefine void @large(i1 %all) {{\n  br i1 %all, label %work, label %end\n\
         work:\n{}  br label %end\nend:\n  ret void\n}}\n",
        String::from_iter((0..300).map(call))
    );
    let filler = |number| format!("define void @f{number}() {{\n  ret void\n}}\n");
    let caller = "define void @caller() {\n  call void @large(i1 false)\n  ret void\n}\n\
                  @other_use = global ptr @large\n";
    let padding = "; Only the whole module has this line.\n".repeat(1000);
    let module = callee + &String::from_iter((0..30).map(filler)) + caller + &padding;
    let (report, sizes) = check(&module, "--opt", "opt-22", &[]);
    assert!(sizes.iter().all(|&it| it + padding.len() / 2 < module.len()), "{sizes:?}");
    assert_eq!(report["steps"], step_count(&module, &["--opt=opt-22"]));
    assert_eq!(report["first_bad"], Value::Null);
}

#[test]
#[ignore = "needs llc-22 and lld"]
fn the_code_generators_pieces_have_the_real_steps() {
    let filler = |number| {
        let sums = (0..60).map(|it| format!("  %{}{} = add i32 %x, %x\n", "unused".repeat(40), it));
        format!("define i32 @f{number}(i32 %x) {{\n{}  ret i32 %x\n}}\n", String::from_iter(sums))
    };
    let module = read("tests/back-end/two-loops.ll") + &String::from_iter((0..9).map(filler));
    let (report, sizes) = check(&module, "--llc", "llc-22", &[]);
    assert!(sizes.len() > 2 && sizes.iter().all(|&it| 3 * it < module.len()), "{sizes:?}");
    assert_eq!(report["steps"], step_count(&module, &["--llc=llc-22"]));
    assert_eq!(report["first_bad"], Value::Null);
    assert_eq!(report["verdicts"]["unknown"], 0, "{}", report["unjudged"]);
}

#[test]
#[ignore = "needs opt-22"]
fn inlining_is_a_step_of_each_function_in_a_large_cycle() {
    let member = |number: usize| {
        format!(
            "define i32 @f{number}(i32 %x) noinline {{\n  %y = call i32 @next(i32 %x)\n  \
             %z = call i32 @f{}(i32 %y)\n  ret i32 %z\n}}\n",
            (number + 1) % 14
        )
    };
    let next = "define i32 @next(i32 %x) {\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n".to_owned();
    let module = String::from_iter(iter::once(next).chain((0..14).map(member)));
    for function in (0..14).map(|it| format!("f{it}")) {
        let args = ["trace", "-", "--opt=opt-22", "--passes=inline", "--function", &function];
        let trace = passwalk_on(&*module, &args).ok();
        assert!(trace.starts_with(&format!("{function}:1  inline")), "{trace}");
    }
}
