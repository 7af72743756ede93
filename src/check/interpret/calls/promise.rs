//! What attributes and metadata promise about a value, and what follows when they are wrong.

use std::num::NonZeroU32;
use std::ops::Range;

use crate::check::interpret::member_types;
use crate::check::interpret::memory::Life;
use crate::check::interpret::operations::ieee::format_of;
use crate::check::interpret::{Eval, Interpreter, Pointer, Val, undefined};
use crate::check::semantics::Captures;
use crate::ir::Signedness::Unsigned;
use crate::ir::{AttrKind, AttrWord, Attrs, Inst, Int, Module, Type};

/// Only so many of the innermost calls are held to their promises about memory, or else each access
/// would cost as much as a program's recursion is deep. No run that judges a step gets that deep.
pub const MAX_ENFORCED: usize = 256;

/// What one list of attributes, or one instruction's metadata, says of a value.
#[derive(Clone, Default, Debug)]
pub struct Promises {
    // Breaking one of these makes the value poison.
    pub is_non_null: bool,
    pub align: u64,
    /// It lies in one of these, if there are any.
    pub ranges: Vec<(Int, Int)>,
    pub banned_classes: u16,
    // Breaking one of these is undefined.
    pub is_defined: bool,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    // These bind what is done with a pointer for as long as the call lasts.
    pub is_unaliased: bool,
    pub never_reads: bool,
    pub never_writes: bool,
    pub never_escapes: bool,
    pub never_frees: bool,
    /// What of the pointer may not be captured, not even through the result.
    pub confined: Captures,

    /// For the result of an allocator: null, or the start of an object of this many bytes.
    pub exact_size: Option<u64>,
    pub is_returned: bool,
    /// The callee gets a copy of a value of this type.
    pub by_value: Option<Type>,
    pub is_writable: bool,
    /// The offsets that the callee writes before it reads them.
    pub initialises: Vec<Range<i64>>,
    /// Nobody looks at what the memory holds once the call has ended in any way, or by unwinding.
    pub is_dead_on_return: bool,
    pub is_dead_on_unwind: bool,
}

impl Promises {
    pub fn of(module: &Module, attrs: Attrs) -> Promises {
        let confined = !Captures::allowed_by(attrs) & Captures::IN_RESULT;
        let mut it = Promises { confined, ..Promises::default() };
        for attr in attrs.list() {
            match attr.kind {
                AttrKind::Word(AttrWord::NonNull) => it.is_non_null = true,
                AttrKind::Word(AttrWord::NoUndef) => it.is_defined = true,
                AttrKind::Word(AttrWord::NoAlias) => it.is_unaliased = true,
                AttrKind::Word(AttrWord::NoCapture) => it.never_escapes = true,
                AttrKind::Word(AttrWord::ReadOnly) => it.never_writes = true,
                AttrKind::Word(AttrWord::WriteOnly) => it.never_reads = true,
                AttrKind::Word(AttrWord::ReadNone) => {
                    (it.never_reads, it.never_writes) = (true, true)
                }
                AttrKind::Word(AttrWord::Returned) => it.is_returned = true,
                AttrKind::Align(align) => it.align = align.max(it.align),
                AttrKind::Dereferenceable(bytes) => {
                    (it.dereferenceable, it.is_defined) = (bytes.max(it.dereferenceable), true)
                }
                AttrKind::DereferenceableOrNull(bytes) => {
                    (it.dereferenceable_or_null, it.is_defined) = (bytes, true)
                }
                AttrKind::Range { low, high } => {
                    it.ranges.extend(low.as_int().cloned().zip(high.as_int().cloned()))
                }
                AttrKind::NoFpClass(classes) => it.banned_classes |= classes,
                AttrKind::ByVal(ty) => it.by_value = ty,
                AttrKind::Word(AttrWord::NoFree) => it.never_frees = true,
                AttrKind::Word(AttrWord::Writable) => it.is_writable = true,
                AttrKind::Other => it.add_other(module, attr.text.get(), attrs),
                _ => {}
            }
        }
        it
    }

