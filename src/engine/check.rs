//! A verdict on every step of a walk.

use anyhow::{Context, Result, bail};
use cranelift_entity::EntityRef;
use rayon::prelude::*;

use super::program::Module;
use super::report::{Finding, Report};
use super::trace::apply_showing_lines;
use super::walk::Source;
use super::{FunctionId, Notices, Walk};
use crate::check::{self, Checker, Side};
use crate::ir::Ir;
use crate::toolchain::Cancel;
use crate::walk::{
    Change, Detail, Dossier, Execution, Function, History, Judgement, Reason, Recordable, Timeline,
    Verdict,
};
use crate::{mir, verify};

/// opt takes seconds to print a larger module around each step of a function.
const QUICK_TO_JUDGE: usize = 200_000;

/// Judges each change of one function in turn.
type Judge<'a> = dyn FnMut(&Change) -> Option<Judgement> + 'a;

impl Walk {
    /// Judges the steps of one timeline of a function, in order, until they end or `cancel` is set.
    pub fn judge(
        &self,
        checker: &Checker,
        id: FunctionId,
        timeline: &Timeline,
        cancel: &Cancel,
        mut report: impl FnMut(usize, Judgement),
    ) {
        if let Source::Dumps(dumps) = &self.source {
            return dumps.judge(
                &self.program().ir().source,
                timeline,
                checker,
                cancel,
                &mut report,
            );
        }
        let mut next: Box<Judge> = match &self.program().module {
            Module::Ir(module) => {
                let mut steps = check::Steps::new(module, &module.functions[id.index()]);
                Box::new(move |change| match change {
                    Change::Ir(edits) => Some(steps.judge(checker, edits, cancel).into()),
                    Change::Whole { new, .. } => {
                        steps = check::Steps::new(module, Ir::body(new)?);
                        Some(Verdict::Unknown(Reason::TypeChanged).into())
                    }
                    Change::Mir(_) => None,
                })
            }
            Module::Mir(module) => {
                let mut function = module.functions[id.index()].clone();
                Box::new(move |change| {
                    let Change::Mir(edits) = change else { return None };
                    let before = function.clone();
                    function.apply_all(edits);
                    Some(judge_machine(module, &before, &function, &change.insts(), cancel))
                })
            }
        };
        for (index, step) in timeline.steps.iter().enumerate() {
            match next(&step.change) {
                Some(judgement) if !cancel.is_requested() => report(index, judgement),
                _ => return,
            }
        }
    }

    /// Whether verdicts had better wait until somebody looks at a step.
    pub fn is_slow_to_judge(&self) -> bool {
        self.request().opt.is_some() && self.program().ir().source.len() > QUICK_TO_JUDGE
    }

    /// Judges every step. `progress` hears of each function that is done, and of how many there are.
    pub fn check(&self, checker: &Checker, progress: impl Fn(usize) + Sync) -> (Report, Notices) {
        let mut selected = self.selected();
        // The largest first, so that no core is left alone with it at the end.
        selected.sort_by_cached_key(|&id| std::cmp::Reverse(self.outline(id).insts));
        let check_one = |&id: &FunctionId| {
            let checked = self.check_one(checker, id);
            progress(selected.len());
            (id, checked)
        };
        let mut checked: Vec<_> = selected.iter().par_bridge().map(check_one).collect();
        checked.sort_by_key(|it| it.0);

        let (mut report, mut notices) = (Report::default(), Notices::default());
        for (id, (its_report, its_notices)) in checked {
            report.merge(its_report);
            notices.add(self.name(id), its_notices);
        }
        (report.in_module_order(), notices)
    }

