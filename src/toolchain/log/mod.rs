//! What `-print-changed` and `-print-after-all` write, read as it arrives.
//!
//! Only whole functions are kept. Whatever stands between them, such as a compiler's warnings or the
//! shell prompt in a pasted log, is passed over.

mod banner;
mod modules;
mod names;

pub(super) use names::pipeline_name;

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::body::Symbol;
use crate::ir;
pub use banner::bisect_line;
use banner::{Banner, Moment, inlining_remark};
use modules::{Modules, is_top_level};

const MACHINE_START: &str = "# Machine code for function ";

/// How many lines of a tool's complaint are worth showing.
const COMPLAINT_LINES: usize = 12;

/// What one banner announced.
#[derive(Clone, Debug)]
pub struct Dump {
    /// The pipeline name, or `None` for the code before any pass.
    pub pass: Option<Symbol>,
    /// The pass as the banner names it.
    pub title: Symbol,
    /// The latest number that `-opt-bisect-limit` gave out.
    pub run: Option<u32>,
    /// The function that the pass ran on or in, where LLVM says. On 16 this may be a loop's name.
    pub subject: Option<Symbol>,
    pub is_from_llc: bool,
    /// LLVM has compared the subject's text, and found it changed.
    pub is_known_change: bool,
    pub gap: Option<Gap>,
    pub functions: Vec<(Symbol, Text)>,
    /// Where the dump is a whole module, all that it defines.
    pub defined: Option<IndexSet<Symbol>>,
    /// The whole module before the pass and after it, where a saved log has both.
    pub modules: Option<[Arc<str>; 2]>,
}

/// Why a dump does not show the function that its pass worked on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Gap {
    OnlyTheLoop,
    LoopDeleted,
}

/// One function as it was dumped.
#[derive(Clone, Debug)]
pub enum Text {
    Ir(Arc<str>),
    Machine(Arc<str>),
}

impl Text {
    pub fn as_str(&self) -> &str {
        let (Text::Ir(text) | Text::Machine(text)) = self;
        text
    }
}

/// What `-pass-remarks=inline` says of one call.
pub struct Inlining {
    pub callee: Symbol,
    pub caller: Symbol,
    /// The latest number that `-opt-bisect-limit` gave out.
    pub run: u32,
    pub dumps_before: usize,
}

/// The functions whose text is worth keeping.
#[derive(Default)]
pub enum Keep {
    #[default]
    All,
    Only(Symbol),
    AllBut(IndexSet<Symbol>),
}

#[derive(Default)]
pub struct DumpLog {
    pub dumps: Vec<Dump>,
    pub inlinings: Vec<Inlining>,
    /// In a saved log, the first dump that is a whole module.
    pub start: Option<Arc<str>>,
    /// The lines that define types and name the target, by what stands before their `=`.
    context: IndexMap<String, String>,
    /// The first lines since the last dump that were no part of it.
    pub complaint: Vec<String>,
    /// How many pass runs have been announced.
    pub runs: usize,
    /// The last of them, as in `instcombine on f`.
    pub latest_run: Option<String>,
    keep: Keep,
    unfinished_line: Vec<u8>,
    /// The function that is being read.
    open: Option<(Symbol, String)>,
    /// The `; Function Attrs:` line, which says what the `#N` on the next line means.
    attributes: String,
    bisected: Option<(u32, Option<Symbol>)>,
    reports_changes: bool,
    is_in_dump: bool,
}

impl DumpLog {
    pub fn keeping(keep: Keep) -> Self {
        DumpLog { keep, ..DumpLog::default() }
    }

