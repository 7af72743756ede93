//! Promises that two accesses never meet: `noalias`, `!tbaa`, alias scopes and `!invariant.load`.
//!
//! LLVM may do anything to a program that breaks one, so such a run is never a witness. A doubt
//! counts as a breach. For the code after a step, a breach is therefore only a suspicion.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::body::readable_name;
use crate::check::interpret::calls::promise::AliasTag;
use crate::check::interpret::{Choices, Eval, Interpreter, ObjectId, Pointer, Rigour, undefined};
use crate::ir::{FieldValue, Inst, Module, NodeRef};

/// An access of up to this many bytes is found by where it starts.
const NARROW: u64 = 16;

#[derive(PartialEq)]
struct Access {
    range: Range<u64>,
    is_write: bool,
    claim: Claim,
}

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    None,
    Invariant,
    Typed(NodeRef),
    InScopes(NodeRef),
    OutsideScopes(NodeRef),
    /// Made while a `noalias` parameter points to the object: through it, or not.
    During(AliasTag, bool),
    /// Made in this iteration of a loop whose iterations are promised to be independent.
    Parallel(u32),
}

/// The memory accesses of one run, kept to find those that break a promise about aliasing.
#[derive(Default)]
pub struct AccessLog {
    seen: FxHashMap<ObjectId, Accesses>,
    /// How many branches with `!llvm.loop` have run.
    pub iteration: u32,
}

/// The different accesses to one object.
#[derive(Default)]
struct Accesses {
    narrow: BTreeMap<u64, Vec<Access>>,
    wide: Vec<Access>,
}

impl Accesses {
    fn overlapping(&self, range: &Range<u64>) -> impl Iterator<Item = &Access> {
        let near =
            self.narrow.range(range.start.saturating_sub(NARROW)..range.end.max(range.start));
        let all = near.flat_map(|it| it.1).chain(&self.wide);
        all.filter(|it| it.range.start < range.end && range.start < it.range.end)
    }

    fn insert(&mut self, access: Access) {
        match access.range.end.saturating_sub(access.range.start) {
            0 => {}
            1..=NARROW => self.narrow.entry(access.range.start).or_default().push(access),
            _ => self.wide.push(access),
        }
    }

    fn lists(&mut self) -> impl Iterator<Item = &mut Vec<Access>> {
        self.narrow.values_mut().chain([&mut self.wide])
    }
}

/// What has been read of one module's metadata, which is parsed anew each time that it is asked for.
#[derive(Default)]
pub struct AliasMetadata {
    fields: FxHashMap<NodeRef, Rc<[FieldValue]>>,
    type_clashes: FxHashMap<(NodeRef, NodeRef), bool>,
}

impl Interpreter<'_> {
    pub fn log_access(
        &mut self,
        inst: &Inst,
        pointer: Pointer,
        id: ObjectId,
        range: Range<u64>,
        is_write: bool,
    ) -> Eval<()> {
        let is_after = self.program.choices == Choices::One;
        if self.settings.rigour == Rigour::Fast
            || is_after && self.settings.rigour == Rigour::Witness
        {
            return Ok(());
        }
        let metadata = &mut *self.program.alias_metadata.borrow_mut();
        let mut claims = metadata.claims_of(self.module, inst, &range, self.accesses.iteration);
        for tag in self.noalias_tags(id) {
            let is_through = self.tags.behind(pointer).any(|it| it.0 == tag);
            claims.push((Claim::During(tag, is_through), range.clone()));
        }
        claims.push((Claim::None, range));

        let seen = self.accesses.seen.entry(id).or_default();
        for (claim, range) in claims {
            let access = Access { range: range.clone(), is_write, claim };
            if seen.overlapping(&range).any(|it| *it == access) {
                continue;
            }
            let clashes = |it: &Access| {
                (is_write || it.is_write) && metadata.clash(self.module, claim, it.claim)
            };
            if seen.overlapping(&range).any(clashes) {
                if !is_after {
                    return undefined("two accesses overlap that were promised not to");
                }
                self.notes.suspicion = Some(
                    "accesses that may overlap, although the code after promises that they do not",
                );
            }
            seen.insert(access);
        }
        Ok(())
    }

    /// `llvm.experimental.noalias.scope.decl` starts its scope afresh. LLVM is not always careful
    /// about that, so a witness has to keep the promise throughout.
    pub fn restart_scopes(&mut self, scopes: NodeRef) {
        if self.settings.rigour == Rigour::Aliasing {
            let metadata = &mut *self.program.alias_metadata.borrow_mut();
            for seen in self.accesses.seen.values_mut().flat_map(Accesses::lists) {
                seen.retain(|it| match it.claim {
                    Claim::InScopes(list) | Claim::OutsideScopes(list) => {
                        !metadata.share_a_scope(self.module, list, scopes)
                    }
                    _ => true,
                });
            }
        }
    }

    /// The `noalias` parameters that point to this object, in the functions that are running.
    pub fn noalias_tags(&self, id: ObjectId) -> impl Iterator<Item = AliasTag> + '_ {
        let open = self.contracts.iter().flat_map(|contract| contract.tags.iter().copied());
        open.filter(move |&tag| {
            self.tags.restrictions(tag).is_unaliased
                && self.tags.restrictions(tag).pointer.object == Some(id)
        })
    }
}

