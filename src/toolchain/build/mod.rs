//! Running the user's own build, with passwalk standing in for its compilers.
//!
//! No file of the project is edited, and the build may name its compiler by any path:
//!
//! - Every clang edits its arguments as `CCC_OVERRIDE_OPTIONS` says. Ours drops them all, and leaves
//!   one link for a "linker" that is passwalk, which reads the real arguments from its parent.
//! - cargo has `RUSTC_WRAPPER`, and other builds find a `rustc` of ours first on `PATH`.
//!
//! The stand-in cuts each command into [`Job`]s, treats each as the [`BuildOverrides`] say, and keeps what
//! they write. So a later build runs only the jobs whose options are new.

mod clang;
mod job;
mod piece;
mod rustc;
mod stand_in;
mod store;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
pub use job::{Job, JobId, JobOptions};
pub use piece::Piece;
use serde::{Deserialize, Serialize};
pub use stand_in::stand_in_if_called_as_compiler;
use store::Store;

use super::process::Output;
use super::{Failure, Limits, Scratch, Surroundings, Tool, link_to_passwalk};

/// What the stand-in is to do with each job of one build.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct BuildOverrides {
    /// What the jobs get that make one object or library.
    pub compiles: JobOptions,
    /// What the jobs get that make a program of them, and may optimize again as they do.
    pub links: JobOptions,
    pub exceptions: BTreeMap<JobId, JobOptions>,
}

/// The project in the current folder, whose builds passwalk has a hand in.
pub struct Project {
    store: Arc<Store>,
    shell: Tool,
    _scratch: Scratch,
}

/// One run of a command of the user's.
pub struct CommandRun {
    pub ended: Result<Output, Failure>,
    /// The jobs that it asked for.
    pub jobs: IndexSet<JobId>,
}

impl BuildOverrides {
    pub fn for_all(job_options: JobOptions) -> BuildOverrides {
        BuildOverrides {
            compiles: job_options.clone(),
            links: job_options,
            exceptions: BTreeMap::new(),
        }
    }
}

impl Project {
    /// With a `compiler`, passwalk stands in for no other.
    pub fn new(compiler: Option<&Path>) -> Result<Project> {
        ensure!(cfg!(target_os = "linux"), "standing in for a compiler works only on Linux");
        let scratch = Scratch::new()?;
        let folder = std::path::absolute(scratch.path())?;
        ensure!(
            folder.to_str().is_some_and(|it| !it.contains([' ', ':', ','])),
            "clang cannot be told of {}: set TMPDIR to a folder without a blank, colon or comma",
            folder.display()
        );
        let compiler = compiler.map(|it| Tool::named(it, "--cc names what the build calls"));
        let store = Store::create(folder, compiler.transpose()?.as_ref())?;
        for name in stand_in::NAMES {
            link_to_passwalk(&store.programs().join(name))?;
        }
        let shell = Tool::named(Path::new("/bin/sh"), "It runs --build and --test")?;
        Ok(Project { store: Arc::new(store), shell, _scratch: scratch })
    }

    /// Sets what the stand-ins do in the commands from now on.
    pub fn set_overrides(&self, overrides: &BuildOverrides) -> Result<()> {
        self.store.set_overrides(overrides).context("cannot write to the temporary folder")
    }

    /// Runs a shell command under the latest overrides.
    pub fn run(&self, command: &str, limits: &Limits) -> Result<CommandRun> {
        let mut surroundings = Surroundings::current()?;
        surroundings.variables.extend(stand_in::variables(&self.store.programs()));
        let ended = self.run_in(surroundings, command, limits);
        Ok(CommandRun { ended, jobs: self.store.take_requests()? })
    }

    /// Runs a shell command with the real compilers.
    pub fn run_plainly(&self, command: &str, limits: &Limits) -> Result<Result<Output, Failure>> {
        Ok(self.run_in(Surroundings::current()?, command, limits))
    }

    fn run_in(
        &self,
        mut surroundings: Surroundings,
        command: &str,
        limits: &Limits,
    ) -> Result<Output, Failure> {
        // A compiler cache would hide jobs, and would keep their altered objects for good.
        for name in ["CCACHE_DISABLE", "SCCACHE_RECACHE"] {
            surroundings.variables.insert(name.into(), "1".into());
        }
        self.shell.started_in(&surroundings).run(&["-c", command], "", limits)
    }

    pub fn job(&self, id: JobId) -> Result<Job> {
        self.store.job(id)
    }

    /// Deletes what the jobs so far have written, so that no build takes it for up to date.
    pub fn remove_outputs(&self) -> Result<()> {
        for job in self.store.jobs()? {
            let output = job.surroundings.directory.join(&job.output);
            if output.is_file() {
                let removed = fs::remove_file(&output);
                removed.with_context(|| format!("cannot remove {}", output.display()))?;
            }
        }
        Ok(())
    }
}

/// A hash that is the same in every process of this build of passwalk.
pub fn fingerprint(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// `path` as the user would type it in the current folder.
fn shown(directory: &Path, path: &Path) -> PathBuf {
    let whole = directory.join(path);
    let whole = fs::canonicalize(&whole).unwrap_or(whole);
    let here = env::current_dir().unwrap_or_default();
    whole.strip_prefix(here).unwrap_or(&whole).to_owned()
}
