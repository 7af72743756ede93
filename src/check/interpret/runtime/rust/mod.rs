//! The parts of Rust's standard library that are not generic: the start of `main`, panics, and
//! formatting.

mod builders;
mod formatter;
mod primitives;

use super::libc::streams::Stream;
use super::{Library, Modelled, integer, null};
use crate::check::interpret::{Eval, Pointer, Stop, Val};
use crate::ir::Signedness::Signed;
use crate::ir::{AttrWord, Type};

/// The status of a program whose main thread panics.
const PANICKED: u8 = 101;
/// The offset of `call` in the table of a `dyn Fn`.
const CALL: u64 = 40;

/// The offsets in a `String`, which starts with its capacity.
const BYTES: u64 = 8;
const LENGTH: u64 = 16;

/// What Rust's standard library holds outside the program's memory.
#[derive(Default)]
pub struct State {
    /// The text of each formatting that is under way, innermost last.
    texts: Vec<Vec<u8>>,
}

fn pair(first: u64, second: u64) -> Val {
    Val::Members([first, second].map(|it| integer(8, it).1).into())
}

/// The stream that `path` is a method of `Write` for.
fn standard_stream(path: &str) -> Option<Stream> {
    let (ty, _) = path.strip_prefix("<std::io::stdio::")?.split_once(" as std::io::Write>::")?;
    match ty {
        "Stdout" | "StdoutLock" => Some(Stream::Output),
        "Stderr" | "StderrLock" => Some(Stream::Errors),
        _ => None,
    }
}

impl Library<'_, '_> {
    /// `path` is the function's demangled name.
    pub(super) fn rust(&mut self, path: &str) -> Modelled {
        let name = path.rsplit("::").next().unwrap_or(path);
        Ok(Some(match path {
            "std::rt::lang_start_internal" => {
                let call = self.get_pointer(self.pointer(1)?.plus(CALL))?;
                let status = match self.call_on(call, &[self.pointer(0)?], Type::I32) {
                    Err(Stop::Unwound) => {
                        (self.run.exception, self.run.notes.stopped_at) = (None, None);
                        integer(4, PANICKED.into()).1
                    }
                    ended => ended?,
                };
                let status = self.run.definite(&status, "an exit with")?;
                Val::Bits(status.resize(self.run.width(self.result), Signed))
            }
            "std::process::exit" => return self.exit(),
            "std::process::abort" => return super::libc::process::abort(),
            "std::io::stdio::_print" => self.print(Stream::Output, 0).map(|()| Val::void())?,
            "std::io::stdio::_eprint" => self.print(Stream::Errors, 0).map(|()| Val::void())?,
            "alloc::fmt::format::format_inner" => {
                let text = self.formatted(|it, formatter| it.write_arguments(formatter, 1))?;
                self.return_string(&text)?
            }
            "<alloc::string::String as core::clone::Clone>::clone" => {
                let (bytes, length) = (self.pointer(1)?.plus(BYTES), self.pointer(1)?.plus(LENGTH));
                let (bytes, length) = (self.get_pointer(bytes)?, self.get_number(length, 8)?);
                let text = self.bytes(bytes, length)?;
                self.return_string(&text)?
            }
            "<alloc::raw_vec::RawVec<u8>>::grow_one" => self.grow_bytes().map(|()| Val::void())?,
            "core::str::count::do_count_chars" | "core::str::count::char_count_general_case" => {
                let count = self.text(0)?.chars().count();
                self.number(count as i128)
            }
            "core::slice::memchr::memchr_aligned" => {
                let wanted = self.unsigned(0)? as u8;
                let found = self.counted(1, 2)?.iter().position(|&it| it == wanted);
                pair(found.is_some().into(), found.unwrap_or(0) as u64)
            }
            _ if name == "hashmap_random_keys" => pair(self.run.is_shuffled().into(), 0),
            // `to_string` has the digits of an integer put at the end of a buffer.
            _ if name == "_fmt" && path.starts_with("<u") && !path.starts_with("<u128") => {
                let (digits, room) = (self.unsigned(0)?.to_string(), self.unsigned(2)?);
                let start = self.pointer(1)?.plus(room.wrapping_sub(digits.len() as u64));
                self.put_bytes(start, digits.as_bytes())?;
                Val::Members([Val::Pointer(start), integer(8, digits.len() as u64).1].into())
            }
            "core::slice::sort::stable::drift::sqrt_approx" => {
                let length = self.unsigned(0)?;
                self.number(length.isqrt().into())
            }
            _ if name.starts_with("__rust_no_alloc_shim_is_unstable") => Val::void(),
            _ if let Some(stream) = standard_stream(path) => return self.write_to(stream, name),
            "std::env::args" | "std::env::args_os" => {
                self.run.notes.wants_input = true;
                return Ok(None);
            }
            // Only the library can unwind, so without it nothing is dropped and nothing is caught.
            _ if self.starts_panic(path, name)
                && self.run.library_definition(self.symbol).is_none() =>
            {
                self.run.notes.exit_status = Some(PANICKED);
                return Err(Stop::Ended("a panic".into()));
            }
            _ => return self.format_in_rust(path, name),
        }))
    }

