//! Each file in `tests/verdicts` holds cases with a blank line between them. A case is a module with
//! `@src` and `@tgt`, or two modules with the line `; after` between them. It starts with what the
//! weakest of its verdicts has to be: a verdict, `not` and a verdict, `passed` (proved or tested),
//! `refused` (wrong or unknown), `solved` (wrong, if there is a solver), or `same`
//! (there is nothing to judge).

use std::fs;
use std::path::Path;

use super::*;
use crate::body::Symbol;
use crate::ir::Module;
use crate::toolchain::Cancel;
use crate::walk::Verdict;

fn parse(text: &str) -> Module {
    let module = Module::parse(text.into()).unwrap_or_else(|it| panic!("{}\n{text}", it.message));
    crate::verify::ir::module(&module).unwrap_or_else(|it| panic!("{}\n{text}", it.message));
    module
}

fn verdicts(checker: &Checker, case: &str) -> Vec<Verdict> {
    let cancel = Cancel::default();
    let effort = if case.starts_with("; solved") { Effort::Thorough } else { Effort::Normal };
    let Some((before, after)) = case.split_once("\n; after\n") else {
        let module = &parse(case);
        let side = |name| Side { module, function: module.definition(Symbol::new(name)).unwrap() };
        return vec![
            Pair { before: side("src"), after: side("tgt") }.judge(checker, effort, &cancel),
        ];
    };
    let (before, after) = (parse(before), parse(after));
    let modules = Modules::new(&before, &after);
    let judged =
        modules.subjects().into_iter().map(|it| modules.judge(checker, it, effort, &cancel));
    judged.chain(modules.unjudged().into_iter().map(|it| it.1)).collect()
}

fn check_cases(solver: &str) {
    let (checker, mut surprises, mut count) =
        (Checker::new(Some(Path::new(solver))), Vec::new(), 0);
    let files = fs::read_dir("tests/verdicts").unwrap().map(|it| it.unwrap().path());
    for file in files.filter(|it| it.is_file()) {
        for case in fs::read_to_string(file).unwrap().split("\n\n") {
            let (title, verdicts) = (case.lines().next().unwrap(), verdicts(&checker, case));
            let has = |name: &&str| verdicts.iter().any(|it| it.name() == *name);
            let found =
                ["wrong", "unknown", "tested", "proved"].into_iter().find(has).unwrap_or("same");
            let is_right = match title[2..].split(':').next().unwrap() {
                "passed" => matches!(found, "proved" | "tested"),
                "refused" => matches!(found, "wrong" | "unknown"),
                "solved" => found == "wrong" || found != "proved" && solver == "none",
                // Only a solver's counterexample casts doubt on these.
                "refuted" => found != "proved" && (found != "tested" || solver == "none"),
                expected if let Some(other) = expected.strip_prefix("not ") => {
                    found != other && found != "same"
                }
                expected => found == expected,
            };
            if !is_right {
                surprises.push(format!("{title}: {verdicts:?}"));
            }
            count += 1;
        }
    }
    assert!(surprises.is_empty() && count > 200, "of {count} cases: {surprises:#?}");
}

#[test]
fn each_case_gets_its_verdict_with_no_solver() {
    check_cases("none");
}

#[test]
#[ignore = "needs z3"]
fn each_case_gets_its_verdict_with_z3() {
    check_cases("z3");
}
