//! Tying the notes of a lesson to the steps and moves of its walk.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{Breakpoint, Halt};
use crate::engine::commands::describe;
use crate::engine::input::lesson::{File, Script, Stretch, WrittenNote, own};
use crate::engine::{FunctionId, Lesson, Note, Question, Walk, Watch};
use crate::walk::{Cursor, Direction, History, Position, Stride};

/// Finds the place of each note of a lesson, going on from that of the note before.
pub fn resolve(script: &Arc<Script>, walk: &Walk) -> Result<Lesson> {
    let File { title, function, note, homework, .. } = &script.file;
    let named = function.as_ref().map(|it| {
        walk.functions().find(it.get_ref()).map_err(|error| script.fault(it.span(), &error))
    });
    let first = || walk.selected().first().copied().context("the sample defines no function");
    let function = named
        .unwrap_or_else(|| first().map_err(|it| script.fault(script.file.sample.span(), &it)))?;
    let trunk = super::open(walk, function, &Watch::default()).0.trunk().clone();
    let input = walk.functions().start_of(function, &trunk);
    let mut cursor = Cursor::new(input, History::new(trunk));
    let mut questions = 0;
    let notes = note.iter().map(|note| {
        let WrittenNote { at, text, pane, .. } = note.get_ref();
        if let Some(at) = at {
            advance(walk, &mut cursor, at.get_ref().trim())
                .map_err(|it| script.fault(at.span(), &it))?;
        }
        let question = question(script, walk, function, &cursor, note.get_ref(), questions + 1)?;
        questions += usize::from(question.is_some());
        let (position, timeline) = (cursor.position(), cursor.timeline());
        let is_thought = position > timeline.at_step(position.steps);
        Ok(Note {
            position,
            step: timeline.steps.len().min(position.steps + usize::from(is_thought)),
            text: Vec::from_iter(text.get_ref().split_whitespace()).join(" "),
            pane: own(pane),
            question,
        })
    });
    let notes: Vec<Note> = notes.collect::<Result<_>>()?;
    ensure!(
        !notes.is_empty(),
        script.fault(title.span(), &anyhow::anyhow!("a lesson needs a note"))
    );
    let (title, is_homework) = (title.get_ref().clone(), *homework);
    Ok(Lesson { title, function, notes, is_homework, script: script.clone() })
}

/// What `note` asks of a student who stands `here`.
fn question(
    script: &Script,
    walk: &Walk,
    function: FunctionId,
    here: &Cursor,
    note: &WrittenNote,
    number: usize,
) -> Result<Option<Question>> {
    let mut until = None;
    if let Some(place) = &note.until {
        let fault = |error| script.fault(place.span(), &error);
        ensure!(note.ask.is_some(), fault(anyhow::anyhow!("`until` needs an `ask`")));
        advance(walk, until.insert(here.clone()), place.get_ref().trim()).map_err(fault)?;
    }
    let Some(ask) = &note.ask else { return Ok(None) };
    let candidates = &|| super::candidates(walk, function, here.timeline(), here.position().steps);
    let question = Stretch { here, until, candidates }.question(number, ask.get_ref());
    question.map(Some).map_err(|it| script.fault(ask.span(), &it))
}

/// Takes the cursor to the next place that `at` describes.
fn advance(walk: &Walk, cursor: &mut Cursor, at: &str) -> Result<()> {
    let (from, steps) = (cursor.position(), cursor.timeline().steps.len());
    let none = || {
        format!(
            "nothing after step {} is `{at}`; `passwalk trace --moves` lists what happens",
            from.steps
        )
    };
    match at.split_once(' ').unwrap_or((at, "")) {
        ("end", "") => cursor.go_to(Position { steps, moves: cursor.timeline().moves.len() }),
        ("step", number) => {
            let number = number.parse().ok().context("`step` needs a number after it")?;
            let is_ahead = number <= steps && cursor.timeline().at_step(number) >= from;
            ensure!(is_ahead, none());
            cursor.go_to_step(number);
        }
        ("move", words) if !words.is_empty() => loop {
            let before = cursor.position().moves;
            ensure!(cursor.go(Stride::Move, Direction::Forward), none());
            let moves = &cursor.timeline().moves[before..cursor.position().moves];
            let mut told = moves.iter().map(|it| describe(cursor.function().code(), it).words());
            if told.any(|it| it.contains(words)) {
                break;
            }
        },
        _ => {
            let breakpoint: Breakpoint =
                at.parse().context("give `step N`, `move TEXT`, `end` or a breakpoint")?;
            match super::next_halt(walk, cursor, Direction::Forward, &[&breakpoint], |_| None) {
                Halt::Hit(position, _) => cursor.go_to(position),
                Halt::Undecided => {
                    bail!("a verdict depends on the solver at hand, so name the step's rule")
                }
                Halt::Nowhere => bail!(none()),
            }
        }
    }
    Ok(())
}
