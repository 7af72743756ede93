//! Every step of a walk as text, in the order of the whole module.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde::Serialize;

use crate::body::Code;
use crate::engine::source::Stretch;
use crate::engine::{Notices, Walk, Watch};
use crate::walk::{Detail, Function, Item, Move, MoveKind, PassRun, RemarkKind, Timeline};

/// One item of a trace.
pub enum Traced<'a> {
    Step(TracedStep<'a>),
    /// The moves that a run makes after its last step.
    Rest {
        function: &'a str,
        pass: &'a str,
        moves: Vec<TracedMove<'a>>,
    },
    /// A run of a real pass that changed nothing, and said why.
    Declined {
        function: &'a str,
        pass: &'a str,
        remarks: Vec<TracedRemark<'a>>,
    },
}

/// A step as `trace` prints it.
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
    pub remarks: Vec<TracedRemark<'a>>,
    /// The source variables that it leaves without a location.
    pub lost: Vec<&'a str>,
    /// The moves since the step before, if moves were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moves: Option<Vec<TracedMove<'a>>>,
}

/// What one of LLVM's passes said. The place is null where the code has no debug locations.
#[derive(Serialize)]
pub struct TracedRemark<'a> {
    pub kind: RemarkKind,
    pub message: &'a str,
    pub file: Option<&'static str>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

/// A move as `trace --moves` prints it.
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

/// Gives `emit` the text that `render` makes of the walk, in pieces. None of the recordings is kept.
/// Those of a running compiler come out as it makes them.
pub fn trace(
    walk: &Walk,
    detail: Detail,
    watch: &Watch,
    render: impl Fn(Traced, &mut String) + Sync,
    emit: impl Fn(&mut dyn Iterator<Item = String>) + Sync,
) -> (Notices, Result<()>) {
    let (source, gathered) = (walk.source(), Mutex::new(Vec::new()));
    let detail = if source.records_moves() { detail } else { Detail::Steps };
    let ended = source.stream(walk.selection(), detail, watch, &|stretch| {
        let Stretch { start, steps_before, timeline } = stretch;
        let name = start.code().name();
        let mut replay = Replay { timeline: &timeline, function: start, steps_before, detail };
        let mut pieces =
            Vec::from_iter(timeline.runs.iter().map(|run| (run.order, replay.run(run, &render))));
        if source.streams_in_order() {
            emit(&mut pieces.drain(..).map(|it| it.1));
        }
        let notices = Vec::from_iter(timeline.notices().map(|it| (name, it.to_owned())));
        if !pieces.is_empty() || !notices.is_empty() {
            let mut gathered = gathered.lock().unwrap_or_else(PoisonError::into_inner);
            gathered.push((walk.functions().named(name), pieces, notices));
        }
    });
    let mut gathered = gathered.into_inner().unwrap_or_else(PoisonError::into_inner);
    gathered.sort_by_key(|it| it.0);
    let (pieces, notices): (Vec<_>, Vec<_>) = gathered.into_iter().map(|it| (it.1, it.2)).unzip();
    let mut pieces = Vec::from_iter(pieces.into_iter().flatten());
    pieces.sort_by_key(|it| it.0);
    emit(&mut pieces.into_iter().map(|it| it.1));
    (notices.into_iter().flatten().collect(), ended)
}

/// One function, as its steps are applied in turn.
struct Replay<'a> {
    timeline: &'a Timeline,
    function: Function,
    steps_before: usize,
    detail: Detail,
}

impl<'a> Replay<'a> {
    fn run(&mut self, run: &PassRun, render: &impl Fn(Traced, &mut String)) -> String {
        let (function, pass) = (self.function.code().name().get(), run.pass.get());
        let (mut text, mut moves_done) = (String::new(), run.moves.start);
        if run.is_declined() {
            render(Traced::Declined { function, pass, remarks: remarks(run) }, &mut text);
            return text;
        }
        for index in run.steps.clone() {
            let step = &self.timeline.steps[index];
            let moves = if self.detail == Detail::Moves {
                Some(self.moves(moves_done..step.moves_before))
            } else {
                None
            };
            moves_done = step.moves_before;
            let (removed, added) = self.function.apply_showing_lines(&step.change);
            let (rule, family, why) = (step.rule.name, step.rule.family, &step.why);
            let step = TracedStep {
                function,
                step: self.steps_before + index + 1,
                pass,
                rule,
                family,
                why,
                removed,
                added,
                remarks: remarks(run),
                lost: step.lost.iter().map(|it| it.get()).collect(),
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

fn remarks(run: &PassRun) -> Vec<TracedRemark<'_>> {
    let traced = run.remarks.iter().map(|remark| TracedRemark {
        kind: remark.kind,
        message: &remark.message,
        file: remark.location.map(|it| it.file.get()),
        line: remark.location.map(|it| it.line),
        column: remark.location.map(|it| it.column),
    });
    traced.collect()
}

pub fn describe<'a>(code: &dyn Code, it: &'a Move) -> TracedMove<'a> {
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
