//! Verdicts on the steps of built-in passes, each from its edits.

use crate::check::{self, Checker, Side};
use crate::engine::input::Module;
use crate::ir::{self, Ir};
use crate::mir::{self, Mir};
use crate::toolchain::Cancel;
use crate::verify;
use crate::walk::{Change, Function, Judgement, Proof, Reason, Recordable, Timeline, Verdict};

/// Judges each change of one function in turn.
type Judge<'a> = dyn FnMut(&Change) -> Option<Judgement> + 'a;

/// Judges the steps of `timeline`, which starts from `start`, until they end or `cancel` is set.
pub fn judge_steps(
    module: &Module,
    start: Function,
    timeline: &Timeline,
    checker: &Checker,
    cancel: &Cancel,
    report: impl Fn(usize, Judgement),
) {
    let mut next: Box<Judge> = match (module, start) {
        _ if timeline.steps.is_empty() => return,
        (Module::Ir(module), Function::Ir(start)) => {
            let (mut steps, mut selected) = (check::Steps::new(module, &start), None);
            Box::new(move |change| match change {
                Change::Ir(edits) => Some(steps.judge(checker, edits, cancel).into()),
                Change::Whole { old, new } if change.is_selection() => {
                    let (before, after) =
                        (Side { module, function: Ir::body(old)? }, Mir::body(new)?);
                    selected = Some(after.clone());
                    Some(check::machine::test_selection(before, after, cancel).into())
                }
                Change::Whole { new, .. } => {
                    steps = check::Steps::new(module, Ir::body(new)?);
                    Some(Verdict::Unknown(Reason::TypeChanged).into())
                }
                Change::Mir(_) => judge_edits(module, selected.as_mut()?, change, cancel),
            })
        }
        (Module::Mir(module), Function::Mir(mut function)) => {
            Box::new(move |change| judge_edits(&module.ir, &mut function, change, cancel))
        }
        _ => return,
    };
    for (index, step) in timeline.steps.iter().enumerate() {
        match next(&step.change) {
            Some(judgement) if !cancel.is_requested() => report(index, judgement),
            _ => return,
        }
    }
}

/// Makes `change` to a machine function, and judges it.
fn judge_edits(
    module: &ir::Module,
    function: &mut mir::Function,
    change: &Change,
    cancel: &Cancel,
) -> Option<Judgement> {
    let Change::Mir(edits) = change else { return None };
    if edits.is_empty() {
        return Some(Verdict::Proved(Proof::NoEffect).into());
    }
    let before = function.clone();
    function.apply_all(edits);
    Some(judge_machine(module, &before, function, &change.insts(), cancel))
}

/// The verdict on one step of a machine function. `changed` are the instructions that it touched.
pub fn judge_machine(
    module: &ir::Module,
    before: &mir::Function,
    after: &mir::Function,
    changed: &[crate::body::InstId],
    cancel: &Cancel,
) -> Judgement {
    let verdict =
        match (verify::mir::function(before), verify::mir::function(after), before.header().arch) {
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
