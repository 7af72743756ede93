//! The state of the screen, and what each action does to it.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::{Context as _, Result, bail, ensure};
use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use strum::{EnumCount, VariantArray};

use super::Event;
use super::arrangement::Arrangement;
use super::checks::Checks;
use super::commands::{Action, key_of};
use super::help::Help;
use super::panes::{Context, Options, Pane, Panes};
use super::picker::{Pick, Picker};
use super::prompt::Prompt;
use super::theme::Theme;
use super::walker::{Outcome, Recording, Walker};
use crate::engine::{Checker, Request, Walk};
use crate::view::dominance::Relation;
use crate::view::listing::{Notation, Subject};
use crate::view::values::Access;
use crate::view::{Scene, Target, Text, Tone, count};
use crate::walk::{BranchId, Direction, Fork, Stride};

/// What only the owner of the terminal can do.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Wish {
    Quit,
    Suspend,
    Redraw,
    /// Of this signal.
    Die(i32),
}

/// Takes the keys while it is open.
pub enum Overlay {
    Command(Prompt),
    Search(Prompt),
    Inputs(Prompt),
    Picker(Box<Picker>),
    Help(Help),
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
    /// Whether to go to the first bad step as soon as the checker knows it.
    pub seeks_bad_step: bool,
    pub checks: Checks,
    /// The inputs that were typed last, to be mended or varied.
    pub last_inputs: String,
    events: Sender<Event>,
}

const NO_FUNCTION: &str = "no function is open";

impl App {
    pub fn new(walk: Option<Walk>, checker: Checker, theme: Theme, events: Sender<Event>) -> Self {
        let mut arrangement = Arrangement::default();
        // Real passes leave the Worklist pane empty.
        if walk.as_ref().is_some_and(|it| !it.is_built_in() && it.has_debug_info()) {
            arrangement.shelve(Pane::Source);
        } else if walk.as_ref().is_some_and(Walk::has_baling) {
            arrangement.shelve(Pane::Bale);
        }
        App {
            theme,
            overlay: walk.is_none().then(|| Overlay::Picker(Box::new(Picker::samples("")))),
            walker: walk.map(|walk| Walker::new(walk, None, events.clone())),
            arrangement,
            panes: Panes::default(),
            options: Options { solver_advice: checker.advice(), ..Options::default() },
            message: None,
            typed_ahead: Vec::new(),
            wish: None,
            pane_areas: Vec::new(),
            tab_areas: Vec::new(),
            seeks_bad_step: false,
            checks: Checks::new(Arc::new(checker), events.clone()),
            last_inputs: String::new(),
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
            Action::FirstBad => self.seeks_bad_step = self.scene().map(|_| true)?,
            Action::Run if argument.is_empty() => {
                self.overlay = Some(Overlay::Inputs(Prompt::new(":run ", &self.last_inputs)));
            }
            Action::Run => self.run_inputs(argument)?,
            Action::Family => self.keep_to_family(argument)?,
            Action::Split => self.split()?,
            Action::Skip => self.skip()?,
            Action::Branch(direction) => self.turn_branch(direction)?,
            Action::Select(reach, way) => {
                self.select_by(|panes, cx| panes.select(cx, reach, way))?
            }
            Action::Scroll(way) => self.panes.scroll(self.arrangement.focus, 0, way.signed(1)),
            Action::Value(direction) => self.scene()?.turn_value(direction),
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
            Action::PostDominators => self.tree_options().relation = self.other_relation(),
            Action::Frontiers => self.tree_options().frontiers ^= true,
            Action::Assembly => self.toggle_assembly()?,
            Action::Function => {
                let walker = self.walker()?;
                let picker = Picker::functions(walker.walk(), walker.function(), argument);
                self.offer(picker)?;
            }
            Action::Module => self.walker()?.survey(),
            Action::Target => {
                let picker = Picker::targets(self.walker()?.walk(), argument)?;
                self.offer(picker)?;
            }
            Action::Reload => {
                let file = self.walker()?.walk().request().rules.clone();
                let file = file.context(
                    "there is nothing to reload: --rules names a file of your own rules",
                )?;
                self.rerun(|_| {})?;
                self.say(format!("read {} again", file.display()));
            }
            Action::Sample => self.offer(Picker::samples(argument))?,
            Action::Prompt => self.overlay = Some(Overlay::Command(Prompt::new(":", ""))),
            Action::Help => self.overlay = Some(Overlay::Help(Help::default())),
            Action::Cancel if self.arrangement.is_zoomed => self.arrangement.is_zoomed = false,
            Action::Cancel if !self.options.search.is_empty() => self.options.search.clear(),
            Action::Cancel => self.scene().into_iter().for_each(|scene| scene.type_inputs(None)),
            Action::Redraw => self.wish = Some(Wish::Redraw),
            Action::Suspend => self.wish = Some(Wish::Suspend),
            Action::Quit => self.wish = Some(Wish::Quit),
        }
        Ok(())
    }

