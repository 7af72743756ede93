//! `passwalk bisect`.

use anyhow::Result;

use super::{Input, output, progress};
use crate::engine::commands::{Bisection, Test, bisect};

#[derive(clap::Args)]
pub struct Bisect {
    #[command(flatten)]
    input: Input,
    /// Gets the path of a candidate, and exits with 0 if it is good and 125 if it cannot tell.
    /// By default `main` is run in the interpreter
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
}

impl Bisect {
    pub fn execute(self) -> Result<()> {
        let Bisection { place, pass, why, removed, added, good, bad } = progress::shown(|watch| {
            bisect(self.input.open(watch)?, &mut Test::new(self.test.as_deref())?, watch)
        })?;
        let lines = [format!("{place}  {pass}  is the first bad step\n  {why}\n")].into_iter();
        let lines = lines.chain(removed.iter().map(|line| format!("  - {line}\n")));
        let lines = lines.chain(added.iter().map(|line| format!("  + {line}\n")));
        output::results(lines.chain([format!("  before: {good}\n  after:  {bad}\n")]))
    }
}
