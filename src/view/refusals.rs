//! Why a pass left a value out of what it did to an instruction, read from the pass's own moves.

use super::{Text, Tone, negate};
use crate::body::{InstId, Var};
use crate::walk::{Item, MoveKind, Timeline};

/// The refusals that concern an operand of `inst`, or `inst` as an operand. Those of the
/// `selected` value come first. Each is followed by the test that failed.
pub fn rows(timeline: &Timeline, inst: InstId, selected: Option<Var>) -> Vec<[Text; 2]> {
    let mut found = Vec::new();
    for run in &timeline.runs {
        let (mut visited, mut failed) = (None, "");
        for it in &timeline.moves[run.moves.clone()] {
            match (it.kind, it.item) {
                (MoveKind::Visit(_), item) => (visited, failed) = (item, ""),
                (MoveKind::Failed, _) => failed = &it.text,
                (MoveKind::Refused, Some(Item::Var(var)))
                    if visited == Some(inst.into()) || var == Var::Result(inst) =>
                {
                    let refusal =
                        Text::new(Tone::Title, run.pass).and(Tone::Plain, format!(": {}", it.text));
                    let test = Text::new(Tone::Bad, "  ✗ ").and(
                        Tone::Plain,
                        if failed.is_empty() { String::new() } else { negate(failed) },
                    );
                    found.push((Some(var) != selected, [refusal, test]));
                }
                _ => {}
            }
        }
    }
    found.sort_by_key(|it| it.0);
    found.into_iter().map(|it| it.1).collect()
}
