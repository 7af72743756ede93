//! The steps at which running through a timeline stops.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashSet;
use strum::VariantArray;

use crate::body::{Code, InstId};
use crate::engine::{Walk, source_lines};
use crate::walk::{Cursor, Direction, Function, PassRun, Position, Step, Timeline, Verdict};

/// What a breakpoint looks at in a step.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum BreakKind {
    Pass,
    Rule,
    Family,
    Value,
    Block,
    Opcode,
    Line,
    Verdict,
    Appears,
    Disappears,
    Remark,
    Lost,
}

/// A condition on a step, at which running stops.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Breakpoint {
    pub kind: BreakKind,
    pub subject: String,
}

/// Stands for `wrong` and `invalid` together.
pub const BAD: &str = "bad";
/// What `lost` is followed by for every variable, and for the source line of any instruction.
pub const ANY_VARIABLE: &str = "any-variable";
pub const ANY_LINE: &str = "any-line";

impl FromStr for Breakpoint {
    type Err = anyhow::Error;

    /// `KIND SUBJECT`. A name with a sigil needs no kind.
    fn from_str(typed: &str) -> Result<Self> {
        let (kind, subject) = match typed.split_once(char::is_whitespace) {
            _ if typed.starts_with(['%', '$']) => ("value", typed),
            Some((kind, subject)) => (kind, subject.trim()),
            None => (typed, ""),
        };
        let kind: BreakKind = kind.parse().ok().with_context(|| {
            let kinds: Vec<_> = BreakKind::VARIANTS.iter().map(ToString::to_string).collect();
            format!("a breakpoint starts with one of: {}", kinds.join(", "))
        })?;
        let subject =
            if kind == BreakKind::Lost && subject.is_empty() { ANY_VARIABLE } else { subject };
        ensure!(!subject.is_empty(), "`{kind}` needs something after it");
        match kind {
            BreakKind::Line if source_line(subject).is_none() => {
                bail!("give a line as 12 or f.c:12")
            }
            BreakKind::Verdict if subject != BAD && !Verdict::NAMES.contains(&subject) => {
                bail!("give {BAD}, or one of: {}", Verdict::NAMES.join(", "))
            }
            _ => Ok(Breakpoint { kind, subject: subject.to_owned() }),
        }
    }
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.subject)
    }
}

fn source_line(typed: &str) -> Option<(&str, u32)> {
    let (file, line) = typed.rsplit_once(':').unwrap_or(("", typed));
    Some((file, line.parse().ok()?))
}

/// Where running through a timeline comes to a halt.
pub enum Halt {
    /// Stop at this position, for the breakpoint with this index.
    Hit(Position, usize),
    /// A verdict that a breakpoint asks about is not in yet.
    Undecided,
    Nowhere,
}

/// The nearest step or declined run, that way from the cursor, that hits one of `breakpoints`.
pub fn next_halt<'a>(
    walk: &Walk,
    cursor: &Cursor,
    direction: Direction,
    breakpoints: &[&Breakpoint],
    verdict: impl Fn(usize) -> Option<&'a Verdict>,
) -> Halt {
    let comes_first =
        |a: Position, b: Position| if direction == Direction::Forward { a < b } else { b < a };
    let runs = &cursor.timeline().runs;
    let onward = direction.onward(None, runs.len()).map(|it| &runs[it]);
    let declined = onward
        .filter(|it| it.is_declined() && comes_first(cursor.position(), it.end()))
        .find_map(|run| Some((run.end(), breakpoints.iter().position(|it| it.is_about(run))?)));
    match (next_step(walk, cursor, direction, breakpoints, verdict), declined) {
        (Halt::Hit(step, _), Some((at, which))) if comes_first(at, step) => Halt::Hit(at, which),
        (Halt::Nowhere, Some((at, which))) => Halt::Hit(at, which),
        (halt, _) => halt,
    }
}

impl Breakpoint {
    /// Whether it names the pass of `run`, or something that the run has said.
    fn is_about(&self, run: &PassRun) -> bool {
        let mut remarks = run.remarks.iter();
        match self.kind {
            BreakKind::Pass => *run.pass == *self.subject,
            BreakKind::Remark => remarks.any(|it| {
                it.kind.to_string() == self.subject || it.message.contains(&self.subject)
            }),
            _ => false,
        }
    }
}

fn next_step<'a>(
    walk: &Walk,
    cursor: &Cursor,
    direction: Direction,
    breakpoints: &[&Breakpoint],
    verdict: impl Fn(usize) -> Option<&'a Verdict>,
) -> Halt {
    let (timeline, here) = (&**cursor.timeline(), cursor.position().steps);
    let is_back = direction == Direction::Backward;
    let (mut before, mut after) = (cursor.function().clone(), cursor.function().clone());
    let from = if is_back { Some(here) } else { here.checked_sub(1) };
    for index in direction.onward(from, timeline.steps.len()) {
        let (step, number) = (&timeline.steps[index], index + 1);
        let pass = |function: &mut Function| match is_back {
            true => function.revert(&step.change),
            false => function.apply(&step.change),
        };
        pass(if is_back { &mut before } else { &mut after });
        let crossing = Crossing::new(walk, timeline, index, before.code(), after.code());
        let is_shown = number == here && cursor.is_on_step();
        if !is_shown {
            for (which, breakpoint) in breakpoints.iter().enumerate() {
                match crossing.hits(breakpoint, verdict(number)) {
                    Some(true) => return Halt::Hit(timeline.at_step(number), which),
                    Some(false) => {}
                    None => return Halt::Undecided,
                }
            }
        }
        pass(if is_back { &mut after } else { &mut before });
    }
    Halt::Nowhere
}

