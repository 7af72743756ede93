//! Moving through the steps, and through the code.

use anyhow::{Context as _, Result, bail, ensure};

use crate::tui::app::{App, NO_FUNCTION};
use crate::tui::commands::{Action, key_of};
use crate::tui::jobs::Outcome;
use crate::tui::panes::{Context, Pane, Panes};
use crate::view::Target;
use crate::view::listing::{Notation, Subject};
use crate::view::values::Access;
use crate::walk::{Direction, Stride};

impl App {
    /// Goes to where a pane says that a key or a click leads.
    pub fn select_by(
        &mut self,
        ask: impl FnOnce(&mut Panes, Context) -> Option<Target>,
    ) -> Result<()> {
        let cx =
            self.session.as_ref().and_then(|it| Context::new(it, &self.options, &self.arrangement));
        let cx = cx.context(NO_FUNCTION)?;
        if let Some(target) = ask(&mut self.panes, cx) {
            self.scene()?.go_to(target);
        }
        Ok(())
    }

    pub fn go(&mut self, stride: Stride, direction: Direction) -> Result<()> {
        let scene = self.scene()?;
        if scene.go(stride, direction) {
            return Ok(());
        }
        let timeline = scene.cursor().timeline();
        let has_only_moves = timeline.steps.is_empty() && !timeline.moves.is_empty();
        let message = match (stride, direction) {
            (_, Direction::Backward) => "this is the input".to_owned(),
            (Stride::Step | Stride::Whole, _) if has_only_moves => {
                let moves = key_of(Action::Go(Stride::Move, Direction::Forward));
                let functions = key_of(Action::Function);
                format!("this function has no steps; {moves} shows why, {functions} picks another")
            }
            _ => format!("this is the end; {} picks another function", key_of(Action::Function)),
        };
        self.say(message);
        Ok(())
    }

    pub fn go_to_step(&mut self, typed: &str) -> Result<()> {
        let scene = self.scene()?;
        let last = scene.cursor().timeline().steps.len();
        let number = typed.parse().ok().filter(|&number| number <= last);
        let number =
            number.with_context(|| format!("there is no step {typed}: give 0 to {last}"))?;
        scene.travel(|cursor| cursor.go_to_step(number));
        Ok(())
    }

    pub fn go_to_definition(&mut self) -> Result<()> {
        let scene = self.scene()?;
        let value = scene.value().context("the selected line reads no value")?;
        if value.access == Access::Def {
            let next = key_of(Action::Value(Direction::Forward));
            bail!("this is the definition; {next} picks an operand, and Def-use lists the uses");
        }
        let definition = scene.web().iter().copied().find(|it| it.access == Access::Def);
        scene.go_to(Target::Occurrence(definition.context("no definition reaches this line")?));
        Ok(())
    }

    /// With no `needle`, looks for the last one again.
    pub fn search(&mut self, needle: &str, direction: Direction) -> Result<()> {
        if !needle.is_empty() {
            self.options.search = needle.to_owned();
        }
        let needle = self.options.search.clone();
        ensure!(!needle.is_empty(), "{} starts a search", key_of(Action::Search));
        let cx = self.context().context(NO_FUNCTION)?;
        let found = cx.scene.search(&needle, cx.style(), direction);
        let row = found.with_context(|| format!("`{needle}` is not in this function"))?;
        self.scene()?.go_to(Target::Row(row));
        self.reveal(Pane::Diff);
        let [next, previous] =
            [Direction::Forward, Direction::Backward].map(Action::Match).map(key_of);
        self.say(format!("/{needle}   {next} next  {previous} previous"));
        Ok(())
    }

    /// The overview takes the whole screen, and gives it back.
    pub fn toggle_overview(&mut self) {
        let was_shown = self.options.overview.take().is_some();
        if !was_shown {
            self.options.overview = Some(0);
        }
        self.arrangement.show(if was_shown { Pane::Diff } else { Pane::Cfg });
        self.arrangement.is_zoomed = !was_shown;
        self.panes.unsettle();
    }

    /// Whether the keys are for the overview.
    pub fn is_in_overview(&self) -> bool {
        self.options.overview.is_some() && self.arrangement.focus == Pane::Cfg
    }

    /// Opens the selected box of the overview, or closes the one that was opened last. A single
    /// block opens onto its code.
    pub fn turn_overview(&mut self, direction: Direction) {
        let shown = self.context().and_then(|it| self.panes.overview(it.scene));
        match (direction, shown) {
            (Direction::Forward, Some((depth, true))) => self.options.overview = Some(depth + 1),
            (Direction::Backward, Some((depth @ 1.., _))) => {
                self.options.overview = Some(depth - 1)
            }
            _ => self.toggle_overview(),
        }
        self.panes.unsettle();
    }

    /// Where single instructions cannot be spelled, this shows what the compiler writes in the end.
    pub fn toggle_assembly(&mut self) -> Result<()> {
        let was = std::mem::take(&mut self.options.notation);
        let scene = self.scene()?;
        let has_assembly = scene.listing().rows.iter().any(|&row| {
            matches!(row.subject, Subject::Inst(it) if scene.sides().of(row).assembly_text(it).is_some())
        });
        if !has_assembly {
            let (name, timeline) =
                (scene.cursor().function().code().name(), scene.cursor().timeline().clone());
            self.session()?.start(move |walk, watch| {
                let compiler = walk
                    .source()
                    .compiler()
                    .context("only machine code of a known target can be shown as assembly")?;
                Ok(Outcome::Assembly(compiler.assembly(name, &timeline, watch)?))
            });
            return Ok(());
        }
        if was == Notation::Ir {
            self.options.notation = Notation::Assembly;
        }
        Ok(())
    }
}
