//! The file that holds one student's answers to one lesson. The exported page writes the same.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Lesson, Question};
use crate::engine::input::files::read_decoded;
use crate::engine::write_atomically;

/// What a student has answered. It holds no marks, since only the teacher's copy of the lesson can
/// be trusted with those.
#[derive(Serialize, Deserialize)]
pub struct Answers {
    /// The lesson's title.
    lesson: String,
    answers: Vec<Answer>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    question: usize,
    /// The question as it was asked, which shows whether the lesson has changed since.
    ask: String,
    answer: String,
}

impl Answers {
    pub const EXTENSION: &str = "answers";

    pub fn none(lesson: &Lesson) -> Answers {
        Answers { lesson: lesson.title.clone(), answers: Vec::new() }
    }

    /// Fails unless the file answers the very questions of `lesson`.
    pub fn read(path: &Path, lesson: &Lesson) -> Result<Answers> {
        let name = path.display();
        let read: Answers = serde_json::from_str(&read_decoded(path)?)
            .with_context(|| format!("{name} is not a file of answers"))?;
        ensure!(read.lesson == lesson.title, "{name} answers another lesson, “{}”", read.lesson);
        for (index, Answer { question, ask, .. }) in read.answers.iter().enumerate() {
            ensure!(
                lesson.questions().any(|it| it.number == *question && it.ask == *ask),
                "{name} answers another version of the lesson, whose question {question} is `{ask}`"
            );
            let is_first = read.answers[..index].iter().all(|it| it.question != *question);
            ensure!(is_first, "{name} answers question {question} twice");
        }
        Ok(read)
    }

    /// The answers in the file at `path`, or none if there is no file yet.
    pub fn so_far(path: &Path, lesson: &Lesson) -> Result<Answers> {
        if path.exists() { Answers::read(path, lesson) } else { Ok(Answers::none(lesson)) }
    }

    pub fn to(&self, question: &Question) -> Option<&str> {
        self.answers.iter().find(|it| it.question == question.number).map(|it| &*it.answer)
    }

    pub fn give(&mut self, question: &Question, answer: &str) {
        let (number, ask) = (question.number, question.ask.clone());
        self.answers.retain(|it| it.question != number);
        self.answers.push(Answer { question: number, ask, answer: answer.to_owned() });
        self.answers.sort_by_key(|it| it.question);
    }

    /// Takes in what another session has added to the file, and writes it again. A file that holds
    /// anything else stays as it is.
    pub fn save(&mut self, path: &Path, lesson: &Lesson) -> Result<()> {
        let saved = Answers::so_far(path, lesson)?;
        for question in lesson.questions() {
            if let (None, Some(answer)) = (self.to(question), saved.to(question)) {
                self.give(question, answer);
            }
        }
        write_atomically(path, (serde_json::to_string_pretty(self)? + "\n").as_bytes())
    }
}
