//! One web page that needs nothing else. Its script only shows what is worked out here.
//!
//! The user's text reaches the page as JSON alone, and the script sets it as text, never as markup.

use std::sync::Arc;

use anyhow::Result;
use imara_diff::{Algorithm, Diff, Token};
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::body::function_title;
use crate::engine::{FunctionId, Redaction, Walk, Watch, session};
use crate::view::graph::Graph;
use crate::view::listing::{Notation, Status, Subject};
use crate::view::{Scene, Target, Text, Tone, history, verdicts, why};
use crate::walk::{BranchId, FunctionSession};

/// A reason is followed by every rule that was tried first, which few will read.
const MOST_REASONS: usize = 12;

#[derive(Serialize)]
struct Page {
    file: String,
    passes: String,
    shown: usize,
    functions: Vec<Function>,
}

#[derive(Serialize)]
struct Function {
    name: String,
    /// The branch and the step to open at.
    place: (u32, usize),
    lines: Vec<Line>,
    drawings: Vec<Drawing>,
    branches: Vec<Branch>,
}

/// Its class, and then a class and a text for each piece.
type Line = Vec<String>;
/// An index into a function's lines.
type LineId = u32;

#[derive(Serialize)]
struct Branch {
    title: String,
    first_bad: Option<usize>,
    frames: Vec<Frame>,
}

/// The input, or a step.
#[derive(Serialize)]
struct Frame {
    pass: &'static str,
    run: Option<usize>,
    rule: &'static str,
    is_bookmarked: bool,
    mark: LineId,
    verdict: LineId,
    why: Vec<LineId>,
    /// From the last frame's listing to this one: where, how many lines go, and which come.
    splices: Vec<(u32, usize, Vec<LineId>)>,
    drawing: Option<usize>,
    touched: Vec<u32>,
}

/// In character cells.
#[derive(Serialize)]
struct Drawing {
    size: [usize; 2],
    is_partial: bool,
    boxes: Vec<(u32, String, [usize; 4])>,
    edges: Vec<(Vec<(usize, usize)>, bool)>,
}

pub fn write(
    walk: &Walk,
    mut sessions: Vec<(FunctionId, FunctionSession)>,
    shown: Option<FunctionId>,
) -> Result<String> {
    let has_steps = |(_, it): &(FunctionId, FunctionSession)| {
        !it.trunk().steps.is_empty() || it.history.branches().len() > 1 || !it.bookmarks.is_empty()
    };
    if sessions.iter().any(has_steps) {
        sessions.retain(|it| has_steps(it) || Some(it.0) == shown);
    }
    let shown = sessions.iter().position(|it| Some(it.0) == shown).unwrap_or(0);
    let functions = sessions.into_par_iter().map(|(id, mut function_session)| {
        // The tests behind each step are moves, which only the debugger has recorded.
        if walk.source().records_moves()
            && function_session.trunk().moves.is_empty()
            && function_session.history.branches().len() == 1
        {
            function_session.history = session::open(walk, id, &Watch::default()).0.history;
        }
        function(Scene::new(walk.functions().input(id), Some(function_session)))
    });
    let file = walk.program().short_name().to_owned();
    let passes = format!("{}  {}", walk.source().origin(), walk.source().pipeline());
    let page = Page { file, passes, shown, functions: functions.collect() };
    // Without a `<`, nothing in the data can end its element or open a comment.
    let data = Redaction::of(walk).json(&page)?.replace('<', "\\u003c");
    let (style, script) = (include_str!("page.css"), include_str!("page.js"));
    Ok(format!(include_str!("page.html"), style = style, script = script, data = data))
}

fn function(scene: Scene) -> Function {
    let (name, cursor) = (scene.code().name(), scene.cursor());
    let (place, branches) =
        ((cursor.branch().as_u32(), cursor.position().steps), cursor.history().branches());
    let mut camera = Camera::new(scene);
    let branches = branches.map(|it| camera.branch(it)).collect();
    Function {
        name: function_title(&name),
        place,
        lines: camera.lines.into_iter().collect(),
        drawings: camera.graphs.iter().map(|it| drawing(it)).collect(),
        branches,
    }
}

/// Takes a frame at each step of a scene, and keeps once what the frames have in common.
struct Camera {
    scene: Scene,
    lines: IndexSet<Line, FxBuildHasher>,
    graphs: Vec<Arc<Graph>>,
    listing: Vec<Token>,
    /// The lines of each row that no step has touched since they were made.
    unchanged: FxHashMap<Subject, Vec<Token>>,
}

