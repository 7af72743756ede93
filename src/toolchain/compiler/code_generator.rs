//! What only a code generator is asked: for object code, and to stop or start at one of its passes.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::driver::{Driver, Input};
use super::dumps::{FIRST_CODE_GENERATOR_PASS, function_filter};
use super::{ANNOUNCE_RUNS, Compilation, Observer, Sides, leaving_out};
use crate::body::Symbol;
use crate::toolchain::log::Reader;
use crate::toolchain::machine::ObjectFile;
use crate::toolchain::{Cancel, Limits, ModuleDump, Scratch};
use crate::walk::{CompilerRun, Stage};

/// Parts of the options that change what code may do, and leave no trace of that in the IR.
const HIDDEN_OPTIONS: [&str; 7] = [
    "fp-math",
    "fp-contract=fast",
    "fp-mad",
    "vector-bits",
    "tailcallopt",
    "enable-ipra",
    "fcall-",
];

/// A place between two passes of the code generator, for all functions at once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cut {
    is_after: bool,
    pass: Symbol,
    instance: u32,
}

impl Cut {
    /// A loop pass has one place in the pipeline, however many loops it runs on.
    pub fn before(run: &CompilerRun) -> Cut {
        let instance = if run.unit.is_loop() { 0 } else { run.instance };
        Cut { is_after: false, pass: run.pass, instance }
    }

    pub fn after(run: &CompilerRun) -> Cut {
        Cut { is_after: true, ..Cut::before(run) }
    }

    pub fn start() -> Cut {
        Cut { is_after: false, pass: Symbol::new(FIRST_CODE_GENERATOR_PASS), instance: 0 }
    }

    /// After the last pass on IR, in every release and for every target.
    pub fn before_selection() -> Cut {
        Cut { is_after: true, pass: Symbol::new("stack-protector"), instance: 0 }
    }

    pub fn pass(self) -> Symbol {
        self.pass
    }

    pub(super) fn option(self, verb: &str) -> String {
        let side = if self.is_after { "after" } else { "before" };
        format!("-{verb}-{side}={},{}", self.pass, self.instance)
    }
}

impl Compilation {
    pub fn object(&self, cancel: &Cancel) -> Result<ObjectFile> {
        let (scratch, usual) = (Scratch::new()?, Limits::cancelled_by(cancel));
        let file = scratch.path().join("code.o");
        let limits = Limits { time: self.time_limit.unwrap_or(usual.time), ..usual };
        let options = leaving_out::leave_out(&self.left_out, self.options.clone());
        self.driver.write_object(&self.input, &options, &file, &limits)?;
        ObjectFile::read(std::fs::read(file).context("no object file was written")?)
    }

    /// The same code generator on a module, which is not optimized first.
    pub fn generating_code_for(&self, module: &str) -> Result<Compilation> {
        Ok(on_module(self.driver.code_generator(module)?, module))
    }

    /// As `generating_code_for`, for code of ours, which GlobalISel may leave to the usual selector.
    pub fn generating_harness(&self, module: &str) -> Result<Compilation> {
        let (plain, flags) = (self.generating_code_for(module)?, self.driver.flags());
        let has = |part: &str| flags.iter().any(|it| it.contains(part));
        Ok(if has("-global-isel") && !has("-global-isel-abort") {
            plain.with("-global-isel-abort=0")
        } else {
            plain
        })
    }

    /// An llc of the same LLVM on a module. It may not make the same code as clang or rustc does.
    pub fn by_llc(&self, module: &str) -> Result<Compilation> {
        Ok(on_module(Arc::new(self.driver.llc(module)?), module))
    }

    /// The `.mir` file that the code generator writes if it stops at `cut`.
    pub fn output_at(&self, cut: Cut, cancel: &Cancel) -> Result<String> {
        Ok(self.with(cut.option("stop")).output(Observer::silent(cancel))?)
    }

