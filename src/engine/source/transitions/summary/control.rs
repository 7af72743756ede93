//! What a step did to loops, blocks and branches.

use rustc_hash::FxHashSet;

use super::difference::Side;
use super::{Difference, Finding, and_others, listed};
use crate::body::{BlockId, InstId};

/// Claims the instructions that stand in `blocks` on one `side`.
fn claim_within(insts: &mut Vec<InstId>, side: &Side, blocks: &[BlockId]) {
    let blocks = FxHashSet::from_iter(blocks);
    insts.retain(|&it| !side.code.parent(it).is_some_and(|it| blocks.contains(&it)));
}

/// The loops of `side` whose header is among `blocks`, and of which `other` has no instruction in
/// a loop as deep. A loop that only has another header is thus not among them.
fn loops_only_in(side: &Side, other: &Side, blocks: &[BlockId]) -> Vec<BlockId> {
    let mut headers = Vec::from_iter(blocks.iter().copied().filter(|&it| side.is_header(it)));
    let count = |side: &Side| side.cfg().blocks().iter().filter(|&&it| side.is_header(it)).count();
    if headers.is_empty() || count(side) <= count(other) {
        return Vec::new();
    }
    let is_still_in_loop = |block: BlockId, inst| {
        let depth = side.headers_around(block).count();
        other.code.parent(inst).is_some_and(|it| other.headers_around(it).count() >= depth)
    };
    for &block in side.cfg().blocks() {
        let insts = side.code.inst_list(block);
        let is_kept = |&it: &InstId| side.code.defs(it).len() == 1 && is_still_in_loop(block, it);
        if 2 * insts.iter().filter(|it| is_kept(it)).count() > insts.len() {
            headers.retain(|&it| side.headers_around(block).next() != Some(it));
        }
    }
    headers
}

pub fn new_loops(step: &mut Difference) -> Option<Finding> {
    let after = &step.after;
    let headers = loops_only_in(after, &step.before, &step.added_blocks);
    let has_vectors = |&block: &BlockId| {
        after.ir.is_some_and(|body| body.insts_of(block).any(|it| body[it].ty.is_vector()))
    };
    let vector = headers.iter().copied().find(has_vectors);
    let (header, kind) = vector.map_or((*headers.first()?, ""), |it| (it, "vector "));
    let words = format!(
        "adds the {kind}loop {}{}",
        after.block_name(header),
        and_others(headers.len(), "loop")
    );
    step.rewritten.retain(|&it| after.opcode(it) != "br");
    claim_within(&mut step.added, after, &std::mem::take(&mut step.added_blocks));
    Finding::at_block(header, words)
}

/// A loop that tested at its top now starts at the next block, and tests at its bottom.
pub fn rotated_loops(step: &mut Difference) -> Option<Finding> {
    let (before, after) = (&step.before, &step.after);
    let is_in = |side: &Side, header, block| side.headers_around(block).any(|it| it == header);
    let exits = |side: &Side, header, block| {
        side.cfg().successors(block).iter().any(|&it| !is_in(side, header, it))
    };
    let phis = step.added.iter().chain(&step.moved).filter(|&&it| after.opcode(it) == "phi");
    let (old, new) = phis.filter_map(|&it| after.code.parent(it)).find_map(|new| {
        let old =
            before.headers_around(new).next().filter(|&old| old != new && after.is_header(new))?;
        let mut latches = after.cfg().predecessors(new).iter().filter(|&&it| is_in(after, new, it));
        let was_below = before.cfg().successors(old).contains(&new) && exits(before, old, old);
        if was_below && !after.is_header(old) && latches.any(|&it| exits(after, new, it)) {
            Some((old, new))
        } else {
            None
        }
    })?;
    let words = format!(
        "rotates loop {}, which now starts at {} and tests at its bottom",
        before.block_name(old),
        after.block_name(new)
    );
    let phi = step
        .added
        .iter()
        .chain(&step.moved)
        .copied()
        .find(|&it| after.code.parent(it) == Some(new))?;
    step.claim_all();
    Finding::at_inst(phi, words)
}

pub fn removed_loops(step: &mut Difference) -> Option<Finding> {
    let (before, after) = (&step.before, &step.after);
    let touched =
        step.erased.iter().chain(&step.rewritten).filter_map(|&it| before.code.parent(it));
    let headers = touched.filter_map(|it| before.headers_around(it).next());
    let gone = headers.filter(|&it| !after.code.has_block(it) || !after.is_header(it));
    let gone = Vec::from_iter(indexmap::IndexSet::<BlockId>::from_iter(gone));
    let headers = loops_only_in(before, after, &gone);
    let header = *headers.first()?;
    let is_inside = |block| before.headers_around(block).any(|it| headers.contains(&it));
    let noun = if headers.len() == 1 { "loop" } else { "loops" };
    let words =
        format!("removes {noun} {}", listed(headers.iter().map(|&it| before.block_name(it))));
    let first =
        step.erased.iter().copied().find(|&it| before.code.parent(it).is_some_and(is_inside));
    step.erased_blocks.retain(|&it| !is_inside(it));
    step.rewritten.retain(|&it| after.opcode(it) != "br");
    step.erased.retain(|&it| !before.code.parent(it).is_some_and(is_inside));
    match first {
        Some(inst) if after.code.has_block(header) => Finding::at_inst(inst, words),
        _ => Finding::at_block(header, words),
    }
}

