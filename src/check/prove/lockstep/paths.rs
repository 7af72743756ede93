//! Following all the paths: which side moves, where a path splits, and where paths meet or end.

use std::collections::BTreeMap;
use std::iter::successors;

use super::code::Kind;
use super::graph::Node;
use super::refinement::Tactic;
use super::state::{Role, State};
use super::summary::{Fit, Summary};
use super::{Obstacle, Prover, Proving};
use crate::body::BlockId;
use crate::ir::{Op, Type};

/// How often the state at one place in a loop is made more general.
const MAX_ROUNDS: usize = 8;
/// For a `switch` with more ways out, the solver is not asked which is taken.
const MAX_SOLVED_EDGES: usize = 4;

/// Where paths are merged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    Everywhere,
    OnlyRoundLoops,
}

/// A place in a loop that some paths have passed, and may come back to.
struct Checkpoint {
    summary: Summary,
    /// The one that those paths passed before.
    parent: Option<usize>,
    rounds: usize,
    /// Whether a more general one has taken its place, and that of all the paths from it.
    is_retired: bool,
}

/// The paths that are still open.
#[derive(Default)]
struct Paths {
    running: Vec<State>,
    /// Those that wait for others to get to the same place, by the order of that place.
    waiting: BTreeMap<[usize; 2], Vec<State>>,
    checkpoints: Vec<Checkpoint>,
}

/// One way out of a branch, which is taken if all of these conditions have these values.
struct Edge {
    to: BlockId,
    conditions: Vec<(Node, bool)>,
}

impl Paths {
    /// `latest` first.
    fn passed(&self, latest: Option<usize>) -> impl Iterator<Item = usize> + '_ {
        successors(latest, |&it| self.checkpoints[it].parent)
    }

    fn is_open(&self, state: &State) -> bool {
        self.passed(state.checkpoint).all(|it| !self.checkpoints[it].is_retired)
    }

    /// The latest checkpoint that both have passed.
    fn common(&self, a: Option<usize>, b: Option<usize>) -> Option<usize> {
        let (mut a, mut b) = (a?, b?);
        while a != b {
            (a, b) = (a.min(b), self.checkpoints[a.max(b)].parent?);
        }
        Some(a)
    }

    /// Makes a checkpoint, and gives the state that goes on from it.
    fn pass(&mut self, summary: Summary, rounds: usize) -> State {
        let mut state = summary.state.clone();
        let parent = state.checkpoint.replace(self.checkpoints.len());
        self.checkpoints.push(Checkpoint { summary, parent, rounds, is_retired: false });
        state
    }
}

