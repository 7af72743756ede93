//! A walk as a file to hand on: a saved walk, a web page or a Graphviz drawing.

mod dot;
mod page;
mod site;

use std::path::Path;

use anyhow::{Context, Result};

use crate::engine::commands::{Audience, pack};
use crate::engine::{FunctionId, Walk};
use crate::view::{Tone, notes};
use crate::walk::FunctionSession;
pub use page::PageOptions;
pub use site::{Chapter, is_site, site};

/// What kind of file an export is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Walk,
    Page,
    /// A drawing of each function, as it is at the user's position.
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
    mut sessions: Vec<(FunctionId, FunctionSession)>,
    shown: Option<FunctionId>,
    options: &PageOptions,
) -> Result<Vec<u8>> {
    Ok(match kind {
        Kind::Walk => {
            add_lesson_notes(walk, &mut sessions, options);
            pack(walk, &sessions, shown, Audience::Others)?
        }
        Kind::Page => page::write(walk, sessions, shown, options)?.into_bytes(),
        Kind::Drawing => dot::write(walk, sessions).into_bytes(),
    })
}

/// Writes a lesson's notes on their steps, for a file that has no lesson around it.
pub fn add_lesson_notes(
    walk: &Walk,
    sessions: &mut [(FunctionId, FunctionSession)],
    options: &PageOptions,
) {
    let Some(lesson) = walk.lesson() else { return };
    let spell = |text: &str| {
        notes::with_keys(Tone::Plain, text, |it| options.key_of(it)).as_str().to_owned()
    };
    for (_, function_session) in sessions.iter_mut().filter(|it| it.0 == lesson.function) {
        lesson.annotate(function_session, spell);
    }
}
