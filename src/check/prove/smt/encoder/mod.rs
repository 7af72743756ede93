//! Running one side on symbolic inputs: its blocks, branches and returns.

mod uses;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Encoded;
use super::attributes::demands_a_value;
use super::choice::{ChoiceOrigin, Input, Role};
use super::identity::{IDENTITY_BITS, private_slots};
use super::memory::{Change, View};
use super::pointer::Pointer;
use super::shared::{MemoryModel, Shared};
use super::term::{Term, Terms};
use super::value::{Lane, Symbolic, lane_types, lane_width};
use crate::analysis::Cfg;
use crate::body::{BlockId, InstId};
use crate::check::semantics::{self, Contract};
use crate::ir::{AttrWord, Function, Inst, Module, Op, Type, Value};

/// All that one side does, as formulas over its inputs.
pub struct Behaviour<'t> {
    pub ub: Term<'t>,
    pub returns: Term<'t>,
    /// `None` if no `ret` can be reached.
    pub result: Option<Symbolic<'t>>,
    pub contract: Contract,
    /// Memory as the caller finds it.
    pub memory: View<'t>,
    /// When the run would go round its loops more often than it was unrolled.
    pub is_cut_short: Term<'t>,
    /// Each edge, as often as it was met, with when it is taken.
    pub edges: Vec<(BlockId, BlockId, Term<'t>)>,
}

/// One pass through a block, by its number. Unrolling gives a block several.
type Visit = usize;

/// What an instruction gave in one visit, and when that visit is made.
struct Definition<'t> {
    visit: Visit,
    reached: Term<'t>,
    value: Symbolic<'t>,
}

/// The state of one side as it is turned into terms.
pub struct Encoder<'w, 'a, 't> {
    pub shared: &'w mut Shared<'a, 't>,
    pub terms: &'t Terms,
    pub role: Role,
    pub module: &'a Module,
    pub function: &'a Function,
    pub current: InstId,
    /// When the current instruction runs.
    pub reached: Term<'t>,
    /// The picks in what the current instruction has read.
    pub picks: Vec<Term<'t>>,
    pub visit: Visit,
    /// For each visit, the latest one that every path to it has been through.
    dominators: Vec<Visit>,
    pub changes: Vec<(Visit, Term<'t>, Rc<Change<'t>>)>,
    pub private_slots: FxHashSet<InstId>,
    /// Each private slot, with when it is outside its lifetime.
    pub dormant: Vec<(Pointer<'t>, Term<'t>)>,
    /// The number of the latest event that cannot be removed.
    pub latest_event: Term<'t>,
    /// Kept only where loops are unrolled.
    definitions: FxHashMap<Value, Vec<Definition<'t>>>,
    values: FxHashMap<Value, Symbolic<'t>>,
    used: FxHashSet<Value>,
    /// The edges whose target has yet to be visited, each with its source's visit.
    edges: FxHashMap<(BlockId, BlockId), (Visit, Term<'t>)>,
    run: Behaviour<'t>,
}

impl<'t> Shared<'_, 't> {
    pub fn run(&mut self, role: Role) -> Encoded<Behaviour<'t>> {
        let side = if role == Role::Before { self.pair.before } else { self.pair.after };
        let (terms, never) = (self.terms, self.terms.bool(false));
        let mut encoder = Encoder {
            shared: self,
            terms,
            role,
            module: side.module,
            function: side.function,
            current: InstId::from_u32(0),
            reached: !never,
            picks: Vec::new(),
            visit: 0,
            dominators: Vec::new(),
            changes: Vec::new(),
            private_slots: FxHashSet::default(),
            dormant: Vec::new(),
            latest_event: terms.number(16, 0u8),
            definitions: FxHashMap::default(),
            values: FxHashMap::default(),
            used: FxHashSet::default(),
            edges: FxHashMap::default(),
            run: Behaviour {
                ub: never,
                returns: never,
                result: None,
                contract: Contract::default(),
                memory: View::default(),
                is_cut_short: never,
                edges: Vec::new(),
            },
        };
        encoder.enter()?;
        encoder.blocks()?;
        Ok(encoder.run)
    }
}

impl<'t> Encoder<'_, '_, 't> {
    fn enter(&mut self) -> Encoded<()> {
        let header = self.function.header();
        if self.shared.model != MemoryModel::Events {
            self.check_memory_is_modelled()?;
            self.private_slots = private_slots(self.function);
        }
        for (index, param) in header.params.iter().enumerate() {
            if self.role == Role::Before {
                let is_defined = param.attrs.kinds().any(demands_a_value);
                let inputs = self.inputs(param.ty, is_defined, Some(index))?;
                self.shared.params.push(inputs);
            }
            let mut value = match self.shared.given.get(index) {
                Some(&given) => self.read(given.into())?,
                None => self.shared.choices.read(self.role, &self.shared.params[index]),
            };
            self.constrain(&mut value, param.ty, &[param.attrs])?;
            self.values.insert(Value::Param(index as u32), value);
        }
        self.run.contract = Contract(semantics::of_header(self.module, header));
        Ok(())
    }

