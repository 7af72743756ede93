//! The questions that settle a violation, cheapest first.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::choice::{Input, Role, Strategy};
use super::refinement::Violation;
use super::script::{Script, parse_literal};
use super::shared::Shared;
use super::term::{Term, substitute};
use super::value::members;
use super::{Answer, Counterexample, Suggestion, diagram, sample};
use crate::check::Side;
use crate::check::effort::Budget;
use crate::ir::{Const, Float, Int, Module, Type, TypeKind};
use crate::toolchain::{Cancel, Limits, NoAnswer, Reply, Solver};
use crate::walk::Reason;

/// A solver stops at its resource limit. One that has not in this time has hung.
const HANG_LIMIT: Duration = Duration::from_secs(120);

/// Up to this many bits of choice are written out case by case, which spares a quantifier.
const MAX_EXPANDED_BITS: u32 = 7;

/// On failure, the answer to give up with.
type Asked<T> = Result<T, Answer>;

/// The value that the solver has given to each variable.
pub type Model<'t> = FxHashMap<Term<'t>, Int>;

/// The work of finding out whether a violation can happen.
pub struct Decision<'d, 'a, 't> {
    pub shared: &'d Shared<'a, 't>,
    pub violation: Violation<'t>,
    pub asker: Asker<'d>,
}

/// A solver, and what each question to it may cost.
#[derive(Clone, Copy)]
pub struct Asker<'d> {
    pub solver: Option<&'d Solver>,
    pub cancel: &'d Cancel,
    pub budget: Budget,
}

pub fn replace<'t>(term: Term<'t>, replacements: &Strategy<'t>) -> Term<'t> {
    let vars: Vec<_> = replacements.keys().copied().collect();
    substitute(&[term], &vars, |var| replacements[&var])[0]
}

impl<'t> Decision<'_, '_, 't> {
    pub fn answer(&self) -> Asked<Answer> {
        let (formula, choices) = (self.violation.formula, &self.shared.choices);
        let guess = choices.imitate(&self.violation.places);
        let guessed = replace(formula, &guess);
        let Some(suspect) = self.ask(guessed, &[])? else { return Ok(Answer::Proved) };

        let plain = self.without_undef_or_poison(formula);
        if let Ok(Some(model)) = self.ask_for_all(plain, &choices.within(Role::Before, &[plain])) {
            return Ok(self.refuted(&model));
        }
        let (freed, vars) = self.freed(&guess);
        let exact = replace(formula, &freed);
        if exact == guessed {
            return Ok(self.refuted(&suspect));
        }
        Ok(match self.ask_for_all(guessed & exact, &vars)? {
            Some(model) => self.refuted(&model),
            None => Answer::Proved,
        })
    }

    /// Whether there is no violation if the code before chooses as the code after does.
    pub fn holds_by_imitation(&self) -> bool {
        let guess = self.shared.choices.imitate(&self.violation.places);
        let formula = replace(self.violation.formula, &guess);
        if sample::finds_a_model(formula) {
            return false;
        }
        match diagram::is_satisfiable(formula, self.asker.budget.diagram_work) {
            Some(is_violated) => !is_violated,
            None => matches!(self.ask(formula, &[]), Ok(None)),
        }
    }

    /// Where memory has contents: whether no byte or value differs if the code before imitates the code
    /// after. With unknown functions in it, a formula with a quantifier is seldom settled.
    pub fn holds_in_memory(&self) -> Asked<bool> {
        let guess = self.shared.choices.imitate(&self.violation.places);
        if self.ask(replace(self.violation.formula, &guess), &[])?.is_some() {
            return Ok(false);
        }
        match self.ask(replace(self.violation.new_access, &guess), &[])? {
            Some(_) => Err(Answer::Unknown("an access is new".into())),
            None => Ok(true),
        }
    }

