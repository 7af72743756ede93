//! Following a slot's address to every access, with the bytes that each touches.

use std::ops::Range;

use crate::analysis::memory::Memory;
use crate::body::{InstId, Var};
use crate::ir::{CastOp, Const, Function, Inst, Intrinsic, Ir, Module, Op, Type, TypeKind, Value};
use crate::passes::classic::mem2reg::is_slot;
use crate::passes::fold::is_undef;
use crate::walk::{Attempt, Recorder, Refused};

/// A slot with more parts than this stays whole.
pub const MAX_PARTS: usize = 64;

/// All the accesses to one `alloca`.
pub struct Slices {
    pub slot: InstId,
    pub all: Vec<Slice>,
    /// The instructions that only compute an address in the slot, or end its lifetime.
    pub others: Vec<InstId>,
}

/// One access.
pub struct Slice {
    pub user: InstId,
    pub kind: Kind,
    pub bytes: Range<u64>,
    /// The scalars that a load or store moves: one, unless it is of a struct or array.
    pub scalars: Vec<Scalar>,
}

/// What an access does to its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    /// `llvm.memset`, with its byte.
    Fill(Value),
    /// A store of undef, which has no type to speak of.
    Forget,
    /// `llvm.lifetime.start`, which forgets too, but says nothing of where the parts are.
    Birth,
    CopyIn,
    CopyOut,
}

/// A member of a loaded or stored value that has no members itself.
pub struct Scalar {
    pub ty: Type,
    /// Counted from the start of the slot.
    pub bytes: Range<u64>,
    /// The path to the member, as `extractvalue` takes it.
    pub path: Vec<u32>,
}

impl Slices {
    pub fn of(cx: &Recorder<Ir>, module: &Module, slot: InstId) -> Attempt<Slices> {
        let (body, name) = (cx.body(), cx.body().show(slot));
        let memory = Memory { module, body };
        let (Some(size), true) = (memory.object_size(slot.into()), body[slot].flags.is_empty())
        else {
            return Err(cx.refuse(format_args!("{name} is no plain slot of a known size")));
        };
        let stays = |user: InstId, what: &str| {
            let mnemonic = body[user].op.mnemonic();
            cx.refuse(format_args!("{name} stays whole: `{mnemonic}` {what}"))
        };
        let mut slices = Slices { slot, all: Vec::new(), others: Vec::new() };
        let mut pointers = vec![(slot, 0i64)];
        while let Some((pointer, offset)) = pointers.pop() {
            for &user in cx.users(Var::Result(pointer)) {
                let further = match body[user].op {
                    Op::Cast(CastOp::BitCast) if body[user].ty.is_pointer() => Some(0),
                    Op::GetElementPtr(_) => {
                        memory.address(user.into()).and_then(|it| it.constant_offset())
                    }
                    Op::Call(_) if body[user].intrinsic() == Some(Intrinsic::LifetimeEnd) => {
                        Some(0)
                    }
                    _ => {
                        let slice = slice(memory, user, pointer.into(), offset, size);
                        slices.all.push(slice.map_err(|what| stays(user, what))?);
                        continue;
                    }
                };
                let sum = further.and_then(|it| it.checked_add(offset));
                pointers.push((user, sum.ok_or_else(|| stays(user, "has an index that varies"))?));
                slices.others.push(user);
            }
        }
        slices.all.sort_by_key(|slice| slice.user);
        if let Some(pair) = slices.all.windows(2).find(|pair| pair[0].user == pair[1].user) {
            return Err(stays(pair[0].user, "copies it onto itself"));
        }
        cx.test(format_args!("{name} is only accessed, and at constant offsets"), true);
        for slice in slices.all.iter().filter(|it| it.kind != Kind::Birth) {
            cx.fact(slice.user, format_args!("bytes {:?}", slice.bytes));
        }
        Ok(slices)
    }

