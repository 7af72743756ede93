//! What LLVM printed of the code around one pass run.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{HeardRemark, RecordVariables};
use crate::body::{SourceError, Symbol};
use crate::ir;
use crate::walk::CompilerRun;

/// One run that changed something, or may have, with the code that was printed for it.
#[derive(Clone)]
pub struct Dump {
    pub occasion: Occasion,
    pub before: Option<DumpedCode>,
    /// `None` where LLVM printed only a loop, or nothing.
    pub after: Option<DumpedCode>,
    /// LLVM has compared the text of the run's function, and found it changed.
    pub is_known_change: bool,
    /// The first lines that the pass wrote to standard error.
    pub stderr: Vec<String>,
    pub remarks: Vec<HeardRemark>,
    /// For the functions after the run, where a whole module has been fetched to learn them.
    pub variables: Vec<(Symbol, RecordVariables)>,
}

/// Where in the pipeline a dump was made.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Occasion {
    Start,
    /// Before the pass of this name, after which nothing was dumped.
    Before(Symbol),
    After(CompilerRun),
    /// The run changed nothing, so no code was printed.
    Unchanged(CompilerRun),
    /// It is the code of the latest dumps, perhaps with other names for its values.
    Renamed,
    /// It is what the optimizer writes.
    End,
}

/// The body of a dump.
#[derive(Clone)]
pub enum DumpedCode {
    Module(Arc<ModuleDump>),
    /// For display only: their `#N` and `!N` mean nothing outside this dump.
    Functions(Vec<(Symbol, FunctionDump)>),
}

/// One function as it was dumped.
#[derive(Clone, Debug)]
pub enum FunctionDump {
    Ir(Arc<str>),
    Machine(Arc<str>),
}

/// The text of a whole module as LLVM prints it, with the place of each definition.
pub struct ModuleDump {
    pub text: Arc<str>,
    /// From the `; Function Attrs` line to the `}`.
    functions: IndexMap<Symbol, Range<usize>, FxBuildHasher>,
    outline: OnceLock<Result<ir::Module, SourceError>>,
}

impl FunctionDump {
    pub fn as_str(&self) -> &str {
        let (FunctionDump::Ir(text) | FunctionDump::Machine(text)) = self;
        text
    }
}

impl DumpedCode {
    pub fn names(&self) -> Vec<Symbol> {
        match self {
            DumpedCode::Module(module) => module.names().collect(),
            DumpedCode::Functions(functions) => functions.iter().map(|it| it.0).collect(),
        }
    }

    pub fn function(&self, name: Symbol) -> Option<FunctionDump> {
        match self {
            DumpedCode::Module(module) => Some(FunctionDump::Ir(module.function(name)?.into())),
            DumpedCode::Functions(all) => Some(all.iter().find(|it| it.0 == name)?.1.clone()),
        }
    }

    pub fn module(&self) -> Option<&Arc<ModuleDump>> {
        if let DumpedCode::Module(module) = self { Some(module) } else { None }
    }
}

impl Dump {
    /// Code that no one run has just made.
    pub fn between_passes(occasion: Occasion, code: DumpedCode) -> Dump {
        let (before, is_known_change, stderr, remarks, variables) = Default::default();
        Dump { occasion, before, after: Some(code), is_known_change, stderr, remarks, variables }
    }

    /// Whether it is of a run that neither changed anything nor said anything.
    pub fn is_idle(&self) -> bool {
        matches!(self.occasion, Occasion::Unchanged(_)) && self.remarks.is_empty()
    }

    /// The run that it is about, even if that changed nothing.
    pub fn any_run(&self) -> Option<CompilerRun> {
        if let Occasion::Unchanged(run) = self.occasion { Some(run) } else { self.run() }
    }

    pub fn run(&self) -> Option<CompilerRun> {
        if let Occasion::After(run) = self.occasion { Some(run) } else { None }
    }
}

impl ModuleDump {
    pub fn new(text: impl Into<Arc<str>>) -> Arc<ModuleDump> {
        let text: Arc<str> = text.into();
        let definition = |at: usize| {
            let above = text[..at.saturating_sub(1)].rfind('\n').map_or(0, |it| it + 1);
            let start = if text[above..].starts_with("; Function Attrs") { above } else { at };
            let length = memchr::memmem::find(text[at..].as_bytes(), b"\n}")? + "\n}\n".len();
            let name = ir::defined_name(text[at..].lines().next()?)?;
            Some((name, start..text.floor_char_boundary(at + length)))
        };
        let later = memchr::memmem::find_iter(text.as_bytes(), b"\ndefine ").map(|it| it + 1);
        let first = if text.starts_with("define ") { Some(0) } else { None };
        let functions = first.into_iter().chain(later).filter_map(definition).collect();
        Arc::new(ModuleDump { functions, text, outline: OnceLock::new() })
    }

    /// The functions that it defines, in order.
    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        self.functions.keys().copied()
    }

    pub fn function(&self, name: Symbol) -> Option<&str> {
        Some(&self.text[self.functions.get(&name)?.clone()])
    }

    /// The module without the bodies of its functions, which is enough to take an extract from.
    pub fn outline(&self) -> Result<&ir::Module, &SourceError> {
        self.outline.get_or_init(|| ir::Module::parse_outline(self.text.clone())).as_ref()
    }
}

/// What LLVM would have printed without `-preserve-ll-uselistorder`.
pub fn without_use_orders(printed: &str) -> String {
    let mut pieces = printed.split("\n; uselistorder directives\n");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_order = |line: &&str| line.trim_start().starts_with("uselistorder");
        let length: usize = piece.split_inclusive('\n').take_while(is_order).map(str::len).sum();
        text += &piece[length..];
    }
    text
}

/// A module with the types and the target that `text` has, and nothing else. A dump of one
/// function is read and analysed in that.
pub fn context_of(text: &str) -> ir::Module {
    let is_context = |line: &&str| {
        line.starts_with("target ") || line.starts_with('%') && line.contains(" = type ")
    };
    // A log repeats these lines in each of its modules.
    let mut lines = IndexMap::<&str, &str>::new();
    for line in text.lines().filter(is_context) {
        lines.entry(line.split(" = ").next().unwrap_or(line)).or_insert(line);
    }
    let text: String = lines.into_values().flat_map(|line| [line, "\n"]).collect();
    ir::Module::parse(text.into()).unwrap_or_default()
}
