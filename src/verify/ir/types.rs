//! The types that each instruction takes and gives.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::body::InstId;
use crate::ir::{Const, ConstKind, Function, Inst, Module, Op, Type, TypeKind};
use crate::verify::{Checked, Fault};

type Expectation = Result<(), &'static str>;

fn expect(holds: bool, expectation: &'static str) -> Expectation {
    if holds { Ok(()) } else { Err(expectation) }
}

pub fn check(module: &Module, f: &Function, id: InstId) -> Checked {
    let inst = &f[id];
    let types: SmallVec<[Type; 4]> = inst.operands.iter().map(|&it| f.type_of(it)).collect();
    let checked = check_computation(inst, &types)
        .and_then(|()| check_members(module, inst, &types))
        .and_then(|()| check_memory(module, f, inst, &types))
        .and_then(|()| check_control(f, inst, &types));
    checked.map_err(|expectation| {
        let opcode = inst.op.mnemonic();
        let subject = if inst.has_result() { format!("{}: ", f.show(id)) } else { String::new() };
        let values = inst.operands.iter().zip(&types).filter(|(it, _)| it.block().is_none());
        let found: Vec<_> =
            values.take(6).map(|(&it, ty)| format!("{ty} {}", f.show(it))).collect();
        let found = if found.is_empty() { "nothing".into() } else { found.join(", ") };
        Fault {
            inst: Some(id),
            message: format!("{subject}`{opcode}` needs {expectation}, but has {found}"),
        }
    })
}

/// Checks arithmetic, comparisons, casts and selects.
fn check_computation(inst: &Inst, types: &[Type]) -> Expectation {
    let result = inst.ty;
    let all_like = |model: Type, types: &[Type]| types.iter().all(|ty| ty.agrees_with(model));
    match (inst.op, types) {
        (Op::Binary(op), _) if !op.is_float() => {
            expect(result.int_width().is_some() && all_like(result, types), "integers of one type")
        }
        (Op::Binary(_) | Op::FNeg, _) => {
            expect(result.float_kind().is_some() && all_like(result, types), "floats of one type")
        }
        (Op::ICmp(_), &[left, right]) => {
            let is_comparable = left.int_width().or(left.address_space()).is_some();
            expect(is_comparable && left.agrees_with(right), "integers or pointers of one type")?;
            gives(inst, left.with_scalar(Type::I1))
        }
        (Op::FCmp(_), &[left, right]) => {
            expect(left.float_kind().is_some() && left == right, "floats of one type")?;
            gives(inst, left.with_scalar(Type::I1))
        }
        (Op::Cast(op), &[from]) => op.check(from, result),
        (Op::Select, &[condition, ref choices @ ..]) => {
            let fits = condition == Type::I1 || condition == result.with_scalar(Type::I1);
            expect(fits && all_like(result, choices), "an i1 condition and two values of one type")
        }
        (Op::Phi, _) => expect(
            types.iter().step_by(2).all(|ty| ty.agrees_with(result)),
            "values of its own type",
        ),
        (Op::Freeze, &[ty]) => gives(inst, ty),
        _ => Ok(()),
    }
}

/// Checks the instructions that work on vectors, arrays and structs.
fn check_members(module: &Module, inst: &Inst, types: &[Type]) -> Expectation {
    match (inst.op, types) {
        (Op::ExtractElement, &[vector, index]) => {
            expect(vector.is_vector() && is_int(index), "a vector and an integer index")?;
            gives(inst, vector.scalar())
        }
        (Op::InsertElement, &[vector, element, index]) => {
            let fits = vector.is_vector() && element.agrees_with(vector.scalar()) && is_int(index);
            expect(fits, "a vector, one of its elements and an integer index")?;
            gives(inst, vector)
        }
        (Op::ShuffleVector, &[left, right, mask]) => {
            expect(left.is_vector() && left.agrees_with(right), "two vectors of one type")?;
            let is_valid =
                inst.operands[2].constant().is_some_and(|mask| is_shuffle_mask(mask, left));
            expect(is_valid, "a constant mask of i32 lane numbers")?;
            gives(inst, mask.with_scalar(left.scalar()))
        }
        (Op::ExtractValue(path), &[whole]) => {
            gives(inst, module.type_at(whole, &path).ok_or("a valid index")?)
        }
        (Op::InsertValue(path), &[whole, member]) => {
            let fits = module.type_at(whole, &path).is_some_and(|ty| ty.agrees_with(member));
            expect(fits, "a value of the member's type")?;
            gives(inst, whole)
        }
        _ => Ok(()),
    }
}

