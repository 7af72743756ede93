use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::*;
use crate::engine::{Program, Request, Walk};
use crate::mir::Module;
use crate::toolchain::Llc;
use crate::walk::{self, Detail, MismatchKind};

fn cases(folder: &str, extension: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|it| it.extension().unwrap() == extension).collect();
    paths.sort();
    paths
}

struct Judged {
    module: Module,
    before: Function,
    after: Function,
    verdict: Verdict,
}

/// Calls `visit` with each step of `passes` over a file, and its verdict.
fn each_step(text: &str, passes: Option<&str>, mut visit: impl FnMut(&Judged)) {
    let request = Request { passes: passes.map(str::to_owned), ..Request::default() };
    let walk = Walk::new(Arc::new(Program::parse("test", text).unwrap()), &request).unwrap();
    let mut module = Module::parse(text.into()).unwrap();
    for id in walk.functions().all() {
        let mut function = walk.functions().input(id);
        for step in walk.source().record(id, Detail::Steps, &Default::default()).timeline.steps {
            let walk::Function::Mir(before) = function.clone() else { panic!("not MIR") };
            function.apply(&step.change);
            let walk::Function::Mir(after) = function.clone() else { panic!("not MIR") };
            let (arch, changed) = (module.arch.unwrap(), step.change.insts());
            let verdict = test(&module.ir, arch, &before, &after, &changed, &Cancel::default());
            let judged = Judged { module, before, after, verdict };
            visit(&judged);
            module = judged.module;
        }
    }
}

fn verdicts(text: &str, passes: Option<&str>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    each_step(text, passes, |step| verdicts.push(step.verdict.clone()));
    verdicts
}

fn outcome(module: &Module, function: &Function, args: &str) -> String {
    execute(&module.ir, module.arch.unwrap(), function, args).unwrap().outcome
}

/// A file of one function, whose lines are separated by `;`.
fn source(triple: &str, body: &str) -> String {
    let lines = body.split(';').map(|line| format!("  {}\n", line.trim())).collect::<String>();
    format!(
        "--- |\n  target triple = \"{triple}\"\n...\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{lines}"
    )
}

fn parse(triple: &str, body: &str) -> Module {
    Module::parse(source(triple, body).into()).unwrap()
}

/// The verdict on replacing `old` with `new` in `body`.
fn rewrite(triple: &str, body: &str, old: &str, new: &str) -> Verdict {
    let [before, after] = [body, &body.replace(old, new)].map(|body| parse(triple, body));
    let (f, g) = (&before.functions[0], &after.functions[0]);
    let changed: Vec<_> = f.insts().filter(|&id| f.inst_text(id).contains(old)).collect();
    assert!(!changed.is_empty());
    test(&before.ir, before.arch.unwrap(), f, g, &changed, &Cancel::default())
}

#[test]
fn only_the_holes_of_the_colossus_pass_are_bad() {
    for path in cases("colossus", "mir") {
        let (text, name) = (fs::read_to_string(&path).unwrap(), path.file_name().unwrap());
        let is_tested = |it: &Verdict| matches!(it, Verdict::Tested { .. });
        let found = verdicts(&text, None);
        match name.to_str().unwrap() {
            "hole-tied-operand.mir" => assert_eq!(found[0].name(), "invalid"),
            name if name.starts_with("hole-") => {
                assert!(found.iter().any(|it| it.name() == "wrong"), "{name}: {found:?}");
            }
            name => assert!(found.iter().all(is_tested), "{name}: {found:?}"),
        }
        let sound = verdicts(&text, Some("colossus-and-elim<sound>"));
        assert!(sound.iter().all(is_tested), "{name:?}: {sound:?}");
    }
}

#[test]
fn runs_give_what_the_case_headers_say() {
    let mut checked = 0;
    for path in cases("colossus", "mir") {
        let text = fs::read_to_string(&path).unwrap();
        let header = |key: &str| text.lines().find_map(|line| line.strip_prefix(key));
        let Some(args) = header("# INPUT: ") else { continue };
        let mut outcomes = Vec::new();
        each_step(&text, None, |step| {
            outcomes.extend([&step.before, &step.after].map(|f| outcome(&step.module, f, args)));
        });
        let ends =
            [("# RETURNS-BEFORE: ", outcomes.first()), ("# RETURNS-AFTER: ", outcomes.last())];
        for (key, outcome) in ends {
            let first = outcome.unwrap().split(',').next().unwrap();
            assert_eq!(first, format!("$m0 = {}", header(key).unwrap()), "{path:?}");
            checked += 1;
        }
    }
    assert_eq!(checked, 36);
}

