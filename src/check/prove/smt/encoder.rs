//! Running one side on symbolic inputs: control flow, and the uses of values.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Encoded;
use super::attributes::demands_a_value;
use super::choice::{ChoiceOrigin, Choices, Input, Role};
use super::event::Events;
use super::memory::{Loads, Remembered};
use super::pointer::Globals;
use super::term::{Term, Terms, substitute};
use super::value::{Lane, Symbolic, lane_types, lane_width, terms_of};
use crate::analysis::Cfg;
use crate::body::{BlockId, InstId};
use crate::check::Pair;
use crate::check::semantics::{self, Contract};
use crate::ir::{AttrWord, Flags, Function, Inst, Module, Op, Type, Value};

/// Each use of an undef value copies its terms, which can double them at every instruction.
const MAX_TERMS: usize = 50_000;

/// What the two sides share. The before side runs first.
pub struct Shared<'a, 't> {
    pub pair: Pair<'a>,
    pub terms: &'t Terms,
    pub choices: Choices<'t>,
    pub params: Vec<Vec<Input<'t>>>,
    pub globals: Globals<'t>,
    /// What holds wherever globals and stack slots are placed.
    pub facts: Vec<Term<'t>>,
    pub events: Events<'t>,
    pub loads: Loads,
    /// The flags that every float operation of the before side has, if it has any.
    pub float_flags: Option<Flags>,
}

/// What one side does.
pub struct Behaviour<'t> {
    pub ub: Term<'t>,
    pub returns: Term<'t>,
    /// `None` if no `ret` can be reached.
    pub result: Option<Symbolic<'t>>,
    pub contract: Contract,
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
    pub remembered: Vec<Remembered<'t>>,
    values: FxHashMap<Value, Symbolic<'t>>,
    used: FxHashSet<Value>,
    is_in_entry: bool,
    edges: FxHashMap<(BlockId, BlockId), Term<'t>>,
    run: Behaviour<'t>,
}

impl<'a, 't> Shared<'a, 't> {
    pub fn new(pair: Pair<'a>, terms: &'t Terms, loads: Loads) -> Self {
        Shared {
            pair,
            terms,
            choices: Choices::new(terms),
            params: Vec::new(),
            globals: Globals::default(),
            facts: Vec::new(),
            events: Events::default(),
            loads,
            float_flags: None,
        }
    }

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
            remembered: Vec::new(),
            values: FxHashMap::default(),
            used: FxHashSet::default(),
            is_in_entry: true,
            edges: FxHashMap::default(),
            run: Behaviour {
                ub: never,
                returns: never,
                result: None,
                contract: Contract::default(),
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

        for (index, param) in header.params.iter().enumerate() {
            if self.role == Role::Before {
                let inputs = self.inputs(param.ty, param.attrs.kinds().any(demands_a_value))?;
                self.shared.params.push(inputs);
            }
            let mut value = self.shared.choices.read(self.role, &self.shared.params[index]);
            self.constrain(&mut value, param.ty, &[param.attrs])?;
            self.values.insert(Value::Param(index as u32), value);
        }
        self.run.contract = Contract(semantics::of_header(self.module, header));
        Ok(())
    }

