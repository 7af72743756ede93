//! The reason for a step, and the moves of the visit that a pass is making.

use super::{Scene, Text, Tone, count, negate, remarks, verdicts};
use crate::body::Code;
use crate::walk::{
    Item, Judgement, Move, MoveKind, Order, PassRun, Position, RemarkKind, Step, Timeline,
};

/// The most of an instruction that is quoted here. The Diff pane shows all of it.
const LONGEST_ITEM: usize = 70;

/// One line of the Why pane.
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

/// On a step, its reason and then the tests that led to it. Between steps, the visit so far.
fn rows_of_pass(scene: &Scene) -> Vec<Row<'_>> {
    let cursor = scene.cursor();
    if let Some(step) = scene.shown_step() {
        return step_rows(scene, step);
    } else if let Some(run) = scene.declined_run() {
        let heading =
            Text::new(Tone::Accent, format!("{}: ", run.pass)).and(Tone::Plain, "no change.");
        return [heading].into_iter().chain(said(run)).map(Row::Sentence).collect();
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
    let visit = &timeline.moves[scene.current_visit()];
    let told = visit.iter().enumerate();
    let told = told.filter(|(index, it)| !is_bookkeeping(it) || index + 1 == visit.len());
    let ended = timeline.run_at(here).filter(|run| run.end() == here).map(|run| {
        let end = format!("{} has finished, with {}.", run.pass, count(run.steps.len(), "step"));
        Row::Sentence(Text::new(Tone::Dim, end))
    });
    told.map(|(_, it)| Row::Move(it)).chain(notices).chain(ended).collect()
}

fn step_rows<'a>(scene: &'a Scene, step: &Step) -> Vec<Row<'a>> {
    let timeline = scene.cursor().timeline();
    let reason = Text::new(Tone::Accent, format!("{}: ", step.rule.name))
        .and(Tone::Plain, remarks::demangled(&step.why));
    let tests: Vec<&Move> = grounds(timeline, step)
        .iter()
        .filter(|it| !is_bookkeeping(it) && !matches!(it.kind, MoveKind::Visit(_)))
        .collect();
    // A note opens the tests of the rule that fired. What failed before it matters less.
    let winner = tests.iter().rposition(|it| it.kind == MoveKind::Note).unwrap_or(0);
    let is_failure = |it: &&Move| matches!(it.kind, MoveKind::Failed | MoveKind::Refused);
    let (earlier, own) =
        tests.split_at(tests[..winner].iter().rposition(is_failure).map_or(0, |it| it + 1));
    // An earlier step of the same visit has had its own attempts.
    let recent = since_last_step(timeline, step).as_ptr_range();
    let earlier = Vec::from_iter(
        earlier.iter().filter(|it| recent.contains(&std::ptr::from_ref(**it))).copied(),
    );
    let heading =
        if !earlier.is_empty() { Some(Text::new(Tone::Dim, "Tried first:")) } else { None };
    let mut rows = vec![Row::Sentence(reason)];
    rows.extend(losses(scene, step).chain(said(&timeline.runs[step.run])).map(Row::Sentence));
    if let Some(Judgement { verdict, warnings }) = scene.judgement() {
        // A small screen has room for little, and a miscompile matters most.
        let at = if verdict.is_bad() { 0 } else { rows.len() };
        rows.splice(at..at, verdicts::reason(verdict).map(Row::Sentence));
        let warning = |it| Text::new(Tone::Warning, "! warning: ").and(Tone::Plain, it);
        rows.extend(warnings.iter().map(warning).map(Row::Sentence));
    }
    rows.extend(own.iter().copied().map(Row::Move));
    rows.extend(heading.map(Row::Sentence));
    rows.extend(earlier.iter().copied().map(Row::Move));
    rows
}

/// The remarks of `run`, each once. One that is alone in what was done leads the step's sentence.
fn said(run: &PassRun) -> impl Iterator<Item = Text> {
    let done = run.remarks.iter().filter(|it| it.kind == RemarkKind::Passed).count();
    let leading = if done == 1 && !run.is_declined() { run.leading_remark() } else { None };
    let mut seen = rustc_hash::FxHashSet::default();
    let texts = run.remarks.iter().filter(move |it| Some(*it) != leading).map(remarks::text);
    texts.filter(move |it| seen.insert(it.as_str().to_owned()))
}

/// What a debugger can no longer show after `step`, which is the one that is shown.
fn losses(scene: &Scene, step: &Step) -> impl Iterator<Item = Text> {
    /// The Diff pane has the rest.
    const MOST_NAMES: usize = 4;
    let (cursor, sides) = (scene.cursor(), scene.sides());
    let mut parts = Vec::new();
    if !step.lost.is_empty() {
        let names = Vec::from_iter(step.lost.iter().map(|it| it.get())).join(", ");
        parts.push(format!("the last location of {names}"));
    }
    let lines =
        cursor.timeline().lost_lines(cursor.position().steps - 1, sides.before, sides.after);
    let name = |&inst| match sides.after.defs(inst).first() {
        Some(&result) => sides.after.var_name(result),
        None => sides.after.opcode(inst).unwrap_or_default(),
    };
    match lines.len() {
        0 => {}
        1..=MOST_NAMES => parts.push(format!(
            "the source line of {}",
            Vec::from_iter(lines.iter().map(name)).join(", ")
        )),
        many => parts.push(format!("the source line of {many} instructions")),
    }
    let text = Text::new(Tone::Warning, "lost: ").and(Tone::Plain, parts.join("; "));
    if parts.is_empty() { None } else { Some(text) }.into_iter()
}

/// The moves between `step` and the last step before it that has any moves after it.
fn since_last_step<'a>(timeline: &'a Timeline, step: &Step) -> &'a [Move] {
    let earlier = timeline.steps.partition_point(|it| it.moves_before < step.moves_before);
    &timeline.moves
        [timeline.steps[..earlier].last().map_or(0, |it| it.moves_before)..step.moves_before]
}

/// The moves of the visit that led to `step`, without those about the item of an earlier step.
fn grounds<'a>(timeline: &'a Timeline, step: &Step) -> &'a [Move] {
    let visit = timeline.current_visit(&timeline.runs[step.run], step.moves_before);
    let since = &visit[visit.len().saturating_sub(since_last_step(timeline, step).len())..];
    let has_turned_away =
        step.operand.is_some() || since.iter().any(|it| matches!(it.kind, MoveKind::Pop(_)));
    if has_turned_away { since } else { visit }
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
        None if it.kind == MoveKind::Failed => text.and(Tone::Plain, negate(&it.text)),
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
