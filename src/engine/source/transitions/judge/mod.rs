//! The verdicts on one run of real LLVM, from the whole module before it and after it.
//!
//! So that the cost follows the function and not the module, a function is first judged in an
//! extract, where its callees are only declared and every variable may be reached from outside.
//! That allows more behaviour than the module does, on both sides, so whatever holds there holds in
//! the module. The converse is not true: a pass may know what a callee does. A difference in an
//! extract is therefore never `wrong`, and the function is then judged in the whole module.

mod by_main;

use std::sync::OnceLock;

pub use by_main::{LengthOfMain, runs_main_of};
use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::extracts::{self, few_callees, unreadable, with_inlined_callees};
use super::{changed_functions, lines_between};
use crate::body::{Code, InstId, SourceError, Symbol};
use crate::check::interpret::{Conditions, Strictness};
use crate::check::{Checker, Effort, Modules, Scope};
use crate::engine::locations;
use crate::ir::{self, Callees};
use crate::toolchain::{Cancel, ModuleDump, Sides};
use crate::verify;
use crate::walk::{CompilerRun, Execution, Location, Proof, Reason, Unit, Verdict};

/// Where declared callees leave a step open, their bodies are tried if they take no more bytes.
const MAX_CALLEE_BYTES: usize = 100_000;
/// A declared callee behaves in few of the ways that it may, so a step that is only `tested` is
/// tried again with bodies of up to this many bytes.
const MAX_CALLEE_BYTES_TO_RETEST: usize = 3_000;
/// How many unchanged callers are tried when a run changes more than the insides of functions.
const MAX_CALLERS: usize = 8;
/// A function of up to this many instructions is cheap enough for the longer search.
const TINY_FUNCTION: usize = 25;

/// What a run did to one function. Instructions are known by their places in the listing, since
/// each parse gives them other ids.
#[derive(Clone)]
pub struct JudgedFunction {
    pub name: Symbol,
    pub verdict: Verdict,
    /// For the function after the run, if the module has debug information.
    pub locations: Vec<Option<Location>>,
}

impl JudgedFunction {
    /// One without locations.
    pub fn new(name: Symbol, verdict: Verdict) -> JudgedFunction {
        JudgedFunction { name, verdict, locations: Vec::new() }
    }
}

/// Judges the functions that one run changed.
pub struct RunJudge<'a> {
    sides: Sides,
    unit: Unit,
    /// Whether LLVM printed the modules, and not a person.
    is_printed: bool,
    checker: &'a Checker,
    cancel: &'a Cancel,
    /// How `main` is run, where the run is known to show there. Otherwise that gets little fuel.
    whole_run: Option<Conditions>,
    /// Of the program that the compile started from.
    length_of_main: Option<&'a LengthOfMain>,
}

/// Both modules, or extracts of them.
struct Parsed([ir::Module; 2]);

impl<'a> RunJudge<'a> {
    /// Without a `run`, the change may be anything that was done to the whole module.
    pub fn new(
        sides: Sides,
        run: Option<CompilerRun>,
        checker: &'a Checker,
        cancel: &'a Cancel,
    ) -> Self {
        let (unit, is_printed) = (run.map_or(Unit::Module, |it| it.unit), run.is_some());
        RunJudge { sides, unit, is_printed, checker, cancel, whole_run: None, length_of_main: None }
    }

    /// The same judge, which lets `main` run to its end if the program is known to be short.
    pub fn with_length_of_main(self, length: &'a LengthOfMain) -> Self {
        RunJudge { length_of_main: Some(length), ..self }
    }

    /// The same judge, for modules that have more than the one run between them.
    pub fn of_whole_pipeline(self) -> Self {
        RunJudge { unit: Unit::Module, ..self }
    }

    /// Has `main` run under these `conditions`, and held to every promise.
    pub fn running_main(self, conditions: Conditions) -> Self {
        let strictness = Strictness::Promises;
        RunJudge { whole_run: Some(Conditions { strictness, ..conditions }), ..self }
    }

    /// A verdict for each of `functions`. If the run is wrong only as seen from a function that it
    /// left alone, the first that it changed bears that, or else that other function.
    pub fn judge(&self, functions: &[Symbol]) -> Vec<JudgedFunction> {
        let mut judged = self.judge_in_extracts(functions);
        if self.unit == Unit::Module || judged.iter().any(|it| self.needs_module(&it.verdict)) {
            match self.parse_whole() {
                Ok(parsed) => self.judge_in_module(&parsed, &mut judged),
                Err(reason) => {
                    let open = judged.iter_mut().filter(|it| self.needs_module(&it.verdict));
                    open.for_each(|it| it.verdict = Verdict::Unknown(reason.clone()));
                }
            }
        }
        self.judge_by_main(&mut judged);
        judged
    }

