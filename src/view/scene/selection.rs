//! The row and the value that are selected, and what follows from them.

use std::sync::Arc;

use super::Scene;
use crate::analysis::Cfg;
use crate::body::{BlockId, Code, InstId};
use crate::view::graph::Graph;
use crate::view::listing::{Notation, Row, Style, Subject, source};
use crate::view::outline::Filter;
use crate::view::values::{Occurrence, occurrences_in};
use crate::walk::{self, Direction, Event, Function};

impl Scene {
    pub fn selected(&self) -> usize {
        self.selected
    }

    pub fn selected_row(&self) -> Row {
        self.listing.rows[self.selected]
    }

    /// The first line of the selection, as it is written.
    pub fn selected_text(&self) -> String {
        let text = source(self.selected_code(), self.selected_row().subject, Notation::Ir);
        text.lines().next().unwrap_or_default().trim().to_owned()
    }

    /// The block of the selection. The entry stands in for the header and for an erased block.
    pub fn selected_block(&self) -> Option<BlockId> {
        let block = self.selected_row().block.filter(|&block| self.code().has_block(block));
        block.or(self.shape.cfg.entry())
    }

    /// The code that holds the selection, which for an erased row is that before the step.
    pub fn selected_code(&self) -> &dyn Code {
        self.sides().of(self.selected_row())
    }

    /// The function that holds the selection, for questions that only one IR can answer.
    pub fn selected_function(&self) -> &Function {
        match &self.before {
            Some(before) if self.selected_row().status.is_gone() => before,
            _ => self.cursor.function(),
        }
    }

    pub fn graph(&self) -> Option<&Arc<Graph>> {
        Some(self.shape.graph(self.code(), self.selected_block()?))
    }

    pub fn values(&self) -> Vec<Occurrence> {
        occurrences_in(self.selected_code(), self.selected_row().subject)
    }

    pub fn value(&self) -> Option<Occurrence> {
        self.values().get(self.value).copied()
    }

    /// The definitions and uses of the selected value.
    pub fn web(&self) -> &[Occurrence] {
        let web =
            || self.value().map(|it| self.web_of(self.selected_row(), it)).unwrap_or_default();
        self.web.get_or_init(web)
    }

    /// The definitions and uses of a value that `row` writes or reads.
    pub fn web_of(&self, row: Row, value: Occurrence) -> Vec<Occurrence> {
        let code = self.sides().of(row);
        match row.status.is_gone() {
            true => value.web(code, &Cfg::of(code)),
            false => value.web(code, &self.shape.cfg),
        }
    }

    /// The instruction of `row`, and how many steps its side of the listing has had.
    pub fn inst_of(&self, row: Row) -> Option<(InstId, usize)> {
        Some((
            row.subject.inst()?,
            self.cursor.position().steps - usize::from(row.status.is_gone()),
        ))
    }

    /// What each step does to the selected instruction.
    pub fn origin(&self) -> &[Event] {
        self.origin.get_or_init(|| {
            let Some((inst, steps)) = self.inst_of(self.selected_row()) else { return Vec::new() };
            walk::origin(self.cursor.timeline(), self.selected_function(), steps, inst)
        })
    }

    /// A filter for the steps that concern the selected value, or else the selected instruction.
    pub fn filter_of_selection(&self) -> Option<Filter> {
        let ((own, steps), code) = (self.inst_of(self.selected_row())?, self.selected_code());
        let (var, defined) = (self.value().map(|it| it.var), self.web().first());
        let inst = match defined.map(|it| it.subject) {
            Some(Subject::Inst(inst)) if self.value > 0 => inst,
            _ => own,
        };
        let name = var.filter(|it| code.defs(inst).contains(it)).map(|it| code.var_name(it));
        let steps = walk::lineage(self.cursor.timeline(), self.selected_function(), steps, inst);
        Some(Filter::Value(name.unwrap_or_else(|| "one line".into()), steps))
    }

    /// Selects the next of the row's result and operands, wrapping round.
    pub fn turn_value(&mut self, direction: Direction) {
        self.value = direction.around(self.value, self.values().len()).next().unwrap_or(0);
        self.web.take();
    }

    /// The nearest row that mentions `needle`.
    pub fn search(&self, needle: &str, style: Style, direction: Direction) -> Option<usize> {
        let (sides, rows) = (self.sides(), &self.listing.rows);
        let mut order = direction.around(self.selected, rows.len());
        order.find(|&row| sides.mentions(rows[row], needle, style))
    }

    /// Selects the nearest row that the step changed. Returns whether there is one.
    pub fn turn_change(&mut self, direction: Direction) -> bool {
        let mut order = direction.around(self.selected, self.listing.rows.len());
        let found = order.find(|&row| self.listing.is_changed(row));
        found.map(|row| self.select(row)).is_some()
    }

    pub(super) fn select(&mut self, row: usize) {
        self.selected = row.min(self.listing.rows.len() - 1);
        if self.folds.get().is_some_and(|it| !it.shows(self.selected)) {
            self.opened.push(self.selected);
            self.folds.take();
        }
        self.value = 0;
        self.web.take();
        self.origin.take();
        if let Some(block) = self.selected_block() {
            self.shape.turn_to(block);
        }
    }
}
