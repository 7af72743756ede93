//! Guessing a state that covers several others, and still relates the two sides.
//!
//! What differs between them becomes a variable, and what differs in the same way becomes the same one.
//! Nothing here has to be right, since [`super::summary`] checks the guess.

mod hints;
mod invariants;

pub use hints::Hints;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Prover;
use super::code::Kind;
use super::facts::{Fact, Facts};
use super::graph::{Node, Origin, Substitution};
use super::memory::{Access, Content};
use super::refinement::Tactic;
use super::state::{Role, State};
use super::summary::{Binding, Fit, Instance, Summary};
use crate::body::InstId;
use crate::ir::{CastOp, Op, Value};

/// For how many loads the contents of memory are kept.
const MAX_CONTENTS: usize = 48;
/// How many values of the other side are tried as the match of one, by their shape and by the solver.
const MAX_MATCHES: usize = 24;
const MAX_SOLVED_MATCHES: usize = 3;
/// How many values that differ between the inputs are looked into, which bounds their depth.
const MAX_VARYING: usize = 512;

/// A summary in the making.
struct Guess<'g> {
    inputs: &'g [&'g State],
    instances: Vec<Instance>,
    first_variable: Node,
    bindings: Vec<(Node, Binding)>,
    /// The node that has these values in the inputs.
    by_values: FxHashMap<Vec<Node>, Node>,
    /// The results that the summary keeps.
    results: Vec<(Role, InstId, Node)>,
    /// Those, and whatever else has been worked out from them.
    scratch: State,
    /// Whether the second input has come round a loop from the first.
    is_loop: bool,
}

