//! What a run did, and how that is shown.

use rustc_hash::{FxHashMap, FxHashSet};

use super::input::Values;
use super::state::{Approximation, Halt};
use crate::body::{BlockId, InstId, Symbol};
use crate::walk::Execution;

/// Some registers, each with its value.
pub type Registers = Vec<(Symbol, u64)>;

/// Something that the outside sees: a call, or an unknown instruction that may have an effect.
#[derive(Clone, PartialEq, Debug)]
pub struct Event {
    pub target: Target,
    pub arguments: Registers,
    pub memory_digest: u64,
}

/// What a call goes to.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Target {
    Named(Symbol, i64),
    Address(u64),
    /// An opcode, and a digest of its inputs.
    Unknown(Symbol, u64),
}

/// All that one run of Machine IR has read and done.
pub struct MachineRun {
    /// The registers that hold the result.
    pub end: Result<Registers, Halt>,
    pub events: Vec<Event>,
    pub stored: FxHashMap<u64, u8>,
    /// What was stored before each call, in a run whose callees write memory.
    pub stored_before_calls: Vec<FxHashMap<u64, u8>>,
    pub reads: Values,
    pub approximation: Option<Approximation>,
    /// Equal for two runs that took the same path, made the same accesses and stored the same.
    pub history: u64,
    pub edges: FxHashSet<(BlockId, BlockId)>,
    /// The changed instructions that ran.
    pub reached: FxHashSet<InstId>,
    pub values: Vec<(InstId, String)>,
    /// How often each opcode ran, in a run that keeps its values.
    pub counts: FxHashMap<Symbol, u64>,
}

pub fn list(registers: &Registers) -> String {
    let each = registers.iter().map(|(name, value)| format!("{name} = {value:#x}"));
    each.collect::<Vec<_>>().join(", ")
}

impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.target {
            Target::Named(name, 0) | Target::Unknown(name, _) => write!(f, "{name}"),
            Target::Named(name, offset) => write!(f, "{name}{offset:+}"),
            Target::Address(address) => write!(f, "{address:#x}"),
        }?;
        write!(f, "({})", list(&self.arguments))
    }
}

impl MachineRun {
    pub fn outcome(&self) -> String {
        match &self.end {
            Ok(result) if result.is_empty() => "void".to_owned(),
            Ok(result) => list(result),
            Err(Halt::Undefined(why)) => format!("ub: {why}"),
            Err(Halt::Link(why)) => format!("link error: {why}"),
            Err(Halt::Fuel) => "unknown: the run did not end".to_owned(),
        }
    }

    pub fn into_execution(self) -> Execution {
        let outcome = match self.approximation {
            _ if self.end.is_err() => self.outcome(),
            Some(approximation @ (Approximation::Unmodelled(_) | Approximation::FixedContents)) => {
                format!("unknown: {approximation}")
            }
            Some(Approximation::Promise | Approximation::Flag) | None => self.outcome(),
            Some(approximation) => format!("{} ({approximation})", self.outcome()),
        };
        let counts = self.counts.iter().map(|(opcode, &n)| (opcode.to_string(), n)).collect();
        Execution { values: self.values, outcome, output: String::new(), counts }
    }
}
