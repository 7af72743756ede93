//! Runs the pass on `tests/instcombine/*.ll`. Each file's expected output and reasons are in the
//! `.snap` beside it; `INSTA_UPDATE=always cargo test instcombine` writes them again.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::*;
use crate::body::Code;
use crate::ir::{Flags, Function, Op, Value};
use crate::walk::{self, MoveKind, Timeline};

fn directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/instcombine")
}

fn files() -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory()).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "ll")).collect()
}

fn load(path: &Path) -> Module {
    Module::parse(std::fs::read_to_string(path).unwrap().into()).unwrap()
}

/// Runs the pass, and checks that every step leaves valid code.
fn record(module: &Module, input: &Function, rule_set: &RuleSet) -> (Timeline, Function) {
    let mut cx = Recorder::new(input.clone(), Detail::Moves, &[]);
    let arch = module.triple.as_deref().and_then(crate::arch::Arch::of_triple);
    let options = Options { hooks: Hooks::of(arch), ..Options::default() };
    cx.run(Symbol::new("instcombine"), |cx| combine(cx, module, rule_set, options));
    let output = cx.body().clone();
    let (timeline, mut replayed) = (cx.finish().0, walk::Function::Ir(input.clone()));
    for step in &timeline.steps {
        replayed.apply(&step.change);
        let is_valid = matches!(&replayed, walk::Function::Ir(it) if crate::verify::ir::function(module, it).is_ok());
        assert!(is_valid, "@{} is invalid after {}", input.name(), step.rule.name);
    }
    (timeline, output)
}

/// The module after the pass, and the recording of each function.
fn combined(module: &Module) -> (String, Vec<Timeline>) {
    let rule_set = RuleSet::built_in().unwrap();
    let (timelines, outputs): (Vec<_>, Vec<_>) =
        module.functions.iter().map(|function| record(module, function, rule_set)).unzip();
    (module.print(&outputs.iter().map(Some).collect::<Vec<_>>()).into(), timelines)
}

/// Runs these rules alone on a function of `i8 %p` and `i8 %q` that returns `%r`.
fn with_rules(rules: &str, code: &str) -> (Timeline, Function) {
    let mut rule_set = RuleSet::default();
    rule_set.read("test", rules).unwrap();
    let text = format!("define i8 @f(i8 %p, i8 %q) {{\n{code}\nret i8 %r\n}}");
    let module = Module::parse(text.into()).unwrap();
    record(&module, &module.functions[0], &rule_set)
}

#[test]
fn outputs_and_reasons_are_as_expected() {
    for path in files() {
        let module = load(&path);
        let (mut text, timelines) = combined(&module);
        for (function, timeline) in module.functions.iter().zip(timelines) {
            assert_eq!(timeline.runs[0].notice, None);
            for step in timeline.steps {
                write!(text, "\n; @{} {}: {}", function.name(), step.rule.name, step.why).unwrap();
            }
        }
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!(
            { snapshot_path => directory(), prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, text) }
        );
    }
}

