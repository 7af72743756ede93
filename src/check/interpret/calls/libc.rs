//! The part of the C library that test programs use.

use super::Call;
use crate::check::interpret::memory::access::Request;

use crate::check::interpret::{Eval, Interpreter, Stop, Val, undefined};
use crate::ir::{CastOp, Flags, Inst, Int, Intrinsic, Signedness, Type};

impl Interpreter<'_> {
    /// `None` for a function that we do not model, or that is not called as C declares it.
    pub fn libc(&mut self, name: &str, call: &Call) -> Eval<Option<Val>> {
        let (inst, ty) = (call.inst, call.inst.ty);
        let letter = |ty: Type| match ty {
            _ if ty.is_pointer() => 'p',
            _ if ty.is_vector() => '?',
            _ if ty.int_width().is_some() => 'i',
            _ if ty.float_kind().is_some() => 'f',
            _ => 'v',
        };
        let shape: String =
            [ty].into_iter().chain(call.args.iter().map(|it| it.ty)).map(letter).collect();
        let args: Vec<Val> = call.args.iter().map(|it| it.value.clone()).collect();
        let width = self.width(ty);
        let number = |value: i128| Val::Bits(Int::signed(width, value));

        let result = match (name, &*shape, &args[..]) {
            ("memcpy" | "memmove", "pppi", [to, from, length]) => {
                let length = self.count(length)?;
                self.copy(inst, (to, 1), (from, 1), length, name == "memmove")
                    .map(|()| to.clone())?
            }
            ("memset", "ppii", [to, byte, length]) => {
                let (byte, length) =
                    (self.resize(CastOp::Trunc, Flags::empty(), 8, byte)?, self.count(length)?);
                self.fill(inst, (to, 1), &byte, length).map(|()| to.clone())?
            }
            ("strlen", "ip", [text]) => number(self.c_string(inst, text, u64::MAX)?.len() as i128),
            ("strcpy", "ppp", [to, from]) => {
                let length = self.c_string(inst, from, u64::MAX)?.len() as u64 + 1;
                self.copy(inst, (to, 1), (from, 1), length, false).map(|()| to.clone())?
            }
            ("strcmp", "ipp", [a, b]) | ("strncmp", "ippi", [a, b, _]) => {
                let limit = args.get(2).map_or(Ok(u64::MAX), |limit| self.count(limit))?;
                let (a, b) = (self.c_string(inst, a, limit)?, self.c_string(inst, b, limit)?);
                number(self.order(&a, &b, false))
            }
            ("memcmp" | "bcmp", "ippi", [a, b, length]) => {
                let length = self.count(length)?;
                let (a, b) =
                    (self.plain_bytes(inst, a, 0, length)?, self.plain_bytes(inst, b, 0, length)?);
                number(self.order(&a, &b, name == "bcmp"))
            }
            ("putchar", "ii", [letter]) => {
                let letter = self.count(letter)? as u8;
                self.notes.output.push(letter);
                number(letter.into())
            }
            ("puts", "ip", [text]) => {
                let text = self.c_string(inst, text, u64::MAX)?;
                self.notes.output.extend(text.iter().chain(b"\n"));
                number(text.len() as i128 + 1)
            }
            ("printf", _, _) if shape.starts_with("ip") => number(self.printf(call)? as i128),
            ("abs" | "labs" | "llabs", "ii", [value]) if call.args[0].ty == ty => {
                return self.integer_intrinsic(
                    Intrinsic::Abs,
                    ty,
                    ty,
                    &[value.clone(), Val::bool(true)],
                );
            }
            ("fabs" | "fabsf", "ff", [_]) if call.args[0].ty == ty => {
                return self.float_intrinsic(Intrinsic::Fabs, inst.flags, (ty, ty), &args);
            }
            ("exit", "vi", [status]) if self.world.is_closed() => {
                return Err(Stop::Ended(format!(
                    "exit({})",
                    self.definite(status, "an exit with")?
                )));
            }
            ("abort", "v", []) if self.world.is_closed() => {
                return Err(Stop::Ended("abort()".into()));
            }
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    /// A size, which LLVM may assume to be well defined.
    pub fn count(&mut self, value: &Val) -> Eval<u64> {
        Ok(self
            .definite(value, "a size or count that is")?
            .resize(64, Signedness::Unsigned)
            .to_u64()
            .unwrap_or_default())
    }

    /// Bytes that the library looks at, from `start` bytes past the pointer.
    fn plain_bytes(
        &mut self,
        inst: &Inst,
        pointer: &Val,
        start: u64,
        length: u64,
    ) -> Eval<Vec<u8>> {
        if length == 0 {
            return Ok(Vec::new());
        }
        let moved = match *pointer {
            Val::Pointer(it) => Val::Pointer(it.plus(start)),
            _ => pointer.clone(),
        };
        self.burn(length)?;
        let spot = self.reach(&moved, Request { inst, length, align: 1, is_write: false })?;
        let bytes = self.read(spot, length, None)?;
        self.notes.depends_on_seed |= bytes.iter().any(|it| it.object.is_some());
        if bytes.iter().any(|it| it.free | it.poison != 0) && self.must_cover() {
            return undefined("the C library reads uninitialised memory");
        }
        Ok(bytes.iter().map(|it| it.bits).collect())
    }

    /// Up to `limit` bytes, without the final zero.
    pub fn c_string(&mut self, inst: &Inst, pointer: &Val, limit: u64) -> Eval<Vec<u8>> {
        let mut text = Vec::new();
        for at in 0..limit {
            match self.plain_bytes(inst, pointer, at, 1)?[..] {
                [byte] if byte != 0 => text.push(byte),
                _ => break,
            }
        }
        Ok(text)
    }

    /// C fixes only the sign of a comparison's result, and for `bcmp` only whether it is zero.
    fn order(&mut self, a: &[u8], b: &[u8], is_unsigned: bool) -> i128 {
        let at = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let [a, b] = [a, b].map(|it| i128::from(it.get(at).copied().unwrap_or(0)));
        self.notes.depends_on_seed |= a != b;
        match self.settings.seed % 4 {
            _ if self.world.is_closed() => a - b,
            0 => a - b,
            1 => (a - b).signum(),
            2 if is_unsigned => (b - a).signum(),
            _ => (a - b) * 77,
        }
    }
}
