//! The listing of a step, and the runs on its witness.

use rustc_hash::FxHashMap;

use super::key;
use super::pool::{EMPTY, Id, Pool};
use super::source::SourceLines;
use crate::engine::{Walk, session};
use crate::view::listing::{Notation, Row, Status, Subject};
use crate::view::values::occurrences_in;
use crate::view::{Scene, Text, Tone};

/// Writes listings, with work in proportion to what has changed since the last.
#[derive(Default)]
pub struct Rows {
    /// Each row that no step has touched since it was written.
    unchanged: FxHashMap<Subject, Id>,
    pub source_lines: SourceLines,
}

impl Rows {
    pub fn forget(&mut self) {
        self.unchanged.clear();
    }

    pub fn listing(&mut self, pool: &mut Pool, walk: &Walk, scene: &Scene) -> Id {
        // A block or a parameter may be renamed with no edit to the lines that mention it.
        let change = scene.shown_step().map(|it| &it.change);
        if change.is_some_and(|it| it.replaces_header() || !it.blocks().is_empty()) {
            self.forget();
        }
        for inst in change.iter().flat_map(|it| it.insts()) {
            self.unchanged.remove(&Subject::Inst(inst));
        }
        let has_margins = scene.runs().is_some() || scene.brackets().width() > 0;
        pool.list_of(scene.listing().rows.iter().enumerate(), |pool, (index, row)| {
            if has_margins || row.status != Status::Same {
                self.unchanged.remove(&row.subject);
                return self.row(pool, walk, scene, index);
            }
            let known = self.unchanged.get(&row.subject).copied();
            let id = known.unwrap_or_else(|| self.row(pool, walk, scene, index));
            self.unchanged.insert(row.subject, id);
            id
        })
    }

    /// Its key, block, status, lines and values, its place in the source, and what it gave on the witness.
    fn row(&mut self, pool: &mut Pool, walk: &Walk, scene: &Scene, index: usize) -> Id {
        let (row, sides) = (scene.listing().rows[index], scene.sides());
        let Row { subject, block, status } = row;
        let (code, block) = (sides.of(row), block.map_or(0, |it| key(Subject::Label(it))));
        let style = scene.style(walk.module(), Notation::Ir, walk.is_compiler_output());
        let is_debug = subject.inst().is_some_and(|it| code.is_debug(it));
        if style.is_quiet && is_debug && status == Status::Same {
            // The script shows no row that has no lines.
            let status = sign(pool, status);
            return pool.list(&[key(subject), block, status, EMPTY, EMPTY, EMPTY, EMPTY]);
        }
        let lines = sides.lines(row, style).into_iter().enumerate();
        let lines = pool.list_of(lines, |pool, (number, (status, text))| {
            let text = scene.brackets().beside(index, number == 0).then(text);
            let words = [vec![sign(pool, status)], pool.words(&text)].concat();
            pool.list(&words)
        });
        let values = pool.list_of(occurrences_in(code, subject), |pool, it| {
            pool.word(&format!("{:?}", it.access), &code.var_name(it.var))
        });
        let location = scene.inst_of(row).and_then(|(inst, steps)| {
            session::locate(walk, scene.cursor().timeline(), steps, code, inst)
        });
        let place = location.map_or(EMPTY, |it| pool.list(&self.source_lines.add(it)));
        let ran = scene.runs().zip(subject.inst()).and_then(|(runs, it)| runs.beside(it, status));
        let (status, ran) = (sign(pool, status), pool.text(&ran.unwrap_or_default()));
        pool.list(&[key(subject), block, status, lines, values, place, ran])
    }
}

/// A word whose style is the status.
fn sign(pool: &mut Pool, status: Status) -> Id {
    pool.word(&format!("{status:?}"), status.sign().as_str())
}

/// The inputs, the index of the row that differs first, and the rows: the key of a line, its text,
/// and what it gave before and after.
pub fn witness(pool: &mut Pool, scene: &Scene) -> Id {
    let Some(runs) = scene.runs() else { return EMPTY };
    let mut rows = Vec::new();
    let mut add = |subject, label: Text, values: [&str; 2], differs| {
        let values = values.map(|it| pool.word(if differs { "Bad" } else { "" }, it));
        let label = pool.text(&label);
        rows.push(pool.list(&[key(subject), label, values[0], values[1]]));
    };
    for moment in &runs.moments {
        let Some(inst) = moment.inst() else { continue };
        let code = if moment.after.is_some() { scene.sides().after } else { scene.sides().before };
        let values =
            [&moment.before, &moment.after].map(|ran| ran.as_ref().map_or("·", |it| &it.1));
        let label = Text::code_in_brief(code, &code.inst_text(inst));
        add(Subject::Inst(inst), label, values, moment.differs());
    }
    for (name, [before, after]) in [("result", &runs.outcomes), ("output", &runs.outputs)] {
        if !before.is_empty() || !after.is_empty() {
            add(Subject::Header, Text::new(Tone::Title, name), [before, after], before != after);
        }
    }
    if let Some([before, after]) = runs.executed.map(|counts| counts.map(|it| it.to_string())) {
        add(Subject::Header, Text::new(Tone::Title, "executed"), [&before, &after], false);
    }
    let first = runs.first_difference.unwrap_or(runs.moments.len());
    let parts = [pool.text(&Text::new(Tone::Plain, &runs.inputs)), first as u32, pool.list(&rows)];
    pool.list(&parts)
}
