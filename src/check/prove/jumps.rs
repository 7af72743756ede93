//! Steps that only rearrange jumps: merging blocks, or skipping, adding or dropping empty ones.
//!
//! Both sides then run the same instructions in the same order. That is shown by going through them
//! side by side, and stepping over each jump as it comes.

use std::sync::Arc;

use cranelift_entity::EntitySet;

use super::slices::differ_only_in_operands;
use crate::analysis::{Cfg, Dominators, Phis};
use crate::body::{BlockId, InstId};
use crate::check::claim::flow::fixed_targets;
use crate::check::semantics::{attachments, meaningful};
use crate::ir::{Attachment, Function, Inst, Module, Op, Value};

/// A longer chain of jumps is taken to be an endless loop.
const MAX_JUMPS: usize = 64;

/// The way from one instruction that does something to the next.
struct Hop<'a> {
    next: InstId,
    /// What each phi on the way is given, in terms of the values at the start.
    phis: Vec<(InstId, Value)>,
    /// That of the jumps, which may promise that a loop ends.
    metadata: Vec<&'a Attachment>,
}

/// Where a hop starts.
#[derive(Clone, Copy)]
enum Start {
    At(Option<InstId>),
    Edge { from: BlockId, to: BlockId },
}

/// Whether the two functions differ only in the jumps by which they get from one instruction to the
/// next. Both functions verify, and an instruction has the same id in each.
pub fn are_all_that_differs(module: &Module, before: &Function, after: &Function) -> bool {
    let entry = |body: &Function| Start::At(body.insts().next());
    let (mut pending, mut seen) = (vec![(entry(before), entry(after))], EntitySet::new());
    let (old_index, new_index) = (Phis::default(), Phis::default());
    while let Some((old, new)) = pending.pop() {
        let hops = Hop::of(before, &old_index, old).zip(Hop::of(after, &new_index, new));
        let Some((old, new)) = hops else { return false };
        let id = old.next;
        let is_alike = id == new.next
            && old.shared_phis(after) == new.shared_phis(before)
            && new.metadata.iter().all(|it| old.metadata.contains(it))
            && (Arc::ptr_eq(before.shared(id), after.shared(id))
                || differ_only_in_targets(&before[id], &after[id]));
        if !is_alike {
            return false;
        }
        if seen.insert(id) {
            pending.extend(ways_on(before, id).zip(ways_on(after, id)));
        }
    }
    Arc::ptr_eq(before.header(), after.header())
        && keeps_loop_promises(module, before, after)
        && keeps_addresses(module, before, after)
        && keeps_addresses(module, after, before)
}

/// The properties of a loop count only where all its latches have them. Moving jumps about can make
/// a latch of another branch that has some, or do away with the one latch that had none.
fn keeps_loop_promises(module: &Module, before: &Function, after: &Function) -> bool {
    let promising_latches = |body: &Function| {
        let promises = |id: InstId| {
            attachments(module, &body[id]).iter().any(|it| it.kind.starts_with("llvm.loop"))
        };
        if !body.blocks().filter_map(|it| body.last_inst(it)).any(promises) {
            return Vec::new();
        }
        let cfg = Cfg::of(body);
        let dominators = Dominators::of(&cfg);
        let loops = body.blocks().map(|header| {
            let latches =
                cfg.predecessors(header).iter().filter(|&&it| dominators.dominates(header, it));
            Vec::from_iter(latches.filter_map(|&it| body.last_inst(it)))
        });
        loops.filter(|latches| latches.iter().all(|&it| promises(it))).flatten().collect()
    };
    let new = promising_latches(after);
    let old = if new.is_empty() { Vec::new() } else { promising_latches(before) };
    new.iter().all(|it| old.contains(it))
}

/// A `blockaddress` knows its block by the label, so that has to stay on the same block.
fn keeps_addresses(module: &Module, body: &Function, other: &Function) -> bool {
    let mut taken = body.blocks().filter(|&it| module.is_address_taken(body, it));
    taken.all(|it| other.has_block(it) && other.label(it).name == body.label(it).name)
}

