//! `schedule`: list scheduling, for a core that starts one instruction in each cycle, in order.
//!
//! An instruction is ready once all that it depends on has been issued. In each cycle, of the ready
//! ones whose operands have arrived, the one with the longest path to the end goes next.

mod dependences;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use dependences::Dependences;

use super::drawing::Drawing;
use super::instructions::{as_copy, is_call, is_terminator};
use crate::body::{BlockId, InstId, Place, Symbol, Var};
use crate::mir::{Inst, Mir};
use crate::passes::Env;
use crate::walk::{Attempt, Item, List, Order, Recorder, Rule, Worklist};

const DEPENDENCES: Rule = Rule { name: "dependences", family: "schedule" };
const ISSUE_EARLY: Rule = Rule { name: "issue-early", family: "schedule" };

pub const RULES: &[(Rule, &str)] = &[
    (DEPENDENCES, "Finds what has to come before what, between two calls or branches."),
    (ISSUE_EARLY, "An instruction moves up, because it is the best that is ready in its cycle."),
];

static GRAPH: List = List { name: "dependences", order: Order::Table };
static READY: List = List { name: "ready", order: Order::Set };

pub fn run(cx: &mut Recorder<Mir>, _: &Env) {
    for block in Vec::from_iter(cx.body().blocks()) {
        let (f, insts) = (cx.body(), Vec::from_iter(cx.body().insts_of(block)));
        let regions =
            Vec::from_iter(insts.split(|&id| is_boundary(&f[id])).filter(|it| it.len() > 1));
        for region in regions {
            _ = schedule_region(cx, block, region);
        }
    }
}

/// Before allocation, the copies to and from the machine's registers stay beside their call, so
/// that those registers are not held while others are wanted.
fn is_boundary(inst: &Inst) -> bool {
    let is_virtual = |var| matches!(var, Var::Virtual(_));
    let is_hand_over = as_copy(inst).is_some_and(|(to, from)| is_virtual(to) != is_virtual(from));
    is_call(inst) || is_terminator(inst) || inst.is("PHI") || is_hand_over
}

fn schedule_region(cx: &mut Recorder<Mir>, block: BlockId, region: &[InstId]) -> Attempt {
    let graph = Dependences::of(cx.body(), region);
    let (count, before) = (region.len(), graph.cycles_in_order());
    cx.visit(block, "what has to come before what?");
    let why = cx.why(format_args!(
        "As they stand, these {count} instructions of {} take {before} cycles to start. Each gets the \
         length of its longest path to the end as its priority.",
        cx.body().label(block).name
    ));
    // An instruction would fill its row, so the graph has numbers, which stand beside the code too.
    let numbers = (1..=count).map(|it| Item::Text(Symbol::new(&format!("#{it}")))).collect();
    let mut drawing = Drawing::open(cx, &GRAPH, ["node", "priority", "dependences"], numbers);
    let has_edge = |earlier, later: usize| graph.predecessors[later].contains_key(&earlier);
    drawing.update(cx, 0..count, |it| graph.heights[it].to_string(), has_edge);
    cx.step(DEPENDENCES, region[0], why, |_| {})?;
    (1..).zip(region).for_each(|(number, &id)| cx.fact(id, format_args!("#{number}")));

    let mut shown = Worklist::open(cx, &READY, "ready");
    let mut ready = BTreeSet::from_iter((0..count).filter(|&it| graph.predecessors[it].is_empty()));
    ready.iter().for_each(|&it| _ = shown.push(cx, region[it], "it depends on nothing"));
    let (mut starts, mut cycle) = (vec![None; count], 0);
    // The first instruction that has not been issued is always ready, and stands at the top.
    while let Some(&top) = ready.first() {
        let start = |it: usize| graph.earliest(it, &starts).max(cycle + 1);
        let best = ready.iter().copied().min_by_key(|&it| (start(it), Reverse(graph.heights[it])));
        let next = best.unwrap_or(top);
        cx.visit(region[next], format_args!("is it the best for cycle {}?", start(next)));
        for (&earlier, dependence) in &graph.predecessors[next] {
            cx.test(format_args!("#{} has been issued, for {dependence}", earlier + 1), true);
        }
        if start(next) > cycle + 1 {
            cx.note(format_args!(
                "no operands arrive before cycle {}, so the core stalls",
                start(next)
            ));
        }
        if next != top {
            let reason = match start(top) > start(next) {
                true => format!("#{} would wait until cycle {}", top + 1, start(top)),
                false => format!("#{} has only {}", top + 1, graph.heights[top]),
            };
            let why = cx.why(format_args!(
                "#{} can start in cycle {}, and has priority {}. It moves up, since {reason}.",
                next + 1,
                start(next),
                graph.heights[next]
            ));
            let (moved, place) = (region[next], Place::Before(region[top]));
            cx.step(ISSUE_EARLY, moved, why, |edit| edit.move_to(moved, place))?;
        }
        cycle = start(next);
        starts[next] = Some(cycle);
        ready.remove(&next);
        shown.remove(cx, region[next], "issued");
        cx.fact(region[next], format_args!("#{}, cycle {cycle}", next + 1));
        for &later in graph.successors[next].iter().rev() {
            if graph.predecessors[later].keys().all(|&it| starts[it].is_some()) {
                ready.insert(later);
                shown.push(cx, region[later], "now ready");
            }
        }
    }
    cx.note(format_args!("the instructions start in {cycle} cycles, where they took {before}"));
    Ok(())
}
