//! `tests/lockstep` holds pairs of `@src` and `@tgt`, with a blank line between them. All of them are
//! proved with no solver. A comment `; breaks: OLD => NEW` gives an edit of `@tgt` after which it
//! must not be.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::body::Symbol;
use crate::check::correspondence::{Correspondence, Translator};
use crate::check::{Checker, Claim, Effort, Pair, Side};
use crate::ir::Module;
use crate::toolchain::Cancel;
use crate::verify;

const PRELUDE: &str = include_str!("../../../../tests/lockstep/prelude.ll");
const CASES: [&str; 3] = [
    include_str!("../../../../tests/lockstep/branches.ll"),
    include_str!("../../../../tests/lockstep/loops.ll"),
    include_str!("../../../../tests/lockstep/memory.ll"),
];

/// Words of an instruction, any of which may take the place of another.
const ALIKE: &[&[&str]] = &[
    &["add", "sub", "xor", "or", "and", "add nsw", "add nuw"],
    &["eq", "ne", "slt", "sle", "sgt", "ult", "ugt"],
    &["0", "1", "2", "4", "8", "-1", "undef", "poison"],
    &["sext", "zext"],
    &["%p", "%q", "@g"],
    &["%x", "%y", "%n", "%i", "%a", "%b"],
    &["getelementptr", "getelementptr inbounds"],
];

/// Each case as the text up to `@tgt`, and the rest.
fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    CASES.iter().flat_map(|it| it.split("\n\n")).map(|it| it.split_at(it.rfind("define").unwrap()))
}

fn parse(source: &str, target: &str) -> Option<Module> {
    let module = Module::parse(format!("{PRELUDE}{source}{target}\n").into()).ok()?;
    if verify::ir::module(&module).is_ok() { Some(module) } else { None }
}

fn pair(module: &Module) -> Pair<'_> {
    let side = |name| Side { module, function: module.definition(Symbol::new(name)).unwrap() };
    Pair { before: side("src"), after: side("tgt") }
}

fn is_proved(module: &Module) -> bool {
    let (checker, nobody) = (Checker::new(Some(Path::new("none"))), FxHashSet::default());
    let correspondence =
        Correspondence::new(pair(module), &mut Translator::new(module, module, &nobody), &[]);
    let step = correspondence.step();
    assert!(std::sync::Arc::ptr_eq(step.before.header(), step.after.header()));
    checker.proves_in_lockstep(&step, Effort::Bulk, &Cancel::default())
}

#[test]
fn each_case_is_proved_until_it_is_broken() {
    let mut surprises = Vec::new();
    for (source, target) in cases() {
        let title = source.lines().next().unwrap();
        if !is_proved(&parse(source, target).expect(title)) {
            surprises.push(format!("{title}: not proved"));
        }
        for edit in source.lines().filter_map(|it| it.strip_prefix("; breaks: ")) {
            let (old, new) = edit.split_once(" =>").unwrap();
            let broken = target.replacen(old, &new.replace(" | ", "\n"), 1);
            assert_ne!(broken, target, "{edit}");
            if is_proved(&parse(source, &broken).expect(edit)) {
                surprises.push(format!("{title}: proved with {edit}"));
            }
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}

fn mutated(function: &str, random: &mut fastrand::Rng) -> String {
    let mut lines = Vec::from_iter(function.lines().map(str::to_owned));
    let at = random.usize(1..lines.len() - 1);
    match random.u8(..6) {
        0 => _ = lines.remove(at),
        1 => lines.swap(at, at + 1),
        _ => {
            let spaced = lines[at].replace(',', " ,");
            let mut words = Vec::from_iter(spaced.split(' '));
            let others = |word: &str| ALIKE.iter().find(|it| it.contains(&word));
            let places =
                Vec::from_iter((0..words.len()).filter_map(|it| Some((it, others(words[it])?))));
            if let Some((place, others)) = random.choice(places) {
                words[place] = others[random.usize(..others.len())];
                lines[at] = words.join(" ");
            }
        }
    }
    lines.join("\n") + "\n"
}

/// `LOCKSTEP_MUTANTS` gives a longer run.
#[test]
fn no_input_refutes_a_mutant_that_is_proved() {
    let count = std::env::var("LOCKSTEP_MUTANTS").map_or(24, |it| it.parse().unwrap());
    let (checker, cancel) = (Checker::new(Some(Path::new("none"))), Cancel::default());
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(0), [0, 0]);
    for (source, target) in cases() {
        let (source, mut seen) = (&source[source.find("define").unwrap()..], FxHashSet::default());
        for round in 0..count {
            let sides = match round % 3 {
                0 => (mutated(source, &mut random), target.to_owned()),
                _ => (source.to_owned(), mutated(target, &mut random)),
            };
            let Some(module) = parse(&sides.0, &sides.1) else { continue };
            if !seen.insert(sides.clone()) {
                continue;
            }
            let is_proved = is_proved(&module);
            outcomes[usize::from(is_proved)] += 1;
            if is_proved {
                let Pair { before, after } = pair(&module);
                let claim = Claim::whole(&module, before.function, after.function);
                let verdict = checker.judge(&claim, Effort::Bulk, &cancel);
                assert!(!verdict.is_bad(), "{}{}{verdict:?}", sides.0, sides.1);
            }
        }
    }
    assert!(outcomes.iter().all(|&it| it > 40), "{outcomes:?}");
}
