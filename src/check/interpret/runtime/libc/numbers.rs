//! Numbers from text, and the integer arithmetic of `<stdlib.h>`.

use rustc_apfloat::{Float, ieee};

use super::characters::is_space;
use super::printf::{Field, take};
use super::strings::WIDE;
use super::{EINVAL, ERANGE};
use crate::check::interpret::operations::Operation;
use crate::check::interpret::operations::ieee::{class, class_of, convert};
use crate::check::interpret::runtime::{Library, Modelled};
use crate::check::interpret::{Eval, OrUnsupported, Val, unsupported};
use crate::ir::{BinaryOp, Flags, FloatKind, Int, Intrinsic, Type, TypeKind};

const DIGITS: &[u8] = b"0123456789";
const HEX_DIGITS: &[u8] = b"0123456789abcdefABCDEF";

fn skip_spaces(text: &mut &[u8]) {
    _ = text.split_off(..text.iter().take_while(|it| is_space(it)).count());
}

/// Takes `word`, in either case, if `text` starts with it.
fn take_word(text: &mut &[u8], word: &str) -> bool {
    let is_there =
        text.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()));
    is_there && text.split_off(..word.len()).is_some()
}

/// Takes the spaces and the sign in front of a number, and says whether that is a minus.
fn take_sign(text: &mut &[u8]) -> bool {
    skip_spaces(text);
    !take_word(text, "+") && take_word(text, "-")
}

/// The integer at the start of `whole`, and how many bytes it takes. A huge one stays huge.
pub fn read_integer(whole: &[u8], base: u32) -> Option<(i128, usize)> {
    let mut text = whole;
    let is_negative = take_sign(&mut text);
    let has_prefix = matches!(base, 0 | 16)
        && text.get(2).is_some_and(u8::is_ascii_hexdigit)
        && take_word(&mut text, "0x");
    let base = match base {
        _ if has_prefix => 16,
        0 if text.starts_with(b"0") => 8,
        0 => 10,
        base => base,
    };
    let digits = Vec::from_iter(text.iter().map_while(|&it| char::from(it).to_digit(base)));
    let add = |all: i128, &digit: &u32| (all * i128::from(base) + i128::from(digit)).min(1 << 100);
    let size = digits.iter().fold(0, add);
    digits.first()?;
    Some((if is_negative { -size } else { size }, whole.len() - text.len() + digits.len()))
}

/// The float at the start of `whole`, how many bytes it takes, and whether it is out of range.
pub fn read_float(whole: &[u8], kind: FloatKind) -> Option<(Int, usize, bool)> {
    let mut text = whole;
    let sign = if take_sign(&mut text) { "-" } else { "" };
    let (spelling, is_plain) = if take_word(&mut text, "infinity") || take_word(&mut text, "inf") {
        (format!("{sign}inf"), false)
    } else if take_word(&mut text, "nan") {
        (format!("{sign}nan"), false)
    } else {
        let is_hex = text.get(2).is_some_and(|&it| it.is_ascii_hexdigit() || it == b'.')
            && take_word(&mut text, "0x");
        let (digits, prefix, mark) =
            if is_hex { (HEX_DIGITS, "0x", "p") } else { (DIGITS, "", "e") };
        let before = take(&mut text, digits);
        let after = if take_word(&mut text, ".") { take(&mut text, digits) } else { &[] };
        before.iter().chain(after).next()?;
        let mut rest = text;
        let has_mark = take_word(&mut rest, mark) && !rest.first().is_some_and(is_space);
        let mut power = 0;
        if has_mark && let Some((read, length)) = read_integer(rest, 10) {
            (power, text) = (read.clamp(-20_000, 20_000), &rest[length..]);
        }
        let is_zero = before.iter().chain(after).all(|&it| it == b'0');
        let [before, after] = [before, after].map(String::from_utf8_lossy);
        (format!("{sign}{prefix}0{before}.{after}0{mark}{power}"), !is_zero)
    };
    let bits = match kind {
        FloatKind::Float => Int::new(32, spelling.parse::<ieee::Single>().ok()?.to_bits()),
        FloatKind::Double => Int::new(64, spelling.parse::<ieee::Double>().ok()?.to_bits()),
        _ => {
            let wide = Int::new(128, spelling.parse::<ieee::Quad>().ok()?.to_bits());
            convert(FloatKind::Fp128, kind, &wide)
        }
    };
    let extremes = class::INFINITE | class::ZERO | class::DENORMAL;
    let is_out_of_range = is_plain && class_of(kind, &bits) & extremes != 0;
    Some((bits, whole.len() - text.len(), is_out_of_range))
}

