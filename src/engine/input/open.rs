//! From the name of a file to a program. What the file holds decides its kind.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::diagnostic::locate;
use super::lesson::{Script, is_lesson};
use super::program::Module;
use super::{
    LESSONS, Program, Provenance, Request, SAMPLES, files, paste_hints, reproducer, saved,
    source_file,
};
use crate::engine::walk_file::format;
use crate::toolchain::{Dump, Opt, SourceLanguage, read_log};
use crate::{ir, mir};

enum Contents {
    /// A program that is parsed but not yet verified.
    Code(Box<Program>),
    Lesson(Box<Script>),
}

impl Contents {
    fn of(path: &Path, request: &Request) -> Result<Contents> {
        let code = |program: Program| Contents::Code(program.into());
        let lesson = |script: Script| Contents::Lesson(script.into());
        let name = files::name_of(path);
        let is_built_in = |it: &&super::Sample| it.name == name && !path.exists();
        if let Some(built_in) = LESSONS.iter().find(is_built_in) {
            return Script::parse(&name, built_in.text.into()).map(lesson);
        } else if let Some(sample) = SAMPLES.iter().find(is_built_in) {
            let provenance =
                sample.passes.map_or(Provenance::Code, |passes| Provenance::Sample { passes });
            return Program::parse_module(&name, sample.text)
                .map(|it| code(it.with_provenance(provenance)));
        } else if let Some(kind) = SourceLanguage::of(path) {
            return source_file::compile(path, kind, request).map(code);
        }
        let bytes = files::read_bytes(path)?;
        let program = if format::is_walk(&bytes) {
            saved::read(&name, &bytes)
        } else if is_bitcode(&bytes) {
            // Only the user's own opt is sure to print IR that it can read.
            let text = Opt::disassemble(&bytes, request.opt.as_deref());
            Program::parse_module(&name, &text.with_context(|| format!("{name} is bitcode"))?)
        } else {
            let text = files::decode(&name, &bytes)?;
            if is_lesson(path) || text.contains("\n[[note]]") {
                return Script::parse(&name, text.into_owned()).map(lesson);
            }
            if reproducer::is_reproducer(&text) {
                return reproducer::open(path, &text, request).map(code);
            }
            // The module keeps its text, so the file's bytes can go before it is parsed.
            let text = Arc::from(text);
            drop(bytes);
            Program::of_text(&name, &text)
        };
        ensure!(
            request.cc.is_none() && request.cflags.is_none(),
            "--cc and --cflags are for a .c, .cpp or .rs file, and {name} is none of these"
        );
        program.map(code)
    }

    fn code(self) -> Result<Program> {
        match self {
            Contents::Code(program) => Ok(*program),
            Contents::Lesson(script) => bail!("{} is a lesson, and not code", script.name),
        }
    }
}

