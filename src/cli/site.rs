//! `passwalk site`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{WalkArgs, progress};
use crate::engine::{Checker, LESSONS, Walk, Watch, ensure_free_folder, write_atomically};
use crate::export::{self, Chapter};
use crate::tui;

/// The arguments of `passwalk site`.
#[derive(clap::Args)]
pub struct Site {
    /// The lessons, in order: files, or names of built-in ones. By default, all that are built in
    lessons: Vec<PathBuf>,
    /// A new or empty folder, or one that this command has written before
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The heading of the list of lessons
    #[arg(long, default_value = "Compiler passes, step by step")]
    title: String,
}

impl Site {
    pub fn execute(self, checker: &Checker) -> Result<()> {
        if !export::is_site(&self.output) {
            ensure_free_folder(&self.output)?;
        }
        let files = progress::shown(|watch| {
            let walks = self.walks(watch)?;
            let chapters =
                walks.iter().flat_map(|walk| Some(Chapter { walk, lesson: walk.lesson()? }));
            export::site(
                &self.title,
                &Vec::from_iter(chapters),
                &tui::page_options(),
                checker,
                watch,
            )
        })?;
        let cannot = || format!("cannot create {}", self.output.display());
        fs::create_dir_all(&self.output).with_context(cannot)?;
        files
            .iter()
            .try_for_each(|(name, text)| write_atomically(&self.output.join(name), text.as_bytes()))
    }

    fn walks(&self, watch: &Watch) -> Result<Vec<Walk>> {
        if self.lessons.is_empty() {
            return LESSONS.iter().map(|it| it.open()).collect();
        }
        self.lessons.iter().map(|it| WalkArgs::open_lesson(it, watch)).collect()
    }
}
