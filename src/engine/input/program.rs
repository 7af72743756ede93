//! An input file, read and verified.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use cranelift_entity::{EntityRef, entity_impl};
use rustc_hash::FxHashMap;

use super::SavedWalk;
use super::diagnostic::locate;
use super::dumps::first_versions;
use super::lesson::Script;
use super::source_file::SourceProgram;
use crate::arch::Arch;
use crate::body::{Body, Code, SourceError, Symbol};
use crate::passes::{InputKind, Target};
use crate::toolchain::{Annotations, Dump, SourceLanguage, context_of};
use crate::walk::{Function, Recordable};
use crate::{ir, mir, verify};

/// One of the functions that a program defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId);

/// The code that a walk starts from.
pub struct Program {
    name: String,
    pub(in crate::engine) module: Module,
    pub(in crate::engine) provenance: Provenance,
    /// The lesson whose sample it is.
    pub(in crate::engine) lesson: Option<Arc<Script>>,
    /// What the user should know of how it was read.
    pub note: Option<String>,
    ids: OnceLock<FxHashMap<Symbol, FunctionId>>,
    dump_context: OnceLock<ir::Module>,
}

/// What kind of file a program came from, with whatever that brings besides the code.
pub enum Provenance {
    /// A file of IR or Machine IR.
    Code,
    /// A sample for these built-in passes.
    Sample {
        passes: &'static str,
    },
    Source(SourceProgram),
    /// The module has each function as the log first shows it.
    Log(Arc<[Dump]>),
    /// The module is the first file's, and this is the second.
    TwoFiles(Arc<Program>),
    /// The module is the saved walk's input.
    Saved(Arc<SavedWalk>),
}

/// A module of either IR.
pub enum Module {
    Ir(ir::Module),
    Mir(mir::Module),
}

impl Module {
    pub(in crate::engine) fn of_log(text: &str, dumps: &[Dump]) -> Option<Module> {
        fn bodies<L: Recordable>(functions: &[Function]) -> Vec<Body<L>> {
            functions.iter().filter_map(L::body).cloned().collect()
        }
        let mut ir = context_of(text);
        let first = first_versions(dumps, &ir);
        ir.functions = bodies(&first);
        let (functions, arch) = (bodies(&first), ir.triple.as_deref().and_then(Arch::of_triple));
        match (ir.functions.is_empty(), first.is_empty()) {
            (false, _) => Some(Module::Ir(ir)),
            (true, false) => Some(Module::Mir(mir::Module { ir, functions, arch, release: None })),
            (true, true) => None,
        }
    }

    pub(in crate::engine) fn parse(source: Arc<str>) -> Result<Module, SourceError> {
        match mir::is_mir(&source) {
            true => mir::Module::parse(source).map(Module::Mir),
            false => ir::Module::parse(source).map(Module::Ir),
        }
    }

    pub(in crate::engine) fn verify(&self) -> Result<(), SourceError> {
        match self {
            Module::Ir(module) => verify::ir::module(module),
            Module::Mir(module) => verify::mir::module(module),
        }
    }
}

impl Program {
    pub(in crate::engine) fn new(name: &str, module: Module) -> Program {
        let (lesson, note, ids, dump_context) = Default::default();
        Program {
            name: name.to_owned(),
            module,
            provenance: Provenance::Code,
            lesson,
            note,
            ids,
            dump_context,
        }
    }

    pub(in crate::engine) fn with_provenance(self, provenance: Provenance) -> Program {
        Program { provenance, ..self }
    }

    /// Parses a program, and does not verify it.
    pub(in crate::engine) fn parse_module(name: &str, text: &str) -> Result<Program> {
        Program::parse_shared(name, &text.into())
    }

    /// Like [`Program::parse_module`], but takes no copy of the text.
    pub(super) fn parse_shared(name: &str, text: &Arc<str>) -> Result<Program> {
        let module = Module::parse(text.clone()).map_err(|error| locate(&error, name, text))?;
        Ok(Program::new(name, module))
    }

    /// The dumps of a log are no module to verify, and a saved walk is verified as it is read.
    pub(in crate::engine) fn verified(self) -> Result<Program> {
        if !matches!(self.provenance, Provenance::Log(_) | Provenance::Saved(_)) {
            self.verify()?;
        }
        Ok(self)
    }

