//! A lesson's notes and questions, each at the frame of its own position.

use serde::Serialize;

use super::PageOptions;
use super::branch::Branch;
use super::pool::{Id, Pool};
use crate::engine::{self, AnswerKind};
use crate::view::listing::Subject;
use crate::view::{Tone, notes};
use crate::walk::Item;

/// A lesson, as the page's script reads it.
#[derive(Serialize)]
pub struct Lesson<'a> {
    title: &'a str,
    answers_file: String,
    notes: Vec<Note<'a>>,
}

#[derive(Serialize)]
struct Note<'a> {
    frame: usize,
    text: Id,
    pane: Option<&'a str>,
    /// The names of the commands that it speaks of, which the page may lack.
    commands: Vec<&'a str>,
    question: Option<Question<'a>>,
}

#[derive(Serialize)]
struct Question<'a> {
    number: usize,
    ask: &'a str,
    kind: AnswerKind,
    /// The answers, which a page for homework leaves out.
    right: Option<&'a [String]>,
    /// The answer that each line of the listing stands for, by its key, where a line can be picked.
    picks: Vec<(u32, &'a str)>,
}

impl<'a> Lesson<'a> {
    pub fn new(
        pool: &mut Pool,
        lesson: &'a engine::Lesson,
        trunk: &Branch,
        options: &PageOptions,
    ) -> Self {
        let key_of = |name: &str| options.key_of(name);
        let question = |it: &'a engine::Question| Question {
            number: it.number,
            ask: &it.ask,
            kind: it.kind,
            right: if lesson.is_homework { None } else { Some(&it.right) },
            picks: it
                .picks
                .iter()
                .filter_map(|(line, name)| Some((super::key(subject_of(*line)?), &**name)))
                .collect(),
        };
        let notes = lesson.notes.iter().map(|note| Note {
            frame: trunk.frame_at(note.position),
            text: pool.text(&notes::with_keys(Tone::Plain, &note.text, key_of)),
            pane: note.pane.as_deref(),
            commands: notes::commands(&note.text).collect(),
            question: note.question.as_ref().map(question),
        });
        Lesson { title: &lesson.title, answers_file: lesson.answers_file(), notes: notes.collect() }
    }
}

fn subject_of(line: Item) -> Option<Subject> {
    match line {
        Item::Inst(inst) => Some(Subject::Inst(inst)),
        Item::Block(block) => Some(Subject::Label(block)),
        Item::Var(_) | Item::Text(_) => None,
    }
}
