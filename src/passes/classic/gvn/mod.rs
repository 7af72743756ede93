//! `gvn`: global value numbering. Values that are sure to be equal get one number, and an
//! instruction is redundant where another with its number dominates it.
//!
//! The numbering is optimistic, as in Simpson's algorithm, so it also finds loop variables that are
//! equal only because they were equal on the last trip.

mod merge;
mod numbering;

use rustc_hash::{FxHashMap, FxHashSet};

use self::numbering::Numbering;
use super::listed;
use crate::analysis::{Cfg, Dominators};
use crate::body::{Code, InstId};
use crate::ir::{Ir, Op, Value};
use crate::passes::Env;
use crate::walk::{Attempt, Counter, Recorder, Rule};

const VALUE: Rule = Rule { name: "same-number", family: "cse" };
const PHI: Rule = Rule { name: "same-phi", family: "cse" };
const LOAD: Rule = Rule { name: "same-load", family: "cse" };
const STORED: Rule = Rule { name: "stored-value", family: "cse" };

pub const RULES: &[(Rule, &str)] = &[
    (VALUE, "An expression is replaced by a dominating one with the same value number."),
    (PHI, "A phi that has the same numbers as another on every edge is that phi."),
    (LOAD, "A load gets what an earlier one read, if no write between them may alias it."),
    (STORED, "A load gets what was stored, if no write between them may alias it."),
];

static ERASED: Counter = Counter { name: "NumGVNInstr", counts: "instructions erased" };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let cfg = Cfg::of(cx.body());
    let dominators = Dominators::of(&cfg);
    let numbering = Numbering::of(cx, env.module, &cfg, &dominators);
    let mut gvn = Gvn { cx, dominators: &dominators, numbering, skipped: FxHashSet::default() };
    // In this order, a leader that does not dominate one member dominates no later one either.
    let mut leaders = FxHashMap::<Value, InstId>::default();
    for block in dominators.preorder() {
        for id in gvn.cx.body().inst_list(block) {
            let body = gvn.cx.body();
            if !body[id].has_result() || body.block_of(id).is_none() {
                continue;
            }
            let (class, stored) = (gvn.numbering.class(id.into()), gvn.numbering.stored(body, id));
            let leader = leaders.get(&class).copied();
            let dominating = leader.filter(|&it| dominators.precedes(body, it, id));
            match stored.or(dominating.map(Value::Inst)) {
                Some(value) => _ = gvn.replace(id, value),
                None => {
                    if let Some(leader) = leader {
                        gvn.report_twin(id, leader, false);
                    }
                    leaders.insert(class, id);
                }
            }
        }
    }
}

struct Gvn<'a> {
    cx: &'a mut Recorder<Ir>,
    dominators: &'a Dominators,
    numbering: Numbering,
    /// The redundant instructions that the user has chosen to keep.
    skipped: FxHashSet<InstId>,
}

impl Gvn<'_> {
    fn report_twin(&self, id: InstId, twin: InstId, dominates: bool) {
        let body = self.cx.body();
        self.cx.visit(id, format_args!("{} has the same number", body.show(twin)));
        self.cx.test(format_args!("{} dominates {}", body.show(twin), body.show(id)), dominates);
    }

    fn replace(&mut self, id: InstId, value: Value) -> Attempt {
        let body = self.cx.body();
        let is_stored = self.numbering.stored(body, id).is_some();
        match value {
            Value::Inst(twin) if !is_stored => self.report_twin(id, twin, true),
            _ => self.cx.visit(id, "it reads what a store wrote"),
        }
        self.numbering.recall_alias_answers(self.cx, id);
        let merges = self.merges(id, value).inspect_err(|_| _ = self.skipped.insert(id))?;
        let (name, shown) = (body.show(id), body.show(value));
        let others: Vec<_> = merges.keys().filter(|&&it| it != id).collect();
        let along = std::fmt::from_fn(|f| match others.is_empty() {
            true => Ok(()),
            false => {
                write!(
                    f,
                    " That rests on {}, which this replaces too.",
                    listed(others.iter().map(|&&it| body.show(it)))
                )
            }
        });
        let (rule, reason) = match body[id].op {
            Op::Load(_) if is_stored => (STORED, "the load reads what the store wrote"),
            Op::Load(_) => (LOAD, "they read one address in one version of memory"),
            Op::Phi => (PHI, "they get the same number along each edge"),
            _ => (VALUE, "they apply one operation to the same numbers"),
        };
        let why = match is_stored {
            true => self.cx.why(format_args!("{name} is {shown}: {reason}.{along}")),
            false => {
                let number = self.numbering.show(body, value);
                self.cx.why(format_args!("{name} and {shown} are both {number}: {reason}.{along}"))
            }
        };
        let numbering = &self.numbering;
        let stepped = self.cx.step(rule, id, why, |edit| merge::apply(edit, numbering, &merges));
        stepped.inspect_err(|_| _ = self.skipped.insert(id))?;
        merges.keys().for_each(|_| self.cx.count(&ERASED));
        Ok(())
    }
}
