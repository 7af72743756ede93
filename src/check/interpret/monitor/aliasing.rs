//! The promises about aliasing, as a whole program has to keep them.
//!
//! Each byte has the type of the last store to it, as in C, and a load of another type breaks the
//! rule. So memory may be used for one type after another. A run that judges a step for any caller
//! is held to more, in `memory/aliasing.rs`.

use rustc_hash::FxHashMap;

use super::{Fault, FaultKind, Strictness};
use crate::check::interpret::calls::promise::{AliasTag, MAX_ENFORCED};
use crate::check::interpret::memory::access::{Request, Spot};
use crate::check::interpret::{Eval, Interpreter, ObjectId, Pointer, Site};
use crate::ir::{NodeRef, Op};

/// Types are kept for this many bytes of an object.
const MAX_TYPED_BYTES: u64 = 1 << 24;

/// A stretch of a run in which no byte that is written may be reached in two ways.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exclusion {
    /// A call with a `noalias` parameter, which points into this object.
    Parameter(AliasTag, ObjectId),
    /// What is left of such a call once it is inlined.
    Scope(NodeRef),
}

bitflags::bitflags! {
    /// How a byte has been accessed during an exclusion.
    #[derive(Clone, Copy, Default)]
    struct Uses: u8 {
        const INSIDE = 1;
        const OUTSIDE = 2;
        const WRITTEN = 4;
    }
}

/// An exclusion that is in force.
struct Open {
    exclusion: Exclusion,
    /// The number of calls that are under way, with the one that it belongs to.
    depth: usize,
    uses: FxHashMap<u64, Uses>,
}

/// The stores and `noalias` promises so far in a program's run, which later accesses have to agree
/// with.
#[derive(Default)]
pub struct Aliasing {
    /// For each byte, one more than the index in `stores` of the last store, if that had a type.
    pub types: FxHashMap<ObjectId, Vec<u32>>,
    stores: indexmap::IndexMap<Site, NodeRef, rustc_hash::FxBuildHasher>,
    /// Outermost first.
    open: Vec<Open>,
}

impl Aliasing {
    pub fn leave(&mut self, depth: usize) {
        while self.open.pop_if(|it| it.depth >= depth).is_some() {}
    }
}

