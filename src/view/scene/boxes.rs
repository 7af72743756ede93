//! The graph whose boxes hold their code, and what the running pass knows of them.

use super::Scene;
use crate::body::BlockId;
use crate::view::graph::{Contents, Graph};
use crate::view::listing::{Style, Subject};
use crate::view::worklists::Row;
use crate::view::{Text, Tone, shape};
use crate::walk::Item;

/// Two boxes stand side by side on a screen of 120 columns.
const WIDEST_LINE: usize = 54;
const MOST_LINES: usize = 12;

impl Scene {
    pub fn graph_with_code(&self, style: Style) -> Option<Graph> {
        let contents = |block| {
            let known = self.known_of(block).into_iter().flat_map(|it| it.wrapped(WIDEST_LINE, 2));
            let body = known.chain(self.code_of(block, style)).collect();
            Contents { body, ..shape::contents(self.code(), block) }
        };
        Some(self.graph()?.refilled(&self.shape.cfg, self.shape.loops(), &contents))
    }

    /// The block's fact, or else its row of each of the pass's tables.
    fn known_of(&self, block: BlockId) -> Vec<Text> {
        if let Some(fact) = self.fact(Subject::Label(block)) {
            return vec![Text::new(Tone::Dim, "▸ ").then(fact)];
        }
        let moves = &self.cursor.timeline().moves;
        let rows = self
            .worklists()
            .map(|it| it.rows(self.code(), moves, self.current_visit(), usize::MAX));
        let (mut heads, mut known) = ("", Vec::new());
        for row in rows.unwrap_or_default() {
            match row {
                Row::Cells { item: None, written, .. } => heads = &moves[written].text,
                Row::Cells { item: Some(Item::Block(it)), written, is_new, .. } if it == block => {
                    let tone = if is_new { Tone::Changed } else { Tone::Accent };
                    let cells = |text| str::split(text, crate::walk::Table::CELL_BREAK);
                    // The first head is that of the column which names the block.
                    let named = cells(heads).skip(1).zip(cells(&moves[written].text));
                    known.extend(
                        named.map(|(head, cell)| Text::new(tone, format!("▸ {head} {cell}"))),
                    );
                }
                _ => {}
            }
        }
        known
    }

    /// A long block keeps its changed lines, and then its last.
    fn code_of(&self, block: BlockId, style: Style) -> Vec<Text> {
        let rows = self.listing.rows.iter().enumerate().filter(|(at, row)| {
            let is_noise = |it| {
                style.is_quiet
                    && self.sides().of(**row).is_debug(it)
                    && !self.listing.is_changed(*at)
            };
            row.block == Some(block) && row.subject.inst().is_some_and(|it| !is_noise(it))
        });
        let mut rows = Vec::from_iter(rows.map(|it| it.0));
        let (all, last) = (rows.len(), rows.last().copied());
        rows.sort_by_key(|&at| (Some(at) != last, !self.listing.is_changed(at)));
        rows.truncate(MOST_LINES);
        rows.sort_unstable();
        let mut lines = Vec::new();
        for &at in &rows {
            let row = self.listing.rows[at];
            if Some(at) == last && all > rows.len() {
                lines.push(Text::new(Tone::Dim, format!("  ⋯ {} more", all - rows.len())));
            }
            let fact = self
                .fact(row.subject)
                .map(|it| Text::new(Tone::Dim, " ▸ ").then(it).clipped(WIDEST_LINE / 2));
            let fact = fact.unwrap_or_default();
            for (status, text) in self.sides().lines(row, style).into_iter().take(2) {
                let code = status.sign().then(
                    text.slice(usize::from(text.as_str().starts_with(' '))..text.as_str().len()),
                );
                lines.push(code.clipped(WIDEST_LINE - fact.width()).then(fact.clone()));
            }
        }
        lines
    }
}
