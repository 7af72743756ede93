//! What is known at a point of the code before, and of a value that a slice does not look into.

use super::claim::Point;
use super::kinds::{is_about_value, may_trap};
use super::sign::is_never_negative;
use crate::body::{BlockId, InstId, Symbol};
use crate::check::claim::Step;
use crate::check::semantics::is_ordinary_object;
use crate::ir::Signedness::Signed;
use crate::ir::{
    Attr, AttrKind, AttrWord, Attrs, Const, ConstKind, Function, Inst, Int, Intrinsic, Op,
    TypeKind, Value,
};

/// How many dominators, and how many instructions of each, are searched.
const MAX_BLOCKS: usize = 64;
const MAX_INSTS: usize = 64;

/// A known condition: whether `subject` is true or, given a `case`, equal to that.
pub struct Fact {
    pub subject: Value,
    pub case: Option<Const>,
    pub holds: bool,
}

impl Step<'_> {
    /// The branches and assumptions that every run has passed to get to `point`, nearest first.
    pub(super) fn facts_at(&self, point: Point) -> Vec<Fact> {
        let body = self.before;
        let (mut facts, last) = match point {
            Point::Before(inst) => (Vec::new(), Some(inst)),
            Point::Edge { from, to } => (self.facts_on(from, to), body.last_inst(from)),
        };
        let Some((last, home)) = last.and_then(|it| Some((it, body.block_of(it)?))) else {
            return facts;
        };
        for block in self.flow.dominators_of(home).take(MAX_BLOCKS) {
            let end = if block == home { Some(last) } else { body.last_inst(block) };
            let earlier = end.into_iter().flat_map(|end| body.insts_before(end)).take(MAX_INSTS);
            let assumes = earlier.filter(|&it| body[it].intrinsic() == Some(Intrinsic::Assume));
            let conditions = assumes.filter_map(|it| body[it].args().first());
            facts.extend(conditions.map(|&subject| Fact { subject, case: None, holds: true }));
            if let &[from] = self.flow.predecessors(block) {
                facts.extend(self.facts_on(from, block));
            }
        }
        facts
    }

    /// The fact that `pointer` is not null, if an access through it on the way to `point` has shown
    /// that.
    pub(super) fn fact_of_access(&self, pointer: Value, point: Point) -> Option<Fact> {
        let at = match point {
            Point::Before(inst) => inst,
            Point::Edge { from, .. } => self.before.last_inst(from)?,
        };
        if !self.was_accessed(pointer, at) {
            return None;
        }
        let ty = self.before.type_of(pointer);
        let null = Const::zero(ty.without_pointees());
        let fact = Fact { subject: pointer, case: Some(null), holds: false };
        if ty.address_space() == Some(0) && !self.null_is_valid() { Some(fact) } else { None }
    }

    fn facts_on(&self, from: BlockId, to: BlockId) -> Vec<Fact> {
        let Some(branch) = self.before.last_inst(from).map(|it| &self.before[it]) else {
            return Vec::new();
        };
        let is_only_way = branch.destinations().filter(|&it| it == to).count() == 1;
        match (branch.op, &branch.operands[..]) {
            (Op::Br, &[subject, yes, _]) if is_only_way => {
                vec![Fact { subject, case: None, holds: yes == Value::Block(to) }]
            }
            (Op::Switch, &[subject, default, ..]) if is_only_way => {
                let holds = default != Value::Block(to);
                let cases = branch.cases().filter(|it| !holds || it.1 == to);
                cases.map(|(case, _)| Fact { subject, case: Some(case), holds }).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The pure instructions nearby that may trap, and that a run which gets to `point` has either
    /// passed or is about to reach.
    pub(super) fn traps_around(&self, point: Point) -> Vec<InstId> {
        let (Point::Before(at), body) = (point, self.before) else { return Vec::new() };
        let is_quiet = |&it: &InstId| self.is_pure(&body[it]) || body[it].is_debug_info();
        let ahead = [at].into_iter().chain(body.insts_after(at)).take_while(is_quiet).take(4);
        let passed = self.touched.iter().copied().filter(|&it| self.flow.precedes(body, it, at));
        let traps = |&it: &InstId| self.is_pure(&body[it]) && may_trap(self.module, &body[it]);
        passed.chain(ahead).filter(traps).collect()
    }

    /// Attributes that are true of `value` wherever it is available.
    pub(super) fn known_attrs(&self, body: &Function, value: Value) -> Attrs {
        let mut known: Vec<Attr> = Vec::new();
        let excludes_null = body.type_of(value).address_space() == Some(0) && !self.null_is_valid();
        let object = |is_there: bool| {
            let nonnull = if is_there && excludes_null { Some(AttrWord::NonNull) } else { None };
            [AttrWord::NoUndef].into_iter().chain(nonnull).map(Attr::from)
        };
        let written = |attrs: Attrs| {
            let is_object = attrs.kinds().any(|it| matches!(it, AttrKind::Dereferenceable(1..)));
            let implied = if is_object { Some(object(true)) } else { None };
            attrs.list().iter().copied().filter(is_about_value).chain(implied.into_iter().flatten())
        };
        match (value, body.def(value)) {
            (Value::Param(at), _) => known.extend(written(body.header().params[at as usize].attrs)),
            (Value::Const(global), _) => known.extend(object(self.is_always_there(global))),
            (_, Some(inst)) => match inst.op {
                Op::Alloca { .. } => known.extend(object(true)),
                Op::Freeze => known.push(AttrWord::NoUndef.into()),
                Op::Phi if let TypeKind::Int(width @ 2..) = *inst.ty => {
                    let [low, high] = [Int::zero(width), Int::min(width, Signed)].map(Const::int);
                    if is_never_negative(body, value) {
                        known.push(range(low, high));
                    }
                }
                Op::Load(_) => known.extend(self.attrs_of_metadata(inst)),
                Op::Call(site) | Op::Invoke(site) => {
                    let declared = self.module.callee(inst).map(|it| it.result_attrs);
                    known.extend(
                        written(site.result_attrs).chain(written(declared.unwrap_or_default())),
                    );
                    known.extend(self.attrs_of_metadata(inst));
                }
                _ => {}
            },
            _ => {}
        }
        // One of each kind, in one order.
        known.sort_by_key(|attr| attr.text.get());
        known.dedup_by_key(|attr| attr.text.get().split('(').next());
        Attrs::new(&known)
    }

    fn is_always_there(&self, global: Const) -> bool {
        matches!(global.kind, ConstKind::Global(name) if is_ordinary_object(self.module, name))
    }

    fn attrs_of_metadata(&self, inst: &Inst) -> impl Iterator<Item = Attr> {
        let words = [("noundef", AttrWord::NoUndef), ("nonnull", AttrWord::NonNull)];
        let words = words.into_iter().filter(|it| inst.attachment(it.0).is_some());
        let node = inst.attachment("range").and_then(|node| self.module.node(node));
        let range = match node.iter().flat_map(|it| it.constants()).collect::<Vec<_>>()[..] {
            [low, high] => Some(range(low, high)),
            _ => None,
        };
        words.map(|it| it.1.into()).chain(range)
    }
}

fn range(low: Const, high: Const) -> Attr {
    let text = Symbol::new(&format!("range({}, {high})", low.typed()));
    Attr { kind: AttrKind::Range { low, high }, text }
}
