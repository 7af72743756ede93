//! The `printf` family.

use super::streams::Stream;
use super::strings::WIDE;
use super::{decimal, wide};
use crate::check::interpret::operations::ieee::format_of;
use crate::check::interpret::runtime::{Library, Modelled, as_pointer};
use crate::check::interpret::{Eval, OrUnsupported, Pointer, Val, undefined, unsupported};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{FloatKind, Int, Type, TypeKind};

/// Far wider than any real field.
const MAX_FIELD: usize = 1 << 16;
const BAD_FORMAT: &str = "this printf format";

/// Where the values for a format come from.
#[derive(Clone, Copy)]
pub enum Values {
    /// The arguments of the call, from this index on.
    Arguments(usize),
    /// The rest of a `va_list`.
    List(Pointer),
}

/// One `%…` of a format.
#[derive(Default)]
pub struct Field {
    pub flags: Vec<u8>,
    pub width: usize,
    pub precision: Option<usize>,
    /// Such as `l` or `hh`.
    pub size: Vec<u8>,
    pub letter: u8,
}

/// Takes the bytes at the start of `text` that are in `set`.
pub fn take<'t>(text: &mut &'t [u8], set: &[u8]) -> &'t [u8] {
    let length = text.iter().take_while(|it| set.contains(it)).count();
    text.split_off(..length).unwrap_or_default()
}

/// Takes the `2$` by which a field names its argument, and gives the index of that.
fn take_position(text: &mut &[u8]) -> Option<usize> {
    let mut rest = *text;
    let number: u16 = str::from_utf8(take(&mut rest, b"0123456789")).ok()?.parse().ok()?;
    let index = number.checked_sub(1)?;
    *text = rest.strip_prefix(b"$")?;
    Some(index.into())
}

impl Field {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// The bytes of the integer that it stands for. `word` is the size of a pointer.
    pub fn integer_size(&self, word: u64) -> u64 {
        match &self.size[..] {
            b"hh" => 1,
            b"h" => 2,
            b"" => 4,
            b"l" | b"z" | b"t" => word,
            _ => 8,
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.has(b'+') => "+",
            false if self.has(b' ') => " ",
            false => "",
        }
    }

    /// Zeros go between the `prefix` and the `body`, if the field `may_have_zeros`.
    fn pad(&self, prefix: &str, body: &[u8], may_have_zeros: bool) -> Vec<u8> {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (prefix, spaces) = (prefix.as_bytes(), vec![b' '; missing]);
        if self.has(b'-') {
            [prefix, body, &spaces].concat()
        } else if self.has(b'0') && may_have_zeros {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&spaces, prefix, body].concat()
        }
    }

    pub fn integer(&self, value: &Int) -> Vec<u8> {
        let is_signed = matches!(self.letter, b'd' | b'i');
        let is_negative = is_signed && value.is_negative();
        let size = if is_negative { -value } else { value.clone() }.to_u128().unwrap_or_default();
        let mut digits = match self.letter {
            _ if size == 0 && self.precision == Some(0) => String::new(),
            b'x' => format!("{size:x}"),
            b'X' => format!("{size:X}"),
            b'o' => format!("{size:o}"),
            b'b' => format!("{size:b}"),
            _ => size.to_string(),
        };
        digits.insert_str(0, &"0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len())));
        let prefix = match self.letter {
            _ if is_signed => self.sign(is_negative).to_owned(),
            b'o' if self.has(b'#') && !digits.starts_with('0') => "0".to_owned(),
            b'x' | b'X' | b'b' if self.has(b'#') && size != 0 => {
                format!("0{}", self.letter as char)
            }
            _ => String::new(),
        };
        self.pad(&prefix, digits.as_bytes(), self.precision.is_none())
    }

    pub fn float(&self, kind: FloatKind, bits: &Int) -> Eval<Vec<u8>> {
        let letter = self.letter.to_ascii_lowercase();
        let digits = decimal::spell((kind, bits), letter, self.precision, self.has(b'#'));
        let digits = digits.or_unsupported(BAD_FORMAT)?;
        let is_finite = digits.starts_with(|it: char| it.is_ascii_digit());
        let base = if letter == b'a' && is_finite { "0x" } else { "" };
        let prefix = format!("{}{base}", self.sign(bits.is_negative()));
        let text = self.pad(&prefix, digits.as_bytes(), is_finite);
        Ok(if letter == self.letter { text } else { text.to_ascii_uppercase() })
    }
}

