//! The uses of values. Each use of an undef may see another of its members, and so picks again.

use super::{Encoder, merge};
use crate::check::prove::smt::Encoded;
use crate::check::prove::smt::choice::Role;
use crate::check::prove::smt::shared::MemoryModel;
use crate::check::prove::smt::term::substitute;
use crate::check::prove::smt::value::{Lane, Symbolic, terms_of};
use crate::ir::Value;

/// How many of a value's picks are tried, each by itself, for one that makes the value differ.
const MAX_CONTRARY_PICKS: usize = 16;

impl<'t> Encoder<'_, '_, 't> {
    /// One use of `value`.
    pub fn read(&mut self, value: Value) -> Encoded<Symbolic<'t>> {
        self.shared.check_size()?;
        if let Value::Const(constant) = value {
            let outer = std::mem::take(&mut self.picks);
            let lanes = self.constant(constant)?;
            return Ok(Symbolic { lanes, picks: std::mem::replace(&mut self.picks, outer) });
        }
        if let Some(latest) = self.latest_definition(value) {
            return Ok(self.pick_again(&latest));
        }
        let known = self.values.get(&value).ok_or("a value is used before it is defined")?.clone();
        Ok(if self.used.insert(value) { known } else { self.pick_again(&known) })
    }

    /// For an instruction that has been visited more than once, what it gave last on the path here.
    fn latest_definition(&self, value: Value) -> Option<Symbolic<'t>> {
        let all = self.definitions.get(&value).filter(|it| it.len() > 1)?;
        let first = all.iter().rposition(|it| self.has_passed(it.visit)).unwrap_or(0);
        Some(all[first + 1..].iter().fold(all[first].value.clone(), |mut so_far, it| {
            so_far.picks.extend(&it.value.picks);
            Symbolic {
                lanes: merge(it.reached, it.value.lanes.clone(), Some(so_far.lanes)),
                ..so_far
            }
        }))
    }

    /// One use of `value`, whose undef passes on to the current instruction's result.
    pub fn operand(&mut self, value: Value) -> Encoded<Vec<Lane<'t>>> {
        let value = self.read(value)?;
        Ok(self.absorb(value))
    }

    pub fn absorb(&mut self, value: Symbolic<'t>) -> Vec<Lane<'t>> {
        self.picks.extend(value.picks);
        value.lanes
    }

    pub fn pick_again(&mut self, value: &Symbolic<'t>) -> Symbolic<'t> {
        let mut picks = Vec::new();
        let terms = substitute(&terms_of(&value.lanes), &value.picks, |pick| {
            let again = self.shared.choices.repeat(pick);
            picks.push(again);
            again
        });
        let lanes = terms.chunks(2).map(|pair| Lane { bits: pair[0], poison: pair[1] }).collect();
        Symbolic { lanes, picks }
    }

    /// Poison is undefined behaviour here, and so is a value that two uses could see differently.
    pub fn require_defined(&mut self, value: &mut Symbolic<'t>) {
        if self.shared.model != MemoryModel::Events {
            return self.settle(value);
        }
        let again = self.pick_again(value);
        for (lane, other) in value.lanes.iter_mut().zip(again.lanes) {
            self.ub_if(lane.poison);
            self.ub_if(!lane.bits.equals(other.bits));
            *lane = Lane::defined(lane.bits);
        }
        value.picks.clear();
    }

    /// Requires `value` to be defined, and then spells it with no picks, so that both sides spell an
    /// address alike. A defined value is what it is with the usual member of each set.
    fn settle(&mut self, value: &mut Symbolic<'t>) {
        let (terms, picks) = (terms_of(&value.lanes), std::mem::take(&mut value.picks));
        let choices = &mut self.shared.choices;
        let usual = substitute(&terms, &picks, |pick| choices.usual(pick));
        let others = match self.role {
            Role::After => vec![terms],
            // One pick at a time, since the differences of two could cancel.
            Role::Before => Vec::from_iter(picks.iter().take(MAX_CONTRARY_PICKS).map(|&chosen| {
                substitute(&terms, &picks, |it| {
                    if it == chosen { choices.contrary(it) } else { choices.usual(it) }
                })
            })),
        };
        for other in others.iter().chain([&usual]) {
            for (lane, usual) in other.chunks(2).zip(usual.chunks(2)) {
                self.ub_if(lane[1] | !lane[0].equals(usual[0]));
            }
        }
        value.lanes = usual.chunks(2).map(|it| Lane::defined(it[0])).collect();
    }

    /// Spares later uses their picks, once every run has had to find `value` defined.
    pub fn learn(&mut self, value: Value, defined: &Symbolic<'t>) {
        if self.visit == 0 && value.var().is_some() {
            self.values.insert(value, defined.clone());
        }
    }
}
