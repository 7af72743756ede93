//! Attributes, and the other keywords that stand among them, such as linkage.

use std::fmt;

use strum::{Display, EnumString};

use super::{Const, Type};
use crate::body::{Interned, Interner, Symbol};

/// One attribute: what it means to us, and the text that prints it back whatever it means.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Attr {
    pub kind: AttrKind,
    pub text: Symbol,
}

/// What an attribute means, as far as anything here acts on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AttrKind {
    Word(AttrWord),
    Linkage(Linkage),
    Convention,
    AddressSpace(u32),
    Align(u64),
    Dereferenceable(u64),
    DereferenceableOrNull(u64),
    /// The integers from `low` up to but not including `high`, wrapping round.
    Range {
        low: Const,
        high: Const,
    },
    /// The excluded classes, as the mask that `llvm.is.fpclass` takes.
    NoFpClass(u16),
    /// The callee gets a copy. Before LLVM 13 the type may be missing.
    ByVal(Option<Type>),
    Memory(MemoryEffects),
    /// `"key"` or `"key"="value"`, without the quotes.
    String {
        key: Symbol,
        value: Symbol,
    },
    /// `#N`.
    Group(u32),
    /// Kept, and never guessed at.
    Other,
}

/// The attributes of one word that something here acts on. `captures(none)` is `NoCapture`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, EnumString, Display)]
#[strum(serialize_all = "lowercase")]
pub enum AttrWord {
    NoUndef,
    NonNull,
    NoAlias,
    NoCapture,
    Returned,
    ImmArg,
    SignExt,
    ZeroExt,
    SwiftError,
    ReadNone,
    ReadOnly,
    WriteOnly,
    Writable,
    ArgMemOnly,
    InaccessibleMemOnly,
    #[strum(serialize = "inaccessiblemem_or_argmemonly")]
    InaccessibleMemOrArgMemOnly,
    NoUnwind,
    NoReturn,
    WillReturn,
    MustProgress,
    NoFree,
    NoRecurse,
    Speculatable,
    Convergent,
    NoBuiltin,
    StrictFp,
    Naked,
    OptNone,
    OptSize,
    MinSize,
    #[strum(serialize = "null_pointer_is_valid")]
    NullPointerIsValid,
    #[strum(serialize = "returns_twice")]
    ReturnsTwice,
    #[strum(serialize = "dso_local")]
    DsoLocal,
    #[strum(serialize = "unnamed_addr")]
    UnnamedAddr,
    #[strum(serialize = "externally_initialized")]
    ExternallyInitialized,
}

/// Who can name a global, and what the linker may do with it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Linkage {
    External,
    Private,
    Internal,
    AvailableExternally,
    Linkonce,
    LinkonceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

impl Linkage {
    /// Whether only this module can name the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }

    /// Whether the linker may put a different definition in its place.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::Linkonce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct MemoryEffects: u8 {
        const READ_ARGUMENTS = 1 << 0;
        const WRITE_ARGUMENTS = 1 << 1;
        /// Memory that the module has no pointer to.
        const READ_HIDDEN = 1 << 2;
        const WRITE_HIDDEN = 1 << 3;
        const READ_OTHER = 1 << 4;
        const WRITE_OTHER = 1 << 5;

        const READ = 0b01_01_01;
        const WRITE = 0b10_10_10;
        const ARGUMENTS = 0b00_00_11;
        const HIDDEN = 0b00_11_00;
        const OTHER = 0b11_00_00;
    }
}

impl From<AttrWord> for Attr {
    fn from(word: AttrWord) -> Attr {
        Attr { kind: AttrKind::Word(word), text: Symbol::new(&word.to_string()) }
    }
}

/// The attributes at one position, in written order. [`super::Module::expand`] opens the groups.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attrs(Option<Interned<[Attr]>>);

impl Attrs {
    pub fn new(attrs: &[Attr]) -> Attrs {
        static LISTS: Interner<[Attr]> = Interner::new();
        Attrs(if attrs.is_empty() { None } else { Some(LISTS.intern(attrs)) })
    }

    pub fn list(self) -> &'static [Attr] {
        self.0.map_or(&[], Interned::get)
    }

    pub fn kinds(self) -> impl Iterator<Item = AttrKind> + Clone {
        self.list().iter().map(|attr| attr.kind)
    }

    pub fn has(self, word: AttrWord) -> bool {
        self.kinds().any(|kind| kind == AttrKind::Word(word))
    }

    pub fn linkage(self) -> Option<Linkage> {
        self.kinds().find_map(|kind| match kind {
            AttrKind::Linkage(linkage) => Some(linkage),
            _ => None,
        })
    }

    pub fn align(self) -> Option<u64> {
        self.kinds().find_map(|kind| match kind {
            AttrKind::Align(bytes) => Some(bytes),
            _ => None,
        })
    }

    /// The calling convention's spelling, unless it is the default.
    pub fn convention(self) -> Option<Symbol> {
        let written = self.list().iter().find(|attr| attr.kind == AttrKind::Convention);
        written.map(|attr| attr.text).filter(|text| &**text != "ccc")
    }
}

/// Each attribute with a space before it.
impl fmt::Display for Attrs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list().iter().try_for_each(|attr| write!(f, " {}", attr.text))
    }
}
