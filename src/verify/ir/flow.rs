//! Blocks, phis, exception pads and dominance.

use std::fmt;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, InstId};
use crate::ir::{Function, Op, Value};
use crate::verify::{Checked, Fault, require};

/// Each block is phis, perhaps a pad, other instructions and one terminator, and all that they
/// mention is in the function.
pub fn check_blocks(f: &Function) -> Checked {
    let mut blocks = EntitySet::new();
    blocks.extend(f.blocks());
    for block in f.blocks() {
        let name = f.show(Value::Block(block));
        let last = f.last_inst(block);
        require!(
            last.is_some_and(|it| f[it].op.is_terminator()),
            last,
            "block {name} has no terminator"
        );
        let mut is_at_top = true;
        for id in f.insts_of(block) {
            let inst = &f[id];
            let opcode = fmt::from_fn(|out| out.write_str(inst.op.mnemonic()));
            require!(
                !inst.op.is_terminator() || Some(id) == last,
                id,
                "`{opcode}` does not end block {name}"
            );
            let must_lead = inst.op == Op::Phi || inst.op.is_pad();
            require!(
                is_at_top || !must_lead,
                id,
                "the {opcode} {} is not at the top of block {name}",
                f.show(id)
            );
            require!(
                !inst.op.is_pad() || f.header().has_personality(),
                id,
                "`{opcode}` needs a function with a personality"
            );
            is_at_top &= inst.op == Op::Phi || inst.is_debug_record();
            for &operand in inst.operands.iter().chain(&inst.described) {
                let exists = match operand {
                    Value::Inst(def) => f.block_of(def).is_some(),
                    Value::Block(block) => blocks.contains(block),
                    _ => true,
                };
                require!(exists, id, "{} is used but no longer defined", f.show(operand));
            }
        }
    }
    Ok(())
}

pub fn check_edges(f: &Function, cfg: &Cfg) -> Checked {
    for &block in cfg.blocks() {
        let name = f.show(Value::Block(block));
        let pad =
            f.insts_of(block).map(|it| f[it].op).find(|&op| op != Op::Phi).filter(|op| op.is_pad());
        for branch in cfg.predecessors(block).iter().filter_map(|&from| f.last_inst(from)) {
            require!(
                Some(block) != cfg.entry(),
                branch,
                "nothing may branch to the entry block {name}"
            );
            let is_invoke = matches!(f[branch].op, Op::Invoke(_));
            let unwinds_here = is_invoke && f[branch].destinations().last() == Some(block);
            require!(
                pad.is_some() || !unwinds_here,
                branch,
                "block {name} is unwound to, but has no landingpad"
            );
            let is_landing = matches!(pad, Some(Op::LandingPad { .. }));
            require!(
                unwinds_here || !is_landing,
                branch,
                "only unwinding may reach the landingpad in {name}"
            );
        }
        let mut predecessors = cfg.predecessors(block).to_vec();
        predecessors.sort_unstable();
        f.phis(block).try_for_each(|phi| check_phi(f, phi, &predecessors))?;
    }
    Ok(())
}

/// `predecessors` is sorted, with one entry for each edge.
pub fn check_phi(f: &Function, phi: InstId, predecessors: &[BlockId]) -> Checked {
    let (name, label) = (f.show(phi), |block| f.show(Value::Block(block)));
    let mut incoming: Vec<_> = f[phi].incoming().collect();
    incoming.sort_by_key(|&(_, from)| from);
    if !incoming.iter().map(|(_, from)| from).eq(predecessors) {
        for &(_, from) in &incoming {
            let branches_here = predecessors.binary_search(&from).is_ok();
            require!(
                branches_here,
                phi,
                "{name} has a value for {}, which does not branch here",
                label(from)
            );
        }
        for &from in predecessors {
            let is_listed = incoming.binary_search_by_key(&from, |&(_, from)| from).is_ok();
            require!(
                is_listed,
                phi,
                "{name} has no value for {}, which branches here",
                label(from)
            );
        }
        let message = format!("{name} needs one value for each edge, repeated edges too");
        return Err(Fault { inst: Some(phi), message });
    }
    for pair in incoming.windows(2).filter(|pair| pair[0].1 == pair[1].1) {
        require!(
            pair[0].0 == pair[1].0,
            phi,
            "{name} has two different values for {}",
            label(pair[0].1)
        );
    }
    Ok(())
}

pub fn check_dominance(f: &Function, cfg: &Cfg) -> Checked {
    let dominators = Dominators::of(cfg);
    let mut order: SecondaryMap<InstId, usize> = SecondaryMap::with_capacity(f.inst_ids());
    f.insts().enumerate().for_each(|(index, inst)| order[inst] = index);

    // A phi reads its operand at the end of the block that it comes from, on the way to `next`.
    let is_available = |def: InstId, block: BlockId, position: usize, next: Option<BlockId>| {
        let Some(home) = f.block_of(def) else { return false };
        match (f[def].op, f[def].destinations().next()) {
            _ if !dominators.is_reachable(block) => true,
            // An invoke has a result only along its normal edge.
            (Op::Invoke(_), Some(normal)) => {
                let mut arrivals = cfg.predecessors(normal).iter();
                (block, next) == (home, Some(normal))
                    || dominators.dominates(normal, block)
                        && arrivals.all(|&from| from == home || dominators.dominates(normal, from))
            }
            _ if home == block => order[def] < position,
            _ => dominators.dominates(home, block),
        }
    };
    for &block in cfg.blocks() {
        for user in f.insts_of(block) {
            let inst = &f[user];
            for (index, def) in
                inst.operands.iter().enumerate().filter_map(|(at, it)| Some((at, it.inst()?)))
            {
                let from = if inst.op == Op::Phi {
                    inst.operands.get(index + 1).and_then(|it| it.block())
                } else {
                    None
                };
                let holds = match from {
                    Some(from) => is_available(def, from, usize::MAX, Some(block)),
                    None => is_available(def, block, order[user], None),
                };
                require!(
                    holds,
                    user,
                    "the definition of {} does not dominate this use of it",
                    f.show(def)
                );
            }
        }
    }
    Ok(())
}
