//! Which release of LLVM a tool is, and what an old one has to be told.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Limits, Tool};

impl Tool {
    /// The line of `--version` that names the LLVM release, and its major number.
    pub fn llvm_version(&self) -> Result<(String, Option<u32>)> {
        let said = self.output(&["--version"], "", &Limits::brief())?;
        let line = said.lines().find(|it| it.contains("version ")).unwrap_or("unknown version");
        let major = line.split_once("version ").and_then(|it| it.1.split('.').next()?.parse().ok());
        Ok((line.trim().to_owned(), major))
    }

    /// The program of this `family` that was built with it, or else one of the same `release`.
    pub(super) fn sibling(
        &self,
        family: &str,
        release: Option<u32>,
        how_to_get: &str,
    ) -> Result<PathBuf> {
        let name = self.name();
        let release = release.with_context(|| format!("{name} does not say which LLVM it has"))?;
        let real = std::fs::canonicalize(&self.path)?;
        // A bug report reads better with a name that is on `PATH`.
        let candidates =
            [format!("{family}-{release}").into(), real.with_file_name(family), family.into()];
        let fits = |path: &PathBuf| {
            let version = Tool::named(path, "").and_then(|it| it.llvm_version());
            version.is_ok_and(|it| it.1 == Some(release))
        };
        let found = candidates.into_iter().find(fits);
        found.with_context(|| {
            format!("this needs the {family} of {name}'s LLVM, {release}. {how_to_get}")
        })
    }

    /// What it has to be told before it reads `ir`.
    pub fn pointer_option(&self, ir: &str) -> Result<Option<String>> {
        Ok(pointer_option(self.llvm_version()?.1, ir))
    }
}

/// What a tool of this version has to be told before it reads `ir`: LLVM 14 knows `ptr` only on
/// request.
pub(super) fn pointer_option(major: Option<u32>, ir: &str) -> Option<String> {
    let is_old = major.is_some_and(|it| it <= 14);
    if is_old && has_opaque_pointers(ir) { Some("-opaque-pointers".into()) } else { None }
}

fn has_opaque_pointers(ir: &str) -> bool {
    let code = ir.lines().filter_map(|line| line.split([';', '"']).next());
    code.flat_map(|line| line.split(|c: char| c.is_whitespace() || ",()<>[]{}".contains(c)))
        .any(|word| word == "ptr")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_or_comment_is_no_opaque_pointer() {
        assert!(has_opaque_pointers("declare void @f(ptr)"));
        assert!(!has_opaque_pointers("ptr:\n  load i8, i8* %ptr ; a ptr"));
    }
}
