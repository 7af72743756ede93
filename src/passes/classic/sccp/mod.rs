//! `sccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! Constants decide branches, and a phi ignores the edges that are never taken. Finding both at
//! once finds more than any number of turns of each.

mod lattice;
mod solver;

use crate::body::InstId;
use crate::ir::{Const, Ir, Op};
use crate::passes::Env;
use crate::passes::fold::Folder;
use crate::walk::{Attempt, Counter, Recorder, Rule};

const REPLACE: Rule = Rule { name: "replace-constant", family: "constant" };

pub const RULES: &[(Rule, &str)] =
    &[(REPLACE, "A value that is the same on every executable path is replaced by that constant.")];

static REPLACED: Counter =
    Counter { name: "NumInstRemoved", counts: "instructions replaced by constants" };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let values = solver::solve(cx, Folder::new(env.module, cx.body()));
    let constants: Vec<_> =
        cx.body().insts().filter_map(|id| Some((id, values[id].constant()?))).collect();
    for (id, constant) in constants {
        _ = replace(cx, id, constant);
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
