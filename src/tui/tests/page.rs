//! The exported page, held to what the terminal shows.

#[path = "../../../tests/commands/chromium.rs"]
mod chromium;

use chromium::{Visit, browse};
use serde_json::{Value, json};

use super::SMALL;
use super::driver::Driver;
use crate::engine::commands::record_sessions;
use crate::engine::{LESSONS, Watch};
use crate::export::{self, Kind};
use crate::tui::key::Key;
use crate::tui::lesson::with_keys;
use crate::tui::session::Session;
use crate::view::listing::Notation;
use crate::view::{Scene, Tone, verdicts, why};
use crate::walk::{Position, Step};

/// What both users press at each note, for a look at the moves and steps around it.
const DETOUR: &str = "isSn";

/// The page that `export` writes, with the verdicts that the terminal has already found.
fn visit(session: &Session, script: String) -> Visit {
    let walk = session.walk();
    let mut sessions = record_sessions(walk, &Watch::default()).unwrap();
    sessions.retain(|it| Some(it.0) == session.function());
    sessions[0].1.verdicts = session.scene().unwrap().function_session().verdicts;
    let options = crate::tui::page_options();
    let page = export::render(Kind::Page, walk, sessions, walk.first(), &options).unwrap();
    Visit { page: String::from_utf8(page).unwrap(), link: String::new(), script }
}

/// The parts of the page's `screen()` that the terminal has to agree on.
fn shown(scene: &Scene) -> Value {
    let (here, sides) = (scene.cursor().position(), scene.sides());
    let is_thinking = scene.shown_step().is_none() && here != Position::default();
    let moves = if is_thinking { format!("move {} ", here.moves) } else { String::new() };
    let rows = || scene.listing().rows.iter().enumerate();
    let code = rows().flat_map(|(index, &row)| {
        let lines = sides.lines(row, Notation::Ir).into_iter().enumerate();
        lines.map(move |(number, (status, text))| {
            let bracket = scene.brackets().beside(index, number == 0);
            status.sign().and(Tone::Plain, ' ').then(bracket).then(text).as_str().to_owned()
        })
    });
    let facts = rows().filter_map(|(_, row)| match scene.runs() {
        Some(runs) => runs.beside(row.subject.inst()?, row.status),
        None => scene.fact(row.subject),
    });
    let is_analysis = scene.shown_step().is_some_and(Step::is_analysis);
    let judgement = if is_analysis { None } else { scene.judgement() };
    json!({
        "position": format!("{moves}step {}", here.steps),
        "code": Vec::from_iter(code),
        "facts": Vec::from_iter(facts.map(|it| format!("▸ {}", it.as_str()))),
        "why": why::rows(scene).first().map(|it| it.text(sides.before).as_str().to_owned()),
        "verdict": judgement.map(|it| verdicts::headline(&it.verdict).as_str().to_owned()),
    })
}

const SHOWN: &str = r#"const shown = () => {
  const { position, code, facts, why, verdict } = screen();
  const isJudged = verdict && !verdict.includes(" step ");
  return { position: position.replace(/\/\S+ ?/g, ""), code, facts, why: why[0] ?? null, verdict: isJudged ? verdict : null };
};"#;

#[test]
#[ignore = "needs chromium"]
fn every_lessons_page_plays_to_its_end_as_the_terminal_does() {
    let (mut visits, mut expected) = (Vec::new(), Vec::new());
    for sample in LESSONS {
        let mut driver = Driver::checking(Some(sample.open().unwrap()), SMALL);
        let walk = driver.app.session.as_ref().unwrap().walk().clone();
        let (notes, mut seen) = (&walk.lesson().unwrap().notes, Vec::new());
        driver.app.show_note(0).unwrap();
        for note in notes {
            let text = with_keys(Tone::Plain, &note.text);
            seen.push(json!([text.as_str(), shown(driver.app.scene().unwrap())]));
            driver.hit(Key::Char(' '));
        }
        for index in 0..notes.len() {
            driver.app.show_note(index).unwrap();
            for key in DETOUR.chars() {
                driver.hit(Key::Char(key));
                seen.push(shown(driver.app.scene().unwrap()));
            }
        }
        let script = format!(
            "{SHOWN} const seen = [];
            for (let note = 0; note < {0}; note++) {{ seen.push([screen().note, shown()]); type(' '); }}
            if (texts('#message')[0] !== 'the lesson ends here') return [];
            for (let note = 1; note <= {0}; note++) {{
              perform(() => followLink(`#note=${{note}}`));
              for (const key of '{DETOUR}') {{ type(key); seen.push(shown()); }}
            }}
            return seen;",
            notes.len()
        );
        visits.push(visit(driver.app.session.as_ref().unwrap(), script));
        expected.push(seen);
    }
    for ((sample, page), terminal) in LESSONS.iter().zip(browse(&visits)).zip(expected) {
        for (index, terminal) in terminal.iter().enumerate() {
            assert_eq!(page[index], *terminal, "{}, screen {index}", sample.name);
        }
    }
}
