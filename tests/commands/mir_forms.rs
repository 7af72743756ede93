//! Machine IR as people write it, which is looser than what llc prints.

use crate::common::*;

/// Changes to `tests/mir/plain.mir` that make no difference to llc.
const RESPELLINGS: &[(&str, &str)] = &[
    // The stream of documents.
    ("--- |", "# a comment\n...\n--- |"),
    ("--- |", "%YAML 1.2\n--- |"),
    ("--- |", "---\n...\n--- |2 # the IR"),
    ("--- |", "---\n  |"),
    ("--- |", "|"),
    ("0 }\n...", "0 }\n # a comment\n..."),
    ("...\n---\n", "---\n"),
    ("...\n---\n", "...\n"),
    ("...\n---\n", "... # a comment\n  # another\n---\n---\n"),
    ("$x10\n...\n", "$x10"),
    ("$x10\n...\n", "$x10\n # a comment\n...\n...\n---\n"),
    // YAML.
    ("body: |", "body : |"),
    ("body: |", "\"body\": |+ # a comment"),
    ("body: |", "body:\n  |"),
    ("name: f", "name : 'f'"),
    ("true", "Yes"),
    ("true", "'true'"),
    ("0, class", "0,\nclass"),
    ("gpr }", "gpr,, }# a comment"),
    ("\n  - { id: 0, class: gpr }", " [\n{ id: '0', class: gpr }\n]"),
    // Labels and lists.
    ("bb.0:", "bb.0 :"),
    ("bb.0:\n   ", "bb.0:"),
    ("bb.1:\n   ", "bb.1:"),
    ("successors: %bb.1", "successors :%bb.1 (100)"),
    ("liveins:", "liveins:\n    liveins :"),
    // Space and comments between tokens.
    ("%0:gpr", "%0 : gpr"),
    ("%1:gpr = ADDI %0, ", "%1: gpr=ADDI%0 :gpr ,"),
    ("killed %1", "killed%1"),
    ("ADDI %0", "ADDI /* a, b */ %0 /* ; */"),
    ("    %1:gpr", "    /* a comment\n    of two lines */ %1:gpr"),
    ("target-flags(riscv-lo) @g", "target-flags ( riscv-lo )@g+0"),
    // Commas after the last operand.
    ("8 ::", "8, ::"),
    ("8 :: ", "8,::"),
    ("lo) @g", "lo) @g,"),
    ("implicit $x10", "implicit $x10,"),
    // Names.
    ("ADDI %0", "ADDI %00"),
];

/// Forms that llc reads as something a little different, which the pass has to leave as it is.
const ADDITIONS: &[(&str, &str)] = &[
    ("%2", "%a-b$c"),
    ("implicit $x10", "implicit $x10, implicit _"),
    ("$x10 = COPY %2", "BUNDLE implicit-def $x10, { $x10 = COPY %2\n    }"),
    ("$x10 = COPY %2\n", "BUNDLE implicit-def $x10 {\n    $x10 = COPY %2\n    }"),
];

fn forms(changes: &[(&str, &str)]) -> Vec<String> {
    let plain = read("tests/mir/plain.mir");
    let change = |&(old, new): &(&str, &str)| {
        assert!(plain.contains(old), "{old}");
        plain.replace(old, new)
    };
    changes.iter().map(change).collect()
}

fn respellings() -> Vec<String> {
    let plain = read("tests/mir/plain.mir");
    let (ir, function) = plain.split_once("---\n").unwrap();
    let indented =
        format!("{ir}---\n     {}", function.replace("...\n", "").replace('\n', "\n     "));
    [forms(RESPELLINGS), vec![indented]].concat()
}

fn with_an_undefined_register(tracks_liveness: &str) -> String {
    read("tests/mir/plain.mir")
        .replace("COPY %2", "ADD %2, %7:gpr")
        .replace("true", tracks_liveness)
}

#[test]
fn every_form_comes_back_byte_for_byte_and_takes_the_same_step() {
    for text in [respellings(), forms(ADDITIONS)].concat() {
        assert_eq!(passwalk_on(text.clone(), &["run", "-", "--passes=none"]).ok(), text);
        let output = passwalk_on(text.clone(), &["run", "-"]).ok();
        assert!(output.contains("@g + 8") && !output.contains("ADDI"), "{output}");
        assert_eq!(passwalk_on(output.clone(), &["run", "-"]).ok(), output);
        assert!(passwalk_on(text.clone(), &["check", "-"]).ok().contains("1 tested"), "{text}");
    }
}

#[test]
fn a_file_may_start_with_any_key() {
    let text = "alignment: 4\nname: f\nbody: |\n  bb.0:\n    RET 0\n";
    assert_eq!(passwalk_on(text, &["run", "-"]).ok(), text);
}

#[test]
fn call_sites_are_read_although_they_are_not_yaml() {
    let text = "name: f\ncallSites:\n  - { bb: 0, offset: 0, fwdArgRegs: \n      - { arg: 0, reg: '$edi' } }\nbody: |\n  bb.0:\n    RET 0\n";
    assert_eq!(passwalk_on(text, &["run", "-"]).ok(), text);
}

#[test]
fn a_register_needs_no_definition_unless_liveness_is_tracked() {
    let text = with_an_undefined_register("false");
    assert!(passwalk_on(text.clone(), &["run", "-"]).ok().contains("@g + 8"));
    assert!(passwalk_on(text, &["check", "-"]).ok().contains("1 tested"));
    let refusal = passwalk_on(with_an_undefined_register("true"), &["run", "-"]).refused();
    assert!(refusal.contains("%7 is used but never defined"), "{refusal}");
}

#[test]
fn a_test_that_was_cut_from_llcs_output_need_not_be_closed() {
    let text =
        "# RUN: llc\n---\nname: f\nexposesReturnsTwice: false\nbody: |\n  bb.0:\n    S_ENDPGM 0\n";
    assert_eq!(passwalk_on(text, &["run", "-"]).ok(), text);
}

#[test]
#[ignore = "needs llc-22"]
fn llc_reads_each_form_and_what_we_make_of_it() {
    // llc never ends on a comment that is left open.
    let llc = |text: &str| {
        tool("timeout", &["20", "llc-22", "-run-pass=none", "-x", "mir", "-o", "-"], text)
    };
    let reprinted = |text: &str| llc(text).ok();
    let ours = |text: &str| passwalk_on(text, &["run", "-"]).ok();
    let plain = read("tests/mir/plain.mir");
    let expected = [reprinted(&plain), reprinted(&ours(&plain))];
    for text in respellings() {
        assert_eq!([reprinted(&text), reprinted(&ours(&text))], expected, "{text}");
    }
    for text in [forms(ADDITIONS), vec![with_an_undefined_register("false")]].concat() {
        assert!(reprinted(&ours(&text)).contains("@g + 8"), "{text}");
    }
    assert_ne!(llc(&with_an_undefined_register("true")).status, Some(0));
}
