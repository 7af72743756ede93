//! Compiling someone else's source, so that nothing of the user's can get into the IR.
//!
//! The compiler works on a mirror of the source's folder, which has only the files that really lie
//! in that folder. clang is given a file system of just the mirror and the system's headers, so
//! `#include`, `#embed` and `__has_include` find nothing else. rustc has no such option, but it
//! lists each file and variable that it read, and its IR is refused unless all are the folder's.

use std::collections::VecDeque;
use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::{Limits, Scratch, Tool};

/// The folder may be all of someone's downloads. The files nearest to its top are mirrored first.
const MAX_ENTRIES: usize = 20_000;

/// A mirror of a folder, and the compiler flags that keep a compile inside it.
pub struct Sandbox {
    scratch: Scratch,
    /// Without links.
    folder: PathBuf,
    mirror: PathBuf,
}

impl Sandbox {
    pub fn new(folder: &Path) -> io::Result<Sandbox> {
        let (scratch, folder) = (Scratch::new()?, fs::canonicalize(folder)?);
        let mirror = fs::canonicalize(scratch.path())?.join("source");
        let sandbox = Sandbox { scratch, folder, mirror };
        sandbox.fill_mirror()?;
        Ok(sandbox)
    }

    fn fill_mirror(&self) -> io::Result<()> {
        let (mut pending, mut room) = (VecDeque::from([PathBuf::new()]), MAX_ENTRIES);
        while let Some(part) = pending.pop_front() {
            fs::create_dir(self.mirror.join(&part))?;
            let entries = fs::read_dir(self.folder.join(&part)).into_iter().flatten().flatten();
            for entry in entries.take(room) {
                room -= 1;
                // A line break in a name would make rustc's list ambiguous.
                let name = entry.file_name();
                if name.to_str().is_none_or(|it| it.contains(char::is_control)) {
                    continue;
                }
                let Ok(real) = fs::canonicalize(entry.path()) else { continue };
                if !real.starts_with(&self.folder) || real.starts_with(&self.mirror) {
                    continue;
                } else if real.is_dir() {
                    pending.push_back(part.join(name));
                } else if real.is_file() {
                    link(&real, &self.mirror.join(&part).join(name))?;
                }
            }
        }
        Ok(())
    }

    pub fn mirror(&self) -> &Path {
        &self.mirror
    }

