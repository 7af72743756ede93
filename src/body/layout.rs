//! A function's tables of instructions and blocks, and their order.

use std::iter::successors;
use std::ops::Index;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{BlockId, InstId, Language};

/// Where an instruction goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Before(InstId),
    End(BlockId),
}

/// One function. Instructions are shared, so a copy costs a pointer for each.
///
/// Order is a linked list apart from the definitions: an edit takes constant time however long
/// the block is, and an erased instruction keeps its slot, so it can still be named and shown.
#[derive(Clone, Debug)]
pub struct Body<L: Language> {
    header: Arc<L::Header>,
    insts: PrimaryMap<InstId, InstSlot<L>>,
    blocks: PrimaryMap<BlockId, BlockSlot<L>>,
    first: PackedOption<BlockId>,
    last: PackedOption<BlockId>,
}

#[derive(Clone, Debug)]
struct InstSlot<L: Language> {
    inst: Arc<L::Inst>,
    block: PackedOption<BlockId>,
    prev: PackedOption<InstId>,
    next: PackedOption<InstId>,
    /// A number that grows along the block, with gaps for instructions that may be inserted.
    rank: u64,
}

const RANK_GAP: u64 = 1 << 20;

#[derive(Clone, Debug)]
struct BlockSlot<L: Language> {
    label: Arc<L::Label>,
    prev: PackedOption<BlockId>,
    next: PackedOption<BlockId>,
    first: PackedOption<InstId>,
    last: PackedOption<InstId>,
}

impl<L: Language> Body<L> {
    pub fn new(header: Arc<L::Header>) -> Self {
        Body {
            header,
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            first: None.into(),
            last: None.into(),
        }
    }

    pub fn header(&self) -> &Arc<L::Header> {
        &self.header
    }

    pub fn label(&self, block: BlockId) -> &Arc<L::Label> {
        &self.blocks[block].label
    }

    pub fn shared(&self, inst: InstId) -> &Arc<L::Inst> {
        &self.insts[inst].inst
    }

    /// How many instruction ids have been given out, erased ones included.
    pub fn inst_ids(&self) -> usize {
        self.insts.len()
    }

    /// How many block ids have been given out, erased ones included.
    pub fn block_ids(&self) -> usize {
        self.blocks.len()
    }

    pub fn entry(&self) -> Option<BlockId> {
        self.first.expand()
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + '_ {
        successors(self.entry(), |&block| self.next_block(block))
    }

    /// Whether `block` is in the layout.
    pub fn has_block(&self, block: BlockId) -> bool {
        self.entry() == Some(block) || self.blocks.get(block).is_some_and(|it| it.prev.is_some())
    }

    pub fn next_block(&self, block: BlockId) -> Option<BlockId> {
        self.blocks[block].next.expand()
    }

