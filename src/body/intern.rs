//! Process-wide interning.
//!
//! Names, types and constants live until the process ends. A table per module would free them
//! sooner, but every pass would have to carry it, parallel passes would have to lock it, and a
//! type from one dump could not be compared with a type from the next.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};

/// A shared value that is compared and hashed by address. Addresses differ from run to run, so
/// never let the iteration order of a hash table of these reach the output.
pub struct Interned<T: ?Sized + 'static>(&'static T);

impl<T: ?Sized> Interned<T> {
    /// Wraps a static, which the caller must hand out for every equal value.
    pub const fn unique(value: &'static T) -> Self {
        Self(value)
    }

    pub fn get(self) -> &'static T {
        self.0
    }
}

impl<T: ?Sized> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Interned<T> {}

impl<T: ?Sized> PartialEq for Interned<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T: ?Sized> Eq for Interned<T> {}

impl<T: ?Sized> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::from_ref(self.0).addr().hash(state);
    }
}

impl<T: ?Sized> Deref for Interned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Interned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: ?Sized + fmt::Display> fmt::Display for Interned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// There are enough shards that threads which parse side by side rarely wait for each other.
const SHARDS: usize = 64;

/// A table that keeps one copy of each value for the rest of the process.
pub struct Interner<T: ?Sized + 'static> {
    shards: [Mutex<FxHashSet<&'static T>>; SHARDS],
}

impl<T: ?Sized + Eq + Hash> Interner<T> {
    pub const fn new() -> Self {
        Self { shards: [const { Mutex::new(FxHashSet::with_hasher(FxBuildHasher)) }; SHARDS] }
    }

    pub fn intern<V: Borrow<T> + Into<Box<T>>>(&self, value: V) -> Interned<T> {
        // The table itself uses the lowest and highest bits of the hash.
        let shard = (FxBuildHasher.hash_one(value.borrow()) >> 32) as usize % SHARDS;
        let mut table = self.shards[shard].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = table.get(value.borrow()) {
            return Interned(known);
        }
        let leaked: &'static T = Box::leak(value.into());
        table.insert(leaked);
        Interned(leaked)
    }
}

/// An interned string.
pub type Symbol = Interned<str>;

impl Symbol {
    pub fn new(text: &str) -> Self {
        static SYMBOLS: Interner<str> = Interner::new();
        SYMBOLS.intern(text)
    }
}
