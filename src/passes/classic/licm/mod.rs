//! `licm`: what is the same on every trip round a loop is computed once, before it.
//!
//! Inner loops come first, so that what leaves one can go on to leave the loop around it. Within a
//! loop, blocks are taken in dominator order, so that operands are hoisted before their users.

mod preheader;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edges::jump_target;
use super::speculate::{is_expression, is_safe_to_speculate};
use crate::analysis::memory::Memory;
use crate::analysis::{Cfg, Dominators, LoopId, Loops};
use crate::body::{BlockId, Code, InstId, Place};
use crate::ir::{Ir, Module, Namer, Value};
use crate::passes::Env;
use crate::walk::{Attempt, List, Order, Recorder, Refused, Rule, Worklist};

const HOIST: Rule = Rule { name: "hoist", family: "loop" };
const HOIST_LOAD: Rule = Rule { name: "hoist-load", family: "loop" };

pub const RULES: &[(Rule, &str)] = &[
    (preheader::MAKE, "A loop gets one block that every way into it goes through."),
    (HOIST, "An expression whose operands come from outside a loop moves before it."),
    (HOIST_LOAD, "A load from an address that a loop neither changes nor writes moves before it."),
];

static LOOPS: List = List { name: "loops", order: Order::Queue };

/// Each load is compared with each write, so a loop with more writes than this keeps its loads.
const MAX_WRITERS: usize = 100;

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let cfg = Cfg::of(cx.body());
    let dominators = Dominators::of(&cfg);
    let loops = Loops::of(&cfg, &dominators);
    let order = dominators.preorder();
    // A loop lists its own blocks, and of each loop directly inside it only the header. Listing all
    // that it holds would take time in the square of the depth.
    let mut members: SecondaryMap<LoopId, Vec<(usize, BlockId)>> = SecondaryMap::new();
    for (rank, &block) in order.iter().enumerate() {
        let mut around = loops.around(block);
        let Some(id) = around.next() else { continue };
        members[id].push((rank, block));
        if let Some(parent) = around.next()
            && loops.header(id) == block
        {
            members[parent].push((rank, block));
        }
        let header = cx.body().show(Value::Block(loops.header(id)));
        cx.fact(block, format_args!("loop {header}, depth {}", loops.depth(block)));
    }
    let mut headers = Worklist::open(cx, &LOOPS, "loops by header, inner ones first");
    for &block in order.iter().rev() {
        if loops.around(block).next().is_some_and(|id| loops.header(id) == block) {
            headers.push(cx, block, "a back edge leads to it");
        }
    }

    let mut hoister = Hoister {
        cx,
        module: env.module,
        cfg: &cfg,
        loops: &loops,
        new_preheaders: FxHashMap::default(),
        namer: None,
    };
    let mut finished: FxHashMap<BlockId, Loop> = FxHashMap::default();
    while let Some(header) = headers.visit_next(hoister.cx) {
        let Some(id) = loops.around(header).next() else { continue };
        // What stayed in an inner loop cannot leave this one, but what is in its preheader may.
        let (mut own, mut writers) = (Vec::new(), Vec::new());
        for &(rank, block) in &members[id] {
            if let Some(inner) = finished.remove(&block) {
                own.extend(inner.preheader.filter(|it| hoister.new_preheaders.contains_key(it)));
                writers.extend(inner.writers);
            } else {
                own.push(block);
                writers.extend(hoister.writers_in(block).map(|inst| (rank, inst)));
            }
        }
        writers.sort_by_key(|&(rank, _)| rank);
        writers.truncate(MAX_WRITERS + 1);
        let mut this = hoister.describe(id, &own, writers);
        for block in own {
            hoister.cx.enter(block, dominators.immediate(block), "look for invariants");
            for inst in hoister.cx.body().inst_list(block) {
                _ = hoister.hoist(&mut this, inst);
            }
        }
        finished.insert(header, this);
    }
}

struct Hoister<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    /// The CFG at the start. The edges into a header change only as its own loop is done.
    cfg: &'a Cfg,
    loops: &'a Loops,
    /// The blocks that this pass has made, which `loops` does not know, each with its loop's header.
    new_preheaders: FxHashMap<BlockId, BlockId>,
    namer: Option<Namer>,
}

