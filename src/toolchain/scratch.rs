//! Files for programs that cannot take their input from a pipe.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use super::{lock, watcher};

/// A signal ends passwalk without dropping anything.
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A temporary folder, which goes when this does, or when passwalk is stopped.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        watcher::start();
        let mut folders = lock(&FOLDERS);
        let folder = tempfile::Builder::new().prefix(&watcher::folder_prefix()).tempdir()?;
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
        lock(&FOLDERS).retain(|it| it != self.0.path());
    }
}

pub(super) fn remove_all() {
    lock(&FOLDERS).drain(..).for_each(|folder| _ = fs::remove_dir_all(folder));
}
