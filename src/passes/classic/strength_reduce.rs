//! `strength-reduce`: a multiplication of an induction variable becomes an addition.
//!
//! A value with the recurrence `{start,+,step}` needs no multiplication: a new phi can start at
//! `start` and add `step` on each trip. What only the multiplication used is left to `adce`.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::edges::{set_incoming, terminator};
use super::speculate::may_trap;
use crate::analysis::bits::Bits;
use crate::analysis::induction::{Invariant, Recurrence};
use crate::analysis::memory::{Memory, Term};
use crate::analysis::{Cfg, Dominators, LoopId, Loops};
use crate::body::{BlockId, Code, InstId, Place};
use crate::ir::{BinaryOp, Const, Function, Inst, Int, Ir, Module, Namer, Op, Type, Value};
use crate::passes::Env;
use crate::walk::{Attempt, Counter, Editor, List, Order, Recorder, Refused, Rule, Worklist};

const MULTIPLY: Rule = Rule { name: "reduce-multiply", family: "loop" };
const ADDRESS: Rule = Rule { name: "reduce-address", family: "loop" };

pub const RULES: &[(Rule, &str)] = &[
    (MULTIPLY, "A multiple of an induction variable becomes a variable of its own."),
    (ADDRESS, "An address that is indexed by an induction variable becomes a moving pointer."),
];

static REDUCED: Counter = Counter { name: "NumReduced", counts: "multiplications reduced" };

static LOOPS: List = List { name: "loops", order: Order::Queue };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let cfg = Cfg::of(cx.body());
    let dominators = Dominators::of(&cfg);
    let (loops, order) = (Loops::of(&cfg, &dominators), dominators.preorder());
    let mut own_blocks = SecondaryMap::<LoopId, Vec<BlockId>>::new();
    for &block in &order {
        loops.around(block).take(1).for_each(|id| own_blocks[id].push(block));
    }
    // The start of an inner loop's new variable may be a multiple of an outer loop's variable.
    let mut headers = Worklist::open(cx, &LOOPS, "loops by header, inner ones first");
    for &block in order.iter().rev() {
        if loops.around(block).next().is_some_and(|id| loops.header(id) == block) {
            headers.push(cx, block, "a back edge leads to it");
        }
    }
    let (cfg, dominators, loops) = (&cfg, &dominators, &loops);
    let mut reducer = Reducer { cx, module: env.module, cfg, dominators, loops, namer: None };
    while let Some(header) = headers.visit_next(reducer.cx) {
        if let Some(id) = loops.around(header).next() {
            _ = reducer.reduce_loop(id, &own_blocks[id]);
        }
    }
}

struct Reducer<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    namer: Option<Namer>,
}

struct Loop {
    header: BlockId,
    /// The one block outside that goes to the header.
    entry: BlockId,
    /// The last block that every full trip goes through.
    last_certain: BlockId,
    variables: FxHashMap<InstId, Recurrence>,
}

