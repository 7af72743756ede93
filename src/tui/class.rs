//! The lesson or the quiz that is going on, and the banner that shows it.

use anyhow::{Context, Result, ensure};
use ratatui::layout::{Margin, Rect};
use strum::VariantArray;

use super::app::App;
use super::canvas::Canvas;
use super::commands::{Action, key_of};
use super::panes::Pane;
use crate::engine::{Lesson, Walk};
use crate::view::prediction::{self, Answer};
use crate::view::{Scene, Target, Text, Tone};
use crate::walk::{Direction, History, Spot};

/// The banner never takes more of the screen than this share.
const BANNER_SHARE: u16 = 3;

/// The score of predict mode.
#[derive(Default)]
pub struct Quiz {
    right: usize,
    asked: usize,
    /// To the last guess, and the step that it was about.
    answer: Option<(Spot, Answer)>,
}

/// The pane that each note of a lesson asks for.
pub fn panes_of(lesson: &Lesson) -> Result<Vec<Option<Pane>>> {
    lesson.panes(|name| {
        let names = || Pane::VARIANTS.iter().map(|&it| (it, Action::Show(it).name()));
        let all = || Vec::from_iter(names().map(|it| it.1)).join(", ");
        names()
            .find(|it| it.1 == name)
            .map(|it| it.0)
            .with_context(|| format!("the panes are: {}", all()))
    })
}

/// The engine knows no panes, so it cannot find this mistake in a lesson.
pub fn check_lesson(walk: &Walk) -> Result<()> {
    walk.lesson().map(panes_of).transpose().map(drop)
}

impl App {
    /// The lesson, if it is about what is on screen.
    fn lesson(&self) -> Option<(&Lesson, &Scene)> {
        let walker = self.walker.as_ref()?;
        let lesson = walker.walk().lesson().filter(|it| Some(it.function) == walker.function());
        lesson.zip(walker.scene())
    }

    /// The note that the reader turned to, or if they have walked on, the last that they passed.
    fn note_index(&self) -> Option<usize> {
        let (lesson, scene) = self.lesson()?;
        let turned_to = self.note.min(lesson.notes.len() - 1);
        let passed = lesson.notes.iter().rfind(|it| it.position <= scene.cursor().position());
        let first_there =
            lesson.notes.iter().position(|it| Some(it.position) == passed.map(|it| it.position));
        let is_off_trunk = scene.cursor().branch() != History::TRUNK;
        let index = first_there.filter(|&it| {
            !is_off_trunk && lesson.notes[it].position != lesson.notes[turned_to].position
        });
        Some(index.unwrap_or(turned_to))
    }

    /// Returns whether there is a lesson to turn in.
    pub fn turn_note(&mut self, direction: Direction) -> Result<bool> {
        let Some(((lesson, scene), index)) = self.lesson().zip(self.note_index()) else {
            return Ok(false);
        };
        let is_ahead = lesson.notes[index].position > scene.cursor().position()
            && scene.cursor().branch() == History::TRUNK;
        let next = match direction {
            Direction::Forward if is_ahead => Some(index),
            _ => direction.onward(Some(index), lesson.notes.len()).next(),
        };
        ensure!(
            next.is_some() || direction == Direction::Backward,
            "the lesson ends here; {} opens another",
            key_of(Action::Sample)
        );
        self.show_note(next.unwrap_or(0)).map(|()| true)
    }

    pub fn show_note(&mut self, index: usize) -> Result<()> {
        let Some((lesson, _)) = self.lesson() else { return Ok(()) };
        let index = index.min(lesson.notes.len() - 1);
        let (position, pane) = (lesson.notes[index].position, panes_of(lesson)?[index]);
        (self.note, self.options.quiz) = (index, None);
        let scene = self.scene()?;
        scene.go_to(Target::Spot((History::TRUNK, position.steps)));
        scene.go_to(Target::Position(position));
        if let Some(pane) = pane {
            // The keys that a note speaks of are for the code.
            self.arrangement.show(pane);
            self.arrangement.show(Pane::Diff);
        }
        Ok(())
    }

    pub fn toggle_quiz(&mut self) -> Result<()> {
        self.scene()?.keep_to(None);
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

    /// Draws the banner at the top of `body`, if there is one. Returns the room that is left.
    pub fn draw_banner(&self, canvas: &mut Canvas, body: Rect) -> Rect {
        let width = usize::from(body.width.saturating_sub(2));
        let Some(Banner { title, caption, lines, height }) =
            self.quiz_banner(width).or_else(|| self.lesson_banner(width))
        else {
            return body;
        };
        let height = (height as u16 + 1).min(body.height / BANNER_SHARE);
        let area = Rect { height, ..body };
        canvas.text(area, &Text::new(Tone::Accent, "─".repeat(area.width.into())));
        canvas.title(area, title, caption);
        let rows = area.inner(Margin::new(1, 0)).rows().skip(1);
        rows.zip(&lines).for_each(|(row, line)| canvas.text(row, line));
        Rect { y: body.y + height, height: body.height - height, ..body }
    }

    fn lesson_banner(&self, width: usize) -> Option<Banner> {
        let ((lesson, scene), index) = self.lesson().zip(self.note_index())?;
        let wrap = |tone, text: &str| with_keys(tone, text).wrapped(width, 0);
        let is_here = lesson.notes[index].position == scene.cursor().position();
        let count = Text::new(Tone::Dim, format!("{}/{}  ", index + 1, lesson.notes.len()));
        let (action, words) = match index + 1 == lesson.notes.len() {
            true => (Action::Sample, " other lessons"),
            false => (Action::TurnBookmark(Direction::Forward), " next"),
        };
        Some(Banner {
            title: Text::new(Tone::Accent, &lesson.title),
            caption: count.and(Tone::Key, key_of(action)).and(Tone::Dim, words),
            lines: wrap(if is_here { Tone::Plain } else { Tone::Dim }, &lesson.notes[index].text),
            // The panes stay still from note to note.
            height: lesson.notes.iter().map(|it| wrap(Tone::Plain, &it.text).len()).max()?,
        })
    }

    fn quiz_banner(&self, width: usize) -> Option<Banner> {
        let (quiz, cursor) = (self.options.quiz.as_ref()?, self.walker.as_ref()?.scene()?.cursor());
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

struct Banner {
    title: Text,
    caption: Text,
    lines: Vec<Text>,
    height: usize,
}

/// What stands between backquotes is marked, and there `{step}` is the key of that command.
fn with_keys(tone: Tone, text: &str) -> Text {
    text.split('`').enumerate().fold(Text::default(), |text, (index, part)| match index % 2 {
        0 => text.and(tone, part),
        _ => text.and(Tone::Key, super::commands::spell_key(part)),
    })
}
