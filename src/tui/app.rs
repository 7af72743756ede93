//! The state of the screen, and what each action does to it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::{Context as _, Result, ensure};
use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use strum::{EnumCount, VariantArray};

use super::actions::{Loss, Seek};
use super::arrangement::Arrangement;
use super::breakpoints::Breakpoints;
use super::checks::Checks;
use super::command_line::CommandLine;
use super::commands::{Action, key_of};
use super::editor::Editing;
use super::help::Help;
use super::jobs::{Done, Outcome};
use super::panes::{Options, Pane, Panes};
use super::picker::Picker;
use super::prompt::Prompt;
use super::theme::Theme;
use super::walker::Walker;
use super::{Event, Settings};
use crate::engine::{Checker, Walk};
use crate::view::{Scene, Text, Tone};
use crate::walk::Direction;

/// What only the owner of the terminal can do.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Wish {
    Quit,
    Suspend,
    Redraw,
    /// Hand the terminal to the user's editor.
    Edit,
    Copy(String),
    /// Of this signal.
    Die(i32),
}

/// Takes the keys while it is open.
pub enum Overlay {
    Command(CommandLine),
    Search(Prompt),
    Inputs(Prompt),
    Picker(Box<Picker>),
    Help(Help),
    Breakpoints,
    Editor(Box<Editing>),
    Confirm(Box<Loss>),
}

pub struct App {
    pub theme: Theme,
    /// `None` until a sample is picked, where no file was given.
    pub walker: Option<Walker>,
    pub arrangement: Arrangement,
    pub panes: Panes,
    pub options: Options,
    pub overlay: Option<Overlay>,
    /// Stands in the hint line until the next key.
    pub message: Option<Text>,
    /// Keys that wait for a recording.
    pub typed_ahead: Vec<KeyEvent>,
    pub wish: Option<Wish>,
    /// Where the last frame had the panes and their tabs.
    pub pane_areas: Vec<(Pane, Rect)>,
    pub tab_areas: Vec<(Pane, Rect)>,
    /// Where to go as soon as the checker has got far enough.
    pub seeking: Option<Seek>,
    pub breakpoints: Breakpoints,
    /// The note of the lesson that the user turned to last.
    pub note: usize,
    pub checks: Checks,
    /// The inputs that were typed last, to be mended or varied.
    pub last_inputs: String,
    /// What has been typed at the `:` prompt, oldest first.
    pub typed_lines: Vec<String>,
    /// The command that starts the user's editor, if the config names one.
    pub editor: Option<String>,
    /// Where the files go that the user names.
    pub folder: PathBuf,
    /// The file that was saved to last, which may be replaced without asking.
    pub saved_as: Option<PathBuf>,
    /// Whether the user has just agreed to what the present action loses.
    pub is_confirmed: bool,
    pub events: Sender<Event>,
}

pub const NO_FUNCTION: &str = "no function is open";

