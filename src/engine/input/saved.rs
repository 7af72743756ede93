//! Reading a `.walk` file as a program.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::{Program, Provenance};
use crate::body::Symbol;
use crate::engine::walk_file::{format, restore};
use crate::walk::Function;

/// A `.walk` file that has been read. Its input has become the program.
pub struct SavedWalk {
    pub file: format::File,
    /// For each name, its index among the functions of the file.
    pub places: FxHashMap<Symbol, usize>,
    /// The functions that the input lacks.
    pub made: Vec<Function>,
    pub packed_size: usize,
}

/// The program that the bytes of a `.walk` file hold.
pub fn read(name: &str, bytes: &[u8]) -> Result<Program> {
    let mut file = format::File::unpack(name, bytes)?;
    let damaged = || format!("{name} is a saved walk, but it is damaged");
    let program =
        Program::parse_module(name, &std::mem::take(&mut file.input)).with_context(damaged)?;
    if file.tool.is_none() {
        program.verify().with_context(damaged)?;
    }
    let places: FxHashMap<_, _> =
        (0..).zip(&file.functions).map(|(place, it)| (Symbol::new(&it.name), place)).collect();
    ensure!(places.len() == file.functions.len(), "{name} has two functions with one name");
    let is_made = |it: &&format::Function| program.function_named(Symbol::new(&it.name)).is_none();
    let made = file.functions.iter().filter(is_made).map(|it| match (&it.input, &file.tool) {
        (Some(code), Some(_)) => restore::code(program.ir(), &it.name, code),
        _ => bail!("a function has no code"),
    });
    let made = made.collect::<Result<_>>().with_context(damaged)?;
    Ok(program.with_provenance(Provenance::Saved(Arc::new(SavedWalk {
        file,
        places,
        made,
        packed_size: bytes.len(),
    }))))
}
