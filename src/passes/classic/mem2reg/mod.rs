//! `mem2reg`: turns stack slots into SSA values, after Cytron, Ferrante, Rosen, Wegman and Zadeck.
//!
//! For each variable, phis go where different stores meet. A walk down the dominator tree then
//! finds the value that each load reads. The textbook renames all variables in one walk. Here each
//! has its own, so that every step leaves a program that means the same.

pub(super) mod debug;
mod place;
mod rename;
mod trivial;
mod variable;

use cranelift_entity::SecondaryMap;

use self::variable::Variable;
pub use self::variable::is_variable;
use crate::analysis::bits::Bits;
use crate::analysis::{Cfg, Dominators};
use crate::body::{BlockId, InstId};
use crate::ir::{Function, Ir, Module, Namer, Op, Value};
use crate::passes::Env;
use crate::walk::{Attempt, Counter, List, Order, Recorder, Rule, Worklist};

const PLACE: Rule = Rule { name: "place-phis", family: "ssa" };
const RENAME: Rule = Rule { name: "rename", family: "ssa" };
const ERASE: Rule = Rule { name: "erase-variable", family: "ssa" };
const TRIVIAL: Rule = Rule { name: "needless-phi", family: "ssa" };

pub const RULES: &[(Rule, &str)] = &[
    (PLACE, "A variable gets an empty phi wherever its stores meet and it is still needed."),
    (RENAME, "Each load and each edge of a phi gets the value that the variable has there."),
    (ERASE, "A variable that nothing reads is erased, with its stores."),
    (TRIVIAL, "A new phi that has only one value to give is that value."),
];

static PROMOTED: Counter = Counter { name: "NumPromoted", counts: "allocas promoted" };
static PHIS: Counter = Counter { name: "NumPHIInsert", counts: "phis inserted" };

static ALLOCAS: List = List { name: "allocas", order: Order::Queue };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let f = cx.body();
    let Some(entry) = f.entry() else { return };
    let mut allocas = Worklist::open(cx, &ALLOCAS, "allocas to promote");
    for alloca in f.insts_of(entry).filter(|&id| is_slot(f, id)) {
        allocas.push(cx, alloca, "it is in the entry block");
    }
    if allocas.iter().next().is_none() {
        return;
    }
    let (graph, namer) = (Graph::of(f), Namer::of(f));
    let mut promoter =
        Promoter { cx, module: env.module, graph, namer, allocas, new_phis: Vec::new() };
    // Removing a phi of addresses can make another alloca promotable.
    while promoter.allocas.iter().next().is_some() {
        while let Some(alloca) = promoter.allocas.visit_next(promoter.cx) {
            _ = promoter.promote(alloca);
        }
        promoter.remove_trivial_phis();
    }
}

/// An alloca elsewhere than in the entry block may run many times, and make a new slot each time.
pub fn is_slot(f: &Function, id: InstId) -> bool {
    matches!(f[id].op, Op::Alloca { .. }) && f.block_of(id) == f.entry()
}

/// The pass changes no edge and moves no load or store, so all of this stays true.
struct Graph {
    cfg: Cfg,
    dominators: Dominators,
    frontiers: SecondaryMap<BlockId, Vec<BlockId>>,
    /// When a walk down the dominator tree comes to each instruction.
    turn: SecondaryMap<InstId, u32>,
}

impl Graph {
    fn of(f: &Function) -> Graph {
        let cfg = Cfg::of(f);
        let dominators = Dominators::of(&cfg);
        let mut turn = SecondaryMap::with_capacity(f.inst_ids());
        let walk = dominators.preorder().into_iter().flat_map(|block| f.insts_of(block));
        walk.zip(1..).for_each(|(id, number)| turn[id] = number);
        Graph { frontiers: dominators.frontiers(&cfg), cfg, dominators, turn }
    }
}

struct Promoter<'a> {
    cx: &'a mut Recorder<Ir>,
    module: &'a Module,
    graph: Graph,
    namer: Namer,
    allocas: Worklist<InstId>,
    new_phis: Vec<InstId>,
}

impl Promoter<'_> {
    fn promote(&mut self, alloca: InstId) -> Attempt {
        let variable = Variable::of(self.cx, &self.graph, alloca)?;
        let mut phis = Vec::new();
        if variable.is_read() {
            phis = self.place_phis(&variable)?;
            self.rename(&variable, &phis)?;
            self.new_phis.extend(&phis);
        }
        self.erase(&variable, &phis)
    }

    fn erase(&mut self, variable: &Variable, phis: &[InstId]) -> Attempt {
        let (f, alloca) = (self.cx.body(), variable.alloca);
        let why = self.cx.why(format_args!(
            "No load reads {}, so it goes, with whatever is stored to it.",
            f.show(alloca)
        ));
        let stored: Vec<Value> = variable.stores().map(|store| f[store].operands[0]).collect();
        self.cx.step(ERASE, alloca, why, |edit| {
            debug::describe_values(edit, self.module, variable, phis);
            variable.erase(edit);
        })?;
        self.cx.count(&PROMOTED);
        stored.into_iter().for_each(|it| self.reconsider(it, "its address is stored no longer"));
        Ok(())
    }

    fn reconsider(&mut self, value: Value, reason: &'static str) {
        if let Some(alloca) = value.inst().filter(|&id| is_slot(self.cx.body(), id)) {
            self.allocas.push(self.cx, alloca, reason);
        }
    }

    fn bits(&self, at: InstId) -> Bits<'_> {
        let (Graph { cfg, dominators, .. }, cx) = (&self.graph, &*self.cx);
        Bits::new(self.module, cx.body(), cx.uses(), cfg, dominators, at)
    }
}
