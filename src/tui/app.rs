//! The state of the screen.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::{Context as _, Result};
use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use strum::VariantArray;

use super::actions::{Confirmation, KnownFile, Seek};
use super::arrangement::Arrangement;
use super::breakpoints::Breakpoints;
use super::checks::Checks;
use super::command_line::CommandLine;
use super::commands::Action;
use super::editor::Editing;
use super::help::Help;
use super::panes::{Context, Options, Pane, Panes};
use super::picker::Picker;
use super::prompt::Prompt;
use super::session::Session;
use super::theme::Theme;
use super::{Event, Settings};
use crate::engine::{Answers, Checker, FunctionId, Walk};
use crate::view::{Scene, Text, Tone};

/// What only the owner of the terminal can do.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum TerminalRequest {
    Quit,
    /// The terminal is gone, and nobody could be asked about unsaved work.
    HangUp,
    Suspend,
    Redraw,
    /// Hand the terminal to the user's editor.
    Edit,
    Copy(String),
    /// End the process with this signal.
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
    Confirm(Box<Confirmation>),
}

/// All that the screen shows and remembers.
pub struct App {
    pub theme: Theme,
    /// `None` until a sample is picked, where no file was given.
    pub session: Option<Session>,
    pub arrangement: Arrangement,
    pub panes: Panes,
    pub options: Options,
    pub overlay: Option<Overlay>,
    /// Stands in the hint line until the next key.
    pub message: Option<Text>,
    /// Keys that wait for a recording.
    pub typed_ahead: Vec<KeyEvent>,
    pub terminal_request: Option<TerminalRequest>,
    /// Where the last frame had the panes and their tabs.
    pub pane_areas: Vec<(Pane, Rect)>,
    pub tab_areas: Vec<(Pane, Rect)>,
    /// Where to go as soon as the checker has got far enough.
    pub seeking: Option<Seek>,
    pub breakpoints: Breakpoints,
    /// The note of the lesson that the user turned to last.
    pub note: usize,
    /// The answers to that lesson's questions, once its file of answers has been looked for.
    pub answers: Option<Answers>,
    pub checks: Checks,
    /// The inputs that were typed last, to be mended or varied.
    pub last_inputs: String,
    /// What has been typed at the `:` prompt, oldest first.
    pub typed_lines: Vec<String>,
    /// The command that starts the user's editor, if the config names one.
    pub editor: Option<String>,
    /// Where the files go that the user names.
    pub folder: PathBuf,
    /// The walk file that was opened or saved to last.
    pub known_file: Option<KnownFile>,
    /// Where unsaved work goes if the debugger has to end.
    pub recovery_folder: Option<PathBuf>,
    /// The file with the text of a recovered edit, until the editor has taken it up.
    pub recovered_edit: Option<PathBuf>,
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
        let arrangement = Arrangement::new(walk.as_ref(), &layout);
        let note = walk.as_ref().and_then(|it| it.notes().next());
        let message = note.map(|it| Text::new(Tone::Warning, it));
        let (solver_advice, side_by_side) = (
            checker.advice(),
            layout.side_by_side || walk.as_ref().is_some_and(|it| it.against().is_some()),
        );
        let known_file = walk.as_ref().and_then(KnownFile::opened_as);
        App {
            theme,
            overlay: if walk.is_none() {
                Some(Overlay::Picker(Box::new(Picker::samples(""))))
            } else {
                None
            },
            session: walk.map(|walk| Session::new(walk, None, events.clone())),
            arrangement,
            panes: Panes::default(),
            options: Options { solver_advice, side_by_side, ..Options::default() },
            message,
            typed_ahead: Vec::new(),
            terminal_request: None,
            pane_areas: Vec::new(),
            tab_areas: Vec::new(),
            seeking: None,
            note: 0,
            answers: None,
            breakpoints: Breakpoints::default(),
            checks: Checks::new(Arc::new(checker), events.clone()),
            last_inputs: String::new(),
            typed_lines: Vec::new(),
            editor,
            folder: PathBuf::new(),
            known_file,
            recovery_folder: None,
            recovered_edit: None,
            is_confirmed: false,
            events,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_busy)
    }

    pub fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.message = Some(Text::new(Tone::Warning, one_line(&format!("{error:#}"))));
        }
    }

    pub fn say(&mut self, message: String) {
        self.message = Some(Text::new(Tone::Plain, message));
    }

    pub fn session(&mut self) -> Result<&mut Session> {
        self.session.as_mut().context("no file is open")
    }

    pub fn function(&self) -> Result<FunctionId> {
        self.session.as_ref().and_then(Session::function).context(NO_FUNCTION)
    }

    /// The scene, to be changed. The panes will turn to its selection.
    pub fn scene(&mut self) -> Result<&mut Scene> {
        self.panes.unsettle();
        self.session()?.scene_mut().context(NO_FUNCTION)
    }

    /// What the panes draw from, if a function is open.
    pub fn context(&self) -> Option<Context<'_>> {
        Context::new(self.session.as_ref()?, &self.options, &self.arrangement)
    }

    /// The panes that have something to show here.
    pub fn suited_panes(&self) -> Vec<Pane> {
        let all = Pane::VARIANTS.iter().copied();
        all.filter(|&pane| self.context().is_some_and(|it| it.suits(pane))).collect()
    }

    pub fn reveal(&mut self, pane: Pane) {
        self.arrangement.reveal(pane, &self.pane_areas);
    }

    /// Opens the prompt on the command for `action`, for the user to finish its argument.
    pub fn ask_argument(&mut self, action: Action, start: &str) -> Result<()> {
        self.overlay =
            Some(Overlay::Command(CommandLine::new(&format!("{} {start}", action.name()))));
        Ok(())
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
