//! The dumps of a compile, as it runs.
//!
//! These show one function at a time, since a whole module for every run would cost far more than
//! the compile. Where LLVM leaves the function out, another compile fetches the module for that run.
//! So it does where only the module can say which variables the debug records are about.

use rustc_hash::FxHashMap;

use super::driver::Input;
use super::remarks::{REMARK_OPTIONS, RemarkRecords};
use super::{
    ANNOUNCE_RUNS, Compilation, CompileError, Cut, NO_ANNOUNCEMENTS, Observer, Spacing, ToolFailure,
};
use crate::body::Symbol;
use crate::mir;
use crate::toolchain::Limits;
use crate::toolchain::log::{
    Dump, DumpedCode, FunctionDump, ModuleDump, Occasion, Reader, have_same_variables,
};
use crate::walk::{CompilerRun, Stage};

/// Dumps wait behind a gap until there are this many, so that one compile fills many gaps.
const MAX_WAITING: usize = 2000;
/// The pass that starts the code generator in every release.
pub(super) const FIRST_CODE_GENERATOR_PASS: &str = "pre-isel-intrinsic-lowering";

/// Which runs of a compile are dumped.
#[derive(Clone, Copy)]
pub enum DumpFilter<'a> {
    All,
    Functions(&'a [Symbol]),
    /// Those of the optimizer's passes with these names or classes.
    Passes(&'a [&'a str]),
    /// Some runs from a listing of the same compile, by their pass numbers, and their functions.
    /// The listing describes them, so the compiler announces none.
    Listed(&'a FxHashMap<u32, CompilerRun>, &'a [Symbol]),
}

impl Compilation {
    /// Gives `emit` the dumps in order. For the optimizer, the last is of the compiler's output.
    pub fn dumps(
        &self,
        filter: DumpFilter,
        observer: Observer,
        emit: &mut dyn FnMut(Dump),
    ) -> Result<(), CompileError> {
        let only = match filter {
            DumpFilter::Functions(names) | DumpFilter::Listed(_, names) => Some(names),
            DumpFilter::All | DumpFilter::Passes(_) => None,
        };
        let (mut waiting, mut latest) = (Vec::new(), FxHashMap::default());
        let mut records = RemarkRecords::new(self, observer.cancel);
        let mut take = |mut dump: Dump| {
            if let (DumpFilter::Listed(runs, _), Some(run)) = (filter, dump.run()) {
                let Some(&listed) = runs.get(&run.pass_number) else { return };
                let invalidates_unit = run.invalidates_unit;
                dump.occasion = Occasion::After(CompilerRun { invalidates_unit, ..listed });
            }
            let is_wanted = |run: CompilerRun| {
                run.stage == self.stage
                    && only.is_none_or(|names| names.iter().any(|&it| run.unit.includes(it)))
            };
            let is_optimizers_input =
                dump.occasion == Occasion::Start && self.stage != Stage::Optimizer;
            if is_optimizers_input || !dump.any_run().is_none_or(is_wanted) {
                return;
            } else if self.explains {
                records.complete(&mut dump);
            }
            let is_gap =
                dump.after.is_none() || self.explains && lacks_variables(&dump, &mut latest);
            if dump.is_idle() {
                return;
            } else if !is_gap && waiting.is_empty() {
                return emit(dump);
            }
            if let (Some(names), Some(_)) = (only, dump.run()) {
                dump.before = dump.before.map(|code| keep_functions(&code, names));
                dump.after = dump.after.map(|code| keep_functions(&code, names));
            }
            waiting.push((dump, is_gap));
            if waiting.len() >= MAX_WAITING {
                self.fill_gaps(std::mem::take(&mut waiting), observer, emit);
            }
        };
        let (mut has_run, mut has_dumped) = (false, false);
        let mut listen = |line: &str, reader: &Reader| {
            has_run |= line.starts_with("BISECT: ");
            has_dumped |= reader.has_seen_banner();
        };
        let output = self.read(self.dump_options(filter), observer, &mut listen, &mut take);
        self.fill_gaps(waiting, observer, emit);
        let output = output?;
        // A pipeline of function passes has nothing to run on in a module without definitions.
        let is_idle = !has_run && self.stage == Stage::Optimizer && self.abilities().is_llvm;
        if !has_dumped && !is_idle && (self.stage == Stage::Optimizer || !has_run && only.is_none())
        {
            let failure = ToolFailure::PrintedNoDumps;
            return Err(CompileError { tool: self.tool().name(), run: None, failure });
        }
        if self.stage == Stage::Optimizer {
            emit(Dump::between_passes(Occasion::End, DumpedCode::Module(ModuleDump::new(output))));
        }
        Ok(())
    }