    fn check_one(&self, checker: &Checker, id: FunctionId) -> (Report, Vec<String>) {
        let saved = self.restore(id, false).ok().flatten();
        let mut dossier = saved.unwrap_or_else(|| Dossier::new(self.record(id, Detail::Steps).0));
        self.complete_verdicts(checker, id, &mut dossier);
        let timeline = dossier.trunk();
        let (name, mut report) = (self.name(id), Report::default());
        // Only a bad step is shown with its lines, so the replay waits until there is one.
        let mut replay: Option<(Function, usize)> = None;
        for index in 0..timeline.steps.len() {
            let Some(judgement) = dossier.verdict(History::TRUNK, index).cloned() else { break };
            report.add(judgement, |judgement| {
                let step = &timeline.steps[index];
                let mut finding = Finding {
                    step: index + 1,
                    run: timeline.runs[step.run].order,
                    pass: Some(timeline.runs[step.run].pass),
                    rule: Some(step.rule.name),
                    why: Some(step.why.clone()),
                    ..Finding::new(name, judgement)
                };
                if finding.judgement.verdict.is_bad() {
                    let (function, done) =
                        replay.get_or_insert_with(|| (self.start_of(id, timeline), 0));
                    timeline.steps[*done..index].iter().for_each(|it| function.apply(&it.change));
                    (finding.removed, finding.added) = apply_showing_lines(function, &step.change);
                    *done = index + 1;
                }
                finding
            });
        }
        (report, Notices::of(timeline))
    }

    /// Judges the steps of the trunk that have no verdict yet.
    pub fn complete_verdicts(&self, checker: &Checker, id: FunctionId, dossier: &mut Dossier) {
        let timeline = dossier.trunk().clone();
        dossier.verdicts.resize_with(dossier.verdicts.len().max(1), Vec::new);
        let verdicts = &mut dossier.verdicts[0];
        verdicts.resize(timeline.steps.len(), None);
        if verdicts.iter().any(Option::is_none) {
            let keep = |index: usize, judgement| _ = verdicts[index].get_or_insert(judgement);
            self.judge(checker, id, &timeline, &Cancel::default(), keep);
        }
    }

    /// Runs `function`, which is as it is after so many steps of a timeline. `args` are as
    /// `exec --args` takes them.
    pub fn execute_at(
        &self,
        place: (&Timeline, usize),
        function: &Function,
        args: &str,
        cancel: &Cancel,
    ) -> Result<Execution> {
        match &self.source {
            Source::BuiltIn(_) => self.execute(function, args),
            Source::Dumps(dumps) => {
                dumps.execute(&self.program().ir().source, place, function, args, cancel)
            }
        }
    }

    /// Runs a version of one of the program's functions, in the program's module.
    pub fn execute(&self, function: &Function, args: &str) -> Result<Execution> {
        match (&self.program().module, function) {
            (Module::Ir(module), Function::Ir(function)) => {
                check::interpret::execute(Side { module, function }, args)
            }
            (Module::Mir(module), Function::Mir(function)) => {
                let arch =
                    module.arch.or(self.target().arch).context(Reason::NoMachineInterpreter)?;
                check::machine::execute(module, arch, function, args)
            }
            _ => bail!("the function is not in the language of {}", self.program().name()),
        }
    }
}

pub(super) fn judge_machine(
    module: &mir::Module,
    before: &mir::Function,
    after: &mir::Function,
    changed: &[crate::body::InstId],
    cancel: &Cancel,
) -> Judgement {
    let verdict = match (verify::mir::function(before), verify::mir::function(after), module.arch) {
        (Err(_), ..) => Verdict::Unknown(Reason::AlreadyInvalid),
        (_, Err(fault), _) => Verdict::Invalid(fault.message),
        (.., None) => Verdict::Unknown(Reason::NoMachineInterpreter),
        (.., Some(arch)) => check::machine::test(module, arch, before, after, changed, cancel),
    };
    let mut warnings = verify::mir::warnings(after);
    if !warnings.is_empty() {
        let old = verify::mir::warnings(before);
        warnings.retain(|it| !old.contains(it));
    }
    Judgement { verdict, warnings }
}
