//! The parts of a C++ stream. Inline code uses their fields, so those lie where libstdc++ has them.

use crate::check::interpret::runtime::libc::streams::Stream;
use crate::check::interpret::runtime::{Fields, Library, Modelled, integer};
use crate::check::interpret::{Eval, Interpreter, Pointer, Val, unsupported};
use crate::ir::Type;

/// The offsets in a `basic_ios`.
pub const PRECISION: u64 = 8;
pub const WIDTH: u64 = 16;
const FLAGS: u64 = 24;
const THROWING_STATES: u64 = 28;
const STATE: u64 = 32;
const TIED_STREAM: u64 = 216;
pub const FILL: u64 = 224;
pub const BUFFER: u64 = 232;
const FACET: u64 = 240;
/// The offsets in the `ctype` facet of its classes, and of a flag that the table for `widen` follows.
const CLASSES: u64 = 48;
const WIDENING: u64 = 56;

/// The bits of a stream's state.
const IS_BAD: u64 = 1;
pub const IS_AT_END: u64 = 2;
pub const HAS_FAILED: u64 = 4;

const INIT: &str = "_ZNSt9basic_iosIcSt11char_traitsIcEE4initEPSt15basic_streambufIcS1_E";
const IMBUE: &str = "_ZNSt9basic_iosIcSt11char_traitsIcEE5imbueERKSt6locale";
/// Stands for each virtual function that has no model.
const UNKNOWN: &str = "_ZNSt6stream16virtual_functionEv";

/// The virtual functions of a `streambuf` that have models, by their places in its table.
#[derive(Clone, Copy)]
pub enum BufferMethod {
    Sync = 6,
    Underflow = 9,
    Uflow = 10,
    Xsputn = 12,
    Overflow = 13,
}

/// What the buffers of the standard streams have at those places.
const STANDARD_METHODS: [(BufferMethod, &str); 5] = [
    (BufferMethod::Sync, "_ZNSt5stdio4syncEv"),
    (BufferMethod::Underflow, "_ZNSt5stdio9underflowEv"),
    (BufferMethod::Uflow, "_ZNSt5stdio9underflowEv"),
    (BufferMethod::Xsputn, "_ZNSt5stdio6xsputnEPKcl"),
    (BufferMethod::Overflow, "_ZNSt5stdio8overflowEi"),
];

bitflags::bitflags! {
    /// How a stream spells and reads values.
    #[derive(Clone, Copy)]
    pub struct Format: u64 {
        const BOOL_ALPHA = 1;
        const DECIMAL = 1 << 1;
        const FIXED = 1 << 2;
        const HEXADECIMAL = 1 << 3;
        const INTERNAL = 1 << 4;
        const LEFT = 1 << 5;
        const OCTAL = 1 << 6;
        const SCIENTIFIC = 1 << 8;
        const SHOW_BASE = 1 << 9;
        const SHOW_POINT = 1 << 10;
        const SHOW_PLUS = 1 << 11;
        const SKIP_SPACE = 1 << 12;
        const UPPER_CASE = 1 << 14;
    }
}

/// Whether the model of a function is used even by the library, whose own body needs real locales.
pub fn replaces_library_body(symbol: &str) -> bool {
    symbol == INIT || symbol == IMBUE
}

impl Interpreter<'_> {
    pub fn standard_stream_fields(&mut self, stream: Stream) -> Eval<Fields> {
        // The `basic_ios` comes last, and an input stream has a count before it.
        let (name, base) = match stream {
            Stream::Input => ("vtable for std::istream", 16),
            _ => ("vtable for std::ostream", 8),
        };
        let table = self.library_object(name, (32, true), |_| Ok(vec![(0, integer(8, base))]))?;
        let buffer = self.standard_buffer(stream)?;
        let fields = self.initial_fields(buffer)?.into_iter().map(|it| (base + it.0, it.1));
        Ok(fields.chain([(0, (Type::PTR, Val::Pointer(table.plus(24))))]).collect())
    }

    /// The `streambuf` of a standard stream. It has no room for characters, so inline code calls
    /// its virtual functions for each.
    fn standard_buffer(&mut self, stream: Stream) -> Eval<Pointer> {
        let name = ["buffer of std::cin", "buffer of std::cout", "buffer of std::cerr"];
        self.library_object(name[stream as usize], (64, false), |run| {
            let mut methods = [UNKNOWN; BufferMethod::Overflow as usize + 1];
            for (method, symbol) in STANDARD_METHODS {
                methods[method as usize] = symbol;
            }
            let table = run.function_table("vtable for std::streambuf", 16, &methods)?;
            Ok(vec![(0, (Type::PTR, Val::Pointer(table.plus(16))))])
        })
    }

    /// The fields of a new `basic_ios`.
    fn initial_fields(&mut self, buffer: Pointer) -> Eval<Fields> {
        Ok(vec![
            (PRECISION, integer(8, 6)),
            (WIDTH, integer(8, 0)),
            (FLAGS, integer(4, (Format::DECIMAL | Format::SKIP_SPACE).bits())),
            (THROWING_STATES, integer(4, 0)),
            (STATE, integer(4, if buffer.address == 0 { IS_BAD } else { 0 })),
            (TIED_STREAM, (Type::PTR, Val::Pointer(Pointer::default()))),
            (FILL, integer(1, b' '.into())),
            (FILL + 1, integer(1, 1)),
            (BUFFER, (Type::PTR, Val::Pointer(buffer))),
            (FACET, (Type::PTR, Val::Pointer(self.character_facet()?))),
        ])
    }

    fn character_facet(&mut self) -> Eval<Pointer> {
        self.library_object("std::ctype<char>", (576, true), |run| {
            let table = run.function_table("vtable for std::ctype<char>", 16, &[UNKNOWN; 10])?;
            let pointers = [(0, table.plus(16)), (CLASSES, run.table_of_classes()?)];
            let pointers = pointers.map(|(offset, it)| (offset, (Type::PTR, Val::Pointer(it))));
            let letters = (0..256).map(|it| (WIDENING + 1 + it, integer(1, it)));
            Ok(letters.chain([(WIDENING, integer(1, 1))]).chain(pointers).collect())
        })
    }
}

