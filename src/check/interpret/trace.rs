//! A record of how a run's values came from its inputs, so that a search can work out which input
//! to change to make the run go another way.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flow::Frame;
use super::memory::Backing;
use super::{Eval, InputKey, Interpreter, Stop, Val};
use crate::body::{BlockId, InstId, Symbol};
use crate::ir::{Inst, Op, Value};

/// A longer run keeps only its start.
const MAX_NODES: usize = 10_000;

/// The node of the trace that gave a value, or `None` for a value that depends on no input.
pub type Origin = Option<u32>;

/// An instruction of any function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Site {
    pub function: Symbol,
    pub inst: InstId,
}

/// One value that depends on the inputs.
pub enum Node {
    Input(InputKey),
    Computed { site: Site, op: Op, operands: SmallVec<[(Origin, Val); 2]>, result: Val },
}

/// A branch, switch, select or invoke, as it went one way.
pub struct Decision {
    pub site: Site,
    pub origin: Origin,
    /// What it tested. For an invoke, whether the callee unwound.
    pub value: Val,
    /// Where an `indirectbr` went.
    pub target: Option<BlockId>,
}

/// The data flow of one run.
#[derive(Default)]
pub struct Trace {
    pub nodes: Vec<Node>,
    pub decisions: Vec<Decision>,
    /// The value that made the run undefined, if one did.
    pub fault: Origin,
    has_failed: bool,
    /// What was last stored at each address.
    stored: FxHashMap<u64, (Origin, Val)>,
    /// For the call that is returning: where its result, and whether it unwinds, came from.
    pub(super) returned: Origin,
    pub(super) unwinds: Origin,
}

impl Trace {
    fn add(&mut self, node: Node) -> Origin {
        if self.nodes.len() == MAX_NODES {
            return None;
        }
        self.nodes.push(node);
        Some(self.nodes.len() as u32 - 1)
    }

    pub(super) fn input(&mut self, key: InputKey) -> Origin {
        self.add(Node::Input(key))
    }
}

impl Frame<'_> {
    pub fn origin_of(&self, value: Value) -> Origin {
        match value {
            Value::Inst(id) => *self.origins.get(id.as_u32() as usize)?,
            Value::Param(index) => *self.arg_origins.get(index as usize)?,
            _ => None,
        }
    }
}

impl Interpreter<'_> {
    /// Notes that the result of the present call is this input.
    pub fn trace_result(&mut self, key: InputKey) {
        if let Some(trace) = &mut self.notes.trace {
            trace.returned = trace.input(key);
        }
    }

    /// Records an instruction that has just run, and gives the origin of its result.
    pub fn trace_inst(&mut self, frame: &Frame, id: InstId, result: &Eval<Val>) -> Origin {
        let mut trace = self.notes.trace.take()?;
        let origin = self.record(&mut trace, frame, id, result);
        self.notes.trace = Some(trace);
        origin
    }

    fn record(
        &mut self,
        trace: &mut Trace,
        frame: &Frame,
        id: InstId,
        result: &Eval<Val>,
    ) -> Origin {
        let (inst, returned) = (&frame.function[id], trace.returned.take());
        let site = Site { function: frame.function.header().name, inst: id };
        let first = inst.operands.first().and_then(|&it| frame.origin_of(it));
        let last = inst.operands.last().and_then(|&it| frame.origin_of(it));
        if let (Op::Invoke(_), Ok(_) | Err(Stop::Unwound)) = (inst.op, result) {
            let value = Val::bool(result.is_err());
            trace.decisions.push(Decision {
                site,
                origin: trace.unwinds.take(),
                value,
                target: None,
            });
        }
        let result = match result {
            Ok(result) => result,
            Err(Stop::Undefined(_) | Stop::Unsupported(_)) if !trace.has_failed => {
                trace.has_failed = true;
                trace.fault = match inst.op {
                    Op::Load(_) | Op::Store(_) => last,
                    _ => self.computed(trace, frame, site, &Val::Poison),
                };
                return None;
            }
            Err(_) => return None,
        };
        match (inst.op, &inst.operands[..]) {
            (Op::Br, [_, _, _]) | (Op::Switch | Op::IndirectBr | Op::Select, _) => {
                let value = self.value(frame, inst.operands[0]).ok()?;
                if inst.op != Op::Select && value.is_ill_defined() {
                    (trace.fault, trace.has_failed) = (first, true);
                }
                trace.decisions.push(Decision { site, origin: first, value, target: None });
            }
            (Op::Ret, _) => trace.returned = first,
            (Op::Store(_), &[value, address]) => {
                if let Ok(Val::Pointer(pointer)) = self.value(frame, address) {
                    trace.stored.insert(pointer.address, (first, self.value(frame, value).ok()?));
                }
            }
            (Op::Load(_), &[address]) => {
                let pointer = self.value(frame, address).ok()?;
                if let origin @ Some(_) = self.loaded(trace, inst, &pointer, result) {
                    return origin;
                }
            }
            _ if returned.is_some() => return returned,
            _ => {}
        }
        if inst.has_result() { self.computed(trace, frame, site, result) } else { None }
    }

    /// The origin of a value that was stored by this run, or drawn by the world as a whole.
    fn loaded(&self, trace: &mut Trace, load: &Inst, pointer: &Val, result: &Val) -> Origin {
        let Val::Pointer(pointer) = pointer else { return None };
        if let Some((origin, _)) = trace.stored.get(&pointer.address).filter(|it| it.1 == *result) {
            return *origin;
        }
        let object = self.memory.get(self.object_of(*pointer)?)?;
        let Backing::Drawn { region, origin } = object.backing else { return None };
        let offset = pointer.address.wrapping_sub(object.base).wrapping_sub(origin);
        let key = InputKey::Cell(region, offset, load.ty);
        if self.world.asked.contains(&key) { trace.input(key) } else { None }
    }

    fn computed(&mut self, trace: &mut Trace, frame: &Frame, site: Site, result: &Val) -> Origin {
        let inst = &frame.function[site.inst];
        if inst.operands.iter().all(|&it| frame.origin_of(it).is_none()) {
            return None;
        }
        let mut operands = SmallVec::new();
        for &operand in if inst.callee_name().is_some() { inst.args() } else { &inst.operands } {
            operands.push((frame.origin_of(operand), self.value(frame, operand).ok()?));
        }
        trace.add(Node::Computed { site, op: inst.op, operands, result: result.clone() })
    }
}