    fn without_undef_or_poison(&self, formula: Term<'t>) -> Term<'t> {
        let choices = &self.shared.choices;
        let picks = [Role::Before, Role::After].map(|role| choices.within(role, &[formula]));
        let picks = picks.into_iter().flatten();
        let mut plain: Strategy =
            picks.filter_map(|it| Some((it, choices.input_of(it)?))).collect();
        let flags = self.shared.params.iter().flatten().filter(|input| input.may_be_undef);
        plain.extend(flags.map(|input| (input.lane.poison, self.shared.terms.bool(false))));
        replace(formula, &plain)
    }

    /// The before side's choices with all the freedom that they have, and the variables to quantify.
    fn freed(&self, guess: &Strategy<'t>) -> (Strategy<'t>, Vec<Term<'t>>) {
        let (formula, choices) = (self.violation.formula, &self.shared.choices);
        let theirs = choices.within(Role::After, &[formula]);
        // A choice that is made once must not follow a pick that is made anew at each use, or
        // `undef` would refine `freeze undef`.
        let has_open_picks = self.violation.open_picks.iter().any(|pick| theirs.contains(pick));
        let (mut freed, mut vars) = (Strategy::default(), Vec::new());
        for choice in choices.within(Role::Before, &[formula]) {
            if has_open_picks && choices.is_fixed(choice) {
                freed.insert(choice, guess[&choice]);
            } else if let Some(input) = choices.input_of(choice) {
                let mut options = theirs.clone();
                options.retain(|&it| choices.input_of(it) == Some(input) && it != guess[&choice]);
                let selector = self.shared.terms.var(options.len().max(1).ilog2() + 1);
                if !options.is_empty() {
                    vars.push(selector);
                }
                freed.insert(choice, selector.index(&options, guess[&choice]));
            } else {
                vars.push(choice);
            }
        }
        (freed, vars)
    }

    fn ask_for_all(&self, mut claim: Term<'t>, vars: &[Term<'t>]) -> Asked<Option<Model<'t>>> {
        if vars.iter().map(|var| var.width()).sum::<u32>() > MAX_EXPANDED_BITS {
            return self.ask(claim, vars);
        }
        for &var in vars {
            let case = |value: u32| substitute(&[claim], &[var], |_| var.like(value))[0];
            claim = self.shared.terms.all((0..1 << var.width()).map(case));
        }
        self.ask(claim, &[])
    }

    fn ask(&self, claim: Term<'t>, quantified: &[Term<'t>]) -> Asked<Option<Model<'t>>> {
        self.asker.ask(claim, quantified, &[])
    }

    fn refuted(&self, model: &Model<'t>) -> Answer {
        let Side { module, function } = self.shared.pair.before;
        let params = function.header().params.iter();
        let args = params.zip(&self.shared.params).map(|(param, inputs)| {
            let mut lanes = inputs.iter().map(|input| self.lane_in(model, input));
            let matters = lanes.clone().any(|lane| lane != Found::Anything);
            if matters {
                assemble(module, param.ty, &mut lanes).map(Suggestion::Plain)
            } else {
                None
            }
        });
        let results = self.shared.events.list.iter().filter_map(|event| match event.results[..] {
            [only] if let found @ Found::Bits(_) = self.lane_in(model, &only) => {
                let value = assemble(module, function[event.id].ty, &mut [found].into_iter());
                Some((event.id, value.map(Suggestion::Plain)))
            }
            _ => None,
        });
        let is_exact = self.violation.is_exact;
        Answer::Refuted(Counterexample {
            args: args.collect(),
            results: results.collect(),
            is_exact,
        })
    }

    fn lane_in(&self, model: &Model<'t>, input: &Input<'t>) -> Found {
        if model.get(&input.lane.poison).is_some_and(Int::is_one) {
            return Found::Poison;
        }
        let picks = self.shared.choices.picks_from(input.lane.bits);
        let mut values = picks.chain([input.lane.bits]).filter_map(|pick| model.get(&pick));
        match values.next() {
            Some(first) if values.all(|other| other == first) => Found::Bits(first.clone()),
            Some(_) => Found::Undef,
            None => Found::Anything,
        }
    }
}

impl Asker<'_> {
    /// Values that make `claim` hold for all values of `quantified`, if there are any, and those that
    /// they give to the `wanted` terms.
    pub fn ask<'t>(
        &self,
        claim: Term<'t>,
        quantified: &[Term<'t>],
        wanted: &[Term<'t>],
    ) -> Asked<Option<Model<'t>>> {
        if let Some(holds) = claim.constant() {
            return Ok(if holds.is_one() { Some(Model::default()) } else { None });
        }
        let solver = self.solver.ok_or_else(|| Answer::Unknown("there is no solver".into()))?;
        let script =
            Script::new(claim, quantified, wanted, self.budget.solver_terms).ok_or_else(|| {
                Answer::Unknown(format!("the function is too large for {}", solver.name()))
            })?;
        let names: Vec<_> = script.vars.iter().map(|(_, name)| name.as_str()).collect();
        let limits = Limits { time: HANG_LIMIT, ..Limits::cancelled_by(self.cancel) };
        let values = match solver.ask(&script.text, &names, self.budget.solver_work, &limits) {
            Ok(Reply::Satisfiable(values)) => values,
            Ok(Reply::Unsatisfiable) => return Ok(None),
            Ok(Reply::GaveUp) => return Err(Answer::Unknown(format!("{} gave up", solver.name()))),
            Err(NoAnswer::Cancelled) => return Err(Answer::Failed(Reason::Cancelled)),
            Err(NoAnswer::Hung) => return Err(Answer::Failed(Reason::SolverTimedOut)),
            Err(NoAnswer::Broken(how)) => return Err(Answer::Failed(Reason::SolverFailed(how))),
        };
        let entries = script.vars.iter().zip(values.iter());
        let model = entries.map(|((var, _), text)| Some((*var, parse_literal(text, var.width())?)));
        let model = model.collect::<Option<_>>();
        model.map(Some).ok_or_else(|| {
            Answer::Failed(Reason::SolverFailed(format!(
                "{} gave a model that makes no sense",
                solver.name()
            )))
        })
    }
}

/// The constant of type `ty` that has these lanes. `None` if it has a pointer that is neither undef
/// nor poison.
pub fn assemble(
    module: &Module,
    ty: Type,
    lanes: &mut dyn Iterator<Item = Found>,
) -> Option<Const> {
    if let Some(members) = members(module, ty) {
        let members = members.into_iter().map(|member| assemble(module, member, lanes));
        return Some(Const::aggregate(module, ty, members.collect::<Option<_>>()?));
    }
    Some(match (lanes.next()?, &*ty) {
        (Found::Poison, _) => Const::poison(ty),
        (Found::Undef, _) => Const::undef(ty),
        (Found::Anything, _) => Const::zero(ty),
        (Found::Bits(bits), TypeKind::Int(_)) => Const::int(bits),
        (Found::Bits(bits), &TypeKind::Float(kind)) => {
            Const::float(Float { kind, bits: bits.to_u128()? })
        }
        (Found::Bits(_), _) => return None,
    })
}

/// What a model says of one lane of an argument.
#[derive(Clone, PartialEq)]
pub enum Found {
    Anything,
    Bits(Int),
    Undef,
    Poison,
}
