//! Each file in `tests/smt` holds pairs with a blank line between them. A pair starts with its
//! answer: `proved`, `refuted`, `unknown`, `not proved`, or `plain`
//! for one that is proved without a solver.

mod agreement;
mod memory;

use std::fs;
use std::path::Path;

use super::*;
use crate::check::{Effort, Side};
use crate::ir::Module;

fn parse(text: &str) -> Module {
    Module::parse(text.into()).unwrap_or_else(|error| panic!("{}\n{text}", error.message))
}

fn side(module: &Module, index: usize) -> Side<'_> {
    Side { module, function: &module.functions[index] }
}

fn ask(pair: Pair, solver: Option<&Solver>) -> Answer {
    prove(pair, solver, Effort::Thorough.budget(), &Cancel::default())
}

fn answer(text: &str, solver: Option<&Solver>) -> Answer {
    let module = parse(text);
    ask(Pair { before: side(&module, 0), after: side(&module, 1) }, solver)
}

fn check_cases(solver: Option<&Solver>) {
    let mut failures = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/smt")).unwrap() {
        for case in fs::read_to_string(entry.unwrap().path()).unwrap().split("\n\n") {
            let (title, answer) = (case.lines().next().unwrap(), answer(case, solver));

            let is_right = match (title.split(':').next().unwrap(), &answer) {
                ("; plain" | "; proved", Answer::Proved) => true,
                ("; refuted", Answer::Refuted(_)) | ("; unknown", Answer::Unknown(_)) => true,
                ("; not proved", Answer::Refuted(_) | Answer::Unknown(_)) => true,
                ("; proved", Answer::Refuted(_)) => solver.is_none(),
                ("; proved" | "; refuted", Answer::Unknown(_)) => solver.is_none(),
                _ => false,
            };
            if !is_right {
                failures.push(format!("{title}: {answer:?}"));
            }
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
    let Answer::Refuted(found) = answer else { panic!("{answer:?}") };
    assert_eq!(
        format!("{:?}", found.args),
        "[None, None, Some(Plain(i32 123456)), Some(Plain(i1 true))]"
    );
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
    let within = |solver_terms| {
        let budget = Budget { solver_terms, ..Effort::Normal.budget() };
        prove(pair, Some(&solver), budget, &Cancel::default())
    };
    assert_eq!(within(100), Answer::Proved);
    assert_eq!(within(2), Answer::Unknown("the function is too large for z3".into()));
}