    /// Reads a saved log. A module with a banner left in a comment is none.
    pub fn parse(text: &str) -> Option<DumpLog> {
        memchr::memmem::find(text.as_bytes(), b"*** IR ")?;
        let mut banners = text.lines().filter(|line| Banner::parse(line).is_some());
        let is_comment = banners.next()?.starts_with([';', '#']);
        if is_comment && banners.next().is_none() && !text.contains(MACHINE_START) {
            return None;
        }
        let mut log = DumpLog::default();
        let mut modules = Modules::default();
        for line in text.lines().map(str::trim_end) {
            let is_in_function = log.open.is_some();
            log.read_line(line);
            modules.read_line(line, log.dumps.len(), is_in_function || log.open.is_some());
        }
        log.start = modules.attach(&mut log.dumps);
        Some(log)
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        let mut line = std::mem::take(&mut self.unfinished_line);
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.read_line(String::from_utf8_lossy(&line).trim_end());
                line.clear();
            }
        }
        self.unfinished_line = line;
    }

    /// A module with the types and the target that the log has shown, and nothing else.
    pub fn context(&self) -> ir::Module {
        context_of(self.context.values().map(String::as_str))
    }

    fn read_line(&mut self, line: &str) {
        if let Some(banner) = Banner::parse(line) {
            self.start_dump(banner, line.contains("At Start"));
        } else if let Some((run, words)) = bisect_line(line) {
            self.bisected = Some((run, function_of_loop(words)));
            self.runs += 1;
            self.latest_run = Some(words.to_owned());
            self.complaint.clear();
        } else if let Some((_, text)) = &mut self.open {
            text.extend([line, "\n"]);
            let is_machine = text.starts_with(MACHINE_START);
            let is_last =
                if is_machine { line.starts_with("# End machine code") } else { line == "}" };
            if is_last {
                self.finish_function(is_machine);
            }
        } else if let Some(name) = started_function(line) {
            if let Some(defined) = self.current_dump().and_then(|dump| dump.defined.as_mut()) {
                defined.insert(name);
            }
            self.open = Some((name, std::mem::take(&mut self.attributes) + line + "\n"));
        } else {
            self.read_between_functions(line);
        }
    }

    fn start_dump(&mut self, banner: Banner, is_start: bool) {
        self.reports_changes |= is_start;
        self.open = None;
        self.complaint.clear();
        self.is_in_dump = banner.moment != Moment::Idle;
        if !self.is_in_dump {
            return;
        }
        let name = banner.argument.filter(|it| !it.is_empty()).map(str::to_owned);
        let name = name.unwrap_or_else(|| names::pipeline_name(banner.title));
        let (run, bisected_function) = self.bisected.unzip();
        let subject = match banner.unit {
            "" => bisected_function.flatten(),
            unit if unit.starts_with(['[', '(']) || unit.starts_with("Loop at depth") => None,
            unit => function_of_loop(unit).or(Some(Symbol::new(unit))),
        };
        self.dumps.push(Dump {
            pass: (banner.moment != Moment::Before).then(|| Symbol::new(&name)),
            title: Symbol::new(banner.title),
            run,
            subject,
            is_from_llc: banner.argument.is_some(),
            is_known_change: self.reports_changes && subject.is_some_and(|it| *it == *banner.unit),
            gap: (banner.moment == Moment::Invalidated).then_some(Gap::LoopDeleted),
            functions: Vec::new(),
            defined: None,
            modules: None,
        });
    }

    fn current_dump(&mut self) -> Option<&mut Dump> {
        self.dumps.last_mut().filter(|_| self.is_in_dump)
    }

    fn finish_function(&mut self, is_machine: bool) {
        let open = self.open.take().filter(|(name, _)| match &self.keep {
            Keep::All => true,
            Keep::Only(only) => name == only,
            Keep::AllBut(known) => !known.contains(name),
        });
        if let Some(((name, text), dump)) = open.zip(self.current_dump()) {
            let text = if is_machine { Text::Machine(text.into()) } else { Text::Ir(text.into()) };
            dump.functions.push((name, text));
            dump.gap = None;
        }
    }

    fn read_between_functions(&mut self, line: &str) {
        let is_attributes = line.starts_with("; Function Attrs:");
        self.attributes = if is_attributes { format!("{line}\n") } else { String::new() };
        if let Some((key, _)) = line.split_once(" = ").filter(|_| is_context(line)) {
            self.context.entry(key.to_owned()).or_insert_with(|| line.to_owned());
        } else if line.starts_with("; ModuleID") {
            if let Some(dump) = self.current_dump() {
                dump.defined = Some(IndexSet::new());
            }
        } else if let Some((callee, caller)) = inlining_remark(line) {
            self.inlinings.push(Inlining {
                callee: Symbol::new(callee),
                caller: Symbol::new(caller),
                run: self.bisected.map_or(0, |it| it.0),
                dumps_before: self.dumps.len(),
            });
        } else if line == "; Loop:" || line == "; Preheader:" {
            if let Some(dump) = self.current_dump() {
                dump.gap = Some(Gap::OnlyTheLoop);
            }
        } else if !line.is_empty()
            && self.complaint.len() < COMPLAINT_LINES
            && !(is_top_level(line) || line.starts_with(" (loop:"))
        {
            self.complaint.push(line.chars().take(300).collect());
        }
    }
}

fn is_context(line: &str) -> bool {
    line.starts_with("target ") || line.starts_with('%') && line.contains(" = type ")
}

/// A module with the types and the target that `lines` have, and nothing else.
pub fn context_of<'a>(lines: impl Iterator<Item = &'a str>) -> ir::Module {
    let text: String = lines.filter(|it| is_context(it)).flat_map(|line| [line, "\n"]).collect();
    ir::Module::parse(text.into()).unwrap_or_default()
}

fn function_of_loop(unit: &str) -> Option<Symbol> {
    unit.split_once(" in function ").map(|(_, function)| Symbol::new(function))
}

/// The name of the function whose first line this is.
pub fn started_function(line: &str) -> Option<Symbol> {
    match line.strip_prefix(MACHINE_START) {
        Some(rest) => Some(Symbol::new(rest.rsplit_once(':')?.0)),
        None => line.starts_with("define ").then(|| ir::defined_name(line))?,
    }
}
