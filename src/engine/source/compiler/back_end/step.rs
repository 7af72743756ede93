//! What has to be kept of a code generator's step, in order to judge it once the compile has ended.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::arch::RegisterFile;
use crate::body::{BlockId, Symbol};
use crate::check::machine::{Allocation, GenericStep, check_allocation};
use crate::mir;
use crate::walk::{Change, CompilerRun, Function};

const TAIL_DUPLICATORS: [&str; 3] = ["early-tailduplication", "tailduplication", "block-placement"];

/// One step of a code generator, without its code.
pub struct BackEndStep {
    pub(super) run: CompilerRun,
    pub(super) kind: StepKind,
    /// For a step of register allocation that could be followed.
    pub(super) allocation: Option<Allocation>,
    /// The IR blocks whose machine block it has copied into a predecessor.
    pub(super) duplicated: Vec<String>,
    /// Whether it is the one that turns IR into machine code.
    pub is_selection: bool,
}

/// Which language a step leaves its function in, with what is needed to judge it.
pub(super) enum StepKind {
    Ir,
    Machine { blocks: ChangedBlocks, generic: Option<GenericStep> },
}

/// Where a step has changed machine code.
pub(super) enum ChangedBlocks {
    /// Somewhere that every run comes to.
    Entry,
    /// In the machine blocks that stand for the IR blocks of these names.
    Named(FxHashSet<String>),
}

impl ChangedBlocks {
    /// Whether some of the change has run, if the IR has run `blocks`.
    pub fn was_run(&self, blocks: &[String]) -> bool {
        match self {
            ChangedBlocks::Entry => true,
            ChangedBlocks::Named(changed) => blocks.iter().any(|it| changed.contains(it)),
        }
    }
}

impl BackEndStep {
    /// The step of `run`, which makes `change` to `function`. `file` is the target's, if that is known.
    pub fn new(
        function: &mut Function,
        change: &Change,
        run: CompilerRun,
        file: Option<RegisterFile>,
    ) -> BackEndStep {
        let before = function.clone();
        function.apply(change);
        let kind = match (&before, &*function) {
            (_, Function::Ir(_)) => StepKind::Ir,
            (Function::Mir(before), Function::Mir(after)) if !change.is_whole() => {
                StepKind::Machine {
                    blocks: changed_blocks([before, after], change),
                    generic: GenericStep::new(before, after),
                }
            }
            _ => StepKind::Machine { blocks: ChangedBlocks::Entry, generic: None },
        };
        let allocation = match (&before, &*function, file) {
            (Function::Mir(before), Function::Mir(after), Some(file))
                if run.allocates_registers() =>
            {
                check_allocation(before, after, file)
            }
            _ => None,
        };
        let duplicated = match (&before, &*function) {
            (Function::Mir(before), Function::Mir(after))
                if TAIL_DUPLICATORS.contains(&run.pass.get()) =>
            {
                duplicated_blocks(before, after)
            }
            _ => Vec::new(),
        };
        BackEndStep { run, kind, allocation, duplicated, is_selection: change.is_whole() }
    }

    /// The runs of the first of `steps`, up to the last that leaves its function in IR.
    pub fn runs_on_ir<'a>(steps: impl IntoIterator<Item = &'a BackEndStep>) -> Vec<CompilerRun> {
        let on_ir = steps.into_iter().take_while(|it| matches!(it.kind, StepKind::Ir));
        on_ir.map(|it| it.run).collect()
    }

    /// Whether `run`, perhaps of another compile, makes this step of `function`.
    pub(super) fn is_made_by(&self, function: Symbol, run: &CompilerRun) -> bool {
        (self.run.pass, self.run.instance) == (run.pass, run.instance)
            && run.unit.includes(function)
    }
}

/// Those that are left, but that one of their predecessors no longer goes to.
fn duplicated_blocks(before: &mir::Function, after: &mir::Function) -> Vec<String> {
    let kept = FxHashSet::from_iter(after.blocks());
    let mut names = Vec::new();
    for block in before.blocks().filter(|it| kept.contains(it)) {
        let targets = &after.label(block).successors;
        let lost = before
            .label(block)
            .successors
            .iter()
            .filter(|it| kept.contains(it) && !targets.contains(it));
        names.extend(lost.filter_map(|&it| after.label(it).ir_block()).map(str::to_owned));
    }
    names
}

fn changed_blocks(sides: [&mir::Function; 2], change: &Change) -> ChangedBlocks {
    let mut names = FxHashSet::default();
    for function in sides {
        let of_insts =
            change.insts().into_iter().filter(|it| (it.as_u32() as usize) < function.inst_ids());
        let mut blocks = FxHashSet::from_iter(of_insts.filter_map(|it| function.block_of(it)));
        blocks.extend(function.blocks().filter(|it| change.blocks().contains(it)));
        if function.entry().is_some_and(|it| blocks.contains(&it)) {
            return ChangedBlocks::Entry;
        }
        // A select or a switch becomes several blocks of one name, which need not all run.
        let mut only = FxHashMap::<&str, Option<BlockId>>::default();
        for (name, block) in
            function.blocks().filter_map(|it| Some((function.label(it).ir_block()?, it)))
        {
            only.entry(name).and_modify(|it| *it = None).or_insert(Some(block));
        }
        let changed =
            only.into_iter().filter(|it| it.1.is_some_and(|block| blocks.contains(&block)));
        names.extend(changed.map(|it| it.0.to_owned()));
    }
    ChangedBlocks::Named(names)
}
