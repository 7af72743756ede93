//! Entering and leaving a function that the module defines, and holding it to what it promises.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::promise::{AliasTag, Promises};
use super::{Argument, CallFacts};
use crate::body::{InstId, Symbol};
use crate::check::interpret::cycles::has_to_end;
use crate::check::interpret::flow::{Exception, Frame};
use crate::check::interpret::inputs::world::Region;
use crate::check::interpret::intrinsics::vector::{allows_vscale, needs_vscale};
use crate::check::interpret::memory::access::Spot;
use crate::check::interpret::memory::sparse::IfKnown;
use crate::check::interpret::memory::{Backing, Life};
use crate::check::interpret::runtime::VariadicArea;
use crate::check::interpret::{
    Byte, Choices, Eval, InputKey, Interpreter, ObjectId, Pointer, Stop, Val, undefined,
    unsupported,
};
use crate::check::semantics::{self, FloatMode, Property};
use crate::ir::{
    AttrWord, ConstKind, Effects, Function, Inst, Intrinsic, MemoryEffects, Module, Op, Type,
};

/// The interpreter recurses, and has only a thread's stack to do it on.
const MAX_DEPTH: usize = 120;
const MAX_DEPTH_OF_A_PROGRAM: usize = 20_000;

/// What is worked out once about a function.
pub struct FunctionFacts {
    effects: Effects,
    never_returns: bool,
    never_recurses: bool,
    never_frees: bool,
    never_synchronises: bool,
    is_speculatable: bool,
    pub must_progress: bool,
    pub has_loop_that_must_end: bool,
    /// Whether it needs scalable vectors, and whether it allows the length that they have here.
    scalable: Option<bool>,
    pub is_null_valid: bool,
    pub float_mode: FloatMode,
    /// The allocas that have a `llvm.lifetime.start`, and so are dead until it runs.
    pub start_dormant: FxHashSet<InstId>,
    /// Each with nothing in the place of a call's promises.
    pub params: Vec<Rc<[Promises; 2]>>,
    result: Promises,
    /// What could make a run undefined unnoticed: on the header, and on each instruction.
    spoiler: Option<Property>,
    inst_spoilers: OnceCell<FxHashMap<InstId, Property>>,
}

/// What a running function has promised.
pub struct Contract {
    pub facts: Rc<FunctionFacts>,
    /// How many calls the run had made before this one.
    pub call_number: u64,
    pub memory: MemoryEffects,
    /// Whether it, or a function that is waiting for it, may touch only some memory.
    pub is_under_restriction: bool,
    pub variadic_area: Option<VariadicArea>,
    pub must_return: bool,
    pub may_unwind: bool,
    pub never_frees: bool,
    pub never_synchronises: bool,
    /// The objects that its arguments point into.
    pub arguments: Vec<ObjectId>,
    /// Local objects from this one on are its own.
    pub first_local: usize,
    pub tags: Vec<AliasTag>,
    /// What kind of call it is in the middle of.
    pub is_invoking: bool,
    pub is_in_tail_call: bool,
}

fn first_spoiler(properties: Vec<Property>) -> Option<Property> {
    properties.into_iter().find(|it| it.meaning.spoils_witnesses())
}

impl FunctionFacts {
    pub fn of(module: &Module, f: &Function) -> FunctionFacts {
        let (header, attrs) = (f.header(), f.header().attrs);
        let is_start = |it: &Inst| {
            it.callee_name().is_some_and(|it| it.starts_with("llvm.lifetime"))
                && it.intrinsic() == Some(Intrinsic::LifetimeStart)
        };
        let starts = f.insts().filter(|&it| is_start(&f[it]));
        let properties = semantics::of_header(module, header);
        let params =
            header.params.iter().map(|it| [Promises::default(), Promises::of(module, it.attrs)]);
        FunctionFacts {
            effects: module.promised_effects(attrs),
            never_returns: module.has(attrs, AttrWord::NoReturn),
            never_recurses: module.has(attrs, AttrWord::NoRecurse),
            never_frees: module.has(attrs, AttrWord::NoFree),
            never_synchronises: properties.iter().any(|it| it.name == "nosync"),
            is_speculatable: module.has(attrs, AttrWord::Speculatable),
            must_progress: module.has(attrs, AttrWord::MustProgress),
            has_loop_that_must_end: f
                .blocks()
                .filter_map(|it| f.last_inst(it))
                .any(|it| has_to_end(module, &f[it])),
            scalable: if needs_vscale(f) { Some(allows_vscale(&properties)) } else { None },
            is_null_valid: module.has(attrs, AttrWord::NullPointerIsValid),
            float_mode: FloatMode::of(module, attrs),
            start_dormant: starts.filter_map(|it| f[it].args().last()?.inst()).collect(),
            params: params.map(Rc::new).collect(),
            result: Promises::of(module, header.result_attrs),
            spoiler: first_spoiler(properties),
            inst_spoilers: OnceCell::new(),
        }
    }

