//! Which version of memory a load reads: the answer that Memory SSA gives, found on demand.
//!
//! The search goes up the dominator tree from the load. It passes a write that cannot touch the
//! load's place, and a join if no path from the join's immediate dominator has such a write. Where
//! it stops dominates the load, and the place has not changed since. So two loads of one address
//! that stop at the same point give the same value.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Alias, Location, Memory, PrivateSlots};
use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, InstId, Uses};

/// How many blocks and writes one search looks at, which keeps the work linear in the loads.
const MAX_LOOKS: usize = 100;

/// A state of memory, named after the point since which it has held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    After(InstId),
    AtStartOf(BlockId),
}

/// The writes of one function, arranged for searches.
pub struct Versions<'a> {
    memory: Memory<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    slots: PrivateSlots,
    writers: SecondaryMap<BlockId, Vec<InstId>>,
    /// The region above each join block. A region that is too large to search is `None`.
    regions: FxHashMap<BlockId, Option<Region>>,
}

/// What lies on the paths from a join's immediate dominator to the join.
#[derive(Default)]
struct Region {
    writers: Vec<InstId>,
    /// Whether one of the paths goes through the join itself, as round a loop.
    is_loop: bool,
}

impl<'a> Versions<'a> {
    pub fn new(memory: Memory<'a>, uses: &Uses, cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        let (body, mut writers) = (memory.body, SecondaryMap::<_, Vec<_>>::new());
        for block in body.blocks() {
            let writes = |&id: &InstId| memory.module.effects(&body[id]).writes();
            writers[block] = body.insts_of(block).filter(writes).collect();
        }
        let slots = PrivateSlots::of(body, uses);
        Versions { memory, cfg, dominators, slots, writers, regions: FxHashMap::default() }
    }

    /// The version of `place` that `load`, in `block`, reads. `report` hears of each write on the way.
    pub fn read_by(
        &mut self,
        load: InstId,
        mut block: BlockId,
        place: Location,
        mut report: impl FnMut(InstId, Alias),
    ) -> Version {
        let body = self.memory.body;
        let mut above = self.writers[block].partition_point(|&it| body.is_above(it, load));
        let mut looks = 0;
        loop {
            for &writer in self.writers[block][..above].iter().rev() {
                let alias = self.alias(writer, place);
                report(writer, alias);
                looks += 1;
                if alias.is_in_the_way() || looks > MAX_LOOKS {
                    return Version::After(writer);
                }
            }
            let Some(dominator) = self.dominators.immediate(block) else { break };
            if self.cfg.predecessors(block).len() > 1 {
                if !self.regions.contains_key(&block) {
                    self.regions.insert(block, self.region(dominator, block));
                }
                let Some(region) = &self.regions[&block] else { break };
                let moves = region.is_loop && !self.is_fixed_before(place, block);
                for &writer in &region.writers {
                    let alias = match self.alias(writer, place) {
                        // On an earlier trip the base was another, so the offsets say nothing.
                        Alias::OtherBytes if moves => Alias::EarlierTrip,
                        alias => alias,
                    };
                    report(writer, alias);
                    if alias.is_in_the_way() {
                        return Version::AtStartOf(block);
                    }
                }
                looks += region.writers.len();
            }
            looks += 1;
            if looks > MAX_LOOKS {
                break;
            }
            (block, above) = (dominator, self.writers[dominator].len());
        }
        Version::AtStartOf(block)
    }

    fn alias(&self, writer: InstId, place: Location) -> Alias {
        let inst = &self.memory.body[writer];
        let is_given = |slot| inst.operands.iter().any(|&it| self.slots.slot_of(it) == Some(slot));
        let written = self.memory.location(inst).and_then(|it| self.slots.slot_of(it.pointer));
        match (self.memory.alias(writer, place), self.slots.slot_of(place.pointer), written) {
            (alias, ..) if !alias.is_in_the_way() => alias,
            (_, Some(slot), _) if !is_given(slot) => Alias::Private(slot),
            (_, None, Some(slot)) => Alias::Private(slot),
            (alias, ..) => alias,
        }
    }

    fn is_fixed_before(&self, place: Location, header: BlockId) -> bool {
        let base = self.memory.base_and_offset(place.pointer).0;
        let block = base.inst().and_then(|it| self.memory.body.block_of(it));
        block.is_none_or(|it| it != header && self.dominators.dominates(it, header))
    }

    fn region(&self, dominator: BlockId, join: BlockId) -> Option<Region> {
        let (mut region, mut looks) = (Region::default(), 0);
        let (mut seen, mut pending) = (FxHashSet::from_iter([dominator]), vec![join]);
        while let Some(block) = pending.pop() {
            for &from in self.cfg.predecessors(block) {
                looks += 1;
                if looks + region.writers.len() > MAX_LOOKS {
                    return None;
                }
                if self.dominators.is_reachable(from) && seen.insert(from) {
                    region.is_loop |= from == join;
                    region.writers.extend(self.writers[from].iter().take(MAX_LOOKS + 1));
                    pending.push(from);
                }
            }
        }
        // A block's writes were cut short only if there are too many.
        if region.writers.len() > MAX_LOOKS { None } else { Some(region) }
    }
}
