//! `early-cse`: what has been computed already is not computed again.
//!
//! The pass goes down the dominator tree with a table of what is available. A block's entries serve
//! the blocks that it dominates, and leave the table after them. What was read from memory holds for
//! one generation only: anything that may write starts a new one, and so does a join.

mod table;

use self::table::{Entry, Scope, Table};
use super::expression::Key;
use super::speculate::{is_expression, is_plain_call};
use crate::analysis::memory::Memory;
use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, Code, InstId};
use crate::ir::{Const, Int, Ir, Module, Op, Value};
use crate::passes::Env;
use crate::walk::{Attempt, Recorder, Rule, Why};

const EXPRESSION: Rule = Rule { name: "reuse-expression", family: "cse" };
const CONDITION: Rule = Rule { name: "known-condition", family: "cse" };
const LOAD: Rule = Rule { name: "reuse-load", family: "cse" };
const FORWARD: Rule = Rule { name: "forward-store", family: "cse" };
const REDUNDANT: Rule = Rule { name: "redundant-store", family: "cse" };
const OVERWRITTEN: Rule = Rule { name: "overwritten-store", family: "cse" };

pub const RULES: &[(Rule, &str)] = &[
    (EXPRESSION, "An expression that a dominating instruction has computed gets that result."),
    (CONDITION, "A comparison that a dominating branch has settled is true or false."),
    (LOAD, "A load gets what an earlier one read, if nothing may have written since."),
    (FORWARD, "A load gets what was stored, if nothing may have written since."),
    (REDUNDANT, "A store of what memory already holds is erased."),
    (OVERWRITTEN, "A store that the next one overwrites before anything reads is erased."),
];

enum Task {
    /// Enter a block, with the memory generation at the end of its immediate dominator.
    Enter(BlockId, u32),
    Leave(BlockId, Scope),
}

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let cfg = Cfg::of(cx.body());
    let dominators = Dominators::of(&cfg);
    let table = Table::open(cx);
    let mut cse =
        Cse { cx, module: env.module, table, generation: 0, generations: 0, unread: None };
    let mut tasks = Vec::from_iter(cfg.entry().map(|entry| Task::Enter(entry, 0)));
    while let Some(task) = tasks.pop() {
        match task {
            Task::Enter(block, generation) => {
                tasks.push(Task::Leave(block, cse.table.scope()));
                cse.generation = generation;
                cse.cx.enter(block, dominators.immediate(block), "its scope opens");
                cse.scan(block, cfg.predecessors(block));
                let children = dominators.children(block).iter().rev();
                tasks.extend(children.map(|&child| Task::Enter(child, cse.generation)));
            }
            Task::Leave(block, scope) => {
                cse.cx.visit(block, "all that it dominates is done");
                cse.table.leave(cse.cx, scope);
            }
        }
    }
}

struct Cse<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    table: Table,
    /// Memory is the same at two points that have the same generation.
    generation: u32,
    generations: u32,
    /// The block's latest store, until something may see what it wrote.
    unread: Option<(InstId, Key)>,
}

