//! Which virtual registers are live at each place of a function without phis.

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::analysis::Cfg;
use crate::body::{BlockId, InstId, Var};
use crate::mir::{Function, register_name};
use crate::passes::codegen::instructions::{inputs, written};
use crate::walk::{Detail, Item, List, Log, Table};

/// How many registers are named beside an instruction.
const MOST_NAMED: usize = 8;
/// The ranges of a function with more instructions are not drawn.
const MOST_DRAWN: usize = 64;

/// A register is known by its index in `registers`.
pub struct LiveRanges {
    pub registers: IndexSet<Var, FxBuildHasher>,
    live_in: SecondaryMap<BlockId, FixedBitSet>,
}

impl LiveRanges {
    pub fn of(f: &Function) -> LiveRanges {
        let named = f.insts().flat_map(|id| f[id].registers()).filter_map(|it| it.var);
        let registers: IndexSet<_, _> = named.filter(|it| matches!(it, Var::Virtual(_))).collect();
        let live_in = SecondaryMap::with_default(FixedBitSet::with_capacity(registers.len()));
        let (mut ranges, cfg) = (LiveRanges { registers, live_in }, Cfg::of(f));
        let mut waiting: IndexSet<BlockId> = cfg.reverse_postorder().into_iter().collect();
        while let Some(block) = waiting.pop() {
            let live = ranges.walk_back(f, block, |_, _| {});
            if live != ranges.live_in[block] {
                ranges.live_in[block] = live;
                waiting.extend(cfg.predecessors(block));
            }
        }
        ranges
    }

    pub fn live_into(&self, block: BlockId) -> impl Iterator<Item = Var> {
        self.live_in[block].ones().map(|index| self.registers[index])
    }

    /// Gives `visit` each instruction, the last first, with what is live after it. Gives what is
    /// live into the block.
    pub fn walk_back(
        &self,
        f: &Function,
        block: BlockId,
        mut visit: impl FnMut(InstId, &FixedBitSet),
    ) -> FixedBitSet {
        let mut live = FixedBitSet::with_capacity(self.registers.len());
        f.label(block).successors.iter().for_each(|&next| live.union_with(&self.live_in[next]));
        for id in std::iter::successors(f.last_inst(block), |&id| f.prev(id)) {
            visit(id, &live);
            let index = |var| self.registers.get_index_of(&var);
            written(&f[id]).filter_map(index).for_each(|it| live.remove(it));
            inputs(&f[id]).filter_map(index).for_each(|it| live.insert(it));
        }
        live
    }

    /// Each instruction in layout order, with the registers that are live after it.
    fn after_each(&self, f: &Function) -> Vec<(InstId, Vec<usize>)> {
        let of_block = |block| {
            let mut sets = Vec::new();
            self.walk_back(f, block, |id, live| sets.push((id, live.ones().collect())));
            sets.into_iter().rev()
        };
        f.blocks().flat_map(of_block).collect()
    }

    /// Writes beside each instruction what is live after it.
    pub fn annotate(&self, log: &Log, f: &Function) {
        if log.detail() < Detail::Moves {
            return;
        }
        for (id, live) in self.after_each(f) {
            let names = live.iter().take(MOST_NAMED).map(|&it| register_name(self.registers[it]));
            let more = if live.len() > MOST_NAMED { " …" } else { "" };
            log.fact(id, format_args!("{{{}{more}}}", Vec::from_iter(names).join(" ")));
        }
    }

    /// Shows each range as a bar, with a column for each instruction and a gap between blocks.
    pub fn draw(&self, log: &Log, f: &Function, list: &'static List) {
        if log.detail() < Detail::Moves {
            return;
        }
        let (table, sets) =
            (Table::open(log, list, &["range", "along the code"]), self.after_each(f));
        for (index, &register) in self.registers.iter().enumerate() {
            let is_live = |(_, live): &&(InstId, Vec<usize>)| live.binary_search(&index).is_ok();
            let bar = if sets.len() <= MOST_DRAWN {
                let blocks = sets.chunk_by(|a, b| f.block_of(a.0) == f.block_of(b.0));
                let bars = blocks.map(|it| {
                    String::from_iter(it.iter().map(|it| if is_live(&it) { '━' } else { '·' }))
                });
                Vec::from_iter(bars).join(" ")
            } else {
                format!("{} instructions", sets.iter().filter(is_live).count())
            };
            table.set_row(log, Item::Var(register), &[bar]);
        }
    }
}
