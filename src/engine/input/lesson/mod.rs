//! Lessons: a sample, its passes, and notes on its steps. `docs/teaching.md` describes the file.

mod answers;
mod question;
mod sample;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use toml::Spanned;

use super::diagnostic::locate_range;
use super::{FunctionId, Program, Request, SAMPLES};
use crate::engine::commands::describe;
use crate::engine::session::{self, Breakpoint, Halt};
use crate::engine::{Walk, Watch};
use crate::passes::CLASSIC;
use crate::walk::{Cursor, Direction, FunctionSession, History, Position, Stride};
pub use answers::Answers;
use question::Stretch;
pub use question::{AnswerKind, Question};
use sample::Folder;
pub use sample::set_consent;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    title: Spanned<String>,
    sample: Spanned<String>,
    /// The IR of a sample that is source code, so that no compiler has to run.
    compiled: Option<Spanned<String>>,
    target: Option<Spanned<String>>,
    passes: Option<Spanned<String>>,
    function: Option<Spanned<String>>,
    rules: Option<Spanned<String>>,
    #[serde(default)]
    homework: bool,
    note: Vec<Spanned<WrittenNote>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenNote {
    at: Option<Spanned<String>>,
    pane: Option<Spanned<String>>,
    text: Spanned<String>,
    ask: Option<Spanned<String>>,
    until: Option<Spanned<String>>,
}

/// A lesson as it is written, before its notes have found their steps.
pub struct Script {
    pub name: String,
    source: String,
    file: File,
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
    script: Arc<Script>,
}

/// What a lesson says, or asks, at one position.
pub struct Note {
    pub position: Position,
    /// The step that it is about. A thought between two steps leads to the later one.
    step: usize,
    pub text: String,
    /// The name of the pane to bring into view.
    pub pane: Option<String>,
    pub question: Option<Question>,
}

pub(super) fn is_lesson(path: &Path) -> bool {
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

    fn fault(&self, range: Range<usize>, error: &anyhow::Error) -> anyhow::Error {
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

    /// Finds each note's place, going on from that of the note before.
    pub fn resolve(self: &Arc<Self>, walk: &Walk) -> Result<Lesson> {
        let File { title, function, note, homework, .. } = &self.file;
        let named = function.as_ref().map(|it| {
            walk.functions().find(it.get_ref()).map_err(|error| self.fault(it.span(), &error))
        });
        let first = || walk.selected().first().copied().context("the sample defines no function");
        let function = named
            .unwrap_or_else(|| first().map_err(|it| self.fault(self.file.sample.span(), &it)))?;
        let trunk = session::open(walk, function, &Watch::default()).0.trunk().clone();
        let input = walk.functions().start_of(function, &trunk);
        let mut cursor = Cursor::new(input, History::new(trunk));
        let mut questions = 0;
        let notes = note.iter().map(|note| {
            let WrittenNote { at, text, pane, .. } = note.get_ref();
            if let Some(at) = at {
                advance(walk, &mut cursor, at.get_ref().trim())
                    .map_err(|it| self.fault(at.span(), &it))?;
            }
            let question = self.question(walk, function, &cursor, note.get_ref(), questions + 1)?;
            questions += usize::from(question.is_some());
            let (position, timeline) = (cursor.position(), cursor.timeline());
            let is_thought = position > timeline.at_step(position.steps);
            Ok(Note {
                position,
                step: timeline.steps.len().min(position.steps + usize::from(is_thought)),
                text: Vec::from_iter(text.get_ref().split_whitespace()).join(" "),
                pane: own(pane),
                question,
            })
        });
        let notes: Vec<Note> = notes.collect::<Result<_>>()?;
        ensure!(
            !notes.is_empty(),
            self.fault(title.span(), &anyhow::anyhow!("a lesson needs a note"))
        );
        let (title, is_homework) = (title.get_ref().clone(), *homework);
        Ok(Lesson { title, function, notes, is_homework, script: self.clone() })
    }

    /// What `note` asks of a student who stands `here`.
    fn question(
        &self,
        walk: &Walk,
        function: FunctionId,
        here: &Cursor,
        note: &WrittenNote,
        number: usize,
    ) -> Result<Option<Question>> {
        let mut until = None;
        if let Some(place) = &note.until {
            let fault = |error| self.fault(place.span(), &error);
            ensure!(note.ask.is_some(), fault(anyhow::anyhow!("`until` needs an `ask`")));
            advance(walk, until.insert(here.clone()), place.get_ref().trim()).map_err(fault)?;
        }
        let Some(ask) = &note.ask else { return Ok(None) };
        let candidates =
            &|| session::candidates(walk, function, here.timeline(), here.position().steps);
        let question = Stretch { here, until, candidates }.question(number, ask.get_ref());
        question.map(Some).map_err(|it| self.fault(ask.span(), &it))
    }
}

fn own(entry: &Option<Spanned<String>>) -> Option<String> {
    entry.as_ref().map(|it| it.get_ref().clone())
}

/// Takes the cursor to the next place that `at` describes.
fn advance(walk: &Walk, cursor: &mut Cursor, at: &str) -> Result<()> {
    let (from, steps) = (cursor.position(), cursor.timeline().steps.len());
    let none = || {
        format!(
            "nothing after step {} is `{at}`; `passwalk trace --moves` lists what happens",
            from.steps
        )
    };
    match at.split_once(' ').unwrap_or((at, "")) {
        ("end", "") => cursor.go_to(Position { steps, moves: cursor.timeline().moves.len() }),
        ("step", number) => {
            let number = number.parse().ok().context("`step` needs a number after it")?;
            let is_ahead = number <= steps && cursor.timeline().at_step(number) >= from;
            ensure!(is_ahead, none());
            cursor.go_to_step(number);
        }
        ("move", words) if !words.is_empty() => loop {
            let before = cursor.position().moves;
            ensure!(cursor.go(Stride::Move, Direction::Forward), none());
            let moves = &cursor.timeline().moves[before..cursor.position().moves];
            let mut told = moves.iter().map(|it| describe(cursor.function().code(), it).words());
            if told.any(|it| it.contains(words)) {
                break;
            }
        },
        _ => {
            let breakpoint: Breakpoint =
                at.parse().context("give `step N`, `move TEXT`, `end` or a breakpoint")?;
            match session::next_halt(walk, cursor, Direction::Forward, &[&breakpoint], |_| None) {
                Halt::Hit(position, _) => cursor.go_to(position),
                Halt::Undecided => {
                    bail!("a verdict depends on the solver at hand, so name the step's rule")
                }
                Halt::Nowhere => bail!(none()),
            }
        }
    }
    Ok(())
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
