//! The interpreter and the encoding were written apart, and have to mean the same.

use fastrand::Rng;

use super::*;
use crate::check::interpret::execute;
use crate::check::{Checker, Claim};
use crate::toolchain::Cancel;
use crate::walk::Verdict;

pub fn pick<'a>(random: &mut Rng, options: &'a str) -> &'a str {
    random.choice(options.split('|').collect::<Vec<_>>()).unwrap()
}

/// Instructions that make `%r` of `%a` and `%b`, all of type `T`.
fn integer_code(random: &mut Rng) -> String {
    let mut one = |options| pick(random, options);
    let wrap = one("|nuw|nsw|nuw nsw");
    let call = |name: &str, more: &str| format!("%r = call T @llvm.{name}.T(T %a{more})");
    let forms = [
        format!("%r = {} {wrap} T %a, %b", one("add|sub|mul|shl")),
        format!("%r = {} {wrap} T %a, {}", one("add|sub|mul|shl"), one("0|1|-1|3|6")),
        format!("%r = {} {} T %a, %b", one("udiv|sdiv|lshr|ashr"), one("|exact")),
        format!("%r = {} T %a, %b", one("urem|srem|and|or|or disjoint|xor")),
        format!(
            "%t = icmp {} {} T %a, %b\n%r = select i1 %t, T %a, T 1",
            one("|samesign"),
            one("eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge")
        ),
        format!("%t = trunc {wrap} T %a to i2\n%r = {} i2 %t to T", one("sext|zext|zext nneg")),
        call(one("smax|smin|umax|umin"), ", T %b"),
        call(one("sadd.sat|uadd.sat|ssub.sat|usub.sat|sshl.sat|ushl.sat"), ", T %b"),
        call(one("abs|ctlz|cttz"), one(", i1 true|, i1 false")),
        call(one("ctpop|bitreverse"), ""),
        call(one("fshl|fshr"), ", T 5, T %b"),
        call(one("scmp.T|ucmp.T"), ", T %b"),
        format!(
            "%s = call {{T, i1}} @llvm.{}.with.overflow.T(T %a, T %b)\n\
             %t = extractvalue {{T, i1}} %s, 1\n%r = zext i1 %t to T",
            one("sadd|uadd|ssub|usub|smul|umul")
        ),
    ];
    random.choice(forms).unwrap()
}

/// The same for `i32`, by way of floats. No NaN's bits reach the result.
fn float_code(random: &mut Rng) -> String {
    let mut one = |options| pick(random, options);
    let flags = one("||nnan|ninf");
    let call = |name: &str, more: &str| {
        format!("%z = call {flags} float @llvm.{name}.f32(float %x{more})")
    };
    let widened = "%z = uitofp i1 %t to float";
    let forms = [
        format!("%z = {} {flags} float %x, %y", one("fadd|fsub|fmul|fdiv")),
        call(one("fabs|sqrt|floor|ceil|trunc|round|roundeven|rint"), ""),
        call(one("copysign|minimum|maximum|minimumnum|maximumnum"), ", float %y"),
        format!(
            "%t = fcmp {flags} {} float %x, %y\n{widened}",
            one("oeq|olt|oge|one|ord|ueq|ugt|une")
        ),
        format!(
            "%t = call i1 @llvm.is.fpclass.f32(float %x, i32 {})\n{widened}",
            one("1|2|341|682|240|780")
        ),
        format!("%t = {} float %x to i8\n%z = sitofp i8 %t to float", one("fptosi|fptoui")),
        format!(
            "%t = call i32 @llvm.{}.sat.i32.f32(float %x)\n%z = uitofp i32 %t to float",
            one("fptosi|fptoui")
        ),
        format!("%z = {} i32 %a to float", one("sitofp|uitofp|uitofp nneg")),
        format!("%t = fptrunc float %x to {0}\n%z = fpext {0} %t to float", one("half|bfloat")),
    ];
    format!(
        "%x = bitcast i32 %a to float\n%y = bitcast i32 %b to float\n{}\n\
         %nan = fcmp uno float %z, 0.0\n%bits = bitcast float %z to i32\n\
         %r = select i1 %nan, i32 -1, i32 %bits",
        random.choice(forms).unwrap()
    )
}

