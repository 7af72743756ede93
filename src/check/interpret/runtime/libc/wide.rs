//! Wide characters to and from bytes, in the "C" locale, which has only ASCII.

use super::printf::Values;
use super::streams::Stream;
use super::strings::WIDE;
use crate::check::interpret::runtime::{Library, Modelled};
use crate::check::interpret::{Eval, unsupported};

pub fn to_bytes(letters: &[u32]) -> Eval<Vec<u8>> {
    if letters.iter().any(|&it| it >= 128) {
        return unsupported("wide characters outside ASCII");
    }
    Ok(letters.iter().map(|&it| it as u8).collect())
}

impl Library<'_, '_> {
    pub(super) fn wide_text(&mut self, name: &str, shape: &str) -> Modelled {
        let count = match name {
            _ if !self.is_closed() || !self.has_wide_characters_of_four_bytes() => return Ok(None),
            "mbstowcs" if shape == "ippi" => self.convert_text(1, WIDE)?,
            "wcstombs" if shape == "ippi" => self.convert_text(WIDE, 1)?,
            "wprintf" => {
                let text = self.format_wide(0)?;
                self.emit(Stream::Output, &text).map(|()| text.len())?
            }
            "fwprintf" => {
                let text = self.format_wide(1)?;
                self.emit_to(0, &text).map(|()| text.len())?
            }
            "swprintf" => {
                let text = self.format_wide(2)?;
                if text.len() as u64 >= self.unsigned(1)? {
                    return unsupported("a swprintf that does not fit");
                }
                let letters = text.iter().map(|&it| it.into()).chain([0]);
                self.put_letters(self.pointer(0)?, WIDE, letters).map(|()| text.len())?
            }
            _ => return Ok(None),
        };
        Ok(Some(self.number(count as i128)))
    }

    /// What the wide format at `index` of the arguments makes of those after it.
    fn format_wide(&mut self, index: usize) -> Eval<Vec<u8>> {
        let format = to_bytes(&self.letters(self.pointer(index)?, WIDE, u64::MAX)?)?;
        self.format(&format, Values::Arguments(index + 1))
    }

    /// Copies a string whose characters have `from` bytes to one where they have `to`.
    fn convert_text(&mut self, from: u64, to: u64) -> Eval<usize> {
        let target = self.pointer(0)?;
        let room = if target.address == 0 { u64::MAX } else { self.unsigned(2)? };
        let text = to_bytes(&self.letters(self.pointer(1)?, from, room)?)?;
        if target.address != 0 {
            let letters = text.iter().map(|&it| it.into()).chain([0]);
            self.put_letters(target, to, letters.take(room as usize))?;
        }
        Ok(text.len())
    }
}
