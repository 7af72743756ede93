//! Bytes that are scattered over a large space, of which a run knows only a few.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::bytes::{Byte, Bytes};

/// Most accesses are aligned and no longer than this, and so take one look-up.
const WORD: u64 = 8;

/// The known bytes of one or more spaces, each by its offset.
#[derive(Clone, PartialEq, Debug)]
pub struct SparseBytes<Space: Hash + Eq = ()> {
    /// By the offset of the first byte. Each has a byte that is known.
    words: FxHashMap<(Space, u64), Word>,
}

#[derive(Clone, Default, PartialEq, Debug)]
struct Word {
    /// A bit for each byte.
    known: u8,
    bytes: [Byte; WORD as usize],
}

/// What a read has found at its offset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Read {
    Known,
    /// So many bytes from there on are not known.
    Gap(u64),
}

/// What a write does to the bytes that are already known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfKnown {
    Replace,
    Keep,
}

impl<Space: Hash + Eq> Default for SparseBytes<Space> {
    fn default() -> Self {
        SparseBytes { words: FxHashMap::default() }
    }
}

impl<Space: Copy + Hash + Eq> SparseBytes<Space> {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// How many bytes the words that have a known one cover.
    pub fn extent(&self) -> u64 {
        WORD * self.words.len() as u64
    }

    pub fn clear(&mut self) {
        self.words.clear();
    }

    pub fn get(&self, space: Space, offset: u64) -> Option<Byte> {
        let (word, at) = (self.words.get(&(space, offset - offset % WORD))?, offset % WORD);
        if word.known >> at & 1 == 1 { Some(word.bytes[at as usize]) } else { None }
    }

    /// Adds to `out` some of the `length` bytes from `offset` on, if the first is known.
    pub fn read(&self, space: Space, offset: u64, length: u64, out: &mut Bytes) -> Read {
        if self.words.is_empty() {
            return Read::Gap(length);
        }
        let at = offset % WORD;
        let length = length.min(WORD - at);
        let Some(word) = self.words.get(&(space, offset - at)) else { return Read::Gap(length) };
        let known = word.known >> at;
        if known & 1 == 0 {
            return Read::Gap(length.min(known.trailing_zeros().into()));
        }
        let length = length.min(known.trailing_ones().into());
        out.extend_from_slice(&word.bytes[at as usize..(at + length) as usize]);
        Read::Known
    }

    pub fn write(&mut self, space: Space, mut offset: u64, mut bytes: &[Byte], if_known: IfKnown) {
        while !bytes.is_empty() {
            let start = offset % WORD;
            let (here, rest) = bytes.split_at(bytes.len().min((WORD - start) as usize));
            let word = self.words.entry((space, offset - start)).or_default();
            for (at, &byte) in (start as usize..).zip(here) {
                if if_known == IfKnown::Replace || word.known >> at & 1 == 0 {
                    word.bytes[at] = byte;
                    word.known |= 1 << at;
                }
            }
            (offset, bytes) = (offset.wrapping_add(here.len() as u64), rest);
        }
    }

    /// Puts `byte` in the place of each that is known.
    pub fn replace_all(&mut self, byte: Byte) {
        for word in self.words.values_mut() {
            let known = word.known;
            (0..WORD)
                .filter(|at| known >> at & 1 == 1)
                .for_each(|at| word.bytes[at as usize] = byte);
        }
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Space, u64, Byte)> {
        self.words.iter().flat_map(|(&(space, start), word)| {
            let known = (0..WORD).filter(|at| word.known >> at & 1 == 1);
            known.map(move |at| (space, start + at, word.bytes[at as usize]))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_holds_what_a_map_of_single_bytes_would() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (mut sparse, mut map) = (SparseBytes::default(), BTreeMap::new());
            for _ in 0..6 {
                // The offsets wrap around, as those below a pointer do.
                let (offset, length) = (random.u64(..48).wrapping_sub(24), random.u64(1..12));
                let bytes = Vec::from_iter((0..length).map(|_| Byte::of(random.u8(..))));
                let known = if random.bool() { IfKnown::Keep } else { IfKnown::Replace };
                sparse.write((), offset, &bytes, known);
                for (at, byte) in (0..).map(|it| offset.wrapping_add(it)).zip(bytes) {
                    if known == IfKnown::Replace || !map.contains_key(&at) {
                        map.insert(at, byte);
                    }
                }
            }
            assert_eq!(BTreeMap::from_iter(sparse.iter().map(|it| (it.1, it.2))), map);
            for offset in (0..64u64).map(|it| it.wrapping_sub(30)) {
                let (length, mut out) = (random.u64(1..12), Bytes::new());
                let found = sparse.read((), offset, length, &mut out);
                let gap = if let Read::Gap(length) = found { length } else { 0 };
                let mut read = Vec::from_iter(out.into_iter().map(Some));
                read.extend((0..gap).map(|_| None));
                assert!((1..=length as usize).contains(&read.len()));
                for (at, byte) in (0..).map(|it| offset.wrapping_add(it)).zip(read) {
                    assert_eq!((byte, sparse.get((), at)), (map.get(&at).copied(), byte));
                }
            }
        }
    }
}
