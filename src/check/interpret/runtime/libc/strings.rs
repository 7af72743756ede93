//! `<string.h>` and `<wchar.h>`. Each function reads no further than it has to.

use crate::check::interpret::memory::access::Request;
use crate::check::interpret::runtime::{Library, Modelled, null};
use crate::check::interpret::{Eval, Pointer, Val, undefined};
use crate::ir::{CastOp, Flags, Type};

/// The size of `wchar_t`.
pub const WIDE: u64 = 4;

impl Library<'_, '_> {
    pub(super) fn strings(&mut self, name: &str, shape: &str) -> Modelled {
        let narrow_name;
        let (name, unit) = match (name.strip_prefix("wcs"), name.strip_prefix("wmem")) {
            (None, None) => (name, 1),
            _ if !self.has_wide_characters_of_four_bytes() => return Ok(None),
            (_, Some(_)) => (&name[1..], WIDE),
            (Some(rest), _) => {
                narrow_name = format!("str{rest}");
                (&*narrow_name, WIDE)
            }
        };
        let found = |start: Pointer, index: Option<u64>| {
            index.map_or_else(null, |it| Val::Pointer(start.plus(it * unit)))
        };
        Ok(Some(match (name, shape) {
            ("memcpy" | "memmove" | "mempcpy", "pppi") => {
                let (length, to) = (self.unsigned(2)?.saturating_mul(unit), self.arg(0)?);
                let from = self.arg(1)?;
                self.run.copy(self.inst, (&to, unit), (&from, unit), length, name == "memmove")?;
                if name == "mempcpy" { Val::Pointer(self.pointer(0)?.plus(length)) } else { to }
            }
            ("memset", "ppii") if unit == 1 => {
                let (to, byte, length) = (self.arg(0)?, self.arg(1)?, self.unsigned(2)?);
                let byte = self.run.resize(CastOp::Trunc, Flags::empty(), 8, &byte)?;
                self.run.fill(self.inst, (&to, 1), &byte, length).map(|()| to)?
            }
            ("memset", "ppii") => {
                let (to, letter, count) = (self.pointer(0)?, self.unsigned(1)?, self.unsigned(2)?);
                self.pad(to, 0..count, unit, letter).map(|()| Val::Pointer(to))?
            }
            ("bzero", "vpi") => {
                let length = self.unsigned(1)?;
                self.pad(self.pointer(0)?, 0..length, 1, 0).map(|()| Val::void())?
            }
            ("strlen", "ip") | ("strnlen", "ipi") => {
                let limit = self.limit(1)?;
                let length = self.letters(self.pointer(0)?, unit, limit)?.len();
                self.number(length as i128)
            }
            ("strcpy" | "stpcpy" | "strcat", "ppp")
            | ("strncpy" | "stpncpy" | "strncat", "pppi") => self.copy_string(name, unit)?,
            ("strcmp", "ipp") | ("strncmp", "ippi") => self.compare(unit, true, |it| it)?,
            ("strcoll", "ipp") if self.is_closed() => self.compare(unit, true, |it| it)?,
            ("strcasecmp", "ipp") | ("strncasecmp", "ippi") if self.is_closed() => {
                self.compare(unit, true, |it| if (65..=90).contains(&it) { it + 32 } else { it })?
            }
            ("memcmp", "ippi") if unit == WIDE => self.compare(unit, false, |it| it)?,
            ("memcmp" | "bcmp", "ippi") => {
                let length = self.unsigned(2)?;
                if length == 0 {
                    return Ok(Some(self.number(0)));
                }
                let (a, b) = (self.pointer(0)?, self.pointer(1)?);
                let (a, b) = (self.bytes(a, length)?, self.bytes(b, length)?);
                let differing = a.iter().zip(&b).find(|(a, b)| a != b);
                let difference = differing.map_or(0, |(&a, &b)| i128::from(a) - i128::from(b));
                self.order(difference, name == "bcmp")
            }
            ("memchr" | "memrchr", "ppii") => {
                let (wanted, length) = (self.letter_argument(1, unit)?, self.unsigned(2)?);
                for step in 0..length {
                    let index = if name == "memchr" { step } else { length - 1 - step };
                    if self.letter(self.pointer(0)?, index, unit)? == wanted {
                        return Ok(Some(found(self.pointer(0)?, Some(index))));
                    }
                }
                null()
            }
            ("strchr" | "strchrnul", "ppi") => {
                let (start, wanted) = (self.pointer(0)?, self.letter_argument(1, unit)?);
                let (index, letter) = self.scan(start, unit, |it| it == wanted)?;
                if letter == wanted || name == "strchrnul" {
                    found(start, Some(index))
                } else {
                    null()
                }
            }
            ("strrchr", "ppi") => {
                let (start, wanted) = (self.pointer(0)?, self.letter_argument(1, unit)?);
                let text = [self.letters(start, unit, u64::MAX)?, vec![0]].concat();
                found(start, text.iter().rposition(|&it| it == wanted).map(|it| it as u64))
            }
            ("strspn" | "strcspn", "ipp") | ("strpbrk", "ppp") => {
                let (start, set) =
                    (self.pointer(0)?, self.letters(self.pointer(1)?, unit, u64::MAX)?);
                let (index, letter) =
                    self.scan(start, unit, |it| set.contains(&it) != (name == "strspn"))?;
                match name {
                    "strpbrk" if letter == 0 => null(),
                    "strpbrk" => found(start, Some(index)),
                    _ => self.number(index.into()),
                }
            }
            ("strstr", "ppp") => {
                let (start, part) =
                    (self.pointer(0)?, self.letters(self.pointer(1)?, unit, u64::MAX)?);
                let text = self.letters(start, unit, u64::MAX)?;
                let index = (0..=text.len()).find(|&at| text[at..].starts_with(&part));
                found(start, index.map(|it| it as u64))
            }
            ("strdup", "pp") | ("strndup", "ppi") if self.is_closed() => {
                let limit = self.limit(1)?;
                let text = self.letters(self.pointer(0)?, unit, limit)?;
                let block = self.new_block((text.len() as u64 + 1) * unit)?;
                self.put_letters(block, unit, text.into_iter().chain([0]))?;
                Val::Pointer(block)
            }
            ("memmem", "ppipi") if self.is_closed() && unit == 1 => {
                let (text, part) = (self.counted(0, 1)?, self.counted(2, 3)?);
                found(self.pointer(0)?, memchr::memmem::find(&text, &part).map(|it| it as u64))
            }
            ("strcasestr", "ppp") if self.is_closed() && unit == 1 => {
                let [text, part] =
                    [self.string(0)?, self.string(1)?].map(|it| it.to_ascii_lowercase());
                found(self.pointer(0)?, memchr::memmem::find(&text, &part).map(|it| it as u64))
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn has_wide_characters_of_four_bytes(&self) -> bool {
        const FLAG: &[u8] = b"!\"wchar_size\", i32 ";
        let source = self.run.module.source.as_bytes();
        // Since LLVM 23, a module states the size only where it is not the target's usual one.
        let ask = || match memchr::memmem::find(source, FLAG) {
            Some(at) => source[at + FLAG.len()..].starts_with(b"4}"),
            None => self.run.module.triple.as_deref().is_some_and(|it| it.contains("linux")),
        };
        *self.run.program.has_wide_characters_of_four_bytes.get_or_init(ask)
    }

    /// The count at `index`, for a function that also has a form without one.
    fn limit(&mut self, index: usize) -> Eval<u64> {
        if index < self.args.len() { self.unsigned(index) } else { Ok(u64::MAX) }
    }

    fn letter_argument(&mut self, index: usize, unit: u64) -> Eval<u32> {
        let value = self.unsigned(index)? as u32;
        Ok(if unit == 1 { value & 0xff } else { value })
    }

    /// The character at `index`, where each has `unit` bytes.
    fn letter(&mut self, start: Pointer, index: u64, unit: u64) -> Eval<u32> {
        let at = start.plus(index.wrapping_mul(unit));
        if !at.address.is_multiple_of(unit) {
            return undefined(format!("{} is given a pointer that is not aligned", self.symbol));
        }
        self.run.burn(1)?;
        let request = Request { inst: self.inst, length: unit, align: 1, is_write: false };
        let spot = self.run.reach(&Val::Pointer(at), request)?;
        match self.run.load(spot, Type::int(8 * unit as u32))? {
            Val::Bits(bits) => Ok(bits.to_u64().unwrap_or_default() as u32),
            _ if self.run.must_cover() || self.run.follows_c() => {
                self.run.explain_contents(spot);
                undefined("the C library reads uninitialised memory")
            }
            _ => {
                self.run.note_pick();
                Ok(0)
            }
        }
    }

    /// The index and the value of the first character that is zero or wanted.
    pub(super) fn scan(
        &mut self,
        start: Pointer,
        unit: u64,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Eval<(u64, u32)> {
        let mut index = 0;
        loop {
            let letter = self.letter(start, index, unit)?;
            if letter == 0 || is_wanted(letter) {
                return Ok((index, letter));
            }
            index += 1;
        }
    }

    /// Up to `limit` characters, without the final zero.
    pub(super) fn letters(&mut self, start: Pointer, unit: u64, limit: u64) -> Eval<Vec<u32>> {
        let mut text = Vec::new();
        for index in 0..limit {
            match self.letter(start, index, unit)? {
                0 => break,
                letter => text.push(letter),
            }
        }
        Ok(text)
    }

    pub fn string_within(&mut self, start: Pointer, limit: u64) -> Eval<Vec<u8>> {
        Ok(self.letters(start, 1, limit)?.into_iter().map(|it| it as u8).collect())
    }

    /// The string that the argument at `index` points to.
    pub fn string(&mut self, index: usize) -> Eval<Vec<u8>> {
        self.string_within(self.pointer(index)?, u64::MAX)
    }

    pub(super) fn put_letters(
        &mut self,
        start: Pointer,
        unit: u64,
        letters: impl IntoIterator<Item = u32>,
    ) -> Eval<()> {
        for (letter, index) in letters.into_iter().zip(0..) {
            self.put_number(start.plus(index * unit), unit, letter.into())?;
        }
        Ok(())
    }

    fn pad(
        &mut self,
        start: Pointer,
        indices: std::ops::Range<u64>,
        unit: u64,
        letter: u64,
    ) -> Eval<()> {
        indices.into_iter().try_for_each(|index| {
            self.run.burn(1)?;
            self.put_number(start.plus(index.wrapping_mul(unit)), unit, letter)
        })
    }

    fn copy_string(&mut self, name: &str, unit: u64) -> Eval<Val> {
        let (limit, appends) = (self.limit(2)?, name.ends_with("cat"));
        if limit == 0 {
            return self.arg(0);
        }
        let (start, from) = (self.pointer(0)?, self.pointer(1)?);
        let length = self.letters(from, unit, limit)?.len() as u64;
        let kept = if appends { self.scan(start, unit, |_| false)?.0 } else { 0 };
        let to = start.plus(kept * unit);
        self.copy(to, from, length * unit, false)?;
        let end = if appends || self.args.len() == 2 { length + 1 } else { limit };
        self.pad(to, length..end, unit, 0)?;
        Ok(Val::Pointer(if name.starts_with("stp") { to.plus(length * unit) } else { start }))
    }

    fn compare(&mut self, unit: u64, ends_at_zero: bool, fold: impl Fn(u32) -> u32) -> Eval<Val> {
        for index in 0..self.limit(2)? {
            let a = fold(self.letter(self.pointer(0)?, index, unit)?);
            let b = fold(self.letter(self.pointer(1)?, index, unit)?);
            if a != b || a == 0 && ends_at_zero {
                let difference = i128::from(a as i32) - i128::from(b as i32);
                return Ok(self.order(difference.clamp(-255, 255), false));
            }
        }
        Ok(self.number(0))
    }

    /// C fixes only the sign of a comparison's result, and for `bcmp` only whether it is zero.
    fn order(&mut self, difference: i128, is_unsigned: bool) -> Val {
        let is_negative = if is_unsigned { None } else { Some(difference < 0) };
        if difference != 0
            && self.result == Type::I32
            && let Some(any) = self.run.any_magnitude(is_negative)
        {
            return any;
        }
        self.run.notes.depends_on_seed |= difference != 0;
        self.number(match self.run.settings.seed % 4 {
            0 => difference,
            1 if !self.is_closed() => difference.signum(),
            2 if is_unsigned => -difference.signum(),
            _ => difference * 77,
        })
    }
}