    pub(in crate::engine) fn verify(&self) -> Result<()> {
        self.module.verify().map_err(|error| locate(&error, &self.name, &self.ir().source))
    }

    /// The module, which for Machine IR is the one embedded in it.
    pub(in crate::engine) fn ir(&self) -> &ir::Module {
        match &self.module {
            Module::Ir(module) => module,
            Module::Mir(module) => &module.ir,
        }
    }

    /// The module to analyse a dump in. The program's own would give its `#N` and `!N` a meaning that
    /// they do not have.
    pub(in crate::engine) fn dump_context(&self) -> &ir::Module {
        self.dump_context.get_or_init(|| context_of(&self.ir().source))
    }

    /// Fails at a malformed call of a GenX intrinsic, which baling could not make sense of.
    pub(in crate::engine) fn verify_genx(&self) -> Result<()> {
        let module = self.ir();
        verify::genx::module(module).map_err(|error| locate(&error, &self.name, &module.source))
    }

    pub fn is_ir(&self) -> bool {
        self.kind() == InputKind::Ir
    }

    /// How it was compiled, if it came from source code.
    pub(in crate::engine) fn source_program(&self) -> Option<&SourceProgram> {
        if let Provenance::Source(source) = &self.provenance { Some(source) } else { None }
    }

    /// What to say of a program that has no function.
    pub(in crate::engine) fn lack_of_functions(&self) -> String {
        let advice = match self.source_program() {
            None => "",
            Some(_) if self.is_from_clang() => {
                ". clang emits no `static` or `inline` function that nothing uses"
            }
            Some(_) => {
                ". rustc emits no small or generic function that nothing uses: mark it `#[inline(never)]`, or add `-Clink-dead-code` to --cflags"
            }
        };
        format!("{} defines no function{advice}", self.name())
    }

    /// Whether it is C or C++, as clang gives it to the optimizer.
    pub(in crate::engine) fn is_from_clang(&self) -> bool {
        let file = self.source_program().and_then(|it| it.file.as_deref());
        file.and_then(SourceLanguage::of) == Some(SourceLanguage::C)
    }

    /// The module again with line tables, which it may have had to do without.
    pub(in crate::engine) fn compile_with_lines(&self) -> Option<String> {
        let SourceProgram { front_end, file, .. } = self.source_program()?;
        front_end.annotated(Annotations::NamesAndLines).unoptimized(file.as_deref()?, false).ok()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's name without its folders.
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

    pub(in crate::engine) fn arch(&self) -> Option<Arch> {
        match &self.module {
            Module::Ir(module) => module.arch(),
            Module::Mir(module) => module.arch,
        }
    }

    /// The functions that the program defines, in file order.
    pub fn functions(&self) -> Vec<FunctionId> {
        (0..self.function_count()).map(FunctionId::new).collect()
    }

    pub(in crate::engine) fn function_count(&self) -> usize {
        match &self.module {
            Module::Ir(module) => module.functions.len(),
            Module::Mir(module) => module.functions.len(),
        }
    }

    pub(in crate::engine) fn code(&self, id: FunctionId) -> &dyn Code {
        match &self.module {
            Module::Ir(module) => &module.functions[id.index()],
            Module::Mir(module) => &module.functions[id.index()],
        }
    }

    pub(in crate::engine) fn function(&self, id: FunctionId) -> Function {
        match &self.module {
            Module::Ir(module) => Function::Ir(module.functions[id.index()].clone()),
            Module::Mir(module) => Function::Mir(module.functions[id.index()].clone()),
        }
    }

    /// The function with this very symbol.
    pub(in crate::engine) fn function_named(&self, name: Symbol) -> Option<FunctionId> {
        let index =
            || self.functions().into_iter().rev().map(|id| (self.code(id).name(), id)).collect();
        self.ids.get_or_init(index).get(&name).copied()
    }

    /// The program's text, with the given version of each function that has one.
    pub(in crate::engine) fn print(&self, changed: &[Option<Function>]) -> Cow<'_, str> {
        fn bodies<L: Recordable>(changed: &[Option<Function>]) -> Vec<Option<&Body<L>>> {
            changed.iter().map(|it| L::body(it.as_ref()?)).collect()
        }
        match &self.module {
            Module::Ir(module) => module.print(&bodies(changed)),
            Module::Mir(module) => module.print(&bodies(changed)),
        }
    }
}