/// Checks address arithmetic and memory accesses.
fn check_memory(module: &Module, f: &Function, inst: &Inst, types: &[Type]) -> Expectation {
    let result = inst.ty;
    match (inst.op, types) {
        (Op::GetElementPtr(source), &[base, ref indices @ ..]) => {
            let in_step = |ty: &Type| !ty.is_vector() || ty.with_scalar(result.scalar()) == result;
            let are_ints = indices.iter().all(|index| index.int_width().is_some());
            expect(base.address_space().is_some() && are_ints, "a pointer and integer indices")?;
            expect(base.address_space() == result.address_space(), "one address space")?;
            expect(types.iter().all(in_step), "vectors of one length")?;
            let reached = inst.operands.iter().skip(2).try_fold(source, |ty, &index| {
                let is_field = module.fields(ty).is_some();
                if !is_field || f.type_of(index).scalar() == Type::I32 {
                    module.indexed_type(ty, index)
                } else {
                    None
                }
            });
            expect(
                reached.is_some() || module.lacks_layouts,
                "an i32 constant for each struct field",
            )
        }
        (Op::Alloca { ty, .. }, count) => {
            expect(is_storable(module, ty), "a type with a size")?;
            expect(count.iter().all(|&ty| is_int(ty)), "an integer count")
        }
        (Op::Load(access) | Op::Store(access), _)
            if access.atomic.is_some() && access.align.is_none() =>
        {
            expect(false, "an alignment, since it is atomic")
        }
        (Op::Load(_), &[address]) => check_access(module, address, result),
        (Op::Store(_), &[value, address]) | (Op::AtomicRmw(..), &[address, value]) => {
            check_access(module, address, value)
        }
        (Op::CmpXchg { .. }, &[address, old, new]) => {
            expect(old.agrees_with(new), "two values of one type")?;
            check_access(module, address, new)
        }
        _ => Ok(()),
    }
}

/// Checks calls and terminators.
fn check_control(f: &Function, inst: &Inst, types: &[Type]) -> Expectation {
    match (inst.op, types) {
        (Op::Call(site) | Op::Invoke(site) | Op::CallBr(site), &[.., callee]) => {
            let (returns, params, variadic) = site.ty.signature().ok_or("a function type")?;
            let args = &types[..inst.args().len()];
            let fits = (args.len() == params.len() || variadic && args.len() > params.len())
                && args.iter().zip(params).all(|(arg, &param)| arg.agrees_with(param));
            expect(callee.is_pointer() && fits, "the arguments that its function type lists")?;
            gives(inst, returns)
        }
        (Op::Ret, value) => {
            let returned = value.first().copied().unwrap_or(Type::VOID);
            expect(returned.agrees_with(f.header().result), "a value of the function's result type")
        }
        (Op::Br, &[condition, _, _]) => expect(condition == Type::I1, "an i1 condition"),
        (Op::Switch, &[subject, ..]) => {
            let is_case = |case: Const| case.as_int().is_some() && case.ty == subject;
            expect(
                is_int(subject) && inst.cases().all(|it| is_case(it.0)),
                "integers of one type",
            )?;
            let mut seen = FxHashSet::default();
            expect(inst.cases().all(|(case, _)| seen.insert(case)), "cases that all differ")
        }
        (Op::IndirectBr | Op::VaArg, &[address, ..]) => expect(address.is_pointer(), "a pointer"),
        _ => Ok(()),
    }
}

fn gives(inst: &Inst, ty: Type) -> Expectation {
    expect(inst.ty.agrees_with(ty), "operands that fit its result")
}

fn is_int(ty: Type) -> bool {
    matches!(*ty, TypeKind::Int(_))
}

fn is_shuffle_mask(mask: Const, input: Type) -> bool {
    let limit = 2 * u64::from(input.lanes().unwrap_or(1));
    let is_lane = |lane: &Const| match &lane.kind {
        ConstKind::Int(index) => index.to_u64().is_some_and(|index| index < limit),
        kind => matches!(kind, ConstKind::Undef | ConstKind::Poison),
    };
    let lanes_fit = match &mask.kind {
        ConstKind::Aggregate(lanes) => lanes.iter().all(is_lane),
        _ => mask.uniform().is_some_and(|lane| is_lane(&lane)),
    };
    mask.ty.is_vector() && mask.ty.scalar() == Type::I32 && lanes_fit
}

fn is_storable(module: &Module, ty: Type) -> bool {
    use TypeKind::*;
    match *module.resolve(ty) {
        Named(_) => module.lacks_layouts,
        ref other => !matches!(other, Void | Label | Metadata | Token | Function { .. }),
    }
}

fn check_access(module: &Module, address: Type, value: Type) -> Expectation {
    expect(address.is_pointer(), "a pointer")?;
    expect(is_storable(module, value), "a type with a size")
}
