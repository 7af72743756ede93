//! Finding out which runs of an optimizer can be replayed, and in which pieces.
//!
//! The real compile is printed only between spans. From each such snapshot the same compiler goes on
//! with a few functions, and with every earlier run left out. A function's replay has to have the same
//! runs as the real compile, and end as the next snapshot has it.

use std::sync::Arc;

use super::piece::{Piece, Selection, Snapshots, remaining_body};
use super::spans::{self, Span};
use crate::body::Symbol;
use crate::engine::source::transitions::changed_functions;
use crate::engine::{Watch, parallel};
use crate::ir::Mentions;
use crate::toolchain::{
    Compilation, Dump, DumpedCode, FunctionDump, ListedRun, ModuleDump, Observer, Occasion, Sides,
    without_use_orders,
};
use crate::walk::{CompilerRun, Unit};

/// Functions that do not bear on each other are replayed together, up to about so many bytes or
/// functions. The whole piece is printed for each step, which is dear where many tiny functions have steps.
const PIECE_SIZE: usize = 64 << 10;
const PIECE_FUNCTIONS: usize = 200;

/// Some runs of the real compile, and where their dumps come from.
#[derive(Default)]
pub struct Part {
    /// The pass number of the first.
    pub start: u32,
    pub count: usize,
    pub dump: Option<Dump>,
    pub piece: Option<Piece>,
    /// Those that only the real compile can show.
    pub real_runs: Vec<CompilerRun>,
}

enum Job<'a> {
    Start(DumpedCode),
    Compare(CompilerRun, Sides),
    Replay(Selection<'a>),
}

/// In order. `listing` and `output` are those of `optimizer`.
pub fn parts(
    optimizer: &Compilation,
    listing: &[ListedRun],
    output: &str,
    watch: &Watch,
) -> Option<Vec<Part>> {
    let (spans, output) =
        (spans::cut(listing, optimizer.input().module_size()), ModuleDump::new(output));
    let (observer, mut parts, mut done) = (Observer::silent(&watch.cancel), Vec::new(), 0);
    let produce =
        |submit: &mut dyn FnMut(_)| submit_jobs(optimizer, &spans, &output, observer, submit);
    let consume = |part: Part| {
        done += part.count;
        watch.count("cutting the module into pieces", done, listing.len(), "pass runs");
        parts.push(part);
    };
    parallel::map_in_order(produce, |job| part_of(job, optimizer, observer), consume)?;
    let dump = Some(Dump::between_passes(Occasion::End, DumpedCode::Module(output)));
    parts.push(Part { start: u32::MAX, dump, ..Part::default() });
    Some(parts)
}

fn part_of(job: Job, optimizer: &Compilation, observer: Observer) -> Part {
    match job {
        Job::Start(module) => {
            Part { dump: Some(Dump::between_passes(Occasion::Start, module)), ..Part::default() }
        }
        Job::Compare(run, sides) => {
            Part { start: run.pass_number, count: 1, dump: dump_of(run, &sides), ..Part::default() }
        }
        Job::Replay(selection) => {
            let piece = selection.replay(optimizer, observer);
            let runs_of = |function: &Symbol| &selection.by_function.runs[function];
            let runs = selection.functions.iter().flat_map(runs_of);
            let is_replayed =
                |it: &&Symbol| piece.as_ref().is_some_and(|piece| piece.results.contains_key(*it));
            let unfaithful = selection.functions.iter().filter(|it| !is_replayed(it));
            Part {
                start: runs.clone().next().map_or(0, |it| it.pass_number),
                count: runs.count(),
                real_runs: unfaithful.flat_map(runs_of).copied().collect(),
                dump: None,
                piece,
            }
        }
    }
}

/// Runs the real compile, and submits the work on each span as soon as both its snapshots are there.
fn submit_jobs<'a>(
    optimizer: &Compilation,
    spans: &'a [Span],
    output: &Arc<ModuleDump>,
    observer: Observer,
    submit: &mut dyn FnMut(Job<'a>),
) -> Option<()> {
    let starts = spans.iter().map(Span::first_run).collect::<Option<Vec<_>>>()?;
    let (mut spans, mut latest, mut is_whole) = (spans.iter(), None, true);
    let mut take = |snapshot: Option<Arc<ModuleDump>>| {
        let Some(after) = snapshot else { return is_whole = false };
        match latest.replace(after.clone()) {
            _ if !is_whole => {}
            Some(before) => {
                if let Some(span) = spans.next() {
                    submit_span(span, Sides { before, after }, submit);
                }
            }
            None => {
                let start = DumpedCode::Module(ModuleDump::new(without_use_orders(&after.text)));
                submit(Job::Start(start));
            }
        }
    };
    optimizer.with_use_orders().modules_before(&starts, observer, &mut take).ok()?;
    take(Some(output.clone()));
    if is_whole && !starts.is_empty() && !observer.cancel.is_requested() { Some(()) } else { None }
}

fn submit_span<'a>(span: &'a Span, sides: Sides, submit: &mut dyn FnMut(Job<'a>)) {
    let (by_function, max_size, max_count) = match span {
        Span::Whole(run) => return submit(Job::Compare(*run, sides)),
        Span::EachFunction(by_function) => (by_function, PIECE_SIZE, PIECE_FUNCTIONS),
        // In a piece of several, the passes on the call graph would run between them.
        Span::InCycle(by_function) => (by_function, 0, 0),
        Span::CallGraph(by_function) => (by_function, usize::MAX, usize::MAX),
    };
    let snapshots = Arc::new(Snapshots { mentions: Mentions::of(&sides.before.text), sides });
    let walks_call_graph = matches!(span, Span::CallGraph(_));
    let (mut functions, mut size) = (Vec::new(), 0);
    for (at, &function) in by_function.runs.keys().enumerate() {
        functions.push(function);
        size += snapshots.sides.before.function(function).map_or(0, str::len);
        if size >= max_size || functions.len() >= max_count || at + 1 == by_function.runs.len() {
            let (snapshots, functions) = (snapshots.clone(), std::mem::take(&mut functions));
            submit(Job::Replay(Selection { snapshots, by_function, functions, walks_call_graph }));
            size = 0;
        }
    }
}

/// The dump of a run that is not replayed, if it has changed the module.
fn dump_of(run: CompilerRun, sides: &Sides) -> Option<Dump> {
    let [before, after] =
        [&sides.before, &sides.after].map(|it| ModuleDump::new(without_use_orders(&it.text)));
    if before.text == after.text {
        return None;
    }
    let mut changed = changed_functions(&Sides { before: before.clone(), after: after.clone() });
    changed.retain(|&name| run.unit == Unit::Module || remaining_body(&after, name).is_some());
    let code = |module: &ModuleDump| {
        let dumped = |&name: &Symbol| Some((name, FunctionDump::Ir(module.function(name)?.into())));
        DumpedCode::Functions(changed.iter().filter_map(dumped).collect())
    };
    let dump = Dump::between_passes(Occasion::After(run), code(&after));
    Some(Dump { before: Some(code(&before)), ..dump })
}
