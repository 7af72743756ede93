//! The verdicts on one branch, as far as they have come in.

use super::{Text, Tone, count};
use crate::walk::{EDIT, Judgement, Proof, Timeline, Verdict};

/// The verdict on each step that has one so far.
#[derive(Default)]
pub struct Verdicts {
    /// The verdict on each step, by the step's index.
    judged: Vec<Option<Judgement>>,
    /// Whether the checker has been through the whole branch.
    pub is_complete: bool,
}

impl Verdicts {
    pub fn new(judged: Vec<Option<Judgement>>, timeline: &Timeline) -> Self {
        let is_complete = judged.iter().flatten().count() == timeline.steps.len();
        Verdicts { judged, is_complete }
    }

    pub fn by_step(&self) -> &[Option<Judgement>] {
        &self.judged
    }

    /// The first verdict stands: a saved one may have had tools that this machine lacks.
    pub fn record(&mut self, index: usize, judgement: Judgement) {
        self.judged.resize_with(self.judged.len().max(index + 1), || None);
        self.judged[index].get_or_insert(judgement);
    }

    /// The verdict on step `number`, counted from 1.
    pub fn of_step(&self, number: usize) -> Option<&Judgement> {
        self.judged.get(number.checked_sub(1)?)?.as_ref()
    }

    pub fn judged(&self) -> impl Iterator<Item = &Verdict> {
        self.judged.iter().flatten().map(|it| &it.verdict)
    }

    /// The number of the first bad step, once every step before it is judged. The user's own edit
    /// may well mean something else.
    pub fn first_bad(&self, timeline: &Timeline) -> Option<(usize, &Verdict)> {
        let settled = self.judged.iter().map_while(|it| Some(&it.as_ref()?.verdict));
        (1..)
            .zip(settled)
            .find(|&(number, it)| it.is_bad() && timeline.steps[number - 1].rule != EDIT)
    }

    /// Such as `3 proved, 1 unknown`.
    pub fn tally(&self) -> String {
        let counted = ["proved", "tested", "unknown"].into_iter().filter_map(|name| {
            let number = self.judged().filter(|it| it.name() == name).count();
            if number > 0 { Some(format!("{number} {name}")) } else { None }
        });
        counted.collect::<Vec<_>>().join(", ")
    }
}

pub fn mark(verdict: &Verdict) -> Text {
    let mark = match verdict {
        Verdict::Proved(_) => "✓✓",
        Verdict::Tested { .. } => "✓",
        Verdict::Wrong(_) => "✗",
        Verdict::Invalid(_) => "⊘",
        Verdict::Unknown(_) => "?",
    };
    Text::new(tone(verdict), mark)
}

fn tone(verdict: &Verdict) -> Tone {
    match verdict {
        Verdict::Proved(_) | Verdict::Tested { .. } => Tone::Good,
        Verdict::Wrong(_) | Verdict::Invalid(_) => Tone::Bad,
        Verdict::Unknown(_) => Tone::Warning,
    }
}

/// The mark for a list of steps. `None` is a step that is not judged yet.
pub fn step_mark(judgement: Option<&Judgement>) -> Text {
    let Some(Judgement { verdict, warnings }) = judgement else {
        return Text::new(Tone::Dim, '·');
    };
    Text::new(Tone::Warning, if warnings.is_empty() { "" } else { "!" }).then(mark(verdict))
}

/// A few words, such as `✓ tested on 256 inputs`.
pub fn headline(verdict: &Verdict) -> Text {
    let detail = match verdict {
        Verdict::Tested { inputs } => format!(" on {}", count(*inputs, "input")),
        Verdict::Proved(Proof::NoEffect) => ": no effect".to_owned(),
        Verdict::Proved(Proof::SameExpression) => ": same expression".to_owned(),
        Verdict::Proved(Proof::EveryInput) => " on every input".to_owned(),
        Verdict::Proved(Proof::Solver) => " symbolically".to_owned(),
        Verdict::Wrong(witness) => format!(": {}", witness.kind),
        Verdict::Invalid(_) | Verdict::Unknown(_) => String::new(),
    };
    mark(verdict).and(tone(verdict), format!(" {}{detail}", verdict.name()))
}

/// Such as `✗ step 3 is wrong`.
pub fn of_numbered_step(number: usize, verdict: &Verdict) -> Text {
    mark(verdict).and(tone(verdict), format!(" step {number} is {}", verdict.name()))
}

/// What the headline leaves unsaid.
pub fn reason(verdict: &Verdict) -> Option<Text> {
    let sentence = match verdict {
        Verdict::Proved(_) | Verdict::Tested { .. } => return None,
        Verdict::Invalid(message) => message.clone(),
        Verdict::Unknown(reason) => reason.to_string(),
        Verdict::Wrong(witness) => format!(
            "@{} gives {} before and {} after, on {}",
            witness.entry,
            witness.before.outcome,
            witness.after.outcome,
            super::runs::list_inputs(witness)
        ),
    };
    let name = mark(verdict).and(tone(verdict), format!(" {}: ", verdict.name()));
    Some(name.and(Tone::Plain, sentence))
}