    /// Any value of type `ty` that a call may give, or that a parameter may have.
    pub fn inputs(
        &mut self,
        ty: Type,
        is_defined: bool,
        parameter: Option<usize>,
    ) -> Encoded<Vec<Input<'t>>> {
        let is_defined = is_defined || self.shared.model == MemoryModel::Concrete;
        let mut inputs = Vec::new();
        for ty in lane_types(self.module, ty)? {
            let bits = match self.shared.model {
                MemoryModel::Contents | MemoryModel::Concrete if ty.is_pointer() => {
                    self.pointer_from_outside(ty, parameter)?
                }
                _ => self.terms.var(self.lane_width(ty)),
            };
            let poison = if is_defined { self.terms.bool(false) } else { self.terms.var(1) };
            inputs.push(Input { lane: Lane { bits, poison }, may_be_undef: !is_defined });
        }
        Ok(inputs)
    }

    pub fn lane_width(&self, ty: Type) -> u32 {
        let has_identity = ty.is_pointer() && self.shared.model != MemoryModel::Events;
        lane_width(self.module, ty) + if has_identity { IDENTITY_BITS } else { 0 }
    }

    /// Goes through the blocks once for each iteration. An edge that goes back waits for the next.
    fn blocks(&mut self) -> Encoded<()> {
        let cfg = Cfg::of(self.function);
        let order = cfg.reverse_postorder();
        for _ in 0..=self.shared.iterations {
            let mut done = FxHashSet::default();
            for &block in &order {
                done.insert(block);
                let sources = cfg.predecessors(block).iter();
                let ways =
                    sources.filter_map(|&from| Some((from, self.edges.remove(&(from, block))?)));
                let ways = Vec::from_iter(ways);
                if self.arrive(&ways) {
                    self.block(block, &ways)?;
                }
                let goes_back = |to| done.contains(to) && self.edges.contains_key(&(block, *to));
                if self.shared.iterations == 0 && cfg.successors(block).iter().any(goes_back) {
                    return Err("the function has a loop".into());
                }
            }
        }
        let left = self.run.edges.iter().filter_map(|it| self.edges.get(&(it.0, it.1)));
        self.run.is_cut_short = self.terms.any(left.map(|it| it.1));
        Ok(())
    }

    /// Starts a visit, unless no run makes it.
    fn arrive(&mut self, ways: &[(BlockId, (Visit, Term<'t>))]) -> bool {
        if !self.dominators.is_empty() {
            self.reached = self.terms.any(ways.iter().map(|it| it.1.1));
        }
        if self.reached.is_false() {
            return false;
        }
        let meet = |mut a: Visit, mut b: Visit| {
            while a != b {
                (a, b) = (a.min(b), self.dominators[a.max(b)]);
            }
            a
        };
        let dominator = ways.iter().map(|it| it.1.0).reduce(meet).unwrap_or(0);
        self.visit = self.dominators.len();
        self.dominators.push(dominator);
        true
    }

    /// Whether every path to the current instruction has been through `visit`.
    pub fn has_passed(&self, visit: Visit) -> bool {
        let mut at = self.visit;
        while at > visit {
            at = self.dominators[at];
        }
        at == visit
    }

    fn block(&mut self, block: BlockId, ways: &[(BlockId, (Visit, Term<'t>))]) -> Encoded<()> {
        let function = self.function;
        // The phis all read before any of them writes.
        let mut phis = Vec::new();
        for id in function.phis(block) {
            self.current = id;
            let lanes = self.phi(&function[id], ways)?;
            phis.push((id, Symbolic { lanes, picks: std::mem::take(&mut self.picks) }));
        }
        phis.into_iter().for_each(|(id, value)| self.define(id, value));
        let is_code = |&id: &InstId| function[id].op != Op::Phi && !function[id].is_debug_info();
        for id in function.insts_of(block).filter(is_code) {
            self.current = id;
            let lanes = self.step(block, &function[id])?;
            let picks = std::mem::take(&mut self.picks);
            self.define(id, Symbolic { lanes, picks });
        }
        Ok(())
    }

    fn define(&mut self, id: InstId, value: Symbolic<'t>) {
        if self.shared.iterations > 0 {
            let definition =
                Definition { visit: self.visit, reached: self.reached, value: value.clone() };
            self.definitions.entry(id.into()).or_default().push(definition);
        }
        self.values.insert(id.into(), value);
    }

    fn step(&mut self, block: BlockId, inst: &Inst) -> Encoded<Vec<Lane<'t>>> {
        if inst.op.is_terminator() {
            self.refuse_metadata(inst)?;
        }
        match inst.op {
            Op::Br | Op::Switch => self.branch(block, inst)?,
            Op::Ret => self.leave(inst)?,
            Op::Unreachable => self.ub_if(self.terms.bool(true)),
            // A search keeps to the inputs on which nothing unwinds.
            Op::Invoke(_) if self.shared.model == MemoryModel::Concrete => {
                let result = self.event(inst)?;
                self.jump(block, inst.destinations().zip([self.terms.bool(true)]));
                return Ok(result);
            }
            op if op.is_terminator() || op.is_pad() => {
                return Err(format!("`{}` is not modelled", op.mnemonic()));
            }
            _ if self.shared.model != MemoryModel::Events
                && let Some(lanes) = self.on_memory(inst)? =>
            {
                return Ok(lanes);
            }
            _ => return self.instruction(inst),
        }
        Ok(Vec::new())
    }

    fn phi(
        &mut self,
        inst: &Inst,
        ways: &[(BlockId, (Visit, Term<'t>))],
    ) -> Encoded<Vec<Lane<'t>>> {
        self.refuse_metadata(inst)?;
        let mut merged = None;
        for (value, from) in inst.incoming() {
            if let Some(&(_, (_, taken))) = ways.iter().find(|it| it.0 == from) {
                merged = Some(merge(taken, self.operand(value)?, merged));
            }
        }
        let lanes = merged.ok_or("a phi has no value")?;
        self.passed_with_flags(lanes, inst)
    }

    fn branch(&mut self, block: BlockId, inst: &Inst) -> Encoded<()> {
        let targets: Vec<_> = inst.destinations().collect();
        let mut conditions = vec![self.terms.bool(true)];
        if inst.operands[0].block().is_none() {
            let mut tested = self.read(inst.operands[0])?;
            self.require_defined(&mut tested);
            self.learn(inst.operands[0], &tested);
            let bits = tested.lanes[0].bits;
            conditions = vec![bits, !bits];
            if inst.op == Op::Switch {
                let cases = inst.cases().filter_map(|(case, _)| case.as_int());
                conditions = cases.map(|case| bits.equals(self.terms.int(case.clone()))).collect();
                conditions.insert(0, !self.terms.any(conditions.iter().copied()));
            }
        }
        self.jump(block, targets.into_iter().zip(conditions));
        Ok(())
    }

    fn jump(&mut self, block: BlockId, targets: impl Iterator<Item = (BlockId, Term<'t>)>) {
        for (target, condition) in targets {
            let taken = self.reached & condition;
            if !taken.is_false() {
                let edge = self.edges.entry((block, target)).or_insert((self.visit, taken));
                edge.1 = edge.1 | taken;
                self.run.edges.push((block, target, taken));
            }
        }
    }

    fn leave(&mut self, inst: &Inst) -> Encoded<()> {
        let header = self.function.header();
        let mut value = Symbolic::default();
        if let Some(&operand) = inst.operands.first() {
            value = self.read(operand)?;
            self.constrain(&mut value, header.result, &[header.result_attrs])?;
        }
        self.ub_if(self.terms.bool(self.module.has(header.attrs, AttrWord::NoReturn)));
        let earlier = self.run.result.take();
        self.run.memory = match earlier {
            None => self.view(),
            Some(_) => self.changes.iter().map(|it| (it.1, it.2.clone())).collect(),
        };
        value.picks.extend(earlier.iter().flat_map(|it| &it.picks));
        value.lanes = merge(self.reached, value.lanes, earlier.map(|it| it.lanes));
        self.run.result = Some(value);
        self.run.returns = self.run.returns | self.reached;
        Ok(())
    }

    pub fn ub_if(&mut self, condition: Term<'t>) {
        self.run.ub = self.run.ub | (self.reached & condition);
    }

    pub fn choose(&mut self, source: ChoiceOrigin<'t>, width: u32) -> Term<'t> {
        self.shared.choices.make(self.role, source, width)
    }
}

fn merge<'t>(taken: Term<'t>, lanes: Vec<Lane<'t>>, rest: Option<Vec<Lane<'t>>>) -> Vec<Lane<'t>> {
    let Some(rest) = rest else { return lanes };
    lanes.into_iter().zip(rest).map(|(lane, other)| Lane::select(taken, lane, other)).collect()
}
