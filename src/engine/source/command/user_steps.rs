//! From what one run of the user's program wrote to the steps of each function.

use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::body::{Code, Span, Symbol, splice};
use crate::check::{Checker, Modules};
use crate::engine::input::Module;
use crate::engine::source::OnVerdict;
use crate::engine::source::transitions::{ModuleTexts, RunJudge, TimelineJudge, summarise};
use crate::engine::{Program, Watch};
use crate::ir;
use crate::toolchain::{ModuleDump, Sides, UserPassOutput};
use crate::walk::{Change, Function, PassRun, Rule, Step, Timeline};

/// The name of the pass, and the family of its steps.
const PASS: &str = "command";
/// The rule of a change for which the program gave no name.
const UNNAMED_RULE: &str = "change";

/// The steps of one run of one program.
pub struct UserSteps {
    steps: FxHashMap<Symbol, Vec<Step>>,
    transitions: Vec<Transition>,
    output: Arc<str>,
}

/// From one version of the module to the next.
struct Transition {
    modules: ModuleTexts,
    /// The functions that have a step for it, each with that step's index among its own.
    steps: Vec<(Symbol, usize)>,
}

/// Each function of the walk as its latest step left it, with the ids of its timeline.
type Latest = IndexMap<Symbol, Function>;

impl UserSteps {
    /// Also gives the module that the program wrote, which is not verified.
    pub fn new(
        command_line: &str,
        input: Arc<str>,
        written: UserPassOutput,
        latest: &mut Latest,
    ) -> Result<(UserSteps, Program)> {
        let mut module = Program::parse_module("its input", &input)?;
        let (steps, transitions) = Default::default();
        let mut all = UserSteps { steps, transitions, output: written.module.into() };
        for (number, step) in (1..).zip(&written.steps) {
            let name = format!("step {number} of `{command_line}`");
            let next = after_dump(&module, &step.dump, &name)?;
            let rule = if step.rule.is_empty() { UNNAMED_RULE } else { &step.rule };
            all.add([&module, &next], rule, latest, |summary| match step.reason.is_empty() {
                true => format!("`{command_line}` {summary}."),
                false => step.reason.clone(),
            });
            module = next;
        }
        let name = format!("the output of `{command_line}`");
        let result = Program::parse_module(&name, &all.output)?;
        ensure!(result.is_ir(), "{name} is not LLVM IR");
        let unreported =
            if written.steps.is_empty() { "" } else { ", and reports no step for that" };
        all.add([&module, &result], UNNAMED_RULE, latest, |summary| {
            format!("`{command_line}` {summary}{unreported}.")
        });
        Ok((all, result))
    }

    /// Gives a step to each function that has changed, or whose meaning may have.
    fn add(
        &mut self,
        [before, after]: [&Program; 2],
        rule: &str,
        latest: &mut Latest,
        reason: impl Fn(&str) -> String,
    ) {
        let modules = [before, after].map(|it| it.ir().source.clone());
        let rule = Rule { name: Symbol::new(rule).get(), family: PASS };
        let mut changes = IndexMap::<Symbol, (Change, String)>::new();
        for id in after.functions() {
            let (name, function) = (after.code(id).name(), after.function(id));
            let change = match latest.get_mut(&name) {
                Some(known) if names_its_blocks(after.ir(), name) => {
                    known.become_exactly(&function)
                }
                Some(known) => known.follow_for_passes(&function),
                None => {
                    let made = Arc::new(function.clone());
                    latest.insert(name, function);
                    Change::Whole { old: made.clone(), new: made }
                }
            };
            if !change.is_empty() {
                let summary = summarise(&latest[&name], &change).words;
                changes.insert(name, (change, summary));
            }
        }
        for name in affected_functions(before, after) {
            let summary = match after.function_named(name) {
                Some(_) => "changes what this function depends on",
                None => "deletes this function",
            };
            changes.entry(name).or_insert_with(|| (Change::Ir(Vec::new()), summary.into()));
        }
        let steps = changes.into_iter().map(|(name, (change, summary))| {
            let (own, step) =
                (self.steps.entry(name).or_default(), Step::new(0, rule, reason(&summary), change));
            own.push(Step { modules: Some(modules.clone()), ..step });
            (name, own.len() - 1)
        });
        let steps = Vec::from_iter(steps);
        self.transitions.push(Transition { modules, steps });
    }

    pub fn output(&self) -> &str {
        &self.output
    }

    /// The function of this name as the program made it.
    pub fn creation_of(&self, name: Symbol) -> Option<Function> {
        match &self.steps.get(&name)?.first()?.change {
            Change::Whole { new, .. } => Some(Function::clone(new)),
            _ => None,
        }
    }

