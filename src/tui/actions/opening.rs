//! Opening another function or another walk, or this one again.

use std::path::Path;

use anyhow::Result;

use crate::engine::session::request_with_passes;
use crate::engine::{Request, Walk};
use crate::tui::app::{App, Overlay};
use crate::tui::jobs::Outcome;
use crate::tui::lesson::check_lesson;
use crate::tui::picker::{Pick, Picker};
use crate::tui::session::Session;
use crate::view::Target;
use crate::view::listing::Notation;
use crate::walk::PendingPosition;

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
            Pick::Function(function) => self.session()?.open(function),
            Pick::LifecycleEvent(event) => {
                let session = self.session()?;
                session.open_at(session.walk().functions().find(&event.shown_in())?, event.at);
                self.checks.reset();
            }
            Pick::Nothing => {}
            _ if !self.may_leave("Start again", |app| app.choose(again)) => {}
            Pick::Target(name) => {
                let request = self.session()?.walk().request().clone();
                self.rerun(Request { target: Some(name.into()), passes: None, ..request })?;
            }
            Pick::Pipeline(passes) => {
                let request = request_with_passes(self.session()?.walk(), passes)?;
                self.rerun(request)?;
            }
            Pick::Sample(sample) => {
                self.session = Some(Session::new(sample.open()?, None, self.events.clone()));
                self.checks.reset();
                (self.options.notation, self.options.quiz) = (Notation::Ir, None);
                (self.known_file, self.note, self.answers) = (None, 0, None);
            }
        }
        Ok(())
    }

    /// Walks the same function under other passes.
    fn rerun(&mut self, request: Request) -> Result<()> {
        let request = Request { function: None, skip: Vec::new(), ..request };
        let walk = Walk::new(self.session()?.walk().program().clone(), &request)?;
        self.replace_walk(walk).map(drop)
    }

    /// Keeps to the function on screen, if `walk` has it. Returns whether it has.
    fn replace_walk(&mut self, walk: Walk) -> Result<bool> {
        let events = self.events.clone();
        self.checks.reset();
        (self.known_file, self.answers) = (None, None);
        let session = self.session()?;
        let name = session.function().map(|it| session.walk().functions().name(it));
        let function =
            walk.functions().all().into_iter().find(|&it| Some(walk.functions().name(it)) == name);
        *session = Session::new(walk, function, events);
        Ok(function.is_some())
    }

    /// Reads the input and the user's rules again.
    pub fn reload(&mut self) -> Result<()> {
        if self.may_leave("Reload", App::reload) {
            self.session()?.start(|walk, watch| {
                let request = walk.request();
                let is_at_hand = |path: &Path| path != Path::new("-");
                let walk = match request.file.as_deref().filter(|&it| is_at_hand(it)) {
                    Some(_) if request.after.as_deref().is_none_or(is_at_hand) => {
                        Walk::open(request, watch)?
                    }
                    _ => Walk::new(walk.program().clone(), request)?,
                };
                check_lesson(&walk).map(|()| Outcome::Reloaded(walk.into()))
            });
        }
        Ok(())
    }

    pub fn enter_reloaded(&mut self, walk: Walk) -> Result<()> {
        let scene = self.session()?.scene();
        let place = scene.map(|it| {
            (it.cursor().timeline().inside.unwrap_or(it.cursor().position().steps), it.selected())
        });
        let message = format!("read {} again", walk.program().short_name());
        let known_file = super::KnownFile::opened_as(&walk);
        let has_function = self.replace_walk(walk)?;
        self.known_file = known_file;
        let session = self.session()?;
        if let Some(((step, row), function)) = place.zip(session.function())
            && has_function
        {
            if let Some(scene) = session.scene_mut() {
                scene.go_to(Target::Row(row));
            }
            session.open_at(function, PendingPosition::Step(step));
        }
        self.say(message);
        Ok(())
    }
}
