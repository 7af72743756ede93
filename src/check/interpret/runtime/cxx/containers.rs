//! The links of `std::map`, `std::set` and `std::list`, and the sizes of `std::unordered_map`.
//!
//! Inline code only searches a tree, so any shape will do. Ours is a treap, whose priorities are
//! hashes of the nodes' addresses. The header's parent is the root, and its children are the ends.

use std::hash::{DefaultHasher, Hasher};

use crate::check::interpret::runtime::{Library, Modelled, integer};
use crate::check::interpret::{Eval, Pointer, Val};

/// The offsets in a node of a tree, and the colour that marks the header.
const PARENT: u64 = 8;
const LEFT: u64 = 16;
const RIGHT: u64 = 24;
const RED: u64 = 0;
/// The offsets in a node of a list.
const NEXT: u64 = 0;
const PREVIOUS: u64 = 8;

fn opposite(side: u64) -> u64 {
    LEFT + RIGHT - side
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

fn priority(node: Pointer) -> u64 {
    hash(&node.address.to_le_bytes())
}

/// The number of buckets for a table that needs so many.
fn buckets_for(wanted: u64) -> u64 {
    let is_prime = |&it: &u64| (2..=it.isqrt()).all(|divisor| it % divisor != 0);
    (wanted.clamp(2, 1 << 32)..).find(is_prime).unwrap_or(wanted)
}

impl Library<'_, '_> {
    pub(super) fn containers(&mut self, symbol: &str) -> Modelled {
        let is = |start: &str| symbol.starts_with(start);
        let done = |()| Val::void();
        Ok(Some(match () {
            () if is("_ZSt18_Rb_tree_increment") => {
                Val::Pointer(self.neighbour(self.pointer(0)?, RIGHT)?)
            }
            () if is("_ZSt18_Rb_tree_decrement") => {
                Val::Pointer(self.neighbour(self.pointer(0)?, LEFT)?)
            }
            () if is("_ZSt29_Rb_tree_insert_and_rebalance") => self.insert_node().map(done)?,
            () if is("_ZSt28_Rb_tree_rebalance_for_erase") => {
                self.erase_node().and_then(|()| self.arg(0))?
            }
            () if is("_ZNSt8__detail15_List_node_base7_M_hook") => {
                let (node, next) = (self.pointer(0)?, self.pointer(1)?);
                let previous = self.get_pointer(next.plus(PREVIOUS))?;
                self.join(previous, node).and_then(|()| self.join(node, next)).map(done)?
            }
            () if is("_ZNSt8__detail15_List_node_base9_M_unhook") => {
                let node = self.pointer(0)?;
                let (previous, next) =
                    (self.get_pointer(node.plus(PREVIOUS))?, self.get_pointer(node)?);
                self.join(previous, next).map(done)?
            }
            () if is("_ZNSt8__detail15_List_node_base11_M_transfer") => {
                self.move_nodes(self.pointer(1)?, self.pointer(2)?, self.pointer(0)?).map(done)?
            }
            () if is("_ZNSt8__detail15_List_node_base4swap") => self.swap_lists().map(done)?,
            () if is("_ZNSt8__detail15_List_node_base10_M_reverse") => {
                self.reverse_list().map(done)?
            }
            () if is("_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bkt") => {
                let wanted = self.unsigned(1)?;
                self.number(buckets_for(wanted).into())
            }
            () if is("_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehash") => {
                let (buckets, count) =
                    (self.unsigned(1)?, self.unsigned(2)?.saturating_add(self.unsigned(3)?));
                let must_grow = count > buckets || buckets == 1;
                let grown = if must_grow {
                    buckets_for(count.max(buckets.saturating_mul(2)).max(12))
                } else {
                    0
                };
                Val::Members([integer(1, must_grow.into()).1, integer(8, grown).1].into())
            }
            () if is("_ZSt11_Hash_bytes") => {
                let bytes = self.counted(0, 1)?;
                self.number(hash(&bytes).into())
            }
            () => return Ok(None),
        }))
    }

    fn join(&mut self, first: Pointer, second: Pointer) -> Eval<()> {
        self.put_pointer(first, second)?;
        self.put_pointer(second.plus(PREVIOUS), first)
    }

    /// Puts the nodes from `first` up to `end` in front of `place`.
    fn move_nodes(&mut self, first: Pointer, end: Pointer, place: Pointer) -> Eval<()> {
        if first.address == end.address || end.address == place.address {
            return Ok(());
        }
        let (before, last) = (self.link(first, PREVIOUS)?, self.link(end, PREVIOUS)?);
        self.join(before, end)?;
        let previous = self.link(place, PREVIOUS)?;
        self.join(previous, first)?;
        self.join(last, place)
    }

    fn swap_lists(&mut self) -> Eval<()> {
        let (ours, theirs) = (self.pointer(0)?, self.pointer(1)?);
        let (our_first, their_first) = (self.link(ours, NEXT)?, self.link(theirs, NEXT)?);
        self.move_nodes(our_first, ours, their_first)?;
        self.move_nodes(their_first, theirs, ours)
    }

    fn reverse_list(&mut self) -> Eval<()> {
        let (header, mut node) = (self.pointer(0)?, self.pointer(0)?);
        loop {
            let (next, previous) = (self.link(node, NEXT)?, self.link(node, PREVIOUS)?);
            self.put_pointer(node.plus(NEXT), previous)?;
            self.put_pointer(node.plus(PREVIOUS), next)?;
            if next.address == header.address {
                return Ok(());
            }
            node = next;
        }
    }

    fn link(&mut self, node: Pointer, side: u64) -> Eval<Pointer> {
        self.run.burn(1)?;
        self.get_pointer(node.plus(side))
    }

    fn is_header(&mut self, node: Pointer) -> Eval<bool> {
        Ok(self.get_number(node, 4)? == RED)
    }

    /// The next node towards `side`. The header stands beyond both ends.
    fn neighbour(&mut self, mut node: Pointer, side: u64) -> Eval<Pointer> {
        if self.is_header(node)? {
            return self.link(node, opposite(side));
        }
        let mut next = self.link(node, side)?;
        if next.address != 0 {
            while next.address != 0 {
                (node, next) = (next, self.link(next, opposite(side))?);
            }
            return Ok(node);
        }
        loop {
            let parent = self.link(node, PARENT)?;
            if self.is_header(parent)? || self.link(parent, side)?.address != node.address {
                return Ok(parent);
            }
            node = parent;
        }
    }

    /// The offset in its parent of the pointer to `node`.
    fn side_of(&mut self, node: Pointer, parent: Pointer) -> Eval<u64> {
        Ok(match self.is_header(parent)? {
            true => PARENT,
            false if self.link(parent, LEFT)?.address == node.address => LEFT,
            false => RIGHT,
        })
    }

    fn attach(&mut self, parent: Pointer, side: u64, child: Pointer) -> Eval<()> {
        self.put_pointer(parent.plus(side), child)?;
        if child.address == 0 { Ok(()) } else { self.put_pointer(child.plus(PARENT), parent) }
    }

    /// Puts `node` in the place of its parent, and keeps the order.
    fn rotate_up(&mut self, node: Pointer) -> Eval<()> {
        let parent = self.link(node, PARENT)?;
        let above = self.link(parent, PARENT)?;
        let (side, place) = (self.side_of(node, parent)?, self.side_of(parent, above)?);
        let inner = self.link(node, opposite(side))?;
        self.attach(parent, side, inner)?;
        self.attach(node, opposite(side), parent)?;
        self.attach(above, place, node)
    }

    fn insert_node(&mut self) -> Eval<()> {
        let side = if self.unsigned(0)? & 1 == 1 { LEFT } else { RIGHT };
        let (node, mut parent, header) = (self.pointer(1)?, self.pointer(2)?, self.pointer(3)?);
        self.put_number(node, 4, RED + 1)?;
        let is_first = parent.address == header.address;
        for end in [LEFT, RIGHT] {
            self.put_pointer(node.plus(end), Pointer::default())?;
            if is_first || end == side && self.link(header, end)?.address == parent.address {
                self.put_pointer(header.plus(end), node)?;
            }
        }
        self.attach(parent, if is_first { PARENT } else { side }, node)?;
        while parent.address != header.address && priority(node) > priority(parent) {
            self.rotate_up(node)?;
            parent = self.link(node, PARENT)?;
        }
        Ok(())
    }

    fn erase_node(&mut self) -> Eval<()> {
        let (node, header) = (self.pointer(0)?, self.pointer(1)?);
        for end in [LEFT, RIGHT] {
            if self.link(header, end)?.address == node.address {
                let next = self.neighbour(node, opposite(end))?;
                self.put_pointer(header.plus(end), next)?;
            }
        }
        loop {
            let children = [self.link(node, LEFT)?, self.link(node, RIGHT)?].into_iter();
            match children.filter(|it| it.address != 0).max_by_key(|&it| priority(it)) {
                Some(child) => self.rotate_up(child)?,
                None => break,
            }
        }
        let parent = self.link(node, PARENT)?;
        let side = self.side_of(node, parent)?;
        self.attach(parent, side, Pointer::default())
    }
}
