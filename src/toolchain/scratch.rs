//! Files for programs that cannot take their input from a pipe.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// A signal ends passwalk without dropping anything.
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary folder, which goes when this does, or when passwalk is stopped.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        let mut folders = folders();
        let folder = tempfile::Builder::new().prefix("passwalk-").tempdir()?;
        folders.push(folder.path().to_owned());
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> io::Result<PathBuf> {
        let path = self.path().join(name);
        fs::write(&path, contents).map(|()| path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        folders().retain(|it| it != self.0.path());
    }
}

pub(super) fn remove_all() {
    folders().drain(..).for_each(|folder| _ = fs::remove_dir_all(folder));
}
