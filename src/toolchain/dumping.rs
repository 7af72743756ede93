//! Having opt or llc dump what its passes do.

use indexmap::IndexSet;

use super::log::{Dump, DumpLog, Gap};
use super::{Limits, Opt, Tool};
use crate::body::Symbol;

const WHOLE_FUNCTION_FOR_LOOPS: &str = "-print-loop-func-scope";

/// A tool with the arguments that make it run its passes on standard input.
pub struct Dumper {
    pub tool: Tool,
    pub args: Vec<String>,
    /// The same tool, if it is an opt.
    pub opt: Option<Opt>,
    /// The options that make it dump.
    printing: &'static [&'static str],
    prints_around_loops: bool,
}

pub struct Dumped {
    pub log: DumpLog,
    /// The tool's standard output, or what went wrong. The log has what came before that.
    pub output: Result<String, String>,
}

impl Dumper {
    pub fn opt(opt: Opt) -> Dumper {
        let dumper = Dumper::new(opt.tool.clone(), opt.args(&[]), &["-print-changed"]);
        Dumper { opt: Some(opt), ..dumper }
    }

    /// `llc -print-changed` has no start dump, leaves out the IR passes, and on 14 prints nothing.
    pub fn llc(tool: Tool, args: Vec<String>) -> Dumper {
        Dumper::new(tool, args, &["-print-after-all", "-print-before=pre-isel-intrinsic-lowering"])
    }

    fn new(tool: Tool, args: Vec<String>, printing: &'static [&'static str]) -> Dumper {
        let limits = Limits { time: std::time::Duration::from_secs(10), ..Limits::default() };
        let help = tool.output(&["--help-hidden"], "", &limits).unwrap_or_default();
        Dumper {
            tool,
            args,
            opt: None,
            printing,
            prints_around_loops: help.contains(WHOLE_FUNCTION_FOR_LOOPS),
        }
    }

    /// Dumps `only` that function, or all. `progress` hears how many passes have run.
    pub fn dump(
        &self,
        ir: &str,
        only: Option<Symbol>,
        limits: &Limits,
        progress: &dyn Fn(usize),
    ) -> Dumped {
        let mut options: Vec<String> = self.printing.iter().map(|&it| it.to_owned()).collect();
        options.push("-opt-bisect-limit=-1".into());
        options.extend(self.prints_around_loops.then(|| WHOLE_FUNCTION_FOR_LOOPS.into()));
        let mut dumped = self.read(options, ir, only, limits, progress);

        let is_elsewhere = |dump: &Dump| {
            dump.gap == Some(Gap::LoopDeleted)
                && dump.subject.zip(only).is_some_and(|(a, b)| a != b)
        };
        dumped.log.dumps.retain(|dump| !is_elsewhere(dump));
        let runs = dumped.log.runs;
        if let Err(trouble) =
            self.fill_gaps(&mut dumped.log, ir, only, limits, &|more| progress(runs + more))
        {
            dumped.output = dumped.output.and(Err(trouble));
        }
        dumped
    }

    /// Runs the tool again, to print more after just the passes whose dumps fell short. Asking for
    /// whole modules from the start would print one before and after every pass.
    fn fill_gaps(
        &self,
        log: &mut DumpLog,
        ir: &str,
        only: Option<Symbol>,
        limits: &Limits,
        progress: &dyn Fn(usize),
    ) -> Result<(), String> {
        let gaps = || log.dumps.iter().filter(|dump| dump.gap.is_some());
        let Some(last) = gaps().filter_map(|dump| dump.run).max() else { return Ok(()) };
        let passes: IndexSet<&str> = gaps().filter_map(|dump| Some(dump.pass?.get())).collect();
        let mut options = vec![
            format!("-print-after={}", Vec::from_iter(passes).join(",")),
            format!("-opt-bisect-limit={last}"),
        ];
        if self.prints_around_loops {
            options.push(WHOLE_FUNCTION_FOR_LOOPS.into());
        } else if gaps().any(|dump| dump.gap == Some(Gap::OnlyTheLoop)) {
            options.push("-print-module-scope".into());
        }
        let Dumped { log: wider, output } = self.read(options, ir, only, limits, progress);
        log.dumps.retain_mut(|dump| {
            let is_same_run = |it: &&Dump| (it.run, it.pass) == (dump.run, dump.pass);
            match dump.gap.and_then(|_| wider.dumps.iter().find(is_same_run)) {
                Some(whole) => (dump.functions, dump.gap) = (whole.functions.clone(), whole.gap),
                // The loop was in a function that is filtered out.
                None => return dump.gap != Some(Gap::LoopDeleted) || output.is_err(),
            }
            true
        });
        output.map(drop)
    }

    fn read(
        &self,
        options: Vec<String>,
        ir: &str,
        only: Option<Symbol>,
        limits: &Limits,
        progress: &dyn Fn(usize),
    ) -> Dumped {
        // The filter is a list, so a name with a comma cannot be given to it.
        let filter =
            only.filter(|it| !it.contains(',')).map(|it| format!("-filter-print-funcs={it}"));
        let args: Vec<String> = self.args.iter().cloned().chain(options).chain(filter).collect();
        let (mut log, name) = (DumpLog::keeping(only), self.tool.name());
        let ended = self.tool.stream(&args, ir, limits, &mut |bytes| {
            log.feed(bytes);
            progress(log.runs);
        });
        log.feed(b"\n");
        for dump in log.dumps.iter_mut().filter(|dump| dump.pass.is_some()) {
            let learnt = self.opt.as_ref().map(|opt| opt.pipeline_name(dump.title.get()));
            dump.pass = learnt.filter(|it| **it != *dump.title).map(Symbol::new).or(dump.pass);
        }
        let output = match ended {
            Ok((status, stdout)) if status.success() => Ok(stdout),
            Ok((status, _)) => {
                Err(format!("{name} failed ({status}):\n{}", log.complaint.join("\n")))
            }
            Err(failure) => Err(format!("{name} {failure}")),
        };
        Dumped { log, output }
    }
}
