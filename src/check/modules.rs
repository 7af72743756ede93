//! What has to be judged when a whole module has changed, and from where.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::test::{Effort, Options, Scope};
use super::{Checker, Pair, Side};
use crate::body::Symbol;
use crate::ir::{CONSTRUCTORS, Const, ConstKind, Function, Global, Linkage, Module, Op};
use crate::toolchain::Cancel;
use crate::walk::{Proof, Reason, Verdict};

/// Two versions of a module, which both verify.
pub struct Modules<'a> {
    before: &'a Module,
    after: &'a Module,
    /// The functions and globals of `before` that `after` has differently, or not at all.
    changed: FxHashSet<Symbol>,
    /// The functions and globals of `before` that mention each symbol.
    mentioners: FxHashMap<Symbol, Vec<Symbol>>,
    mentioners_after: OnceLock<FxHashMap<Symbol, Vec<Symbol>>>,
    /// Whether more than the insides of functions differ.
    is_reshaped: bool,
    /// Whether what made the change may have counted on seeing every call of a function.
    saw_callers: bool,
}

fn definition(module: &Module, name: Symbol) -> Option<&Function> {
    match module.globals.get(&name)? {
        Global::Function { definition, .. } => module.functions.get((*definition)?),
        _ => None,
    }
}

fn linkage(function: &Function) -> Linkage {
    function.header().result_attrs.linkage().unwrap_or(Linkage::External)
}

/// Whether a module may drop such a symbol when it has no use for it.
fn is_discardable(linkage: Linkage) -> bool {
    use Linkage::*;
    matches!(linkage, Private | Internal | Linkonce | LinkonceOdr | AvailableExternally)
}

impl<'a> Modules<'a> {
    pub fn new(before: &'a Module, after: &'a Module) -> Self {
        let (changed, mentioners) = (FxHashSet::default(), mentioners(before));
        let mut modules = Modules {
            before,
            after,
            changed,
            mentioners,
            mentioners_after: OnceLock::new(),
            is_reshaped: false,
            saw_callers: true,
        };
        for (&name, global) in &before.globals {
            let (is_same, keeps_shape) = match (global, modules.pair(name)) {
                (_, Some(pair)) => (pair.is_identical(), pair.has_one_type()),
                (Global::Function { definition: None, .. }, _) => (true, true),
                (old, None) => {
                    let is_same =
                        after.globals.get(&name).is_some_and(|new| is_same_data(old, new));
                    (is_same, is_same)
                }
            };
            modules.changed.extend((!is_same).then_some(name));
            modules.is_reshaped |= !keeps_shape;
        }
        modules.is_reshaped |= after.functions.len() != before.functions.len();
        modules
    }

    /// For the work of a function or loop pass, which has to be right for any caller.
    pub fn blind_to_callers(self, is_blind: bool) -> Self {
        Modules { saw_callers: !is_blind, ..self }
    }

    pub fn is_reshaped(&self) -> bool {
        self.is_reshaped
    }

