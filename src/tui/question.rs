//! Answering the questions of a lesson.

use anyhow::{Context, Result, ensure};

use super::app::App;
use super::commands::Action;
use super::lesson::with_keys;
use crate::engine::{AnswerKind, Answers, Lesson, Question};
use crate::view::prediction::item_of;
use crate::view::{Text, Tone};

impl App {
    /// The question of the note on screen.
    fn question(&self) -> Option<&Question> {
        self.lesson()?.0.notes[self.note_index()?].question.as_ref()
    }

    fn answer_to(&self, question: &Question) -> Option<&str> {
        self.answers.as_ref()?.to(question)
    }

    /// Homework can be changed until it is handed in. An answer that was marked cannot.
    fn takes_answer(&self, question: &Question) -> bool {
        self.answer_to(question).is_none() || self.lesson().is_some_and(|it| it.0.is_homework)
    }

    /// Whether the reader stands at a question that they can answer.
    pub fn is_asked(&self) -> bool {
        self.is_at_note() && self.question().is_some_and(|it| self.takes_answer(it))
    }

    /// Reads the answers of an earlier sitting, once a lesson is open.
    pub fn recall_answers(&mut self) {
        let lesson = self.session.as_ref().and_then(|it| it.walk().lesson());
        let (Some(lesson), None) = (lesson, &self.answers) else { return };
        let mut outcome = Ok(());
        let answers = self.answers.insert(Answers::none(lesson));
        if lesson.questions().next().is_some() {
            let read = Answers::so_far(&self.folder.join(lesson.answers_file()), lesson);
            outcome = read.map(|it| *answers = it);
        }
        self.report(outcome);
    }

    /// With nothing `typed`, the selection is the answer, or else the prompt asks for one.
    pub fn answer_question(&mut self, typed: &str) -> Result<()> {
        let question = self.question().context("no question is on the screen")?;
        ensure!(self.takes_answer(question), "you have answered this question");
        let (_, scene) = self.lesson().context("no lesson is open")?;
        let row = scene.selected_row();
        let answer = match question.kind {
            _ if !typed.is_empty() => typed.to_owned(),
            AnswerKind::Block | AnswerKind::Line => {
                ensure!(!row.status.is_gone(), super::quiz::LINE_IS_GONE);
                let pick = question.picks.iter().find(|it| Some(it.0) == item_of(row.subject));
                pick.context("select a line of a block first")?.1.clone()
            }
            AnswerKind::Set | AnswerKind::Value => {
                let earlier = self.answer_to(question).unwrap_or_default().to_owned();
                return self.ask_argument(Action::Answer, &earlier);
            }
        };
        let number = question.number;
        let walk = self.session()?.walk().clone();
        let lesson = walk.lesson().context("no lesson is open")?;
        let answers = self.answers.get_or_insert_with(|| Answers::none(lesson));
        lesson
            .questions()
            .filter(|it| it.number == number)
            .for_each(|it| answers.give(it, &answer));
        let file = lesson.answers_file();
        answers.save(&self.folder.join(&file), lesson).context("your answer is not saved")?;
        self.say(format!("your answers are in {file}"));
        Ok(())
    }

    /// What stands below a question: how to answer it, or how the answer has fared.
    pub fn question_status(&self, lesson: &Lesson, question: &Question) -> Text {
        let Some(answer) = self.answer_to(question) else {
            let how = match question.kind {
                AnswerKind::Set => "Press `{definition}` and type the names, or `{}` for none.",
                AnswerKind::Value => "Press `{definition}` and type your answer.",
                AnswerKind::Block => "Select the block with `{down}` `{up}`, then `{definition}`.",
                AnswerKind::Line => "Select the line with `{down}` `{up}`, then `{definition}`.",
            };
            let title = Text::new(Tone::Accent, format!("Question {}. ", question.number));
            return title.then(with_keys(Tone::Dim, how));
        };
        if lesson.is_homework {
            let change = with_keys(Tone::Dim, "  `{definition}` changes it.");
            Text::new(Tone::Accent, "Your answer: ").and(Tone::Plain, answer).then(change)
        } else if question.accepts(answer) {
            Text::new(Tone::Good, "✓ Right: ").and(Tone::Plain, answer)
        } else {
            let correction = format!("the pass has {}, and you said {answer}", question.right[0]);
            Text::new(Tone::Bad, "✗ No: ").and(Tone::Plain, correction)
        }
    }
}
