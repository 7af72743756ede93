//! Making Machine IR of an LLVM IR file, for a user who has none at hand.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::Program;
use super::program::Module;
use crate::passes::{InputKind, Pipeline, TARGETS};
use crate::toolchain::{Driver, Llc};

impl Program {
    /// This program as `llc` has it just before the machine pass of `target`, or of its own triple.
    pub fn lower(self, llc: &Path, target: Option<&str>, llc_args: &[String]) -> Result<Program> {
        let name = self.name();
        let Module::Ir(module) = &self.module else {
            bail!("{name} is Machine IR already, so there is nothing for --lower-with to do");
        };
        let mut candidates =
            TARGETS.iter().filter(|it| it.input == InputKind::Mir && it.arch.is_some());
        let names = candidates.clone().map(|it| it.name).collect::<Vec<_>>().join(", ");
        let target =
            candidates.find(|it| target.map_or(it.arch == self.arch(), |name| it.name == name));
        let target = target
            .with_context(|| format!("--lower-with needs one of these with --target: {names}"))?;

        let pass = Pipeline::parse(target.pipeline, target)?.first().unwrap_or_default();
        // Each of these targets is named after its architecture.
        let triple = if target.arch != self.arch() { Some(target.name) } else { None };
        let llc = Llc::new(llc, llc_args, &module.source)?;
        let text = llc.lower(&module.source, triple, pass)?;
        Program::parse(name, &text)
            .with_context(|| format!("cannot read what {} made of {name}", llc.tool().name()))
    }
}
