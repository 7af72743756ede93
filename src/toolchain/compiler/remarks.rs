//! Getting a compiler's remarks, each with its kind and on its own run.
//!
//! clang prints all of that among the dumps. opt and llc print neither the kind nor the function,
//! so those are looked up in the records of a second compile. rustc prints from another thread,
//! out of step with the dumps, so its remarks come from the records alone.

use std::cell::OnceCell;
use std::collections::VecDeque;

use indexmap::IndexMap;

use super::Compilation;
use crate::body::Symbol;
use crate::toolchain::log::{Dump, HeardRemark, read_records};
use crate::toolchain::{Cancel, Limits};
use crate::walk::{CompilerRun, RemarkKind};

/// The LLVM options that ask for every remark but the tables of `size-info`, `asm-printer` and
/// `stack-frame-layout`. LLVM's patterns have no negation.
pub const REMARK_OPTIONS: [&str; 3] = [
    "-pass-remarks=.*",
    "-pass-remarks-missed=.*",
    "-pass-remarks-analysis=^([^as]|a[^s]|as[^m]|s[^it]|si[^z]|st[^a]|stack-[^f])",
];

/// The name that a pass signs its remarks with, and the passes of a pipeline that do so.
pub const SIGNATURES: [(&str, &[&str]); 11] = [
    ("inline", &["inline"]),
    ("licm", &["licm"]),
    ("gvn", &["gvn"]),
    ("tailcallelim", &["tailcallelim"]),
    ("loop-idiom", &["loop-idiom"]),
    ("loop-delete", &["loop-deletion"]),
    ("loop-unroll", &["loop-unroll-full", "loop-unroll"]),
    ("loop-vectorize", &["loop-vectorize"]),
    ("slp-vectorizer", &["slp-vectorizer"]),
    ("regalloc", &["greedy"]),
    ("prologepilog", &["prologepilog", "prolog-epilog"]),
];

/// The recorded remarks of one compile, which are fetched when they are first needed.
pub struct RemarkRecords<'a> {
    compilation: &'a Compilation,
    cancel: &'a Cancel,
    /// Those of each function that no run has taken yet, in order.
    waiting: OnceCell<IndexMap<Option<Symbol>, VecDeque<HeardRemark>>>,
}

impl<'a> RemarkRecords<'a> {
    pub fn new(compilation: &'a Compilation, cancel: &'a Cancel) -> Self {
        RemarkRecords { compilation, cancel, waiting: OnceCell::new() }
    }

    /// Gives `dump`, which is the next of the compile, what the compiler has not printed.
    pub fn complete(&mut self, dump: &mut Dump) {
        let Some(run) = dump.any_run() else { return };
        let is_printed = self.compilation.driver.prints_remarks();
        if is_printed && dump.remarks.iter().all(|it| it.signature.is_some()) {
            return;
        }
        self.waiting.get_or_init(|| self.fetch());
        let (Some(waiting), functions) = (self.waiting.get_mut(), run.unit.functions()) else {
            return;
        };
        let is_in_unit = |function: &Option<Symbol>| {
            functions.is_empty() || function.is_some_and(|it| functions.contains(&it))
        };
        for (_, records) in waiting.iter_mut().filter(|it| is_in_unit(it.0)) {
            if is_printed {
                dump.remarks.iter_mut().for_each(|printed| identify(printed, records));
            } else {
                let is_change = dump.run().is_some();
                dump.remarks.extend(take_for(&run, is_change, records));
            }
        }
    }

    fn fetch(&self) -> IndexMap<Option<Symbol>, VecDeque<HeardRemark>> {
        let Compilation { driver, input, stage, options, left_out, .. } = self.compilation;
        let options = [&options[..], &[super::ANNOUNCE_RUNS.to_owned()]].concat();
        let options = super::leaving_out::leave_out(left_out, options);
        let limits =
            Limits { renewed_by: super::SIGNS_OF_A_RUN, ..Limits::cancelled_by(self.cancel) };
        let yaml = driver.remark_records(input, *stage, &options, &limits).unwrap_or_default();
        let mut waiting = IndexMap::<_, VecDeque<_>>::new();
        for record in read_records(&yaml) {
            if driver.prints_remarks() || !passes_of(&record).is_empty() {
                waiting.entry(record.function).or_default().push_back(record);
            }
        }
        waiting
    }
}

/// A record has the words of the printed remark, and sometimes more after them.
fn identify(printed: &mut HeardRemark, records: &mut VecDeque<HeardRemark>) {
    let is_it = |it: &HeardRemark| {
        let place = |it: &HeardRemark| it.remark.location.map(|it| (it.line, it.column));
        place(it) == place(printed) && it.remark.message.starts_with(&printed.remark.message)
    };
    if printed.signature.is_none()
        && let Some(record) = records.iter().position(is_it).and_then(|at| records.remove(at))
    {
        printed.remark.kind = record.remark.kind;
        (printed.signature, printed.function) = (record.signature, record.function);
    }
}

/// The records do not say which run of their pass made them, so the next stretch of one pass's
/// goes to the earliest run that can have. That is never later than the true one, which therefore
/// still lies ahead of the next stretch.
fn take_for(
    run: &CompilerRun,
    is_change: bool,
    records: &mut VecDeque<HeardRemark>,
) -> Vec<HeardRemark> {
    let own = Vec::from_iter(records.iter().take_while(|it| passes_of(it).contains(&&*run.pass)));
    if !is_change && own.iter().any(|it| it.remark.kind == RemarkKind::Passed) {
        return Vec::new();
    }
    let count = own.len();
    records.drain(..count).collect()
}

fn passes_of(record: &HeardRemark) -> &'static [&'static str] {
    let message = &record.remark.message;
    if message.contains("always inline attribute") {
        return &["always-inline", "inline"];
    } else if message.starts_with("unrolled loop by a factor") {
        return &["loop-unroll"];
    }
    let signed = SIGNATURES.iter().find(|it| Some(it.0) == record.signature.map(Symbol::get));
    signed.map_or(&[], |it| it.1)
}
