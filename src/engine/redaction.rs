//! Keeping the names of the user's folders out of files that are handed on.
//!
//! Compilers write the working directory into debug information, `source_filename`, the `ModuleID`
//! comment, recorded command lines and `__FILE__`. Paths below such a folder become relative.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::Walk;
use super::destination::folder_of;
use crate::ir;

/// What stands before the path of a module's source, and the quote that ends the path.
const SOURCE_NAMES: [(&str, char); 2] = [("; ModuleID = '", '\''), ("source_filename = \"", '"')];
const DIRECTORY: &str = ", directory: \"";

/// The folders that an export must not name.
pub struct Redaction {
    /// Each spelling of each folder, the longest first, with what takes its place.
    folders: Vec<(String, &'static str)>,
}

impl Redaction {
    /// The folders to hide in whatever is written of `walk`.
    pub fn of(walk: &Walk) -> Redaction {
        let (request, name) = (walk.request(), Path::new(walk.program().name()));
        let files = [request.file.as_deref(), request.after.as_deref(), Some(name)];
        Redaction::new(files.into_iter().flatten(), walk.source().first_module())
    }

    /// Hides the working and home directories, those of `files`, and the one where `module` was
    /// compiled.
    pub fn new<'a>(files: impl IntoIterator<Item = &'a Path>, module: &str) -> Redaction {
        let mut working = Vec::from_iter(env::current_dir());
        // The shell's spelling may go through a link, and compilers prefer it.
        working.extend(env::var_os("PWD").map(PathBuf::from));
        working.extend(files.into_iter().map(|file| folder_of(file).to_owned()));
        working.extend(compile_folders(module));
        let working = working.into_iter().map(|it| (it, "."));
        let mut folders = Vec::new();
        for (folder, short) in working.chain(etcetera::home_dir().map(|it| (it, "~"))) {
            for folder in fs::canonicalize(&folder).into_iter().chain([folder]) {
                // A folder such as `/tmp` tells nothing of the user, and programs name it too.
                if folder.is_absolute() && folder.components().count() > 2 {
                    let plain = folder.components().as_path().to_string_lossy().into_owned();
                    let escaped = ir::spell(plain.as_bytes()).trim_matches('"').to_owned();
                    folders.extend([(plain, short), (escaped, short)]);
                }
            }
        }
        folders.sort_by_key(|(folder, _)| (Reverse(folder.len()), folder.clone()));
        folders.dedup_by(|a, b| a.0 == b.0);
        Redaction { folders }
    }

    /// `text` may be a module, a part of one, or prose. Code stays valid.
    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::from(text);
        for (start, quote) in SOURCE_NAMES {
            text = replace_paths(text, start, quote, |path| {
                path.rsplit('/').next().unwrap_or_default()
            });
        }
        text = replace_paths(text, DIRECTORY, '"', |_| ".");
        for (folder, short) in &self.folders {
            if text.contains(folder) {
                let lines = text.split_inclusive('\n');
                text = lines.map(|line| replace_folder(line, folder, short)).collect();
            }
        }
        text
    }

    /// The JSON of `value`, with each of its strings redacted.
    pub fn json(&self, value: &impl Serialize) -> Result<String> {
        let json = serde_json::to_string(value)?;
        let is_there = |text: &str| json.contains(Value::from(text).to_string().trim_matches('"'));
        let starts = SOURCE_NAMES.map(|it| it.0).into_iter().chain([DIRECTORY]);
        let mut signs =
            starts.map(|it| format!("{it}/")).chain(self.folders.iter().map(|it| it.0.clone()));
        // A tree of values takes many times the memory of the text, and is seldom needed.
        if !signs.any(|it| is_there(&it)) {
            return Ok(json);
        }
        let mut tree = serde_json::to_value(value)?;
        self.apply_within(&mut tree);
        Ok(tree.to_string())
    }

    fn apply_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(redacted) = self.apply(text) {
                    *text = redacted;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|it| self.apply_within(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.apply_within(it)),
            _ => {}
        }
    }
}

