//! Measures passwalk beside LLVM 22, as whole processes and in one run. See `docs/figures.md`.
//!
//! `cargo bench -- FILE…`, or with no file, how the costs grow with the input. With `--opt` or
//! `--llc`, the steps are those of real LLVM.

mod compiler;
mod cost;
mod debugger;
mod growth;
mod jobs;

use anyhow::Result;

const PASSWALK: &str = env!("CARGO_BIN_EXE_passwalk");

fn main() -> Result<()> {
    let (options, files): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with("--"));
    let has = |option: &str| options.iter().any(|it| it == option);
    if files.is_empty() {
        return if has("--opt") { growth::measure_with_opt() } else { growth::measure() };
    }
    files.iter().try_for_each(|file| {
        cost::print_heading(file, "passwalk", "LLVM");
        if has("--opt") {
            compiler::measure(file)
        } else if has("--llc") {
            compiler::measure_back_end(file)
        } else if file.ends_with(".mir") {
            jobs::on_mir(file)
        } else {
            jobs::on_ir(file)
        }
    })
}