impl Library<'_, '_> {
    pub(super) fn numbers(&mut self, name: &str, shape: &str) -> Modelled {
        let (ty, unit) = (self.result, if name.starts_with("wcs") { WIDE } else { 1 });
        Ok(Some(match (name, shape) {
            ("abs" | "labs" | "llabs" | "imaxabs", "ii") if self.types[0] == ty => {
                let args = [self.arg(0)?, Val::bool(true)];
                return self.run.integer_intrinsic(Intrinsic::Abs, ty, ty, &args);
            }
            ("ffs" | "ffsl" | "ffsll", "ii") => match self.unsigned(0)? {
                0 => self.number(0),
                bits => self.number((bits.trailing_zeros() + 1).into()),
            },
            _ if !self.is_closed() => return Ok(None),
            ("atoi" | "atol" | "atoll", "ip") => {
                let read = read_integer(&self.string(0)?, 10);
                self.number(read.map_or(0, |it| it.0.clamp(i64::MIN.into(), i64::MAX.into())))
            }
            ("strtol" | "strtoll" | "strtoimax" | "wcstol" | "wcstoll", "ippi") => {
                self.text_to_integer(true, unit)?
            }
            ("strtoul" | "strtoull" | "strtoumax" | "wcstoul" | "wcstoull", "ippi") => {
                self.text_to_integer(false, unit)?
            }
            ("atof", "fp") | ("strtod" | "strtof" | "strtold" | "wcstod" | "wcstof", "fpp") => {
                let kind = ty.float_kind().or_unsupported("this conversion")?;
                let nothing = (Int::zero(kind.width()), 0, false);
                let (bits, length, is_out_of_range) =
                    read_float(&self.numeral(unit)?, kind).unwrap_or(nothing);
                self.end_number(length as u64 * unit, is_out_of_range).map(|()| Val::Bits(bits))?
            }
            ("sscanf", _) if shape.starts_with("ipp") => {
                let count = self.scan_text()?;
                self.number(count)
            }
            ("div" | "ldiv" | "lldiv" | "imaxdiv", "iii" | "?ii") => {
                let (operands, part) = ([self.arg(0)?, self.arg(1)?], self.types[0]);
                let mut apply =
                    |op| self.run.operate(Operation::binary(op, Flags::empty(), part), &operands);
                let parts = [apply(BinaryOp::SDiv)?, apply(BinaryOp::SRem)?];
                self.in_registers(parts, part)?
            }
            ("htonl" | "htons" | "ntohl" | "ntohs", "ii")
                if self.run.module.layout.is_big_endian() == Some(false) =>
            {
                let spare_bits = 64 - self.run.width(ty).min(64);
                let swapped = self.unsigned(0)?.swap_bytes() >> spare_bits;
                self.number(swapped.into())
            }
            _ => return Ok(None),
        }))
    }

    /// The first argument as bytes, if each of its characters has `unit` of them.
    fn numeral(&mut self, unit: u64) -> Eval<Vec<u8>> {
        let letters = self.letters(self.pointer(0)?, unit, u64::MAX)?;
        Ok(letters.into_iter().map(|it| it.min(0xff) as u8).collect())
    }

    fn text_to_integer(&mut self, is_signed: bool, unit: u64) -> Eval<Val> {
        let base = self.signed(2)?;
        if !matches!(base, 0 | 2..=36) {
            return self.set_errno(EINVAL).map(|()| self.number(0));
        }
        let (read, length) = read_integer(&self.numeral(unit)?, base as u32).unwrap_or_default();
        let limit = 1i128 << (self.run.width(self.result).min(64) - u32::from(is_signed));
        let value = match is_signed {
            true => read.clamp(-limit, limit - 1),
            false if read.abs() >= limit => limit - 1,
            false => read,
        };
        self.end_number(length as u64 * unit, value != read).map(|()| self.number(value))
    }

    /// Tells the caller where the number ends, and whether it fits.
    fn end_number(&mut self, length: u64, is_out_of_range: bool) -> Eval<()> {
        if self.args.len() > 1 && self.pointer(1)?.address != 0 {
            self.put_pointer(self.pointer(1)?, self.pointer(0)?.plus(length))?;
        }
        if is_out_of_range { self.set_errno(ERANGE) } else { Ok(()) }
    }

