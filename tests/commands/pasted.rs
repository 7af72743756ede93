//! Functions without their module, as from a dump or from Compiler Explorer.

use crate::common::*;

const BARE: &str = "tests/ir-pasted/bare.ll";
const EXPLORER: &str = "tests/ir-pasted/explorer.ll";
const MACHINE: &str = "tests/ir-pasted/machine.txt";

#[test]
fn they_open_with_a_note_and_what_they_become_opens_too() {
    for file in [BARE, EXPLORER, MACHINE] {
        let ran = passwalk(&["run", file]);
        let (note, module) = (ran.stderr.clone(), ran.ok());
        expect_beside(file, &(note + &module));
        assert_eq!(passwalk_on(&*module, &["run", "-", "--passes=none"]).ok(), module);
        passwalk(&["check", file, "--solver=none"]).ok();
    }
}

#[test]
fn a_banner_above_one_makes_no_difference() {
    let banner = "*** IR Dump After SROAPass on f ***\n";
    for above in [banner.into(), format!("; {banner}")] {
        let steps = passwalk_on(above + &read(BARE), &["trace", "-"]).ok();
        assert_eq!(steps, passwalk(&["trace", BARE]).ok());
    }
    let (text, steps) = (read(MACHINE), passwalk(&["trace", MACHINE]).ok());
    let from = |start| passwalk_on(&text[text.find(start).unwrap()..], &["trace", "-"]).ok();
    assert_eq!(from("# Machine code"), steps);
    assert_eq!(from("bb.0"), steps.replace("f:1", "pasted:1"));
}

#[test]
fn what_cannot_be_supplied_is_an_error() {
    let member = "define i8 @f(%pair %p) {\n  %a = extractvalue %pair %p, 0\n  ret i8 %a\n}";
    assert!(passwalk_on(member, &["run", "-"]).refused().contains("`%pair = type …`"));
    let in_a_module = format!("target triple = \"x86_64\"\n{}", read(BARE));
    assert!(passwalk_on(in_a_module, &["run", "-"]).refused().contains("does not define"));
}

#[test]
#[ignore = "needs opt-22"]
fn llvm_accepts_what_they_become() {
    let with_struct = format!("%\"struct.shapes::Box\" = type {{ i32, i32 }}\n{}", read(EXPLORER));
    for text in [read(BARE), with_struct] {
        tool("opt-22", &["-disable-output"], passwalk_on(text, &["run", "-"]).ok()).ok();
    }
}
