//! `Display`, `Debug` and the other formatting traits, for Rust's primitive types.

use std::fmt::{Debug, Display, LowerExp};

use super::formatter::{ALTERNATE, Alignment, Options};
use crate::check::interpret::Val;
use crate::check::interpret::runtime::{Library, Modelled};
use crate::ir::{Int, Type};

fn integer(options: Options, style: &str, value: &Int, is_signed: bool) -> Option<String> {
    let is_negative = is_signed && style == "Display" && value.is_negative();
    let size = if is_negative { -value } else { value.clone() }.to_u128()?;
    let (prefix, digits) = match style {
        "Display" => ("", size.to_string()),
        "LowerHex" => ("0x", format!("{size:x}")),
        "UpperHex" => ("0x", format!("{size:X}")),
        "Octal" => ("0o", format!("{size:o}")),
        "Binary" => ("0b", format!("{size:b}")),
        _ => return None,
    };
    Some(options.pad_number(is_negative, if options.has(ALTERNATE) { prefix } else { "" }, &digits))
}

fn float(options: Options, style: &str, value: impl Display + Debug + LowerExp) -> Option<String> {
    let text = match (style, options.precision()) {
        ("Display" | "Debug", Some(digits)) => format!("{value:.digits$}"),
        ("Display", None) => format!("{value}"),
        ("Debug", None) => format!("{value:?}"),
        ("LowerExp", Some(digits)) => format!("{value:.digits$e}"),
        ("LowerExp", None) => format!("{value:e}"),
        _ => return None,
    };
    Some(options.pad_number(text.starts_with('-'), "", text.trim_start_matches('-')))
}

impl Library<'_, '_> {
    /// `path` is such as `<u8 as core::fmt::Display>::fmt`.
    pub(super) fn format_primitive(&mut self, path: &str) -> Modelled {
        let inside = path.strip_prefix('<').and_then(|it| it.strip_suffix(">::fmt"));
        let Some((ty, style)) = inside.and_then(|it| it.split_once(" as core::fmt::")) else {
            return Ok(None);
        };
        let width = match ty {
            "str" => 0,
            "bool" => 8,
            "char" => 32,
            "usize" | "isize" => 64,
            _ if let Some(Ok(width @ (8 | 16 | 32 | 64 | 128))) =
                ty.strip_prefix(['u', 'i', 'f']).map(str::parse::<u32>) =>
            {
                width
            }
            _ => return Ok(None),
        };
        let formatter = self.pointer(if ty == "str" { 2 } else { 1 })?;
        let options = self.options(formatter)?;
        let text = if ty == "str" {
            let text = self.text(0)?;
            Some(if style == "Debug" { format!("{text:?}") } else { options.pad_text(&text) })
        } else {
            let spot = self.reach(self.pointer(0)?, u64::from(width) / 8, false)?;
            let value = self.run.load(spot, Type::int(width))?;
            if value.is_ill_defined() {
                self.run.explain_contents(spot);
            }
            let value = self.run.definite(&value, "the formatting of")?;
            let bits = value.to_u64().unwrap_or_default();
            match (ty, style) {
                ("bool", _) => Some(options.pad_text(&(bits != 0).to_string())),
                ("char", "Debug") => char::from_u32(bits as u32).map(|it| format!("{it:?}")),
                ("char", _) => char::from_u32(bits as u32)
                    .map(|it| options.pad(&it.to_string(), Alignment::Left)),
                ("f32", _) => float(options, style, f32::from_bits(bits as u32)),
                ("f64", _) => float(options, style, f64::from_bits(bits)),
                ("f16" | "f128", _) => None,
                _ => integer(options, style, &value, ty.starts_with('i')),
            }
        };
        let Some(text) = text else { return Ok(None) };
        self.write_text(formatter, &text).map(|()| Some(Val::bool(false)))
    }
}
