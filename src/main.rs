//! passwalk: a step-through debugger for compiler passes. `docs/architecture.md` is the map.

mod analysis;
mod body;
mod ir;
mod tui;
mod view;
mod walk;

fn main() {}
