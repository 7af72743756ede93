//! The lesson that is going on.

use anyhow::{Context, Result, bail, ensure};
use strum::VariantArray;

use super::app::App;
use super::banner::Banner;
use super::commands::{Action, Command, key_of};
use super::key::Key;
use super::panes::Pane;
use crate::engine::{Lesson, Note, Walk};
use crate::export::PageOptions;
use crate::view::{Scene, Target, Text, Tone, notes};
use crate::walk::{Direction, History};

/// The pane that each note of a lesson asks for.
fn panes_of(lesson: &Lesson) -> Result<Vec<Option<Pane>>> {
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
    lesson.check_texts(|text| {
        match notes::commands(text).find(|it| Command::named(it).is_none()) {
            Some(name) => bail!("{{{name}}} is no command; the help screen lists them"),
            None => Ok(()),
        }
    })?;
    panes_of(lesson).map(drop)
}

/// A page has the usual keys, since those who get it have not chosen any.
pub fn page_options() -> PageOptions {
    let keys =
        Command::all().map(|it| (it.name, it.usual_keys.iter().map(Key::to_string).collect()));
    PageOptions { keys: keys.collect(), has_source: true, links: Vec::new() }
}

impl App {
    /// The lesson, if it is about what is on screen.
    pub fn lesson(&self) -> Option<(&Lesson, &Scene)> {
        let session = self.session.as_ref()?;
        let lesson = session.walk().lesson().filter(|it| Some(it.function) == session.function());
        lesson.zip(session.scene())
    }

    /// The note on the place where the reader stands, or else the one that they have got to.
    pub fn note_index(&self) -> Option<usize> {
        let (lesson, scene) = self.lesson()?;
        let (reached, cursor) = (self.note.min(lesson.notes.len() - 1), scene.cursor());
        let is_here = |&it: &usize| {
            cursor.branch() == History::TRUNK && lesson.notes[it].position == cursor.position()
        };
        Some([reached].into_iter().chain(0..lesson.notes.len()).find(is_here).unwrap_or(reached))
    }

    /// Whether the reader stands where the note on screen belongs.
    pub fn is_at_note(&self) -> bool {
        self.lesson().zip(self.note_index()).is_some_and(|((lesson, scene), index)| {
            let cursor = scene.cursor();
            cursor.branch() == History::TRUNK && lesson.notes[index].position == cursor.position()
        })
    }

    /// Stepping onto the next note reads it. Stepping past one does not.
    pub fn follow_reader(&mut self) {
        self.note += usize::from(self.note_index() == Some(self.note + 1));
        self.recall_answers();
        self.options.is_asked = self.is_asked();
    }

    /// Returns whether there is a lesson to turn in.
    pub fn turn_note(&mut self, direction: Direction) -> Result<bool> {
        let session = self.session()?;
        let Some(lesson) = session.walk().lesson() else { return Ok(false) };
        let (function, count) = (lesson.function, lesson.notes.len());
        if session.function() != Some(function) {
            session.open(function);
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

    pub fn lesson_banner(&self, width: usize) -> Option<Banner> {
        let ((lesson, scene), index) = self.lesson().zip(self.note_index())?;
        let lines = |tone, note: &Note| {
            let status = note.question.iter().map(|it| self.question_status(lesson, it));
            let texts = [with_keys(tone, &note.text)].into_iter().chain(status);
            Vec::from_iter(texts.flat_map(|it| it.wrapped(width, 0)))
        };
        let is_here = lesson.notes[index].position == scene.cursor().position();
        let count = Text::new(Tone::Dim, format!("{}/{}  ", index + 1, lesson.notes.len()));
        let (action, words) = match index + 1 == lesson.notes.len() {
            true => (Action::Sample, " other lessons"),
            false => (Action::TurnBookmark(Direction::Forward), " next"),
        };
        Some(Banner {
            title: Text::new(Tone::Accent, &lesson.title),
            caption: count.and(Tone::Key, key_of(action)).and(Tone::Dim, words),
            lines: lines(if is_here { Tone::Plain } else { Tone::Dim }, &lesson.notes[index]),
            // The panes stay still from note to note.
            height: lesson.notes.iter().map(|it| lines(Tone::Plain, it).len()).max()?,
        })
    }
}

/// The text of a note, with the user's keys in it.
pub fn with_keys(tone: Tone, text: &str) -> Text {
    notes::with_keys(tone, text, |name| Some(key_of(Command::named(name)?.action)))
}
