//! `printf`, for integers, strings and plain decimals.

use super::Call;
use crate::check::interpret::{Eval, Interpreter, Val, undefined, unsupported};
use crate::ir::Int;
use crate::ir::Signedness::{Signed, Unsigned};

/// Far wider than any real field.
const MAX_FIELD: usize = 4096;

/// One `%…` of a format, without its conversion letter.
struct Field<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// Such as `l` or `hh`.
    size: &'a str,
}

impl<'a> Field<'a> {
    fn parse(spec: &'a str) -> Option<Field<'a>> {
        let (flags, rest) = spec.split_at(spec.find(|c| !"-0+".contains(c)).unwrap_or(spec.len()));
        let (numbers, size) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let number = |text: &str| {
            if text.is_empty() { Some(0) } else { text.parse().ok().filter(|&it| it <= MAX_FIELD) }
        };
        let (width, precision) = match numbers.split_once('.') {
            Some((width, precision)) => (number(width)?, Some(number(precision)?)),
            None => (number(numbers)?, None),
        };
        Some(Field { flags, width, precision, size })
    }

    fn pad(&self, mut text: Vec<u8>) -> Vec<u8> {
        let missing = self.width.saturating_sub(text.len());
        let (at, filler) = match self.flags {
            flags if flags.contains('-') => (text.len(), b' '),
            flags if flags.contains('0') => {
                (usize::from(text.starts_with(b"-") || text.starts_with(b"+")), b'0')
            }
            _ => (0, b' '),
        };
        text.splice(at..at, std::iter::repeat_n(filler, missing));
        text
    }
}

impl Interpreter<'_> {
    /// Gives the number of bytes printed.
    pub fn printf(&mut self, call: &Call) -> Eval<usize> {
        let format = self.c_string(call.inst, &call.args[0].value, u64::MAX)?;
        let (mut rest, mut args, start) =
            (&format[..], call.args[1..].iter(), self.notes.output.len());
        while let Some((&byte, tail)) = rest.split_first() {
            rest = tail;
            if byte != b'%'
                || rest
                    .split_off(..usize::from(rest.starts_with(b"%")))
                    .is_some_and(|it| !it.is_empty())
            {
                self.notes.output.push(byte);
                continue;
            }
            let end = rest.iter().position(|it| it.is_ascii_alphabetic() && !b"hlzjt".contains(it));
            let field = end.and_then(|end| {
                Some((
                    Field::parse(str::from_utf8(&rest[..end]).ok()?)?,
                    rest[end],
                    &rest[end + 1..],
                ))
            });
            let Some((field, letter, tail)) = field else {
                return unsupported("this printf format");
            };
            let Some(arg) = args.next() else { return undefined("printf has too few arguments") };
            rest = tail;

            let text = if letter == b's' {
                self.c_string(
                    call.inst,
                    &arg.value,
                    field.precision.map_or(u64::MAX, |it| it as u64),
                )?
            } else {
                let value = self.settle(&arg.value, false).unwrap_or(Val::Poison);
                let value = self.definite(&value, "printf of")?;
                convert(&field, letter, &value, arg.ty.float_kind().is_some())?
            };
            self.burn(field.width as u64)?;
            self.notes.output.extend(field.pad(text));
        }
        Ok(self.notes.output.len() - start)
    }
}

fn convert(field: &Field, letter: u8, value: &Int, is_float: bool) -> Eval<Vec<u8>> {
    let width = match field.size {
        "hh" => 8,
        "h" => 16,
        "" => 32,
        _ => value.width(),
    };
    let (narrow, plus) = (value.resize(width, Unsigned), field.flags.contains('+'));
    let unsigned = narrow.to_u128().unwrap_or_default();
    let double = value.to_u64().map(f64::from_bits).filter(|it| is_float && it.is_finite());
    Ok(match (letter, field.precision, double) {
        (b'f', precision, Some(number)) if !plus => format!("{number:.*}", precision.unwrap_or(6)),
        _ if is_float => return unsupported("this printf format"),
        (b'c', ..) => return Ok(vec![unsigned as u8]),
        (b'd' | b'i', None, _) if plus => format!("{:+}", narrow.to_big(Signed)),
        (b'd' | b'i', None, _) => narrow.to_big(Signed).to_string(),
        (b'u', None, _) => unsigned.to_string(),
        (b'x', None, _) => format!("{unsigned:x}"),
        (b'X', None, _) => format!("{unsigned:X}"),
        (b'o', None, _) => format!("{unsigned:o}"),
        _ => return unsupported("this printf format"),
    }
    .into_bytes())
}
