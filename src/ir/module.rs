//! A whole `.ll` file.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{
    Attachment, Attr, AttrKind, AttrWord, Attrs, Const, DataLayout, Dialect, Function, Inst, Name,
    Signature, StructLayouts, Type, TypeKind, Value,
};
use crate::arch::Arch;
use crate::body::{Span, Symbol};

/// The variable that lists the functions which run before `main`.
pub const CONSTRUCTORS: &str = "llvm.global_ctors";

/// A parsed module, with the text that it came from.
#[derive(Default)]
pub struct Module {
    pub source: Arc<str>,
    /// The part of the source that is this module: in a MIR file, not all of it.
    pub span: Span,
    pub triple: Option<String>,
    pub layout: DataLayout,
    pub dialect: Dialect,
    /// The body of each named struct, or `None` for an opaque one.
    pub types: FxHashMap<Symbol, Option<Type>>,
    /// Every global, by the spelling after `@`, in file order.
    pub globals: IndexMap<Symbol, Global, FxBuildHasher>,
    /// The functions that have a body, in file order.
    pub functions: Vec<Function>,
    /// Whether it was pasted without some structs, so that indices into those cannot be checked.
    pub lacks_layouts: bool,
    /// The module's assembly, named metadata, comdats and the like, which only the checker reads.
    pub directives: Vec<Span>,
    /// Names for types other than structs, which LLVM reads as the type itself.
    pub(super) type_aliases: FxHashMap<Symbol, Type>,
    pub(super) groups: FxHashMap<u32, Attrs>,
    pub(super) nodes: FxHashMap<u32, Span>,
    /// Intrinsics that are called but not declared, which LLVM 18 and later allow.
    pub(super) undeclared: FxHashSet<Symbol>,
    /// The `uselistorder` directives outside functions.
    pub(super) use_orders: Vec<Span>,
    /// Whether some type is called `%0` or the like, as values are.
    pub(super) has_numbered_types: bool,
    pub(super) struct_layouts: StructLayouts,
    pub(super) arch: OnceLock<Option<Arch>>,
    /// Everything at the top level but the numbered metadata, in file order.
    pub(super) entities: Vec<Span>,
    pub(super) extract_index: OnceLock<super::extract::Index>,
    /// The function and block of each `blockaddress`.
    pub(super) block_addresses: OnceLock<FxHashSet<(Symbol, Name)>>,
}

/// Anything that a module names with `@`.
#[derive(Clone, Debug)]
pub enum Global {
    Variable(Variable),
    /// `definition` indexes [`Module::functions`].
    Function {
        signature: Arc<Signature>,
        definition: Option<usize>,
    },
    Alias {
        ty: Type,
        attrs: Attrs,
        target: Const,
    },
    IFunc {
        resolver: Const,
    },
}

/// A global variable or constant.
#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: Type,
    /// Linkage and alignment are among these.
    pub attrs: Attrs,
    pub is_constant: bool,
    pub initializer: Option<Const>,
    pub attachments: Vec<Attachment>,
}

impl Variable {
    /// What the variable holds when the program starts, unless something outside may decide that.
    pub fn initial_value(&self) -> Option<Const> {
        let is_replaceable = self.attrs.linkage().is_some_and(|linkage| linkage.is_interposable())
            || self.attrs.has(AttrWord::ExternallyInitialized);
        if !is_replaceable { self.initializer } else { None }
    }
}

impl Module {
    /// The architecture, known from the triple, or else from intrinsics and attributes that only
    /// GenX code has.
    pub fn arch(&self) -> Option<Arch> {
        *self.arch.get_or_init(|| {
            let mut names = self.globals.keys().chain(&self.undeclared);
            let is_genx = names.any(|&name| {
                let attrs = self.variable(name).map(|it| it.attrs).unwrap_or_default();
                name.starts_with("llvm.genx.") || self.string_attr(attrs, "genx_volatile").is_some()
            });
            let by_triple = self.triple.as_deref().and_then(Arch::of_triple);
            if by_triple.is_none() && is_genx { Some(Arch::GenX) } else { by_triple }
        })
    }