    fn dump_options(&self, filter: DumpFilter) -> Vec<String> {
        let mut options = vec![ANNOUNCE_RUNS.to_owned()];
        match self.stage {
            Stage::Optimizer => {
                options.extend(["-print-changed", "-print-before-changed"].map(String::from));
            }
            Stage::CodeGenerator => {
                options.push(format!("-print-before={FIRST_CODE_GENERATOR_PASS}"));
                options.extend(self.code_generator_dump_options());
            }
        }
        match filter {
            DumpFilter::All => {}
            DumpFilter::Functions(names) => options.extend(function_filter(names.iter().copied())),
            DumpFilter::Listed(_, names) => {
                options.extend(function_filter(names.iter().copied()));
                options.push(NO_ANNOUNCEMENTS.into());
            }
            DumpFilter::Passes(names) => options.push(pass_filter(names.iter().copied())),
        }
        if self.explains && self.driver.prints_remarks() {
            options.extend(REMARK_OPTIONS.map(String::from));
        }
        if self.abilities().prints_around_loops {
            options.push("-print-loop-func-scope".into());
        }
        if self.abilities().prints_locations {
            options.push("-print-inst-debug-locs".into());
        }
        options
    }

    /// `-print-changed` is far quicker than `-print-after`, but leaves out the passes on IR. Both are
    /// given lists, since clang and rustc would otherwise dump the whole optimizer again.
    fn code_generator_dump_options(&self) -> Vec<String> {
        let has_optimizer = self.driver.has_stage(Stage::Optimizer);
        let all = if has_optimizer { self.code_generator_passes(None) } else { Vec::new() };
        let on_ir = match self.abilities().prints_machine_changes {
            true => self.code_generator_passes(Some(Cut::before_selection())),
            false => Vec::new(),
        };
        match (&all[..], &on_ir[..]) {
            ([], []) => vec!["-print-after-all".into()],
            (_, []) => vec![format!("-print-after={}", all.join(","))],
            _ => {
                let last = Cut::before_selection().pass();
                let is_dumped = |name: &&str| {
                    *name == last.get() || !self.undumped.contains(&Symbol::new(name))
                };
                let dumped = Vec::from_iter(on_ir.iter().map(String::as_str).filter(is_dumped));
                let mut options =
                    vec![format!("-print-after={}", dumped.join(",")), "-print-changed".into()];
                if has_optimizer {
                    options.push(pass_filter(
                        all.iter().filter(|it| !on_ir.contains(it)).map(String::as_str),
                    ));
                }
                options
            }
        }
    }

    /// The names of the code generator's passes, up to `cut` or to the end.
    fn code_generator_passes(&self, cut: Option<Cut>) -> Vec<String> {
        let mut options = vec!["-debug-pass=Arguments".to_owned()];
        options.extend(cut.map(|it| it.option("stop")));
        // An llc takes its target from the module.
        let input = match &self.input {
            Input::Module(text) if mir::is_mir(text) => return Vec::new(),
            Input::Module(text) => {
                let target =
                    text.lines().filter(|line| line.trim_start().starts_with("target triple"));
                Input::Module(String::from_iter(target).into())
            }
            _ => Input::Empty,
        };
        let mut passes = Vec::new();
        let mut hear = |line: &str| {
            let listed = line.strip_prefix("Pass Arguments:").unwrap_or_default();
            passes
                .extend(listed.split_whitespace().map(|it| it.trim_start_matches('-').to_owned()));
        };
        _ = self.driver.compile(&input, self.stage, &options, &Limits::brief(), &mut hear);
        passes.retain(|it| it != "verify");
        passes
    }