    /// Adds an attribute that the parser keeps as text. `attrs` is the list that it is in.
    fn add_other(&mut self, module: &Module, text: &str, attrs: Attrs) {
        let (name, inside) = text.split_once('(').unwrap_or((text, ""));
        let inside = inside.strip_suffix(')').unwrap_or(inside);
        match name.trim() {
            "initializes" => {
                let bounds = inside.split(['(', ')', ',']).filter_map(|it| it.trim().parse().ok());
                let bounds: Vec<i64> = bounds.collect();
                self.initialises = bounds.chunks_exact(2).map(|it| it[0]..it[1]).collect();
            }
            "dead_on_return" => (self.is_dead_on_return, self.is_dead_on_unwind) = (true, true),
            "dead_on_unwind" => self.is_dead_on_unwind = true,
            name @ ("sret" | "byref" | "inalloca" | "preallocated") => {
                if let Some(layout) = module.parse_type(inside).and_then(|it| module.layout_of(it))
                {
                    self.dereferenceable = self.dereferenceable.max(layout.stored);
                    self.align = attrs.align().unwrap_or(layout.align);
                }
                self.is_defined = true;
                // Before `dead_on_unwind` came, LLVM took that of every `sret`.
                self.is_dead_on_unwind |= name != "byref";
                // These two are the callee's own copy, as for `byval`.
                if matches!(name, "inalloca" | "preallocated") {
                    (self.is_dead_on_return, self.is_unaliased) = (true, true);
                }
            }
            _ => {}
        }
    }

    /// The promises of the metadata on a load or a call.
    pub fn of_metadata(module: &Module, inst: &Inst) -> Promises {
        let mut it = Promises::default();
        for attachment in &inst.attachments {
            let numbers = || -> Vec<Int> {
                module
                    .node(attachment.node)
                    .iter()
                    .flat_map(|node| node.constants())
                    .filter_map(|it| it.as_int().cloned())
                    .collect()
            };
            let number = || numbers().first().and_then(Int::to_u64).unwrap_or(0);
            match &*attachment.kind {
                "nonnull" => it.is_non_null = true,
                "noundef" => it.is_defined = true,
                "align" => it.align = number(),
                "nofpclass" => it.banned_classes = number() as u16,
                "dereferenceable" => (it.dereferenceable, it.is_defined) = (number(), true),
                "dereferenceable_or_null" => {
                    (it.dereferenceable_or_null, it.is_defined) = (number(), true)
                }
                "range" => {
                    it.ranges =
                        numbers().chunks_exact(2).map(|it| (it[0].clone(), it[1].clone())).collect()
                }
                _ => {}
            }
        }
        it
    }

    pub fn restricts_use(&self) -> bool {
        self.is_unaliased
            || self.never_reads
            || self.never_writes
            || self.never_frees
            || !self.confined.is_empty()
    }

    fn restricts_value(&self) -> bool {
        self.is_non_null || self.align > 1 || !self.ranges.is_empty() || self.banned_classes != 0
    }

    fn allows(&self, value: &Int) -> bool {
        let is_inside = |(low, high): &(Int, Int)| {
            low.width() == value.width() && (value - low).compare(&(high - low), Unsigned).is_lt()
        };
        self.ranges.is_empty() || self.ranges.iter().any(is_inside)
    }
}

/// One passing of a pointer to a parameter that restricts its use. Pointers derived from it keep it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct AliasTag(NonZeroU32);

/// What may be done through the pointers that have one tag.
#[derive(Clone, Copy)]
pub struct Restrictions {
    pub pointer: Pointer,
    pub is_open: bool,
    pub is_unaliased: bool,
    pub never_reads: bool,
    pub never_writes: bool,
    pub never_escapes: bool,
    pub never_frees: bool,
    /// What of the pointer may not be captured, not even through the result.
    pub confined: Captures,
}

/// The restrictions of each [`AliasTag`] that one run has made.
#[derive(Default)]
pub struct AliasTags(Vec<Restrictions>);