impl Prover<'_> {
    pub(super) fn follow_paths(&mut self, start: State, merging: Merging) -> Proving<()> {
        let mut paths = Paths { running: vec![start], ..Paths::default() };
        loop {
            if let Some(state) = paths.running.pop() {
                if paths.is_open(&state) {
                    self.advance(&mut paths, state)?;
                }
            } else if let Some((_, mut states)) = paths.waiting.pop_first() {
                states.retain(|it| paths.is_open(it));
                self.meet(&mut paths, states, merging)?;
            } else {
                return Ok(());
            }
        }
    }

    fn is_at_branch(&self, state: &State, role: Role) -> bool {
        self.code(role).kinds[state.at[role as usize]] == Kind::Branch
    }

    /// Runs both sides for as long as there is only one way for them to go.
    fn advance(&mut self, paths: &mut Paths, mut state: State) -> Proving<()> {
        loop {
            if !self.run(&mut state, Role::Before)? {
                return Ok(());
            }
            self.run(&mut state, Role::After)?;
            self.pair_stores(&mut state);
            self.discharge_obligations(&mut state);
            // Two copies of a loop's test wait although their outcome is known, or else a loop with
            // constant bounds would be run in full.
            let is_loop_test =
                state.at[0] == state.at[1] && self.code(Role::Before).is_in_cycle(state.at[0]);
            if !is_loop_test && self.take_known_edge(&mut state, Tactic::Syntactic)? {
                continue;
            }
            let are_alike = self.alike_tests(&mut state)?.is_some();
            if !are_alike
                && (self.take_known_edge(&mut state, Tactic::Syntactic)?
                    || self.take_known_edge(&mut state, Tactic::Diagram)?)
            {
                continue;
            }
            // A merge could lose the facts that are going to decide a branch of the code after.
            return match state.has_all_stores_paired()
                && (are_alike || !self.is_at_branch(&state, Role::After))
            {
                true => self.wait(paths, state),
                false => self.resume(paths, state),
            };
        }
    }

    fn edges(&mut self, state: &State, role: Role, tested: Node) -> Vec<Edge> {
        let branch = &self.code(role).function[state.at[role as usize]];
        if branch.op == Op::Br {
            let targets = branch.destinations().zip([true, false]);
            return targets
                .map(|(to, value)| Edge { to, conditions: vec![(tested, value)] })
                .collect();
        }
        let cases = branch.cases().filter_map(|(case, to)| Some((case.as_int()?, to)));
        let cases = cases.map(|(case, to)| Edge {
            to,
            conditions: vec![(self.graph.equals(tested, case.clone()), true)],
        });
        let mut edges = Vec::from_iter(cases);
        let conditions = edges.iter().map(|it| (it.conditions[0].0, false)).collect();
        edges.extend(branch.destinations().next().map(|to| Edge { to, conditions }));
        self.spend(edges.len());
        edges
    }

    /// What one side's branch tests, if it is at one.
    fn tested(&mut self, state: &mut State, role: Role) -> Proving<Option<Node>> {
        if !self.is_at_branch(state, role) {
            return Ok(None);
        }
        let branch = &self.code(role).function[state.at[role as usize]];
        self.operand(state, role, branch.operands[0]).map(Some)
    }

    /// Moves one side along the only edge that it can take, if either has one.
    fn take_known_edge(&mut self, state: &mut State, tactic: Tactic) -> Proving<bool> {
        let roles = [Role::Before, Role::After];
        for role in if tactic == Tactic::Syntactic { roles } else { [roles[1], roles[0]] } {
            let Some(tested) = self.tested(state, role)? else { continue };
            let edges = self.edges(state, role, tested);
            let is_wide = edges.len() > MAX_SOLVED_EDGES && self.is_at_branch(state, Role::Before);
            let tactic = if is_wide { Tactic::Syntactic } else { tactic };
            let mut is_taken = |edge: &&Edge| {
                edge.conditions
                    .iter()
                    .all(|&(condition, value)| self.holds(&state.facts, condition, value, tactic))
            };
            let Some(edge) = edges.iter().find(&mut is_taken) else { continue };
            // Even a `switch` that goes one way is undefined on undef.
            let is_switch = self.code(role).function[state.at[role as usize]].op == Op::Switch;
            if role == Role::After
                && is_switch
                && edge.conditions.iter().all(|it| !it.1)
                && !self.is_one_value(state, tested)
            {
                continue;
            }
            self.jump(state, role, edge.to)?;
            return Ok(true);
        }
        Ok(false)
    }

    /// Whether what the code after switches on is neither poison nor undef.
    fn is_one_value(&mut self, state: &State, tested: Node) -> bool {
        let simpler = self.simplified(&state.facts, tested);
        self.is_defined(&state.facts, tested) || self.is_defined(&state.facts, simpler)
    }

    /// If both sides branch on one value: that value as each has it, perhaps negated.
    fn alike_tests(&mut self, state: &mut State) -> Proving<Option<[Node; 2]>> {
        let (Some(old), Some(new)) =
            (self.tested(state, Role::Before)?, self.tested(state, Role::After)?)
        else {
            return Ok(None);
        };
        let mut candidates = vec![new];
        if self.graph.type_of(new) == Type::I1 {
            candidates.push(self.graph.not(new));
            // A step that turns a test round swaps its targets too.
            let first = |role: Role| {
                self.code(role).function[state.at[role as usize]].destinations().next()
            };
            if first(Role::Before) != first(Role::After) {
                candidates.reverse();
            }
        }
        for tactic in [Tactic::Syntactic, Tactic::Solver] {
            if let Some(&new) =
                candidates.iter().find(|&&it| self.refines(&state.facts, it, old, tactic))
            {
                return Ok(Some([old, new]));
            }
        }
        Ok(None)
    }

    /// Leaves a path to wait for others, unless it has come round a loop.
    fn wait(&mut self, paths: &mut Paths, state: State) -> Proving<()> {
        let earlier = paths
            .passed(state.checkpoint)
            .find(|&it| paths.checkpoints[it].summary.state.at == state.at);
        let Some(earlier) = earlier else {
            let place =
                [Role::Before, Role::After].map(|it| self.code(it).order[state.at[it as usize]]);
            paths.waiting.entry(place).or_default().push(state);
            return Ok(());
        };
        let Checkpoint { summary, rounds, is_retired, .. } = &mut paths.checkpoints[earlier];
        let failure = Obstacle::NoInvariant(state.at[0]);
        if !state.progress.may_repeat_from(summary.state.progress) {
            return Err(failure);
        }
        let mut general = summary.clone();
        match self.fit(&mut general, &state) {
            Fit::Covered => return Ok(()),
            _ if *rounds == MAX_ROUNDS => return Err(failure),
            Fit::Weakened => {}
            Fit::None => {
                general = self.summarise(&[&summary.state, &state], true).ok_or(failure)?
            }
        }
        (general.state.checkpoint, general.state.progress) =
            (summary.state.checkpoint, summary.state.progress);
        *is_retired = true;
        let rounds = *rounds + 1;
        let state = paths.pass(general, rounds);
        self.resume(paths, state)
    }

    /// Goes on from a place that no other path can still get to.
    fn meet(&mut self, paths: &mut Paths, states: Vec<State>, merging: Merging) -> Proving<()> {
        let merged = match merging {
            Merging::Everywhere if states.len() > 1 => {
                self.summarise(&Vec::from_iter(&states), false)
            }
            _ => None,
        };
        let summaries = match merged {
            Some(mut summary) => {
                for state in &states {
                    summary.state.checkpoint =
                        paths.common(summary.state.checkpoint, state.checkpoint);
                    summary.state.progress = summary.state.progress.merge(state.progress);
                }
                vec![summary]
            }
            None => states.into_iter().map(Summary::of_one).collect(),
        };
        for summary in summaries {
            let is_in_cycle = self.code(Role::Before).is_in_cycle(summary.state.at[0]);
            let state = if is_in_cycle { paths.pass(summary, 0) } else { summary.state };
            self.resume(paths, state)?;
        }
        Ok(())
    }

    /// Takes a path past the branch or the event that it is at.
    fn resume(&mut self, paths: &mut Paths, mut state: State) -> Proving<()> {
        self.spend(state.size());
        let following = match [Role::Before, Role::After].map(|it| self.is_at_branch(&state, it)) {
            [true, _] => self.split(&mut state, Role::Before),
            [false, true] => self.split(&mut state, Role::After),
            [false, false] => self.run_event(&mut state),
        };
        match following {
            Ok(following) => paths.running.extend(following),
            Err(_) if self.is_impossible(&state.facts) => {}
            Err(obstacle) => return self.check_fuel().and(Err(obstacle)),
        }
        Ok(())
    }

    /// A state for each edge that one side may take.
    fn split(&mut self, state: &mut State, role: Role) -> Proving<Vec<State>> {
        let tested = self.tested(state, role)?.ok_or(Obstacle::NotModelled)?;
        let is_defined = match role {
            Role::Before => self.assume_defined(&mut state.facts, tested),
            Role::After if self.is_one_value(state, tested) => true,
            Role::After => return Err(Obstacle::Mismatch(state.at[0], state.at[1])),
        };
        // A choice that decides the path has been made.
        for choice in state.choices.iter_mut().filter(|it| it.is_open) {
            choice.is_open = !self.graph.mentions(tested, choice.result);
        }
        let twin = self.alike_tests(state)?.map_or(tested, |it| it[1]);
        let edges = self.edges(state, role, tested).into_iter().zip(self.edges(state, role, twin));
        if !is_defined {
            return Ok(Vec::new());
        }
        let mut following = Vec::new();
        for (edge, twin_edge) in edges {
            self.spend(state.size());
            let mut next = state.clone();
            let of_twin = if twin == tested { &[] } else { &twin_edge.conditions[..] };
            let mut conditions = edge.conditions.iter().chain(of_twin);
            if conditions.all(|&(condition, value)| self.assume(&mut next.facts, condition, value))
            {
                self.assume_defined(&mut next.facts, twin);
                self.jump(&mut next, role, edge.to)?;
                following.push(next);
            }
        }
        Ok(following)
    }
}