    /// Gives the file `name` of the mirror a text of its own, and returns its path.
    pub fn write(&self, name: &Path, text: &[u8]) -> io::Result<PathBuf> {
        let path = self.mirror.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.mirror))?;
        // Writing through the link would change the original.
        _ = fs::remove_file(&path);
        io::Write::write_all(&mut fs::File::create_new(&path)?, text).map(|()| path)
    }

    /// The IR then has `shown_as` for the mirror. `flags` are the user's own.
    pub fn clang_flags(
        &self,
        clang: &Tool,
        flags: &[String],
        shown_as: &Path,
    ) -> Result<Vec<String>> {
        let mut folders = header_folders(clang, flags)?;
        folders.push(self.mirror.clone());
        let roots = folders.iter().filter_map(|folder| {
            let (name, real) = (without_dots(folder), fs::canonicalize(folder).ok()?);
            let (name, real) = (name.to_str()?, real.to_str()?);
            Some(json!({"type": "directory-remap", "name": name, "external-contents": real}))
        });
        let mut flags = overlay_flags(roots.collect(), &self.scratch)?;
        let (mirror, shown_as) = (self.mirror.join(""), shown_as.join(""));
        flags.push(format!("-ffile-prefix-map={}={}", mirror.display(), shown_as.display()));
        Ok(flags)
    }

    /// Under these, clang finds no file but `source`, for as long as `scratch` lasts.
    pub fn clang_flags_for_one_file(source: &Path, scratch: &Scratch) -> io::Result<Vec<String>> {
        let source = source.to_string_lossy();
        overlay_flags(
            vec![json!({"type": "file", "name": source, "external-contents": source})],
            scratch,
        )
    }

    /// The IR then has `shown_as` for the mirror. It may be used only if [`Self::audit_rustc`] agrees.
    pub fn rustc_flags(&self, shown_as: &Path) -> Result<Vec<String>> {
        // rustup starts whichever program such a file names, in place of rustc.
        let here = env::current_dir().and_then(fs::canonicalize)?;
        for folder in here.ancestors().take_while(|it| it.starts_with(&self.folder)) {
            for name in ["rust-toolchain", "rust-toolchain.toml"] {
                ensure!(
                    !folder.join(name).exists(),
                    "the folder's {name} would choose the compiler: start passwalk in another folder"
                );
            }
        }
        Ok(vec![
            format!("--emit=dep-info={}", self.dependencies().display()),
            format!("--remap-path-prefix={}={}", self.mirror.display(), shown_as.display()),
        ])
    }

    fn dependencies(&self) -> PathBuf {
        self.scratch.path().join("dependencies.d")
    }

    /// Fails if rustc read the environment, or a file outside the folder. Even its error messages
    /// may then hold what it read.
    pub fn audit_rustc(&self, has_compiled: bool) -> Result<()> {
        let list = match fs::read_to_string(self.dependencies()) {
            Err(_) if !has_compiled => return Ok(()),
            list => list.context("rustc did not say which files it read")?,
        };
        let own_rules = self.scratch.path().parent().unwrap_or(self.scratch.path());
        for line in list.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                let name = variable.split('=').next().unwrap_or_default();
                bail!("it reads the environment variable {name}, which a lesson may not");
            }
            // A rule for each output is followed by an empty rule for each file that was read.
            match line.strip_suffix(':').map(|it| it.replace("\\ ", " ")) {
                Some(file) => ensure!(
                    self.holds(file.as_ref()),
                    "it reads {}, which is outside the lesson's folder",
                    Path::new(&file).strip_prefix(&self.mirror).unwrap_or(file.as_ref()).display()
                ),
                None => ensure!(
                    line.is_empty() || Path::new(&line.replace("\\ ", " ")).starts_with(own_rules),
                    "it reads a file that is outside the lesson's folder"
                ),
            }
        }
        Ok(())
    }

    /// Whether `file` is in the mirror, by a path that never leaves it.
    fn holds(&self, file: &Path) -> bool {
        let Ok(inside) = file.strip_prefix(&self.mirror) else { return false };
        let depth = inside.components().try_fold(0usize, |depth, part| match part {
            Component::ParentDir => depth.checked_sub(1),
            _ => Some(depth + 1),
        });
        depth.is_some() && file.is_file()
    }
}

/// Gives clang a file system that has only `roots`.
fn overlay_flags(roots: Vec<serde_json::Value>, scratch: &Scratch) -> io::Result<Vec<String>> {
    let overlay =
        json!({"version": 0, "fallthrough": false, "use-external-names": false, "roots": roots});
    let overlay = scratch.write("overlay.json", overlay.to_string())?;
    Ok(vec!["-ivfsoverlay".into(), overlay.display().to_string()])
}

#[cfg(unix)]
fn link(real: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(real, name)
}

#[cfg(not(unix))]
fn link(real: &Path, name: &Path) -> io::Result<()> {
    fs::copy(real, name).map(drop)
}

/// Where clang looks for `<…>`, in C and in C++, but for the folders of the user's environment.
fn header_folders(clang: &Tool, flags: &[String]) -> Result<Vec<PathBuf>> {
    let variables = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"].map(env::var_os);
    let private = Vec::from_iter(variables.iter().flatten().flat_map(env::split_paths));
    let flags = flags.iter().map(String::as_str).filter(|it| !it.starts_with("-std="));
    let args = Vec::from_iter(flags.chain(["-E", "-v", "-xc++", "-"]));
    let said = clang.run(&args, "", &Limits::brief());
    let said = said.map_err(|failure| anyhow::anyhow!("{} {failure}", clang.name()))?.stderr;
    let listed = said.lines().skip_while(|it| !it.starts_with("#include <...>")).skip(1);
    let listed = listed.map_while(|line| line.strip_prefix(' '));
    let folders = listed.map(|it| PathBuf::from(it.trim_end_matches(" (framework directory)")));
    Ok(folders.filter(|it| it.is_absolute() && !private.contains(it)).collect())
}

/// A path as clang's file system reads it: `..` cancels the name before it, even that of a link.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}
