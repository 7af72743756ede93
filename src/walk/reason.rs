//! Why a step's verdict is `unknown`.

use serde::{Deserialize, Serialize};

/// Why a step's verdict is `unknown`. A saved walk holds the sentence alone, so a reason with a
/// detail comes back from one as [`Reason::Stored`].
#[derive(
    Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(from = "String", into = "String")]
pub enum Reason {
    // The step cannot be put to the checker.
    #[strum(to_string = "the check was cancelled")]
    Cancelled,
    #[strum(to_string = "an earlier step left the function invalid")]
    AlreadyInvalid,
    #[strum(to_string = "the function's type changed")]
    TypeChanged,
    #[strum(to_string = "the code after does not define it")]
    NotDefinedAfter,
    #[strum(to_string = "passwalk cannot run the instructions of this target")]
    NoMachineInterpreter,
    #[strum(to_string = "the function is new, so the steps of its callers say whether it is right")]
    NewFunction,
    #[strum(to_string = "the compiler did not print the whole module around this run")]
    ModulesNotPrinted,
    #[strum(to_string = "it is part of a run on another function, and is judged with that")]
    RunNotReported,
    #[strum(
        to_string = "the log lacks the whole module on each side of this step; -print-module-scope adds them"
    )]
    LogLacksModules,
    #[strum(
        to_string = "a code generator's step is judged by running that compiler, which a log cannot do"
    )]
    LogOfCodeGenerator,
    #[strum(to_string = "it had no verdict when the walk was saved")]
    NoStoredVerdict,
    /// The source of steps cannot supply the code on both sides, for the reason in this sentence.
    #[strum(transparent)]
    CodeUnavailable(String),

    // A change to a whole module.
    #[strum(to_string = "data that is visible outside the module has changed")]
    ExportedDataChanged,
    #[strum(to_string = "the work of a static constructor has moved, and checks do not run those")]
    ConstructorsChanged,
    #[strum(to_string = "its body is dropped, which is right only if it is deleted later")]
    BodyDropped,
    #[strum(
        to_string = "it differs on an input that no call from outside the module was seen to give"
    )]
    NoCallerShowsIt,
    #[strum(to_string = "{0} of the module has changed")]
    ModulePropertyChanged(String),
    #[strum(to_string = "its run is wrong elsewhere")]
    WrongElsewhere,
    #[strum(to_string = "too many functions lead to the change to try them all")]
    TooManyCallers,

    // The input search.
    #[strum(to_string = "no input was found on which the code is defined")]
    NoDefinedInput,
    #[strum(to_string = "no input was found that is defined and reaches the change")]
    ChangeNotReached,
    #[strum(to_string = "the run is too long or too deep")]
    OutOfFuel,
    #[strum(to_string = "the code after runs far longer, perhaps for ever")]
    MayNotTerminate,
    #[strum(to_string = "the interpreter does not model {0}")]
    NotInterpreted(String),
    #[strum(to_string = "the step changes {0}, which no run can judge")]
    NotModelled(String),
    #[strum(to_string = "the difference may come from {0}, which the interpreter does not model")]
    UnmodelledOnPath(String),
    #[strum(to_string = "the code after may be undefined, because of {0}")]
    MayBeUndefined(String),
    #[strum(to_string = "the two differ only with other functions in the place of their callees")]
    DiffersWithStubs,
    #[strum(to_string = "the difference may come from what LLVM knows of {0}")]
    LibraryCall(String),
    /// Two runs of Machine IR differ in a way that may be harmless, as this sentence says.
    #[strum(transparent)]
    MachineRunsUnclear(String),
    #[strum(to_string = "it fired on nothing that was tried")]
    RuleNeverFired,

    // Real object code.
    /// Why the code could not be made, linked or run, as a sentence that says what to install.
    #[strum(transparent)]
    NotRun(String),
    #[strum(to_string = "passwalk cannot call machine code that has {0}")]
    CannotCall(String),
    #[strum(to_string = "a run of machine code cannot repeat {0}")]
    CannotRepeat(String),
    #[strum(to_string = "the difference may come from where objects lie in memory")]
    DependsOnLayout,
    #[strum(to_string = "the difference may come from the option {0}, which the IR does not show")]
    HiddenOption(String),
    #[strum(to_string = "the machine code is wrong, and another step is blamed for that")]
    BlamedElsewhere,
    #[strum(to_string = "the machine code of its callee @{0} is wrong: check that function")]
    WrongCallee(String),
    #[strum(to_string = "there is no IR to hold the machine code to")]
    NoReference,
    #[strum(to_string = "no input shows it, but {0}")]
    ValueMayBeLost(String),

    // The solver.
    #[strum(to_string = "the solver's counterexample did not show in the interpreter")]
    CounterexampleNotReplayed,
    #[strum(to_string = "the solver did not answer in time")]
    SolverTimedOut,
    /// What the solver did in place of answering, as a sentence.
    #[strum(transparent)]
    SolverFailed(String),

    /// The sentence that a saved walk holds.
    #[strum(default)]
    Stored(String),
}

impl Reason {
    /// Whether the clock ended the check, so that another try may give a verdict.
    pub fn is_timeout(&self) -> bool {
        *self == Reason::SolverTimedOut
    }

    /// Whether the search saw nothing amiss, and only failed to run the change.
    pub fn is_lack_of_input(&self) -> bool {
        use Reason::*;
        matches!(self, NoDefinedInput | ChangeNotReached | OutOfFuel | NotInterpreted(_))
    }
}

impl From<String> for Reason {
    fn from(sentence: String) -> Reason {
        sentence.parse().unwrap_or(Reason::Stored(sentence))
    }
}

impl From<Reason> for String {
    fn from(reason: Reason) -> String {
        reason.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::walk::Verdict;

    #[test]
    fn a_reason_is_stored_as_its_sentence() {
        let stored = |reason| serde_json::to_string(&Verdict::Unknown(reason)).unwrap();
        let loaded = |text: &str| serde_json::from_str::<Verdict>(text).unwrap();
        assert_eq!(stored(Reason::Cancelled), r#"{"unknown":"the check was cancelled"}"#);
        let timeout = loaded(&stored(Reason::SolverTimedOut));
        assert!(matches!(timeout, Verdict::Unknown(it) if it.is_timeout()));
        let old = r#"{"unknown":"z3 gave up; no proof"}"#;
        assert_eq!(serde_json::to_string(&loaded(old)).unwrap(), old);
    }
}