impl Prover<'_> {
    /// A summary that covers all of `inputs`, which are at one place.
    pub(super) fn summarise(&mut self, inputs: &[&State], is_loop: bool) -> Option<Summary> {
        let (first, first_variable) = (inputs[0], self.graph.next_node());
        let empty = State::at(first.at, [0, 1].map(|side| first.values[side].len()));
        let instance = |_| Instance { first_variable, values: Substitution::default() };
        let mut guess = Guess {
            inputs,
            instances: inputs.iter().map(instance).collect(),
            first_variable,
            bindings: Vec::new(),
            by_values: FxHashMap::default(),
            results: Vec::new(),
            scratch: empty.clone(),
            is_loop,
        };
        self.guess_before(&mut guess);
        let (mut contents, mut accesses) = self.guess_contents(&mut guess);
        let unmatched = self.guess_after(&mut guess);
        let (mut exact, mut all) = self.replace_variables(&mut guess, unmatched);

        let mut state = State { memory: self.reads.unknown_memory(), ..empty };
        (state.progress, state.checkpoint, state.choices) =
            (first.progress, first.checkpoint, first.choices.clone());
        for &(role, id, value) in &guess.results {
            state.set(role, id, self.graph.substitute(value, &mut all, first_variable, usize::MAX));
        }
        for (content, access) in contents.iter_mut().zip(&mut accesses) {
            content.pointer =
                self.graph.substitute(content.pointer, &mut all, first_variable, usize::MAX);
            content.value =
                self.graph.substitute(content.value, &mut exact, first_variable, usize::MAX);
            (access.pointer, access.loaded) = (content.pointer, Some(content.value));
        }
        state.memory.contents = contents;
        accesses.extend(first.accesses.iter().cloned());
        state.accesses = accesses;
        let invariants = self.guess_signs(&guess, &mut all);
        state.facts = self.guess_facts(&guess, &mut all, &invariants);

        let mut summary = Summary {
            state,
            first_variable: Some(first_variable),
            bindings: guess.bindings,
            invariants,
        };
        if inputs.iter().all(|it| self.fit(&mut summary, it) != Fit::None) {
            Some(summary)
        } else {
            None
        }
    }

    fn values_in_inputs(&mut self, guess: &mut Guess, node: Node) -> Vec<Node> {
        guess.instances.iter_mut().map(|it| self.instantiate(it, node)).collect()
    }

    /// The node that has these values in the inputs, if there is one yet.
    fn known_node(guess: &Guess, values: &[Node]) -> Option<Node> {
        if values.iter().all(|&it| it == values[0]) {
            Some(values[0])
        } else {
            guess.by_values.get(values).copied()
        }
    }

    fn variable(&mut self, guess: &mut Guess, values: Vec<Node>, binding: Binding) -> Node {
        let variable = self.graph.leaf(self.graph.type_of(values[0]), Origin::Unknown);
        for (instance, &value) in guess.instances.iter_mut().zip(&values) {
            instance.values.insert(variable, value);
        }
        guess.bindings.push((variable, binding));
        guess.by_values.insert(values, variable);
        variable
    }

    fn guess_before(&mut self, guess: &mut Guess) {
        let (code, role) = (self.code(Role::Before), Role::Before);
        let mut varying = FxHashSet::default();
        for id in Vec::from_iter(code.available_at(guess.scratch.at[0])).into_iter().rev() {
            if code.kinds[id] == Kind::Pure {
                if varying.len() < MAX_VARYING
                    && code.function[id].operands.iter().any(|it| varying.contains(it))
                    && let Some(node) = self.value(&mut guess.scratch, role, id.into())
                {
                    varying.insert(Value::Inst(id));
                    let values = self.values_in_inputs(guess, node);
                    guess.by_values.entry(values).or_insert(node);
                }
            } else if let Some(values) = guess.results_in_inputs(role, id) {
                if values.iter().any(|&it| it != values[0]) {
                    varying.insert(Value::Inst(id));
                }
                let known = Self::known_node(guess, &values);
                let node = known
                    .unwrap_or_else(|| self.variable(guess, values, Binding::Result(role, id)));
                guess.keep(role, id, node);
            }
        }
    }

    /// What the loads of the hints would get here, with the access that each would be.
    fn guess_contents(&mut self, guess: &mut Guess) -> (Vec<Content>, Vec<Access>) {
        let (mut contents, mut accesses) = (Vec::<Content>::new(), Vec::new());
        for id in self.hints.loads.clone() {
            let load = &self.step.before[id];
            let pointer = self.value(&mut guess.scratch, Role::Before, load.operands[0]);
            let Some(access) = pointer.and_then(|it| self.access(load, it, load.ty)) else {
                continue;
            };
            let (pointer, ty, tbaa) = (access.pointer, access.ty, access.tbaa());
            let known =
                contents.iter().find(|it| (it.pointer, it.ty, it.tbaa) == (pointer, ty, tbaa));
            let value = match known {
                Some(known) => known.value,
                None if contents.len() == MAX_CONTENTS => continue,
                None => {
                    let pointers =
                        self.values_in_inputs(guess, pointer).into_iter().zip(guess.inputs);
                    let values = pointers
                        .map(|(it, input)| self.read(&input.memory, Role::Before, (it, ty, tbaa)));
                    let values = Vec::from_iter(values);
                    let known = Self::known_node(guess, &values);
                    let value = known.unwrap_or_else(|| {
                        self.variable(guess, values, Binding::Content(pointer, ty, tbaa))
                    });
                    contents.push(Content { pointer, ty, tbaa, value });
                    accesses.push(access);
                    value
                }
            };
            // The address of a later load may come from this one, although it has not run.
            if guess.scratch.get(Role::Before, id).is_none() {
                guess.scratch.set(Role::Before, id, value);
            }
        }
        (contents, accesses)
    }

    /// Gives each result of the code after in terms of the code before. Counts those that have none.
    fn guess_after(&mut self, guess: &mut Guess) -> usize {
        let (role, mut unmatched) = (Role::After, 0);
        for id in Vec::from_iter(self.code(role).leaves_at(guess.scratch.at[1])).into_iter().rev() {
            let Some(values) = guess.results_in_inputs(role, id) else { continue };
            let node = Self::known_node(guess, &values)
                .or_else(|| self.match_before(guess, id, &values))
                .or_else(|| self.gated(guess, &values));
            unmatched += usize::from(node.is_none());
            let node =
                node.unwrap_or_else(|| self.variable(guess, values, Binding::Result(role, id)));
            guess.keep(role, id, node);
        }
        unmatched
    }

    /// A value of the code before that the result `id` of the code after refines in every input.
    fn match_before(&mut self, guess: &mut Guess, id: InstId, values: &[Node]) -> Option<Node> {
        let ty = self.graph.type_of(values[0]);
        let hinted = self.hints.replaced.iter().filter(|it| it.1 == id.into()).map(|it| it.0);
        let hinted = Vec::from_iter([Value::Inst(id)].into_iter().chain(hinted));
        let mut likely = Vec::from_iter(
            hinted.into_iter().filter_map(|it| self.value(&mut guess.scratch, Role::Before, it)),
        );
        let phis = guess
            .results
            .iter()
            .rev()
            .filter(|it| it.0 == Role::Before && it.2 >= guess.first_variable);
        let phis = Vec::from_iter(
            phis.filter(|it| self.step.before[it.1].op == Op::Phi).map(|it| (it.1, it.2)),
        );
        likely.extend(phis.iter().filter(|it| !guess.is_used_after(it.1)).map(|it| it.1));
        // A counter may have been widened.
        for &(phi, node) in phis.iter().filter(|it| guess.is_loop && !self.step.is_in_both(it.0)) {
            if self
                .graph
                .type_of(node)
                .int_width()
                .zip(ty.int_width())
                .is_some_and(|(old, new)| old < new)
            {
                let before = self.step.before;
                let is_signed = before.insts().any(|it| {
                    before[it].op == Op::Cast(CastOp::SExt) && before[it].operands[0] == phi.into()
                });
                likely.push(self.graph.cast(
                    if is_signed { CastOp::SExt } else { CastOp::ZExt },
                    node,
                    ty,
                ));
            }
        }
        let mut others = Vec::from_iter(guess.by_values.values().copied());
        others.sort_unstable();
        self.first_match(guess, (likely, others), values, Role::After)
    }

    /// The first candidate that is no better than `values` of the code after, or no worse than
    /// those of the code before. The solver is asked only about the first list.
    fn first_match(
        &mut self,
        guess: &mut Guess,
        (mut likely, mut others): (Vec<Node>, Vec<Node>),
        values: &[Node],
        role: Role,
    ) -> Option<Node> {
        let (ty, mut seen) = (self.graph.type_of(values[0]), FxHashSet::default());
        for list in [&mut likely, &mut others] {
            list.retain(|&it| self.graph.type_of(it) == ty && seen.insert(it));
        }
        let syntactic =
            likely.iter().chain(&others).take(MAX_MATCHES).map(|&it| (it, Tactic::Syntactic));
        let solved = likely.iter().take(MAX_SOLVED_MATCHES).map(|&it| (it, Tactic::Diagram));
        let mut fits = |&(candidate, tactic): &(Node, Tactic)| {
            let others = self.values_in_inputs(guess, candidate);
            guess.inputs.iter().zip(values.iter().zip(others)).all(|(input, (&own, other))| {
                let (new, old) = if role == Role::After { (own, other) } else { (other, own) };
                self.refines(&input.facts, new, old, tactic)
            })
        };
        syntactic.chain(solved).find(&mut fits).map(|it| it.0)
    }

    /// Gives the variables that the code after makes no use of in its terms, or by the conditions that
    /// tell the inputs apart. The first substitution has only those that are exact.
    fn replace_variables(
        &mut self,
        guess: &mut Guess,
        unmatched: usize,
    ) -> (Substitution, Substitution) {
        let (mut exact, mut all) = (Substitution::default(), Substitution::default());
        for (variable, binding) in guess.bindings.clone() {
            let id = match binding {
                _ if guess.is_used_after(variable) && unmatched == 0 => continue,
                Binding::Result(Role::After, _) => continue,
                Binding::Result(Role::Before, id) => Some(id),
                Binding::Content(..) => None,
            };
            let values = self.values_in_inputs(guess, variable);
            let found = id.and_then(|id| self.match_after(guess, (id, variable), &values));
            let gated = if found.is_none() && !guess.is_used_after(variable) {
                self.gated(guess, &values)
            } else {
                None
            };
            exact.extend(gated.map(|it| (variable, it)));
            all.extend(found.or(gated).map(|it| (variable, it)));
        }
        (exact, all)
    }

    /// A value of the code after that refines a phi of the code before in every input.
    fn match_after(
        &mut self,
        guess: &mut Guess,
        (id, variable): (InstId, Node),
        values: &[Node],
    ) -> Option<Node> {
        let (code, ty) = (self.code(Role::After), self.step.before[id].ty);
        if self.step.before[id].op != Op::Phi {
            return None;
        }
        let hinted = Vec::from_iter(
            self.hints.replaced.iter().filter(|it| it.0 == id.into()).map(|it| it.1),
        );
        let near = code.available_at(guess.scratch.at[1]).filter(|&it| code.function[it].ty == ty);
        let near = Vec::from_iter(near.take(MAX_MATCHES).map(Value::Inst));
        let [likely, others] = [hinted, near].map(|values| {
            let mut nodes = Vec::from_iter(
                values.into_iter().filter_map(|it| self.value(&mut guess.scratch, Role::After, it)),
            );
            nodes.retain(|&it| !self.graph.mentions(it, variable));
            nodes
        });
        self.first_match(guess, (likely, others), values, Role::Before)
    }

    /// A `select` of the values, by the branches that tell the inputs apart.
    fn gated(&mut self, guess: &Guess, values: &[Node]) -> Option<Node> {
        let cases = guess.inputs.iter().map(|it| &it.facts).zip(values.iter().copied());
        if guess.is_loop || values.len() > 8 { None } else { self.select_among(cases.collect()) }
    }

    fn select_among(&mut self, cases: Vec<(&Facts, Node)>) -> Option<Node> {
        let &(first, value) = cases.first()?;
        if cases.iter().all(|it| it.1 == value) {
            return Some(value);
        }
        let is_telling = |it: &&Fact| {
            matches!(it, Fact::Holds(..)) && !cases.iter().all(|case| case.0.all.contains(*it))
        };
        let (condition, outcomes) = first.all.iter().filter(is_telling).find_map(|fact| {
            let outcomes: Vec<bool> =
                cases.iter().map(|it| self.decided(it.0, fact.node())).collect::<Option<_>>()?;
            if outcomes.contains(&!outcomes[0]) { Some((fact.node(), outcomes)) } else { None }
        })?;
        let [then, otherwise] = [true, false].map(|wanted| {
            self.select_among(
                cases.iter().zip(&outcomes).filter(|it| *it.1 == wanted).map(|it| *it.0).collect(),
            )
        });
        Some(self.graph.select(condition, then?, otherwise?))
    }
}

impl Guess<'_> {
    fn results_in_inputs(&self, role: Role, id: InstId) -> Option<Vec<Node>> {
        self.inputs.iter().map(|it| it.get(role, id)).collect()
    }

    fn keep(&mut self, role: Role, id: InstId, node: Node) {
        self.scratch.set(role, id, node);
        self.results.push((role, id, node));
    }

    fn is_used_after(&self, node: Node) -> bool {
        self.results.iter().any(|it| it.0 == Role::After && it.2 == node)
    }
}
