//! `liveness`: the values and registers that may still be read, at each block's start and end.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;

use super::solver::{Flow, Meet, Problem, Transfer, solve};
use crate::analysis::Cfg;
use crate::body::{BlockId, Body, Code, InstId, Read, Var};
use crate::ir::{self, Ir, Op};
use crate::mir::{self, Mir, Operand};
use crate::passes::Env;
use crate::walk::{Recordable, Recorder, Rule};

const GROW: Rule = Rule { name: "grow-live", family: "analysis" };
pub const RULES: &[(Rule, &str)] = &[(GROW, "adds what this block or a later one reads")];

/// What liveness has to know of an IR besides its defs and uses.
pub trait Reads: Recordable {
    /// For a phi, each variable that it reads, and the block at whose end it does.
    fn phi_reads(inst: &Self::Inst) -> Option<Vec<(Var, BlockId)>>;

    /// Whether `var`, which `inst` reads, has to be kept for it.
    fn needs(_body: &Body<Self>, _inst: InstId, _var: Var) -> bool {
        true
    }
}

impl Reads for Ir {
    fn phi_reads(inst: &ir::Inst) -> Option<Vec<(Var, BlockId)>> {
        let reads = inst.incoming().filter_map(|(value, from)| Some((value.var()?, from)));
        if inst.op == Op::Phi { Some(reads.collect()) } else { None }
    }
}

impl Reads for Mir {
    fn needs(body: &mir::Function, inst: InstId, var: Var) -> bool {
        let is_reserved = matches!((var, body.header().arch), (Var::Physical(name), Some(arch)) if arch.is_reserved(&name));
        let is_read =
            |it: &mir::Register| it.reads(var) && !it.flags.contains(mir::RegisterFlags::UNDEF);
        !is_reserved && body[inst].registers().any(is_read)
    }

    fn phi_reads(inst: &mir::Inst) -> Option<Vec<(Var, BlockId)>> {
        let reads = inst.operands.iter().skip(1).enumerate().filter_map(|(before, it)| match it {
            Operand::Block(from) => Some((inst.var(before)?, *from)),
            _ => None,
        });
        if inst.is("PHI") || inst.is("G_PHI") { Some(reads.collect()) } else { None }
    }
}

pub fn run<L: Reads>(cx: &mut Recorder<L>, _: &Env) {
    let (cfg, problem) = (Cfg::of(cx.body()), problem(cx.body()).1);
    solve(cx, &cfg, &problem);
}

/// The liveness problem, with the variables that its sets hold: those that anything reads.
pub(super) fn problem<L: Reads>(body: &Body<L>) -> (IndexSet<Var>, Problem) {
    let mut vars = IndexSet::new();
    body.insts().for_each(|it| L::reads(&body[it], |var, _| _ = vars.insert(var)));
    // A call or a register pair overwrites these without naming them.
    let physical: Vec<Var> =
        vars.iter().copied().filter(|it| matches!(it, Var::Physical(_))).collect();
    let mut transfers = SecondaryMap::<_, Transfer>::new();
    for block in body.blocks() {
        for inst in body.insts_of(block) {
            let phi_reads = L::phi_reads(&body[inst]);
            for &(var, from) in phi_reads.iter().flatten() {
                transfers[from].seed.grow_and_insert(vars.insert_full(var).0);
            }
            let Transfer { kill, generate, .. } = &mut transfers[block];
            L::reads(&body[inst], |var, how| {
                let index = vars.insert_full(var).0;
                let is_needed = how == Read::Operand && L::needs(body, inst, var);
                if is_needed && phi_reads.is_none() && !kill.contains(index) {
                    generate.grow_and_insert(index);
                }
            });
            let overwritten = physical.iter().copied().filter(|&it| body.clobbers(inst, it));
            let written = body.defs(inst).into_iter().chain(overwritten);
            written.filter_map(|it| vars.get_index_of(&it)).for_each(|it| kill.grow_and_insert(it));
        }
    }
    let problem = Problem {
        rule: GROW,
        flow: Flow::Backward,
        meet: Meet::Union,
        names: vars.iter().map(|&it| body.var_name(it)).collect(),
        transfers,
        edges: Default::default(),
        met_name: Some("out"),
        result_name: "in",
        equation: "out is what the successors need, and in = gen + (out - kill)",
    };
    (vars, problem)
}
