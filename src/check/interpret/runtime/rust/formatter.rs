//! `core::fmt::Formatter`, and the templates that `format_args!` has made since Rust 1.93.

use crate::check::interpret::runtime::{Library, Modelled, integer};
use crate::check::interpret::{Eval, Pointer, Val, unsupported};
use crate::ir::Type;

/// The offsets in a formatter, which starts with its `&mut dyn Write`.
const FLAGS: u64 = 16;
const WIDTH: u64 = 20;
const PRECISION: u64 = 22;
/// The offset of the first method in the table of a trait object.
pub const FIRST_METHOD: u64 = 24;

/// The methods of the `Write` that gathers text outside the program's memory.
const TEXT_METHODS: [&str; 3] =
    ["_ZN4text9write_strE", "_ZN4text10write_charE", "_ZN4text9write_fmtE"];

pub const PLUS: u64 = 1 << 21;
pub const ALTERNATE: u64 = 1 << 23;
pub const ZERO_PADDED: u64 = 1 << 24;
const HAS_WIDTH: u64 = 1 << 27;
const HAS_PRECISION: u64 = 1 << 28;
const ALIGNMENT_SHIFT: u64 = 29;

/// How one value is to be formatted.
#[derive(Clone, Copy)]
pub struct Options {
    /// The fill character, and the flags above it.
    pub flags: u64,
    width: u64,
    precision: u64,
}

/// The side of its field that a value keeps to, in the order of the formatter's numbers.
#[derive(Clone, Copy)]
pub enum Alignment {
    Left,
    Right,
}

impl Default for Options {
    fn default() -> Options {
        Options { flags: u64::from(b' ') | 3 << ALIGNMENT_SHIFT, width: 0, precision: 0 }
    }
}

impl Options {
    pub fn has(self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    pub fn precision(self) -> Option<usize> {
        if self.has(HAS_PRECISION) { Some(self.precision as usize) } else { None }
    }

    fn missing(self, text: &str) -> usize {
        let width = if self.has(HAS_WIDTH) { self.width as usize } else { 0 };
        width.saturating_sub(text.chars().count())
    }

    pub fn pad(self, text: &str, usual: Alignment) -> String {
        let missing = self.missing(text);
        let before = match (self.flags >> ALIGNMENT_SHIFT & 3, usual) {
            (0, _) | (3, Alignment::Left) => 0,
            (2, _) => missing / 2,
            _ => missing,
        };
        let fill = char::from_u32(self.flags as u32 & 0x1f_ffff).unwrap_or(' ').to_string();
        format!("{}{text}{}", fill.repeat(before), fill.repeat(missing - before))
    }

    /// Zeros go between the sign or `prefix` and the digits.
    pub fn pad_number(self, is_negative: bool, prefix: &str, digits: &str) -> String {
        let sign = match is_negative {
            true => "-",
            false if self.has(PLUS) && digits != "NaN" => "+",
            false => "",
        };
        let plain = format!("{sign}{prefix}{digits}");
        match self.has(ZERO_PADDED) {
            true => format!("{sign}{prefix}{}{digits}", "0".repeat(self.missing(&plain))),
            false => self.pad(&plain, Alignment::Right),
        }
    }

    pub fn pad_text(self, text: &str) -> String {
        let kept: String = text.chars().take(self.precision().unwrap_or(usize::MAX)).collect();
        self.pad(&kept, Alignment::Left)
    }
}

impl Library<'_, '_> {
    /// Each of these gives `Ok(())`, or does not return.
    pub(super) fn format_in_rust(&mut self, path: &str, name: &str) -> Modelled {
        let of_formatter = path.starts_with("<core::fmt::Formatter>::")
            || path.starts_with("core::fmt::Formatter::");
        match (path, name) {
            ("text::write_str" | "text::write_char", _) => {
                let text =
                    if name == "write_str" { self.text(1)? } else { self.character(1)?.into() };
                if let Some(gathered) = self.run.runtime.rust.texts.last_mut() {
                    gathered.extend(text.bytes());
                }
            }
            ("text::write_fmt", _) => {
                let formatter = self.new_formatter(self.pointer(0)?, self.pointer(0)?)?;
                self.write_arguments(formatter, 1)?;
            }
            ("core::fmt::write", _) => {
                let formatter = self.new_formatter(self.pointer(0)?, self.pointer(1)?)?;
                self.write_arguments(formatter, 2)?;
            }
            (_, "write_str" | "pad") if of_formatter => {
                let (formatter, text) = (self.pointer(0)?, self.text(1)?);
                let text =
                    if name == "pad" { self.options(formatter)?.pad_text(&text) } else { text };
                self.write_text(formatter, &text)?;
            }
            ("<core::fmt::Formatter as core::fmt::Write>::write_char", _) => {
                let letter = self.character(1)?;
                self.write_text(self.pointer(0)?, &letter.to_string())?;
            }
            _ if of_formatter || path.contains("core::fmt::builders::") => {
                return self.build(path, name);
            }
            _ => return self.format_primitive(path),
        }
        Ok(Some(Val::bool(false)))
    }

    /// The `&str` that starts at `index` of the arguments.
    pub(super) fn text(&mut self, index: usize) -> Eval<String> {
        Ok(String::from_utf8_lossy(&self.counted(index, index + 1)?).into_owned())
    }

