//! Constants and globals.

use std::rc::Rc;

use super::inputs::world::is_narrow;
use super::memory::{Backing, Kind};
use super::operations::Operation;
use super::value::{member_types, width_of};
use super::{Byte, Eval, Interpreter, Object, ObjectId, OrUnsupported, Pointer, Val, unsupported};
use super::{InputKey, Rigour};
use crate::body::Symbol;
use crate::check::Scope;
use crate::check::semantics;
use crate::ir::{
    AttrKind, AttrWord, Attrs, Const, ConstKind, Global, Int, Linkage, Module, Name, Type,
};

/// What a declaration such as `[0 x i8]` is taken to have.
const UNKNOWN_SIZE: u64 = 256;
const MAX_ALIAS_DEPTH: usize = 50;
const MAX_INITIALISER: u64 = 1 << 24;

/// The value of a constant that mentions no global.
pub fn plain_constant(module: &Module, constant: Const) -> Eval<Val> {
    evaluate(module, constant, &mut |it| unsupported(format!("the constant {it}")))
}

/// `other` is asked for each part that depends on memory or on arithmetic.
fn evaluate(
    module: &Module,
    constant: Const,
    other: &mut dyn FnMut(Const) -> Eval<Val>,
) -> Eval<Val> {
    let each = |leaf: &dyn Fn(Type) -> Val| Val::build(module, constant.ty, &mut |ty| Ok(leaf(ty)));
    match &constant.kind {
        ConstKind::Int(value) | ConstKind::Byte(value) => Ok(Val::Bits(value.clone())),
        ConstKind::Float(value) => Ok(Val::Bits(Int::new(value.kind.width(), value.bits))),
        ConstKind::Poison => each(&|_| Val::Poison),
        ConstKind::Undef => each(&|ty| Val::undef(width_of(module, ty))),
        ConstKind::Zero => each(&|ty| match ty.is_pointer() {
            true => Val::Pointer(Pointer::default()),
            false => Val::Bits(Int::zero(width_of(module, ty))),
        }),
        ConstKind::Splat(_)
        | ConstKind::Aggregate(_)
        | ConstKind::Packed(_)
        | ConstKind::Bytes(_) => {
            let types =
                member_types(module, constant.ty)?.unwrap_or_default().into_iter().enumerate();
            let members = types.filter_map(|(index, ty)| constant.member(index, ty));
            members
                .map(|member| evaluate(module, member, other))
                .collect::<Eval<_>>()
                .map(Val::Members)
        }
        _ => other(constant),
    }
}

pub fn size_of(module: &Module, name: Symbol) -> u64 {
    let Some(variable) = module.variable(name) else { return 1 };
    let size = module.layout_of(variable.ty).map(|layout| layout.size);
    // clang declares a `type_info` as one pointer, but the address of its name follows that.
    if name.starts_with("_ZTI") && variable.initializer.is_none() {
        return size.unwrap_or(0).max(16);
    }
    size.filter(|&size| size > 0 || variable.initializer.is_some()).unwrap_or(UNKNOWN_SIZE)
}

fn alignment_of(module: &Module, name: Symbol) -> u64 {
    let attrs =
        module.variable(name).map(|it| it.attrs).or_else(|| Some(module.signature(name)?.attrs));
    attrs.and_then(Attrs::align).unwrap_or(1)
}

fn space_of(module: &Module, name: Symbol) -> u32 {
    let attrs =
        module.variable(name).map(|it| it.attrs).or_else(|| Some(module.signature(name)?.attrs));
    let space = |kind| if let AttrKind::AddressSpace(space) = kind { Some(space) } else { None };
    attrs.and_then(|it| it.kinds().find_map(space)).unwrap_or(0)
}

fn linkage_of(global: &Global) -> Option<Linkage> {
    match global {
        Global::Variable(variable) => variable.attrs.linkage(),
        Global::Function { signature, .. } => signature.result_attrs.linkage(),
        Global::Alias { attrs, .. } => attrs.linkage(),
        Global::IFunc { .. } => None,
    }
}

/// The symbol that stands for a block's address.
pub fn block_symbol(function: Symbol, block: Name) -> Symbol {
    Symbol::new(&format!("{function}%{block}"))
}