#[test]
fn witnesses_are_small_and_can_be_typed_back_in() {
    let mut shown = String::new();
    for path in cases("colossus", "mir") {
        each_step(&fs::read_to_string(&path).unwrap(), None, |step| {
            let Verdict::Wrong(witness) = &step.verdict else { return };
            let inputs = witness.inputs.iter().map(|(name, value)| format!("{name}={value}"));
            let args = inputs.collect::<Vec<_>>().join(" ");
            let (old, new) = (&witness.before.outcome, &witness.after.outcome);
            assert_eq!(outcome(&step.module, &step.before, &args), *old);
            assert_eq!(outcome(&step.module, &step.after, &args), *new);
            shown += &format!("{}: {args}: {old}, then {new}\n", witness.entry);
        });
    }
    insta::with_settings!({snapshot_path => "../../../tests/colossus", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("witnesses", shown);
    });
}

#[test]
fn stale_liveness_is_a_warning() {
    let warned = |name: &str, passes| {
        let path = cases("colossus", "mir").into_iter().find(|it| it.ends_with(name)).unwrap();
        let mut warnings = Vec::new();
        each_step(&fs::read_to_string(path).unwrap(), passes, |step| {
            warnings = verify::mir::warnings(&step.after);
        });
        warnings.join("\n")
    };
    assert!(warned("stale-kill.mir", None).contains("kills $m2, which is read again"));
    assert!(warned("stale-live-in.mir", None).contains("needs $m2, but its live-in list lacks it"));
    for name in ["stale-kill.mir", "stale-live-in.mir", "ok-strcmp.mir"] {
        assert_eq!(warned(name, Some("colossus-and-elim<sound>")), "");
    }
}

fn assert_no_alarm(text: &str, name: &Path) -> usize {
    let found = verdicts(text, None);
    for verdict in &found {
        let is_excuse = |why: &str| why.contains("not link") || why.contains("low part of another");
        let is_excused = matches!(verdict, Verdict::Unknown(why) if is_excuse(&why.to_string()));
        let is_fine = matches!(verdict, Verdict::Tested { .. }) || is_excused;
        assert!(is_fine, "{name:?}: {verdict:?}");
    }
    found.len()
}

#[test]
fn the_riscv_pass_raises_no_alarm() {
    let paths = cases("riscv", "mir");
    let steps = paths.iter().map(|path| assert_no_alarm(&fs::read_to_string(path).unwrap(), path));
    assert!(steps.sum::<usize>() > 0);
}

fn lowered(llc: &str, triple: &str, name: &str, model: &str) -> String {
    let path = cases("riscv", "ll").into_iter().find(|it| it.ends_with(name)).unwrap();
    let args = ["-mattr=+m,+a,+f,+d,+zfh,+zba".to_owned(), format!("-code-model={model}")];
    let text = fs::read_to_string(path).unwrap();
    Llc::new(Path::new(llc), &args, &text)
        .unwrap()
        .lower(&text, Some(triple), "riscv-merge-base-offset")
        .unwrap()
}

#[test]
#[ignore = "needs llc-16 and llc-22"]
fn only_llvm_16_loses_the_class_of_a_tail_call() {
    let judge =
        |llc| verdicts(&lowered(llc, "riscv64", "miscompile16-tail-call.ll", "small"), None);
    assert!(matches!(&judge("llc-16")[..], [Verdict::Invalid(why)] if why.contains("gprtc")));
    assert!(matches!(judge("llc-22")[..], [Verdict::Tested { .. }]));
}

#[test]
#[ignore = "needs llc-22"]
fn compiled_riscv_code_raises_no_alarm() {
    for name in ["arith.ll", "memory.ll", "newer.ll"] {
        for (triple, model) in [("riscv32", "small"), ("riscv64", "small"), ("riscv64", "medium")] {
            assert!(assert_no_alarm(&lowered("llc-22", triple, name, model), Path::new(name)) > 0);
        }
    }
}

