//! The lesson or the quiz that is going on, and the banner that shows it.

use anyhow::{Context, Result, bail, ensure};
use ratatui::layout::{Margin, Rect};
use strum::VariantArray;

use super::app::App;
use super::canvas::Canvas;
use super::commands::{Action, Command, key_of};
use super::panes::Pane;
use crate::engine::{FunctionId, Lesson, Walk};
use crate::view::prediction::{self, Answer};
use crate::view::{Scene, Target, Text, Tone};
use crate::walk::{Direction, Dossier, History, Spot};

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
            .with_context(|| format!("there is no pane `{name}`. The panes are: {}", all()))
    })
}

/// The engine knows no panes or keys, so it cannot find these mistakes in a lesson.
pub fn check_lesson(walk: &Walk) -> Result<()> {
    let Some(lesson) = walk.lesson() else { return Ok(()) };
    let is_unknown = |it: &&str| command_in(it).is_some_and(|name| Command::named(name).is_none());
    lesson.check_texts(|text| match text.split('`').skip(1).step_by(2).find(is_unknown) {
        Some(word) => bail!("{word} is no command; the help screen lists them"),
        None => Ok(()),
    })?;
    panes_of(lesson).map(drop)
}

/// Writes a lesson's notes on their steps, for a file that has no lesson around it.
pub fn add_lesson_notes(walk: &Walk, dossiers: &mut [(FunctionId, Dossier)]) {
    let Some(lesson) = walk.lesson() else { return };
    for (_, dossier) in dossiers.iter_mut().filter(|it| it.0 == lesson.function) {
        lesson.annotate(dossier, |text| with_keys(Tone::Plain, text).as_str().to_owned());
    }
}

impl App {
    /// The lesson, if it is about what is on screen.
    fn lesson(&self) -> Option<(&Lesson, &Scene)> {
        let walker = self.walker.as_ref()?;
        let lesson = walker.walk().lesson().filter(|it| Some(it.function) == walker.function());
        lesson.zip(walker.scene())
    }

    /// The note on the place where the reader stands, or else the one that they have got to.
    fn note_index(&self) -> Option<usize> {
        let (lesson, scene) = self.lesson()?;
        let (reached, cursor) = (self.note.min(lesson.notes.len() - 1), scene.cursor());
        let is_here = |&it: &usize| {
            cursor.branch() == History::TRUNK && lesson.notes[it].position == cursor.position()
        };
        Some([reached].into_iter().chain(0..lesson.notes.len()).find(is_here).unwrap_or(reached))
    }

    /// Stepping onto the next note reads it. Stepping past one does not.
    pub fn follow_reader(&mut self) {
        self.note += usize::from(self.note_index() == Some(self.note + 1));
    }

    /// Returns whether there is a lesson to turn in.
    pub fn turn_note(&mut self, direction: Direction) -> Result<bool> {
        let walker = self.walker()?;
        let Some(lesson) = walker.walk().lesson() else { return Ok(false) };
        let (function, count) = (lesson.function, lesson.notes.len());
        if walker.function() != Some(function) {
            walker.open(function);
            return self.show_note(self.note).map(|()| true);
        }
        let next = direction.onward(Some(self.note), count).next();
        let others = key_of(Action::Sample);
        ensure!(
            next.is_some() || direction == Direction::Backward,
            "the lesson ends here; {others} opens another"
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

/// The name in `{step}`.
fn command_in(word: &str) -> Option<&str> {
    let name = word.strip_prefix('{')?.strip_suffix('}')?;
    name.starts_with(|it: char| it.is_ascii_lowercase())
        .then_some(name)
        .filter(|it| !it.contains([' ', ',']))
}

/// What stands between backquotes is marked, and there `{step}` is the key of that command.
fn with_keys(tone: Tone, text: &str) -> Text {
    text.split('`').enumerate().fold(Text::default(), |text, (index, part)| {
        match (index % 2, command_in(part).and_then(Command::named)) {
            (0, _) => text.and(tone, part),
            (_, Some(command)) => text.and(Tone::Key, key_of(command.action)),
            (_, None) => text.and(Tone::Key, part),
        }
    })
}
