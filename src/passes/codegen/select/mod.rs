//! `select`: covers the IR with tiles, each of which stands for a few machine instructions.
//!
//! An instruction whose one use is in its own block belongs to that user's tree. Going from the
//! leaves up, each instruction gets the tile that makes its whole subtree cheapest. Going down
//! from the instructions that have effects, the tiles that are needed are then kept.

mod arithmetic;
mod calls;
mod code;
mod control;
mod emit;
mod memory;
mod support;

use std::fmt::{self, Display};

use code::{Code, Node, Selector, Tile};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::body::{InstId, Symbol};
use crate::ir::{Flags, Ir, Op};
use crate::mir;
use crate::passes::Env;
use crate::walk::{Attempt, Item, Recorder, Rule};

const TILE: Rule = Rule { name: "tile", family: "select" };
const EMIT: Rule = Rule { name: "emit", family: "select" };

pub const RULES: &[(Rule, &str)] = &[
    (TILE, "An instruction, and maybe some of its operands, gets its cheapest tile."),
    (EMIT, "The tiles' instructions take the place of the IR."),
];

/// A shape of IR, and how to write code for it. The function gives `None` where the IR has another shape.
type Pattern = (&'static str, fn(&mut Code, &Node) -> Option<code::Yield>);

/// Of two tiles that cost the same, the earlier wins.
const PATTERNS: &[Pattern] = &[
    ("a constant operand", arithmetic::with_immediate),
    ("a shift for a power of two", arithmetic::multiply_by_shifting),
    ("two registers", arithmetic::with_registers),
    ("a constant to compare with", arithmetic::compare_with_immediate),
    ("two registers to compare", arithmetic::compare_registers),
    ("a load that extends", memory::extending_load),
    ("a change of width", arithmetic::cast),
    ("a choice by masking", arithmetic::choose),
    ("an intrinsic", arithmetic::intrinsic),
    ("an offset in the access", memory::access_with_offset),
    ("an address in a register", memory::access_through_register),
    ("a constant offset", memory::constant_offset),
    ("scaled indices", memory::scaled_indices),
    ("a branch that compares", control::compare_and_branch),
    ("a plain branch", control::branch),
    ("a test for each case", control::switch),
    ("a phi", control::phi),
    ("a return", calls::ret),
    ("a call", calls::call),
    ("no code", support::needs_no_code),
];

/// The tiles that fit one instruction, the cheapest first.
type Candidates = SecondaryMap<InstId, Vec<Tile>>;

/// Gives the machine function, unless the pass refuses this one.
pub fn run(cx: &mut Recorder<Ir>, env: &Env) -> Option<mir::Function> {
    let function = cx.body().clone();
    let selected = Selector::new(env.module, &function, cx.uses())
        .and_then(|selector| Ok((find_tiles(&selector)?, selector)));
    let (candidates, selector) = match selected {
        Ok(selected) => selected,
        Err(obstacle) => {
            cx.refuse(&obstacle);
            cx.notice(format!("cannot select {obstacle}"));
            return None;
        }
    };
    let needed = needed_tiles(&selector, &candidates);
    let made = take_steps(cx, &selector, &candidates, &needed);
    made.inspect_err(|_| cx.notice("cannot select the function without the skipped step")).ok()
}

fn take_steps(
    cx: &mut Recorder<Ir>,
    selector: &Selector,
    candidates: &Candidates,
    needed: &EntitySet<InstId>,
) -> Attempt<mir::Function> {
    let (mut chosen, mut outcome) = (Vec::new(), Ok(()));
    for id in selector.insts().filter(|&id| needed.contains(id)) {
        outcome = choose_tile(cx, id, &candidates[id], needed).and(outcome);
        chosen.extend(candidates[id].first().map(|tile| (id, tile)));
    }
    outcome?;
    let machine = emit::function(selector, &chosen);
    cx.visit(Item::Text(Symbol::new("the function")), "every tile is chosen");
    let why = cx.why(format_args!(
        "The tiles are written out in order, as {} RISC-V instructions on virtual registers.",
        machine.insts().count()
    ));
    cx.replace_function(EMIT, why, machine)
}

/// Operands come before their users, so the cost of each subtree is known when a tile needs it.
fn find_tiles(selector: &Selector) -> Result<Candidates, String> {
    let mut candidates = Candidates::new();
    for id in selector.in_dominance_order() {
        support::check(selector, id)?;
        let mut tiles = Vec::from_iter(PATTERNS.iter().filter_map(|it| selector.try_tile(id, it)));
        for tile in &mut tiles {
            let subtrees = tile.leaves.iter().filter(|&&leaf| selector.is_inside_tree(leaf));
            let costs = subtrees.filter_map(|&leaf| Some(candidates[leaf].first()?.tree_cost));
            tile.tree_cost = costs.fold(tile.cost(), u32::saturating_add);
        }
        tiles.sort_by_key(|tile| tile.tree_cost);
        if tiles.is_empty() {
            return Err(support::obstacle(selector, id, "there is no tile for it"));
        }
        candidates[id] = tiles;
    }
    Ok(candidates)
}

/// The instructions that have an effect, and those whose registers the tiles of others read.
fn needed_tiles(selector: &Selector, candidates: &Candidates) -> EntitySet<InstId> {
    let has_effect = |&id: &InstId| {
        let inst = &selector.function[id];
        let makes_call = candidates[id].first().is_some_and(Tile::makes_call);
        inst.op.is_terminator()
            || matches!(inst.op, Op::Store(_))
            || inst.flags.contains(Flags::VOLATILE)
            || makes_call
    };
    let (mut needed, mut waiting) =
        (EntitySet::new(), Vec::from_iter(selector.insts().filter(has_effect)));
    while let Some(id) = waiting.pop() {
        if needed.insert(id) {
            waiting.extend(candidates[id].first().into_iter().flat_map(|tile| &tile.leaves));
        }
    }
    needed
}

fn choose_tile(
    cx: &mut Recorder<Ir>,
    id: InstId,
    tiles: &[Tile],
    needed: &EntitySet<InstId>,
) -> Attempt {
    let Some((best, others)) = tiles.split_first() else { return Ok(()) };
    let f = cx.body();
    cx.visit(id, "which tiles fit here?");
    // The last note is the one that stands first beside the step.
    for tile in tiles.iter().rev() {
        cx.note(format_args!("{}: {}, {}", tile.pattern, opcodes(tile), costs(tile)));
    }
    let name = fmt::from_fn(|out| match f[id].has_result() {
        true => write!(out, "{}", f.show(id)),
        false => write!(out, "the {}", f[id].op.mnemonic()),
    })
    .to_string();
    let covered = String::from_iter(best.covered.iter().map(|&it| format!(" with {}", f.show(it))));
    let rival = others.first().map(|it| format!(", against {} with {}", it.tree_cost, it.pattern));
    let why = cx.why(format_args!(
        "The tile for {name}{covered} is {}. Its tree costs {}{}.",
        opcodes(best),
        best.tree_cost,
        rival.unwrap_or_default()
    ));
    cx.step(TILE, id, why, |_| {})?;
    for &inside in best.covered.iter().filter(|&&it| !needed.contains(it)) {
        cx.fact(inside, format_args!("inside {name}"));
    }
    cx.fact(id, format_args!("{}: {}", opcodes(best), best.cost()));
    Ok(())
}

fn opcodes(tile: &Tile) -> impl Display {
    fmt::from_fn(move |out| {
        let names = tile.insts.iter().map(|it| it.opcode.trim_start_matches("Pseudo"));
        let names = Vec::from_iter(names);
        out.write_str(&if names.is_empty() { "no code".into() } else { names.join(" ") })
    })
}

fn costs(tile: &Tile) -> impl Display {
    fmt::from_fn(move |out| match tile.tree_cost - tile.cost() {
        0 => write!(out, "cost {}", tile.cost()),
        below => write!(out, "cost {} + {below} for its operands", tile.cost()),
    })
}
