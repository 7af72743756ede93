//! Reading words, lines and numbers from a C++ stream.

use super::streams::{BUFFER, BufferMethod, Format, HAS_FAILED, IS_AT_END, WIDTH};
use crate::check::interpret::runtime::libc::characters::is_space;
use crate::check::interpret::runtime::libc::numbers::{read_float, read_integer};
use crate::check::interpret::runtime::{Library, Modelled, integer};
use crate::check::interpret::{Eval, Pointer, Val, unsupported};
use crate::ir::{FloatKind, Type, TypeKind};

/// The offset in an input stream of what `gcount` gives.
const COUNT: u64 = 8;
/// The offsets in a buffer of the next character to read, and of the end of those that it has.
const NEXT: u64 = 16;
const END: u64 = 24;

/// Each type of integer as it is mangled, with its bytes and whether it is signed.
const INTEGERS: [(&str, u64, bool); 8] = [
    ("s", 2, true),
    ("t", 2, false),
    ("i", 4, true),
    ("j", 4, false),
    ("l", 8, true),
    ("m", 8, false),
    ("x", 8, true),
    ("y", 8, false),
];

/// What a function takes from a stream.
#[derive(Clone, Copy)]
enum Item {
    Integer {
        bytes: u64,
        is_signed: bool,
    },
    Float(FloatKind),
    Word,
    Line,
    /// What `ignore` skips.
    Ignored,
}

impl Item {
    fn read_by(symbol: &str) -> Option<Item> {
        let extracted =
            symbol.strip_prefix("_ZNSi10_M_extractI").and_then(|it| it.strip_suffix("EERSiRT_"));
        Some(match extracted.or(symbol.strip_prefix("_ZNSirsER")) {
            Some("f") => Item::Float(FloatKind::Float),
            Some("d") => Item::Float(FloatKind::Double),
            Some(ty) => {
                let &(_, bytes, is_signed) = INTEGERS.iter().find(|it| it.0 == ty)?;
                Item::Integer { bytes, is_signed }
            }
            None if symbol.starts_with("_ZStrsIcSt11char_traitsIcESaIcEE") => Item::Word,
            None if symbol.starts_with("_ZSt7getlineIcSt11char_traitsIcESaIcEE") => Item::Line,
            None if symbol.starts_with("_ZNSi6ignoreEl") => Item::Ignored,
            None => return None,
        })
    }
}

impl Library<'_, '_> {
    pub(super) fn input_streams(&mut self, symbol: &str) -> Modelled {
        let Some(item) = Item::read_by(symbol) else { return Ok(None) };
        let base = self.stream_base()?;
        if self.stream_state(base)? == 0
            && !matches!(item, Item::Line | Item::Ignored)
            && self.stream_format(base)?.contains(Format::SKIP_SPACE)
        {
            self.read_while(base, |_, it| is_space(&it))?;
        }
        if self.stream_state(base)? != 0 || !self.read_item(base, item)? {
            self.add_to_state(base, HAS_FAILED)?;
        }
        self.arg(0).map(Some)
    }

    /// Stores the item where the second argument points, and says whether there was one.
    fn read_item(&mut self, base: Pointer, item: Item) -> Eval<bool> {
        match item {
            Item::Integer { bytes, is_signed } => self.read_integer_item(base, bytes, is_signed),
            Item::Float(kind) => {
                let text = self.read_while(base, continues_float)?;
                let read = read_float(&text, kind).filter(|it| it.1 == text.len());
                let (ty, is_read) = (Type::of(TypeKind::Float(kind)), read.is_some());
                let value = match read {
                    Some((_, _, true)) => return unsupported("a float that is out of range"),
                    Some((bits, ..)) => (ty, Val::Bits(bits)),
                    None => integer(u64::from(kind.width()) / 8, 0),
                };
                self.put(self.pointer(1)?, value).map(|()| is_read)
            }
            Item::Word => {
                let width = self.get_number(base.plus(WIDTH), 8)? as usize;
                let fits = |length| width == 0 || length < width;
                let word = self.read_while(base, |text, it| fits(text.len()) && !is_space(&it))?;
                self.put_number(base.plus(WIDTH), 8, 0)?;
                self.assign(self.pointer(1)?, &word, 0).map(|()| !word.is_empty())
            }
            Item::Line => {
                let end = if self.args.len() > 2 { self.unsigned(2)? as u8 } else { b'\n' };
                let (line, has_end) = self.read_through(base, Some(end), usize::MAX)?;
                self.assign(self.pointer(1)?, &line, 0).map(|()| has_end || !line.is_empty())
            }
            Item::Ignored => {
                let end =
                    if self.args.len() > 2 { u8::try_from(self.signed(2)?).ok() } else { None };
                let limit = self.signed(1)?.max(0) as usize;
                let (text, has_end) = self.read_through(base, end, limit)?;
                let count = text.len() as u64 + u64::from(has_end);
                self.put_number(self.pointer(0)?.plus(COUNT), 8, count).map(|()| true)
            }
        }
    }

