//! `passwalk export`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{Input, report};
use crate::engine::{Checker, StepAddress, ensure_writable, write_atomically};
use crate::export::{self, Kind};
use crate::walk::History;

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    input: Input,
    /// A .walk file for passwalk, an .html page, or a .dot file for Graphviz
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Judge each step, and keep its verdict with it
    #[arg(long)]
    check: bool,
    /// Open at step N of function F. A .dot file then draws only that
    #[arg(long, value_name = "F:N")]
    at: Option<StepAddress>,
}

impl Export {
    pub fn execute(self, checker: &Checker) -> Result<()> {
        let kind = Kind::of(&self.output)?;
        ensure_writable(&self.output)?;
        let walk = self.input.open()?;
        let mut dossiers = report::with_bar("{spinner} recording, {elapsed}", |_| walk.dossiers())?;
        if self.check {
            report::with_progress(|progress| {
                let count = dossiers.len();
                dossiers.par_iter_mut().for_each(|(id, dossier)| {
                    walk.complete_verdicts(checker, *id, dossier);
                    progress(count);
                });
            });
        }
        let mut shown = walk.first();
        if let Some(address @ StepAddress { function, step }) = &self.at {
            let id = *shown.insert(walk.find(function)?);
            dossiers.retain(|it| it.0 == id || kind != Kind::Drawing);
            let dossier = dossiers.iter_mut().find(|it| it.0 == id);
            let (_, dossier) =
                dossier.with_context(|| format!("the walk leaves out `{function}`"))?;
            address.ensure_within(dossier.trunk().steps.len())?;
            dossier.place = (History::TRUNK, *step);
        } else if kind == Kind::Drawing {
            dossiers
                .iter_mut()
                .for_each(|(_, it)| it.place = (History::TRUNK, it.trunk().steps.len()));
        }
        crate::tui::add_lesson_notes(walk, &mut dossiers);
        write_atomically(&self.output, &export::render(kind, walk, dossiers, shown)?)
    }
}
