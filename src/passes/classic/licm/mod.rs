//! `licm`: what is the same on every trip round a loop is computed once, before it.
//!
//! Inner loops come first, so that what leaves one can go on to leave the loop around it. Within a
//! loop, blocks are taken in dominator order, so that operands are hoisted before their users.

mod preheader;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::edges::jump_target;
use super::speculate::{is_expression, is_safe_to_speculate};
use crate::analysis::memory::Memory;
use crate::analysis::{Cfg, Dominators, LoopId, Loops};
use crate::body::{BlockId, Code, InstId, Place};
use crate::ir::{Function, Ir, Module, Namer, Value};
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
    let mut members: SecondaryMap<LoopId, Vec<BlockId>> = SecondaryMap::new();
    for &block in &order {
        loops.around(block).for_each(|id| members[id].push(block));
        if let Some(id) = loops.around(block).next() {
            let header = cx.body().show(Value::Block(loops.header(id)));
            cx.fact(block, format_args!("loop {header}, depth {}", loops.around(block).count()));
        }
    }
    let mut headers = Worklist::open(cx, &LOOPS, "loops by header, inner ones first");
    for &block in order.iter().rev() {
        if loops.around(block).next().is_some_and(|id| loops.header(id) == block) {
            headers.push(cx, block, "a back edge leads to it");
        }
    }

    let mut hoister = Hoister { cx, module: env.module, cfg: &cfg, namer: None };
    let mut preheaders: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    while let Some(header) = headers.visit_next(hoister.cx) {
        let Some(id) = loops.around(header).next() else { continue };
        // What stayed in an inner loop cannot leave this one, but what is in its preheader may.
        let (mut all, mut own) = (Vec::new(), Vec::new());
        for &block in &members[id] {
            all.extend(preheaders[block].into_iter().chain([block]));
            own.extend(preheaders[block]);
            own.extend(Some(block).filter(|&it| loops.around(it).next() == Some(id)));
        }
        let mut this = hoister.survey(header, &all);
        let had_preheader = this.preheader.is_some();
        for block in own {
            hoister.cx.enter(block, dominators.immediate(block), "look for invariants");
            for inst in hoister.cx.body().inst_list(block) {
                _ = hoister.hoist(&mut this, inst);
            }
        }
        preheaders[header] = this.preheader.filter(|_| !had_preheader);
    }
}

struct Hoister<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    /// As it was at the start. The edges into a header change only as its own loop is done.
    cfg: &'a Cfg,
    namer: Option<Namer>,
}

struct Loop {
    header: BlockId,
    /// With those of inner loops.
    blocks: FxHashSet<BlockId>,
    /// The blocks outside that go to the header.
    entries: Vec<BlockId>,
    preheader: Option<BlockId>,
    /// The instructions that may write memory.
    writers: Vec<InstId>,
    /// The instructions that run whenever the loop is entered.
    certain: FxHashSet<InstId>,
}

impl Loop {
    fn computes(&self, body: &Function, value: Value) -> bool {
        value.inst().and_then(|it| body.block_of(it)).is_some_and(|it| self.blocks.contains(&it))
    }
}

impl Hoister<'_> {
    fn survey(&self, header: BlockId, members: &[BlockId]) -> Loop {
        let body = self.cx.body();
        let blocks: FxHashSet<_> = members.iter().copied().collect();
        let mut entries = self.cfg.predecessors(header).to_vec();
        entries.retain(|it| !blocks.contains(it));
        entries.dedup();
        let preheader = match entries[..] {
            [only] if jump_target(body, only).is_some() => Some(only),
            _ => None,
        };
        let insts = members.iter().flat_map(|&it| body.insts_of(it));
        let writers = insts.filter(|&it| self.module.effects(&body[it]).writes());
        let writers = writers.take(MAX_WRITERS + 1).collect();
        Loop { header, certain: self.certain(header, &blocks), blocks, entries, preheader, writers }
    }

    /// What runs from the header up to the first choice, or the first call that may not come back.
    fn certain(&self, header: BlockId, blocks: &FxHashSet<BlockId>) -> FxHashSet<InstId> {
        let body = self.cx.body();
        let next = |&block: &BlockId| {
            jump_target(body, block).filter(|it| *it != header && blocks.contains(it))
        };
        let line = std::iter::successors(Some(header), next).take(blocks.len());
        let goes_on = |&id: &InstId| self.module.effects(&body[id]).falls_through();
        line.flat_map(|block| body.insts_of(block)).take_while(goes_on).collect()
    }

    fn hoist(&mut self, this: &mut Loop, id: InstId) -> Attempt {
        let (body, inst) = (self.cx.body(), &self.cx.body()[id]);
        let memory = Memory { module: self.module, body };
        let place = memory.location(inst).filter(|_| inst.has_result());
        if place.is_none() && !is_expression(self.module, body, inst) {
            return Err(Refused);
        }
        self.cx.visit(id, "is it the same on every trip?");
        let name = body.show(id);
        if let Some(&operand) = inst.operands.iter().find(|&&it| this.computes(body, it)) {
            return Err(self
                .cx
                .refuse(format_args!("{} is computed in the loop", body.show(operand))));
        }
        if let Some(place) = place {
            if this.writers.len() > MAX_WRITERS {
                return Err(self.cx.refuse("the loop has too many writes to compare it with"));
            }
            for &writer in &this.writers {
                let alias = memory.alias(writer, place);
                self.cx.require(memory.explain(writer, place, alias), !alias.is_in_the_way())?;
            }
            self.cx.test(
                format_args!("nothing in the loop may write to {}", body.show(place.pointer)),
                true,
            );
        }
        let is_certain = this.certain.contains(&id);
        if is_certain {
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
        self.cx.step(rule, id, why, |edit| match is_certain {
            true => edit.move_to(id, end),
            false => edit.speculate(id, end),
        })
    }
}
