//! The request for the walk that another is held against.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::{Program, Provenance, Request};

/// The second compiler of `--against`, or its flags, which stand in for those of the user's own
/// request.
#[derive(Clone, Debug)]
pub struct Against {
    pub program: Option<PathBuf>,
    pub flags: Option<String>,
}

impl Against {
    /// `own` is the request for `program`. Where it names several tools, the name of ours says which
    /// it stands in for, and otherwise that is the first to run passes.
    pub fn request(&self, own: &Request, program: &Program) -> Result<Request> {
        let mut request = Request { against: None, at: None, ..own.clone() };
        let name = self
            .program
            .as_ref()
            .and_then(|it| it.file_name())
            .unwrap_or_default()
            .to_string_lossy();
        let is_source = matches!(program.provenance, Provenance::Source(_));
        let is_front_end = name.contains("clang") || name.contains("rustc");
        let has_llc = own.llc.is_some() || own.run_line.is_some() && name.contains("llc");
        let has_opt = own.opt.is_some() || own.run_line.is_some();
        let slot = if is_source && (is_front_end || !has_opt && !has_llc) {
            request.cflags = self.flags.clone().or(request.cflags);
            request.cc = self.program.clone().or(request.cc);
            return Ok(request);
        } else if has_llc && (name.contains("llc") || !has_opt) {
            &mut request.llc
        } else if has_opt {
            &mut request.opt
        } else {
            bail!("--against stands in for the walk's --cc, --opt or --llc, and it has none")
        };
        *slot = self.program.clone().or(slot.take());
        if let Some(flags) = &self.flags {
            let mut words = shlex::split(flags)
                .context("--against-flags has a quote that is not closed")?
                .into_iter();
            request.tool_args.clear();
            while let Some(word) = words.next() {
                match word.trim_start_matches('-').strip_prefix("passes") {
                    Some("") => request.passes = words.next(),
                    Some(rest) if let Some(passes) = rest.strip_prefix('=') => {
                        request.passes = Some(passes.into())
                    }
                    _ => request.tool_args.push(word),
                }
            }
        }
        Ok(request)
    }
}
