//! What a program has as a process: its end, its clock, and the functions that call it back.

use super::streams::Stream;
use crate::body::Symbol;
use crate::check::interpret::runtime::{Library, Modelled, integer, null};
use crate::check::interpret::{Byte, Eval, Interpreter, OrUnsupported, Pointer, Stop, Val};
use crate::ir::{Inst, Op, Type};

/// What `strerror` gives for 0 and the errors that follow it.
const ERROR_MESSAGES: &str = "Success,Operation not permitted,No such file or directory,\
    No such process,Interrupted system call,Input/output error,No such device or address,\
    Argument list too long,Exec format error,Bad file descriptor,No child processes,\
    Resource temporarily unavailable,Cannot allocate memory,Permission denied,Bad address,\
    Block device required,Device or resource busy,File exists,Invalid cross-device link,\
    No such device,Not a directory,Is a directory,Invalid argument,Too many open files in system,\
    Too many open files,Inappropriate ioctl for device,Text file busy,File too large,\
    No space left on device,Illegal seek,Read-only file system,Too many links,Broken pipe,\
    Numerical argument out of domain,Numerical result out of range";

pub fn error_message(code: u64) -> Eval<&'static str> {
    ERROR_MESSAGES.split(',').nth(code as usize).or_unsupported("the message for this error")
}

impl Interpreter<'_> {
    /// Calls what `atexit` was given, and the destructors of C++, the latest first.
    pub fn run_exit_handlers(&mut self) -> Eval<()> {
        let nobody = Inst::new(Op::Unreachable, Type::VOID, []);
        while let Some((function, argument)) = self.runtime.c.exit_handlers.pop() {
            let args = vec![(Type::PTR, Val::Pointer(argument))];
            self.call_back(&nobody, &Val::Pointer(function), args, Type::VOID)?;
        }
        Ok(())
    }
}

impl Library<'_, '_> {
    pub(super) fn process(&mut self, name: &str, shape: &str) -> Modelled {
        Ok(Some(match (name, shape) {
            _ if !self.is_closed() => return Ok(None),
            ("exit", "vi") => return self.exit(),
            ("_exit" | "_Exit" | "quick_exit", "vi") => {
                self.run.runtime.c.exit_handlers.clear();
                return self.exit();
            }
            ("abort", "v") => return abort(),
            ("__assert_fail", "vppip") => {
                let line = [b"Assertion `", &self.string(0)?[..], b"' failed.\n"].concat();
                return self.emit(Stream::Errors, &line).and_then(|()| abort());
            }
            ("atexit", "ip") => self.at_exit(Pointer::default())?,
            ("__errno_location" | "__error", "p") => Val::Pointer(self.errno()?),
            ("strerror", "pi") => {
                let message = error_message(self.unsigned(0)?)?;
                self.run.constant_string(message)?
            }
            ("getenv", "pp") => {
                // Rust's library asks whether a panic is to have a backtrace.
                self.run.notes.wants_input |= !self.string(0)?.starts_with(b"RUST_");
                null()
            }
            ("setlocale", "pip") => self.run.constant_string("C")?,
            ("localeconv", "p") => {
                let point = (Type::PTR, self.run.constant_string(".")?);
                Val::Pointer(self.run.library_object("lconv", (8, true), |_| Ok(vec![(0, point)]))?)
            }
            ("clock", "i") => {
                let now = self.run.read_clock();
                self.number(now.into())
            }
            ("time", "ip") => {
                let (now, place) = (self.run.read_clock(), self.pointer(0)?);
                let now = self.number(now.into());
                if place.address != 0 {
                    self.put(place, (self.result, now.clone()))?;
                }
                now
            }
            ("clock_gettime", "iip") | ("gettimeofday", "ipp") => {
                let (now, place) =
                    (self.run.read_clock(), self.pointer(usize::from(shape == "iip"))?);
                self.put_number(place, 8, now)?;
                self.put_number(place.plus(8), 8, 0).map(|()| self.number(0))?
            }
            ("difftime", "fii") => {
                let seconds = self.signed(0)?.wrapping_sub(self.signed(1)?) as f64;
                integer(8, seconds.to_bits()).1
            }
            ("sleep" | "usleep", "ii") | ("nanosleep", "ipp") | ("fegetround", "i") => {
                self.number(0)
            }
            // No signal ever comes, so each has its default handler.
            ("signal" | "__sysv_signal", "pip") => null(),
            ("gettid", "i") => self.number(1),
            ("_Unwind_RaiseException", "ip") => {
                return self.throw(self.pointer(0)?, Symbol::new("a panic"), Pointer::default());
            }
            ("posix_memalign", "ipii") => {
                let (align, size) = (self.unsigned(1)?, self.unsigned(2)?);
                let block = self.run.heap_block(size, align, Byte::UNDEF)?;
                self.put_pointer(self.pointer(0)?, block).map(|()| self.number(0))?
            }
            ("qsort", "vpiip") => self.sort().map(|()| Val::void())?,
            ("bsearch", "pppiip") => self.search()?,
            ("setjmp" | "_setjmp" | "__sigsetjmp" | "sigsetjmp", "ip" | "ipi") => {
                self.set_jump()?
            }
            ("longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk", "vpi") => self.long_jump()?,
            // There is one thread, which never has to wait.
            ("pthread_mutex_lock" | "pthread_mutex_unlock", "ip") => self.number(0),
            _ => return Ok(None),
        }))
    }

