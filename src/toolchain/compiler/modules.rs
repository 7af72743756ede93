//! The whole module on either side of chosen runs: the true state, which is what a verdict needs.
//!
//! Printing a module takes time in proportion to it, so as few as possible are printed. There are
//! three ways, and each takes the runs that the one before it did not deliver:
//!
//! 1. LLVM 22 writes just the runs that it is asked for, each to a file.
//! 2. Any LLVM prints every run of the same passes on the same functions to standard error.
//! 3. The compile is stopped at the run. Required passes then still follow, so this comes last.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::dumps::{function_filter, pass_filter};
use super::{
    Compilation, CompileError, NO_ANNOUNCEMENTS, NUMBER_RUNS, Observer, ToolFailure, stop_after,
};
use crate::toolchain::log::{Dump, DumpedCode, ModuleDump, Occasion, Reader, numbered_run};
use crate::toolchain::{Failure, Scratch};
use crate::walk::{CompilerRun, Stage, Unit};

/// Below this many bytes of input, the runs that the second way prints for nothing cost little.
const SMALL_INPUT: usize = 2 << 10;
/// About how many bytes of dumps may be on disk, should the compiler get far ahead of their use.
const DISK_SPACE: usize = 1 << 30;
/// Their numbers have to fit into one argument, and the first verdicts should not wait for more.
const MAX_FILES: usize = 1000;
/// The third way takes two compiles for each run.
const MAX_STOPS: usize = 40;

/// The module before a run, and after it.
#[derive(Clone)]
pub struct Sides {
    pub before: Arc<ModuleDump>,
    pub after: Arc<ModuleDump>,
}

/// Whether other runs change the module between those that are asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    Scattered,
    /// One run's module after is the next one's before, which halves the printing.
    Consecutive,
}

/// A run whose modules have yet to be delivered.
#[derive(Clone, Copy)]
struct Wanted {
    index: usize,
    run: CompilerRun,
    /// Whether nothing changes the module between the run before it in the list and this one.
    follows_last: bool,
}

type Deliver<'a> = &'a mut dyn FnMut(usize, Sides);

impl Compilation {
    /// The modules around one run, or `None` if the compiler prints none.
    pub fn modules_of(
        &self,
        run: CompilerRun,
        observer: Observer,
    ) -> Result<Option<Sides>, CompileError> {
        let mut found = None;
        self.modules(&[run], Spacing::Scattered, observer, &mut |_, sides| found = Some(sides))?;
        Ok(found)
    }

    /// How many consecutive runs one compile can print.
    pub fn modules_per_compile(&self) -> usize {
        (DISK_SPACE / self.input.module_size().max(1)).clamp(2, MAX_FILES)
    }

    /// Gives `deliver` the index of each of `runs`, which are in order, with its modules.
    pub fn modules(
        &self,
        runs: &[CompilerRun],
        spacing: Spacing,
        observer: Observer,
        deliver: Deliver,
    ) -> Result<(), CompileError> {
        let are_consecutive = spacing == Spacing::Consecutive;
        let want =
            |(index, &run)| Wanted { index, run, follows_last: are_consecutive && index > 0 };
        let mut wanted = Vec::from_iter(runs.iter().enumerate().map(want));
        let size = self.input.module_size();
        if self.stage == Stage::Optimizer
            && size > SMALL_INPUT
            && runs.iter().all(|it| it.pass_number > 0)
            && self.abilities().prints_chosen_runs
        {
            let files = self.modules_per_compile();
            let mut missed = Vec::new();
            for batch in wanted.chunks(if are_consecutive { files } else { files / 2 }) {
                missed.extend(self.fetch_by_files(batch, observer, deliver)?);
            }
            wanted = missed;
        }
        let wanted = self.fetch_by_filters(wanted, observer, deliver)?;
        self.fetch_by_stopping(&wanted, observer, deliver)
    }

