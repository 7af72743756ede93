//! Standard output for results, and standard error for everything else.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::{Context, Result};
use unicode_width::UnicodeWidthStr;

use super::progress;
use crate::view::printable;

/// Writes the pieces to standard output. They may well reach a terminal through a pipe.
pub fn results<T: AsRef<str>>(pieces: impl IntoIterator<Item = T>) -> Result<()> {
    finish(early_results(pieces))
}

/// Writes some of the results while more are being made. An error is for [`finish`] to judge.
pub fn early_results<T: AsRef<str>>(pieces: impl IntoIterator<Item = T>) -> io::Result<()> {
    write(pieces, without_controls)
}

/// Writes a module or a program's output: byte for byte, unless it goes straight to a terminal.
pub fn verbatim(text: &str) -> Result<()> {
    if io::stdout().is_terminal() { results([text]) } else { finish(write([text], |it| it.into())) }
}

fn write<T: AsRef<str>>(
    pieces: impl IntoIterator<Item = T>,
    filter: fn(&str) -> Cow<'_, str>,
) -> io::Result<()> {
    progress::hidden(|| {
        let mut out = BufWriter::new(io::stdout().lock());
        pieces.into_iter().try_for_each(|it| out.write_all(filter(it.as_ref()).as_bytes()))?;
        out.flush()
    })
}

/// Judges how writing to standard output went.
pub fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

pub fn message(text: &str) {
    // There is nowhere left to report a failure to.
    _ = progress::hidden(|| writeln!(io::stderr(), "{}", without_controls(text)));
}

pub fn notes(notes: impl IntoIterator<Item = impl std::fmt::Display>) {
    notes.into_iter().for_each(|note| message(&format!("note: {note}")));
}

/// The lines that a step removes and adds, each behind its sign.
pub fn changed_lines(indent: &str, removed: &[String], added: &[String]) -> String {
    let signed = removed.iter().map(|it| ('-', it)).chain(added.iter().map(|it| ('+', it)));
    signed.map(|(sign, line)| format!("{indent}{sign} {line}\n")).collect()
}

/// Rows with their columns lined up.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    // A cell is measured as it will be printed, and has to stay on its line.
    let shown = |cell: &String| without_controls(cell).replace('\n', "\\n").replace('\t', "\\t");
    let rows = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(shown))));
    let width =
        |column| rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.width()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}  ", " ".repeat(width - cell.width())));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

/// Input may hold characters that a terminal would obey. They are spelled as in a JSON string,
/// which therefore keeps its value.
fn without_controls(text: &str) -> Cow<'_, str> {
    let is_plain = |byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    // With no early exit, this runs over many bytes at a time.
    if text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for it in text.replace("\r\n", "\n").chars() {
        match it == printable(it) || matches!(it, '\n' | '\t') {
            true => safe.push(it),
            false => safe.push_str(&format!("\\u{:04x}", u32::from(it))),
        }
    }
    safe.into()
}
