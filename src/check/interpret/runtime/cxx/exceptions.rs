//! Throwing and catching, and the exception classes of the standard library.
//!
//! The search for a handler is made frame by frame, so destructors run even if there is none.

use rustc_hash::FxHashMap;

use crate::body::Symbol;
use crate::check::interpret::flow::Exception;
use crate::check::interpret::runtime::libc::printf::Values;
use crate::check::interpret::runtime::libc::process::abort;
use crate::check::interpret::runtime::{Fields, Library, Modelled, as_pointer, integer};
use crate::check::interpret::{Eval, Interpreter, OrUnsupported, Pointer, Stop, Val, unsupported};
use crate::ir::{Inst, Op, Type};

/// Each class as it is mangled, with its base.
pub const STANDARD: [(&str, &str); 13] = [
    ("St11logic_error", "St9exception"),
    ("St13runtime_error", "St9exception"),
    ("St9bad_alloc", "St9exception"),
    ("St8bad_cast", "St9exception"),
    ("St17bad_function_call", "St9exception"),
    ("St20bad_array_new_length", "St9bad_alloc"),
    ("St16invalid_argument", "St11logic_error"),
    ("St12domain_error", "St11logic_error"),
    ("St12length_error", "St11logic_error"),
    ("St12out_of_range", "St11logic_error"),
    ("St11range_error", "St13runtime_error"),
    ("St14overflow_error", "St13runtime_error"),
    ("St15underflow_error", "St13runtime_error"),
];

/// The virtual functions of an exception that holds its message: two destructors, and `what`.
const WITH_MESSAGE: [&str; 3] =
    ["_ZNSt11logic_errorD1Ev", "_ZNSt11logic_errorD0Ev", "_ZNKSt11logic_error4whatEv"];

/// The exceptions of one run.
#[derive(Default)]
pub struct State {
    /// By the address of the object.
    thrown: FxHashMap<u64, Thrown>,
    /// Those whose handlers are running, innermost last.
    caught: Vec<Pointer>,
}

/// What the runtime knows of one exception object.
struct Thrown {
    class: Symbol,
    destructor: Pointer,
    /// What the latest handler is given: the part of the object that it asks for.
    adjusted: Pointer,
    handlers: usize,
    /// How many `std::exception_ptr` lead to it.
    references: usize,
    is_in_flight: bool,
}

/// The number by which a landing pad tells this `type_info` from the others.
pub fn selector(type_info: Pointer) -> i128 {
    (type_info.address & 0x7fff_ffff).max(1).into()
}

/// The class that `text` starts with, and the rest.
fn standard_class(text: &str) -> Option<(&'static str, &str)> {
    let mut classes = STANDARD.iter().map(|it| it.0).chain(["St9exception"]);
    classes.find_map(|class| Some((class, text.strip_prefix(class)?)))
}

fn name_of(class: &str) -> &str {
    class.trim_start_matches("St").trim_start_matches(|it: char| it.is_ascii_digit())
}

impl Interpreter<'_> {
    /// What a landing pad gets of the exception `object`, unless it lets that pass.
    pub fn offer_exception(&mut self, pad: &Inst, object: Pointer) -> Eval<Option<Val>> {
        let thrown = self.runtime.exceptions.thrown.get(&object.address);
        let class = thrown.or_unsupported("an exception that C++ did not throw")?.class;
        let mut chosen = None;
        for clause in pad.operands.iter().filter_map(|it| it.constant()) {
            chosen = match self.constant(clause)? {
                Val::Members(allowed) if allowed.is_empty() => Some((-1, object)),
                Val::Pointer(any) if any.address == 0 => Some((selector(any), object)),
                Val::Pointer(wanted) => {
                    self.as_caught(object, class, wanted)?.map(|it| (selector(wanted), it))
                }
                _ => return unsupported("a dynamic exception specification"),
            };
            if chosen.is_some() {
                break;
            }
        }
        let (number, adjusted) = match (chosen, pad.op) {
            (Some(chosen), _) => chosen,
            (None, Op::LandingPad { cleanup: true }) => (0, object),
            (None, _) => return Ok(None),
        };
        self.runtime
            .exceptions
            .thrown
            .entry(object.address)
            .and_modify(|it| it.adjusted = adjusted);
        Ok(Some(Val::Members([Val::Pointer(object), integer(4, number as u64).1].into())))
    }

    /// What a handler for the `wanted` type gets, if it catches `object`.
    fn as_caught(
        &mut self,
        object: Pointer,
        class: Symbol,
        wanted: Pointer,
    ) -> Eval<Option<Pointer>> {
        let wanted = self.type_symbol(wanted)?;
        if !class.starts_with("_ZTIP") || !wanted.starts_with("_ZTIP") {
            return self.base_of(object, class, wanted);
        }
        let pointer = as_pointer(&self.load_at(object, Type::PTR)?)?;
        let [from, to] =
            [class, wanted].map(|it| it.get()["_ZTIP".len()..].trim_start_matches('K'));
        if class.starts_with("_ZTIPK") && !wanted.starts_with("_ZTIPK") {
            return Ok(None);
        } else if from == to || to == "v" {
            return Ok(Some(pointer));
        } else if pointer.address == 0 || from.starts_with('P') {
            return unsupported("this conversion of a thrown pointer");
        }
        let [from, to] = [from, to].map(|it| Symbol::new(&format!("_ZTI{it}")));
        self.base_of(pointer, from, to)
    }

    /// The entries of the virtual table with this symbol, if it is a standard exception's.
    pub fn exception_table_fields(&mut self, symbol: &str) -> Eval<Option<Fields>> {
        let Some((class, "")) = symbol.strip_prefix("_ZTV").and_then(standard_class) else {
            return Ok(None);
        };
        let entries = [
            format!("_ZTI{class}"),
            format!("_ZN{class}D1Ev"),
            format!("_ZN{class}D0Ev"),
            format!("_ZNK{class}4whatEv"),
        ];
        let field = |(name, index): (&String, u64)| {
            Ok((8 * index, (Type::PTR, self.global(Symbol::new(name))?)))
        };
        entries.iter().zip(1..).map(field).collect::<Eval<_>>().map(Some)
    }
}

