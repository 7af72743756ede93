//! The runtime of the Itanium C++ ABI, and the parts of libstdc++ that are not in its headers.

mod containers;
pub mod exceptions;
mod input;
mod output;
mod streams;
mod strings;
mod types;

pub use streams::replaces_library_body;

use super::libc::process::abort;
use super::{Library, Modelled};
use crate::check::interpret::Val;

impl Library<'_, '_> {
    pub(super) fn cxx(&mut self, symbol: &str) -> Modelled {
        let families = [
            Self::exceptions,
            Self::standard_exceptions,
            Self::string_members,
            Self::stream_parts,
            Self::output_streams,
            Self::input_streams,
            Self::containers,
        ];
        for family in families {
            if let Some(result) = family(self, symbol)? {
                return Ok(Some(result));
            }
        }
        Ok(Some(match symbol {
            "__cxa_atexit" | "__cxa_thread_atexit" | "__cxa_thread_atexit_impl" => {
                self.at_exit(self.pointer(1)?)?
            }
            "__cxa_guard_acquire" => {
                let is_first = self.get_number(self.pointer(0)?, 1)? == 0;
                self.number(is_first.into())
            }
            "__cxa_guard_release" => {
                self.put_number(self.pointer(0)?, 1, 1).map(|()| Val::void())?
            }
            "__cxa_guard_abort" => Val::void(),
            "__cxa_pure_virtual" | "_ZSt9terminatev" => return abort(),
            "_ZNSt6chrono3_V212steady_clock3nowEv" | "_ZNSt6chrono3_V212system_clock3nowEv" => {
                let seconds = self.run.read_clock();
                self.number(i128::from(seconds) * 1_000_000_000)
            }
            "__dynamic_cast" => self.dynamic_cast()?,
            _ => return Ok(None),
        }))
    }
}
