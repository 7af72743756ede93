//! Writing the walk or its code out.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::engine::commands::sessions_to_save;
use crate::engine::{Fingerprint, Version, Walk, ensure_writable, within, write_atomically};
use crate::export::{self, Kind};
use crate::tui::app::{App, TerminalRequest};
use crate::tui::commands::Action;
use crate::tui::jobs::Outcome;
use crate::tui::lesson::page_options;
use crate::view::count;
use crate::walk::Function;

/// A `.walk` file as this session last saw it.
pub struct KnownFile {
    pub path: PathBuf,
    contents: Fingerprint,
    /// Whether this session wrote it, and so may replace it without asking.
    is_ours: bool,
}

impl KnownFile {
    /// The file that `walk` was read from, if that is a saved walk.
    pub fn opened_as(walk: &Walk) -> Option<KnownFile> {
        let path =
            walk.request().file.clone().filter(|it| Kind::of(it).ok() == Some(Kind::Walk))?;
        Some(KnownFile { contents: Fingerprint::of_file(&path)?, path, is_ours: false })
    }

    fn is_at(&self, path: &Path) -> bool {
        self.path.canonicalize().ok() == path.canonicalize().ok()
    }
}

impl App {
    /// Writes the walk in the form that the name asks for.
    pub fn save(&mut self, typed: &str) -> Result<()> {
        if typed.is_empty() {
            let own = self.known_file.as_ref().filter(|it| it.is_ours);
            let own = own.map(|it| it.path.display().to_string());
            let name = own.map_or_else(|| self.name_with("walk"), Ok)?;
            return self.ask_argument(Action::Save, &name);
        }
        let kind = Kind::of(typed.as_ref())?;
        let Some(path) = self.free_path(Action::Save, typed) else { return Ok(()) };
        ensure_writable(&path)?;
        let replaced = Fingerprint::of_file(&path);
        let session = self.session()?;
        let (mut known, shown) = (session.sessions(), session.function());
        let job = session.start(move |walk, _| {
            match kind {
                Kind::Walk => known = sessions_to_save(walk, known),
                Kind::Page => {}
                Kind::Drawing => known.retain(|it| Some(it.0) == shown),
            }
            let bytes = export::render(kind, walk, known, shown, &page_options())?;
            // A large walk takes long enough for someone else to save meanwhile.
            ensure!(
                Fingerprint::of_file(&path) == replaced,
                "{} has just been changed by someone else, so nothing was saved",
                path.display()
            );
            write_atomically(&path, &bytes)?;
            Ok(match kind {
                Kind::Walk => Outcome::Saved(KnownFile {
                    path,
                    contents: Fingerprint::of(&bytes),
                    is_ours: true,
                }),
                _ => Outcome::Wrote(format!("wrote {}", path.display())),
            })
        });
        job.is_writing = true;
        Ok(())
    }

    /// Writes the module as it is here. Where none is to be had, the function has to do.
    pub fn write(&mut self, typed: &str) -> Result<()> {
        let cursor = self.scene()?.cursor().clone();
        let steps = cursor.position().steps;
        if typed.is_empty() {
            let extension = if let Function::Ir(_) = cursor.function() { "ll" } else { "mir" };
            let name = self.name_with(&format!("{steps}.{extension}"))?;
            return self.ask_argument(Action::Write, &name);
        }
        let Some(path) = self.free_path(Action::Write, typed) else { return Ok(()) };
        let function = self.function()?;
        let job = self.session()?.start(move |walk, watch| {
            let module = walk.source().module_at(Version::at(function, &cursor), &watch.cancel);
            let (text, what) = match module {
                Ok(module) => (module.to_string(), String::new()),
                Err(reason) => {
                    (cursor.function().text(), format!(", with this function alone: {reason:#}"))
                }
            };
            write_atomically(&path, text.as_bytes())?;
            Ok(Outcome::Wrote(format!("wrote {}{what}", path.display())))
        });
        job.is_writing = true;
        Ok(())
    }

    pub fn copy(&mut self) -> Result<()> {
        let text = self.scene()?.cursor().function().text();
        self.say(format!(
            "sent {} to the terminal's clipboard",
            count(text.lines().count(), "line")
        ));
        self.terminal_request = Some(TerminalRequest::Copy(text));
        Ok(())
    }

    /// The input's name with another extension.
    fn name_with(&mut self, extension: &str) -> Result<String> {
        let name = self.session()?.walk().program().short_name().trim_matches(['<', '>']);
        Ok(Path::new(name).with_extension(extension).display().to_string())
    }

    /// `None` while the user is asked whether to replace a file.
    fn free_path(&mut self, action: Action, typed: &str) -> Option<PathBuf> {
        let (path, typed) = (within(&self.folder, typed), typed.to_owned());
        let known = self.known_file.as_ref().filter(|it| it.is_at(&path));
        let is_changed = known.is_some_and(|it| Some(it.contents) != Fingerprint::of_file(&path));
        let question = match is_changed {
            true => format!("Someone else has changed {typed}. Replace their version?"),
            false => format!("{typed} is there already. Replace it?"),
        };
        let is_ours = action == Action::Save && known.is_some_and(|it| it.is_ours) && !is_changed;
        let is_free = is_ours || !path.is_file();
        if !is_free && !self.confirm(question, move |app| app.act(action, &typed)) {
            return None;
        }
        Some(path)
    }
}