impl Library<'_, '_> {
    pub(super) fn exceptions(&mut self, symbol: &str) -> Modelled {
        Ok(Some(match symbol {
            "__cxa_allocate_exception" => {
                let size = self.unsigned(0)?;
                Val::Pointer(self.new_block(size)?)
            }
            "__cxa_free_exception" => self.run.free(&self.arg(0)?).map(|()| Val::void())?,
            "__cxa_throw" => {
                let class = self.run.type_symbol(self.pointer(1)?)?;
                return self.throw(self.pointer(0)?, class, self.pointer(2)?);
            }
            "__cxa_get_exception_ptr" => Val::Pointer(self.thrown(self.pointer(0)?)?.adjusted),
            "__cxa_begin_catch" => {
                let object = self.pointer(0)?;
                self.run.runtime.exceptions.caught.push(object);
                let thrown = self.thrown(object)?;
                (thrown.handlers, thrown.is_in_flight) = (thrown.handlers + 1, false);
                Val::Pointer(thrown.adjusted)
            }
            "__cxa_end_catch" => self.end_catch().map(|()| Val::void())?,
            "__cxa_rethrow" => {
                let Some(&object) = self.run.runtime.exceptions.caught.last() else {
                    return abort();
                };
                return self.raise(object);
            }
            "__cxa_bad_cast" => return self.throw_standard("St8bad_cast", b"std::bad_cast"),
            "__cxa_throw_bad_array_new_length" => {
                return self
                    .throw_standard("St20bad_array_new_length", b"std::bad_array_new_length");
            }
            "_ZSt18uncaught_exceptionv" | "_ZSt19uncaught_exceptionsv" => {
                let thrown = self.run.runtime.exceptions.thrown.values();
                let count = thrown.filter(|it| it.is_in_flight).count();
                self.number(if symbol.ends_with("sv") { count } else { count.min(1) } as i128)
            }
            _ => return self.exception_pointers(symbol),
        }))
    }

    /// An `std::exception_ptr` is the address of the exception, or null.
    fn exception_pointers(&mut self, symbol: &str) -> Modelled {
        match symbol.strip_prefix("_ZNSt15__exception_ptr13exception_ptr").unwrap_or(symbol) {
            "_ZSt17current_exceptionv" => {
                let object = self.run.runtime.exceptions.caught.last().copied();
                self.refer_to(object.unwrap_or_default())?;
            }
            "C1EPv" => self.refer_to(self.pointer(1)?)?,
            "9_M_addrefEv" => {
                let object = self.get_pointer(self.pointer(0)?)?;
                self.refer_to(object)?;
            }
            "10_M_releaseEv" => {
                let object = self.get_pointer(self.pointer(0)?)?;
                let thrown = self.thrown(object)?;
                thrown.references = thrown.references.saturating_sub(1);
                self.destroy_if_unused(object)?;
            }
            "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE" => {
                let object = self.get_pointer(self.pointer(0)?)?;
                return self.raise(object);
            }
            "__cxa_init_primary_exception" => {
                let class = self.run.type_symbol(self.pointer(1)?)?;
                self.register(self.pointer(0)?, class, self.pointer(2)?);
                return self.arg(0).map(Some);
            }
            _ => return Ok(None),
        }
        Ok(Some(Val::void()))
    }