    /// `sscanf`, which gives the number of values stored.
    fn scan_text(&mut self) -> Eval<i128> {
        let (input, format) = (self.string(0)?, self.string(1)?);
        let (mut text, mut format, mut stored, mut next) = (&input[..], &format[..], 0, 2);
        while let Some(&byte) = format.split_off_first() {
            if is_space(&byte) {
                skip_spaces(&mut text);
                continue;
            } else if byte != b'%' || take_word(&mut format, "%") {
                if byte == b'%' {
                    skip_spaces(&mut text);
                }
                match text.split_off_first() {
                    Some(&next) if next == byte => continue,
                    None if stored == 0 => return Ok(-1),
                    _ => break,
                }
            }
            let is_dropped = take_word(&mut format, "*");
            let width = read_integer(take(&mut format, DIGITS), 10).map(|it| it.0 as usize);
            let field = Field { size: take(&mut format, b"hlzjt").to_vec(), ..Field::default() };
            let letter = format.split_off_first().copied().unwrap_or_default();
            if !b"cn[".contains(&letter) {
                skip_spaces(&mut text);
            }
            if text.is_empty() && letter != b'n' {
                return Ok(if stored == 0 { -1 } else { stored });
            }
            let width = width.unwrap_or(if letter == b'c' { 1 } else { usize::MAX });
            let (part, size) = (&text[..width.min(text.len())], field.integer_size(8));
            let integer = |(value, length): (i128, usize)| {
                (super::super::integer(size, value as u64), length)
            };
            let read = match letter {
                b'd' | b'u' => read_integer(part, 10).map(integer),
                b'i' => read_integer(part, 0).map(integer),
                b'x' | b'X' => read_integer(part, 16).map(integer),
                b'o' => read_integer(part, 8).map(integer),
                b'n' => Some(integer(((input.len() - text.len()) as i128, 0))),
                b'f' | b'e' | b'g' => {
                    let kind =
                        if field.size.is_empty() { FloatKind::Float } else { FloatKind::Double };
                    let ty = Type::of(TypeKind::Float(kind));
                    read_float(part, kind).map(|(bits, length, _)| ((ty, Val::Bits(bits)), length))
                }
                b's' | b'c' | b'[' => {
                    let length = match letter {
                        b'c' => part.len(),
                        b's' => part.iter().take_while(|it| !is_space(it)).count(),
                        _ => {
                            let set = take_set(&mut format).or_unsupported("this scanf format")?;
                            take(&mut { part }, &set).len()
                        }
                    };
                    if length == 0 {
                        break;
                    }
                    let end: &[u8] = if letter == b'c' { b"" } else { b"\0" };
                    if !is_dropped {
                        self.put_bytes(self.pointer(next)?, &[&part[..length], end].concat())?;
                    }
                    Some(((Type::VOID, Val::void()), length))
                }
                _ => return unsupported("this scanf format"),
            };
            let Some((value, length)) = read else { break };
            text = &text[length..];
            if !is_dropped {
                if value.0 != Type::VOID {
                    self.put(self.pointer(next)?, value)?;
                }
                (next, stored) = (next + 1, stored + i128::from(letter != b'n'));
            }
        }
        Ok(stored)
    }

    /// A struct of two members of type `part`, in the form in which the call returns it.
    pub(super) fn in_registers(&mut self, members: [Val; 2], part: Type) -> Eval<Val> {
        let (whole, size) = (self.run.layout(self.result)?.size, self.run.layout(part)?.size);
        if whole != 2 * size {
            return unsupported("this way to return a struct");
        }
        let block = self.new_block(whole)?;
        for (member, offset) in members.into_iter().zip([0, size]) {
            self.put(block.plus(offset), (part, member))?;
        }
        self.get(block, self.result)
    }
}

/// Takes the rest of a `%[…]` from `format`, and gives the bytes that it matches.
fn take_set(format: &mut &[u8]) -> Option<Vec<u8>> {
    let is_negated = take_word(format, "^");
    // A bracket that comes first is a member.
    let length = 1 + format.get(1..)?.iter().position(|&it| it == b']')?;
    let (mut listed, mut members) = (&format.split_off(..=length)?[..length], Vec::new());
    while let Some(&first) = listed.split_off_first() {
        let mut last = first;
        if let [b'-', end, rest @ ..] = listed {
            (last, listed) = (*end, rest);
        }
        members.extend(first..=last);
    }
    Some((0..=u8::MAX).filter(|it| members.contains(it) != is_negated).collect())
}
