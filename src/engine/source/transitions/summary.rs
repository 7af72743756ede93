//! LLVM gives no reason for what a pass did, so a step's sentence says what it comes to.

use crate::body::{Edit, Language};
use crate::walk::{Change, Function};

/// To follow the name of the pass.
pub fn summarise(change: &Change) -> String {
    let parts = match change {
        Change::Ir(edits) => parts(edits),
        Change::Mir(edits) => parts(edits),
        Change::Whole { .. } if change.is_creation() => vec!["creates the function".into()],
        Change::Whole { old, new } => vec![match (&**old, &**new) {
            (Function::Ir(_), Function::Mir(_)) => "turns the function into machine code".into(),
            (Function::Ir(_), Function::Ir(_)) => {
                "makes the function anew, with other parameters".into()
            }
            _ => "replaces the whole function".into(),
        }],
    };
    match parts.is_empty() {
        true => "changes only metadata, attributes or the order of uses".into(),
        false => parts.join("; "),
    }
}

/// Such as `erases 2 and adds 1 instruction`.
fn clause(counts: &[(&str, usize)], noun: &str) -> Option<String> {
    let mut counts = Vec::from_iter(counts.iter().filter(|it| it.1 > 0));
    let &(verb, last) = counts.pop()?;
    let earlier = Vec::from_iter(counts.iter().map(|(verb, count)| format!("{verb} {count}")));
    let and = if earlier.is_empty() { "" } else { " and " };
    Some(format!(
        "{}{and}{verb} {last} {noun}{}",
        earlier.join(", "),
        if last == 1 { "" } else { "s" }
    ))
}

fn parts<L: Language>(edits: &[Edit<L>]) -> Vec<String> {
    let count = |is: fn(&Edit<L>) -> bool| edits.iter().filter(|edit| is(edit)).count();
    let is_move = |pair: &&[Edit<L>]| matches!(pair, [Edit::EraseBlock { id: erased, .. }, Edit::InsertBlock { id, .. }] if erased == id);
    let moved_blocks = edits.windows(2).filter(is_move).count();
    let insts = [
        ("erases", count(|it| matches!(it, Edit::Erase { .. }))),
        ("adds", count(|it| matches!(it, Edit::Insert { .. }))),
        ("rewrites", count(|it| matches!(it, Edit::Replace { .. }))),
        ("moves", count(|it| matches!(it, Edit::Move { .. }))),
    ];
    let blocks = [
        ("erases", count(|it| matches!(it, Edit::EraseBlock { .. })) - moved_blocks),
        ("adds", count(|it| matches!(it, Edit::InsertBlock { .. })) - moved_blocks),
        ("relabels", count(|it| matches!(it, Edit::Relabel { .. }))),
        ("moves", moved_blocks),
    ];
    let header = count(|it| matches!(it, Edit::ReplaceHeader { .. })) > 0;
    let header = header.then(|| "changes the function's header".into());
    [clause(&insts, "instruction"), clause(&blocks, "block"), header]
        .into_iter()
        .flatten()
        .collect()
}
