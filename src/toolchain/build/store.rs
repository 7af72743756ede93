//! The folder through which passwalk and its stand-ins work together, and the cache in it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use indexmap::IndexSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::job::JobKind;
use super::{BuildOverrides, Job, JobId, JobOptions, clang, fingerprint, rustc};
use crate::toolchain::{Limits, Tool};

const SETTINGS: &str = "settings.json";
const OVERRIDES: &str = "overrides.json";
const REQUESTS: &str = "requests";
const BITCODE_MARK: &str = "has-bitcode";
const RECORD: &str = "record.json";
pub(super) const OVERRIDE: &str = "CCC_OVERRIDE_OPTIONS";

/// The shared folder. Several stand-ins use it at once, so whatever they write appears whole or not at all.
pub(super) struct Store {
    folder: PathBuf,
    pub settings: Settings,
}

/// What stays the same from one build to the next.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    /// The real path and the version of the only compiler to stand in for.
    pub compiler: Option<(PathBuf, String)>,
    /// The user's own value of [`OVERRIDE`].
    pub own_override: Option<String>,
}

/// What one run of a job came to.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
    /// The fingerprint of its main output.
    pub fingerprint: u64,
    /// The files that it read, each with its fingerprint. The build may generate some anew.
    inputs: Vec<(PathBuf, Option<u64>)>,
    /// The files that it wrote. The copy of each is named after its place in this list.
    outputs: Vec<PathBuf>,
}

impl Store {
    pub fn create(folder: PathBuf, compiler: Option<&Tool>) -> Result<Store> {
        // The jobs hold the build's environment, which may have secrets.
        #[cfg(unix)]
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        for name in ["programs", "jobs", "objects", "records", "thin"] {
            fs::create_dir(folder.join(name))?;
        }
        let identify = |it: &Tool| anyhow::Ok((fs::canonicalize(&it.path)?, version_of(it)?));
        let compiler = compiler.map(identify).transpose()?;
        let settings = Settings { compiler, own_override: std::env::var(OVERRIDE).ok() };
        let store = Store { folder, settings };
        store.write(SETTINGS, &store.settings)?;
        Ok(store)
    }

    /// The store that `program` is one of the stand-ins of.
    pub fn around(program: &Path) -> Option<Store> {
        let folder = program.parent()?.parent()?.to_owned();
        Some(Store { settings: read(&folder.join(SETTINGS)).ok()?, folder })
    }

    pub fn programs(&self) -> PathBuf {
        self.folder.join("programs")
    }

    /// Where a job writes an object that the build never sees.
    pub fn object_of(&self, id: JobId) -> PathBuf {
        self.folder.join(format!("objects/{}.o", id.0))
    }

    pub fn thin_cache(&self, key: u64) -> PathBuf {
        self.folder.join(format!("thin/{key}"))
    }

    pub fn has_seen_bitcode(&self) -> bool {
        self.folder.join(BITCODE_MARK).exists()
    }

    pub fn set_overrides(&self, overrides: &BuildOverrides) -> io::Result<()> {
        self.write(OVERRIDES, overrides)
    }

    pub fn overrides(&self) -> Result<BuildOverrides> {
        read(&self.folder.join(OVERRIDES))
    }

    pub fn job(&self, id: JobId) -> Result<Job> {
        read(&self.folder.join(format!("jobs/{}", id.0)))
    }

    pub fn jobs(&self) -> Result<Vec<Job>> {
        fs::read_dir(self.folder.join("jobs"))?.map(|it| read(&it?.path())).collect()
    }

    pub fn note_request(&self, job: &Job) -> io::Result<()> {
        let mut job = job.clone();
        // These lead to a server of job slots, which ends with the build.
        job.surroundings
            .variables
            .retain(|name, _| !name.ends_with("MAKEFLAGS") && name != "MFLAGS");
        self.write(&format!("jobs/{}", job.id.0), &job)?;
        if job.flags.iter().any(|it| it.starts_with("-flto")) {
            File::create(self.folder.join(BITCODE_MARK))?;
        }
        let mut requests =
            File::options().create(true).append(true).open(self.folder.join(REQUESTS))?;
        requests.write_all(format!("{}\n", job.id.0).as_bytes())
    }

    /// The jobs that have been asked for since the last call.
    pub fn take_requests(&self) -> io::Result<IndexSet<JobId>> {
        let path = self.folder.join(REQUESTS);
        let text = fs::read_to_string(&path).unwrap_or_default();
        File::create(path)?;
        Ok(text.lines().filter_map(|it| it.parse().ok().map(JobId)).collect())
    }

    /// What decides the output of `job` under `overrides`, apart from the files that it reads.
    pub fn key(&self, job: &Job, overrides: &BuildOverrides) -> u64 {
        let is_compile = |id: &JobId| self.job(*id).is_ok_and(|it| !it.is_link());
        // A link may reach the other jobs' outputs through archives and search paths.
        let mut linked = Vec::new();
        if job.is_link() {
            linked.extend(overrides.exceptions.iter().filter(|it| is_compile(it.0)));
            linked.push((&job.id, &overrides.compiles));
        }
        fingerprint((job.id, options_of(job, overrides), linked))
    }

