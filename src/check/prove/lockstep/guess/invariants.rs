//! Guessing the facts that hold of a summary's variables, such as the invariants of a loop.

use super::Guess;
use crate::check::prove::lockstep::Prover;
use crate::check::prove::lockstep::code::Kind;
use crate::check::prove::lockstep::facts::{Fact, Facts};
use crate::check::prove::lockstep::graph::{Node, Substitution};
use crate::check::prove::lockstep::summary::Binding;
use crate::ir::{Int, IntPredicate, Op};

/// How deep in a fact a variable is looked for.
const FACT_DEPTH: usize = 5;

impl Prover<'_> {
    /// Guesses that the integer variables of a loop are not negative.
    pub(super) fn guess_signs(&mut self, guess: &Guess, replaced: &mut Substitution) -> Vec<Fact> {
        if !guess.is_loop || !self.hints.needs_signs {
            return Vec::new();
        }
        let mut facts = Vec::new();
        for &(variable, binding) in &guess.bindings {
            if let Binding::Result(role, id) = binding
                && self.code(role).kinds[id] == Kind::Phi
                && let Some(width @ 2..) = self.graph.type_of(variable).int_width()
                && !self.graph.type_of(variable).is_vector()
                && !replaced.contains_key(&variable)
            {
                let zero = self.graph.int(Int::zero(width));
                facts.push(Fact::Holds(
                    self.graph.compare(IntPredicate::Slt, variable, zero),
                    false,
                ));
            }
        }
        facts
    }

    /// Guesses that a counter is below some `n`, where it is still a constant. The graph has turned
    /// such a fact round: `0 < n` is that `n < 1` is false.
    fn guess_bounds(&mut self, facts: &Facts, variables: &[(Node, Node)]) -> Vec<Fact> {
        let mut bounds = Vec::new();
        for &(value, variable) in variables {
            let Some(next) = self.graph.as_int(value).map(|it| it + &Int::one(it.width())) else {
                continue;
            };
            for fact in facts.all.iter().filter(|it| matches!(it, Fact::Holds(_, false))) {
                if let Some(test) = self.graph.as_operation(fact.node())
                    && let Op::ICmp(less @ (IntPredicate::Slt | IntPredicate::Ult)) = test.op
                    && self.graph.as_int(test.operands[1]) == Some(&next)
                {
                    bounds.push(Fact::Holds(
                        self.graph.compare(less, variable, test.operands[0]),
                        true,
                    ));
                }
            }
        }
        bounds
    }

    /// The facts of the first input, and those of the first and last in terms of the variables.
    pub(super) fn guess_facts(
        &mut self,
        guess: &Guess,
        replaced: &mut Substitution,
        invariants: &[Fact],
    ) -> Facts {
        let mut candidates = Vec::from_iter(guess.inputs[0].facts.all.iter().copied());
        for &(variable, _) in &guess.bindings {
            candidates.extend([Fact::Defined(variable), Fact::NotPoison(variable)]);
            if self.graph.type_of(variable).is_pointer() {
                candidates.push(Fact::NonNull(variable));
            }
        }
        for at in [0, guess.inputs.len() - 1] {
            let own = |&(variable, _): &(Node, Binding)| {
                (guess.instances[at].values[&variable], variable)
            };
            let pairs = Vec::from_iter(guess.bindings.iter().map(own));
            if guess.is_loop {
                candidates.extend(self.guess_bounds(&guess.inputs[at].facts, &pairs));
            }
            // A constant may stand for a counter in one fact, and for itself in the next.
            let has_constants =
                guess.is_loop && pairs.iter().any(|it| self.graph.as_const(it.0).is_some());
            for with_constants in [false, true].into_iter().take(1 + usize::from(has_constants)) {
                let mut names = Substitution::from_iter(pairs.iter().rev().copied());
                names.retain(|&it, _| with_constants || self.graph.as_const(it).is_none());
                let Some(&oldest) = names.keys().min() else { continue };
                for fact in &guess.inputs[at].facts.all {
                    let node = self.graph.substitute(fact.node(), &mut names, oldest, FACT_DEPTH);
                    if node != fact.node() {
                        candidates.push(fact.about(node));
                    }
                }
            }
        }
        let mut facts = Facts::default();
        for fact in candidates.into_iter().chain(invariants.iter().copied()) {
            let node =
                self.graph.substitute(fact.node(), replaced, guess.first_variable, usize::MAX);
            if self.graph.as_const(node).is_none() {
                facts.insert(&mut self.graph, fact.about(node));
            }
        }
        facts
    }
}
