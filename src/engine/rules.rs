//! The user's own rules for `instcombine`.

use std::path::Path;

use anyhow::{Result, ensure};

use super::diagnostic::locate;
use super::files::{decode, read_bytes};
use crate::passes::Book;

pub(super) fn read(path: &Path) -> Result<Book> {
    let (name, bytes) = (path.display().to_string(), read_bytes(path)?);
    let source = decode(&name, &bytes)?;
    let mut book = Book::default();
    book.read("user", &source).map_err(|error| locate(&error, &name, &source))?;
    ensure!(book.all().next().is_some(), "{name} has no rules");
    Ok(book)
}
