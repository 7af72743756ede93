//! `sroa`: scalar replacement of aggregates. A struct or array on the stack becomes one variable for
//! each of its parts, and `mem2reg` then promotes those.
//!
//! The declared type does not matter. The slot is cut wherever an access starts or ends, which works
//! only if every access is at a known offset and the address goes nowhere else.

mod debug;
mod pieces;
mod rewrite;
mod slices;

use std::fmt;

use self::pieces::Piece;
use self::slices::Slices;
use super::listed;
use super::mem2reg::{self, is_slot, is_variable};
use crate::body::InstId;
use crate::ir::{Ir, Module, Namer};
use crate::passes::Env;
use crate::walk::{Attempt, Counter, List, Order, Recorder, Rule, Worklist};

const SPLIT: Rule = Rule { name: "split-slot", family: "ssa" };

pub fn rules() -> Vec<(Rule, &'static str)> {
    let own =
        (SPLIT, "A slot that is only accessed at fixed offsets becomes a slot for each part.");
    [&[own], mem2reg::RULES].concat()
}

static SPLIT_SLOTS: Counter = Counter { name: "NumAllocasSplit", counts: "allocas split" };

static SLOTS: List = List { name: "slots", order: Order::Queue };

/// A promoted pointer may have been all that held another slot's address. Each level of such
/// pointers takes a round.
const MAX_ROUNDS: usize = 4;

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    for round in 0..MAX_ROUNDS {
        if !split_slots(cx, env.module) && round > 0 {
            return;
        }
        let revision = cx.revision();
        mem2reg::run(cx, env);
        if cx.revision() == revision {
            return;
        }
    }
}

/// Returns whether any was split.
fn split_slots(cx: &mut Recorder<Ir>, module: &Module) -> bool {
    let body = cx.body();
    let entry = body.entry().into_iter().flat_map(|entry| body.insts_of(entry));
    let candidates: Vec<_> =
        entry.filter(|&id| is_slot(body, id) && !is_variable(cx, id)).collect();
    if candidates.is_empty() {
        return false;
    }
    let mut slots = Worklist::open(cx, &SLOTS, "slots to split");
    candidates.into_iter().for_each(|id| _ = slots.push(cx, id, "mem2reg cannot promote it"));
    let (mut namer, revision) = (Namer::of(body), cx.revision());
    while let Some(slot) = slots.visit_next(cx) {
        if is_variable(cx, slot) {
            continue;
        }
        for other in split(cx, module, &mut namer, slot).unwrap_or_default() {
            slots.push(cx, other, "a copy to or from it is in parts now");
        }
    }
    cx.revision() != revision
}

/// Returns the other slots that this one was copied to or from.
fn split(
    cx: &mut Recorder<Ir>,
    module: &Module,
    namer: &mut Namer,
    slot: InstId,
) -> Attempt<Vec<InstId>> {
    let slices = Slices::of(cx, module, slot)?;
    let pieces = pieces::cut(cx, module, slot, &slices)?;
    let why = cx.why(reason(cx.body().show(slot), &pieces));
    let partners = slices.partners(cx.body(), module);
    cx.step(SPLIT, slot, why, |edit| rewrite::split(edit, module, namer, &slices, &pieces))?;
    cx.count(&SPLIT_SLOTS);
    Ok(partners)
}

fn reason(slot: impl fmt::Display, pieces: &[Piece]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let read: Vec<_> = pieces.iter().filter(|it| it.is_read).collect();
        let parts = listed(read.iter().map(|piece| {
            fmt::from_fn(move |f| write!(f, "{} at byte {}", piece.ty, piece.bytes.start))
        }));
        match read.len() {
            0 => write!(f, "Nothing reads any part of {slot}, so it goes, with its writes."),
            1 => write!(f, "All that is read of {slot} is {parts}, so a slot for that will do."),
            _ => write!(f, "{slot} is only used in parts, so each gets a slot: {parts}."),
        }
    })
}