impl Interpreter<'_> {
    /// A `noalias` parameter of the function that is about to be entered.
    pub fn open_parameter(&mut self, tag: AliasTag, pointer: Pointer) {
        let depth = self.contracts.len() + 1;
        let is_watched = self.strictness() != Strictness::Plain && !self.is_in_library();
        if let (Some(monitor), Some(id), true) = (&mut self.monitor, pointer.object, is_watched) {
            let exclusion = Exclusion::Parameter(tag, id);
            monitor.aliasing.open.push(Open { exclusion, depth, uses: FxHashMap::default() });
        }
    }

    pub fn open_scope(&mut self, scopes: NodeRef) {
        let (depth, exclusion) = (self.contracts.len(), Exclusion::Scope(scopes));
        if self.enforces_every_promise()
            && !self.is_in_library()
            && let Some(monitor) = &mut self.monitor
        {
            monitor.aliasing.open.retain(|it| (it.exclusion, it.depth) != (exclusion, depth));
            monitor.aliasing.open.push(Open { exclusion, depth, uses: FxHashMap::default() });
        }
    }

    pub(super) fn check_aliasing(
        &mut self,
        pointer: Pointer,
        spot: Spot,
        request: Request,
    ) -> Eval<()> {
        if self.strictness() == Strictness::Plain {
            return Ok(());
        }
        if self.breaks_exclusion(pointer, spot.id, request) {
            let (name, word) =
                (self.name_of(spot.id), if self.follows_c() { "restrict" } else { "noalias" });
            let message = format!(
                "{name} is changed, and is reached both through a `{word}` pointer and in another way"
            );
            self.breach_promise(Fault::new(FaultKind::Restrict, message), true)?;
        }
        // The metadata of a function from another module means nothing in the program's own.
        let has_type =
            matches!(request.inst.op, Op::Load(_) | Op::Store(_)) && !self.is_in_other_module();
        let tag = if has_type { request.inst.attachment("tbaa") } else { None };
        match tag {
            _ if request.is_write => self.give_type(spot, request.length, tag),
            Some(tag) => self.check_type(spot, request.length, tag)?,
            None => {}
        }
        Ok(())
    }

    /// `is_plain` says that the source language leaves no room for another reading.
    fn breach_promise(&mut self, fault: Fault, is_plain: bool) -> Eval<()> {
        if self.enforces_every_promise() || self.follows_c() && is_plain {
            return self.fail(fault);
        }
        self.tolerate(fault);
        Ok(())
    }

    fn breaks_exclusion(&mut self, pointer: Pointer, id: ObjectId, request: Request) -> bool {
        let (Some(monitor), depth) = (&mut self.monitor, self.contracts.len()) else {
            return false;
        };
        let metadata = &mut *self.program.alias_metadata.borrow_mut();
        let mut is_broken = false;
        // Only the innermost few are looked at, so that deep recursion does not slow every access.
        for open in monitor.aliasing.open.iter_mut().rev().take(32) {
            let mut names = |kind, scopes| {
                request
                    .inst
                    .attachment(kind)
                    .is_some_and(|it| metadata.share_a_scope(self.module, it, scopes))
            };
            let mut uses = match open.exclusion {
                // A pointer that was made from a number may be based on anything.
                Exclusion::Parameter(_, object)
                    if pointer.object != Some(object) || object != id =>
                {
                    continue;
                }
                Exclusion::Parameter(tag, _) if self.tags.behind(pointer).any(|it| it.0 == tag) => {
                    Uses::INSIDE
                }
                // The tag may lie further back than tags are followed.
                Exclusion::Parameter(..)
                    if depth.saturating_sub(open.depth) >= MAX_ENFORCED / 2 =>
                {
                    continue;
                }
                Exclusion::Parameter(..) => Uses::OUTSIDE,
                Exclusion::Scope(_) if open.depth != depth => continue,
                Exclusion::Scope(scopes) if names("alias.scope", scopes) => Uses::INSIDE,
                Exclusion::Scope(scopes) if names("noalias", scopes) => Uses::OUTSIDE,
                Exclusion::Scope(_) => continue,
            };
            uses.set(Uses::WRITTEN, request.is_write);
            for address in pointer.address..pointer.address + request.length {
                let known = open.uses.entry(address).or_default();
                *known |= uses;
                is_broken |= known.is_all();
            }
        }
        is_broken
    }

    fn give_type(&mut self, Spot { id, offset }: Spot, length: u64, tag: Option<NodeRef>) {
        let Some(monitor) = &mut self.monitor else { return };
        let (Aliasing { types, stores, .. }, end) =
            (&mut monitor.aliasing, (offset + length) as usize);
        match monitor.sites.last().copied().zip(tag) {
            Some((site, tag)) if offset + length <= MAX_TYPED_BYTES => {
                let (types, number) =
                    (types.entry(id).or_default(), stores.insert_full(site, tag).0 + 1);
                types.resize(types.len().max(end), 0);
                types[offset as usize..end].fill(number as u32);
            }
            _ => {
                let known = types.get_mut(&id).into_iter().flatten();
                known.take(end).skip(offset as usize).for_each(|it| *it = 0);
            }
        }
    }

    fn check_type(&mut self, Spot { id, offset }: Spot, length: u64, tag: NodeRef) -> Eval<()> {
        let Some(Aliasing { types, stores, .. }) = self.monitor.as_ref().map(|it| &it.aliasing)
        else {
            return Ok(());
        };
        let known = types.get(&id).and_then(|it| it.get(offset as usize..)).unwrap_or_default();
        let known = known[..known.len().min(length as usize)].chunk_by(|a, b| a == b);
        let mut metadata = self.program.alias_metadata.borrow_mut();
        let mut stored = known.filter_map(|it| stores.get_index((it[0] as usize).checked_sub(1)?));
        let Some((&store, &other)) =
            stored.find(|it| metadata.types_clash(self.module, *it.1, tag))
        else {
            return Ok(());
        };
        // Where only the structs around the two differ, C may allow it as a common initial sequence.
        let is_plain = metadata.scalars_clash(self.module, tag, other);
        let [read, written] = [tag, other].map(|it| metadata.type_name(self.module, it, is_plain));
        drop(metadata);
        let message =
            format!("{} is read as {read} where it was written as {written}", self.name_of(id));
        let fault = Fault::new(FaultKind::StrictAliasing, message);
        self.breach_promise(
            Fault { related: Some((vec![store], "written here")), ..fault },
            is_plain,
        )
    }
}
