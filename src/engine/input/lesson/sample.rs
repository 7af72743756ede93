//! Reading the sample of a lesson.
//!
//! A lesson is someone else's file, and the walk that comes of it may be handed back to them. So
//! it reads nothing outside its own folder, and starts no program unless the user agrees.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::engine::input::{Program, Provenance, Request, files, open, source_file};
use crate::passes::CLASSIC;
use crate::toolchain::{Sandbox, SourceLanguage, find_clang};

/// Puts a question to the user, and returns whether they agree.
pub type Consent = fn(&str) -> bool;

static CONSENT: OnceLock<Consent> = OnceLock::new();

/// Says how to ask before a lesson starts a compiler. Until then, the answer is no.
pub fn set_consent(ask: Consent) {
    _ = CONSENT.set(ask);
}

/// The folder that a lesson lies in.
pub struct Folder {
    /// The folder as the user gave it, which is empty for the working directory.
    shown: PathBuf,
    /// The folder with symbolic links resolved.
    real: PathBuf,
}

impl Folder {
    pub fn new(shown: &Path) -> io::Result<Folder> {
        Ok(Folder { shown: shown.to_owned(), real: fs::canonicalize(Path::new(".").join(shown))? })
    }

    pub fn has(&self, name: &str) -> bool {
        self.shown.join(name).exists()
    }

    /// The file that `name` leads to, from the folder's top and without links.
    fn find(&self, name: &Path) -> Result<PathBuf> {
        let outside = || anyhow!("{} is outside the lesson's folder", name.display());
        let real = match fs::canonicalize(self.real.join(name)) {
            Ok(real) => real,
            // The message must not tell which files there are outside.
            Err(_) if name.starts_with("~") => return Err(outside()),
            Err(_)
                if name.is_absolute() || name.components().any(|it| it == Component::ParentDir) =>
            {
                return Err(outside());
            }
            Err(error) => bail!("cannot read {}: {error}", self.shown.join(name).display()),
        };
        let inside = real.strip_prefix(&self.real).map_err(|_| outside())?;
        ensure!(real.is_file(), "{} is not a file", name.display());
        Ok(inside.to_owned())
    }

    /// The text of a source file that debug information names, from where `sample` is or the top.
    pub fn source_text(&self, file: &Path, sample: &Path) -> Result<String> {
        let name = Path::new(file.file_name().unwrap_or_default());
        let in_folder = file.strip_prefix(&self.shown).unwrap_or(file);
        let places = [in_folder, &sample.with_file_name(file), &sample.with_file_name(name), name];
        let found = places.into_iter().find_map(|it| self.find(it).ok());
        let found =
            found.with_context(|| format!("the lesson's folder has no {}", name.display()))?;
        files::read_text(&self.real.join(found))
    }

    /// The program in the file `sample`.
    pub fn open(&self, sample: &str, request: &Request) -> Result<Program> {
        let inside = self.find(sample.as_ref())?;
        if let Some(kind) = SourceLanguage::of(sample.as_ref()) {
            // Whoever names a compiler wants it to run.
            if request.cc.is_none() {
                ask(sample, if kind == SourceLanguage::Rust { "rustc" } else { "clang" })?;
            }
            return self.compile(&inside, sample, kind, request);
        }
        let path = self.real.join(inside);
        if open::is_bitcode(&files::read_bytes(&path)?) && request.opt.is_none() {
            ask(sample, "opt")?;
        }
        // The dot keeps a file called `-` from meaning standard input.
        let dot = if sample == "-" { "." } else { "" };
        Program::open_for(&Path::new(dot).join(&self.shown).join(sample), request)
    }

    /// The program that the teacher has made of `sample` and put in the file `compiled`.
    pub fn open_compiled(&self, compiled: &str, sample: &str) -> Result<Program> {
        let text = files::read_decoded(&self.real.join(self.find(compiled.as_ref())?))?;
        let program = Program::parse_module(&self.name_of(compiled), &text)?.verified()?;
        // The source's name is what brings its lines to the screen.
        Ok(Program::new(&self.name_of(sample), program.module)
            .with_provenance(Provenance::Sample { passes: CLASSIC.name }))
    }

    fn name_of(&self, file: &str) -> String {
        self.shown.join(file).display().to_string()
    }

    fn compile(
        &self,
        inside: &Path,
        sample: &str,
        kind: SourceLanguage,
        request: &Request,
    ) -> Result<Program> {
        let sandbox = Sandbox::new(&self.real)?;
        let bytes = files::read_bytes(&self.real.join(inside))?;
        let text = files::from_utf16(&bytes).map_or(bytes, String::into_bytes);
        // Where the sample is a link, its own name says which language it is in.
        let name = inside.with_file_name(Path::new(sample).file_name().unwrap_or_default());
        let file = sandbox.write(&name, &text)?;

        let flags = match kind {
            SourceLanguage::C => {
                let clang =
                    find_clang(request.cc.as_deref(), source_file::release_of_tools(request))?;
                sandbox.clang_flags(&clang, &source_file::flags(request)?, &self.shown)?
            }
            SourceLanguage::Rust => sandbox.rustc_flags(&self.shown)?,
        };
        let front_end = source_file::front_end(&file, kind, request, flags)?;
        let compiled = front_end.unoptimized(&file, request.opt.is_some());
        if kind == SourceLanguage::Rust {
            sandbox.audit_rustc(compiled.is_ok())?;
        }
        let [mirror, shown] =
            [sandbox.mirror(), &self.shown].map(|it| it.join("").display().to_string());
        let compiled = compiled.map_err(|error| {
            let said = format!("{error:#}").replace(&mirror, &shown);
            let advice = "\nA lesson sees only its own folder and the system's headers";
            anyhow!("{said}{}", if said.contains("file not found") { advice } else { "" })
        })?;
        // clang does not apply its prefix map to the module's own name.
        let text = compiled.replace(&format!("'{mirror}"), "'");
        let text = text.replace(&format!("source_filename = \"{mirror}"), "source_filename = \"");
        source_file::compiled_once(&self.name_of(sample), &text, front_end)?.verified()
    }
}

fn ask(sample: &str, program: &str) -> Result<()> {
    let question = format!("This lesson needs to run {program} on its file {sample}. Run it?");
    ensure!(
        CONSENT.get().is_some_and(|agrees| agrees(&question)),
        "this needs {program}, and a lesson starts no program unless you agree: add --allow-compiler"
    );
    Ok(())
}
