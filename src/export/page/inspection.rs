//! What the debugger works out about a line when the user selects it, or guesses at it.

use super::key;
use super::pool::{EMPTY, Id, Pool};
use crate::body::Var;
use crate::engine::{Walk, session};
use crate::view::listing::{Row, Status};
use crate::view::prediction::{Guess, Prediction};
use crate::view::values::{Access, occurrences_in};
use crate::view::{Scene, Text, Tone, bales, bits};
use crate::walk::{Function, Step};

const GUESSES: [Guess; 3] = [Guess::Next, Guess::Possible, Guess::Wrong];

/// The outcomes of guesses at the step: the headline for each of [`GUESSES`], the index of the
/// usual outcome, and for the other lines a key, an outcome and a remark.
pub fn prediction(pool: &mut Pool, scene: &Scene, candidates: &[Step], has_remarks: bool) -> Id {
    let Some(prediction) = Prediction::new(scene, candidates) else { return EMPTY };
    let headlines = pool.texts(GUESSES.map(|it| prediction.headline(it)));
    let index = |guess| GUESSES.iter().take_while(|&&it| it != guess).count() as u32;
    let usual = if prediction.is_whole() { Guess::Next } else { Guess::Wrong };
    let is_listed = |row: &&Row| {
        let was_there = !matches!(row.status, Status::Added | Status::MovedHere);
        was_there && (has_remarks || prediction.mark(row.subject) != usual)
    };
    let lines = pool.list_of(scene.listing().rows.iter().filter(is_listed), |pool, &row| {
        let remark = pool.text(&Text::new(Tone::Plain, prediction.remark(row)));
        pool.list(&[key(row.subject), index(prediction.mark(row.subject)), remark])
    });
    pool.list(&[headlines, index(usual), lines])
}

/// For each row of the listing, its bale, and for each of its values, its bits and its web.
pub fn of_rows(pool: &mut Pool, walk: &Walk, scene: &Scene) -> Id {
    let before = scene.cursor().function_before_step();
    pool.list_of(&scene.listing().rows, |pool, &row| {
        let function = if row.status.is_gone() { &before } else { scene.cursor().function() };
        let (code, inst) = (function.code(), row.subject.inst());
        let bale = match (function, inst) {
            (Function::Ir(body), Some(inst)) => bales::rows(walk.source().context(), body, inst),
            _ => Vec::new(),
        };
        let values = pool.list_of(occurrences_in(code, row.subject), |pool, value| {
            let facts = session::bit_facts(walk, function, value.var, inst);
            let bits = pool.texts(facts.iter().flat_map(bits::rows));
            // The script finds the web of an SSA value by its name.
            let web = match value.var {
                Var::Result(_) | Var::Param(_) => Vec::new(),
                Var::Virtual(_) | Var::Physical(_) => scene.web_of(row, value),
            };
            let web = pool.list_of(web, |pool, it| {
                pool.list(&[key(it.subject), u32::from(it.access == Access::Def)])
            });
            pool.list(&[bits, web])
        });
        let bale = pool.texts(bale.into_iter().map(|it| it.text));
        pool.list(&[bale, values])
    })
}
