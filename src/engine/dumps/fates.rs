//! What becomes of a module's functions: which appear, which are inlined, and which go.

use anyhow::{Context, Result, anyhow, bail};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::story::{self, Story};
use super::{Dumps, Feed, Watch};
use crate::body::{Code, Edit, Symbol};
use crate::engine::Program;
use crate::ir;
use crate::toolchain::{Dump, DumpLog, Dumped, Limits};
use crate::walk::{Change, Fate, FateKind, Function, Landmark};

#[derive(Default)]
pub struct Fates {
    /// In the order of the pipeline.
    pub events: Vec<Fate>,
    /// The functions that the program lacks, as they first appear.
    pub(in crate::engine) newcomers: Vec<Function>,
}

/// With the index of the dump that it comes before.
type Placed = (usize, Fate);

impl Dumps {
    /// `None` until they have been learnt.
    pub fn fates(&self) -> Option<&Fates> {
        self.fates.get()
    }

    pub fn learn_fates(&self, program: &Program, watch: &Watch) -> Result<&Fates> {
        if let Some(known) = self.fates() {
            return Ok(known);
        }
        let module = program.ir();
        let fates = match &self.feed {
            Feed::Log { log, .. } => {
                let stories = story::tell(&log.dumps, None, module);
                let defined = stories.iter().map(|it| it.name).collect();
                let inlinings = stories.iter().flat_map(|it| erased_calls(it, &defined));
                Fates { events: in_order(&log.dumps, inlinings.collect()), newcomers: Vec::new() }
            }
            Feed::Absent { .. } => {
                bail!("a saved walk keeps the steps of functions, but not their fates")
            }
            Feed::Tools { opt, .. } => {
                let opt = opt.as_ref().context("llc inlines nothing: this view needs --opt")?;
                let limits = Limits::cancelled_by(&watch.cancel);
                let known = module.functions.iter().map(|it| it.name()).collect();
                let Dumped { log, outcome, .. } =
                    opt.survey(&module.source, known, &limits, watch.progress);
                outcome.map_err(|it| anyhow!(it))?;
                let newcomers = story::first_versions(&log.dumps, &log.context());
                Fates { events: in_order(&log.dumps, remarked(&log)), newcomers }
            }
        };
        Ok(self.fates.get_or_init(|| fates))
    }
}

fn is_inliner(pass: &Symbol) -> bool {
    pass.contains("inline")
}

fn remarked(log: &DumpLog) -> Vec<Placed> {
    let placed = log.inlinings.iter().map(|it| {
        let next = log.dumps.get(it.dumps_before).and_then(|dump| dump.pass);
        let pass = next.filter(is_inliner).unwrap_or_else(|| Symbol::new("inline"));
        let (kind, at) = (FateKind::InlinedInto(it.caller), Landmark::Run(it.run as usize));
        (it.dumps_before, Fate { function: it.callee, kind, pass: Some(pass), at })
    });
    placed.collect()
}

/// A log has no remarks, but it shows which calls the inliner took away.
fn erased_calls(story: &Story, defined: &IndexSet<Symbol>) -> Vec<Placed> {
    let callee = |inst: &ir::Inst| Some(Symbol::new(&ir::plain_name(&inst.callee_name()?)));
    let erased = |edit: &Edit<ir::Ir>| match edit {
        Edit::Erase { inst, .. } => callee(inst),
        Edit::Replace { old, new, .. } => callee(old).filter(|&it| callee(new) != Some(it)),
        _ => None,
    };
    let mut placed = Vec::new();
    for (index, (step, origin)) in story.timeline.steps.iter().zip(&story.origins).enumerate() {
        let pass = Some(story.timeline.runs[step.run].pass).filter(is_inliner);
        let (Change::Ir(edits), Some(_)) = (&step.change, pass) else { continue };
        let (kind, at) = (FateKind::InlinedInto(story.name), Landmark::Step(index + 1));
        let callees = edits.iter().filter_map(erased).filter(|it| defined.contains(it));
        placed.extend(callees.map(|function| (origin.order, Fate { function, kind, pass, at })));
    }
    placed
}

/// Adds what the whole modules among `dumps` show.
fn in_order(dumps: &[Dump], mut inlinings: Vec<Placed>) -> Vec<Fate> {
    inlinings.sort_by_key(|it| it.0);
    let mut inlinings = inlinings.into_iter().peekable();
    // A function may be inlined into one caller many times in one run.
    let mut events = IndexSet::new();
    let mut known: Option<(usize, &IndexSet<Symbol>)> = None;
    let mut inlined = FxHashMap::default();
    for (order, dump) in dumps.iter().enumerate() {
        while let Some((_, fate)) = inlinings.next_if(|it| it.0 <= order) {
            inlined.insert(fate.function, fate.pass);
            events.insert(fate);
        }
        let Some(now) = &dump.defined else { continue };
        if let Some((then, before)) = known.replace((order, now)) {
            // Passes on the call graph make and delete functions with no dump of the module.
            let pass = dump.pass.filter(|_| then + 1 == order);
            let made = now.difference(before).map(|&function| Fate {
                function,
                kind: FateKind::Appears,
                pass,
                at: Landmark::Step(1),
            });
            let gone = before.difference(now).map(|&function| Fate {
                function,
                kind: FateKind::Goes,
                pass: inlined.get(&function).copied().flatten().or(pass),
                at: Landmark::End,
            });
            events.extend(made.chain(gone));
        }
        inlined.clear();
    }
    events.into_iter().chain(inlinings.map(|it| it.1)).collect()
}
