//! Giving each value a number.
//!
//! A round takes the instructions in reverse postorder, and looks each up in a table by its
//! operation and the numbers of its operands. What comes along a back edge has no number in the first
//! round, and the hope is that it makes no difference. Each later round starts with an empty table
//! and the last round's numbers for those values, until no number changes.

use std::fmt::{self, Display};
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::analysis::memory::{Memory, Version, Versions};
use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, InstId, Var};
use crate::ir::{Access, Function, Inst, Ir, Module, Op, Operands, Value};
use crate::passes::classic::expression::Key;
use crate::passes::classic::speculate::is_expression;
use crate::walk::{Item, List, Log, Order, Recorder, Table};

static NUMBERS: List = List { name: "value numbers", order: Order::Table };

/// The most optimistic rounds, after which one pessimistic round ends the numbering. A chain of
/// phis can take a round for each phi.
const MAX_OPTIMISTIC_ROUNDS: usize = 8;

/// Which values are equal. A class of equal values goes by the first of them in reverse postorder.
#[derive(Default)]
pub struct Numbering {
    classes: SecondaryMap<InstId, Option<Value>>,
    /// The classes that there have been, in the order of their numbers.
    numbers: IndexSet<Value, FxBuildHasher>,
    loads: FxHashMap<InstId, Load>,
}

struct Load {
    version: Version,
    /// The store that wrote just what the load reads.
    store: Option<InstId>,
    /// The moves in which the writes above the load were ruled out.
    answers: Range<usize>,
}

impl Numbering {
    pub fn of(cx: &Recorder<Ir>, module: &Module, cfg: &Cfg, dominators: &Dominators) -> Numbering {
        let memory = Memory { module, body: cx.body() };
        let versions = Versions::new(memory, cx.uses(), cfg, dominators);
        let mut numberer =
            Numberer { cx, memory, dominators, versions, found: Numbering::default() };
        let order = cfg.reverse_postorder();
        if !(1..=MAX_OPTIMISTIC_ROUNDS).any(|round| numberer.round(round, &order)) {
            cx.note("the numbers have not settled, so the last round trusts no back edge");
            numberer.found.classes.clear();
            numberer.round(MAX_OPTIMISTIC_ROUNDS + 1, &order);
        }
        numberer.found
    }

    pub fn class(&self, value: Value) -> Value {
        value.inst().and_then(|it| self.classes[it]).unwrap_or(value)
    }

    pub fn store_of(&self, load: InstId) -> Option<InstId> {
        self.loads.get(&load)?.store
    }

    /// The value that `load` is known to read.
    pub fn stored(&self, body: &Function, load: InstId) -> Option<Value> {
        self.store_of(load).map(|store| body[store].operands[0])
    }

    pub fn recall_alias_answers(&self, log: &Log, id: InstId) {
        if let Some(load) = self.loads.get(&id) {
            log.recall(load.answers.clone());
        }
    }

    /// The number of `value`. A constant is its own, and what has none yet shows as `?`.
    pub fn show<'a>(&'a self, body: &'a Function, value: Value) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            match (self.class(value), self.numbers.get_index_of(&self.class(value))) {
                (_, Some(index)) => write!(f, "v{}", index + 1),
                (Value::Inst(_), None) => f.write_str("?"),
                (other, None) => body.show(other).fmt(f),
            }
        })
    }
}

/// The values of a phi along the edges that can be taken, in an order that all phis of a block share.
pub fn entries(phi: &Inst, dominators: &Dominators) -> Operands {
    let mut entries: Vec<_> = phi.incoming().filter(|it| dominators.is_reachable(it.1)).collect();
    entries.sort_by_key(|it| it.1);
    entries.into_iter().map(|it| it.0).collect()
}

struct Numberer<'a> {
    cx: &'a Recorder<Ir>,
    memory: Memory<'a>,
    dominators: &'a Dominators,
    versions: Versions<'a>,
    found: Numbering,
}

/// What an instruction is looked up as.
enum Form {
    Key(Key),
    /// The instruction gives the same as this value, as a load does that reads a store.
    Copy(Value),
    /// No other instruction is sure to give the same value.
    Opaque,
}

