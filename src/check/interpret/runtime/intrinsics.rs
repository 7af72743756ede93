//! The intrinsics and the assembly that stand for a library, or that mean something only in a whole
//! program.

use super::{Library, Modelled};
use crate::check::interpret::operations::pointer::from_address;
use crate::check::interpret::{Stop, Val};
use crate::ir::{Int, Type};

impl Library<'_, '_> {
    /// `name` lacks its `llvm.`.
    pub(super) fn intrinsic(&mut self, name: &str) -> Modelled {
        let is = |base: &str| {
            name.strip_prefix(base).is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        if let Some(result) = self.maths_intrinsic(name.split('.').next().unwrap_or(name))? {
            return Ok(Some(result));
        } else if !self.is_closed() {
            return Ok(None);
        }
        Ok(Some(match () {
            () if is("va_start") => self.start_list(self.pointer(0)?).map(|()| Val::void())?,
            () if is("va_copy") => self.copy_list().map(|()| Val::void())?,
            () if is("eh.typeid.for") => {
                self.number(super::cxx::exceptions::selector(self.pointer(0)?))
            }
            () if is("launder.invariant.group") || is("strip.invariant.group") => self.arg(0)?,
            () if is("invariant.start") => super::null(),
            () if is("load.relative") => {
                let (table, offset) = (self.pointer(0)?, self.signed(1)?);
                let distance = self.get_number(table.plus(offset as u64), 4)? as i32;
                from_address(&Int::new(64, table.plus(distance as u64).address.into()))
            }
            () if is("experimental.memset.pattern") => {
                let (start, pattern, count) = (self.pointer(0)?, self.arg(1)?, self.unsigned(2)?);
                let (ty, stride) = (self.types[1], self.run.layout(self.types[1])?.size);
                for index in 0..count {
                    self.run.burn(1)?;
                    self.put(start.plus(index * stride), (ty, pattern.clone()))?;
                }
                Val::void()
            }
            () if is("ubsantrap") || is("debugtrap") => {
                return Err(Stop::Ended("llvm.trap".into()));
            }
            () if ["va_end", "invariant.end", "prefetch", "fake.use"].into_iter().any(is) => {
                Val::void()
            }
            () => return Ok(None),
        }))
    }

    /// Assembly without instructions, by which programs hide a value from the optimizer.
    pub(super) fn empty_assembly(&mut self, spelling: &str) -> Modelled {
        let quoted = Vec::from_iter(spelling.split('"').skip(1).step_by(2));
        let ["", constraints] = quoted[..] else { return Ok(None) };
        let constraints = constraints.split(',');
        // An output in a register takes no argument, and nor does a clobber.
        let mut inputs = constraints
            .filter(|it| !it.starts_with('~') && (!it.starts_with('=') || it.contains('*')));
        Ok(match inputs.position(|it| it.split('|').all(|it| it == "0")) {
            _ if !self.is_closed() => None,
            _ if self.result == Type::VOID => Some(Val::void()),
            Some(tied) if self.types.get(tied) == Some(&self.result) => Some(self.arg(tied)?),
            _ => None,
        })
    }
}
