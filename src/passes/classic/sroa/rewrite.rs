//! Making each access of a slot one of its pieces.

use super::debug;
use super::pieces::{Piece, within};
use super::slices::{Kind, Scalar, Slice, Slices};
use crate::body::{InstId, Place};
use crate::ir::{
    Access, BinaryOp, CastOp, Const, Indices, Inst, Int, Ir, Module, Namer, Op, Type, Value,
};
use crate::passes::new_call;
use crate::walk::Editor;

pub fn split(
    edit: &mut Editor<Ir>,
    module: &Module,
    namer: &mut Namer,
    slices: &Slices,
    pieces: &[Piece],
) {
    let old = edit.body()[slices.slot].clone();
    let mut make_slot = |piece: &Piece| {
        // Bytes that are copied out and were never written, such as padding, need no slot either.
        if !piece.is_read || !piece.is_scalar() && !piece.is_written {
            return None;
        }
        let op = Op::Alloca { ty: piece.ty, align: Some(alignment(module, piece.ty)) };
        let ty = module.pointer_to(piece.ty, old.ty.address_space().unwrap_or(0));
        let name = namer.like(old.name, &format!(".{}", piece.bytes.start));
        Some(edit.insert(Inst::new(op, ty, []).named(name), Place::Before(slices.slot)))
    };
    let slots: Vec<Option<InstId>> = pieces.iter().map(&mut make_slot).collect();
    debug::declare_pieces(edit, module, slices.slot, pieces, &slots);
    for slice in &slices.all {
        Rewriter { edit, module, pieces, slots: &slots, slice }.rewrite();
    }
    slices.others.iter().rev().for_each(|&id| edit.discard(id));
    edit.discard(slices.slot);
}

fn alignment(module: &Module, ty: Type) -> u64 {
    module.layout_of(ty).map_or(1, |it| it.align)
}

/// Writes the code that takes the place of one access.
struct Rewriter<'a, 'e> {
    edit: &'a mut Editor<'e, Ir>,
    module: &'a Module,
    pieces: &'a [Piece],
    /// For each piece, its slot, unless it needs none.
    slots: &'a [Option<InstId>],
    slice: &'a Slice,
}

impl Rewriter<'_, '_> {
    fn rewrite(&mut self) {
        let (user, old) = (self.slice.user, self.edit.body()[self.slice.user].clone());
        if self.redirect() {
            return;
        }
        match self.slice.kind {
            Kind::Load => {
                let value = self.load_whole(old.ty);
                self.edit.replace_uses(user, value);
                self.edit.erase(user);
                if let Value::Inst(last) = value {
                    self.edit.modify(last, |it| it.name = old.name);
                }
                return;
            }
            Kind::Store => self.store_whole(old.operands[0]),
            _ => within(self.pieces, &self.slice.bytes).for_each(|it| self.rewrite_piece(it, &old)),
        }
        self.edit.erase(user);
    }

    /// Points a load or store of just one piece at that piece's slot. Returns whether it is one.
    fn redirect(&mut self) -> bool {
        let [scalar] = &self.slice.scalars[..] else { return false };
        let index = within(self.pieces, &scalar.bytes).start;
        let (piece, Some(slot)) = (&self.pieces[index], self.slots[index]) else { return false };
        if piece.ty != scalar.ty || !scalar.path.is_empty() {
            return false;
        }
        let align = Some(alignment(self.module, piece.ty));
        self.edit.modify(self.slice.user, |inst| {
            if let Op::Load(access) | Op::Store(access) = &mut inst.op {
                access.align = access.align.and(align);
            }
            inst.operands.last_mut().into_iter().for_each(|pointer| *pointer = slot.into());
        });
        true
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = Inst::new(op, ty, operands.iter().copied());
        let inst = inst.located_like(&self.edit.body()[self.slice.user]);
        self.edit.insert(inst, Place::Before(self.slice.user)).into()
    }

    fn load(&mut self, ty: Type, pointer: Value, align: u64) -> Value {
        self.emit(Op::Load(Access { align: Some(align), atomic: None }), ty, &[pointer])
    }

    fn store(&mut self, value: Value, pointer: Value, align: u64) {
        self.emit(
            Op::Store(Access { align: Some(align), atomic: None }),
            Type::VOID,
            &[value, pointer],
        );
    }

    fn load_piece(&mut self, index: usize) -> Value {
        let ty = self.pieces[index].ty;
        match self.slots[index] {
            Some(slot) => self.load(ty, slot.into(), alignment(self.module, ty)),
            None => self.pieces[index].undef().into(),
        }
    }

    fn store_piece(&mut self, index: usize, value: Value) {
        if let Some(slot) = self.slots[index] {
            let ty = self.pieces[index].ty;
            let value = self.cast(CastOp::BitCast, value, ty);
            self.store(value, slot.into(), alignment(self.module, ty));
        }
    }

    fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        if self.edit.body().type_of(value) == to {
            value
        } else {
            self.emit(Op::Cast(op), to, &[value])
        }
    }

    /// `value`, an integer that covers several pieces, shifted by the place of one of them in it.
    fn shift(&mut self, op: BinaryOp, value: Value, whole: &Scalar, index: usize) -> Value {
        let bytes = &self.pieces[index].bytes;
        let below = match self.module.layout.is_big_endian() {
            Some(true) => whole.bytes.end - bytes.end,
            _ => bytes.start - whole.bytes.start,
        };
        let amount = Int::new(8 * (whole.bytes.end - whole.bytes.start) as u32, (8 * below).into());
        if below == 0 {
            value
        } else {
            self.emit(Op::Binary(op), whole.ty, &[value, Const::int(amount).into()])
        }
    }

    fn as_integer(&self, index: usize) -> Type {
        Type::int(8 * self.pieces[index].len() as u32)
    }

    fn load_whole(&mut self, ty: Type) -> Value {
        let scalars = &self.slice.scalars;
        let mut whole =
            Value::from(if scalars.is_empty() { Const::zero(ty) } else { Const::poison(ty) });
        for scalar in scalars {
            let value = self.load_scalar(scalar);
            whole = match &scalar.path[..] {
                [] => value,
                path => self.emit(Op::InsertValue(Indices::path(path)), ty, &[whole, value]),
            };
        }
        whole
    }

    fn load_scalar(&mut self, scalar: &Scalar) -> Value {
        let indices = within(self.pieces, &scalar.bytes);
        if indices.len() == 1 {
            let value = self.load_piece(indices.start);
            return self.cast(CastOp::BitCast, value, scalar.ty);
        }
        let mut whole = None;
        for index in indices {
            let value = self.load_piece(index);
            let value = self.cast(CastOp::BitCast, value, self.as_integer(index));
            let value = self.cast(CastOp::ZExt, value, scalar.ty);
            let value = self.shift(BinaryOp::Shl, value, scalar, index);
            let or = Op::Binary(BinaryOp::Or);
            whole = Some(whole.map_or(value, |rest| self.emit(or, scalar.ty, &[rest, value])));
        }
        whole.unwrap_or(Const::zero(scalar.ty).into())
    }

    fn store_whole(&mut self, whole: Value) {
        let mut padding: Vec<usize> = within(self.pieces, &self.slice.bytes).collect();
        for scalar in &self.slice.scalars {
            let indices = within(self.pieces, &scalar.bytes);
            padding.retain(|it| !indices.contains(it));
            let needed: Vec<_> = indices.clone().filter(|&it| self.slots[it].is_some()).collect();
            let value = match &scalar.path[..] {
                _ if needed.is_empty() => continue,
                [] => whole,
                path => self.emit(Op::ExtractValue(Indices::path(path)), scalar.ty, &[whole]),
            };
            for index in needed {
                let mut part = value;
                if indices.len() > 1 {
                    part = self.shift(BinaryOp::LShr, part, scalar, index);
                    part = self.cast(CastOp::Trunc, part, self.as_integer(index));
                }
                self.store_piece(index, part);
            }
        }
        padding.into_iter().for_each(|index| self.forget(index));
    }

    fn forget(&mut self, index: usize) {
        if let Some(slot) = self.slots[index] {
            let (undef, place) = (self.pieces[index].undef(), Place::Before(self.slice.user));
            let pointer = self.edit.pointer_at(self.module, (slot.into(), 0), undef.ty, place);
            self.store(undef.into(), pointer, alignment(self.module, self.pieces[index].ty));
        }
    }

    /// Does to one piece what `old` did to many: copy, fill or forget.
    fn rewrite_piece(&mut self, index: usize, old: &Inst) {
        let piece = &self.pieces[index];
        match (self.slice.kind, self.slots[index]) {
            (Kind::CopyOut, slot) if piece.is_scalar() || slot.is_none() => {
                let value = self.load_piece(index);
                let ty = self.edit.body().type_of(value);
                let (pointer, align) = self.far_side(old, 0, piece, ty);
                self.store(value, pointer, align);
            }
            (_, None) => {}
            (Kind::Forget | Kind::Birth, _) => self.forget(index),
            (_, Some(slot)) if !piece.is_scalar() => self.narrow_call(old, slot, piece),
            (Kind::CopyIn, _) => {
                let (pointer, align) = self.far_side(old, 1, piece, piece.ty);
                let value = self.load(piece.ty, pointer, align);
                self.store_piece(index, value);
            }
            (Kind::Fill(byte), _) => {
                piece
                    .filled_with(byte)
                    .into_iter()
                    .for_each(|it| self.store_piece(index, it.into()));
            }
            (Kind::Load | Kind::Store | Kind::CopyOut, _) => {}
        }
    }

    /// Where a copy has `piece` outside the slot, at argument `position`, and the alignment there.
    fn far_side(&mut self, copy: &Inst, position: usize, piece: &Piece, ty: Type) -> (Value, u64) {
        let offset = piece.bytes.start - self.slice.bytes.start;
        let promised =
            copy.op.call_site().and_then(|it| it.arg_attrs[position].align()).unwrap_or(1);
        let align = 1 << (promised | offset).trailing_zeros();
        let place = Place::Before(self.slice.user);
        (self.edit.pointer_at(self.module, (copy.operands[position], offset), ty, place), align)
    }

    /// Repeats a copy or fill for only the bytes of `piece`.
    fn narrow_call(&mut self, old: &Inst, slot: InstId, piece: &Piece) {
        let (mut operands, place) = (old.operands.clone(), Place::Before(self.slice.user));
        let own = usize::from(matches!(self.slice.kind, Kind::CopyOut));
        operands[own] = self.edit.pointer_at(self.module, (slot.into(), 0), Type::I8, place);
        if matches!(self.slice.kind, Kind::CopyIn | Kind::CopyOut) {
            operands[1 - own] = self.far_side(old, 1 - own, piece, Type::I8).0;
        }
        let types: Vec<_> = old.args().iter().map(|&it| self.edit.body().type_of(it)).collect();
        let width = types[2].int_width().unwrap_or(u64::BITS);
        operands[2] = Const::int(Int::new(width, piece.len().into())).into();
        // The old attributes spoke of the old addresses and length.
        self.emit(new_call::call(Type::VOID, &types), Type::VOID, &operands);
    }
}