impl Library<'_, '_> {
    /// There is only the "C" locale, so a `std::locale` needs no contents.
    pub(super) fn stream_parts(&mut self, symbol: &str) -> Modelled {
        Ok(Some(match symbol {
            "_ZNSt8ios_base4InitC1Ev"
            | "_ZNSt8ios_base4InitD1Ev"
            | "_ZNSt8ios_baseC2Ev"
            | "_ZNSt8ios_baseD2Ev"
            | "_ZNSt6localeD1Ev" => Val::void(),
            "_ZNSt6localeC1Ev" | "_ZNSt6localeC1ERKS_" | IMBUE => {
                self.put_pointer(self.pointer(0)?, Pointer::default()).map(|()| Val::void())?
            }
            "_ZNSt6localeaSERKS_" => self.arg(0)?,
            "_ZSt9use_facetISt5ctypeIcEERKT_RKSt6locale" => {
                Val::Pointer(self.run.character_facet()?)
            }
            "_ZNSt8ios_base15sync_with_stdioEb" => self.number(1),
            INIT => {
                for (offset, value) in self.run.initial_fields(self.pointer(1)?)? {
                    self.put(self.pointer(0)?.plus(offset), value)?;
                }
                Val::void()
            }
            "_ZNSt5stdio4syncEv" => self.number(0),
            "_ZNSt5stdio9underflowEv" => {
                self.run.notes.wants_input = true;
                self.number(-1)
            }
            "_ZNSt5stdio6xsputnEPKcl" => {
                let text = self.counted(1, 2)?;
                self.write_to_buffer(self.pointer(0)?, &text).and_then(|()| self.arg(2))?
            }
            "_ZNSt5stdio8overflowEi" => {
                let letter = self.unsigned(1)? as u8;
                self.write_to_buffer(self.pointer(0)?, &[letter]).and_then(|()| self.arg(1))?
            }
            _ => return Ok(None),
        }))
    }

    /// The `basic_ios` of the stream in the first argument. It is a virtual base.
    pub(super) fn stream_base(&mut self) -> Eval<Pointer> {
        let stream = self.pointer(0)?;
        let table = self.get_pointer(stream)?;
        Ok(stream.plus(self.get_number(table.plus(-24i64 as u64), 8)?))
    }

    pub(super) fn stream_format(&mut self, base: Pointer) -> Eval<Format> {
        self.get_number(base.plus(FLAGS), 4).map(Format::from_bits_retain)
    }

    pub(super) fn stream_state(&mut self, base: Pointer) -> Eval<u64> {
        self.get_number(base.plus(STATE), 4)
    }

    pub(super) fn add_to_state(&mut self, base: Pointer, bits: u64) -> Eval<()> {
        if self.get_number(base.plus(THROWING_STATES), 4)? & bits != 0 {
            return unsupported("a stream that throws");
        }
        let state = self.stream_state(base)?;
        self.put_number(base.plus(STATE), 4, state | bits)
    }

    /// `more` are the arguments after the buffer.
    pub(super) fn call_buffer(
        &mut self,
        buffer: Pointer,
        method: BufferMethod,
        more: Vec<(Type, Val)>,
    ) -> Eval<Val> {
        let table = self.get_pointer(buffer)?;
        let function = self.get(table.plus(8 * method as u64), Type::PTR)?;
        let args = [vec![(Type::PTR, Val::Pointer(buffer))], more].concat();
        self.run.call_back(self.inst, &function, args, Type::I32)
    }

    pub(super) fn write_to_buffer(&mut self, buffer: Pointer, text: &[u8]) -> Eval<()> {
        for stream in [Stream::Output, Stream::Errors, Stream::Input] {
            if self.run.standard_buffer(stream)?.address == buffer.address {
                return self.emit(stream, text);
            }
        }
        let copy = Val::Pointer(self.new_string(text)?);
        let args = vec![(Type::PTR, copy.clone()), integer(8, text.len() as u64)];
        self.call_buffer(buffer, BufferMethod::Xsputn, args)?;
        self.run.free(&copy)
    }
}
