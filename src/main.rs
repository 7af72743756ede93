//! passwalk: a step-through debugger for compiler passes. `docs/architecture.md` is the map.

mod analysis;
mod body;

fn main() {}
