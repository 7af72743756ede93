//! The user's compiler on a few functions of the real module, making only the runs of one span.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::spans::{RunsByFunction, only_function};
use crate::body::Symbol;
use crate::engine::source::transitions::{
    call_counts, callees_to_judge_with, with_inlined_callees,
};
use crate::ir::{self, Mentions};
use crate::toolchain::{
    Compilation, FunctionDump, Input, ListedRun, ModuleDump, Observer, Sides, without_use_orders,
};
use crate::walk::{CompilerRun, Unit};

/// The inliner seldom takes in a function of more lines than this, except from its last call.
const MAX_INLINED_LINES: usize = 250;

/// The real module on either side of a span.
pub struct Snapshots {
    pub sides: Sides,
    /// Of the module before.
    pub mentions: Mentions,
}

/// The functions of a span that are to be replayed together.
pub struct Selection<'a> {
    pub snapshots: Arc<Snapshots>,
    pub by_function: &'a RunsByFunction,
    pub functions: Vec<Symbol>,
    /// Whether the passes on the call graph run too.
    pub walks_call_graph: bool,
}

/// A compile that does to some functions just what the real one does.
pub struct Piece {
    pub compilation: Compilation,
    /// Those functions, as the real compile leaves them, if it keeps them.
    pub results: IndexMap<Symbol, Option<FunctionDump>>,
    /// By the pass number of each run on them, that run and the one of the real compile.
    pub runs: FxHashMap<u32, (CompilerRun, CompilerRun)>,
    /// Whether every function of the selection is among them.
    pub is_complete: bool,
}

