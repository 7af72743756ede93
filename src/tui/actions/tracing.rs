//! Keeping to the steps that matter: those of one instruction, one value or one family.

use anyhow::{Context, Result, bail, ensure};

use crate::engine::Version;
use crate::tui::app::App;
use crate::tui::commands::{Action, key_of};
use crate::tui::jobs::Outcome;
use crate::tui::panes::Pane;
use crate::view::listing::Subject;
use crate::view::outline::Filter;
use crate::view::{Target, count};
use crate::walk::{Direction, EventKind};

const NO_INSTRUCTION: &str = "select an instruction first";

impl App {
    /// Back to the step that made the selected instruction, or on to the one that removes it.
    pub fn go_to_origin(&mut self, direction: Direction) -> Result<()> {
        let scene = self.scene()?;
        let Subject::Inst(inst) = scene.selected_row().subject else { bail!(NO_INSTRUCTION) };
        let event = match direction {
            Direction::Backward => scene.origin().first(),
            Direction::Forward => scene.origin().last().filter(|it| it.kind == EventKind::Removed),
        };
        let event = event.context("no step removes this instruction")?;
        let (step, kind) = (event.step, event.kind);
        scene.go_to(Target::InstAt(inst, step));
        self.reveal(Pane::Origin);
        self.say(match kind {
            EventKind::Input => "no step made this instruction: it is in the input".into(),
            EventKind::Removed => format!("step {step} removes this instruction"),
            _ => format!("step {step} made this instruction"),
        });
        Ok(())
    }

    pub fn follow_value(&mut self) -> Result<()> {
        let scene = self.scene()?;
        if let Some(Filter::Value(..)) = scene.filter() {
            scene.filter_by(None);
            return Ok(());
        }
        let filter = scene.filter_of_selection().context(NO_INSTRUCTION)?;
        let name = filter.name().to_owned();
        scene.filter_by(Some(filter));
        let steps = count(scene.outline().steps().count(), "step");
        self.reveal(Pane::Steps);
        self.say(format!("following {name} through {steps}; {} stops", key_of(Action::Follow)));
        Ok(())
    }

    /// With no `name`, turns to the family of the step that is shown, or back to all.
    pub fn filter_by_family(&mut self, name: &str) -> Result<()> {
        let scene = self.scene()?;
        let mut families: Vec<_> =
            scene.cursor().timeline().steps.iter().map(|it| it.rule.family).collect();
        families.sort_unstable();
        families.dedup();
        let wanted =
            if name.is_empty() { scene.shown_step().map(|it| it.rule.family) } else { Some(name) };
        let family = families.iter().copied().find(|&it| Some(it) == wanted);
        let is_undone = name.is_empty() && matches!(scene.filter(), Some(Filter::Family(_)));
        ensure!(
            is_undone || family.is_some(),
            "go to a step, or type `:family` and one of: {}",
            families.join(", ")
        );
        scene.filter_by(if is_undone { None } else { family.map(Filter::Family) });
        self.reveal(Pane::Steps);
        Ok(())
    }

    /// Into the visits of a real pass's step, or back out.
    pub fn split(&mut self) -> Result<()> {
        if self.session()?.leave_visits() {
            self.checks.reset();
            self.panes.unsettle();
            return Ok(());
        }
        let cursor = self.scene()?.cursor();
        ensure!(cursor.is_on_step(), "no step is shown: go to the one that you want to split");
        let (timeline, before) = (cursor.timeline().clone(), cursor.function_before_step());
        let (steps, id) = (cursor.position().steps - 1, self.function()?);
        self.session()?.start(move |walk, watch| {
            let before = Version { id, timeline: &timeline, steps, function: &before };
            Ok(Outcome::Visits(walk.source().visits(before, watch)?.into()))
        });
        Ok(())
    }
}
