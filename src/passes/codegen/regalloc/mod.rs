//! `regalloc`: colours the interference graph, as Chaitin did and with Briggs's two improvements.
//!
//! A round builds the graph, coalesces copies where that cannot cause a spill, takes the nodes out
//! one by one, and puts them back in reverse order, each with a colour. A node that finds no colour
//! goes to the stack, and another round follows.

mod coalesce;
mod colour;
mod graph;
mod live_ranges;
mod spill;

use graph::Graph;
use live_ranges::LiveRanges;
use rustc_hash::{FxHashMap, FxHashSet};

use super::drawing::Drawing;
use super::instructions::{as_copy, phis, physical, physical_number, rename};
use super::names::Names;
use crate::body::{InstId, Symbol, Var};
use crate::mir::Mir;
use crate::passes::Env;
use crate::walk::{Attempt, Counter, Item, List, Order, Recorder, Rule};

const LIVE_RANGES: Rule = Rule { name: "live-ranges", family: "build" };
const INTERFERENCE: Rule = Rule { name: "interference", family: "build" };
const COALESCE: Rule = Rule { name: "coalesce", family: "colour" };
const SIMPLIFY: Rule = Rule { name: "simplify", family: "colour" };
const POTENTIAL_SPILL: Rule = Rule { name: "potential-spill", family: "colour" };
const SELECT: Rule = Rule { name: "select-register", family: "colour" };
const SPILL: Rule = Rule { name: "spill", family: "rewrite" };
const ASSIGN: Rule = Rule { name: "assign-registers", family: "rewrite" };

pub const RULES: &[(Rule, &str)] = &[
    (LIVE_RANGES, "Finds where each virtual register is live."),
    (INTERFERENCE, "Joins the registers that are live at once."),
    (COALESCE, "The two registers of a copy become one, where that cannot cause a spill."),
    (SIMPLIFY, "A node with fewer neighbours than there are registers leaves the graph."),
    (POTENTIAL_SPILL, "The node that is cheapest to spill leaves the graph, in hope of a colour."),
    (SELECT, "A node comes back, and takes a register that its neighbours do not have."),
    (SPILL, "A register that found no colour lives in a stack slot."),
    (ASSIGN, "Each virtual register is replaced by its colour."),
];

pub const PARAMS: &[(&str, &str)] =
    &[("registers=2..26", "how many registers it may use; by default all")];

/// a0 to a7, t0 to t6, and then s1 to s11, which a function has to save before it uses them.
const ALLOCATION_ORDER: [u32; 26] = [
    10, 11, 12, 13, 14, 15, 16, 17, 5, 6, 7, 28, 29, 30, 31, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26,
    27,
];

static SPILLED: Counter = Counter { name: "NumSpilledRanges", counts: "live ranges spilled" };
static JOINED: Counter = Counter { name: "numJoins", counts: "copies coalesced" };

/// First the live ranges, and then in their place the graph.
static PICTURE: List = List { name: "registers", order: Order::Table };

/// What lasts from one round to the next.
struct Allocator {
    palette: &'static [u32],
    names: Names,
    /// The registers that carry a spilled value to or from one instruction. A spill cannot shorten those.
    carriers: FxHashSet<Var>,
    slots: usize,
}

/// The graph of one round, and how it is shown.
struct Round {
    ranges: LiveRanges,
    graph: Graph,
    drawing: Drawing,
}

pub fn run(cx: &mut Recorder<Mir>, env: &Env) {
    let f = cx.body();
    if f.blocks().any(|block| phis(f, block).next().is_some()) {
        return cx
            .notice("it needs a function without phis, so phi-elimination has to remove them all");
    }
    let count = env.params.number("registers").unwrap_or(ALLOCATION_ORDER.len());
    let mut allocator = Allocator {
        palette: &ALLOCATION_ORDER[..count.min(ALLOCATION_ORDER.len())],
        names: Names::of(f),
        carriers: FxHashSet::default(),
        slots: f.slot_count(),
    };
    if allocator.allocate(cx).is_err() {
        cx.notice("it cannot go on without the skipped step, so the registers stay virtual");
    }
}

