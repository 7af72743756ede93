//! rustc, which has its own LLVM, and takes options for it in `-Cllvm-args`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::{Annotations, Driver, Ended, FrontEnd, Input, Llc, Opt};
use crate::toolchain::compiler::remarks::SIGNATURES;
use crate::toolchain::{Failure, Limits, Scratch, Surroundings, Tool};
use crate::walk::Stage;

const HOW_TO_GET_RUSTC: &str = "Install Rust with rustup, or name a rustc with --cc";
/// The options whose value may be the next word. Here each is joined to its value.
const OPTIONS_WITH_VALUES: [(&str, &str); 5] = [
    ("-C", "-C"),
    ("--codegen", "-C"),
    ("--emit", "--emit="),
    ("-o", "-o"),
    ("--out-dir", "--out-dir="),
];

/// The user's rustc, with their flags.
#[derive(Clone)]
pub struct Rustc {
    tool: Tool,
    /// Without those that say what to write, and where.
    flags: Vec<String>,
    /// The kinds of output that the user's `--emit` names.
    emitted: Vec<String>,
    annotations: Annotations,
}

impl Rustc {
    pub fn new(named: Option<&Path>, file: &Path, typed: Vec<String>) -> Result<Rustc> {
        let tool = Tool::named(named.unwrap_or(Path::new("rustc")), HOW_TO_GET_RUSTC)?;
        let (mut flags, mut emitted, mut typed) = (Vec::new(), Vec::new(), typed.into_iter());
        while let Some(mut flag) = typed.next() {
            if let Some((_, start)) = OPTIONS_WITH_VALUES.iter().find(|it| it.0 == flag) {
                flag = format!("{start}{}", typed.next().unwrap_or_default());
            }
            if flag.starts_with("--emit=dep-info=") && !flag.contains(',') {
                flags.push(flag);
            } else if let Some(kinds) = flag.strip_prefix("--emit=") {
                emitted.extend(
                    kinds.split(',').filter_map(|it| it.split('=').next()).map(String::from),
                );
            } else if !["-o", "--out-dir=", "-Cincremental="].iter().any(|it| flag.starts_with(it))
            {
                flags.push(flag);
            }
        }
        // rustc names the crate after the file, and takes few of the characters that a file may have.
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("--crate-name={}", stem.replace(|c: char| !c.is_alphanumeric(), "_"));
        let kind = if has_main(file) { "--crate-type=bin" } else { "--crate-type=lib" };
        for default in [&name, kind, "--edition=2021"] {
            let option = default.split('=').next().unwrap_or(default);
            if !flags.iter().any(|it| it.starts_with(option) || it == "--test" && default == kind) {
                flags.push(default.to_owned());
            }
        }
        Ok(Rustc { tool, flags, emitted, annotations: Annotations::NamesAndLines })
    }

    fn codegen_option(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        let start = format!("-C{name}=");
        self.flags.iter().filter_map(move |flag| flag.strip_prefix(&start))
    }

    fn llvm_options(&self) -> Vec<String> {
        self.codegen_option("llvm-args").flat_map(str::split_whitespace).map(String::from).collect()
    }

    /// Compiles with `more` arguments after the user's, and gives the file of this stage.
    fn run(
        &self,
        input: &Input,
        stage: Stage,
        more: Vec<String>,
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended {
        let scratch = Scratch::new().map_err(Failure::Io)?;
        let has_debug_flag =
            self.flags.iter().any(|it| it == "-g" || it.starts_with("-Cdebuginfo"));
        let mut args = Vec::from_iter(self.flags.iter().map(OsString::from));
        if self.annotations == Annotations::NamesAndLines && !has_debug_flag {
            args.push("-Cdebuginfo=line-tables-only".into());
        }
        // Several units would write to one stream at once. Only a compile that emits IR keeps names.
        let (emit, extension) = match stage {
            Stage::Optimizer => ("--emit=llvm-ir", "ll"),
            Stage::CodeGenerator => ("--emit=llvm-ir,asm", "s"),
        };
        args.extend(
            ["-Ccodegen-units=1", "--cap-lints=allow", emit, "--out-dir"].map(OsString::from),
        );
        args.push(scratch.path().into());
        args.extend(more.into_iter().map(OsString::from));
        args.push(match input {
            Input::Source { file, .. } => file.into(),
            _ => scratch.write("empty.rs", "fn main() {}").map_err(Failure::Io)?.into(),
        });
        let (status, said) = self.tool.stream_lines(&args, "", limits, hear)?;
        let files =
            fs::read_dir(scratch.path()).map_err(Failure::Io)?.flatten().map(|it| it.path());
        // A program also gets a small module for its allocator, with a longer name.
        let written = files.filter(|it| it.extension().is_some_and(|it| it == extension));
        match written.min_by_key(|it| it.as_os_str().len()) {
            Some(file) => Ok((status, fs::read_to_string(file).map_err(Failure::Io)?)),
            None => Ok((status, said)),
        }
    }
}

impl Driver for Rustc {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn has_stage(&self, stage: Stage) -> bool {
        let needs_code = |kind: &String| matches!(&**kind, "asm" | "obj" | "link");
        stage == Stage::Optimizer || self.emitted.is_empty() || self.emitted.iter().any(needs_code)
    }

