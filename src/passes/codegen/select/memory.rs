//! Tiles for addresses, loads and stores.

use super::code::{Code, Node, Yield, constant_of, is_small, width_of};
use crate::arch::riscv::Opcode::{self, *};
use crate::body::{Symbol, Var};
use crate::ir::{self, CastOp, ConstKind, Flags, Op, Signedness, Type, Value};
use crate::mir::{Address, AddressKind, Operand, StackSlot, slot_name};
use crate::passes::codegen::instructions::{immediate, instruction, read};

/// A larger offset from a symbol could take their sum out of a relocation's reach.
const LARGEST_SYMBOL_OFFSET: i64 = 1 << 16;
/// How many constant offsets are followed to their base.
const LONGEST_CHAIN: usize = 16;

/// The slot of an `alloca` whose size is a constant.
pub fn slot_of(module: &ir::Module, inst: &ir::Inst) -> Option<StackSlot> {
    let Op::Alloca { ty, align } = inst.op else { return None };
    let count = inst.operands.first().map_or(Some(1), |it| it.constant()?.as_int()?.to_u64())?;
    let layout = module.layout_of(ty)?;
    let size = layout.size.checked_mul(count).filter(|&it| i32::try_from(it).is_ok())?;
    Some(StackSlot { size: size.max(1), align: align.unwrap_or(layout.align) })
}

/// What a `getelementptr` adds to its base.
struct Offset {
    constant: i64,
    /// Each index that varies, with the size of what it counts.
    scaled: Vec<(Value, u64)>,
}

fn offset_of(code: &Code, mut ty: Type, indices: &[Value]) -> Option<Offset> {
    let (module, mut offset) = (code.selector.module, Offset { constant: 0, scaled: Vec::new() });
    for (position, &index) in indices.iter().enumerate() {
        let number = constant_of(index).map(|it| if code.width(index) == 1 { -it } else { it });
        let field_offsets = if position > 0 { module.field_offsets(ty) } else { None };
        if position > 0 {
            ty = module.indexed_type(ty, index)?;
        }
        let bytes = match (field_offsets, number) {
            (Some(fields), _) => *fields.get(usize::try_from(number?).ok()?)? as i64,
            (None, Some(number)) => number.wrapping_mul(module.layout_of(ty)?.size as i64),
            (None, None) => {
                offset.scaled.push((index, module.layout_of(ty)?.size));
                0
            }
        };
        offset.constant = offset.constant.wrapping_add(bytes);
    }
    Some(offset)
}

/// The base and the offset of an operation that only adds a constant to a pointer.
fn displacement(code: &Code, op: Op, operands: &[Value]) -> Option<(Value, i64)> {
    let (&base, indices) = operands.split_first()?;
    match op {
        Op::Cast(CastOp::BitCast) if code.selector.function.type_of(base).is_pointer() => {
            Some((base, 0))
        }
        Op::GetElementPtr(ty) => {
            let offset = offset_of(code, ty, indices).filter(|it| it.scaled.is_empty())?;
            Some((base, offset.constant))
        }
        _ => None,
    }
}

/// Follows `pointer` back through constant offsets. Repeating those costs nothing, so this covers
/// them even where they have other uses.
fn base_and_offset(code: &mut Code, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..LONGEST_CHAIN {
        let step = match pointer {
            Value::Inst(id) => {
                let inst = &code.selector.function[id];
                displacement(code, inst.op, &inst.operands)
            }
            Value::Const(constant) if let ConstKind::Expr(it) = &constant.kind => {
                displacement(code, it.op, &Vec::from_iter(it.operands.iter().map(|&it| it.into())))
            }
            _ => None,
        };
        let Some((base, more)) = step else { break };
        code.tile.covered.extend(pointer.inst());
        (pointer, offset) = (base, offset.wrapping_add(more));
    }
    (pointer, offset)
}

/// The two operands whose sum is `base` plus `offset`, as a load, a store and `ADDI` take them.
fn address_operands(code: &mut Code, base: Value, offset: i64) -> Option<[Operand; 2]> {
    let global = base.constant().and_then(|it| match it.kind {
        ConstKind::Global(name) => Some(Symbol::new(&format!("@{name}"))),
        _ => None,
    });
    let slot = base.inst().and_then(|id| code.selector.slot_numbers.get(&id));
    Some(match (global, slot) {
        (Some(symbol), _) if (0..LARGEST_SYMBOL_OFFSET).contains(&offset) => {
            let part = |part| {
                let part = Some(Symbol::new(part));
                Operand::Address(Address { part, kind: AddressKind::Global, symbol, offset })
            };
            [read(code.emit(Lui, &[part("riscv-hi")])), part("riscv-lo")]
        }
        (_, Some(&slot)) if is_small(offset) => {
            [Operand::Stack(slot_name(slot)), immediate(offset)]
        }
        _ if is_small(offset) => [read(code.register(base)?), immediate(offset)],
        _ => {
            let (base, offset) = (code.register(base)?, code.number(offset));
            [read(code.op(Add, base, offset)), immediate(0)]
        }
    })
}

