//! Reading the functions that LLVM dumps.

use indexmap::IndexMap;

use crate::arch::Arch;
use crate::body::{SourceError, Symbol};
use crate::toolchain::{Dump, FunctionDump};
use crate::walk::Function;
use crate::{ir, mir};

/// A dumped function, for display only. `context` has its types.
pub fn parse(
    name: Symbol,
    text: &FunctionDump,
    context: &ir::Module,
) -> Result<Function, SourceError> {
    match text {
        FunctionDump::Ir(text) => ir::Function::parse_dump(text, context).map(Function::Ir),
        FunctionDump::Machine(text) => {
            let arch = context.triple.as_deref().and_then(Arch::of_triple);
            mir::Function::parse_dump(name, text, arch).map(Function::Mir)
        }
    }
}

/// Each function as `dumps` first show it.
pub fn first_versions(dumps: &[Dump], context: &ir::Module) -> Vec<Function> {
    let mut functions = IndexMap::new();
    for code in dumps.iter().flat_map(|dump| [&dump.before, &dump.after]).flatten() {
        for name in code.names() {
            if !functions.contains_key(&name)
                && let Some(Ok(function)) =
                    code.function(name).map(|text| parse(name, &text, context))
            {
                functions.insert(name, function);
            }
        }
    }
    functions.into_values().collect()
}
