//! Is this code well formed?

pub mod genx;
pub mod ir;
pub mod mir;

use crate::body::{Body, InstId, Language, SourceError, Span};

/// The first thing that is wrong with a function.
#[derive(Clone, Debug)]
pub struct Fault {
    pub inst: Option<InstId>,
    pub message: String,
}

/// Nothing, or the first fault that the verifier finds.
pub type Checked = Result<(), Fault>;

/// Points into the input: at the instruction, or else at `whole`.
fn locate<L: Language>(function: &Body<L>, whole: Span, fault: Fault) -> SourceError {
    let spelling = fault.inst.and_then(|inst| L::spelling(&function[inst]));
    let message = format!("in @{}: {}", L::name(function.header()), fault.message);
    SourceError::new(spelling.map_or(whole, |spelling| spelling.span), message)
}

/// Fails at `$inst`, with a formatted message, unless `$holds`.
macro_rules! require {
    ($holds:expr, $inst:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::verify::Fault { inst: $inst.into(), message: format!($($message)+) });
        }
    };
}
use require;
