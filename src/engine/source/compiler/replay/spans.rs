//! Cutting a compile's runs into stretches that a small module can repeat.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::body::Symbol;
use crate::toolchain::ListedRun;
use crate::walk::{CompilerRun, Unit};

/// The real module is printed once for about this many runs of the walk up the call graph.
const RUNS_PER_PRINT: usize = 1200;
/// Between two prints lie at least the runs on about this many bytes of code. A smaller piece would
/// take less time than the compiler does to start.
const BYTES_PER_PRINT: usize = 16 << 10;

/// Consecutive runs of the real compile.
pub enum Span {
    /// A run on the module or on functions that call each other, which is not replayed.
    Whole(CompilerRun),
    /// Function and loop passes that go through the module, in which no function bears on another.
    EachFunction(RunsByFunction),
    /// The function and loop passes between two runs on functions that call each other.
    InCycle(RunsByFunction),
    /// A part of the walk up the call graph, in which a function may take in those before it.
    CallGraph(RunsByFunction),
}

/// The runs on each function, in the order in which the functions have their first.
#[derive(Default)]
pub struct RunsByFunction {
    pub runs: IndexMap<Symbol, Vec<CompilerRun>>,
    pub phase: usize,
    count: usize,
}

impl Span {
    pub fn first_run(&self) -> Option<CompilerRun> {
        match self {
            Span::Whole(run) => Some(*run),
            Span::EachFunction(it) | Span::InCycle(it) | Span::CallGraph(it) => {
                it.runs.first()?.1.first().copied()
            }
        }
    }
}

/// The one function that a run is on.
pub fn only_function(run: &CompilerRun) -> Option<Symbol> {
    match run.unit.functions()[..] {
        [function] => Some(function),
        _ => None,
    }
}

/// `runs` are those of a module of `size` bytes.
pub fn cut(runs: &[ListedRun], size: usize) -> Vec<Span> {
    let runs_per_print = RUNS_PER_PRINT.max(runs.len() * BYTES_PER_PRINT / size.max(1));
    let mut spans = Vec::new();
    // A second visit of a function depends on what LLVM remembers of the first.
    let mut visited = FxHashSet::default();
    for &ListedRun { run, phase } in runs {
        if run.unit == Unit::Module {
            visited.clear();
        }
        let Some(function) = only_function(&run) else {
            visited.extend(run.unit.functions());
            spans.push(Span::Whole(run));
            continue;
        };
        let (is_local, is_new) = (run.unit.is_local(), visited.insert(function));
        let goes_on = match spans.last() {
            Some(Span::EachFunction(it) | Span::InCycle(it)) => is_local && it.phase == phase,
            Some(Span::CallGraph(it)) if is_new => !is_local && it.count < runs_per_print,
            Some(Span::CallGraph(it)) => it.runs.last().is_some_and(|last| *last.0 == function),
            _ => false,
        };
        if !goes_on {
            let by_function = RunsByFunction { phase, ..RunsByFunction::default() };
            spans.push(match spans.last() {
                _ if !is_local && is_new => Span::CallGraph(by_function),
                _ if !is_local => Span::Whole(run),
                Some(Span::Whole(last)) if last.unit != Unit::Module => Span::InCycle(by_function),
                _ => Span::EachFunction(by_function),
            });
        }
        if let Some(Span::EachFunction(it) | Span::InCycle(it) | Span::CallGraph(it)) =
            spans.last_mut()
        {
            it.runs.entry(function).or_default().push(run);
            it.count += 1;
        }
    }
    spans
}
