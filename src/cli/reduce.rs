//! `passwalk reduce`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Input, output, progress};
use crate::engine::commands::{Reduction, reduce};
use crate::engine::{self, Checker, Redaction};

/// The arguments of `passwalk reduce`.
#[derive(clap::Args)]
pub struct Reduce {
    #[command(flatten)]
    input: Input,
    /// As for bisect: gets the path of a candidate, and exits with 0 if it is good. By default the
    /// checker is the judge
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// The folder for the bug report, which must be new or empty
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Reduce {
    pub fn execute(self, checker: &Checker) -> Result<()> {
        engine::ensure_free_folder(&self.output)?;
        let (input, test) = (self.input.file.clone(), self.test.as_deref());
        let reductions =
            progress::shown(|watch| reduce(self.input.open(watch)?, test, checker, watch))?;
        let folders = [self.output.clone(), self.output.join("crash")];
        for (Reduction { pass, command, sizes: (from, to), files }, folder) in
            reductions.iter().zip(folders)
        {
            let written = write_report(&folder, files, &input)?;
            output::results([format!(
                "{pass} still goes wrong on {to} of {from} instructions:\n  {command}\n{written}\n"
            )])?;
        }
        Ok(())
    }
}

/// Writes the `files` of a bug report about `input`, and says so in a sentence.
pub fn write_report(folder: &Path, files: &[(&str, String)], input: &Path) -> Result<String> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for (name, text) in files {
        let text = Redaction::new([input], text).apply(text);
        engine::write_atomically(&folder.join(name), text.as_bytes())?;
    }
    Ok(format!(
        "{} has {}",
        folder.display(),
        Vec::from_iter(files.iter().map(|it| it.0)).join(", ")
    ))
}