impl Interpreter<'_> {
    pub fn constant(&mut self, constant: Const) -> Eval<Val> {
        if let ConstKind::Int(value) = &constant.kind {
            self.check_width(constant.ty)?;
            return Ok(Val::Bits(value.clone()));
        }
        if let Some(known) = self.constants.get(&constant) {
            return Ok(known.clone());
        }
        let value = evaluate(self.module, constant, &mut |part| self.symbolic(part))?;
        self.constants.insert(constant, value.clone());
        Ok(value)
    }

    fn symbolic(&mut self, constant: Const) -> Eval<Val> {
        self.check_width(constant.ty)?;
        match &constant.kind {
            ConstKind::Global(name) => self.global(*name),
            &ConstKind::BlockAddress { function, block } => {
                self.global(block_symbol(function, block))
            }
            ConstKind::Expr(expr) => {
                let operands =
                    expr.operands.iter().map(|&it| self.constant(it)).collect::<Eval<Vec<_>>>()?;
                let from = expr.operands.first().map_or(constant.ty, |first| first.ty);
                self.operate(
                    Operation { op: expr.op, flags: expr.flags, from, to: constant.ty },
                    &operands,
                )
            }
            _ => unsupported(format!("the constant {constant}")),
        }
    }

    /// Whether a step may rename, merge or replace this global unnoticed.
    fn is_private(&self, name: Symbol) -> bool {
        let is_local =
            self.module.globals.get(&name).and_then(linkage_of).is_some_and(Linkage::is_local);
        let is_new_or_gone = !self.program.other.globals.contains_key(&name);
        is_local && (self.world.scope == Scope::Module || is_new_or_gone)
            || name.contains('%') && !name.starts_with('"')
    }

    /// Whether this constant and one that either run has met may be one and the same.
    fn may_be_merged(&self, name: Symbol) -> bool {
        let contents = |name| self.module.variable(name).filter(|it| it.is_constant)?.initializer;
        let is_unnamed =
            |name| self.module.variable(name).is_some_and(|it| it.attrs.has(AttrWord::UnnamedAddr));
        let is_twin = |other| {
            other != name
                && contents(other) == contents(name)
                && (is_unnamed(name) || is_unnamed(other))
        };
        contents(name).is_some() && self.world.globals().any(is_twin)
    }

    /// Whether a symbol that need not be defined anywhere turns out not to be.
    fn is_missing(&mut self, name: Symbol) -> Eval<bool> {
        let is_weak =
            self.module.globals.get(&name).and_then(linkage_of) == Some(Linkage::ExternWeak);
        Ok(is_weak
            && !self.world.is_closed()
            && self.world.decide(self.module, InputKey::IsMissing(name))?)
    }

    pub fn global(&mut self, name: Symbol) -> Eval<Val> {
        if self.is_missing(name)? {
            return Ok(Val::Pointer(Pointer::default()));
        } else if self.settings.rigour == Rigour::Witness
            && let Some(global) = self.module.globals.get(&name)
        {
            let mut properties = semantics::of_global(self.module, global).into_iter();
            self.note_spoiler(properties.find(|it| it.meaning.spoils_witnesses()));
            if !self.world.is_closed()
                && !self.globals.contains_key(&name)
                && self.may_be_merged(name)
            {
                self.note_unmodelled("constants that may be merged");
            }
        }
        let id = match (self.globals.get(&name), self.module.globals.get(&name)) {
            (Some(&id), _) => id,
            (_, Some(Global::Alias { target, .. })) => {
                if self.alias_depth == MAX_ALIAS_DEPTH {
                    return unsupported("an alias of itself");
                }
                self.alias_depth += 1;
                let target = self.constant(*target);
                self.alias_depth -= 1;
                return target;
            }
            (_, Some(Global::IFunc { .. })) => return unsupported("an ifunc"),
            _ if self.is_private(name) => self.private_global(name)?,
            (_, global) => {
                let is_exposed = !global.and_then(linkage_of).is_some_and(Linkage::is_local);
                let is_shared =
                    is_exposed && self.module.variable(name).is_some_and(|it| !it.is_constant);
                let align = [self.module, self.program.other].map(|it| alignment_of(it, name));
                self.world.global(
                    name,
                    size_of(self.module, name),
                    align[0].max(align[1]),
                    is_shared,
                    is_narrow(self.module, space_of(self.module, name)),
                )?
            }
        };
        // Only the module that names a global knows its size.
        if self.globals.insert(name, id).is_none() && self.linked.is_some() {
            self.object(id)?;
        }
        let base = self
            .world
            .placement(id)
            .map(|placement| placement.base)
            .or_else(|| Some(self.memory.get(id)?.base));
        Ok(Val::Pointer(Pointer { address: base.unwrap_or_default(), object: Some(id), tag: None }))
    }

    /// Allocates a private global. Its initialiser is read only when it is used, since that may
    /// lead to any number of other globals.
    fn private_global(&mut self, name: Symbol) -> Eval<ObjectId> {
        if is_narrow(self.module, space_of(self.module, name)) && !is_narrow(self.module, 0) {
            return unsupported("a private global in a narrow address space");
        }
        let mut object =
            Object::new(Kind::Global(name), size_of(self.module, name), Backing::Pending);
        object.is_constant = self.module.variable(name).is_none_or(|it| it.is_constant);
        let align = alignment_of(self.module, name).max(64);
        self.allocate(object, align)?.object.or_unsupported("this global")
    }

    /// A global as this side's module has it. `drawn` is for one whose contents are an input.
    pub fn global_object(&self, name: Symbol, drawn: Backing) -> Object {
        let variable = self.module.variable(name);
        let is_constant = variable.is_none_or(|it| it.is_constant);
        let is_known = variable.and_then(|it| it.initial_value()).is_some()
            && (is_constant || self.world.is_pristine);
        let backing = if is_known || self.world.is_closed() { Backing::Pending } else { drawn };
        Object {
            is_constant,
            ..Object::new(Kind::Global(name), size_of(self.module, name), backing)
        }
    }

    /// Gives a global its initial contents, if it is still waiting for them.
    pub fn initialise(&mut self, id: ObjectId) -> Eval<()> {
        let &mut Object { kind: Kind::Global(name), backing: Backing::Pending, size, .. } =
            self.object(id)?
        else {
            return Ok(());
        };
        let backing = match self.module.variable(name).and_then(|it| it.initializer) {
            Some(zero) if zero.is_zero() => Backing::Every(Byte::of(0)),
            Some(initialiser) if size <= MAX_INITIALISER => {
                self.burn(size / 16)?;
                let mut image = vec![Byte::UNDEF; size as usize];
                self.paint(initialiser, &mut image)?;
                Backing::Image(Rc::from(image))
            }
            None if size <= MAX_INITIALISER
                && let Some(image) = self.library_variable(name, size)? =>
            {
                Backing::Image(Rc::from(image))
            }
            None if let Some(home) =
                self.home_of_variable(name).or_else(|| self.library_with_variable(name)) =>
            {
                return self.in_module(home, |it| it.initialise(id));
            }
            _ => return unsupported(format!("the contents of @{name}")),
        };
        self.object(id)?.backing = backing;
        Ok(())
    }

    /// Writes a constant at the start of `image`, member by member, as it may be too large for a value.
    fn paint(&mut self, constant: Const, image: &mut [Byte]) -> Eval<()> {
        let size = (self.layout(constant.ty)?.stored as usize).min(image.len());
        match &constant.kind {
            ConstKind::Zero => image[..size].fill(Byte::of(0)),
            ConstKind::Undef => {}
            ConstKind::Bytes(bytes) => {
                image.iter_mut().zip(bytes).for_each(|(to, &byte)| *to = Byte::of(byte))
            }
            ConstKind::Aggregate(members) | ConstKind::Packed(members)
                if constant.ty.is_aggregate() =>
            {
                let offsets = self.module.field_offsets(constant.ty);
                for (index, &member) in members.iter().enumerate() {
                    let in_array = self.layout(member.ty)?.size * index as u64;
                    let offset = offsets.as_ref().map_or(in_array, |offsets| offsets[index]);
                    self.paint(member, image.get_mut(offset as usize..).unwrap_or_default())?;
                }
            }
            _ => {
                let value = self.constant(constant)?;
                image
                    .iter_mut()
                    .zip(self.bytes_of(&value, constant.ty)?)
                    .for_each(|(to, byte)| *to = byte);
            }
        }
        Ok(())
    }
}
