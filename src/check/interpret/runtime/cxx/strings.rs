//! The members of `std::string` that libstdc++ compiles once and for all.
//!
//! A string is a pointer to its bytes, its length, and then either its capacity or the bytes.

use crate::check::interpret::runtime::{Library, Modelled};
use crate::check::interpret::{Eval, Pointer, Val};

const CLASS: &str = "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";
const LENGTH: u64 = 8;
const BUFFER: u64 = 16;
const LOCAL_CAPACITY: u64 = 15;
const MAX_LENGTH: u64 = 1 << 26;

impl Library<'_, '_> {
    pub(super) fn string_members(&mut self, symbol: &str) -> Modelled {
        let member = symbol.strip_prefix("_ZNK").or(symbol.strip_prefix("_ZN"));
        let Some(member) = member.and_then(|it| it.strip_prefix(CLASS)) else { return Ok(None) };
        let Ok(this) = self.pointer(0) else { return Ok(None) };
        match member {
            "9_M_createERmm" => {
                let (place, old) = (self.pointer(1)?, self.unsigned(2)?);
                let wanted = self.get_number(place, 8)?;
                let (block, capacity) = self.buffer_for(wanted, old)?;
                return self.put_number(place, 8, capacity).map(|()| Some(Val::Pointer(block)));
            }
            "12_M_constructEmc" => {
                let text = self.repeated(1)?;
                self.put_number(this.plus(LENGTH), 8, 0)?;
                self.replace(this, 0, 0, &text)?;
            }
            "10_M_replaceEmmPKcm" | "14_M_replace_auxEmmmc" | "8_M_eraseEmm" => {
                let (start, removed) = (self.unsigned(1)?, self.unsigned(2)?);
                let text = match member {
                    "8_M_eraseEmm" => Vec::new(),
                    "14_M_replace_auxEmmmc" => self.repeated(3)?,
                    _ => self.counted(3, 4)?,
                };
                self.replace(this, start, removed, &text)?;
            }
            "9_M_appendEPKcm" => {
                let text = self.counted(1, 2)?;
                self.replace(this, u64::MAX, 0, &text)?;
            }
            "9_M_assignERKS4_" => {
                let text = self.contents(self.pointer(1)?)?;
                self.replace(this, 0, u64::MAX, &text)?;
            }
            // The caller fills a gap that it gives no bytes for, and sets the length.
            "9_M_mutateEmmPKcm" => {
                let (start, removed, added) =
                    (self.unsigned(1)?, self.unsigned(2)?, self.unsigned(4)?);
                let text = match self.pointer(3)?.address {
                    0 => vec![0; added.min(MAX_LENGTH) as usize],
                    _ => self.counted(3, 4)?,
                };
                let length = self.get_number(this.plus(LENGTH), 8)?;
                self.replace(this, start, removed, &text)?;
                self.put_number(this.plus(LENGTH), 8, length)?;
            }
            "7reserveEm" => {
                let (wanted, text) = (self.unsigned(1)?, self.contents(this)?);
                self.assign(this, &text, wanted)?;
            }
            "6resizeEmc" => {
                let (mut text, filler) = (self.contents(this)?, self.repeated(1)?);
                text.extend(filler.iter().skip(text.len()));
                self.assign(this, &text[..filler.len()], 0)?;
            }
            "4swapERS4_" => {
                let other = self.pointer(1)?;
                let (ours, theirs) = (self.contents(this)?, self.contents(other)?);
                self.assign(this, &theirs, 0)?;
                self.assign(other, &ours, 0)?;
            }
            _ => return self.search_string(member),
        }
        Ok(Some(if self.result.is_pointer() { Val::Pointer(this) } else { Val::void() }))
    }

    fn search_string(&mut self, member: &str) -> Modelled {
        let Some((name, parameters)) = member.split_once('E') else { return Ok(None) };
        let part = match parameters {
            "cm" => vec![self.unsigned(1)? as u8],
            "PKcmm" => self.counted(1, 3)?,
            "PKc" if name == "7compare" => {
                let order = self.contents(self.pointer(0)?)?.cmp(&self.string(1)?);
                return Ok(Some(self.number(order as i128)));
            }
            _ => return Ok(None),
        };
        let (text, from) = (self.contents(self.pointer(0)?)?, self.unsigned(2)? as usize);
        let is_there = |&at: &usize| match name {
            "4find" | "5rfind" => text[at..].starts_with(&part),
            _ => text.get(at).is_some_and(|it| part.contains(it) != name.contains("_not_")),
        };
        let found = match name {
            "4find" | "13find_first_of" | "17find_first_not_of" => {
                (from..=text.len()).find(is_there)
            }
            "5rfind" | "12find_last_of" | "16find_last_not_of" => {
                (0..=from.min(text.len())).rfind(is_there)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.number(found.map_or(-1, |it| it as i128))))
    }

    /// The count at `index` of the arguments, of the byte after it.
    fn repeated(&mut self, index: usize) -> Eval<Vec<u8>> {
        let (count, byte) = (self.unsigned(index)?, self.unsigned(index + 1)?);
        self.run.burn(count)?;
        Ok(vec![byte as u8; count as usize])
    }

    pub(super) fn contents(&mut self, string: Pointer) -> Eval<Vec<u8>> {
        let (start, length) = (self.get_pointer(string)?, self.get_number(string.plus(LENGTH), 8)?);
        self.bytes(start, length)
    }

    /// A new buffer and its capacity, which at least doubles the `old` one.
    fn buffer_for(&mut self, wanted: u64, old: u64) -> Eval<(Pointer, u64)> {
        if wanted > i64::MAX as u64 / 2 {
            return self.throw_standard("St12length_error", b"basic_string::_M_create");
        }
        let capacity = if wanted > old { wanted.max(old.saturating_mul(2)) } else { wanted };
        Ok((self.new_block(capacity.saturating_add(1))?, capacity))
    }

    fn replace(&mut self, string: Pointer, start: u64, removed: u64, added: &[u8]) -> Eval<()> {
        let mut text = self.contents(string)?;
        let [start, end] =
            [start, start.saturating_add(removed)].map(|it| it.min(text.len() as u64) as usize);
        text.splice(start..end, added.iter().copied());
        self.assign(string, &text, 0)
    }

    /// Gives the string these contents, and room for at least `reserved` bytes.
    pub(super) fn assign(&mut self, string: Pointer, text: &[u8], reserved: u64) -> Eval<()> {
        let (mut start, wanted) = (self.get_pointer(string)?, reserved.max(text.len() as u64));
        let is_local = start.address == string.plus(BUFFER).address;
        let old = if is_local { LOCAL_CAPACITY } else { self.get_number(string.plus(BUFFER), 8)? };
        if wanted > old {
            if !is_local {
                self.run.free(&Val::Pointer(start))?;
            }
            let (block, capacity) = self.buffer_for(wanted, old)?;
            self.put_pointer(string, block)?;
            self.put_number(string.plus(BUFFER), 8, capacity)?;
            start = block;
        }
        self.put_bytes(start, &[text, b"\0"].concat())?;
        self.put_number(string.plus(LENGTH), 8, text.len() as u64)
    }
}
