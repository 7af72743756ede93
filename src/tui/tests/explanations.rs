//! Remarks, lost variables, quiet IR and the overview, on the screen.

use std::sync::Arc;

use insta::assert_snapshot;

use super::driver::Driver;
use super::{FULL, SMALL};
use crate::engine::{Program, Request, Walk};

/// What clang 22 prints for `fill` of `declined.c`, with its remarks.
const FILL: &str = include_str!("../../../tests/explain/fill.log");

fn open(text: &str, passes: Option<&str>, size: (u16, u16)) -> Driver {
    let request = Request { passes: passes.map(Into::into), ..Request::default() };
    Driver::new(
        Some(Walk::new(Arc::new(Program::parse("f", text).unwrap()), &request).unwrap()),
        size,
    )
}

fn fill(size: (u16, u16)) -> Driver {
    let mut driver = open(FILL, None, size);
    driver.press(":function fill<Enter>");
    driver
}

#[test]
fn a_run_that_declined_is_listed_and_stopped_at() {
    let mut driver = fill(FULL);
    driver.shows("∅ licm").lacks("Worklist").press(":break pass gvn<Enter>c");
    driver.shows("gvn: no change.").shows("✗ declined.c:18:14 load of type i32 not eliminated");
    assert_snapshot!("declined", driver.screen());
    driver
        .press(":break remark not vectorized<Enter>c")
        .shows("call instruction cannot be vectorized");
    driver.press("C").shows("gvn: no change.");
}

#[test]
fn remarks_outlast_saving() {
    let mut driver = fill(FULL);
    driver.press(":save kept.walk<Enter>");
    let request =
        Request { file: Some(driver.folder.path().join("kept.walk")), ..Request::default() };
    let walk = Walk::new(Arc::new(Program::load(&request).unwrap()), &request).unwrap();
    Driver::new(Some(walk), FULL)
        .press(":break pass gvn<Enter>c")
        .shows("18:14 load of type i32 not eliminated");
}

#[test]
fn one_key_shows_what_quiet_ir_leaves_out() {
    let mut driver = fill((200, 36));
    driver
        .press(":break pass loop-rotate<Enter>c/load<Enter>")
        .shows("= load i32, ptr %limit ")
        .lacks("!tbaa");
    driver.press("D").shows("load i32, ptr %limit, align 4, !dbg 18:14, !tbaa !_");
}

#[test]
fn a_small_screen_has_tabs_only_for_the_panes_that_apply() {
    fill(SMALL)
        .shows("5 Def-use")
        .lacks("Worklist")
        .lacks("Witness")
        .press("3<Tab>")
        .shows("[5 Def-use]");
}

/// A log of one step from `before` to `after`.
fn one_step(before: &str, after: &str, size: (u16, u16)) -> Driver {
    let [before, after] = [before, after].map(|it| format!("define i32 @f(i32 %x) {{\n{it}\n}}\n"));
    let log =
        format!("*** IR Dump At Start ***\n{before}*** IR Dump After SomePass on f ***\n{after}");
    let mut driver = open(&log, None, size);
    driver.press("s");
    driver
}

#[test]
fn a_line_that_stays_is_shown_once() {
    let merged = one_step(
        "entry:\n  br label %next\nnext:\n  %y = add i32 %x, 1\n  ret i32 %y",
        "entry:\n  %y = add i32 %x, 1\n  ret i32 %y",
        SMALL,
    );
    assert_eq!(merged.screen().matches("%y = add").count(), 1, "{}", merged.screen());
    let switch = |cases| {
        format!("entry:\n  switch i32 %x, label %a [\n{cases}  ]\na:\n  ret i32 0\nb:\n  ret i32 1")
    };
    let (one, two) = ("    i32 1, label %b\n", "    i32 2, label %b\n");
    let mut driver = one_step(&switch(format!("{one}{two}")), &switch(one.into()), SMALL);
    assert_eq!(driver.screen().matches("i32 1, label %b").count(), 1);
    driver.shows("-     i32 2, label %b").shows("╤default").shows("╤1");
}