struct Loop {
    id: LoopId,
    header: BlockId,
    /// The blocks outside that go to the header.
    entries: Vec<BlockId>,
    preheader: Option<BlockId>,
    /// The first instructions that may write memory, each with its block's place in dominator order.
    writers: Vec<(usize, InstId)>,
    /// The instructions that run whenever the loop is entered.
    guaranteed_to_execute: FxHashSet<InstId>,
}

impl Hoister<'_> {
    fn is_computed_in(&self, this: &Loop, value: Value) -> bool {
        let Some(block) = value.inst().and_then(|it| self.cx.body().block_of(it)) else {
            return false;
        };
        match self.new_preheaders.get(&block) {
            Some(&header) => header != this.header && self.loops.contains(this.id, header),
            None => self.loops.contains(this.id, block),
        }
    }

    fn writers_in(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        let body = self.cx.body();
        body.insts_of(block).filter(|&it| self.module.effects(&body[it]).writes())
    }

    fn describe(&self, id: LoopId, own: &[BlockId], writers: Vec<(usize, InstId)>) -> Loop {
        let header = self.loops.header(id);
        let mut entries = self.cfg.predecessors(header).to_vec();
        entries.retain(|&it| !self.loops.contains(id, it));
        entries.dedup();
        let preheader = match entries[..] {
            [only] if jump_target(self.cx.body(), only).is_some() => Some(only),
            _ => None,
        };
        let guaranteed_to_execute = self.guaranteed_to_execute(header, own);
        Loop { id, header, entries, preheader, writers, guaranteed_to_execute }
    }

    /// What runs from the header up to the first choice, inner loop, or call that may not come back.
    fn guaranteed_to_execute(&self, header: BlockId, own: &[BlockId]) -> FxHashSet<InstId> {
        let (body, own) = (self.cx.body(), FxHashSet::from_iter(own.iter().copied()));
        let next = |&block: &BlockId| {
            jump_target(body, block).filter(|it| *it != header && own.contains(it))
        };
        let line = std::iter::successors(Some(header), next).take(own.len());
        let goes_on = |&id: &InstId| self.module.effects(&body[id]).falls_through();
        line.flat_map(|block| body.insts_of(block)).take_while(goes_on).collect()
    }

    fn hoist(&mut self, this: &mut Loop, id: InstId) -> Attempt {
        let (body, inst) = (self.cx.body(), &self.cx.body()[id]);
        let memory = Memory { module: self.module, body };
        let place = if inst.has_result() { memory.location(inst) } else { None };
        if place.is_none() && !is_expression(self.module, body, inst) {
            return Err(Refused);
        }
        self.cx.visit(id, "is it the same on every trip?");
        let name = body.show(id);
        if let Some(&operand) = inst.operands.iter().find(|&&it| self.is_computed_in(this, it)) {
            return Err(self
                .cx
                .refuse(format_args!("{} is computed in the loop", body.show(operand))));
        }
        if let Some(place) = place {
            if this.writers.len() > MAX_WRITERS {
                return Err(self.cx.refuse("the loop has too many writes to compare it with"));
            }
            for &(_, writer) in &this.writers {
                let alias = memory.alias(writer, place);
                self.cx.require(memory.explain(writer, place, alias), !alias.is_in_the_way())?;
            }
            self.cx.test(
                format_args!("nothing in the loop may write to {}", body.show(place.pointer)),
                true,
            );
        }
        let always_runs = this.guaranteed_to_execute.contains(&id);
        if always_runs {
            self.cx.test(format_args!("{name} runs whenever the loop is entered"), true);
        } else {
            self.cx.require(
                format_args!("{name}, which the loop may never reach, is harmless to run anyway"),
                is_safe_to_speculate(self.module, body, inst),
            )?;
        }

        let preheader = match this.preheader {
            Some(preheader) => preheader,
            None => self.make_preheader(this, id)?,
        };
        let body = self.cx.body();
        let end = Place::Before(body.last_inst(preheader).ok_or(Refused)?);
        let (name, header) = (body.show(id), body.show(Value::Block(this.header)));
        let (rule, why) = match place.map(|it| body.show(it.pointer)) {
            Some(pointer) => (HOIST_LOAD, self.cx.why(format_args!(
                "Loop {header} never writes to {pointer}, so {name} is loaded once, before it."
            ))),
            None => (HOIST, self.cx.why(format_args!(
                "No operand of {name} changes in loop {header}, so it is computed once, before it."
            ))),
        };
        self.cx.step(rule, id, why, |edit| match always_runs {
            true => edit.move_to(id, end),
            false => edit.speculate(id, end),
        })
    }
}
