//! One compile or one link of the user's build.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{clang, fingerprint, rustc, shown};
use crate::toolchain::compiler::driver::Ended;
use crate::toolchain::compiler::stop_after;
use crate::toolchain::{Failure, Limits, Surroundings, Tool};

/// Identifies a job. It is the same in every build that gives the same command in the same folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
pub struct JobId(pub(super) u64);

/// What kind of work a job is.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub(super) enum JobKind {
    ClangCompile,
    /// It optimizes only under LTO.
    ClangLink,
    /// A library, or else a build script or a macro, which no optimized code goes into.
    RustLibrary,
    RustProgram,
}

/// A command of a compiler that has one result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub(super) kind: JobKind,
    pub program: PathBuf,
    pub(super) args: Vec<String>,
    pub surroundings: Surroundings,
    /// The source file, as the command spells it. A link has none.
    pub source: Option<PathBuf>,
    /// The arguments that say how the source is compiled, and not what is written.
    pub flags: Vec<String>,
    pub(super) output: PathBuf,
    /// What it may write beside that, such as a list of dependencies.
    pub(super) side_outputs: Vec<PathBuf>,
    pub is_optimizing: bool,
}

/// How a job differs from what the build asked for. The default is not at all.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct JobOptions {
    /// More options for LLVM.
    pub options: Vec<String>,
    /// More flags for clang.
    pub flags: Vec<String>,
    /// For a link, the cache in which ThinLTO finds the objects of its modules.
    pub thin_cache: Option<PathBuf>,
}

impl JobOptions {
    /// No optional pass runs. Unlike `-O0`, this leaves the front end's work as it is.
    pub fn unoptimized() -> JobOptions {
        JobOptions::with_options(vec![stop_after(0)])
    }

    pub fn with_options(options: Vec<String>) -> JobOptions {
        JobOptions { options, ..JobOptions::default() }
    }

    /// Whether runs are told apart by their numbers, which threads would give out at random.
    pub(super) fn counts_runs(&self) -> bool {
        !self.options.is_empty() && self.options != JobOptions::unoptimized().options
    }

    /// The options as the text of a response file.
    ///
    /// rustc and the linkers get them on standard input. Their command line then stays the same, and
    /// so do the hashes that they make of it: a crate's identity, and the keys of ThinLTO's cache.
    fn response_file(&self) -> String {
        let quoted =
            |it: &String| format!("\"{}\"\n", it.replace('\\', r"\\").replace('"', "\\\""));
        self.options.iter().map(quoted).collect()
    }
}

impl JobId {
    pub(super) fn of(tool: &Tool, surroundings: &Surroundings, args: &[String]) -> JobId {
        JobId(fingerprint((&tool.path, &surroundings.directory, args)))
    }
}

impl Job {
    /// Whether it reads what other jobs have optimized.
    pub fn is_link(&self) -> bool {
        matches!(self.kind, JobKind::ClangLink | JobKind::RustProgram)
    }

    pub fn is_rust(&self) -> bool {
        matches!(self.kind, JobKind::RustLibrary | JobKind::RustProgram)
    }

    /// Whether it optimizes the code of other jobs together.
    pub fn is_lto(&self) -> bool {
        match self.kind {
            JobKind::ClangLink => self.is_optimizing,
            JobKind::RustProgram => rustc::lto(&self.args).is_some(),
            JobKind::ClangCompile | JobKind::RustLibrary => false,
        }
    }

    /// Its source, or else its output, from the current folder.
    pub fn file(&self) -> PathBuf {
        shown(&self.surroundings.directory, self.source.as_ref().unwrap_or(&self.output))
    }

    /// The variables that the build sets, and that the source reads as it is compiled.
    pub fn variables_read(&self) -> Vec<(String, String)> {
        let is_set = |(name, value): &(&String, &String)| {
            std::env::var(name).as_ref() != Ok(*value) && rustc::reads_variable(self, name)
        };
        self.surroundings
            .variables
            .iter()
            .filter(is_set)
            .map(|it| (it.0.into(), it.1.into()))
            .collect()
    }

    pub(super) fn path(&self, file: &Path) -> PathBuf {
        self.surroundings.directory.join(file)
    }

    pub fn tool(&self) -> Tool {
        Tool::exactly(&self.program).started_in(&self.surroundings)
    }

    /// A build may remove the folder of an output once it has moved that elsewhere.
    pub(super) fn create_output_folder(&self) -> std::io::Result<()> {
        self.path(&self.output).parent().map_or(Ok(()), std::fs::create_dir_all)
    }

    /// Writes its outputs where the build wants them. clang lists the headers that it reads in
    /// `header_list`.
    pub(super) fn run(
        &self,
        job_options: &JobOptions,
        header_list: Option<&Path>,
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended {
        let (mut args, mut surroundings) = (self.args.clone(), self.surroundings.clone());
        let mut set = |name: &str, value: String| surroundings.variables.insert(name.into(), value);
        match self.kind {
            _ if !self.is_optimizing => {}
            JobKind::ClangCompile => args.extend(clang::compile_arguments(job_options)),
            JobKind::ClangLink => args.extend(clang::link_arguments(self, job_options)),
            JobKind::RustLibrary | JobKind::RustProgram => {
                args = rustc::arguments(&args, job_options);
                if job_options.counts_runs() && self.is_lto() {
                    args.push("-Zno-parallel-backend".into());
                    set("RUSTC_BOOTSTRAP", "1".into());
                }
            }
        }
        if let Some(list) = header_list {
            set("CC_PRINT_HEADERS", "1".into());
            set("CC_PRINT_HEADERS_FILE", list.display().to_string());
        }
        self.create_output_folder().map_err(Failure::Io)?;
        let tool = Tool::exactly(&self.program).started_in(&surroundings);
        tool.stream_lines(&args, &job_options.response_file(), limits, hear)
    }
}
