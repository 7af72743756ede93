//! A course as a static site: a page for each lesson, and a list of them.

use std::path::Path;

use anyhow::{Result, ensure};

use super::page::{self, PageOptions};
use crate::engine::commands::{judge_sessions, record_sessions};
use crate::engine::{Checker, Lesson, Walk, Watch, read_text};
use crate::view::count;

const INDEX: &str = "index.html";
/// A mark that tells our list of lessons from an `index.html` of the user's own.
const SIGNATURE: &str = r#"<meta name="generator" content="passwalk">"#;

/// One lesson of a course.
pub struct Chapter<'a> {
    pub walk: &'a Walk,
    pub lesson: &'a Lesson,
}

/// Whether `folder` holds a site that was written here, and so may be written again.
pub fn is_site(folder: &Path) -> bool {
    read_text(&folder.join(INDEX)).is_ok_and(|it| it.contains(SIGNATURE))
}

/// The name and the text of each file.
pub fn site(
    title: &str,
    chapters: &[Chapter],
    options: &PageOptions,
    checker: &Checker,
    watch: &Watch,
) -> Result<Vec<(String, String)>> {
    let names = Vec::from_iter(chapters.iter().map(|it| format!("{}.html", it.lesson.stem())));
    let (mut files, quiet) = (Vec::new(), Watch::default());
    for (index, (Chapter { walk, lesson }, name)) in chapters.iter().zip(&names).enumerate() {
        // Some file systems take no notice of capitals.
        let mut taken = names[..index].iter().map(String::as_str).chain([INDEX]);
        ensure!(
            taken.all(|it| it.to_lowercase() != name.to_lowercase()),
            "two pages would be called {name}: rename a lesson"
        );
        watch.count("writing", index, chapters.len(), "lessons");
        let link = |words: &str, to: Option<usize>| Some((words.into(), address(names.get(to?)?)));
        let links = [
            link("previous lesson", index.checked_sub(1)),
            Some(("all lessons".into(), INDEX.into())),
            link("next lesson", Some(index + 1)),
        ];
        let options =
            PageOptions { links: links.into_iter().flatten().collect(), ..options.clone() };
        let mut sessions = record_sessions(walk, &quiet)?;
        judge_sessions(walk, &mut sessions, checker, &quiet);
        files.push((name.clone(), page::write(walk, sessions, Some(lesson.function), &options)?));
    }
    let items = String::from_iter(chapters.iter().zip(&names).map(|(it, name)| item(it, name)));
    let index = format!(
        include_str!("site.html"),
        signature = SIGNATURE,
        title = escaped(title),
        style = page::STYLE,
        items = items
    );
    // The list goes first, so that a folder that was left half written can be written again.
    files.insert(0, (INDEX.into(), index));
    Ok(files)
}

fn item(Chapter { lesson, .. }: &Chapter, file: &str) -> String {
    let (title, address) = (escaped(&lesson.title), address(file));
    let size = match lesson.questions().count() {
        0 => count(lesson.notes.len(), "note"),
        asked => {
            format!("{}, {}", count(lesson.notes.len() - asked, "note"), count(asked, "question"))
        }
    };
    format!("<li><a href=\"{address}\">{title}</a> <span class=\"Dim\">{size}</span></li>\n")
}

/// The relative address of a file, in which no character has a meaning of its own.
fn address(file: &str) -> String {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    file.bytes().map(spell).collect()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