impl Camera {
    fn new(scene: Scene) -> Self {
        let (lines, graphs, listing, unchanged) = Default::default();
        Camera { scene, lines, graphs, listing, unchanged }
    }

    fn branch(&mut self, branch: BranchId) -> Branch {
        (self.listing, self.unchanged) = Default::default();
        let history = self.scene.cursor().history().clone();
        let frames = (0..=history.timeline(branch).steps.len()).map(|step| {
            self.scene.go_to(Target::Spot((branch, step)));
            self.frame(step)
        });
        let frames = frames.collect();
        let title = format!("branch {}: {}", branch.number(), history::cause(&history, branch));
        Branch { title, first_bad: self.scene.first_bad().map(|it| it.0), frames }
    }

    fn frame(&mut self, number: usize) -> Frame {
        let splices = self.splices();
        let Camera { scene, lines, graphs, .. } = self;
        let (step, judgement) = (scene.shown_step(), scene.judgement());
        let unjudged = Text::new(Tone::Dim, if step.is_some() { "not checked" } else { "" });
        let verdict = judgement.map_or(unjudged, |it| verdicts::headline(&it.verdict));
        let reasons = why::rows(scene).into_iter().take(MOST_REASONS);
        let drawing = scene.graph().map(|graph| {
            if !graphs.last().is_some_and(|last| Arc::ptr_eq(last, graph)) {
                graphs.push(graph.clone());
            }
            graphs.len() - 1
        });
        let mut keep = |text: Text| intern(lines, Status::Same, &text);
        Frame {
            pass: step.map_or("", |it| scene.cursor().timeline().runs[it.run].pass.get()),
            run: step.map(|it| it.run),
            rule: step.map_or("input", |it| it.rule.name),
            is_bookmarked: scene.note_on(number).is_some(),
            mark: keep(judgement.map(|it| verdicts::mark(&it.verdict)).unwrap_or_default()),
            verdict: keep(verdict),
            why: reasons.map(|it| keep(it.text(scene.sides().before))).collect(),
            splices,
            drawing,
            touched: scene.listing().touched.iter().map(|it| it.as_u32()).collect(),
        }
    }

    fn splices(&mut self) -> Vec<(u32, usize, Vec<LineId>)> {
        let Camera { scene, lines, unchanged, .. } = self;
        // A block or a parameter may be renamed with no edit to the lines that mention it.
        if scene
            .shown_step()
            .is_some_and(|it| it.change.replaces_header() || !it.change.blocks().is_empty())
        {
            unchanged.clear();
        }
        let mut listing = Vec::with_capacity(self.listing.len());
        for &row in &scene.listing().rows {
            let mut render = || {
                let texts = scene.sides().lines(row, Notation::Ir).into_iter();
                let signed = |status: Status, text| status.sign().and(Tone::Plain, ' ').then(text);
                texts
                    .map(|(status, text)| Token(intern(lines, status, &signed(status, text))))
                    .collect()
            };
            if row.status == Status::Same {
                listing.extend(unchanged.entry(row.subject).or_insert_with(render).iter());
            } else {
                listing.append(&mut render());
                unchanged.remove(&row.subject);
            }
        }
        let mut diff = Diff::default();
        diff.compute_with(Algorithm::Myers, &self.listing, &listing, lines.len() as u32);
        let splices = diff.hunks().map(|hunk| {
            let come = hunk.after.clone().map(|it| listing[it as usize].0);
            (hunk.after.start, hunk.before.len(), come.collect())
        });
        let splices = splices.collect();
        self.listing = listing;
        splices
    }
}

fn intern(lines: &mut IndexSet<Line, FxBuildHasher>, status: Status, text: &Text) -> LineId {
    let class = |tone: &Tone| match tone {
        Tone::Plain => None,
        Tone::Code(class) => Some(format!("{class:?}")),
        tone => Some(format!("{tone:?}")),
    };
    let mut line = vec![if status == Status::Same { String::new() } else { format!("{status:?}") }];
    for (words, tones) in text.pieces() {
        line.extend([Vec::from_iter(tones.iter().filter_map(class)).join(" "), words.to_owned()]);
    }
    lines.insert_full(line).0 as LineId
}

fn drawing(graph: &Graph) -> Drawing {
    let boxes =
        graph.boxes().map(|(id, name, it)| (id.as_u32(), name, [it.x, it.y, it.width, it.height]));
    Drawing {
        size: [graph.width(), graph.height()],
        is_partial: graph.is_partial(),
        boxes: boxes.collect(),
        edges: graph.edges().map(|(points, is_back)| (points.to_vec(), is_back)).collect(),
    }
}