    pub fn spoiler_of(&self, module: &Module, f: &Function, id: InstId) -> Option<Property> {
        let of_inst = |id| Some((id, first_spoiler(semantics::of_inst(module, &f[id]))?));
        self.inst_spoilers.get_or_init(|| f.insts().filter_map(of_inst).collect()).get(&id).copied()
    }
}

impl<'a> Interpreter<'a> {
    /// Runs the side's own function on the world's arguments.
    pub fn enter(&mut self) -> Eval<Val> {
        let (header, facts) =
            (self.side.function.header(), self.program.function_facts(self.side.function));
        let mut args = Vec::new();
        for (index, (param, promises)) in header.params.iter().zip(&facts.params).enumerate() {
            let (key, mut wanted) = (InputKey::Argument(index), promises[1].clone());
            let copied = wanted.by_value.map(|ty| self.layout(ty)).transpose()?;
            wanted.dereferenceable = wanted.dereferenceable.max(copied.map_or(0, |it| it.size));
            self.check_width(param.ty)?;
            let value = self.world.ask(self.module, key, param.ty, &wanted)?;
            let origin = self.notes.trace.as_mut().and_then(|it| it.input(key));
            args.push(Argument { value, ty: param.ty, promises: promises.clone(), origin });
        }
        let nobody = Inst::new(Op::Unreachable, Type::VOID, []);
        self.pass_arguments(&nobody, &mut args)?;
        let result = self.run_function(self.side.function, args, None)?;
        let is_fresh = |it: &Val| !matches!(it, Val::Pointer(Pointer { object: Some(id), .. }) if !id.is_local());
        if facts.result.is_unaliased && !is_fresh(&result) {
            match self.program.choices {
                Choices::All => return undefined("a noalias result is no new memory"),
                Choices::One => {
                    self.notes.suspicion = Some("a `noalias` result that is no new memory")
                }
            }
        }
        self.hold_to(&facts.result, result, header.result, "the result")
    }

    /// Runs what a list such as `@llvm.global_ctors` has, in the order of its priorities.
    pub fn run_listed(&mut self, list: &str, is_reversed: bool) -> Eval<()> {
        let list = self.module.variable(Symbol::new(list)).and_then(|it| it.initializer);
        let Some(ConstKind::Aggregate(entries)) = list.map(|it| &it.get().kind) else {
            return Ok(());
        };
        let mut entries = entries.to_vec();
        entries.sort_by_key(|it| it.member(0, Type::I32).and_then(|it| it.as_int()?.to_u64()));
        if is_reversed {
            entries.reverse();
        }
        for entry in entries {
            let function = entry.member(1, Type::PTR).and_then(|it| match it.kind {
                ConstKind::Global(name) => self.side.definition(name),
                _ => None,
            });
            match function.filter(|it| it.header().params.is_empty()) {
                Some(function) => self.run_function(function, Vec::new(), None)?,
                None => return unsupported("a constructor that the module does not define"),
            };
        }
        Ok(())
    }

