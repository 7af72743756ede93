//! What the commands do. [`App::act`] leads to the rest, which is filed by subject.

mod losing;
mod marking;
mod moving;
mod opening;
mod recovering;
mod saving;
mod seeking;
mod tracing;
mod what_if;

use anyhow::{Result, ensure};

use super::app::{App, Overlay, TerminalRequest};
use super::command_line::CommandLine;
use super::commands::Action;
use super::help::Help;
use super::jobs::Outcome;
use super::panes::{Options, Pane};
use super::picker::Picker;
use super::prompt::Prompt;
use crate::walk::Direction;
pub use losing::Confirmation;
pub use saving::KnownFile;
pub use seeking::Seek;

impl App {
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
            Action::Family => self.filter_by_family(argument)?,
            Action::Follow => self.follow_value()?,
            Action::Origin(direction) => self.go_to_origin(direction)?,
            Action::Mark => self.mark()?,
            Action::CompareEnds => self.compare_ends(argument)?,
            Action::SideBySide => self.pane_options(Pane::Compare).side_by_side ^= true,
            Action::Bookmark => self.toggle_bookmark()?,
            Action::Note => self.note(argument)?,
            Action::Predict => self.toggle_quiz()?,
            Action::Answer => self.answer_question(argument)?,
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
            Action::Definition if self.is_in_overview() => self.turn_overview(Direction::Forward),
            Action::Definition if self.options.quiz.is_some() => self.guess()?,
            Action::Definition if self.is_asked() => self.answer_question("")?,
            Action::Definition => self.go_to_definition()?,
            Action::Change(way) => ensure!(self.scene()?.turn_change(way), "no change is shown"),
            Action::Search if argument.is_empty() => {
                self.overlay = Some(Overlay::Search(Prompt::new("/", "")));
            }
            Action::Search => self.search(argument, Direction::Forward)?,
            Action::Match(direction) => self.search("", direction)?,
            Action::TurnPane(direction) => {
                let suited = self.suited_panes();
                self.arrangement.turn_focus(direction, &suited);
            }
            Action::Show(pane) => self.arrangement.show(pane),
            Action::Swap => self.arrangement.swap(),
            Action::Zoom => {
                self.arrangement.is_zoomed ^= true;
                self.panes.unsettle();
            }
            Action::PostDominators => self.pane_options(Pane::Dominators).relation.turn(),
            Action::Frontiers => self.pane_options(Pane::Dominators).frontiers ^= true,
            Action::Details => self.pane_options(Pane::Diff).turns_quiet_round ^= true,
            Action::Overview => self.toggle_overview(),
            Action::Assembly => self.toggle_assembly()?,
            Action::Function => {
                let session = self.session()?;
                let picker = Picker::functions(session.walk(), session.function(), argument);
                self.offer(picker)?;
            }
            Action::Module => {
                self.session()?.start(|walk, watch| {
                    Ok(Outcome::Module(walk.source().lifecycle(watch)?.to_vec()))
                });
            }
            Action::Target => {
                let picker = Picker::targets(self.session()?.walk(), argument)?;
                self.offer(picker)?;
            }
            Action::Sample => self.offer(Picker::samples(argument))?,
            Action::Reload => self.reload()?,
            Action::Save => self.save(argument)?,
            Action::Write => self.write(argument)?,
            Action::Copy => self.copy()?,
            Action::Prompt => self.overlay = Some(Overlay::Command(CommandLine::new(""))),
            Action::Help => self.overlay = Some(Overlay::Help(Help::new(self.timely_actions()))),
            Action::Cancel if self.is_in_overview() => self.turn_overview(Direction::Backward),
            Action::Cancel => self.back_out(),
            Action::Redraw => self.terminal_request = Some(TerminalRequest::Redraw),
            Action::Suspend => self.terminal_request = Some(TerminalRequest::Suspend),
            Action::Quit => self.quit(),
        }
        Ok(())
    }

    /// The options, to be changed for `pane`, which comes into view.
    fn pane_options(&mut self, pane: Pane) -> &mut Options {
        self.reveal(pane);
        self.panes.unsettle();
        &mut self.options
    }

    /// Ends the first of a zoom, a comparison, a search and the typed inputs.
    fn back_out(&mut self) {
        if std::mem::take(&mut self.arrangement.is_zoomed) || self.arrangement.leave_comparison() {
            return;
        }
        if !self.options.search.is_empty() {
            self.options.search.clear();
        } else if let Ok(scene) = self.scene() {
            scene.type_inputs(None);
        }
    }
}
