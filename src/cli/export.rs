//! `passwalk export`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Input, progress};
use crate::engine::commands::{judge_sessions, record_sessions};
use crate::engine::{Checker, StepAddress, Watch, ensure_writable, write_atomically};
use crate::export::{self, Kind, PageOptions};
use crate::walk::History;

/// The arguments of `passwalk export`.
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
    /// Leave the functions' lines of source out of a page
    #[arg(long)]
    no_source: bool,
}

impl Export {
    pub fn execute(self, checker: &Checker) -> Result<()> {
        let kind = Kind::of(&self.output)?;
        ensure_writable(&self.output)?;
        let path = self.output.clone();
        write_atomically(&path, &progress::shown(|watch| self.render(kind, checker, watch))?)
    }

    fn render(self, kind: Kind, checker: &Checker, watch: &Watch) -> Result<Vec<u8>> {
        let walk = self.input.open(watch)?;
        let mut sessions = record_sessions(walk, watch)?;
        // A lesson's notes speak of the verdicts that the debugger would show.
        if self.check || kind == Kind::Page && walk.lesson().is_some() {
            judge_sessions(walk, &mut sessions, checker, watch);
        }
        let mut shown = walk.first();
        if let Some(address @ StepAddress { function, step }) = &self.at {
            let id = *shown.insert(walk.source().find(function, watch)?);
            sessions.retain(|it| it.0 == id || kind != Kind::Drawing);
            let found = sessions.iter_mut().find(|it| it.0 == id);
            let (_, session) =
                found.with_context(|| format!("the walk leaves out `{function}`"))?;
            let last = session.trunk().steps.len();
            ensure!(*step <= last, "there is no step {address}: the last is {function}:{last}");
            session.place = (History::TRUNK, *step);
        } else if kind == Kind::Drawing {
            sessions
                .iter_mut()
                .for_each(|(_, it)| it.place = (History::TRUNK, it.trunk().steps.len()));
        }
        watch.count("writing", 0, sessions.len(), "functions");
        let options = PageOptions { has_source: !self.no_source, ..crate::tui::page_options() };
        export::render(kind, walk, sessions, shown, &options)
    }
}
