//! The tree of branches, with the bookmarks on each.

use super::{Scene, Text, Tone, count, verdicts};
use crate::walk::{BranchCause, BranchId, History, Spot};

/// A branch, or one of its bookmarks.
#[derive(Clone, Copy)]
pub struct Row {
    pub branch: BranchId,
    /// The step, where the row is a bookmark.
    pub bookmark: Option<usize>,
    depth: usize,
}

/// Each branch comes under its parent.
pub fn rows(scene: &Scene) -> Vec<Row> {
    let history = scene.cursor().history();
    let (mut rows, mut waiting) = (Vec::new(), vec![(History::TRUNK, 0)]);
    while let Some((branch, depth)) = waiting.pop() {
        rows.push(Row { branch, bookmark: None, depth });
        let bookmarks = scene.bookmarks().range((branch, 0)..=(branch, usize::MAX));
        rows.extend(bookmarks.map(|(&(_, step), _)| Row { branch, bookmark: Some(step), depth }));
        let is_child = |&it: &BranchId| history.fork_of(it).is_some_and(|it| it.parent == branch);
        let children: Vec<_> = history.branches().filter(is_child).collect();
        waiting.extend(children.into_iter().rev().map(|child| (child, depth + 1)));
    }
    rows
}

/// How `branch` comes to differ from its parent.
pub fn cause(history: &History, branch: BranchId) -> String {
    let Some(fork) = history.fork_of(branch) else { return "as the passes run".into() };
    match &fork.cause {
        BranchCause::Skip => {
            let step = history.timeline(fork.parent).steps.get(fork.shared);
            format!("without step {}, {}", fork.shared + 1, step.map_or("", |it| it.rule.name))
        }
        BranchCause::Edit(_) => format!("edited after step {}", fork.shared),
        BranchCause::Passes(passes) => format!("{passes} after step {}", fork.shared),
    }
}

/// Such as `step 3`, with its branch where there are several.
pub fn spot_name(history: &History, (branch, step): Spot) -> String {
    match history.branches().len() {
        1 => format!("step {step}"),
        _ => format!("branch {} step {step}", branch.number()),
    }
}

impl Row {
    pub fn text(self, scene: &Scene) -> Text {
        let (history, margin) = (scene.cursor().history(), "  ".repeat(self.depth));
        if let Some(step) = self.bookmark {
            let note = scene.bookmarks().get(&(self.branch, step)).map_or("", |it| it);
            return Text::new(Tone::Warning, format!("{margin}  ★ step {step} "))
                .and(Tone::Plain, note);
        }
        let (timeline, judged) = (history.timeline(self.branch), scene.verdicts_of(self.branch));
        let verdict = match judged.first_bad(timeline) {
            Some((number, verdict)) => verdicts::of_numbered_step(number, verdict),
            None if judged.is_complete => Text::new(Tone::Plain, judged.tally()),
            None => Text::default(),
        };
        Text::new(Tone::Dim, margin + if self.depth > 0 { "↳ " } else { "" })
            .and(Tone::Title, format!("branch {}  ", self.branch.number()))
            .and(Tone::Plain, cause(history, self.branch))
            .and(Tone::Dim, format!("  {}  ", count(timeline.steps.len(), "step")))
            .then(verdict)
    }
}
