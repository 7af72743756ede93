//! The `Debug` form of structs, tuples, lists, sets and maps.

use super::formatter::{ALTERNATE, FIRST_METHOD};
use crate::check::interpret::runtime::{Library, Modelled};
use crate::check::interpret::{Eval, Pointer, Val};

/// A builder starts with its formatter. Only the library looks at the rest, so this is ours.
const HAS_ENTRIES: u64 = 9;
/// How many more fields a tuple without a name needs, to be written without a comma at its end.
const FIELDS_LACKING: u64 = 10;

/// What stands around the entries of one kind of value.
#[derive(Clone, Copy)]
struct Brackets {
    /// What is written with the first entry, if there is one.
    opening: &'static str,
    closing: &'static str,
    /// Whether they are written without any entries too.
    are_always_there: bool,
}

const STRUCT: Brackets = Brackets { opening: " { ", closing: " }", are_always_there: false };
const TUPLE: Brackets = Brackets { opening: "(", closing: ")", are_always_there: false };
const LIST: Brackets = Brackets { opening: "[", closing: "]", are_always_there: true };
const SET: Brackets = Brackets { opening: "{", closing: "}", are_always_there: true };

impl Library<'_, '_> {
    pub(super) fn build(&mut self, path: &str, name: &str) -> Modelled {
        if let Some(rest) = name.strip_prefix("debug_").and_then(|it| it.strip_suffix("_finish")) {
            return self.whole_value(rest).map(|()| Some(Val::bool(false)));
        } else if matches!(
            name,
            "debug_list" | "debug_set" | "debug_map" | "debug_struct" | "debug_tuple"
        ) {
            let (builder, formatter) = (self.pointer(0)?, self.pointer(1)?);
            let has_title = matches!(name, "debug_struct" | "debug_tuple");
            let title = if has_title { self.text(2)? } else { String::new() };
            self.write_text(formatter, &title)?;
            self.put_pointer(builder, formatter)?;
            self.put_number(builder.plus(8), 4, 0)?;
            if name == "debug_tuple" && title.is_empty() {
                self.put_number(builder.plus(FIELDS_LACKING), 1, 2)?;
            }
            return Ok(Some(Val::void()));
        }
        let kinds = [
            ("DebugList", LIST),
            ("DebugSet", SET),
            ("DebugMap", SET),
            ("DebugStruct", STRUCT),
            ("DebugTuple", TUPLE),
        ];
        let Some(&(kind, brackets)) = kinds.iter().find(|it| path.contains(it.0)) else {
            return Ok(None);
        };
        let builder = self.pointer(0)?;
        let formatter = self.get_pointer(builder)?;
        let has_entries = self.get_number(builder.plus(HAS_ENTRIES), 1)? != 0;
        let lacking = self.get_number(builder.plus(FIELDS_LACKING), 1)?;
        let entry = match (kind, name) {
            (_, "finish") => {
                if lacking == 1 && !self.options(formatter)?.has(ALTERNATE) {
                    self.write_text(formatter, ",")?;
                }
                return self
                    .close(formatter, brackets, has_entries)
                    .map(|()| Some(Val::bool(false)));
            }
            ("DebugStruct", "field") => {
                format!("{}: {}", self.text(1)?, self.debug_argument(formatter, 3)?)
            }
            ("DebugMap", "entry") => {
                format!(
                    "{}: {}",
                    self.debug_argument(formatter, 1)?,
                    self.debug_argument(formatter, 3)?
                )
            }
            (_, "entry") | ("DebugTuple", "field") => self.debug_argument(formatter, 1)?,
            _ => return Ok(None),
        };
        self.add_entry(formatter, brackets, has_entries, &entry)?;
        self.put_number(builder.plus(FIELDS_LACKING), 1, lacking.saturating_sub(1))?;
        self.put_number(builder.plus(HAS_ENTRIES), 1, 1).map(|()| Some(Val::Pointer(builder)))
    }

    /// What `derive(Debug)` calls. `form` is such as `struct_field2` or `tuple_fields`.
    fn whole_value(&mut self, form: &str) -> Eval<()> {
        let (formatter, title, is_struct) =
            (self.pointer(0)?, self.text(1)?, form.starts_with("struct"));
        let mut entries = Vec::new();
        if form.ends_with("fields") {
            let at = if is_struct { 5 } else { 3 };
            for index in 0..self.unsigned(at + 1)? {
                let mut entry = String::new();
                if is_struct {
                    let name = self.pointer(3)?.plus(16 * index);
                    let (start, length) =
                        (self.get_pointer(name)?, self.get_number(name.plus(8), 8)?);
                    entry = format!("{}: ", String::from_utf8_lossy(&self.bytes(start, length)?));
                }
                let value = self.pointer(at)?.plus(16 * index);
                let (value, methods) = (self.get_pointer(value)?, self.get_pointer(value.plus(8))?);
                entries.push(entry + &self.debug(formatter, value, methods)?);
            }
        } else {
            for at in (3..self.args.len()).step_by(if is_struct { 4 } else { 2 }) {
                entries.push(match is_struct {
                    true => {
                        format!("{}: {}", self.text(at)?, self.debug_argument(formatter, at + 2)?)
                    }
                    false => self.debug_argument(formatter, at)?,
                });
            }
        }
        let brackets = if is_struct { STRUCT } else { TUPLE };
        self.write_text(formatter, &title)?;
        for (index, entry) in entries.iter().enumerate() {
            self.add_entry(formatter, brackets, index > 0, entry)?;
        }
        self.close(formatter, brackets, !entries.is_empty())
    }

    /// The text of the `&dyn Debug` that starts at `index` of the arguments.
    fn debug_argument(&mut self, formatter: Pointer, index: usize) -> Eval<String> {
        self.debug(formatter, self.pointer(index)?, self.pointer(index + 1)?)
    }

    fn debug(&mut self, formatter: Pointer, value: Pointer, methods: Pointer) -> Eval<String> {
        let (options, method) =
            (self.options(formatter)?, self.get_pointer(methods.plus(FIRST_METHOD))?);
        let text = self.formatted(|it, inner| {
            it.set_options(inner, options)?;
            it.write_value(inner, value, method)
        })?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    fn add_entry(
        &mut self,
        formatter: Pointer,
        brackets: Brackets,
        has_entries: bool,
        entry: &str,
    ) -> Eval<()> {
        let text = match (self.options(formatter)?.has(ALTERNATE), has_entries) {
            (false, false) => format!("{}{entry}", brackets.opening),
            (false, true) => format!(", {entry}"),
            (true, _) => {
                let opening = if has_entries {
                    String::new()
                } else {
                    format!("{}\n", brackets.opening.trim_end())
                };
                format!("{opening}    {},\n", entry.replace('\n', "\n    "))
            }
        };
        self.write_text(formatter, &text)
    }

    fn close(&mut self, formatter: Pointer, brackets: Brackets, has_entries: bool) -> Eval<()> {
        let Brackets { opening, closing, are_always_there } = brackets;
        let text = match has_entries {
            true if self.options(formatter)?.has(ALTERNATE) => closing.trim_start().to_owned(),
            true => closing.to_owned(),
            false if are_always_there => format!("{opening}{closing}"),
            false => String::new(),
        };
        self.write_text(formatter, &text)
    }
}