/// The block that now holds what is left of `block`, if that was its neighbour.
pub fn merged_into(step: &Difference, block: BlockId) -> Option<BlockId> {
    let (before, after) = (&step.before, &step.after);
    let heir =
        before.code.inst_list(block).into_iter().rev().find_map(|it| after.code.parent(it))?;
    if before.code.has_block(heir) { Some(heir) } else { None }
}

pub fn merged_blocks(step: &mut Difference) -> Option<Finding> {
    let merges = step.erased_blocks.iter().filter_map(|&it| Some((it, merged_into(step, it)?)));
    let merges = Vec::from_iter(merges);
    let &(first, heir) = merges.first()?;
    let (same, others): (Vec<_>, Vec<_>) = merges.iter().partition(|it| it.1 == heir);
    let names = listed(same.iter().map(|it: &&(BlockId, BlockId)| step.before.block_name(it.0)));
    let words = format!(
        "merges {names} into {}{}",
        step.after.block_name(heir),
        and_others(others.len() + 1, "block")
    );
    let merged = Vec::from_iter(merges.iter().map(|it| it.0));
    claim_within(&mut step.moved, &step.before, &merged);
    let ends = merges.iter().flat_map(|&(block, heir)| [block, heir]);
    let ends = FxHashSet::from_iter(ends.filter_map(|it| step.before.code.inst_list(it).pop()));
    step.erased.retain(|it| !ends.contains(it));
    step.erased_blocks.retain(|it| !merged.contains(it));
    Finding::at_block(first, words)
}

/// A block that had several ways out, and now has one of those.
pub fn folded_branches(step: &mut Difference) -> Option<Finding> {
    let (before, after) = (&step.before, &step.after);
    let folded = step.rewritten.iter().chain(&step.added).filter_map(|&inst| {
        let block = after.code.parent(inst).filter(|&it| before.code.has_block(it))?;
        let (old, new) = (before.cfg().successors(block), after.cfg().successors(block));
        let is_folded = old.len() > 1 && new.len() == 1 && old.contains(&new[0]);
        if is_folded && after.code.inst_list(block).last() == Some(&inst) {
            Some((inst, block, new[0]))
        } else {
            None
        }
    });
    let folded = Vec::from_iter(folded);
    let &(inst, from, to) = folded.first()?;
    let [from, to] = [from, to].map(|it| after.block_name(it));
    let words = format!("makes {from} always go to {to}{}", and_others(folded.len(), "such block"));
    for list in [&mut step.rewritten, &mut step.added] {
        list.retain(|inst| folded.iter().all(|it| it.0 != *inst));
    }
    Finding::at_inst(inst, words)
}

pub fn other_blocks(step: &mut Difference) -> Option<Finding> {
    let (before, after) = (&step.before, &step.after);
    let (added, erased) =
        (std::mem::take(&mut step.added_blocks), std::mem::take(&mut step.erased_blocks));
    let names = |side: &Side, blocks: &[BlockId]| {
        let noun = if blocks.len() == 1 { "block" } else { "blocks" };
        format!("{noun} {}", listed(blocks.iter().map(|&it| side.block_name(it))))
    };
    let is_preheader = |block| match after.cfg().successors(block) {
        &[header] => after.is_header(header) && after.headers_around(block).all(|it| it != header),
        _ => false,
    };
    let loop_left_for = |block| {
        let header = after.headers_around(*after.cfg().predecessors(block).first()?).next()?;
        if after.headers_around(block).any(|it| it == header) { None } else { Some(header) }
    };
    let words = match (&added[..], &erased[..]) {
        ([], []) => {
            let is_moved = |&it: &BlockId| before.code.label_text(it) == after.code.label_text(it);
            let moved = Vec::from_iter(step.edited_blocks.iter().copied().filter(is_moved));
            return Finding::at_block(*moved.first()?, format!("moves {}", names(after, &moved)));
        }
        (&[block], []) if is_preheader(block) => {
            let header = after.block_name(after.cfg().successors(block)[0]);
            format!("gives loop {header} the preheader {}", after.block_name(block))
        }
        (&[block], []) if let Some(header) = loop_left_for(block) => {
            format!(
                "gives loop {} the exit block {}",
                after.block_name(header),
                after.block_name(block)
            )
        }
        (_, []) => format!("adds {}", names(after, &added)),
        ([], _) => format!("deletes {}", names(before, &erased)),
        _ => format!("adds {}, and deletes {}", names(after, &added), names(before, &erased)),
    };
    claim_within(&mut step.added, after, &added);
    claim_within(&mut step.moved, after, &added);
    claim_within(&mut step.erased, before, &erased);
    // The branches and phis around them have to name other blocks.
    step.rewritten.retain(|&it| !matches!(&*after.opcode(it), "br" | "phi" | "switch" | "PHI"));
    Finding::at_block(*added.first().or(erased.first())?, words)
}
