//! The compilers that start from source code.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::Driver;
use super::clang::Clang;
use super::rustc::Rustc;
use crate::toolchain::Surroundings;

/// The language of a source file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SourceLanguage {
    /// Or C++, which clang tells by the file's name.
    C,
    Rust,
}

/// What passwalk has a front end add to the code, so that its steps are easier to read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Annotations {
    /// The user's flags alone.
    None,
    Names,
    NamesAndLines,
}

/// clang or rustc, with the user's flags.
pub trait FrontEnd: Driver {
    /// The optimization level that the flags ask for, such as `2` or `s`. `None` for 0.
    fn level(&self) -> Option<&str>;

    /// Whether the flags ask for assembly as the result.
    fn writes_assembly(&self) -> bool;

    /// What the optimizer would be given. `is_for_opt` asks for code that is fit for a real
    /// pipeline, even though the flags have no level.
    fn unoptimized(&self, file: &Path, is_for_opt: bool) -> Result<String>;

    fn annotated(&self, annotations: Annotations) -> Arc<dyn FrontEnd>;

    fn started_in(&self, surroundings: &Surroundings) -> Arc<dyn FrontEnd>;
}

impl SourceLanguage {
    pub fn of(file: &Path) -> Option<SourceLanguage> {
        match file.extension()?.to_str()?.to_lowercase().as_str() {
            "c" | "i" | "cc" | "cpp" | "cxx" | "c++" | "ii" => Some(SourceLanguage::C),
            "rs" => Some(SourceLanguage::Rust),
            _ => None,
        }
    }

    /// The `named` compiler for `file`, or else the usual one. An old opt cannot read what a new
    /// clang writes, so that is the clang of the LLVM `release`, if there is one.
    pub fn front_end(
        self,
        named: Option<&Path>,
        file: &Path,
        flags: Vec<String>,
        release: Option<u32>,
    ) -> Result<Arc<dyn FrontEnd>> {
        Ok(match self {
            SourceLanguage::C => Arc::new(Clang::new(named, file, flags, release)?),
            SourceLanguage::Rust => Arc::new(Rustc::new(named, file, flags)?),
        })
    }
}
