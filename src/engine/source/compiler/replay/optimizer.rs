//! The optimizer's dumps and modules, from the pieces that stand in for its runs.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::piece::Piece;
use super::plan::{self, Part};
use crate::body::Symbol;
use crate::engine::Watch;
use crate::engine::source::compiler::Compiler;
use crate::engine::source::transitions::runs_main_of;
use crate::toolchain::{
    Compilation, CompileError, Dump, DumpFilter, DumpedCode, Observer, Occasion, Sides, Spacing,
    ignore_crash,
};
use crate::walk::CompilerRun;

/// The dumps of a module of fewer bytes than this cost less than starting the compiler for its pieces.
const MIN_MODULE_SIZE: usize = 64 << 10;

/// Where the dumps of each run of an optimizer come from.
pub struct Replay<'a> {
    optimizer: &'a Compilation,
    parts: Vec<Part>,
    /// By the pass number of a real run, its piece and its counterpart there.
    replayed: FxHashMap<u32, (PieceId, CompilerRun)>,
}

/// One piece of a replay, by the index of its part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PieceId(usize);

/// Whether the optimizer can be replayed, and that would gain anything.
pub fn is_worthwhile(compiler: &Compiler) -> bool {
    let Some(optimizer) = &compiler.stages.optimizer else { return false };
    let size = optimizer.input().module_size();
    let has_main = compiler.functions.program().ir().definition(Symbol::new("main")).is_some();
    // A verdict that may run `main` needs the whole module.
    size >= MIN_MODULE_SIZE && !(has_main && runs_main_of(size)) && optimizer.can_replay()
}

impl<'a> Replay<'a> {
    /// `None` where a replay is not worthwhile, or the compile fails.
    pub fn plan(compiler: &'a Compiler, watch: &Watch) -> Option<Replay<'a>> {
        if !is_worthwhile(compiler) {
            return None;
        }
        let (optimizer, (listing, output)) =
            (compiler.stages.optimizer.as_ref()?, compiler.listing(watch)?);
        let (parts, mut replayed) =
            (plan::parts(optimizer, listing, output, watch)?, FxHashMap::default());
        for (index, part) in parts.iter().enumerate() {
            for &(own, real) in part.piece.iter().flat_map(|it| it.runs.values()) {
                replayed.insert(real.pass_number, (PieceId(index), own));
            }
        }
        Some(Replay { optimizer, parts, replayed })
    }

    /// What [`Compilation::dumps`] gives for all functions, with each function's dumps in order.
    pub fn dumps(
        &self,
        observer: Observer,
        emit: &mut dyn FnMut(Dump),
    ) -> Result<(), CompileError> {
        let (mut parts, mut ended) = (self.parts.iter().peekable(), Ok(()));
        let mut emit_parts_up_to = |limit: u32, emit: &mut dyn FnMut(Dump)| {
            while ended.is_ok()
                && let Some(part) = parts.next_if(|it| it.start <= limit)
            {
                part.dump.iter().cloned().for_each(&mut *emit);
                ended = part.piece.iter().try_for_each(|it| dump_piece(it, observer, emit));
            }
        };
        let real_runs = self.parts.iter().flat_map(|it| &it.real_runs);
        if let Some(last) = real_runs.clone().map(|it| it.bisect_number).max() {
            let numbers: IndexSet<u32> = real_runs.clone().map(|it| it.pass_number).collect();
            let functions: IndexSet<Symbol> =
                real_runs.flat_map(|it| it.unit.functions()).collect();
            let (real, functions) =
                (self.optimizer.stopping_after(last), Vec::from_iter(functions));
            let silent = Observer::silent(observer.cancel);
            ignore_crash(real.dumps(DumpFilter::Functions(&functions), silent, &mut |dump| {
                if let Some(run) = dump.run().filter(|it| numbers.contains(&it.pass_number)) {
                    emit_parts_up_to(run.pass_number, emit);
                    emit(dump);
                }
            }))?;
        }
        emit_parts_up_to(u32::MAX, emit);
        ended
    }

    /// How many runs the real compile makes.
    pub fn run_count(&self) -> usize {
        self.parts.iter().map(|it| it.count).sum()
    }

    /// The piece that has made the dump of a real `run`, if one has.
    pub fn piece_of(&self, run: &CompilerRun) -> Option<PieceId> {
        Some(self.replayed.get(&run.pass_number)?.0)
    }

    /// Gives `deliver` the index of each of `runs`, with the piece's modules around it, as far as
    /// they can be had. `runs` are all that have changed the piece since the first of them.
    pub fn modules(
        &self,
        PieceId(index): PieceId,
        runs: &[CompilerRun],
        observer: Observer,
        deliver: &mut dyn FnMut(usize, Sides),
    ) {
        let Some(piece) = &self.parts[index].piece else { return };
        let own =
            |run: &CompilerRun| Some(run.numbered_as(&self.replayed.get(&run.pass_number)?.1));
        let spacing = if piece.is_complete { Spacing::Consecutive } else { Spacing::Scattered };
        if let Some(runs) = runs.iter().map(own).collect::<Option<Vec<_>>>() {
            _ = piece.compilation.modules(&runs, spacing, observer, deliver);
        }
    }
}

/// Gives the dumps of `piece` the numbers of the real runs, and ends with the real names of its values.
fn dump_piece(
    piece: &Piece,
    observer: Observer,
    emit: &mut dyn FnMut(Dump),
) -> Result<(), CompileError> {
    if piece.results.is_empty() {
        return Ok(());
    }
    let functions = Vec::from_iter(piece.results.keys().copied());
    let own_runs = FxHashMap::from_iter(piece.runs.iter().map(|(&number, it)| (number, it.0)));
    let silent = Observer::silent(observer.cancel);
    ignore_crash(piece.compilation.dumps(
        DumpFilter::Listed(&own_runs, &functions),
        silent,
        &mut |dump| {
            if let Some(own) = dump.run()
                && let Some((_, real)) = piece.runs.get(&own.pass_number)
            {
                (observer.on_run)(real.bisect_number);
                emit(Dump { occasion: Occasion::After(own.numbered_as(real)), ..dump });
            }
        },
    ))?;
    let results = piece.results.iter().filter_map(|(name, text)| Some((*name, text.clone()?)));
    emit(Dump::between_passes(Occasion::Renamed, DumpedCode::Functions(results.collect())));
    Ok(())
}
