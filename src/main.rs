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

fn main() -> std::process::ExitCode {
    cli::main()
}