    fn pair(&self, name: Symbol) -> Option<Pair<'a>> {
        let side = |module| Some(Side { module, function: definition(module, name)? });
        Some(Pair { before: side(self.before)?, after: side(self.after)? })
    }

    /// The functions of `before` that need a verdict, in its order.
    pub fn subjects(&self) -> Vec<&'a Function> {
        let affected = self.reaching(self.changed.iter().copied());
        let escaped =
            if self.is_reshaped { address_taken(self.before) } else { Default::default() };
        let is_subject = |function: &&Function| {
            let name = function.header().name;
            match self.is_reshaped {
                true if self.is_entry(function) => affected.contains(&name),
                // Whoever gets its address may call it, unseen by any run from an entry.
                true => {
                    affected.contains(&name) && escaped.contains(&name) && self.pair(name).is_some()
                }
                false => self.changed.contains(&name),
            }
        };
        self.before.functions.iter().filter(is_subject).collect()
    }

    /// The changes to data that others can see, which no run of a function shows.
    pub fn unjudged(&self) -> Vec<(Symbol, Verdict)> {
        let is_exported = |name: Symbol, global: &Global| match global {
            Global::Variable(it) if it.initializer.is_some() => match it.attrs.linkage() {
                Some(linkage) if is_discardable(linkage) => {
                    !linkage.is_local() && self.after.globals.contains_key(&name)
                }
                _ => true,
            },
            _ => false,
        };
        let globals = self.before.globals.iter();
        let changed =
            globals.filter(|&(&name, it)| self.changed.contains(&name) && is_exported(name, it));
        changed.map(|(&name, _)| (name, Verdict::Unknown(Reason::ExportedDataChanged))).collect()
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
            && definition(self.after, name).is_some_and(is_stub)
            && !self.mentioners_after.get_or_init(|| mentioners(self.after)).contains_key(&name)
    }

    /// `targets`, and all that leads to them.
    fn reaching(&self, targets: impl IntoIterator<Item = Symbol>) -> FxHashSet<Symbol> {
        let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(targets));
        while let Some(name) = pending.pop() {
            if found.insert(name) {
                pending.extend(self.mentioners.get(&name).into_iter().flatten());
            }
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
        let name = function.header().name;
        let judge = |name, scope| match self.pair(name) {
            Some(pair) => pair
                .judge(checker, &Options { scope, changed: &[], effort, cancel: cancel.clone() }),
            None => Verdict::Unknown(Reason::NotDefinedAfter),
        };
        if self.changed.contains(&Symbol::new(CONSTRUCTORS)) {
            return Verdict::Unknown(Reason::ConstructorsChanged);
        } else if self.is_reshaped && self.is_entry(function) {
            return judge(name, Scope::Module);
        } else if self.is_abandoned(function) {
            return match linkage(function).is_local() {
                true => Verdict::Proved(Proof::NoEffect),
                false => Verdict::Unknown(Reason::BodyDropped),
            };
        }
        // A pass may use what it knows of all the calls of an internal function, and of all the
        // writes to an internal global. Then only a run from outside can show it wrong.
        let has_known_callers = self.saw_callers && linkage(function).is_local();
        match judge(name, Scope::Function) {
            Verdict::Wrong(_) if has_known_callers || self.sees_internal_state(name) => {
                let callers = self.reaching([name]);
                let entries = self.before.functions.iter().filter(|it| self.is_entry(it));
                let entries = entries.map(|it| it.header().name).filter(|it| callers.contains(it));
                let wrong = entries
                    .take(MAX_ENTRIES)
                    .map(|it| judge(it, Scope::Module))
                    .find(Verdict::is_bad);
                wrong.unwrap_or(Verdict::Unknown(Reason::NoCallerShowsIt))
            }
            verdict => verdict,
        }
    }

    fn sees_internal_state(&self, function: Symbol) -> bool {
        let is_state = |global: &Global| matches!(global, Global::Variable(it) if !it.is_constant && it.attrs.linkage().is_some_and(Linkage::is_local));
        let state = self.before.globals.iter().filter(|it| is_state(it.1)).map(|it| *it.0);
        self.reaching(state).contains(&function)
    }
}

/// How many of a function's outside callers are searched for an input that reaches its difference.
const MAX_ENTRIES: usize = 8;

fn is_same_data(old: &Global, new: &Global) -> bool {
    match (old, new) {
        (Global::Variable(a), Global::Variable(b)) => {
            (a.ty, a.is_constant, a.initializer, a.attrs.linkage())
                == (b.ty, b.is_constant, b.initializer, b.attrs.linkage())
        }
        (Global::Alias { target: a, .. }, Global::Alias { target: b, .. }) => a == b,
        (Global::IFunc, Global::IFunc) => true,
        _ => false,
    }
}

fn mentioners(module: &Module) -> FxHashMap<Symbol, Vec<Symbol>> {
    let mut mentioners: FxHashMap<Symbol, Vec<Symbol>> = FxHashMap::default();
    for (&name, global) in &module.globals {
        let mentioned = match global {
            Global::Variable(variable) => globals_in(variable.initializer),
            Global::Alias { target, .. } => globals_in([*target]),
            _ => definition(module, name).map(mentions).unwrap_or_default(),
        };
        mentioned.into_iter().for_each(|it| mentioners.entry(it).or_default().push(name));
    }
    mentioners
}

/// The symbols that are mentioned other than as the callee of a call.
fn address_taken(module: &Module) -> FxHashSet<Symbol> {
    let data = module.globals.values().filter_map(|global| match global {
        Global::Variable(variable) => variable.initializer,
        Global::Alias { target, .. } => Some(*target),
        _ => None,
    });
    let insts = module.functions.iter().flat_map(|it| it.insts().map(move |id| &it[id]));
    let operands = insts
        .flat_map(|it| &it.operands[..it.operands.len() - usize::from(it.callee_name().is_some())]);
    globals_in(data.chain(operands.filter_map(|it| it.constant())))
}

fn mentions(function: &Function) -> FxHashSet<Symbol> {
    globals_in(
        function.insts().flat_map(|id| &function[id].operands).filter_map(|it| it.constant()),
    )
}

fn globals_in(constants: impl IntoIterator<Item = Const>) -> FxHashSet<Symbol> {
    let (mut names, mut pending) = (FxHashSet::default(), Vec::from_iter(constants));
    while let Some(constant) = pending.pop() {
        match &constant.kind {
            ConstKind::Global(name) => _ = names.insert(*name),
            ConstKind::Splat(lane) => pending.push(*lane),
            ConstKind::Aggregate(parts) | ConstKind::Packed(parts) => pending.extend(parts),
            ConstKind::Expr(expr) => pending.extend(&expr.operands),
            _ => {}
        }
    }
    names
}