impl Reducer<'_> {
    fn reduce_loop(&mut self, id: LoopId, blocks: &[BlockId]) -> Attempt {
        let (loops, mut this) = (self.loops, self.survey(id)?);
        let is_invariant = |body: &Function, value: Value| {
            let block = value.inst().and_then(|it| body.block_of(it));
            !may_trap(value) && block.is_none_or(|it| !loops.contains(id, it))
        };
        let body = self.cx.body();
        for phi in body.phis(this.header) {
            if let Some(basic) =
                Recurrence::basic(body, phi, this.entry, |it| is_invariant(body, it))
            {
                self.cx.visit(phi, "a basic induction variable");
                self.cx.fact(phi, basic.show(body));
                this.variables.insert(phi, basic);
            }
        }
        self.cx.require("the loop has a basic induction variable", !this.variables.is_empty())?;
        for &block in blocks {
            for inst in self.cx.body().inst_list(block) {
                let body = self.cx.body();
                let known = |value: Value| this.variables.get(&value.inst()?);
                if !body[inst].operands.iter().any(|&it| known(it).is_some()) {
                    continue;
                }
                match Recurrence::derived(body, inst, known, |it| is_invariant(body, it)) {
                    Some(derived) => {
                        self.cx.visit(inst, "a derived induction variable");
                        self.cx.fact(inst, derived.show(body));
                        this.variables.insert(inst, derived.clone());
                        if is_multiplication(&body[inst]) {
                            _ = self.reduce(&mut this, inst, derived, None);
                        }
                    }
                    None if is_multiplication(&body[inst]) => {
                        self.cx.visit(inst, "it multiplies an induction variable");
                        self.cx.refuse("it is no simple multiple, so it has no recurrence");
                    }
                    None => {
                        let moving =
                            body[inst].operands.iter().filter(|&&it| !is_invariant(body, it));
                        if let [&index] = moving.collect::<Vec<_>>()[..] {
                            _ = self.reduce_address(&mut this, inst, index);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn survey(&self, id: LoopId) -> Attempt<Loop> {
        let header = self.loops.header(id);
        let (latches, mut entries): (Vec<BlockId>, Vec<BlockId>) =
            self.cfg.predecessors(header).iter().partition(|&&it| self.loops.contains(id, it));
        entries.dedup();
        let is_plain = |&it: &BlockId| {
            terminator(self.cx.body(), it).is_some_and(|it| matches!(it.op, Op::Br | Op::Switch))
        };
        self.cx.require(
            "one branch leads into the loop",
            entries.len() == 1 && is_plain(&entries[0]),
        )?;
        let mut last_certain = *latches.first().ok_or(Refused)?;
        for latch in latches {
            let mut above = self.dominators.chain(last_certain);
            last_certain = above.find(|&it| self.dominators.dominates(it, latch)).ok_or(Refused)?;
        }
        Ok(Loop { header, entry: entries[0], last_certain, variables: FxHashMap::default() })
    }

    /// An index hides a multiplication by the size of an element.
    fn reduce_address(&mut self, this: &mut Loop, id: InstId, index: Value) -> Attempt {
        if self.module.dialect.typed_pointers {
            return Err(Refused);
        }
        let memory = Memory { module: self.module, body: self.cx.body() };
        let address = memory.address(id.into()).ok_or(Refused)?;
        let stride = address.terms.iter().find_map(|term| match *term {
            Term::Scaled(scaled, stride @ 2..) if scaled == index => Some(stride),
            _ => None,
        });
        let (stride, width) = stride.zip(address.index_type.int_width()).ok_or(Refused)?;
        let variable = index.inst().and_then(|it| this.variables.get(&it)).ok_or(Refused)?;
        self.cx.visit(id, format_args!("it multiplies {} by {stride}", self.cx.body().show(index)));
        let stride = Invariant::number(Int::signed(width, stride.into()));
        let step = variable.step.combined(BinaryOp::Mul, &stride);
        let moving = Recurrence::new(variable.start.clone(), step, variable.increment);
        self.reduce(this, id, moving, Some(index))
    }

    /// For an address, the recurrence has the start of its `index`, and its step in bytes.
    fn reduce(
        &mut self,
        this: &mut Loop,
        id: InstId,
        recurrence: Recurrence,
        index: Option<Value>,
    ) -> Attempt {
        let (body, old) = (self.cx.body(), self.cx.body()[id].clone());
        let (name, block) = (body.show(id), body.block_of(id).ok_or(Refused)?);
        self.cx.require(
            format_args!("{name} is computed on every trip, as the addition would be"),
            self.dominators.dominates(block, this.last_certain),
        )?;
        let (rule, why) = {
            let (start, step) = (recurrence.start.show(body), recurrence.step.show(body));
            match index {
                None => (MULTIPLY, self.cx.why(format_args!(
                    "{name} starts at {start} and grows by {step} on each trip, so adding can \
                     replace multiplying."
                ))),
                Some(_) => (ADDRESS, self.cx.why(format_args!(
                    "{name} moves by {step} bytes on each trip, so a pointer can step through memory."
                ))),
            }
        };
        let end = body.last_inst(this.entry).ok_or(Refused)?;
        let mut writer = Writer {
            module: self.module,
            graph: (self.cfg, self.dominators),
            ty: index.map_or(old.ty, |it| body.type_of(it)),
            end,
            frozen: FxHashMap::default(),
        };
        let namer = self.namer.get_or_insert_with(|| Namer::of(body));
        let (phi, next, start, step) = self.cx.step(rule, id, why, |edit| {
            let mut start = writer.write(edit, &recurrence.start);
            let step = writer.write(edit, &recurrence.step);
            let mut op = Op::Binary(BinaryOp::Add);
            // No flag carries over: the new variable also steps past the last value that is used.
            if let Some(index) = index {
                let mut first = Inst::new(old.op, old.ty, old.operands.clone());
                first.replace_operand(index, start);
                start = first.operands[0];
                if !first.operands[1..].iter().all(|it| it.constant().is_some_and(Const::is_zero)) {
                    first.name = namer.like(old.name, ".start");
                    start = edit.insert(first, Place::Before(end)).into();
                }
                op = Op::GetElementPtr(Type::I8);
            }
            let phi = Inst::new(Op::Phi, old.ty, []).named(namer.like(old.name, ".iv"));
            let phi = edit.insert(phi, edit.body().place_at_start(this.header));
            let next = Inst::new(op, old.ty, [phi.into(), step]).located_like(&old);
            let next = next.named(namer.like(old.name, ".next"));
            let next = edit.insert(next, Place::Before(recurrence.increment));
            let edges = self.cfg.predecessors(this.header).iter();
            let entries = edges.map(|&it| (if it == this.entry { start } else { next.into() }, it));
            edit.modify(phi, |it| set_incoming(it, entries));
            edit.replace_uses(id, phi.into());
            edit.erase(id);
            (phi, next, start, step)
        })?;
        self.cx.count(&REDUCED);
        let made = Recurrence::new(Invariant::Value(start), Invariant::Value(step), next);
        self.cx.fact(phi, made.show(self.cx.body()));
        if index.is_none() {
            this.variables.insert(phi, made);
        }
        Ok(())
    }
}

fn is_multiplication(inst: &Inst) -> bool {
    matches!(inst.op, Op::Binary(BinaryOp::Mul | BinaryOp::Shl))
}

/// Puts the invariants of one recurrence into the code, before the loop.
struct Writer<'a> {
    module: &'a Module,
    graph: (&'a Cfg, &'a Dominators),
    ty: Type,
    /// The branch into the loop.
    end: InstId,
    frozen: FxHashMap<Value, Value>,
}

impl Writer<'_> {
    fn write(&mut self, edit: &mut Editor<Ir>, invariant: &Invariant) -> Value {
        let inst = match *invariant {
            Invariant::Value(value) => return value,
            Invariant::Factor(factor) => return self.settled(edit, factor),
            Invariant::Extended(op, value) => Inst::new(Op::Cast(op), self.ty, [value]),
            Invariant::Binary(op, ref parts) => {
                let operands = parts.each_ref().map(|part| self.write(edit, part));
                Inst::new(Op::Binary(op), self.ty, operands)
            }
        };
        edit.insert(inst, Place::Before(self.end)).into()
    }

    /// `2 * undef` is even, but `undef + undef` need not be. So a factor that may be undef is frozen.
    fn settled(&mut self, edit: &mut Editor<Ir>, factor: Value) -> Value {
        let (cfg, dominators) = self.graph;
        let bits = Bits::new(self.module, edit.body(), edit.uses(), cfg, dominators, self.end);
        if bits.is_well_defined(factor) {
            return factor;
        }
        let freeze = Inst::new(Op::Freeze, self.ty, [factor]);
        *self
            .frozen
            .entry(factor)
            .or_insert_with(|| edit.insert(freeze, Place::Before(self.end)).into())
    }
}
