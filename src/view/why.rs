//! The reason for a step, and the line of thought that a pass is on.

use super::{Scene, Text, Tone, count, verdicts};
use crate::body::Code;
use crate::walk::{Item, Judgement, Move, MoveKind, Order, Position, Step, Timeline};

/// The Diff pane has the rest of a longer instruction.
const LONGEST_ITEM: usize = 70;

pub enum Row<'a> {
    Sentence(Text),
    Move(&'a Move),
}

/// The user's note, and then what the pass has to say.
pub fn rows(scene: &Scene) -> Vec<Row<'_>> {
    let here = scene.cursor().position();
    let is_noted = scene.shown_step().is_some() || here == Position::default();
    let note = scene.note_on(here.steps).filter(|it| is_noted && !it.is_empty());
    let note = note.map(|it| Row::Sentence(Text::new(Tone::Warning, "★ ").and(Tone::Title, it)));
    note.into_iter().chain(rows_of_pass(scene)).collect()
}

/// On a step, its reason and then the tests that led to it. Between steps, the thought so far.
fn rows_of_pass(scene: &Scene) -> Vec<Row<'_>> {
    let cursor = scene.cursor();
    if let Some(step) = scene.shown_step() {
        return step_rows(scene, step);
    }
    let (timeline, here) = (cursor.timeline(), cursor.position());
    let at_start = here == Position::default();
    let runs = timeline.runs.iter().filter(|run| at_start || run.end() == here);
    let notices = runs.filter_map(|run| Some(format!("{}: {}", run.pass, run.notice.as_ref()?)));
    let mut notices: Vec<_> =
        notices.map(|it| Row::Sentence(Text::new(Tone::Warning, it))).collect();
    if at_start {
        notices.push(Row::Sentence(introduction(scene)));
        return notices;
    }
    // The lists have a pane of their own, so only the latest move on one is told here.
    let thought = &timeline.moves[scene.thought()];
    let told = thought.iter().enumerate();
    let told = told.filter(|(index, it)| !is_bookkeeping(it) || index + 1 == thought.len());
    let ended = timeline.run_at(here).filter(|run| run.end() == here).map(|run| {
        let end = format!("{} has finished, with {}.", run.pass, count(run.steps.len(), "step"));
        Row::Sentence(Text::new(Tone::Dim, end))
    });
    told.map(|(_, it)| Row::Move(it)).chain(notices).chain(ended).collect()
}

fn step_rows<'a>(scene: &'a Scene, step: &Step) -> Vec<Row<'a>> {
    let timeline = scene.cursor().timeline();
    let reason =
        Text::new(Tone::Accent, format!("{}: ", step.rule.name)).and(Tone::Plain, &step.why);
    let tests: Vec<&Move> = grounds(timeline, step)
        .iter()
        .filter(|it| !is_bookkeeping(it) && !matches!(it.kind, MoveKind::Visit(_)))
        .collect();
    // A note opens the tests of the rule that fired. What failed before it matters less.
    let winner = tests.iter().rposition(|it| it.kind == MoveKind::Note).unwrap_or(0);
    let (earlier, own) = tests.split_at(winner);
    let heading = (!earlier.is_empty()).then(|| Text::new(Tone::Dim, "Tried first:"));
    let mut rows = vec![Row::Sentence(reason)];
    if let Some(Judgement { verdict, warnings }) = scene.judgement() {
        // A small screen has room for little, and a miscompile matters most.
        let at = usize::from(!verdict.is_bad());
        rows.splice(at..at, verdicts::reason(verdict).map(Row::Sentence));
        let warning = |it| Text::new(Tone::Warning, "! warning: ").and(Tone::Plain, it);
        rows.extend(warnings.iter().map(warning).map(Row::Sentence));
    }
    rows.extend(own.iter().copied().map(Row::Move));
    rows.extend(heading.map(Row::Sentence));
    rows.extend(earlier.iter().copied().map(Row::Move));
    rows
}

