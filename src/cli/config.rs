//! The user's config file. `docs/config.md` describes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use etcetera::BaseStrategy;
use serde::Deserialize;
use toml::Spanned;

use crate::engine::{locate_range, read_text, within};
use crate::tui::{Bindings, Keymap, Layout, Theme};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    theme: Option<Spanned<String>>,
    solver: Option<String>,
    editor: Option<String>,
    keys: Bindings,
    layout: Layout,
    tools: BTreeMap<String, String>,
}

/// What the user's config file sets.
#[derive(Default)]
pub struct Config {
    pub theme: Option<Theme>,
    pub solver: Option<PathBuf>,
    pub editor: Option<String>,
    pub keys: Keymap,
    pub layout: Layout,
    pub tools: BTreeMap<String, PathBuf>,
}

impl Config {
    /// Reads the `named` file, or else the one in the usual place, which need not exist.
    pub fn load(named: Option<PathBuf>) -> Result<Config> {
        let usual =
            etcetera::choose_base_strategy().map(|it| it.config_dir().join("passwalk/config.toml"));
        let Some(path) = named.or(usual.ok().filter(|it| it.exists())) else {
            return Ok(Config::default());
        };
        let text = read_text(&path)?;
        let fault = |range, message: String| {
            locate_range(range, &message, &path.display().to_string(), &text)
        };
        let file: File = toml::from_str(&text)
            .map_err(|it| fault(it.span().unwrap_or_default(), it.message().to_owned()))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let theme = file.theme.map(|it| {
            let is_built_in = Theme::NAMES.contains(&it.get_ref().as_str());
            let name = if is_built_in { it.get_ref().into() } else { within(folder, it.get_ref()) };
            Theme::load(&name.to_string_lossy())
                .map_err(|error| fault(it.span(), format!("{error:#}")))
        });
        // A bare name is for `PATH` to find.
        let program = |it: String| {
            if it.contains(std::path::is_separator) { within(folder, &it) } else { it.into() }
        };
        Ok(Config {
            theme: theme.transpose()?,
            solver: file.solver.map(program),
            editor: file.editor,
            keys: Keymap::new(file.keys).map_err(|it| fault(it.span(), it.into_inner()))?,
            layout: file.layout,
            tools: file.tools.into_iter().map(|(name, path)| (name, program(path))).collect(),
        })
    }
}