#[test]
fn every_form_of_every_rule_fires() {
    let fires = |form: &rule::Rewrite| {
        form.family(&[1, 2, 3, 4], rule::Lanes::Scalars)
            .try_each(|_| ControlFlow::Break(()))
            .is_break()
            || form.sample(4, rule::Lanes::Scalars).next().is_some()
    };
    let idle = RuleSet::built_in().unwrap().all().filter(|form| !fires(form));
    assert_eq!(idle.map(|form| &form.text).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_fold_fires() {
    let timelines = files().into_iter().flat_map(|path| combined(&load(&path)).1);
    let mut fired: BTreeSet<_> =
        timelines.flat_map(|it| it.steps).map(|step| step.rule.name).collect();
    fired.extend(RuleSet::built_in().unwrap().all().map(|form| form.rule.name));
    let names = rules().into_iter().map(|(rule, _)| rule.name);
    assert_eq!(names.filter(|name| !fired.contains(name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_near_miss_names_the_part_that_failed() {
    let rule = r#"r: mul (one_use add nsw %x, C), %y => %x if C s> 5 "No reason.""#;
    for (code, expected) in [
        ("%t = add nsw i8 %p, 9\n%r = mul i8 %t, %t", "r: %t has 2 uses"),
        ("%t = add i8 %p, 9\n%r = mul i8 %q, %t", "r: %t needs nsw"),
        (
            "%t = add nsw i8 %p, 2\n%r = mul i8 %t, %q",
            "r: needs C s> 5, but %x = %p, C = 2, %y = %q",
        ),
    ] {
        let moves = with_rules(rule, code).0.moves;
        let failed =
            moves.iter().filter(|it| it.kind == MoveKind::Failed && it.text.starts_with("r:"));
        assert_eq!(failed.map(|it| &*it.text).collect::<Vec<_>>(), [expected]);
    }
}

#[test]
fn why_not_lists_the_closest_rule_first() {
    let mut rule_set = RuleSet::default();
    let rules = r#"far: mul (sub %x, %y), %z => %x "W" near: mul (add nsw %x, C), %y => %x "W"
        fits: for OP in (or, add) mul (OP %x, C), %y => %x "It is {OP}.""#;
    rule_set.read("test", rules).unwrap();
    let text = "define i8 @f(i8 %p) {\n%t = add i8 %p, 1\n%r = mul i8 %t, %p\nret i8 %r\n}";
    let module = Module::parse(text.into()).unwrap();
    let function = &module.functions[0];
    let misses = rule_set.why_not(&module, function, function.insts().nth(1).unwrap());
    let misses: Vec<_> = misses.iter().map(|it| (it.rule.name, &*it.failure)).collect();
    assert_eq!(
        misses[..3],
        [
            ("fits", "would fire: It is add."),
            ("near", "%t needs nsw"),
            ("far", "%t does not fit the pattern")
        ]
    );
}

#[test]
fn every_commuted_form_matches() {
    let rule = r#"r: add (and %x, %y), (or %x, (sub 0, %y)) => %x "Gives {%x}.""#;
    let pair =
        |form: u32, a, b| if form & 1 == 0 { format!("{a}, {b}") } else { format!("{b}, {a}") };
    for form in 0..8 {
        let (and, or, add) =
            (pair(form, "%p", "%q"), pair(form >> 1, "%p", "%n"), pair(form >> 2, "%a", "%o"));
        let code =
            format!("%n = sub i8 0, %q\n%a = and i8 {and}\n%o = or i8 {or}\n%r = add i8 {add}");
        assert!(
            with_rules(rule, &code).0.steps.iter().any(|step| step.why == "Gives %p."),
            "{code}"
        );
    }
}

#[test]
fn rules_that_undo_each_other_are_stopped_and_named() {
    let rules = r#"there: add %x, C => sub %x, -C "There." back: sub %x, C => add %x, -C "Back.""#;
    let notice = with_rules(rules, "%r = add i8 %p, 1").0.runs.remove(0).notice;
    assert_eq!(notice.unwrap(), "stopped at %r: these rules never settle: there, back");
    let growing = r#"grow: add %x, C => xor (add %x, C), 0 "Grow.""#;
    assert!(with_rules(growing, "%r = add i8 %p, 1").0.runs[0].notice.is_some());
}

#[test]
fn a_result_of_the_wrong_type_is_refused() {
    for result in ["zext %x", "fadd %x, %x", "icmp eq %x, 0", "1.5", "1000", "@llvm.bswap(%x)"] {
        let rule = format!(r#"r: add %x, C => {result} "No reason.""#);
        assert!(with_rules(&rule, "%r = add i8 %p, 1").0.steps.is_empty(), "{result}");
    }
}

#[test]
fn a_bad_rule_gets_a_located_error() {
    for (source, place, message) in [
        (r#"r: plus %x, 0 => %x "W""#, "plus", "expected an opcode such as `add`"),
        (r#"r: for A B in (add 0, or) A %x, B => %x "W""#, ")", "expected what `B` stands for"),
        (r#"r: for A in (add, plus) A %x, 0 => %x "W""#, "A", "expected an opcode such as `add`"),
        (r#"r: add %x, 0 => %y "W""#, "%y", "the pattern has no `%y`"),
        (r#"r: add exact %x, 0 => %x "W""#, "exact", "this instruction cannot have exact"),
        (r#"r: add %x, C => %x + C "W""#, "%x", "expected a constant, but this is a value"),
        (r#"r: add %x, 0 -> %x "W""#, "->", "a rule has no `->`. Did you mean `=>`?"),
        (
            r#"r: mul %x, C => %x if is_power_of_2(C) "W""#,
            "is_power_of_2",
            "there is no function `is_power_of_2`. Did you mean `is_power_of_two`?",
        ),
        (r#"r: add %x, 0 → %x "W""#, "→", "a rule has no such arrow. Did you mean `=>`?"),
        (
            r#"r: mul %x, C => %x if isPowerOf2(C) "W""#,
            "isPowerOf2",
            "there is no function `isPowerOf2`. Did you mean `is_power_of_two`?",
        ),
        (r#"r: add %x, C => %x if odd(C) "W""#, "odd", "there is no function `odd`"),
        (r#"r: add %x, C => log2(C, C) "W""#, "log2(C, C)", "`log2` takes a constant"),
        (r#"r: add %x, C => %x "W {C2}""#, "C2", "the pattern has no `C2`"),
        (r#"r: add %x, C => %x "W {C""#, "{", "this `{` is not closed"),
        (r#"r: add %x, C => %x "W" r: sub %x, C => %x "W""#, "r:", "there is already a rule `r`"),
    ] {
        let error = RuleSet::default().read("test", source).unwrap_err();
        assert_eq!((error.span.of(source), &*error.message), (place, message));
    }
}

/// Each instruction without its name or a call's attributes, with results known by position; and
/// its flags apart.
fn shape(function: &Function) -> (Vec<(Option<Op>, String)>, Vec<Flags>) {
    let order: Vec<_> = function.insts().collect();
    let operand = |&value: &Value| match value {
        Value::Inst(id) => format!("#{:?}", order.iter().position(|&it| it == id)),
        _ => format!("{} {}", function.type_of(value), function.show(value)),
    };
    let describe = |&id: &InstId| {
        let inst = &function[id];
        let operands: Vec<_> = inst.operands.iter().map(operand).collect();
        let op = Some(inst.op).filter(|op| !matches!(op, Op::Call(_)));
        ((op, format!("{} {operands:?}", inst.ty)), inst.flags)
    };
    order.iter().map(describe).unzip()
}

#[test]
#[ignore = "needs opt-22"]
fn results_agree_with_opt() {
    let opt = |passes: &str, path: &Path| {
        let output = Command::new("opt-22").args(["-S", passes]).arg(path).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Module::parse(String::from_utf8(output.stdout).unwrap().into()).unwrap()
    };
    let mut differences = Vec::new();
    for path in files() {
        let written = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&written, combined(&load(&path)).0).unwrap();
        let ours = opt("-passes=verify", written.path());
        let theirs = opt("-passes=instcombine<no-verify-fixpoint>", &path);
        for (ours, theirs) in ours.functions.iter().zip(&theirs.functions) {
            let ((our_code, our_flags), (their_code, their_flags)) = (shape(ours), shape(theirs));
            let adds_no_flag =
                their_flags.iter().zip(our_flags).all(|(theirs, ours)| theirs.contains(ours));
            if our_code != their_code || !adds_no_flag {
                differences.push(format!("{}: @{}", path.display(), ours.name()));
            }
        }
    }
    assert_eq!(differences, [""; 0]);
}