impl Cse<'_> {
    fn scan(&mut self, block: BlockId, predecessors: &[BlockId]) {
        self.unread = None;
        match *predecessors {
            [] => {}
            [from] => _ = self.learn_condition(from, block),
            _ => self.next_generation("another path here may have written"),
        }
        self.cx.fact(block, format_args!("memory {}", self.generation));
        for id in self.cx.body().inst_list(block) {
            let (body, inst) = (self.cx.body(), &self.cx.body()[id]);
            let place = Memory { module: self.module, body }.location(inst);
            match place.map(|it| Key::Contents(it.pointer, it.ty)) {
                Some(key) if inst.has_result() => {
                    self.reuse_or_enter(id, key, Some(self.generation))
                }
                Some(key) => self.store(id, key),
                None if is_expression(self.module, body, inst) => {
                    self.reuse_or_enter(id, Key::of(inst), None)
                }
                None => self.other(id),
            }
        }
    }

    /// In a block that only one edge enters, the comparison that chose that edge is known.
    fn learn_condition(&mut self, from: BlockId, block: BlockId) -> Option<()> {
        let body = self.cx.body();
        let source = body.last_inst(from).filter(|&it| body[it].op == Op::Br)?;
        let &[test, yes, _] = &body[source].operands[..] else { return None };
        let compare = body.def(test).filter(|it| matches!(it.op, Op::ICmp(_)))?;
        let value = Const::int(Int::bool(yes == Value::Block(block))).into();
        let entry = Entry { source, value, generation: None };
        self.table.insert(self.cx, Key::of(compare), entry, "its condition is known here");
        Some(())
    }

    fn next_generation(&mut self, reason: &str) {
        self.generations += 1;
        self.generation = self.generations;
        self.cx.note(format_args!("{reason}, so this is memory {}", self.generation));
    }

    fn written_by(&mut self, id: InstId) {
        self.next_generation("it may write");
        self.cx.fact(id, format_args!("memory {}", self.generation));
    }

    /// The table's entry, unless memory may have changed since it was made.
    fn available(&self, key: &Key) -> Option<Entry> {
        let entry = self.table.get(key)?;
        let is_current = entry.generation.is_none_or(|then| {
            let claim = format_args!("the table's entry, from memory {then}, is still current");
            self.cx.test(claim, then == self.generation)
        });
        if is_current { Some(entry) } else { None }
    }

    fn reuse_or_enter(&mut self, id: InstId, key: Key, generation: Option<u32>) {
        self.cx.visit(id, "look it up");
        if self.available(&key).is_some_and(|entry| self.reuse(id, entry).is_ok()) {
            return;
        }
        if generation.is_some() {
            self.unread = None;
        }
        let entry = Entry { source: id, value: id.into(), generation };
        self.table.insert(self.cx, key, entry, "it is new");
    }

    fn reuse(&mut self, id: InstId, entry: Entry) -> Attempt {
        let (rule, why) = self.explain(id, entry);
        self.cx.step(rule, id, why, |edit| {
            if entry.value == entry.source.into() {
                edit.weaken(entry.source, id);
            }
            edit.replace_uses(id, entry.value);
            edit.erase(id);
        })
    }

    fn explain(&self, id: InstId, entry: Entry) -> (Rule, Why) {
        let body = self.cx.body();
        let (name, value, first) = (body.show(id), body.show(entry.value), body[id].operands[0]);
        let (source, pointer) = (&body[entry.source], body.show(first));
        let why = |sentence: std::fmt::Arguments| self.cx.why(sentence);
        match source.op {
            Op::Br => (
                CONDITION,
                why(format_args!(
                    "Control comes here only if {} is {value}, and {name} asks the same.",
                    body.show(source.operands[0])
                )),
            ),
            Op::Store(_) => (
                FORWARD,
                why(format_args!(
                    "{value} was stored to {pointer} and nothing has written since, so {name} is {value}."
                )),
            ),
            Op::Load(_) => (
                LOAD,
                why(format_args!(
                    "{value} was loaded from {pointer} and nothing has written since, so {name} is {value}."
                )),
            ),
            _ => (
                EXPRESSION,
                why(format_args!("{value} has computed the same as {name} on every path to here.")),
            ),
        }
    }

    fn store(&mut self, id: InstId, key: Key) {
        self.cx.visit(id, "it writes memory");
        let (value, pointer) = (self.cx.body()[id].operands[0], self.cx.body()[id].operands[1]);
        if self.table.get(&key).is_some_and(|it| it.value == value)
            && self.available(&key).is_some()
        {
            let (value, pointer) = (self.cx.body().show(value), self.cx.body().show(pointer));
            let why = self.cx.why(format_args!("{pointer} already holds {value}."));
            if self.cx.step(REDUNDANT, id, why, |edit| edit.erase(id)).is_ok() {
                return;
            }
        }
        if let Some((earlier, _)) = self.unread.replace((id, key.clone())).filter(|it| it.1 == key)
        {
            let (value, pointer) = (self.cx.body().show(value), self.cx.body().show(pointer));
            let why = self.cx.why(format_args!(
                "{value} is stored to {pointer} before anything reads what this put there."
            ));
            if self.cx.step(OVERWRITTEN, earlier, why, |edit| edit.erase(earlier)).is_ok() {
                self.table.unlist(self.cx, earlier);
            }
        }
        self.written_by(id);
        let entry = Entry { source: id, value, generation: Some(self.generation) };
        self.table.insert(self.cx, key, entry, "a load can have its value");
    }

    fn other(&mut self, id: InstId) {
        let (body, inst) = (self.cx.body(), &self.cx.body()[id]);
        let effects = self.module.effects(inst);
        if effects.reads() || effects.are_observable() {
            self.unread = None;
        }
        if !effects.writes() && is_plain_call(self.module, body, inst) {
            let generation = if effects.reads() { Some(self.generation) } else { None };
            self.reuse_or_enter(id, Key::of(inst), generation);
        } else if effects.writes() {
            self.cx.visit(id, "it has effects");
            self.written_by(id);
        }
    }
}
