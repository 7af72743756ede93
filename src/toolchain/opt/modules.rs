//! The whole module on either side of each run that changes it.
//!
//! `-print-after-all` would be the obvious way, but it writes a word at a time, some 40 times slower
//! than `-print-changed` or a dump to a file.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use super::{Opt, OptRun};
use crate::toolchain::{Limits, Scratch};

/// With more bytes than this to print in all, it pays to learn first which runs change anything.
const CHEAP_TO_PRINT: usize = 50 << 20;
/// About how many bytes of dumps are on disk at a time.
const DISK_SPACE: usize = 400 << 20;
/// Their numbers have to fit into one argument.
const MAX_DUMPS: usize = 5000;

/// A run that changed the module.
pub struct Transition {
    pub run: OptRun,
    /// opt cannot stop at a required pass, so it bears the number of the run before it.
    pub is_required: bool,
    pub before: Arc<str>,
    pub after: Arc<str>,
}

/// What `-print-changed` says of a run that may have changed something.
struct Notice {
    run: OptRun,
    is_required: bool,
    /// As by `-print-pass-numbers`, which counts required passes too.
    pass_number: usize,
    before: Option<String>,
    /// There is no dump where a pass has deleted its loop.
    after: Option<String>,
}

impl Opt {
    /// Reports the changes of the first `runs` runs, or only those that may touch `function`.
    pub fn transitions(
        &self,
        ir: &str,
        runs: usize,
        function: Option<&str>,
        limits: &Limits,
        mut report: impl FnMut(Transition),
    ) -> Result<()> {
        let mut args = vec![format!("-opt-bisect-limit={runs}")];
        // The filter is a list, so a name with a comma cannot be given to it.
        let function = function.filter(|it| !it.contains(','));
        args.extend(function.map(|it| format!("-filter-print-funcs={it}")));
        // What the filter hides still changes the module, so one dump is not the next one's start.
        let is_filtered = function.is_some();
        // Without its passes the pipeline would still run the required ones.
        let mut module: Arc<str> =
            self.with_pipeline("no-op-module").module(ir, &[], limits)?.into();
        let mut pass_on = |Notice { run, is_required, before, after, .. }| {
            let before = before.map_or_else(|| module.clone(), Arc::from);
            module = after.map_or_else(|| before.clone(), Arc::from);
            if before != module {
                report(Transition { run, is_required, before, after: module.clone() });
            }
        };
        if runs.saturating_mul(ir.len()) > CHEAP_TO_PRINT && self.dumps_chosen_runs() {
            return self.notices_by_files(ir, args, is_filtered, limits, &mut pass_on);
        }
        args.push("-print-module-scope".into());
        args.extend(is_filtered.then(|| "-print-before-changed".into()));
        let mut fetched = Ok(());
        self.notices(ir, &args, limits, |mut notice| {
            if notice.after.is_none() && fetched.is_ok() {
                fetched = self.fetch_sides(ir, &mut notice, is_filtered, limits);
            }
            pass_on(notice);
        })?;
        fetched
    }

    /// Learns which runs change anything, and then has just those dumped. `args` start with the limit.
    fn notices_by_files(
        &self,
        ir: &str,
        mut args: Vec<String>,
        wants_before: bool,
        limits: &Limits,
        hand_on: &mut dyn FnMut(Notice),
    ) -> Result<()> {
        let mut notices = Vec::new();
        let more = ["-print-pass-numbers", "-print-loop-func-scope"].map(String::from);
        self.notices(ir, &[&args[..], &more].concat(), limits, |it| notices.push(it))?;
        let (mut notices, mut batch) = (notices.into_iter(), Vec::new());
        let size = (DISK_SPACE / (1 + usize::from(wants_before)) / ir.len()).clamp(1, MAX_DUMPS);
        loop {
            batch.extend(notices.by_ref().take(size));
            let Some(last) = batch.last() else { return Ok(()) };
            args[0] = format!("-opt-bisect-limit={}", last.run.number);
            self.dump_to_files(ir, &args, wants_before, limits, &mut batch, hand_on)?;
        }
    }

    fn fetch_sides(&self, ir: &str, it: &mut Notice, both: bool, limits: &Limits) -> Result<()> {
        it.before = both.then(|| self.module_after(ir, it.run.number - 1, limits)).transpose()?;
        it.after = Some(self.module_after(ir, it.run.number, limits)?);
        Ok(())
    }

    fn dumps_chosen_runs(&self) -> bool {
        let args = ["-print-after-pass-number=1,2", "-print-loop-func-scope"];
        self.module("", &args, &Limits::default()).is_ok()
    }

