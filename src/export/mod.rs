//! A walk as a file to hand on: a saved walk, a web page or a Graphviz drawing.

mod dot;
mod page;

use std::path::Path;

use anyhow::{Context, Result};

use crate::engine::{FunctionId, Walk, write_atomically};
use crate::walk::Dossier;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Walk,
    Page,
    /// Of each function as it is where the user stands.
    Drawing,
}

impl Kind {
    pub fn of(path: &Path) -> Result<Kind> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let kind = match extension.to_str() {
            Some("walk") => Some(Kind::Walk),
            Some("html" | "htm") => Some(Kind::Page),
            Some("dot" | "gv") => Some(Kind::Drawing),
            _ => None,
        };
        kind.with_context(|| format!("{} should end in .walk, .html or .dot", path.display()))
    }
}

/// `shown` is the function that the file is to open at.
pub fn write(
    path: &Path,
    walk: &Walk,
    dossiers: Vec<(FunctionId, Dossier)>,
    shown: Option<FunctionId>,
) -> Result<()> {
    let bytes = match Kind::of(path)? {
        Kind::Walk => walk.pack(&dossiers, shown)?,
        Kind::Page => page::write(walk, dossiers, shown)?.into_bytes(),
        Kind::Drawing => dot::write(walk, dossiers).into_bytes(),
    };
    write_atomically(path, &bytes)
}
