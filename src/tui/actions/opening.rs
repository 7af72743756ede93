//! Opening another function or another walk, or this one again.

use std::path::Path;

use anyhow::Result;

use crate::engine::{Program, Request, Walk};
use crate::tui::app::{App, Overlay};
use crate::tui::jobs::Outcome;
use crate::tui::lesson::check_lesson;
use crate::tui::picker::{Pick, Picker};
use crate::tui::walker::Walker;
use crate::view::Target;
use crate::view::listing::Notation;
use crate::walk::Landmark;

impl App {
    /// Opens a picker, unless what was typed at the prompt already settles it.
    pub fn offer(&mut self, picker: Picker) -> Result<()> {
        if let Some(pick) = picker.certain_pick() {
            return self.choose(pick);
        }
        self.overlay = Some(Overlay::Picker(Box::new(picker)));
        Ok(())
    }

    pub fn choose(&mut self, pick: Pick) -> Result<()> {
        self.panes.unsettle();
        let again = pick.clone();
        match pick {
            Pick::Function(function) => self.walker()?.open(function),
            Pick::Fate(fate) => {
                let walker = self.walker()?;
                walker.open_at(walker.walk().find(&fate.shown_in())?, fate.at);
                self.checks.reset();
            }
            _ if !self.may_leave("Start again", |app| app.choose(again)) => {}
            Pick::Target(name) => {
                self.rerun(|it| (it.target, it.passes) = (Some(name.into()), None))?
            }
            Pick::Pipeline(passes) => self.rerun(|request| request.passes = Some(passes))?,
            Pick::Sample(sample) => {
                self.walker = Some(Walker::new(sample.open()?, None, self.events.clone()));
                self.checks.reset();
                (self.options.notation, self.options.quiz) = (Notation::Ir, None);
                (self.known_file, self.note) = (None, 0);
            }
        }
        Ok(())
    }

    /// Walks the same function under other passes.
    fn rerun(&mut self, change: impl FnOnce(&mut Request)) -> Result<()> {
        let walk = self.walker()?.walk();
        let mut request = Request { function: None, skip: Vec::new(), ..walk.request().clone() };
        change(&mut request);
        let walk = Walk::new(walk.program().clone(), &request)?;
        self.replace_walk(walk).map(drop)
    }

    /// Keeps to the function on screen, if `walk` has it. Returns whether it has.
    fn replace_walk(&mut self, walk: Walk) -> Result<bool> {
        let events = self.events.clone();
        self.checks.reset();
        self.known_file = None;
        let walker = self.walker()?;
        let name = walker.function().map(|it| walker.walk().name(it));
        let function = walk.functions().into_iter().find(|&it| Some(walk.name(it)) == name);
        *walker = Walker::new(walk, function, events);
        Ok(function.is_some())
    }

    /// Reads the input and the user's rules again.
    pub fn reload(&mut self) -> Result<()> {
        if self.may_leave("Reload", App::reload) {
            self.walker()?.start(|walk, _| {
                let mut request = walk.request().clone();
                if walk.lesson().is_some() && request.file.is_some() {
                    (request.target, request.passes) = (None, None);
                }
                let program = match request.file.as_deref().filter(|&it| it != Path::new("-")) {
                    Some(_) => Program::load(&mut request)?.into(),
                    None => walk.program().clone(),
                };
                let walk = Walk::new(program, &request)?;
                check_lesson(&walk).map(|()| Outcome::Reloaded(walk.into()))
            });
        }
        Ok(())
    }

    pub fn enter_reloaded(&mut self, walk: Walk) -> Result<()> {
        let scene = self.walker()?.scene();
        let place = scene.map(|it| {
            (it.cursor().timeline().inside.unwrap_or(it.cursor().position().steps), it.selected())
        });
        let news = format!("read {} again", walk.program().short_name());
        let known_file = super::KnownFile::opened_as(&walk);
        let has_function = self.replace_walk(walk)?;
        self.known_file = known_file;
        let walker = self.walker()?;
        if let Some(((step, row), function)) = place.zip(walker.function()).filter(|_| has_function)
        {
            if let Some(scene) = walker.scene_mut() {
                scene.go_to(Target::Row(row));
            }
            walker.open_at(function, Landmark::Step(step));
        }
        self.say(news);
        Ok(())
    }
}
