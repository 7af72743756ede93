//! The libraries that programs are linked with: those of C, C++ and Rust.
//!
//! What has no model here is taken from the compiler's own library, in `linking.rs`.
//!
//! Nothing here reaches the system. A program has no arguments, no input, no environment and no
//! files, and its clock counts how often it has been read. Layouts are those of 64-bit Linux.
//!
//! In an open world, where a step is judged, only the functions without hidden state are modelled.
//! The others stay events.

mod cxx;
mod intrinsics;
mod libc;
mod rust;
mod varargs;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use cxx::replaces_library_body;
pub use libc::jumps::{LongJump, changes_locals_after};
use libc::streams::Stream;
pub use varargs::VariadicArea;

use super::calls::promise::Promises;
use super::calls::{Argument, Call};
use super::memory::access::{Request, Spot};
use super::memory::{Backing, Kind};
use super::{
    Byte, Callee, Eval, Interpreter, Object, OrUnsupported, Pointer, Val, undefined, unsupported,
};
use crate::body::{Symbol, demangle_path};
use crate::ir::Signedness::Signed;
use crate::ir::{Inst, Int, MemoryEffects, Type};

/// What the libraries keep from one call to the next.
#[derive(Default)]
pub struct Runtime {
    /// Their own variables and tables, each made when it is first needed.
    objects: FxHashMap<&'static str, Pointer>,
    /// What each symbol is called in its own language, without its parameters.
    paths: FxHashMap<Symbol, Option<Rc<str>>>,
    c: libc::State,
    exceptions: cxx::exceptions::State,
    rust: rust::State,
}

/// One call of a library function.
struct Library<'r, 'a> {
    run: &'r mut Interpreter<'a>,
    inst: &'r Inst,
    symbol: Symbol,
    args: Vec<Val>,
    types: Vec<Type>,
    result: Type,
    /// Whether the attributes of the call let it write `errno`.
    may_set_errno: bool,
}

/// `None` for a function that is not modelled, or that is not called as its library declares it.
type Modelled = Eval<Option<Val>>;

/// Values with their types, each at its offset in an object.
type Fields = Vec<(u64, (Type, Val))>;

fn null() -> Val {
    Val::Pointer(Pointer::default())
}

fn integer(bytes: u64, value: u64) -> (Type, Val) {
    let width = 8 * bytes as u32;
    (Type::int(width), Val::Bits(Int::new(width, value.into())))
}

impl<'a> Interpreter<'a> {
    pub fn call_library(&mut self, symbol: Symbol, call: &Call) -> Modelled {
        let mut library = Library::of(self, symbol, call);
        match call.callee {
            Callee::Assembly(text) => library.empty_assembly(&text),
            _ => library.dispatch(),
        }
    }

    /// What an allocator does when it has no memory to give.
    pub fn refuse_allocation(&mut self, call: &Call) -> Eval<Val> {
        self.notes.refused_allocations += 1;
        let Callee::Named(symbol) = call.callee else { return Ok(null()) };
        let mut library = Library::of(self, symbol, call);
        if symbol.starts_with("_Zn") && !symbol.ends_with("nothrow_t") {
            return library.throw_standard("St9bad_alloc", b"std::bad_alloc");
        }
        if !library.may_set_errno && library.run.enforces_every_promise() {
            return undefined(format!("{symbol} sets errno, which its attributes rule out"));
        }
        library.write_errno(libc::ENOMEM).map(|()| null())
    }

    /// What a variable holds that a library defines, such as `stdout`.
    pub fn library_variable(&mut self, name: Symbol, size: u64) -> Eval<Option<Vec<Byte>>> {
        let mut image = vec![Byte::of(0); size as usize];
        let fields = match &*name {
            _ if !self.world.is_closed() => return Ok(None),
            "__libc_single_threaded" => vec![(0, integer(1, 1))],
            name if let Some(stream) = Stream::named(name) => {
                vec![(0, (Type::PTR, Val::Pointer(self.stream_object(stream)?)))]
            }
            "_ZSt3cin" => self.standard_stream_fields(Stream::Input)?,
            "_ZSt4cout" => self.standard_stream_fields(Stream::Output)?,
            "_ZSt4cerr" | "_ZSt4clog" => self.standard_stream_fields(Stream::Errors)?,
            text if let Some(fields) = self.type_info_fields(text)? => fields,
            name if let Some(fields) = self.exception_table_fields(name)? => fields,
            // The keys of a `HashMap`, which have yet to be drawn.
            name if name.contains("11RandomState3new4KEYS") => Vec::new(),
            name if name.contains("18GLOBAL_PANIC_COUNT") => Vec::new(),
            name if name.ends_with("__rust_no_alloc_shim_is_unstable") => Vec::new(),
            _ => return Ok(None),
        };
        self.paint_fields(&mut image, fields).map(|()| Some(image))
    }

    fn paint_fields(&mut self, image: &mut [Byte], fields: Fields) -> Eval<()> {
        for (offset, (ty, value)) in fields {
            let bytes = self.bytes_of(&value, ty)?;
            let place = image.get_mut(offset as usize..offset as usize + bytes.len());
            place.or_unsupported("this library's layout")?.copy_from_slice(&bytes);
        }
        Ok(())
    }

