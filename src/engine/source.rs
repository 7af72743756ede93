//! Files that another program has to turn into LLVM IR first.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::lesson::{Script, is_lesson};
use super::{LESSONS, Program, Request, SAMPLES, files};
use crate::toolchain::{self, Compiler, SourceKind, Tool};

/// What a source file is walked through, unless its flags or the user say otherwise.
pub(super) const PASSES: &str = crate::passes::CLASSIC.name;

pub(super) fn is_bitcode(bytes: &[u8]) -> bool {
    // The second is the wrapper that Apple's tools write.
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

impl Program {
    /// Reads the file that `request` names, which may be built in. A lesson or a source file comes
    /// with its own passes, which `request` is changed to ask for.
    pub fn load(request: &mut Request) -> Result<Program> {
        let path = request.file.clone().context("no file is named")?;
        let name = path.display().to_string();
        let program = match LESSONS.iter().find(|it| it.name == name && !path.exists()) {
            Some(lesson) => Script::parse(&name, lesson.text.into())?.load(None, request)?,
            None if is_lesson(&path) => {
                let text = files::read_decoded(&path)?;
                Script::parse(&name, text)?.load(path.parent(), request)?
            }
            None => Program::open_for(&path, request)?,
        };
        match &request.lower_with {
            Some(llc) => program.lower(llc, request.target.as_deref(), &request.tool_args),
            None => Ok(program),
        }
    }

    pub(super) fn open_for(path: &Path, request: &mut Request) -> Result<Program> {
        let name = path.display().to_string();
        if let Some(sample) = SAMPLES.iter().find(|it| it.name == name && !path.exists()) {
            sample.passes.into_iter().for_each(|it| request.suggest(it));
            return Program::parse(sample.name, sample.text);
        } else if let Some(kind) = SourceKind::of(path) {
            File::open(path).with_context(|| format!("cannot read {name}"))?;
            return Program::parse(&name, &compile(path, kind, request)?);
        }
        ensure!(
            request.cc.is_none() && request.cflags.is_none(),
            "--cc and --cflags are for a .c, .cpp or .rs file, and {name} is none of these"
        );
        let mut start = [0; 4];
        let peeked = request.opt.is_some()
            && path.is_file()
            && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok();
        if peeked && is_bitcode(&start) {
            // Only the user's own opt is sure to print IR that it can read.
            let text = toolchain::disassemble(&files::read_bytes(path)?, request.opt.as_deref())?;
            return Program::parse(&name, &text);
        }
        Program::open(path)
    }
}

impl Request {
    /// Asks for built-in `passes`, unless the user has said what is to run.
    fn suggest(&mut self, passes: &str) {
        let tools = [&self.opt, &self.llc, &self.lower_with];
        if self.target.is_none() && tools.iter().all(|it| it.is_none()) {
            self.passes.get_or_insert_with(|| passes.into());
        }
    }
}

fn compile(path: &Path, kind: SourceKind, request: &mut Request) -> Result<String> {
    let flags = shlex::split(request.cflags.as_deref().unwrap_or_default());
    let flags = flags.context("--cflags has a quote that is not closed")?;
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
    compiler.compile(path, request.opt.is_some())
}
