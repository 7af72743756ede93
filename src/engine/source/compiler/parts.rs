//! Judging a large module part by part, where its parts do not refer to each other.
//!
//! Each of LLVM's dumps takes time in proportion to the whole module, so one compile of ten times
//! the functions would take a hundred times as long. A part is a replay, and not the user's own
//! compile. It is used only if it makes the very same functions, and a bad step in it only says
//! which function to follow in the real compile.

use std::sync::Arc;

use anyhow::Result;
use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Compiler, Stages, sweep};
use crate::body::Symbol;
use crate::check::Checker;
use crate::engine::report::Finding;
use crate::engine::source::OnFindings;
use crate::engine::{FunctionId, Program, Watch};
use crate::ir::{self, Callees};
use crate::toolchain::{Input, ModuleDump, Observer};
use crate::walk::{Stage, without_numbers};

/// Groups are packed into parts of about this many bytes of code. Smaller ones would spend more time
/// on starting the compiler than on its dumps.
const PART_SIZE: usize = 12 << 10;

/// The parts, if the module has several and they are optimized as they are in the whole.
pub fn split(compiler: &Compiler, watch: &Watch) -> Option<Vec<Compiler>> {
    let (optimizer, program) = (compiler.stages.optimizer.as_ref()?, compiler.functions.program());
    let is_opt_alone =
        compiler.stages.llc.is_none() && !optimizer.driver().has_stage(Stage::CodeGenerator);
    if !is_opt_alone
        || !matches!(optimizer.input(), Input::Module(_))
        || !optimizer.left_out().is_empty()
    {
        return None;
    }
    let groups = pack(program.ir());
    if groups.len() < 3 {
        return None;
    }
    let whole =
        compiler.observe(Stage::Optimizer, "compiling", watch, |it| optimizer.output(it)).ok()?;
    let (whole, counter) =
        (ModuleDump::new(whole), watch.counter("compiling", groups.len(), "parts"));
    let part = |names: &Vec<Symbol>| {
        let text = ir::extract(program.ir(), names, Callees::Defined, &[]);
        let part = optimizer.on(Input::Module(text.as_str().into()));
        let output = ModuleDump::new(part.output(Observer::silent(&watch.cancel)).ok()?);
        let program = Arc::new(Program::parse(program.name(), &text).ok()?);
        let same = |name| {
            whole.function(name).map(without_numbers) == output.function(name).map(without_numbers)
        };
        let inputs = program.functions().into_iter().map(|id| program.code(id).name());
        counter();
        if !inputs.chain(output.names()).all(same) {
            return None;
        }
        Some(Compiler::new(&program, Stages { optimizer: Some(part), ..Stages::default() }))
    };
    groups.par_iter().map(part).collect()
}

pub fn judge_all(
    whole: &Compiler,
    parts: &[Compiler],
    checker: &Checker,
    watch: &Watch,
    on_findings: OnFindings,
) -> Result<Vec<(Symbol, String)>> {
    let (counter, quiet) =
        (watch.counter("judging", parts.len(), "parts"), Watch::silent(&watch.cancel));
    let mut notices = Vec::new();
    for part in parts.iter().take_while(|_| !watch.is_cancelled()) {
        let mut findings = Vec::<Finding>::new();
        notices.extend(sweep::judge_all(part, None, checker, &quiet, &mut |more| {
            findings.extend(more)
        })?);
        let bad = findings.iter().filter(|it| it.judgement.verdict.is_bad());
        let suspects: indexmap::IndexSet<Symbol> = bad.map(|it| it.function).collect();
        findings.retain(|it| !suspects.contains(&it.function));
        on_findings(findings);
        for suspect in suspects {
            sweep::judge_all(whole, Some(suspect), checker, &quiet, on_findings)?;
        }
        counter();
    }
    Ok(notices)
}

/// The spellings of the functions of each part.
fn pack(module: &ir::Module) -> Vec<Vec<Symbol>> {
    let index: FxHashMap<Symbol, FunctionId> = module
        .functions
        .iter()
        .enumerate()
        .map(|(at, it)| (it.header().name, FunctionId::new(at)))
        .collect();
    let size_of = |name: &Symbol| {
        let header = module.functions[index[name].index()].header();
        header.text.span.to(header.closing.span).range().len()
    };
    let (mut parts, mut size) = (Vec::<Vec<Symbol>>::new(), PART_SIZE);
    for group in ir::independent_groups(module) {
        if size >= PART_SIZE {
            parts.push(Vec::new());
            size = 0;
        }
        size += group.iter().map(size_of).sum::<usize>();
        parts.last_mut().into_iter().for_each(|part| part.extend(&group));
    }
    parts
}
