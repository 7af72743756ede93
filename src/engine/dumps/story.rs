//! From the dumps of a log to the steps of each function.

use std::sync::OnceLock;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::summary::summarise;
use crate::arch::Arch;
use crate::body::{SourceError, Symbol};
use crate::engine::debug_info;
use crate::toolchain::{Dump, DumpText};
use crate::walk::{Change, Function, Locations, PassRun, Rule, Step, Timeline, essence};
use crate::{ir, mir};

/// What real passes did to one function. Each run that changed its text is one step.
pub struct Story {
    pub name: Symbol,
    pub input: Function,
    pub output: Function,
    pub timeline: Timeline,
    /// One for each step.
    pub origins: Vec<Origin>,
    /// The input as it was dumped.
    pub(super) first_text: DumpText,
}

/// The dump behind a step.
#[derive(Clone)]
pub struct Origin {
    /// Its place among the dumps of all functions.
    pub(super) order: usize,
    /// The number that `-opt-bisect-limit` knows the run by.
    pub(super) run: Option<u32>,
    /// For a pass of llc, how often it had run on the function before.
    pub(super) llc_instance: Option<usize>,
    pub(super) text: DumpText,
}

/// A function as one dump has it.
struct Sighting<'a> {
    order: usize,
    dump: &'a Dump,
    /// `None` where the dump shows only one of its loops, or nothing.
    text: Option<&'a DumpText>,
}

pub fn tell(dumps: &[Dump], only: Option<Symbol>, context: &ir::Module) -> Vec<Story> {
    let sightings = Vec::from_iter(sightings(dumps, only));
    let start = dumps.first().filter(|it| it.pass.is_none()).and_then(|it| it.defined.as_ref());
    let tell_one = |(name, seen): &(Symbol, Vec<Sighting>)| {
        Story::new(*name, seen, start.is_some_and(|it| !it.contains(name)), context)
    };
    sightings.par_iter().filter_map(tell_one).collect()
}

/// Each function as the log first shows it.
pub fn first_versions(dumps: &[Dump], context: &ir::Module) -> Vec<Function> {
    let first = |(name, seen): (Symbol, Vec<Sighting>)| {
        seen.iter().find_map(|it| parse(name, it.text?, context).ok())
    };
    sightings(dumps, None).into_iter().filter_map(first).collect()
}

fn sightings(dumps: &[Dump], only: Option<Symbol>) -> IndexMap<Symbol, Vec<Sighting<'_>>> {
    let mut all = IndexMap::<Symbol, Vec<Sighting>>::new();
    let mut latest = None;
    for (order, dump) in dumps.iter().enumerate() {
        // Under a filter, the rest of a whole module carries the changes of other passes.
        let subject = dump.subject.filter(|&name| dump.functions.iter().any(|it| it.0 == name));
        let shown = dump.functions.iter().filter(|it| subject.is_none_or(|name| it.0 == name));
        for (name, text) in shown.clone() {
            all.entry(*name).or_default().push(Sighting { order, dump, text: Some(text) });
        }
        if let [(name, _)] = shown.take(2).collect::<Vec<_>>()[..] {
            latest = Some(*name);
        }
        // Before LLVM 19 a loop does not name its function. It is the one that was seen last.
        let owner = dump.subject.filter(|name| all.contains_key(name)).or(latest);
        if let Some(name) = owner.filter(|_| dump.gap.is_some()) {
            all.entry(name).or_default().push(Sighting { order, dump, text: None });
        }
    }
    all.retain(|&name, _| only.is_none_or(|only| only == name));
    all
}

fn parse(name: Symbol, text: &DumpText, context: &ir::Module) -> Result<Function, SourceError> {
    match text {
        DumpText::Ir(text) => ir::Function::parse_dump(text, context).map(Function::Ir),
        DumpText::Machine(text) => {
            let arch = context.triple.as_deref().and_then(Arch::of_triple);
            mir::Function::parse_dump(name, text, arch).map(Function::Mir)
        }
    }
}

