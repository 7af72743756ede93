//! A bale runs where its head stands, so its other members must be able to wait until then.

use cranelift_entity::EntitySet;

use super::Baler;
use super::forms::is_intrinsic;
use crate::analysis::bales;
use crate::analysis::region::constant_int;
use crate::arch::genx::{Genx, read};
use crate::body::InstId;
use crate::ir::{Flags, Inst, Op, Value};
use crate::walk::Attempt;

/// The number of the predefined register that holds the rounding mode.
const CONTROL_REGISTER: i64 = 14;

impl Baler<'_> {
    /// A volatile global is a register, and its load makes no copy: a bale reads the register itself.
    pub(super) fn require_unclobbered(&self, value: InstId, until: InstId) -> Attempt {
        let members = bales::members(self.body(), value);
        let operands = members.iter().flat_map(|it| &self.inst(it.inst).operands);
        for load in operands.filter_map(|&it| self.vload_behind(it)) {
            let (name, user) = (self.show(load), self.describe(until));
            let claim = format_args!("nothing overwrites what {name} loads before {user}");
            self.cx.require(claim, !self.is_clobbered(load, until))?;
        }
        Ok(())
    }

    pub(super) fn require_movable(&self, value: InstId, from: InstId, to: InstId) -> Attempt {
        self.require_unclobbered(value, to)?;
        if self.predefined_source(value) == Some(CONTROL_REGISTER) {
            self.cx.require("it does not read the control register", false)?;
        }
        let own = self.module.effects(self.inst(value));
        if own.memory.is_empty() {
            return Ok(());
        }
        let conflicts = |id: InstId| {
            let other = self.module.effects(self.inst(id));
            self.accessed_global(id).is_none() && (other.writes() || own.writes() && other.reads())
        };
        self.cx.require(
            format_args!("{} can move past all that touches memory on the way", self.show(value)),
            !self.between(from, to).into_iter().any(conflicts),
        )
    }

    /// The number of the predefined register that a region read takes from, or -1 if that is unknown.
    pub(super) fn predefined_source(&self, id: InstId) -> Option<i64> {
        if !self.is(id, Genx::RdRegion) {
            return None;
        }
        let input = self.inst(id).operands[read::INPUT];
        let source = self.body().def(input)?;
        if !self.is(input, Genx::ReadPredefined) {
            return None;
        }
        Some(constant_int(source.operands[0]).unwrap_or(-1))
    }

    pub(super) fn vload_behind(&self, value: Value) -> Option<InstId> {
        self.without_bitcasts(value).inst().filter(|&id| {
            let inst = self.inst(id);
            matches!(inst.op, Op::Load(_)) && is_volatile(inst) || self.is(id, Genx::VLoad)
        })
    }

    pub(super) fn loaded_pointer(&self, load: InstId) -> Value {
        self.without_bitcasts(self.inst(load).operands[0])
    }

    /// Whether two loads of one pointer are sure to see the same. The original asks whether one
    /// dominates the other, and so says no of a load and itself.
    pub(super) fn see_the_same(&self, a: InstId, b: InstId) -> bool {
        let is_kept = |first, second| {
            self.dominators.precedes(self.body(), first, second)
                && !self.is_clobbered(first, second)
        };
        a != b && (is_kept(a, b) || is_kept(b, a))
    }

    fn is_clobbered(&self, load: InstId, until: InstId) -> bool {
        self.between(load, until).into_iter().any(|id| {
            let inst = self.inst(id);
            let is_vstore =
                matches!(inst.op, Op::Store(_)) && is_volatile(inst) || self.is(id, Genx::VStore);
            match is_vstore {
                true => self.without_bitcasts(inst.operands[1]) == self.loaded_pointer(load),
                false => inst.op.call_site().is_some() && !is_intrinsic(inst),
            }
        })
    }

    /// All that can run after `from` and before `to`, which `from` dominates.
    fn between(&self, from: InstId, to: InstId) -> Vec<InstId> {
        let body = self.body();
        let (mut found, mut seen) = (Vec::new(), EntitySet::new());
        let mut pending = vec![(body.block_of(to), body.prev(to))];
        while let Some((block, last)) = pending.pop() {
            let backwards = || std::iter::successors(last, |&it| body.prev(it));
            found.extend(backwards().take_while(|&it| it != from));
            if let Some(block) = block
                && backwards().all(|it| it != from)
            {
                let new = self.cfg.predecessors(block).iter().filter(|&&it| seen.insert(it));
                pending.extend(new.map(|&it| (Some(it), body.last_inst(it))));
            }
        }
        found
    }
}

fn is_volatile(inst: &Inst) -> bool {
    inst.flags.contains(Flags::VOLATILE)
}
