//! llc, which is LLVM's code generator alone.

use std::path::Path;

use anyhow::{Result, bail};

use super::{Driver, Ended, Input, Opt};
use crate::mir;
use crate::toolchain::{Limits, Tool};
use crate::walk::Stage;

const HOW_TO_GET_LLC: &str =
    "llc comes with LLVM: install `llvm` with apt, dnf or brew, or give the path of your own build";

/// Has llc generate code that can be loaded at any address.
pub(super) const POSITION_INDEPENDENT: &str = "-relocation-model=pic";

/// The user's llc, with their arguments for it.
#[derive(Clone)]
pub struct Llc {
    tool: Tool,
    args: Vec<String>,
}

impl Llc {
    /// Finds out what `program` needs, besides the user's `args`, in order to read `module`.
    pub fn new(program: &Path, args: &[String], module: &str) -> Result<Llc> {
        let (tool, mut args) = (Tool::named(program, HOW_TO_GET_LLC)?, args.to_vec());
        if mir::is_mir(module) {
            args.push("-x=mir".into());
        }
        args.extend(tool.pointer_option(module)?);
        Ok(Llc { tool, args })
    }

    /// The llc of the LLVM in `compiler`, which generates code at this `level`.
    pub(super) fn beside(
        compiler: &Tool,
        release: Option<u32>,
        level: Option<&str>,
        mut options: Vec<String>,
        module: &str,
    ) -> Result<Llc> {
        let level = level.map_or("0", |it| if it.parse::<u8>().is_ok() { it } else { "2" });
        options.insert(0, format!("-O{level}"));
        Llc::new(&compiler.sibling("llc", release, HOW_TO_GET_LLC)?, &options, module)
    }

    pub fn with_argument(&self, more: &str) -> Llc {
        Llc { tool: self.tool.clone(), args: [&self.args[..], &[more.to_owned()]].concat() }
    }

    /// An opt of the same LLVM that can read `module`.
    pub fn opt_for(&self, module: &str) -> Result<Opt> {
        Opt::new(&self.tool.sibling("opt", self.tool.llvm_version()?.1, "")?, None, &[], module)
    }

    fn arguments(&self, options: &[String], output: &str) -> Vec<String> {
        [&self.args, options, &["-o".into(), output.into()]].concat()
    }

    /// The Machine IR that `pass` would be given if llc compiled `module`.
    pub fn lower(&self, module: &str, triple: Option<&str>, pass: &str) -> Result<String> {
        let mut args = vec![format!("-stop-before={pass}")];
        args.extend(triple.map(|triple| format!("-mtriple={triple}")));
        self.tool.output(&[args, self.arguments(&[], "-")].concat(), module, &Limits::default())
    }
}

impl Driver for Llc {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn has_stage(&self, stage: Stage) -> bool {
        stage == Stage::CodeGenerator
    }

    fn pipeline(&self) -> String {
        "code generation".into()
    }

    fn compile(
        &self,
        input: &Input,
        _: Stage,
        options: &[String],
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended {
        self.tool.stream_lines(&self.arguments(options, "-"), input.text(), limits, hear)
    }

    fn flags(&self) -> &[String] {
        &self.args
    }

    fn write_object(
        &self,
        input: &Input,
        options: &[String],
        file: &Path,
        limits: &Limits,
    ) -> Result<()> {
        let options = [options, &["-filetype=obj".into()]].concat();
        self.tool
            .output(&self.arguments(&options, &file.to_string_lossy()), input.text(), limits)
            .map(drop)
    }

    fn llc(&self, _: &str) -> Result<Llc> {
        Ok(self.clone())
    }

    fn opt(&self) -> Result<Opt> {
        bail!("llc has its own pipeline: name an opt with --opt")
    }

    fn arguments_for_module(&self, file: &str) -> Option<Vec<String>> {
        Some(self.arguments(&[file.to_owned()], "-"))
    }
}