    /// Puts the outputs of `job` in their places: from the cache, or else by running it.
    pub fn make(&self, job: &Job, overrides: &BuildOverrides, limits: &Limits) -> Result<Record> {
        let key = self.key(job, overrides);
        let folder = self.record_folder(key);
        let is_current = |it: &Record| it.inputs.iter().all(|(path, old)| contents(path) == *old);
        if let Some(record) = self.record(key).filter(is_current) {
            job.create_output_folder()?;
            for (index, output) in record.outputs.iter().enumerate() {
                // The old file may be running, or have another name too.
                _ = fs::remove_file(output);
                let copied = fs::copy(folder.join(index.to_string()), output);
                copied.with_context(|| format!("cannot write {}", output.display()))?;
            }
            return Ok(record);
        }
        let mut job_options = options_of(job, overrides);
        job_options.thin_cache.get_or_insert_with(|| self.thin_cache(key));
        let draft = tempfile::tempdir_in(&self.folder)?;
        let record = run(job, &job_options, draft.path(), limits)?;
        let is_whole =
            job.kind != JobKind::ClangLink || job.is_optimizing && !clang::has_unknown_outputs(job);
        if record.succeeded && is_whole {
            for (index, output) in record.outputs.iter().enumerate() {
                fs::copy(output, draft.path().join(index.to_string()))?;
            }
            fs::write(draft.path().join(RECORD), serde_json::to_vec(&record)?)?;
            _ = fs::remove_dir_all(&folder);
            // If this fails, another stand-in has just kept the same.
            _ = fs::rename(draft.path(), &folder);
        }
        Ok(record)
    }

    pub fn record(&self, key: u64) -> Option<Record> {
        read(&self.record_folder(key).join(RECORD)).ok()
    }

    /// The copy of the main output in a record.
    pub fn kept_output(&self, key: u64) -> PathBuf {
        self.record_folder(key).join("0")
    }

    fn record_folder(&self, key: u64) -> PathBuf {
        self.folder.join(format!("records/{key}"))
    }

    fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(value)?)?;
        Ok(file.persist(self.folder.join(name)).map(drop)?)
    }
}

fn options_of(job: &Job, overrides: &BuildOverrides) -> JobOptions {
    let usual = if job.is_link() { &overrides.links } else { &overrides.compiles };
    match job.is_optimizing {
        true => overrides.exceptions.get(&job.id).unwrap_or(usual).clone(),
        false => JobOptions::default(),
    }
}

fn run(job: &Job, job_options: &JobOptions, draft: &Path, limits: &Limits) -> Result<Record> {
    let modified =
        |path: &PathBuf| -> Option<SystemTime> { fs::metadata(path).ok()?.modified().ok() };
    let side_outputs = job.side_outputs.iter().map(|it| job.path(it));
    let side_outputs = Vec::from_iter(side_outputs.map(|it| (modified(&it), it)));
    let (header_list, mut stderr) = (draft.join("headers"), String::new());
    let mut hear = |line: &str| {
        if !line.starts_with("BISECT: ") {
            stderr.extend([line, "\n"]);
        }
    };
    let ended = job.run(job_options, Some(&header_list), limits, &mut hear);
    let (status, stdout) = ended.map_err(|failure| anyhow!("{} {failure}", job.tool().name()))?;

    let mut read = Vec::from_iter(job.source.clone());
    read.extend(fs::read_to_string(header_list).unwrap_or_default().lines().map(PathBuf::from));
    match job.kind {
        JobKind::ClangCompile => {}
        JobKind::ClangLink => {
            read.extend(job.args.iter().filter(|it| !it.starts_with('-')).map(PathBuf::from))
        }
        JobKind::RustLibrary | JobKind::RustProgram => read.extend(rustc::files_read(job)),
    }
    // No build writes the system's headers, and they are most of what a compile reads.
    let is_systems = |it: &Path| {
        it.starts_with("/usr/include") || it.starts_with("/usr/lib") || it.starts_with("/usr/bin")
    };
    let read = IndexSet::<PathBuf>::from_iter(
        read.iter().filter(|it| **it != job.output && !is_systems(it)).map(|it| job.path(it)),
    );
    let written = side_outputs.into_iter().filter(|(old, path)| modified(path) != *old);
    let output = job.path(&job.output);
    Ok(Record {
        succeeded: status.success(),
        stdout,
        stderr,
        fingerprint: contents(&output).unwrap_or_default(),
        inputs: read.into_iter().map(|it| (it.clone(), contents(&it))).collect(),
        outputs: [output].into_iter().chain(written.map(|it| it.1)).collect(),
    })
}

/// The fingerprint of a file.
pub(super) fn contents(path: &Path) -> Option<u64> {
    if path.is_file() { fs::read(path).ok().map(fingerprint) } else { None }
}

pub(super) fn version_of(tool: &Tool) -> Result<String> {
    let said = tool.output(&["--version"], "", &Limits::brief())?;
    Ok(said.lines().next().unwrap_or_default().to_owned())
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(serde_json::from_slice(&bytes)?)
}
