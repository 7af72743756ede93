//! Making LLVM IR of bitcode, and of C, C++ and Rust.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Limits, Scratch, Tool};

const HOW_TO_GET_CLANG: &str = "Install `clang` with apt, dnf or brew, or name one with --cc";
const HOW_TO_GET_RUSTC: &str = "Install Rust with rustup, or name a rustc with --cc";
const HOW_TO_GET_OPT: &str = "Install `llvm` with apt, dnf or brew, or name an opt with --opt";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SourceKind {
    /// Or C++, which clang tells by the file's name.
    C,
    Rust,
}

impl SourceKind {
    pub fn of(file: &Path) -> Option<SourceKind> {
        match file.extension()?.to_str()?.to_lowercase().as_str() {
            "c" | "i" | "cc" | "cpp" | "cxx" | "c++" | "ii" => Some(SourceKind::C),
            "rs" => Some(SourceKind::Rust),
            _ => None,
        }
    }
}

/// The text of a bitcode file, as `opt` prints it, or else the newest one on `PATH`.
pub fn disassemble(bitcode: &[u8], opt: Option<&Path>) -> Result<String> {
    let opt = match opt.is_none().then(|| Tool::newest("opt")).flatten() {
        Some(newest) => newest,
        None => Tool::named(opt.unwrap_or(Path::new("opt")), HOW_TO_GET_OPT)?,
    };
    let scratch = Scratch::new()?;
    let file = scratch.write("input.bc", bitcode)?;
    let text = opt.output(&["-S".as_ref(), file.as_os_str()], "", &Limits::default())?;
    // The first line names the temporary file.
    Ok(text.split_inclusive('\n').skip_while(|it| it.starts_with("; ModuleID")).collect())
}

pub struct Compiler {
    tool: Tool,
    kind: SourceKind,
    flags: Vec<String>,
}

impl Compiler {
    /// An old `opt` cannot read what a new clang writes, so an unnamed clang is of `llvm` if it can be.
    pub fn find(
        kind: SourceKind,
        named: Option<&Path>,
        flags: Vec<String>,
        llvm: Option<u32>,
    ) -> Result<Compiler> {
        let tool = match (kind, named) {
            (SourceKind::Rust, _) => {
                Tool::named(named.unwrap_or(Path::new("rustc")), HOW_TO_GET_RUSTC)?
            }
            (SourceKind::C, Some(named)) => Tool::named(named, HOW_TO_GET_CLANG)?,
            (SourceKind::C, None) => llvm
                .and_then(|it| Tool::named(Path::new(&format!("clang-{it}")), "").ok())
                .or_else(|| Tool::newest("clang"))
                .with_context(|| format!("cannot find clang. {HOW_TO_GET_CLANG}"))?,
        };
        Ok(Compiler { tool, kind, flags })
    }

    /// The optimisation level that the flags ask for, such as `2` or `s`.
    pub fn level(&self) -> Option<&str> {
        self.flags.iter().rev().find_map(|flag| match (self.kind, flag.as_str()) {
            (SourceKind::Rust, "-O") | (_, "-Ofast" | "-O4") => Some("3"),
            (_, "-O" | "-Og") => Some("1"),
            (SourceKind::C, _) => flag.strip_prefix("-O"),
            (SourceKind::Rust, _) => flag.trim_start_matches("-C").strip_prefix("opt-level="),
        })
    }

    /// What the optimiser would be given, with its names and line numbers.
    pub fn compile(&self, file: &Path, is_for_opt: bool) -> Result<String> {
        let scratch = Scratch::new()?;
        let has = |start: &str| self.flags.iter().any(|it| it.contains(start));
        let mut own = match self.kind {
            SourceKind::C => "-S -emit-llvm -fno-discard-value-names -Xclang -disable-O0-optnone \
                              -Xclang -disable-llvm-passes"
                .to_owned(),
            SourceKind::Rust => "--emit=llvm-ir -Cno-prepopulate-passes -Ccodegen-units=1".into(),
        };
        // At -O0 a front end forbids inlining, and leaves out what the optimiser would use.
        let needs_level = is_for_opt && self.level().is_none();
        let defaults: &[(bool, &str)] = match self.kind {
            SourceKind::C => &[(needs_level, " -O2"), (true, " -gline-tables-only")],
            SourceKind::Rust => &[
                (needs_level, " -Copt-level=2"),
                (!has("crate-type") && !has_main(file), " --crate-type=lib"),
                (!has("--edition"), " --edition=2021"),
                (!has("debuginfo") && !has("-g"), " -Cdebuginfo=line-tables-only"),
            ],
        };
        own.extend(defaults.iter().filter(|it| it.0).map(|it| it.1));
        let out = scratch.path().join("out.ll");
        let mut args: Vec<&std::ffi::OsStr> = own.split_whitespace().map(AsRef::as_ref).collect();
        args.extend(self.flags.iter().map(std::ffi::OsStr::new));
        args.extend([file.as_os_str(), "-o".as_ref(), out.as_os_str()]);
        self.tool.output(&args, "", &Limits::default())?;
        std::fs::read_to_string(out).with_context(|| format!("{} wrote no IR", self.tool.name()))
    }

    /// The `opt` that was built with this compiler, or else one of the same LLVM release.
    pub fn own_opt(&self) -> Result<std::path::PathBuf> {
        let said = self.tool.output(&["--version", "-v"], "", &Limits::default())?;
        let marker = if self.kind == SourceKind::Rust { "LLVM version: " } else { "version " };
        let major = said.split_once(marker).and_then(|it| it.1.split('.').next()?.parse().ok());
        let major: u32 = major.with_context(|| format!("{} names no LLVM", self.tool.name()))?;
        let real = std::fs::canonicalize(&self.tool.path)?;
        let mut candidates =
            [real.with_file_name("opt"), format!("opt-{major}").into(), "opt".into()];
        // A bug report reads better with the name that is on `PATH`.
        if which::which(&candidates[1])
            .is_ok_and(|it| it.canonicalize().is_ok_and(|it| it == candidates[0]))
        {
            candidates.swap(0, 1);
        }
        let fits = |path: &std::path::PathBuf| {
            Tool::named(path, "")
                .and_then(|it| it.llvm_version())
                .is_ok_and(|it| it.1 == Some(major))
        };
        candidates.into_iter().find(fits).with_context(|| {
            let name = self.tool.name();
            format!(
                "stepping through {name}'s pipeline needs the opt of LLVM {major}. {HOW_TO_GET_OPT}"
            )
        })
    }

    /// The pipeline that the compiler says it runs. rustc and older clangs do not say.
    pub fn printed_pipeline(&self) -> Option<String> {
        let own = "-S -emit-llvm -o - -mllvm -print-pipeline-passes -x c -".split(' ');
        let flags = self.flags.iter().map(String::as_str).filter(|it| !it.starts_with("-std="));
        let args: Vec<&str> = flags.chain(own).collect();
        let said =
            (self.kind == SourceKind::C).then(|| self.tool.output(&args, "", &Limits::default()));
        Some(said?.ok()?.lines().next()?.strip_suffix(",print")?.to_owned())
    }
}

fn has_main(file: &Path) -> bool {
    std::fs::read_to_string(file)
        .is_ok_and(|text| text.lines().any(|it| it.starts_with("fn main(")))
}
