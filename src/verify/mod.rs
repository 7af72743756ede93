//! Is this code well formed?

pub mod ir;

use crate::body::InstId;

/// The first thing that is wrong with a function.
#[derive(Clone, Debug)]
pub struct Fault {
    pub inst: Option<InstId>,
    pub message: String,
}

pub type Checked = Result<(), Fault>;

/// Fails at `$inst`, with a formatted message, unless `$holds`.
macro_rules! require {
    ($holds:expr, $inst:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::verify::Fault { inst: $inst.into(), message: format!($($message)+) });
        }
    };
}
use require;