    fn read_integer_item(&mut self, base: Pointer, bytes: u64, is_signed: bool) -> Eval<bool> {
        let radix = match self.stream_format(base)? {
            format if format.contains(Format::HEXADECIMAL) => 16,
            format if format.contains(Format::OCTAL) => 8,
            _ => 10,
        };
        let text = self.read_while(base, |text, next| match next {
            b'+' | b'-' => text.is_empty(),
            b'x' | b'X' => radix == 16 && text == b"0",
            _ => char::from(next).is_digit(radix),
        })?;
        let read = read_integer(&text, radix).map(|it| it.0);
        let limit = 1i128 << (8 * bytes - u64::from(is_signed));
        let value = match read.unwrap_or(0) {
            number if is_signed => number.clamp(-limit, limit - 1),
            number if number.abs() >= limit => limit - 1,
            number => number,
        };
        self.put_number(self.pointer(1)?, bytes, value as u64).map(|()| read == Some(value))
    }

    /// Takes up to `limit` characters, and says whether the last was `end`, which is left out.
    fn read_through(
        &mut self,
        base: Pointer,
        end: Option<u8>,
        limit: usize,
    ) -> Eval<(Vec<u8>, bool)> {
        let text = self.read_while(base, |text, it| text.len() < limit && Some(it) != end)?;
        let has_end = text.len() < limit && self.stream_state(base)? == 0;
        if has_end {
            let buffer = self.get_pointer(base.plus(BUFFER))?;
            self.next_character(buffer, BufferMethod::Uflow)?;
        }
        Ok((text, has_end))
    }

    /// Takes characters for as long as each is `wanted` after those before it.
    fn read_while(&mut self, base: Pointer, wanted: impl Fn(&[u8], u8) -> bool) -> Eval<Vec<u8>> {
        let (buffer, mut text) = (self.get_pointer(base.plus(BUFFER))?, Vec::new());
        loop {
            match self.next_character(buffer, BufferMethod::Underflow)? {
                Some(next) if wanted(&text, next) => text.push(next),
                Some(_) => return Ok(text),
                None => return self.add_to_state(base, IS_AT_END).map(|()| text),
            }
            self.next_character(buffer, BufferMethod::Uflow)?;
        }
    }

    /// `Underflow` looks at the next character, and `Uflow` takes it.
    fn next_character(&mut self, buffer: Pointer, method: BufferMethod) -> Eval<Option<u8>> {
        let (next, end) =
            (self.get_pointer(buffer.plus(NEXT))?, self.get_pointer(buffer.plus(END))?);
        if next.address >= end.address {
            let letter = self.call_buffer(buffer, method, Vec::new())?;
            return Ok(u8::try_from(self.run.count(&letter)?).ok());
        } else if let BufferMethod::Uflow = method {
            self.put_pointer(buffer.plus(NEXT), next.plus(1))?;
        }
        Ok(self.bytes(next, 1)?.pop())
    }
}

fn continues_float(text: &[u8], next: u8) -> bool {
    let has_any = |letters: &[u8]| text.iter().any(|it| letters.contains(it));
    match next {
        b'+' | b'-' => matches!(text.last(), None | Some(b'e' | b'E')),
        b'.' => !has_any(b".eE"),
        b'e' | b'E' => has_any(b"0123456789") && !has_any(b"eE"),
        _ => next.is_ascii_digit(),
    }
}
