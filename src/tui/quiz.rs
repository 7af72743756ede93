//! Predict mode, in which the user guesses what each step changes.

use anyhow::{Context, Result, ensure};

use super::app::App;
use super::banner::Banner;
use super::commands::{Action, key_of};
use super::lesson::with_keys;
use super::panes::Pane;
use crate::view::prediction::{self, Answer};
use crate::view::{Target, Text, Tone};
use crate::walk::Spot;

/// The score of predict mode.
#[derive(Default)]
pub struct Quiz {
    right: usize,
    asked: usize,
    /// To the last guess, and the step that it was about.
    answer: Option<(Spot, Answer)>,
}

impl App {
    pub fn toggle_quiz(&mut self) -> Result<()> {
        let scene = self.scene()?;
        scene.keep_to(None);
        let still_there =
            scene.listing().rows[..=scene.selected()].iter().rposition(|it| !it.status.is_gone());
        scene.go_to(Target::Row(still_there.unwrap_or(0)));
        self.options.quiz = self.options.quiz.is_none().then(Quiz::default);
        self.arrangement.show(Pane::Diff);
        Ok(())
    }

    pub fn guess(&mut self) -> Result<()> {
        let scene = self.scene()?;
        ensure!(
            !scene.selected_row().status.is_gone(),
            "that line is gone already; pick one that is still there"
        );
        let answer = prediction::guess(scene).context("there is no next step")?;
        let spot = scene.cursor().spot();
        if let Some(quiz) = &mut self.options.quiz {
            (quiz.right, quiz.asked) = (quiz.right + usize::from(answer.is_right), quiz.asked + 1);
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
            answer.map(|it| it.1.text.clipped((2 * width).saturating_sub(16)).wrapped(width, 2));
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
