//! One web page that needs nothing else. Its script only shows what is worked out here, from the
//! same `view` that the terminal draws.
//!
//! The user's text reaches the page as JSON alone, and the script sets it as text, never as markup.

mod branch;
mod code;
mod drawing;
mod inspection;
mod lesson;
mod pass_state;
mod pool;
mod source;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::body::function_title;
use crate::engine::{FunctionId, Redaction, Walk, Watch, session};
use crate::view::Scene;
use crate::view::listing::Subject;
use crate::walk::{FunctionSession, History};
use branch::{Branch, Writer};
use pool::Pool;

/// Nobody follows more moves of one function than this, and each takes some 300 bytes.
const MOST_MOVES: usize = 10_000;
/// The largest product of lines and steps for which every line of every step is inspected.
const MOST_INSPECTED: usize = 10_000;
/// The functions that a page does not open at share this multiple of those limits.
const SHARES: usize = 4;

pub const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    include_str!("script/state.js"),
    include_str!("script/panes.js"),
    include_str!("script/graph.js"),
    include_str!("script/banner.js"),
    include_str!("script/commands.js"),
);

/// What a page has besides the walk.
#[derive(Clone, Default)]
pub struct PageOptions {
    /// The name of each command of the debugger, with its keys.
    pub keys: Vec<(&'static str, Vec<String>)>,
    /// Whether it holds the lines of source that its functions were compiled from.
    pub has_source: bool,
    /// The words and the address of each link to another page.
    pub links: Vec<(String, String)>,
}

impl PageOptions {
    /// The first key of the command with this name.
    pub fn key_of(&self, command: &str) -> Option<String> {
        let keys = &self.keys.iter().find(|it| it.0 == command)?.1;
        Some(keys.first().cloned().unwrap_or_else(|| format!(":{command}")))
    }
}

#[derive(Serialize)]
struct Page<'a> {
    file: &'a str,
    passes: String,
    shown: usize,
    keys: &'a [(&'static str, Vec<String>)],
    links: &'a [(String, String)],
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: String,
    /// The branch and the step to open at.
    place: (u32, usize),
    #[serde(flatten)]
    depth: Depth,
    lesson: Option<lesson::Lesson<'a>>,
    branches: Vec<Branch>,
    sources: Vec<source::Excerpt>,
    pool: Pool,
}

/// How much the page has of one function.
#[derive(Clone, Copy, Serialize)]
struct Depth {
    /// Whether it stops between steps.
    has_moves: bool,
    /// Whether it has what takes an analysis for each line and step, such as known bits.
    is_inspected: bool,
}

/// What the script knows a line of the listing by.
fn key(subject: Subject) -> u32 {
    match subject {
        Subject::Header => 0,
        Subject::Label(block) => 2 * block.as_u32() + 1,
        Subject::Inst(inst) => 2 * inst.as_u32() + 2,
    }
}

pub fn write(
    walk: &Walk,
    mut sessions: Vec<(FunctionId, FunctionSession)>,
    shown: Option<FunctionId>,
    options: &PageOptions,
) -> Result<String> {
    let has_steps = |(_, it): &(FunctionId, FunctionSession)| {
        !it.trunk().steps.is_empty() || it.history.branches().len() > 1 || !it.bookmarks.is_empty()
    };
    if sessions.iter().any(has_steps) {
        sessions.retain(|it| has_steps(it) || Some(it.0) == shown);
    }
    let shown = sessions.iter().position(|it| Some(it.0) == shown).unwrap_or(0);
    let count = sessions.len();
    let functions = sessions.into_par_iter().enumerate().map(|(index, (id, session))| {
        let sharers = if index == shown { 1 } else { (count - 1).div_ceil(SHARES) };
        function(walk, id, with_moves(walk, id, session), sharers, options)
    });
    let page = Page {
        file: walk.program().short_name(),
        passes: format!("{}  {}", walk.source().origin(), walk.source().pipeline()),
        shown,
        keys: &options.keys,
        links: &options.links,
        functions: functions.collect(),
    };
    // Without a `<`, nothing in the data can end its element or open a comment.
    let data = Redaction::of(walk).json(&page)?.replace('<', "\\u003c");
    Ok(format!(include_str!("page.html"), style = STYLE, script = SCRIPT, data = data))
}

/// Only the debugger records moves unasked.
fn with_moves(walk: &Walk, id: FunctionId, mut known: FunctionSession) -> FunctionSession {
    if walk.source().records_moves() && known.trunk().moves.is_empty() {
        let history = session::open(walk, id, &Watch::default()).0.history;
        if history.branches().len() == known.history.branches().len() {
            known.history = history;
        }
    }
    known
}

/// The page's limits are divided among `sharers` functions. A lesson has no limits.
fn function<'a>(
    walk: &'a Walk,
    id: FunctionId,
    session: FunctionSession,
    sharers: usize,
    options: &PageOptions,
) -> Function<'a> {
    let (history, place) = (session.history.clone(), session.place);
    let scene = Scene::new(walk.functions().input(id), Some(session));
    let lesson = walk.lesson().filter(|it| it.function == id);
    let timelines = || history.branches().map(|it| history.timeline(it));
    let moves: usize = timelines().map(|it| it.moves.len()).sum();
    let steps: usize = timelines().map(|it| it.steps.len() + 1).sum();
    let lines = scene.listing().rows.len();
    let depth = Depth {
        has_moves: lesson.is_some() || moves * sharers <= MOST_MOVES,
        is_inspected: lesson.is_some() || lines * steps * sharers <= MOST_INSPECTED,
    };
    let name = function_title(&scene.code().name());
    let mut writer = Writer::new(walk, id, scene, depth);
    let branches = Vec::from_iter(history.branches().map(|it| writer.branch(it)));
    let (mut pool, lines_of_source) = writer.finish();
    let trunk = &branches[History::TRUNK.as_u32() as usize];
    Function {
        name,
        place: (place.0.as_u32(), place.1),
        depth,
        lesson: lesson.map(|it| lesson::Lesson::new(&mut pool, it, trunk, options)),
        branches,
        sources: if options.has_source { lines_of_source.excerpts(walk) } else { Vec::new() },
        pool,
    }
}
