//! The script that the runtime plays. It is a file that the program maps at a fixed address, and
//! writes its observations back into, so that they outlast a crash.
//!
//! ```text
//! | header | saved registers | values | data and room for observations | operations |
//! ```

use std::ops::Range;
use std::time::Duration;

/// Zeroed memory that the program maps, for the objects that inputs point to.
pub const INPUT_SPACE: Range<u64> = 0x1000_0000..0x6000_0000;
/// The runtime's `malloc` has what lies between that and the tape.
const BASE: u64 = 0x7000_0000;

const STAGE: u64 = BASE;
const CURSOR: u64 = BASE + 8;
const IS_SAFE_UNFILTERED: u64 = BASE + 16;
/// A word that stays zero, which makes a fixed address a case of an indirect one.
const ZERO: u64 = BASE + 24;
/// The stack pointer before the call of the function under test, and then after it.
pub const STACK_POINTERS: u64 = BASE + 32;
/// A `struct itimerval`, whose last two words are seconds and microseconds.
const TIMER: u64 = BASE + 64;
/// What the callee-saved registers get before that call, and hold after it.
pub const SAVED_REGISTERS: u64 = BASE + 0x200;
/// The arguments or the result of the call that is being made or answered.
pub const VALUES: Range<u64> = BASE + 0x1000..BASE + 0x1_0000;

/// The program maps twice this many bytes of the tape.
pub(super) const MAX_SIZE: usize = 64 << 20;
const STAGE_STARTED: u64 = 1;
const STAGE_FINISHED: u64 = 2;
const OPERATION_SIZE: u64 = 48;

/// What `runtime.ll` and each target's assembly call these numbers, after a `$`.
pub(super) const CONSTANTS: [(&str, u64); 18] = [
    ("INPUT_START", INPUT_SPACE.start),
    ("MAPPED_SIZE", BASE - INPUT_SPACE.start),
    ("HEAP", INPUT_SPACE.end),
    ("TAPE", BASE),
    ("STAGE", STAGE),
    ("STARTED", STAGE_STARTED),
    ("FINISHED", STAGE_FINISHED),
    ("CURSOR", CURSOR),
    ("TIMER", TIMER),
    ("IS_SAFE_UNFILTERED", IS_SAFE_UNFILTERED),
    ("TARGET_ADDRESS", BASE + TARGET_OFFSET),
    ("THREAD_POINTER", INPUT_SPACE.start + (1 << 20)),
    ("TARGET_OFFSET", TARGET_OFFSET),
    ("RETURN_OFFSET", TARGET_OFFSET + 8),
    ("BEFORE_OFFSET", STACK_POINTERS - BASE),
    ("AFTER_OFFSET", STACK_POINTERS + 8 - BASE),
    ("SAVED_OFFSET", SAVED_REGISTERS - BASE),
    ("OWN_OFFSET", SAVED_REGISTERS + 0x100 - BASE),
];
const TARGET_OFFSET: u64 = 48;

/// A place in the program's memory.
#[derive(Clone, Copy)]
pub enum Address {
    Fixed(u64),
    /// So far from where the pointer at a fixed address points.
    Behind {
        pointer: u64,
        offset: i64,
    },
}

/// The numbers that `runtime.ll` switches on.
enum Opcode {
    Copy,
    Call,
    Expect,
    Resume,
    Finish,
}

/// A script of calls and memory writes for the runtime to play, as it is being written. An
/// operation is known by its index.
#[derive(Default)]
pub struct Tape {
    data: Vec<u8>,
    operations: Vec<[u64; 6]>,
    /// The `expect` operations that have yet to learn where their case ends.
    open: Vec<usize>,
}

/// A tape after the program has ended.
pub struct Played {
    bytes: Vec<u8>,
    /// The index of the first operation that was not started.
    pub position: usize,
    pub is_finished: bool,
    pub signal: Option<i32>,
}

impl Address {
    fn words(self) -> [u64; 2] {
        match self {
            Address::Fixed(address) => [ZERO, address],
            Address::Behind { pointer, offset } => [pointer, offset as u64],
        }
    }
}

impl Tape {
    /// The index of the next operation.
    pub fn position(&self) -> usize {
        self.operations.len()
    }

