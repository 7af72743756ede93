//! The difference between any two positions.
//!
//! They may lie on different branches, where one id names different instructions. So unlike a
//! step's listing, this goes by the text.

use imara_diff::{Algorithm, Diff, InternedInput};

use super::inline_diff::apart;
use super::listing::{Status, Style};
use super::quiet::quieten;
use super::{Text, Tone};
use crate::walk::{Counterpart, Cursor, Function, History, Spot, Timeline};

/// How many unchanged lines stand on each side of a change.
const CONTEXT: usize = 3;

/// A position that the user has marked, with the function as it is there.
#[derive(Clone)]
pub struct Mark {
    pub spot: Spot,
    /// What to call it, where the step alone does not say.
    pub label: Option<String>,
    function: Function,
}

impl Mark {
    pub fn at(cursor: &Cursor) -> Mark {
        Mark { spot: cursor.spot(), label: None, function: cursor.function().clone() }
    }
}

/// The numbers are indices of lines.
#[derive(Clone, Copy)]
pub enum Row {
    Same(usize),
    /// Old and new.
    Changed([Option<usize>; 2]),
    /// The number of unchanged lines that are left out here.
    Gap(usize),
}

/// The diff between two marks, in both layouts.
pub struct Comparison {
    /// Old and new.
    pub marks: [Mark; 2],
    lines: [Vec<String>; 2],
    pub unified: Vec<Row>,
    pub side_by_side: Vec<Row>,
    pub removed: u32,
    pub added: u32,
}

impl Comparison {
    /// Compares what another compiler has at the matching step with the code at `cursor`. A branch
    /// has no matching step, so it is compared with the other compiler's final code.
    pub fn with_counterpart(cursor: &Cursor, other: &Counterpart) -> Self {
        let (branch, own_steps) = cursor.spot();
        let (steps, function) =
            other.beside(if branch == History::TRUNK { own_steps } else { usize::MAX });
        let label = |compiler: &str, timeline: &Timeline, steps: usize| {
            let pass =
                steps.checked_sub(1).map(|it| timeline.runs[timeline.steps[it].run].pass.get());
            Some(format!("{compiler} step {steps} {}", pass.unwrap_or("input")))
        };
        let theirs = Mark {
            spot: (branch, steps),
            label: label(&other.compilers[1], &other.timeline, steps),
            function,
        };
        let ours = Mark {
            label: label(&other.compilers[0], cursor.timeline(), own_steps),
            ..Mark::at(cursor)
        };
        Comparison::new(theirs, ours)
    }

    pub fn new(old: Mark, new: Mark) -> Self {
        let texts = [&old, &new].map(|it| it.function.text());
        let input = InternedInput::new(&*texts[0], &*texts[1]);
        // The histogram algorithm is quadratic where changes are spread all over a function.
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_lines(&input);
        let lines = texts.each_ref().map(|it| it.lines().map(str::to_owned).collect::<Vec<_>>());
        let (mut unified, mut side_by_side, mut done) = (Vec::new(), Vec::new(), None);
        for hunk in diff.hunks() {
            let [gone, come] =
                [hunk.before, hunk.after].map(|it| it.start as usize..it.end as usize);
            let same = context(done.unwrap_or(0)..come.start, done.is_some(), true);
            unified.extend(&same);
            unified.extend(gone.clone().map(|it| Row::Changed([Some(it), None])));
            unified.extend(come.clone().map(|it| Row::Changed([None, Some(it)])));
            let pair = |nth| Row::Changed([gone.clone().nth(nth), come.clone().nth(nth)]);
            side_by_side.extend(same.into_iter().chain((0..gone.len().max(come.len())).map(pair)));
            done = Some(come.end);
        }
        let rest = done.map(|done| context(done..lines[1].len(), true, false)).unwrap_or_default();
        unified.extend(&rest);
        side_by_side.extend(rest);
        let (removed, added) = (diff.count_removals(), diff.count_additions());
        Comparison { marks: [old, new], lines, unified, side_by_side, removed, added }
    }

    /// What each side has of `row`.
    pub fn sides(&self, row: Row, style: Style) -> [Option<(Status, Text)>; 2] {
        let line = |side: usize, index: usize| {
            let (code, written) = (self.marks[side].function.code(), &self.lines[side][index]);
            let other = match row {
                Row::Changed(both) => both[1 - side].map(|it| self.lines[1 - side][it].as_str()),
                _ => None,
            };
            let quiet = if style.is_quiet { Some(quieten(code, written, other)) } else { None };
            let text = quiet.as_ref().filter(|it| !it.is_empty()).unwrap_or(written);
            Text::code(code, &style.metadata.resolve(code, text, None))
        };
        let both = |text: Text| [Some((Status::Same, text.clone())), Some((Status::Same, text))];
        let [old, new] = match row {
            Row::Same(index) => return both(line(1, index)),
            Row::Gap(lines) => return both(Text::new(Tone::Dim, format!("⋯ {lines} the same"))),
            Row::Changed([Some(old), Some(new)]) => apart(&line(0, old), &line(1, new)).map(Some),
            Row::Changed([old, new]) => [old.map(|it| line(0, it)), new.map(|it| line(1, it))],
        };
        [old.map(|it| (Status::Removed, it)), new.map(|it| (Status::Added, it))]
    }
}

/// The rows for unchanged `lines`, of which only those near a change are shown.
fn context(lines: std::ops::Range<usize>, follows_change: bool, leads_to_change: bool) -> Vec<Row> {
    let [head, tail] = [follows_change, leads_to_change].map(|it| usize::from(it) * CONTEXT);
    if lines.len() <= head + tail + 1 {
        return lines.map(Row::Same).collect();
    }
    let (first, last) = (lines.start..lines.start + head, lines.end - tail..lines.end);
    let gap = Row::Gap(lines.len() - head - tail);
    first.map(Row::Same).chain([gap]).chain(last.map(Row::Same)).collect()
}
