//! The keys that matter now, for the hint line and the top of the help screen.

use super::app::App;
use super::commands::{Action, Reach};
use super::panes::{Context, Pane};
use crate::walk::Direction::{Backward, Forward};
use crate::walk::Stride;

/// A key that is worth telling of.
pub struct Hint {
    /// Where room is short, low ranks go first.
    pub rank: u8,
    pub action: Action,
    pub word: &'static str,
}

/// How many commands the help screen opens on.
const TIMELY_ACTIONS: usize = 10;

impl App {
    /// The hints, in the order in which they are shown.
    pub fn hints(&self) -> Vec<Hint> {
        let mut hints = match self.context() {
            Some(_) if self.is_in_overview() => vec![
                (5, Action::Select(Reach::Row, Forward), "next box"),
                (5, Action::Select(Reach::Row, Backward), "previous"),
                (5, Action::Definition, "open"),
                (5, Action::Cancel, "close"),
                (3, Action::Go(Stride::Step, Forward), "step"),
                (3, Action::Go(Stride::Step, Backward), "back"),
                (4, Action::Overview, "leave"),
            ],
            Some(cx) => of_walk(cx),
            None => vec![(5, Action::Sample, "lessons and samples")],
        };
        hints.extend([(6, Action::Help, "help"), (6, Action::Quit, "quit")]);
        hints.into_iter().map(|(rank, action, word)| Hint { rank, action, word }).collect()
    }

    /// The most important of the hints, in their own order.
    pub fn timely_actions(&self) -> Vec<Action> {
        let mut hints = Vec::from_iter(
            self.hints().into_iter().filter(|it| it.action != Action::Help).enumerate(),
        );
        hints.sort_by_key(|it| std::cmp::Reverse(it.1.rank));
        hints.truncate(TIMELY_ACTIONS);
        hints.sort_by_key(|it| it.0);
        hints.into_iter().map(|it| it.1.action).collect()
    }
}

fn of_walk(cx: Context) -> Vec<(u8, Action, &'static str)> {
    let Context { walk, scene, focus, is_zoomed, options } = cx;
    let (timeline, is_built_in) = (scene.cursor().timeline(), walk.is_built_in());
    let (is_on_step, branches) =
        (scene.shown_step().is_some(), scene.cursor().history().branches().len());
    let has_declined_runs = timeline.runs.iter().any(|it| it.is_declined());
    let is_large = scene.graph().is_some_and(|it| it.is_partial());
    let details = if cx.style().is_quiet { "all details" } else { "quiet" };
    #[rustfmt::skip]
    let candidates = [
        (true, 5, Action::Go(Stride::Step, Forward), "step"),
        (true, 4, Action::Go(Stride::Step, Backward), "back"),
        (is_built_in, 4, Action::Go(Stride::Move, Forward), "move"),
        (is_built_in || has_declined_runs, 3, Action::Go(Stride::Pass, Forward), "pass"),
        (scene.first_bad().is_some() && !options.hides_future(), 5, Action::FirstBad, "bad step"),
        (scene.listing().changes.len() > 8, 2, Action::Change(Forward), "next change"),
        (!is_built_in && (is_on_step || timeline.inside.is_some()), 3, Action::Split, if timeline.inside.is_some() { "whole run" } else { "visits" }),
        (is_built_in && is_on_step, 3, Action::Skip, "skip"),
        (branches > 1, 4, Action::Branch(Forward), "branch"),
        (true, if has_declined_runs { 4 } else { 2 }, Action::Show(Pane::WhyNot), "why not"),
        (walk.is_compiler_output() || options.turns_quiet_round, 2, Action::Details, details),
        (is_large, if focus == Pane::Cfg { 4 } else { 2 }, Action::Overview, "overview"),
        (focus == Pane::Dominators, 4, Action::PostDominators, "post-dominators"),
        (focus == Pane::Dominators, 4, Action::Frontiers, "frontiers"),
        (focus == Pane::DefUse, 4, Action::Value(Forward), "operand"),
        (focus == Pane::Compare, 4, Action::SideBySide, "side by side"),
        (focus == Pane::Witness, 4, Action::Run, "your inputs"),
        (matches!(focus, Pane::Steps | Pane::Source), 2, Action::Break, "break"),
        (!options.search.is_empty(), 4, Action::Match(Forward), "next match"),
        (true, 1, Action::Search, "search"),
        (true, 3, Action::TurnPane(Forward), "pane"),
        (true, if is_zoomed || focus == Pane::Cfg { 4 } else { 0 }, Action::Zoom, if is_zoomed { "all panes" } else { "zoom" }),
        (true, 3, Action::Function, "function"),
        (!is_built_in, 1, Action::Module, "module"),
        (is_built_in, 2, Action::Target, "target"),
    ];
    candidates
        .into_iter()
        .filter(|it| it.0)
        .map(|(_, rank, action, word)| (rank, action, word))
        .collect()
}
