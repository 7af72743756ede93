//! passwalk: a step-through debugger for compiler passes. `docs/architecture.md` is the map.

mod analysis;
mod arch;
mod body;
mod check;
mod cli;
mod engine;
mod export;
mod ir;
mod mir;
mod passes;
mod toolchain;
mod tui;
mod verify;
mod view;
mod walk;

/// Parsing and passes make many small values on every core, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