    /// The verdicts of [`RunJudge::judge`], where the sides are only a part of the real modules.
    /// `None` if they are bad, or need more than that part.
    pub fn judge_in_part(&self, functions: &[Symbol]) -> Option<Vec<JudgedFunction>> {
        let judged = self.judge_in_extracts(functions);
        let is_open = |JudgedFunction { verdict, .. }: &JudgedFunction| {
            verdict.is_bad()
                || self.needs_module(verdict)
                || self.fuel_for_long_run(verdict).is_some()
        };
        if judged.iter().any(is_open) { None } else { Some(judged) }
    }

    fn judge_in_extracts(&self, functions: &[Symbol]) -> Vec<JudgedFunction> {
        let in_extract = |&name: &Symbol| self.judge_in_extract(name);
        match functions {
            [_] => functions.iter().map(in_extract).collect(),
            _ => functions.par_iter().map(in_extract).collect(),
        }
    }

    /// The first function that the run gets wrong.
    pub fn fault(&self) -> Option<JudgedFunction> {
        let mut changed = changed_functions(&self.sides);
        changed.retain(|&name| self.sides.after.function(name).is_some());
        self.judge(&changed).into_iter().find(|it| it.verdict.is_bad())
    }

    /// The lines that the run removed from `function` and added, or else from the module.
    pub fn lines(&self, function: Symbol) -> (Vec<String>, Vec<String>) {
        lines_between(&self.sides, function)
    }

    fn parse_whole(&self) -> Result<Parsed, Reason> {
        self.parse([&self.sides.before.text, &self.sides.after.text].map(|it| it.to_string()))
    }

    fn parse(&self, texts: [String; 2]) -> Result<Parsed, Reason> {
        let parse = |text: String| {
            if self.is_printed { parse_printed(&text) } else { ir::Module::parse(text.into()) }
        };
        let [before, after] = texts.map(|text| parse(text).map_err(|it| unreadable(&it)));
        Ok(Parsed([before?, after?]))
    }

    fn needs_module(&self, verdict: &Verdict) -> bool {
        match verdict {
            Verdict::Wrong(_) | Verdict::Unknown(Reason::TypeChanged | Reason::NotDefinedAfter) => {
                true
            }
            Verdict::Unknown(Reason::NewFunction | Reason::AlreadyInvalid) => false,
            Verdict::Unknown(_) => self.unit == Unit::Module,
            _ => false,
        }
    }

    fn judge_in_extract(&self, name: Symbol) -> JudgedFunction {
        let unknown = |reason| JudgedFunction::new(name, Verdict::Unknown(reason));
        let bodies = with_inlined_callees(&self.sides, self.unit, name);
        let extract = |callees| self.parse(extracts::of_bodies(&self.sides, &bodies, callees)?);
        let parsed = match extract(Callees::Declared) {
            Ok(parsed) => parsed,
            Err(reason) => return unknown(reason),
        };
        let mut verdict = self.judge_alone(&parsed, name);
        let callee_bytes = match verdict {
            Verdict::Unknown(_) if !self.needs_module(&verdict) => MAX_CALLEE_BYTES,
            Verdict::Tested { .. } => MAX_CALLEE_BYTES_TO_RETEST,
            _ => 0,
        };
        if callee_bytes > 0
            && !few_callees(&self.sides.before, &bodies, callee_bytes).is_empty()
            && let Ok(wider) = extract(Callees::Defined)
        {
            match self.judge_alone(&wider, name) {
                Verdict::Unknown(_) if matches!(verdict, Verdict::Tested { .. }) => {}
                with_callees => verdict = with_callees,
            }
        }
        let after = parsed.function(1, name);
        let locations = after.map(|function| locations::in_order(function, &parsed.0[1]));
        JudgedFunction { name, verdict, locations: locations.unwrap_or_default() }
    }

    fn judge_alone(&self, parsed: &Parsed, name: Symbol) -> Verdict {
        let [before, after] = &parsed.0;
        let Some(old) = parsed.function(0, name) else {
            return Verdict::Unknown(Reason::NewFunction);
        };
        let Some(new) = parsed.function(1, name) else {
            return Verdict::Unknown(Reason::NotDefinedAfter);
        };
        match (verify::ir::function(before, old), verify::ir::function(after, new)) {
            (Err(_), _) => return Verdict::Unknown(Reason::AlreadyInvalid),
            (_, Err(fault)) => return Verdict::Invalid(fault.message),
            _ => {}
        }
        let modules = Modules::new(before, after).blind_to_callers(true);
        match modules.unjudged().pop() {
            Some((_, verdict)) if self.unit == Unit::Module => verdict,
            _ => {
                let (scope, effort) = (Scope::Function, effort_for(old));
                parsed.with_places(modules.judge_within(
                    self.checker,
                    name,
                    scope,
                    effort,
                    self.cancel,
                ))
            }
        }
    }

