//! Phis that turn out to choose nothing. That shows only once the loads that they hold are gone.

use rustc_hash::FxHashSet;

use super::{Promoter, TRIVIAL};
use crate::body::{InstId, Var};
use crate::ir::{Const, Value};
use crate::passes::classic::edges::condition;
use crate::passes::fold::{is_poison, is_undef};
use crate::walk::{Attempt, List, Order, Refused, Worklist};

static NEW_PHIS: List = List { name: "new phis", order: Order::Queue };

/// How far up the dominator tree a branch on a value is looked for.
const MAX_DOMINATORS: usize = 32;

impl Promoter<'_> {
    pub(super) fn remove_trivial_phis(&mut self) {
        if self.new_phis.is_empty() {
            return;
        }
        let is_new: FxHashSet<InstId> = self.new_phis.iter().copied().collect();
        let mut phis = Worklist::open(self.cx, &NEW_PHIS, "new phis that may be trivial");
        self.new_phis.iter().for_each(|&phi| _ = phis.push(self.cx, phi, "it is new"));
        while let Some(phi) = phis.visit_next(self.cx) {
            let Ok(value) = self.value_of_phi(phi) else { continue };
            let (f, users) = (self.cx.body(), self.cx.users(Var::Result(phi)).to_vec());
            let why = self.cx.why(format_args!(
                "{} is the only value that {} has to give, so no phi is needed.",
                f.show(value),
                f.show(phi)
            ));
            let removed = self.cx.step(TRIVIAL, phi, why, |edit| {
                edit.erase(phi);
                edit.replace_uses(phi, value);
            });
            if removed.is_ok() {
                for user in users.into_iter().filter(|user| *user != phi && is_new.contains(user)) {
                    phis.push(self.cx, user, "one of its values has changed");
                }
                self.reconsider(value, "a phi no longer takes its address");
            }
        }
        self.new_phis.retain(|&phi| self.cx.body().block_of(phi).is_some());
    }

    /// The one value on its edges, apart from itself, undef and poison.
    fn value_of_phi(&self, phi: InstId) -> Attempt<Value> {
        let (cx, f) = (&*self.cx, self.cx.body());
        let incoming = f[phi].incoming().map(|(value, _)| value).filter(|&it| it != phi.into());
        let (undef, poison) = (Const::undef(f[phi].ty), Const::poison(f[phi].ty));
        let has = |blank: Const| incoming.clone().any(|it| it == blank.into());
        let is_blank = |it: &Value| it.constant().is_some_and(|it| is_undef(it) || is_poison(it));
        let mut defined = incoming.clone().filter(|it| !is_blank(it));
        let Some(value) = defined.next() else {
            return Ok(if has(undef) { undef } else { poison }.into());
        };
        let (name, shown) = (f.show(phi), f.show(value));
        cx.require(format_args!("{name} has only one value"), defined.all(|it| it == value))?;
        if has(undef) {
            let claim = format_args!("{shown} is never poison, so it can stand for undef");
            cx.require(claim, self.is_never_poison(value, phi))?;
        }
        if let Some(def) = value.inst()
            && (has(undef) || has(poison))
        {
            let (above, below) = f.block_of(def).zip(f.block_of(phi)).ok_or(Refused)?;
            // The result of an `invoke` exists only along one of its edges.
            let dominates = !f[def].op.is_terminator()
                && above != below
                && self.graph.dominators.dominates(above, below);
            cx.require(format_args!("{shown} dominates {name}"), dominates)?;
        }
        Ok(value)
    }

    /// A branch on poison is undefined, so what a branch above `phi` depends on is not poison.
    fn is_never_poison(&self, value: Value, phi: InstId) -> bool {
        let (f, bits) = (self.cx.body(), self.bits(phi));
        let above = f.block_of(phi).into_iter().flat_map(|it| self.graph.dominators.chain(it));
        let exits = above.skip(1).take(MAX_DOMINATORS).filter_map(|it| Some(&f[f.last_inst(it)?]));
        let mut conditions = exits.filter_map(condition);
        bits.is_well_defined(value) || conditions.any(|it| bits.implies_poison(value, it))
    }
}
