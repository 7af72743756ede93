//! Reading the user's files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// Offsets into a text are 32 bits wide, and decoding can make a file half as long again.
const MAX_FILE_SIZE: u64 = 1 << 30;
const PIECE_SIZE: u64 = 1 << 24;

/// A path that no shell has seen. It starts from `folder`, or with `~/` from the user's home.
pub fn within(folder: &Path, path: &str) -> PathBuf {
    match path.strip_prefix("~/").zip(etcetera::home_dir().ok()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(path),
    }
}

/// What messages call a file.
pub(super) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}

/// The contents of a file, or of standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || -> Result<Vec<u8>> {
        let (mut input, size): (Box<dyn Read>, u64) = match path == Path::new("-") {
            true => (Box::new(io::stdin()), 0),
            false => (Box::new(File::open(path)?), fs::metadata(path)?.len()),
        };
        // Left to itself, the buffer would double, and ask for twice the limit.
        let (mut bytes, mut piece) = (Vec::new(), size + 1);
        let mut has_more = true;
        loop {
            ensure!(size.max(bytes.len() as u64) <= MAX_FILE_SIZE, "it is larger than 1 GiB");
            if !has_more {
                return Ok(bytes);
            }
            bytes.try_reserve_exact(piece as usize)?;
            has_more = input.by_ref().take(piece).read_to_end(&mut bytes)? as u64 == piece;
            piece = PIECE_SIZE;
        }
    };
    read().with_context(|| format!("cannot read {}", name_of(path)))
}

/// The text of a file, as [`decode`] finds it.
pub fn read_decoded(path: &Path) -> Result<String> {
    Ok(decode(&name_of(path), &read_bytes(path)?)?.into_owned())
}

/// The text of a file in which a stray byte, or no text at all, is no error.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path)?).0.into_owned())
}

/// The text, if a byte-order mark says that it is UTF-16. This is for readers of UTF-8 bytes.
pub fn from_utf16(bytes: &[u8]) -> Option<String> {
    let (text, encoding, _) = encoding_rs::UTF_8.decode(bytes);
    if encoding != encoding_rs::UTF_8 { Some(text.into_owned()) } else { None }
}

/// UTF-8, or whatever a byte-order mark announces.
pub fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<std::borrow::Cow<'a, str>> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !text.contains('\0'),
        "{name} is not text: it is binary, or UTF-16 without a byte-order mark"
    );
    if is_malformed {
        let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
        bail!("{name} is not UTF-8 text: line {line} has a byte of another encoding");
    }
    ensure!(!text.trim_start().is_empty(), "{name} is empty");
    // Where lines end in CR alone, a comment would run on to the end of the file.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n").into() })
}
