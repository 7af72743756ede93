//! The steps of one branch, grouped by pass.

use rustc_hash::FxHashSet;

use super::{Text, Tone};
use crate::walk::{BranchCause, Cursor, Direction, Position, Rule, Timeline};

/// Which steps are not folded away.
pub enum Filter {
    Family(&'static str),
    /// A value's name, and the numbers of the steps that concern it.
    Value(String, FxHashSet<usize>),
}

impl Filter {
    pub fn name(&self) -> &str {
        match self {
            Filter::Family(name) => name,
            Filter::Value(name, _) => name,
        }
    }
}

/// One line of the list of steps.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Row {
    Input,
    /// A pass run, by its index in the timeline.
    Run(usize),
    /// A step, by its number, counted from 1.
    Step(usize),
    /// The step that this branch goes without.
    Skipped(Rule),
    /// A run of steps that the filter leaves out: how many, and the number of the first.
    Folded {
        first: usize,
        count: usize,
    },
}

/// The list of steps.
pub struct Outline {
    pub rows: Vec<Row>,
}

impl Outline {
    pub fn new(cursor: &Cursor, filter: Option<&Filter>) -> Self {
        let rows = all_rows(cursor);
        Outline {
            rows: match filter {
                Some(filter) => folded(rows, filter, cursor.timeline()),
                None => rows,
            },
        }
    }

    /// The numbers of the steps that are not folded away.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.rows.iter().filter_map(|row| if let Row::Step(it) = row { Some(*it) } else { None })
    }

    /// The nearest step in `direction` from step `number` that is not folded away.
    pub fn step_beside(&self, number: usize, direction: Direction) -> Option<usize> {
        let mut steps = self.steps();
        match direction {
            Direction::Forward => steps.find(|&it| it > number),
            Direction::Backward => steps.rfind(|&it| it < number),
        }
    }

    /// The row of the latest step, or of the running pass if that has made none yet.
    pub fn current(&self, cursor: &Cursor) -> Option<usize> {
        let (timeline, here) = (cursor.timeline(), cursor.position());
        let wanted = match timeline.run_index_at(here) {
            _ if here == Position::default() => Row::Input,
            Some(run) if timeline.runs[run].steps.start == here.steps => Row::Run(run),
            _ => Row::Step(here.steps),
        };
        self.rows.iter().position(|&row| match (row, wanted) {
            (Row::Folded { first, count }, Row::Step(number)) => {
                (first..first + count).contains(&number)
            }
            _ => row == wanted,
        })
    }
}

impl Row {
    pub fn position(self, cursor: &Cursor) -> Option<Position> {
        let timeline = cursor.timeline();
        match self {
            Row::Input => Some(Position::default()),
            Row::Run(index) => {
                let run = timeline.runs.get(index)?;
                let first = timeline.after(run.start()).filter(|&it| it <= run.end());
                first.filter(|it| it.steps == run.steps.start)
            }
            Row::Step(number) => Some(timeline.at_step(number)),
            Row::Skipped(_) | Row::Folded { .. } => None,
        }
    }

    pub fn text(self, cursor: &Cursor) -> Text {
        let timeline = cursor.timeline();
        let digits = timeline.steps.len().to_string().len();
        match self {
            Row::Input => {
                Text::new(Tone::Dim, format!(" {:>digits$} ", 0)).and(Tone::Plain, "input")
            }
            Row::Run(index) => {
                let run = &timeline.runs[index];
                if run.is_declined() {
                    return Text::new(Tone::Dim, format!(" {:>digits$} {}", '∅', run.pass));
                }
                let name = Text::new(Tone::Title, format!("▾ {}", run.pass));
                name.and(Tone::Dim, format!(" ({})", run.steps.len()))
            }
            Row::Step(number) => {
                let forks = cursor.history().forks_before(cursor.branch(), number);
                let tone = if number <= cursor.position().steps { Tone::Plain } else { Tone::Dim };
                Text::new(Tone::Dim, format!(" {number:>digits$} "))
                    .and(tone, timeline.steps[number - 1].rule.name)
                    .and(Tone::Accent, if forks { " ↳" } else { "" })
            }
            Row::Folded { count, .. } => {
                Text::new(Tone::Dim, format!(" {:>digits$} {count} more", '…'))
            }
            Row::Skipped(rule) => {
                Text::new(Tone::Warning, format!(" {:>digits$} skipped {}", '-', rule.name))
            }
        }
    }
}

fn all_rows(cursor: &Cursor) -> Vec<Row> {
    let history = cursor.history();
    let fork = history.fork_of(cursor.branch()).filter(|fork| fork.cause == BranchCause::Skip);
    let skipped = fork.and_then(|fork| {
        Some((fork.shared + 1, history.timeline(fork.parent).steps.get(fork.shared)?))
    });
    let mut rows = vec![Row::Input];
    for (index, run) in cursor.timeline().runs.iter().enumerate() {
        // A run of real LLVM is one step, under the pass's own name.
        let is_one_step = matches!(&cursor.timeline().steps[run.steps.clone()], [step] if *step.rule.name == *run.pass);
        if !is_one_step {
            rows.push(Row::Run(index));
        }
        let first = rows.len();
        rows.extend(run.steps.clone().map(|step| Row::Step(step + 1)));
        if let Some((number, step)) = skipped.filter(|(_, step)| step.run == index) {
            let at = first + (number - 1).saturating_sub(run.steps.start);
            rows.insert(at.min(rows.len()), Row::Skipped(step.rule));
        }
    }
    rows
}

/// Each stretch of steps that `filter` leaves out becomes one row.
fn folded(rows: Vec<Row>, filter: &Filter, timeline: &Timeline) -> Vec<Row> {
    let is_hidden = |number: usize| match filter {
        Filter::Family(name) => timeline.steps[number - 1].rule.family != *name,
        Filter::Value(_, steps) => !steps.contains(&number),
    };
    let mut shown = Vec::new();
    for row in rows {
        match (row, shown.last_mut()) {
            (Row::Run(index), _) if timeline.runs[index].is_declined() => {}
            (Row::Step(number), Some(Row::Folded { count, .. })) if is_hidden(number) => {
                *count += 1
            }
            (Row::Step(first), _) if is_hidden(first) => {
                shown.push(Row::Folded { first, count: 1 })
            }
            _ => shown.push(row),
        }
    }
    shown
}
