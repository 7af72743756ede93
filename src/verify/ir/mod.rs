//! The verifier for LLVM IR.

mod calls;
mod edited;
mod flow;
mod types;

pub use edited::Edited;

use rayon::prelude::*;

use super::{Checked, locate};
use crate::analysis::Cfg;
use crate::body::SourceError;
use crate::ir::{Function, Module};

pub fn function(module: &Module, function: &Function) -> Checked {
    flow::check_blocks(function)?;
    let cfg = Cfg::of(function);
    flow::check_edges(function, &cfg)?;
    flow::check_dominance(function, &cfg)?;
    function.insts().try_for_each(|inst| {
        types::check(module, function, inst)?;
        calls::check(function, inst)
    })
}

/// Verifies each function of a module that has just been read, and points into its text.
pub fn module(module: &Module) -> Result<(), SourceError> {
    functions(module, &module.functions)
}

pub fn functions<'a>(
    module: &Module,
    some: impl IntoIterator<Item = &'a Function>,
) -> Result<(), SourceError> {
    let error = Vec::from_iter(some)
        .into_par_iter()
        .find_map_first(|f| Some(locate(f, f.header().text.span, function(module, f).err()?)));
    error.map_or(Ok(()), Err)
}
