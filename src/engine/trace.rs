//! Every step of a walk as text, in the order of the whole module.

use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;

use super::{FunctionId, Notices, Walk};
use crate::body::{BlockId, Code, InstId};
use crate::walk::{Change, Detail, Function, Item, Move, MoveKind, PassRun, Timeline};

pub enum Traced<'a> {
    Step(TracedStep<'a>),
    /// The moves that a run makes after its last step.
    Rest {
        function: &'a str,
        pass: &'a str,
        moves: Vec<TracedMove<'a>>,
    },
}

#[derive(Serialize)]
pub struct TracedStep<'a> {
    pub function: &'a str,
    pub step: usize,
    pub pass: &'a str,
    pub rule: &'a str,
    pub family: &'a str,
    pub why: &'a str,
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// Those since the step before, if moves were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<TracedMove<'a>>>,
}

#[derive(Serialize)]
pub struct TracedMove<'a> {
    pub kind: &'static str,
    pub list: Option<&'static str>,
    pub item: Option<String>,
    pub text: &'a str,
}

impl TracedMove<'_> {
    /// Its kind, item and text, with single spaces between.
    pub fn words(&self) -> String {
        let parts = [self.kind, self.item.as_deref().unwrap_or_default(), self.text];
        Vec::from_iter(parts.iter().flat_map(|it| it.split_whitespace())).join(" ")
    }
}

impl Walk {
    /// Gives the text that `render` makes of the walk, in pieces that are to be joined. Functions
    /// are rendered in parallel, and none of their recordings is kept.
    pub fn trace(
        &self,
        detail: Detail,
        render: impl Fn(Traced, &mut String) + Sync,
    ) -> (Vec<String>, Notices) {
        if let Some(dumps) = self.dumps().filter(|_| self.saved().is_none()) {
            return dumps.trace(self, &render);
        }
        let detail = if self.is_built_in() { detail } else { Detail::Steps };
        let selected = self.selected();
        let traced = selected.par_iter().map(|&id| self.trace_one(id, detail, &render));
        let (texts, said): (Vec<_>, Vec<_>) = traced.unzip();

        let mut notices = Notices::default();
        for (&id, said) in selected.iter().zip(said) {
            notices.add(self.name(id), said);
        }
        let mut pieces: Vec<_> = texts.into_iter().flatten().collect();
        pieces.sort_by_key(|(order, _)| *order);
        (pieces.into_iter().map(|(_, text)| text).collect(), notices)
    }

    /// The place and the text of each run on one function, and the notices.
    fn trace_one(
        &self,
        id: FunctionId,
        detail: Detail,
        render: &impl Fn(Traced, &mut String),
    ) -> (Vec<(usize, String)>, Vec<String>) {
        let (timeline, _) = self.record(id, detail);
        let input = self.start_of(id, &timeline);
        let texts = trace_runs(&timeline, input, detail, render);
        (timeline.runs.iter().map(|run| run.order).zip(texts).collect(), Notices::of(&timeline))
    }
}

/// The text of each run of a timeline that starts from `function`.
pub(super) fn trace_runs(
    timeline: &Timeline,
    function: Function,
    detail: Detail,
    render: &impl Fn(Traced, &mut String),
) -> Vec<String> {
    let mut replay = Replay { timeline, function, detail };
    timeline.runs.iter().map(|run| replay.run(run, render)).collect()
}

struct Replay<'a> {
    timeline: &'a Timeline,
    function: Function,
    detail: Detail,
}

impl<'a> Replay<'a> {
    fn run(&mut self, run: &PassRun, render: &impl Fn(Traced, &mut String)) -> String {
        let (function, pass) = (self.function.code().name().get(), run.pass.get());
        let (mut text, mut moves_done) = (String::new(), run.moves.start);
        for index in run.steps.clone() {
            let step = &self.timeline.steps[index];
            let moves =
                (self.detail == Detail::Moves).then(|| self.moves(moves_done..step.moves_before));
            moves_done = step.moves_before;
            let (removed, added) = apply_showing_lines(&mut self.function, &step.change);
            let (rule, family, why) = (step.rule.name, step.rule.family, &step.why);
            let step = TracedStep {
                function,
                step: index + 1,
                pass,
                rule,
                family,
                why,
                removed,
                added,
                moves,
            };
            render(Traced::Step(step), &mut text);
        }
        if moves_done < run.moves.end {
            let moves = self.moves(moves_done..run.moves.end);
            render(Traced::Rest { function, pass, moves }, &mut text);
        }
        text
    }

    fn moves(&self, range: std::ops::Range<usize>) -> Vec<TracedMove<'a>> {
        self.timeline.moves[range].iter().map(|it| describe(self.function.code(), it)).collect()
    }
}

/// Makes a change, and gives the lines that it removed and added.
pub(super) fn apply_showing_lines(
    function: &mut Function,
    change: &Change,
) -> (Vec<String>, Vec<String>) {
    let insts: IndexSet<InstId> = change.insts().into_iter().collect();
    let blocks: IndexSet<BlockId> = change.blocks().into_iter().collect();
    let lines = |code: &dyn Code| -> Vec<String> {
        let header = change.replaces_header().then(|| code.header_text());
        let whole = if change.is_whole() { code.block_list() } else { Vec::new() };
        let whole = whole.into_iter().flat_map(|block| {
            let insts = code.inst_list(block).into_iter().map(|it| code.inst_text(it));
            [code.label_text(block)].into_iter().chain(insts)
        });
        let labels = blocks.iter().filter(|&&it| code.has_block(it)).map(|&it| code.label_text(it));
        let insts =
            insts.iter().filter(|&&it| code.parent(it).is_some()).map(|&it| code.inst_text(it));
        header
            .into_iter()
            .chain(whole)
            .chain(labels)
            .chain(insts)
            .flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>())
            .collect()
    };
    let removed = if change.is_creation() { Vec::new() } else { lines(function.code()) };
    function.apply(change);
    (removed, lines(function.code()))
}

pub(super) fn describe<'a>(code: &dyn Code, it: &'a Move) -> TracedMove<'a> {
    let (kind, list) = match it.kind {
        MoveKind::Visit(list) => ("visit", list),
        MoveKind::Enter(_) => ("enter", None),
        MoveKind::Open(list) => ("open", Some(list)),
        MoveKind::Push(list) => ("push", Some(list)),
        MoveKind::Pop(list) => ("pop", Some(list)),
        MoveKind::Drop(list) => ("drop", Some(list)),
        MoveKind::Fact => ("fact", None),
        MoveKind::Reach(_) => ("reach", None),
        MoveKind::Note => ("note", None),
        MoveKind::Passed => ("passed", None),
        MoveKind::Failed => ("failed", None),
        MoveKind::Refused => ("refused", None),
    };
    let item = it.item.map(|item| match item {
        Item::Inst(inst) => code.inst_text(inst).lines().next().unwrap_or_default().to_owned(),
        Item::Block(block) => code.block_name(block),
        Item::Var(var) => code.var_name(var),
        Item::Text(text) => text.to_string(),
    });
    TracedMove { kind, list: list.map(|list| list.name), item, text: &it.text }
}
