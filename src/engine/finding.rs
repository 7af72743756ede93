//! One step with its verdict, and what passes said on the way.

use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::body::{Symbol, readable_name};
use crate::walk::{CompilerRun, Function, Judgement, Timeline};

/// A step with its verdict. Only a bad one has its reason and its lines.
pub struct Finding {
    pub function: Symbol,
    /// The source file, where the step was found in a whole build.
    pub file: Option<PathBuf>,
    /// Counted from 1.
    pub step: usize,
    /// The place of its pass run in the order of the whole module.
    pub order: usize,
    pub pass: Option<Symbol>,
    /// The other passes that the evidence cannot tell from `pass`, likeliest first.
    pub suspects: Vec<Symbol>,
    pub rule: Option<&'static str>,
    pub compiler_run: Option<CompilerRun>,
    /// Inside a run of real LLVM, counted from 0.
    pub visit: Option<usize>,
    pub why: Option<String>,
    /// What a pass was given, if it crashed or broke the code.
    pub input: Option<String>,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// In the witness of `compare`.
    pub first_difference: Option<FirstDifference>,
    pub judgement: Judgement,
}

/// The first instruction that gives another value after a step than before it.
#[derive(Serialize)]
pub struct FirstDifference {
    /// As the code after has it.
    pub instruction: String,
    pub before: String,
    pub after: String,
}

impl Finding {
    /// The one step of a function that no known pass made.
    pub(super) fn new(function: Symbol, judgement: Judgement) -> Self {
        let (pass, rule, compiler_run, visit, why, input, removed, added) = Default::default();
        let (step, order) = (1, 0);
        Finding {
            function,
            file: None,
            step,
            order,
            pass,
            suspects: Vec::new(),
            rule,
            compiler_run,
            visit,
            why,
            input,
            removed,
            added,
            first_difference: None,
            judgement,
        }
    }

    /// `pass`, and then the other suspects, each once.
    pub fn all_suspects(&self) -> IndexSet<Symbol> {
        self.pass.iter().chain(&self.suspects).copied().collect()
    }

    /// A finding for each of `verdicts`, which are by the index of a step. `timeline` starts from
    /// `function`.
    pub(super) fn of_steps(
        mut function: Function,
        timeline: &Timeline,
        mut verdicts: Vec<(usize, Judgement)>,
    ) -> Vec<Finding> {
        verdicts.sort_by_key(|it| it.0);
        let (name, mut replayed) = (function.code().name(), 0);
        let finding = |(index, judgement): (usize, Judgement)| {
            let (step, is_bad) = (&timeline.steps[index], judgement.verdict.is_bad());
            let run = &timeline.runs[step.run];
            let (pass, rule) = (Some(run.pass), Some(step.rule.name));
            let mut finding = Finding {
                step: index + 1,
                order: run.order,
                pass,
                rule,
                ..Finding::new(name, judgement)
            };
            if is_bad {
                function.replay(&timeline.steps[replayed..index]);
                (finding.removed, finding.added) = function.apply_showing_lines(&step.change);
                (finding.why, replayed) = (Some(step.why.clone()), index + 1);
            }
            finding
        };
        verdicts.into_iter().map(finding).collect()
    }
}

/// What passes had to say about functions, with the same remark said once.
#[derive(Default)]
pub struct Notices(IndexMap<String, IndexSet<Symbol>>);

impl Notices {
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(notice, functions)| {
            let first = readable_name(functions.first()?);
            Some(match functions.len() - 1 {
                0 => format!("@{first}: {notice}"),
                more => format!("@{first} and {more} more: {notice}"),
            })
        })
    }
}

impl Extend<(Symbol, String)> for Notices {
    fn extend<I: IntoIterator<Item = (Symbol, String)>>(&mut self, notices: I) {
        for (function, notice) in notices {
            self.0.entry(notice).or_default().insert(function);
        }
    }
}

impl FromIterator<(Symbol, String)> for Notices {
    fn from_iter<I: IntoIterator<Item = (Symbol, String)>>(notices: I) -> Self {
        let mut all = Notices::default();
        all.extend(notices);
        all
    }
}
