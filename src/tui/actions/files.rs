//! Opening other walks, and writing this one out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::engine::{Program, Request, Walk, write_atomically};
use crate::export::{self, Kind};
use crate::tui::app::{App, NO_FUNCTION, Overlay, Wish};
use crate::tui::class::{add_lesson_notes, check_lesson};
use crate::tui::commands::Action;
use crate::tui::jobs::Outcome;
use crate::tui::picker::{Pick, Picker};
use crate::tui::walker::Walker;
use crate::view::listing::Notation;
use crate::view::{Target, count};
use crate::walk::{Function, Landmark};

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
                (self.saved_as, self.note) = (None, 0);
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
        self.saved_as = None;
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
        let has_function = self.replace_walk(walk)?;
        let walker = self.walker()?;
        if let Some(((step, row), function)) = place.zip(walker.function()).filter(|_| has_function)
        {
            walker.scene_mut().into_iter().for_each(|scene| scene.go_to(Target::Row(row)));
            walker.open_at(function, Landmark::Step(step));
        }
        self.say(news);
        Ok(())
    }

    /// Writes the walk in the form that the name asks for.
    pub fn save(&mut self, typed: &str) -> Result<()> {
        if typed.is_empty() {
            let own = self.saved_as.as_ref().map(|it| it.display().to_string());
            let name = own.map_or_else(|| self.name_with("walk"), Ok)?;
            return self.ask_argument(Action::Save, &name);
        }
        let kind = Kind::of(typed.as_ref())?;
        let Some(path) = self.free_path(Action::Save, typed) else { return Ok(()) };
        let walker = self.walker()?;
        let (mut known, shown) = (walker.dossiers(), walker.function());
        let job = walker.start(move |walk, _| {
            match kind {
                Kind::Walk => known = walk.dossiers_to_save(known),
                Kind::Page => {}
                Kind::Drawing => known.retain(|it| Some(it.0) == shown),
            }
            add_lesson_notes(walk, &mut known);
            export::write(&path, walk, known, shown)?;
            let news = format!("wrote {}", path.display());
            Ok(if kind == Kind::Walk { Outcome::Saved(path) } else { Outcome::Wrote(news) })
        });
        job.is_writing = true;
        Ok(())
    }

    /// Writes the module as it is here. Where none is to be had, the function has to do.
    pub fn write(&mut self, typed: &str) -> Result<()> {
        let cursor = self.scene()?.cursor().clone();
        let steps = cursor.position().steps;
        if typed.is_empty() {
            let extension = if let Function::Ir(_) = cursor.function() { "ll" } else { "mir" };
            let name = self.name_with(&format!("{steps}.{extension}"))?;
            return self.ask_argument(Action::Write, &name);
        }
        let Some(path) = self.free_path(Action::Write, typed) else { return Ok(()) };
        let function = self.walker()?.function().context(NO_FUNCTION)?;
        let job = self.walker()?.start(move |walk, watch| {
            let module = walk.module_at(
                function,
                (cursor.timeline(), steps),
                cursor.function(),
                &watch.cancel,
            );
            let (text, what) = match module {
                Ok(module) => (module.to_string(), String::new()),
                Err(reason) => {
                    (cursor.function().text(), format!(", with this function alone: {reason:#}"))
                }
            };
            write_atomically(&path, text.as_bytes())?;
            Ok(Outcome::Wrote(format!("wrote {}{what}", path.display())))
        });
        job.is_writing = true;
        Ok(())
    }

    pub fn copy(&mut self) -> Result<()> {
        let text = self.scene()?.cursor().function().text();
        self.say(format!(
            "sent {} to the terminal's clipboard",
            count(text.lines().count(), "line")
        ));
        self.wish = Some(Wish::Copy(text));
        Ok(())
    }

    /// The input's name with another extension.
    fn name_with(&mut self, extension: &str) -> Result<String> {
        let name = self.walker()?.walk().program().short_name().trim_matches(['<', '>']);
        Ok(Path::new(name).with_extension(extension).display().to_string())
    }

    /// `None` while the user is asked whether to replace a file.
    fn free_path(&mut self, action: Action, typed: &str) -> Option<PathBuf> {
        let (path, typed) = (crate::engine::within(&self.folder, typed), typed.to_owned());
        let question = format!("{typed} is there already. Replace it?");
        let is_free =
            !path.is_file() || (action == Action::Save && self.saved_as.as_ref() == Some(&path));
        (is_free || self.confirm(question, move |app| app.act(action, &typed))).then_some(path)
    }
}
