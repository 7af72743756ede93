//! A state that stands for several, and the check that it does.
//!
//! A summary has *variables*: leaves that were made for it, and that nothing older can depend on. Its
//! memory starts afresh, but for some contents. It covers a state if, with some value of that state for
//! each variable, all that it says is true there.

use super::Prover;
use super::facts::{Fact, Facts};
use super::graph::{Node, Substitution};
use super::memory::Access;
use super::refinement::Tactic;
use super::state::{Role, State};
use crate::body::InstId;
use crate::ir::{NodeRef, Type};

/// Where a state has its value for a variable.
#[derive(Clone, Copy)]
pub enum Binding {
    Result(Role, InstId),
    /// What a load with this pointer, type and `!tbaa` would get.
    Content(Node, Type, Option<NodeRef>),
}

/// A general state that takes the place of several, at a join or at the header of a loop.
#[derive(Clone)]
pub struct Summary {
    pub state: State,
    /// `None` for the state of one path, which covers no other.
    pub first_variable: Option<Node>,
    pub bindings: Vec<(Node, Binding)>,
    /// The facts that are worth a question to the solver.
    pub invariants: Vec<Fact>,
}

/// Whether a summary covers a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Covered,
    /// It covers the state now that it has given up some of what it knew.
    Weakened,
    None,
}

impl Summary {
    pub fn of_one(state: State) -> Summary {
        Summary { state, first_variable: None, bindings: Vec::new(), invariants: Vec::new() }
    }
}

/// A summary's variables, with their values in one state.
pub struct Instance {
    pub first_variable: Node,
    pub values: Substitution,
}

impl Prover<'_> {
    pub(super) fn instantiate(&mut self, instance: &mut Instance, node: Node) -> Node {
        self.graph.substitute(node, &mut instance.values, instance.first_variable, usize::MAX)
    }

    /// Whether `summary` covers `state`, if need be once it is weakened. Both are at the same
    /// place, and have no unpaired store.
    pub(super) fn fit(&mut self, summary: &mut Summary, state: &State) -> Fit {
        let Some(mut instance) = self.bind(summary, state) else { return Fit::None };
        let general = &mut summary.state;
        self.spend(general.size() + general.facts.all.len());
        if !self.has_values_of(general, state, &mut instance) {
            return Fit::None;
        }
        let size = |it: &State| it.facts.all.len() + it.accesses.len() + it.choices.len();
        let (old_size, mut facts) = (size(general), Facts::default());
        for &fact in &general.facts.all {
            let own = fact.about(self.instantiate(&mut instance, fact.node()));
            let holds = match own {
                _ if self.is_known(&state.facts, own) => true,
                Fact::Holds(condition, value) if summary.invariants.contains(&fact) => {
                    self.holds(&state.facts, condition, value, Tactic::Diagram)
                }
                _ => false,
            };
            if holds {
                facts.insert(&mut self.graph, fact);
            }
        }
        general.facts = facts;
        general.accesses.retain(|access| {
            let pointer = self.instantiate(&mut instance, access.pointer);
            let loaded = access.loaded.map(|it| self.instantiate(&mut instance, it));
            state.accesses.contains(&Access { pointer, loaded, ..access.clone() })
        });
        general
            .choices
            .retain(|it| it.result < instance.first_variable && state.choices.contains(it));
        if size(general) == old_size { Fit::Covered } else { Fit::Weakened }
    }

    /// Any values would be sound. These are the ones that may fit.
    fn bind(&mut self, summary: &Summary, state: &State) -> Option<Instance> {
        let mut instance =
            Instance { first_variable: summary.first_variable?, values: Substitution::default() };
        let mut values = Substitution::default();
        for &(variable, binding) in &summary.bindings {
            let value = match binding {
                Binding::Result(role, id) => state.get(role, id)?,
                Binding::Content(pointer, ty, tbaa) => {
                    let pointer = self.instantiate(&mut instance, pointer);
                    self.read(&state.memory, Role::Before, (pointer, ty, tbaa))
                }
            };
            instance.values.insert(variable, value);
            values.insert(variable, value);
        }
        Some(Instance { values, ..instance })
    }

    fn has_values_of(&mut self, general: &State, state: &State, instance: &mut Instance) -> bool {
        for role in [Role::Before, Role::After] {
            for (id, value) in general.results(role) {
                let (value, Some(own)) = (self.instantiate(instance, value), state.get(role, id))
                else {
                    return false;
                };
                let (new, old) = if role == Role::Before { (value, own) } else { (own, value) };
                if !self.refines(&state.facts, new, old, Tactic::Solver) {
                    return false;
                }
            }
        }
        general.memory.contents.iter().all(|content| {
            let [pointer, value] =
                [content.pointer, content.value].map(|it| self.instantiate(instance, it));
            let own = self.read(&state.memory, Role::Before, (pointer, content.ty, content.tbaa));
            self.resolved(&state.facts, value) == self.resolved(&state.facts, own)
        })
    }
}
