//! The user's own rules for `instcombine`.

use std::path::Path;

use anyhow::{Result, ensure};

use super::diagnostic::locate;
use super::files::read_decoded;
use super::prove::{RuleReport, prove};
use crate::check::Checker;
use crate::passes::Book;

/// Proves or refutes each rule of a file. `progress` hears of each, and of how many there are.
pub fn check_rules(
    checker: &Checker,
    path: &Path,
    progress: impl Fn(usize) + Sync,
) -> Result<RuleReport> {
    Ok(prove(&parse(&path.display().to_string(), &read_decoded(path)?)?, checker, progress))
}

pub(super) fn parse(name: &str, source: &str) -> Result<Book> {
    let mut book = Book::default();
    book.read("user", source).map_err(|error| locate(&error, name, source))?;
    ensure!(book.all().next().is_some(), "{name} has no rules");
    Ok(book)
}
