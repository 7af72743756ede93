//! LLVM gives no reason for most of what it does, so a step's sentence is read from its edits.
//!
//! Each observer looks for one kind of transformation, and claims the instructions and blocks that
//! it accounts for. They go from the most telling to the least, and the first finding is where the
//! step opens.

mod allocation;
mod control;
mod difference;
mod values;

use difference::Difference;

use crate::body::{BlockId, InstId};
use crate::walk::{Change, Function, Rule, Step};

/// A sentence with more clauses than this is no longer read.
const MOST_CLAUSES: usize = 3;

const OBSERVERS: [fn(&mut Difference) -> Option<Finding>; 14] = [
    values::inlined_calls,
    control::new_loops,
    control::rotated_loops,
    control::removed_loops,
    values::promoted_slots,
    values::moves,
    control::merged_blocks,
    control::folded_branches,
    values::replacements,
    control::other_blocks,
    values::additions,
    values::removals,
    values::rewrites,
    values::header,
];

/// What a step comes to.
pub struct Summary {
    /// To follow the name of the pass.
    pub words: String,
    /// The instruction, or else the block, of the most telling change.
    pub focus: (Option<InstId>, Option<BlockId>),
}

/// One clause, and what it is about.
struct Finding {
    words: String,
    focus: (Option<InstId>, Option<BlockId>),
}

impl Finding {
    fn at_inst(inst: InstId, words: String) -> Option<Finding> {
        Some(Finding { words, focus: (Some(inst), None) })
    }

    fn at_block(block: BlockId, words: String) -> Option<Finding> {
        Some(Finding { words, focus: (None, Some(block)) })
    }
}

impl Summary {
    pub fn into_step(self, actor: &str, rule: Rule, change: Change) -> Step {
        let (subject, block) = self.focus;
        Step { subject, block, ..Step::new(0, rule, format!("{actor} {}.", self.words), change) }
    }
}

/// `after` is the function as `change` leaves it.
pub fn summarise(after: &Function, change: &Change) -> Summary {
    let plainly = |words: &str| Summary { words: words.into(), focus: (None, None) };
    if let Change::Whole { old, new } = change {
        return plainly(match (&**old, &**new) {
            _ if change.is_creation() => "creates the function",
            (Function::Ir(_), Function::Mir(_)) => "turns the function into machine code",
            (Function::Ir(_), Function::Ir(_)) => "makes the function anew, with other parameters",
            _ => "replaces the whole function",
        });
    }
    if let Change::Mir(edits) = change
        && let Some(words) = allocation::describe(edits)
    {
        return plainly(&words);
    }
    let mut before = after.clone();
    before.revert(change);
    let mut difference = Difference::new(&before, after, change);
    let findings = OBSERVERS.iter().filter_map(|observe| observe(&mut difference));
    let findings = Vec::from_iter(findings.take(MOST_CLAUSES));
    let Some(first) = findings.first() else {
        return plainly(if change.insts().iter().any(|&it| after.code().is_debug(it)) {
            "changes only debug records"
        } else {
            "changes only metadata, attributes or the order of uses"
        });
    };
    let mut clauses = Vec::from_iter(findings.iter().map(|it| it.words.clone()));
    match difference.unclaimed() {
        0 => {}
        rest => clauses.push(format!("changes {}", counted(rest, "more line"))),
    }
    Summary { words: clauses.join("; "), focus: first.focus }
}

fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A list in words, such as `a`, `a and b`, or `a, b and 3 more`.
fn listed(names: impl IntoIterator<Item = String>) -> String {
    let mut names = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(names));
    if names.len() > 3 {
        let more = names.split_off(2).len();
        names.push(format!("{more} more"));
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

/// What follows a clause about the first of so many.
fn and_others(all: usize, noun: &str) -> String {
    if all > 1 {
        format!(", and {}", counted(all - 1, &format!("other {noun}")))
    } else {
        String::new()
    }
}
