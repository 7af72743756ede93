//! Calls, returns and the other instructions that both sides have to run together.

use super::code::Kind;
use super::graph::{Node, Origin};
use super::memory::{Access, Target};
use super::promises::Promises;
use super::refinement::Tactic;
use super::state::{Choice, Role, State};
use super::{Obstacle, Prover, Proving};
use crate::body::InstId;
use crate::check::semantics::{self, Meaning, Position, Property, attrs_at, promises_no_more};
use crate::ir::{AttrKind, AttrWord, Const, Inst, Intrinsic, MemoryEffects, Op, Type};

impl Prover<'_> {
    /// Runs the event that the code before is at, and its match. Gives the states that follow.
    pub(super) fn run_event(&mut self, state: &mut State) -> Proving<Vec<State>> {
        let [old_id, new_id] = state.at;
        let (old, new) = (&self.step.before[old_id], &self.step.after[new_id]);
        let operands = self.event_operands(state, Role::Before)?;
        if !self.assume_operands(state, old, &operands) {
            return Ok(Vec::new());
        }
        self.match_event(state, &operands)?;

        self.discharge_obligations(state);
        if let Some(&(id, _)) = state.obligations.first() {
            return Err(Obstacle::Undefined(id));
        }
        self.pair_stores(state);
        let ending = self.lifetime_of(old_id, &operands);
        let is_return = old.op == Op::Ret;
        state
            .memory
            .discard(|it| Some(it) == ending || is_return && self.graph.as_slot(it).is_some());
        if !state.memory.has_all_stores_paired() {
            return Err(Obstacle::Memory(old_id));
        }

        let result = self.graph.leaf(old.ty, Origin::Unknown);
        if old.has_result() && semantics::is_removable(self.step.module, old) {
            let operation = self.reading(state, &operands);
            state.choices.push(Choice { operation, result, is_open: false });
        }
        self.write_effects(state, &operands);
        let mut following = Vec::new();
        if let Some(handlers) = old.destinations().zip(new.destinations()).nth(1) {
            let mut unwound = state.clone();
            self.jump(&mut unwound, Role::Before, handlers.0)?;
            self.jump(&mut unwound, Role::After, handlers.1)?;
            following.push(unwound);
        }
        let lists = attrs_at(self.step.module, old, Position::Function);
        let returns = !matches!(old.op, Op::Ret | Op::Resume)
            && !lists.into_iter().any(|it| self.step.module.has(it, AttrWord::NoReturn));
        let roles = [Role::Before, Role::After];
        if returns
            && (!old.has_result() || roles.iter().all(|&it| self.give_result(state, it, result)))
        {
            for (role, inst) in roles.into_iter().zip([old, new]) {
                match inst.destinations().next() {
                    Some(next) => self.jump(state, role, next)?,
                    None => self.step_over(state, role)?,
                }
            }
            following.push(state.take());
        }
        Ok(following)
    }

    fn event_operands(&mut self, state: &mut State, role: Role) -> Proving<Vec<Node>> {
        let id = state.at[role as usize];
        let operands = self.operands(state, role, id).ok_or(Obstacle::NotModelled)?;
        let is_whole = self.code(role).function[id].described.is_empty();
        if is_whole { Ok(operands.to_vec()) } else { Err(Obstacle::NotModelled) }
    }

    /// What the event of the code before needs of its operands. False if that ends the path.
    fn assume_operands(&mut self, state: &mut State, old: &Inst, operands: &[Node]) -> bool {
        if let (Op::Ret, &[value]) = (old.op, operands) {
            let attrs = self.step.before.header().result_attrs;
            return !Promises::of_attrs(self.step.module, Position::Result, attrs).is_defined
                || self.assume_defined(&mut state.facts, value);
        }
        let accessed = self.accessed_bytes(state.at[0], operands);
        self.pass_arguments(state, Role::Before, operands)
            && operands.iter().zip(accessed).all(|(&pointer, bytes)| {
                bytes == 0 || self.assume_usable(&mut state.facts, pointer)
            })
    }

    /// How many bytes a call is sure to access through each of its first two arguments.
    fn accessed_bytes(&mut self, id: InstId, operands: &[Node]) -> [u64; 2] {
        use Intrinsic::*;
        let (module, call) = (self.step.module, &self.step.before[id]);
        let length = operands.get(2).and_then(|&it| self.graph.as_int(it)?.to_u64()).unwrap_or(0);
        let is_volatile =
            operands.get(3).is_none_or(|&it| self.graph.as_int(it).is_none_or(|it| it.is_one()));
        let Some(name) = call.callee_name() else { return [0, 0] };
        let bytes = match (self.promises(Role::Before, id).intrinsic, &*name) {
            (Some(Memcpy | Memmove), _) if !is_volatile => return [length, length],
            (Some(Memset), _) if !is_volatile => return [length, 0],
            (_, "strlen" | "strchr" | "strrchr") => [1, 0],
            (_, "strcmp" | "strcpy" | "strcat" | "strstr") => [1, 1],
            (_, "strncmp") => [length.min(1); 2],
            (_, "memchr") => [length.min(1), 0],
            (_, "memcmp" | "bcmp") => [length; 2],
            _ => return [0, 0],
        };
        let lists = attrs_at(module, call, Position::Function).into_iter().chain([self
            .step
            .before
            .header()
            .attrs]);
        let mut properties =
            lists.flat_map(|it| semantics::of_attrs(module, Position::Function, it));
        let is_standard = module.definition(name).is_none()
            && module.callee(call).is_some()
            && (0..2).all(|at| {
                bytes[at] == 0
                    || call
                        .args()
                        .get(at)
                        .is_some_and(|&it| self.step.before.type_of(it).is_pointer())
            })
            && !properties.any(|it| it.name == "nobuiltin" || it.name.starts_with("no-builtin"));
        if is_standard { bytes } else { [0, 0] }
    }

    /// Checks that the code after is at the same event, with operands that refine `operands`.
    fn match_event(&mut self, state: &mut State, operands: &[Node]) -> Proving<()> {
        let mismatch = Obstacle::Mismatch(state.at[0], state.at[1]);
        if self.code(Role::After).kinds[state.at[1]] != Kind::Event
            || !self.is_same_event(state, operands)
        {
            return Err(mismatch);
        }
        let shown = self.event_operands(state, Role::After)?;
        if shown.len() != operands.len() {
            return Err(mismatch);
        }
        // The callee is last, and the quickest to tell apart.
        for (&new, &old) in shown.iter().zip(operands).rev() {
            if !self.refines(&state.facts, new, old, Tactic::Solver) {
                return Err(mismatch);
            }
        }
        // What refines a defined value is that value.
        let passed = shown.iter().zip(operands);
        let passed =
            passed.map(|(&new, &old)| if self.is_defined(&state.facts, old) { old } else { new });
        let passed = Vec::from_iter(passed);
        self.pass_arguments(state, Role::After, &passed);
        Ok(())
    }

    fn is_same_event(&mut self, state: &State, operands: &[Node]) -> bool {
        let [old_id, new_id] = state.at;
        let (old, new) = (&self.step.before[old_id], &self.step.after[new_id]);
        if !old.ty.agrees_with(new.ty) || !promises_no_more(old, new) {
            return false;
        }
        let (a, b) = match (old.op, new.op) {
            (a, b) if a == b => return true,
            (Op::Call(a), Op::Call(b)) | (Op::Invoke(a), Op::Invoke(b)) => (a, b),
            _ => return false,
        };
        let (promised, wanted) =
            (self.promises(Role::Before, old_id), self.promises(Role::After, new_id));
        let accessed = self.accessed_bytes(old_id, operands);
        // What is promised of a value has become part of that value.
        let is_kept = |it: &Property| match (it.position, it.attr.kind) {
            (Position::Param(at @ 0..2), AttrKind::Dereferenceable(bytes)) => bytes <= accessed[at],
            // An exception that a `call` lets through leaves the function.
            (Position::Function, AttrKind::Word(AttrWord::NoUnwind)) => {
                matches!(old.op, Op::Call(_))
                    && self.step.module.has(self.step.before.header().attrs, AttrWord::NoUnwind)
            }
            (position, _) => position != Position::Function && it.meaning == Meaning::Value,
        };
        (a.ty, &a.bundles) == (b.ty, &b.bundles)
            && (semantics::keeps_tail(self.step.after, old, new)
                || self.may_become_tail_call(old, new, operands))
            && promised.contract.changed_settings(&wanted.contract).next().is_none()
            && promised.contract.new_promises(&wanted.contract).all(is_kept)
    }

    /// Whether the frame holds only slots that the callee cannot reach.
    fn may_become_tail_call(&self, old: &Inst, new: &Inst, operands: &[Node]) -> bool {
        let is_private = |id| {
            self.slots
                .get(&id)
                .and_then(|&it| self.graph.as_slot(it))
                .is_some_and(|it| it.is_private)
        };
        let function = self.step.after;
        !old.is_musttail()
            && !new.is_musttail()
            && !semantics::has_arguments_in_frame(function.header())
            && operands.iter().all(|&it| self.graph.as_slot(self.graph.object_of(it)).is_none())
            && function
                .insts()
                .all(|id| !matches!(function[id].op, Op::Alloca { .. }) || is_private(id))
    }

    /// The slot whose lifetime an instruction of the code before starts or ends.
    fn lifetime_of(&mut self, id: InstId, operands: &[Node]) -> Option<Node> {
        let (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) =
            self.promises(Role::Before, id).intrinsic?
        else {
            return None;
        };
        let &pointer = operands[..self.step.before[id].args().len()].last()?;
        self.graph.as_slot(pointer).map(|_| pointer)
    }

    /// A node that stands for the current event of the code before, with all that it can read.
    fn reading(&mut self, state: &State, operands: &[Node]) -> Node {
        let inst = &self.step.before[state.at[0]];
        let call = self.promises(Role::Before, state.at[0]);
        let copies = call.contract.0.iter().any(|it| matches!(it.attr.kind, AttrKind::ByVal(_)));
        let reads = copies || self.step.module.effects(inst).reads();
        let history = if reads { state.memory.history() } else { Default::default() };
        let key = (history, (call.bare, inst.ty, inst.flags), operands.to_vec());
        let graph = &mut self.graph;
        *self.reads.calls.entry(key).or_insert_with(|| graph.leaf(Type::VOID, Origin::Unknown))
    }

    /// Runs an event that the code after lacks, if nothing can tell that it does.
    pub(super) fn run_erased_event(&mut self, state: &mut State) -> Proving<bool> {
        let (id, module) = (state.at[0], self.step.module);
        let inst = &self.step.before[id];
        if self.step.after.block_of(id).is_some() || !matches!(inst.op, Op::Call(_)) {
            return Ok(false);
        }
        let operands = self.event_operands(state, Role::Before)?;
        if let Some(slot) = self.lifetime_of(id, &operands) {
            let is_unseen =
                self.graph.as_slot(slot).is_some_and(|it| it.is_erased && it.is_private);
            if is_unseen {
                state.memory.discard(|it| it == slot);
                self.write_effects(state, &operands);
            }
            return Ok(is_unseen);
        } else if !semantics::is_removable(module, inst) {
            return Ok(inst.intrinsic() == Some(Intrinsic::Assume));
        }
        let operation = self.reading(state, &operands);
        let earlier =
            state.choices.iter().rfind(|it| it.operation == operation).map(|it| it.result);
        let result = earlier.unwrap_or_else(|| self.graph.leaf(inst.ty, Origin::Unknown));
        self.give_result(state, Role::Before, result);
        Ok(true)
    }

    /// Runs a `memset` that only the code after has, if it does what some stores did.
    pub(super) fn run_new_fill(&mut self, state: &mut State) -> Proving<bool> {
        let (id, module) = (state.at[1], self.step.module);
        let inst = &self.step.after[id];
        if self.step.before.block_of(id).is_some() && self.step.before[id].callee() == inst.callee()
            || !matches!(inst.op, Op::Call(site) if site.bundles.is_empty() && site.tail.is_none())
            || self.promises(Role::After, id).intrinsic != Some(Intrinsic::Memset)
        {
            return Ok(false);
        }
        let mut align = 1;
        for property in semantics::of_inst(module, inst) {
            match (property.position, property.attr.kind) {
                (Position::Param(0), AttrKind::Align(bytes)) => align = bytes.max(align),
                _ => return Ok(false),
            }
        }
        let pointer = self.operand(state, Role::After, inst.operands[0])?;
        let numbers = inst.args()[1..].iter().map(|it| it.constant()?.as_int()?.to_u64());
        Ok(match numbers.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[byte, size, 0]) => {
                self.pair_fill(state, &Access::of_bytes(pointer, size, align), byte)
            }
            _ => false,
        })
    }

    /// Forgets what the current event of the code before may write over, or free.
    fn write_effects(&mut self, state: &mut State, operands: &[Node]) {
        let (id, inst) = (state.at[0], &self.step.before[state.at[0]]);
        let effects = self.step.module.effects(inst).memory;
        if !effects.intersects(MemoryEffects::WRITE) {
            return;
        }
        state.accesses.clear();
        let mut written = self.graph.leaf(Type::VOID, Origin::Unknown);
        let intrinsic = self.promises(Role::Before, id).intrinsic;
        let is_plain = |&it: &Node| {
            !self.graph.type_of(it).is_vector() && !self.graph.type_of(it).is_aggregate()
        };
        let mut targets = vec![Target::Hidden];
        if effects.contains(MemoryEffects::WRITE_OTHER)
            || inst.op.call_site().is_none()
            || !operands.iter().all(is_plain)
        {
            targets = vec![Target::Anything];
        } else if let (
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset),
            [length @ (1..), _],
        ) = (intrinsic, self.accessed_bytes(id, operands))
        {
            targets = vec![Target::Bytes(self.location(operands[0]), length)];
        } else if effects.contains(MemoryEffects::WRITE_ARGUMENTS) {
            let pointers = operands[..inst.args().len()]
                .iter()
                .filter(|&&it| self.graph.type_of(it).is_pointer());
            targets.extend(pointers.map(|&it| Target::Object(self.graph.object_of(it))));
        }
        if intrinsic == Some(Intrinsic::LifetimeStart)
            && let Some(slot) = self.lifetime_of(id, operands)
        {
            (targets, written) =
                (vec![Target::Object(slot)], self.graph.constant(Const::undef(Type::I8)));
        }
        targets.into_iter().for_each(|target| state.memory.write(target, written));
    }
}