    /// Any value of type `ty`.
    pub fn inputs(&self, ty: Type, is_defined: bool) -> Encoded<Vec<Input<'t>>> {
        let input = |ty| {
            let bits = self.terms.var(lane_width(self.module, ty));
            let poison = if is_defined { self.terms.bool(false) } else { self.terms.var(1) };
            Input { lane: Lane { bits, poison }, may_be_undef: !is_defined }
        };
        Ok(lane_types(self.module, ty)?.into_iter().map(input).collect())
    }

    fn blocks(&mut self) -> Encoded<()> {
        let (function, cfg) = (self.function, Cfg::of(self.function));
        let mut done = FxHashSet::default();
        for block in cfg.reverse_postorder() {
            self.is_in_entry = done.is_empty();
            if !self.is_in_entry {
                let edges = cfg.predecessors(block).iter();
                let edges = edges.filter_map(|&from| self.edges.get(&(from, block)).copied());
                self.reached = self.terms.any(edges);
            }
            done.insert(block);
            if self.reached.is_false() {
                continue;
            }
            for id in function.insts_of(block).filter(|&id| !function[id].is_debug_info()) {
                self.current = id;
                let lanes = self.step(block, &function[id])?;
                let picks = std::mem::take(&mut self.picks);
                self.values.insert(id.into(), Symbolic { lanes, picks });
            }
            let goes_back = |to| done.contains(to) && self.edges.contains_key(&(block, *to));
            if cfg.successors(block).iter().any(goes_back) {
                return Err("the function has a loop".into());
            }
        }
        Ok(())
    }

    fn step(&mut self, block: BlockId, inst: &Inst) -> Encoded<Vec<Lane<'t>>> {
        if inst.op == Op::Phi || inst.op.is_terminator() {
            self.refuse_metadata(inst)?;
        }
        match inst.op {
            Op::Phi => return self.phi(block, inst),
            Op::Br | Op::Switch => self.branch(block, inst)?,
            Op::Ret => self.leave(inst)?,
            Op::Unreachable => self.ub_if(self.terms.bool(true)),
            op if op.is_terminator() || op.is_pad() => {
                return Err(format!("`{}` is not modelled", op.mnemonic()));
            }
            _ => return self.instruction(inst),
        }
        Ok(Vec::new())
    }

    fn phi(&mut self, block: BlockId, inst: &Inst) -> Encoded<Vec<Lane<'t>>> {
        let mut merged = None;
        for (value, from) in inst.incoming() {
            if let Some(&taken) = self.edges.get(&(from, block)) {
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
        for (target, condition) in targets.into_iter().zip(conditions) {
            let taken = self.reached & condition;
            if !taken.is_false() {
                let edge = self.edges.entry((block, target)).or_insert(taken);
                *edge = *edge | taken;
            }
        }
        Ok(())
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
        value.picks.extend(earlier.iter().flat_map(|it| &it.picks));
        value.lanes = merge(self.reached, value.lanes, earlier.map(|it| it.lanes));
        self.run.result = Some(value);
        self.run.returns = self.run.returns | self.reached;
        Ok(())
    }

    pub fn ub_if(&mut self, condition: Term<'t>) {
        self.run.ub = self.run.ub | (self.reached & condition);
    }

    /// One use of `value`.
    pub fn read(&mut self, value: Value) -> Encoded<Symbolic<'t>> {
        if self.terms.count() > MAX_TERMS {
            return Err("the function is too large".into());
        }
        if let Value::Const(constant) = value {
            let outer = std::mem::take(&mut self.picks);
            let lanes = self.constant(constant)?;
            return Ok(Symbolic { lanes, picks: std::mem::replace(&mut self.picks, outer) });
        }
        let known = self.values.get(&value).ok_or("a value is used before it is defined")?.clone();
        Ok(if self.used.insert(value) { known } else { self.pick_again(&known) })
    }

    /// One use of `value`, whose undef passes on to the current instruction's result.
    pub fn operand(&mut self, value: Value) -> Encoded<Vec<Lane<'t>>> {
        let value = self.read(value)?;
        Ok(self.absorb(value))
    }

    pub fn absorb(&mut self, value: Symbolic<'t>) -> Vec<Lane<'t>> {
        self.picks.extend(value.picks);
        value.lanes
    }

    pub fn pick_again(&mut self, value: &Symbolic<'t>) -> Symbolic<'t> {
        let mut picks = Vec::new();
        let terms = substitute(&terms_of(&value.lanes), &value.picks, |pick| {
            let again = self.shared.choices.repeat(pick);
            picks.push(again);
            again
        });
        let lanes = terms.chunks(2).map(|pair| Lane { bits: pair[0], poison: pair[1] }).collect();
        Symbolic { lanes, picks }
    }

    /// Poison is undefined behaviour here, and so is a value that two uses could see differently.
    pub fn require_defined(&mut self, value: &mut Symbolic<'t>) {
        let again = self.pick_again(value);
        for (lane, other) in value.lanes.iter_mut().zip(again.lanes) {
            self.ub_if(lane.poison);
            self.ub_if(!lane.bits.equals(other.bits));
            *lane = Lane::defined(lane.bits);
        }
        value.picks.clear();
    }

    /// Spares later uses their picks, once every run has had to find `value` defined.
    pub fn learn(&mut self, value: Value, defined: &Symbolic<'t>) {
        if self.is_in_entry && value.var().is_some() {
            self.values.insert(value, defined.clone());
        }
    }

    pub fn choose(&mut self, source: ChoiceOrigin<'t>, width: u32) -> Term<'t> {
        self.shared.choices.make(self.role, source, width)
    }
}

fn merge<'t>(taken: Term<'t>, lanes: Vec<Lane<'t>>, rest: Option<Vec<Lane<'t>>>) -> Vec<Lane<'t>> {
    let Some(rest) = rest else { return lanes };
    lanes.into_iter().zip(rest).map(|(lane, other)| Lane::select(taken, lane, other)).collect()
}
