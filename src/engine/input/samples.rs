//! The files in `samples/`, built in.

/// An input that is built into the program.
pub struct Sample {
    /// Its file's name.
    pub name: &'static str,
    pub about: &'static str,
    pub text: &'static str,
    /// The passes that it is a sample for, if not its target's own.
    pub passes: Option<&'static str>,
}

macro_rules! samples {
    (@) => { None };
    (@ $passes:literal) => { Some($passes) };
    ($folder:literal; $($name:literal $(for $passes:literal)?: $about:literal,)*) => {
        &[$(Sample { name: $name, about: $about, text: include_str!(concat!("../../../samples/", $folder, $name)), passes: samples!(@ $($passes)?) }),*]
    };
}

pub const SAMPLES: &[Sample] = samples!["";
    "algebra.ll": "the textbook folds, each making way for the next",
    "gcd-sum.ll": "nested loops, for the graph and the dominator tree",
    "loop.ll" for "dominators,frontiers,liveness": "a branch inside a loop, for the analyses",
    "variables.ll" for "mem2reg": "variables in memory, for mem2reg",
    "optimist.ll" for "sccp": "a constant that only sccp finds",
    "detours.ll" for "simplifycfg": "needless blocks, for simplifycfg",
    "repeats.ll" for "early-cse": "repeated sums and loads, for early-cse",
    "invariants.ll" for "licm": "a loop that repeats itself, for licm",
    "leftovers.ll" for "dce": "unused values, for dce",
    "first.ll" for "dce": "a first function to read",
    "powers.ll" for "liveness": "a loop whose live sets take two rounds",
    "point.ll" for "sroa": "a struct and an array on the stack, for sroa",
    "calls.ll" for "inline": "small calls and a recursive one, for inline",
    "twins.ll" for "gvn": "equal counters and repeated loads, for gvn",
    "partial.ll" for "pre": "a product that one path repeats, for pre",
    "strides.ll" for "strength-reduce": "multiples of a counter, for strength-reduce",
    "idle.ll" for "adce": "a dead cycle and a dead branch, for adce",
    "tiles.ll" for "select": "an offset, a shift and a branch, for select",
    "swap.ll" for "select,phi-elimination": "two phis that swap, for phi-elimination",
    "pressure.ll" for "codegen<registers=3>": "four values for three registers, for regalloc",
    "stalls.ll" for "select,schedule": "two loads that can overlap, for schedule",
    "homework.ll" for "early-cse": "two equal sums and two unequal differences, for a pass of your own",
    "poison.ll": "a select that keeps poison out",
    "bool-return.ll": "PowerPC widens the booleans that it returns and passes",
    "bales.ll": "GenX groups nine instructions into one, and clones a shared read",
    "magnitude.ll": "GenX folds an absolute value and gets it wrong",
    "offsets.mir": "RISC-V moves offsets into relocations, and refuses one",
    "registers.mir" for "reaching-definitions": "a RISC-V loop after register allocation",
    "strcmp.mir": "Colossus searches a loop for the loads behind two masks",
    "two-writers.mir": "Colossus removes a mask and changes the result",
];

/// The built-in lessons, in the order of a course.
pub const LESSONS: &[Sample] = samples!["lessons/";
    "reading-ir.lesson": "start here if LLVM IR is new to you",
    "tour.lesson": "start here: a tour of the debugger",
    "dce.lesson": "what nobody needs",
    "instcombine.lesson": "small rewrites that add up",
    "simplifycfg.lesson": "fewer blocks, fewer branches",
    "dominators.lesson": "what every path must pass",
    "frontiers.lesson": "where definitions meet",
    "mem2reg.lesson": "from memory to SSA",
    "sccp.lesson": "constants, with optimism",
    "early-cse.lesson": "compute nothing twice",
    "licm.lesson": "out of the loop",
    "liveness.lesson": "what may still be read",
    "reaching-definitions.lesson": "which write a read sees",
    "sroa.lesson": "a struct becomes its fields",
    "inline.lesson": "a call becomes its body",
    "gvn.lesson": "equal values, equal numbers",
    "pre.lesson": "redundant on some paths",
    "strength-reduce.lesson": "add, do not multiply",
    "adce.lesson": "dead until proved live",
    "select.lesson": "covering the IR with tiles",
    "phi-elimination.lesson": "out of SSA",
    "regalloc.lesson": "colouring a graph",
    "schedule.lesson": "work while waiting",
    "poison.lesson": "a rule that looks right, and is caught",
    "ppc-bool-ret-to-int.lesson": "PowerPC: booleans at register width",
    "riscv-merge-base-offset.lesson": "RISC-V: let the linker add",
    "colossus-and-elim.lesson": "Colossus: a search that misses a path",
    "genx-func-baling.lesson": "GenX: many instructions, one bale",
    "genx-group-baling.lesson": "GenX: a value that two bales want",
];
