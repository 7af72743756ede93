//! A member of a bale has no register of its own, so each user that bales it needs its own copy.

use super::{Baler, Kind, Use, rules};
use crate::arch::genx::{BaleInfo, BaleType, Genx, read};
use crate::body::{InstId, Place, Var};
use crate::ir::{Inst, Name, Op};
use crate::walk::{Item, List, Log, Order, Worklist};

static SHARED: List = List { name: "clones", order: Order::Stack };

/// The operands whose instructions need cloning. One that is pushed again is taken at its later
/// place.
pub struct CloneStack(Worklist<Use>);

impl CloneStack {
    pub fn open(log: &Log) -> CloneStack {
        CloneStack(Worklist::open(log, &SHARED, "users that may need a clone"))
    }
}

impl From<Use> for Item {
    fn from(at: Use) -> Item {
        Item::Inst(at.user)
    }
}

impl Baler<'_> {
    fn shared_operand(&self, at: Use) -> Option<InstId> {
        self.body().block_of(at.user)?;
        self.inst(at.user).operands.get(at.operand)?.inst().filter(|&it| !self.has_one_use(it))
    }

    pub(super) fn clone_later(&mut self, at: Use) {
        if self.shared_operand(at).is_some() {
            self.push(at, "bales an operand that has other uses");
        }
    }

    fn push(&mut self, at: Use, why: &'static str) {
        self.clones.0.remove(self.cx, at, "is pushed again");
        self.clones.0.push(self.cx, at, why);
    }

    pub(super) fn clone_shared(&mut self) {
        while let Some(at) = self.clones.0.visit_next(self.cx) {
            let Some(clone) = self.clone_operand(at) else { continue };
            for operand in self.info(clone).baled() {
                self.push(Use { user: clone, operand }, "shares what its original bales");
            }
            let address = self.inst(clone).genx().and_then(Genx::address_operand);
            if let Some(operand) = address
                && self.kind == Kind::Codegen
                && self.inst(clone).operands[operand].inst().is_some()
            {
                self.push(Use { user: clone, operand }, "needs an address register of its own");
            }
        }
    }

    fn clone_operand(&mut self, at: Use) -> Option<InstId> {
        let claim = format_args!("operand {} still has other uses", at.operand);
        let original = self.cx.require_some(claim, self.shared_operand(at)).ok()?;
        let (name, user, inst) = (self.show(original), self.describe(at.user), self.inst(original));
        let is_baled = self.info(at.user).has(at.operand);
        let is_address =
            self.inst(at.user).genx().and_then(Genx::address_operand) == Some(at.operand);
        let is_wanted = is_baled || is_address || matches!(inst.op, Op::Cast(_));
        self.cx
            .require(format_args!("{name} is baled, or an address or a cast"), is_wanted)
            .ok()?;
        // The original clones these too, and leaves code that is not valid.
        let is_pinned = inst.op == Op::Phi || inst.op.is_terminator() || inst.op.is_pad();
        if is_pinned {
            self.cx.refuse(format_args!("{name} cannot stand anywhere else"));
            return None;
        }

        let bale = Some(self.info(original));
        let mut clone = Inst { spelling: None, bale, ..inst.clone() };
        let register =
            self.predefined_source(original).and_then(|_| inst.operands[read::INPUT].inst());
        clone.name = self.name_like(original, "");
        let place =
            if is_baled { self.body().place_after(original)? } else { Place::Before(at.user) };
        let role = if is_baled { "is a part of" } else { "has to be made just for" };
        let why = format_args!("{name} {role} {user}, but has other users, so {user} gets a copy.");
        let step =
            self.cx.step_on_operand(rules::CLONE, at.user, at.operand, self.cx.why(why), |edit| {
                if let Some(register) = register
                    && let Some(place) = edit.body().place_after(register)
                {
                    let bale = Some(BaleInfo::of(BaleType::RegIntr));
                    let copy = Inst {
                        name: Name::Fresh,
                        spelling: None,
                        bale,
                        ..edit.body()[register].clone()
                    };
                    clone.operands[read::INPUT] = edit.insert(copy, place).into();
                }
                let clone = edit.insert(clone, place);
                edit.modify(at.user, |it| it.operands[at.operand] = clone.into());
                if let (false, Some(other)) = (is_baled, edit.users(Var::Result(original)).only())
                    && edit.body()[other].op != Op::Phi
                {
                    edit.move_to(original, Place::Before(other));
                }
                clone
            });
        step.ok()
    }
}
