//! GenX bales: the trees that the notes on instructions describe.

use rustc_hash::FxHashMap;

use crate::arch::genx::{BaleInfo, BaleType, write};
use crate::body::InstId;
use crate::ir::{Function, Op, Type, Value};

/// An instruction without a note is a main instruction with nothing baled in.
pub fn info(body: &Function, inst: InstId) -> BaleInfo {
    body[inst].bale.unwrap_or_default()
}

pub fn baled_operand(body: &Function, inst: InstId, operand: usize) -> Option<InstId> {
    if !info(body, inst).has(operand) {
        return None;
    }
    body[inst].operands.get(operand)?.inst()
}

/// One instruction of a bale, with its place in the tree.
#[derive(Clone, Copy)]
pub struct Member {
    pub inst: InstId,
    /// The head has depth 0.
    pub depth: usize,
    /// Which operand of its parent it is.
    pub operand: Option<usize>,
}

/// No instruction has a bale anywhere near this size, but until they are cloned its members may
/// be shared, and the tree of a shared graph can be huge.
const MAX_MEMBERS: usize = 256;

/// The head, and then the tree of each baled operand in turn.
pub fn members(body: &Function, head: InstId) -> Vec<Member> {
    let (mut found, mut pending) =
        (Vec::new(), vec![Member { inst: head, depth: 0, operand: None }]);
    while found.len() < MAX_MEMBERS
        && let Some(parent) = pending.pop()
    {
        found.push(parent);
        pending.extend(info(body, parent.inst).baled().rev().filter_map(|operand| {
            let inst = baled_operand(body, parent.inst, operand)?;
            Some(Member { inst, depth: parent.depth + 1, operand: Some(operand) })
        }));
    }
    found
}

/// The member that gives the bale its opcode. A bale that only moves data has none.
pub fn main_inst(body: &Function, head: InstId) -> Option<InstId> {
    let inner = |&inst: &InstId| match info(body, inst).ty {
        BaleType::GStore | BaleType::Saturate => baled_operand(body, inst, 0),
        BaleType::WrRegion => baled_operand(body, inst, write::NEW),
        _ => None,
    };
    let mut inwards = std::iter::successors(Some(head), inner).take(MAX_MEMBERS);
    inwards.find(|&inst| info(body, inst).ty == BaleType::MainInst)
}

/// One member, with the operands that come from outside the bale.
#[derive(PartialEq, Eq, Hash)]
struct Part {
    op: Option<Op>,
    ty: Type,
    bale_type: BaleType,
    outside: Vec<Option<Value>>,
}

/// Equal for bales that do the same to the same values.
fn fingerprint(body: &Function, head: InstId) -> Vec<Part> {
    let part = |Member { inst, .. }| {
        let (it, info) = (&body[inst], info(body, inst));
        let outside = it.operands.iter().enumerate();
        Part {
            // A call is told by its callee, which is an operand.
            op: Some(it.op).filter(|op| op.call_site().is_none()),
            ty: it.ty,
            bale_type: info.ty,
            outside: outside
                .map(|(at, &value)| if !info.has(at) { Some(value) } else { None })
                .collect(),
        }
    };
    members(body, head).into_iter().map(part).collect()
}

/// All the bales of one function.
#[derive(Default)]
pub struct Bales {
    /// An operand that has not been cloned yet counts as part of its first user.
    parents: FxHashMap<InstId, InstId>,
    /// The heads of the bales that have a note, in layout order.
    pub heads: Vec<InstId>,
}

impl Bales {
    pub fn of(body: &Function) -> Bales {
        let noted: Vec<_> = body.insts().filter(|&inst| body[inst].bale.is_some()).collect();
        let mut parents = FxHashMap::default();
        for &inst in &noted {
            for operand in info(body, inst).baled().filter_map(|at| baled_operand(body, inst, at)) {
                parents.entry(operand).or_insert(inst);
            }
        }
        let heads = noted.into_iter().filter(|inst| !parents.contains_key(inst)).collect();
        Bales { parents, heads }
    }

    pub fn head_of(&self, inst: InstId) -> InstId {
        let outwards = std::iter::successors(Some(inst), |it| self.parents.get(it).copied());
        outwards.take(MAX_MEMBERS).last().unwrap_or(inst)
    }

    /// The heads of the other bales that are equivalent to this one.
    pub fn equivalents(&self, body: &Function, head: InstId) -> Vec<InstId> {
        let wanted = fingerprint(body, head);
        let heads = body.insts().filter(|it| *it != head && !self.parents.contains_key(it));
        heads
            .filter(|&it| body[it].ty == body[head].ty && fingerprint(body, it) == wanted)
            .collect()
    }
}
