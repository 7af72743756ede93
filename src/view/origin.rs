//! The life of the selected instruction, told step by step.

use super::{Scene, Text, Tone};
use crate::body::InstId;
use crate::walk::{Event, EventKind};

/// The most linked instructions that are listed under one event.
const MOST_LINKS: usize = 8;

/// Leads to `inst` at `step`.
pub struct Row {
    pub step: usize,
    pub inst: InstId,
    pub is_link: bool,
    pub text: Text,
}

/// `inst` is the selected instruction.
pub fn rows(scene: &Scene, inst: InstId) -> Vec<Row> {
    let code = |text: &str| Text::code_in_brief(scene.code(), text);
    let rule =
        |it: &Event| it.step.checked_sub(1).map(|it| scene.cursor().timeline().steps[it].rule);
    let heading = |event: &Event| {
        let (tone, verb) = match event.kind {
            EventKind::Input => (Tone::Dim, "in the input"),
            EventKind::Made => (Tone::Good, "made by "),
            EventKind::Changed => (Tone::Changed, "changed by "),
            EventKind::Moved => (Tone::Changed, "moved by "),
            EventKind::TakesOver => (Tone::Accent, "gains uses by "),
            EventKind::HandsOver => (Tone::Accent, "loses uses by "),
            EventKind::Removed => (Tone::Bad, "removed by "),
        };
        let number = Text::new(Tone::Dim, format!("{:>4} ", event.step));
        number.and(tone, verb).and(Tone::Plain, rule(event).map_or("", |it| it.name))
    };
    let width = scene.origin().iter().map(|it| heading(it).width() + 2).max().unwrap_or(0);
    let mut rows = Vec::new();
    for event in scene.origin() {
        let (step, text) = (event.step, heading(event).padded(width).then(code(&event.text)));
        rows.push(Row { step, inst, is_link: false, text });
        for (words, links) in [("in place of", &event.replaced), ("replaced by", &event.successors)]
        {
            rows.extend(links.iter().take(MOST_LINKS).map(|(inst, text)| {
                let words = Text::new(Tone::Dim, format!("       {words}")).padded(width);
                Row { step, inst: *inst, is_link: true, text: words.then(code(text)) }
            }));
        }
    }
    rows
}
