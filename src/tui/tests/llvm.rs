//! The steps of real LLVM on the screen.

use std::sync::Arc;

use super::FULL;
use super::driver::Driver;
use crate::engine::{Program, Request, Walk};

fn open(text: &str, request: Request) -> Driver {
    Driver::checking(Walk::new(Arc::new(Program::parse("f", text).unwrap()), &request).ok(), FULL)
}

#[test]
fn one_walk_passes_from_ir_to_machine_code_and_back() {
    let mut driver = open(include_str!("../../../tests/logs/llc-22.log"), Request::default());
    driver.shows("mul i32").press("s").shows("IMUL32rr").lacks("mul i32");
    driver.press("G").shows("renamable $eax").press("g").shows("mul i32");
    driver.press("sd").shows("only a pass of a compiler that passwalk runs");
}

#[test]
#[ignore = "needs opt-22"]
fn a_key_splits_a_run_into_its_visits() {
    let (opt, passes) = (Some("opt-22".into()), Some("instcombine".into()));
    let text = "define i8 @f(i8 %x) {\n%a = mul i8 %x, 4\n%b = sub i8 %a, 1\nret i8 %b\n}\n";
    let mut driver = open(text, Request { opt, passes, ..Request::default() });
    driver.press("s").shows("step 1/1  ✓✓ proved");
    driver.press("d").shows("visit 1.0").shows("step 1/2  ✓✓ proved");
    driver.press("d").shows("step 1/1");
}

#[test]
#[ignore = "needs opt 16 and 19"]
fn another_compiler_is_stepped_side_by_side() {
    let against = Some(crate::engine::Against { program: Some("opt-19".into()), flags: None });
    let (opt, passes) = (Some("opt-16".into()), Some("simplifycfg".into()));
    let text = include_str!("../../../tests/miscompiles/cfg-store-alignment.ll");
    let mut driver = open(text, Request { opt, passes, against, ..Request::default() });
    driver.shows("opt-19 step 0 input → opt-16 step 0 input").shows("The code is the same");
    driver
        .press("s")
        .shows("opt-19 step 1 simplifycfg → opt-16 step 1")
        .lacks("The code is the same");
}

#[test]
fn the_module_view_of_a_log_leads_to_the_inlining() {
    let mut driver = open(include_str!("../../../tests/logs/changed-22.log"), Request::default());
    driver.press("M").shows("→ square into sum");
    driver.press("<Enter>").shows("@sum").shows("inline: InlinerPass");
}

#[test]
fn the_hint_line_has_the_keys_that_suit_the_walk() {
    let log = include_str!("../../../tests/logs/changed-22.log");
    open(log, Request::default())
        .lacks("d visits")
        .press("s")
        .shows("d visits")
        .shows("F function")
        .lacks("x skip");
    let own = include_str!("../../../tests/logs/sum.ll");
    open(own, Request::default()).shows("F function").shows("T target").lacks("d visits");
}

fn compile(version: u32, passes: &str, function: &str, request: Request) -> Driver {
    let request = Request {
        opt: Some(format!("opt-{version}").into()),
        passes: Some(passes.into()),
        function: Some(function.into()),
        file: Some("tests/logs/apply.c".into()),
        ..request
    };
    let program = Program::load(&request).unwrap();
    Driver::checking(Some(Walk::new(Arc::new(program), &request).unwrap()), FULL)
}

#[test]
#[ignore = "needs clang, opt and llc 16 and 22"]
fn the_source_follows_an_instruction_into_its_caller_and_into_machine_code() {
    for version in [16, 22] {
        let request = Request { llc: Some(format!("llc-{version}").into()), ..Request::default() };
        let mut driver = compile(version, "function(sroa),cgscc(inline)", "next_square", request);
        driver.press("/call i32<Enter>").shows("Source: apply.c:14:33");
        driver.press("Minto next<Enter>/mul nsw<Enter>");
        driver.shows("Source: apply.c:2:11").shows("inlined at 14").shows("2*     return x * x;");
        driver.press("r").press("i32 4<Enter>").shows("i32 25");
        driver.press("<Esc><Esc>G0/IMUL<Enter>").shows("Source: apply.c:2:11");
    }
}

fn with_llc(file: &str, llc: &str, flags: &str) -> Driver {
    let tool_args = flags.split(' ').map(String::from).collect();
    let file = Some(format!("tests/back-end/{file}").into());
    let request = Request { file, llc: Some(llc.into()), tool_args, ..Request::default() };
    let program = Program::load(&request).unwrap();
    Driver::checking(Some(Walk::new(Arc::new(program), &request).unwrap()), FULL)
}

#[test]
#[ignore = "needs llc-16 and lld"]
fn a_bad_machine_step_has_a_witness_and_assembly() {
    let mut driver =
        with_llc("miscompiles/x86-split-lea-drops-label.ll", "llc-16", "-O2 -mcpu=skylake");
    driver.press("v").shows("X86 LEA Fixup").shows("SIGSEGV");
    driver.press("a").shows("Assembly, at the end of the compile").shows("jmpq *%rax");
}

#[test]
#[ignore = "needs llc-22, lld and qemu-user"]
fn selection_splits_into_combines_with_verdicts_of_their_own() {
    let flags = "-O2 -mattr=+f,+d -target-abi=lp64d";
    let mut driver = with_llc("miscompiles/rv64-min-loses-zero-sign.ll", "llc-22", flags);
    // This fault is there before any combine.
    driver.press("vd").press("v").shows("Before its first visit").shows("FMIN_D").shows("wrong");
    let mut driver = with_llc("miscompiles/rv64-cse-keeps-nuw.ll", "llc-22", "-O2");
    driver.press(":break pass riscv-isel<Enter>cd").press("G").shows("Visit ").shows("tested");
}

#[test]
#[ignore = "needs llc-22"]
fn the_allocator_says_what_it_assigns_and_an_optional_machine_pass_can_be_skipped() {
    let mut driver = with_llc("planted.ll", "llc-22", "-mtriple=x86_64-linux-gnu");
    driver.press(":break pass virtregrewriter<Enter>c").shows("assigns %").shows(" to $r");
    driver.press("x").shows("never leaves out virtregrewriter");
    let file = "miscompiles/a64-gisel-cse-keeps-nsw.ll";
    with_llc(file, "llc-22", "-O2 -global-isel")
        .press("v")
        .shows("SUBSWrr")
        .press("xv")
        .lacks("wrong (");
}

#[test]
#[ignore = "needs clang-22 and opt-22"]
fn a_function_that_a_pass_makes_can_be_opened() {
    let request = Request { tool_args: vec!["-force-specialization".into()], ..Request::default() };
    let mut driver = compile(22, "function(sroa),ipsccp", "apply", request);
    driver.shows("a pass deletes the function").press("M").shows("- apply goes");
    driver.press("appears<Enter>").shows("@apply.specialized.1").shows("creates the function");
}

#[test]
fn a_removed_instruction_has_its_source_line_to_break_on() {
    let log = "*** IR Dump At Start ***
define i8 @f(i8 %x) {
  %dead = add i8 %x, 1, !dbg !1 ; f.c:2:3
  ret i8 %x, !dbg !2 ; f.c:3:3
}
*** IR Dump After DCEPass on f ***
define i8 @f(i8 %x) {
  ret i8 %x, !dbg !1 ; f.c:3:3
}
";
    let mut driver = open(log, Request::default());
    driver.press("s0").shows("Source: f.c:2:3").press("t").shows("breakpoint 1: line f.c:2");
}
