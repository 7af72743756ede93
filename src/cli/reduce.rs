//! `passwalk reduce`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Input, output, progress};
use crate::engine::commands::{Reduction, reduce};
use crate::engine::{self, Checker, Redaction};

#[derive(clap::Args)]
pub struct Reduce {
    #[command(flatten)]
    input: Input,
    /// The folder for the bug report, which must be new or empty
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Reduce {
    pub fn execute(self, checker: &Checker) -> Result<()> {
        let folder = self.output.display();
        engine::ensure_free_folder(&self.output)?;
        let input = self.input.file.clone();
        let Reduction { pass, command, sizes: (from, to), files } =
            progress::shown(|watch| reduce(self.input.open(watch)?, checker, watch))?;
        fs::create_dir_all(&self.output).with_context(|| format!("cannot create {folder}"))?;
        for (name, text) in &files {
            let text = Redaction::new([&*input], text).apply(text);
            engine::write_atomically(&self.output.join(name), text.as_bytes())?;
        }
        let names = files.iter().map(|it| it.0).collect::<Vec<_>>().join(", ");
        output::results([format!(
            "{pass} still goes wrong on {to} of {from} instructions:\n  {command}\n{folder} has {names}\n"
        )])
    }
}
