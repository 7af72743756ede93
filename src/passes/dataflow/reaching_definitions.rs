//! `reaching-definitions`: the writes that may not have been overwritten yet. In Machine IR they
//! write registers, and in LLVM IR the stack slots that `mem2reg` could promote.

use cranelift_entity::SecondaryMap;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::braces;
use super::solver::{Flow, Meet, Problem, Solution, Transfer, solve};
use crate::analysis::Cfg;
use crate::body::{Body, Code, InstId, Var, Vars};
use crate::ir::{Ir, Op};
use crate::mir::Mir;
use crate::passes::Env;
use crate::passes::classic::mem2reg::is_variable;
use crate::walk::{Detail, Recordable, Recorder, Rule};

const GROW: Rule = Rule { name: "grow-reach", family: "analysis" };
pub const RULES: &[(Rule, &str)] = &[(GROW, "adds the definitions that get this far")];

/// A variable and what writes it. `None` stands for what it holds on entry.
type Definition = (Var, Option<InstId>);

/// The variables of a function that can be written more than once.
#[derive(Default)]
pub struct Storage {
    /// The variables that hold something on entry, if only undef.
    inputs: IndexSet<Var>,
    written_by: SecondaryMap<InstId, Vars>,
    /// The slot that each load reads.
    read_by: FxHashMap<InstId, Var>,
}

/// An IR whose variables this analysis can follow.
pub trait Writes: Recordable {
    fn storage(cx: &Recorder<Self>) -> Storage;
}

impl Writes for Mir {
    fn storage(cx: &Recorder<Mir>) -> Storage {
        let body = cx.body();
        let mut storage =
            Storage { inputs: body.inputs().into_iter().collect(), ..Storage::default() };
        body.insts().for_each(|inst| storage.written_by[inst] = body.defs(inst));
        storage
    }
}

impl Writes for Ir {
    fn storage(cx: &Recorder<Ir>) -> Storage {
        let (body, mut storage) = (cx.body(), Storage::default());
        for alloca in body.insts().filter(|&id| matches!(body[id].op, Op::Alloca { .. })) {
            if !is_variable(cx, alloca) {
                cx.fact(alloca, "left out: not a plain variable");
                continue;
            }
            let slot = Var::Result(alloca);
            storage.inputs.insert(slot);
            for &user in cx.users(slot) {
                match body[user].op {
                    Op::Store(_) => storage.written_by[user].push(slot),
                    Op::Load(_) => _ = storage.read_by.insert(user, slot),
                    _ => {}
                }
            }
        }
        storage
    }
}

pub fn run<L: Writes>(cx: &mut Recorder<L>, _: &Env) {
    let (cfg, storage) = (Cfg::of(cx.body()), L::storage(cx));
    let (definitions, problem) = problem(cx.body(), &storage);
    if definitions.is_empty() {
        return cx.notice("this function has no variable that could be written twice");
    }
    let named: Vec<_> = definitions.iter().map(|it| it.1).zip(&problem.names).collect();
    for written in named.chunk_by(|a, b| a.0 == b.0) {
        let names = || written.iter().map(|it| &**it.1).collect::<Vec<_>>().join(" ");
        written[0].0.into_iter().for_each(|inst| cx.fact(inst, names()));
    }
    let solution = solve(cx, &cfg, &problem);
    if cx.detail() == Detail::Moves && !storage.read_by.is_empty() {
        annotate_loads(cx, &cfg, &storage, (&definitions, &problem.names), &solution);
    }
}

/// Beside each load go the definitions that it may read.
fn annotate_loads<L: Writes>(
    cx: &Recorder<L>,
    cfg: &Cfg,
    storage: &Storage,
    (definitions, names): (&[Definition], &[String]),
    solution: &Solution,
) {
    let stores = definitions.iter().enumerate().filter_map(|(index, it)| Some((it.1?, index)));
    let stores: FxHashMap<InstId, usize> = stores.collect();
    for block in cfg.reverse_postorder() {
        let mut reaching = FxHashMap::<Var, Vec<usize>>::default();
        for index in solution.sets[block].met.ones() {
            reaching.entry(definitions[index].0).or_default().push(index);
        }
        for inst in cx.body().insts_of(block) {
            if let Some(&index) = stores.get(&inst) {
                reaching.insert(definitions[index].0, vec![index]);
            } else if let Some(read) = storage.read_by.get(&inst).and_then(|it| reaching.get(it)) {
                let names = braces(read.len(), || read.iter().map(|&it| names[it].clone()));
                cx.fact(inst, format_args!("reads {names}"));
            }
        }
    }
}

/// The problem of reaching definitions, with the definitions that its sets hold.
pub(super) fn problem<L: Writes>(body: &Body<L>, storage: &Storage) -> (Vec<Definition>, Problem) {
    let Storage { inputs, written_by, .. } = storage;
    let writes =
        body.insts().flat_map(|inst| written_by[inst].iter().map(move |&var| (var, Some(inst))));
    let definitions: Vec<Definition> =
        inputs.iter().map(|&var| (var, None)).chain(writes).collect();
    let mut by_var = IndexMap::<Var, Vec<usize>>::new();
    definitions
        .iter()
        .enumerate()
        .for_each(|(index, it)| by_var.entry(it.0).or_default().push(index));
    let physical: Vec<Var> =
        by_var.keys().copied().filter(|it| matches!(it, Var::Physical(_))).collect();

    let mut transfers = SecondaryMap::<_, Transfer>::new();
    let mut next = inputs.len();
    body.entry().into_iter().for_each(|entry| transfers[entry].seed.extend(0..next));
    for block in body.blocks() {
        let Transfer { kill, generate, .. } = &mut transfers[block];
        generate.grow(definitions.len());
        for inst in body.insts_of(block) {
            let (own, overwritten) =
                (&written_by[inst], physical.iter().filter(|&&it| body.clobbers(inst, it)));
            for &old in own.iter().chain(overwritten).flat_map(|var| &by_var[var]) {
                kill.grow_and_insert(old);
                generate.remove(old);
            }
            generate.insert_range(next..next + own.len());
            next += own.len();
        }
        // As in the textbooks, a block does not count as killing what it generates.
        kill.difference_with(generate);
    }
    let name = |(index, &(var, inst)): (usize, &Definition)| match inst {
        Some(_) => format!("d{}", index + 1 - inputs.len()),
        None => body.var_name(var),
    };
    let problem = Problem {
        rule: GROW,
        flow: Flow::Forward,
        meet: Meet::Union,
        names: definitions.iter().enumerate().map(name).collect(),
        transfers,
        edges: Default::default(),
        met_name: Some("in"),
        result_name: "out",
        equation: "in is what leaves any predecessor, and out = gen + (in - kill)",
    };
    (definitions, problem)
}
