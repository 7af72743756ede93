//! Running one side as far as it can go by itself.

use super::code::Kind;
use super::graph::{Expression, Node, Nodes, Origin, Slot};
use super::memory::Access;
use super::promises::Promises;
use super::refinement::Tactic;
use super::state::{Choice, Obligation, Role, State};
use super::{Obstacle, Prover, Proving};
use crate::body::{BlockId, InstId, Uses};
use crate::check::semantics::Position;
use crate::ir::{AttrKind, AttrWord, BinaryOp, Inst, Int, Intrinsic, Op, Signedness, Value};

/// How long a chain of pure instructions is worked out again.
const MAX_DEPTH: usize = 64;

impl Prover<'_> {
    /// The state at the entry to the function.
    pub(super) fn enter(&mut self) -> Proving<State> {
        let sides = [self.step.before, self.step.after];
        let [old, new] = sides.map(|it| it.insts().next());
        let mut state = State::at(
            old.zip(new).ok_or(Obstacle::NotModelled)?.into(),
            sides.map(|it| it.inst_ids()),
        );
        for (index, param) in self.step.before.header().params.iter().enumerate() {
            let promises =
                Promises::of_attrs(self.step.module, Position::Param(index), param.attrs);
            let is_unaliased = param.attrs.has(AttrWord::NoAlias);
            let size = param.attrs.kinds().find_map(|it| {
                if let AttrKind::Dereferenceable(size @ 1..) = it { Some(size) } else { None }
            });
            let extent = size.map(|size| (size, param.attrs.align().unwrap_or(1)));
            let leaf = self.graph.leaf(param.ty, Origin::Caller { is_unaliased, extent });
            let value = self.graph.restricted(leaf, promises.attrs);
            if promises.is_defined {
                self.assume_defined(&mut state.facts, value);
            }
            if extent.is_some() {
                self.assume_usable(&mut state.facts, value);
                state.accesses.push(Access::of_bytes(value, 0, 1));
            }
            self.params.push(value);
        }
        self.place_slots()?;
        Ok(state)
    }

    /// A slot of the code after is one of the code before, which may be as well aligned as it likes.
    fn place_slots(&mut self) -> Proving<()> {
        let [old, new] = self.code;
        let module = self.step.module;
        let extent = |role: Role, id: InstId| match self.code(role).function.def(id.into())?.op {
            Op::Alloca { ty, align } => Some((module.layout_of(ty)?.size, align?)),
            _ => None,
        };
        let extents = |id| {
            [Role::Before, Role::After].map(|role| {
                if self.code(role).kinds[id] == Kind::Slot { extent(role, id) } else { None }
            })
        };
        let entries = [old, new].map(|it| {
            it.function.entry().into_iter().flat_map(|block| it.function.insts_of(block))
        });
        let slots = Vec::from_iter(entries.into_iter().flatten().map(|id| (id, extents(id))));
        let mut old_uses = None;
        let has_lifetimes =
            |it: &Inst| it.callee_name().is_some_and(|it| it.starts_with("llvm.lifetime."));
        let is_always_live = [old.function, new.function]
            .iter()
            .all(|body| !body.insts().any(|it| has_lifetimes(&body[it])));
        for (id, extents) in slots {
            let (size, align) = match extents {
                [None, None] => continue,
                _ if self.slots.contains_key(&id) => continue,
                [Some(only), None] => only,
                [Some(old), Some(new)] if old.0 == new.0 && old.1 <= new.1 => new,
                _ => return Err(Obstacle::NotModelled),
            };
            let old_uses = old_uses.get_or_insert_with(|| Uses::of(old.function));
            let is_erased = extents[1].is_none();
            let is_private = old.keeps_private(old_uses, id)
                && (is_erased || new.keeps_private(self.step.uses, id));
            let slot = Slot { size, align, is_private, is_erased, is_always_live };
            self.slots.insert(id, self.graph.leaf(old.function[id].ty, Origin::Slot(slot)));
        }
        Ok(())
    }

    /// The node of `value` on one side, or `None` if it rests on an instruction whose result the
    /// state does not have.
    pub(super) fn value(&mut self, state: &mut State, role: Role, value: Value) -> Option<Node> {
        self.value_within(state, role, value, MAX_DEPTH)
    }

    pub(super) fn operand(&mut self, state: &mut State, role: Role, value: Value) -> Proving<Node> {
        self.value(state, role, value).ok_or(Obstacle::NotModelled)
    }

    fn value_within(
        &mut self,
        state: &mut State,
        role: Role,
        value: Value,
        depth: usize,
    ) -> Option<Node> {
        match value {
            Value::Const(constant) => Some(self.graph.constant(constant)),
            Value::Param(index) => self.params.get(index as usize).copied(),
            Value::Inst(id) if let Some(known) = state.get(role, id) => Some(known),
            Value::Inst(id) if self.code(role).kinds[id] == Kind::Pure => {
                let result = self.compute(state, role, id, depth.checked_sub(1)?)?;
                state.set(role, id, result);
                Some(result)
            }
            Value::Inst(_) | Value::Block(_) => None,
        }
    }

    /// The operands as the instruction gets them, but for the blocks.
    pub(super) fn operands(&mut self, state: &mut State, role: Role, id: InstId) -> Option<Nodes> {
        self.operands_within(state, role, id, MAX_DEPTH)
    }

    fn operands_within(
        &mut self,
        state: &mut State,
        role: Role,
        id: InstId,
        depth: usize,
    ) -> Option<Nodes> {
        let inst = &self.code(role).function[id];
        let values = inst.operands.iter().filter(|it| it.block().is_none());
        let mut nodes: Nodes =
            values.map(|&it| self.value_within(state, role, it, depth)).collect::<Option<_>>()?;
        if inst.op.call_site().is_some() {
            for (node, promises) in nodes.iter_mut().zip(&self.promises(role, id).args) {
                *node = self.graph.restricted(*node, promises.attrs);
            }
        }
        Some(nodes)
    }

    /// The result of an instruction without effects.
    fn compute(&mut self, state: &mut State, role: Role, id: InstId, depth: usize) -> Option<Node> {
        self.spend(1);
        let inst = &self.code(role).function[id];
        let operands = self.operands_within(state, role, id, depth)?;
        if inst.op.call_site().is_none() {
            return Some(self.graph.operation(inst.op, inst.ty, inst.flags, &operands));
        }
        let call = self.promises(role, id);
        let result = match (call.intrinsic, &operands[..]) {
            (Some(Intrinsic::Expect), &[value, hint, _]) if self.graph.as_int(hint).is_some() => {
                value
            }
            _ => self.graph.operation(call.bare, inst.ty, inst.flags, &operands),
        };
        let is_pure = self.code(role).kinds[id] == Kind::Pure;
        Some(if is_pure { self.graph.restricted(result, call.result.attrs) } else { result })
    }

    /// Runs up to a branch or an event. False if the code before is undefined by then.
    pub(super) fn run(&mut self, state: &mut State, role: Role) -> Proving<bool> {
        let code = self.code(role);
        loop {
            self.spend(1);
            self.check_fuel()?;
            let id = state.at[role as usize];
            let inst = &code.function[id];
            let goes_on = match code.kinds[id] {
                Kind::Nothing | Kind::Phi => true,
                Kind::Slot => {
                    state.set(role, id, self.slots[&id]);
                    true
                }
                Kind::Pure | Kind::Choice => self.run_operation(state, role, id)?,
                Kind::Load | Kind::Store => self.run_access(state, role, id)?,
                Kind::Assume => {
                    let condition = self.operand(state, role, inst.operands[0])?;
                    self.require(state, role, condition, true)
                }
                Kind::Jump => {
                    self.jump(
                        state,
                        role,
                        inst.destinations().next().ok_or(Obstacle::NotModelled)?,
                    )?;
                    continue;
                }
                Kind::Unreachable => return Ok(role == Role::After),
                Kind::Branch if role == Role::Before => {
                    let tested = self.operand(state, role, inst.operands[0])?;
                    return Ok(self.assume_defined(&mut state.facts, tested));
                }
                Kind::Event if role == Role::Before && self.run_erased_event(state)? => true,
                Kind::Event if role == Role::After && self.run_new_fill(state)? => true,
                Kind::Branch | Kind::Event => return Ok(true),
            };
            if !goes_on {
                return Ok(false);
            }
            self.step_over(state, role)?;
        }
    }

    pub(super) fn step_over(&self, state: &mut State, role: Role) -> Proving<()> {
        let at = &mut state.at[role as usize];
        *at = self.code(role).function.next(*at).ok_or(Obstacle::NotModelled)?;
        Ok(())
    }

    /// Leaves the block that one side is at the end of.
    pub(super) fn jump(&mut self, state: &mut State, role: Role, to: BlockId) -> Proving<()> {
        let (code, side) = (self.code(role), role as usize);
        let from = code.function.block_of(state.at[side]).ok_or(Obstacle::NotModelled)?;
        let mut given = Vec::new();
        for phi in code.function.phis(to) {
            let value = code.function[phi].incoming_from(from).ok_or(Obstacle::NotModelled)?;
            given.push((phi, self.operand(state, role, value)?));
        }
        given.into_iter().for_each(|(phi, value)| state.set(role, phi, value));
        state.at[side] = code.function.first_inst(to).ok_or(Obstacle::NotModelled)?;
        state.progress.jumps[side] += 1;
        state.progress.free_jumps[side] += usize::from(!code.must_progress.contains(to));
        Ok(())
    }

    /// Records that it is undefined for `condition` not to have `value`. False if that ends the
    /// path.
    fn require(&mut self, state: &mut State, role: Role, condition: Node, value: bool) -> bool {
        if role == Role::Before {
            return self.assume(&mut state.facts, condition, value);
        }
        state.obligations.push((state.at[1], Obligation::Holds(condition, value)));
        true
    }

    /// Records that it is undefined for `value` to be poison or undef. False if that ends the path.
    fn require_defined(&mut self, state: &mut State, role: Role, value: Node) -> bool {
        if role == Role::Before {
            return self.assume_defined(&mut state.facts, value);
        }
        state.obligations.push((state.at[1], Obligation::Defined(value)));
        true
    }

    /// Holds the arguments of the current call to their `noundef`. False if that ends the path.
    pub(super) fn pass_arguments(
        &mut self,
        state: &mut State,
        role: Role,
        operands: &[Node],
    ) -> bool {
        let call = self.promises(role, state.at[role as usize]);
        let mut insisted = operands.iter().zip(&call.args).filter(|it| it.1.is_defined);
        insisted.all(|(&value, _)| self.require_defined(state, role, value))
    }

    /// Gives the current instruction its result, under its promises. False if that ends the path.
    pub(super) fn give_result(&mut self, state: &mut State, role: Role, value: Node) -> bool {
        let id = state.at[role as usize];
        let promises = self.promises(role, id).result;
        let value = self.graph.restricted(value, promises.attrs);
        state.set(role, id, value);
        !promises.is_defined || self.require_defined(state, role, value)
    }

    fn run_operation(&mut self, state: &mut State, role: Role, id: InstId) -> Proving<bool> {
        let inst = &self.code(role).function[id];
        let is_division = matches!(inst.op, Op::Binary(it) if it.is_division());
        if is_division || inst.op.call_site().is_some() {
            let operands = self.operands(state, role, id).ok_or(Obstacle::NotModelled)?;
            let goes_on = match is_division {
                true => self.divide(state, role, inst, &operands),
                false => self.pass_arguments(state, role, &operands),
            };
            if !goes_on {
                return Ok(false);
            }
        }
        let mut result = self.compute(state, role, id, MAX_DEPTH).ok_or(Obstacle::NotModelled)?;
        if self.code(role).kinds[id] == Kind::Choice {
            let chosen = self.choose(state, role, result);
            return Ok(self.give_result(state, role, chosen));
        } else if role == Role::After {
            result = self.as_before(state, id, result);
        }
        state.set(role, id, result);
        let insists = inst.op.call_site().is_some() && self.promises(role, id).result.is_defined;
        Ok(!insists || self.require_defined(state, role, result))
    }

    /// The value that the code before has under the same id, if it takes a solver to see that `new`
    /// refines it. All that is computed from the two is then plainly the same.
    fn as_before(&mut self, state: &State, id: InstId, new: Node) -> Node {
        match state.get(Role::Before, id) {
            Some(old)
                if old != new
                    && self.step.touched.contains(&id)
                    && self.graph.type_of(new).int_width().is_some_and(|it| it > 1)
                    && self.graph.as_const(new).is_none()
                    && !self.refines(&state.facts, new, old, Tactic::Syntactic)
                    && self.refines(&state.facts, new, old, Tactic::Diagram) =>
            {
                old
            }
            _ => new,
        }
    }

    fn divide(&mut self, state: &mut State, role: Role, inst: &Inst, operands: &[Node]) -> bool {
        let (width, graph) = (inst.ty.int_width().unwrap_or(1), &mut self.graph);
        let mut faults = vec![graph.equals(operands[1], Int::zero(width))];
        if matches!(inst.op, Op::Binary(BinaryOp::SDiv | BinaryOp::SRem)) {
            let negates = graph.equals(operands[1], Int::all_ones(width));
            let is_least = graph.equals(operands[0], Int::min(width, Signedness::Signed));
            let never = graph.bool(false);
            faults.push(graph.select(negates, is_least, never));
        }
        faults.into_iter().all(|fault| self.require(state, role, fault, false))
    }

    /// The code before may choose as it likes, and so chooses as the code after does. Each of its
    /// choices can follow only one of those.
    fn choose(&mut self, state: &mut State, role: Role, operation: Node) -> Node {
        let frozen = self
            .graph
            .as_operation(operation)
            .filter(|it| it.op == Op::Freeze)
            .map(|it| it.operands[0]);
        if let Some(value) = frozen.filter(|&it| self.is_defined(&state.facts, it)) {
            return value;
        }
        self.spend(state.choices.len());
        let (id, facts) = (state.at[role as usize], &state.facts);
        if role == Role::After {
            for tactic in [Tactic::Syntactic, Tactic::Solver] {
                let mut open = state.choices.iter_mut().filter(|it| it.is_open);
                if let Some(choice) =
                    open.find(|it| self.refines(facts, operation, it.operation, tactic))
                {
                    choice.is_open = false;
                    return choice.result;
                }
            }
        } else if self.is_erased_or_moved(id)
            && let Some(choice) = state
                .choices
                .iter()
                .rfind(|it| self.refines(facts, it.operation, operation, Tactic::Syntactic))
        {
            return choice.result;
        }
        let origin = frozen.map_or(Origin::Unknown, Origin::Frozen);
        let result = self.graph.leaf(self.graph.type_of(operation), origin);
        state.choices.push(Choice { operation, result, is_open: role == Role::Before });
        result
    }

    pub(super) fn is_erased_or_moved(&self, id: InstId) -> bool {
        !self.step.is_in_both(id) || self.step.moved.contains(&id)
    }

    fn run_access(&mut self, state: &mut State, role: Role, id: InstId) -> Proving<bool> {
        let inst = &self.code(role).function[id];
        let operands = self.operands(state, role, id).ok_or(Obstacle::NotModelled)?;
        let (stored, pointer, ty) = match operands[..] {
            [value, pointer] => (Some(value), pointer, self.graph.type_of(value)),
            _ => (None, operands[0], inst.ty),
        };
        let access = self.access(inst, pointer, ty).ok_or(Obstacle::NotModelled)?;
        if role == Role::Before && !self.assume_usable(&mut state.facts, pointer) {
            return Ok(false);
        }
        let value = match (stored, role) {
            (Some(value), _) => {
                self.store(state, role, id, access, value);
                return Ok(true);
            }
            (None, Role::Before) => self.load_before(state, access),
            (None, Role::After) => self.load_after(state, id, access),
        };
        Ok(self.give_result(state, role, value))
    }

    /// Removes the obligations that the facts now prove.
    pub(super) fn discharge_obligations(&mut self, state: &mut State) {
        let mut obligations = std::mem::take(&mut state.obligations);
        obligations.retain(|(_, obligation)| !match *obligation {
            Obligation::Holds(condition, value) => {
                self.holds(&state.facts, condition, value, Tactic::Solver)
            }
            Obligation::Defined(node) => match self.graph[node] {
                _ if self.is_defined(&state.facts, node) => true,
                Expression::Restricted(value, _) => {
                    self.is_defined(&state.facts, value)
                        && self.refines(&state.facts, node, value, Tactic::Solver)
                }
                _ => false,
            },
            Obligation::Load(ref access) => self.justified(state, access, access.loaded).is_some(),
        });
        state.obligations = obligations;
    }
}