impl Numberer<'_> {
    /// Returns whether the numbers are final.
    fn round(&mut self, round: usize, order: &[BlockId]) -> bool {
        let (cx, body) = (self.cx, self.cx.body());
        let shown =
            Table::open(cx, &NUMBERS, &[&"first" as &dyn Display, &format_args!("round {round}")]);
        for index in 0..body.header().params.len() as u32 {
            self.found.numbers.insert(Value::Param(index));
            let number = self.found.show(body, Value::Param(index));
            shown.set_row(cx, Item::Var(Var::Param(index)), &[number]);
        }
        let mut table = FxHashMap::<Key, InstId>::default();
        let (mut has_changed, mut has_hoped) = (false, false);
        for &block in order {
            for id in body.insts_of(block).filter(|&id| body[id].has_result()) {
                cx.visit(id, "number it");
                let class = match self.form(id, block, round <= MAX_OPTIMISTIC_ROUNDS) {
                    Form::Key(key) => Value::Inst(*table.entry(key).or_insert(id)),
                    Form::Copy(value) => self.found.class(value),
                    Form::Opaque => id.into(),
                };
                let is_new = class == id.into();
                has_hoped |= !is_new && body[id].op == Op::Phi;
                has_changed |= self.found.classes[id].replace(class) != Some(class);
                if is_new {
                    self.found.numbers.insert(class);
                }
                let form = self.describe(id);
                if is_new {
                    let row = format_args!("{} = {form}", self.found.show(body, class));
                    shown.set_row(cx, Item::Var(Var::Result(id)), &[row]);
                } else if self.found.store_of(id).is_none() {
                    cx.note(format_args!("the table has {form}, from {}", body.show(class)));
                }
                cx.fact(id, self.found.show(body, class));
            }
        }
        !has_changed || !has_hoped
    }

    fn form(&mut self, id: InstId, block: BlockId, is_optimistic: bool) -> Form {
        let (body, inst) = (self.cx.body(), &self.cx.body()[id]);
        match inst.op {
            Op::Load(_) => self.form_of_load(id, block).unwrap_or(Form::Opaque),
            Op::Phi => {
                let mut operands = Operands::from_iter([Value::Block(block)]);
                for value in entries(inst, self.dominators) {
                    let has_number = value.inst().is_none_or(|it| self.found.classes[it].is_some());
                    if !has_number && !is_optimistic {
                        return Form::Opaque;
                    }
                    // No operand is a block, so that can stand for any value without a number.
                    operands.push(if has_number { self.found.class(value) } else { operands[0] });
                }
                Form::Key(Key::Expression(Op::Phi, inst.ty, operands))
            }
            // Each `freeze` of poison picks a value of its own.
            Op::Freeze => Form::Opaque,
            _ if is_expression(self.memory.module, body, inst) => {
                let operands = inst.operands.iter().map(|&it| self.found.class(it));
                Form::Key(Key::with_operands(inst, operands.collect()))
            }
            _ => Form::Opaque,
        }
    }

    fn form_of_load(&mut self, id: InstId, block: BlockId) -> Option<Form> {
        let (cx, memory, body) = (self.cx, self.memory, self.cx.body());
        let place = memory.location(&body[id])?;
        if !self.found.loads.contains_key(&id) {
            let start = cx.len();
            let version = self.versions.read_by(id, block, place, |writer, alias| {
                cx.test(memory.explain(writer, place, alias), !alias.is_in_the_way());
            });
            self.found.loads.insert(id, Load { version, store: None, answers: start..cx.len() });
        }
        let address = self.found.class(place.pointer);
        let (since, store) = match self.found.loads.get(&id)?.version {
            Version::AtStartOf(block) => (Value::Block(block), None),
            Version::After(writer) => {
                let written = memory.location(&body[writer]);
                let is_exact = written
                    .is_some_and(|it| it.ty == place.ty && self.found.class(it.pointer) == address);
                (writer.into(), if is_exact { Some(writer) } else { None })
            }
        };
        self.found.loads.get_mut(&id)?.store = store;
        if let Some(value) = self.found.stored(body, id) {
            cx.note(format_args!(
                "that store has the same address, so this is {}",
                body.show(value)
            ));
            return Some(Form::Copy(value));
        }
        let operands = Operands::from_iter([address, since]);
        Some(Form::Key(Key::Expression(Op::Load(Access::default()), place.ty, operands)))
    }

    /// An instruction with numbers for its operands, such as `add v1, v2`.
    fn describe(&self, id: InstId) -> impl Display {
        fmt::from_fn(move |f| {
            let (body, inst) = (self.cx.body(), &self.cx.body()[id]);
            f.write_str(inst.op.mnemonic())?;
            match inst.op {
                Op::ICmp(predicate) => write!(f, " {predicate}")?,
                Op::FCmp(predicate) => write!(f, " {predicate}")?,
                _ => {}
            }
            let operands = inst.operands.iter().filter(|it| it.block().is_none());
            for (index, &operand) in operands.enumerate() {
                write!(
                    f,
                    "{} {}",
                    if index == 0 { "" } else { "," },
                    self.found.show(body, operand)
                )?;
            }
            match self.found.loads.get(&id).map(|it| it.version) {
                Some(Version::AtStartOf(block)) => {
                    write!(f, " as at {}", body.show(Value::Block(block)))
                }
                Some(Version::After(writer)) => {
                    write!(f, " after a {}", body[writer].op.mnemonic())
                }
                None => Ok(()),
            }
        })
    }
}
