//! Calls: passing arguments and results under their attributes.

pub mod external;
pub mod function;
pub mod libc;
pub mod library;
pub mod printf;
pub mod promise;

use crate::body::Symbol;
use crate::check::interpret::flow::Frame;
use crate::check::interpret::memory::access::Request;
use crate::check::interpret::memory::{Backing, Kind};
use crate::check::interpret::{
    Byte, Callee, Eval, Interpreter, Object, Val, undefined, unsupported,
};
use crate::ir::{AttrWord, ConstKind, Function, Global, Inst, Signature, Type};
use promise::Promises;

/// A call whose arguments have been evaluated.
pub struct Call<'a> {
    pub inst: &'a Inst,
    pub callee: Callee,
    pub args: Vec<Argument>,
    /// The callee's declaration, if the call names it at its own type.
    pub declared: Option<&'a Signature>,
}

pub struct Argument {
    pub value: Val,
    pub ty: Type,
    /// Those of the call, and those of the declaration.
    pub promises: [Promises; 2],
}

impl Argument {
    pub fn is(&self, promised: impl Fn(&Promises) -> bool) -> bool {
        self.promises.iter().any(promised)
    }

    pub fn align(&self) -> u64 {
        self.promises.iter().map(|it| it.align).fold(1, u64::max)
    }
}

impl<'a> Interpreter<'a> {
    pub fn call(&mut self, frame: &mut Frame<'a>, inst: &'a Inst) -> Eval<Val> {
        let Some(site) = inst.op.call_site().filter(|_| !inst.is_debug_info()) else {
            return Ok(Val::void());
        };
        let callee = self.callee(frame, inst)?;
        if inst.attachment("callees").is_some() && matches!(callee, Callee::At(_)) {
            return undefined("a call of a function that !callees does not list");
        }
        let name = if let Callee::Named(name) = callee { Some(name) } else { None };
        let declared =
            name.and_then(|name| self.signature(name)).filter(|it| it.ty.agrees_with(site.ty));
        let mut args = Vec::with_capacity(site.arg_attrs.len());
        for (index, (&arg, &attrs)) in inst.args().iter().zip(&site.arg_attrs).enumerate() {
            let of_param =
                declared.and_then(|it| it.params.get(index)).map(|it| it.attrs).unwrap_or_default();
            let promises = [Promises::of(attrs), Promises::of(of_param)];
            args.push(Argument {
                value: self.value(frame, arg)?,
                ty: frame.function.type_of(arg),
                promises,
            });
        }
        if declared.is_some_and(|it| it.result_attrs.convention() != site.result_attrs.convention())
        {
            return undefined("a call with the wrong calling convention");
        }
        self.pass_arguments(inst, &mut args)?;
        let call = Call { inst, callee, args, declared };

        let definition = name.and_then(|name| self.definition(name));
        let mut result = match (inst.intrinsic(), definition) {
            (Some(intrinsic), _) => self.intrinsic(intrinsic, frame, &call)?,
            (_, Some(_)) if declared.is_none() => {
                return unsupported("a call at another type than the callee's");
            }
            (_, Some(function)) => self.run_function(function, call.args, Some(site.attrs))?,
            _ => self.call_outside(&call)?,
        };
        if self.module.has(site.attrs, AttrWord::NoReturn) {
            return undefined("a noreturn call returns");
        }
        if inst.intrinsic().is_none() {
            result = self.apply_flags(inst.flags, inst.ty, result)?;
        }
        let of_callee = declared.map(|it| it.result_attrs).unwrap_or_default();
        let promises = [
            Promises::of_metadata(self.module, inst),
            Promises::of(of_callee),
            Promises::of(site.result_attrs),
        ];
        self.hold_to_all(&promises, result, inst.ty, "the result of a call")
    }

    /// Any of the promises can make the poison that another rules out, so each is held to twice.
    fn hold_to_all(
        &mut self,
        promises: &[Promises],
        value: Val,
        ty: Type,
        role: &str,
    ) -> Eval<Val> {
        let held =
            promises.iter().try_fold(value, |value, it| self.hold_to(it, value, ty, role))?;
        match promises.iter().find(|it| it.is_defined) {
            Some(strictest) if held.is_ill_defined() => self.hold_to(strictest, held, ty, role),
            _ => Ok(held),
        }
    }

    pub fn pass_arguments(&mut self, inst: &Inst, args: &mut [Argument]) -> Eval<()> {
        for arg in args {
            if let Some(ty) = arg.promises.iter().find_map(|it| it.by_value) {
                let layout = self.layout(ty)?;
                let align = arg.align().max(layout.align);
                let source = self.reach(
                    &arg.value,
                    Request { inst, length: layout.size, align: 1, is_write: false },
                )?;
                // A stated alignment is that of the caller's pointer too.
                if matches!(arg.value, Val::Pointer(it) if it.address % arg.align() != 0)
                    && !self.world.is_closed()
                {
                    return self.breach("a byval pointer that is not aligned");
                }
                // The copy shares what the world has yet to draw.
                let mut copy = Object::new(Kind::Stack, layout.size, Backing::Every(Byte::UNDEF));
                let original = self.object(source.id)?.clone();
                match original.backing {
                    Backing::Drawn { region, origin } if original.written.is_empty() => {
                        copy.backing =
                            Backing::Drawn { region, origin: origin.wrapping_sub(source.offset) };
                    }
                    _ => {
                        copy.backing =
                            Backing::Image(self.read(source, layout.size, None)?.to_vec().into())
                    }
                }
                arg.value = Val::Pointer(self.allocate(copy, align)?);
            }
            arg.value =
                self.hold_to_all(&arg.promises, arg.value.clone(), arg.ty, "an argument")?;
        }
        Ok(())
    }

    fn callee(&mut self, frame: &Frame, inst: &Inst) -> Eval<Callee> {
        let Some(callee) = inst.callee() else { return unsupported("a call without a callee") };
        match callee.constant().map(|it| &it.get().kind) {
            Some(&ConstKind::InlineAsm(text)) => return Ok(Callee::Assembly(text)),
            Some(&ConstKind::Global(name))
                if !matches!(self.module.globals.get(&name), Some(Global::Alias { .. })) =>
            {
                return Ok(Callee::Named(name));
            }
            _ => {}
        }
        let Val::Pointer(pointer) = self.value(frame, callee)? else {
            return undefined("a call of poison or undef");
        };
        let object = self
            .object_of(pointer)
            .map(|id| self.object(id).map(|it| (it.kind, it.base)))
            .transpose()?;
        match object {
            Some((Kind::Global(name), base))
                if base == pointer.address && self.signature(name).is_some() =>
            {
                Ok(Callee::Named(name))
            }
            Some((Kind::Input, _)) => Ok(Callee::At(pointer.address)),
            None if pointer.address != 0 => unsupported("a call of a fixed address"),
            _ => undefined("a call of something that is no function"),
        }
    }

    fn signature(&self, name: Symbol) -> Option<&'a Signature> {
        let own = self.side.function.header();
        if own.name == name { Some(own) } else { self.module.signature(name) }
    }

    pub fn definition(&self, name: Symbol) -> Option<&'a Function> {
        if self.side.function.header().name == name {
            Some(self.side.function)
        } else {
            self.module.definition(name)
        }
    }
}
