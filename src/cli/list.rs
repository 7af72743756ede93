//! `passwalk list`.

use anyhow::Result;

use super::output;
use crate::engine::{ALIASES, LESSONS, PASSES, SAMPLES, TARGETS};
use crate::tui::Theme;

/// The arguments of `passwalk list`.
#[derive(clap::Args)]
pub struct List {
    what: Catalogue,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Catalogue {
    Targets,
    Passes,
    Rules,
    Samples,
    Lessons,
    Themes,
}

impl List {
    pub fn execute(self) -> Result<()> {
        let mut rows: Vec<Vec<String>> = Vec::new();
        let mut row =
            |cells: &[&str]| rows.push(cells.iter().map(|&cell| cell.to_owned()).collect());
        match self.what {
            Catalogue::Targets => {
                TARGETS
                    .iter()
                    .for_each(|it| row(&[it.name, &it.input.to_string(), it.about, it.pipeline]));
            }
            Catalogue::Passes => {
                for pass in PASSES {
                    row(&[pass.name, pass.about]);
                    pass.params
                        .iter()
                        .for_each(|(word, about)| row(&[&format!("  <{word}>"), about]));
                }
                ALIASES.iter().for_each(|it| row(&[it.name, &format!("stands for {}", it.passes)]));
                row(&["command", "your own pass, which reads a module and writes one"]);
                row(&["  <PROGRAM ARGS>", "what to run"]);
            }
            Catalogue::Rules => {
                for pass in PASSES {
                    (pass.rules)()
                        .iter()
                        .for_each(|(it, about)| row(&[it.name, pass.name, it.family, about]));
                }
            }
            Catalogue::Samples => SAMPLES.iter().for_each(|it| row(&[it.name, it.about])),
            Catalogue::Lessons => LESSONS.iter().for_each(|it| row(&[it.name, it.about])),
            Catalogue::Themes => Theme::NAMES.iter().for_each(|name| row(&[name])),
        }
        output::results(output::table(&rows))
    }
}
