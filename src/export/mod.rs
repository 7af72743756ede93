//! A walk as a file to hand on: a saved walk, a web page or a Graphviz drawing.

mod dot;
mod page;

use std::path::Path;

use anyhow::{Context, Result};

use crate::engine::commands::{Audience, pack};
use crate::engine::{FunctionId, Walk};
use crate::walk::FunctionSession;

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

/// The bytes of the file, which name none of the user's folders. `shown` is the function that it is
/// to open at.
pub fn render(
    kind: Kind,
    walk: &Walk,
    sessions: Vec<(FunctionId, FunctionSession)>,
    shown: Option<FunctionId>,
) -> Result<Vec<u8>> {
    Ok(match kind {
        Kind::Walk => pack(walk, &sessions, shown, Audience::Others)?,
        Kind::Page => page::write(walk, sessions, shown)?.into_bytes(),
        Kind::Drawing => dot::write(walk, sessions).into_bytes(),
    })
}