    /// Runs the pipeline once for the modules of a batch of notices, and hands those on.
    fn dump_to_files(
        &self,
        ir: &str,
        args: &[String],
        wants_before: bool,
        limits: &Limits,
        batch: &mut Vec<Notice>,
        hand_on: &mut dyn FnMut(Notice),
    ) -> Result<()> {
        let scratch = Scratch::new()?;
        let list = Vec::from_iter(batch.iter().map(|it| it.pass_number.to_string())).join(",");
        let mut args = args.to_vec();
        args.push(format!("-ir-dump-directory={}", scratch.path().display()));
        args.extend(["-print-module-scope".into(), format!("-print-after-pass-number={list}")]);
        args.extend(wants_before.then(|| format!("-print-before-pass-number={list}")));
        self.module(ir, &Vec::from_iter(args.iter().map(String::as_str)), limits)?;
        let names =
            fs::read_dir(scratch.path())?.map(|it| Ok(it?.file_name().display().to_string()));
        let names: Vec<String> = names.collect::<Result<_>>()?;
        for notice in batch.drain(..) {
            ensure!(!limits.cancel.is_requested(), "{} was cancelled", self.tool.name());
            let start = format!("{}-", notice.pass_number);
            let read = |is_before: bool| {
                let is_it = |it: &&String| {
                    it.starts_with(&start) && it.ends_with("-before.ll") == is_before
                };
                let path = scratch.path().join(names.iter().find(is_it)?);
                whole_module(&String::from_utf8_lossy(&fs::read(path).ok()?))
            };
            let (before, after) = (read(true), read(false));
            // Under a filter, a loop may have been deleted from another function.
            if after.is_some() || !wants_before {
                let missing = || format!("{} did not dump {}", self.tool.name(), notice.run.pass);
                hand_on(Notice { before, after: Some(after.with_context(missing)?), ..notice });
            }
        }
        Ok(())
    }

    fn notices(
        &self,
        ir: &str,
        more: &[String],
        limits: &Limits,
        report: impl FnMut(Notice),
    ) -> Result<()> {
        let (name, args) =
            (self.tool.name(), self.args(&[&["-print-changed".to_owned()], more].concat()));
        let mut reader = Reader {
            opt: self,
            report,
            run: None,
            number: 0,
            pass_number: 0,
            is_hidden: false,
            dump: None,
            before: None,
        };
        let ended = self.tool.stream_lines(&args, ir, limits, |line| reader.read(line));
        let (status, _) = ended.map_err(|failure| anyhow!("{name} {failure}"))?;
        ensure!(status.success(), "{name} failed ({status}) as it printed the IR");
        reader.close_dump();
        Ok(())
    }
}

/// A dump as opt would write it for its output.
fn whole_module(dump: &str) -> Option<String> {
    let head = &dump[..dump.floor_char_boundary(1 << 12)];
    Some(format!("{}\n", dump[head.find("; ModuleID")?..].trim_end()))
}

struct Reader<'a, F> {
    opt: &'a Opt,
    report: F,
    /// The latest run that was announced, until its banner comes.
    run: Option<OptRun>,
    number: usize,
    pass_number: usize,
    /// Whether the latest function was filtered out.
    is_hidden: bool,
    /// The text so far of the dump that is being read, with its run unless it is from before that.
    dump: Option<(Option<Notice>, String)>,
    before: Option<String>,
}

impl<F: FnMut(Notice)> Reader<'_, F> {
    fn read(&mut self, line: &str) {
        if let Some(banner) = line.strip_prefix("*** IR ") {
            self.close_dump();
            self.read_banner(banner.trim_end_matches(" ***"));
        } else if let Some(rest) = line.strip_prefix(" Running pass ") {
            self.close_dump();
            self.pass_number = rest.split(' ').next().and_then(|it| it.parse().ok()).unwrap_or(0);
        } else if ["BISECT: ", "warning: ", "remark: "].iter().any(|it| line.starts_with(it)) {
            self.close_dump();
            if let Some(run) = self.opt.read_run(line) {
                (self.number, self.run) = (run.number, Some(run));
            }
        } else if let Some((_, text)) = &mut self.dump {
            text.extend([line, "\n"]);
        }
    }

    fn read_banner(&mut self, banner: &str) {
        let after = banner.strip_prefix("Dump After ").or(banner.strip_prefix("Deleted After "));
        let invalidated =
            banner.strip_prefix("Pass ").and_then(|it| it.strip_suffix(" invalidated"));
        if let Some((class, unit)) = after.and_then(|it| it.split_once(" on ")) {
            let notice = self.notice(class, unit);
            self.is_hidden = unit.ends_with(" filtered out");
            if !self.is_hidden && !unit.ends_with(" omitted because no change") {
                self.dump = Some((Some(notice), String::new()));
            }
        } else if let Some(class) = invalidated {
            let notice = self.notice(class, "");
            let may_matter = !self.is_hidden || !notice.run.is_local();
            if may_matter && !notice.is_required {
                (self.report)(notice);
            }
        } else if banner.starts_with("Dump Before ") {
            self.dump = Some((None, String::new()));
        }
    }

    fn notice(&mut self, class: &str, unit: &str) -> Notice {
        let pass = self.opt.pipeline_name(class);
        let is_guess = self.opt.learnt_name(class).is_none();
        let announced = self.run.take().filter(|it| it.pass == pass || is_guess);
        let is_required = announced.is_none();
        let run = announced.unwrap_or_else(|| OptRun {
            number: self.number,
            pass,
            unit: unit.to_owned(),
        });
        Notice { run, is_required, pass_number: self.pass_number, before: None, after: None }
    }

    fn close_dump(&mut self) {
        match self.dump.take() {
            Some((None, text)) => self.before = whole_module(&text),
            Some((Some(notice), text)) => {
                let (before, after) = (self.before.take(), whole_module(&text));
                (self.report)(Notice { before, after, ..notice });
            }
            None => {}
        }
    }
}