fn some_integer(random: &mut Rng, width: u32) -> u128 {
    let (top, any) = (1u128 << (width - 1), random.u128(..));
    random.choice([0, 1, 2, 3, width.into(), top, top - 1, !0, !1, any, any]).unwrap() % (2 * top)
}

fn some_float(random: &mut Rng) -> u128 {
    let edges =
        [0.0, 0.5, 1.0, 2.5, 128.0, 255.9, 2147483648.0, 1e-40, f32::MAX, f32::INFINITY, f32::NAN];
    let bits = random.choice(edges).unwrap().to_bits();
    (bits ^ random.choice([0, 0, 1, 1 << 31, 1 << 31, 1 << 31 | 1]).unwrap()).into()
}

#[test]
#[ignore = "needs z3"]
fn the_solver_finds_the_result_that_the_interpreter_does() {
    let (mut random, solver) = (Rng::with_seed(1), Solver::named(Path::new("z3")).unwrap());
    for round in 0..700 {
        let is_float = round % 5 == 0;
        let width = if is_float { 32 } else { random.choice([3, 8, 8, 33, 65]).unwrap() };
        let code = if is_float { float_code(&mut random) } else { integer_code(&mut random) };
        let [a, b] = [(); 2].map(|()| match is_float {
            true => some_float(&mut random),
            false => some_integer(&mut random, width),
        });
        // Assumptions, since constants would be folded before the solver saw them.
        let function = |name: &str, body: &str| {
            let text = format!(
                "define T @{name}(T noundef %a, T noundef %b) {{\n\
                 %is_a = icmp eq T %a, {a}\n call void @llvm.assume(i1 %is_a)\n\
                 %is_b = icmp eq T %b, {b}\n call void @llvm.assume(i1 %is_b)\n{body}\n}}\n"
            );
            text.replace('T', &format!("i{width}"))
        };
        let computed = function("computed", &format!("{code}\nret T %r"));
        let args = format!("i{width} {a},i{width} {b}");
        let outcome = execute(side(&parse(&computed), 0), &args).unwrap().outcome;
        let known = match &*outcome {
            "poison" => function("known", "ret T poison"),
            ub if ub.starts_with("ub") => function("known", "unreachable"),
            value => function("known", &format!("ret {value}")),
        };
        for pair in [format!("{computed}{known}"), format!("{known}{computed}")] {
            assert_eq!(answer(&pair, Some(&solver)), Answer::Proved, "{pair}");
        }
    }
}