#[test]
fn an_unchanged_stretch_folds_and_opens() {
    let code =
        |last| String::from_iter((0..90).map(|it| format!("  %v{it} = add i32 %x, {it}\n"))) + last;
    let mut driver = one_step(&code("  ret i32 %v1"), &code("  ret i32 %v2"), SMALL);
    driver.shows("⋯ 87 lines the same").shows("ret i32 [%v1→%v2]");
    driver.press("kkkk").shows("▶    %v86 =").press("/%v40<Enter>").shows("▶    %v40 =");
}

#[test]
fn the_overview_fits_the_screen_and_opens_down_to_a_block() {
    let blocks = (0..40).map(|n| {
        let next = n + 1;
        format!(
            "head{n}:\n br i1 %c, label %body{n}, label %head{next}\nbody{n}:\n br label %head{n}\n"
        )
    });
    let text = format!(
        "define void @f(i1 %c) {{\nentry:\n br label %head0\n{}head40:\n %dead = not\n ret void\n}}",
        String::from_iter(blocks)
    );
    let mut driver = open(&text.replace("not", "xor i1 %c, true"), Some("dce"), SMALL);
    driver.press("s").shows("V all 82 blocks").press("V");
    assert_snapshot!("overview", driver.screen());
    driver.press("<Enter>").shows("of 82 blocks").press("<Esc>").shows("all 82 blocks");
    while driver.app.options.overview.is_some() {
        driver.press("<Enter>");
    }
    driver.shows("▶-   %dead");
}

#[test]
fn zoomed_boxes_hold_their_code_and_the_sets_of_an_analysis() {
    let text = "define i8 @f(i8 %n) {\nentry:\n br label %loop\nloop:\n %i = phi i8 [ 0, %entry ], [ %j, %loop ]\n \
        %j = add i8 %i, 1\n %c = icmp ult i8 %j, %n\n br i1 %c, label %loop, label %exit\nexit:\n ret i8 %j\n}";
    let mut driver = open(text, Some("liveness"), (80, 30));
    assert_snapshot!("boxes", driver.await_checks().press("G6z").lacks("proved").screen());
}

#[test]
fn a_built_in_step_that_loses_a_variable_says_so() {
    let text = include_str!("../../../tests/explain/dead-variable.ll");
    let mut driver = open(text, Some("dce"), FULL);
    driver
        .press("z")
        .lacks("#dbg_value")
        .press("z:break lost<Enter>c")
        .shows("lost: the last location of first");
    driver.shows("!\"first\"");
}

fn compile(file: &str, cc: &str, function: &str, size: (u16, u16)) -> Driver {
    let request = Request {
        file: Some(format!("tests/explain/{file}").into()),
        cc: Some(cc.into()),
        cflags: Some(if cc == "rustc" { "-O --emit=llvm-ir" } else { "-O2 -emit-llvm" }.into()),
        function: Some(function.into()),
        ..Request::default()
    };
    Driver::new(
        Some(Walk::new(Arc::new(Program::load(&request).unwrap()), &request).unwrap()),
        size,
    )
}

#[test]
#[ignore = "needs clang 16, 22 and 23, and rustc"]
fn one_key_on_a_source_line_says_why_it_was_not_optimized() {
    let in_c = [
        ("prefix", "for (int i = 1", "cannot identify array bounds"),
        ("call", "return weigh(x)", "noinline function attribute"),
        ("fill", "out[i] =", "licm"),
    ];
    let in_c = ["clang-16", "clang-22", "clang-23"].map(|cc| in_c.map(|it| ("declined.c", cc, it)));
    let in_rust = [
        ("chase", "for _ in", "loop not vectorized"),
        ("call", "weigh(x) ^", "'declined::weigh' not inlined"),
    ];
    let in_rust = in_rust.map(|it| ("declined.rs", "rustc", it));
    for (file, cc, (function, line, answer)) in in_c.into_iter().flatten().chain(in_rust) {
        let mut driver = compile(file, cc, function, (300, 60));
        driver.click(line).press("wz").shows(answer);
    }
}