impl Allocator {
    /// Each round either succeeds, or spills a register that is no carrier.
    fn allocate(&mut self, cx: &mut Recorder<Mir>) -> Attempt {
        loop {
            let mut round = self.build(cx)?;
            self.coalesce(cx, &mut round);
            let stack = self.simplify(cx, &mut round)?;
            let (colours, uncoloured) = self.select(cx, &mut round, stack)?;
            if uncoloured.is_empty() {
                return assign(cx, &colours);
            }
            for node in uncoloured {
                self.spill(cx, &round.graph.nodes[node])?;
            }
        }
    }

    fn build(&self, cx: &mut Recorder<Mir>) -> Attempt<Round> {
        let ranges = LiveRanges::of(cx.body());
        let count = ranges.registers.len();
        turn_to_function(cx, "where is each register live?");
        ranges.draw(cx, cx.body(), &PICTURE);
        let why = cx.why(format_args!(
            "Each of the {count} virtual registers is live from where it is written to where it is \
             last read. Beside each instruction is what is live after it."
        ));
        cx.step(LIVE_RANGES, None, why, |_| {})?;
        ranges.annotate(cx, cx.body());

        turn_to_function(cx, "which registers cannot share?");
        let round = Round::new(cx, ranges, self.palette);
        let why = cx.why(format_args!(
            "Two registers interfere if one is written while the other is live. The graph has {count} \
             nodes and {} edges, for {} colours.",
            round.graph.edge_count(),
            self.palette.len()
        ));
        cx.step(INTERFERENCE, None, why, |_| {})?;
        Ok(round)
    }
}

impl Round {
    fn new(cx: &Recorder<Mir>, ranges: LiveRanges, palette: &[u32]) -> Round {
        let graph = Graph::build(cx.body(), &ranges, palette);
        let items = ranges.registers.iter().map(|&it| Item::Var(it)).collect();
        let drawing = Drawing::open(cx, &PICTURE, ["node", "degree", "interference"], items);
        let mut round = Round { ranges, graph, drawing };
        round.draw_whole(cx, 0..round.graph.nodes.len());
        round
    }

    /// Shows the graph before any node has left it.
    fn draw_whole(&mut self, cx: &Recorder<Mir>, changed: impl IntoIterator<Item = usize>) {
        let nodes = &self.graph.nodes;
        let remark = |it: usize| {
            if nodes[it].is_merged { "merged".into() } else { nodes[it].degree().to_string() }
        };
        self.drawing.update(cx, changed, remark, |a, b| nodes[a].neighbours.contains(&b));
    }
}

fn turn_to_function(cx: &Recorder<Mir>, purpose: &str) {
    cx.visit(Item::Text(Symbol::new("the function")), purpose);
}

/// `colours` has the number of the machine's register for each virtual one.
fn assign(cx: &mut Recorder<Mir>, colours: &FxHashMap<Var, u32>) -> Attempt {
    let f = cx.body();
    let (ranges, insts, blocks) =
        (LiveRanges::of(f), Vec::from_iter(f.insts()), Vec::from_iter(f.blocks()));
    let colour = |var: Var| colours.get(&var).map(|&it| physical(it));
    let is_idle = |&id: &InstId| {
        as_copy(&f[id])
            .is_some_and(|(to, from)| colour(to).unwrap_or(to) == colour(from).unwrap_or(from))
    };
    let idle_copies = FxHashSet::from_iter(insts.iter().copied().filter(is_idle));
    turn_to_function(cx, "every node has a colour");
    let why = cx.why(format_args!(
        "Every virtual register becomes its colour, which takes {} of the machine's. Copies that then \
         have one register on both sides go: {} of them.",
        FxHashSet::from_iter(colours.values()).len(),
        idle_copies.len()
    ));
    cx.step(ASSIGN, None, why, |edit| {
        for &id in &insts {
            if idle_copies.contains(&id) {
                edit.erase(id);
            } else if edit.body()[id].registers().any(|it| it.var.and_then(colour).is_some()) {
                edit.modify(id, |inst| rename(inst, colour));
            }
        }
        for block in blocks {
            let mut live_ins = Vec::from_iter(ranges.live_into(block).filter_map(colour));
            live_ins.sort_by_key(|&it| physical_number(it));
            live_ins.dedup();
            if !live_ins.is_empty() {
                edit.modify_label(block, |label| label.set_live_ins(live_ins));
            }
        }
    })?;
    insts.into_iter().for_each(|id| cx.fact(id, ""));
    Ok(())
}
