//! The limit on memory for the parts of an input that are far larger once they are read.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

const MAX_BYTES: u64 = 1 << 30;
/// No walk that passwalk writes takes nearly so much memory for each byte of its file.
const MAX_BYTES_PER_PACKED_BYTE: u64 = 800;

/// The memory that one input has been charged for. Charges are estimates made from the input
/// alone, so the same input is refused on every machine.
#[derive(Default)]
pub struct MemoryBudget {
    charged: AtomicU64,
    packed_size: u64,
}

/// An input has been charged more than the budget.
#[derive(Debug)]
pub struct OverBudget;

impl MemoryBudget {
    /// For a compressed file of this many bytes. A real one opens however large it is.
    pub fn for_packed(size: usize) -> MemoryBudget {
        MemoryBudget { packed_size: size as u64, ..MemoryBudget::default() }
    }

    pub fn charge(&self, bytes: u64) -> Result<(), OverBudget> {
        let charged = self.charged.fetch_add(bytes, Ordering::Relaxed) + bytes;
        let limit = MAX_BYTES.max(self.packed_size * MAX_BYTES_PER_PACKED_BYTE);
        if charged > limit { Err(OverBudget) } else { Ok(()) }
    }
}

impl fmt::Display for OverBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "more than {} GiB of memory", MAX_BYTES >> 30)
    }
}

impl std::error::Error for OverBudget {}