impl Library<'_, '_> {
    pub(super) fn formatting(&mut self, name: &str, shape: &str) -> Modelled {
        // The forms of `_FORTIFY_SOURCE` have a flag, and the size of their buffer, before the format.
        let checked = name.strip_prefix("__").and_then(|it| it.strip_suffix("_chk"));
        let name = checked.unwrap_or(name);
        let (name, has_list) = name.strip_prefix('v').map_or((name, false), |it| (it, true));
        let (start, added) = match name {
            "printf" => ("i", 1),
            "fprintf" => ("ip", 1),
            "asprintf" if self.is_closed() => ("ip", 1),
            "dprintf" if self.is_closed() => ("ii", 1),
            "sprintf" => ("ip", 2),
            "snprintf" => ("ipi", 2),
            _ => return Ok(None),
        };
        let at = start.len() - 1 + if checked.is_some() { added } else { 0 };
        if !shape.starts_with(start) || shape.as_bytes().get(at + 1) != Some(&b'p') {
            return Ok(None);
        }
        let is_fixed = self.inst.args().get(at).is_some_and(|it| it.constant().is_some());
        if !self.is_closed() && (has_list || checked.is_some() || !is_fixed && name != "printf") {
            return Ok(None);
        }
        let values = if has_list {
            Values::List(self.rest_of_list(at + 1)?)
        } else {
            Values::Arguments(at + 1)
        };
        let format = self.string(at)?;
        let text = self.format(&format, values)?;
        match name {
            "printf" => self.emit(Stream::Output, &text)?,
            "fprintf" => self.emit_to(0, &text)?,
            "dprintf" => self.emit_to_descriptor(&text)?,
            "asprintf" => {
                let block = self.new_string(&text)?;
                self.put_pointer(self.pointer(0)?, block)?;
            }
            _ => {
                let room = if name == "snprintf" { self.unsigned(1)? } else { u64::MAX };
                if let Some(room) = room.checked_sub(1) {
                    let kept = &text[..room.min(text.len() as u64) as usize];
                    self.refuse_overlap(at + 1, kept.len() as u64)?;
                    self.put_bytes(self.pointer(0)?, &[kept, b"\0"].concat())?;
                }
            }
        }
        Ok(Some(self.number(text.len() as i128)))
    }

    /// The strings among the arguments from `first` on may not lie where `length` bytes are printed.
    fn refuse_overlap(&mut self, first: usize, length: u64) -> Eval<()> {
        let buffer = self.pointer(0)?;
        let is_in_buffer = |it: &Val| matches!(it, Val::Pointer(it) if it.address.abs_diff(buffer.address) <= length);
        if !self.is_closed() && self.args.iter().skip(first).any(is_in_buffer) {
            return self.run.breach("a string that may overlap the buffer that it is printed to");
        }
        Ok(())
    }

