//! Everything that starts another program and reads what it says.

mod llc;
mod process;
mod tool;

pub use llc::lower;
pub use process::{Cancel, Failure, Limits, Output, stop_all, stop_all_on_signal};
pub use tool::Tool;
