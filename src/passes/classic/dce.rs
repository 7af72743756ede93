//! `dce`: erases what nothing uses, and then what only that used.

use crate::body::{InstId, Var};
use crate::ir::{Ir, Module};
use crate::passes::Env;
use crate::passes::instcombine::is_pure;
use crate::walk::{Attempt, Counter, List, Order, Recorder, Rule, Worklist};

const ERASE: Rule = Rule { name: "erase-unused", family: "dead" };

pub const RULES: &[(Rule, &str)] =
    &[(ERASE, "An instruction that has no use and no effect is erased.")];

static ERASED: Counter = Counter { name: "DCEEliminated", counts: "instructions erased" };

static SUSPECTS: List = List { name: "suspects", order: Order::Queue };

pub fn run(cx: &mut Recorder<Ir>, env: &Env) {
    let mut suspects = Worklist::open(cx, &SUSPECTS, "instructions that may be dead");
    let f = cx.body();
    for id in f.insts().filter(|&id| cx.users(Var::Result(id)).is_empty()) {
        if !f[id].op.is_terminator() && !f[id].is_debug_info() {
            suspects.push(cx, id, "nothing uses it");
        }
    }
    while let Some(id) = suspects.visit_next(cx) {
        if erase_if_dead(cx, env.module, id).is_ok() {
            for operand in cx.body()[id].operands.iter().filter_map(|it| it.inst()) {
                suspects.push(cx, operand, "it has lost a use");
            }
        }
    }
}

fn erase_if_dead(cx: &mut Recorder<Ir>, module: &Module, id: InstId) -> Attempt {
    let f = cx.body();
    let name = std::fmt::from_fn(|out| match f[id].has_result() {
        true => write!(out, "{}", f.show(id)),
        false => write!(out, "this {}", f[id].op.mnemonic()),
    });
    cx.require(format_args!("nothing uses {name}"), cx.users(Var::Result(id)).is_empty())?;
    cx.require(format_args!("{name} has no effect"), is_pure(module, f, &f[id]))?;
    let why = cx.why(format_args!("Nothing uses {name}, and it has no effect."));
    cx.step(ERASE, id, why, |edit| edit.discard(id))?;
    cx.count(&ERASED);
    Ok(())
}
