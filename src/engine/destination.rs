//! Writing our files without putting the user's at risk.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use tempfile::NamedTempFile;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// What a path that is to be written leads to.
enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe or another open descriptor, which must not be replaced or emptied.
    Stream,
    /// `real` has no link at its end, and `old` is there if the file is.
    File {
        real: PathBuf,
        old: Option<fs::Permissions>,
    },
}

impl Destination {
    fn of(path: &Path) -> io::Result<Destination> {
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let is_folder_name = path.to_string_lossy().ends_with(std::path::is_separator);
        if is_folder_name || old.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(ErrorKind::IsADirectory.into());
        }
        Ok(match (descriptor(path), old) {
            (Some(1), _) => Destination::StandardOutput,
            (Some(2), _) => Destination::StandardError,
            (Some(_), Some(_)) => Destination::Stream,
            (_, Some(old)) if !old.is_file() => Destination::Stream,
            // Renaming would get round the file's own permissions, and would replace a link.
            (_, Some(old)) if old.permissions().readonly() => {
                return Err(ErrorKind::PermissionDenied.into());
            }
            (_, old) => Destination::File {
                real: if path.is_symlink() { fs::canonicalize(path)? } else { path.to_owned() },
                old: old.map(|it| it.permissions()),
            },
        })
    }
}

/// The number of the open descriptor that a path such as `/dev/stdout` or `/dev/fd/3` stands for.
fn descriptor(path: &Path) -> Option<u32> {
    let (descriptors, mut path) = (fs::canonicalize("/dev/fd").ok()?, path.to_owned());
    for _ in 0..MAX_LINKS {
        let folder = fs::canonicalize(folder_of(&path)).ok()?;
        if folder == descriptors {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(fs::read_link(path).ok()?);
    }
    None
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."))
}

/// Unlike a plain temporary file, this one gets the permissions of any new file.
fn temporary_file_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |path| File::create_new(path))
}

/// Where passwalk keeps what a later start goes on from.
pub(super) fn state_folder() -> Option<PathBuf> {
    let base = etcetera::choose_base_strategy().ok()?;
    Some(base.state_dir().unwrap_or_else(|| base.data_dir()).join("passwalk"))
}

pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-") || descriptor(path) == Some(1)
}

/// Fails as [`write_atomically`] would, so that a mistake in a path does not cost a long run.
pub fn ensure_writable(path: &Path) -> Result<()> {
    let probe = || match Destination::of(path)? {
        Destination::File { real, .. } => temporary_file_in(folder_of(&real)).map(drop),
        _ => Ok(()),
    };
    probe().with_context(|| format!("cannot write {}", path.display()))
}

/// Fails unless `path` is an empty folder that takes files, or can be made one.
pub fn ensure_free_folder(path: &Path) -> Result<()> {
    let is_there = |it: &Path| match fs::symlink_metadata(it) {
        Err(error) => error.kind() != ErrorKind::NotFound,
        Ok(_) => true,
    };
    let is_free = fs::symlink_metadata(path).is_err()
        || fs::read_dir(path).is_ok_and(|mut it| it.next().is_none());
    ensure!(is_free, "{} is already there, and is not an empty folder", path.display());
    let nearest = path.ancestors().find(|it| is_there(it)).unwrap_or(Path::new("."));
    let probe = temporary_file_in(nearest);
    probe.map(drop).with_context(|| format!("cannot create {}", path.display()))
}

/// Afterwards a file has either all of `contents` or all that it had before. A stream is added to.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || match Destination::of(path)? {
        Destination::StandardOutput => append(io::stdout(), contents),
        Destination::StandardError => append(io::stderr(), contents),
        Destination::Stream => append(File::options().append(true).open(path)?, contents),
        Destination::File { real, old } => {
            let file = temporary_file_in(folder_of(&real))?;
            file.as_file().write_all(contents)?;
            if let Some(old) = old {
                file.as_file().set_permissions(old)?;
            }
            file.as_file().sync_all()?;
            Ok(file.persist(real).map(drop)?)
        }
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn append(mut stream: impl Write, contents: &[u8]) -> io::Result<()> {
    match stream.write_all(contents).and_then(|()| stream.flush()) {
        // A reader that has left, such as `head`, has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Tells whether a file still has the contents that it had. Its size and time would not: a copy can
/// keep the time, and some file systems count in seconds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(contents: &[u8]) -> Fingerprint {
        let mut hasher = DefaultHasher::new();
        contents.hash(&mut hasher);
        Fingerprint(hasher.finish())
    }

    /// `None` where there is no file that can be read.
    pub fn of_file(path: &Path) -> Option<Fingerprint> {
        if !path.is_file() {
            return None;
        }
        fs::read(path).ok().map(|contents| Fingerprint::of(&contents))
    }
}
