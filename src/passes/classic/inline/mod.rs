//! `inline`: a call of a small function becomes a copy of its body.
//!
//! An inliner goes through the call graph from the bottom up, so that it knows how large each callee
//! is once that has had its own calls inlined. Here a pass changes one function and sees the others as
//! they were read. So the bottom-up order only finds the sizes. Each step then copies a body just as
//! the file has it, and the calls in the copy have their turn in the caller.

mod call_graph;
mod cost;
mod debug;
mod obstacles;
mod splice;

use rustc_hash::FxHashSet;

use self::call_graph::CallGraph;
use self::cost::Cost;
use self::splice::Site;
use crate::analysis::Cfg;
use crate::body::InstId;
use crate::ir::{Function, Inst, Ir, Module, Namer};
use crate::passes::Env;
use crate::walk::{Attempt, Counter, List, Order, Recorder, Refused, Rule, Worklist};

const INLINE: Rule = Rule { name: "inline-call", family: "inline" };

pub const RULES: &[(Rule, &str)] =
    &[(INLINE, "A call whose cost is within the threshold becomes a copy of the callee's body.")];

static INLINED: Counter = Counter { name: "NumInlined", counts: "calls inlined" };

/// Last first, so that the rest of a block moves to a new one only once however many calls it has.
static CALLS: List = List { name: "calls", order: Order::Stack };

/// How many instructions a function may gain: a fixed number, and a number for each of its own.
/// Without a limit, empty functions that each call the next twice would take exponential time.
const GROWTH: (usize, usize) = (2000, 10);

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let (module, body) = (env.module, cx.body());
    let calls: Vec<_> = body.insts().filter(|&id| callee_of(module, &body[id]).is_some()).collect();
    if calls.is_empty() {
        return;
    }
    let graph = CallGraph::below(cx, module, calls.iter().map(|&id| &body[id]));
    let cyclic = Cfg::of(body).blocks_in_cycles();
    let is_repeated = |&id: &InstId| body.block_of(id).is_some_and(|it| cyclic.contains(it));
    let mut inliner = Inliner {
        module,
        graph,
        namer: Namer::of(body),
        calls: Worklist::open(cx, &CALLS, "calls to weigh"),
        repeated: calls.iter().copied().filter(is_repeated).collect(),
        room: GROWTH.0 + GROWTH.1 * length(body),
        cx,
    };
    calls.into_iter().for_each(|id| _ = inliner.calls.push(inliner.cx, id, "it is a direct call"));
    while let Some(call) = inliner.calls.visit_next(inliner.cx) {
        _ = inliner.inline(call);
    }
}

/// The body that a direct call runs.
fn callee_of<'m>(module: &'m Module, call: &Inst) -> Option<&'m Function> {
    module.definition(call.callee_name()?)
}

fn length(body: &Function) -> usize {
    body.insts().filter(|&id| !body[id].is_debug_info()).count()
}

struct Inliner<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    graph: CallGraph<'a>,
    namer: Namer,
    calls: Worklist<InstId>,
    /// The calls that may run more than once in one call of the function.
    repeated: FxHashSet<InstId>,
    /// How many instructions the function may still gain.
    room: usize,
}

impl Inliner<'_> {
    fn inline(&mut self, id: InstId) -> Attempt {
        let (cx, module) = (&*self.cx, self.module);
        let (caller, call) = (cx.body(), &cx.body()[id]);
        let callee = callee_of(module, call).ok_or(Refused)?;
        let name = callee.header().name;
        let refuse = |obstacle| cx.refuse(format_args!("@{name} stays a call: {obstacle}"));
        let size = self.graph.size_of(name).map_err(refuse)?;
        obstacles::check_site(module, caller, call, callee).map_err(refuse)?;

        let cost = Cost::of(module, caller, call, callee, size);
        cx.fact(id, format_args!("cost {}", cost.total()));
        cx.note(&cost);
        let threshold = cost.threshold;
        cx.require(
            format_args!("the cost is within the threshold of {threshold}"),
            cost.is_worth_it(),
        )?;
        let room = self.room.checked_sub(length(callee));
        let room = room.ok_or_else(|| refuse("this function has grown as much as it may"))?;

        let why = cx.why(format_args!(
            "A copy of @{name} costs {}, within the threshold of {threshold}, so it replaces the call.",
            cost.total()
        ));
        let site = Site { module, call: id, callee, is_repeated: self.repeated.contains(&id) };
        let copies = self.cx.step(INLINE, id, why, |edit| site.splice(edit, &mut self.namer))?;
        self.room = room;
        self.cx.count(&INLINED);
        for (copy, is_repeated) in copies {
            if callee_of(module, &self.cx.body()[copy]).is_some() {
                self.calls.push(self.cx, copy, "it came with the copy");
                if is_repeated {
                    self.repeated.insert(copy);
                }
            }
        }
        Ok(())
    }
}
