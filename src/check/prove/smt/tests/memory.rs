//! Random steps on memory: the interpreter must find nothing against one that is proved.

use fastrand::Rng;

use super::agreement::pick;
use super::*;
use crate::check::{Checker, Claim};

const PRELUDE: &str = "@g = global [8 x i8] zeroinitializer, align 4
@k = constant [8 x i8] c\"abcdefgh\", align 4
declare void @anything(ptr)
declare void @writes(ptr) memory(argmem: readwrite) nounwind willreturn
declare i8 @reads(ptr) memory(read) nounwind willreturn
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
";

const START: &str = "%a = alloca [8 x i8], align 8
%a1 = getelementptr inbounds i8, ptr %a, i64 1
%p1 = getelementptr i8, ptr %p, i64 1
%s = select i1 %c, ptr %p, ptr @g
%v0 = add i8 %x, 0
";

/// A few instructions on some of `pointers` that define `%v{at}`.
fn some_action(random: &mut Rng, pointers: &[&str], at: usize) -> String {
    let [p, q] = [(); 2].map(|()| *random.choice(pointers).unwrap());
    let earlier = format!("%v{}", random.usize(..at));
    let value = pick(random, "0|1|%x|undef|?|?").replace('?', &earlier);
    let length = pick(random, "0|1|2|4");
    let effect = match random.u8(..16) {
        0 | 1 => return format!("%v{at} = load i8, ptr {p}"),
        2 => {
            return format!(
                "%w{at} = load i16, ptr {p}, align {}\n%v{at} = trunc i16 %w{at} to i8",
                pick(random, "1|2")
            );
        }
        3 => return format!("%v{at} = call i8 @reads(ptr {p})"),
        4 => return format!("%w{at} = load ptr, ptr {p}, align 1\n%v{at} = load i8, ptr %w{at}"),
        5..=7 => format!("store i8 {value}, ptr {p}"),
        8 => format!("store i16 {}, ptr {p}, align 1", pick(random, "0|1|257")),
        9 => format!("store ptr {q}, ptr {p}, align 1"),
        10 => format!("call void @llvm.memset.p0.i64(ptr {p}, i8 {value}, i64 {length}, i1 false)"),
        11 => format!(
            "call void @llvm.{}.p0.p0.i64(ptr {p}, ptr {q}, i64 {length}, i1 false)",
            pick(random, "memcpy|memmove")
        ),
        12 => format!("call void @{}(ptr {p})", pick(random, "anything|writes")),
        13 => format!("call void @llvm.lifetime.{}.p0(ptr %a)", pick(random, "start|start|end")),
        14 => format!(
            "br i1 %c, label %t{at}, label %e{at}\nt{at}:\nstore i8 {value}, ptr {p}\nbr label %e{at}\ne{at}:"
        ),
        _ => String::new(),
    };
    format!("{effect}\n%v{at} = add i8 {earlier}, 0")
}

/// `MEMORY_MUTANTS` gives a longer run.
#[test]
#[ignore = "needs z3"]
fn no_input_refutes_a_step_on_memory_that_is_proved() {
    let count = std::env::var("MEMORY_MUTANTS").map_or(150, |it| it.parse().unwrap());
    let (mut random, solver) = (Rng::with_seed(4), Solver::named(Path::new("z3")).unwrap());
    let (searcher, cancel) = (Checker::new(Some(Path::new("none"))), Cancel::default());
    let mut outcomes = [0, 0];
    for _ in 0..count {
        let pointers = [(); 3].map(|()| pick(&mut random, "%p|%p|%p1|%q|%a|%a1|%s|@g|@k"));
        let mut code = Vec::from_iter((1..5).map(|at| some_action(&mut random, &pointers, at)));
        let attrs = pick(&mut random, "||noalias|noundef|dereferenceable(2)|readonly|byval(i64)");
        let result = random.usize(1..5);
        let function = |name: &str, code: &[String]| {
            let code = code.join("\n");
            format!(
                "define i8 @{name}(ptr {attrs} %p, ptr %q, i8 %x, i1 %c) {{\n{START}{code}\nret i8 %v{result}\n}}\n"
            )
        };
        let (before, at) = (function("before", &code), random.usize(..3));
        match random.u8(..3) {
            0 => code.swap(at, at + 1),
            1 => code[at] = format!("%v{} = add i8 {}, 0", at + 1, pick(&mut random, "0|1|%x|%v0")),
            _ => code[at] = some_action(&mut random, &pointers, at + 1),
        }
        let text = format!("{before}{}{PRELUDE}", function("after", &code));
        let module = parse(&text);
        if crate::verify::ir::module(&module).is_err() {
            continue;
        }
        let pair = Pair { before: side(&module, 0), after: side(&module, 1) };
        let is_proved =
            prove(pair, Some(&solver), Effort::Normal.budget(), &cancel) == Answer::Proved;
        outcomes[usize::from(is_proved)] += 1;
        if is_proved {
            let claim = Claim::whole(&module, pair.before.function, pair.after.function);
            let verdict = searcher.judge(&claim, Effort::Normal, &cancel);
            assert!(!verdict.is_bad(), "{text}{verdict:?}");
        }
    }
    assert!(outcomes.iter().all(|&it| it > count / 8), "{outcomes:?}");
}
