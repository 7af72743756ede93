//! Marking a student's guess at what the next step changes.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::listing::{Row, Subject};
use super::{Scene, Text, Tone, why};
use crate::walk::{Item, MoveKind, Step, line_name, origin};

/// The outcome of a guess.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
pub enum Guess {
    /// It is the step that the pass made.
    Next,
    /// It is another step that the pass could rightly have made.
    Possible,
    Wrong,
}

/// The right answers to a guess at the step that a scene shows.
pub struct Prediction<'a> {
    scene: &'a Scene,
    step: &'a Step,
    lines: IndexSet<Item>,
    candidates: FxHashMap<Item, &'a Step>,
}

impl<'a> Prediction<'a> {
    /// `candidates` are the steps that the pass could have made in the place of this one.
    pub fn new(scene: &'a Scene, candidates: &'a [Step]) -> Option<Self> {
        let (step, sides) = (scene.shown_step()?, scene.sides());
        let about =
            |it: &'a Step| it.subjects(sides.before).into_iter().map(move |line| (line, it));
        let candidates = candidates.iter().rev().flat_map(about).collect();
        Some(Prediction { scene, step, lines: step.lines(sides.before, sides.after), candidates })
    }

    /// Whether the step changes every line.
    pub fn is_whole(&self) -> bool {
        self.step.change.is_whole()
    }

    /// `picked` is a line of the code before the step.
    pub fn mark(&self, picked: Subject) -> Guess {
        match item_of(picked) {
            _ if self.is_whole() => Guess::Next,
            None if self.step.change.replaces_header() => Guess::Next,
            Some(line) if self.lines.contains(&line) => Guess::Next,
            Some(line) if self.candidates.contains_key(&line) => Guess::Possible,
            _ => Guess::Wrong,
        }
    }

    /// The headline for any guess with this outcome.
    pub fn headline(&self, guess: Guess) -> Text {
        let actual = match self.lines.first() {
            Some(&line) if self.step.block.is_some() => {
                format!("the block {}", line_name(self.scene.sides().before, line))
            }
            Some(&line) => line_name(self.scene.sides().before, line),
            None => "something else".into(),
        };
        match guess {
            Guess::Next => Text::new(Tone::Good, "✓ Right. ").and(Tone::Plain, &self.step.why),
            Guess::Possible => Text::new(Tone::Good, "✓ Right, ")
                .and(Tone::Plain, format!("though the pass took {actual} first. ")),
            Guess::Wrong => {
                Text::new(Tone::Bad, "✗ No: ").and(Tone::Plain, format!("it was {actual}. "))
            }
        }
    }

    /// What to add about the pick itself.
    pub fn remark(&self, picked: Row) -> String {
        let candidate = item_of(picked.subject).and_then(|it| self.candidates.get(&it));
        match (self.mark(picked.subject), candidate) {
            (Guess::Next, _) => String::new(),
            (_, Some(candidate)) => candidate.why.clone(),
            (_, None) => self.obstacle(picked).unwrap_or_default(),
        }
    }

    /// Why the pick is not next.
    fn obstacle(&self, picked: Row) -> Option<String> {
        let (cursor, timeline) = (self.scene.cursor(), self.scene.cursor().timeline());
        let steps = cursor.position().steps;
        let (item, later) = match picked.subject {
            _ if self.step.block.is_some() => {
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
        let since = &timeline.moves[timeline.at_step(steps - 1).moves..self.step.moves_before];
        let thoughts = since.chunk_by(|_, next| !is_visit(next.kind));
        let mut about =
            thoughts.filter(|it| is_visit(it[0].kind) && it[0].item == Some(item)).flatten();
        let failed = about.rfind(|it| matches!(it.kind, MoveKind::Failed | MoveKind::Refused));
        Some(match (failed, later) {
            (Some(test), _) => format!(
                "The pass tried yours first: {}",
                why::Row::Move(test).text(self.scene.code()).as_str()
            ),
            (None, Some(step)) => format!("Yours has its turn at step {step}."),
            (None, None) => "No later step changes yours.".into(),
        })
    }
}

/// The header is never on a worklist, so no move is about it.
pub fn item_of(subject: Subject) -> Option<Item> {
    match subject {
        Subject::Inst(inst) => Some(Item::Inst(inst)),
        Subject::Label(block) => Some(Item::Block(block)),
        Subject::Header => None,
    }
}
