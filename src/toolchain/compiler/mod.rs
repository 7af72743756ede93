//! Driving the user's compiler: clang, rustc, opt or llc.
//!
//! A [`Driver`] knows how to hand one program an LLVM option and how to get its output. Everything
//! else is written once, on [`Compilation`], in terms of LLVM's own options.

mod abilities;
mod assembly;
mod code_generator;
pub mod driver;
mod dumps;
mod failure;
mod leaving_out;
mod modules;
mod remarks;
mod verifier;
mod visits;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use abilities::Abilities;
use anyhow::{Result, ensure};
pub use assembly::Assembly;
pub use code_generator::Cut;
use driver::{Driver, Input};
pub use dumps::DumpFilter;
pub use failure::{CompileError, Crash, ToolFailure};
pub use modules::{Sides, Spacing, ignore_crash};
pub use verifier::MachineFault;

use super::log::{BisectLine, Dump, ListedRun, ListingReader, Reader};
use super::{Cancel, Limits, Tool};
use crate::body::Symbol;
use crate::walk::{CompilerRun, Stage};

/// Has the compiler announce every optional run, and still make them all.
const ANNOUNCE_RUNS: &str = "-opt-bisect-limit=-1";
/// Has the compiler give the number of each run that it makes, as that starts.
const NUMBER_RUNS: &str = "-print-pass-numbers";
/// LLVM writes an announcement a word at a time, which takes longer than a pass on a small function.
const NO_ANNOUNCEMENTS: &str = "-opt-bisect-verbose=false";
/// What LLVM writes as it comes to another run.
const SIGNS_OF_A_RUN: &[&str] = &["BISECT: ", " Running pass ", "*** IR "];

/// One stage of one compiler on one input. It is cheap to clone, and runs nothing until asked.
#[derive(Clone)]
pub struct Compilation {
    driver: Arc<dyn Driver>,
    input: Input,
    stage: Stage,
    /// LLVM options for every run, such as a verifier or a debug counter.
    options: Vec<String>,
    /// The bisect numbers of the runs that it is never to make.
    left_out: Vec<u32>,
    /// The code generator's passes on IR whose dumps are not wanted.
    undumped: Vec<Symbol>,
    /// How long one pass may take, where that is not what the user allows any tool.
    time_limit: Option<Duration>,
    /// Whether its dumps come with remarks, and with the variables of their debug records.
    explains: bool,
    abilities: Arc<OnceLock<Abilities>>,
}

/// How the caller follows a compile, and stops it.
#[derive(Clone, Copy)]
pub struct Observer<'a> {
    pub cancel: &'a Cancel,
    /// Hears the bisect number of each run that is announced, as it starts.
    pub on_run: &'a (dyn Fn(u32) + Sync),
}

impl<'a> Observer<'a> {
    pub fn silent(cancel: &'a Cancel) -> Self {
        Observer { cancel, on_run: &|_| {} }
    }
}

impl Compilation {
    pub fn new(driver: Arc<dyn Driver>, input: Input, stage: Stage) -> Compilation {
        let (options, left_out, undumped, time_limit, explains, abilities) = Default::default();
        Compilation {
            driver,
            input,
            stage,
            options,
            left_out,
            undumped,
            time_limit,
            explains,
            abilities,
        }
    }

    pub fn driver(&self) -> &Arc<dyn Driver> {
        &self.driver
    }

    pub fn tool(&self) -> &Tool {
        self.driver.tool()
    }