fn sum(code: &mut Code, operands: [Operand; 2]) -> Option<Var> {
    match operands {
        [Operand::Register(base), Operand::Immediate(0, _)] => base.var,
        _ => Some(code.emit(Addi, &operands)),
    }
}

/// The address of a global or of a slot.
pub fn address_in_register(code: &mut Code, value: Value) -> Option<Var> {
    if value.constant().is_some_and(|it| !matches!(it.kind, ConstKind::Global(_))) {
        return None;
    }
    let operands = address_operands(code, value, 0)?;
    sum(code, operands)
}

pub fn constant_offset(code: &mut Code, node: &Node) -> Option<Yield> {
    let (pointer, own) = displacement(code, node.op, node.operands)?;
    let (base, offset) = base_and_offset(code, pointer);
    let operands = address_operands(code, base, offset.wrapping_add(own))?;
    sum(code, operands).map(Yield::Value)
}

pub fn scaled_indices(code: &mut Code, node: &Node) -> Option<Yield> {
    let (Op::GetElementPtr(ty), [base, indices @ ..]) = (node.op, node.operands) else {
        return None;
    };
    let offset = offset_of(code, ty, indices).filter(|it| !it.scaled.is_empty())?;
    let operands = address_operands(code, *base, offset.constant)?;
    let mut address = sum(code, operands)?;
    for (index, size) in offset.scaled {
        let index = code.extended(index, Signedness::Signed)?;
        let bytes = match size {
            1 => index,
            _ if size.is_power_of_two() => code.op_immediate(Slli, index, size.trailing_zeros()),
            _ => {
                let size = code.number(size as i64);
                code.op(Mul, index, size)
            }
        };
        address = code.op(Add, address, bytes);
    }
    Some(Yield::Value(address))
}

/// The sign-extending load, the zero-extending load and the store of a type.
fn transfers(ty: Type) -> Option<[Opcode; 3]> {
    match width_of(ty) {
        1 => Some([Lbu, Lbu, Sb]),
        8 => Some([Lb, Lbu, Sb]),
        16 => Some([Lh, Lhu, Sh]),
        32 => Some([Lw, Lwu, Sw]),
        64 => Some([Ld, Ld, Sd]),
        _ => None,
    }
}

fn access(code: &mut Code, node: &Node, (base, offset): (Value, i64)) -> Option<Yield> {
    let (result, ty, verb) = match (node.op, node.operands) {
        (Op::Store(_), &[value, _]) => {
            let (ty, value) = (code.selector.function.type_of(value), code.register(value)?);
            let [base, offset] = address_operands(code, base, offset)?;
            code.push(instruction(transfers(ty)?[2], None, &[read(value), base, offset]));
            (Yield::Nothing, ty, "store")
        }
        _ => {
            let operands = address_operands(code, base, offset)?;
            (Yield::Value(code.emit(transfers(node.ty)?[0], &operands)), node.ty, "load")
        }
    };
    if node.inst?.flags.contains(Flags::VOLATILE) {
        let bits = width_of(ty).max(8);
        code.tile.insts.last_mut()?.trailer = format!(" :: (volatile {verb} (s{bits}))").into();
    }
    Some(result)
}

fn pointer_of(node: &Node) -> Option<Value> {
    if matches!(node.op, Op::Load(_) | Op::Store(_)) { node.operands.last().copied() } else { None }
}

pub fn access_with_offset(code: &mut Code, node: &Node) -> Option<Yield> {
    let pointer = pointer_of(node)?;
    let place = Some(base_and_offset(code, pointer)).filter(|it| it.0 != pointer)?;
    access(code, node, place)
}

pub fn access_through_register(code: &mut Code, node: &Node) -> Option<Yield> {
    access(code, node, (pointer_of(node)?, 0))
}

/// The load happens where the cast stands, so nothing may come between the two.
pub fn extending_load(code: &mut Code, node: &Node) -> Option<Yield> {
    let (Op::Cast(cast @ (CastOp::SExt | CastOp::ZExt)), &[value]) = (node.op, node.operands)
    else {
        return None;
    };
    let f = code.selector.function;
    let next = f.insts_after(value.inst()?).find(|&id| !f[id].is_debug_info())?;
    let load = code.cover(value).filter(|it| matches!(it.op, Op::Load(_)) && it.ty != Type::I1)?;
    if !std::ptr::eq(&f[next], node.inst?) {
        return None;
    }
    let opcode = transfers(load.ty)?[usize::from(cast == CastOp::ZExt)];
    let (base, offset) = base_and_offset(code, *load.operands.last()?);
    let operands = address_operands(code, base, offset)?;
    Some(Yield::Value(code.emit(opcode, &operands)))
}
