//! What LLVM's passes said, and which instruction each remark is about.

use indexmap::IndexMap;

use super::listing::{Row, Subject};
use super::source::short_name;
use super::{Scene, Text, Tone};
use crate::body::{Code, InstId, demangle_path};
use crate::walk::{Location, Locations, PassRun, Remark, RemarkKind, Stage, Timeline};

/// Such as `✗ f.c:8:3 loop not vectorized`.
pub fn text(remark: &Remark) -> Text {
    let place =
        remark.location.map(|it| format!("{}:{}:{} ", short_name(it.file), it.line, it.column));
    let text = mark(remark.kind).and(Tone::Plain, ' ').and(Tone::Dim, place.unwrap_or_default());
    text.and(Tone::Plain, demangled(remark.sentence()))
}

pub fn mark(kind: RemarkKind) -> Text {
    match kind {
        RemarkKind::Passed => Text::new(Tone::Good, '✓'),
        RemarkKind::Missed => Text::new(Tone::Warning, '✗'),
        RemarkKind::Analysis => Text::new(Tone::Accent, '·'),
    }
}

/// LLVM quotes the symbols that it names.
pub fn demangled(sentence: &str) -> String {
    let pieces = sentence.split('\'').map(|it| demangle_path(it).unwrap_or_else(|| it.to_owned()));
    Vec::from_iter(pieces).join("'")
}

/// The instruction of `code` that `remark` is about. Several may share its place, and then its words
/// often name the opcode.
pub fn subject(remark: &Remark, code: &dyn Code, locations: &Locations) -> Option<InstId> {
    let place = remark.location?;
    let on_line = locations.iter().filter(|(id, it)| {
        it.is_on_line_of(&place) && code.parent(**id).is_some() && !code.is_debug(**id)
    });
    let is_named = |inst| {
        let opcode = code.opcode(inst).unwrap_or_default();
        remark.message.split(' ').any(|word| {
            word == opcode || word == "inlined" && matches!(&*opcode, "call" | "invoke")
        })
    };
    on_line
        .min_by_key(|(id, it)| (it.column != place.column, !is_named(**id), **id))
        .map(|it| *it.0)
}

/// The row of the listing that `run`, which is shown, has most to say about.
pub fn first_row(scene: &Scene, run: &PassRun) -> Option<usize> {
    let locations = scene.cursor().timeline().locations(run.steps.start)?;
    let inst = run.remarks.iter().find_map(|it| subject(it, scene.code(), locations))?;
    scene.listing().find(Subject::Inst(inst))
}

/// The remarks of one run about one matter: any findings, and then what came of them.
pub struct Answer<'a> {
    pub run: &'a PassRun,
    pub remarks: &'a [Remark],
    /// How many runs have said the same.
    pub times: usize,
}

/// What any run says of the source line of `row`, and then of the loop that it is in. Refusals come
/// first. `locate` gives the place of a row. Remarks without a place may be about anything.
pub fn answers<'a>(
    scene: &'a Scene,
    row: Row,
    locate: impl Fn(Row) -> Option<Location>,
) -> Vec<Answer<'a>> {
    let (timeline, listing) = (scene.cursor().timeline(), scene.listing());
    let own = locate(row);
    let blocks = row.block.map(|it| scene.shape().innermost_loop(it)).unwrap_or_default();
    let in_loop = listing.rows.iter().filter(|it| it.block.is_some_and(|it| blocks.contains(&it)));
    let mut loop_lines = Vec::from_iter(in_loop.filter_map(|&it| locate(it)));
    loop_lines.dedup_by_key(|it| (it.file, it.line));
    let mut found = IndexMap::new();
    for run in &timeline.runs {
        for remarks in run.remarks.split_inclusive(|it| it.kind != RemarkKind::Analysis) {
            let places = Vec::from_iter(remarks.iter().filter_map(|it| it.location));
            let is_at = |test: &dyn Fn(&Location) -> bool| places.iter().any(test);
            let distance = match own {
                Some(own) if is_at(&|it| it.is_at(&own)) => 0,
                Some(own)
                    if is_at(&|it| {
                        it.is_on_line_of(&own) || is_inlined_at(timeline, run, it, own)
                    }) =>
                {
                    1
                }
                _ if run.pass.starts_with("loop-")
                    && is_at(&|it| loop_lines.iter().any(|line| it.is_on_line_of(line))) =>
                {
                    2
                }
                _ if places.is_empty() => 3,
                _ => continue,
            };
            let is_refusal = remarks.iter().any(|it| it.kind == RemarkKind::Missed);
            let words = Vec::from_iter(
                remarks.iter().map(|it| (&it.message, it.location.map(|it| (it.line, it.column)))),
            );
            let is_late = run.compiler_run.is_some_and(|it| it.stage == Stage::CodeGenerator);
            let rank = (distance > 2, is_late, distance.max(1), !is_refusal, distance);
            found
                .entry((run.pass, words))
                .or_insert((rank, Answer { run, remarks, times: 0 }))
                .1
                .times += 1;
        }
    }
    found.sort_by_key(|_, it| it.0);
    found.into_values().map(|it| it.1).collect()
}

/// Whether `run` saw code from `place` that had been inlined on the line of `own`. A loop of Rust
/// is known by a place in its library's iterator.
fn is_inlined_at(timeline: &Timeline, run: &PassRun, place: &Location, own: Location) -> bool {
    let mut known = timeline.locations(run.steps.start).into_iter().flat_map(|it| it.values());
    known.any(|it| {
        it.call.is_some() && it.is_at(place) && it.outermost().is_on_line_of(&own.outermost())
    })
}

impl Answer<'_> {
    /// The outcome, and then the reasons for it.
    pub fn lines(&self) -> Vec<Text> {
        let Some((outcome, reasons)) = self.remarks.split_last() else { return Vec::new() };
        let times = if self.times > 1 { format!(" ×{}", self.times) } else { String::new() };
        let heading = mark(outcome.kind)
            .and(Tone::Title, format!(" {}", self.run.pass))
            .and(Tone::Dim, times);
        let heading = heading.and(Tone::Plain, format!(": {}", demangled(outcome.sentence())));
        let reasons = reasons.iter().map(|it| {
            let words =
                it.sentence().strip_prefix(outcome.sentence()).and_then(|it| it.strip_prefix(": "));
            let line = it.location.map(|it| format!("  {}:{}", short_name(it.file), it.line));
            Text::new(Tone::Accent, "  · ")
                .and(Tone::Plain, words.unwrap_or(it.sentence()))
                .and(Tone::Dim, line.unwrap_or_default())
        });
        std::iter::once(heading).chain(reasons).collect()
    }
}