    /// Makes the `std::exception_ptr` in the first argument lead to `object`.
    fn refer_to(&mut self, object: Pointer) -> Eval<()> {
        if object.address != 0 {
            self.thrown(object)?.references += 1;
        }
        self.put_pointer(self.pointer(0)?, object)
    }

    fn thrown(&mut self, object: Pointer) -> Eval<&mut Thrown> {
        self.run.runtime.exceptions.thrown.get_mut(&object.address).or_unsupported("this exception")
    }

    fn register(&mut self, object: Pointer, class: Symbol, destructor: Pointer) {
        let (handlers, references, is_in_flight) = Default::default();
        let thrown =
            Thrown { class, destructor, adjusted: object, handlers, references, is_in_flight };
        self.run.runtime.exceptions.thrown.insert(object.address, thrown);
    }

    pub fn throw<T>(&mut self, object: Pointer, class: Symbol, destructor: Pointer) -> Eval<T> {
        self.register(object, class, destructor);
        self.raise(object)
    }

    fn raise<T>(&mut self, object: Pointer) -> Eval<T> {
        self.thrown(object)?.is_in_flight = true;
        self.run.exception = Some(Exception::Raised(object));
        Err(Stop::Unwound)
    }

    fn end_catch(&mut self) -> Eval<()> {
        let object =
            self.run.runtime.exceptions.caught.pop().or_unsupported("this end of a catch")?;
        let thrown = self.thrown(object)?;
        thrown.handlers = thrown.handlers.saturating_sub(1);
        self.destroy_if_unused(object)
    }

    fn destroy_if_unused(&mut self, object: Pointer) -> Eval<()> {
        let Thrown { destructor, handlers, references, is_in_flight, .. } = *self.thrown(object)?;
        if handlers + references > 0 || is_in_flight {
            return Ok(());
        } else if destructor.address != 0 {
            self.call_on(destructor, &[object], Type::VOID)?;
        }
        self.run.runtime.exceptions.thrown.remove(&object.address);
        self.run.free(&Val::Pointer(object))
    }

    pub fn throw_standard<T>(&mut self, class: &str, message: &[u8]) -> Eval<T> {
        let object = self.new_block(16)?;
        self.construct_with_message(object, message)?;
        self.throw(object, Symbol::new(&format!("_ZTI{class}")), Pointer::default())
    }

    fn construct_with_message(&mut self, object: Pointer, message: &[u8]) -> Eval<()> {
        let table = self.run.function_table("vtable for std::logic_error", 16, &WITH_MESSAGE)?;
        let message = self.new_string(message)?;
        self.put_pointer(object, table.plus(16))?;
        self.put_pointer(object.plus(8), message)
    }

    /// The members of the standard classes, and the functions such as `std::__throw_bad_alloc`.
    pub(super) fn standard_exceptions(&mut self, symbol: &str) -> Modelled {
        if let Some((_, rest)) =
            symbol.strip_prefix("_ZSt").and_then(|it| it.split_once("__throw_"))
        {
            let Some(&(class, _)) = STANDARD.iter().find(|it| rest.starts_with(name_of(it.0)))
            else {
                return Ok(None);
            };
            let message = match self.args.len() {
                0 => format!("std::{}", name_of(class)).into_bytes(),
                _ if rest.contains("_fmt") => {
                    let format = self.string(0)?;
                    self.format(&format, Values::Arguments(1))?
                }
                _ => self.string(0)?,
            };
            return self.throw_standard(class, &message);
        }
        let member = symbol.strip_prefix("_ZNK").or(symbol.strip_prefix("_ZN"));
        let Some((class, member)) = member.and_then(standard_class) else { return Ok(None) };
        let object = self.pointer(0)?;
        let has_message = !class.contains("bad_") && class != "St9exception";
        let message = match member.strip_prefix("C1E").or(member.strip_prefix("C2E")) {
            Some("PKc") => self.string(1)?,
            Some("RKS_" | "OS_") => {
                let text = self.get_pointer(self.pointer(1)?.plus(8))?;
                self.string_within(text, u64::MAX)?
            }
            Some(parameter) if parameter.contains("basic_string") => {
                self.contents(self.pointer(1)?)?
            }
            _ if matches!(member, "D0Ev" | "D1Ev" | "D2Ev") => return Ok(Some(Val::void())),
            _ if member != "4whatEv" => return Ok(None),
            _ if has_message => return self.get(object.plus(8), Type::PTR).map(Some),
            _ => {
                let text = self.new_string(format!("std::{}", name_of(class)).as_bytes())?;
                return Ok(Some(Val::Pointer(text)));
            }
        };
        self.construct_with_message(object, &message).map(|()| Some(Val::void()))
    }
}
