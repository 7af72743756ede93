//! Recognising a call of the library, reading its arguments, and writing other calls.

use std::fmt::Display;

use super::functions::CType;
use super::{Change, Combiner, Draft, Function, cast, int_of, is_zero, number};
use crate::body::{InstId, Symbol};
use crate::ir::{
    Access, AttrWord, Attrs, CallSite, CastOp, Const, ConstKind, Flags, Inst, IntPredicate,
    Intrinsic, Op, TailCall, Type, TypeKind, Value,
};
use crate::passes::instcombine::rule::intrinsic_name;

/// Longer constants are not read.
const MAX_BYTES: u64 = 4096;

/// A call of a known library function, with that function's prototype.
pub struct Call<'a> {
    pub c: &'a Combiner<'a>,
    pub id: InstId,
    pub function: Function,
    pub args: &'a [Value],
    pub ty: Type,
    /// `size_t`.
    size_type: Type,
}

impl<'a> Call<'a> {
    pub fn of(c: &'a Combiner<'a>, id: InstId) -> Option<Call<'a>> {
        let (inst, module) = (c.inst(id), c.module);
        let name = inst.callee_name()?;
        let function: Function = name.parse().ok()?;
        let (site, callee) = (inst.op.call_site()?, module.callee(inst)?);
        let is_plain = site.bundles.is_empty()
            && site.tail.is_none_or(|it| it == TailCall::Tail)
            && site.result_attrs.convention().is_none()
            && ![site.attrs, callee.attrs].iter().any(|&it| module.has(it, AttrWord::NoBuiltin));
        let is_known = is_plain
            && module.definition(name).is_none()
            && c.may_assume(function, &name)
            && function.prototype().admits(site.ty, module);
        let size_type = CType::Size.lowered(module)?;
        if !is_known {
            return None;
        }
        Some(Call { c, id, function, args: inst.args(), ty: inst.ty, size_type })
    }

    pub fn inst(&self) -> &Inst {
        self.c.inst(self.id)
    }

    pub fn draft(&self) -> Draft<'a> {
        self.c.draft(self.id)
    }

    pub fn show(&self, arg: usize) -> impl Display + Copy {
        self.c.show(self.args[arg])
    }

    pub fn is_unused(&self) -> bool {
        self.c.users_of(self.id).is_empty()
    }

    pub fn is_only_tested_for_zero(&self) -> bool {
        let is_test = |user: &Inst| {
            matches!(user.op, Op::ICmp(IntPredicate::Eq | IntPredicate::Ne))
                && is_zero(user.operands[1])
        };
        !self.is_unused() && self.c.users_of(self.id).iter().all(|&it| is_test(self.c.inst(it)))
    }

    pub fn count(&self, arg: usize) -> Option<u64> {
        int_of(*self.args.get(arg)?)?.to_u64()
    }

    /// A constant `int` as the `unsigned char` that the library makes of it.
    pub fn letter(&self, arg: usize) -> Option<u8> {
        self.count(arg).map(|it| it as u8)
    }

    /// The constant bytes from an argument to the end of its array.
    pub fn bytes(&self, arg: usize) -> Option<Vec<u8>> {
        self.c.bytes_behind(*self.args.get(arg)?)
    }

    /// The constant C string at an argument, without its final zero.
    pub fn string(&self, arg: usize) -> Option<Vec<u8>> {
        self.c.string_behind(*self.args.get(arg)?)
    }

    /// A constant of the result's type.
    pub fn result(&self, value: impl TryInto<i128>) -> Value {
        number(self.ty, value.try_into().unwrap_or_default())
    }

    pub fn size(&self, value: usize) -> Value {
        number(self.size_type, value as i128)
    }

    pub fn null(&self) -> Value {
        Const::zero(self.ty).into()
    }

    pub fn offset(&self, base: Value, bytes: Value) -> Inst {
        let inst = Inst::new(Op::GetElementPtr(Type::I8), self.c.type_of(base), [base, bytes]);
        Inst { flags: Flags::INBOUNDS, ..inst }
    }

    /// The first byte at `pointer`, widened to `ty`.
    pub fn first_byte(&self, draft: &mut Draft, pointer: Value, ty: Type) -> Value {
        let byte = draft.insert(load_byte(pointer));
        draft.insert(cast(CastOp::ZExt, byte, ty))
    }

    /// A call of another function of the library, if the module can have one.
    pub fn other(&self, function: Function, args: &[Value]) -> Option<Inst> {
        let (module, prototype) = (self.c.module, function.prototype());
        let lowered = |(param, &arg): (&CType, &Value)| {
            param.lowered(module).unwrap_or_else(|| self.c.type_of(arg))
        };
        let params: Vec<_> = prototype.params.iter().zip(args).map(lowered).collect();
        let name = function.to_string();
        // A function that implements this one must not come to call itself.
        let is_allowed =
            self.c.may_assume(function, &name) && module.definition(Symbol::new(&name)).is_none();
        let ty = Type::function(prototype.result.lowered(module)?, params, false);
        if is_allowed { self.c.new_call(self.id, &name, ty, args) } else { None }
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub fn transfer(&self, which: Intrinsic, [to, from, length]: [Value; 3]) -> Option<Inst> {
        let bytes = self.c.module.pointer_to(Type::I8, 0);
        let pointer = if self.c.module.dialect.typed_pointers { "p0i8" } else { "p0" };
        let (source, pointers) = match which {
            Intrinsic::Memset => (Type::I8, pointer.to_owned()),
            _ => (bytes, format!("{pointer}.{pointer}")),
        };
        let name = format!("llvm.{}.{pointers}.{}", <&str>::from(which), self.size_type);
        let ty = Type::function(Type::VOID, [bytes, source, self.size_type, Type::I1], false);
        self.c.new_call(self.id, &name, ty, &[to, from, length, number(Type::I1, 0)])
    }

    /// An intrinsic whose result has the type of its first argument.
    pub fn intrinsic(&self, which: Intrinsic, args: &[Value]) -> Option<Inst> {
        let params: Vec<_> = args.iter().map(|&it| self.c.type_of(it)).collect();
        let result = *params.first()?;
        self.c.new_call(
            self.id,
            &intrinsic_name(which, result),
            Type::function(result, params, false),
            args,
        )
    }

    /// Replaces the call, whose result nothing uses, with `inst`.
    pub fn give_way_to(&self, mut draft: Draft, inst: Inst, why: impl Display) -> Option<Change> {
        draft.insert(inst);
        draft.erase(self.id).explain(why)
    }
}

