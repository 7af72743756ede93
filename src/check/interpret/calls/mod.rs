//! Calls: passing arguments and results under their attributes.

pub mod allocation;
mod callee_memory;
pub mod external;
pub mod facts;
pub mod function;
pub mod promise;
pub mod quiet;

use std::rc::Rc;

use crate::body::Symbol;
use crate::check::interpret::flow::Frame;
use crate::check::interpret::linking::Definition;
use crate::check::interpret::memory::access::Request;
use crate::check::interpret::memory::{Backing, Kind};
use crate::check::interpret::runtime::replaces_library_body;
use crate::check::interpret::{
    Byte, Callee, Eval, Interpreter, Object, Origin, Pointer, Val, undefined, unsupported,
};
use crate::ir::{ConstKind, Function, Global, Inst, Linkage, Op, Param, Signature, TailCall, Type};
use facts::CallFacts;
use promise::Promises;

/// A call whose arguments have been evaluated.
pub struct Call<'a> {
    pub inst: &'a Inst,
    pub callee: Callee,
    pub args: Vec<Argument>,
    pub facts: Rc<CallFacts>,
}

/// A value that is passed to a function.
#[derive(Clone)]
pub struct Argument {
    pub value: Val,
    pub ty: Type,
    /// Those of the call, and those of the declaration.
    pub promises: Rc<[Promises; 2]>,
    pub origin: Origin,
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
        let site = match inst.op.call_site() {
            Some(site) if !inst.is_debug_info() => site,
            _ => return Ok(Val::void()),
        };
        let callee = self.callee(frame, inst)?;
        let name = if let Callee::Named(name) = callee { Some(name) } else { None };
        let facts = self.program.call_facts(inst, name);
        let mut args = Vec::with_capacity(site.arg_attrs.len());
        for (&arg, promises) in inst.args().iter().zip(&facts.args) {
            args.push(Argument {
                value: self.value(frame, arg)?,
                ty: frame.function.type_of(arg),
                promises: promises.clone(),
                origin: frame.origin_of(arg),
            });
        }
        if facts.has_wrong_convention {
            return undefined("a call with the wrong calling convention");
        }
        self.note_spoiler(facts.spoiler);
        self.pass_arguments(inst, &mut args)?;

        let is_tail = matches!(site.tail, Some(TailCall::Tail | TailCall::MustTail));
        self.prepare_frame(frame, is_tail, matches!(inst.op, Op::Invoke(_)));
        let result = self.dispatch(frame, Call { inst, callee, args, facts: facts.clone() });
        self.prepare_frame(frame, false, false);
        let mut result = result?;
        if facts.never_returns {
            return undefined("a noreturn call returns");
        }
        if facts.intrinsic.is_none() {
            if facts.makes_no_poison && result.is_ill_defined() && self.must_cover() {
                return undefined("a `nocreateundeforpoison` call may make poison");
            }
            result = self.apply_flags(inst.flags, inst.ty, result)?;
        }
        self.hold_to_all(&facts.result, result, inst.ty, "the result of a call")
    }

    /// A `tail` call may not touch its caller's stack, and an `invoke` awaits an exception.
    fn prepare_frame(&mut self, frame: &Frame, is_tail: bool, is_invoke: bool) {
        let Some(contract) = self.contracts.last_mut() else { return };
        contract.is_invoking = is_invoke;
        if std::mem::replace(&mut contract.is_in_tail_call, is_tail) != is_tail {
            for &id in &frame.allocas {
                self.memory.get_mut(id).into_iter().for_each(|it| it.is_hidden = is_tail);
            }
        }
    }

    fn dispatch(&mut self, frame: &Frame<'a>, call: Call<'a>) -> Eval<Val> {
        if let Some(intrinsic) = call.facts.intrinsic {
            return self.intrinsic(intrinsic, frame, &call);
        }
        let body =
            if let Callee::Named(name) = call.callee { self.body_to_run(name) } else { None };
        let Some(function) = body else { return self.call_declared(call) };
        if !call.facts.is_declared {
            return unsupported("a call at another type than the callee's");
        }
        let header = function.header();
        let is_local = header.result_attrs.linkage().is_some_and(Linkage::is_local);
        if call.facts.is_known_to_llvm && !is_local {
            self.notes.note_library(header.name);
        }
        let first_local = self.memory.local_count();
        let result = self.run_function(function, call.args, Some(&call.facts))?;
        self.check_allocator(&call.facts, &result, first_local);
        Ok(result)
    }

    /// Calls a function that the module which is running does not define.
    fn call_declared(&mut self, call: Call<'a>) -> Eval<Val> {
        match call.callee {
            Callee::Named(name) if let Some(definition) = self.own_definition(name) => {
                self.run_linked(definition, call.args)
            }
            _ => self.call_outside(&call),
        }
    }

    /// Runs a function of any module of the program. No declaration vouches for its type.
    pub fn run_linked(
        &mut self,
        (program, function): Definition<'a>,
        args: Vec<Argument>,
    ) -> Eval<Val> {
        let params = &function.header().params;
        let fits = |(param, arg): (&Param, &Argument)| {
            param.ty.without_pointees() == arg.ty.without_pointees()
        };
        if params.len() > args.len() || !params.iter().zip(&args).all(fits) {
            return unsupported("a call at another type than the callee's");
        }
        self.in_module(program, |it| it.run_function(function, args, None))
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
            if let (Val::Pointer(pointer), true) = (&arg.value, arg.is(|it| it.is_writable))
                && let Some(id) = self.object_of(*pointer)
                && self.object(id)?.is_constant
            {
                return self.breach("a writable argument that points to a constant");
            }
            if let Val::Pointer(Pointer { object: Some(id), .. }) = arg.value
                && arg.is(|it| it.is_writable || it.is_dead_on_unwind || !it.initialises.is_empty())
            {
                self.object(id)?.is_writable = true;
            }
            arg.value =
                self.hold_to_all(&*arg.promises, arg.value.clone(), arg.ty, "an argument")?;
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
                let is_weak = self
                    .signature(name)
                    .is_some_and(|it| it.result_attrs.linkage() == Some(Linkage::ExternWeak));
                // A weak declaration may be null, which only its address shows.
                if !is_weak {
                    return Ok(Callee::Named(name));
                }
            }
            _ => {}
        }
        let pointer = self.value(frame, callee)?;
        self.function_at(&pointer)
    }

    pub fn function_at(&mut self, pointer: &Val) -> Eval<Callee> {
        let &Val::Pointer(pointer) = pointer else { return undefined("a call of poison or undef") };
        // The libraries give out pointers to functions that the module does not declare.
        let is_function = |it: &Self, name| {
            it.signature(name).is_some()
                || it.world.is_closed() && !it.module.globals.contains_key(&name)
        };
        let object = self
            .object_of(pointer)
            .map(|id| self.object(id).map(|it| (it.kind, it.base)))
            .transpose()?;
        match object {
            Some((Kind::Global(name), base))
                if base == pointer.address && is_function(self, name) =>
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

    /// The body that a call runs. A step may not count on one that the linker can replace.
    fn body_to_run(&self, name: Symbol) -> Option<&'a Function> {
        let function = self.side.definition(name)?;
        let is_replaceable =
            function.header().result_attrs.linkage().is_some_and(Linkage::is_interposable);
        let is_stubbed = self.world.has_stubs
            && self.program.never_stubbed.is_some_and(|it| !it.contains(&name));
        let runs = match self.world.is_closed() {
            true => !(self.is_in_library() && replaces_library_body(&name)),
            false => !is_replaceable && !is_stubbed,
        };
        if runs { Some(function) } else { None }
    }
}
