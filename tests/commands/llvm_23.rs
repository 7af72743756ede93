//! What LLVM 23 writes: reading it, writing it, folding it and judging it.

use crate::common::*;

const FOLDS: &str = "tests/llvm23/folds.ll";

fn instcombine(text: &str) -> String {
    passwalk_on(text, &["run", "-", "--passes=instcombine"]).ok()
}

fn clang_23(args: &[&str], input: &str) -> Ran {
    tool("clang-23", &[&["-w", "-S", "-o", "-"], args].concat(), input)
}

/// The module as LLVM 23 prints it, once it has read and verified it.
fn reprinted(ir: &str) -> String {
    let args =
        ["-xir", "-", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names"];
    clang_23(&[&args[..], &["--target=x86_64-linux-gnu"]].concat(), ir).ok()
}

fn instructions(ir: &str) -> Vec<&str> {
    ir.lines().filter(|line| line.starts_with("  ")).collect()
}

#[test]
fn its_syntax_comes_back_byte_for_byte() {
    let file = "tests/llvm23/syntax.ll";
    assert_eq!(passwalk(&["run", file, "--passes=none"]).ok(), read(file));
}

#[test]
fn its_constructs_are_folded_only_where_that_is_sound() {
    expect_beside(FOLDS, &instcombine(&read(FOLDS)));
    let report = passwalk(&["check", FOLDS, "--solver=none"]).ok();
    assert!(report.contains("0 wrong, 0 invalid, 0 unknown"), "{report}");
}

#[test]
fn a_new_constant_is_spelled_as_the_files_own_release_spells_it() {
    let function = "define double @f() {\n  %r = fdiv double 1.0, 3.0\n  ret double %r\n}\n";
    let (old, new) = ("double 0x3FD5555555555555", "double f0x3FD5555555555555");
    let producer =
        |version| format!("!llvm.ident = !{{!0}}\n!0 = !{{!\"clang version {version}\"}}\n");
    for (elsewhere, expected) in [
        (String::new(), old),
        ("; f0x3C00 and +inf, in a comment".into(), old),
        ("@g = global float 0.5".into(), old),
        (producer("22.1.8"), old),
        // An older opt has printed this one since.
        (producer("23.1.3") + "@g = global float 0x3FB99999A0000000", old),
        (producer("23.1.3"), new),
        ("@g = global float 0.1".into(), new),
        ("define half @g() { ret half +inf }".into(), new),
        ("declare void @g(b8)".into(), new),
        ("declare void @g() denormal_fpenv(dynamic)".into(), new),
    ] {
        let output = instcombine(&format!("{function}{elsewhere}"));
        assert!(output.contains(expected), "{output}");
    }
}

#[test]
fn a_literal_that_its_type_cannot_hold_is_refused() {
    for constant in [
        "float 1.0e39",
        "float 1.0e-46",
        "float f0x3C00",
        "float 0x3FB999999999999A",
        "b8 1.0",
        "i8 +inf",
    ] {
        let refusal = passwalk_on(format!("@g = global {constant}"), &["run", "-"]).refused();
        assert!(refusal.contains("is not a constant of type"), "{refusal}");
    }
}

#[test]
fn its_constructs_are_judged() {
    #[rustfmt::skip]
    let cases = [
        // One poison bit makes a whole number poison, but not the bytes beside it.
        ("b16 @f(b16 %b)", "ret b16 %b",
         "%i = bitcast b16 %b to i16  %r = bitcast i16 %i to b16  ret b16 %r", "wrong"),
        ("b16 @f(i8 %x)",
         "%v = insertelement <2 x i8> poison, i8 %x, i32 0  %r = bitcast <2 x i8> %v to b16  ret b16 %r",
         "ret b16 poison", "wrong"),
        ("i8 @f(i8 %x)", "%b = bitcast i8 %x to b8  %r = bitcast b8 %b to i8  ret i8 %r", "ret i8 %x", "proved"),
        ("i8 @f(ptr %p)", "%r = load i8, ptr %p  ret i8 %r",
         "%b = bitcast ptr %p to b64  %q = bitcast b64 %b to ptr  %r = load i8, ptr %q  ret i8 %r", "tested"),
        ("void @f(ptr %p, ptr %q)", "%b = load b32, ptr %q  store b32 %b, ptr %p  ret void",
         "%b = load b16, ptr %q  store b16 %b, ptr %p  ret void", "wrong"),
        ("half @f(i32 %x)", "%r = sitofp i32 %x to half  ret half %r",
         "%r = sitofp ninf i32 %x to half  ret half %r", "wrong"),
        ("float @f(i8 %x)", "%r = uitofp i8 %x to float  ret float %r",
         "%r = uitofp nsz i8 %x to float  ret float %r", "wrong"),
        ("float @f()", "%r = uitofp nsz i8 0 to float  ret float %r", "ret float -0.0", "tested"),
        ("void @f(ptr %p, <2 x i8> %v)", "atomicrmw elementwise umax ptr %p, <2 x i8> %v monotonic  ret void",
         "atomicrmw elementwise umin ptr %p, <2 x i8> %v monotonic  ret void", "wrong"),
        ("void @f(ptr %p, float %x)", "atomicrmw fmaximumnum ptr %p, float %x monotonic  ret void",
         "atomicrmw fminimumnum ptr %p, float %x monotonic  ret void", "wrong"),
    ];
    for (header, before, after, expected) in cases {
        let [before, after] = [before, after].map(|body| format!("define {header} {{ {body} }}"));
        assert_eq!(verdict(&before, &after), expected, "{before}\n{after}");
    }
}

#[test]
fn a_null_pointer_of_all_ones_is_not_taken_for_zero() {
    let function =
        |body: &str| format!("target datalayout = \"po1:32:32\"\ndefine i32 @f() {{ {body} }}");
    let before = function("%r = ptrtoint ptr addrspace(1) null to i32  ret i32 %r");
    assert_eq!(instcombine(&before), before);
    assert_eq!(verdict(&before, &function("ret i32 -1")), "unknown");
}

#[test]
fn its_machine_ir_has_words_for_inline_assembly_and_a_new_flag() {
    let with = |descriptors: &str| {
        let assembly = format!(
            "INLINEASM &\"\", mayload attdialect, {descriptors}\n    %2:gpr = lr-split COPY $x10"
        );
        read("tests/mir/plain.mir").replace("%2:gpr = LW killed %1, 8 :: (load (s32))", &assembly)
    };
    let foldable = with("imm, 22, mem:m, %1, 8, clobber, implicit-def $x5");
    let output = passwalk_on(foldable.clone(), &["run", "-"]).ok();
    assert!(
        output.contains("imm, 22, mem:m, %0, target-flags(riscv-lo) @g + 8, clobber"),
        "{output}"
    );
    assert!(passwalk_on(foldable, &["check", "-"]).ok().contains("1 tested"));
    for kept in [with("mem:A, %1, 0"), with("reguse:GPR, %1, imm, 8")] {
        assert_eq!(passwalk_on(kept.clone(), &["run", "-"]).ok(), kept);
    }
}

#[test]
#[ignore = "needs clang-23"]
fn it_prints_our_samples_and_our_output_as_we_do() {
    let syntax = read("tests/llvm23/syntax.ll").replace("addrspace(\"global\") ", "");
    assert_eq!(instructions(&reprinted(&syntax)), instructions(&syntax));
    let folded = instcombine(&read(FOLDS));
    let returns = |ir: &str| {
        Vec::from_iter(ir.lines().filter(|it| it.starts_with("  ret")).map(String::from))
    };
    assert_eq!(returns(&reprinted(&folded)), returns(&folded));
}

#[test]
#[ignore = "needs clang-23"]
fn what_it_makes_of_c_goes_through_our_passes_and_back() {
    let program = read("tests/llvm23/program.c");
    for target in ["x86_64-linux-gnu", "aarch64-linux-gnu", "powerpc64le-linux-gnu", "riscv64"] {
        for flags in ["-g", "-ffast-math", "-fdenormal-fp-math=preserve-sign"] {
            let common = ["-xc", "-", "-O2", flags, "-target", target];
            let clang = |args: &[&str]| clang_23(&[&common, args].concat(), &program);
            let ir = clang(&["-emit-llvm", "-Xclang", "-disable-llvm-passes"]).ok();
            let output = passwalk_on(ir, &["run", "-", "--passes=classic"]).ok();
            assert!(output.contains("ret double f0x3FD5555555555555"), "{output}");
            clang_23(&["-xir", "-", "-target", target], &output).ok();

            for pass in ["finalize-isel", "greedy", "prolog-epilog"] {
                let mir = clang(&["-mllvm", &format!("-stop-after={pass}")]).ok();
                assert_eq!(passwalk_on(mir.clone(), &["run", "-", "--passes=none"]).ok(), mir);
                let dumps = clang(&["-mllvm", &format!("-print-after={pass}")]).stderr;
                let pasted: String =
                    dumps.split_inclusive('\n').filter(|it| !it.contains("*** IR")).collect();
                let output = passwalk_on(pasted, &["run", "-", "--passes=none"]).ok();
                assert!(output.contains("INLINEASM"), "{target} {pass}: {output}");
            }
        }
    }
}
