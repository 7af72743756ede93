//! An interpreter for LLVM IR that follows the LangRef: poison, undef, provenance and all.
//!
//! IR is not deterministic, and a checker has to err in a different direction on each side of a
//! step. So the interpreter has two ways of meeting a choice, which [`Choices`] describes. All that
//! lies outside the function, such as arguments, memory and other people's code, is its [`World`].

mod calls;
mod constant;
mod cycles;
mod exec;
mod flow;
mod inputs;
mod intrinsics;
mod linking;
mod memory;
mod monitor;
mod operations;
mod program;
mod runtime;
mod show;
mod trace;
mod transcript;
mod value;

use rustc_hash::FxHashMap;

pub use calls::external::{Callee, Event};
pub use constant::{plain_constant, size_of as size_of_global};
pub use exec::{FUEL, ProgramRun, execute, execute_with, run_main};
pub use inputs::generator::{Distribution, InputGenerator};
pub use inputs::world::{InputKey, Region, World};
pub use memory::aliasing::AliasMetadata;
pub use memory::bytes::{Byte, encode};
pub use memory::{Backing, Kind, Life, Memory, Object, ObjectId};
pub use monitor::{Conditions, Edge, Fault, FaultKind, Layout, Observations, Strictness};
pub use operations::ieee::is_nan;
pub use program::Program;
pub use trace::{Decision, Node, Origin, Site, Trace};
pub use transcript::{Effect, Transcript, transcribe};
pub use value::{Pointer, Val, member_types};

use super::Side;
use super::semantics::{Meaning, Property};
use crate::body::{BlockId, InstId, Symbol};
use crate::ir::{Atomic, Const, Module};
use crate::walk::Execution;
use calls::function::Contract;
use calls::promise::AliasTags;
use flow::Exception;
use memory::aliasing::AccessLog;

/// What to do where the LangRef allows several results.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Choices {
    /// Cover them all, and more where that is simpler: undef for a set, poison for undef, undefined
    /// behaviour for anything. Whatever such a run rules out, the code really cannot do.
    All,
    /// Take one. Whatever such a run does, the code really can do.
    One,
}

/// Why a run did not return.
#[derive(Clone, PartialEq, Debug)]
pub enum Stop {
    Undefined(String),
    /// A callee did not come back, as `exit` does not.
    Ended(String),
    /// An exception left the function.
    Unwound,
    /// The run has come back to the same state, and so never ends.
    Endless,
    OutOfFuel,
    Unsupported(String),
}

type Eval<T> = Result<T, Stop>;

#[cold]
fn undefined<T>(reason: impl Into<String>) -> Eval<T> {
    Err(Stop::Undefined(reason.into()))
}

#[cold]
fn unsupported<T>(what: impl Into<String>) -> Eval<T> {
    Err(Stop::Unsupported(what.into()))
}

trait OrUnsupported<T> {
    fn or_unsupported(self, what: &str) -> Eval<T>;
}

impl<T> OrUnsupported<T> for Option<T> {
    fn or_unsupported(self, what: &str) -> Eval<T> {
        self.map_or_else(|| unsupported(what), Ok)
    }
}

/// The options of one run of the interpreter.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// How many instructions may run.
    pub fuel: u64,
    /// Decides what no input does, such as where stack objects lie.
    pub seed: u64,
    pub rigour: Rigour,
    /// Whether to keep a [`Trace`].
    pub is_traced: bool,
    pub alternative: Alternative,
}

/// Which way the code before a step goes at the choices that are few enough to try one by one. A
/// difference counts only if it is there for every `index`.
#[derive(Clone, Copy, Default)]
pub struct Alternative {
    /// Each choice takes the next few bits.
    pub index: u8,
    /// Whether the size of what `memcmp` and the like give is such a choice, and not left to the seed.
    pub has_magnitudes: bool,
    /// Whether each object of the run starts a page, as a pass that raises its alignment may make it.
    pub is_overaligned: bool,
}

/// How many bits of an [`Alternative`] one run may take.
const ALTERNATIVE_BITS: u32 = 6;

/// How much a run checks, beyond what costs next to nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rigour {
    #[default]
    Fast,
    /// Enforces `noalias`, `!tbaa` and alias scopes.
    Aliasing,
    /// For a witness: also allows for all that fast-math flags may do, looks out for what is not
    /// modelled, and keeps each instruction's value.
    Witness,
}

/// One execution of a basic block.
#[derive(Clone, Copy)]
pub struct Visit {
    pub function: Symbol,
    pub from: Option<BlockId>,
    pub block: BlockId,
    /// The last instruction that ran, if the run stopped in the block.
    pub stopped_at: Option<InstId>,
}

/// All that a run did.
pub struct Outcome {
    pub result: Result<Val, Stop>,
    pub memory: Memory,
    pub notes: Notes,
}

