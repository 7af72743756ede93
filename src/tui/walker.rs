//! The walk that is on screen, and the recordings that are made for it in the background.

use std::cell::Cell;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Event;
use crate::engine::{Cancel, FunctionId, Walk, Watch};
use crate::view::{Scene, Target};
use crate::walk::{Detail, Fork, Function, Landmark, Timeline, Withheld};

enum Job {
    Function(FunctionId),
    /// The first function that has steps, or failing that the one given.
    FirstWithSteps(FunctionId),
    Branch(FunctionId, Fork, Vec<Withheld>),
    /// A step of this timeline, by its number, and the function before it.
    Split(FunctionId, Arc<Timeline>, usize, Box<Function>),
    /// The fates of all functions, while this one is shown.
    Module(FunctionId),
}

pub struct Recording {
    ticket: Ticket,
    function: FunctionId,
    timeline: Arc<Timeline>,
    pub outcome: Outcome,
    /// Why a tool did not get to the end.
    pub failure: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Outcome {
    Function,
    NoFunctionHasSteps,
    Branch(Fork),
    Visits,
    /// The walk has learnt its fates.
    Module,
}

/// Alive for as long as the screen waits for the job that holds it.
type Ticket = Weak<()>;

/// How many passes a tool has run.
pub struct Progress(Ticket, usize);

/// How often the screen hears of it.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// The job that the screen waits for. Dropping it stops any tool that the job has started.
#[derive(Default)]
struct Awaited {
    ticket: Arc<()>,
    cancel: Cancel,
    runs: usize,
    /// Where to go once it is there.
    landmark: Option<Landmark>,
}

impl Drop for Awaited {
    fn drop(&mut self) {
        self.cancel.request();
    }
}

pub struct Walker {
    walk: Arc<Walk>,
    events: Sender<Event>,
    function: Option<FunctionId>,
    /// Each function that has been on screen keeps its position and its branches.
    scenes: FxHashMap<FunctionId, Scene>,
    /// The scenes that wait while the visits of one of their steps are shown.
    outer: FxHashMap<FunctionId, Scene>,
    /// Those whose tool was stopped short. Opening one again starts it again.
    unfinished: FxHashSet<FunctionId>,
    awaited: Option<Awaited>,
}

impl Walker {
    /// Opens `function`, or else the one that the walk names, or else the first that has steps.
    pub fn new(walk: Walk, function: Option<FunctionId>, events: Sender<Event>) -> Self {
        let (chosen, first) = (function.or(walk.chosen()), walk.functions().first().copied());
        let (walk, scenes) = (Arc::new(walk), FxHashMap::default());
        let mut walker = Walker {
            walk,
            events,
            function: None,
            scenes,
            outer: FxHashMap::default(),
            unfinished: FxHashSet::default(),
            awaited: None,
        };
        // Finding out whether a function has steps would cost a whole run of the user's tool.
        if let Some(function) = chosen.or(first.filter(|_| !walker.walk.is_built_in())) {
            walker.open(function);
        } else if let Some(first) = first {
            walker.show(first);
            walker.start(Job::FirstWithSteps(first));
        }
        walker
    }

    pub fn walk(&self) -> &Arc<Walk> {
        &self.walk
    }

    pub fn function(&self) -> Option<FunctionId> {
        self.function
    }

    /// `None` where the file defines no function.
    pub fn scene(&self) -> Option<&Scene> {
        self.scenes.get(&self.function?)
    }

    pub fn shown(&self) -> Option<(&Walk, &Scene)> {
        Some((&self.walk, self.scene()?))
    }

    pub fn scene_mut(&mut self) -> Option<&mut Scene> {
        self.scenes.get_mut(&self.function?)
    }

    pub fn is_busy(&self) -> bool {
        self.awaited.is_some()
    }

    /// How many passes the tool that is awaited has run.
    pub fn runs_so_far(&self) -> usize {
        self.awaited.as_ref().map_or(0, |it| it.runs)
    }

    pub fn hear(&mut self, Progress(ticket, runs): Progress) {
        self.awaited.iter_mut().filter(|_| ticket.strong_count() > 0).for_each(|it| it.runs = runs);
    }

    /// Stops the tool that is awaited, if one is. Its steps so far will still arrive.
    pub fn stop_tool(&self) -> bool {
        let awaited = self.awaited.as_ref().filter(|_| !self.walk.is_built_in());
        awaited.inspect(|it| it.cancel.request()).is_some()
    }

    pub fn open(&mut self, function: FunctionId) {
        self.awaited = None;
        if !self.show(function).is_recorded() || self.unfinished.remove(&function) {
            self.start(Job::Function(function));
        }
    }

    /// Opens `function`, outside any visits, and goes to `landmark` as soon as it can.
    pub fn open_at(&mut self, function: FunctionId, landmark: Landmark) {
        self.open(function);
        self.leave_visits();
        match &mut self.awaited {
            Some(awaited) => awaited.landmark = Some(landmark),
            None => self.go_to(landmark),
        }
    }

