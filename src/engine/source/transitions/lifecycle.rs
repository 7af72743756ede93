//! What becomes of a module's functions: which appear, which are inlined, and which go.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::body::Symbol;
use crate::engine::input::dumps::parse;
use crate::ir;
use crate::toolchain::{Dump, DumpedCode, FunctionDump, Occasion};
use crate::walk::{CompilerRun, Function, LifecycleEvent, LifecycleKind, PendingPosition};

/// Gathers the events from the dumps of the inliners and of the passes on the whole module.
pub struct LifecycleTracker<'a> {
    context: &'a ir::Module,
    /// A function may be inlined into one caller by several runs.
    events: IndexSet<LifecycleEvent>,
    /// The functions of the latest whole module.
    defined: Option<IndexSet<Symbol>>,
    /// Whether no pass has been seen since that module.
    is_fresh: bool,
    latest: FxHashMap<Symbol, FunctionDump>,
    /// The pass that last inlined each function.
    inliners: FxHashMap<Symbol, Symbol>,
    made: Vec<Function>,
}

impl<'a> LifecycleTracker<'a> {
    pub fn new(context: &'a ir::Module) -> Self {
        let (events, defined, is_fresh, latest, inliners, made) = Default::default();
        LifecycleTracker { context, events, defined, is_fresh, latest, inliners, made }
    }

    pub fn follow(&mut self, dump: &Dump) {
        if let Occasion::Unchanged(_) = dump.occasion {
            return;
        }
        if let Some(before) = &dump.before {
            self.see(before, None);
        }
        let Some(after) = &dump.after else { return };
        if let Some(run) = dump.run().filter(|run| run.pass.contains("inline")) {
            after.names().into_iter().for_each(|caller| self.find_inlined(caller, after, run));
        }
        // Passes on the call graph make and delete functions with no dump of the module.
        self.see(after, if self.is_fresh { dump.run().map(|run| run.pass) } else { None });
    }

    /// The events, and the functions that passes made, as they first appear.
    pub fn finish(self) -> (Vec<LifecycleEvent>, Vec<Function>) {
        (self.events.into_iter().collect(), self.made)
    }

    fn find_inlined(&mut self, caller: Symbol, code: &DumpedCode, run: CompilerRun) {
        let Some((old, new)) = self.latest.get(&caller).zip(code.function(caller)) else { return };
        let (old, new) = (call_counts(old.as_str()), call_counts(new.as_str()));
        for (function, count) in old {
            if self.latest.contains_key(&function)
                && new.get(&function).is_none_or(|&it| it < count)
            {
                let (kind, at) =
                    (LifecycleKind::InlinedInto(caller), PendingPosition::Run(run.order()));
                self.events.insert(LifecycleEvent { function, kind, pass: Some(run.pass), at });
                self.inliners.insert(function, run.pass);
            }
        }
    }

    fn see(&mut self, code: &DumpedCode, pass: Option<Symbol>) {
        let names = code.names();
        self.latest.extend(names.iter().filter_map(|&name| Some((name, code.function(name)?))));
        self.is_fresh = code.module().is_some();
        if !self.is_fresh {
            return;
        }
        let now: IndexSet<Symbol> = names.into_iter().collect();
        let Some(earlier) = self.defined.replace(now.clone()) else { return };
        for &function in now.difference(&earlier) {
            let (kind, at) = (LifecycleKind::Appears, PendingPosition::Step(1));
            self.events.insert(LifecycleEvent { function, kind, pass, at });
            self.made.extend(
                code.function(function).and_then(|it| parse(function, &it, self.context).ok()),
            );
        }
        for &function in earlier.difference(&now) {
            let pass = self.inliners.get(&function).copied().or(pass);
            self.events.insert(LifecycleEvent {
                function,
                kind: LifecycleKind::Goes,
                pass,
                at: PendingPosition::End,
            });
        }
    }
}

/// How often the text of a function calls each function by name.
pub fn call_counts(function: &str) -> indexmap::IndexMap<Symbol, usize> {
    let is_call =
        |line: &&str| line.starts_with(' ') && (line.contains("call ") || line.contains("invoke "));
    let mut counts = indexmap::IndexMap::new();
    for callee in function.lines().filter(is_call).filter_map(ir::defined_name) {
        *counts.entry(callee).or_default() += 1;
    }
    counts
}