impl AliasMetadata {
    fn fields(&mut self, module: &Module, node: NodeRef) -> Rc<[FieldValue]> {
        let parse =
            || module.node(node).into_iter().flat_map(|it| it.fields).map(|it| it.value).collect();
        self.fields.entry(node).or_insert_with(parse).clone()
    }

    /// What an instruction's metadata claims of the bytes in `range`, or of some of them.
    fn claims_of(
        &mut self,
        module: &Module,
        inst: &Inst,
        range: &Range<u64>,
        iteration: u32,
    ) -> SmallVec<[(Claim, Range<u64>); 4]> {
        let mut claims = SmallVec::new();
        for attachment in &inst.attachments {
            let claim = match &*attachment.kind {
                // A fourth field of one says that the memory is constant.
                "tbaa"
                    if self.fields(module, attachment.node).get(3).and_then(number) == Some(1) =>
                {
                    Claim::Invariant
                }
                "tbaa" => Claim::Typed(attachment.node),
                "alias.scope" => Claim::InScopes(attachment.node),
                "noalias" => Claim::OutsideScopes(attachment.node),
                "invariant.load" | "invariant.group" => Claim::Invariant,
                "llvm.access.group" => Claim::Parallel(iteration),
                "tbaa.struct" => {
                    for member in self.fields(module, attachment.node).chunks_exact(3) {
                        if let (Some(offset), Some(size), &FieldValue::Node(tag)) =
                            (number(&member[0]), number(&member[1]), &member[2])
                        {
                            let start = range.start.saturating_add(offset);
                            claims.push((
                                Claim::Typed(tag),
                                start..start.saturating_add(size).min(range.end),
                            ));
                        }
                    }
                    continue;
                }
                _ => continue,
            };
            claims.push((claim, range.clone()));
        }
        claims
    }

    fn clash(&mut self, module: &Module, a: Claim, b: Claim) -> bool {
        match (a, b) {
            (Claim::Invariant, _) | (_, Claim::Invariant) => true,
            (Claim::During(a, through_a), Claim::During(b, through_b)) => {
                a == b && through_a != through_b
            }
            (Claim::Parallel(a), Claim::Parallel(b)) => a != b,
            (Claim::InScopes(a), Claim::OutsideScopes(b))
            | (Claim::OutsideScopes(a), Claim::InScopes(b)) => self.share_a_scope(module, a, b),
            (Claim::Typed(a), Claim::Typed(b)) => self.types_clash(module, a, b),
            _ => false,
        }
    }

    /// Whether two `!tbaa` tags are sure to clash: they are in one tree, of the form that is read here.
    pub fn are_unrelated(&mut self, module: &Module, a: NodeRef, b: NodeRef) -> bool {
        if a == b || !self.clash(module, Claim::Typed(a), Claim::Typed(b)) {
            return false;
        }
        let [a, b] = [a, b].map(|tag| {
            let path = self.path_from(module, tag);
            let is_named = |it: &(NodeRef, u64)| {
                matches!(self.fields(module, it.0).first(), Some(FieldValue::String(_)))
            };
            let root = path.last()?.0;
            if path.iter().all(is_named) && self.fields(module, root).len() == 1 {
                Some(root)
            } else {
                None
            }
        });
        a.is_some() && a == b
    }

