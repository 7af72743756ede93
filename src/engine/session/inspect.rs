//! Questions about one version of a function, which the panes ask.

use crate::analysis::bits::Facts;
use crate::body::{InstId, Var};
use crate::engine::Walk;
use crate::ir::Value;
use crate::passes::{NearMiss, RuleSet};
use crate::walk::Function;

/// The rules of `instcombine` that come closest to applying to `inst`, the closest first.
pub fn why_not(walk: &Walk, function: &Function, inst: InstId) -> Vec<NearMiss> {
    let own = walk.source().built_in().and_then(|it| it.passes().rules.as_deref());
    match (own.or_else(|| RuleSet::built_in().ok()), function) {
        (Some(rule_set), Function::Ir(body)) => {
            rule_set.why_not(walk.source().context(), body, inst)
        }
        _ => Vec::new(),
    }
}

/// The bits of `var` when `at` runs, or else on entry.
pub fn bit_facts(walk: &Walk, function: &Function, var: Var, at: Option<InstId>) -> Option<Facts> {
    let Function::Ir(body) = function else { return None };
    let value = match var {
        Var::Result(inst) => Value::Inst(inst),
        Var::Param(index) => Value::Param(index),
        Var::Virtual(_) | Var::Physical(_) => return None,
    };
    Facts::of(walk.source().context(), body, value, at.or_else(|| body.insts().next())?)
}
