//! LLVM gives no reason for what a pass did, so a step's sentence says what it comes to.

use crate::body::{Edit, Language};
use crate::walk::{Change, Function};

/// To follow the name of the pass.
pub fn summarise(change: &Change) -> String {
    let mut parts = match change {
        Change::Ir(edits) => parts(edits),
        Change::Mir(edits) => parts(edits),
        Change::Whole { old, new } => vec![match (&**old, &**new) {
            (Function::Ir(_), Function::Mir(_)) => "turns the function into machine code".into(),
            (Function::Ir(_), Function::Ir(_)) => {
                "makes the function anew, with other parameters".into()
            }
            _ => "replaces the whole function".into(),
        }],
    };
    match parts.pop() {
        None => "changes only metadata, attributes or the order of uses".into(),
        Some(last) if parts.is_empty() => last,
        Some(last) => format!("{} and {last}", parts.join(", ")),
    }
}

fn parts<L: Language>(edits: &[Edit<L>]) -> Vec<String> {
    let count = |is: fn(&Edit<L>) -> bool| edits.iter().filter(|edit| is(edit)).count();
    let is_move = |pair: &&[Edit<L>]| matches!(pair, [Edit::EraseBlock { id: erased, .. }, Edit::InsertBlock { id, .. }] if erased == id);
    let moved_blocks = edits.windows(2).filter(is_move).count();
    let counts = [
        ("erases", count(|it| matches!(it, Edit::Erase { .. })), "instruction"),
        ("adds", count(|it| matches!(it, Edit::Insert { .. })), "instruction"),
        ("rewrites", count(|it| matches!(it, Edit::Replace { .. })), "instruction"),
        ("moves", count(|it| matches!(it, Edit::Move { .. })), "instruction"),
        ("erases", count(|it| matches!(it, Edit::EraseBlock { .. })) - moved_blocks, "block"),
        ("adds", count(|it| matches!(it, Edit::InsertBlock { .. })) - moved_blocks, "block"),
        ("moves", moved_blocks, "block"),
        ("changes", count(|it| matches!(it, Edit::Relabel { .. })), "label"),
    ];
    let counted = counts.into_iter().filter(|it| it.1 > 0);
    let counted = counted
        .map(|(verb, n, noun)| format!("{verb} {n} {noun}{}", if n == 1 { "" } else { "s" }));
    let header = count(|it| matches!(it, Edit::ReplaceHeader { .. })) > 0;
    counted.chain(header.then(|| "changes the function's header".into())).collect()
}
