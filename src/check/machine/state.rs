//! The machine's registers and memory.

use rustc_hash::FxHashMap;

use super::context::{Context, STACK};
use super::input::{Input, Location, Values, digest, mix};
use super::program::Program;
use crate::body::{BlockId, Symbol, Var};
use crate::mir::{Address, Inst, Operand, Register, RegisterFlags};

/// No object lies below this address.
const NULL_ZONE: u64 = 16;
/// How long a chain of definitions is followed back from where a run began.
const RECALL_DEPTH: u32 = 8;

/// Why the run of a function cannot go on.
#[derive(Clone, PartialEq, Debug)]
pub enum Halt {
    /// The linker could not encode an address, so there is no program to run.
    Link(String),
    Undefined(String),
    Fuel,
}

/// Why a run may not be what a real machine does.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Approximation {
    Unmodelled(Symbol),
    Undefined,
    Misaligned,
    Null,
    FixedContents,
    Callee(Symbol),
    Promise,
    Flag,
    LongShift,
}

impl std::fmt::Display for Approximation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Approximation::Unmodelled(what) => write!(f, "passwalk does not model {what}"),
            Approximation::Undefined => f.write_str("the code reads an undefined value"),
            Approximation::Misaligned => f.write_str("an access is misaligned"),
            Approximation::Null => f.write_str("the code accesses a null pointer"),
            Approximation::FixedContents => f.write_str("the contents of a constant are made up"),
            Approximation::Callee(name) => write!(f, "the result of {name} is made up"),
            Approximation::Promise => {
                f.write_str("an input may break a signext or zeroext promise")
            }
            Approximation::Flag => f.write_str("an operation may break a flag such as nsw"),
            Approximation::LongShift => {
                f.write_str("a shift by 32 or more has no documented result")
            }
        }
    }
}

/// Where control goes after an instruction.
pub enum Flow {
    Next,
    Jump(BlockId),
    Leave,
}

