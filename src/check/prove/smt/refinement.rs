//! The formula that holds where the after side does not refine the before side.

use rustc_hash::FxHashSet;

use super::Encoded;
use super::attributes::admit;
use super::choice::Role;
use super::memory::{Observation, Reach};
use super::pointer::Pointer;
use super::shared::{MemoryModel, Shared};
use super::term::{Term, parts};
use super::value::{Symbolic, lane_types, terms_of};
use crate::body::{Uses, Var};
use crate::check::Pair;
use crate::ir::{AttrWord, Op, Type};

/// A formula that is true just for the inputs on which a step may be wrong.
pub struct Violation<'t> {
    /// To refute the step, this has to hold whatever the before side chooses.
    pub formula: Term<'t>,
    /// Where memory has contents: when the after side makes an access that it may not.
    pub new_access: Term<'t>,
    /// The terms of each value that both sides show, and last the formula itself.
    pub places: Vec<Vec<Term<'t>>>,
    /// The after side's picks that are still open in those values.
    pub open_picks: Vec<Term<'t>>,
    /// See [`super::Counterexample::is_exact`].
    pub is_exact: bool,
}

impl<'t> Violation<'t> {
    pub fn of(shared: &mut Shared<'_, 't>) -> Encoded<Self> {
        let (before, after) = (shared.run(Role::Before)?, shared.run(Role::After)?);
        admit(&before.contract, &after.contract)?;
        let mut this = Violation {
            formula: after.ub,
            new_access: shared.terms.bool(false),
            places: Vec::new(),
            open_picks: Vec::new(),
            is_exact: false,
        };
        for event in &shared.events.list {
            let (old, Some(new)) = (&event.before, &event.after) else {
                this.add(event.before.reached & shared.terms.bool(!event.is_removable));
                continue;
            };
            this.add(match event.is_removable && !event.is_convergent {
                true => new.reached.unless(old.reached),
                false => new.reached ^ old.reached,
            });
            for ((ty, old), (_, shown)) in old.operands.iter().zip(&new.operands) {
                this.compare(shared, new.reached, *ty, old, shown)?;
            }
        }
        // With the same events and no undefined behaviour, one side returns if the other does.
        if let Some((old, new)) = before.result.zip(after.result) {
            let ty = shared.pair.before.function.header().result;
            this.compare(shared, after.returns, ty, &old, &new)?;
        }
        shared.observe(after.returns, [&before.memory, &after.memory], &Reach::Outside)?;
        shared.observations.iter().for_each(|it| this.compare_bytes(it));
        let facts = shared.terms.all(shared.facts.iter().copied());
        let excuse = before.ub | before.is_cut_short | after.is_cut_short;
        match shared.model {
            MemoryModel::Events => this.is_exact = is_exact(shared, this.formula),
            MemoryModel::Contents => {
                this.new_access = shared.has_new_access().unless(excuse) & facts
            }
            MemoryModel::Concrete => {}
        }
        this.formula = this.formula.unless(excuse) & facts;
        this.places.push(vec![this.formula, this.new_access]);
        Ok(this)
    }

    fn add(&mut self, case: Term<'t>) {
        self.formula = self.formula | case;
    }

    /// A byte that is no part of a pointer may become part of one.
    fn compare_bytes(&mut self, &Observation { when, before, after }: &Observation<'t>) {
        let keeps_object = before.object.equals(after.object) | before.object.is_zero();
        let agrees = before.lane.bits.equals(after.lane.bits) & keeps_object;
        self.add(when & (after.lane.poison | !agrees).unless(before.lane.poison));
        self.places.push(terms_of(&[before.lane, after.lane]));
    }

    fn compare(
        &mut self,
        shared: &Shared<'_, 't>,
        when: Term<'t>,
        ty: Type,
        old: &Symbolic<'t>,
        new: &Symbolic<'t>,
    ) -> Encoded<()> {
        let side = shared.pair.before;
        let null_is_valid =
            side.module.has(side.function.header().attrs, AttrWord::NullPointerIsValid);
        for ((old, new), ty) in old.lanes.iter().zip(&new.lanes).zip(lane_types(side.module, ty)?) {
            let mut agrees = old.bits.equals(new.bits);
            if ty.address_space() == Some(0) && !null_is_valid {
                // Whatever can be done with a pointer that has no object can be done with any.
                let (old, new) = (Pointer::from(old.bits), Pointer::from(new.bits));
                let keeps_object = old.object.equals(new.object) | old.object.is_zero();
                agrees = old.address.equals(new.address) & keeps_object;
            }
            self.add(when & (new.poison | !agrees).unless(old.poison));
            self.places.push(terms_of(&[*old, *new]));
        }
        self.open_picks.extend(&new.picks);
        Ok(())
    }
}

/// Whether the step seems to owe nothing to what events do, which the formula knows little of.
///
/// It does owe something if it drops an access or a call that is pure or whose meaning is known, if it
/// moves one to another block, or if it has no more use for the result of one. So it may if the result
/// of a known call, or a stack slot's address, has any part in the formula.
fn is_exact(shared: &Shared, formula: Term) -> bool {
    let Pair { before, after } = shared.pair;
    let (old_uses, new_uses) = (Uses::of(before.function), Uses::of(after.function));
    let terms: FxHashSet<usize> = parts([formula]).iter().map(|it| it.id).collect();
    shared
        .events
        .list
        .iter()
        .filter(|it| it.is_understood || it.is_removable && !it.is_convergent)
        .all(|event| {
            let Some(occurrence) = &event.after else { return false };
            let users = |uses: &Uses, id| uses.users(Var::Result(id)).len();
            let inputs = parts(event.results.iter().map(|it| it.lane.bits));
            let mut picks = inputs.iter().flat_map(|&it| shared.choices.picks_from(it).chain([it]));
            let is_new_case =
                before.function.block_of(event.id) != after.function.block_of(occurrence.id);
            let is_load = matches!(before.function[event.id].op, Op::Load(_));
            (!event.is_removable || !is_new_case)
                && (users(&old_uses, event.id) == 0 || users(&new_uses, occurrence.id) > 0)
                && (is_load
                    || !event.is_understood
                    || !picks.any(|it| it.constant().is_none() && terms.contains(&it.id)))
        })
}
