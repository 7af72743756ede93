//! Entering and leaving a function that the module defines, and holding it to what it promises.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Argument;
use super::promise::{AliasTag, Promises};
use crate::body::{InstId, Symbol};
use crate::check::interpret::flow::Frame;
use crate::check::interpret::memory::{Backing, Life};
use crate::check::interpret::{
    Byte, Eval, InputKey, Interpreter, ObjectId, Pointer, Stop, Val, undefined, unsupported,
};
use crate::ir::{
    AttrWord, Attrs, CONSTRUCTORS, ConstKind, Effects, Function, Inst, Intrinsic, MemoryEffects,
    Module, Op, Type,
};

/// The interpreter recurses, and has only a thread's stack to do it on.
const MAX_DEPTH: usize = 120;
const MAX_DEPTH_OF_A_PROGRAM: usize = 20_000;

/// What is worked out once about a function.
pub struct Traits {
    effects: Effects,
    never_returns: bool,
    pub is_null_valid: bool,
    pub has_odd_floats: bool,
    /// The allocas that have a `llvm.lifetime.start`, and so are dead until it runs.
    pub start_dormant: FxHashSet<InstId>,
}

/// What a running function has promised.
pub struct Contract {
    pub traits: Rc<Traits>,
    pub memory: MemoryEffects,
    pub must_return: bool,
    /// The objects that its arguments point into.
    pub arguments: Vec<ObjectId>,
    /// Local objects from this one on are its own.
    pub first_local: usize,
    pub tags: Vec<AliasTag>,
}

impl Traits {
    fn of(module: &Module, f: &Function) -> Traits {
        let attrs = f.header().attrs;
        let starts = f.insts().filter(|&it| f[it].intrinsic() == Some(Intrinsic::LifetimeStart));
        let modes =
            ["denormal-fp-math", "denormal-fp-math-f32"].map(|key| module.string_attr(attrs, key));
        Traits {
            effects: module.promised_effects(attrs),
            never_returns: module.has(attrs, AttrWord::NoReturn),
            is_null_valid: module.has(attrs, AttrWord::NullPointerIsValid),
            has_odd_floats: module.has(attrs, AttrWord::StrictFp)
                || modes.iter().flatten().any(|it| !matches!(&**it, "ieee" | "ieee,ieee")),
            start_dormant: starts.filter_map(|it| f[it].args().last()?.inst()).collect(),
        }
    }
}

impl<'a> Interpreter<'a> {
    /// Runs the side's own function on the world's arguments.
    pub fn enter(&mut self) -> Eval<Val> {
        let mut args = Vec::new();
        for (index, param) in self.side.function.header().params.iter().enumerate() {
            let mut promises = Promises::of(param.attrs);
            let copied = promises.by_value.map(|ty| self.layout(ty)).transpose()?;
            promises.dereferenceable = promises.dereferenceable.max(copied.map_or(0, |it| it.size));
            self.check_width(param.ty)?;
            let value =
                self.world.ask(self.module, InputKey::Argument(index), param.ty, &promises)?;
            if let (Val::Pointer(Pointer { object: Some(id), .. }), true) =
                (&value, promises.is_dead_on_return)
            {
                self.object(*id)?.is_observed = false;
            }
            args.push(Argument {
                value,
                ty: param.ty,
                promises: [Promises::default(), Promises::of(param.attrs)],
            });
        }
        let nobody = Inst::new(Op::Unreachable, Type::VOID, []);
        self.pass_arguments(&nobody, &mut args)?;
        let result = self.run_function(self.side.function, args, None)?;
        let header = self.side.function.header();
        self.hold_to(&Promises::of(header.result_attrs), result, header.result, "the result")
    }

    /// Runs what `@llvm.global_ctors` lists, as the start of a program does.
    pub fn construct_globals(&mut self) -> Eval<()> {
        let list = self.module.variable(Symbol::new(CONSTRUCTORS)).and_then(|it| it.initializer);
        let Some(ConstKind::Aggregate(entries)) = list.map(|it| &it.get().kind) else {
            return Ok(());
        };
        let mut entries = entries.to_vec();
        entries.sort_by_key(|it| it.member(0, Type::I32).and_then(|it| it.as_int()?.to_u64()));
        for entry in entries {
            let function = entry.member(1, Type::PTR).and_then(|it| match it.kind {
                ConstKind::Global(name) => self.definition(name),
                _ => None,
            });
            match function.filter(|it| it.header().params.is_empty()) {
                Some(function) => self.run_function(function, Vec::new(), None)?,
                None => return unsupported("a constructor that the module does not define"),
            };
        }
        // Those are for the entry function alone.
        self.notes.values.clear();
        Ok(())
    }

    /// `site` has the attributes of the call, which bind the callee as its own do.
    pub fn run_function(
        &mut self,
        function: &'a Function,
        args: Vec<Argument>,
        site: Option<Attrs>,
    ) -> Eval<Val> {
        let max_depth = if self.world.is_closed() { MAX_DEPTH_OF_A_PROGRAM } else { MAX_DEPTH };
        if self.contracts.len() == max_depth {
            return Err(Stop::OutOfFuel);
        }
        self.burn(4 + function.inst_ids() as u64 / 32)?;
        let traits = self
            .traits
            .entry(function.header().name)
            .or_insert_with(|| Rc::new(Traits::of(self.module, function)))
            .clone();
        let of_site = self.module.promised_effects(site.unwrap_or_default());
        let mut contract = Contract {
            memory: traits.effects.memory & of_site.memory,
            must_return: !traits.effects.may_not_return || !of_site.may_not_return,
            traits,
            arguments: Vec::new(),
            first_local: self.memory.local_count(),
            tags: Vec::new(),
        };
        let returned =
            args.iter().find(|arg| arg.is(|it| it.is_returned)).map(|arg| arg.value.clone());
        let args = args.into_iter().map(|arg| self.tag_argument(arg, &mut contract)).collect();
        self.contracts.push(contract);

        let values = vec![Val::Poison; function.inst_ids()];
        let mut frame = Frame { function, args, values, allocas: Vec::new() };
        let result = self.run_body(&mut frame)?;
        let escapes = |&tag: &AliasTag| {
            let has_tag = |it: Pointer| self.tags.behind(it).any(|it| it.0 == tag);
            self.tags.restrictions(tag).never_escapes
                && result.any(&|it| matches!(*it, Val::Pointer(it) if has_tag(it)))
        };
        let Some(contract) = self.contracts.pop() else { return Ok(result) };
        if contract.traits.never_returns {
            return undefined("a noreturn function returns");
        } else if contract.tags.iter().any(escapes) {
            return undefined("a nocapture pointer is returned");
        } else if returned.is_some_and(|returned| self.differ(&returned, &result)) {
            return undefined("the result is not the `returned` argument");
        }
        contract.tags.into_iter().for_each(|tag| self.tags.close(tag));
        frame.allocas.into_iter().try_for_each(|id| self.end_life(id, Life::Dead))?;
        Ok(result)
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
        let [of_call, of_param] = &arg.promises;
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
            pointer.tag = Some(self.tags.open(pointer, promises));
            contract.tags.extend(pointer.tag);
        }
        Val::Pointer(pointer)
    }

    pub fn end_life(&mut self, id: ObjectId, life: Life) -> Eval<()> {
        let object = self.object(id)?;
        object.life = life;
        object.reset(Backing::Every(Byte::UNDEF));
        Ok(())
    }
}