    /// `site` has what the call promises, which binds the callee as its own attributes do.
    pub fn run_function(
        &mut self,
        function: &'a Function,
        args: Vec<Argument>,
        site: Option<&CallFacts>,
    ) -> Eval<Val> {
        let mut contract = self.contract_for(function, site)?;
        let is_speculatable = contract.facts.is_speculatable;
        let returned =
            args.iter().find(|arg| arg.is(|it| it.is_returned)).map(|arg| arg.value.clone());
        let mut outputs = Vec::new();
        for arg in
            args.iter().filter(|it| it.is(|it| it.is_dead_on_unwind || !it.initialises.is_empty()))
        {
            if let Val::Pointer(pointer @ Pointer { object: Some(_), .. }) = arg.value {
                self.forget_initialised(pointer, &*arg.promises, Choices::All)?;
                outputs.push((pointer, arg.promises.clone()));
            }
        }
        let (arg_origins, origins) = match self.settings.is_traced {
            true => (args.iter().map(|it| it.origin).collect(), vec![None; function.inst_ids()]),
            false => Default::default(),
        };
        // A copy that is passed by value is part of the frame.
        let copies = args.iter().filter(|it| it.is(|it| it.by_value.is_some()));
        let mut allocas: Vec<_> = copies
            .filter_map(|it| if let Val::Pointer(it) = it.value { it.object } else { None })
            .collect();
        let is_variadic = function.header().ty.signature().is_some_and(|it| it.2);
        if is_variadic && self.world.is_closed() {
            let area =
                self.variadic_area(args.get(function.header().params.len()..).unwrap_or_default())?;
            allocas.extend(area.0.object);
            contract.variadic_area = Some(area);
        }
        let args = args.into_iter().map(|arg| self.tag_argument(arg, &mut contract)).collect();
        self.contracts.push(contract);

        let values = vec![Val::Poison; function.inst_ids()];
        let mut frame = Frame { function, args, values, allocas, arg_origins, origins };
        let result = match self.run_body(&mut frame) {
            Ok(result) => Some(result),
            Err(Stop::Unwound) => None,
            // LLVM may add calls of it anywhere, so the fault is its own even where none was made.
            Err(Stop::Undefined(_))
                if is_speculatable
                    && self.program.choices == Choices::One
                    && !self.world.is_closed() =>
            {
                return unsupported("a speculatable function that is undefined");
            }
            Err(stop) => return Err(stop),
        };
        let Some(contract) = self.contracts.pop() else { return unsupported("this return") };
        self.after_function(&frame);
        match &result {
            Some(result) => self.check_return(&contract, result, returned)?,
            None if matches!(self.exception, Some(Exception::LongJump(_))) => {}
            None if self.contracts.is_empty() && self.world.is_closed() => {}
            None if !contract.may_unwind => return undefined("a nounwind function unwinds"),
            None => {}
        }
        for (pointer, promises) in outputs {
            self.settle_output(pointer, &*promises, result.is_some())?;
        }
        contract.tags.into_iter().for_each(|tag| self.tags.close(tag));
        frame.allocas.into_iter().try_for_each(|id| self.end_life(id, Life::Dead))?;
        result.ok_or(Stop::Unwound)
    }

    fn contract_for(&mut self, function: &Function, call: Option<&CallFacts>) -> Eval<Contract> {
        let max_depth = if self.world.is_closed() { MAX_DEPTH_OF_A_PROGRAM } else { MAX_DEPTH };
        if self.contracts.len() == max_depth {
            return Err(Stop::OutOfFuel);
        }
        self.burn(4 + function.inst_ids() as u64 / 32)?;
        let facts = self.program.function_facts(function);
        if facts.never_recurses && self.contracts.iter().any(|it| Rc::ptr_eq(&it.facts, &facts)) {
            return undefined("a norecurse function is entered again");
        }
        if facts.scalable.is_some_and(|is_allowed| !is_allowed || !self.program.is_trial) {
            return unsupported("scalable vectors");
        }
        self.note_spoiler(facts.spoiler);
        let (own, site) = (facts.effects, call.map_or(facts.effects, |it| it.site_effects));
        let memory = own.memory & site.memory;
        self.call_count += 1;
        Ok(Contract {
            call_number: self.call_count,
            memory,
            is_under_restriction: memory != MemoryEffects::all()
                || self.contracts.last().is_some_and(|it| it.is_under_restriction),
            variadic_area: None,
            must_return: !own.may_not_return || !site.may_not_return,
            may_unwind: own.may_unwind && site.may_unwind,
            never_frees: facts.never_frees || call.is_some_and(|it| it.never_frees),
            never_synchronises: facts.never_synchronises
                || call.is_some_and(|it| it.never_synchronises),
            facts,
            arguments: Vec::new(),
            first_local: self.memory.local_count(),
            tags: Vec::new(),
            is_invoking: false,
            is_in_tail_call: false,
        })
    }

    fn check_return(
        &mut self,
        contract: &Contract,
        result: &Val,
        returned: Option<Val>,
    ) -> Eval<()> {
        let escapes = |&tag: &AliasTag| {
            let has_tag = |it: Pointer| self.tags.behind(it).any(|it| it.0 == tag);
            self.tags.restrictions(tag).never_escapes
                && result.any(&|it| matches!(*it, Val::Pointer(it) if has_tag(it)))
        };
        if contract.facts.never_returns {
            undefined("a noreturn function returns")
        } else if contract.tags.iter().any(escapes) {
            undefined("a nocapture pointer is returned")
        } else if returned.is_some_and(|returned| self.differ(&returned, result)) {
            undefined("the result is not the `returned` argument")
        } else {
            Ok(())
        }
    }

