//! The verdict on one pass run, from the whole module before it and after it.

use std::sync::Arc;

use rayon::prelude::*;

use super::snapshot::{Snapshot, changed_lines};
use crate::body::{Code, Symbol};
use crate::check::Effort;
use crate::check::{Checker, Modules};
use crate::toolchain::{Cancel, OptRun};
use crate::walk::{Proof, Reason, Verdict};

/// A module of more bytes than this has too many runs for a long search of each.
const SMALL_MODULE: usize = 20_000;
/// How many unchanged callers are tried when a run changes more than the insides of functions.
const MAX_CALLERS: usize = 4;

pub fn effort_for(ir: &str) -> Effort {
    if ir.len() <= SMALL_MODULE { Effort::Normal } else { Effort::Bulk }
}

#[derive(Clone)]
pub struct Sides {
    pub before: Arc<Snapshot>,
    pub after: Arc<Snapshot>,
    /// Whether the change is known to be that of a function or loop pass.
    pub is_local: bool,
}

impl Sides {
    pub fn new(before: impl Into<Arc<str>>, after: impl Into<Arc<str>>) -> Sides {
        let (before, after) = (Snapshot::new(before).into(), Snapshot::new(after).into());
        Sides { before, after, is_local: false }
    }

    pub fn made_by(self, run: &OptRun) -> Sides {
        Sides { is_local: run.is_local(), ..self }
    }

    pub fn changed(&self, unit: &str) -> Vec<Symbol> {
        self.before.changed(&self.after, unit)
    }

    /// The change to `function`, or to the module if that is elsewhere.
    pub(super) fn lines(&self, function: Symbol) -> (Vec<String>, Vec<String>) {
        match (self.before.function(function), self.after.function(function)) {
            (old, new) if old == new => changed_lines(&self.before.text, &self.after.text),
            (old, new) => changed_lines(old, new),
        }
    }

    /// A verdict for each of the `changed` functions. If the run is wrong only as seen from another
    /// function, the first of them bears that, or else that function.
    pub fn judge(
        &self,
        checker: &Checker,
        changed: &[Symbol],
        effort: Effort,
        cancel: &Cancel,
    ) -> Vec<(Symbol, Verdict)> {
        let modules = match (self.before.module(), self.after.module()) {
            (Ok(before), Ok(after)) => Modules::new(before, after).blind_to_callers(self.is_local),
            (Err(why), _) | (_, Err(why)) => {
                return changed
                    .iter()
                    .map(|&it| (it, Verdict::Unknown(Reason::CodeUnavailable(why.clone()))))
                    .collect();
            }
        };
        let (mut subjects, mut callers): (Vec<_>, Vec<_>) =
            modules.subjects().into_iter().partition(|it| changed.contains(&it.name()));
        let is_partial = callers.len() > MAX_CALLERS && effort < Effort::Normal;
        callers.truncate(if is_partial { MAX_CALLERS } else { usize::MAX });
        subjects.extend(callers);
        let mut judged: Vec<_> = subjects
            .par_iter()
            .map(|&it| (it.name(), modules.judge(checker, it, effort, cancel)))
            .collect();
        judged.extend(modules.unjudged());

        let weakest = judged.iter().max_by_key(|it| doubt(&it.1));
        let shared = match weakest.map(|it| &it.1) {
            Some(_) if !modules.is_reshaped() => Verdict::Proved(Proof::NoEffect),
            None => Verdict::Proved(Proof::NoEffect),
            Some(Verdict::Wrong(_)) => Verdict::Unknown(Reason::WrongElsewhere),
            Some(Verdict::Proved(_)) if is_partial => Verdict::Unknown(Reason::TooManyCallers),
            Some(verdict) => verdict.clone(),
        };
        let own = |name| judged.iter().find(|it| it.0 == name).cloned();
        let mut verdicts: Vec<_> =
            changed.iter().map(|&it| own(it).unwrap_or((it, shared.clone()))).collect();
        if let Some(bad) = weakest.filter(|it| it.1.is_bad() && !changed.contains(&it.0)) {
            match verdicts.first_mut() {
                Some(first) => first.1 = bad.1.clone(),
                None => verdicts.push(bad.clone()),
            }
        }
        verdicts
    }

    /// The first function that the change gets wrong.
    pub fn fault(&self, checker: &Checker, effort: Effort) -> Option<(Symbol, Verdict)> {
        let verdicts = self.judge(checker, &self.changed(""), effort, &Cancel::default());
        verdicts.into_iter().find(|it| it.1.is_bad())
    }
}

fn doubt(verdict: &Verdict) -> u8 {
    match verdict {
        Verdict::Proved(Proof::NoEffect) => 0,
        Verdict::Proved(_) => 1,
        Verdict::Tested { .. } => 2,
        Verdict::Unknown(_) => 3,
        Verdict::Wrong(_) | Verdict::Invalid(_) => 4,
    }
}
