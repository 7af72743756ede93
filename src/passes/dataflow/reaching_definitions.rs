//! `reaching-definitions`: the writes of registers that may not have been overwritten yet.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;

use super::solver::{Flow, Meet, Problem, Transfer, solve};
use crate::analysis::Cfg;
use crate::body::{Code, InstId, Var};
use crate::mir::{self, Mir};
use crate::passes::Env;
use crate::walk::{Recorder, Rule};

const GROW: Rule = Rule { name: "grow-reach", family: "analysis" };
pub const RULES: &[(Rule, &str)] = &[(GROW, "adds the definitions that get this far")];

/// A register and what writes it. `None` is the function's caller.
type Definition = (Var, Option<InstId>);

pub fn run(cx: &mut Recorder<Mir>, _: &Env) {
    let (cfg, (definitions, problem)) = (Cfg::of(cx.body()), problem(cx.body()));
    let named: Vec<_> = definitions.iter().map(|it| it.1).zip(&problem.names).collect();
    for written in named.chunk_by(|a, b| a.0 == b.0) {
        let names = || written.iter().map(|it| &**it.1).collect::<Vec<_>>().join(" ");
        written[0].0.into_iter().for_each(|inst| cx.fact(inst, names()));
    }
    solve(cx, &cfg, &problem);
}

/// Also gives the definitions that are the members of a set.
pub(super) fn problem(body: &mir::Function) -> (Vec<Definition>, Problem) {
    let inputs = body.inputs().into_iter().map(|var| (var, None));
    let writes =
        body.insts().flat_map(|inst| body.defs(inst).into_iter().map(move |var| (var, Some(inst))));
    let definitions: Vec<Definition> = inputs.chain(writes).collect();
    let mut by_var = IndexMap::<Var, Vec<usize>>::new();
    definitions
        .iter()
        .enumerate()
        .for_each(|(index, it)| by_var.entry(it.0).or_default().push(index));
    let physical: Vec<Var> =
        by_var.keys().copied().filter(|it| matches!(it, Var::Physical(_))).collect();

    let mut transfers = SecondaryMap::<_, Transfer>::new();
    let mut next = body.inputs().len();
    body.entry().into_iter().for_each(|entry| transfers[entry].seed.extend(0..next));
    for block in body.blocks() {
        let Transfer { kill, generate, .. } = &mut transfers[block];
        generate.grow(definitions.len());
        for inst in body.insts_of(block) {
            let (own, overwritten) =
                (body.defs(inst), physical.iter().filter(|&&it| body.clobbers(inst, it)));
            for &old in own.iter().chain(overwritten).flat_map(|var| &by_var[var]) {
                kill.grow_and_insert(old);
                generate.remove(old);
            }
            generate.insert_range(next..next + own.len());
            next += own.len();
        }
    }
    let name = |(index, &(var, inst)): (usize, &Definition)| match inst {
        Some(_) => format!("d{}", index + 1 - body.inputs().len()),
        None => body.var_name(var),
    };
    let problem = Problem {
        rule: GROW,
        flow: Flow::Forward,
        meet: Meet::Union,
        names: definitions.iter().enumerate().map(name).collect(),
        transfers,
        met_name: Some("in"),
        result_name: "out",
        equation: "in is what leaves any predecessor, and out is that, less what the block \
                   overwrites, plus its own last writes",
    };
    (definitions, problem)
}