pub fn load_byte(pointer: Value) -> Inst {
    Inst::new(Op::Load(Access { align: Some(1), atomic: None }), Type::I8, [pointer])
}

/// Bytes of the input as they would be written in IR, so that they stay text.
pub fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.escape_ascii())
}

impl Combiner<'_> {
    /// Whether the function that we are in lets us take `name` for the library's.
    fn may_assume(&self, function: Function, name: &str) -> bool {
        let has = |key: &str| self.module.string_attr(self.cx.body().header().attrs, key).is_some();
        function.exists_for(self.module)
            && !has("no-builtins")
            && !has(&format!("no-builtin-{name}"))
    }

    /// A call that stands in for `old`, unless the module has `name` as something else.
    pub(super) fn new_call(
        &self,
        old: InstId,
        name: &str,
        ty: Type,
        args: &[Value],
    ) -> Option<Inst> {
        let (module, name) = (self.module, Symbol::new(name));
        let is_usable = !module.globals.contains_key(&name)
            || module
                .signature(name)
                .is_some_and(|it| it.ty == ty && it.result_attrs.convention().is_none());
        let old = self.inst(old).op.call_site()?;
        if !is_usable {
            return None;
        }
        let strict = if module.has(old.attrs, AttrWord::StrictFp) {
            Some(AttrWord::StrictFp.into())
        } else {
            None
        };
        let site = CallSite {
            ty,
            tail: old.tail,
            result_attrs: Attrs::default(),
            arg_attrs: vec![Attrs::default(); args.len()].into(),
            attrs: Attrs::new(strict.as_slice()),
            bundles: Box::default(),
        };
        let pointer = module.pointer_to(ty, module.layout.program_space);
        let callee = Const::of(pointer, ConstKind::Global(name));
        let operands = args.iter().copied().chain([callee.into()]);
        Some(Inst::new(Op::Call(site.intern()), ty.signature()?.0, operands))
    }

    fn bytes_behind(&self, pointer: Value) -> Option<Vec<u8>> {
        let (whole, start) = self.constant_memory(pointer)?;
        if let (ConstKind::Bytes(bytes), TypeKind::Array { .. }) = (&whole.kind, &*whole.ty) {
            return Some(bytes.get(usize::try_from(start).ok()?..)?.into());
        }
        let end = self.module.layout_of(whole.ty)?.size;
        let byte = |at| Some(self.member_at(whole, at, Type::I8)?.as_int()?.to_u64()? as u8);
        if start <= end && end <= MAX_BYTES { (start..end).map(byte).collect() } else { None }
    }

    pub(super) fn string_behind(&self, pointer: Value) -> Option<Vec<u8>> {
        let mut bytes = self.bytes_behind(pointer)?;
        bytes.truncate(bytes.iter().position(|&it| it == 0)?);
        Some(bytes)
    }
}
