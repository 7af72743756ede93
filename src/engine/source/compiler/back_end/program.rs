//! A module's object code, linked so that it can be run, with the IR that it is held to.

use anyhow::Result;

use super::{BackEnd, Lazy, not_run};
use crate::body::Symbol;
use crate::check::Side;
use crate::check::machine::object::{Compiled, Harness};
use crate::engine::source::transitions::{parse_printed, unreadable};
use crate::toolchain::machine::{Executable, ObjectFile};
use crate::toolchain::{Cancel, Compilation, Cut, Input};
use crate::walk::Reason;
use crate::{ir, mir};

/// The program of one compile.
pub struct Program {
    before_selection: ir::Module,
    at_start: Lazy<ir::Module>,
    harness: Harness,
    harness_object: ObjectFile,
    executable: Executable,
}

fn module_at(back_end: &BackEnd, cut: Cut) -> Result<ir::Module, Reason> {
    parse_printed(&back_end.module_at(cut)?.text).map_err(|it| unreadable(&it))
}

impl Program {
    pub fn build(back_end: &BackEnd) -> Result<Program, Reason> {
        let (compilation, cancel) = (back_end.compilation()?, back_end.cancel);
        if matches!(compilation.input(), Input::Module(text) if mir::is_mir(text)) {
            return Err(Reason::NoReference);
        }
        let object = compilation.object(cancel).map_err(not_run)?;
        let before_selection = module_at(back_end, Cut::before_selection())?;
        let triple = before_selection.triple.as_deref().unwrap_or_default();
        if ["x32", "ilp32"].iter().any(|it| triple.ends_with(it)) {
            return Err(Reason::CannotCall("pointers of 32 bits".into()));
        }
        let harness = Harness::new(&before_selection, &object);
        let harness_object =
            compilation.generating_harness(&harness.text).and_then(|it| it.object(cancel));
        let harness_object = harness_object.map_err(not_run)?;
        let executable =
            Executable::link(&object, &harness_object, harness.vscale).map_err(not_run)?;
        Ok(Program { before_selection, at_start: Lazy::new(), harness, harness_object, executable })
    }

    pub fn before_selection(&self, function: Symbol) -> Result<Compiled<'_>, Reason> {
        self.compiled(&self.before_selection, function)
    }

    pub fn at_start(&self, back_end: &BackEnd, function: Symbol) -> Result<Compiled<'_>, Reason> {
        self.compiled(self.first_module(back_end)?, function)
    }

    /// Whether a pass has made globals, as one does that merges several into one with no symbol.
    pub fn has_new_globals(&self, back_end: &BackEnd) -> bool {
        let has_all = |first: &ir::Module| {
            self.before_selection.globals.keys().all(|it| first.globals.contains_key(it))
        };
        self.first_module(back_end).is_ok_and(|it| !has_all(it))
    }

    fn first_module(&self, back_end: &BackEnd) -> Result<&ir::Module, Reason> {
        self.at_start
            .get_or_init(|| module_at(back_end, Cut::start()))
            .as_ref()
            .map_err(Reason::clone)
    }

    fn compiled<'a>(
        &'a self,
        module: &'a ir::Module,
        name: Symbol,
    ) -> Result<Compiled<'a>, Reason> {
        let function = module.definition(ir::spell(name.as_bytes())).ok_or(Reason::NoReference)?;
        Ok(Compiled {
            side: Side { module, function },
            harness: &self.harness,
            executable: &self.executable,
        })
    }

    /// The program with the code that another compile makes of the same functions.
    pub fn variant(&self, compilation: &Compilation, cancel: &Cancel) -> Result<Executable> {
        Executable::link(&compilation.object(cancel)?, &self.harness_object, self.harness.vscale)
    }
}