    /// Gives the `dumps` that are marked as gaps what they lack, as far as it can be had, and hands them on.
    fn fill_gaps(
        &self,
        mut dumps: Vec<(Dump, bool)>,
        observer: Observer,
        emit: &mut dyn FnMut(Dump),
    ) {
        let mut gaps = Vec::from_iter(dumps.iter_mut().filter(|it| it.1).map(|it| &mut it.0));
        let runs = Vec::from_iter(gaps.iter().filter_map(|dump| dump.run()));
        // A gap that stays is told of with the next step.
        _ = self.modules(
            &runs,
            Spacing::Scattered,
            Observer::silent(observer.cancel),
            &mut |index, sides| {
                let (gap, unit) = (&mut gaps[index], runs[index].unit);
                let shown = if unit.is_abridged() {
                    sides.after.names().collect()
                } else {
                    unit.functions()
                };
                let keep = |module| Some(keep_functions(&DumpedCode::Module(module), &shown));
                if gap.after.is_none() {
                    (gap.before, gap.after) = (keep(sides.before), keep(sides.after.clone()));
                }
                if self.explains {
                    let names = gap.after.iter().flat_map(DumpedCode::names);
                    gap.variables =
                        names.filter_map(|it| Some((it, sides.after.variables(it)?))).collect();
                }
            },
        );
        dumps.into_iter().for_each(|it| emit(it.0));
    }
}

/// Whether the run has changed a function's debug records, so that their variables are not known.
/// `latest` holds each function as it was last dumped.
fn lacks_variables(dump: &Dump, latest: &mut FxHashMap<Symbol, FunctionDump>) -> bool {
    let Some(after) = &dump.after else { return false };
    let mut has_changed = false;
    for (name, new) in after.names().into_iter().filter_map(|it| Some((it, after.function(it)?))) {
        let FunctionDump::Ir(text) = &new else { continue };
        if !text.contains("#dbg_") && !text.contains("@llvm.dbg.") {
            continue;
        }
        let before = dump.before.as_ref().and_then(|it| it.function(name));
        let earlier = Vec::from_iter(latest.insert(name, new.clone()).into_iter().chain(before));
        has_changed |= earlier.is_empty()
            || earlier.iter().any(|old| !have_same_variables(old.as_str(), text));
    }
    has_changed && dump.run().is_some() && after.module().is_none()
}

fn keep_functions(code: &DumpedCode, names: &[Symbol]) -> DumpedCode {
    let kept =
        |&name: &Symbol| -> Option<(Symbol, FunctionDump)> { Some((name, code.function(name)?)) };
    DumpedCode::Functions(names.iter().filter_map(kept).collect())
}

/// The option takes a list, and rustc splits its options at blanks, so some names cannot be given.
pub(super) fn function_filter(names: impl IntoIterator<Item = Symbol>) -> Option<String> {
    /// The system limits the length of one argument.
    const MAX_LENGTH: usize = 100_000;
    let names = Vec::from_iter(names.into_iter().map(Symbol::get));
    let list = names.join(",");
    if names.iter().any(|name| name.contains([',', ' '])) || list.len() > MAX_LENGTH {
        return None;
    }
    Some(format!("-filter-print-funcs={list}"))
}

/// LLVM 14 wants classes, and later releases want pipeline names, so `names` should have both.
pub(super) fn pass_filter<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names = Vec::from_iter(names.filter(|name| !name.contains([',', ' '])));
    names.sort_unstable();
    names.dedup();
    format!("-filter-passes={}", names.join(","))
}
