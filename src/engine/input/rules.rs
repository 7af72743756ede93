//! The user's own rules for `instcombine`.

use anyhow::{Result, ensure};

use super::diagnostic::locate;
use crate::passes::Book;

pub fn parse(name: &str, source: &str) -> Result<Book> {
    let mut book = Book::default();
    book.read("user", source).map_err(|error| locate(&error, name, source))?;
    ensure!(book.all().next().is_some(), "{name} has no rules");
    Ok(book)
}