    /// A variable of the library's own, which is zero but for the `fields` at their offsets.
    fn library_object(
        &mut self,
        name: &'static str,
        (size, is_constant): (u64, bool),
        fields: impl FnOnce(&mut Self) -> Eval<Fields>,
    ) -> Eval<Pointer> {
        if let Some(&known) = self.runtime.objects.get(name) {
            return Ok(known);
        }
        let (mut image, fields) = (vec![Byte::of(0); size as usize], fields(self)?);
        self.paint_fields(&mut image, fields)?;
        let kind = Kind::Global(Symbol::new(name));
        let object =
            Object { is_constant, ..Object::new(kind, size, Backing::Image(image.into())) };
        let pointer = self.allocate(object, 16)?;
        self.runtime.objects.insert(name, pointer);
        Ok(pointer)
    }

    fn constant_string(&mut self, text: &str) -> Eval<Val> {
        let letter = |(letter, at): (u8, u64)| (at, integer(1, letter.into()));
        let letters = |_: &mut Interpreter| Ok(text.bytes().zip(0..).map(letter).collect());
        let name = Symbol::new(&format!("{text:?}")).get();
        self.library_object(name, (text.len() as u64 + 1, true), letters).map(Val::Pointer)
    }

    /// A constant table of the addresses of these functions, from `start` bytes on.
    fn function_table(&mut self, name: &'static str, start: u64, all: &[&str]) -> Eval<Pointer> {
        self.library_object(name, (start + 8 * all.len() as u64, true), |run| {
            let entry = |(function, index): (&&str, u64)| {
                Ok((start + 8 * index, (Type::PTR, run.global(Symbol::new(function))?)))
            };
            all.iter().zip(0..).map(entry).collect()
        })
    }

    /// Calls the function that `pointer` leads to, on behalf of the library that `inst` calls.
    pub(super) fn call_back(
        &mut self,
        inst: &Inst,
        pointer: &Val,
        args: Vec<(Type, Val)>,
        result: Type,
    ) -> Eval<Val> {
        let Callee::Named(symbol) = self.function_at(pointer)? else {
            return unsupported("this function pointer");
        };
        let own = self.own_definition(symbol);
        let running = self.side.definition(symbol).map(|it| (self.program, it));
        let (program, function) = match own.or(running) {
            Some(definition) => definition,
            None => {
                let (types, args) = args.iter().cloned().unzip();
                let mut library =
                    Library { run: self, inst, symbol, args, types, result, may_set_errno: true };
                if let Some(result) = library.dispatch()? {
                    return Ok(result);
                }
                self.library_definition(symbol).map_or_else(|| missing(symbol), Ok)?
            }
        };
        let argument = |((ty, value), promises): ((Type, Val), &Rc<[Promises; 2]>)| Argument {
            value,
            ty,
            promises: promises.clone(),
            origin: None,
        };
        let facts = program.function_facts(function);
        let mut args = Vec::from_iter(args.into_iter().zip(&facts.params).map(argument));
        self.in_module(program, |it| it.pass_arguments(inst, &mut args))?;
        self.run_linked((program, function), args)
    }
}

pub fn missing<T>(name: Symbol) -> Eval<T> {
    let name = demangle_path(&name).unwrap_or_else(|| name.to_string());
    unsupported(format!("a call of {name}, which the module does not define"))
}

impl<'r, 'a> Library<'r, 'a> {
    fn of(run: &'r mut Interpreter<'a>, symbol: Symbol, call: &Call<'r>) -> Self {
        let (types, args) = call.args.iter().map(|it| (it.ty, it.value.clone())).unzip();
        let writes_other = MemoryEffects::OTHER & MemoryEffects::WRITE;
        let may_set_errno = call.facts.effects.memory.contains(writes_other);
        Library { run, inst: call.inst, symbol, args, types, result: call.inst.ty, may_set_errno }
    }

    fn dispatch(&mut self) -> Modelled {
        let symbol = self.symbol;
        if let Some(name) = symbol.strip_prefix("llvm.") {
            return self.intrinsic(name);
        } else if !self.is_closed() {
            return self.libc(&symbol);
        }
        let known = self.run.runtime.paths.entry(symbol);
        let path = known.or_insert_with(|| demangle_path(&symbol).map(Rc::from)).clone();
        if path.is_none() && !symbol.starts_with("__cxa_") && &*symbol != "__dynamic_cast" {
            return self.libc(&symbol);
        } else if self.run.width(Type::PTR) != 64 {
            return Ok(None);
        }
        match (self.cxx(&symbol)?, path) {
            (None, Some(path)) => self.rust(&path),
            (result, _) => Ok(result),
        }
    }

    fn is_closed(&self) -> bool {
        self.run.world.is_closed()
    }