impl AliasTags {
    /// A new tag for `pointer`, with the restrictions in `promises`.
    pub fn open(&mut self, pointer: Pointer, promises: &Promises) -> AliasTag {
        let Promises {
            is_unaliased,
            never_reads,
            never_writes,
            never_escapes,
            never_frees,
            confined,
            ..
        } = *promises;
        self.0.push(Restrictions {
            pointer,
            is_open: true,
            is_unaliased,
            never_reads,
            never_writes,
            never_escapes,
            never_frees,
            confined,
        });
        AliasTag(NonZeroU32::MIN.saturating_add(self.0.len() as u32 - 1))
    }

    pub fn close(&mut self, tag: AliasTag) {
        self.0[tag.0.get() as usize - 1].is_open = false;
    }

    pub fn restrictions(&self, tag: AliasTag) -> Restrictions {
        self.0[tag.0.get() as usize - 1]
    }

    /// Whether a call that has ended was not allowed to keep `pointer` for such an access.
    pub fn has_expired(&self, pointer: Pointer, is_write: bool) -> bool {
        let needed = if is_write { Captures::PROVENANCE } else { Captures::READ };
        let mut chain =
            std::iter::successors(pointer.tag, |&tag| self.restrictions(tag).pointer.tag);
        chain.any(|tag| {
            !self.restrictions(tag).is_open && self.restrictions(tag).confined.intersects(needed)
        })
    }

    /// The open tags that `pointer` comes from.
    pub fn behind(&self, pointer: Pointer) -> impl Iterator<Item = (AliasTag, Restrictions)> + '_ {
        let chain = std::iter::successors(pointer.tag, |&tag| self.restrictions(tag).pointer.tag);
        chain
            .take(MAX_ENFORCED)
            .map(|tag| (tag, self.restrictions(tag)))
            .filter(|(_, restrictions)| restrictions.is_open)
    }
}

impl Interpreter<'_> {
    /// The value as it is once the promises about it have been held to.
    pub fn hold_to(
        &mut self,
        promises: &Promises,
        mut value: Val,
        ty: Type,
        role: &str,
    ) -> Eval<Val> {
        if promises.banned_classes != 0 && ty.is_aggregate() {
            let types = member_types(self.module, ty)?.unwrap_or_default();
            let members = value
                .lanes()
                .iter()
                .zip(types)
                .map(|(it, ty)| self.hold_to(promises, it.clone(), ty, role));
            return members.collect::<Eval<_>>().map(Val::Members);
        } else if promises.restricts_value() && !ty.is_aggregate() {
            value = self.lanewise(&[value], |interpreter, lane| {
                let is_broken = match &lane[0] {
                    Val::Undef(_) => interpreter.must_cover(),
                    Val::Pointer(it) => {
                        promises.is_non_null && it.address == 0
                            || it.address % promises.align.max(1) != 0
                    }
                    float if ty.float_kind().is_some() => {
                        interpreter.may_be_in(format_of(ty)?, promises.banned_classes, float)
                    }
                    Val::Bits(bits) => !promises.allows(bits),
                    _ => false,
                };
                Ok(if is_broken { Val::Poison } else { lane[0].clone() })
            })?;
        }
        if promises.is_defined && value.is_ill_defined() {
            let found = if value.any(&|it| *it == Val::Poison) { "poison" } else { "undef" };
            return undefined(format!("{role} is {found}, but has to be well defined"));
        }
        if let Val::Pointer(pointer) = value {
            let or_null = if pointer.address == 0 { 0 } else { promises.dereferenceable_or_null };
            let bytes = promises.dereferenceable.max(or_null);
            if bytes > 0 && !self.is_dereferenceable(pointer, bytes)? {
                return undefined(format!("{role} is not dereferenceable for {bytes} bytes"));
            }
        }
        Ok(value)
    }

    pub fn is_dereferenceable(&mut self, pointer: Pointer, bytes: u64) -> Eval<bool> {
        let Some(id) = self.object_of(pointer) else { return Ok(false) };
        let object = self.object(id)?;
        object.was_dereferenceable |= object.life != Life::Dead;
        Ok(object.life != Life::Dead && object.offset_of(pointer.address, bytes).is_some())
    }
}
