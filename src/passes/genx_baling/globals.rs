//! Loads and stores of globals. On GenX a global is a register, and a store to it has to end a bale.

use super::{Baler, rules};
use crate::analysis::region::Region;
use crate::arch::genx::{Genx, write};
use crate::body::{InstId, Place};
use crate::ir::{Access, CastOp, Const, ConstExpr, ConstKind, Flags, Inst, Op, Type, Value};

impl Baler<'_> {
    /// The variable that a load or a store accesses.
    pub(super) fn accessed_global(&self, id: InstId) -> Option<Const> {
        let inst = self.inst(id);
        let pointer = match inst.op {
            Op::Load(_) => inst.operands[0],
            Op::Store(_) => inst.operands[1],
            _ => return None,
        };
        let global = self.without_bitcasts(pointer).constant()?;
        self.held_type(global).map(|_| global)
    }

    fn held_type(&self, global: Const) -> Option<Type> {
        let ConstKind::Global(name) = global.kind else { return None };
        Some(self.module.variable(name)?.ty)
    }

    /// The variable that a store writes, and the value.
    fn global_store(&self, id: InstId) -> Option<(Const, Value)> {
        let global = self.accessed_global(id)?;
        if !matches!(self.inst(id).op, Op::Store(_)) {
            return None;
        }
        Some((global, self.inst(id).operands[0]))
    }

    fn is_load_of(&self, value: Value, global: Const) -> bool {
        self.without_bitcasts(value).inst().and_then(|it| self.accessed_global(it)) == Some(global)
    }

    /// Whether storing `value` only writes a region of the variable.
    fn updates_in_place(&self, value: Value, global: Const) -> bool {
        let write = self.without_bitcasts(value).inst().filter(|&it| self.is(it, Genx::WrRegion));
        write.is_some_and(|it| self.is_load_of(self.inst(it).operands[write::OLD], global))
    }

    fn pointer_at(&self, global: Const, ty: Type) -> Value {
        let wanted = self.module.pointer_to(ty, global.ty.address_space().unwrap_or(0));
        let op = Op::Cast(CastOp::BitCast);
        let cast =
            ConstExpr { op, flags: Flags::empty(), operands: [global].into(), in_range: None };
        if wanted == global.ty { global } else { Const::of(wanted, ConstKind::Expr(cast)) }.into()
    }

    pub(super) fn hoist_store(&mut self, store: InstId) -> Option<()> {
        let (global, value) = self.global_store(store)?;
        let phi = self.without_bitcasts(value).inst().filter(|&it| self.inst(it).op == Op::Phi)?;
        let (name, variable, body) = (self.show(phi), self.show(global), self.body());
        self.cx.visit(store, format_args!("to see whether it can move above {name}"));
        let edges: Vec<_> = body[phi].incoming().collect();
        let claim = format_args!("each block before {name} leads nowhere else");
        self.cx.require(claim, edges.iter().all(|it| self.cfg.successors(it.1).len() == 1)).ok()?;
        let claim = format_args!("each value of {name} writes a region of {variable}");
        self.cx.require(claim, edges.iter().all(|it| self.updates_in_place(it.0, global))).ok()?;

        let end_of = |value: Value| body.last_inst(body.block_of(value.inst()?)?);
        let values = edges.iter().map(|&(it, _)| Some((it, body.type_of(it), end_of(it)?)));
        let values: Vec<_> = values.collect::<Option<_>>()?;
        let (model, ty) = (Inst { spelling: None, ..body[store].clone() }, body.type_of(value));
        let why = self.cx.why(format_args!(
            "Each value of {name} is a write to {variable}, which can bale with a store in its block."
        ));
        let step = self.cx.step(rules::HOIST_STORE, store, why, |edit| {
            for (mut value, own, end) in values {
                if own != ty {
                    let cast = Inst::new(Op::Cast(CastOp::BitCast), ty, [value]);
                    value = edit.insert(cast.located_like(&model), Place::Before(end)).into();
                }
                let operands = [value, model.operands[1]].into_iter().collect();
                edit.insert(Inst { operands, ..model.clone() }, Place::Before(end));
            }
            edit.erase(store);
        });
        step.ok()?;
        let mut unused = Some(value);
        while let Some(id) = unused.and_then(Value::inst) {
            unused = self.bitcast_source(id.into());
            self.erase_if_dead(id)?;
        }
        Some(())
    }

    /// Takes in the bitcast that feeds a store, or that is the only user of a load.
    pub(super) fn retype_access(&mut self, access: InstId) -> Option<()> {
        let global = self.accessed_global(access)?;
        // LLVM would make a `getelementptr` of the pointer to the one element.
        self.held_type(global).filter(|ty| ty.lanes() != Some(1))?;
        let (cast, stored) = match (self.global_store(access), self.users(access).only()) {
            (Some((_, value)), _) => (value.inst()?, Some(self.bitcast_source(value)?)),
            (None, Some(user)) => (self.bitcast_source(user.into()).map(|_| user)?, None),
            _ => return None,
        };
        let ty = stored.map_or(self.inst(cast).ty, |it| self.body().type_of(it));
        let pointer = self.pointer_at(global, ty);
        self.cx.visit(access, "");
        let (variable, name) = (self.show(global), self.show(cast));
        let why = format_args!("{variable} can be used as {ty}, so that {name} is not in the way.");
        let step = self.cx.step(rules::RETYPE_ACCESS, access, self.cx.why(why), |edit| {
            edit.modify(access, |inst| {
                if let Op::Load(access) | Op::Store(access) = &mut inst.op {
                    *access = Access::default();
                }
                inst.operands = stored.into_iter().chain([pointer]).collect();
                inst.ty = if stored.is_none() { ty } else { inst.ty };
            });
            if stored.is_none() {
                edit.replace_uses(cast, access.into());
                edit.erase(cast);
            }
        });
        step.ok()
    }

    /// As in the original, nothing checks that the variable still holds what was loaded.
    pub(super) fn drop_store_back(&mut self, store: InstId) -> Option<()> {
        let (global, value) = self.global_store(store).filter(|it| self.is_load_of(it.1, it.0))?;
        self.cx.visit(store, "");
        let why = format_args!("{} was loaded from {}.", self.show(value), self.show(global));
        self.cx.step(rules::DROP_STORE, store, self.cx.why(why), |edit| edit.erase(store)).ok()
    }

    pub(super) fn normalise_store(&mut self, store: InstId) -> Option<()> {
        let (global, value) = self.global_store(store)?;
        let ty = self.body().type_of(value);
        let whole = Region::whole(self.module, ty)?;
        if self.updates_in_place(value, global) {
            return None;
        }
        let write = self.new_write(value, value, whole)?.located_like(self.inst(store));
        let load = Inst::new(Op::Load(Access::default()), ty, [self.inst(store).operands[1]]);
        let load = Inst { flags: Flags::VOLATILE, ..load.named(self.new_name(".gload")) };
        let mut write = write.named(self.new_name(".wrr.gstore"));
        self.cx.visit(store, "");
        let why = self.cx.why(format_args!(
            "{} is a register, which only a region write can change, so {} is written over all of it.",
            self.show(global),
            self.show(value)
        ));
        let step = self.cx.step(rules::NORMALISE_STORE, store, why, |edit| {
            write.operands[write::OLD] = edit.insert(load, Place::Before(store)).into();
            let write = edit.insert(write, Place::Before(store));
            edit.modify(store, |it| it.operands[0] = write.into());
        });
        step.ok()
    }
}