#[test]
fn riscv_arithmetic_at_its_corners() {
    #[rustfmt::skip]
    let cases = [
        ("riscv64", "ADDW", "0x7fffffff", "1", "0xffffffff80000000"),
        ("riscv64", "SRLW", "-1", "33", "0x7fffffff"),
        ("riscv64", "SRAW", "0x80000000", "4", "0xfffffffff8000000"),
        ("riscv64", "DIVUW", "5", "0x100000000", "0xffffffffffffffff"),
        ("riscv64", "DIV", "0x8000000000000000", "-1", "0x8000000000000000"),
        ("riscv64", "MULHU", "-1", "-1", "0xfffffffffffffffe"),
        ("riscv64", "MULHSU", "-1", "-1", "0xffffffffffffffff"),
        ("riscv64", "SH2ADD_UW", "-1", "4", "0x400000000"),
        ("riscv32", "DIV", "0x80000000", "-1", "0x80000000"),
        ("riscv32", "REM", "-7", "0", "0xfffffff9"),
        ("riscv32", "SRA", "-8", "33", "0xfffffffc"),
        ("riscv32", "SLT", "-1", "0", "0x1"),
        ("riscv32", "MULH", "-2", "3", "0xffffffff"),
    ];
    for (triple, opcode, a, b, result) in cases {
        let module = parse(triple, &format!("$x10 = {opcode} $x10, $x11; PseudoRET implicit $x10"));
        let found = outcome(&module, &module.functions[0], &format!("a0={a}, $x11 = {b}"));
        assert_eq!(found, format!("$x10 = {result}"), "{opcode}");
    }
}

const LOAD: &str = "%0:gpr = LUI target-flags(riscv-hi) @g + 16; \
    %1:gpr = LW %0, target-flags(riscv-lo) @g + 16; $x10 = COPY %1; PseudoRET implicit $x10";

#[test]
fn an_offset_on_the_low_half_alone_is_caught_by_its_carry() {
    for triple in ["riscv32", "riscv64"] {
        assert_eq!(rewrite(triple, LOAD, "hi) @g + 16", "hi) @g").name(), "wrong");
    }
}

#[test]
fn an_offset_out_of_range_is_a_link_error() {
    let verdict = rewrite("riscv64", LOAD, "+ 16", "+ 2147483000");
    assert!(matches!(verdict, Verdict::Unknown(why) if why.to_string().contains("would not link")));
}

#[test]
fn stores_and_arguments_are_observed() {
    let body = "SW $x11, $x10, 0; $x10 = ADDI $x11, 1; \
        PseudoCALL @g, csr_ilp32_lp64, implicit $x10; PseudoRET";
    for (old, new, kind) in
        [("SW", "SH", MismatchKind::Memory), ("$x11, 1", "$x11, 2", MismatchKind::Value)]
    {
        let verdict = rewrite("riscv64", body, old, new);
        assert!(matches!(&verdict, Verdict::Wrong(it) if it.kind == kind), "{verdict:?}");
    }
}

#[test]
fn an_unknown_opcode_can_be_tested_around_but_gives_no_witness() {
    let body = "%0:gpr = ADDI $x10, 0; %1:gpr = CPOP %0; $x10 = COPY %1; PseudoRET implicit $x10";
    assert_eq!(rewrite("riscv64", body, "ADDI", "ORI").name(), "tested");
    assert_eq!(rewrite("riscv64", body, "ADDI $x10, 0", "XORI $x10, 1").name(), "unknown");
}

#[test]
fn an_input_that_breaks_a_flag_gives_no_witness() {
    let body = "$x10 = disjoint OR $x10, $x11; PseudoRET implicit $x10";
    assert!(!rewrite("riscv64", body, "disjoint OR", "ADD").is_bad());
    assert!(rewrite("riscv64", body, "disjoint OR", "AND").is_bad());
}

#[test]
fn an_undefined_value_gives_no_witness() {
    let body = "$m0 = COPY undef $m1; RTN_PSEUDO; RTN_REG_HOLDER implicit $m0";
    assert_eq!(rewrite("colossus", body, "undef $m1", "$m2").name(), "unknown");
}

#[test]
fn code_that_no_input_reaches_is_tested_from_its_block_but_never_wrong() {
    let body = "%0:gpr = COPY $x10; BEQ %0, %0, %bb.2; bb.1:; %1:gpr = ADDI %0, 0; \
        $x10 = COPY %1; bb.2:; PseudoRET implicit $x10";
    assert_eq!(rewrite("riscv64", body, "ADDI", "ORI").name(), "tested");
    assert_eq!(rewrite("riscv64", body, "ADDI", "ANDI").name(), "unknown");
}