pub(super) fn is_bitcode(bytes: &[u8]) -> bool {
    // The second is the wrapper that Apple's tools write.
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// Whether a log is of `-print-changed=diff` or `=cdiff`, which has code only in its first dump.
fn shows_only_diffs(text: &str, dumps: &[Dump]) -> bool {
    let has_code = |it: &Dump| {
        it.run().is_some() && it.after.as_ref().is_some_and(|it| !it.names().is_empty())
    };
    let is_edit =
        |line: &str| ["-  ", "+  ", "\x1b[31m-", "\x1b[32m+"].iter().any(|it| line.starts_with(it));
    !dumps.iter().any(has_code) && text.lines().any(is_edit)
}

impl Program {
    /// Reads the file that `request` names, which may be built in.
    pub fn load(request: &Request) -> Result<Program> {
        let path = request.file.clone().context("no file is named")?;
        let program = match Contents::of(&path, request)? {
            Contents::Code(program) => program.verified()?,
            Contents::Lesson(script) => {
                let is_built_in = !path.exists() && path != Path::new("-");
                script.load(if is_built_in { None } else { path.parent() }, request)?
            }
        };
        if let Some(after) = &request.after {
            return program.paired_with(after);
        }
        match &request.lower_with {
            Some(llc) => program.lower(llc, request.target.as_deref(), &request.tool_args),
            None => Ok(program),
        }
    }

    fn paired_with(self, after: &Path) -> Result<Program> {
        let after = Program::open_unverified(after)?;
        for program in [&self, &after] {
            let is_code =
                matches!(program.provenance, Provenance::Code | Provenance::Sample { .. });
            ensure!(
                is_code,
                "two files have to be IR or Machine IR, and {} is not",
                program.name()
            );
        }
        self.ensure_same_kind(&after)?;
        Ok(self.with_provenance(Provenance::TwoFiles(after.into())))
    }

    pub(in crate::engine) fn ensure_same_kind(&self, other: &Program) -> Result<()> {
        let [(name, kind), (its_name, its_kind)] = [self, other].map(|it| (it.name(), it.kind()));
        ensure!(kind == its_kind, "{name} is {kind}, but {its_name} is {its_kind}");
        Ok(())
    }

    /// Reads a file of code, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Program> {
        Program::open_for(path, &Request::default())
    }

    pub(super) fn open_for(path: &Path, request: &Request) -> Result<Program> {
        Contents::of(path, request)?.code()?.verified()
    }

    pub(in crate::engine) fn open_unverified(path: &Path) -> Result<Program> {
        Contents::of(path, &Request::default())?.code()
    }

    pub fn parse(name: &str, text: &str) -> Result<Program> {
        Program::of_text(name, &text.into())?.verified()
    }

    fn of_text(name: &str, text: &Arc<str>) -> Result<Program> {
        let Some(dumps) = read_log(text) else { return Program::of_code(name, text) };
        // One dump tells of no step, so it is more use as the input of other passes.
        if text.matches("*** IR ").nth(1).is_none()
            && let Ok(pasted) = Program::of_code(name, text).and_then(Program::verified)
        {
            return Ok(pasted);
        }
        // What a log's reader does not understand, it passes over.
        let mut lines = (1..).zip(text.lines());
        let damage = lines.find_map(|(number, line)| {
            Some(format!("line {number} of {name} {}", paste_hints::unseen_in(line)?))
        });
        let advice = "Make it with -print-changed or -print-after-all, not =diff";
        ensure!(!shows_only_diffs(text, &dumps), "{name} is a log of diffs, not of code. {advice}");
        let Some(module) = Module::of_log(text, &dumps) else {
            let advice = damage.map_or(advice.into(), |it| format!("Note that {it}"));
            bail!("{name} is a log of LLVM's passes, but it shows no whole function. {advice}");
        };
        let mut program = Program::new(name, module).with_provenance(Provenance::Log(dumps.into()));
        program.note = damage.map(|it| format!("steps may be missing, since {it}"));
        Ok(program)
    }

    /// A module, or functions that were pasted without theirs.
    fn of_code(name: &str, text: &Arc<str>) -> Result<Program> {
        let whole = Program::parse_shared(name, text);
        if whole.as_ref().is_ok_and(|it| !it.is_ir() || !it.ir().lacks_attributes()) {
            return whole;
        }
        let completed = match mir::complete(text) {
            None if !mir::is_mir(text) => ir::complete(text),
            completed => completed.map(Ok),
        };
        let Some(completed) = completed else {
            ensure!(
                whole.is_ok() || !source_file::resembles_source(text),
                "{name} looks like C, C++ or Rust. To say which, put it in a file whose name ends \
                 in .c, .cpp or .rs"
            );
            return whole;
        };
        let completed = completed.map_err(|(error, text)| locate(&error, name, &text))?;
        let mut program = Program::parse_module(name, &completed.text)?;
        program.note = completed.note();
        Ok(program)
    }
}