/// The text between each `start` and the next `end`.
fn fields<'a>(text: &'a str, start: &'a str, end: char) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).filter_map(move |rest| rest.split([end, '\n']).next())
}

/// The working directory of each compile unit, and the folder of the source.
fn compile_folders(module: &str) -> Vec<PathBuf> {
    let plain = |escaped: &str| PathBuf::from(&*ir::plain_name(&format!("\"{escaped}\"")));
    let units = fields(module, "!DICompileUnit(", '\n');
    let files = Vec::from_iter(units.filter_map(|unit| fields(unit, "file: ", ',').next()));
    let nodes = module.lines().filter_map(|line| line.trim_start().split_once(" = !DIFile("));
    let nodes = nodes.filter(|(id, _)| files.contains(id));
    let directories = nodes.flat_map(|(_, node)| fields(node, DIRECTORY, '"')).map(plain);
    let (start, quote) = SOURCE_NAMES[1];
    let sources = fields(module, start, quote).map(|it| folder_of(&plain(it)).to_owned());
    directories.chain(sources).filter(|it| it.is_absolute()).collect()
}

/// Shortens each absolute path that stands between `start` and `quote`.
fn replace_paths<'a>(
    text: Cow<'a, str>,
    start: &str,
    quote: char,
    shorten: fn(&str) -> &str,
) -> Cow<'a, str> {
    if !text.contains(start) {
        return text;
    }
    let mut pieces = text.split(start);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (path, rest) = piece.split_at(piece.find([quote, '\n']).unwrap_or(piece.len()));
        result.extend([start, if path.starts_with('/') { shorten(path) } else { path }, rest]);
    }
    result.into()
}

fn replace_folder(line: &str, folder: &str, short: &str) -> String {
    let is_in_name = |it: char| it.is_alphanumeric() || "-_".contains(it);
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in line.match_indices(folder) {
        let (before, after) = (&line[..at], &line[at + folder.len()..]);
        if after.starts_with(is_in_name) || at < done {
            continue;
        }
        result += &line[done..at];
        done = at + folder.len();
        if is_in_byte_array(before) {
            // The array's type gives its length, and more slashes change no path.
            let length = ir::plain_name(&format!("\"{folder}\"")).len();
            result += &format!("{short:/<length$}");
        } else if short == "." && after.starts_with('/') && !before.ends_with(is_in_name) {
            done += 1;
        } else {
            result += short;
        }
    }
    result + &line[done..]
}

/// Whether `before` ends inside a constant such as `c"text"`.
fn is_in_byte_array(before: &str) -> bool {
    let is_in_quotes = before.matches('"').count() % 2 == 1;
    is_in_quotes
        && before.rsplit_once('"').is_some_and(|(code, _)| code == "c" || code.ends_with(" c"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_the_folder_goes_and_arrays_keep_their_length() {
        let module = r#"; ModuleID = '/home/zoë/work/a.c'
source_filename = "/home/zo\C3\AB/work/a.c"
@file = constant [20 x i8] c"/home/zo\C3\AB/work/a.c\00"
@other = constant [24 x i8] c"/home/zo\C3\AB/workshop/a.c\00"
!0 = distinct !DICompileUnit(file: !1, flags: "cc -I/home/zo\C3\AB/work/include /home/zo\C3\AB/work")
!1 = !DIFile(filename: "/home/zo\C3\AB/work/a.c", directory: "/home/zo\C3\AB/work")
!2 = !DIFile(filename: "b.h", directory: "/home")
"#;
        let expected = r#"; ModuleID = 'a.c'
source_filename = "a.c"
@file = constant [20 x i8] c".///////////////a.c\00"
@other = constant [24 x i8] c"/home/zo\C3\AB/workshop/a.c\00"
!0 = distinct !DICompileUnit(file: !1, flags: "cc -I./include .")
!1 = !DIFile(filename: "a.c", directory: ".")
!2 = !DIFile(filename: "b.h", directory: ".")
"#;
        let redaction = Redaction::new([], module);
        assert_eq!(redaction.apply(module), expected);
        assert_eq!(redaction.json(&[module]).unwrap(), Value::from([expected]).to_string());
    }
}
