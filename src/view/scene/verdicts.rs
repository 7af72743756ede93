//! What the checker says of a scene.

use anyhow::Result;
use cranelift_entity::EntityRef;

use super::{Scene, Shown, Target};
use crate::view::listing::Subject;
use crate::view::runs::Runs;
use crate::view::verdicts::Verdicts;
use crate::walk::{BranchId, Execution, Judgement, Verdict};

/// Inputs that the user typed, and the code to run on them.
#[derive(PartialEq)]
pub struct Trial {
    pub inputs: String,
    shown: Shown,
}

impl Scene {
    /// The verdicts on the branch that is shown.
    pub fn verdicts(&self) -> &Verdicts {
        self.verdicts_of(self.cursor.branch())
    }

    /// The verdict on the step that is shown.
    pub fn judgement(&self) -> Option<&Judgement> {
        let step = self.shown_step().filter(|it| !it.is_analysis());
        step.and(self.verdicts().of_step(self.cursor.position().steps))
    }

    /// The number of the first bad step, once every step before it is judged.
    pub fn first_bad(&self) -> Option<(usize, &Verdict)> {
        self.verdicts().first_bad(self.cursor.timeline())
    }

    pub fn verdicts_of(&self, branch: BranchId) -> &Verdicts {
        &self.verdicts[branch.index()]
    }

    pub fn record_verdict(&mut self, index: usize, judgement: Judgement) {
        self.verdicts[self.cursor.branch().index()].record(index, judgement);
        if self.typed_inputs.is_none() && index + 1 == self.cursor.position().steps {
            self.reset_runs();
        }
    }

    /// Gives the branch on screen what is known of the steps that it shares with its parent.
    pub(super) fn inherit_verdicts(&mut self) {
        let (history, branch) = (self.cursor.history(), self.cursor.branch());
        self.verdicts.resize_with(history.branches().len(), Verdicts::default);
        let Some(fork) = history.fork_of(branch) else { return };
        for number in 1..=fork.shared.min(history.timeline(branch).steps.len()) {
            if let Some(judgement) = self.verdicts_of(fork.parent).of_step(number).cloned() {
                self.verdicts[branch.index()].record(number - 1, judgement);
            }
        }
    }

    pub fn complete_verdicts(&mut self) {
        self.verdicts[self.cursor.branch().index()].is_complete = true;
    }

    pub fn runs(&self) -> Option<&Runs> {
        self.runs.as_ref()
    }

    pub fn typed_inputs(&self) -> Option<&str> {
        self.typed_inputs.as_deref()
    }

    /// Sets the inputs that the Witness pane runs. With `None`, it shows witnesses again.
    pub fn type_inputs(&mut self, inputs: Option<String>) {
        self.typed_inputs = inputs;
        self.reset_runs();
    }

    /// The run that the scene is waiting for.
    pub fn pending_trial(&self) -> Option<Trial> {
        let inputs = self.typed_inputs.clone()?;
        if self.runs.is_some() {
            return None;
        }
        Some(Trial { inputs, shown: self.shown() })
    }

    /// Shows the runs, unless the user has moved on. Inputs that could not be run are dropped.
    pub fn finish_trial(&mut self, trial: &Trial, outcome: Result<[Execution; 2]>) -> Result<()> {
        if self.pending_trial().as_ref() == Some(trial) {
            let executions = outcome.inspect_err(|_| self.type_inputs(None))?;
            let change = self.shown_step().map(|it| &it.change);
            self.runs =
                Some(Runs::new(self.sides(), change, trial.inputs.clone(), executions.each_ref()));
        }
        Ok(())
    }

    pub fn select_first_difference(&mut self) {
        let inst = self.runs().and_then(|runs| runs.moments[runs.first_difference?].inst());
        if let Some(inst) = inst {
            self.go_to(Target::Subject(Subject::Inst(inst)));
        }
    }

    pub(super) fn reset_runs(&mut self) {
        self.runs =
            match self.judgement().map(|it| &it.verdict) {
                Some(Verdict::Wrong(witness)) if self.typed_inputs.is_none() => Some(
                    Runs::of_witness(self.sides(), self.shown_step().map(|it| &it.change), witness),
                ),
                _ => None,
            };
    }
}