    fn walker(&mut self) -> Result<&mut Walker> {
        self.walker.as_mut().context("no file is open")
    }

    /// The scene, to be changed. The panes will turn to its selection.
    pub fn scene(&mut self) -> Result<&mut Scene> {
        self.panes.unsettle();
        self.walker()?.scene_mut().context(NO_FUNCTION)
    }

    /// Goes to where a pane says that a key or a click leads.
    pub fn select_by(
        &mut self,
        ask: impl FnOnce(&mut Panes, Context) -> Option<Target>,
    ) -> Result<()> {
        let (walk, scene) = self.walker.as_ref().and_then(Walker::shown).context(NO_FUNCTION)?;
        let cx = Context { walk, scene, options: &self.options, focus: self.arrangement.focus };
        if let Some(target) = ask(&mut self.panes, cx) {
            self.scene()?.go_to(target);
        }
        Ok(())
    }

    fn go(&mut self, stride: Stride, direction: Direction) -> Result<()> {
        let scene = self.scene()?;
        if scene.go(stride, direction) {
            return Ok(());
        }
        let timeline = scene.cursor().timeline();
        let has_only_moves = timeline.steps.is_empty() && !timeline.moves.is_empty();
        let news = match (stride, direction) {
            (_, Direction::Backward) => "this is the input".to_owned(),
            (Stride::Step | Stride::Whole, _) if has_only_moves => {
                let moves = key_of(Action::Go(Stride::Move, Direction::Forward));
                let functions = key_of(Action::Function);
                format!("this function has no steps; {moves} shows why, {functions} picks another")
            }
            _ => format!("this is the end; {} picks another function", key_of(Action::Function)),
        };
        self.say(news);
        Ok(())
    }

    fn go_to_step(&mut self, typed: &str) -> Result<()> {
        let scene = self.scene()?;
        let last = scene.cursor().timeline().steps.len();
        let number = typed.parse().ok().filter(|&number| number <= last);
        let number =
            number.with_context(|| format!("there is no step {typed}: give 0 to {last}"))?;
        scene.travel(|cursor| cursor.go_to_step(number));
        Ok(())
    }

    /// With no `name`, turns to the family of the step that is shown, or back to all.
    fn keep_to_family(&mut self, name: &str) -> Result<()> {
        let scene = self.scene()?;
        let mut families: Vec<_> =
            scene.cursor().timeline().steps.iter().map(|it| it.rule.family).collect();
        families.sort_unstable();
        families.dedup();
        let wanted =
            if name.is_empty() { scene.shown_step().map(|it| it.rule.family) } else { Some(name) };
        let family = families.iter().copied().find(|&it| Some(it) == wanted);
        let is_undone = name.is_empty() && scene.family().is_some();
        ensure!(
            is_undone || family.is_some(),
            "go to a step, or type `:family` and one of: {}",
            families.join(", ")
        );
        scene.keep_to(family.filter(|_| !is_undone));
        self.arrangement.reveal(Pane::Steps, &self.pane_areas);
        Ok(())
    }

    fn split(&mut self) -> Result<()> {
        if self.walker()?.leave_visits() {
            self.checks.reset();
            self.panes.unsettle();
            return Ok(());
        }
        let is_on_step = self.scene()?.cursor().is_on_step();
        ensure!(is_on_step, "no step is shown: go to the one that you want to split");
        self.walker()?.split();
        Ok(())
    }

    fn skip(&mut self) -> Result<()> {
        ensure!(
            self.walker()?.walk().is_built_in(),
            "only the steps of built-in passes can be skipped"
        );
        let cursor = self.scene()?.cursor();
        ensure!(cursor.is_on_step(), "no step is shown: go to the one that you want to skip");
        let fork = Fork { parent: cursor.branch(), skipped: cursor.position().steps };
        self.walker()?.branch_off(fork);
        Ok(())
    }

    fn turn_branch(&mut self, direction: Direction) -> Result<()> {
        let scene = self.scene()?;
        let (cursor, history) = (scene.cursor(), scene.cursor().history());
        let branches: Vec<BranchId> = history.branches().collect();
        ensure!(branches.len() > 1, "there is one branch; {} makes another", key_of(Action::Skip));
        let next = direction.around(cursor.branch().as_u32() as usize, branches.len()).next();
        let branch = branches[next.unwrap_or(0)];
        let news = match history.fork_of(branch) {
            Some(Fork { parent, skipped }) => {
                format!("this is branch {} without its step {skipped}", parent.as_u32() + 1)
            }
            None => "nothing is skipped on this branch".to_owned(),
        };
        scene.travel(|cursor| cursor.switch(branch, cursor.position().steps));
        self.say(news);
        Ok(())
    }

