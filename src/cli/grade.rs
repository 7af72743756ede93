//! `passwalk grade`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Format, WalkArgs, output, progress};
use crate::engine::Lesson;
use crate::engine::commands::{Mark, Student, grade};
use crate::view::count;

/// The arguments of `passwalk grade`.
#[derive(clap::Args)]
pub struct Grade {
    /// The lesson that was set: a file, or the name of a built-in one
    lesson: PathBuf,
    /// Students' .answers files, or folders of them
    #[arg(required = true)]
    answers: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Grade {
    pub fn execute(self) -> Result<()> {
        let walk = progress::shown(|watch| WalkArgs::open_lesson(&self.lesson, watch))?;
        let lesson = walk.lesson().context("no lesson is open")?;
        let grades = grade(lesson, &self.answers)?;
        let passed_over = grades.passed_over.iter();
        output::notes(passed_over.map(|it| format!("{} is no .answers file", it.display())));
        output::results(match self.format {
            Format::Text => as_text(lesson, &grades.students),
            Format::Json => vec![format!("{}\n", as_json(lesson, &grades.students))],
        })?;
        let errors =
            Vec::from_iter(grades.students.iter().filter_map(|it| it.marks.as_ref().err()));
        errors.iter().for_each(|error| output::message(&format!("error: {error:#}")));
        ensure!(errors.is_empty(), "{} could not be marked", count(errors.len(), "file"));
        Ok(())
    }
}

fn score(marks: &[Mark]) -> usize {
    marks.iter().filter(|it| it.is_right).count()
}

/// How many students have the question with this index right.
fn right_answers(students: &[Student], index: usize) -> usize {
    students.iter().flat_map(|it| &it.marks).filter(|marks| marks[index].is_right).count()
}

fn as_text(lesson: &Lesson, students: &[Student]) -> Vec<String> {
    let sign = |mark: &Mark| match mark {
        Mark { answer: None, .. } => "-".to_owned(),
        Mark { is_right, .. } => if *is_right { "✓" } else { "✗" }.to_owned(),
    };
    let numbers = lesson.questions().map(|it| it.number.to_string());
    let mut scores = vec![["file".into(), "score".into()].into_iter().chain(numbers).collect()];
    for Student { file, marks } in students {
        let mut row = vec![file.display().to_string()];
        match marks {
            Ok(marks) => {
                row.push(format!("{}/{}", score(marks), marks.len()));
                row.extend(marks.iter().map(sign));
            }
            Err(_) => row.push("error".into()),
        }
        scores.push(row);
    }
    let marked = students.iter().filter(|it| it.marks.is_ok()).count();
    let mut key = vec![["question", "right", "ask", "answer"].map(str::to_owned).into()];
    key.extend(lesson.questions().enumerate().map(|(index, it)| {
        let right = format!("{}/{marked}", right_answers(students, index));
        vec![it.number.to_string(), right, it.ask.clone(), it.right[0].clone()]
    }));
    [output::table(&scores), vec!["\n".into()], output::table(&key)].concat()
}

fn as_json(lesson: &Lesson, students: &[Student]) -> Value {
    let questions = lesson.questions().enumerate().map(|(index, it)| {
        json!({
            "question": it.number,
            "ask": it.ask,
            "accepted": it.right,
            "right": right_answers(students, index),
        })
    });
    let student = |Student { file, marks }: &Student| {
        let answers = (1..).zip(marks.iter().flatten()).map(
            |(number, it)| json!({ "question": number, "answer": it.answer, "right": it.is_right }),
        );
        json!({
            "file": file.display().to_string(),
            "score": marks.as_deref().ok().map(score),
            "out_of": lesson.questions().count(),
            "answers": Value::from_iter(answers),
            "error": marks.as_ref().err().map(|it| format!("{it:#}")),
        })
    };
    json!({
        "lesson": lesson.title,
        "questions": Value::from_iter(questions),
        "students": Value::from_iter(students.iter().map(student)),
    })
}
