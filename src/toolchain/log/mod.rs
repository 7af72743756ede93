//! The one reader of what LLVM prints about its passes, from a running compiler or a saved log.
//!
//! Whatever stands between the dumps, such as a compiler's warnings or the shell prompt in a pasted
//! log, is no part of them. It is kept as what the pass wrote.

mod banner;
mod body;
mod dump;
mod listing;
mod names;
mod remarks;
mod runs;
mod variables;

pub use banner::BisectLine;
use banner::{Banner, Moment};
use body::{Body, MACHINE_START};
pub use dump::{
    Dump, DumpedCode, FunctionDump, ModuleDump, Occasion, context_of, without_use_orders,
};
pub use listing::{ListedRun, ListingReader, numbered_run};
pub use remarks::{HeardRemark, read_records};
pub use runs::PassNames;
use runs::RunTracker;
pub use variables::{RecordVariables, have_same_variables, machine_record, records};

use crate::body::Symbol;
use crate::walk::{CompilerRun, Stage};

/// How much of what a pass writes is kept.
const MAX_STRAY_LINES: usize = 12;
const MAX_STRAY_WIDTH: usize = 300;

/// Turns lines into dumps, as they arrive.
pub struct Reader<'a> {
    runs: RunTracker<'a>,
    open: Option<OpenDump>,
    /// A dump from before a pass, with that pass's name, until the dump after it comes.
    before: Option<(Symbol, DumpedCode)>,
    /// The lines since the latest banner that are no part of a dump.
    stray: Vec<String>,
    /// Those of the run whose banner is yet to come.
    remarks: Vec<HeardRemark>,
    has_seen_start: bool,
}

/// A dump whose body is being read.
struct OpenDump {
    moment: Moment,
    /// The pass, as far as the banner alone names it.
    name: Symbol,
    run: Option<CompilerRun>,
    /// What the pass wrote before its banner.
    stderr: Vec<String>,
    remarks: Vec<HeardRemark>,
    body: Body,
}

/// The dumps of a saved log, or `None` if `text` is no log. A module with one banner left in a
/// comment is none.
pub fn read_log(text: &str) -> Option<Vec<Dump>> {
    memchr::memmem::find(text.as_bytes(), b"*** IR ")?;
    let mut banners = text.lines().filter(|line| Banner::parse(line).is_some());
    let is_comment = banners.next()?.starts_with([';', '#']);
    if is_comment && banners.next().is_none() && !text.contains(MACHINE_START) {
        return None;
    }
    let (mut reader, mut dumps) = (Reader::new(&|_| None), Vec::new());
    text.lines().for_each(|line| reader.read(line, &mut |dump| dumps.push(dump)));
    reader.finish(&mut |dump| dumps.push(dump));
    dumps.retain(|dump| !dump.is_idle());
    Some(dumps)
}

impl<'a> Reader<'a> {
    pub fn new(names: PassNames<'a>) -> Self {
        let (open, before, stray, remarks) = Default::default();
        Reader { runs: RunTracker::new(names), open, before, stray, remarks, has_seen_start: false }
    }

    /// Whether LLVM has printed any banner.
    pub fn has_seen_banner(&self) -> bool {
        self.has_seen_start || self.runs.pass_number() > 0
    }

    /// The latest run that a `BISECT:` line has announced.
    pub fn announced(&self) -> Option<CompilerRun> {
        self.runs.announced()
    }

    /// What the tool has written since its latest banner, such as its last words.
    pub fn stray_lines(&self) -> &[String] {
        &self.stray
    }

    /// Reads one line, and gives `emit` each dump that is complete.
    pub fn read(&mut self, line: &str, emit: &mut dyn FnMut(Dump)) {
        let line = line.trim_end();
        if let Some(banner) = Banner::parse(line) {
            self.close(emit);
            self.start(banner, emit);
        } else if let Some(announcement) = BisectLine::parse(line) {
            self.close(emit);
            self.stray.clear();
            // They are about a function whose dumps are filtered out.
            self.remarks.clear();
            self.runs.announce(announcement);
        } else if let Some(remark) = HeardRemark::parse(line) {
            self.remarks.push(remark);
        } else if !self.open.as_mut().is_some_and(|dump| dump.body.take(line))
            && !line.is_empty()
            && !remarks::is_aside(line)
            && self.stray.len() < MAX_STRAY_LINES
        {
            self.stray.push(line.chars().take(MAX_STRAY_WIDTH).collect());
        }
    }

    pub fn finish(&mut self, emit: &mut dyn FnMut(Dump)) {
        self.close(emit);
        self.emit_lone_before(emit);
    }

    fn start(&mut self, banner: Banner, emit: &mut dyn FnMut(Dump)) {
        self.has_seen_start |= banner.moment == Moment::Start;
        let run = self.runs.finish_run(&banner);
        // `-print-before-changed` prints both dumps once the pass is done.
        let (stderr, remarks) = match banner.moment {
            Moment::Before => Default::default(),
            _ => (std::mem::take(&mut self.stray), std::mem::take(&mut self.remarks)),
        };
        if let (Moment::Unchanged, Some(run)) = (banner.moment, run) {
            let nothing = DumpedCode::Functions(Vec::new());
            emit(Dump { remarks, ..Dump::between_passes(Occasion::Unchanged(run), nothing) });
        } else if banner.moment != Moment::Ignored {
            let (moment, name) =
                (banner.moment, Symbol::new(banner.argument.unwrap_or(banner.title)));
            self.open =
                Some(OpenDump { moment, name, run, stderr, remarks, body: Body::default() });
        }
    }

    fn close(&mut self, emit: &mut dyn FnMut(Dump)) {
        let Some(OpenDump { moment, name, run, stderr, remarks, body }) = self.open.take() else {
            return;
        };
        let shows_only_loop = body.shows_only_loop();
        let code = body.finish();
        let is_empty = matches!(&code, DumpedCode::Functions(all) if all.is_empty());
        let is_missing = shows_only_loop || is_empty && moment == Moment::Invalidated;
        if self.before.as_ref().is_some_and(|it| moment == Moment::Before || it.0 != name) {
            self.emit_lone_before(emit);
        }
        match run {
            Some(run) => {
                let run = self.runs.settle_unit(run, &code, shows_only_loop);
                emit(Dump {
                    occasion: Occasion::After(run),
                    before: self.before.take().map(|it| it.1),
                    after: if is_missing { None } else { Some(code) },
                    is_known_change: self.has_seen_start && run.stage == Stage::Optimizer,
                    stderr,
                    remarks,
                    variables: Vec::new(),
                });
            }
            None if is_missing => {}
            None if moment == Moment::Before => self.before = Some((name, code)),
            None => emit(Dump::between_passes(Occasion::Start, code)),
        }
    }

    fn emit_lone_before(&mut self, emit: &mut dyn FnMut(Dump)) {
        if let Some((pass, code)) = self.before.take() {
            emit(Dump::between_passes(Occasion::Before(pass), code));
        }
    }
}