fn differ_only_in_targets(old: &Inst, new: &Inst) -> bool {
    let is_branch = matches!(old.op, Op::Br | Op::Switch);
    let mut operands = old.operands.iter().zip(&new.operands);
    differ_only_in_operands(old, new)
        && old.described == new.described
        && operands.all(|(a, b)| a == b || is_branch && a.block().and(b.block()).is_some())
}

fn ways_on(body: &Function, id: InstId) -> impl Iterator<Item = Start> {
    let edges = body[id].destinations().filter_map(move |to| Some((body.block_of(id)?, to)));
    let edges = edges.map(|(from, to)| Start::Edge { from, to });
    edges.chain(body.next(id).map(|next| Start::At(Some(next))))
}

/// Where a branch goes if it has no choice.
fn jump_target(inst: &Inst) -> Option<BlockId> {
    match (inst.op, &inst.operands[..]) {
        (Op::Br, &[Value::Block(target)]) => Some(target),
        _ => fixed_targets(inst).flatten(),
    }
}

impl<'a> Hop<'a> {
    fn of(body: &'a Function, index: &Phis, mut start: Start) -> Option<Hop<'a>> {
        let (mut phis, mut metadata) = (Vec::new(), Vec::new());
        for _ in 0..MAX_JUMPS {
            let first = match start {
                Start::At(first) => first?,
                Start::Edge { from, to } => {
                    enter(body, index, from, to, &mut phis)?;
                    body.insts_of(to).next()?
                }
            };
            let mut onwards = [first].into_iter().chain(body.insts_after(first));
            let next = onwards.find(|&it| body[it].op != Op::Phi && !body[it].is_debug_info())?;
            let Some(to) = jump_target(&body[next]) else {
                return Some(Hop { next, phis, metadata });
            };
            metadata.extend(meaningful(&body[next]));
            start = Start::Edge { from: body.block_of(next)?, to };
        }
        None
    }

    /// A phi that the other side lacks is used only by phis on the way, or else some operand differs.
    fn shared_phis(&self, other: &Function) -> Vec<(InstId, Value)> {
        let mut shared = self.phis.clone();
        shared.retain(|it| other.block_of(it.0).is_some());
        shared.sort_by_key(|it| it.0);
        shared
    }
}

/// Adds what the phis of `to` are given, which all read their values at once.
fn enter(
    body: &Function,
    index: &Phis,
    from: BlockId,
    to: BlockId,
    phis: &mut Vec<(InstId, Value)>,
) -> Option<()> {
    let earlier = phis.len();
    for id in body.phis(to) {
        if !body[id].flags.is_empty() || meaningful(&body[id]).next().is_some() {
            return None;
        }
        let value = index.value_from(body, id, from)?;
        let given = phis[..earlier].iter().rfind(|it| value == it.0.into());
        phis.push((id, given.map_or(value, |it| it.1)));
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::body::Edit;

    #[test]
    fn blocks_may_swap_labels_unless_an_address_names_one() {
        let may_swap = |target: &str| {
            let text = format!(
                "define i8 @f(ptr %p) {{\n indirectbr ptr {target}, [label %a, label %b]\n\
                 a:\n ret i8 1\nb:\n ret i8 2\n}}\n"
            );
            let module = Module::parse(text.into()).unwrap();
            let (before, mut after) = (&module.functions[0], module.functions[0].clone());
            let blocks: Vec<_> = before.blocks().collect();
            for (id, other) in [(blocks[1], blocks[2]), (blocks[2], blocks[1])] {
                let [old, new] = [id, other].map(|it| before.label(it).clone());
                after.apply(&Edit::Relabel { id, old, new });
            }
            are_all_that_differs(&module, before, &after)
        };
        assert!(may_swap("%p"));
        assert!(!may_swap("blockaddress(@f, %a)"));
    }
}
