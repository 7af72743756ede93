//! `passwalk diff`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::{Format, Input, input, output, progress};
use crate::body::readable_name;
use crate::engine::commands::{Difference, diff};
use crate::engine::{Against, Request, Walk, Watch};

/// The walk that another is held against.
#[derive(clap::Args, Default, PartialEq)]
pub struct AgainstArgs {
    /// Compare with this program in place of the walk's --cc, --opt or --llc
    #[arg(long, value_name = "PROGRAM")]
    against: Option<PathBuf>,
    /// Compare with these in place of that program's flags
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    against_flags: Option<String>,
}

/// The arguments of `passwalk diff`.
#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    against: AgainstArgs,
    /// JSON is one object
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl AgainstArgs {
    pub fn given(self) -> Option<Against> {
        if self == AgainstArgs::default() {
            return None;
        }
        Some(Against { program: self.against, flags: self.against_flags })
    }
}

impl Diff {
    pub fn execute(self) -> Result<ExitCode> {
        let request =
            Request { against: self.against.given(), ..self.input.walk.request(&self.input.file) };
        let found = progress::shown(|watch| diff(&input::open(&request, watch)?, watch))?;
        output::results([match (&found, self.format) {
            (found, Format::Json) => {
                let as_json = |it: &Difference| {
                    let [step, against_step] = it
                        .sides
                        .each_ref()
                        .map(|side| if it.pass.is_some() { side.step } else { Some(0) });
                    json!({"function": it.function.get(), "pass": it.pass.map(|it| it.get()), "step": step, "against_step": against_step})
                };
                format!("{}\n", json!({"first_difference": found.as_ref().map(as_json)}))
            }
            (Some(difference), Format::Text) => as_text(difference)?,
            (None, Format::Text) => "no difference: every function ends the same\n".into(),
        }])?;
        Ok(if found.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// With `--against`, the debugger opens where the two part, unless the user has said where.
pub fn turned_to_difference(walk: Walk, watch: &Watch) -> Result<Walk> {
    if walk.against().is_none() || walk.first_step().is_some() {
        return Ok(walk);
    }
    Ok(match diff(&walk, watch)? {
        Some(Difference { function, sides: [own, _], .. }) => {
            walk.starting_at(function, own.step.unwrap_or(own.shared))
        }
        None => walk,
    })
}

fn as_text(
    Difference { function, pass, compilers, sides, other_functions }: &Difference,
) -> Result<String> {
    let name = readable_name(function);
    let mut out = match pass {
        Some(pass) => format!("@{name}  {pass}  is where the two part\n"),
        None => format!("@{name}  differs before any pass, and never becomes the same\n"),
    };
    for (compiler, side) in compilers.iter().zip(sides) {
        match (side.step, pass) {
            (Some(step), _) => writeln!(out, "  {compiler}, at {name}:{step}")?,
            (None, Some(_)) => {
                writeln!(out, "  {compiler} leaves {name}:{} as it is", side.shared)?
            }
            (None, None) => writeln!(out, "  only {compiler} has")?,
        }
        out += &output::changed_lines("    ", &side.removed, &side.added);
    }
    match other_functions {
        0 => {}
        1 => out += "1 more function ends differently; --function chooses one\n",
        more => writeln!(out, "{more} more functions end differently; --function chooses one")?,
    }
    Ok(out)
}
