//! The page's texts and lists, each kept once.
//!
//! A long list is cut into chunks wherever the value of a member says so, and the list of those
//! chunks is cut likewise. An edit then moves no cut but those beside it, so two versions of a list
//! share all chunks but a few. That holds for the rows of a listing and for the words of a long
//! phi alike, and is why a page grows with the edits. Differences between frames would be smaller
//! still, but the script would have to replay them to show any one frame.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::view::{Text, Tone};

/// The index of a word or of a list. Which it is follows from where it stands.
pub type Id = u32;

/// The list without members, which also stands for what is absent.
pub const EMPTY: Id = 0;

/// The longest list that is not worth cutting into chunks.
const LONGEST_UNCUT: usize = 10;
const USUAL_CHUNK: u32 = 5;
/// A run of equal members has no place to cut, so it is cut by length.
const LONGEST_CHUNK: usize = 24;

/// The table in which a page's frames find their texts by number.
#[derive(Serialize)]
pub struct Pool {
    /// Lists of CSS classes.
    #[serde(serialize_with = "in_order")]
    styles: IndexSet<String, FxBuildHasher>,
    /// The index of a style, and a text.
    #[serde(serialize_with = "in_order")]
    words: IndexSet<(Id, String), FxBuildHasher>,
    /// A height, and then members if that is 0, or else chunks.
    #[serde(serialize_with = "in_order")]
    lists: IndexSet<Vec<u32>, FxBuildHasher>,
}

fn in_order<T: Serialize, S: serde::Serializer>(
    set: &IndexSet<T, FxBuildHasher>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(set)
}

impl Pool {
    pub fn new() -> Pool {
        let (styles, words) = Default::default();
        Pool { styles, words, lists: IndexSet::from_iter([vec![0]]) }
    }

    pub fn word(&mut self, style: &str, text: &str) -> Id {
        let known = self.styles.get_index_of(style);
        let style = known.unwrap_or_else(|| self.styles.insert_full(style.to_owned()).0);
        self.words.insert_full((style as Id, text.to_owned())).0 as Id
    }

    /// The words of `text`, each with the spaces after it.
    pub fn words(&mut self, text: &Text) -> Vec<Id> {
        let class = |tone: &Tone| match tone {
            Tone::Plain => None,
            Tone::Code(class) => Some(format!("{class:?}")),
            tone => Some(format!("{tone:?}")),
        };
        let mut words: Vec<(String, String)> = Vec::new();
        for (piece, tones) in text.pieces() {
            let style = Vec::from_iter(tones.iter().filter_map(class)).join(" ");
            match words.last_mut() {
                Some(last) if last.0 == style || piece.trim().is_empty() => last.1 += piece,
                _ => words.push((style, piece.to_owned())),
            }
        }
        words.iter().map(|(style, text)| self.word(style, text)).collect()
    }

    pub fn text(&mut self, text: &Text) -> Id {
        let words = self.words(text);
        self.list(&words)
    }

    pub fn texts(&mut self, texts: impl IntoIterator<Item = Text>) -> Id {
        self.list_of(texts, |pool, it| pool.text(&it))
    }

    /// The list of what `keep` makes of each of `items`.
    pub fn list_of<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut keep: impl FnMut(&mut Pool, T) -> u32,
    ) -> Id {
        let members = Vec::from_iter(items.into_iter().map(|it| keep(self, it)));
        self.list(&members)
    }

    pub fn list(&mut self, members: &[u32]) -> Id {
        self.cut(0, members)
    }

    fn cut(&mut self, height: u32, members: &[u32]) -> Id {
        if members.len() <= LONGEST_UNCUT {
            return self.chunk(height, members);
        }
        let (mut chunks, mut start) = (Vec::new(), 0);
        for (end, &member) in (1..).zip(members) {
            // The high bits of the product depend on all bits of the member.
            let is_cut = (member.wrapping_mul(0x9e37_79b9) >> 16).is_multiple_of(USUAL_CHUNK);
            if is_cut && end - start > 1 || end - start == LONGEST_CHUNK || end == members.len() {
                chunks.push(self.chunk(height, &members[start..end]));
                start = end;
            }
        }
        if let [only] = chunks[..] { only } else { self.cut(height + 1, &chunks) }
    }

    fn chunk(&mut self, height: u32, members: &[u32]) -> Id {
        self.lists.insert_full([&[height], members].concat()).0 as Id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(pool: &Pool, list: Id) -> Vec<u32> {
        match pool.lists[list as usize].split_first().unwrap() {
            (0, members) => members.to_vec(),
            (_, chunks) => chunks.iter().flat_map(|&it| members(pool, it)).collect(),
        }
    }

    #[test]
    fn every_version_of_a_list_comes_back_and_an_edit_costs_little() {
        let (mut pool, mut random) = (Pool::new(), fastrand::Rng::with_seed(1));
        let size = |pool: &Pool| pool.lists.iter().map(Vec::len).sum::<usize>();
        let mut list = Vec::from_iter((0..3000).chain([7; 200]));
        pool.list(&list);
        let first = size(&pool);
        for edit in 0..100 {
            let at = random.usize(..list.len());
            match edit % 2 {
                0 => list.insert(at, 5000 + edit),
                _ => _ = list.remove(at),
            }
            let id = pool.list(&list);
            assert_eq!(members(&pool, id), list);
        }
        assert!(size(&pool) - first < 100 * 80, "{}", size(&pool) - first);
        assert_eq!(pool.list(&[]), EMPTY);
    }
}