    fn character(&mut self, index: usize) -> Eval<char> {
        Ok(char::from_u32(self.unsigned(index)? as u32).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn new_formatter(&mut self, writer: Pointer, methods: Pointer) -> Eval<Pointer> {
        let formatter = self.new_block(24)?;
        self.put_pointer(formatter, writer)?;
        self.put_pointer(formatter.plus(8), methods)?;
        self.set_options(formatter, Options::default()).map(|()| formatter)
    }

    /// What `write` gives the formatter that it gets.
    pub(super) fn formatted(
        &mut self,
        write: impl FnOnce(&mut Self, Pointer) -> Eval<()>,
    ) -> Eval<Vec<u8>> {
        let methods = self.run.function_table("vtable for text", FIRST_METHOD, &TEXT_METHODS)?;
        // It has no state of its own, so its table serves as the writer too.
        let formatter = self.new_formatter(methods, methods)?;
        self.run.runtime.rust.texts.push(Vec::new());
        let written = write(self, formatter);
        let text = self.run.runtime.rust.texts.pop().unwrap_or_default();
        written.map(|()| text)
    }

    pub(super) fn options(&mut self, formatter: Pointer) -> Eval<Options> {
        Ok(Options {
            flags: self.get_number(formatter.plus(FLAGS), 4)?,
            width: self.get_number(formatter.plus(WIDTH), 2)?,
            precision: self.get_number(formatter.plus(PRECISION), 2)?,
        })
    }

    pub(super) fn set_options(&mut self, formatter: Pointer, options: Options) -> Eval<()> {
        self.put_number(formatter.plus(FLAGS), 4, options.flags)?;
        self.put_number(formatter.plus(WIDTH), 2, options.width)?;
        self.put_number(formatter.plus(PRECISION), 2, options.precision)
    }

    pub(super) fn write_text(&mut self, formatter: Pointer, text: &str) -> Eval<()> {
        let (writer, methods) =
            (self.get_pointer(formatter)?, self.get_pointer(formatter.plus(8))?);
        let (write, copy) =
            (self.get(methods.plus(FIRST_METHOD), Type::PTR)?, self.new_string(text.as_bytes())?);
        let [writer, copy] = [writer, copy].map(|it| (Type::PTR, Val::Pointer(it)));
        let args = vec![writer, copy, integer(8, text.len() as u64)];
        succeeded(self.run.call_back(self.inst, &write, args, Type::I1)?)
    }

    /// Calls a `fmt` method on `value`.
    pub(super) fn write_value(
        &mut self,
        formatter: Pointer,
        value: Pointer,
        method: Pointer,
    ) -> Eval<()> {
        succeeded(self.call_on(method, &[value, formatter], Type::I1)?)
    }

    /// Writes the `fmt::Arguments` that start at `index` of the arguments of the call.
    pub(super) fn write_arguments(&mut self, formatter: Pointer, index: usize) -> Eval<()> {
        if self.args.len() != index + 2 {
            return unsupported("formatting in a release of Rust before 1.93");
        }
        let (mut template, values) = (self.pointer(index)?, self.pointer(index + 1)?);
        // An odd number in place of the values is the length of a plain string.
        if values.address % 2 == 1 {
            return self.write_literal(formatter, template, values.address / 2);
        }
        let mut next = 0;
        loop {
            let length = match self.take_number(&mut template, 1)? {
                0 => return Ok(()),
                short @ ..0x80 => short,
                0x80 => self.take_number(&mut template, 2)?,
                parts => {
                    let (options, position) = self.placeholder(parts, &mut template, values)?;
                    let position = position.unwrap_or(next);
                    let entry = values.plus(16 * position);
                    let (value, method) =
                        (self.get_pointer(entry)?, self.get_pointer(entry.plus(8))?);
                    self.set_options(formatter, options)?;
                    self.write_value(formatter, value, method)?;
                    next = position + 1;
                    continue;
                }
            };
            self.write_literal(formatter, template, length)?;
            template = template.plus(length);
        }
    }

    fn write_literal(&mut self, formatter: Pointer, start: Pointer, length: u64) -> Eval<()> {
        let bytes = self.bytes(start, length)?;
        self.write_text(formatter, &String::from_utf8_lossy(&bytes))
    }

    /// A number of the template, which is little-endian and not aligned.
    fn take_number(&mut self, template: &mut Pointer, length: u64) -> Eval<u64> {
        let bytes = self.bytes(std::mem::replace(template, template.plus(length)), length)?;
        Ok(bytes.iter().rev().fold(0, |all, &it| all << 8 | u64::from(it)))
    }

    /// The bits of `parts` say which fields follow, and which of them are positions among the values.
    fn placeholder(
        &mut self,
        parts: u64,
        template: &mut Pointer,
        values: Pointer,
    ) -> Eval<(Options, Option<u64>)> {
        let mut fields = [None; 4];
        for (bit, (field, length)) in fields.iter_mut().zip([4, 2, 2, 2]).enumerate() {
            if parts >> bit & 1 == 1 {
                *field = Some(self.take_number(template, length)?);
            }
        }
        let [flags, width, precision, position] = fields;
        let mut count = |field: Option<u64>, bit: u32| match parts >> bit & 1 {
            1 => self.get_number(values.plus(16 * field.unwrap_or(0) + 8), 2),
            _ => Ok(field.unwrap_or(0)),
        };
        let (width, precision) = (count(width, 4)?, count(precision, 5)?);
        Ok((
            Options { flags: flags.unwrap_or(Options::default().flags), width, precision },
            position,
        ))
    }
}

fn succeeded(result: Val) -> Eval<()> {
    if result == Val::bool(false) { Ok(()) } else { unsupported("formatting that fails") }
}
