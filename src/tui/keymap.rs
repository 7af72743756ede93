//! The keys that the user's config gives to commands, in place of those in the table.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;
use toml::Spanned;

use super::commands::Command;
use super::key::Key;

/// The `[keys]` table, by the name of the command.
pub type Bindings = BTreeMap<Spanned<String>, Spanned<Keys>>;

/// The key or keys that a config gives to one command.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a key in quotes, or a list of them")]
pub enum Keys {
    One(String),
    Many(Vec<String>),
}

/// The bindings that a config has changed.
#[derive(Default)]
pub struct Keymap {
    /// The names of those that have lost their usual keys.
    commands: Vec<&'static str>,
    bound: Vec<(&'static str, Key)>,
}

/// Every sentence that names a key asks for it, so there is one for the whole program.
static INSTALLED: OnceLock<Keymap> = OnceLock::new();

impl Keymap {
    pub fn new(bindings: Bindings) -> Result<Keymap, Spanned<String>> {
        let mut map = Keymap::default();
        let mut bindings = Vec::from_iter(bindings);
        bindings.sort_by_key(|(name, _)| name.span().start);
        for (name, keys) in bindings {
            let unknown =
                format!("there is no command `{}`; the help screen lists them", name.get_ref());
            let command =
                Command::named(name.get_ref()).ok_or(Spanned::new(name.span(), unknown))?;
            let fault = |message| Spanned::new(keys.span(), message);
            let words = match keys.get_ref() {
                Keys::One(word) => std::slice::from_ref(word),
                Keys::Many(words) => words,
            };
            for word in words {
                let key: Key = word.parse().map_err(fault)?;
                if let Some((other, _)) = map.bound.iter().find(|it| it.1 == key) {
                    return Err(fault(format!("`{key}` is already the key of `{other}`")));
                }
                map.bound.push((command.name, key));
            }
            map.commands.push(command.name);
        }
        Ok(map)
    }

    pub fn install(self) {
        _ = INSTALLED.set(self);
    }
}

impl Command {
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let map = INSTALLED.get_or_init(Keymap::default);
        let is_free = |key: &Key| {
            !map.commands.contains(&self.name) && map.bound.iter().all(|it| it.1 != *key)
        };
        let own = map.bound.iter().filter(|it| it.0 == self.name).map(|it| it.1);
        own.chain(self.usual_keys.iter().copied().filter(is_free))
    }
}