    fn pipeline(&self) -> String {
        format!("opt-level={}", self.level().unwrap_or("0"))
    }

    fn compile(
        &self,
        input: &Input,
        stage: Stage,
        options: &[String],
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended {
        let options = options.iter().map(|option| format!("-Cllvm-args={option}"));
        self.run(input, stage, options.collect(), limits, hear)
    }

    fn llvm_release(&self) -> Result<Option<u32>> {
        let said = self.tool.output(&["--version", "--verbose"], "", &Limits::brief())?;
        Ok(said.split_once("LLVM version: ").and_then(|it| it.1.split('.').next()?.parse().ok()))
    }

    fn flags(&self) -> &[String] {
        &self.flags
    }

    fn write_object(
        &self,
        input: &Input,
        options: &[String],
        file: &Path,
        limits: &Limits,
    ) -> Result<()> {
        let options = options.iter().map(|option| format!("-Cllvm-args={option}"));
        let more = options.chain([format!("--emit=obj={}", file.display())]).collect();
        let ended = self.run(input, Stage::Optimizer, more, limits, &mut |_| {});
        let (status, _) = ended.map_err(|failure| anyhow!("{} {failure}", self.tool.name()))?;
        ensure!(status.success(), "{} failed ({status})", self.tool.name());
        Ok(())
    }

    fn llc(&self, module: &str) -> Result<Llc> {
        let mut options = self.llvm_options();
        options.push(super::llc::POSITION_INDEPENDENT.into());
        Llc::beside(&self.tool, self.llvm_release()?, self.level(), options, module)
    }

    fn prints_remarks(&self) -> bool {
        false
    }

    /// Only an unstable option has rustc record them. Unlocking that changes how it mangles names
    /// by default, so this compile is told to go on as the others do.
    fn remark_records(
        &self,
        input: &Input,
        stage: Stage,
        options: &[String],
        limits: &Limits,
    ) -> Option<String> {
        let scratch = Scratch::new().ok()?;
        let mut more = Vec::from_iter(options.iter().map(|it| format!("-Cllvm-args={it}")));
        more.push(format!("-Cremark={}", SIGNATURES.map(|it| it.0).join(" ")));
        more.push(format!("-Zremark-dir={}", scratch.path().display()));
        let (_, probe) = self
            .run(
                &Input::Empty,
                Stage::Optimizer,
                vec!["-Clink-dead-code".into()],
                limits,
                &mut |_| {},
            )
            .ok()?;
        if probe.lines().any(|it| it.starts_with("define ") && it.contains("@_ZN")) {
            more.extend(
                ["-Zunstable-options", "-Csymbol-mangling-version=legacy"].map(String::from),
            );
        }
        let unlocked =
            Rustc { tool: self.tool.with_variable("RUSTC_BOOTSTRAP", "1").ok()?, ..self.clone() };
        unlocked.run(input, stage, more, limits, &mut |_| {}).ok()?;
        let files = fs::read_dir(scratch.path()).ok()?.flatten().map(|it| it.path());
        let is_of_stage = |file: &PathBuf| {
            file.to_string_lossy().ends_with(".codegen.opt.yaml") == (stage == Stage::CodeGenerator)
        };
        files.filter(is_of_stage).map(|it| fs::read_to_string(it).ok()).collect()
    }

    fn opt(&self) -> Result<Opt> {
        let opt = Opt::beside(&self.tool, self.llvm_release()?, &self.llvm_options())?;
        Ok(opt.with_pipeline(&format!("default<O{}>", self.level().unwrap_or("2"))))
    }
}

impl FrontEnd for Rustc {
    fn level(&self) -> Option<&str> {
        let level = self.flags.iter().rev().find_map(|flag| match flag.as_str() {
            "-O" => Some("3"),
            flag => flag.strip_prefix("-Copt-level="),
        });
        level.filter(|&it| it != "0")
    }

    fn writes_assembly(&self) -> bool {
        self.emitted.iter().any(|it| it == "asm")
    }

    fn unoptimized(&self, file: &Path, is_for_opt: bool) -> Result<String> {
        let mut more = vec!["-Cno-prepopulate-passes".to_owned()];
        if is_for_opt && self.level().is_none() {
            more.push("-Copt-level=2".into());
        }
        let (input, name) =
            (Input::Source { file: file.to_owned(), module_size: 0 }, self.tool.name());
        let mut said = Vec::new();
        let mut hear = |line: &str| said.push(line.to_owned());
        let ended = self.run(&input, Stage::Optimizer, more, &Limits::default(), &mut hear);
        let (status, module) = ended.map_err(|failure| anyhow!("{name} {failure}"))?;
        said.truncate(12);
        ensure!(status.success(), "{name} failed ({status}):\n{}", said.join("\n"));
        Ok(module)
    }

    fn annotated(&self, annotations: Annotations) -> Arc<dyn FrontEnd> {
        Arc::new(Rustc { annotations, ..self.clone() })
    }

    fn started_in(&self, surroundings: &Surroundings) -> Arc<dyn FrontEnd> {
        Arc::new(Rustc { tool: self.tool.started_in(surroundings), ..self.clone() })
    }
}

fn has_main(file: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|text| text.lines().any(|it| it.starts_with("fn main(")))
}
