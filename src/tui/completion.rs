//! What could follow at the `:` prompt.

use std::collections::BTreeSet;
use std::path::Path;

use strum::VariantArray;

use super::commands::{Action, Command};
use crate::engine::session::{ANY_LINE, ANY_VARIABLE, BAD, BreakKind};
use crate::engine::{LESSONS, SAMPLES, TARGETS, Walk, pass_names, within};
use crate::view::Scene;
use crate::walk::Verdict;

/// Splits `line` before its last word, and gives the words that start with it. One that needs
/// more after it ends in a space.
pub fn complete<'a>(
    line: &'a str,
    shown: Option<(&Walk, &Scene)>,
    folder: &Path,
) -> (&'a str, Vec<String>) {
    let (name, argument) = line.split_once(' ').unzip();
    let action = name.and_then(Command::named).map(|it| it.action);
    let separator = match action {
        Some(Action::Save | Action::Write) => '/',
        Some(Action::Passes | Action::Target) => ',',
        _ => ' ',
    };
    let word = argument.map_or(line, |it| it.rsplit(separator).next().unwrap_or(it));
    let stem = &line[..line.len() - word.len()];
    let before = stem.split_once(' ').map_or("", |it| it.1).trim();
    let words = match (action, shown) {
        _ if argument.is_none() => {
            owned(Command::all().map(|it| [it.name, it.argument.map_or("", |_| " ")].concat()))
        }
        (Some(Action::Sample), _) => owned(LESSONS.iter().chain(SAMPLES).map(|it| it.name)),
        (Some(Action::Passes), _) => owned(pass_names()),
        (Some(Action::Target), _) => owned(TARGETS.iter().map(|it| it.name).chain(pass_names())),
        (Some(Action::Save | Action::Write), _) => files(&within(folder, &format!("{before}."))),
        (Some(Action::Break), _) if before.is_empty() => {
            owned(BreakKind::VARIANTS.iter().map(|it| format!("{it} ")))
        }
        (Some(Action::Break), Some((_, scene))) => {
            before.parse().map(|kind| subjects(kind, scene)).unwrap_or_default()
        }
        (Some(Action::Family), Some((_, scene))) => subjects(BreakKind::Family, scene),
        (Some(Action::Function), Some((walk, _))) => {
            owned(walk.functions().all().into_iter().map(|it| walk.functions().name(it)))
        }
        _ => BTreeSet::new(),
    };
    (stem, words.into_iter().filter(|it| it.starts_with(word)).collect())
}

fn owned(words: impl Iterator<Item: ToString>) -> BTreeSet<String> {
    words.map(|it| it.to_string()).collect()
}

fn subjects(kind: BreakKind, scene: &Scene) -> BTreeSet<String> {
    let (timeline, code) = (scene.cursor().timeline(), scene.code());
    let insts = || code.all_insts().into_iter();
    match kind {
        BreakKind::Pass => owned(timeline.runs.iter().map(|it| it.pass)),
        BreakKind::Rule => owned(timeline.steps.iter().map(|it| it.rule.name)),
        BreakKind::Family => owned(timeline.steps.iter().map(|it| it.rule.family)),
        BreakKind::Value => owned(
            insts().flat_map(|it| code.defs(it)).chain(code.inputs()).map(|it| code.var_name(it)),
        ),
        BreakKind::Block => owned(code.block_list().into_iter().map(|it| code.block_name(it))),
        BreakKind::Opcode => owned(insts().filter_map(|it| code.opcode(it))),
        BreakKind::Verdict => owned(Verdict::NAMES.into_iter().chain([BAD])),
        BreakKind::Remark => {
            owned(timeline.runs.iter().flat_map(|it| &it.remarks).map(|it| it.kind))
        }
        BreakKind::Lost => {
            let names = timeline.steps.iter().flat_map(|it| &it.lost).map(|it| it.get());
            owned(names.chain([ANY_VARIABLE, ANY_LINE]))
        }
        BreakKind::Line | BreakKind::Appears | BreakKind::Disappears => BTreeSet::new(),
    }
}

fn files(folder: &Path) -> BTreeSet<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    owned(entries.filter_map(|entry| {
        Some(entry.file_name().into_string().ok()? + if entry.path().is_dir() { "/" } else { "" })
    }))
}
