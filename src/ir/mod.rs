//! LLVM IR: its types, constants and instructions, and its text in both directions.
//!
//! Types and constants are interned, so they are `Copy` and compare by address. Everything that is
//! parsed keeps its text, and only what a step has rewritten is printed afresh.

mod attributes;
mod block_address;
mod cast;
mod constant;
mod data_layout;
mod debug;
mod dialect;
mod effects;
mod extract;
mod float;
mod float_literal;
mod function;
mod highlight;
mod inst;
mod int;
mod intrinsic;
mod lexer;
mod metadata;
mod module;
mod name;
mod op;
mod parse;
mod partial;
mod predicate;
mod print;
mod triple;
mod types;

pub use attributes::*;
pub use constant::*;
pub use data_layout::*;
pub use debug::*;
pub use dialect::*;
pub use effects::*;
pub use extract::{
    Callees, FIRST_VISITOR, Mentions, are_same_but_for_names, extract, extract_in_order,
    extract_with_use_orders,
};
pub use float::*;
pub use function::*;
pub use inst::*;
pub use int::*;
pub use intrinsic::*;
pub use metadata::*;
pub use module::*;
pub use name::*;
pub use op::*;
pub use parse::{LineReader, complete, defined_name};
pub use print::PrintedFunction;
pub use types::*;