    /// The modules around those of `runs` that are on loops. `runs` are the first that change `function`.
    pub fn modules_around_loops(
        &self,
        function: Symbol,
        runs: &[CompilerRun],
        observer: Observer,
    ) -> Option<Vec<Sides>> {
        // The dump after `loop-simplify` is the module before the first loop.
        let passes = runs.iter().map(|it| it.pass.get()).chain(["loop-simplify"]);
        let passes = Vec::from_iter(passes.collect::<IndexSet<_>>());
        let runs = Vec::from_iter(runs.iter().filter(|it| it.unit.is_loop()));
        let options = vec![
            ANNOUNCE_RUNS.into(),
            Cut::before_selection().option("stop"),
            function_filter([function])?,
            "-print-module-scope".into(),
            format!("-print-after={}", passes.join(",")),
        ];
        let (mut found, mut latest, mut seen) = (Vec::new(), None, Vec::new());
        _ = self.read(options, observer, &mut |_, _| {}, &mut |dump| {
            let run = dump.run();
            let Some(after) = dump.after.as_ref().and_then(|it| it.module()) else { return };
            let before = latest.replace(after.clone());
            let Some(run) = run.filter(|it| it.stage == Stage::CodeGenerator) else { return };
            let instance = seen.iter().filter(|&&it| it == run.pass).count() as u32;
            seen.push(run.pass);
            if runs
                .get(found.len())
                .is_some_and(|it| (it.pass, it.instance) == (run.pass, instance))
            {
                found.extend(before.map(|before| Sides { before, after: after.clone() }));
            }
        });
        if found.len() == runs.len() { Some(found) } else { None }
    }

    /// The titles of the passes on IR that tell their pass manager of a change to any function.
    pub fn modifying_passes(&self, observer: Observer) -> Result<FxHashSet<Symbol>> {
        let options = vec![
            ANNOUNCE_RUNS.into(),
            "-debug-pass=Executions".into(),
            Cut::before_selection().option("stop"),
        ];
        let (mut titles, mut has_reported) = (FxHashSet::default(), false);
        let mut hear = |line: &str, _: &Reader| {
            has_reported |= line.contains("Executing Pass '");
            let modified = line.split_once("Made Modification '").map(|it| it.1);
            titles
                .extend(modified.and_then(|it| it.split_once("' on ")).map(|it| Symbol::new(it.0)));
        };
        self.read(options, observer, &mut hear, &mut drop)?;
        ensure!(has_reported, "{} does not say which passes it runs", self.tool().name());
        Ok(titles)
    }

    /// The module at a cut among the passes on IR.
    pub fn module_at(&self, cut: Cut, cancel: &Cancel) -> Result<Arc<ModuleDump>> {
        let file = self.output_at(cut, cancel)?;
        let (_, embedded) = file
            .split_once("--- |\n")
            .ok_or_else(|| anyhow!("{} does not stop at {}", self.tool().name(), cut.pass))?;
        let lines = embedded.lines().take_while(|line| line.is_empty() || line.starts_with("  "));
        Ok(ModuleDump::new(String::from_iter(
            lines.flat_map(|it| [it.get(2..).unwrap_or_default(), "\n"]),
        )))
    }

    /// An llc that stops at one cut and starts again at another, and so skips what lies between.
    pub fn resumed(&self, stop: Cut, start: Cut, cancel: &Cancel) -> Result<Compilation> {
        // AArch64 prints this in its unwind information, and cannot read it.
        let file = self.output_at(stop, cancel)?.replace("<mcsymbol >", "");
        Ok(self.on(Input::Module(file.into())).with("-x=mir").with(start.option("start")))
    }

    /// An option of the user's that may account for a difference between the code and its IR.
    pub fn hidden_option(&self) -> Option<&str> {
        let is_hidden = |flag: &&String| HIDDEN_OPTIONS.iter().any(|it| flag.contains(it));
        self.driver.flags().iter().find(is_hidden).map(String::as_str)
    }
}

fn on_module(driver: Arc<dyn Driver>, module: &str) -> Compilation {
    Compilation::new(driver, Input::Module(module.into()), Stage::CodeGenerator)
}
