//! The folds that do not fit a pattern: addresses, memory, calls, phis and control flow.

mod address;
pub mod aggregate;
pub mod calls;
pub mod control;
pub mod freeze;
pub mod gep;
pub mod memory;
pub mod offsets;
pub mod pointers;
pub mod table;
pub mod through_phi;
pub mod undefined;

use super::change::{Change, Draft, Fold};
use super::{Combiner, query};
