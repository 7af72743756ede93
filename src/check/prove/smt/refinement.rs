//! The formula that holds where the after side does not refine the before side.

use super::Encoded;
use super::choice::Role;
use super::encoder::Shared;
use super::pointer::Pointer;
use super::term::Term;
use super::value::{Symbolic, lane_types, terms_of};
use crate::check::Pair;
use crate::ir::{AttrWord, Type};

pub struct Violation<'t> {
    /// To refute the step, this has to hold whatever the before side chooses.
    pub formula: Term<'t>,
    /// The terms of each value that both sides show, and last the formula itself.
    pub places: Vec<Vec<Term<'t>>>,
    /// The after side's picks that are still open in those values.
    pub open_picks: Vec<Term<'t>>,
}

impl<'t> Violation<'t> {
    pub fn of(shared: &mut Shared<'_, 't>) -> Encoded<Self> {
        check_comparable(shared.pair)?;
        let (before, after) = (shared.run(Role::Before)?, shared.run(Role::After)?);
        before.contract.admits(&after.contract)?;
        let mut this = Violation { formula: after.ub, places: Vec::new(), open_picks: Vec::new() };
        for event in &shared.events.list {
            let (old, Some(new)) = (&event.before, &event.after) else {
                this.add(event.before.reached & shared.terms.bool(!event.is_removable));
                continue;
            };
            this.add(match event.is_removable {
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
        let facts = shared.terms.all(shared.facts.iter().copied());
        this.formula = this.formula.unless(before.ub) & facts;
        this.places.push(vec![this.formula]);
        Ok(this)
    }

    fn add(&mut self, case: Term<'t>) {
        self.formula = self.formula | case;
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

fn check_comparable(Pair { before, after }: Pair) -> Encoded<()> {
    if !before.function.header().ty.agrees_with(after.function.header().ty) {
        return Err("the function's type has changed".into());
    }
    let (old, new) = (before.module, after.module);
    let keeps = |(name, body)| new.types.get(name).is_none_or(|other| other == body);
    if !std::ptr::eq(old, new) && (old.layout != new.layout || !old.types.iter().all(keeps)) {
        return Err("the two modules lay out their types differently".into());
    }
    Ok(())
}