impl Story {
    /// `is_new` says that the module did not have the function before its passes.
    fn new(name: Symbol, seen: &[Sighting], is_new: bool, context: &ir::Module) -> Option<Story> {
        let mut seen = seen.iter();
        let (first, input, first_text) =
            seen.find_map(|it| Some((it, parse(name, it.text?, context).ok()?, it.text?.clone())))?;
        let input_locations =
            debug_info::from_comments(input.code(), input.code(), first_text.as_str());
        let mut teller = Teller {
            essence: essence(first_text.as_str()),
            story: Story {
                name,
                output: input.clone(),
                input,
                timeline: Timeline { input_locations, ..Timeline::default() },
                origins: Vec::new(),
                first_text,
            },
            unseen: Vec::new(),
            instances: FxHashMap::default(),
        };
        if is_new {
            let made = std::sync::Arc::new(teller.story.input.clone());
            let change = Change::Whole { old: made.clone(), new: made };
            teller.add_step(first, change, teller.story.timeline.input_locations.clone(), None);
        }
        seen.for_each(|sighting| teller.see(sighting, context));
        if let Some(&pass) = teller.unseen.first() {
            let notice =
                format!("the log ends without the whole function after {}", teller.take_unseen());
            teller.story.add_run(pass, None, Some(notice));
        }
        Some(teller.story)
    }

    pub(super) fn add_run(&mut self, pass: Symbol, step: Option<Step>, notice: Option<String>) {
        let (timeline, start) = (&mut self.timeline, self.origins.len());
        timeline.steps.extend(step);
        let steps = start..timeline.steps.len();
        let order = timeline.runs.last().map_or(0, |it| it.order);
        timeline.runs.push(PassRun { notice, order, ..PassRun::new(pass, steps) });
    }
}

struct Teller {
    story: Story,
    essence: String,
    /// The passes since the last whole dump whose work could not be seen.
    unseen: Vec<Symbol>,
    instances: FxHashMap<Symbol, usize>,
}

impl Teller {
    fn see(&mut self, sighting: &Sighting, context: &ir::Module) {
        let &Sighting { dump, text, .. } = sighting;
        let Some(pass) = dump.pass else { return };
        let instance = dump
            .is_from_llc
            .then(|| *self.instances.entry(pass).and_modify(|it| *it += 1).or_default());
        let Some(text) = text else {
            return self.unseen.extend((!self.unseen.contains(&pass)).then_some(pass));
        };
        let essence = essence(text.as_str());
        if essence == self.essence && !dump.is_known_change {
            return self.unseen.clear();
        }
        self.essence = essence;
        let dumped = match parse(self.story.name, text, context) {
            Ok(dumped) => dumped,
            Err(error) => {
                self.unseen.push(pass);
                let notice = format!("cannot read the dump after {pass}: {}", error.message);
                return self.story.add_run(pass, None, Some(notice));
            }
        };
        let change = self.story.output.follow(&dumped);
        // Much of a machine dump is not code: slot numbers, the frame, the function's properties.
        if dump.is_from_llc && change.is_empty() {
            return;
        }
        let own = self.story.output.code();
        let locations = debug_info::from_comments(own, dumped.code(), text.as_str());
        self.add_step(sighting, change, locations, instance);
    }

    fn add_step(
        &mut self,
        &Sighting { order, dump, text }: &Sighting,
        change: Change,
        locations: Option<Locations>,
        llc_instance: Option<usize>,
    ) {
        let (Some(pass), Some(text)) = (dump.pass, text) else { return };
        let locations = locations.map_or_else(OnceLock::new, OnceLock::from);
        let modules = dump.modules.clone().filter(|_| self.unseen.is_empty());
        let mut why = format!("{} {}.", dump.title, summarise(&change));
        if !self.unseen.is_empty() {
            why += &format!(
                " Some of this may be the work of {}, after which the whole function was not dumped.",
                self.take_unseen()
            );
        }
        let (run, rule) =
            (self.story.timeline.runs.len(), Rule { name: pass.get(), family: "llvm" });
        let step = Step { modules, locations, ..Step::new(run, rule, why, change) };
        self.story.add_run(pass, Some(step), None);
        self.story.timeline.runs[run].order = order;
        let bisected = dump.run.filter(|_| !dump.is_from_llc).map(|it| it as usize);
        self.story.timeline.runs[run].bisected = bisected;
        self.story.origins.push(Origin { order, run: dump.run, llc_instance, text: text.clone() });
    }

    fn take_unseen(&mut self) -> String {
        Vec::from_iter(self.unseen.drain(..).map(Symbol::get)).join(", ")
    }
}
