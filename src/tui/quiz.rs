//! Predict mode, in which the user guesses what each step changes.

use anyhow::{Context, Result, ensure};

use super::app::App;
use super::banner::Banner;
use super::commands::{Action, key_of};
use super::lesson::with_keys;
use super::panes::Pane;
use crate::engine::session::candidates;
use crate::view::prediction::{Guess, Prediction};
use crate::view::{Target, Text, Tone};
use crate::walk::{Direction, Spot, Stride};

pub const LINE_IS_GONE: &str = "that line is gone already; pick one that is still there";
const NO_NEXT_STEP: &str = "there is no next step";

/// The score of predict mode.
#[derive(Default)]
pub struct Quiz {
    right: usize,
    asked: usize,
    /// The answer to the last guess, and the step that it was about.
    answer: Option<(Spot, Text)>,
}

impl App {
    pub fn toggle_quiz(&mut self) -> Result<()> {
        let scene = self.scene()?;
        scene.filter_by(None);
        let still_there =
            scene.listing().rows[..=scene.selected()].iter().rposition(|it| !it.status.is_gone());
        scene.go_to(Target::Row(still_there.unwrap_or(0)));
        self.options.quiz = if self.options.quiz.is_none() { Some(Quiz::default()) } else { None };
        self.arrangement.show(Pane::Diff);
        Ok(())
    }

    /// Takes the selection as the guess, and then takes the step.
    pub fn guess(&mut self) -> Result<()> {
        let (function, walk) = (self.function()?, self.session()?.walk().clone());
        let scene = self.scene()?;
        let (picked, steps) = (scene.selected_row(), scene.cursor().position().steps);
        ensure!(!picked.status.is_gone(), LINE_IS_GONE);
        ensure!(scene.go(Stride::Step, Direction::Forward), NO_NEXT_STEP);
        let candidates = candidates(&walk, function, scene.cursor().timeline(), steps);
        let prediction = Prediction::new(scene, &candidates).context(NO_NEXT_STEP)?;
        let guess = prediction.mark(picked.subject);
        let answer = prediction.headline(guess).and(Tone::Plain, prediction.remark(picked));
        let spot = scene.cursor().spot();
        if let Some(quiz) = &mut self.options.quiz {
            quiz.right += usize::from(guess != Guess::Wrong);
            quiz.asked += 1;
            quiz.answer = Some((spot, answer));
        }
        Ok(())
    }

    pub fn quiz_banner(&self, width: usize) -> Option<Banner> {
        let (quiz, cursor) =
            (self.options.quiz.as_ref()?, self.session.as_ref()?.scene()?.cursor());
        let next = cursor.timeline().steps.get(cursor.position().steps);
        let question = match next.map(|it| cursor.timeline().runs[it.run].pass) {
            Some(pass) => format!(
                "What will {pass} change next? Select its line or block with `{{down}}` `{{up}}`, then `{{definition}}`."
            ),
            None => "That was the last step. `{start}` starts again.".into(),
        };
        let answer = quiz.answer.as_ref().filter(|it| it.0 == cursor.spot());
        let answer =
            answer.map(|it| it.1.clipped((2 * width).saturating_sub(16)).wrapped(width, 2));
        let mut lines = answer.unwrap_or_default();
        lines.extend(with_keys(Tone::Title, &question).wrapped(width, 0));
        let score = Text::new(Tone::Dim, format!("{} of {} right  ", quiz.right, quiz.asked));
        let caption = score.and(Tone::Key, key_of(Action::Predict)).and(Tone::Dim, " stops");
        Some(Banner {
            title: Text::new(Tone::Accent, "Predict"),
            caption,
            height: lines.len().max(3),
            lines,
        })
    }
}