    /// Gives back the runs that were not delivered. LLVM 22 crashes if this way is combined with a
    /// filter on functions.
    fn fetch_by_files(
        &self,
        batch: &[Wanted],
        observer: Observer,
        deliver: Deliver,
    ) -> Result<Vec<Wanted>, CompileError> {
        let needs_before = |at: usize| at == 0 || !batch[at].follows_last;
        let runs = Vec::from_iter(batch.iter().map(|it| it.run));
        let with_before = (0..runs.len()).filter(|&at| needs_before(at)).map(|at| &runs[at]);
        let options = vec![
            print_option("before", with_before),
            print_option("after", &runs),
            NUMBER_RUNS.into(),
        ];
        let (mut latest, mut missed) = (None, Vec::new());
        self.dump_to_files(&runs, options, observer, &mut |at, files| {
            let before = if needs_before(at) { files.take(&runs[at], true) } else { latest.take() };
            latest = files.take(&runs[at], false);
            match before.zip(latest.clone()) {
                _ if observer.cancel.is_requested() => {}
                Some((before, after)) => deliver(batch[at].index, Sides { before, after }),
                None => missed.push(batch[at]),
            }
        })?;
        Ok(missed)
    }

    /// Gives `deliver` the module before each of `runs` in turn, if LLVM prints it.
    pub fn modules_before(
        &self,
        runs: &[CompilerRun],
        observer: Observer,
        deliver: &mut dyn FnMut(Option<Arc<ModuleDump>>),
    ) -> Result<(), CompileError> {
        let options = vec![print_option("before", runs), NUMBER_RUNS.into()];
        self.dump_to_files(runs, options, observer, &mut |at, files| {
            deliver(files.take(&runs[at], true))
        })
    }

    /// The module after `run`, if LLVM prints it. This is for a short compile: its runs are not
    /// followed, so they share one time limit.
    pub fn module_after(&self, run: CompilerRun, observer: Observer) -> Option<Arc<ModuleDump>> {
        let (options, mut found) = (vec![print_option("after", [&run])], None);
        let take = &mut |_, files: &mut DumpFiles| found = files.take(&run, false);
        self.dump_to_files(&[run], options, observer, take).ok()?;
        found
    }

    /// Gives `take` the index of each of `runs`, once the files that `options` ask for are whole.
    fn dump_to_files(
        &self,
        runs: &[CompilerRun],
        mut options: Vec<String>,
        observer: Observer,
        take: &mut dyn FnMut(usize, &mut DumpFiles),
    ) -> Result<(), CompileError> {
        let Some(last) = runs.last() else { return Ok(()) };
        let folder = Scratch::new().map_err(|error| CompileError {
            tool: self.tool().name(),
            run: None,
            failure: ToolFailure::Stopped(Failure::Io(std::io::Error::other(error))),
        })?;
        options.extend([
            stop_after(last.bisect_number),
            NO_ANNOUNCEMENTS.into(),
            "-print-module-scope".into(),
            format!("-ir-dump-directory={}", folder.path().display()),
        ]);
        let (mut files, mut done) =
            (DumpFiles { folder: folder.path(), names: FxHashMap::default() }, 0);
        // A run's files are whole once a later run has started.
        let mut take_runs_before = |number: u32| {
            while runs.get(done).is_some_and(|it| it.pass_number < number) {
                take(done, &mut files);
                done += 1;
            }
        };
        let mut hear = |line: &str, _: &Reader| {
            if let Some((number, ..)) = numbered_run(line) {
                take_runs_before(number);
            }
        };
        let ended = self.read(options, observer, &mut hear, &mut drop);
        take_runs_before(u32::MAX);
        ignore_crash(ended)
    }

    /// Gives back the runs that were not delivered.
    fn fetch_by_filters(
        &self,
        mut wanted: Vec<Wanted>,
        observer: Observer,
        deliver: Deliver,
    ) -> Result<Vec<Wanted>, CompileError> {
        let Some(last) = wanted.last() else { return Ok(wanted) };
        let options = self.filter_options(&wanted, last.run.bisect_number);
        let ended = self.read(options, observer, &mut |_, _| {}, &mut |dump| {
            let Dump { occasion: Occasion::After(run), before, after, .. } = dump else { return };
            let (Some(DumpedCode::Module(before)), Some(DumpedCode::Module(after))) =
                (before, after)
            else {
                return;
            };
            // A required pass may run twice with no announcement in between.
            let is_idle = run.is_required && before.text == after.text;
            if let Some(at) = wanted.iter().position(|it| !is_idle && it.run.is_same_run(&run)) {
                deliver(wanted.remove(at).index, Sides { before, after });
            }
        });
        ignore_crash(ended).map(|()| wanted)
    }

