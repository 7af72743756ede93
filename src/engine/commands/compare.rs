//! Judging code that something else has transformed: one file against another, or `@src` against
//! `@tgt`.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::body::{Code, Symbol};
use crate::check::{Checker, Effort, Modules, Pair, Side};
use crate::engine::finding::FirstDifference;
use crate::engine::input::Module;
use crate::engine::input::diagnostic::locate;
use crate::engine::source::builtin::judge_machine;
use crate::engine::{Finding, Program, Report, Watch};
use crate::toolchain::Cancel;
use crate::walk::{Judgement, Moment, Reason, Verdict, align};
use crate::{ir, mir, verify};

/// With more changed functions than this, each gets a shorter search.
const FEW_FUNCTIONS: usize = 8;

/// Judges whether the code after refines the code before. Without `after`, the two sides are `@src`
/// and `@tgt` of `before`.
pub fn compare(
    checker: &Checker,
    before: &Path,
    after: Option<&Path>,
    watch: &Watch,
) -> Result<Report> {
    let mut report = Report::default();
    let Some(after) = after else {
        let program = Program::open_unverified(before)?;
        let (function, judgement) = source_and_target(checker, &program)?;
        let sides = ["src", "tgt"].map(|name| (&program, Symbol::new(name)));
        report.add(explained(Finding::new(function, judgement), sides));
        return Ok(report);
    };
    let is_input = |path| path == Path::new("-");
    ensure!(!is_input(before) || !is_input(after), "only one of the files can be standard input");
    let (before, after) = (Program::open(before)?, Program::open_unverified(after)?);
    before.ensure_same_kind(&after)?;
    let judged = match (&before.module, &after.module) {
        (Module::Ir(old), Module::Ir(new)) => modules(checker, old, new, watch),
        (Module::Mir(old), Module::Mir(new)) => machine_modules(old, new),
        _ => Vec::new(),
    };
    for (function, judgement) in judged {
        let sides = [(&before, function), (&after, function)];
        report.add(explained(Finding::new(function, judgement), sides));
    }
    Ok(report)
}

/// Gives a bad finding its diff, and the first value that differs in its witness. Each side is a
/// program, and the name that the function has there.
fn explained(mut finding: Finding, sides: [(&Program, Symbol); 2]) -> Finding {
    if !finding.judgement.verdict.is_bad() {
        return finding;
    }
    let functions =
        sides.map(|(program, name)| Some(program.function(program.function_named(name)?)));
    let [Some(before), Some(after)] = functions else { return finding };
    let change = before.clone().follow(&after);
    let mut followed = before.clone();
    (finding.removed, finding.added) = followed.apply_showing_lines(&change);
    if let Verdict::Wrong(witness) = &finding.judgement.verdict
        && *witness.entry == *finding.function
    {
        let ids = after.code().all_insts().into_iter().zip(followed.code().all_insts());
        let (ids, mut run) = (FxHashMap::from_iter(ids), witness.after.clone());
        run.values.retain_mut(|(id, _)| ids.get(id).map(|new| *id = *new).is_some());
        let moments =
            align([before.code(), followed.code()], [&witness.before, &run], Some(&change));
        finding.first_difference = moments.into_iter().find(Moment::differs).and_then(|moment| {
            let ((_, before), (inst, after)) = moment.before.zip(moment.after)?;
            Some(FirstDifference { instruction: followed.code().inst_text(inst), before, after })
        });
    }
    finding
}

fn source_and_target(checker: &Checker, program: &Program) -> Result<(Symbol, Judgement)> {
    let (Module::Ir(module), Some(source), Some(target)) = (
        &program.module,
        program.function_named(Symbol::new("src")),
        program.function_named(Symbol::new("tgt")),
    ) else {
        bail!(
            "{} does not define both @src and @tgt in LLVM IR. To compare two files, name both",
            program.name()
        );
    };
    let (source, target) = (&module.functions[source.index()], &module.functions[target.index()]);
    let others = module.functions.iter().filter(|&it| !std::ptr::eq(it, target));
    verify::ir::functions(module, others)
        .map_err(|it| locate(&it, program.name(), &module.source))?;
    let side = |function| Side { module, function };
    let verdict = match verify::ir::function(module, target) {
        Ok(()) => Pair { before: side(source), after: side(target) }.judge(
            checker,
            Effort::Thorough,
            &Cancel::default(),
        ),
        Err(fault) => Verdict::Invalid(fault.message),
    };
    Ok((source.name(), verdict.into()))
}

fn modules(
    checker: &Checker,
    before: &ir::Module,
    after: &ir::Module,
    watch: &Watch,
) -> Vec<(Symbol, Judgement)> {
    let fault = |it: &ir::Function| {
        Some((it.name(), Verdict::Invalid(verify::ir::function(after, it).err()?.message).into()))
    };
    let invalid: Vec<_> = after.functions.par_iter().filter_map(fault).collect();
    // Any other function might call one of these, so nothing can be run.
    if !invalid.is_empty() {
        return invalid;
    }
    let modules = Modules::new(before, after);
    let subjects = modules.subjects();
    let effort = if subjects.len() <= FEW_FUNCTIONS { Effort::Thorough } else { Effort::Normal };
    let counter = watch.counter("judging", subjects.len(), "functions");
    let judge = |function: &&ir::Function| {
        let verdict = modules.judge(checker, function, effort, &Cancel::default());
        counter();
        (function.name(), verdict.into())
    };
    let mut judged: Vec<_> = subjects.par_iter().with_max_len(1).map(judge).collect();
    judged.extend(modules.unjudged().into_iter().map(|(name, verdict)| (name, verdict.into())));
    judged
}

fn machine_modules(before: &mir::Module, after: &mir::Module) -> Vec<(Symbol, Judgement)> {
    let lines = |code: &dyn Code| -> Vec<String> {
        let of_block = |block| {
            let insts = code.inst_list(block).into_iter().map(|it| code.inst_text(it));
            [code.label_text(block)].into_iter().chain(insts)
        };
        code.block_list().into_iter().flat_map(of_block).collect()
    };
    let by_name: FxHashMap<_, _> = after.functions.iter().map(|it| (it.name(), it)).collect();
    let judge = |old: &mir::Function| {
        let judgement = match by_name.get(&old.name()).copied() {
            Some(new) if lines(old) == lines(new) => return None,
            Some(new) => judge_machine(&before.ir, old, new, &[], &Cancel::default()),
            None => Verdict::Unknown(Reason::NotDefinedAfter).into(),
        };
        Some((old.name(), judgement))
    };
    before.functions.par_iter().filter_map(judge).collect()
}