    fn go_to(&mut self, landmark: Landmark) {
        if let Some(scene) = self.scene_mut() {
            scene.travel(|cursor| cursor.go_to_step(landmark.step_in(cursor.timeline())));
        }
    }

    /// Has the walk learn its fates.
    pub fn survey(&mut self) {
        self.function.into_iter().for_each(|function| self.start(Job::Module(function)));
    }

    /// Records the branch that starts at `fork`, and then goes there.
    pub fn branch_off(&mut self, fork: Fork) {
        if let Some((function, scene)) = self.function.zip(self.scene()) {
            let withheld = scene.cursor().history().withheld_for(fork);
            self.start(Job::Branch(function, fork, withheld));
        }
    }

    /// Fetches the visits of the step that is shown, and then goes to them.
    pub fn split(&mut self) {
        if let Some((function, cursor)) = self.function.zip(self.scene().map(Scene::cursor)) {
            let (timeline, before) = (cursor.timeline().clone(), cursor.function_before_step());
            self.start(Job::Split(function, timeline, cursor.position().steps, before.into()));
        }
    }

    /// Goes back from visits to their step. Returns whether visits were shown.
    pub fn leave_visits(&mut self) -> bool {
        let outer = self.function.and_then(|function| self.outer.remove_entry(&function));
        outer.map(|(function, scene)| self.scenes.insert(function, scene)).is_some()
    }

    /// Shows a recording. Returns false for one that the user has stopped waiting for.
    pub fn receive(&mut self, recording: Recording) -> bool {
        let Recording { ticket, function, timeline, outcome, failure } = recording;
        if ticket.strong_count() == 0 {
            return false;
        }
        let landmark = self.awaited.take().and_then(|it| it.landmark);
        if let Outcome::Module = outcome {
            return true;
        } else if let Outcome::Branch(fork) = outcome {
            self.show(function).travel(|cursor| cursor.branch_off(fork, timeline));
        } else if let Outcome::Visits = outcome {
            if failure.is_none() {
                let mut visits = Scene::new(self.walk.input(function), Some(timeline));
                visits.travel(|cursor| cursor.go_to_step(1));
                self.outer.extend(self.scenes.insert(function, visits).map(|it| (function, it)));
            }
        } else {
            let mut scene = Scene::new(self.walk.input(function), Some(timeline));
            // The user may have been reading the input meanwhile.
            if let Some(unrecorded) = self.scenes.get(&function) {
                scene.go_to(Target::Row(unrecorded.selected()));
            }
            self.outer.remove(&function);
            self.unfinished.extend(failure.map(|_| function));
            self.scenes.insert(function, scene);
            self.function = Some(function);
            landmark.into_iter().for_each(|it| self.go_to(it));
        }
        true
    }

    fn show(&mut self, function: FunctionId) -> &mut Scene {
        self.function = Some(function);
        self.scenes.entry(function).or_insert_with(|| Scene::new(self.walk.input(function), None))
    }

    fn start(&mut self, job: Job) {
        let awaited = self.awaited.insert(Awaited::default());
        let (ticket, cancel) = (Arc::downgrade(&awaited.ticket), awaited.cancel.clone());
        let (walk, events) = (self.walk.clone(), self.events.clone());
        thread::spawn(move || {
            let told = Cell::new(Instant::now());
            let progress = &|runs| {
                if told.get().elapsed() >= PROGRESS_INTERVAL {
                    told.set(Instant::now());
                    _ = events.send(Event::Progress(Progress(ticket.clone(), runs)));
                }
            };
            let recording = job.run(&walk, ticket.clone(), &Watch { cancel, progress });
            _ = events.send(Event::Recorded(Box::new(recording)));
        });
    }
}

impl Job {
    fn run(self, walk: &Walk, ticket: Ticket, watch: &Watch) -> Recording {
        let (function, withheld, outcome) = match self {
            Job::Function(function) => (function, Vec::new(), Outcome::Function),
            Job::Branch(function, fork, withheld) => (function, withheld, Outcome::Branch(fork)),
            Job::Split(function, timeline, number, before) => {
                let visits = walk.split(&timeline, number, *before, watch);
                let failure = visits.as_ref().err().map(|error| format!("{error:#}"));
                let timeline = Arc::new(visits.unwrap_or_default());
                return Recording { ticket, function, timeline, outcome: Outcome::Visits, failure };
            }
            Job::Module(function) => {
                let failure = walk.learn_fates(watch).err().map(|error| format!("{error:#}"));
                let timeline = Arc::default();
                return Recording { ticket, function, timeline, outcome: Outcome::Module, failure };
            }
            Job::FirstWithSteps(fallback) => {
                let has_steps = |&it: &_| !walk.record(it, Detail::Rules, &[]).0.steps.is_empty();
                let functions = walk.functions().into_iter();
                match functions.take_while(|_| ticket.strong_count() > 0).find(has_steps) {
                    Some(function) => (function, Vec::new(), Outcome::Function),
                    None => (fallback, Vec::new(), Outcome::NoFunctionHasSteps),
                }
            }
        };
        let (timeline, failure) = walk.follow(function, &withheld, watch);
        Recording { ticket, function, timeline: Arc::new(timeline), outcome, failure }
    }
}
