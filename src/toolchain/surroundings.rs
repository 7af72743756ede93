//! Starting a program somewhere else than passwalk itself was started.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, io};

use serde::{Deserialize, Serialize};

/// The working directory and the whole environment of a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Surroundings {
    pub directory: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Surroundings {
    pub fn current() -> io::Result<Surroundings> {
        let variables = env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Ok(Surroundings { directory: env::current_dir()?, variables: variables.collect() })
    }

    pub(super) fn apply_to(&self, command: &mut Command) {
        // A variable that is not Unicode cannot be in the map, and is handed on as it is.
        for (name, _) in env::vars_os().filter(|it| it.0.to_str().and(it.1.to_str()).is_some()) {
            command.env_remove(name);
        }
        command.current_dir(&self.directory).envs(&self.variables);
    }

    /// Runs another passwalk there, which gets the terminal.
    pub fn run_passwalk(&self, args: &[String]) -> io::Result<ExitStatus> {
        let mut command = Command::new(env::current_exe()?);
        self.apply_to(command.args(args));
        command.status()
    }
}

/// Gives passwalk another name, by which it can tell what another program wants of it.
#[cfg(unix)]
pub(super) fn link_to_passwalk(name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(env::current_exe()?, name)
}

#[cfg(not(unix))]
pub(super) fn link_to_passwalk(_name: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
