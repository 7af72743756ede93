//! New instructions, and names for them as LLVM would give.

use rustc_hash::FxHashMap;

use super::Baler;
use crate::analysis::region::Region;
use crate::body::Symbol;
use crate::ir::{Const, Function, Inst, Int, Name, Type, Value, plain_name, spell};
use crate::passes::new_call::{call_of, mangled};

/// The names that a function's values have, so that new ones are unique.
pub struct Names {
    /// `None` for a name that this pass gave out.
    owners: FxHashMap<Symbol, Option<Value>>,
    /// The last number that was put after a name that was taken.
    counter: u32,
}

impl Names {
    pub fn of(body: &Function) -> Names {
        let params = (0..body.header().params.len() as u32).map(Value::Param);
        let values =
            params.chain(body.blocks().map(Value::Block)).chain(body.insts().map(Value::Inst));
        let owners = values.filter_map(|value| match body.name_of(value) {
            Name::Text(name) => Some((name, Some(value))),
            _ => None,
        });
        Names { owners: owners.collect(), counter: 0 }
    }

    fn claim(&mut self, body: &Function, stem: &str) -> Name {
        let mut name = spell(stem.as_bytes());
        loop {
            let is_free = match self.owners.get(&name) {
                Some(Some(Value::Inst(owner))) => body.block_of(*owner).is_none(),
                Some(None) => body.insts().all(|id| body[id].name != Name::Text(name)),
                owner => owner.is_none(),
            };
            if is_free {
                self.owners.insert(name, None);
                return Name::Text(name);
            }
            self.counter += 1;
            name = spell(format!("{stem}{}", self.counter).as_bytes());
        }
    }
}

impl Baler<'_> {
    pub(super) fn new_name(&mut self, stem: &str) -> Name {
        if stem.is_empty() { Name::Fresh } else { self.names.claim(self.cx.body(), stem) }
    }

    pub(super) fn name_like(&mut self, model: impl Into<Value>, suffix: &str) -> Name {
        match self.body().name_of(model.into()) {
            Name::Text(name) => self.new_name(&format!("{}{suffix}", plain_name(&name))),
            _ => self.new_name(suffix),
        }
    }

    /// An `rdregion` of a direct region. `input` may not exist yet, so its type comes with it.
    pub(super) fn new_read(&self, input: (Type, Value), region: Region, ty: Type) -> Option<Inst> {
        let name = region_name("rdregion", &[ty, input.0, Type::I16]);
        call_of(self.module, &name, ty, &[&[input][..], &shape(region)?].concat())
    }

    /// A `wrregion` of a direct region.
    pub(super) fn new_write(&self, old: Value, new: Value, region: Region) -> Option<Inst> {
        let typed = |value| (self.body().type_of(value), value);
        let mask = region.mask.unwrap_or(Const::int(Int::bool(true)).into());
        let [old, new, mask] = [old, new, mask].map(typed);
        let name = region_name("wrregion", &[old.0, new.0, Type::I16, mask.0]);
        call_of(self.module, &name, old.0, &[&[old, new][..], &shape(region)?, &[mask]].concat())
    }
}

fn region_name(stem: &str, types: &[Type]) -> String {
    let kind = if types[0].float_kind().is_some() { 'f' } else { 'i' };
    types.iter().fold(format!("llvm.genx.{stem}{kind}"), |name, &ty| name + "." + &mangled(ty))
}

/// The strides, the width, the offset and the parent width.
fn shape(region: Region) -> Option<[(Type, Value); 5]> {
    let int = |width, number: i64| Const::int(Int::signed(width, number.into()));
    let [vstride, width, stride] =
        [region.vstride, region.width, region.stride].map(|it| int(32, it));
    let offset = int(16, region.direct_offset()?);
    Some([vstride, width, stride, offset, Const::undef(Type::I32)].map(|it| (it.ty, it.into())))
}
