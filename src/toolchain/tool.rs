//! Finding a program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use super::Surroundings;

static CONFIGURED: OnceLock<BTreeMap<String, PathBuf>> = OnceLock::new();

/// From now on each name stands for its path, wherever a program is looked for.
pub fn set_tool_paths(paths: BTreeMap<String, PathBuf>) {
    _ = CONFIGURED.set(paths);
}

fn configured(name: &Path) -> Option<&'static Path> {
    Some(CONFIGURED.get()?.get(name.to_str()?)?)
}

/// `words` as a shell would read them back, with quotes only where they are needed.
pub fn shell_words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let is_plain =
        |text: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || "-_=+:,./".contains(it));
    let quote = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let spell = |word: &str| match word.split_once('=') {
        _ if is_plain(word) && !word.is_empty() => word.to_owned(),
        Some((name, value)) if is_plain(name) => format!("{name}={}", quote(value)),
        _ => quote(word),
    };
    Vec::from_iter(words.into_iter().map(|it| spell(it.as_ref()))).join(" ")
}

/// A program that exists.
#[derive(Clone, Debug)]
pub struct Tool {
    pub(super) path: PathBuf,
    /// Where it is started, if not where passwalk was.
    pub(super) surroundings: Option<Arc<Surroundings>>,
}

impl Tool {
    pub(super) fn exactly(path: &Path) -> Tool {
        Tool { path: path.to_owned(), surroundings: None }
    }

    pub(super) fn started_in(&self, surroundings: &Surroundings) -> Tool {
        Tool { surroundings: Some(Arc::new(surroundings.clone())), ..self.clone() }
    }

    /// The same program, with one more variable in its environment.
    pub(super) fn with_variable(&self, name: &str, value: &str) -> std::io::Result<Tool> {
        let own = self.surroundings.as_deref().cloned();
        let mut surroundings = own.map_or_else(Surroundings::current, Ok)?;
        surroundings.variables.insert(name.into(), value.into());
        Ok(self.started_in(&surroundings))
    }

    fn at(name: impl AsRef<std::ffi::OsStr>) -> Option<Tool> {
        which::which(name).ok().map(|path| Tool::exactly(&path))
    }

    /// The program that the user named. Where only versioned names exist, `llc` finds `llc-22`.
    pub fn named(name: &Path, how_to_get: &str) -> Result<Tool> {
        let name = configured(name).unwrap_or(name);
        let found = Tool::at(name).or_else(|| Tool::newest(name.to_str()?));
        found.with_context(|| format!("cannot find the program `{}`. {how_to_get}", name.display()))
    }

    /// The highest `family-N` on `PATH`, or else plain `family`.
    pub fn newest(family: &str) -> Option<Tool> {
        if let Some(path) = configured(family.as_ref()) {
            return Tool::at(path);
        }
        let path = std::env::var_os("PATH").unwrap_or_default();
        let entries =
            std::env::split_paths(&path).filter_map(|folder| folder.read_dir().ok()).flatten();
        let versions = entries.filter_map(|entry| {
            let name = entry.ok()?.file_name();
            name.to_str()?.strip_prefix(family)?.strip_prefix('-')?.parse::<u32>().ok()
        });
        let name =
            versions.max().map_or(family.to_owned(), |version| format!("{family}-{version}"));
        Tool::at(name)
    }

    /// What the user would type to start it.
    pub fn command_name(&self) -> String {
        match which::which(self.name()).is_ok_and(|it| it == self.path) {
            true => self.name(),
            false => self.path.display().to_string(),
        }
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}