    /// The other slots that this one is copied to or from.
    pub fn partners(&self, body: &Function, module: &Module) -> Vec<InstId> {
        let partner = |slice: &Slice| {
            let position = match slice.kind {
                Kind::CopyOut => 0,
                Kind::CopyIn => 1,
                _ => return None,
            };
            Memory { module, body }.underlying_object(body[slice.user].operands[position]).inst()
        };
        self.all.iter().filter_map(partner).filter(|&it| is_slot(body, it)).collect()
    }
}

/// On failure, what `user` does that needs the slot to be whole.
fn slice(
    memory: Memory,
    user: InstId,
    pointer: Value,
    offset: i64,
    size: u64,
) -> Result<Slice, &'static str> {
    const OUTSIDE: &str = "reaches outside it";
    let (inst, start) = (&memory.body[user], u64::try_from(offset).or(Err(OUTSIDE))?);
    let mut scalars = Vec::new();
    let (kind, length) = match inst.op {
        Op::Store(_) if inst.operands[0] == pointer => return Err("puts its address in memory"),
        Op::Load(_) | Op::Store(_) => {
            let ty = memory.location(inst).ok_or("is volatile or atomic")?.ty;
            let length = memory.module.layout_of(ty).ok_or("has no known size")?.stored;
            if !inst.has_result() && inst.operands[0].constant().is_some_and(is_undef) {
                (Kind::Forget, length)
            } else {
                let whole = Scalar { ty, bytes: start..start.saturating_add(length), path: vec![] };
                collect_scalars(memory.module, whole, &mut scalars)
                    .or(Err("has too many parts"))?;
                (if inst.has_result() { Kind::Load } else { Kind::Store }, length)
            }
        }
        Op::Call(site) if site.bundles.is_empty() => slice_of_call(inst, pointer, size)?,
        _ => return Err("takes its address"),
    };
    let end = start.checked_add(length).filter(|&end| end <= size).ok_or(OUTSIDE)?;
    Ok(Slice { user, kind, bytes: start..end, scalars })
}

fn slice_of_call(call: &Inst, pointer: Value, size: u64) -> Result<(Kind, u64), &'static str> {
    use Intrinsic::*;
    let (kind, length, is_volatile) = match (call.intrinsic(), call.args()) {
        (Some(LifetimeStart), _) => return Ok((Kind::Birth, size)),
        (Some(Memset), &[_, byte, length, is_volatile]) => (Kind::Fill(byte), length, is_volatile),
        (Some(Memcpy | Memmove), &[to, _, length, is_volatile]) => {
            (if to == pointer { Kind::CopyIn } else { Kind::CopyOut }, length, is_volatile)
        }
        _ => return Err("takes its address"),
    };
    if !is_volatile.constant().is_some_and(Const::is_zero) {
        return Err("is volatile");
    }
    let length = length.constant().and_then(|it| it.as_int()?.to_u64());
    Ok((kind, length.ok_or("has a length that varies")?))
}

fn collect_scalars(module: &Module, whole: Scalar, found: &mut Vec<Scalar>) -> Attempt {
    if !whole.ty.is_aggregate() {
        found.push(whole);
        return if found.len() > MAX_PARTS { Err(Refused) } else { Ok(()) };
    }
    if whole.bytes.is_empty() {
        return Ok(());
    }
    let offsets = module.field_offsets(whole.ty);
    for index in 0.. {
        let Some(ty) = module.member_type(whole.ty, index.into()) else { break };
        let layout = module.layout_of(ty).ok_or(Refused)?;
        let offset = match (&*whole.ty, &offsets) {
            (TypeKind::Array { .. }, _) => layout.size * u64::from(index),
            (_, offsets) => offsets.as_ref().ok_or(Refused)?[index as usize],
        };
        let start = whole.bytes.start.saturating_add(offset);
        let (bytes, path) =
            (start..start.saturating_add(layout.stored), [&whole.path[..], &[index]].concat());
        collect_scalars(module, Scalar { ty, bytes, path }, found)?;
    }
    Ok(())
}