    /// A pointer to `pointee`, in the module's own style.
    pub fn pointer_to(&self, pointee: Type, space: u32) -> Type {
        let pointee = if self.dialect.typed_pointers { Some(pointee) } else { None };
        Type::of(TypeKind::Pointer { pointee, space })
    }

    /// The body of a named struct; any other type, or an opaque struct, itself.
    pub fn resolve(&self, ty: Type) -> Type {
        match *ty {
            TypeKind::Named(name) => self.types.get(&name).copied().flatten().unwrap_or(ty),
            _ => ty,
        }
    }

    pub fn fields(&self, ty: Type) -> Option<&'static [Type]> {
        match self.resolve(ty).get() {
            TypeKind::Struct { fields, .. } => Some(fields),
            _ => None,
        }
    }

    /// The type of the member at `index` of a struct, array or vector.
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match *ty {
            TypeKind::Array { element, length } => {
                if index < length {
                    Some(element)
                } else {
                    None
                }
            }
            TypeKind::Vector { element, lanes, .. } => {
                if index < lanes.into() {
                    Some(element)
                } else {
                    None
                }
            }
            _ => self.fields(ty)?.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// The type that an `extractvalue` path leads to.
    pub fn type_at(&self, aggregate: Type, path: &[u32]) -> Option<Type> {
        path.iter().try_fold(aggregate, |ty, &index| {
            if ty.is_aggregate() { self.member_type(ty, index.into()) } else { None }
        })
    }

    /// The type that a `getelementptr` index, other than the first, leads to from `ty`.
    pub fn indexed_type(&self, ty: Type, index: Value) -> Option<Type> {
        let number = || index.constant()?.uniform()?.as_int()?.to_u64();
        self.type_at_index(ty, number())
    }

    /// The [`Module::indexed_type`] for an index that is given as a number. Only a struct needs it known.
    pub fn type_at_index(&self, ty: Type, index: Option<u64>) -> Option<Type> {
        match *ty {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(element),
            _ => self.member_type(ty, index?),
        }
    }

    /// The attributes of a function or call, with those of its groups.
    pub fn expand(&self, attrs: Attrs) -> impl Iterator<Item = AttrKind> + '_ {
        self.expand_with_texts(attrs).map(|attr| attr.kind)
    }

    pub fn expand_with_texts(&self, attrs: Attrs) -> impl Iterator<Item = Attr> + '_ {
        let grouped = attrs.kinds().filter_map(|kind| match kind {
            AttrKind::Group(id) => self.groups.get(&id),
            _ => None,
        });
        attrs.list().iter().chain(grouped.flat_map(|group| group.list())).copied()
    }

    pub fn has(&self, attrs: Attrs, word: AttrWord) -> bool {
        self.expand(attrs).any(|kind| kind == AttrKind::Word(word))
    }

    /// The value of a string attribute such as `"target-cpu"`.
    pub fn string_attr(&self, attrs: Attrs, wanted: &str) -> Option<Symbol> {
        self.expand(attrs).find_map(|kind| match kind {
            AttrKind::String { key, value } if &*key == wanted => Some(value),
            _ => None,
        })
    }

    pub fn variable(&self, name: Symbol) -> Option<&Variable> {
        match self.globals.get(&name)? {
            Global::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    pub fn signature(&self, name: Symbol) -> Option<&Signature> {
        match self.globals.get(&name)? {
            Global::Function { signature, .. } => Some(signature),
            _ => None,
        }
    }

    pub fn definition(&self, name: Symbol) -> Option<&Function> {
        match self.globals.get(&name)? {
            Global::Function { definition, .. } => self.functions.get((*definition)?),
            _ => None,
        }
    }

    /// What a direct call calls, if it calls it at its own type.
    pub fn callee(&self, call: &Inst) -> Option<&Signature> {
        let site = call.op.call_site()?;
        self.signature(call.callee_name()?).filter(|callee| callee.ty.agrees_with(site.ty))
    }
}
