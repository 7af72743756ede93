//! From keys, clicks and typed commands to actions.

use anyhow::{Context, Result, ensure};
use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent,
    MouseEventKind,
};
use ratatui::layout::{Position, Rect};

use super::Event;
use super::app::{App, Overlay, TerminalRequest};
use super::commands::{Action, Command, key_of};
use super::completion::complete;
use super::editor::Editing;
use super::key::Key;
use super::panes::Pane;
use super::session::Session;
use crate::walk::{Direction, Stride};

/// How many lines a notch of the wheel scrolls.
const NOTCH: usize = 3;

impl App {
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Input(Input::Key(key)) if key.kind != KeyEventKind::Release => self.accept(key),
            Event::Input(Input::Mouse(mouse)) => {
                let outcome = self.point(mouse);
                self.report(outcome);
            }
            Event::Input(_) => {}
            Event::Signal(terminal_request) => self.terminal_request = Some(terminal_request),
            Event::Done(done) => {
                let outcome = self.receive(*done);
                self.report(outcome);
                std::mem::take(&mut self.typed_ahead).into_iter().for_each(|key| self.accept(key));
            }
            Event::JobUpdate(interim) => {
                self.receive_update(interim);
                std::mem::take(&mut self.typed_ahead).into_iter().for_each(|key| self.accept(key));
            }
            Event::Checked(report) => {
                let outcome = self.receive_report(*report);
                // Following up looks at every step, so the caller does it once for many verdicts.
                return self.report(outcome);
            }
        }
        self.follow_up();
    }

    /// A key that needs the recording waits for it, and so do the keys after it. The user can
    /// leave at once, though, unless a file is being written.
    fn accept(&mut self, event: KeyEvent) {
        let job = self.session.as_ref().and_then(|it| it.awaited.as_ref());
        let is_writing = job.is_some_and(|it| it.is_writing);
        let only_moves = |&it: &KeyEvent| {
            matches!(action_of(it), Some(Action::Go(..) | Action::Continue(_) | Action::FirstBad))
        };
        // Behind a key that opens a prompt, a `q` would be text.
        let is_command = event.modifiers.contains(KeyModifiers::CONTROL)
            || self.overlay.is_none() && !is_writing && self.typed_ahead.iter().all(only_moves);
        let has_to_wait = is_writing || !self.typed_ahead.is_empty() || self.needs_recording(event);
        let outcome = match action_of(event) {
            Some(it @ (Action::Quit | Action::Suspend)) if is_command => self.act(it, ""),
            Some(Action::Cancel)
                if matches!(self.overlay, None | Some(Overlay::Editor(_)))
                    && !is_writing
                    && self.session.as_ref().is_some_and(Session::stop_tool) =>
            {
                return self.typed_ahead.clear();
            }
            _ if self.is_busy() && has_to_wait => {
                return self.typed_ahead.push(event);
            }
            _ => self.press(event),
        };
        self.report(outcome);
        // Keys that waited come in a row, and each has to see the effect of the one before.
        self.follow_up();
    }

    fn needs_recording(&self, event: KeyEvent) -> bool {
        match self.overlay {
            Some(Overlay::Editor(_)) => true,
            Some(Overlay::Command(_) | Overlay::Inputs(_)) => is_enter(event.into()),
            Some(_) => false,
            None => {
                action_of(event).is_some_and(|it| it.needs_recording() && !self.has_arrived(it))
            }
        }
    }

    /// Whether `action` goes to a step that a compiler which is still running has already made.
    fn has_arrived(&self, action: Action) -> bool {
        let scene = self.session.as_ref().and_then(Session::scene).filter(|it| !it.is_recorded());
        let Some(cursor) = scene.map(|it| it.cursor()) else { return false };
        let (here, made) = (cursor.position().steps, cursor.timeline().steps.len());
        match action {
            Action::Go(_, Direction::Backward) => made > 0,
            Action::Go(stride, Direction::Forward) => stride != Stride::Whole && here < made,
            _ => false,
        }
    }

    fn press(&mut self, event: KeyEvent) -> Result<()> {
        (self.message, self.seeking) = (None, None);
        let key = Key::from(event);
        let action = action_of(event);
        let mut overlay = match self.overlay.take() {
            Some(Overlay::Confirm(loss)) => return self.answer(*loss, key),
            Some(Overlay::Editor(editing)) => return self.press_in_editor(editing, event),
            Some(overlay) => overlay,
            None => {
                let idle =
                    || format!("{key} does nothing; {} lists the keys", key_of(Action::Help));
                return self.act(action.with_context(idle)?, "");
            }
        };
        let is_enter = is_enter(key);
        match &mut overlay {
            _ if key == Key::Named(KeyCode::Esc) => return Ok(()),
            Overlay::Command(line) if is_enter => return self.run_line(line.prompt.typed()),
            Overlay::Command(line) => {
                let shown = self.session.as_ref().and_then(Session::shown);
                line.press(event, &self.typed_lines, |typed| complete(typed, shown, &self.folder));
            }
            Overlay::Breakpoints if self.breakpoints.press(key, action) => {}
            Overlay::Breakpoints | Overlay::Confirm(_) | Overlay::Editor(_) => return Ok(()),
            Overlay::Search(prompt) if is_enter => {
                return self.search(prompt.typed(), Direction::Forward);
            }
            Overlay::Inputs(prompt) if is_enter => return self.run_inputs(prompt.typed()),
            Overlay::Search(prompt) | Overlay::Inputs(prompt) => _ = prompt.edit(event),
            Overlay::Picker(picker) if is_enter => {
                // A pick that fails leaves the picker open, so that what was typed can be mended.
                match picker.pick().map(|pick| self.choose(pick)) {
                    Some(Ok(())) => return Ok(()),
                    failed => self.report(failed.unwrap_or(Ok(()))),
                }
            }
            Overlay::Picker(picker) => picker.press(event),
            Overlay::Help(help) => {
                if !help.press(action) {
                    return Ok(());
                }
            }
        }
        self.overlay = Some(overlay);
        Ok(())
    }

    /// The editor stays open until its text has made a branch, or the user gives that text up.
    fn press_in_editor(&mut self, mut editing: Box<Editing>, event: KeyEvent) -> Result<()> {
        let key = Key::from(event);
        let finished =
            if key == Key::Ctrl('s') { Some((editing.spot, editing.cause())) } else { None };
        match key {
            Key::Named(KeyCode::Esc) if !editing.is_changed() => return Ok(()),
            Key::Named(KeyCode::Esc) | Key::Ctrl('s') => {}
            Key::Ctrl('o') => self.terminal_request = Some(TerminalRequest::Edit),
            _ => editing.press(event),
        }
        self.overlay = Some(Overlay::Editor(editing));
        if let Some((spot, cause)) = finished {
            self.branch_off(spot, cause)?;
        } else if key == Key::Named(KeyCode::Esc) {
            _ = self.confirm("Give up this edit?".into(), |_| Ok(()));
        }
        Ok(())
    }

    /// Runs what was typed at the `:` prompt. A bare number is a step, and a key stands for its
    /// command, so `:q` quits. A `!` after the name says yes to any question.
    fn run_line(&mut self, line: &str) -> Result<()> {
        self.typed_lines.retain(|it| it != line);
        if !line.is_empty() {
            self.typed_lines.push(line.to_owned());
        }
        let (name, argument) = match line.split_once(char::is_whitespace) {
            _ if line.is_empty() => return Ok(()),
            _ if line.starts_with(|it: char| it.is_ascii_digit()) => ("step", line),
            Some(("w", file)) => (Action::Write.name(), file.trim()),
            Some((name, argument)) => (name, argument.trim()),
            None => (line, ""),
        };
        let (name, is_sure) = name.strip_suffix('!').map_or((name, false), |name| (name, true));
        let command = Command::named(name).or_else(|| Command::usually_of(name.parse().ok()?));
        let command = command.with_context(|| {
            format!("there is no command `{name}`; {} lists them", key_of(Action::Help))
        })?;
        ensure!(argument.is_empty() || command.argument.is_some(), "`{name}` takes no argument");
        let act = |app: &mut App| app.act(command.action, argument);
        if is_sure { self.confirmed(act) } else { act(self) }
    }

    fn point(&mut self, mouse: MouseEvent) -> Result<()> {
        let at = Position::new(mouse.column, mouse.row);
        let (direction, is_sideways) = match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => return self.click(at),
            MouseEventKind::ScrollDown => (Direction::Forward, false),
            MouseEventKind::ScrollUp => (Direction::Backward, false),
            MouseEventKind::ScrollRight => (Direction::Forward, true),
            MouseEventKind::ScrollLeft => (Direction::Backward, true),
            _ => return Ok(()),
        };
        let lines = direction.signed(NOTCH);
        let is_sideways = is_sideways || mouse.modifiers.contains(KeyModifiers::SHIFT);
        match (&mut self.overlay, pane_at(&self.pane_areas, at)) {
            (Some(Overlay::Picker(picker)), _) => picker.advance(NOTCH, direction),
            (Some(Overlay::Help(help)), _) => help.viewport.scroll(lines),
            (_, Some(pane)) if is_sideways => self.panes.scroll(pane, 2 * lines, 0),
            (_, Some(pane)) => self.panes.scroll(pane, 0, lines),
            (_, None) => {}
        }
        Ok(())
    }

    fn click(&mut self, at: Position) -> Result<()> {
        (self.message, self.seeking) = (None, None);
        match self.overlay.take() {
            Some(Overlay::Picker(mut picker)) => {
                return picker.click(at).map_or(Ok(()), |pick| self.choose(pick));
            }
            Some(overlay) => {
                let has_text = matches!(
                    overlay,
                    Overlay::Editor(_) | Overlay::Confirm(_) | Overlay::Command(_)
                );
                self.overlay = if has_text { Some(overlay) } else { None };
                return Ok(());
            }
            None => {}
        }
        if let Some(pane) = pane_at(&self.pane_areas, at) {
            self.select_by(|panes, cx| panes.target_at(pane, cx, at))?;
        }
        let pane = pane_at(&self.pane_areas, at).or(pane_at(&self.tab_areas, at));
        if let Some(pane) = pane {
            self.arrangement.show(pane);
        }
        Ok(())
    }
}

fn action_of(event: KeyEvent) -> Option<Action> {
    Command::of_key(event.into()).map(|command| command.action)
}

/// A pasted line ends in Ctrl-J.
fn is_enter(key: Key) -> bool {
    matches!(key, Key::Named(KeyCode::Enter) | Key::Ctrl('j' | 'm'))
}

/// On a line that two panes share, the later one wins, since its title is there.
fn pane_at(areas: &[(Pane, Rect)], at: Position) -> Option<Pane> {
    areas.iter().rfind(|(_, area)| area.contains(at)).map(|&(pane, _)| pane)
}