    pub fn exit<T>(&mut self) -> Eval<T> {
        let status = self.signed(0)?;
        self.run.notes.exit_status = Some(status as u8);
        Err(Stop::Ended(format!("exit({status})")))
    }

    /// Has the function in the first argument called on `argument` at the end.
    pub fn at_exit(&mut self, argument: Pointer) -> Eval<Val> {
        let handler = (self.pointer(0)?, argument);
        self.run.runtime.c.exit_handlers.push(handler);
        Ok(self.number(0))
    }

    /// What the function in the last argument makes of two elements.
    fn compare_elements(&mut self, a: Pointer, b: Pointer) -> Eval<i32> {
        let order = self.call_on(self.pointer(self.args.len() - 1)?, &[a, b], Type::I32)?;
        Ok(self.run.count(&order)? as i32)
    }

    /// A merge sort, so that equal elements end up as they do with glibc.
    fn sort(&mut self) -> Eval<()> {
        let (start, count, size) = (self.pointer(0)?, self.unsigned(1)?, self.unsigned(2)?);
        let length = count.saturating_mul(size);
        if length == 0 {
            return Ok(());
        }
        let spot = self.reach(start, length, true)?;
        let elements = Vec::from_iter((0..count).map(|index| start.plus(index * size)));
        let (order, old) = (self.merge_sort(&elements)?, self.run.read(spot, length, None)?);
        let bytes_of =
            |it: &Pointer| &old[(it.address - start.address) as usize..][..size as usize];
        self.run.write(spot, &Vec::from_iter(order.iter().flat_map(bytes_of).copied()))
    }

    fn merge_sort(&mut self, elements: &[Pointer]) -> Eval<Vec<Pointer>> {
        if elements.len() < 2 {
            return Ok(elements.to_vec());
        }
        let (left, right) = elements.split_at(elements.len() / 2);
        let (left, right) = (self.merge_sort(left)?, self.merge_sort(right)?);
        let (mut left, mut right, mut merged) = (&left[..], &right[..], Vec::new());
        while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
            let lower = if self.compare_elements(a, b)? <= 0 { &mut left } else { &mut right };
            merged.extend(lower.split_off_first());
        }
        Ok([&merged, left, right].concat())
    }

    fn search(&mut self) -> Eval<Val> {
        let (key, start, size) = (self.pointer(0)?, self.pointer(1)?, self.unsigned(3)?);
        let mut range = 0..self.unsigned(2)?;
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let element = start.plus(middle.wrapping_mul(size));
            match self.compare_elements(key, element)? {
                0 => return Ok(Val::Pointer(element)),
                ..0 => range.end = middle,
                _ => range.start = middle + 1,
            }
        }
        Ok(null())
    }
}

pub fn abort<T>() -> Eval<T> {
    Err(Stop::Ended("abort()".into()))
}
