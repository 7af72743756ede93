//! Asking a solver for a whole input: the arguments, the memory that they lead to and what calls give.
//!
//! Loops are unrolled a few times, no input is undef or poison, and objects are small and lie at fixed
//! places. That makes the questions easy and the answers fit to be replayed. It also leaves out most
//! inputs, so nothing here ever gives a proof.

use super::choice::Role;
use super::decide::{Asker, Found, Model, assemble, replace};
use super::encoder::Encoder;
use super::identity::Class;
use super::pointer::Pointer;
use super::refinement::Violation;
use super::shared::{MemoryModel, Shared};
use super::term::{Term, Terms};
use super::value::Lane;
use super::{Counterexample, Encoded, Suggestion};
use crate::body::{BlockId, InstId};
use crate::check::Pair;
use crate::check::claim::flow::has_cycle;
use crate::ir::{Const, Inst, Type};

/// What an input is wanted for.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// The after side does something that the before side does not.
    Difference,
    /// The before side gets to one of these blocks, from the given block if there is one.
    Reach(&'a [(Option<BlockId>, BlockId)]),
}

/// What one run of a load or a call of the before side gives.
pub struct Outcome<'t> {
    id: InstId,
    ty: Type,
    reached: Term<'t>,
    lanes: Vec<Lane<'t>>,
}

impl<'t> Encoder<'_, '_, 't> {
    pub fn note_result(&mut self, inst: &Inst, lanes: &[Lane<'t>]) {
        if self.shared.model == MemoryModel::Concrete
            && self.role == Role::Before
            && inst.has_result()
        {
            let (id, reached) = (self.current, self.reached);
            self.shared.outcomes.push(Outcome { id, ty: inst.ty, reached, lanes: lanes.to_vec() });
        }
    }
}

/// Unrolls further for as long as the solver shows that there is no such input.
pub fn find(pair: Pair, aim: Aim, asker: Asker) -> Option<Counterexample> {
    let loops = has_cycle(pair.before.function) || has_cycle(pair.after.function);
    for &iterations in asker.budget.unrollings {
        let terms = Terms::default();
        let mut shared = Shared::new(pair, &terms, MemoryModel::Concrete, asker.budget);
        shared.iterations = iterations;
        let formula = question(&mut shared, aim).ok()?;
        let mut shown = Vec::from_iter(shared.params.iter().flatten().map(|it| it.lane.bits));
        for outcome in &shared.outcomes {
            shown.extend(outcome.lanes.iter().map(|it| it.bits).chain([outcome.reached]));
        }
        let preferred = formula & terms.all(shared.preferences.iter().copied());
        let mut model = asker.ask(preferred, &[], &shown).ok()?;
        if model.is_none() && preferred != formula && matches!(aim, Aim::Difference) {
            model = asker.ask(formula, &[], &shown).ok()?;
        }
        match model {
            Some(model) => return Some(input_in(&shared, &model)),
            None if loops => {}
            None => break,
        }
    }
    None
}

fn question<'t>(shared: &mut Shared<'_, 't>, aim: Aim) -> Encoded<Term<'t>> {
    let Aim::Reach(goals) = aim else {
        let violation = Violation::of(shared)?;
        return Ok(replace(violation.formula, &shared.choices.imitate(&violation.places)));
    };
    let run = shared.run(Role::Before)?;
    let is_goal = |from, to| goals.contains(&(None, to)) || goals.contains(&(Some(from), to));
    let arrivals = run.edges.iter().filter(|it| is_goal(it.0, it.1)).map(|it| it.2);
    let facts = shared.terms.all(shared.facts.iter().copied());
    Ok(shared.terms.any(arrivals) & !run.ub & facts)
}

fn input_in<'t>(shared: &Shared<'_, 't>, model: &Model<'t>) -> Counterexample {
    let value = |term: Term<'t>| term.constant().or_else(|| model.get(&term).cloned());
    let suggestion = |ty: Type, bits: Vec<Term<'t>>| {
        if !ty.is_pointer() {
            let mut lanes =
                bits.into_iter().map(|it| value(it).map_or(Found::Anything, Found::Bits));
            return assemble(shared.pair.before.module, ty, &mut lanes).map(Suggestion::Plain);
        }
        let pointer = Pointer::from(shared.terms.int(value(bits[0])?));
        let number = |term: Term| term.constant()?.to_u64();
        let (start, size) = pointer.bounds();
        if pointer.address.is_false() {
            return Some(Suggestion::Plain(Const::zero(ty)));
        } else if !pointer.is(Class::LASTING).is_false() && pointer.parameter().is_false() {
            // A global or a slot is no input.
            return None;
        }
        let (object, offset) = (number(pointer.serial())?, number(pointer.address - start)?);
        Some(Suggestion::Pointer { ty, object, size: number(size)?, offset })
    };
    let params = shared.pair.before.function.header().params.iter().zip(&shared.params);
    let args = params
        .map(|(it, inputs)| suggestion(it.ty, inputs.iter().map(|it| it.lane.bits).collect()));
    let run = shared.outcomes.iter().filter(|it| value(it.reached).is_some_and(|it| it.is_one()));
    let results =
        run.map(|it| (it.id, suggestion(it.ty, it.lanes.iter().map(|it| it.bits).collect())));
    Counterexample { args: args.collect(), results: results.collect(), is_exact: false }
}
