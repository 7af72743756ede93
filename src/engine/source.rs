//! C, C++ and Rust files, which a compiler has to turn into LLVM IR first.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Program, Request, files};
use crate::toolchain::{Compiler, Limits, Scratch, SourceKind, Tool};

/// What a source file is walked through, unless its flags or the user say otherwise.
pub(super) const PASSES: &str = crate::passes::CLASSIC.name;

impl Request {
    /// Asks for built-in `passes`, unless the user has said what is to run.
    pub(super) fn suggest(&mut self, passes: &str) {
        let tools = [&self.opt, &self.llc, &self.lower_with];
        if self.target.is_none() && tools.iter().all(|it| it.is_none()) {
            self.passes.get_or_insert_with(|| passes.into());
        }
    }
}

/// Whether `text` starts as source code does, and as LLVM's formats never do.
pub(super) fn resembles_source(text: &str) -> bool {
    let starts = ["//", "#include", "#[", "int ", "void ", "static ", "unsigned ", "fn ", "pub "];
    starts.iter().any(|it| text.trim_start().starts_with(it))
}

/// The program, not yet verified. `request` is changed to ask for the compiler's own passes, if
/// its flags do.
pub(super) fn compile(path: &Path, kind: SourceKind, request: &mut Request) -> Result<Program> {
    let text = emit(path, kind, request).or_else(|error| {
        let named = request.cc.as_deref().filter(|_| kind == SourceKind::C);
        named.map_or(Ok(()), ensure_is_not_gcc).and(Err(error))
    })?;
    let mut program = Program::parse_module(&files::name_of(path), &text)?;
    let has_language = request.cflags.as_ref().is_some_and(|it| it.contains("-x"));
    if path.extension().is_some_and(|it| it == "C") && !has_language {
        program.note = Some("a name that ends in .C means C++; for C, add --cflags=-xc".into());
    }
    Ok(program)
}

fn emit(path: &Path, kind: SourceKind, request: &mut Request) -> Result<String> {
    let flags = shlex::split(request.cflags.as_deref().unwrap_or_default());
    let mut flags = flags.context("--cflags has a quote that is not closed")?;
    // rustc names the crate after the file, and takes few of the characters that a file may have.
    if kind == SourceKind::Rust && !flags.iter().any(|it| it.starts_with("--crate-name")) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        flags.push(format!("--crate-name={}", stem.replace(|c: char| !c.is_alphanumeric(), "_")));
    }
    // No compiler reads UTF-16, so it gets a copy. The headers stay beside the original.
    let (scratch, mut file) = (Scratch::new()?, path.to_owned());
    if let Some(text) = files::from_utf16(&files::read_bytes(path)?) {
        file = scratch.write(&path.file_name().unwrap_or_default().to_string_lossy(), text)?;
        let (copy, folder) = (file.with_file_name(""), path.with_file_name(""));
        let renaming = format!("{}={}", copy.display(), folder.display());
        flags.extend(match kind {
            SourceKind::C => vec![
                format!("-iquote{}", Path::new(".").join(folder).display()),
                format!("-ffile-prefix-map={renaming}"),
            ],
            SourceKind::Rust => vec![format!("--remap-path-prefix={renaming}")],
        });
    }
    let tool = request.opt.as_ref().or(request.llc.as_ref());
    let llvm = tool.and_then(|it| Tool::named(it, "").ok()?.llvm_version().ok()?.1);
    let compiler = Compiler::find(kind, request.cc.as_deref(), flags, llvm)?;
    let level = compiler.level().filter(|&it| it != "0");
    if let Some(level) = level.filter(|_| request.passes.is_none() && request.target.is_none()) {
        // The text of a pipeline does not carry over to another release.
        let printed = request.opt.is_none().then(|| compiler.printed_pipeline()).flatten();
        request.passes = Some(printed.unwrap_or_else(|| format!("default<O{level}>")));
        if request.opt.is_none() {
            request.opt = Some(compiler.own_opt()?);
        }
    }
    request.suggest(PASSES);
    compiler.compile(&file, request.opt.is_some())
}

/// GCC would only complain of flags that the user never gave. It is often called `cc`.
fn ensure_is_not_gcc(compiler: &Path) -> Result<()> {
    let said = Tool::named(compiler, "")
        .and_then(|it| it.output(&["--version"], "", &Limits::brief()))
        .unwrap_or_default();
    ensure!(
        !said.contains("Free Software Foundation"),
        "{} is GCC, which makes no LLVM IR: name a clang with --cc, or leave --cc out",
        compiler.display()
    );
    Ok(())
}