    fn filter_options(&self, wanted: &[Wanted], limit: u32) -> Vec<String> {
        let mut options = vec![stop_after(limit), "-print-module-scope".into()];
        let runs = wanted.iter().map(|it| it.run);
        let functions: IndexSet<_> = runs.clone().flat_map(|run| run.unit.functions()).collect();
        let is_anywhere = |run: CompilerRun| {
            run.unit.is_abridged() || matches!(run.unit, Unit::Loop { function: None, .. })
        };
        if !functions.is_empty() && !runs.clone().any(is_anywhere) {
            options.extend(function_filter(functions));
        }
        // `-print-after` writes a word at a time, some 40 times slower than `-print-changed`, so it
        // is only for the passes that the other does not print.
        let is_unreported =
            |run: &CompilerRun| run.invalidates_unit || run.stage == Stage::CodeGenerator;
        let unreported: IndexSet<&str> =
            runs.clone().filter(is_unreported).map(|it| it.pass.get()).collect();
        let reported = Vec::from_iter(runs.filter(|run| !unreported.contains(run.pass.get())));
        if !reported.is_empty() {
            options.extend(["-print-changed", "-print-before-changed"].map(String::from));
            options
                .push(pass_filter(reported.iter().flat_map(|it| [it.pass.get(), it.class.get()])));
        }
        if !unreported.is_empty() {
            let passes = Vec::from_iter(unreported).join(",");
            options.extend([format!("-print-before={passes}"), format!("-print-after={passes}")]);
        }
        options
    }

    fn fetch_by_stopping(
        &self,
        wanted: &[Wanted],
        observer: Observer,
        deliver: Deliver,
    ) -> Result<(), CompileError> {
        let can_stop = |it: &&Wanted| it.run.stage == Stage::Optimizer && !it.run.is_required;
        for Wanted { index, run, .. } in wanted.iter().filter(can_stop).take(MAX_STOPS) {
            let module_after = |number| self.output_after(number, observer).map(ModuleDump::new);
            let before = module_after(run.bisect_number.saturating_sub(1))?;
            deliver(*index, Sides { before, after: module_after(run.bisect_number)? });
        }
        Ok(())
    }
}

/// The option that has LLVM print the code on one `side` of these runs.
fn print_option<'a>(side: &str, runs: impl IntoIterator<Item = &'a CompilerRun>) -> String {
    let numbers = Vec::from_iter(runs.into_iter().map(|it| it.pass_number.to_string()));
    format!("-print-{side}-pass-number={}", numbers.join(","))
}

/// A compile that is cut short may crash in a later, required pass, once it has printed its dumps.
pub fn ignore_crash<T>(ended: Result<T, CompileError>) -> Result<(), CompileError> {
    match ended {
        Err(error) if matches!(error.failure, ToolFailure::Stopped(_)) => Err(error),
        _ => Ok(()),
    }
}

/// The folder of `-ir-dump-directory`, whose files are called `N-HASH-…-CLASS-after.ll`.
struct DumpFiles<'a> {
    folder: &'a Path,
    /// By the pass number, and whether the dump is from before the pass.
    names: FxHashMap<(u32, bool), String>,
}

impl DumpFiles<'_> {
    /// Reads and deletes the dump on one side of `run`. `None` if that number was another pass's.
    fn take(&mut self, run: &CompilerRun, is_before: bool) -> Option<Arc<ModuleDump>> {
        let key = (run.pass_number, is_before);
        if !self.names.contains_key(&key) {
            for entry in fs::read_dir(self.folder).ok()?.flatten() {
                let name = entry.file_name().display().to_string();
                if let Some(Ok(number)) = name.split('-').next().map(str::parse) {
                    self.names.insert((number, name.ends_with("-before.ll")), name);
                }
            }
        }
        let path = self.folder.join(self.names.remove(&key)?);
        let text = fs::read_to_string(&path).ok()?;
        _ = fs::remove_file(path);
        let (banner, module) = text.split_at(text.find("; ModuleID")?);
        if !banner.contains(&format!("{} on ", run.class)) {
            return None;
        }
        let end = module.trim_end().len() + 1;
        Some(ModuleDump::new(module.get(..end).unwrap_or(module)))
    }
}
