//! The smallest parts of a build that can be optimized or not, each by itself.
//!
//! Most are whole jobs. ThinLTO optimizes each module of a link apart, and skips those whose object
//! is in its cache. So a cache that passwalk has put together decides how each module is treated,
//! and a cache with one object missing has the real linker compile that one module.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::store::{Store, contents};
use super::{BuildOverrides, Job, JobOptions, Project, fingerprint};
use crate::body::Symbol;
use crate::toolchain::compiler::driver::Ended;
use crate::toolchain::{
    Compilation, Driver, Failure, Input, Limits, ModuleDump, Opt, SourceLanguage, Tool,
};
use crate::walk::Stage;

/// A job, or one module of a link under ThinLTO.
#[derive(Clone)]
pub struct Piece {
    pub job: Arc<Job>,
    /// The name of the module's object in the cache.
    module: Option<String>,
    store: Arc<Store>,
    tool: Tool,
}

impl Project {
    /// The pieces of `job`. A link has to have been made of optimized compiles, both with and
    /// without optimizing again.
    pub fn pieces(&self, job: Job) -> Vec<Piece> {
        let whole =
            Piece { tool: job.tool(), job: Arc::new(job), module: None, store: self.store.clone() };
        let [plain, unoptimized] =
            [JobOptions::default(), JobOptions::unoptimized()].map(|it| whole.cache_under(&it));
        let differs =
            |name: &String| contents(&plain.join(name)) != contents(&unoptimized.join(name));
        let modules = objects_in(&plain).into_iter().filter(differs);
        let mut pieces =
            Vec::from_iter(modules.map(|it| Piece { module: Some(it), ..whole.clone() }));
        pieces.push(whole);
        pieces
    }

    /// `usual`, with an exception for each of `pieces`. Of a link, they are all or none.
    pub fn overrides(
        &self,
        usual: &BuildOverrides,
        pieces: &[(&Piece, JobOptions)],
    ) -> Result<BuildOverrides> {
        let (mut overrides, mut objects) = (usual.clone(), BTreeMap::<_, Vec<PathBuf>>::new());
        for (piece, job_options) in pieces {
            match &piece.module {
                Some(module) => objects
                    .entry(piece.job.id)
                    .or_default()
                    .push(piece.cache_under(job_options).join(module)),
                None => _ = overrides.exceptions.insert(piece.job.id, job_options.clone()),
            }
        }
        for (piece, _) in pieces.iter().filter(|it| it.0.module.is_none()) {
            if let Some(objects) = objects.get(&piece.job.id) {
                let cache = self.store.thin_cache(fingerprint(objects));
                piece.fill_cache(&cache, objects)?;
                overrides.exceptions.entry(piece.job.id).or_default().thin_cache = Some(cache);
            }
        }
        Ok(overrides)
    }
}

impl Piece {
    /// Tells it from the other pieces of the build.
    pub fn id(&self) -> u64 {
        fingerprint((self.job.id, &self.module))
    }

    pub fn is_module_of_link(&self) -> bool {
        self.module.is_some()
    }

    /// The fingerprint of what the build itself makes of it, if that has been made.
    pub fn plain_fingerprint(&self) -> Option<u64> {
        Some(self.store.record(self.store.key(&self.job, &BuildOverrides::default()))?.fingerprint)
    }

    /// Compiles it, outside any build. Gives the fingerprint of the result, or `None` if that fails.
    pub fn make(&self, job_options: &JobOptions, limits: &Limits) -> Result<Option<u64>> {
        let Some(module) = &self.module else {
            let record = self.store.make(&self.job, &self.overrides_for(job_options), limits)?;
            return Ok(if record.succeeded { Some(record.fingerprint) } else { None });
        };
        let cache = self.cache_under(job_options);
        if !cache.join(module).exists() {
            _ = self.run(job_options, &cache, limits, &mut |_| {});
        }
        Ok(contents(&cache.join(module)))
    }

    /// A compile of it that shows the passes and their dumps. It writes to the project, and has no output.
    pub fn compilation(&self) -> Compilation {
        let input = Input::Source { file: self.job.file(), module_size: 0 };
        Compilation::new(Arc::new(self.clone()), input, Stage::Optimizer)
    }

    /// Whether the bitcode that it compiles to has a body for `function`.
    pub fn defines(&self, function: Symbol) -> bool {
        let object = self.store.kept_output(self.store.key(&self.job, &BuildOverrides::default()));
        let mentions = |bytes: Vec<u8>| memchr::memmem::find(&bytes, function.as_bytes()).is_some();
        let printed = || {
            let args = ["-S", "-emit-llvm", "-o", "-", "-x", "ir", object.to_str()?];
            self.tool.output(&args, "", &Limits::default()).ok()
        };
        fs::read(&object).is_ok_and(mentions)
            && printed().is_some_and(|it| ModuleDump::new(it).function(function).is_some())
    }

    fn overrides_for(&self, job_options: &JobOptions) -> BuildOverrides {
        BuildOverrides {
            exceptions: [(self.job.id, job_options.clone())].into(),
            ..BuildOverrides::default()
        }
    }

    /// The cache that has its object under `job_options`, once that has been made.
    fn cache_under(&self, job_options: &JobOptions) -> PathBuf {
        let key = self.store.key(&self.job, &self.overrides_for(job_options));
        self.store.thin_cache(if job_options.counts_runs() {
            fingerprint((key, &self.module))
        } else {
            key
        })
    }

    /// Gives `cache` the `objects`, and the plain ones of the link's other modules but this one.
    fn fill_cache(&self, cache: &Path, objects: &[PathBuf]) -> std::io::Result<()> {
        fs::create_dir_all(cache)?;
        let plain = self.cache_under(&JobOptions::default());
        let others = objects_in(&plain).into_iter().filter(|it| Some(it) != self.module.as_ref());
        for object in objects.iter().cloned().chain(others.map(|it| plain.join(it))) {
            let name = cache.join(object.file_name().unwrap_or_default());
            if !name.exists() {
                fs::hard_link(object, name)?;
            }
        }
        Ok(())
    }

    fn run(
        &self,
        job_options: &JobOptions,
        cache: &Path,
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended {
        self.fill_cache(cache, &[]).map_err(Failure::Io)?;
        let job_options = JobOptions { thin_cache: Some(cache.to_owned()), ..job_options.clone() };
        self.job.run(&job_options, None, limits, hear)
    }
}

impl Driver for Piece {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn has_stage(&self, _: Stage) -> bool {
        true
    }

    fn pipeline(&self) -> String {
        self.job.file().display().to_string()
    }

    fn compile(
        &self,
        _: &Input,
        _: Stage,
        options: &[String],
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended {
        let cache = self.store.thin_cache(fastrand::u64(..));
        let ended = self.run(&JobOptions::with_options(options.to_vec()), &cache, limits, hear);
        _ = fs::remove_dir_all(cache);
        ended
    }

    fn flags(&self) -> &[String] {
        &self.job.flags
    }

    fn opt(&self) -> Result<Opt> {
        let language = if self.job.is_rust() { SourceLanguage::Rust } else { SourceLanguage::C };
        language
            .front_end(Some(&self.job.program), &self.job.file(), self.job.flags.clone(), None)?
            .opt()
    }
}

fn objects_in(cache: &Path) -> Vec<String> {
    let entries = fs::read_dir(cache).into_iter().flatten().flatten();
    let names = entries.filter_map(|it| it.file_name().into_string().ok());
    let mut names = Vec::from_iter(names.filter(|it| it.starts_with("llvmcache-")));
    names.sort();
    names
}
