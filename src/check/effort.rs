//! How much work a verdict may take. Nothing here counts seconds, so a verdict does not depend on
//! how busy the machine is.

/// Which budget a claim gets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Effort {
    /// A short input search, and no solver.
    Quick,
    /// For one of thousands of real steps, each of which may change a whole function.
    Bulk,
    Normal,
    /// For one of a handful of functions.
    Thorough,
}

/// The most that may be spent on one claim.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// How many inputs are tried once the change is reached, and how many to reach it.
    pub inputs: usize,
    pub inputs_to_reach: usize,
    /// How many instructions the interpreter runs for all of them.
    pub fuel: u64,
    /// How many slices are examined, besides those that hold at a glance.
    pub slices: usize,
    /// For one question to the solver: its own count of resources, and the question's size.
    pub solver_work: u64,
    pub solver_terms: usize,
    /// Where memory has contents: how many terms may be built, and the solver's resources for a question.
    pub memory_terms: usize,
    pub memory_work: u64,
    /// How often loops may go round in each question for an input, as long as there is none.
    pub unrollings: &'static [u32],
    /// How many nodes a decision diagram may visit, before the question goes to the solver.
    pub diagram_work: usize,
    /// For a run of both sides in lockstep: about how many instructions, and how many slices.
    pub lockstep_fuel: usize,
    pub lockstep_questions: usize,
}

impl Effort {
    pub(super) fn budget(self) -> Budget {
        let (inputs, inputs_to_reach, fuel, slices, solver_work, solver_terms) = match self {
            Effort::Quick => (128, 32, 20_000, 0, 0, 0),
            Effort::Bulk => (96, 400, 100_000, 8, 100_000, 400),
            Effort::Normal => (2_000, 2_000, 1_000_000, 200, 8_000_000, 1_500),
            Effort::Thorough => (20_000, 20_000, 20_000_000, 1_000, 30_000_000, usize::MAX),
        };
        let (diagram_work, lockstep_fuel, lockstep_questions) = match self {
            Effort::Quick => (0, 0, 0),
            Effort::Bulk => (50_000, 100_000, 64),
            Effort::Normal => (100_000, 200_000, 200),
            Effort::Thorough => (200_000, 2_000_000, 1_000),
        };
        let (memory_terms, memory_work, unrollings): (_, _, &[u32]) = match self {
            Effort::Quick | Effort::Bulk => (0, 0, &[]),
            Effort::Normal => (5_000, 1_000_000, &[2, 8]),
            Effort::Thorough => (50_000, 30_000_000, &[2, 8, 32]),
        };
        Budget {
            memory_terms,
            memory_work,
            unrollings,
            inputs,
            inputs_to_reach,
            fuel,
            slices,
            solver_work,
            solver_terms,
            diagram_work,
            lockstep_fuel,
            lockstep_questions,
        }
    }
}
