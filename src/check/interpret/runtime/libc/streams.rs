//! The standard streams.

use crate::check::interpret::runtime::{Library, Modelled, null};
use crate::check::interpret::{Eval, Interpreter, Pointer, Val, unsupported};

const EOF: i128 = -1;

/// The only files that a program has, in the order of their descriptors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Input,
    Output,
    Errors,
}

const STREAMS: [(Stream, &str, &str); 3] = [
    (Stream::Input, "stdin", "__stdinp"),
    (Stream::Output, "stdout", "__stdoutp"),
    (Stream::Errors, "stderr", "__stderrp"),
];

impl Stream {
    /// By the variable that points to it, on Linux or on macOS.
    pub fn named(name: &str) -> Option<Stream> {
        STREAMS.iter().find(|it| name == it.1 || name == it.2).map(|it| it.0)
    }
}

impl Interpreter<'_> {
    /// glibc's inline functions find no buffer in a `FILE` of zeros, and so call the library.
    pub fn stream_object(&mut self, stream: Stream) -> Eval<Pointer> {
        self.library_object(STREAMS[stream as usize].1, (216, false), |_| Ok(Vec::new()))
    }
}

impl Library<'_, '_> {
    pub(super) fn streams(&mut self, name: &str, shape: &str) -> Modelled {
        let count = match (name, shape) {
            ("putchar", "ii") => {
                let letter = self.unsigned(0)? as u8;
                self.emit(Stream::Output, &[letter]).map(|()| letter.into())?
            }
            ("puts", "ip") => {
                let line = [self.string(0)?, vec![b'\n']].concat();
                self.emit(Stream::Output, &line).map(|()| line.len() as i128)?
            }
            ("fputc" | "putc" | "_IO_putc", "iip") => {
                let letter = self.unsigned(0)? as u8;
                self.emit_to(1, &[letter]).map(|()| letter.into())?
            }
            ("fputs", "ipp") => {
                let text = self.string(0)?;
                self.emit_to(1, &text).map(|()| 1)?
            }
            ("fwrite", "ipiip") => {
                let (size, count) = (self.unsigned(1)?, self.unsigned(2)?);
                if size == 0 || count == 0 {
                    return Ok(Some(self.number(0)));
                }
                let bytes = self.bytes(self.pointer(0)?, size.saturating_mul(count))?;
                self.emit_to(3, &bytes).map(|()| count.into())?
            }
            _ if !self.is_closed() => return Ok(None),
            ("__overflow", "ipi") => {
                let letter = self.unsigned(1)? as u8;
                self.emit_to(0, &[letter]).map(|()| letter.into())?
            }
            ("write", "iipi") => {
                let bytes = self.counted(1, 2)?;
                self.emit_to_descriptor(&bytes).map(|()| bytes.len() as i128)?
            }
            ("perror", "vp") => {
                let start = match self.pointer(0)?.address {
                    0 => Vec::new(),
                    _ => self.string(0)?,
                };
                let errno = self.errno()?;
                let message = super::process::error_message(self.get_number(errno, 4)?)?;
                let colon: &[u8] = if start.is_empty() { b"" } else { b": " };
                let line = [&start, colon, message.as_bytes(), b"\n"].concat();
                return self.emit(Stream::Errors, &line).map(|()| Some(Val::void()));
            }
            ("fflush" | "fclose" | "ferror", "ip") | ("setvbuf", "ippii") | ("isatty", "ii") => 0,
            ("setbuf", "vpp") | ("flockfile" | "funlockfile" | "clearerr", "vp") => {
                return Ok(Some(Val::void()));
            }
            ("fileno", "ip") => self.stream(0)? as i128,
            ("feof", "ip") => {
                (self.stream(0)? == Stream::Input && self.run.notes.wants_input).into()
            }
            ("getchar", "i") | ("getc" | "fgetc" | "__uflow", "ip") => self.at_end_of_input(EOF),
            ("scanf" | "fscanf", _) if shape.starts_with("ip") => self.at_end_of_input(EOF),
            ("getline", "ippp") | ("getdelim" | "__getdelim", "ippip") => self.at_end_of_input(EOF),
            ("read", "iipi") if self.unsigned(0)? == 0 => self.at_end_of_input(0),
            ("fread", "ipiip") => self.at_end_of_input(0),
            ("fgets", "ppip") => {
                self.at_end_of_input(0);
                return Ok(Some(null()));
            }
            _ => return Ok(None),
        };
        Ok(Some(self.number(count)))
    }

    fn at_end_of_input(&mut self, result: i128) -> i128 {
        self.run.notes.wants_input = true;
        result
    }

    fn stream(&mut self, index: usize) -> Eval<Stream> {
        let file = self.pointer(index)?;
        for (stream, ..) in STREAMS {
            if self.run.stream_object(stream)?.address == file.address {
                return Ok(stream);
            }
        }
        unsupported("a stream other than the standard ones")
    }

    pub fn emit(&mut self, stream: Stream, bytes: &[u8]) -> Eval<()> {
        self.run.burn(bytes.len() as u64 / 4)?;
        match stream {
            Stream::Output => {
                if !bytes.is_empty() && self.run.runtime.c.last_stream.take().is_some() {
                    self.run.notes.output.extend(b"[to stdout] ");
                }
                self.run.notes.output.extend(bytes);
            }
            Stream::Errors => self.run.notes.errors.extend(bytes),
            Stream::Input => return unsupported("a write to the standard input"),
        }
        Ok(())
    }

    /// Writes to the file descriptor in the first argument.
    pub(super) fn emit_to_descriptor(&mut self, bytes: &[u8]) -> Eval<()> {
        match STREAMS.get(self.unsigned(0)? as usize) {
            Some(&(stream, ..)) => self.emit(stream, bytes),
            None => unsupported("a stream other than the standard ones"),
        }
    }

    /// Writes to the stream at `index` of the arguments. An open world may have any streams, so
    /// the output says there which one is meant, and where the write stands among the events.
    pub(super) fn emit_to(&mut self, index: usize, bytes: &[u8]) -> Eval<()> {
        if self.is_closed() {
            let stream = self.stream(index)?;
            return self.emit(stream, bytes);
        }
        let (file, run) = (self.pointer(index)?, &mut *self.run);
        // The write may fail, so no number of runs covers all that the call can do.
        run.notes.met_choice = true;
        if file.object.is_none_or(|it| it.is_local()) {
            return unsupported("a stream that does not come from outside");
        }
        let place = (file.address, run.notes.events.len());
        if !bytes.is_empty() && run.runtime.c.last_stream.replace(place) != Some(place) {
            let name =
                run.world.show(run.module, &run.memory, &Val::Pointer(file), self.types[index]);
            run.notes.output.extend(format!("[to {name} after {} calls] ", place.1).bytes());
        }
        run.notes.output.extend(bytes);
        Ok(())
    }
}
