//! All that there is to say of one value, for someone who is not in the middle of a pass.

use super::{Bits, Known};
use crate::analysis::{Cfg, Dominators};
use crate::body::{InstId, Uses};
use crate::ir::{Function, Module, Value};

/// What the analyses of bits know of one value.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub known: Known,
    pub demanded: u128,
    pub sign_bits: u32,
    pub is_non_zero: bool,
}

impl Facts {
    /// What is known of `value` when `at` runs. `None` for a value whose bits are not tracked.
    pub fn of(module: &Module, body: &Function, value: Value, at: InstId) -> Option<Facts> {
        let (uses, cfg) = (Uses::of(body), Cfg::of(body));
        let dominators = Dominators::of(&cfg);
        let bits = Bits::new(module, body, &uses, &cfg, &dominators, at);
        Some(Facts {
            known: bits.known(value)?,
            demanded: bits.demanded(value)?,
            sign_bits: bits.sign_bits(value),
            is_non_zero: bits.is_non_zero(value),
        })
    }
}