    /// What `initializes` does to the bytes that it names, in a run with these `choices`. The code
    /// before starts with poison there. The code after leaves undef in those that it never wrote.
    pub fn forget_initialised(
        &mut self,
        pointer: Pointer,
        promises: &[Promises],
        choices: Choices,
    ) -> Eval<()> {
        let Some(id) = pointer.object else { return Ok(()) };
        if self.program.choices != choices || self.world.is_closed() {
            return Ok(());
        }
        for range in promises.iter().flat_map(|it| &it.initialises) {
            let length = range.end.abs_diff(range.start);
            self.burn(length / 2)?;
            let object = self.object(id)?;
            let Some(offset) = object.offset_of(pointer.plus(range.start as u64).address, length)
            else {
                continue;
            };
            if choices == Choices::All {
                self.write(Spot { id, offset }, &vec![Byte::POISON; length as usize])?;
            } else if matches!(object.backing, Backing::Drawn { region: Region::Initial(_), .. }) {
                let undef = vec![Byte::UNDEF; length as usize];
                Rc::make_mut(&mut object.written).write((), offset, &undef, IfKnown::Keep);
            }
        }
        Ok(())
    }

    /// What the attributes of an argument do to the memory behind it as the function ends.
    fn settle_output(
        &mut self,
        pointer: Pointer,
        promises: &[Promises],
        has_returned: bool,
    ) -> Eval<()> {
        if has_returned {
            self.forget_initialised(pointer, promises, Choices::One)?;
        }
        let is_dead =
            |it: &Promises| if has_returned { it.is_dead_on_return } else { it.is_dead_on_unwind };
        let Some(id) = pointer.object else { return Ok(()) };
        if !promises.iter().any(is_dead) || self.world.is_closed() {
            return Ok(());
        }
        let (choices, is_outermost) = (self.program.choices, self.contracts.is_empty());
        let object = self.object(id)?;
        match choices {
            Choices::All if is_outermost => object.is_observed = false,
            Choices::All => object.reset(Backing::Every(Byte::POISON)),
            // Which bytes an inner call wrote is not kept, but those of the outermost are.
            Choices::One if is_outermost => {
                Rc::make_mut(&mut object.written).replace_all(Byte::POISON)
            }
            Choices::One => {}
        }
        Ok(())
    }

    /// Whether two values differ or, for the code before a step, may.
    fn differ(&mut self, a: &Val, b: &Val) -> bool {
        match (a, b) {
            (Val::Pointer(a), Val::Pointer(b)) => a.address != b.address,
            _ => a != b && (!a.is_ill_defined() && !b.is_ill_defined() || self.must_cover()),
        }
    }

    fn tag_argument(&mut self, arg: Argument, contract: &mut Contract) -> Val {
        contract.arguments.extend(
            arg.value.lanes().iter().filter_map(|it| {
                if let Val::Pointer(it) = it { self.object_of(*it) } else { None }
            }),
        );
        let Val::Pointer(mut pointer) = arg.value else { return arg.value };
        let [of_call, of_param] = &*arg.promises;
        let is_copy = arg.is(|it| it.by_value.is_some());
        if is_copy {
            contract.first_local =
                contract.first_local.min(pointer.object.map_or(usize::MAX, ObjectId::index));
        }
        // Where the function may touch only some memory, the tag tells an argument's from other.
        let of_param = Some(of_param)
            .filter(|it| it.restricts_use() || contract.memory != MemoryEffects::all());
        for promises in
            Some(of_call).filter(|it| it.restricts_use() && !is_copy).into_iter().chain(of_param)
        {
            let tag = self.tags.open(pointer, promises);
            // C++ lets a constructor see the place of a result under another name too.
            if promises.is_unaliased && !promises.is_dead_on_unwind && !is_copy {
                self.open_parameter(tag, pointer);
            }
            pointer.tag = Some(tag);
            contract.tags.extend(pointer.tag);
        }
        Val::Pointer(pointer)
    }

    pub fn end_life(&mut self, id: ObjectId, life: Life) -> Eval<()> {
        self.forget_contents(id);
        let object = self.object(id)?;
        object.life = life;
        object.reset(Backing::Every(Byte::UNDEF));
        Ok(())
    }
}
