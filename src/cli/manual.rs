//! `passwalk completions` and `passwalk man`, both made from the definition of the command line.

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, output};

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "passwalk", &mut script);
    output::results([String::from_utf8(script)?])
}

/// One page, with a part for each subcommand.
pub fn page() -> Result<()> {
    let (mut page, command) = (Vec::new(), Cli::command());
    Man::new(command.clone()).render(&mut page)?;
    for subcommand in command.get_subcommands() {
        let mut options = Vec::new();
        Man::new(subcommand.clone()).render_options_section(&mut options)?;
        let title = format!(".SH \"PASSWALK {}\"", subcommand.get_name().to_uppercase());
        page.extend(String::from_utf8(options)?.replace(".SH OPTIONS", &title).bytes());
    }
    output::results([String::from_utf8(page)?])
}
