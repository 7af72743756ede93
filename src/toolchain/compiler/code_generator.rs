//! What only a code generator is asked: for object code, and to stop or start at one of its passes.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::driver::{Driver, Input};
use super::{Compilation, Observer, leaving_out};
use crate::body::Symbol;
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
    pub fn before(run: &CompilerRun) -> Cut {
        Cut { is_after: false, pass: run.pass, instance: run.instance }
    }

    pub fn after(run: &CompilerRun) -> Cut {
        Cut { is_after: true, ..Cut::before(run) }
    }

    pub fn start() -> Cut {
        Cut {
            is_after: false,
            pass: Symbol::new(super::dumps::FIRST_CODE_GENERATOR_PASS),
            instance: 0,
        }
    }

    /// After the last pass on IR, in every release and for every target.
    pub fn before_selection() -> Cut {
        Cut { is_after: true, pass: Symbol::new("stack-protector"), instance: 0 }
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

    /// The module at a cut among the passes on IR.
    pub fn module_at(&self, cut: Cut, cancel: &Cancel) -> Result<Arc<ModuleDump>> {
        let file = self.with(cut.option("stop")).output(Observer::silent(cancel))?;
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
        let file = self.with(stop.option("stop")).output(Observer::silent(cancel))?;
        // AArch64 prints this in its unwind information, and cannot read it.
        let file = file.replace("<mcsymbol >", "");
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
