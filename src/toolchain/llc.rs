//! Having llc make Machine IR.

use anyhow::Result;

use super::{Limits, Tool};

pub const HOW_TO_GET_LLC: &str =
    "llc comes with LLVM: install `llvm` with apt, dnf or brew, or give the path of your own build";

/// The MIR that `pass` would be given if `llc` compiled `ir`. `extra` is for llc itself.
pub fn lower(
    llc: &Tool,
    ir: &str,
    triple: Option<&str>,
    pass: &str,
    extra: &[String],
) -> Result<String> {
    let mut args = vec![format!("-stop-before={pass}"), "-o".into(), "-".into()];
    args.extend(triple.map(|triple| format!("-mtriple={triple}")));
    args.extend(llc.pointer_option(ir)?);
    args.extend_from_slice(extra);
    llc.output(&args, ir, &Limits::default())
}