    /// Whether two `!tbaa` tags promise that their accesses never meet.
    pub fn types_clash(&mut self, module: &Module, a: NodeRef, b: NodeRef) -> bool {
        if a == b {
            return false;
        } else if let Some(&known) = self.type_clashes.get(&(a, b)) {
            return known;
        }
        let clashes = !self.may_hold(module, a, b) && !self.may_hold(module, b, a);
        self.type_clashes.insert((a, b), clashes);
        clashes
    }

    /// Whether two tags clash even without the structs that their accesses are members of.
    pub fn scalars_clash(&mut self, module: &Module, a: NodeRef, b: NodeRef) -> bool {
        let [a, b] = [a, b].map(|tag| {
            let parent = |&node: &NodeRef| match self.fields(module, node).get(1) {
                Some(&FieldValue::Node(parent)) => Some(parent),
                _ => None,
            };
            Vec::from_iter(std::iter::successors(Some(tag), parent).skip(1).take(100))
        });
        // Only types under one root can be compared, and `char` is the one right below it.
        let is_general = |it: &[NodeRef], other: &[NodeRef]| it.len() < 3 || other.contains(&it[0]);
        a.last() == b.last() && !is_general(&a, &b) && !is_general(&b, &a)
    }

    /// What C calls the scalar that a tag accesses, or else the struct around that.
    pub fn type_name(&mut self, module: &Module, tag: NodeRef, is_scalar: bool) -> String {
        let ty = match self.fields(module, tag).get(usize::from(is_scalar)) {
            Some(&FieldValue::Node(ty)) => self.fields(module, ty),
            _ => Rc::default(),
        };
        let Some(FieldValue::String(name)) = ty.first() else { return "another type".into() };
        let depth = name.strip_prefix('p').and_then(|it| it.split_once(' '));
        let (depth, name) =
            depth.and_then(|it| Some((it.0.parse::<u8>().ok()?, it.1))).unwrap_or((0, name));
        let name = match name {
            "omnipotent char" => "char".into(),
            _ if name.starts_with("any ") => return "a pointer".into(),
            _ => readable_name(name).replace("typeinfo name for ", ""),
        };
        let quoted = format!("`{}`", format!("{name} {}", "*".repeat(depth.into())).trim_end());
        if is_scalar { quoted } else { format!("part of {quoted}") }
    }

    pub fn share_a_scope(&mut self, module: &Module, a: NodeRef, b: NodeRef) -> bool {
        let others = self.fields(module, b);
        self.fields(module, a).iter().any(|scope| others.contains(scope))
    }

    /// Whether following the type tree from the access tag `from`, into the field at its offset and
    /// then up to more general types, arrives at what the tag `to` accesses.
    fn may_hold(&mut self, module: &Module, from: NodeRef, to: NodeRef) -> bool {
        let goal = self.base_of(module, to);
        self.path_from(module, from).into_iter().any(|reached| Some(reached) == goal)
    }

    /// The type that an access tag starts from, and the offset into it.
    fn base_of(&mut self, module: &Module, tag: NodeRef) -> Option<(NodeRef, u64)> {
        let fields = self.fields(module, tag);
        node_and_offset(fields.first()?, fields.get(2))
    }

    /// Each type on the way from an access tag to the root of its tree, with the offset into it.
    fn path_from(&mut self, module: &Module, tag: NodeRef) -> Vec<(NodeRef, u64)> {
        let start = self.base_of(module, tag);
        let inward = |&(ty, offset): &(NodeRef, u64)| {
            let fields = self.fields(module, ty);
            let members =
                fields.get(1..)?.chunks(2).filter_map(|it| node_and_offset(&it[0], it.get(1)));
            members
                .rev()
                .find(|&(_, start)| start <= offset)
                .map(|(member, start)| (member, offset - start))
        };
        std::iter::successors(start, inward).take(100).collect()
    }
}

fn number(field: &FieldValue) -> Option<u64> {
    if let FieldValue::Const(constant) = field { constant.as_int()?.to_u64() } else { None }
}

fn node_and_offset(node: &FieldValue, offset: Option<&FieldValue>) -> Option<(NodeRef, u64)> {
    match (node, offset) {
        (FieldValue::Node(node), Some(FieldValue::Const(offset))) => {
            Some((*node, offset.as_int()?.to_u64()?))
        }
        (FieldValue::Node(node), None) => Some((*node, 0)),
        _ => None,
    }
}