/// The state of one run of Machine IR.
pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub context: &'a Context<'a>,
    pub input: &'a Input,
    virtuals: FxHashMap<Symbol, u64>,
    cells: FxHashMap<Symbol, u64>,
    calls: usize,
    recalling: u32,
    pub stored: FxHashMap<u64, u8>,
    pub stored_before_calls: Vec<FxHashMap<u64, u8>>,
    /// No address leads to a spill slot, so those are apart from memory.
    spilled: FxHashMap<Symbol, u64>,
    /// A digest of `stored` that does not depend on the order of the stores.
    pub memory_digest: u64,
    /// A digest of every access and every block entered, in order.
    pub history: u64,
    pub reads: Values,
    pub approximation: Option<Approximation>,
    pub began_at_entry: bool,
    /// The address and value of the last store.
    pub last_store: Option<(u64, u64)>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, input: &'a Input, began_at_entry: bool) -> Self {
        Machine {
            program,
            context: program.context,
            input,
            virtuals: FxHashMap::default(),
            cells: FxHashMap::default(),
            calls: 0,
            recalling: 0,
            stored: FxHashMap::default(),
            stored_before_calls: Vec::new(),
            spilled: FxHashMap::default(),
            memory_digest: 0,
            history: 0,
            reads: Values::default(),
            approximation: None,
            began_at_entry,
            last_store: None,
        }
    }

    pub fn approximate(&mut self, approximation: Approximation) {
        self.approximation.get_or_insert(approximation);
    }

    /// Stands for a value that we cannot work out. It depends on `what` and `inputs` alone.
    pub fn guess(&mut self, what: Symbol, inputs: u64) -> u64 {
        self.approximate(Approximation::Unmodelled(what));
        let random = mix(mix(self.input.seed.unwrap_or_default(), digest(&what)), inputs);
        // A comparison has to come out both ways.
        if random & 1 == 0 { random >> 1 & 1 } else { self.context.word(random) }
    }

    pub fn read_input(&mut self, location: Location) -> u64 {
        let (input, context) = (self.input, self.context);
        *self.reads.entry(location).or_insert_with(|| input.value(context, location))
    }

    /// The value of operand `index`.
    pub fn get(&mut self, inst: &Inst, index: usize) -> Result<u64, Halt> {
        let missing = || Halt::Undefined(format!("{} lacks an operand", inst.opcode));
        self.evaluate(inst.operands.get(index).ok_or_else(missing)?)
    }

    pub fn evaluate(&mut self, operand: &Operand) -> Result<u64, Halt> {
        Ok(match *operand {
            Operand::Register(register) if register.flags.contains(RegisterFlags::UNDEF) => {
                self.approximate(Approximation::Undefined);
                0
            }
            Operand::Register(register) => self.read(&register),
            Operand::Immediate(value, _) => self.context.word(value as u64),
            Operand::Stack(object) => {
                let given = self.input.given.get(&Location::Symbol(object));
                given.copied().unwrap_or_else(|| self.context.object_address(object))
            }
            Operand::Address(address) => self.context.isa.relocate(self, address)?,
            Operand::Block(block) => self.guess(self.program.function.label(block).name, 0),
            Operand::Mask(text) | Operand::Other(text) => self.guess(text, 0),
        })
    }

    /// The symbol's address plus the offset, whatever part of that the operand wants.
    pub fn address_of(&mut self, operand: Address) -> u64 {
        let start = self.read_input(Location::Symbol(operand.symbol));
        self.context.word(start.wrapping_add_signed(operand.offset))
    }

    /// The spill slot that operand `index` names.
    pub fn spill_slot(&self, inst: &Inst, index: usize) -> Option<Symbol> {
        match *inst.operands.get(index)? {
            Operand::Stack(slot) if self.program.function.header().is_spill_slot(slot) => {
                Some(slot)
            }
            _ => None,
        }
    }

    pub fn spill(&mut self, slot: Symbol, value: u64) {
        self.spilled.insert(slot, value);
    }

    pub fn reload(&mut self, slot: Symbol) -> Result<u64, Halt> {
        let empty = || Halt::Undefined(format!("{slot} is read before it is written"));
        self.spilled.get(&slot).copied().ok_or_else(empty)
    }

    pub fn read(&mut self, register: &Register) -> u64 {
        let whole = register.var.map_or(0, |var| self.read_var(var));
        register.part.map_or(whole, |part| self.guess(part, whole))
    }

    pub fn read_var(&mut self, var: Var) -> u64 {
        match var {
            Var::Virtual(name) => {
                self.virtuals.get(&name).copied().unwrap_or_else(|| self.recall(name))
            }
            Var::Physical(name) => match self.context.cells(name)[..] {
                [cell] => self.read_cell(cell),
                [low, high] => self.read_cell(low) | self.read_cell(high) << 32,
                ref cells => {
                    let parts = cells.iter().fold(0, |all, &cell| mix(all, self.read_cell(cell)));
                    self.guess(Symbol::new("a register of more than 64 bits"), parts)
                }
            },
            Var::Result(_) | Var::Param(_) => 0,
        }
    }

    pub fn read_cell(&mut self, cell: Symbol) -> u64 {
        if self.context.isa.is_zero(&cell) {
            return 0;
        }
        if let Some(&value) = self.cells.get(&cell) {
            return value;
        }
        let is_clobbered = self.calls > 0 && !self.context.arch.call_preserves(&cell);
        let location = if is_clobbered {
            Location::AfterCall(self.calls, cell)
        } else {
            Location::Register(cell)
        };
        let value = self.read_input(location);
        let is_too_large = self.context.promised_limit.is_some_and(|limit| value >= limit);
        if is_too_large && cell != self.context.stack_pointer {
            self.approximate(Approximation::Promise);
        }
        value
    }

    /// The value of a virtual register that this run has not defined, as it began further on.
    /// Arithmetic is done now, so that addresses and constants are right; the rest is an input.
    fn recall(&mut self, name: Symbol) -> u64 {
        if self.began_at_entry {
            self.approximate(Approximation::Undefined);
        } else if let Some(&def) = self.program.defs.get(&Var::Virtual(name))
            && self.recalling < RECALL_DEPTH
            && self.is_arithmetic(def)
        {
            self.recalling += 1;
            let done = self.perform(def);
            self.recalling -= 1;
            if let (Ok(_), Some(&value)) = (done, self.virtuals.get(&name)) {
                return value;
            }
        }
        self.read_input(Location::Register(name))
    }

    /// Writes the register that is operand `index`.
    pub fn set(&mut self, inst: &Inst, index: usize, value: u64) {
        if let Some(Operand::Register(register)) = inst.operands.get(index) {
            self.write(register, value);
        }
    }

    pub fn write(&mut self, register: &Register, mut value: u64) {
        if let (Some(part), Some(var)) = (register.part, register.var) {
            let is_fresh = register.flags.contains(RegisterFlags::UNDEF);
            let rest = if is_fresh { 0 } else { self.read_var(var) };
            value = self.guess(part, mix(rest, value));
        }
        match register.var {
            Some(Var::Virtual(name)) => _ = self.virtuals.insert(name, value),
            Some(Var::Physical(name)) => match self.context.cells(name)[..] {
                [cell] => _ = self.cells.insert(cell, value),
                ref cells => {
                    let halves = [value & 0xffff_ffff, value >> 32].into_iter().cycle();
                    self.cells.extend(cells.iter().copied().zip(halves));
                }
            },
            _ => {}
        }
    }

    /// Forgets the registers that a callee may change, which makes them inputs again.
    pub fn return_from_call(&mut self) {
        self.calls += 1;
        self.cells.retain(|cell, _| self.context.arch.call_preserves(cell));
    }

    /// Makes every byte an input again.
    pub fn forget_memory(&mut self) {
        self.stored_before_calls.push(std::mem::take(&mut self.stored));
    }

    /// The addresses of the bytes of an access.
    fn access(&mut self, address: u64, bytes: u32) -> impl Iterator<Item = u64> + use<'a> {
        let (context, address) = (self.context, self.context.word(address));
        self.history = mix(self.history, mix(address, bytes.into()));
        if address < NULL_ZONE {
            self.approximate(Approximation::Null);
        } else if !address.is_multiple_of(bytes.into()) {
            self.approximate(Approximation::Misaligned);
        } else if context.has_fixed_contents(address) {
            self.approximate(Approximation::FixedContents);
        }
        (0..bytes).map(move |offset| context.word(address.wrapping_add(offset.into())))
    }

    pub fn load(&mut self, address: u64, bytes: u32) -> u64 {
        let mut value = 0;
        for (index, address) in self.access(address, bytes).enumerate() {
            let stored = self.stored.get(&address).copied().map(u64::from);
            if stored.is_none() && self.context.is_local(address) {
                self.approximate(Approximation::Undefined);
            }
            let location = Location::of_byte(self.stored_before_calls.len(), address);
            value |= stored.unwrap_or_else(|| self.read_input(location)) << (8 * index);
        }
        value
    }

    pub fn store(&mut self, address: u64, bytes: u32, value: u64) {
        let value = value & (u64::MAX >> (64 - 8 * bytes));
        self.last_store = Some((self.context.word(address), value));
        for (address, byte) in self.access(address, bytes).zip(value.to_le_bytes()) {
            let old = self.stored.insert(address, byte);
            for byte in old.into_iter().chain([byte]) {
                self.memory_digest ^= mix(address, byte.into());
            }
        }
    }

    /// The bytes that were written and outlive the function.
    pub fn lasting_stores(&mut self) -> FxHashMap<u64, u8> {
        let mut stored = std::mem::take(&mut self.stored);
        stored.retain(|address, _| !STACK.contains(address));
        stored
    }
}

/// The lowest `bits` bits of `value`, as a signed number.
pub fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// Goes to the block that `inst` names if `is_taken`.
pub fn branch(inst: &Inst, is_taken: bool) -> Flow {
    match inst.destinations().next() {
        Some(block) if is_taken => Flow::Jump(block),
        _ => Flow::Next,
    }
}
