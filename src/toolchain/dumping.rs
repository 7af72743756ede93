//! Having opt or llc dump what its passes do.

use indexmap::IndexSet;

use super::log::{Dump, DumpLog, Gap, Keep, started_function};
use super::{Crash, Limits, Opt, Tool};
use crate::body::Symbol;

const WHOLE_FUNCTION_FOR_LOOPS: &str = "-print-loop-func-scope";
const DEBUG_LOCATIONS: &str = "-print-inst-debug-locs";

/// A tool with the arguments that make it run its passes on standard input.
#[derive(Clone)]
pub struct Dumper {
    pub tool: Tool,
    /// An llc's arguments. An opt knows its own.
    llc_args: Vec<String>,
    /// The same tool, if it is an opt.
    pub opt: Option<Opt>,
    /// The options that make it dump.
    printing: &'static [&'static str],
    prints_around_loops: bool,
    prints_locations: bool,
}

pub struct Dumped {
    pub log: DumpLog,
    /// What went wrong, if anything did. The log has what came before that.
    pub outcome: Result<(), String>,
    /// What the tool wrote at the end, which a filter cuts short too.
    output: String,
}

impl Dumped {
    /// For a run of opt.
    pub fn has_deleted(&self, function: Symbol) -> bool {
        let mut left = self.output.lines().filter_map(started_function);
        self.outcome.is_ok() && !left.any(|it| it == function)
    }
}

impl Dumper {
    pub fn opt(opt: Opt) -> Dumper {
        let dumper = Dumper::new(opt.tool.clone(), Vec::new(), &["-print-changed"]);
        Dumper { opt: Some(opt), ..dumper }
    }

    /// `llc -print-changed` has no start dump, leaves out the IR passes, and on 14 prints nothing.
    pub fn llc(tool: Tool, args: Vec<String>) -> Dumper {
        Dumper::new(tool, args, &["-print-after-all", "-print-before=pre-isel-intrinsic-lowering"])
    }

    fn new(tool: Tool, llc_args: Vec<String>, printing: &'static [&'static str]) -> Dumper {
        let limits = Limits { time: std::time::Duration::from_secs(10), ..Limits::default() };
        let help = tool.output(&["--help-hidden"], "", &limits).unwrap_or_default();
        Dumper {
            tool,
            llc_args,
            opt: None,
            printing,
            prints_around_loops: help.contains(WHOLE_FUNCTION_FOR_LOOPS),
            prints_locations: help.contains(DEBUG_LOCATIONS),
        }
    }

    fn args(&self, options: &[String]) -> Vec<String> {
        self.opt
            .as_ref()
            .map_or_else(|| [&self.llc_args, options].concat(), |opt| opt.args(options))
    }

    /// What the tool makes of `ir`. A filter on dumps would cut that short too, so it is a run apart.
    pub fn output(
        &self,
        ir: &str,
        option: Option<String>,
        limits: &Limits,
    ) -> anyhow::Result<String> {
        self.tool.output(&self.args(option.as_slice()), ir, limits)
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
            dumped.outcome = dumped.outcome.and(Err(trouble));
        }
        dumped
    }

    /// Has opt remark on what it inlines, and dump the module around each pass that works on all of
    /// it. Only the functions that are not `known` are kept.
    pub fn survey(
        &self,
        ir: &str,
        known: IndexSet<Symbol>,
        limits: &Limits,
        progress: &dyn Fn(usize),
    ) -> Dumped {
        let listed = self.tool.output(&["--print-passes"], "", limits).unwrap_or_default();
        let passes = module_passes(&listed).join(",");
        let options = vec![
            format!("-print-before={passes}"),
            format!("-print-after={passes}"),
            "-pass-remarks=inline".into(),
            "-opt-bisect-limit=-1".into(),
        ];
        let mut log = DumpLog::keeping(Keep::AllBut(known));
        log.feed(format!("*** IR Dump At Start ***\n; ModuleID\n{ir}\n").as_bytes());
        let mut dumped = self.read_into(log, options, ir, limits, progress);
        dumped.log.feed(format!("*** IR Dump At End ***\n{}\n", dumped.output).as_bytes());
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
        let Dumped { log: wider, outcome, .. } = self.read(options, ir, only, limits, progress);
        log.dumps.retain_mut(|dump| {
            let is_same_run = |it: &&Dump| (it.run, it.pass) == (dump.run, dump.pass);
            match dump.gap.and_then(|_| wider.dumps.iter().find(is_same_run)) {
                Some(whole) => (dump.functions, dump.gap) = (whole.functions.clone(), whole.gap),
                // The loop was in a function that is filtered out.
                None => return dump.gap != Some(Gap::LoopDeleted) || outcome.is_err(),
            }
            true
        });
        outcome
    }

    fn read(
        &self,
        mut options: Vec<String>,
        ir: &str,
        only: Option<Symbol>,
        limits: &Limits,
        progress: &dyn Fn(usize),
    ) -> Dumped {
        // The filter is a list, so a name with a comma cannot be given to it.
        let filter =
            only.filter(|it| !it.contains(',')).map(|it| format!("-filter-print-funcs={it}"));
        options.extend(filter);
        options.extend(self.prints_locations.then(|| DEBUG_LOCATIONS.into()));
        let log = DumpLog::keeping(only.map_or(Keep::All, Keep::Only));
        self.read_into(log, options, ir, limits, progress)
    }

    fn read_into(
        &self,
        mut log: DumpLog,
        options: Vec<String>,
        ir: &str,
        limits: &Limits,
        progress: &dyn Fn(usize),
    ) -> Dumped {
        let (args, name) = (self.args(&options), self.tool.name());
        let ended = self.tool.stream(&args, ir, limits, &mut |bytes| {
            log.feed(bytes);
            progress(log.runs);
        });
        log.feed(b"\n");
        for dump in log.dumps.iter_mut().filter(|dump| dump.pass.is_some()) {
            let learnt = self.opt.as_ref().and_then(|opt| opt.learnt_name(dump.title.get()));
            dump.pass = learnt.map(Symbol::new).or(dump.pass);
        }
        let place = log.latest_run.as_ref().map(|it| format!(" in or after {it}"));
        let outcome = match &ended {
            Ok((status, _)) if status.success() => Ok(()),
            Ok((status, _)) => {
                let Crash(said) = Crash::new(status, &log.complaint.join("\n"));
                Err(format!("{name} failed{}:\n{said}", place.unwrap_or_default()))
            }
            Err(failure) => Err(format!("{name} {failure}{}", place.unwrap_or_default())),
        };
        Dumped { log, outcome, output: ended.map(|it| it.1).unwrap_or_default() }
    }
}

/// From what `--print-passes` lists. The verifier and the printers change nothing.
fn module_passes(listed: &str) -> Vec<&str> {
    let lines = listed.lines().skip_while(|it| !it.starts_with("Module passes"));
    let lines = lines.take_while(|it| it.starts_with(' ') || it.starts_with("Module passes"));
    let names = lines.filter_map(|it| it.strip_prefix("  ")?.split('<').next());
    names.filter(|it| !it.starts_with("print") && *it != "verify").collect()
}
