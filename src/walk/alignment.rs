//! Lining up two runs on one input, before a step and after it, instruction by instruction.

use imara_diff::{Algorithm, Diff, InternedInput, Interner};

use super::{Change, Execution};
use crate::body::{Code, InstId};

/// An executed instruction, with the text of its result.
pub type ExecutedInst = (InstId, String);

/// One moment of the two runs. A side is `None` where only the other ran something.
pub struct Moment {
    pub before: Option<ExecutedInst>,
    pub after: Option<ExecutedInst>,
}

impl Moment {
    pub fn differs(&self) -> bool {
        self.before.as_ref().zip(self.after.as_ref()).is_some_and(|(old, new)| old.1 != new.1)
    }

    pub fn inst(&self) -> Option<InstId> {
        self.after.as_ref().or(self.before.as_ref()).map(|&(inst, _)| inst)
    }
}

/// What makes instructions of the two sides counterparts.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Kept(InstId),
    /// A new instruction stands for the erased one whose result it has.
    Defines(String),
    /// An instruction that only one side has, with the index of that side.
    Alone(usize, InstId),
}

/// The code and the run on each side of `change`. Where that replaces the whole function, only names
/// say which instructions belong together, and between two languages nothing does.
pub fn align(
    codes: [&dyn Code; 2],
    executions: [&Execution; 2],
    change: Option<&Change>,
) -> Vec<Moment> {
    let shares_ids = !change.is_some_and(Change::is_whole);
    let shares_names = !change.is_some_and(Change::is_selection);
    let [before, after] = [0, 1].map(|side| -> Vec<ExecutedInst> {
        let values = executions[side].values.iter();
        values.filter(|it| codes[side].parent(it.0).is_some()).cloned().collect()
    });
    let identity = |side: usize, inst| match codes[side].defs(inst).first() {
        _ if shares_ids && codes.iter().all(|it| it.parent(inst).is_some()) => Identity::Kept(inst),
        Some(&result) if shares_names => Identity::Defines(codes[side].var_name(result)),
        _ => Identity::Alone(side, inst),
    };
    let mut input =
        InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(0) };
    input.update_before(before.iter().map(|it| identity(0, it.0)));
    input.update_after(after.iter().map(|it| identity(1, it.0)));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let (mut old, mut new) = ((0..).zip(before).peekable(), (0..).zip(after).peekable());
    let next = || {
        let (before, after) = match old.next_if(|it| diff.is_removed(it.0)) {
            Some(removed) => (Some(removed), None),
            None => match new.next_if(|it| diff.is_added(it.0)) {
                Some(added) => (None, Some(added)),
                None => (Some(old.next()?), new.next()),
            },
        };
        Some(Moment { before: before.map(|it| it.1), after: after.map(|it| it.1) })
    };
    std::iter::from_fn(next).collect()
}
