//! Writing text and numbers to a C++ stream.

use super::streams::{BUFFER, BufferMethod, FILL, Format, PRECISION, WIDTH};
use crate::check::interpret::operations::ieee::format_of;
use crate::check::interpret::runtime::libc::printf::Field;
use crate::check::interpret::runtime::{Library, Modelled};
use crate::check::interpret::{Eval, Pointer, Val, unsupported};

/// The types that can be written as numbers, as they are mangled.
const NUMBERS: [&str; 13] = ["b", "s", "t", "i", "j", "l", "m", "x", "y", "f", "d", "e", "PKv"];

impl Library<'_, '_> {
    pub(super) fn output_streams(&mut self, symbol: &str) -> Modelled {
        let inserted =
            symbol.strip_prefix("_ZNSo9_M_insertI").and_then(|it| it.strip_suffix("EERSoT_"));
        let number = inserted.or(symbol.strip_prefix("_ZNSolsE")).filter(|it| NUMBERS.contains(it));
        let is_text = symbol.starts_with("_ZSt16__ostream_insertIcS");
        let is_raw = matches!(symbol, "_ZNSo5flushEv" | "_ZNSo3putEc" | "_ZNSo5writeEPKcl");
        if number.is_none() && !is_text && !is_raw {
            return Ok(None);
        }
        let base = self.stream_base()?;
        if self.stream_state(base)? != 0 {
            return self.arg(0).map(Some);
        }
        let buffer = self.get_pointer(base.plus(BUFFER))?;
        let text = match (symbol, number) {
            ("_ZNSo5flushEv", _) => {
                self.call_buffer(buffer, BufferMethod::Sync, Vec::new())?;
                return self.arg(0).map(Some);
            }
            ("_ZNSo3putEc", _) => vec![self.unsigned(1)? as u8],
            (_, Some(ty)) => self.spelled_number(base, ty)?,
            (_, None) => self.counted(1, 2)?,
        };
        let text = if is_raw { text } else { self.padded(base, text, number.is_some())? };
        self.write_to_buffer(buffer, &text)?;
        self.arg(0).map(Some)
    }

    /// Fills `text` up to the stream's width, which holds for only one value.
    fn padded(&mut self, base: Pointer, text: Vec<u8>, is_number: bool) -> Eval<Vec<u8>> {
        let (format, width) = (self.stream_format(base)?, self.get_number(base.plus(WIDTH), 8)?);
        let missing = ((width as i64).max(0) as u64).saturating_sub(text.len() as u64);
        self.run.burn(missing)?;
        self.put_number(base.plus(WIDTH), 8, 0)?;
        let filler = vec![self.get_number(base.plus(FILL), 1)? as u8; missing as usize];
        let is_internal = is_number && format.contains(Format::INTERNAL);
        let place = match text[..] {
            _ if format.contains(Format::LEFT) => text.len(),
            [b'-' | b'+', ..] if is_internal => 1,
            [b'0', b'x' | b'X', ..] if is_internal => 2,
            _ => 0,
        };
        Ok([&text[..place], &filler, &text[place..]].concat())
    }

    /// `ty` is the type of the number, as it is mangled.
    fn spelled_number(&mut self, base: Pointer, ty: &str) -> Eval<Vec<u8>> {
        let (format, value) = (self.stream_format(base)?, self.arg(1)?);
        if let Val::Pointer(Pointer { address, .. }) = value {
            return Ok(if address == 0 { "0".into() } else { format!("{address:#x}").into() });
        }
        let value = self.run.definite(&value, "the output of")?;
        if ty == "b" && format.contains(Format::BOOL_ALPHA) {
            return Ok((!value.is_zero()).to_string().into_bytes());
        }
        let is_float = "fde".contains(ty);
        let letter =
            match (is_float, format.contains(Format::FIXED), format.contains(Format::SCIENTIFIC)) {
                (true, true, true) => return unsupported("std::hexfloat"),
                (true, true, false) => b'f',
                (true, false, true) => b'e',
                (true, false, false) => b'g',
                _ if format.contains(Format::HEXADECIMAL) => b'x',
                _ if format.contains(Format::OCTAL) => b'o',
                _ if "silx".contains(ty) => b'd',
                _ => b'u',
            };
        let is_upper = format.contains(Format::UPPER_CASE) && b"egx".contains(&letter);
        let explicit = if is_float { Format::SHOW_POINT } else { Format::SHOW_BASE };
        let flags = [(explicit, b'#'), (Format::SHOW_PLUS, b'+')].into_iter();
        let field = Field {
            flags: flags.filter(|it| format.contains(it.0)).map(|it| it.1).collect(),
            letter: if is_upper { letter.to_ascii_uppercase() } else { letter },
            ..Field::default()
        };
        if !is_float {
            return Ok(field.integer(&value));
        }
        let precision = self.get_number(base.plus(PRECISION), 8)?;
        let precision = u16::try_from(precision).ok().map(usize::from);
        Field { precision, ..field }.float(format_of(self.types[1])?, &value)
    }
}
