//! How much of a pointer argument a function lets out, and how much its attributes allow.

use rustc_hash::FxHashSet;

use super::{Position, attrs_at};
use crate::body::{Uses, Var};
use crate::ir::{
    AttrKind, AttrWord, Attrs, CastOp, ConstKind, Flags, Function, Inst, Intrinsic, Module, Op,
    Value,
};

bitflags::bitflags! {
    /// The components of `captures(…)`: the low four for any way out, the high four for the result.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Captures: u8 {
        const IS_NULL = 0b0001_0001;
        const ADDRESS = 0b0011_0011;
        const READ = 0b0100_0100;
        const PROVENANCE = 0b1100_1100;
        const IN_RESULT = 0b1111_0000;
    }
}

impl Captures {
    pub fn allowed_by(attrs: Attrs) -> Captures {
        if attrs.has(AttrWord::NoCapture) {
            return Captures::empty();
        }
        let Some(list) = attrs.list().iter().find_map(|it| it.text.get().strip_prefix("captures("))
        else {
            return Captures::all();
        };
        let components = |list: &str| {
            let each = list.split([',', ')']).map(|name| match name.trim() {
                "none" | "" => Captures::empty(),
                "address_is_null" => Captures::IS_NULL,
                "address" => Captures::ADDRESS,
                "read_provenance" => Captures::READ,
                "provenance" => Captures::PROVENANCE,
                _ => Captures::all(),
            });
            each.collect::<Captures>()
        };
        let (anywhere, in_result) = list.split_once("ret:").unwrap_or((list, ""));
        components(anywhere) | components(in_result) & Captures::IN_RESULT
    }

    /// The most that `function` may let out of a parameter, going by its uses.
    pub fn of_param(module: &Module, function: &Function, uses: &Uses, index: usize) -> Captures {
        let (mut found, mut seen) = (Captures::empty(), FxHashSet::default());
        let mut pending = vec![(Var::Param(index as u32), Value::Param(index as u32))];
        while let Some((var, pointer)) = pending.pop() {
            for &user in uses.users(var).iter() {
                let captures = by_user(module, function, &function[user], pointer);
                if captures.intersects(!Captures::IN_RESULT) || function[user].op == Op::Ret {
                    found |= captures;
                }
                let passes_on = captures.bits() >> 4 != captures.bits() & 0xf;
                if passes_on && function[user].has_result() && seen.insert(user) {
                    pending.push((Var::Result(user), user.into()));
                }
            }
        }
        found
    }
}

/// What one instruction lets out. The result in question is here the instruction's own.
fn by_user(module: &Module, function: &Function, user: &Inst, pointer: Value) -> Captures {
    let accessed =
        if user.flags.contains(Flags::VOLATILE) { Captures::ADDRESS } else { Captures::empty() };
    match (user.op, &user.operands[..]) {
        (Op::GetElementPtr(_) | Op::Phi | Op::Select | Op::Freeze | Op::Ret, _)
        | (Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), _) => Captures::IN_RESULT,
        (Op::Load(_), _) => accessed,
        (Op::Store(_), &[stored, _]) if stored != pointer => accessed,
        (Op::AtomicRmw(..) | Op::CmpXchg { .. }, [_, rest @ ..]) if !rest.contains(&pointer) => {
            accessed
        }
        (Op::ICmp(test), &[Value::Param(index), Value::Const(null)])
            if null.is_zero() && test.signedness().is_none() =>
        {
            let attrs = function.header().params[index as usize].attrs;
            let is_object = |it| matches!(it, AttrKind::Dereferenceable(1..));
            if attrs.kinds().any(is_object) { Captures::empty() } else { Captures::IS_NULL }
        }
        (Op::ICmp(_) | Op::Cast(CastOp::PtrToAddr), _) => Captures::ADDRESS,
        (Op::Call(site) | Op::Invoke(site), _) if site.bundles.is_empty() => {
            let effects = module.effects(user);
            match user.intrinsic() {
                Some(Intrinsic::Ptrmask) => return Captures::IN_RESULT,
                None if !effects.are_observable() && !user.has_result() => {
                    return Captures::empty();
                }
                _ => {}
            }
            let passed = user.args().iter().enumerate().filter(|it| *it.1 == pointer);
            let each = passed.map(|(index, _)| {
                let [own, declared] = attrs_at(module, user, Position::Param(index));
                match own.kinds().any(|it| matches!(it, AttrKind::ByVal(_))) {
                    true => Captures::empty(),
                    false => Captures::allowed_by(own) & Captures::allowed_by(declared),
                }
            });
            each.collect()
        }
        _ if user.intrinsic() == Some(Intrinsic::Assume) => Captures::empty(),
        _ => Captures::all(),
    }
}

/// Whether the code after lets out no pointer that its parameter's attributes confine.
///
/// Any pointer refines poison, so comparing values alone would let a step store a confined one in
/// the place of poison. Code before that seems to let it out already is an excuse, as the uses
/// overstate what escapes, unless the step has also done away with an undef or poison pointer.
pub fn keeps_captures(module: &Module, before: &Function, after: &Function) -> bool {
    let params = after.header().params.iter().map(|it| Captures::allowed_by(it.attrs));
    let confined: Vec<_> = params.enumerate().filter(|it| !it.1.is_all()).collect();
    if confined.is_empty() {
        return true;
    }
    let open_pointers = |f: &Function| {
        let stores = f.insts().filter(|&id| matches!(f[id].op, Op::Store(_) | Op::Ret));
        let constants = stores.filter_map(|id| f[id].operands.first()?.constant());
        let open = constants.filter(|it| matches!(it.kind, ConstKind::Undef | ConstKind::Poison));
        open.filter(|it| it.ty.is_pointer()).count()
    };
    let (old_uses, new_uses) = (Uses::of(before), Uses::of(after));
    confined.into_iter().all(|(index, allowed)| {
        let beyond = Captures::of_param(module, after, &new_uses, index) - allowed;
        beyond.is_empty()
            || Captures::of_param(module, before, &old_uses, index).contains(beyond)
                && open_pointers(before) <= open_pointers(after)
    })
}
