//! Each file in `tests/smt` holds pairs with a blank line between them. A pair starts with its
//! answer: `proved`, `refuted`, `unknown`, or `plain` for one that is proved without a solver.

mod agreement;

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::*;
use crate::check::Side;
use crate::ir::Module;

fn parse(text: &str) -> Module {
    Module::parse(text.into()).unwrap_or_else(|error| panic!("{}\n{text}", error.message))
}

fn side(module: &Module, index: usize) -> Side<'_> {
    Side { module, function: &module.functions[index] }
}

fn limits() -> Limits {
    Limits { time: Duration::from_secs(60), ..Limits::default() }
}

fn answer(text: &str, solver: Option<&Solver>) -> Answer {
    let module = parse(text);
    prove(Pair { before: side(&module, 0), after: side(&module, 1) }, solver, &limits(), usize::MAX)
}

fn check_cases(solver: Option<&Solver>) {
    let mut failures = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/smt")).unwrap() {
        for case in fs::read_to_string(entry.unwrap().path()).unwrap().split("\n\n") {
            let (title, answer) = (case.lines().next().unwrap(), answer(case, solver));

            let is_right = match (title.split(':').next().unwrap(), &answer) {
                ("; plain" | "; proved", Answer::Proved) => true,
                ("; refuted", Answer::Refuted { .. }) | ("; unknown", Answer::Unknown(_)) => true,
                ("; proved" | "; refuted", Answer::Unknown(_)) => solver.is_none(),
                _ => false,
            };
            failures.extend((!is_right).then(|| format!("{title}: {answer:?}")));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn cases_without_a_solver() {
    check_cases(None);
}

#[test]
#[ignore = "needs z3"]
fn cases_with_z3() {
    check_cases(Some(&Solver::named(Path::new("z3")).unwrap()));
}

#[test]
#[ignore = "needs cvc5"]
fn cases_with_cvc5() {
    check_cases(Some(&Solver::named(Path::new("cvc5")).unwrap()));
}

#[test]
#[ignore = "needs z3"]
fn a_counterexample_has_plain_arguments_where_it_can() {
    let pair = "
        define i1 @src(ptr %p, i8 %unused, i32 %x, i1 %c) {
          %a = icmp eq i32 %x, 123456
          %r = select i1 %a, i1 %c, i1 false
          ret i1 %r
        }
        define i1 @tgt(ptr %p, i8 %unused, i32 %x, i1 %c) {
          %r = sub i1 %c, %c
          ret i1 %r
        }";
    let answer = answer(pair, Some(&Solver::named(Path::new("z3")).unwrap()));
    assert_eq!(
        format!("{answer:?}"),
        "Refuted { args: [None, None, Some(i32 123456), Some(i1 true)] }"
    );
}

#[test]
fn a_name_may_mean_something_else_in_another_module() {
    let reader = "define i8 @f() {\n %r = load i8, ptr @g\n ret i8 %r\n}\n";
    let caller = "define i8 @f() {\n %r = call i8 @g()\n ret i8 %r\n}\n";
    let is_proved = |function: &str, old: &str, new: &str| {
        let [old, new] = [old, new].map(|global| parse(&format!("{function}{global}")));
        let pair = Pair { before: side(&old, 0), after: side(&new, 0) };
        prove(pair, None, &limits(), usize::MAX) == Answer::Proved
    };
    assert!(is_proved(reader, "@g = constant i8 1", "@g = constant i8 1"));
    assert!(!is_proved(reader, "@g = constant i8 1", "@g = constant i8 2"));
    assert!(is_proved(caller, "declare i8 @g() nounwind", "declare i8 @g()"));
    assert!(!is_proved(caller, "declare i8 @g()", "declare i8 @g() nounwind"));
    assert!(!is_proved(caller, "define i8 @g() { ret i8 1 }", "define i8 @g() { ret i8 2 }"));
}

#[test]
#[ignore = "needs z3"]
fn a_question_past_the_limit_stays_unknown() {
    let module = parse(
        "define i32 @src(i32 %x) {\n %r = add i32 %x, %x\n ret i32 %r\n}
         define i32 @tgt(i32 %x) {\n %r = shl i32 %x, 1\n ret i32 %r\n}",
    );
    let pair = Pair { before: side(&module, 0), after: side(&module, 1) };
    let solver = Solver::named(Path::new("z3")).unwrap();
    let within = |max_terms| prove(pair, Some(&solver), &limits(), max_terms);
    assert_eq!(within(100), Answer::Proved);
    assert_eq!(within(2), Answer::Unknown("the function is too large for z3".into()));
}
