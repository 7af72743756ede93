//! Why not: the rules that come closest to applying to an instruction, and what stops each.

use std::cmp::Reverse;

use super::{Matcher, Miss, Rewrite, RuleSet};
use crate::body::InstId;
use crate::ir::{Function, Module};
use crate::passes::fold::Folder;
use crate::walk::{Detail, Recorder, Rule};

const MAX_LISTED: usize = 12;

/// A rule that nearly applies, and what stops it.
#[derive(Clone, Debug)]
pub struct NearMiss {
    pub rule: Rule,
    /// The rule as written.
    pub text: String,
    /// The part that failed, such as "%t has 2 uses", or else that the rule would fire.
    pub failure: String,
}

/// How far a rule got, from the least far.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    /// This number of the pattern's parts matched.
    Shape(u32),
    /// The whole pattern matched, but a condition failed. These count the pattern's parts, and the
    /// conditions that were left.
    Conditions(u32, Reverse<usize>),
    Matched,
    Fires,
}

impl RuleSet {
    /// The closest first, and among equals in the order that they are tried.
    pub fn why_not(&self, module: &Module, function: &Function, inst: InstId) -> Vec<NearMiss> {
        if function.block_of(inst).is_none() {
            return Vec::new();
        }
        let cx = Recorder::new(function.clone(), Detail::Rules, &[]);
        Matcher::alone(&cx, module, |matcher| {
            let rules =
                matcher.opcode(&function[inst]).into_iter().flat_map(|it| self.rooted_at(it));
            let mut tried: Vec<_> = rules.map(|it| attempt(matcher, module, it, inst)).collect();
            tried.sort_by(|a, b| b.0.cmp(&a.0));
            tried.into_iter().take(MAX_LISTED).map(|(_, miss)| miss).collect()
        })
    }
}

fn attempt(
    matcher: Matcher,
    module: &Module,
    rewrite: &Rewrite,
    inst: InstId,
) -> (Progress, NearMiss) {
    let mut found = matcher.lay(rewrite, inst);
    let (progress, failure) = match found.search() {
        Err(miss @ Miss::Shape { parts, .. }) => {
            (Progress::Shape(parts), found.explain(miss).to_string())
        }
        Err(miss @ Miss::Condition(index)) => {
            let left = Reverse(rewrite.conditions.len() - index);
            (Progress::Conditions(found.parts, left), found.explain(miss).to_string())
        }
        Ok(()) => match found.plan(module, Folder::new(module, matcher.function())) {
            None => (Progress::Matched, "its result cannot be built at these types".into()),
            Some(_) => (Progress::Fires, format!("would fire: {}", found.sentence())),
        },
    };
    (progress, NearMiss { rule: rewrite.rule, text: rewrite.text.clone(), failure })
}
