//! Marking a student's guess at what the next step changes.

use super::listing::{Row, Status, Subject};
use super::{Scene, Text, Tone, why};
use crate::walk::{Direction, Item, MoveKind, Stride, origin};

pub struct Answer {
    pub is_right: bool,
    pub text: Text,
}

/// Takes the selection as the guess, and then takes the step. `None` where there is no next step.
pub fn guess(scene: &mut Scene) -> Option<Answer> {
    let (picked, from) = (scene.selected_row(), scene.cursor().position());
    scene.go(Stride::Step, Direction::Forward).then_some(())?;
    let (step, listing) = (scene.shown_step()?, scene.listing());
    let is_changed =
        |subject| listing.rows.iter().any(|it| it.subject == subject && it.status != Status::Same);
    let is_right = match picked.subject {
        Subject::Label(block) => listing.touched.contains(&block),
        Subject::Inst(inst) if step.subject == Some(inst) => true,
        // A step that is about a whole block is about each of its lines.
        Subject::Inst(_) if step.block.is_some() => picked.block == step.block,
        subject => is_changed(subject),
    };
    let text = match is_right {
        true => Text::new(Tone::Good, "✓ Right. ").and(Tone::Plain, &step.why),
        false => Text::new(Tone::Bad, "✗ No: ")
            .and(Tone::Plain, format!("it was {}. ", actual(scene)))
            .and(Tone::Plain, event(scene, picked, from.moves).unwrap_or_default()),
    };
    Some(Answer { is_right, text })
}

/// What the step has selected, in a word.
fn actual(scene: &Scene) -> String {
    let (code, row) = (scene.selected_code(), scene.selected_row());
    let block = row.block.map(|it| code.block_name(it)).unwrap_or_default();
    match row.subject {
        Subject::Inst(inst) => match code.defs(inst).first() {
            Some(&var) => format!("{} in {block}", code.var_name(var)),
            None => {
                let text = code.inst_text(inst);
                format!("the {} in {block}", text.split_whitespace().next().unwrap_or_default())
            }
        },
        Subject::Label(_) => format!("the block {block}"),
        Subject::Header => "the header".into(),
    }
}

/// Why the pick is not next. `moves` had been made when it was picked.
fn event(scene: &Scene, picked: Row, moves: usize) -> Option<String> {
    let (cursor, timeline) = (scene.cursor(), scene.cursor().timeline());
    let steps = cursor.position().steps;
    let (item, later) = match picked.subject {
        _ if scene.shown_step()?.block.is_some() => {
            let next = timeline.steps[steps..].iter().position(|it| it.block == picked.block);
            (Item::Block(picked.block?), next.map(|it| steps + it + 1))
        }
        Subject::Inst(inst) => {
            let events = origin(timeline, cursor.function(), steps, inst);
            (Item::Inst(inst), events.iter().map(|it| it.step).find(|&it| it > steps))
        }
        Subject::Label(_) | Subject::Header => return Some("It changes nothing there.".into()),
    };
    let is_visit = |kind| matches!(kind, MoveKind::Visit(_));
    let thoughts =
        timeline.moves[moves..cursor.position().moves].chunk_by(|_, next| !is_visit(next.kind));
    let mut about =
        thoughts.filter(|it| is_visit(it[0].kind) && it[0].item == Some(item)).flatten();
    let failed = about.rfind(|it| matches!(it.kind, MoveKind::Failed | MoveKind::Refused));
    Some(match (failed, later) {
        (Some(test), _) => format!(
            "The pass tried yours first: {}",
            why::Row::Move(test).text(scene.code()).as_str()
        ),
        (None, Some(step)) => format!("Yours has its turn at step {step}."),
        (None, None) => "No later step changes yours.".into(),
    })
}