/// What a run did besides its result and its memory.
#[derive(Default)]
pub struct Notes {
    pub events: Vec<Event>,
    /// Each call of a function without a body, whether or not it is an event.
    pub outside_calls: Vec<Callee>,
    pub output: Vec<u8>,
    /// For a program: its standard error, its exit status, and what [`ProgramRun`] says of it.
    errors: Vec<u8>,
    exit_status: Option<u8>,
    wants_input: bool,
    refused_allocations: usize,
    has_indeterminate_locals: bool,
    /// The operations that have to stay in order although nothing here shows it, by their mnemonics:
    /// fences, atomic accesses that another thread could notice, and volatile ones to the stack.
    pub ordered: Vec<(&'static str, Option<Atomic>)>,
    /// Kept only for the code before a step.
    pub visits: Vec<Visit>,
    pub trace: Option<Box<Trace>>,
    /// Kept only for a [`Transcript`].
    effects: Option<Vec<Effect>>,
    pub values: Vec<(InstId, String)>,
    /// How often each opcode ran. Only a run for a witness counts.
    pub counts: FxHashMap<&'static str, u64>,
    pub fuel_used: u64,
    /// The function and instruction at which the run stopped, if it did not return.
    pub stopped_at: Option<(Symbol, InstId)>,
    /// Whether a choice was met, so that the run may be more or less than the whole truth.
    pub met_choice: bool,
    /// Whether the run may depend on [`Settings::seed`].
    pub depends_on_seed: bool,
    /// How many bits of its [`Alternative`] the run has taken.
    pub alternative_bits: u32,
    allocations: usize,
    /// LLVM may do away with an allocation, and so with its failure.
    pub has_failed_allocation: bool,
    /// A function that was called, whose meaning LLVM may know although we do not.
    pub library: Option<Symbol>,
    /// How many events there had been when that function was called.
    pub events_before_library: usize,
    /// Something that the run passed through, which may account for a difference.
    pub unmodelled: Option<String>,
    /// Something that may make the code after undefined, although the run went on.
    pub suspicion: Option<&'static str>,
}

impl Notes {
    /// Notes a call of a function that LLVM may know more of than we do, if it is the first.
    fn note_library(&mut self, name: Symbol) {
        if self.library.is_none() {
            (self.library, self.events_before_library) = (Some(name), self.events.len());
        }
    }

    /// The run as it is shown, with `outcome` for how it ended.
    pub fn execution(&self, outcome: String) -> Execution {
        Execution {
            values: self.values.clone(),
            outcome,
            output: String::from_utf8_lossy(&self.output).into_owned(),
            counts: self.counts.iter().map(|(&opcode, &count)| (opcode.into(), count)).collect(),
        }
    }
}

struct Interpreter<'a> {
    program: &'a Program<'a>,
    side: Side<'a>,
    module: &'a Module,
    settings: Settings,
    world: &'a mut World,
    memory: Memory,
    notes: Notes,
    random: fastrand::Rng,
    tags: AliasTags,
    accesses: AccessLog,
    /// What the functions that are running have promised, outermost first.
    contracts: Vec<Contract>,
    /// What is on its way to a landing pad.
    exception: Option<Exception>,
    globals: FxHashMap<Symbol, ObjectId>,
    constants: FxHashMap<Const, Val>,
    /// How many calls there have been, and how many aliases are being resolved.
    call_count: u64,
    alias_depth: usize,
    runtime: runtime::Runtime,
    /// For a program that runs by itself.
    monitor: Option<Box<monitor::Monitor>>,
    cycles: cycles::Cycles,
    linked: Option<&'a linking::Linked<'a>>,
}

/// Runs a function on the world's arguments.
pub fn run(program: &Program, world: &mut World, settings: Settings) -> Outcome {
    let mut interpreter = Interpreter::new(program, world, settings);
    let result = interpreter.enter();
    Outcome { result, memory: interpreter.memory, notes: interpreter.notes }
}

impl<'a> Interpreter<'a> {
    fn new(program: &'a Program<'a>, world: &'a mut World, settings: Settings) -> Self {
        Interpreter {
            program,
            side: program.side,
            module: program.side.module,
            settings,
            world,
            memory: Memory::default(),
            notes: Notes {
                trace: if settings.is_traced { Some(Box::default()) } else { None },
                ..Notes::default()
            },
            random: fastrand::Rng::with_seed(settings.seed),
            tags: AliasTags::default(),
            accesses: AccessLog::default(),
            contracts: Vec::new(),
            exception: None,
            globals: FxHashMap::default(),
            constants: FxHashMap::default(),
            call_count: 0,
            alias_depth: 0,
            runtime: runtime::Runtime::default(),
            monitor: None,
            cycles: cycles::Cycles::default(),
            linked: None,
        }
    }

    fn note_unmodelled(&mut self, what: impl ToString) {
        self.notes.unmodelled.get_or_insert_with(|| what.to_string());
    }

    /// A promise that the code after breaks unnoticed only makes its run worse, so that is no excuse.
    fn note_spoiler(&mut self, property: Option<Property>) {
        if let Some(property) = property
            && (self.program.choices == Choices::All || property.meaning == Meaning::Unmodelled)
        {
            self.note_unmodelled(property);
        }
    }

    fn burn(&mut self, fuel: u64) -> Eval<()> {
        let used = self.notes.fuel_used.saturating_add(fuel);
        self.notes.fuel_used = used.min(self.settings.fuel.saturating_add(1));
        if self.notes.fuel_used > self.settings.fuel { Err(Stop::OutOfFuel) } else { Ok(()) }
    }

    /// Any number of `bits` bits, if the choice is the code before's and can still be tried one by one.
    fn alternative(&mut self, bits: u32) -> Option<u8> {
        let taken = self.notes.alternative_bits;
        if !self.program.is_trial || !self.must_cover() || taken + bits > ALTERNATIVE_BITS {
            return None;
        }
        self.note_progress();
        self.notes.alternative_bits += bits;
        Some(self.settings.alternative.index >> taken & ((1 << bits) - 1))
    }

    /// Notes that there is a choice here, and says whether it has to be covered rather than made.
    fn must_cover(&mut self) -> bool {
        self.notes.met_choice = true;
        self.program.choices == Choices::All
    }
}
