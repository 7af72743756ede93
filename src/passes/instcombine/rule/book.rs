//! A set of rules, indexed by the opcode at the root of each pattern.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Opcode, Rewrite, parse};
use crate::body::SourceError;

macro_rules! families {
    ($($family:literal),*) => {
        &[$(($family, include_str!(concat!("../rules/", $family, ".rules")))),*]
    };
}

/// In the order that they are tried: rules that leave no new instruction come first.
const FAMILIES: &[(&str, &str)] = families![
    "undef",
    "identity",
    "reassociate",
    "strength",
    "logic",
    "cast",
    "compare",
    "select",
    "float"
];

#[derive(Default)]
pub struct Book {
    rewrites: Vec<Arc<Rewrite>>,
    names: FxHashSet<&'static str>,
    by_opcode: FxHashMap<Opcode, Vec<usize>>,
}

impl Book {
    pub fn built_in() -> Result<&'static Book, &'static str> {
        static BOOK: LazyLock<Result<Book, String>> = LazyLock::new(|| {
            let mut book = Book::default();
            for (family, source) in FAMILIES {
                book.read(family, source).map_err(|error| {
                    let line = source[..error.span.start as usize].split('\n').count();
                    format!("{family}.rules:{line}: {}", error.message)
                })?;
            }
            Ok(book)
        });
        BOOK.as_ref().map_err(String::as_str)
    }

    /// Adds the rules of one file, after those that are here.
    pub fn read(&mut self, family: &'static str, source: &str) -> Result<(), SourceError> {
        for (name_span, rewrite) in parse::file(family, source)? {
            let name = rewrite.rule.name;
            if self.has(name) {
                return Err(SourceError::new(
                    name_span,
                    format!("there is already a rule `{name}`"),
                ));
            }
            self.add(Arc::new(rewrite));
        }
        Ok(())
    }

    /// These rules, and after them the built-in ones whose names they have not taken.
    pub fn before_built_in(mut self) -> Book {
        for rewrite in Book::built_in().iter().flat_map(|book| &book.rewrites) {
            if !self.has(rewrite.rule.name) {
                self.add(rewrite.clone());
            }
        }
        self
    }

    fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn add(&mut self, rewrite: Arc<Rewrite>) {
        self.names.insert(rewrite.rule.name);
        self.by_opcode.entry(rewrite.pattern.opcode).or_default().push(self.rewrites.len());
        self.rewrites.push(rewrite);
    }

    pub fn all(&self) -> impl Iterator<Item = &Rewrite> {
        self.rewrites.iter().map(|it| &**it)
    }

    pub fn rooted_at(&self, opcode: Opcode) -> impl Iterator<Item = &Rewrite> {
        self.by_opcode.get(&opcode).into_iter().flatten().map(|&index| &*self.rewrites[index])
    }
}
