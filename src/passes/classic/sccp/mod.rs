//! `sccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! Constants decide branches, and a phi ignores the edges that are never taken. Finding both at
//! once finds more than any number of turns of each.

mod lattice;
mod solver;

use self::solver::Solution;
use super::edges::condition;
use crate::body::InstId;
use crate::ir::{Const, Ir, Op, Value};
use crate::passes::Env;
use crate::passes::fold::Folder;
use crate::passes::instcombine::targets_given;
use crate::walk::{Attempt, Counter, Recorder, Refused, Rule};

const REPLACE: Rule = Rule { name: "replace-constant", family: "constant" };
const DROP_EDGES: Rule = Rule { name: "drop-dead-edges", family: "constant" };

pub const RULES: &[(Rule, &str)] = &[
    (REPLACE, "A value that is the same on every executable path is replaced by that constant."),
    (DROP_EDGES, "A branch or switch with one executable edge becomes a jump."),
];

static REPLACED: Counter =
    Counter { name: "NumInstRemoved", counts: "instructions replaced by constants" };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let Solution { values, reached } = solver::solve(cx, Folder::new(env.module, cx.body()));
    let constants: Vec<_> =
        cx.body().insts().filter_map(|id| Some((id, values[id].constant()?))).collect();
    for (id, constant) in constants {
        _ = replace(cx, id, constant);
    }
    let exits: Vec<_> = reached.iter().filter_map(|block| cx.body().last_inst(block)).collect();
    for exit in exits {
        _ = drop_dead_edges(cx, exit);
    }
}

fn replace(cx: &mut Recorder<Ir>, id: InstId, constant: Const) -> Attempt {
    let f = cx.body();
    cx.visit(id, "the worklists are empty, and it is still constant");
    let name = f.show(id);
    let why = match f[id].op {
        Op::Phi => cx.why(format_args!("{name} is {constant} along every executable edge.")),
        op => cx.why(format_args!(
            "What is known of its operands makes the {} {name} always {constant}.",
            op.mnemonic()
        )),
    };
    cx.step(REPLACE, id, why, |edit| {
        edit.erase(id);
        edit.replace_uses(id, constant.into());
    })?;
    cx.count(&REPLACED);
    Ok(())
}

/// The blocks that this cuts off are left for `simplifycfg`.
fn drop_dead_edges(cx: &mut Recorder<Ir>, branch: InstId) -> Attempt {
    let f = cx.body();
    let value = condition(&f[branch]).and_then(Value::constant).ok_or(Refused)?;
    let [target] = targets_given(&f[branch], Some(value))[..] else { return Err(Refused) };
    cx.visit(branch, "its condition is a constant");
    let why = cx.why(format_args!(
        "The condition is always {value}, so only the edge to {} is executable.",
        f.show(Value::Block(target))
    ));
    cx.step(DROP_EDGES, branch, why, |edit| edit.make_jump(branch, target))
}
