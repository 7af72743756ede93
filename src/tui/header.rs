//! The top line: what is open, how far the walk has got, and the verdict.

use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::chrome::most_important;
use super::commands::{Action, key_of};
use super::session::Session;
use super::theme::Role;
use crate::body::function_title;
use crate::view::{Scene, Text, Tone, verdicts};
use crate::walk::Position;

pub fn draw_header(canvas: &mut Canvas, line: Rect, session: Option<&Session>, hides_future: bool) {
    canvas.tint(line, Role::Header);
    let product = Text::new(Tone::Accent, " passwalk");
    let Some(session) = session else {
        return canvas.text(line, &product.and(Tone::Plain, "  a debugger for compiler passes"));
    };
    let rest = canvas.text_right(line, &progress(session, hides_future));
    let field = |tone, words: &str| Text::new(tone, format!("  {words}"));
    let (walk, cursor) = (session.walk(), session.scene().map(|scene| scene.cursor()));
    let function = session.scene().map(|scene| function_title(&scene.code().name()));
    let run = cursor.and_then(|cursor| cursor.timeline().run_at(cursor.position()));
    let pass = run.map_or_else(|| walk.source().pipeline(), |run| run.pass.to_string());
    let file = walk.program().short_name();
    // Each with its rank, for a line that is too short for all.
    let fields = [
        (2, product),
        (1, field(Tone::Plain, file).clipped(32)),
        (4, field(Tone::Title, &function.unwrap_or_default()).clipped(usize::from(rest.width) / 2)),
        (0, field(Tone::Plain, &walk.source().origin())),
        (3, field(Tone::Plain, &pass)),
    ];
    canvas.text(rest, &most_important(fields.into(), rest.width.into()));
}

fn progress(session: &Session, hides_future: bool) -> Text {
    let Some(scene) = session.scene() else { return Text::default() };
    let (cursor, mut text) = (scene.cursor(), Text::default());
    let (timeline, here) = (cursor.timeline(), cursor.position());
    if let Some(job) = &session.awaited {
        text = text.and(
            Tone::Warning,
            match job.progress {
                _ if job.is_writing => "  writing…".into(),
                Some(it) if session.walk().runs_tools() => {
                    let percent = 100 * it.done / it.total.max(1);
                    format!("  {} {percent}%; {} stops", it.activity, key_of(Action::Cancel))
                }
                _ => "  recording…".into(),
            },
        );
    }
    if let branches @ 2.. = cursor.history().branches().len() {
        let branch = cursor.branch().number();
        text = text.and(Tone::Warning, format!("  branch {branch}/{branches}"));
    }
    if scene.declined_run().is_some() {
        text = text.and(Tone::Plain, "  no change");
    } else if !cursor.is_on_step() && here != Position::default() {
        let total = if hides_future { "?".into() } else { timeline.moves.len().to_string() };
        text = text.and(Tone::Plain, format!("  move {}/{total}", here.moves));
    }
    if let Some(number) = timeline.inside {
        text = text.and(Tone::Warning, format!("  visits of {number}"));
    }
    let total = match timeline.steps.len() {
        _ if hides_future => "?".into(),
        steps if scene.is_recorded() => steps.to_string(),
        0 => "?".into(),
        steps => format!("{steps}…"),
    };
    text = text.and(Tone::Title, format!("  step {}/{total} ", here.steps));
    match verdict(scene, hides_future) {
        Some(verdict) => text.and(Tone::Plain, ' ').then(verdict).and(Tone::Plain, ' '),
        None => text,
    }
}

/// The verdict on the step that is shown. Between steps, it names the first bad step instead.
fn verdict(scene: &Scene, hides_future: bool) -> Option<Text> {
    if scene.shown_step().is_none_or(|it| it.is_analysis()) {
        let (number, verdict) = scene.first_bad()?;
        let is_secret = hides_future && number > scene.cursor().position().steps;
        return if is_secret { None } else { Some(verdicts::of_numbered_step(number, verdict)) };
    }
    let headline = scene.judgement().map(|it| verdicts::headline(&it.verdict));
    Some(headline.unwrap_or_else(|| Text::new(Tone::Dim, "checking…")))
}
