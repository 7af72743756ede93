//! Writing address arithmetic, whether or not the module's pointers are typed.

use crate::analysis::memory::Memory;
use crate::body::Place;
use crate::ir::{CastOp, Const, Flags, Inst, Int, Ir, Module, Op, Type, Value};
use crate::walk::Editor;

impl Editor<'_, Ir> {
    /// A pointer to a `pointee` that lies `offset` bytes on from `pointer`, in the same object.
    pub(super) fn pointer_at(
        &mut self,
        module: &Module,
        (mut pointer, offset): (Value, u64),
        pointee: Type,
        place: Place,
    ) -> Value {
        if offset != 0 {
            let bytes = self.pointer_at(module, (pointer, 0), Type::I8, place);
            let ty = self.body().type_of(bytes);
            let index_type = Memory { module, body: self.body() }.index_type(ty);
            let width = index_type.and_then(Type::int_width).unwrap_or(u64::BITS);
            let offset = Const::int(Int::new(width, offset.into()));
            let sum = Inst::new(Op::GetElementPtr(Type::I8), ty, [bytes, offset.into()]);
            pointer = self.insert(Inst { flags: Flags::INBOUNDS, ..sum }, place).into();
        }
        let ty = self.body().type_of(pointer);
        let wanted = module.pointer_to(pointee, ty.address_space().unwrap_or(0));
        if !module.dialect.typed_pointers || ty == wanted {
            return pointer;
        }
        self.insert(Inst::new(Op::Cast(CastOp::BitCast), wanted, [pointer]), place).into()
    }
}
