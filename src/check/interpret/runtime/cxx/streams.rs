//! `std::cout` and `std::cerr`. Inline code sets their fields, so those lie where libstdc++ has them.

use crate::check::interpret::memory::Kind;
use crate::check::interpret::operations::ieee::format_of;
use crate::check::interpret::runtime::libc::printf::Field;
use crate::check::interpret::runtime::libc::streams::Stream;
use crate::check::interpret::runtime::{Fields, Library, Modelled, integer};
use crate::check::interpret::{Eval, Interpreter, Val, unsupported};
use crate::ir::Type;

/// The offsets in a stream of its `basic_ios`, and of the fields of that.
const BASE: u64 = 8;
const PRECISION: u64 = BASE + 8;
const WIDTH: u64 = BASE + 16;
const FLAGS: u64 = BASE + 24;
const FILL: u64 = BASE + 224;
const FACET: u64 = BASE + 240;
/// The offset in the `ctype` facet of a flag, which the table for `widen` follows.
const WIDENING: u64 = 56;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Format: u64 {
        const BOOL_ALPHA = 1;
        const DECIMAL = 1 << 1;
        const FIXED = 1 << 2;
        const HEXADECIMAL = 1 << 3;
        const INTERNAL = 1 << 4;
        const LEFT = 1 << 5;
        const OCTAL = 1 << 6;
        const SCIENTIFIC = 1 << 8;
        const SHOW_BASE = 1 << 9;
        const SHOW_POINT = 1 << 10;
        const SHOW_PLUS = 1 << 11;
        const SKIP_SPACE = 1 << 12;
        const UPPER_CASE = 1 << 14;
    }
}

impl Interpreter<'_> {
    pub fn stream_fields(&mut self) -> Eval<Fields> {
        let table = self.library_object("vtable for std::ostream", (32, true), |_| {
            Ok(vec![(0, integer(8, BASE))])
        })?;
        let facet = self.library_object("std::ctype<char>", (576, true), |_| {
            let letters = (0..256).map(|it| (WIDENING + 1 + it, integer(1, it)));
            Ok(letters.chain([(WIDENING, integer(1, 1))]).collect())
        })?;
        Ok(vec![
            (0, (Type::PTR, Val::Pointer(table.plus(24)))),
            (PRECISION, integer(8, 6)),
            (FLAGS, integer(4, (Format::DECIMAL | Format::SKIP_SPACE).bits())),
            (FILL, integer(1, b' '.into())),
            (FILL + 1, integer(1, 1)),
            (FACET, (Type::PTR, Val::Pointer(facet))),
        ])
    }
}

impl Library<'_, '_> {
    pub(super) fn output_streams(&mut self, symbol: &str) -> Modelled {
        let inserted =
            symbol.strip_prefix("_ZNSo9_M_insertI").and_then(|it| it.strip_suffix("EERSoT_"));
        let text = match (symbol, inserted.or(symbol.strip_prefix("_ZNSolsE"))) {
            ("_ZNSt8ios_base4InitC1Ev" | "_ZNSt8ios_base4InitD1Ev", _) => {
                return Ok(Some(Val::void()));
            }
            ("_ZNSt8ios_base15sync_with_stdioEb", _) => return Ok(Some(self.number(1))),
            ("_ZNSo5flushEv", _) => Vec::new(),
            ("_ZNSo3putEc", _) => vec![self.unsigned(1)? as u8],
            ("_ZNSo5writeEPKcl", _) => self.counted(1, 2)?,
            _ if symbol.starts_with("_ZSt16__ostream_insertIcS") => {
                self.standard_stream()?;
                let text = self.counted(1, 2)?;
                self.padded(text)?
            }
            (
                _,
                Some(ty @ ("b" | "s" | "t" | "i" | "j" | "l" | "m" | "x" | "y" | "f" | "d" | "e")),
            ) => {
                self.standard_stream()?;
                let text = self.spelled_number(ty)?;
                self.padded(text)?
            }
            _ => return Ok(None),
        };
        let stream = self.standard_stream()?;
        self.emit(stream, &text)?;
        self.arg(0).map(Some)
    }

    fn standard_stream(&mut self) -> Eval<Stream> {
        let object = self.pointer(0)?.object.map(|id| self.run.object(id).map(|it| it.kind));
        match object.transpose()? {
            Some(Kind::Global(name)) if &*name == "_ZSt4cout" => Ok(Stream::Output),
            Some(Kind::Global(name)) if matches!(&*name, "_ZSt4cerr" | "_ZSt4clog") => {
                Ok(Stream::Errors)
            }
            _ => unsupported("a stream other than the standard ones"),
        }
    }

    fn stream_format(&mut self) -> Eval<Format> {
        self.get_number(self.pointer(0)?.plus(FLAGS), 4).map(Format::from_bits_retain)
    }

    /// Takes up the width, which holds for one value.
    fn padded(&mut self, text: Vec<u8>) -> Eval<Vec<u8>> {
        let (stream, format) = (self.pointer(0)?, self.stream_format()?);
        let width = self.get_number(stream.plus(WIDTH), 8)? as i64;
        let missing = (width.max(0) as u64).saturating_sub(text.len() as u64);
        if format.contains(Format::INTERNAL) && missing > 0 {
            return unsupported("std::internal");
        }
        self.run.burn(missing)?;
        self.put_number(stream.plus(WIDTH), 8, 0)?;
        let filler = vec![self.get_number(stream.plus(FILL), 1)? as u8; missing as usize];
        Ok(if format.contains(Format::LEFT) { [text, filler] } else { [filler, text] }.concat())
    }

    /// `ty` is the type of the number, as it is mangled.
    fn spelled_number(&mut self, ty: &str) -> Eval<Vec<u8>> {
        let (format, value) = (self.stream_format()?, self.arg(1)?);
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
        let precision = self.get_number(self.pointer(0)?.plus(PRECISION), 8)?;
        let precision = u16::try_from(precision).ok().map(usize::from);
        Field { precision, ..field }.float(format_of(self.types[1])?, &value)
    }
}
