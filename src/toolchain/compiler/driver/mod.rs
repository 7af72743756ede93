//! What differs between the programs that have LLVM inside: one file for each.

mod cc1;
mod clang;
mod front_end;
mod llc;
mod opt;
mod rustc;

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use anyhow::{Result, bail};
pub use clang::find_clang;
pub use front_end::{Annotations, FrontEnd, SourceLanguage};
pub use llc::Llc;
pub use opt::Opt;

use crate::toolchain::{Failure, Limits, Scratch, Tool};
use crate::walk::Stage;

/// What a compiler is given.
#[derive(Clone)]
pub enum Input {
    /// C, C++ or Rust, with the size in bytes of the module that it becomes.
    Source { file: PathBuf, module_size: usize },
    /// LLVM IR, or for llc also Machine IR.
    Module(Arc<str>),
    /// A program with no code, for questions about the compiler itself.
    Empty,
}

/// How a compile ended, with what it wrote.
pub type Ended = Result<(ExitStatus, String), Failure>;

/// A program that runs LLVM's passes, with the user's flags for it.
pub trait Driver: Send + Sync {
    fn tool(&self) -> &Tool;

    /// The major number of its LLVM.
    fn llvm_release(&self) -> Result<Option<u32>> {
        Ok(self.tool().llvm_version()?.1)
    }

    /// Whether it runs this stage under the user's flags.
    fn has_stage(&self, stage: Stage) -> bool;

    /// Its passes, in a few words.
    fn pipeline(&self) -> String;

    /// Compiles `input` up to the end of `stage`, and hands `options` to LLVM. `hear` gets each
    /// line of the standard error as it comes.
    fn compile(
        &self,
        input: &Input,
        stage: Stage,
        options: &[String],
        limits: &Limits,
        hear: &mut dyn FnMut(&str),
    ) -> Ended;

    /// The user's arguments for it.
    fn flags(&self) -> &[String];

    /// Compiles `input` to the object `file`, and hands `options` to LLVM.
    fn write_object(
        &self,
        _input: &Input,
        _options: &[String],
        _file: &Path,
        _limits: &Limits,
    ) -> Result<()> {
        bail!("{} generates no code", self.tool().name())
    }

    /// An llc of the same LLVM that can read `module`, with the same LLVM options and the nearest level.
    fn llc(&self, _module: &str) -> Result<Llc> {
        bail!("{} generates no code", self.tool().name())
    }

    /// What generates code for `module` under the same calling convention, and does not optimize it.
    fn code_generator(&self, module: &str) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(self.llc(module)?))
    }

    /// Whether LLVM's options for remarks have it print them, in step with the dumps.
    fn prints_remarks(&self) -> bool {
        true
    }

    /// The remarks of a compile, in LLVM's YAML.
    fn remark_records(
        &self,
        input: &Input,
        stage: Stage,
        options: &[String],
        limits: &Limits,
    ) -> Option<String> {
        let scratch = Scratch::new().ok()?;
        let file = scratch.path().join("remarks.yaml");
        let options = [options, &[format!("-pass-remarks-output={}", file.display())]].concat();
        self.compile(input, stage, &options, limits, &mut |_| {}).ok()?;
        std::fs::read_to_string(file).ok()
    }

    /// The pipeline name of a pass's class, if this program can be asked for it.
    fn pipeline_name(&self, _class: &str) -> Option<String> {
        None
    }

    /// An opt of the same LLVM, with the same LLVM options and the nearest pipeline. It is for
    /// running other passes or other code, and may optimize differently from the compiler itself.
    fn opt(&self) -> Result<Opt>;

    /// The words after the program's name that compile the module in `file` and print it, if the
    /// program takes modules.
    fn arguments_for_module(&self, _file: &str) -> Option<Vec<String>> {
        None
    }
}

impl Input {
    /// About how many bytes a dump of the whole module takes.
    pub fn module_size(&self) -> usize {
        match self {
            Input::Source { module_size, .. } => *module_size,
            Input::Module(text) => text.len(),
            Input::Empty => 0,
        }
    }

    /// What goes to the program's standard input.
    fn text(&self) -> &str {
        if let Input::Module(text) = self { text } else { "" }
    }
}