    pub fn input(&self) -> &Input {
        &self.input
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn left_out(&self) -> &[u32] {
        &self.left_out
    }

    /// The same compiler on another input.
    pub fn on(&self, input: Input) -> Compilation {
        Compilation { input, ..self.clone() }
    }

    /// The same compile, up to the end of another stage.
    pub fn through(&self, stage: Stage) -> Compilation {
        Compilation { stage, ..self.clone() }
    }

    /// The same compile, with one more LLVM option.
    pub fn with(&self, option: impl Into<String>) -> Compilation {
        let mut changed = self.clone();
        changed.options.push(option.into());
        changed
    }

    /// The same compile, whose dumps have what a reader wants to know besides the code.
    pub fn explaining(&self) -> Compilation {
        Compilation { explains: true, ..self.clone() }
    }

    /// The same compile, which does not print the IR after these passes of the code generator. Should
    /// one change anything, that shows in the next dump. LLVM 14 prints it all the same.
    pub fn not_dumping(&self, passes: &[Symbol]) -> Compilation {
        Compilation { undumped: passes.to_vec(), ..self.clone() }
    }

    /// The same compile, which is stopped if one pass takes longer than `time`.
    pub fn within(&self, time: Duration) -> Compilation {
        Compilation { time_limit: Some(time), ..self.clone() }
    }

    /// The same compile, without the runs that have these bisect numbers.
    pub fn leaving_out(&self, runs: &[u32]) -> Compilation {
        Compilation { left_out: runs.to_vec(), ..self.clone() }
    }

    /// The same compile, which makes no optional run after the one with this bisect number.
    pub fn stopping_after(&self, number: u32) -> Compilation {
        self.with(stop_after(number))
    }

    /// The same compile, whose modules keep the order of each value's uses if its LLVM can print that.
    /// A pass that is run again on such a module is far likelier to do the same.
    pub fn with_use_orders(&self) -> Compilation {
        match self.abilities().prints_use_orders {
            true => self.with("-preserve-ll-uselistorder"),
            false => self.clone(),
        }
    }

    /// Fails, with the reason, where single runs cannot be left out.
    pub fn ensure_can_leave_out(&self) -> Result<()> {
        let name = self.tool().name();
        let is_able = self.abilities().leaves_runs_out;
        ensure!(is_able, "{name} cannot leave one pass run out: that needs LLVM 22");
        Ok(())
    }

    /// Whether it can be given a module, and make just some of its runs on that.
    pub fn can_replay(&self) -> bool {
        self.left_out.is_empty()
            && self.driver.arguments_for_module("").is_some()
            && self.abilities().prints_chosen_runs
            && self.abilities().leaves_runs_out
    }

    pub fn abilities(&self) -> &Abilities {
        self.abilities.get_or_init(|| Abilities::probe(&*self.driver))
    }

    /// What the stage writes: a module, or assembly.
    pub fn output(&self, observer: Observer) -> Result<String, CompileError> {
        self.read(vec![ANNOUNCE_RUNS.into()], observer, &mut |_, _| {}, &mut drop)
    }

    /// What the stage writes when it makes no optional run after the one with this bisect number.
    /// Required passes still run, so this is a program to test, and not always the state there.
    pub fn output_after(&self, number: u32, observer: Observer) -> Result<String, CompileError> {
        self.read(vec![stop_after(number)], observer, &mut |_, _| {}, &mut drop)
    }

    /// The LLVM options under which [`Compilation::output_after`] compiles.
    pub fn options_after(&self, number: u32) -> Vec<String> {
        leaving_out::leave_out(&self.left_out, [&self.options[..], &[stop_after(number)]].concat())
    }

    /// Every optional run in order, with those that are left out, and how the compile ends.
    pub fn runs(&self, observer: Observer) -> (Vec<CompilerRun>, Result<String, CompileError>) {
        let mut runs = Vec::new();
        let mut list = |line: &str, reader: &Reader| {
            if line.starts_with("BISECT: ") {
                // An announcement does not say how many required runs came before it.
                runs.extend(reader.announced().map(|it| CompilerRun { pass_number: 0, ..it }));
            }
        };
        let output = self.read(vec![ANNOUNCE_RUNS.into()], observer, &mut list, &mut drop);
        (runs, output)
    }

    /// The runs that the optimizer makes and that can change code, and its output. This needs an LLVM
    /// that prints chosen runs.
    pub fn listing(&self, observer: Observer) -> Result<(Vec<ListedRun>, String), CompileError> {
        let names = |class: &str| self.driver.pipeline_name(class);
        let mut reader = ListingReader::new(&names);
        let options = vec![ANNOUNCE_RUNS.into(), NUMBER_RUNS.into()];
        let output =
            self.read(options, observer, &mut |line, _| _ = reader.read(line), &mut drop)?;
        Ok((reader.made, output))
    }

    /// The start of the [`Compilation::listing`], up to the first optional run that `is_end`, and that run
    /// if there is one. That run counts even if it is left out, and the compile is stopped there.
    pub fn listing_until(
        &self,
        cancel: &Cancel,
        is_end: impl Fn(&ListedRun) -> bool,
    ) -> Result<(Vec<ListedRun>, Option<ListedRun>), CompileError> {
        let names = |class: &str| self.driver.pipeline_name(class);
        let (mut reader, mut end, cancel) = (ListingReader::new(&names), None, cancel.for_part());
        let mut hear = |line: &str, _: &Reader| {
            if end.is_none()
                && let Some(run) = reader.read(line).filter(&is_end)
            {
                end = Some(run);
                cancel.request();
            }
        };
        let options = vec![ANNOUNCE_RUNS.into(), NUMBER_RUNS.into()];
        match self.read(options, Observer::silent(&cancel), &mut hear, &mut drop) {
            Err(error) if end.is_none() => Err(error),
            _ => Ok((reader.made, end)),
        }
    }

    /// Runs the compiler with more LLVM `options`, and gives its output. `hear` gets each line of
    /// its standard error once the reader has had it, and `emit` gets each dump.
    fn read(
        &self,
        options: Vec<String>,
        observer: Observer,
        hear: &mut dyn FnMut(&str, &Reader),
        emit: &mut dyn FnMut(Dump),
    ) -> Result<String, CompileError> {
        let options =
            leaving_out::leave_out(&self.left_out, [&self.options[..], &options].concat());
        // The compiler waits while its dumps are used, so the limits are for one pass at a time.
        let usual = Limits::cancelled_by(observer.cancel);
        let limits = Limits {
            time: self.time_limit.unwrap_or(usual.time),
            renewed_by: SIGNS_OF_A_RUN,
            ..usual
        };
        let names = |class: &str| self.driver.pipeline_name(class);
        let mut reader = Reader::new(&names);
        let ended = self.driver.compile(&self.input, self.stage, &options, &limits, &mut |line| {
            reader.read(line, emit);
            if let Some(announcement) = BisectLine::parse(line) {
                (observer.on_run)(announcement.number);
            }
            hear(line, &reader);
        });
        reader.finish(emit);
        let failure = match ended {
            Ok((status, output)) if status.success() => return Ok(output),
            Ok((status, _)) => ToolFailure::Crash(Crash::new(status, reader.stray_lines())),
            Err(failure) => ToolFailure::Stopped(failure),
        };
        Err(CompileError {
            tool: self.tool().name(),
            run: reader.announced().map(Box::new),
            failure,
        })
    }
}

/// The option under which the run with this bisect number is the last optional one.
pub(super) fn stop_after(number: u32) -> String {
    format!("-opt-bisect-limit={number}")
}