    fn go_to_definition(&mut self) -> Result<()> {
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
        let (needle, notation) = (self.options.search.clone(), self.options.notation);
        ensure!(!needle.is_empty(), "{} starts a search", key_of(Action::Search));
        let is_found = self.scene()?.search(&needle, notation, direction);
        ensure!(is_found, "`{needle}` is not in this function");
        self.arrangement.reveal(Pane::Diff, &self.pane_areas);
        let [next, previous] =
            [Direction::Forward, Direction::Backward].map(Action::Match).map(key_of);
        self.say(format!("/{needle}   {next} next  {previous} previous"));
        Ok(())
    }

    /// The options, to be changed for the Dominators pane, which comes into view.
    fn tree_options(&mut self) -> &mut Options {
        self.arrangement.reveal(Pane::Dominators, &self.pane_areas);
        self.panes.unsettle();
        &mut self.options
    }

    fn other_relation(&self) -> Relation {
        match self.options.relation {
            Relation::Dominators => Relation::PostDominators,
            Relation::PostDominators => Relation::Dominators,
        }
    }

    fn toggle_assembly(&mut self) -> Result<()> {
        let was = std::mem::take(&mut self.options.notation);
        let scene = self.scene()?;
        let has_assembly = scene.listing().rows.iter().any(|&row| {
            matches!(row.subject, Subject::Inst(it) if scene.sides().of(row).assembly_text(it).is_some())
        });
        ensure!(has_assembly, "only machine code of a known target can be shown as assembly");
        if was == Notation::Ir {
            self.options.notation = Notation::Assembly;
        }
        Ok(())
    }

    /// Opens a picker, unless what was typed at the prompt already settles it.
    fn offer(&mut self, picker: Picker) -> Result<()> {
        if let Some(pick) = picker.certain_pick() {
            return self.choose(pick);
        }
        self.overlay = Some(Overlay::Picker(Box::new(picker)));
        Ok(())
    }

    pub fn choose(&mut self, pick: Pick) -> Result<()> {
        self.panes.unsettle();
        match pick {
            Pick::Function(function) => self.walker()?.open(function),
            Pick::Fate(fate) => {
                let walker = self.walker()?;
                walker.open_at(walker.walk().find(&fate.shown_in())?, fate.at);
                self.checks.reset();
            }
            Pick::Target(name) => {
                self.rerun(|it| (it.target, it.passes) = (Some(name.into()), None))?
            }
            Pick::Pipeline(passes) => self.rerun(|request| request.passes = Some(passes))?,
            Pick::Sample(sample) => {
                self.walker = Some(Walker::new(sample.open()?, None, self.events.clone()));
                self.checks.reset();
                self.options.notation = Notation::Ir;
            }
        }
        Ok(())
    }

    /// Walks the same function under other passes.
    fn rerun(&mut self, change: impl FnOnce(&mut Request)) -> Result<()> {
        let events = self.events.clone();
        let walker = self.walker()?;
        let mut request = Request { function: None, ..walker.walk().request().clone() };
        change(&mut request);
        let walk = Walk::new(walker.walk().program().clone(), &request)?;
        // Other passes need not make the functions that these made.
        let function = walker.function().filter(|it| walk.functions().contains(it));
        *walker = Walker::new(walk, function, events);
        self.checks.reset();
        Ok(())
    }

    pub fn receive(&mut self, recording: Recording) {
        let (outcome, failure) = (recording.outcome, recording.failure.clone());
        let Some(walker) = &mut self.walker else { return };
        if !walker.receive(recording) {
            return;
        }
        let steps = walker.scene().map_or(0, |scene| scene.cursor().timeline().steps.len());
        let news = match outcome {
            Outcome::Function => None,
            Outcome::Module if walker.walk().fates().is_empty() => {
                Some("no function is seen to appear, to be inlined or to go".to_owned())
            }
            Outcome::Module => {
                self.overlay = Some(Overlay::Picker(Picker::fates(walker.walk().fates()).into()));
                None
            }
            Outcome::Visits => Some(format!(
                "these are the visits that changed something; {} goes back",
                key_of(Action::Split)
            )),
            Outcome::NoFunctionHasSteps => Some(format!(
                "no function in this file has steps under {}; {} picks other passes",
                walker.walk().pipeline(),
                key_of(Action::Target)
            )),
            Outcome::Branch(fork) => Some(format!(
                "without step {}, the walk has {}; {} changes branch",
                fork.skipped,
                count(steps, "step"),
                key_of(Action::Branch(Direction::Forward))
            )),
        };
        if failure.is_none() && matches!(outcome, Outcome::Visits)
            || matches!(outcome, Outcome::Function | Outcome::NoFunctionHasSteps)
        {
            self.checks.reset();
        }
        self.panes.unsettle();
        news.into_iter().for_each(|news| self.say(news));
        self.report(failure.map_or(Ok(()), |it| Err(anyhow::Error::msg(it))));
    }
}

/// A located error keeps its message and its place, and goes without the quoted source.
fn one_line(error: &str) -> String {
    let mut lines = error.lines();
    match (lines.next(), lines.next().and_then(|it| it.trim().strip_prefix("--> "))) {
        (Some(message), Some(place)) => format!("{place}: {message}"),
        _ => error.replace('\n', " "),
    }
}
