//! Marking students' answers against what the lesson's passes do.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use crate::engine::{Answers, Lesson};

/// The marks of a class.
#[derive(Default)]
pub struct Grades {
    pub students: Vec<Student>,
    /// The files in a folder that are not named as answers are.
    pub passed_over: Vec<PathBuf>,
}

/// One file of answers.
pub struct Student {
    pub file: PathBuf,
    /// One for each question, or else why the file cannot be marked.
    pub marks: Result<Vec<Mark>>,
}

/// How one question was answered.
pub struct Mark {
    pub answer: Option<String>,
    pub is_right: bool,
}

/// Marks the answers to a lesson. Each of `paths` is a file of answers, or a folder that has some
/// at any depth. One student's broken file does not keep the others from their marks.
pub fn grade(lesson: &Lesson, paths: &[PathBuf]) -> Result<Grades> {
    ensure!(lesson.questions().next().is_some(), "the lesson asks no question");
    let (mut files, mut grades) = (IndexSet::new(), Grades::default());
    for path in paths {
        if !path.is_dir() {
            files.insert(path.clone());
            continue;
        }
        let (found, others): (Vec<_>, Vec<_>) =
            files_in(path)?.into_iter().partition(|it| is_answers(it));
        ensure!(!found.is_empty(), "{} has no .{} file", path.display(), Answers::EXTENSION);
        files.extend(found);
        grades.passed_over.extend(others);
    }
    let student = |file: PathBuf| Student { marks: marks(lesson, &file), file };
    grades.students = files.into_iter().map(student).collect();
    Ok(grades)
}

fn marks(lesson: &Lesson, file: &Path) -> Result<Vec<Mark>> {
    let answers = Answers::read(file, lesson)?;
    let marks = lesson.questions().map(|question| {
        let answer = answers.to(question);
        let is_right = answer.is_some_and(|it| question.accepts(it));
        Mark { answer: answer.map(str::to_owned), is_right }
    });
    Ok(marks.collect())
}

/// A browser or a mail program may have added to the name, as in `a.answers.txt`.
fn is_answers(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    path.is_file() && name.split('.').skip(1).any(|it| it.starts_with(Answers::EXTENSION))
}

/// In the order of their names, without hidden ones. No link to a folder is followed.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect);
    let mut entries: Vec<fs::DirEntry> =
        entries.with_context(|| format!("cannot read {}", folder.display()))?;
    entries.retain(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut files = Vec::new();
    for entry in entries {
        match entry.file_type()?.is_dir() {
            true => files.extend(files_in(&entry.path())?),
            false => files.push(entry.path()),
        }
    }
    Ok(files)
}
