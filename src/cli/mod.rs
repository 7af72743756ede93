//! The command line. Each subcommand has a file, and only formats what the engine gives it.

mod bisect;
mod check;
mod compare;
mod config;
mod consent;
mod diff;
mod exec;
mod export;
mod grade;
mod input;
mod list;
mod manual;
mod output;
mod progress;
mod reduce;
mod report;
mod rule_report;
mod run;
mod site;
mod trace;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use crate::engine::{self, Checker, Request, StepAddress};
use crate::tui::{self, Settings, Theme};
use config::Config;
use input::{Input, WalkArgs};

/// A step-through debugger for compiler passes.
#[derive(Parser)]
#[command(
    version,
    override_usage = "passwalk [OPTIONS] [FILE] [-- ARGS]\n       passwalk [OPTIONS] BEFORE AFTER\n       passwalk <COMMAND> …"
)]
struct Cli {
    /// The file to open in the debugger, or `-`. Without one, pick from the built-in samples
    file: Option<PathBuf>,
    /// A second file, to open the debugger on the one step from the first to this
    after: Option<PathBuf>,
    #[command(flatten)]
    walk: WalkArgs,
    #[command(flatten)]
    against: diff::AgainstArgs,
    /// Open the debugger at this step
    #[arg(long, value_name = "F:N", requires = "file")]
    at: Option<StepAddress>,
    /// The colours: dark, light, high-contrast, or a .tmTheme file
    #[arg(long, global = true, value_name = "NAME|FILE")]
    theme: Option<String>,
    /// The SMT solver, or `none`; by default the first of z3, cvc5 and bitwuzla on PATH
    #[arg(long, global = true, value_name = "PROGRAM|none")]
    solver: Option<PathBuf>,
    /// How long one run of opt, llc, a compiler or a test may take; by default 600
    #[arg(long, global = true, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// The config file; by default passwalk/config.toml in your configuration folder
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Let a lesson compile its sample without asking
    #[arg(long, global = true)]
    allow_compiler: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the passes and print the result
    Run(run::Run),
    /// Print every step, with its reason and its diff
    Trace(trace::Trace),
    /// Judge whether each step kept the program's meaning
    Check(check::Check),
    /// Judge whether one file, or function, refines another
    Compare(compare::Compare),
    /// Run a function in the interpreter
    Exec(exec::Exec),
    /// Find the first step after which a test fails
    Bisect(bisect::Bisect),
    /// Shrink a module that LLVM gets wrong or fails on, and write a bug report
    Reduce(reduce::Reduce),
    /// Find the first step at which two compilers, or two sets of flags, part
    Diff(diff::Diff),
    /// Save the walk, or write it as a web page or for Graphviz
    Export(export::Export),
    /// Write lessons as a static web site
    Site(site::Site),
    /// Score students' answers to the questions of a lesson
    Grade(grade::Grade),
    /// List what is built in
    List(list::List),
    /// Print a script that completes passwalk's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

impl Cli {
    fn execute(self) -> Result<ExitCode> {
        if let Some(seconds) = self.timeout {
            engine::set_time_limit(Duration::from_secs(seconds.into()));
        }
        let Config { theme, solver, editor, keys, layout, tools } = Config::load(self.config)?;
        engine::set_tool_paths(tools);
        engine::set_consent(if self.allow_compiler { |_| true } else { consent::ask });
        let checker = || Checker::new(self.solver.as_deref().or(solver.as_deref()));
        let against = self.against.given();
        let Some(command) = self.command else {
            let open = |file: PathBuf| {
                let request =
                    Request { after: self.after, at: self.at, against, ..self.walk.request(&file) };
                progress::shown(|watch| {
                    diff::turned_to_difference(input::open(&request, watch)?, watch)
                })
            };
            let walk = self.file.map(open).transpose()?;
            let theme = match (self.theme, theme) {
                (None, Some(theme)) => theme,
                (name, _) => Theme::load(name.as_deref().unwrap_or(Theme::NAMES[0]))?,
            };
            keys.install();
            tui::run(walk, checker(), Settings { theme, editor, layout })?;
            return Ok(ExitCode::SUCCESS);
        };
        let is_bare = self.file.is_none() && against.is_none() && self.walk == WalkArgs::default();
        ensure!(is_bare, "the file and its options go after the command's name");
        engine::stop_all_on_signal()?;
        match command {
            Command::Run(run) => return run.execute(checker),
            Command::Trace(trace) => trace.execute()?,
            Command::Check(check) => return check.execute(&checker()),
            Command::Compare(compare) => return compare.execute(&checker()),
            Command::Exec(exec) => exec.execute()?,
            Command::Bisect(bisect) => return bisect.execute(&checker()),
            Command::Reduce(reduce) => reduce.execute(&checker())?,
            Command::Diff(diff) => return diff.execute(),
            Command::Export(export) => export.execute(&checker())?,
            Command::Site(site) => site.execute(&checker())?,
            Command::Grade(grade) => grade.execute()?,
            Command::List(list) => list.execute()?,
            Command::Completions { shell } => manual::completions(shell)?,
            Command::Man => manual::page()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The exit status for bad usage, bad input and tools that fail.
const ERROR_STATUS: u8 = 2;

/// The command that the first argument is a typo of. The name of a file that exists is never one.
fn mistyped_command(word: &str) -> Option<String> {
    if !word.bytes().all(|it| it.is_ascii_alphabetic()) || Path::new(word).exists() {
        return None;
    }
    let cli = Cli::command();
    let names = cli.get_subcommands().map(|it| it.get_name()).chain(["help"]);
    let (distance, name) = names.map(|name| (strsim::osa_distance(word, name), name)).min()?;
    if (1..=name.len() / 3).contains(&distance) { Some(name.to_owned()) } else { None }
}

fn parse_and_execute() -> Result<ExitCode> {
    // A file that outgrows the user's limit is then an error, and leaves no temporary file behind.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default())?;
    if let Some(word) = std::env::args_os().nth(1)
        && let Some(word) = word.to_str()
        && let Some(command) = mistyped_command(word)
    {
        bail!("there is no command or file `{word}`. Did you mean `passwalk {command}`?");
    }
    match Cli::try_parse() {
        Ok(cli) => cli.execute(),
        // It quotes an argument, which may be the name of any file.
        Err(misuse) if misuse.use_stderr() => {
            output::message(misuse.to_string().trim_end());
            Ok(ExitCode::from(ERROR_STATUS))
        }
        Err(help) => output::finish(help.print()).map(|()| ExitCode::SUCCESS),
    }
}

pub fn main() -> ExitCode {
    let outcome = engine::serve_other_program().unwrap_or_else(parse_and_execute);
    engine::stop_all();
    match outcome {
        Ok(status) => status,
        Err(error) => {
            output::message(&format!("error: {error:#}"));
            ExitCode::from(ERROR_STATUS)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::mistyped_command;

    #[test]
    fn a_typo_of_a_command_is_not_taken_for_a_file() {
        for (word, command) in
            [("chek", "check"), ("Check", "check"), ("rnu", "run"), ("bissect", "bisect")]
        {
            assert_eq!(mistyped_command(word).as_deref(), Some(command));
        }
        for word in ["check", "help", "missing", "run.c", "-", "--diff", ""] {
            assert_eq!(mistyped_command(word), None, "{word}");
        }
    }
}