impl Selection<'_> {
    /// `None` if the compiler does not take the extract.
    pub fn replay(&self, optimizer: &Compilation, observer: Observer) -> Option<Piece> {
        let compilation = self.without_earlier_runs(optimizer.on(self.module()?), observer)?;
        let is_past = |it: &ListedRun| it.phase > self.by_function.phase;
        let (listing, _) = compilation.listing_until(observer.cancel, is_past).ok()?;
        let runs = self.runs_by_function(&listing);
        let due = |name: &Symbol| {
            runs.get(name)?.iter().take(self.by_function.runs[name].len()).next_back()
        };
        let last = *self.functions.iter().filter_map(due).max_by_key(|it| it.pass_number)?;

        let (end, real) = (compilation.module_after(last, observer)?, &self.snapshots.sides.after);
        let is_faithful = |name: &Symbol| {
            let ours = runs.get(name).into_iter().flatten();
            let ours = ours.filter(|it| it.pass_number <= last.pass_number);
            let has_same_code = match (remaining_body(&end, *name), remaining_body(real, *name)) {
                (Some(one), Some(other)) => ir::are_same_but_for_names(one, other),
                (one, other) => one == other,
            };
            has_same_code
                && ours.map(|it| it.class).eq(self.by_function.runs[name].iter().map(|it| it.class))
        };
        let mut faithful: IndexSet<Symbol> =
            self.functions.iter().copied().filter(is_faithful).collect();
        // A function that was inlined and deleted is seen only in what became of its callers.
        for caller in self.functions.iter().rev() {
            if !faithful.contains(caller) {
                let calls = call_counts(self.snapshots.sides.before.function(*caller)?);
                faithful
                    .retain(|&it| !calls.contains_key(&it) || remaining_body(real, it).is_some());
            }
        }

        let result = |name| {
            remaining_body(real, name).map(|it| FunctionDump::Ir(without_use_orders(it).into()))
        };
        let pairs = faithful.iter().flat_map(|it| runs[it].iter().zip(&self.by_function.runs[it]));
        Some(Piece {
            compilation: compilation.stopping_after(last.bisect_number),
            results: faithful.iter().map(|&it| (it, result(it))).collect(),
            runs: pairs.map(|(ours, real)| (ours.pass_number, (*ours, *real))).collect(),
            is_complete: faithful.len() == self.functions.len(),
        })
    }

    fn module(&self) -> Option<Input> {
        let Snapshots { sides, mentions } = &*self.snapshots;
        let mut bodies = IndexSet::<Symbol>::from_iter(self.functions.iter().copied());
        if self.walks_call_graph {
            self.add_inlining_candidates(&mut bodies);
        }
        for &function in &self.functions {
            bodies.extend(callees_to_judge_with(&sides.before, function));
        }
        let spellings = Vec::from_iter(bodies.into_iter().map(spelling));
        let (functions, callees) = spellings.split_at(self.functions.len());
        let module = sides.before.outline().ok()?;
        let text =
            ir::extract_in_order(module, mentions, callees, functions, self.walks_call_graph);
        Some(Input::Module(text.into()))
    }

    fn add_inlining_candidates(&self, bodies: &mut IndexSet<Symbol>) {
        let Snapshots { sides, mentions } = &*self.snapshots;
        // A caller that is still there at the end shows which callees it has taken in.
        for &function in &self.functions {
            if remaining_body(&sides.after, function).is_some() {
                bodies.extend(with_inlined_callees(sides, Unit::Module, function));
            }
        }
        let (mut calls, mut done) = (FxHashMap::<Symbol, usize>::default(), 0);
        while let Some(&body) = bodies.get_index(done) {
            done += 1;
            for (callee, count) in call_counts(sides.before.function(body).unwrap_or_default()) {
                let Some(text) = sides.before.function(callee) else { continue };
                let calls = calls.entry(callee).or_default();
                *calls += count;
                let mut code = text.lines().filter(|line| !line.trim_start().starts_with("#dbg_"));
                let has_no_other_use = *calls + 1 >= mentions.count(spelling(callee));
                if has_no_other_use || code.nth(MAX_INLINED_LINES).is_none() {
                    bodies.insert(callee);
                }
            }
        }
    }

    /// Leaves out the optional runs that come before the span's first, and most of those after it.
    fn without_earlier_runs(&self, whole: Compilation, observer: Observer) -> Option<Compilation> {
        let phase = self.by_function.phase;
        let is_first = |it: &ListedRun| {
            let Some(function) = only_function(&it.run) else { return false };
            match self.walks_call_graph {
                true => function.get() == ir::FIRST_VISITOR,
                false => it.run.unit.is_local() && self.functions.contains(&function),
            }
        };
        let mut wrappers = Vec::new();
        let all_but_wrappers = |wrappers: &[u32], end: u32| {
            whole.leaving_out(&Vec::from_iter((1..end).filter(|it| !wrappers.contains(it))))
        };
        loop {
            let last = wrappers.last().copied().unwrap_or(0);
            let idle = all_but_wrappers(&wrappers, last).stopping_after(last);
            let is_wanted = |it: &ListedRun| {
                it.phase == phase
                    && (it.is_wrapper() && it.run.bisect_number > last || is_first(it))
            };
            match idle.listing_until(observer.cancel, is_wanted).ok()?.1 {
                Some(found) if found.is_wrapper() => wrappers.push(found.run.bisect_number),
                Some(ListedRun { run: CompilerRun { bisect_number: first, .. }, .. }) => {
                    let later = all_but_wrappers(&wrappers, first);
                    return Some(later.stopping_after(first + self.most_runs()));
                }
                // Where the span has only required runs, no optional one is needed.
                None => return Some(idle),
            }
        }
    }

    /// More optional runs than a faithful replay makes.
    fn most_runs(&self) -> u32 {
        let own: usize = self.functions.iter().map(|it| self.by_function.runs[it].len()).sum();
        // The functions that steer the walk have runs too, though no loops. There is at most one for each
        // function, and one for the callees.
        let factor = if self.walks_call_graph { 3 } else { 1 };
        (factor * own) as u32
    }

    fn runs_by_function(&self, listing: &[ListedRun]) -> FxHashMap<Symbol, Vec<CompilerRun>> {
        let mut runs = FxHashMap::<_, Vec<_>>::default();
        for ListedRun { run, .. } in listing.iter().filter(|it| it.phase == self.by_function.phase)
        {
            if let Some(function) = only_function(run)
                && (self.walks_call_graph || run.unit.is_local())
            {
                runs.entry(function).or_default().push(*run);
            }
        }
        runs
    }
}

fn spelling(name: Symbol) -> Symbol {
    ir::spell(name.as_bytes())
}

/// A function's text, unless it is gone. The inliner leaves only `unreachable` of a function that it
/// has no more use for, and deletes it at the end of its walk.
pub fn remaining_body(module: &ModuleDump, name: Symbol) -> Option<&str> {
    let text = module.function(name)?;
    let mut instructions = text.lines().filter(|line| line.starts_with("  "));
    let is_stub = instructions.next() == Some("  unreachable") && instructions.next().is_none();
    if is_stub { None } else { Some(text) }
}
