//! `phi-elimination`: leaves SSA form, by copies.
//!
//! Each phi gets a register of its own, which every predecessor writes and the phi's block reads.
//! Writing the phi's result in the predecessor itself would be wrong where its old value is still
//! needed: by another phi (the swap problem), or on another way out (the lost copy). With the new
//! register no edge has to be split, and `regalloc` coalesces the copies that were not needed.

use super::instructions::{before_terminators, copy, phis};
use super::names::Names;
use crate::body::{BlockId, InstId, Place, Var};
use crate::mir::{Inst, Mir, Operand, register_name};
use crate::passes::Env;
use crate::walk::{Attempt, List, Order, Recorder, Rule, Worklist};

const PHI_TO_COPIES: Rule = Rule { name: "phi-to-copies", family: "out-of-ssa" };

pub const RULES: &[(Rule, &str)] =
    &[(PHI_TO_COPIES, "A phi becomes a copy in each predecessor, and one in its own block.")];

static PHIS: List = List { name: "phis", order: Order::Queue };

pub fn run(cx: &mut Recorder<Mir>, _: &Env) {
    let (mut waiting, mut names) = (Worklist::open(cx, &PHIS, "phis"), Names::of(cx.body()));
    for phi in cx.body().blocks().flat_map(|block| phis(cx.body(), block)) {
        waiting.push(cx, phi, "no machine has this instruction");
    }
    while let Some(phi) = waiting.visit_next(cx) {
        _ = replace_by_copies(cx, &mut names, phi);
    }
}

fn incoming(phi: &Inst) -> Vec<(Var, BlockId)> {
    let pair = |pair: &[Operand]| match *pair {
        [Operand::Register(source), Operand::Block(block)] => Some((source.var?, block)),
        _ => None,
    };
    phi.operands[phi.results..].chunks(2).filter_map(pair).collect()
}

fn replace_by_copies(cx: &mut Recorder<Mir>, names: &mut Names, phi: InstId) -> Attempt {
    let f = cx.body();
    let (Some(result), Some(block)) = (f[phi].var(0), f.block_of(phi)) else { return Ok(()) };
    let (sources, carrier) = (incoming(&f[phi]), names.derived(result, "in"));
    let (name, carrier_name) = (register_name(result), register_name(carrier));
    for &(source, from) in &sources {
        cx.enter(block, Some(from), format_args!("with {}", register_name(source)));
    }
    // The phis of a block all read before any writes, so the copy goes below those that are left.
    let below_phis = f.insts_of(block).find(|&id| !f[id].is("PHI"));
    let why = cx.why(format_args!(
        "Each predecessor leaves its value in {carrier_name}, and {} copies that to {name}. The old \
         {name} is safe until then.",
        f.label(block).name
    ));
    cx.step(PHI_TO_COPIES, phi, why, |edit| {
        edit.insert(copy(result, carrier), below_phis.map_or(Place::End(block), Place::Before));
        edit.erase(phi);
        for (source, from) in sources {
            edit.insert(copy(carrier, source), before_terminators(edit.body(), from));
        }
    })
}