    /// Every instruction, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = InstId> + '_ {
        self.blocks().flat_map(|block| self.insts_of(block))
    }

    pub fn insts_of(&self, block: BlockId) -> impl Iterator<Item = InstId> + '_ {
        successors(self.first_inst(block), |&inst| self.next(inst))
    }

    /// The rest of the block after `inst`.
    pub fn insts_after(&self, inst: InstId) -> impl Iterator<Item = InstId> + '_ {
        successors(self.next(inst), |&inst| self.next(inst))
    }

    /// The rest of the block before `inst`, nearest first.
    pub fn insts_before(&self, inst: InstId) -> impl Iterator<Item = InstId> + '_ {
        successors(self.prev(inst), |&inst| self.prev(inst))
    }

    pub fn first_inst(&self, block: BlockId) -> Option<InstId> {
        self.blocks[block].first.expand()
    }

    pub fn last_inst(&self, block: BlockId) -> Option<InstId> {
        self.blocks[block].last.expand()
    }

    pub fn next(&self, inst: InstId) -> Option<InstId> {
        self.insts[inst].next.expand()
    }

    pub fn prev(&self, inst: InstId) -> Option<InstId> {
        self.insts[inst].prev.expand()
    }

    pub fn block_of(&self, inst: InstId) -> Option<BlockId> {
        self.insts.get(inst)?.block.expand()
    }

    /// Whether `a` is earlier than `b`, which is in the same block.
    pub fn is_above(&self, a: InstId, b: InstId) -> bool {
        self.insts[a].rank < self.insts[b].rank
    }

    /// The place directly after `inst`, which is also where `inst` would return if it were erased.
    pub fn place_after(&self, inst: InstId) -> Option<Place> {
        let block = self.block_of(inst)?;
        Some(self.next(inst).map_or(Place::End(block), Place::Before))
    }

    pub fn place_at_start(&self, block: BlockId) -> Place {
        self.first_inst(block).map_or(Place::End(block), Place::Before)
    }

    /// Makes room for exactly this many more instructions and blocks.
    pub fn reserve(&mut self, insts: usize, blocks: usize) {
        self.insts.reserve_exact(insts);
        self.blocks.reserve_exact(blocks);
    }

    /// Gives `inst` an id but no place.
    pub fn declare_inst(&mut self, inst: Arc<L::Inst>) -> InstId {
        let (block, prev, next) = Default::default();
        self.insts.push(InstSlot { inst, block, prev, next, rank: 0 })
    }

    /// Gives a block an id but no place.
    pub fn declare_block(&mut self, label: Arc<L::Label>) -> BlockId {
        let (no_block, no_inst) = (PackedOption::default(), PackedOption::default());
        let slot =
            BlockSlot { label, prev: no_block, next: no_block, first: no_inst, last: no_inst };
        self.blocks.push(slot)
    }

    pub fn set_header(&mut self, header: Arc<L::Header>) {
        self.header = header;
    }

    /// Defines `id`, which a replay may not have declared yet.
    pub(super) fn set_inst(&mut self, id: InstId, inst: &Arc<L::Inst>) {
        while !self.insts.is_valid(id) {
            self.declare_inst(inst.clone());
        }
        self.insts[id].inst = inst.clone();
    }

    /// Copies the instruction first, if another version of the function shares it.
    pub(super) fn inst_mut(&mut self, id: InstId) -> &mut L::Inst {
        Arc::make_mut(&mut self.insts[id].inst)
    }

    pub(super) fn set_label(&mut self, id: BlockId, label: &Arc<L::Label>) {
        while !self.blocks.is_valid(id) {
            self.declare_block(label.clone());
        }
        self.blocks[id].label = label.clone();
    }

    /// Puts an instruction that has no place at `place`.
    pub fn link_inst(&mut self, inst: InstId, place: Place) {
        let (block, prev, next) = match place {
            Place::Before(next) => (self.block_of(next), self.prev(next), Some(next)),
            Place::End(block) => (Some(block), self.last_inst(block), None),
        };
        let Some(block) = block else { return };
        self.insts[inst].block = block.into();
        self.join_insts(block, prev, Some(inst));
        self.join_insts(block, Some(inst), next);
        self.make_rank(inst);
    }

    /// Spreads out as few instructions, from `inst` on, as leave a gap of their number between them.
    /// That is Dietz and Sleator's way to keep the amortised cost logarithmic.
    fn make_rank(&mut self, inst: InstId) {
        let floor = self.prev(inst).map_or(0, |prev| self.insts[prev].rank);
        let (mut count, mut gap) = (1, RANK_GAP);
        for later in self.insts_after(inst) {
            let room = self.insts[later].rank - floor;
            if room > count * count {
                gap = room / (count + 1);
                break;
            }
            count += 1;
        }
        let mut next = Some(inst);
        for nth in 1..=count {
            let Some(slot) = next.map(|it| &mut self.insts[it]) else { break };
            (slot.rank, next) = (floor + nth * gap, slot.next.expand());
        }
    }

    pub(super) fn unlink_inst(&mut self, inst: InstId) {
        let slot = &mut self.insts[inst];
        if let (Some(block), prev, next) = (slot.block.take(), slot.prev.take(), slot.next.take()) {
            self.join_insts(block, prev, next);
        }
    }

    fn join_insts(&mut self, block: BlockId, prev: Option<InstId>, next: Option<InstId>) {
        match prev {
            Some(prev) => self.insts[prev].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.insts[next].prev = prev.into(),
            None => self.blocks[block].last = prev.into(),
        }
    }

    /// Puts a block that has no place before `next`, or last.
    pub fn link_block(&mut self, block: BlockId, next: Option<BlockId>) {
        let prev = next.map_or(self.last, |next| self.blocks[next].prev).expand();
        self.join_blocks(prev, Some(block));
        self.join_blocks(Some(block), next);
    }

    pub(super) fn unlink_block(&mut self, block: BlockId) {
        let slot = &mut self.blocks[block];
        let (prev, next) = (slot.prev.take(), slot.next.take());
        self.join_blocks(prev, next);
    }

    fn join_blocks(&mut self, prev: Option<BlockId>, next: Option<BlockId>) {
        match prev {
            Some(prev) => self.blocks[prev].next = next.into(),
            None => self.first = next.into(),
        }
        match next {
            Some(next) => self.blocks[next].prev = prev.into(),
            None => self.last = prev.into(),
        }
    }
}

impl<L: Language> Index<InstId> for Body<L> {
    type Output = L::Inst;

    fn index(&self, inst: InstId) -> &L::Inst {
        &self.insts[inst].inst
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Module;

    #[test]
    fn ranks_follow_the_order_however_crowded_one_place_gets() {
        let module = Module::parse("define void @f() {\n  ret void\n}\n".into()).unwrap();
        let (mut body, mut random) = (module.functions[0].clone(), fastrand::Rng::with_seed(0));
        let block = body.entry().unwrap();
        let mut latest = body.insts().next().unwrap();
        for _ in 0..2000 {
            let place = match random.u8(0..100) {
                0 => Place::End(block),
                1 => body.place_at_start(block),
                2..50 => Place::Before(latest),
                _ => body.place_after(latest).unwrap(),
            };
            latest = body.declare_inst(body.shared(latest).clone());
            body.link_inst(latest, place);
            assert!(body.insts().is_sorted_by(|&a, &b| body.is_above(a, b)));
        }
    }
}
