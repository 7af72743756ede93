//! Lessons: a sample, its passes, and notes on its steps. `docs/teaching.md` describes the file.

mod answers;
mod question;
mod sample;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::Spanned;

use super::diagnostic::locate_range;
use super::{FunctionId, Program, Request, SAMPLES};
use crate::passes::CLASSIC;
use crate::walk::{FunctionSession, History, Position};
pub use answers::Answers;
pub use question::{AnswerKind, Question, Stretch};
use sample::Folder;
pub use sample::set_consent;

/// The entries of a lesson file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub title: Spanned<String>,
    pub sample: Spanned<String>,
    /// The IR of a sample that is source code, so that no compiler has to run.
    pub compiled: Option<Spanned<String>>,
    pub target: Option<Spanned<String>>,
    pub passes: Option<Spanned<String>>,
    pub function: Option<Spanned<String>>,
    pub rules: Option<Spanned<String>>,
    #[serde(default)]
    pub homework: bool,
    pub note: Vec<Spanned<WrittenNote>>,
}

/// The entries of one `[[note]]` in a lesson file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenNote {
    pub at: Option<Spanned<String>>,
    pub pane: Option<Spanned<String>>,
    pub text: Spanned<String>,
    pub ask: Option<Spanned<String>>,
    pub until: Option<Spanned<String>>,
}

/// A lesson as it is written, before its notes have found their steps.
pub struct Script {
    pub name: String,
    source: String,
    pub(in crate::engine) file: File,
    /// A built-in lesson has none.
    folder: Option<Folder>,
}

/// A lesson whose notes have been tied to positions in its walk.
pub struct Lesson {
    pub title: String,
    pub function: FunctionId,
    /// The notes, of which there is at least one, in the order of their positions.
    pub notes: Vec<Note>,
    /// Whether answers go unmarked until they are graded.
    pub is_homework: bool,
    pub(in crate::engine) script: Arc<Script>,
}

/// What a lesson says, or asks, at one position.
pub struct Note {
    pub position: Position,
    /// The step that it is about. A thought between two steps leads to the later one.
    pub(in crate::engine) step: usize,
    pub text: String,
    /// The name of the pane to bring into view.
    pub pane: Option<String>,
    pub question: Option<Question>,
}

pub fn is_lesson(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("lesson") || it.eq_ignore_ascii_case("toml"))
}

impl Script {
    pub fn parse(name: &str, source: String) -> Result<Script> {
        let file = toml::from_str(&source).map_err(|it| {
            locate_range(it.span().unwrap_or_default(), it.message(), name, &source)
        })?;
        Ok(Script { name: name.to_owned(), source, file, folder: None })
    }

    /// Reads the sample, which lies in `folder` or is built in.
    pub fn load(mut self, folder: Option<&Path>, request: &Request) -> Result<Program> {
        self.folder = folder.map(Folder::new).transpose()?;
        let sample = self.file.sample.get_ref();
        let built_in = SAMPLES.iter().find(|it| it.name == sample);
        // The user's own compiler or flags would make other IR than the teacher's.
        let asks_to_compile = request.cc.is_some() || request.cflags.is_some();
        let compiled = if !asks_to_compile { self.file.compiled.as_ref() } else { None };
        let program = match (&self.folder, compiled) {
            (Some(folder), Some(compiled)) => folder.open_compiled(compiled.get_ref(), sample),
            (Some(folder), None) if folder.has(sample) || built_in.is_none() => {
                folder.open(sample, request)
            }
            _ => built_in.context("no such sample").and_then(|it| Program::parse(it.name, it.text)),
        };
        let entry = compiled.unwrap_or(&self.file.sample);
        let mut program = program.map_err(|it| self.fault(entry.span(), &it))?;
        program.lesson = Some(Arc::new(self));
        Ok(program)
    }

    /// Whether `request` asks for the steps that the notes are about.
    pub fn fits(&self, request: &Request) -> bool {
        let agrees = |asked: &Option<String>, written| asked.is_none() || *asked == own(written);
        let is_default =
            self.file.passes.is_none() && request.passes.as_deref() == Some(CLASSIC.name);
        agrees(&request.target, &self.file.target)
            && (is_default || agrees(&request.passes, &self.file.passes))
            && request.skip.is_empty()
            && request.run_line.is_none()
            && [&request.opt, &request.llc, &request.rules].iter().all(|it| it.is_none())
    }

    /// `request`, which fits, with the lesson's target and passes.
    pub fn complete(&self, request: &Request) -> Request {
        Request {
            target: own(&self.file.target),
            passes: own(&self.file.passes),
            ..request.clone()
        }
    }

    /// The text of a source file that the sample's debug information names.
    pub fn source_text(&self, file: &str) -> Result<String> {
        let folder = self.folder.as_ref().context("a built-in lesson has no source files")?;
        folder.source_text(file.as_ref(), self.file.sample.get_ref().as_ref())
    }

    pub fn rules(&self) -> Option<String> {
        own(&self.file.rules)
    }

    pub fn fault(&self, range: Range<usize>, error: &anyhow::Error) -> anyhow::Error {
        locate_range(range, &format!("{error:#}"), &self.name, &self.source)
    }

    /// Puts an error in making the walk at the entry that is likeliest to be its cause.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        let File { title, target, passes, rules, .. } = &self.file;
        let is_named = |it: &&Spanned<String>| {
            error.to_string().contains(&format!("target `{}`", it.get_ref()))
        };
        let broken = rules.as_ref().filter(|it| super::rules::parse("", it.get_ref()).is_err());
        let entry = target.as_ref().filter(is_named).or(broken).or(passes.as_ref());
        self.fault(entry.unwrap_or(title).span(), &error)
    }
}

/// The text of an entry, without its place in the file.
pub fn own(entry: &Option<Spanned<String>>) -> Option<String> {
    entry.as_ref().map(|it| it.get_ref().clone())
}

impl Lesson {
    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.notes.iter().filter_map(|it| it.question.as_ref())
    }

    /// The name of its file, without the folder and the extension.
    pub fn stem(&self) -> String {
        Path::new(&self.script.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The name of the file that a student's answers go to.
    pub fn answers_file(&self) -> String {
        format!("{}.{}", self.stem(), Answers::EXTENSION)
    }

    /// The pane that each note brings into view, as `parse` reads its name.
    pub fn panes<T>(&self, parse: impl Fn(&str) -> Result<T>) -> Result<Vec<Option<T>>> {
        let read = |it: &Spanned<String>| {
            parse(it.get_ref()).map_err(|error| self.script.fault(it.span(), &error))
        };
        self.script
            .file
            .note
            .iter()
            .map(|it| it.get_ref().pane.as_ref().map(read).transpose())
            .collect()
    }

    /// Fails at the first note whose text `check` refuses.
    pub fn check_texts(&self, check: impl Fn(&str) -> Result<()>) -> Result<()> {
        let mut texts = self.script.file.note.iter().map(|it| &it.get_ref().text);
        texts.try_for_each(|it| {
            check(it.get_ref()).map_err(|error| self.script.fault(it.span(), &error))
        })
    }

    /// Writes the notes on their steps, as `spell` words them.
    pub fn annotate(&self, function_session: &mut FunctionSession, spell: impl Fn(&str) -> String) {
        for Note { step, text, .. } in &self.notes {
            let note = function_session.bookmarks.entry((History::TRUNK, *step)).or_default();
            let text = spell(text);
            if !note.contains(&text) {
                *note = format!("{note} {text}").trim_start().to_owned();
            }
        }
    }
}
