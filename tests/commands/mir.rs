//! Reading and writing Machine IR.

use crate::common::*;

#[test]
fn without_passes_a_file_comes_back_byte_for_byte() {
    for file in ["tests/riscv", "tests/colossus", "samples"].iter().flat_map(|it| files(it, "mir"))
    {
        for text in [read(&file), read(&file).replace('\n', "\r\n")] {
            assert_eq!(
                passwalk_on(text.clone(), &["run", "-", "--passes=none"]).ok(),
                text,
                "{file}"
            );
        }
    }
}

#[test]
fn a_changed_file_keeps_its_comments_and_line_ends() {
    let (text, run) =
        (read("samples/offsets.mir"), |text: &str| passwalk_on(text, &["run", "-"]).ok());
    expect_beside("tests/riscv/offsets-output", &run(&text));
    assert_eq!(run(&text.replace('\n', "\r\n")), run(&text).replace('\n', "\r\n"));
}

#[test]
fn broken_files_get_located_errors() {
    let text = read("samples/offsets.mir");
    let damage = [
        ("tracksRegLiveness: true", "registers: [ { id: 0"),
        ("name: lookup", "alignment: 4"),
        ("$x0, %bb.2", "$x0, %bb.7"),
        ("bb.2:", "bb.1:"),
        ("  bb.0:\n", ""),
        ("LW %13, 8", "LW %13,"),
        ("LW %13, 8", "LW %13"),
        ("LW %13, 8", "LW 8, %13"),
        ("LW %13, 8", ""),
        ("LW %13, 8", "LW %99, 8"),
        ("LW %13, 8", "LW killed"),
        ("LW %13, 8", "LW %13, 8 :: (load (s32"),
        ("ret i32 0", "ret i32 %nothing"),
    ];
    let errors =
        damage.map(|(old, new)| passwalk_on(text.replace(old, new), &["run", "-"]).refused());
    expect_beside("tests/bad-input/mir", &errors.join("\n"));
}

#[test]
fn what_llc_wrote_may_not_stop_in_the_middle_of_a_function() {
    let head = "---\nname: f\nexposesReturnsTwice: false\n";
    let body = format!("{head}body: |\n  bb.0:\n    $x10 = ADDI $x0, 1\n");
    for (cut, line) in [(head, ":3:1"), (&body, ":6:5")] {
        let message = passwalk_on(cut, &["run", "-"]).refused();
        assert!(message.contains("in the middle of f") && message.contains(line), "{message}");
    }
    for whole in [format!("{body}...\n"), format!("{body}    PseudoRET\n")] {
        assert_eq!(passwalk_on(whole.clone(), &["run", "-", "--passes=none"]).ok(), whole);
    }
}

#[test]
fn the_wrong_kind_of_file_is_told_which_targets_fit() {
    let errors = [
        passwalk(&["run", "samples/strcmp.mir", "--passes=instcombine"]),
        passwalk(&["run", "samples/strcmp.mir", "--target=ppc64"]),
        passwalk(&["run", "samples/strcmp.mir", "--passes=riscv-merge-base-offset"]),
        passwalk(&["run", "samples/algebra.ll", "--passes=colossus-and-elim"]),
        passwalk(&["run", "samples/algebra.ll", "--target=riscv32"]),
        passwalk(&["run", "samples/algebra.ll", "--lower-with=llc"]),
        passwalk(&["run", "samples/algebra.ll", "--target=riscv32", "--lower-with=no-such-llc"]),
    ];
    expect_beside("tests/bad-input/kinds", &errors.map(Ran::refused).concat());
}

#[test]
#[ignore = "needs clang-22, and llc-14 to llc-22"]
fn what_llc_writes_for_other_targets_comes_back_byte_for_byte() {
    let with_debug_info =
        ["-O2", "-g", "-S", "-emit-llvm", "-o", "-", "tests/riscv/debug.c", "-target"];
    for triple in ["x86_64", "aarch64", "powerpc64le"] {
        let debug = tool("clang-22", &[&with_debug_info[..], &[triple]].concat(), "").ok();
        let plain = read("samples/gcd-sum.ll");
        for (llc, ir) in
            [("llc-14", &plain), ("llc-16", &plain), ("llc-19", &plain), ("llc-22", &debug)]
        {
            for pass in ["finalize-isel", "greedy", "prologepilog", "livedebugvalues"] {
                let mir = tool(llc, &["-mtriple", triple, "-stop-after", pass], ir.clone()).ok();
                assert_eq!(
                    passwalk_on(mir.clone(), &["run", "-"]).ok(),
                    mir,
                    "{llc} {triple} {pass}"
                );
            }
        }
    }
}