    pub fn format(&mut self, mut rest: &[u8], mut values: Values) -> Eval<Vec<u8>> {
        let (mut text, start) = (Vec::new(), values);
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' {
                text.push(byte);
                continue;
            }
            match (take_position(&mut rest), start) {
                (Some(index), Values::Arguments(first)) => {
                    values = Values::Arguments(first + index)
                }
                (Some(_), Values::List(_)) => return unsupported(BAD_FORMAT),
                (None, _) => {}
            }
            let field = self.field(&mut rest, &mut values)?;
            self.run
                .burn((field.width + field.precision.unwrap_or(0).min(MAX_FIELD)) as u64 / 4)?;
            let converted = self.convert(&field, &mut values, text.len())?;
            text.extend(converted);
        }
        Ok(text)
    }

    fn field(&mut self, rest: &mut &[u8], values: &mut Values) -> Eval<Field> {
        let mut flags = take(rest, b"-+ #0'").to_vec();
        let width = self.field_number(rest, values)?;
        flags.extend(if width < 0 { Some(b'-') } else { None });
        let precision = match take(rest, b".") {
            [] => None,
            _ => usize::try_from(self.field_number(rest, values)?).ok(),
        };
        let (size, width) = (take(rest, b"hlzjtLq").to_vec(), width.unsigned_abs() as usize);
        let letter = *rest.split_off_first().or_unsupported(BAD_FORMAT)?;
        if width > MAX_FIELD || letter != b's' && precision > Some(MAX_FIELD) {
            return unsupported(BAD_FORMAT);
        }
        Ok(Field { flags, width, precision, size, letter })
    }

    fn field_number(&mut self, rest: &mut &[u8], values: &mut Values) -> Eval<i64> {
        if take(rest, b"*").is_empty() {
            let digits = take(rest, b"0123456789").iter().map(|it| i64::from(it - b'0'));
            return Ok(digits.fold(0, |all, it| (10 * all + it).min(i32::MAX.into())));
        }
        Ok(self.next_bits(values, Type::I32)?.1.resize(32, Signed).to_i64().unwrap_or_default())
    }

    /// The next value, which a `va_list` is read for as a `wanted`.
    fn next_value(&mut self, values: &mut Values, wanted: Type) -> Eval<(Type, Val)> {
        let index = match values {
            Values::List(next) => return Ok((wanted, self.take_variadic(next, wanted)?)),
            Values::Arguments(index) => std::mem::replace(index, *index + 1),
        };
        let Some(&ty) = self.types.get(index) else {
            return undefined("printf has too few arguments");
        };
        if ty.is_vector() || ty.float_kind().is_some() != wanted.float_kind().is_some() {
            return unsupported("a printf argument of another type than its format says");
        }
        Ok((ty, self.arg(index)?))
    }

    fn next_bits(&mut self, values: &mut Values, wanted: Type) -> Eval<(Type, Int)> {
        let (ty, value) = self.next_value(values, wanted)?;
        if matches!(value, Val::Nan { .. }) {
            return unsupported("printf of a NaN");
        }
        let value = self.run.address(&value, ty);
        let value = self.run.settle(&value, false).unwrap_or(Val::Poison);
        Ok((ty, self.run.definite(&value, "printf of")?))
    }

    /// `written` is how many bytes come before it.
    fn convert(&mut self, field: &Field, values: &mut Values, written: usize) -> Eval<Vec<u8>> {
        let size = field.integer_size(u64::from(self.run.width(Type::PTR)) / 8);
        Ok(match field.letter {
            b'%' => vec![b'%'],
            b'd' | b'i' | b'u' | b'x' | b'X' | b'o' | b'b' => {
                let value = self.next_bits(values, Type::int(8 * size.max(4) as u32))?.1;
                field.integer(&value.resize(8 * size as u32, Unsigned))
            }
            b'c' => {
                let letter = self.next_bits(values, Type::I32)?.1.resize(32, Unsigned);
                let letter = letter.to_u64().unwrap_or_default() as u32;
                let text = if field.size.is_empty() {
                    vec![letter as u8]
                } else {
                    wide::to_bytes(&[letter])?
                };
                field.pad("", &text, false)
            }
            b's' => {
                let start = as_pointer(&self.next_value(values, Type::PTR)?.1)?;
                let limit = field.precision.map_or(u64::MAX, |it| it as u64);
                let text = match field.size[..] {
                    [] => self.string_within(start, limit)?,
                    _ => wide::to_bytes(&self.letters(start, WIDE, limit)?)?,
                };
                field.pad("", &text, false)
            }
            b'p' => match self.next_bits(values, Type::PTR)?.1.to_u64().unwrap_or_default() {
                0 => field.pad("", b"(nil)", false),
                address => field.pad("0x", format!("{address:x}").as_bytes(), false),
            },
            b'n' => {
                let place = as_pointer(&self.next_value(values, Type::PTR)?.1)?;
                self.put_number(place, size, written as u64).map(|()| Vec::new())?
            }
            letter if b"fega".contains(&letter.to_ascii_lowercase()) => {
                let is_x86 =
                    self.run.module.triple.as_deref().is_some_and(|it| it.starts_with("x86"));
                let wanted = match &field.size[..] {
                    b"L" if is_x86 => FloatKind::X86Fp80,
                    b"L" => FloatKind::Fp128,
                    _ => FloatKind::Double,
                };
                let (ty, bits) = self.next_bits(values, Type::of(TypeKind::Float(wanted)))?;
                field.float(format_of(ty)?, &bits)?
            }
            _ => return unsupported(BAD_FORMAT),
        })
    }
}