/// The line of thought behind `step`, less what was about the item of an earlier step.
fn grounds<'a>(timeline: &'a Timeline, step: &Step) -> &'a [Move] {
    let thought = timeline.thought(&timeline.runs[step.run], step.moves_before);
    let earlier = timeline.steps.partition_point(|it| it.moves_before < step.moves_before);
    let last_step = timeline.steps[..earlier].last().map_or(0, |it| it.moves_before);
    let since = &thought[thought.len().saturating_sub(step.moves_before - last_step)..];
    let has_turned_away =
        step.operand.is_some() || since.iter().any(|it| matches!(it.kind, MoveKind::Pop(_)));
    if has_turned_away { since } else { thought }
}

fn introduction(scene: &Scene) -> Text {
    let timeline = scene.cursor().timeline();
    let sentence = match timeline.steps.len() {
        _ if !scene.is_recorded() => "This is the input. The passes are still running.".to_owned(),
        _ if timeline.runs.is_empty() => "This is the input. The pipeline has no pass.".to_owned(),
        0 if timeline.moves.is_empty() => {
            "No steps: the passes leave this function alone.".to_owned()
        }
        0 => "No steps: the passes leave this function alone. Their moves show why.".to_owned(),
        steps => format!("This is the input, with {} ahead.", count(steps, "step")),
    };
    Text::new(Tone::Plain, sentence)
}

fn is_bookkeeping(it: &Move) -> bool {
    matches!(it.kind, MoveKind::Open(_) | MoveKind::Push(_) | MoveKind::Pop(_) | MoveKind::Drop(_))
}

impl Row<'_> {
    pub fn text(&self, code: &dyn Code) -> Text {
        match self {
            Row::Sentence(text) => text.clone(),
            Row::Move(it) => move_text(code, it),
        }
    }
}

fn move_text(code: &dyn Code, it: &Move) -> Text {
    let (tone, verb) = match it.kind {
        MoveKind::Visit(_) => (Tone::Accent, "visit".to_owned()),
        MoveKind::Enter(_) => (Tone::Accent, "→ enter".to_owned()),
        MoveKind::Open(list) | MoveKind::Push(list) if list.order == Order::Table => {
            (Tone::Dim, format!("table “{}”", list.name))
        }
        MoveKind::Open(list) => (Tone::Dim, format!("new list “{}”", list.name)),
        MoveKind::Push(list) => (Tone::Good, format!("+ push onto “{}”", list.name)),
        MoveKind::Pop(list) => (Tone::Accent, format!("← pop from “{}”", list.name)),
        MoveKind::Drop(list) => (Tone::Bad, format!("- drop from “{}”", list.name)),
        MoveKind::Fact if it.text.is_empty() => (Tone::Dim, "forget".to_owned()),
        MoveKind::Fact => (Tone::Changed, "▸".to_owned()),
        MoveKind::Reach(_) => (Tone::Accent, "⇒ reach".to_owned()),
        MoveKind::Note => (Tone::Dim, "·".to_owned()),
        MoveKind::Passed => (Tone::Good, "✓".to_owned()),
        MoveKind::Failed => (Tone::Bad, "✗".to_owned()),
        MoveKind::Refused => (Tone::Warning, "✗ refused:".to_owned()),
    };
    let text = Text::new(tone, verb).and(Tone::Plain, ' ');
    match it.item.map(|item| item_text(code, item).clipped(LONGEST_ITEM)) {
        None if matches!(it.kind, MoveKind::Open(_)) => text,
        None => text.and(Tone::Plain, &it.text),
        Some(item) if it.text.is_empty() => text.then(item),
        Some(item) => text.then(item).and(Tone::Dim, " — ").and(Tone::Plain, &it.text),
    }
}

pub fn item_text(code: &dyn Code, item: Item) -> Text {
    match item {
        Item::Inst(inst) => Text::code_in_brief(code, &code.inst_text(inst)),
        Item::Block(block) => super::shape::block_text(code, block),
        Item::Var(var) => Text::code(code, &code.var_name(var)),
        Item::Text(text) => Text::code_in_brief(code, &text),
    }
}