#[test]
fn the_search_passes_one_test_after_another() {
    let tests = (0..4).map(|n| {
        format!("$m1 = LDZ8_ZI $m0, $mzero, {n}, 0; $m1 = CMPEQ_ZI $m1, {}, 0; BRZ $m1, %bb.5, 0; bb.{}:;", 97 + n, n + 1)
    });
    let end = "$m0 = SETZI 77, 0; bb.5:; RTN_PSEUDO; RTN_REG_HOLDER implicit $m0";
    let verdict = rewrite("colossus", &(tests.collect::<String>() + end), "SETZI 77", "SETZI 78");
    assert!(
        matches!(&verdict, Verdict::Wrong(it) if it.inputs[1].1 == "61,62,63,64"),
        "{verdict:?}"
    );
}

#[test]
fn bad_inputs_are_explained() {
    let module = parse("colossus", "RTN_PSEUDO");
    for (args, message) in [
        ("3", "`3` has no name"),
        ("$x1=3", "`$x1` is not a register"),
        ("$m0=abc", "`abc` is not a number"),
        ("$m0=0x100000000", "does not fit in $m0"),
        ("mem[0x1000]=100", "`100` is not a byte"),
    ] {
        let error = execute(&module.ir, Arch::Colossus, &module.functions[0], args).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

/// The verdict on selecting `f`, once `old` in its machine code has become `new`.
fn selection_with(old: &str, new: &str) -> Verdict {
    let text = "declare i32 @g(i8 zeroext)\n\
        define signext i32 @f(i32 %x, ptr %p) {\n  %byte = load i8, ptr %p\n  \
        %got = call i32 @g(i8 %byte)\n  %again = load i8, ptr %p\n  %less = sub i8 %again, 3\n  \
        store i8 %less, ptr %p\n  %sum = add i32 %got, %x\n  %half = ashr i32 %x, 1\n  \
        %r = xor i32 %sum, %half\n  ret i32 %r\n}\n";
    let request = Request { passes: Some("select".into()), ..Request::default() };
    let walk = Walk::new(Arc::new(Program::parse("test", text).unwrap()), &request).unwrap();
    let recording = walk.source().record(walk.selected()[0], Detail::Rules, &Default::default());
    let code = recording.output.unwrap().text();
    assert!(code.contains(old), "{code}");
    let module = crate::ir::Module::parse(text.into()).unwrap();
    let after = Function::parse_dump(module.functions[0].name(), &code.replace(old, new), None);
    let before = Side { module: &module, function: &module.functions[0] };
    test_selection(before, &after.unwrap(), &Cancel::default())
}

#[test]
fn a_fault_in_selected_code_is_found() {
    assert_eq!(selection_with("", "").name(), "tested");
    for (old, new, kind) in [
        ("ADDW", "ADD", MismatchKind::Value),
        ("%x:gpr = ADDIW", "%x:gpr = ADDI", MismatchKind::Value),
        (", 255", ", -1", MismatchKind::Value),
        (", -3", ", 3", MismatchKind::Memory),
    ] {
        let verdict = selection_with(old, new);
        assert!(matches!(&verdict, Verdict::Wrong(it) if it.kind == kind), "{old}: {verdict:?}");
    }
    assert_eq!(selection_with("SB %less, %p, 0", "").name(), "unknown");
}

#[test]
fn a_spill_has_to_be_stored_before_it_is_loaded() {
    let function = |body: &str| {
        let text = format!("name: f\ntarget: riscv64\nbb.0:\n{body}\nPseudoRET implicit $x10\n");
        Function::parse_dump(crate::body::Symbol::new("f"), &text, None).unwrap()
    };
    let (module, before) = (crate::ir::Module::default(), function("$x10 = COPY $x11"));
    let verdict =
        |body| test(&module, Arch::RiscV64, &before, &function(body), &[], &Cancel::default());
    assert_eq!(verdict("SD $x11, %stack.0, 0\n$x10 = LD %stack.0, 0").name(), "tested");
    assert_eq!(verdict("SD $x12, %stack.0, 0\n$x10 = LD %stack.0, 0").name(), "wrong");
    assert_eq!(verdict("SD $x11, %stack.0, 0\n$x10 = LD %stack.1, 0").name(), "wrong");
}
