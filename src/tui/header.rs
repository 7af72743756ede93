//! The top line: what is open, how far the walk has got, and the verdict.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::chrome::most_important;
use super::commands::{Action, key_of};
use super::theme::Role;
use super::walker::Walker;
use crate::view::{Scene, Text, Tone, function_title, verdicts};
use crate::walk::Position;

pub fn draw_header(canvas: &mut Canvas, line: Rect, walker: Option<&Walker>) {
    canvas.tint(line, Role::Header);
    let product = Text::new(Tone::Accent, " passwalk");
    let Some(walker) = walker else {
        return canvas.text(line, &product.and(Tone::Plain, "  a debugger for compiler passes"));
    };
    let rest = canvas.text_right(line, &progress(walker));
    let field = |tone, words: &str| Text::new(tone, format!("  {words}"));
    let (walk, cursor) = (walker.walk(), walker.scene().map(|scene| scene.cursor()));
    let function = walker.scene().map(|scene| function_title(&scene.code().name()));
    let run = cursor.and_then(|cursor| cursor.timeline().run_at(cursor.position()));
    let pass = run.map_or_else(|| walk.pipeline(), |run| run.pass.to_string());
    let file = walk.program().short_name();
    // Each with its rank, for a line that is too short for all.
    let fields = [
        (2, product),
        (1, field(Tone::Plain, file).clipped(32)),
        (4, field(Tone::Title, &function.unwrap_or_default()).clipped(usize::from(rest.width) / 2)),
        (0, field(Tone::Plain, &walk.origin())),
        (3, field(Tone::Plain, &pass)),
    ];
    canvas.text(rest, &most_important(fields.into(), rest.width.into()));
}

fn progress(walker: &Walker) -> Text {
    let Some(scene) = walker.scene() else { return Text::default() };
    let (cursor, mut text) = (scene.cursor(), Text::default());
    let (timeline, here) = (cursor.timeline(), cursor.position());
    if let Some(job) = &walker.awaited {
        text = text.and(
            Tone::Warning,
            match job.runs {
                _ if job.is_writing => "  writing…".into(),
                0 => "  recording…".into(),
                runs => format!("  pass {runs}; {} stops", key_of(Action::Cancel)),
            },
        );
    }
    if let branches @ 2.. = cursor.history().branches().len() {
        let branch = cursor.branch().number();
        text = text.and(Tone::Warning, format!("  branch {branch}/{branches}"));
    }
    if !cursor.is_on_step() && here != Position::default() {
        text = text.and(Tone::Plain, format!("  move {}/{}", here.moves, timeline.moves.len()));
    }
    if let Some(number) = timeline.inside {
        text = text.and(Tone::Warning, format!("  visits of {number}"));
    }
    let total = if scene.is_recorded() { timeline.steps.len().to_string() } else { "?".into() };
    text = text.and(Tone::Title, format!("  step {}/{total} ", here.steps));
    match verdict(scene) {
        Some(verdict) => text.and(Tone::Plain, ' ').then(verdict).and(Tone::Plain, ' '),
        None => text,
    }
}

/// On the step that is shown. Anywhere else, a bad step is worth telling of.
fn verdict(scene: &Scene) -> Option<Text> {
    if scene.shown_step().is_none() {
        let (number, verdict) = scene.first_bad()?;
        return Some(verdicts::of_numbered_step(number, verdict));
    }
    let headline = scene.judgement().map(|it| verdicts::headline(&it.verdict));
    Some(headline.unwrap_or_else(|| Text::new(Tone::Dim, "checking…")))
}
