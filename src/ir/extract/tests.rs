use std::process::Command;

use super::*;

const INPUT: &str = include_str!("../../../tests/extract/entities.ll");

fn extract_one(module: &Module, name: &str, callees: Callees) -> String {
    extract(module, &[canonical(name)], callees, &[])
}

#[test]
fn an_extract_has_what_its_function_needs_and_nothing_else() {
    let module = Module::parse(INPUT.into()).unwrap();
    let declared = extract_one(&module, "chosen", Callees::Declared);
    let defined = extract_one(&module, "chosen", Callees::Defined);
    for text in [&declared, &defined] {
        assert!(!text.contains("unrelated"), "{text}");
        Module::parse(text[..].into()).unwrap();
    }
    assert!(
        declared.contains("declare dso_local fastcc i32 @callee(%pair, ptr byval(%pair)) #1\n")
    );
    assert!(declared.contains("declare void @other_name()\n"));
    assert!(!declared.contains("indirect") && defined.contains("@indirect = "));
    assert!(declared.contains("!annotations = !{!20}"));
}

#[test]
fn other_code_brings_what_it_names() {
    let module = Module::parse(INPUT.into()).unwrap();
    let text = extract(&module, &[], Callees::Declared, &["load i8, ptr @\"indirect\""]);
    assert!(text.contains("@indirect = ") && !text.contains("@chosen"), "{text}");
}

#[test]
#[ignore = "needs clang-22, opt-16 and opt-22"]
fn llvm_accepts_the_extract_of_every_function() {
    let flags = "-S -emit-llvm -O1 -g -fno-inline -o - tests/extract/classes.cpp";
    let compiled = Command::new("clang-22").args(flags.split(' ')).output().unwrap();
    let compiled = String::from_utf8(compiled.stdout).unwrap();
    for (input, opt) in [(INPUT, "opt-16"), (INPUT, "opt-22"), (&compiled, "opt-22")] {
        let module = Module::parse(input.into()).unwrap();
        assert!(module.functions.len() > 4);
        for function in &module.functions {
            for callees in [Callees::Declared, Callees::Defined] {
                let text = extract(&module, &[function.header().name], callees, &[]);
                let file = tempfile::NamedTempFile::new().unwrap();
                std::fs::write(&file, &text).unwrap();
                let ran = Command::new(opt).arg("-disable-output").arg(file.path()).output();
                let ran = ran.unwrap();
                // Broken debug information is only a warning.
                let said = String::from_utf8_lossy(&ran.stderr);
                assert!(ran.status.success() && said.is_empty(), "{opt}: {said}\n{text}");
            }
        }
    }
}
