//! The C library.

pub mod characters;
mod complex;
mod decimal;
pub mod jumps;
mod maths;
pub mod numbers;
pub mod printf;
pub mod process;
mod random;
mod special_functions;
pub mod streams;
mod strings;
mod tokens;
mod wide;

use super::{Library, Modelled};
use crate::check::interpret::memory::access::Spot;
use crate::check::interpret::{Eval, OrUnsupported, Pointer};

pub const ENOMEM: u64 = 12;
const EINVAL: u64 = 22;
const EDOM: u64 = 33;
const ERANGE: u64 = 34;

/// The hidden variables of the C library.
#[derive(Default)]
pub struct State {
    /// What is to be called at the end, each with its argument.
    exit_handlers: Vec<(Pointer, Pointer)>,
    random: random::Generators,
    /// Where `strtok` goes on.
    token_rest: Pointer,
    /// The stream that was last written to in an open world, and after how many events.
    last_stream: Option<(u64, usize)>,
    jump_targets: jumps::Targets,
}

impl Library<'_, '_> {
    pub(super) fn libc(&mut self, name: &str) -> Modelled {
        let families = [
            Self::strings,
            Self::streams,
            Self::formatting,
            Self::characters,
            Self::numbers,
            Self::random,
            Self::maths,
            Self::complex,
            Self::tokens,
            Self::wide_text,
            Self::process,
        ];
        let name =
            ["__isoc99_", "__isoc23_"].iter().fold(name, |it, start| it.trim_start_matches(start));
        let checked = name.strip_prefix("__").and_then(|it| it.strip_suffix("_chk"));
        let name = match checked {
            // `_FORTIFY_SOURCE` adds the size of the buffer, which the interpreter knows anyway.
            Some(plain)
                if self.is_closed()
                    && ["mem", "st", "w"].iter().any(|it| plain.starts_with(it)) =>
            {
                self.args.pop();
                self.types.pop();
                plain
            }
            _ => name,
        };
        let (name, shape) = (name.trim_end_matches("_unlocked"), self.shape());
        for family in families {
            if let Some(result) = family(self, name, &shape)? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    fn errno(&mut self) -> Eval<Pointer> {
        self.run.library_object("errno", (4, false), |_| Ok(Vec::new()))
    }

    /// Under `-fno-math-errno` and the like, a call says that it leaves `errno` alone.
    fn set_errno(&mut self, code: u64) -> Eval<()> {
        if self.may_set_errno { self.write_errno(code) } else { Ok(()) }
    }

    pub(super) fn write_errno(&mut self, code: u64) -> Eval<()> {
        let (id, (ty, value)) = (self.errno()?.object, super::integer(4, code));
        self.run.store(Spot { id: id.or_unsupported("errno")?, offset: 0 }, &value, ty)
    }
}
