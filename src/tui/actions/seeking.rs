//! Running to a breakpoint, or to the first bad step. Either may have to wait for verdicts.

use anyhow::{Context as _, Result};

use crate::engine::session::{BreakKind, Breakpoint, Halt, next_halt};
use crate::tui::app::{App, NO_FUNCTION};
use crate::tui::commands::{Action, key_of};
use crate::tui::panes::{Context, Pane};
use crate::tui::session::Session;
use crate::view::listing::Subject;
use crate::view::source::short_name;
use crate::walk::{Direction, Stride};

/// What the debugger is running towards.
#[derive(Clone, Copy)]
pub enum Seek {
    BadStep,
    Breakpoint(Direction),
}

impl App {
    pub fn seek(&mut self, seek: Seek) -> Result<()> {
        self.seeking = None;
        let is_over = match seek {
            Seek::BadStep => self.seek_bad_step()?,
            Seek::Breakpoint(direction) => self.seek_breakpoint(direction)?,
        };
        self.seeking = if !is_over { Some(seek) } else { None };
        Ok(())
    }

    /// Returns false while it has to wait for verdicts.
    fn seek_bad_step(&mut self) -> Result<bool> {
        let scene = self.scene()?;
        let (verdicts, steps) = (scene.verdicts(), scene.cursor().timeline().steps.len());
        let Some((number, _)) = scene.first_bad() else {
            let (is_over, tally) = (verdicts.is_complete, verdicts.tally());
            match is_over {
                true if steps == 0 => self.say("this function has no steps".into()),
                true => self.say(format!("no step of this function is bad: {tally}")),
                false => self.tell_progress("a bad step")?,
            }
            return Ok(is_over);
        };
        scene.travel(|cursor| cursor.go_to_step(number));
        scene.type_inputs(None);
        scene.select_first_difference();
        if scene.runs().is_some() {
            self.reveal(Pane::Witness);
        }
        self.message = None;
        Ok(true)
    }

    /// Returns false while it has to wait for verdicts.
    fn seek_breakpoint(&mut self, direction: Direction) -> Result<bool> {
        let (numbers, armed): (Vec<_>, Vec<_>) = self.breakpoints.armed().unzip();
        if armed.is_empty() {
            return self.go(Stride::Whole, direction).map(|()| true);
        }
        let (walk, scene) = self.session.as_ref().and_then(Session::shown).context(NO_FUNCTION)?;
        let verdict = |number| scene.verdicts().of_step(number).map(|it| &it.verdict);
        match next_halt(walk, scene.cursor(), direction, &armed, verdict) {
            Halt::Undecided if !scene.verdicts().is_complete => {
                return self.tell_progress("a breakpoint").map(|()| false);
            }
            Halt::Hit(position, which) => {
                self.say(format!("breakpoint {}: {}", numbers[which], armed[which]));
                self.scene()?.travel(|cursor| cursor.go_to(position));
            }
            Halt::Undecided | Halt::Nowhere => {
                self.scene()?.go(Stride::Whole, direction);
                let end = if direction == Direction::Forward { "the end" } else { "the input" };
                self.say(format!("no breakpoint on the way; this is {end}"));
            }
        }
        Ok(true)
    }

    fn tell_progress(&mut self, goal: &str) -> Result<()> {
        let scene = self.scene()?;
        let (done, all) =
            (scene.verdicts().judged().count(), scene.cursor().timeline().steps.len());
        self.say(format!("looking for {goal}: {done} of {all} checked; any key stops"));
        Ok(())
    }

    /// With nothing `typed`, the breakpoint is on the selection, and a second time takes it away.
    pub fn set_breakpoint(&mut self, typed: &str) -> Result<()> {
        let breakpoint =
            if typed.is_empty() { self.breakpoint_here() } else { Some(typed.parse()?) };
        let Some(breakpoint) = breakpoint else { return self.ask_argument(Action::Break, "") };
        if let Some(index) = self.breakpoints.find(&breakpoint)
            && typed.is_empty()
        {
            self.breakpoints.delete(index);
            self.say(format!("deleted the breakpoint on {breakpoint}"));
            return Ok(());
        }
        let is_idle =
            self.session.as_ref().and_then(Session::shown).is_some_and(|(walk, scene)| {
                let mut start = scene.cursor().clone();
                start.go_to_step(0);
                matches!(
                    next_halt(walk, &start, Direction::Forward, &[&breakpoint], |_| None),
                    Halt::Nowhere
                )
            });
        let [on, back] =
            [Direction::Forward, Direction::Backward].map(Action::Continue).map(key_of);
        let advice = match is_idle {
            true => "no step of this function hits it".into(),
            false => format!("{on} and {back} run to it"),
        };
        let message = format!("{breakpoint}; {advice}");
        let number = self.breakpoints.add(breakpoint);
        self.say(format!("breakpoint {number}: {message}"));
        Ok(())
    }

    /// A breakpoint on what the focused pane is about.
    fn breakpoint_here(&self) -> Option<Breakpoint> {
        let cx @ Context { scene, focus, .. } = self.context()?;
        let code = scene.selected_code();
        let (kind, subject) = match (focus, scene.selected_row().subject) {
            (Pane::Steps | Pane::Why, _) if let Some(run) = scene.declined_run() => {
                (BreakKind::Pass, run.pass.to_string())
            }
            (Pane::Steps | Pane::Why, _) => (BreakKind::Rule, scene.shown_step()?.rule.name.into()),
            (Pane::Cfg | Pane::Dominators, _) | (_, Subject::Label(_)) => {
                (BreakKind::Block, code.block_name(scene.selected_block()?))
            }
            (Pane::Source, Subject::Inst(_)) => {
                let place = cx.locate(scene.selected_row())?;
                (BreakKind::Line, format!("{}:{}", short_name(place.file), place.line))
            }
            (_, Subject::Inst(inst)) if scene.value().is_none() => {
                (BreakKind::Opcode, code.opcode(inst)?)
            }
            _ => (BreakKind::Value, code.var_name(scene.value()?.var)),
        };
        Some(Breakpoint { kind, subject })
    }
}