    /// A letter for the result and for each argument: pointer, integer, float or void.
    fn shape(&self) -> String {
        let letter = |ty: &Type| match ty {
            _ if ty.is_vector() || ty.is_aggregate() => '?',
            _ if ty.is_pointer() => 'p',
            _ if ty.int_width().is_some() => 'i',
            _ if ty.float_kind().is_some() => 'f',
            _ => 'v',
        };
        [&self.result].into_iter().chain(&self.types).map(letter).collect()
    }

    fn arg(&self, index: usize) -> Eval<Val> {
        self.args.get(index).cloned().or_unsupported("a library call with too few arguments")
    }

    fn pointer(&self, index: usize) -> Eval<Pointer> {
        as_pointer(&self.arg(index)?)
    }

    fn unsigned(&mut self, index: usize) -> Eval<u64> {
        let value = self.arg(index)?;
        self.run.count(&value)
    }

    fn signed(&mut self, index: usize) -> Eval<i64> {
        let value = self.arg(index)?;
        let bits = self.run.definite(&value, "an argument that is")?;
        Ok(bits.resize(64, Signed).to_i64().unwrap_or_default())
    }

    /// The bytes that two arguments give, as a pointer and a length.
    fn counted(&mut self, start: usize, length: usize) -> Eval<Vec<u8>> {
        let length = self.unsigned(length)?;
        self.bytes(self.pointer(start)?, length)
    }

    /// A result of the type that the call has.
    fn number(&self, value: i128) -> Val {
        Val::Bits(Int::signed(self.run.width(self.result), value))
    }

    fn reach(&mut self, at: Pointer, length: u64, is_write: bool) -> Eval<Spot> {
        self.run.reach(&Val::Pointer(at), Request { inst: self.inst, length, align: 1, is_write })
    }

    fn get(&mut self, at: Pointer, ty: Type) -> Eval<Val> {
        let spot = self.reach(at, self.run.layout(ty)?.stored, false)?;
        self.run.load(spot, ty)
    }

    fn get_number(&mut self, at: Pointer, bytes: u64) -> Eval<u64> {
        let value = self.get(at, Type::int(8 * bytes as u32))?;
        self.run.count(&value)
    }

    fn get_pointer(&mut self, at: Pointer) -> Eval<Pointer> {
        as_pointer(&self.get(at, Type::PTR)?)
    }

    fn put(&mut self, at: Pointer, (ty, value): (Type, Val)) -> Eval<()> {
        let spot = self.reach(at, self.run.layout(ty)?.stored, true)?;
        self.run.store(spot, &value, ty)
    }

    fn put_number(&mut self, at: Pointer, bytes: u64, value: u64) -> Eval<()> {
        self.put(at, integer(bytes, value))
    }

    fn put_pointer(&mut self, at: Pointer, value: Pointer) -> Eval<()> {
        self.put(at, (Type::PTR, Val::Pointer(value)))
    }

    /// Bytes that the library looks at, and does not merely copy.
    fn bytes(&mut self, at: Pointer, length: u64) -> Eval<Vec<u8>> {
        if length == 0 {
            return Ok(Vec::new());
        }
        let spot = self.reach(at, length, false)?;
        self.run.burn(length)?;
        let bytes = self.run.read(spot, length, None)?;
        self.run.notes.depends_on_seed |= bytes.iter().any(|it| it.object.is_some());
        if bytes.iter().any(|it| it.free | it.poison != 0) {
            self.run.note_pick();
            if self.run.must_cover() {
                return undefined("the C library reads uninitialised memory");
            }
        }
        Ok(bytes.iter().map(|it| it.bits).collect())
    }

    fn put_bytes(&mut self, at: Pointer, bytes: &[u8]) -> Eval<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let spot = self.reach(at, bytes.len() as u64, true)?;
        self.run.write(spot, &Vec::from_iter(bytes.iter().map(|&it| Byte::of(it))))
    }

    fn copy(&mut self, to: Pointer, from: Pointer, length: u64, may_overlap: bool) -> Eval<()> {
        let (to, from) = (Val::Pointer(to), Val::Pointer(from));
        self.run.copy(self.inst, (&to, 1), (&from, 1), length, may_overlap)
    }

    /// Memory that `free` takes back.
    fn new_block(&mut self, size: u64) -> Eval<Pointer> {
        self.run.heap_block(size, 1, Byte::UNDEF)
    }

    fn new_string(&mut self, text: &[u8]) -> Eval<Pointer> {
        let block = self.new_block(text.len() as u64 + 1)?;
        self.put_bytes(block, &[text, b"\0"].concat()).map(|()| block)
    }

    /// Calls a function of the program, or of the library, on pointers.
    fn call_on(&mut self, function: Pointer, args: &[Pointer], result: Type) -> Eval<Val> {
        let args = args.iter().map(|&it| (Type::PTR, Val::Pointer(it))).collect();
        self.run.call_back(self.inst, &Val::Pointer(function), args, result)
    }
}

fn as_pointer(value: &Val) -> Eval<Pointer> {
    match value {
        Val::Pointer(pointer) => Ok(*pointer),
        _ if value.is_ill_defined() => undefined("the library uses a poison or undef pointer"),
        _ => unsupported("a library call with the wrong types"),
    }
}
