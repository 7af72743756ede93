//! Modules that have a triple and no data layout.

use crate::common::*;

/// Functions that each give another result on some target, and a result that may replace each.
const DEPENDENT: &[(&str, &str, &str)] = &[
    (
        "i8 @f()",
        "%a = bitcast <2 x i8> <i8 1, i8 2> to i16  %r = trunc i16 %a to i8  ret i8 %r",
        "ret i8 1",
    ),
    (
        "i8 @f(<2 x i8> %v)",
        "%a = bitcast <2 x i8> %v to i16  %r = trunc i16 %a to i8  ret i8 %r",
        "%r = extractelement <2 x i8> %v, i32 0  ret i8 %r",
    ),
    (
        "i8 @f(i16 %x)",
        "%v = bitcast i16 %x to <2 x i8>  %r = extractelement <2 x i8> %v, i64 0  ret i8 %r",
        "%r = trunc i16 %x to i8  ret i8 %r",
    ),
    ("i16 @f()", "%r = load i16, ptr @text, align 1  ret i16 %r", "ret i16 25185"),
    (
        "i64 @f(i64 %x)",
        "%p = inttoptr i64 %x to ptr  %r = ptrtoint ptr %p to i64  ret i64 %r",
        "ret i64 %x",
    ),
    (
        "ptr @f(ptr %p)",
        "%r = getelementptr { i8, i64 }, ptr %p, i32 0, i32 1  ret ptr %r",
        "%r = getelementptr i8, ptr %p, i32 8  ret ptr %r",
    ),
];

fn module(triple: &str, header: &str, body: &str) -> String {
    format!(
        "target triple = \"{triple}\"\n@text = constant [2 x i8] c\"ab\"\ndefine {header} {{ {body} }}\n"
    )
}

fn classic(text: &str) -> String {
    passwalk_on(text, &["run", "-", "--passes=classic"]).ok()
}

#[test]
fn the_triple_gives_the_byte_order() {
    let (header, body, little_endian_result) = DEPENDENT[0];
    for triple in ["s390x-unknown-linux-gnu", "aarch64_be", "armebv7-none-eabi", "mips64", "ppc64"]
    {
        let text = module(triple, header, body);
        assert!(classic(&text).contains("ret i8 2"), "{triple}");
        assert_eq!(verdict(&text, &module(triple, header, little_endian_result)), "wrong");
    }
    let stated = format!("target datalayout = \"e\"\n{}", module("s390x", header, body));
    assert!(classic(&stated).contains("ret i8 1"));
    assert!(classic(&stated.replace("\"e\"", "\"\"")).contains("ret i8 2"));
}

#[test]
fn nothing_rests_on_the_layout_of_an_unknown_triple() {
    for &(header, before, after) in DEPENDENT {
        let known = module("x86_64", header, before);
        assert_ne!(classic(&known), known);
        let found = verdict(&known, &module("x86_64", header, after));
        assert!(found == "proved" || found == "tested", "{found}: {known}");

        let unknown = module("newchip-acme-none", header, before);
        assert_eq!(classic(&unknown), unknown);
        assert_eq!(
            verdict(&unknown, &module("newchip-acme-none", header, after)),
            "unknown",
            "{unknown}"
        );
    }
}

#[test]
fn arithmetic_needs_no_layout() {
    let body = "%x = load i8, ptr %p  %r = mul i8 %x, 8  ret i8 %r";
    let text = module("newchip-acme-none", "i8 @f(ptr %p)", body);
    assert!(classic(&text).contains("shl i8 %x, 3"));
    assert!(passwalk_on(text, &["check", "-", "--solver=none"]).ok().contains("1 proved"));
}

#[test]
#[ignore = "needs z3"]
fn nor_does_a_solver_guess_the_layout() {
    for &(header, before, after) in DEPENDENT {
        let [before, after] = [before, after].map(|body| module("newchip", header, body));
        assert_eq!(verdict_with("z3", &before, &after), "unknown", "{before}");
    }
}
