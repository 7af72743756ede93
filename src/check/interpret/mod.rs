//! An interpreter for LLVM IR that follows the LangRef: poison, undef, provenance and all.
//!
//! IR is not deterministic, and a checker has to err in a different direction on each side of a
//! step. So the interpreter has two ways of meeting a choice, which [`Choices`] describes. All that
//! lies outside the function, such as arguments, memory and other people's code, is its [`World`].

mod calls;
mod constant;
mod exec;
mod flow;
mod inputs;
mod intrinsics;
mod memory;
mod operations;
mod show;
mod value;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use calls::external::{Callee, Event};
pub use constant::plain_constant;
pub use exec::{Ending, FUEL, execute, execute_within};
pub use inputs::generator::{Distribution, InputGenerator};
pub use inputs::world::{InputKey, World};
pub use memory::bytes::{Byte, encode};
pub use memory::{Life, Memory, Object, ObjectId};
pub use operations::ieee::is_nan;
pub use value::{Pointer, Val, member_types};

use super::Side;
use crate::body::{BlockId, InstId, Symbol};
use crate::ir::{Const, Module};
use calls::function::{Contract, Traits};
use calls::promise::AliasTags;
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

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub choices: Choices,
    /// The module on the other side of the step, or this one again.
    pub other: &'a Module,
    /// How many instructions may run.
    pub fuel: u64,
    /// Decides what no input does, such as where stack objects lie.
    pub seed: u64,
    /// Also enforce `noalias`, `!tbaa` and alias scopes, and keep each instruction's value.
    pub is_careful: bool,
}

/// All that a run did.
pub struct Outcome {
    pub result: Result<Val, Stop>,
    pub memory: Memory,
    pub notes: Notes,
}

#[derive(Default)]
pub struct Notes {
    pub events: Vec<Event>,
    pub output: Vec<u8>,
    /// The entry function's blocks as they were left, each with how many of the world's draws had
    /// been used by then. A long run keeps each block's first visit only.
    pub path: FxHashMap<BlockId, usize>,
    pub values: Vec<(InstId, String)>,
    pub fuel_used: u64,
    /// The function and instruction at which the run stopped, if it did not return.
    pub stopped_at: Option<(Symbol, InstId)>,
    /// Whether a choice was met, so that the run may be more or less than the whole truth.
    pub met_choice: bool,
    /// Whether the run may depend on [`Settings::seed`].
    pub depends_on_seed: bool,
    /// A function that was called, whose meaning LLVM may know although we do not.
    pub library: Option<Symbol>,
}

struct Interpreter<'a> {
    side: Side<'a>,
    module: &'a Module,
    settings: Settings<'a>,
    world: &'a mut World,
    memory: Memory,
    notes: Notes,
    random: fastrand::Rng,
    tags: AliasTags,
    accesses: AccessLog,
    /// What the functions that are running have promised, outermost first.
    contracts: Vec<Contract>,
    traits: FxHashMap<Symbol, Rc<Traits>>,
    globals: FxHashMap<Symbol, ObjectId>,
    constants: FxHashMap<Const, Val>,
}

/// Runs a function on the world's arguments.
pub fn run(side: Side, world: &mut World, settings: Settings) -> Outcome {
    let mut interpreter = Interpreter::new(side, world, settings);
    let result = interpreter.enter();
    Outcome { result, memory: interpreter.memory, notes: interpreter.notes }
}

impl<'a> Interpreter<'a> {
    fn new(side: Side<'a>, world: &'a mut World, settings: Settings<'a>) -> Self {
        Interpreter {
            side,
            module: side.module,
            settings,
            world,
            memory: Memory::default(),
            notes: Notes::default(),
            random: fastrand::Rng::with_seed(settings.seed),
            tags: AliasTags::default(),
            accesses: AccessLog::default(),
            contracts: Vec::new(),
            traits: FxHashMap::default(),
            globals: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }

    fn burn(&mut self, fuel: u64) -> Eval<()> {
        let used = self.notes.fuel_used.saturating_add(fuel);
        self.notes.fuel_used = used.min(self.settings.fuel.saturating_add(1));
        if self.notes.fuel_used > self.settings.fuel { Err(Stop::OutOfFuel) } else { Ok(()) }
    }

    /// Notes that there is a choice here, and says whether it has to be covered rather than made.
    fn must_cover(&mut self) -> bool {
        self.notes.met_choice = true;
        self.settings.choices == Choices::All
    }
}