impl App {
    pub fn new(
        walk: Option<Walk>,
        checker: Checker,
        settings: Settings,
        events: Sender<Event>,
    ) -> Self {
        let Settings { theme, editor, layout } = settings;
        let mut arrangement = Arrangement::default();
        // Real passes leave the Worklist pane empty.
        if walk.as_ref().is_some_and(|it| !it.is_built_in() && it.has_debug_info()) {
            arrangement.shelve(Pane::Source);
        } else if walk.as_ref().is_some_and(Walk::is_of_source) {
            arrangement.shelve_source_by_worklist();
        } else if walk.as_ref().is_some_and(Walk::has_baling) {
            arrangement.shelve(Pane::Bale);
        }
        arrangement.obey(&layout);
        let note = walk.as_ref().and_then(|it| it.program().note.as_ref());
        let message = note.map(|it| Text::new(Tone::Warning, it));
        let (solver_advice, side_by_side) = (checker.advice(), layout.side_by_side);
        App {
            theme,
            overlay: walk.is_none().then(|| Overlay::Picker(Box::new(Picker::samples("")))),
            walker: walk.map(|walk| Walker::new(walk, None, events.clone())),
            arrangement,
            panes: Panes::default(),
            options: Options { solver_advice, side_by_side, ..Options::default() },
            message,
            typed_ahead: Vec::new(),
            wish: None,
            pane_areas: Vec::new(),
            tab_areas: Vec::new(),
            seeking: None,
            note: 0,
            breakpoints: Breakpoints::default(),
            checks: Checks::new(Arc::new(checker), events.clone()),
            last_inputs: String::new(),
            typed_lines: Vec::new(),
            editor,
            folder: PathBuf::new(),
            saved_as: None,
            is_confirmed: false,
            events,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.walker.as_ref().is_some_and(Walker::is_busy)
    }

    pub fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.message = Some(Text::new(Tone::Warning, one_line(&format!("{error:#}"))));
        }
    }

    pub fn say(&mut self, news: String) {
        self.message = Some(Text::new(Tone::Plain, news));
    }

    /// `argument` is what followed the command's name at the prompt.
    pub fn act(&mut self, action: Action, argument: &str) -> Result<()> {
        match action {
            Action::Go(..) if !argument.is_empty() => self.go_to_step(argument)?,
            Action::Go(stride, direction) => self.go(stride, direction)?,
            Action::FirstBad => self.seek(Seek::BadStep)?,
            Action::Continue(direction) => self.seek(Seek::Breakpoint(direction))?,
            Action::Break => self.set_breakpoint(argument)?,
            Action::Breakpoints => self.overlay = Some(Overlay::Breakpoints),
            Action::Toggle => self.breakpoints.toggle(self.breakpoints.index(argument)?),
            Action::Delete => self.breakpoints.delete(self.breakpoints.index(argument)?),
            Action::Run if argument.is_empty() => {
                self.overlay = Some(Overlay::Inputs(Prompt::new(":run ", &self.last_inputs)));
            }
            Action::Run => self.run_inputs(argument)?,
            Action::Family => self.keep_to_family(argument)?,
            Action::Follow => self.follow_value()?,
            Action::Origin(direction) => self.go_to_origin(direction)?,
            Action::Mark => self.mark()?,
            Action::CompareEnds => self.compare_ends(argument)?,
            Action::SideBySide => self.pane_options(Pane::Compare).side_by_side ^= true,
            Action::Bookmark => self.toggle_bookmark()?,
            Action::Note => self.note(argument)?,
            Action::Predict => self.toggle_quiz()?,
            Action::TurnBookmark(direction) if self.turn_note(direction)? => {}
            Action::TurnBookmark(direction) => self.turn_bookmark(direction)?,
            Action::Split => self.split()?,
            Action::Skip => self.skip()?,
            Action::Edit(place) => self.edit(place)?,
            Action::Passes => self.change_passes(argument)?,
            Action::Branch(direction) => self.turn_branch(direction, argument)?,
            Action::Select(reach, way) => {
                self.select_by(|panes, cx| panes.select(cx, reach, way))?
            }
            Action::Scroll(way) => self.panes.scroll(self.arrangement.focus, 0, way.signed(1)),
            Action::Value(direction) => self.scene()?.turn_value(direction),
            Action::Definition if self.options.quiz.is_some() => self.guess()?,
            Action::Definition => self.go_to_definition()?,
            Action::Change(way) => ensure!(self.scene()?.turn_change(way), "no change is shown"),
            Action::Search if argument.is_empty() => {
                self.overlay = Some(Overlay::Search(Prompt::new("/", "")));
            }
            Action::Search => self.search(argument, Direction::Forward)?,
            Action::Match(direction) => self.search("", direction)?,
            Action::TurnPane(direction) => {
                let next = direction.around(self.arrangement.focus as usize, Pane::COUNT).next();
                self.arrangement.show(Pane::VARIANTS[next.unwrap_or(0)]);
            }
            Action::Show(pane) => self.arrangement.show(pane),
            Action::Swap => self.arrangement.swap(),
            Action::Zoom => self.arrangement.is_zoomed ^= true,
            Action::PostDominators => self.pane_options(Pane::Dominators).relation.turn(),
            Action::Frontiers => self.pane_options(Pane::Dominators).frontiers ^= true,
            Action::Assembly => self.toggle_assembly()?,
            Action::Function => {
                let walker = self.walker()?;
                let picker = Picker::functions(walker.walk(), walker.function(), argument);
                self.offer(picker)?;
            }
            Action::Module => {
                self.walker()?
                    .start(|walk, watch| walk.learn_fates(watch).map(|()| Outcome::Module));
            }
            Action::Target => {
                let picker = Picker::targets(self.walker()?.walk(), argument)?;
                self.offer(picker)?;
            }
            Action::Sample => self.offer(Picker::samples(argument))?,
            Action::Reload => self.reload()?,
            Action::Save => self.save(argument)?,
            Action::Write => self.write(argument)?,
            Action::Copy => self.copy()?,
            Action::Prompt => self.overlay = Some(Overlay::Command(CommandLine::new(""))),
            Action::Help => self.overlay = Some(Overlay::Help(Help::default())),
            Action::Cancel if self.arrangement.is_zoomed => self.arrangement.is_zoomed = false,
            Action::Cancel if self.arrangement.leave_comparison() => {}
            Action::Cancel if !self.options.search.is_empty() => self.options.search.clear(),
            Action::Cancel => self.scene().into_iter().for_each(|scene| scene.type_inputs(None)),
            Action::Redraw => self.wish = Some(Wish::Redraw),
            Action::Suspend => self.wish = Some(Wish::Suspend),
            Action::Quit => self.quit(),
        }
        Ok(())
    }

    pub fn walker(&mut self) -> Result<&mut Walker> {
        self.walker.as_mut().context("no file is open")
    }

    /// The scene, to be changed. The panes will turn to its selection.
    pub fn scene(&mut self) -> Result<&mut Scene> {
        self.panes.unsettle();
        self.walker()?.scene_mut().context(NO_FUNCTION)
    }

    pub fn reveal(&mut self, pane: Pane) {
        self.arrangement.reveal(pane, &self.pane_areas);
    }

    /// The options, to be changed for `pane`, which comes into view.
    fn pane_options(&mut self, pane: Pane) -> &mut Options {
        self.reveal(pane);
        self.panes.unsettle();
        &mut self.options
    }

    /// Opens the prompt on the command for `action`, for the user to finish its argument.
    pub fn ask_argument(&mut self, action: Action, start: &str) -> Result<()> {
        self.overlay =
            Some(Overlay::Command(CommandLine::new(&format!("{} {start}", action.name()))));
        Ok(())
    }

    pub fn receive(&mut self, done: Done) -> Result<()> {
        let Some(outcome) = done.outcome() else { return Ok(()) };
        self.panes.unsettle();
        self.walker()?.awaited = None;
        let outcome = match (outcome, &mut self.overlay) {
            (Err(error), Some(Overlay::Editor(editing))) => {
                editing.refuse(&error);
                return Ok(());
            }
            (outcome, _) => outcome?,
        };
        let mut trouble = None;
        match outcome {
            Outcome::Function { function, dossier, failure, is_last_resort } => {
                self.walker()?.take_recording(function, dossier, failure.is_none());
                self.checks.reset();
                self.show_note(self.note)?;
                if is_last_resort {
                    let (passes, key) = (self.walker()?.walk().pipeline(), key_of(Action::Target));
                    self.say(format!(
                        "no function in this file has steps under {passes}; {key} picks other passes"
                    ));
                }
                trouble = failure;
            }
            Outcome::Branch { fork, timeline, failure } => {
                self.enter_branch(fork, timeline)?;
                trouble = failure;
            }
            Outcome::Visits(timeline) => {
                self.walker()?.enter_visits(*timeline);
                self.checks.reset();
                let key = key_of(Action::Split);
                self.say(format!("these are the visits that changed something; {key} goes back"));
            }
            Outcome::Module => {
                let fates = self.walker()?.walk().fates();
                ensure!(!fates.is_empty(), "no function is seen to appear, to be inlined or to go");
                self.overlay = Some(Overlay::Picker(Picker::fates(fates).into()));
            }
            Outcome::Draft(editing) => self.open_editor(editing),
            Outcome::Saved(path) => {
                self.walker()?.set_saved();
                self.say(format!("saved {}", path.display()));
                self.saved_as = Some(path);
            }
            Outcome::Wrote(news) => self.say(news),
            Outcome::Reloaded(walk) => self.enter_reloaded(*walk)?,
        }
        trouble.map_or(Ok(()), |it| Err(anyhow::Error::msg(it)))
    }
}

/// A located error keeps its message and its place, and goes without the quoted source.
pub fn one_line(error: &str) -> String {
    let mut lines = error.lines();
    match (lines.next(), lines.next().and_then(|it| it.trim().strip_prefix("--> "))) {
        (Some(message), Some(place)) => format!("{place}: {message}"),
        _ => error.replace('\n', " "),
    }
}
