//! The walk that is on screen, with a scene for each function that the user has opened.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Event;
use super::jobs::{Job, Outcome};
use crate::engine::session::Recovery;
use crate::engine::{self, FunctionId, Walk, Watch};
use crate::view::{Scene, Target};
use crate::walk::{Detail, FunctionSession, PendingPosition, Timeline};

/// The open walk, and where the user stands in each function.
pub struct Session {
    walk: Arc<Walk>,
    events: Sender<Event>,
    function: Option<FunctionId>,
    /// Each keeps its position and its branches.
    scenes: FxHashMap<FunctionId, Scene>,
    /// The scenes that wait while the visits of one of their steps are shown.
    outer: FxHashMap<FunctionId, Scene>,
    /// The functions whose tool was stopped early. Opening one again restarts the tool.
    unfinished: FxHashSet<FunctionId>,
    pub awaited: Option<Job>,
    /// Where to go once the function is recorded.
    landmark: Option<PendingPosition>,
    /// Where the walk came from, if from a session that had to end. It then counts as unsaved.
    pub recovery: Option<Recovery>,
}

impl Session {
    /// Opens `function`, or else the one that the walk names, or else the first that has steps.
    pub fn new(walk: Walk, function: Option<FunctionId>, events: Sender<Event>) -> Self {
        let (chosen, first) = (function.or(walk.first()), walk.selected().first().copied());
        let (scenes, outer, unfinished, awaited, landmark, recovery) = Default::default();
        let walk = Arc::new(walk);
        let mut session = Session {
            walk,
            events,
            function: None,
            scenes,
            outer,
            unfinished,
            awaited,
            landmark,
            recovery,
        };
        // Finding out whether a function has steps would cost a whole run of the user's tool.
        let default = if session.walk.runs_tools() { first } else { None };
        if let Some(function) = chosen.or(default) {
            session.open(function);
            if Some(function) == session.walk.first() {
                session.landmark = session.walk.first_step().map(PendingPosition::Step);
            }
        } else if let Some(first) = first {
            session.show(first);
            session.start(move |walk, watch| {
                let has_steps = |&it: &_| {
                    !walk
                        .source()
                        .record(it, Detail::Rules, &Watch::default())
                        .timeline
                        .steps
                        .is_empty()
                };
                let functions = walk.selected().into_iter();
                let found = functions.take_while(|_| !watch.cancel.is_requested()).find(has_steps);
                Ok(record(walk, found.unwrap_or(first), watch, found.is_none()))
            });
        }
        session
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

    /// Stops the tool that is awaited, if one is. Its steps so far will still arrive.
    pub fn stop_tool(&self) -> bool {
        let job = if self.walk.runs_tools() { self.awaited.as_ref() } else { None };
        job.map(|it| it.task.stop()).is_some()
    }

    pub fn start(
        &mut self,
        work: impl FnOnce(&Walk, &Watch) -> Result<Outcome> + Send + 'static,
    ) -> &mut Job {
        let walk = self.walk.clone();
        self.awaited.insert(Job::start(self.events.clone(), move |watch| work(&walk, watch)))
    }

    pub fn open(&mut self, function: FunctionId) {
        (self.awaited, self.landmark) = (None, None);
        let scene = self.show(function);
        let has_work = scene.is_unsaved || scene.cursor().history().branches().len() > 1;
        if !scene.is_recorded() || (self.unfinished.remove(&function) && !has_work) {
            self.start(move |walk, watch| Ok(record(walk, function, watch, false)));
        }
    }

    /// Opens `function`, outside any visits, and goes to `landmark` as soon as it can.
    pub fn open_at(&mut self, function: FunctionId, landmark: PendingPosition) {
        self.open(function);
        self.leave_visits();
        self.landmark = Some(landmark);
        if !self.is_busy() {
            self.go_to_landmark();
        }
    }

    fn go_to_landmark(&mut self) {
        if let Some((landmark, scene)) = self.landmark.take().zip(self.scene_mut()) {
            scene.travel(|cursor| cursor.go_to_step(landmark.step_in(cursor.timeline())));
        }
    }

    pub fn take_recording(
        &mut self,
        function: FunctionId,
        function_session: FunctionSession,
        is_finished: bool,
    ) {
        let mut scene = Scene::new(self.walk.functions().input(function), Some(function_session));
        // The user may have been reading the input meanwhile, or the steps so far.
        if let Some(old) = self.scenes.get(&function)
            && scene.shown_step().is_none()
        {
            if !old.is_recorded() {
                scene.travel(|cursor| cursor.go_to_step(old.cursor().position().steps));
            }
            scene.go_to(Target::Row(old.selected()));
        }
        self.outer.remove(&function);
        if !is_finished {
            self.unfinished.insert(function);
        }
        self.scenes.insert(function, scene);
        self.function = Some(function);
        self.go_to_landmark();
    }

    /// Adds steps to the function on screen, while a compiler is still making them.
    pub fn take_steps(&mut self, more: Timeline) {
        let Some(scene) = self.scene_mut().filter(|it| !it.is_recorded()) else { return };
        match more.input.clone() {
            Some(input) => {
                let selected = scene.selected();
                *scene = Scene::new(input, None);
                scene.extend(more);
                scene.go_to(Target::Row(selected));
            }
            None => scene.extend(more),
        }
    }

    pub fn enter_visits(&mut self, timeline: Timeline) {
        let Some(function) = self.function else { return };
        let mut visits =
            Scene::new(self.walk.functions().input(function), Some(FunctionSession::new(timeline)));
        visits.travel(|cursor| cursor.go_to_step(1));
        self.outer.extend(self.scenes.insert(function, visits).map(|it| (function, it)));
    }

    /// Goes back from visits to their step. Returns whether visits were shown.
    pub fn leave_visits(&mut self) -> bool {
        let outer = self.function.and_then(|function| self.outer.remove_entry(&function));
        outer.map(|(function, scene)| self.scenes.insert(function, scene)).is_some()
    }

    /// The sessions of the functions that have been on screen, in the order of the file.
    pub fn sessions(&self) -> Vec<(FunctionId, FunctionSession)> {
        let scenes =
            self.scenes.iter().map(|(id, scene)| (*id, self.outer.get(id).unwrap_or(scene)));
        let recorded = scenes.filter(|(_, scene)| scene.is_recorded());
        let mut sessions: Vec<_> =
            recorded.map(|(id, scene)| (id, scene.function_session())).collect();
        sessions.sort_by_key(|it| it.0);
        sessions
    }

    pub fn is_unsaved(&self) -> bool {
        self.recovery.is_some()
            || self.scenes.values().chain(self.outer.values()).any(|scene| scene.is_unsaved)
    }

    /// Removes the recovery file, once the user has saved its work or given that up.
    pub fn discard_recovery(&mut self) {
        if let Some(recovery) = self.recovery.take() {
            recovery.discard();
        }
    }

    pub fn set_saved(&mut self) {
        self.discard_recovery();
        self.scenes
            .values_mut()
            .chain(self.outer.values_mut())
            .for_each(|it| it.is_unsaved = false);
    }

    fn show(&mut self, function: FunctionId) -> &mut Scene {
        self.function = Some(function);
        self.scenes
            .entry(function)
            .or_insert_with(|| Scene::new(self.walk.functions().input(function), None))
    }
}

fn record(walk: &Walk, function: FunctionId, watch: &Watch, is_last_resort: bool) -> Outcome {
    let (function_session, failure) = engine::session::open(walk, function, watch);
    Outcome::Function { function, function_session, failure, is_last_resort }
}