/// The sides of a step, each by how many steps it is ahead of the first.
const BEFORE: usize = 0;
const AFTER: usize = 1;

/// One step, with the code on either side.
struct Crossing<'a> {
    walk: &'a Walk,
    timeline: &'a Timeline,
    index: usize,
    step: &'a Step,
    /// The code before the step and after it, each with the instructions that the step touches.
    sides: [(&'a dyn Code, Vec<InstId>); 2],
}

impl<'a> Crossing<'a> {
    fn new(
        walk: &'a Walk,
        timeline: &'a Timeline,
        index: usize,
        before: &'a dyn Code,
        after: &'a dyn Code,
    ) -> Self {
        let step = &timeline.steps[index];
        let mut touched = step.change.insts();
        touched.sort_unstable();
        touched.dedup();
        let side = |code: &'a dyn Code, is_there: bool| match step.change.is_whole() {
            _ if !is_there => (code, Vec::new()),
            true => (code, code.all_insts()),
            false => {
                (code, touched.iter().copied().filter(|&it| code.parent(it).is_some()).collect())
            }
        };
        let sides = [side(before, !step.change.is_creation()), side(after, true)];
        Crossing { walk, timeline, index, step, sides }
    }

    /// `None` where that depends on a verdict which is missing.
    fn hits(
        &self,
        breakpoint @ Breakpoint { kind, subject }: &Breakpoint,
        verdict: Option<&Verdict>,
    ) -> Option<bool> {
        let (step, run) = (self.step, &self.timeline.runs[self.step.run]);
        Some(match kind {
            // Stopping at each of a pass's steps is what stepping is for.
            BreakKind::Pass => breakpoint.is_about(run) && run.steps.start == self.index,
            BreakKind::Remark => breakpoint.is_about(run),
            BreakKind::Lost if subject == ANY_LINE => {
                let [before, after] = [BEFORE, AFTER].map(|it| self.sides[it].0);
                !self.timeline.lost_lines(self.index, before, after).is_empty()
            }
            BreakKind::Lost => {
                step.lost.iter().any(|it| subject == ANY_VARIABLE || **it == **subject)
            }
            BreakKind::Rule => step.rule.name == subject,
            BreakKind::Family => step.rule.family == subject,
            BreakKind::Value => self.touches_value(subject),
            BreakKind::Block => {
                self.touches_block(subject.trim_start_matches('%').trim_end_matches(':'))
            }
            BreakKind::Opcode => self.touches(|_, code, inst| {
                code.opcode(inst).is_some_and(|it| it.eq_ignore_ascii_case(subject))
            }),
            BreakKind::Line => self.touches(|side, code, inst| {
                let place =
                    source_lines::locate(self.walk, self.timeline, self.index + side, code, inst);
                let both = place.zip(source_line(subject));
                both.is_some_and(|(it, (file, line))| {
                    it.line == line && std::path::Path::new(&*it.file).ends_with(file)
                })
            }),
            BreakKind::Verdict if subject == BAD => verdict?.is_bad(),
            BreakKind::Verdict => verdict?.name() == subject,
            BreakKind::Appears => self.mentions(AFTER, subject) > self.mentions(BEFORE, subject),
            BreakKind::Disappears => self.mentions(AFTER, subject) < self.mentions(BEFORE, subject),
        })
    }

    fn touches(&self, is_it: impl Fn(usize, &dyn Code, InstId) -> bool) -> bool {
        let mut sides = self.sides.iter().enumerate();
        sides.any(|(side, (code, insts))| insts.iter().any(|&inst| is_it(side, *code, inst)))
    }

    /// Whether the definition of the value changes, or something starts or stops reading it.
    fn touches_value(&self, name: &str) -> bool {
        let is_it = |code: &dyn Code, var| {
            let own = code.var_name(var);
            own == name || own.get(1..) == Some(name)
        };
        let readers = |(code, insts): &(&dyn Code, Vec<InstId>)| {
            let reads = |&inst: &InstId| code.uses(inst).into_iter().any(|it| is_it(*code, it));
            insts.iter().copied().filter(reads).collect::<Vec<_>>()
        };
        self.touches(|_, code, inst| code.defs(inst).into_iter().any(|it| is_it(code, it)))
            || readers(&self.sides[BEFORE]) != readers(&self.sides[AFTER])
    }

    fn touches_block(&self, name: &str) -> bool {
        let is_edited = |&(code, _): &(&dyn Code, _)| {
            let mut edited = self.step.change.blocks().into_iter();
            edited.any(|it| code.has_block(it) && code.block_name(it) == name)
        };
        self.touches(|_, code, inst| {
            code.parent(inst).is_some_and(|it| code.block_name(it) == name)
        }) || self.step.block.is_some_and(|it| self.sides[AFTER].0.block_name(it) == name)
            || self.sides.iter().any(is_edited)
    }

    /// How often `text` occurs in what the step touches, on one side.
    fn mentions(&self, side: usize, text: &str) -> usize {
        let ((code, insts), change) = (&self.sides[side], &self.step.change);
        let mut lines = Vec::from_iter(insts.iter().map(|&it| code.inst_text(it)));
        let blocks: FxHashSet<_> =
            change.blocks().into_iter().filter(|&it| code.has_block(it)).collect();
        lines.extend(blocks.into_iter().map(|it| code.label_text(it)));
        if change.replaces_header() {
            lines.push(code.header_text());
        }
        lines.iter().map(|line| line.matches(text).count()).sum()
    }
}
