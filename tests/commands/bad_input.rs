//! Bad input gets one clear error and exit status 2.

use crate::common::*;

/// Each paragraph of the file is one bad module.
fn bad_modules() -> Vec<String> {
    read("tests/bad-input/modules.txt").split("\n\n").map(str::to_owned).collect()
}

#[test]
fn ill_formed_modules_get_located_errors() {
    let errors = bad_modules().into_iter().map(|text| passwalk_on(text, &["run", "-"]).refused());
    expect_beside("tests/bad-input/modules.txt", &errors.collect::<Vec<_>>().join("\n"));
}

#[test]
#[ignore = "needs opt-22"]
fn llvm_rejects_the_same_modules() {
    for text in bad_modules() {
        assert_ne!(tool("opt-22", &["-disable-output"], text.clone()).status, Some(0), "{text}");
    }
}

#[test]
fn unreadable_files_and_unknown_names_are_explained() {
    let sample = "samples/algebra.ll";
    let errors = [
        passwalk(&["run", "missing.ll"]),
        passwalk(&["run", "samples"]),
        passwalk_on(" \n", &["run", "-"]),
        passwalk_on(*b"\x7fELF\x02\0\0", &["run", "-"]),
        passwalk_on(*b"; fine\n; caf\xe9\n", &["run", "-"]),
        passwalk(&["run", sample, "--target=vax"]),
        passwalk(&["run", sample, "--passes=instcombine<fast"]),
        passwalk(&["run", sample, "--passes=ppc-bool-ret-to-int"]),
        passwalk(&["run", sample, "--function=sca"]),
        passwalk(&[sample]),
    ];
    expect_beside("tests/bad-input/usage", &errors.map(Ran::refused).concat());
}

#[test]
fn an_unknown_pass_gets_the_list_of_passes() {
    let listed = passwalk(&["list", "passes"]).ok();
    let names = listed.lines().filter_map(|it| it.split(' ').next()).filter(|it| !it.is_empty());
    let names = names.collect::<Vec<_>>().join(", ");
    assert_eq!(
        passwalk(&["run", "samples/algebra.ll", "--passes=instcombine,vax"]).refused(),
        format!("error: there is no pass `vax`. The passes are: {names}, none\n")
    );
}

#[test]
fn deep_nesting_is_refused() {
    for (open, inside) in [("[1 x ", "i8"), ("", "i8*"), ("{ ", "i8")] {
        let repeated = if open.is_empty() { "*" } else { open }.repeat(100_000);
        let ty = if open.is_empty() { [inside, &repeated] } else { [&repeated, inside] }.concat();
        let message = passwalk_on(format!("@g = external global {ty}"), &["run", "-"]).refused();
        assert!(message.contains("nested more than") && message.len() < 1000, "{message:.1000}");
    }
}

#[test]
fn escape_sequences_in_the_input_do_not_reach_the_terminal() {
    let message = passwalk_on("define \"\x1b[2J\" \x1b[2J", &["run", "-"]).refused();
    assert!(!message.contains('\x1b'), "{message:?}");
}

const BARE: &str = "tests/ir-pasted/bare.ll";

#[test]
fn a_bare_function_opens_with_a_note() {
    let ran = passwalk(&["run", BARE]);
    expect_beside(BARE, &(ran.stderr.clone() + &ran.ok()));
    let with_struct = read(BARE).replace("%v = load i32,", "%v = load %pair,");
    assert!(passwalk_on(with_struct, &["run", "-"]).refused().contains("`%pair = type …`"));
    let in_a_module = format!("target triple = \"x86_64\"\n{}", read(BARE));
    assert!(passwalk_on(in_a_module, &["run", "-"]).refused().contains("does not define"));
}

#[test]
#[ignore = "needs opt-22"]
fn llvm_accepts_what_a_bare_function_becomes() {
    tool("opt-22", &["-disable-output"], passwalk(&["run", BARE]).ok()).ok();
}

#[test]
fn colour_codes_and_lone_returns_are_named() {
    let coloured = read("samples/algebra.ll").replace("define", "\x1b[1mdefine\x1b[0m");
    assert!(passwalk_on(coloured, &["run", "-"]).refused().contains("colour codes"));
    let old_mac = read("samples/strcmp.mir").replace('\n', "\r");
    assert!(passwalk_on(old_mac, &["run", "-"]).refused().contains("CR alone"));
}