    /// The one run of the program, as this function has it.
    pub fn timeline(&self, name: Symbol) -> Timeline {
        let steps = self.steps.get(&name).cloned().unwrap_or_default();
        let run = PassRun::new(Symbol::new(PASS), 0..steps.len());
        Timeline { runs: vec![run], steps, ..Timeline::default() }
    }

    /// Each of `judges` comes with the number of steps that its timeline has before this run.
    pub fn judge(
        &self,
        judges: &[(TimelineJudge, usize)],
        checker: &Checker,
        watch: &Watch,
        on_verdict: OnVerdict,
    ) {
        let places: FxHashMap<Symbol, usize> = judges.iter().map(|it| it.0.name).zip(0..).collect();
        let counter = watch.counter("judging", self.transitions.len(), "steps");
        self.transitions.par_iter().for_each(|Transition { modules, steps }| {
            let wanted = Vec::from_iter(steps.iter().filter(|it| places.contains_key(&it.0)));
            if !wanted.is_empty() {
                let [before, after] = modules.clone().map(ModuleDump::new);
                let judge = RunJudge::new(Sides { before, after }, None, checker, &watch.cancel);
                let judged = judge.judge(&Vec::from_iter(wanted.iter().map(|it| it.0)));
                for (&(name, index), judged) in wanted.into_iter().zip(judged) {
                    let (judge, before) = &judges[places[&name]];
                    if !watch.is_cancelled() {
                        let index = before + index;
                        on_verdict(places[&name], index, judge.accept(index, judged));
                    }
                }
            }
            counter();
        });
    }
}

/// The module after a step whose dump is the whole module, or else just the functions that it changed.
fn after_dump(module: &Program, dump: &str, name: &str) -> Result<Program> {
    let dumped = ModuleDump::new(dump);
    let is_outside_functions = |line: &str| line.starts_with('@') || line.starts_with("declare ");
    if dump.lines().any(is_outside_functions)
        && let Ok(whole) = Program::parse_module(name, dump)
        && whole.is_ir()
    {
        return Ok(whole);
    }
    ensure!(
        dumped.names().next().is_some(),
        "{name} is not followed by a function, from `define` to `}}`, each at the start of a line"
    );
    let (source, mut replaced, mut added) = (&module.ir().source, Vec::new(), String::new());
    for function in dumped.names() {
        let text = dumped.function(function).unwrap_or_default();
        match module.ir().functions.iter().find(|it| it.name() == function) {
            Some(old) => {
                let header = old.header();
                replaced.push((header.text.span.to(header.closing.span), text.trim_end()));
            }
            None => added.extend(["\n", text]),
        }
    }
    Program::parse_module(name, &(splice(source, Span::from(0..source.len()), replaced) + &added))
}

/// The functions of `before` that need a verdict, even if their own text is the same.
fn affected_functions(before: &Program, after: &Program) -> IndexSet<Symbol> {
    let names = before.ir().functions.iter().map(|it| it.name());
    let mut affected = IndexSet::from_iter(names.filter(|&it| after.function_named(it).is_none()));
    if before.ir().source != after.ir().source && before.verify().is_ok() && after.verify().is_ok()
    {
        let modules = Modules::new(before.ir(), after.ir());
        affected.extend(modules.subjects().iter().map(|it| it.name()));
        // A change that no function shows still needs a step, or nobody would hear of it.
        if affected.is_empty() && !modules.unjudged().is_empty() {
            affected.extend(before.ir().functions.first().map(|it| it.name()));
        }
    }
    affected
}

/// A `blockaddress` knows a block by its number, which then has to be the one in the module's text.
fn names_its_blocks(module: &ir::Module, name: Symbol) -> bool {
    let mention = format!("blockaddress(@{},", ir::spell(name.as_bytes()));
    memchr::memmem::find(module.source.as_bytes(), mention.as_bytes()).is_some()
}

/// `program` with the ids that the walk has for its instructions, so that the steps of built-in
/// passes on it go on from the steps before.
pub fn with_ids_of(mut program: Program, latest: &Latest) -> Program {
    if let Module::Ir(module) = &mut program.module {
        for function in &mut module.functions {
            if let Some(Function::Ir(known)) = latest.get(&function.name()) {
                // The header says where in the module's text the function stands.
                let fresh_offset = known.header().fresh_offset;
                let header =
                    ir::Signature { fresh_offset, ..ir::Signature::clone(function.header()) };
                function.clone_from(known);
                function.set_header(Arc::new(header));
            }
        }
    }
    program
}