    fn judge_in_module(&self, parsed: &Parsed, judged: &mut Vec<JudgedFunction>) {
        let modules =
            Modules::new(&parsed.0[0], &parsed.0[1]).blind_to_callers(self.unit.is_local());
        let judge = |function: &ir::Function| {
            parsed.with_places(modules.judge(
                self.checker,
                function,
                effort_for(function),
                self.cancel,
            ))
        };
        let (subjects, changed) = (modules.subjects(), changed_functions(&self.sides));
        // The verdict on the run as its unchanged callers see it, and the function that shows it.
        let from_callers = || {
            let mut callers = Vec::from_iter(
                subjects.iter().filter(|it| modules.is_reshaped() || !changed.contains(&it.name())),
            );
            callers.sort_by_cached_key(|it| it.insts().count());
            let mut verdicts =
                Vec::from_iter(callers.iter().take(MAX_CALLERS).map(|it| (it.name(), judge(it))));
            verdicts.extend(
                callers
                    .get(MAX_CALLERS)
                    .map(|it| (it.name(), Verdict::Unknown(Reason::TooManyCallers))),
            );
            verdicts.into_iter().chain(modules.unjudged()).max_by_key(|it| severity(&it.1))
        };
        let weakest = OnceLock::new();
        let weakest = || weakest.get_or_init(from_callers);
        let mut by_callers = Vec::new();
        for function in judged.iter_mut().filter(|it| self.needs_module(&it.verdict)) {
            if self.cancel.is_requested() {
                function.verdict = Verdict::Unknown(Reason::Cancelled);
            } else if let Some(subject) = subjects.iter().find(|it| it.name() == function.name) {
                function.verdict = judge(subject);
            } else {
                by_callers.push(function);
            }
        }
        for function in by_callers {
            function.verdict = match weakest() {
                Some((_, Verdict::Wrong(_))) => Verdict::Unknown(Reason::WrongElsewhere),
                Some((_, verdict)) => verdict.clone(),
                None => Verdict::Proved(Proof::NoEffect),
            };
        }
        let first_changed = changed.iter().find(|&&name| self.sides.after.function(name).is_some());
        let at = judged.iter().position(|it| Some(&it.name) == first_changed);
        if (at.is_some() || first_changed.is_none())
            && let Some((name, verdict @ Verdict::Wrong(_))) = weakest().clone()
            && !changed.contains(&name)
        {
            match at {
                Some(at) => judged[at].verdict = verdict,
                None => judged.push(JudgedFunction::new(name, verdict)),
            }
        }
    }
}

impl Parsed {
    fn function(&self, side: usize, name: Symbol) -> Option<&ir::Function> {
        self.0[side].functions.iter().find(|it| it.name() == name)
    }

    /// Gives the values of a witness by the places of their instructions.
    fn with_places(&self, mut verdict: Verdict) -> Verdict {
        if let Verdict::Wrong(witness) = &mut verdict {
            let entry = Symbol::new(&witness.entry);
            use_places(&mut witness.before, self.function(0, entry));
            use_places(&mut witness.after, self.function(1, entry));
        }
        verdict
    }
}

/// The callees whose bodies may serve in a verdict on `function`.
pub fn callees_to_judge_with(module: &ModuleDump, function: Symbol) -> Vec<Symbol> {
    few_callees(module, &IndexSet::from([function]), MAX_CALLEE_BYTES)
}

/// A module that LLVM has printed. Where that has no data layout, LLVM used its default one, even if
/// a later release would infer another from the triple.
pub fn parse_printed(text: &str) -> Result<ir::Module, SourceError> {
    let has_line = |start: &str| memchr::memmem::find(text.as_bytes(), start.as_bytes()).is_some();
    if has_line("target triple = ") && !has_line("target datalayout = ") {
        return ir::Module::parse(format!("target datalayout = \"e\"\n{text}").into());
    }
    ir::Module::parse(text.into())
}

/// Renames the instructions of a run of `function` after their places in its listing.
pub(super) fn use_places(execution: &mut Execution, function: Option<&ir::Function>) {
    let insts = function.into_iter().flat_map(|it| it.insts());
    let places: FxHashMap<InstId, usize> = insts.zip(0..).collect();
    execution
        .values
        .retain_mut(|(id, _)| places.get(id).map(|&place| *id = InstId::new(place)).is_some());
}

/// The budget for a step. It goes by the function alone, so that the verdict is the same in a
/// module of any size.
fn effort_for(function: &ir::Function) -> Effort {
    if function.insts().count() <= TINY_FUNCTION { Effort::Normal } else { Effort::Bulk }
}

/// Ranks verdicts from the surest to the worst.
fn severity(verdict: &Verdict) -> u8 {
    match verdict {
        Verdict::Proved(Proof::NoEffect) => 0,
        Verdict::Proved(_) => 1,
        Verdict::Tested { .. } => 2,
        Verdict::Unknown(_) => 3,
        Verdict::Wrong(_) | Verdict::Invalid(_) => 4,
    }
}
