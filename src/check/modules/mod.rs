//! What has to be judged when a whole module has changed, and from where.

mod changes;
mod references;

use std::sync::OnceLock;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::claim::{Context, Goal};
use super::correspondence::{Correspondence, Translator, callees_called_less};
use super::interpret::Edge;
use super::semantics::{self, Contract, Meaning, Position};
use super::{Checker, Claim, Effort, Pair, Scope};
use crate::body::Symbol;
use crate::ir::{CONSTRUCTORS, Function, Global, Intrinsic, Linkage, Module, Op};
use crate::toolchain::Cancel;
use crate::walk::{Proof, Reason, Verdict};
use changes::{Changes, UNNAMED};
use references::{address_observed, address_taken, globals_in, mentioners, mentions};

/// How many of a function's outside callers are searched for an input that reaches its difference.
const MAX_ENTRIES: usize = 8;

type FxIndexSet<T> = IndexSet<T, FxBuildHasher>;

/// Two versions of a module, which both verify.
pub struct Modules<'a> {
    before: &'a Module,
    after: &'a Module,
    changes: Changes,
    /// The functions and globals of `before` that lead to data which has changed.
    near_changed_data: FxIndexSet<Symbol>,
    /// For each symbol, the functions and globals that mention it.
    mentioners: OnceLock<FxHashMap<Symbol, Vec<Symbol>>>,
    mentioners_after: OnceLock<FxHashMap<Symbol, Vec<Symbol>>>,
    address_observed: OnceLock<FxHashSet<Symbol>>,
    /// Whether what made the change may have counted on seeing every call of a function.
    saw_callers: bool,
}

fn linkage(function: &Function) -> Linkage {
    function.header().result_attrs.linkage().unwrap_or(Linkage::External)
}

/// Whether a module may drop such a symbol when it has no use for it.
fn is_discardable(linkage: Linkage) -> bool {
    use Linkage::*;
    matches!(linkage, Private | Internal | Linkonce | LinkonceOdr | AvailableExternally)
}

/// Whether the function `from` is `to`, or names something that leads to it.
pub fn leads_to(module: &Module, from: Symbol, to: Symbol) -> bool {
    Modules::new(module, module).reaching([to]).contains(&from)
}

impl<'a> Modules<'a> {
    pub fn new(before: &'a Module, after: &'a Module) -> Self {
        let (near_changed_data, mentioners, mentioners_after, address_observed) =
            Default::default();
        let changes = Changes::between(before, after);
        let mut modules = Modules {
            before,
            after,
            changes,
            near_changed_data,
            mentioners,
            mentioners_after,
            address_observed,
            saw_callers: true,
        };
        modules.near_changed_data = modules.reaching(modules.changes.data.iter().copied());
        // The same call of a function that is not the same is a change too.
        let callers = modules.changes.interfaces.iter().flat_map(|&it| modules.mentioners_of(it));
        let callers: Vec<_> =
            callers.copied().filter(|&it| before.definition(it).is_some()).collect();
        modules.changes.functions.extend(callers);
        modules
    }

    /// Sets whether the step is the work of a function or loop pass, which has to be right for any
    /// caller.
    pub fn blind_to_callers(self, is_blind: bool) -> Self {
        Modules { saw_callers: !is_blind, ..self }
    }

    /// Whether data or a function's type has changed, so that what became of a function may show
    /// only in the verdicts of others.
    pub fn is_reshaped(&self) -> bool {
        let is_retyped = |&name: &Symbol| self.pair(name).is_some_and(|it| !it.has_one_type());
        !self.changes.data.is_empty() || self.changes.interfaces.iter().any(is_retyped)
    }

