//! An input file, read and verified.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Result, bail};
use cranelift_entity::{EntityRef, entity_impl};

use super::diagnostic::locate;
use super::dumps;
use super::lesson::Script;
use super::saved::Saved;
use crate::arch::Arch;
use crate::body::{Body, Code, SourceError, Symbol};
use crate::passes::{InputKind, Pipeline, Target};
use crate::toolchain::DumpLog;
use crate::walk::{Detail, Function, Recordable, Recorder, Timeline, Withheld};
use crate::{ir, mir, verify};

/// One of the functions that a program defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId);

pub struct Program {
    name: String,
    pub(super) module: Module,
    /// Where the file is a log, the module has each function as the log first shows it.
    pub(super) log: Option<Arc<DumpLog>>,
    /// Where the file is a saved walk, the module is that walk's input.
    pub(super) saved: Option<Arc<Saved>>,
    /// The lesson whose sample it is.
    pub(super) lesson: Option<Arc<Script>>,
    /// What the user should know of how it was read.
    pub note: Option<String>,
}

pub(super) enum Module {
    Ir(ir::Module),
    Mir(mir::Module),
}

impl Module {
    pub(super) fn of_log(log: &DumpLog) -> Option<Module> {
        fn bodies<L: Recordable>(functions: &[Function]) -> Vec<Body<L>> {
            functions.iter().filter_map(L::body).cloned().collect()
        }
        let mut ir = log.context();
        let first = dumps::first_versions(&log.dumps, &ir);
        ir.functions = bodies(&first);
        let (functions, arch) = (bodies(&first), ir.triple.as_deref().and_then(Arch::of_triple));
        match (ir.functions.is_empty(), first.is_empty()) {
            (false, _) => Some(Module::Ir(ir)),
            (true, false) => Some(Module::Mir(mir::Module { ir, functions, arch, release: None })),
            (true, true) => None,
        }
    }

    pub(super) fn parse(source: Arc<str>) -> Result<Module, SourceError> {
        match mir::is_mir(&source) {
            true => mir::Module::parse(source).map(Module::Mir),
            false => ir::Module::parse(source).map(Module::Ir),
        }
    }

    pub(super) fn verify(&self) -> Result<(), SourceError> {
        match self {
            Module::Ir(module) => verify::ir::module(module),
            Module::Mir(module) => verify::mir::module(module),
        }
    }
}

/// Enough of a function to list it.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub name: Symbol,
    pub blocks: usize,
    pub insts: usize,
}

impl Program {
    pub(super) fn new(name: &str, module: Module) -> Program {
        Program { name: name.to_owned(), module, log: None, saved: None, lesson: None, note: None }
    }

    /// Not yet verified.
    pub(super) fn parse_module(name: &str, text: &str) -> Result<Program> {
        let module = Module::parse(text.into()).map_err(|error| locate(&error, name, text))?;
        Ok(Program::new(name, module))
    }

    pub(super) fn verified(self) -> Result<Program> {
        if self.log.is_none() && self.saved.is_none() {
            self.module.verify().map_err(|error| locate(&error, &self.name, &self.ir().source))?;
        }
        Ok(self)
    }

    /// Runs built-in passes on a version of one of the program's functions. Gives what happened,
    /// and the function at the end.
    pub(super) fn run(
        &self,
        pipeline: &Pipeline,
        function: Function,
        detail: Detail,
        withheld: &[Withheld],
    ) -> (Timeline, Function) {
        match (&self.module, function) {
            (Module::Ir(module), Function::Ir(body)) => {
                let mut recorder = Recorder::new(body, detail, withheld);
                pipeline.run_on_ir(&mut recorder, module);
                recorder.finish()
            }
            (Module::Mir(module), Function::Mir(body)) => {
                let mut recorder = Recorder::new(body, detail, withheld);
                pipeline.run_on_mir(&mut recorder, module);
                recorder.finish()
            }
            (_, function) => (Timeline::default(), function),
        }
    }

    /// What real LLVM was given is saved unverified, which will not do for our own passes.
    pub(super) fn verify_saved_input(&self, is_from_llvm: bool) -> Result<()> {
        let checked = if is_from_llvm { self.module.verify() } else { Ok(()) };
        checked.map_err(|error| locate(&error, &self.name, &self.ir().source))
    }

    /// Fails at a malformed call of a GenX intrinsic, which baling could not make sense of.
    pub(super) fn verify_genx(&self) -> Result<()> {
        let module = self.ir();
        verify::genx::module(module).map_err(|error| locate(&error, &self.name, &module.source))
    }

    pub fn is_ir(&self) -> bool {
        self.kind() == InputKind::Ir
    }

    pub fn is_log(&self) -> bool {
        self.log.is_some()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Without its folders.
    pub fn short_name(&self) -> &str {
        self.name.rsplit(std::path::is_separator).next().unwrap_or_default()
    }

    pub fn kind(&self) -> InputKind {
        match self.module {
            Module::Ir(_) => InputKind::Ir,
            Module::Mir(_) => InputKind::Mir,
        }
    }

    pub fn fits(&self, target: &Target) -> bool {
        self.kind() == target.input
    }

    pub(super) fn arch(&self) -> Option<Arch> {
        match &self.module {
            Module::Ir(module) => module.arch(),
            Module::Mir(module) => module.arch,
        }
    }

    /// In file order.
    pub fn functions(&self) -> Vec<FunctionId> {
        (0..self.function_count()).map(FunctionId::new).collect()
    }

    pub(super) fn function_count(&self) -> usize {
        match &self.module {
            Module::Ir(module) => module.functions.len(),
            Module::Mir(module) => module.functions.len(),
        }
    }

    pub(super) fn code(&self, id: FunctionId) -> &dyn Code {
        match &self.module {
            Module::Ir(module) => &module.functions[id.index()],
            Module::Mir(module) => &module.functions[id.index()],
        }
    }

    pub(super) fn function(&self, id: FunctionId) -> Function {
        match &self.module {
            Module::Ir(module) => Function::Ir(module.functions[id.index()].clone()),
            Module::Mir(module) => Function::Mir(module.functions[id.index()].clone()),
        }
    }

    /// The function called `name`, with or without its `@`.
    pub fn find(&self, name: &str) -> Result<FunctionId> {
        let wanted = ir::plain_name(name.strip_prefix('@').unwrap_or(name));
        let names = self.functions().into_iter().map(|id| (id, self.code(id).name()));
        if let Some((id, _)) = names.clone().find(|(_, it)| **it == *wanted || &**it == name) {
            return Ok(id);
        }
        let resembles = |it: &Symbol| it.to_lowercase().contains(&wanted.to_lowercase());
        let mut names: Vec<Symbol> = names.map(|(_, name)| name).collect();
        names.sort_by_key(|it| !resembles(it));
        let mut some: Vec<&str> = names.iter().take(5).map(|it| it.get()).collect();
        some.extend((names.len() > some.len()).then_some("…"));
        let defined = if some.is_empty() { "none".into() } else { some.join(", ") };
        bail!("{} defines no function `{wanted}`. It defines: {defined}", self.name)
    }

    /// The program's text, with the given version of each function that has one.
    pub(super) fn print(&self, changed: &[Option<Function>]) -> Cow<'_, str> {
        fn bodies<L: Recordable>(changed: &[Option<Function>]) -> Vec<Option<&Body<L>>> {
            changed.iter().map(|it| L::body(it.as_ref()?)).collect()
        }
        match &self.module {
            Module::Ir(module) => module.print(&bodies(changed)),
            Module::Mir(module) => module.print(&bodies(changed)),
        }
    }
}