    pub fn size(&self) -> usize {
        self.data.len() + self.operations.len() * OPERATION_SIZE as usize
    }

    /// Takes back all from the operation at `position` on.
    pub fn truncate(&mut self, position: usize) {
        self.operations.truncate(position);
        self.open.clear();
    }

    fn add_data(&mut self, bytes: &[u8]) -> u64 {
        let address = VALUES.end + self.data.len() as u64;
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(8), 0);
        address
    }

    pub fn copy(&mut self, to: Address, from: Address, length: usize) {
        let ([a, b], [c, d]) = (to.words(), from.words());
        self.operations.push([Opcode::Copy as u64, a, b, c, d, length as u64]);
    }

    pub fn write(&mut self, to: Address, bytes: &[u8]) {
        let from = Address::Fixed(self.add_data(bytes));
        self.copy(to, from, bytes.len());
    }

    /// Writes memory down, and says where [`Played::read`] will find it.
    pub fn observe(&mut self, from: Address, length: usize) -> u64 {
        let to = self.add_data(&vec![0; length]);
        self.copy(Address::Fixed(to), from, length);
        to
    }

    /// Has `caller` call `function`. The tape goes on when that returns, or calls a stand-in.
    pub fn call(&mut self, caller: u64, function: u64) {
        self.operations.push([Opcode::Call as u64, caller, function, 0, 0, 0]);
    }

    /// Writes down which stand-in has been called, or 0 for a return. If that is not `callee`, the
    /// function is abandoned and the tape goes on at the end of the case.
    pub fn expect(&mut self, callee: u64) -> u64 {
        let to = self.add_data(&[0; 8]);
        self.open.push(self.position());
        self.operations.push([Opcode::Expect as u64, to, callee, 0, 0, 0]);
        to
    }

    /// Lets the stand-in return.
    pub fn resume(&mut self) {
        self.operations.push([Opcode::Resume as u64, 0, 0, 0, 0, 0]);
    }

    /// Leaves the function under test from inside a stand-in.
    pub fn abandon(&mut self) {
        self.expect(u64::MAX);
    }

    pub fn end_case(&mut self) {
        let end = self.position();
        for at in self.open.drain(..) {
            self.operations[at][3] = (end - at) as u64 * OPERATION_SIZE;
        }
    }

    fn address_of(&self, position: usize) -> u64 {
        VALUES.end + self.data.len() as u64 + position as u64 * OPERATION_SIZE
    }

    pub(super) fn bytes(&self, start: usize, time: Duration, is_safe_unfiltered: bool) -> Vec<u8> {
        let mut bytes = vec![0; (VALUES.end - BASE) as usize];
        for (at, word) in [
            (CURSOR, self.address_of(start)),
            (TIMER + 16, time.as_secs()),
            (TIMER + 24, time.subsec_micros().into()),
            (IS_SAFE_UNFILTERED, is_safe_unfiltered.into()),
        ] {
            bytes[(at - BASE) as usize..][..8].copy_from_slice(&word.to_le_bytes());
        }
        bytes.extend(&self.data);
        let words =
            self.operations.iter().flatten().copied().chain([Opcode::Finish as u64, 0, 0, 0, 0, 0]);
        bytes.extend(words.flat_map(u64::to_le_bytes));
        bytes
    }

    /// `None` if the program did not get as far as the tape.
    pub(super) fn played(&self, bytes: Vec<u8>, signal: Option<i32>) -> Option<Played> {
        let mut played = Played { bytes, position: 0, is_finished: false, signal };
        let done = played.word(CURSOR).saturating_sub(self.address_of(0)) / OPERATION_SIZE;
        (played.position, played.is_finished) =
            (done as usize, played.word(STAGE) == STAGE_FINISHED);
        if played.word(STAGE) == 0 { None } else { Some(played) }
    }
}

impl Played {
    pub fn read(&self, address: u64, length: usize) -> &[u8] {
        let start = (address - BASE) as usize;
        self.bytes.get(start..start + length).unwrap_or_default()
    }

    pub fn word(&self, address: u64) -> u64 {
        self.read(address, 8).try_into().map_or(0, u64::from_le_bytes)
    }
}
