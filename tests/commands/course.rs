//! The passes that `course` adds, on random functions and with debug information. Their cases are
//! in `classic.rs`.

use std::fmt::Write;

use fastrand::Rng;

use crate::common::*;

/// A function with random edges, which often make an irreducible graph, over a few variables in
/// memory. Its few kinds of expression repeat often, and a counter ends every loop.
fn random_function(random: &mut Rng, number: u64) -> String {
    let attrs = if random.bool() { "mustprogress" } else { "" };
    let mut text = format!(
        "define i8 @f{number}(i8 %a, i8 noundef %b, ptr %p) {attrs} {{\nentry:\n\
         %fuel = alloca i8\n%x = alloca i8\n%y = alloca i8\n%s = alloca i16\n\
         %t = getelementptr i8, ptr %s, i64 1\nstore i8 0, ptr %fuel\nstore i8 0, ptr %x\n\
         store i8 0, ptr %y\nstore i16 258, ptr %s\nbr label %b0\n"
    );
    let (blocks, mut next) = (random.usize(2..7), 0);
    let mut define = |text: &mut String, code: String| {
        next += 1;
        writeln!(text, "%v{next} = {code}").unwrap();
        format!("%v{next}")
    };
    for block in 0..blocks {
        writeln!(text, "b{block}:").unwrap();
        let places = ["%x", "%y", "%x", "%y", "%s", "%t", "%p", "@g"];
        let mut last = "%b".to_owned();
        for _ in 0..random.usize(..4) {
            let mut operand = |text: &mut String| match random.u8(..7) {
                0 | 1 => "%a".to_owned(),
                2 | 3 => "%b".to_owned(),
                4 => define(text, "load i8, ptr %fuel".into()),
                _ => define(text, format!("load i8, ptr {}", random.choice(places).unwrap())),
            };
            let (left, right) = (operand(&mut text), operand(&mut text));
            let code = match random.u8(..8) {
                0 if number > 0 => format!("call i8 @f0(i8 {left}, i8 3, ptr %p)"),
                1 | 2 => format!("add {} i8 {left}, 1", random.choice(["", "nsw"]).unwrap()),
                3 => format!("udiv i8 %b, {}", random.choice(["3", "%b"]).unwrap()),
                _ => format!("{} i8 {left}, {right}", random.choice(["mul", "mul nuw"]).unwrap()),
            };
            last = define(&mut text, code);
            writeln!(text, "store i8 {last}, ptr {}", random.choice(places).unwrap()).unwrap();
        }
        let (onwards, anywhere) = (random.usize(block + 1..=blocks), random.usize(..=blocks));
        let test = if anywhere <= block {
            let fuel = define(&mut text, "load i8, ptr %fuel".into());
            let fuel = define(&mut text, format!("add i8 {fuel}, 1"));
            writeln!(text, "store i8 {fuel}, ptr %fuel").unwrap();
            format!("icmp ult i8 {fuel}, 5")
        } else {
            format!("icmp slt i8 {}, 2", define(&mut text, format!("freeze i8 {last}")))
        };
        let test = define(&mut text, test);
        writeln!(text, "br i1 {test}, label %b{anywhere}, label %b{onwards}").unwrap();
    }
    let result = random.choice(["%x", "%y", "%t"]).unwrap();
    text + &format!("b{blocks}:\n%r = load i8, ptr {result}\nret i8 %r\n}}\n")
}

/// `COURSE_MODULES` sets how many modules of ten functions are tried.
#[test]
fn no_step_is_wrong_on_random_functions() {
    let count = std::env::var("COURSE_MODULES").map_or(3, |count| count.parse().unwrap());
    let passes = "--passes=sroa,strength-reduce,pre,gvn,adce,inline";
    let mut traces = String::new();
    for seed in 0..count {
        let mut random = Rng::with_seed(seed);
        let functions: String = (0..10).map(|it| random_function(&mut random, it)).collect();
        let module = format!("@g = global i8 0\n{functions}");
        let checked = passwalk_on(module.clone(), &["check", "-", passes, "--solver=none"]);
        assert_eq!(checked.status, Some(0), "seed {seed}: {}{}", checked.stdout, checked.stderr);
        traces += &passwalk_on(module, &["trace", "-", passes]).ok();
    }
    for rule in ["split-slot", "move-expression", "same-load", "dead-branch", "inline-call"] {
        assert!(traces.contains(rule), "no function has a step of {rule}");
    }
}

#[test]
fn functions_that_double_their_calls_do_not_take_exponential_time() {
    let function = |n: usize| {
        let call = format!("call void @f{}()\n", n + 1);
        format!("define void @f{n}() {{\n{}ret void\n}}\n", call.repeat(if n < 15 { 4 } else { 0 }))
    };
    let module: String = (0..16).map(function).collect();
    let trace = passwalk_on(module, &["trace", "-", "--passes=inline", "--function=f0", "--moves"]);
    assert!(trace.ok().contains("this function has grown as much as it may"));
}

#[test]
fn reaching_definitions_follow_stack_slots() {
    let moves = passwalk(&["trace", "variables.ll", "--passes=reaching-definitions", "--moves"]);
    expect_beside("tests/classic/reaching-definitions-moves", &moves.ok());
}

#[test]
#[ignore = "needs clang-14, clang-22 and their opts"]
fn debug_information_follows_fields_and_copies_and_changes_no_code() {
    let source = "struct point { int x, y; };
        static int norm(struct point *p) { int xx = p->x * p->x; return xx + p->y * p->y; }
        static int twice(struct point *p) { return 2 * norm(p); }
        int f(int a, int b) { struct point p = { a, b }; int idle = 0; if (a) idle = b; return twice(&p); }";
    for release in ["14", "22"] {
        let optimised = |debug: &str| {
            let flags =
                format!("{debug} -O1 -Xclang -disable-llvm-passes -S -emit-llvm -xc - -o -");
            let flags: Vec<_> = flags.split(' ').collect();
            let raw = tool(&format!("clang-{release}"), &flags, source).ok();
            passwalk_on(raw, &["run", "-", "--passes=course"]).ok()
        };
        let (plain, described) = (optimised("-g0"), optimised("-g"));
        assert!(described.contains("inlinedAt: !DILocation("), "{described}");
        assert!(described.contains("DW_OP_LLVM_fragment, 32, 32"), "{described}");
        assert!(!plain.contains("alloca") && !plain.contains("call i32"), "{plain}");
        assert_eq!(plain.matches(" = mul").count(), described.matches(" = mul").count());
        // Invalid debug information is only a warning.
        let ran = tool(&format!("opt-{release}"), &["-disable-output"], described);
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
    }
}
