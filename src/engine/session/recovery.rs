//! Work that was not saved when the debugger had to end, kept for the next start.
//!
//! Each recovery is a folder of its own, so that two sessions on one input cannot replace each
//! other's. It holds an ordinary `.walk` file, and the text of an edit that was not finished.

use std::fs;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHasher;

use crate::engine::destination::state_folder;
use crate::engine::{Request, Walk, Watch, write_atomically};

const EDIT: &str = "edit.txt";

/// The folder of all recoveries, in the user's own state folder.
pub fn recovery_folder() -> Option<PathBuf> {
    Some(state_folder()?.join("recovery"))
}

/// The files from which the work of an earlier session can be recovered.
#[derive(Clone, Debug)]
pub struct Recovery {
    folder: PathBuf,
    pub file: PathBuf,
}

impl Recovery {
    /// Keeps `packed`, the bytes of `walk`. A walk that was itself recovered `replaces` that recovery.
    pub fn write(
        root: &Path,
        walk: &Walk,
        packed: &[u8],
        edit: Option<&str>,
        replaces: Option<&Recovery>,
    ) -> Result<Recovery> {
        let name = walk.program().short_name().trim_matches(['<', '>']);
        let recovery = match replaces {
            Some(old) => old.clone(),
            None => {
                let folder = new_folder(root, &prefix(walk));
                let folder =
                    folder.with_context(|| format!("cannot write in {}", root.display()))?;
                Recovery { file: folder.join(name).with_extension("walk"), folder }
            }
        };
        fs::create_dir_all(&recovery.folder)?;
        if let Some(edit) = edit {
            write_atomically(&recovery.edit_file(), edit.as_bytes())?;
        }
        write_atomically(&recovery.file, packed).map(|()| recovery)
    }

    /// The newest that is of the same input as `walk`. Without a walk, the newest of all.
    pub fn find(root: &Path, walk: Option<&Walk>) -> Option<Recovery> {
        let prefix = walk.map(prefix).unwrap_or_default();
        let folders = fs::read_dir(root).ok()?.flatten();
        let folders = folders.filter(|it| it.file_name().to_string_lossy().starts_with(&prefix));
        let found = folders.filter_map(|folder| {
            let mut files = fs::read_dir(folder.path()).ok()?.flatten().map(|it| it.path());
            let file = files.find(|it| it.extension().is_some_and(|it| it == "walk"))?;
            Some(Recovery { folder: folder.path(), file })
        });
        found.max_by_key(|it| fs::metadata(&it.file).and_then(|it| it.modified()).ok())
    }

    pub fn open(&self) -> Result<Walk> {
        let request = Request { file: Some(self.file.clone()), ..Request::default() };
        Walk::open_without_lesson(&request, &Watch::default())
    }

    /// Where the text is that was in the editor, if any was.
    pub fn edit_file(&self) -> PathBuf {
        self.folder.join(EDIT)
    }

    /// Removes the walk. An edit that has not been taken up stays.
    pub fn discard(&self) {
        _ = fs::remove_file(&self.file);
        _ = fs::remove_dir(&self.folder);
    }
}

/// How the names of the recoveries of `walk`'s input start.
fn prefix(walk: &Walk) -> String {
    let input = match (&walk.request().file, &walk.program().lesson) {
        (Some(file), _) => file.clone(),
        (None, Some(lesson)) => lesson.name.clone().into(),
        (None, None) => walk.program().name().into(),
    };
    let mut hasher = FxHasher::default();
    hasher.write(fs::canonicalize(&input).unwrap_or(input).as_os_str().as_encoded_bytes());
    format!("{:016x}-", hasher.finish())
}

/// Makes a folder that only the user can read, whoever may read the input.
fn new_folder(root: &Path, prefix: &str) -> std::io::Result<PathBuf> {
    fs::create_dir_all(root)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    Ok(builder.prefix(prefix).tempdir_in(root)?.keep())
}
