//! The edits that turn a function into its next dump, once their lines are paired.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::language::{Line, MODULE_WIDE, Matchable, Renaming, without_numbers};
use super::pairing::{in_common, lines, pair};
use crate::body::{BlockId, Body, Edit, InstId, Place};

/// What the numbers of metadata and attribute groups mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    /// Each dump numbers them afresh, so the numbers cannot be compared.
    Shifting,
    /// Both versions are of one module, so equal numbers mean equal things.
    Fixed,
}

pub fn follow<L: Matchable>(body: &mut Body<L>, dump: &Body<L>, numbers: Numbers) -> Vec<Edit<L>> {
    let renaming = renaming(body, dump);
    let mut editor = Editor { old: body.clone(), body, dump, renaming, numbers, edits: Vec::new() };
    editor.header();
    editor.erase_insts();
    editor.place_blocks();
    dump.blocks().for_each(|block| editor.place_insts(block));
    editor.erase_blocks();
    editor.edits
}

/// A line that is paired takes its partner's id and number. Any other gets an id and a number that
/// were never used.
fn renaming<L: Matchable>(old: &Body<L>, new: &Body<L>) -> Renaming {
    let (insts, blocks) = (old.inst_ids() as u32, old.block_ids() as u32);
    let ever = (0..insts).map(|id| Line::Inst(InstId::from_u32(id)));
    let ever = ever.chain((0..blocks).map(|id| Line::Label(BlockId::from_u32(id))));
    let used = ever.filter_map(|line| L::number(old, line)).map(|it| it.saturating_add(1)).max();
    let mut numbers = used.unwrap_or(0).max(L::reserved_numbers(old))..u32::MAX;

    let (pairs, mut renaming) = (pair(old, new), Renaming::default());
    let (mut inst_ids, mut block_ids) = (insts..u32::MAX, blocks..u32::MAX);
    for line in lines(new) {
        let partner = pairs.get(&line).copied();
        match (line, partner) {
            (Line::Inst(id), Some(Line::Inst(old))) => renaming.insts.extend([(id, old)]),
            (Line::Label(id), Some(Line::Label(old))) => renaming.blocks.extend([(id, old)]),
            (Line::Inst(id), _) => {
                renaming.insts.extend(inst_ids.next().map(|it| (id, InstId::from_u32(it))))
            }
            (Line::Label(id), _) => {
                renaming.blocks.extend(block_ids.next().map(|it| (id, BlockId::from_u32(it))));
            }
        }
        if let Some(number) = L::number(new, line) {
            let shown = partner.and_then(|it| L::number(old, it)).or_else(|| numbers.next());
            renaming.numbers.extend(shown.map(|shown| (number, shown)));
        }
    }
    renaming
}

struct Editor<'a, L: Matchable> {
    old: Body<L>,
    body: &'a mut Body<L>,
    dump: &'a Body<L>,
    renaming: Renaming,
    numbers: Numbers,
    edits: Vec<Edit<L>>,
}

impl<L: Matchable> Editor<'_, L> {
    fn edit(&mut self, edit: Edit<L>) {
        self.body.apply(&edit);
        self.edits.push(edit);
    }

    fn header(&mut self) {
        if self.differ(&L::header_text(&self.old), &L::header_text(self.dump)) {
            let (old, new) = (self.old.header().clone(), self.dump.header().clone());
            self.edit(Edit::ReplaceHeader { old, new });
        }
    }

    fn erase_insts(&mut self) {
        let kept: FxHashSet<InstId> = self.renaming.insts.values().copied().collect();
        for id in Vec::from_iter(self.old.insts().filter(|id| !kept.contains(id))) {
            if let Some(from) = self.body.place_after(id) {
                self.edit(Edit::Erase { id, inst: self.old.shared(id).clone(), from });
            }
        }
    }

    fn place_blocks(&mut self) {
        let dumped: Vec<BlockId> = self.dump.blocks().collect();
        let wanted: Vec<BlockId> = dumped.iter().map(|&it| self.renaming.block(it)).collect();
        let places = places(&Vec::from_iter(self.old.blocks()), &wanted);
        for ((dumped, id), (stays, next)) in dumped.into_iter().zip(wanted).zip(places) {
            let label = Arc::new(L::renamed_label(self.dump.label(dumped), &self.renaming));
            if id.as_u32() as usize >= self.old.block_ids() {
                self.edit(Edit::InsertBlock { id, label, next });
                continue;
            }
            let old = self.old.label(id).clone();
            if !stays {
                self.erase_block(id);
                self.edit(Edit::InsertBlock { id, label: old.clone(), next });
            }
            let mut relabelled = Body::<L>::new(self.dump.header().clone());
            let shown = relabelled.declare_block(label.clone());
            if L::label_text(&self.old, id) != L::label_text(&relabelled, shown) {
                self.edit(Edit::Relabel { id, old, new: label });
            }
        }
    }

    fn place_insts(&mut self, dumped_block: BlockId) {
        let block = self.renaming.block(dumped_block);
        let dumped: Vec<InstId> = self.dump.insts_of(dumped_block).collect();
        let wanted: Vec<InstId> = dumped.iter().map(|&it| self.renaming.inst(it)).collect();
        let places = places(&Vec::from_iter(self.body.insts_of(block)), &wanted);
        for ((dumped, id), (stays, next)) in dumped.into_iter().zip(wanted).zip(places) {
            let to = next.map_or(Place::End(block), Place::Before);
            let renamed =
                |editor: &Self| Arc::new(L::renamed_inst(&editor.dump[dumped], &editor.renaming));
            let Some(from) = self.body.place_after(id) else {
                self.edit(Edit::Insert { id, inst: renamed(self), at: to });
                continue;
            };
            if !stays {
                self.edit(Edit::Move { id, from, to });
            }
            let text = self.renaming.text::<L>(&L::inst_text(self.dump, dumped));
            if self.differ(&L::inst_text(&self.old, id), &text) {
                self.edit(Edit::Replace {
                    id,
                    old: self.old.shared(id).clone(),
                    new: renamed(self),
                });
            }
        }
    }

    fn erase_blocks(&mut self) {
        let kept: FxHashSet<BlockId> = self.renaming.blocks.values().copied().collect();
        for id in Vec::from_iter(self.old.blocks().filter(|id| !kept.contains(id))) {
            self.erase_block(id);
        }
    }

    fn erase_block(&mut self, id: BlockId) {
        let (label, next) = (self.body.label(id).clone(), self.body.next_block(id));
        self.edit(Edit::EraseBlock { id, label, next });
    }

    fn differ(&self, old: &str, new: &str) -> bool {
        let unnumbered = |text| without_numbers(text, MODULE_WIDE);
        old != new && (self.numbers == Numbers::Fixed || unnumbered(old) != unnumbered(new))
    }
}

/// For each wanted item, whether it can stay where it is, and the next one that can.
fn places<T: Copy + Eq + Hash>(present: &[T], wanted: &[T]) -> Vec<(bool, Option<T>)> {
    let mut places = vec![(false, None); wanted.len()];
    in_common(present, wanted).into_iter().for_each(|(_, at)| places[at].0 = true);
    let mut next = None;
    for (place, &item) in places.iter_mut().zip(wanted).rev() {
        place.1 = next;
        next = if place.0 { Some(item) } else { next };
    }
    places
}
