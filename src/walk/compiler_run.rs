//! A run of one of LLVM's own passes, described well enough to find it again in another compile.

use std::fmt;

use crate::body::Symbol;

/// The two halves of LLVM's pipeline. They have different pass managers, and dump differently.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Stage {
    /// What `opt` does.
    Optimizer,
    /// What `llc` does.
    CodeGenerator,
}

/// What a pass runs on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unit {
    Module,
    /// A strongly connected component of the call graph, as LLVM spells it: `(even, odd)`.
    Component(Symbol),
    Function(Symbol),
    /// Before LLVM 19 a loop does not name its function, and a log may not show which it is.
    Loop {
        description: Symbol,
        function: Option<Symbol>,
    },
}

/// One pass on one unit.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct CompilerRun {
    /// The name that pipelines and options use, without parameters.
    pub pass: Symbol,
    /// The name in banners: a class in the optimizer, and a title in the code generator.
    pub class: Symbol,
    pub unit: Unit,
    pub stage: Stage,
    /// Its number for `-opt-bisect-limit`. A required pass bears that of the run before it.
    pub bisect_number: u32,
    pub is_required: bool,
    /// Its place among all runs, required ones too, as `-print-pass-numbers` counts them. It is 0 where
    /// that is not known.
    pub pass_number: u32,
    /// In the code generator, how often the pass has run on this function before.
    pub instance: u32,
    /// Whether the pass deleted its loop or split its SCC, after which `-print-changed` prints
    /// nothing.
    pub invalidates_unit: bool,
}

impl Unit {
    /// The one function that a function pass or a loop pass may change.
    pub fn function(self) -> Option<Symbol> {
        match self {
            Unit::Function(function) => Some(function),
            Unit::Loop { function, .. } => function,
            Unit::Module | Unit::Component(_) => None,
        }
    }

    /// The functions that the unit names. A module names none.
    pub fn functions(self) -> Vec<Symbol> {
        match self {
            Unit::Component(list) => {
                let names = list.trim_matches(['(', ')']).split(", ");
                names.filter(|&it| it != "...").map(Symbol::new).collect()
            }
            _ => Vec::from_iter(self.function()),
        }
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Unit::Loop { .. })
    }

    /// Whether it has more functions than it names. LLVM names only ten of a large component.
    pub fn is_abridged(self) -> bool {
        matches!(self, Unit::Component(list) if list.contains(", ..., "))
    }

    /// Whether a pass on it is a function pass or a loop pass, which knows nothing of callers.
    pub fn is_local(self) -> bool {
        matches!(self, Unit::Function(_) | Unit::Loop { .. })
    }

    /// Whether a dump of it may show `function`.
    pub fn includes(self, function: Symbol) -> bool {
        match self {
            Unit::Module | Unit::Loop { function: None, .. } => true,
            _ => self.is_abridged() || self.functions().contains(&function),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unit::Module => f.write_str("[module]"),
            Unit::Component(text) | Unit::Function(text) | Unit::Loop { description: text, .. } => {
                f.write_str(text)
            }
        }
    }
}

impl CompilerRun {
    /// A key that sorts the run among the runs of both stages.
    pub fn order(&self) -> usize {
        const CODE_GENERATOR_START: usize = 1 << 30;
        match self.stage {
            Stage::Optimizer => self.pass_number as usize,
            Stage::CodeGenerator => CODE_GENERATOR_START + self.pass_number as usize,
        }
    }

    /// The same run, at the place that `other` has in its compile.
    pub fn numbered_as(self, other: &CompilerRun) -> CompilerRun {
        CompilerRun { bisect_number: other.bisect_number, pass_number: other.pass_number, ..self }
    }

    /// Whether it chooses registers or spills, or writes those choices into the code.
    pub fn allocates_registers(&self) -> bool {
        matches!(self.pass.get(), "greedy" | "regallocbasic" | "regallocfast" | "virtregrewriter")
    }

    /// Whether `other`, from a compile that printed other things, is this run.
    pub fn is_same_run(&self, other: &CompilerRun) -> bool {
        let place = |run: &CompilerRun| (run.stage, run.bisect_number, run.is_required, run.pass);
        place(self) == place(other) && (!self.is_required || self.unit == other.unit)
    }
}