#[test]
fn the_encoding_of_x86_intrinsics_gives_what_the_interpreter_does() {
    // The widths of the lanes of the result and of the operands.
    let kinds = [
        (8, 8, "pavg.b|psign.b|pshuf.b"),
        (16, 16, "pmulh.w|pmulhu.w|pmul.hr.sw|phadd.sw|phsub.w|phsub.sw|psllv.w|psrav.w"),
        (32, 32, "psrlv.d|phadd.d|psll.d|psra.d"),
        (16, 8, "pmadd.ub.sw"),
        (32, 16, "pmadd.wd"),
        (8, 16, "packsswb|packuswb"),
    ];
    let mut random = Rng::with_seed(3);
    for _ in 0..200 {
        let (to, from, names) = random.choice(kinds).unwrap();
        let name = pick(&mut random, names);
        let bits = if matches!(name, "psll.d" | "psra.d") { 128 } else { 256 };
        let [result, operand] = [to, from].map(|it| format!("<{} x i{it}>", bits / it));
        let [a, b] = [(); 2].map(|()| {
            let lanes = (0..bits / from).map(|_| match random.u8(..24) {
                0 => format!("i{from} poison"),
                _ => format!("i{from} {}", some_integer(&mut random, from)),
            });
            format!("{operand} <{}>", Vec::from_iter(lanes).join(", "))
        });
        let function =
            |name: &str, body: &str| format!("define {result} @{name}() {{\n{body}\n}}\n");
        let call = format!("%r = call {result} @llvm.x86.avx2.{name}({a}, {b})\nret {result} %r");
        let computed = format!(
            "{}declare {result} @llvm.x86.avx2.{name}({operand}, {operand})\n",
            function("computed", &call)
        );
        let known = match &*execute(side(&parse(&computed), 0), "").unwrap().outcome {
            "poison" => function("known", &format!("ret {result} poison")),
            value => function("known", &format!("ret {value}")),
        };
        for pair in [format!("{computed}{known}"), format!("{known}{computed}")] {
            assert_eq!(answer(&pair, None), Answer::Proved, "{pair}");
        }
    }
}

/// One instruction that defines `%v{at}` from earlier values.
fn some_instruction(random: &mut Rng, at: usize) -> String {
    let [a, b, c] = [(); 3].map(|()| match random.u8(..5) {
        0 => pick(random, "0|1|-1|undef|poison").to_owned(),
        _ => format!("%v{}", random.usize(at.saturating_sub(3)..at)),
    });
    let op = pick(random, "add|add nsw|sub|sub nuw|mul|shl|udiv|srem|and|or|or disjoint|xor");
    match random.u8(..8) {
        0 => format!("%v{at} = freeze i2 {a}"),
        1 => format!("%c{at} = icmp slt i2 {a}, 0\n%v{at} = select i1 %c{at}, i2 {b}, i2 {c}"),
        2 => format!(
            "br label %s{at}\ns{at}:\nswitch i2 {a}, label %j{at} [i2 0, label %t{at}]\n\
             t{at}:\nbr label %j{at}\nj{at}:\n%v{at} = phi i2 [{b}, %s{at}], [{c}, %t{at}]"
        ),
        _ => format!("%v{at} = {op} i2 {a}, {b}"),
    }
}

#[test]
#[ignore = "needs z3"]
fn the_solver_and_the_search_never_contradict_each_other() {
    let (mut random, solver) = (Rng::with_seed(2), Solver::named(Path::new("z3")).unwrap());
    let searcher = Checker::new(Some(Path::new("none")));
    let (mut proved, mut wrong) = (0, 0);
    for _ in 0..600 {
        let mut code: Vec<_> = (2..5).map(|at| some_instruction(&mut random, at)).collect();
        let params = format!("i2 {} %v0, i2 %v1", pick(&mut random, "|noundef"));
        let function = |name, code: &[String]| {
            format!("define i2 @{name}({params}) {{\n{}\nret i2 %v4\n}}\n", code.join("\n"))
        };
        let (before, at) = (function("before", &code), random.usize(..3));
        code[at] = some_instruction(&mut random, at + 2);
        let text = before + &function("after", &code);
        let module = parse(&text);
        let pair = Pair { before: side(&module, 0), after: side(&module, 1) };
        let claim = Claim::whole(&module, pair.before.function, pair.after.function);
        match (ask(pair, Some(&solver)), searcher.judge(&claim, Effort::Quick, &Cancel::default()))
        {
            (Answer::Proved, Verdict::Wrong(witness)) => panic!("{text}{witness:#?}"),
            (Answer::Refuted(args), Verdict::Proved(_)) => panic!("{text}{args:?}"),
            (Answer::Proved, _) => proved += 1,
            (_, Verdict::Wrong(_)) => wrong += 1,
            _ => {}
        }
    }
    assert!(proved > 100 && wrong > 100, "{proved} proved, {wrong} wrong");
}