    fn pair(&self, name: Symbol) -> Option<Pair<'a>> {
        changes::pair(self.before, self.after, name)
    }

    /// The functions of `before` that need a verdict, in its order.
    pub fn subjects(&self) -> Vec<&'a Function> {
        let escaped =
            if self.is_reshaped() { address_taken(self.before) } else { Default::default() };
        let is_subject = |function: &&Function| {
            let (name, is_changed) =
                (function.header().name, self.changes.functions.contains(&function.header().name));
            // Whoever gets its address may call it, unseen by any run from an entry.
            let is_callable = self.is_entry(function) || escaped.contains(&name);
            match self.pair(name) {
                Some(pair) if pair.has_one_type() => {
                    is_changed || is_callable && self.near_changed_data.contains(&name)
                }
                Some(_) => is_callable,
                None => !is_discardable(linkage(function)),
            }
        };
        self.before.functions.iter().filter(is_subject).collect()
    }

    /// The changes that others can see, which no run of a function shows.
    pub fn unjudged(&self) -> Vec<(Symbol, Verdict)> {
        let is_visible = |name: Symbol, global: &Global| {
            let (linkage, is_defined) = match global {
                Global::Variable(it) => (it.attrs.linkage(), it.initializer.is_some()),
                Global::Alias { attrs, .. } => (attrs.linkage(), true),
                Global::IFunc { .. } => (None, true),
                Global::Function { .. } => return false,
            };
            let linkage = linkage.unwrap_or(Linkage::External);
            is_defined
                && match self.after.globals.contains_key(&name) {
                    true => self.changes.data.contains(&name) && !linkage.is_local(),
                    false => !is_discardable(linkage),
                }
        };
        let data = self.before.globals.iter().filter(|(name, it)| is_visible(**name, it));
        let mut all: Vec<_> =
            data.map(|(&name, _)| (name, Verdict::Unknown(Reason::ExportedDataChanged))).collect();

        for list in [CONSTRUCTORS, "llvm.global_dtors"].map(Symbol::new) {
            if self.after.globals.contains_key(&list) && !self.before.globals.contains_key(&list) {
                all.push((list, Verdict::Unknown(Reason::ConstructorsChanged)));
            }
        }
        let [old, new] =
            [self.before, self.after].map(|it| Contract(semantics::module_properties(it)));
        // A comdat goes with the last of its members.
        let is_gone = |it: &semantics::Property| it.name == "comdat" && !new.0.contains(it);
        if let Some(property) = old.changed_settings(&new).find(|it| !is_gone(it)) {
            let reason = Reason::ModulePropertyChanged(property.to_string());
            all.push((Symbol::new(property.name), Verdict::Unknown(reason)));
        }
        all
    }

    /// Whether code outside the module can call it, and may count on finding it here.
    fn is_entry(&self, function: &Function) -> bool {
        use Linkage::*;
        match linkage(function) {
            Linkonce | LinkonceOdr | AvailableExternally => {
                self.pair(function.header().name).is_some() && !self.is_abandoned(function)
            }
            other => !other.is_local(),
        }
    }

    /// The inliner leaves only `unreachable` of a function that it has no more use for, and
    /// deletes it much later.
    fn is_abandoned(&self, function: &Function) -> bool {
        let name = function.header().name;
        let is_stub = |it: &Function| it.insts().map(|id| it[id].op).eq([Op::Unreachable]);
        self.saw_callers
            && is_discardable(linkage(function))
            && self.after.definition(name).is_some_and(is_stub)
            && !self.mentioners_after.get_or_init(|| mentioners(self.after)).contains_key(&name)
    }

    fn mentioners_of(&self, name: Symbol) -> &[Symbol] {
        self.mentioners
            .get_or_init(|| mentioners(self.before))
            .get(&name)
            .map_or(&[], Vec::as_slice)
    }

    /// `targets`, and then all that leads to them, the nearest first.
    fn reaching(&self, targets: impl IntoIterator<Item = Symbol>) -> FxIndexSet<Symbol> {
        let (mut found, mut done) = (FxIndexSet::from_iter(targets), 0);
        while let Some(&name) = found.get_index(done) {
            found.extend(self.mentioners_of(name));
            done += 1;
        }
        found
    }

    /// Judges one of the [`Modules::subjects`].
    pub fn judge(
        &self,
        checker: &Checker,
        function: &Function,
        effort: Effort,
        cancel: &Cancel,
    ) -> Verdict {
        let (name, constructors) = (function.header().name, Symbol::new(CONSTRUCTORS));
        let has_constructors = |module: &Module| module.globals.contains_key(&constructors);
        if self.changes.data.contains(&constructors)
            || has_constructors(self.before) != has_constructors(self.after)
        {
            return Verdict::Unknown(Reason::ConstructorsChanged);
        } else if self.is_abandoned(function) {
            return match linkage(function).is_local() {
                true => Verdict::Proved(Proof::NoEffect),
                false => Verdict::Unknown(Reason::BodyDropped),
            };
        }
        let is_near_data = self.near_changed_data.contains(&name);
        let scope = if is_near_data { Scope::Module } else { Scope::Function };
        let verdict = self.judge_within(checker, name, scope, effort, cancel);
        if !verdict.is_bad() || is_near_data && self.is_entry(function) {
            return verdict;
        }
        // A pass may use what it knows of all the calls of an internal function, and of all the
        // writes to an internal global. Then only a run from outside can show it wrong.
        let has_known_callers = self.saw_callers && linkage(function).is_local();
        if !has_known_callers && !is_near_data && !self.sees_internal_state(name) {
            return verdict;
        }
        let is_entry =
            |it: &Symbol| self.before.definition(*it).is_some_and(|it| self.is_entry(it));
        let entries = self.reaching([name]).into_iter().filter(is_entry).take(MAX_ENTRIES);
        let mut verdicts = entries.enumerate().map(|(rank, entry)| {
            // Only the nearest gets a long search, unless there are few verdicts to give.
            let is_long = rank == 0 || effort == Effort::Thorough;
            let effort = if is_long { effort } else { effort.min(Effort::Bulk) };
            self.run_from(checker, entry, name, effort, cancel)
        });
        verdicts.find(Verdict::is_bad).unwrap_or(Verdict::Unknown(Reason::NoCallerShowsIt))
    }

    /// Judges one function for any caller, and in [`Scope::Function`] for any state of the globals.
    pub fn judge_within(
        &self,
        checker: &Checker,
        name: Symbol,
        scope: Scope,
        effort: Effort,
        cancel: &Cancel,
    ) -> Verdict {
        let Some(pair) = self.pair(name) else { return Verdict::Unknown(Reason::NotDefinedAfter) };
        let Some(correspondence) = self.correspondence(name) else {
            return Verdict::Unknown(Reason::TypeChanged);
        };
        let context =
            if correspondence.is_faithful { self.context_of(pair) } else { Context::Different };
        let other_goals = self.uses_of_changed_globals(name);
        let mut never_stubbed = callees_called_less(pair);
        never_stubbed.extend(self.near_changed_data.iter().chain(&self.changes.interfaces));
        let is_on_one_side = |&it: &Symbol| self.pair(it).is_none();
        never_stubbed.extend(
            self.before
                .functions
                .iter()
                .chain(&self.after.functions)
                .map(|it| it.header().name)
                .filter(is_on_one_side),
        );
        let claim = Claim {
            pair,
            scope,
            correspondence: Some(correspondence.step()),
            context,
            other_goals,
            never_stubbed,
        };
        match (checker.judge(&claim, effort, cancel), self.untestable_declaration(pair)) {
            (Verdict::Tested { .. }, Some(what)) => Verdict::Unknown(Reason::NotModelled(what)),
            (verdict, _) => verdict,
        }
    }

    /// Whether a run that took these `edges` of the module before, and did the same in the module
    /// after, is a test of the change to the function `name`.
    pub fn is_tested_by(&self, name: Symbol, edges: &FxHashSet<Edge>) -> bool {
        let (Some(pair), Some(correspondence)) = (self.pair(name), self.correspondence(name))
        else {
            return false;
        };
        let step = correspondence.step();
        let goals = Goal::all_of(&step);
        let is_reached = |&(function, block, from): &Edge| {
            let is_here = |it: &Goal| it.block == block && (it.from.is_none() || it.from == from);
            function == name && (goals.is_empty() || goals.iter().any(is_here))
        };
        edges.iter().any(is_reached)
            && semantics::untestable_change(&step).is_none()
            && self.untestable_declaration(pair).is_none()
    }

    /// Searches from `entry` for an input that shows the change to `changed`.
    fn run_from(
        &self,
        checker: &Checker,
        entry: Symbol,
        changed: Symbol,
        effort: Effort,
        cancel: &Cancel,
    ) -> Verdict {
        let Some(pair) = self.pair(entry) else { return Verdict::Unknown(Reason::NotDefinedAfter) };
        let claim = Claim {
            pair,
            scope: Scope::Module,
            correspondence: None,
            context: Context::Different,
            other_goals: self
                .correspondence(changed)
                .map(|it| Goal::all_of(&it.step()))
                .unwrap_or_default(),
            never_stubbed: self
                .before
                .globals
                .keys()
                .chain(self.after.globals.keys())
                .copied()
                .collect(),
        };
        checker.judge(&claim, effort, cancel)
    }

    fn correspondence(&self, name: Symbol) -> Option<Correspondence<'a>> {
        let pair = self.pair(name).filter(|it| it.has_one_type())?;
        let mut excused = Vec::new();
        if self.changes.private_callees.contains(&name) {
            excused.push("convention");
        }
        let says = |side: super::Side, word: &str| {
            side.function.header().attrs.list().iter().any(|it| &*it.text == word)
        };
        if UNNAMED.iter().any(|it| says(pair.before, it) != says(pair.after, it))
            && !self.address_observed.get_or_init(|| address_observed(self.after)).contains(&name)
        {
            excused.push("local_unnamed_addr");
            if linkage(pair.before.function).is_local() {
                excused.push("unnamed_addr");
            }
        }
        let mut translator =
            Translator::new(self.before, self.after, &self.changes.private_callees);
        Some(Correspondence::new(pair, &mut translator, &excused))
    }

    /// A callee that both sides define is judged by itself, so here it counts as the same.
    fn context_of(&self, pair: Pair) -> Context {
        let of =
            |name: Symbol| match (self.before.globals.get(&name), self.after.globals.get(&name)) {
                _ if self.changes.interfaces.contains(&name)
                    || self.near_changed_data.contains(&name) =>
                {
                    Context::Different
                }
                (None, Some(_)) if !self.is_plain_intrinsic(name) => Context::Different,
                _ if self.changes.refined.contains(&name) => Context::Refined,
                _ => Context::Same,
            };
        let own = pair.before.function.header().name;
        if self.changes.has_other_target || self.near_changed_data.contains(&own) {
            return Context::Different;
        }
        mentions(pair.after.function).into_iter().map(of).max().unwrap_or(Context::Same)
    }

    /// Whether a new declaration says nothing that a prover would need to know.
    fn is_plain_intrinsic(&self, name: Symbol) -> bool {
        let properties = self.after.signature(name).map(|it| semantics::of_header(self.after, it));
        let intrinsic = Intrinsic::from_name(&name);
        let is_plain = |it: &semantics::Property| {
            let is_usual_for_memset = intrinsic == Some(Intrinsic::Memset)
                && it.position == Position::Param(0)
                && matches!(it.name, "writeonly" | "captures" | "nocapture");
            is_usual_for_memset
                || it.position == Position::Function
                    && matches!(it.meaning, Meaning::Promise | Meaning::Unobservable)
        };
        intrinsic.is_some() && properties.is_some_and(|it| it.iter().all(is_plain))
    }

    /// A change that no run can judge, to the target or to a global that the function names. What
    /// LLVM says of a library function is taken on trust.
    fn untestable_declaration(&self, pair: Pair) -> Option<String> {
        if !changes::has_same_architecture(self.before, self.after) {
            return Some("the target".into());
        } else if self.changes.interfaces.is_empty() && self.changes.data.is_empty() {
            return None;
        }
        let named = mentions(pair.after.function);
        let changed = self.before.globals.iter().filter(|(name, _)| {
            named.contains(name)
                && (self.changes.interfaces.contains(name) || self.changes.data.contains(name))
                && self.pair(**name).is_none()
                && !super::semantics::is_library(name)
        });
        changed.into_iter().find_map(|(name, old)| {
            let promised = Contract(semantics::of_global(self.before, old));
            let wanted = Contract(semantics::of_global(self.after, self.after.globals.get(name)?));
            let promises = promised
                .new_promises(&wanted)
                .filter(|it| !it.meaning.is_testable() && !UNNAMED.contains(&it.name));
            let change = promised.changed_settings(&wanted).chain(promises).next()?;
            Some(format!("{change} on @{name}"))
        })
    }

    /// The instructions, in `entry` or on the way from it, that name changed data or declarations.
    fn uses_of_changed_globals(&self, entry: Symbol) -> Vec<Goal> {
        let is_changed = |name: &Symbol| {
            self.changes.interfaces.contains(name)
                || self.near_changed_data.contains(name) && self.before.definition(*name).is_none()
        };
        if self.changes.interfaces.is_empty() && self.changes.data.is_empty() {
            return Vec::new();
        }
        let is_near_data = self.near_changed_data.contains(&entry);
        let functions = self.before.functions.iter().filter(|it| {
            let name = it.header().name;
            name == entry || is_near_data && self.near_changed_data.contains(&name)
        });
        let of_function = |function: &'a Function| {
            let names_it = move |&id: &crate::body::InstId| {
                globals_in(function[id].operands.iter().filter_map(|it| it.constant()))
                    .iter()
                    .any(is_changed)
            };
            function.insts().filter(names_it).filter_map(|id| Goal::at(function, id))
        };
        functions.flat_map(of_function).collect()
    }

    fn sees_internal_state(&self, function: Symbol) -> bool {
        let is_state = |global: &Global| matches!(global, Global::Variable(it) if !it.is_constant && it.attrs.linkage().is_some_and(Linkage::is_local));
        let state = self.before.globals.iter().filter(|it| is_state(it.1)).map(|it| *it.0);
        self.reaching(state).contains(&function)
    }
}
