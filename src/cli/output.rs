//! Standard output for results, and standard error for everything else.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::{Context, Result};

use crate::engine::Notices;

/// Writes the pieces to standard output: exactly, unless that is a terminal.
pub fn results<T: AsRef<str>>(pieces: impl IntoIterator<Item = T>) -> Result<()> {
    let is_terminal = io::stdout().is_terminal();
    let mut out = BufWriter::new(io::stdout().lock());
    let written = pieces.into_iter().try_for_each(|piece| {
        let text =
            if is_terminal { without_controls(piece.as_ref()) } else { piece.as_ref().into() };
        out.write_all(text.as_bytes())
    });
    match written.and_then(|()| out.flush()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

pub fn message(text: &str) {
    // There is nowhere left to report a failure to.
    _ = writeln!(io::stderr(), "{}", without_controls(text));
}

pub fn notices(notices: &Notices) {
    notices.lines().for_each(|line| message(&format!("note: {line}")));
}

/// Rows with their columns lined up.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.chars().count()).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

/// Input may hold escape sequences, which a terminal would obey.
fn without_controls(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    if text.contains(is_unsafe) {
        text.replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}").into()
    } else {
        text.into()
    }
}