    fn starts_panic(&self, path: &str, name: &str) -> bool {
        let is_standard = ["core::", "alloc::", "std::"].iter().any(|it| path.starts_with(it));
        let fails = ["panic", "fail", "_error", "overflow"].iter().any(|it| name.contains(it));
        let signature = self.run.module.signature(self.symbol);
        let never_returns =
            signature.is_some_and(|it| self.run.module.has(it.attrs, AttrWord::NoReturn));
        is_standard && fails && never_returns
    }

    /// Makes a `String` at the place for the result.
    fn return_string(&mut self, text: &[u8]) -> Eval<Val> {
        let (string, length) = (self.pointer(0)?, text.len() as u64);
        let bytes = self.new_block(length)?;
        self.put_bytes(bytes, text)?;
        self.put_number(string, 8, length)?;
        self.put_pointer(string.plus(BYTES), bytes)?;
        self.put_number(string.plus(LENGTH), 8, length).map(|()| Val::void())
    }

    fn grow_bytes(&mut self) -> Eval<()> {
        let buffer = self.pointer(0)?;
        let (old, capacity) = (self.get_pointer(buffer.plus(BYTES))?, self.get_number(buffer, 8)?);
        let larger = capacity.saturating_mul(2).max(8);
        let new = self.new_block(larger)?;
        if capacity > 0 {
            self.copy(new, old, capacity, false)?;
            self.run.free(&Val::Pointer(old))?;
        }
        self.put_number(buffer, 8, larger)?;
        self.put_pointer(buffer.plus(BYTES), new)
    }

    /// Prints the `fmt::Arguments` that start at `index` of the arguments of the call.
    fn print(&mut self, stream: Stream, index: usize) -> Eval<()> {
        let text = self.formatted(|it, formatter| it.write_arguments(formatter, index))?;
        self.emit(stream, &text)
    }

    /// The library's own methods would fill a buffer, which `println!` would then overtake.
    fn write_to(&mut self, stream: Stream, method: &str) -> Modelled {
        match method {
            "flush" => {}
            "write_fmt" => self.print(stream, 1)?,
            "write" | "write_all" => {
                let bytes = self.counted(1, 2)?;
                self.emit(stream, &bytes)?;
            }
            _ => return Ok(None),
        }
        if method != "write" {
            return Ok(Some(null()));
        }
        // An `io::Result<usize>` has its count in the place of the pointer to an error.
        let count = Val::Pointer(Pointer::default().plus(self.unsigned(2)?));
        Ok(Some(Val::Members([integer(8, 0).1, count].into())))
    }
}
