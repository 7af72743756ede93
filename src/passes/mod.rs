//! The built-in passes. To add one, write its file and give it a row in [`PASSES`].

mod classic;
mod codegen;
mod colossus_and_elim;
mod dataflow;
mod fold;
mod genx_baling;
mod instcombine;
mod new_call;
mod pipeline;
mod ppc_bool_ret_to_int;
mod rewrite;
mod riscv_merge_base_offset;
mod targets;

pub use instcombine::rule::{Family, Instance, Lanes, NearMiss, Rewrite, RuleSet};
pub use pipeline::{ONLY_WHEN_TYPED, Params, Pipeline, command_in, entries};
pub use targets::{InputKind, TARGETS, Target};

use crate::ir::{self, Ir};
use crate::mir::{Mir, Release};
use crate::walk::{Recorder, Rule};

pub const PASSES: &[Pass] = &[
    Pass {
        name: "instcombine",
        about: "simplifies instructions by local rewrites, driven by a worklist",
        targets: &[],
        params: instcombine::PARAMS,
        rules: instcombine::rules,
        run: Run::Ir(instcombine::run),
    },
    Pass {
        name: "mem2reg",
        about: "turns local variables in memory into SSA values, with phis",
        targets: &[],
        params: &[],
        rules: || classic::mem2reg::RULES.to_vec(),
        run: Run::Ir(classic::mem2reg::run),
    },
    Pass {
        name: "sccp",
        about: "propagates constants along the edges that can be taken",
        targets: &[],
        params: &[],
        rules: || classic::sccp::RULES.to_vec(),
        run: Run::Ir(classic::sccp::run),
    },
    Pass {
        name: "dce",
        about: "erases instructions that have no use and no effect",
        targets: &[],
        params: &[],
        rules: || classic::dce::RULES.to_vec(),
        run: Run::Ir(classic::dce::run),
    },
    Pass {
        name: "simplifycfg",
        about: "removes needless blocks and branches",
        targets: &[],
        params: &[],
        rules: || classic::simplifycfg::RULES.to_vec(),
        run: Run::Ir(classic::simplifycfg::run),
    },
    Pass {
        name: "early-cse",
        about: "reuses what a dominating instruction has computed or loaded",
        targets: &[],
        params: &[],
        rules: || classic::early_cse::RULES.to_vec(),
        run: Run::Ir(classic::early_cse::run),
    },
    Pass {
        name: "licm",
        about: "moves what does not change in a loop out of it",
        targets: &[],
        params: &[],
        rules: || classic::licm::RULES.to_vec(),
        run: Run::Ir(classic::licm::run),
    },
    Pass {
        name: "sroa",
        about: "splits structs and arrays on the stack into variables, and promotes those",
        targets: &[],
        params: &[],
        rules: classic::sroa::rules,
        run: Run::Ir(classic::sroa::run),
    },
    Pass {
        name: "inline",
        about: "replaces calls of small functions by their bodies",
        targets: &[],
        params: &[],
        rules: || classic::inline::RULES.to_vec(),
        run: Run::Ir(classic::inline::run),
    },
    Pass {
        name: "gvn",
        about: "numbers the values that are equal, and keeps one of each",
        targets: &[],
        params: &[],
        rules: || classic::gvn::RULES.to_vec(),
        run: Run::Ir(classic::gvn::run),
    },
    Pass {
        name: "pre",
        about: "removes what is redundant on some paths, by lazy code motion",
        targets: &[],
        params: &[],
        rules: || classic::pre::RULES.to_vec(),
        run: Run::Ir(classic::pre::run),
    },
    Pass {
        name: "strength-reduce",
        about: "turns multiples of induction variables into additions",
        targets: &[],
        params: &[],
        rules: || classic::strength_reduce::RULES.to_vec(),
        run: Run::Ir(classic::strength_reduce::run),
    },
    Pass {
        name: "adce",
        about: "erases all that no effect needs, branches and cycles included",
        targets: &[],
        params: &[],
        rules: || classic::adce::RULES.to_vec(),
        run: Run::Ir(classic::adce::run),
    },
    Pass {
        name: "select",
        about: "covers the IR with tiles of RISC-V instructions",
        targets: &[],
        params: &[],
        rules: || codegen::select::RULES.to_vec(),
        run: Run::Select(codegen::select::run),
    },
    Pass {
        name: "phi-elimination",
        about: "replaces the phis of selected code by copies",
        targets: &[],
        params: &[],
        rules: || codegen::phi_elimination::RULES.to_vec(),
        run: Run::Selected(codegen::phi_elimination::run),
    },
    Pass {
        name: "regalloc",
        about: "gives out the registers of selected code, by colouring a graph",
        targets: &[],
        params: codegen::regalloc::PARAMS,
        rules: || codegen::regalloc::RULES.to_vec(),
        run: Run::Selected(codegen::regalloc::run),
    },
    Pass {
        name: "schedule",
        about: "orders the instructions of selected code so that fewer wait",
        targets: &[],
        params: &[],
        rules: || codegen::schedule::RULES.to_vec(),
        run: Run::Selected(codegen::schedule::run),
    },
    Pass {
        name: "ppc-bool-ret-to-int",
        about: "carries i1 values to returns and calls at register width",
        targets: &["ppc64", "ppc32"],
        params: &[],
        rules: || ppc_bool_ret_to_int::RULES.to_vec(),
        run: Run::Ir(ppc_bool_ret_to_int::run),
    },
    Pass {
        name: "genx-func-baling",
        about: "groups what becomes one GPU instruction, as before legalization",
        targets: &["genx"],
        params: genx_baling::PARAMS,
        rules: || genx_baling::RULES.to_vec(),
        run: Run::Ir(genx_baling::run_before_legalization),
    },
    Pass {
        name: "genx-group-baling",
        about: "groups what becomes one GPU instruction, for code generation",
        targets: &["genx"],
        params: genx_baling::PARAMS,
        rules: || genx_baling::RULES.to_vec(),
        run: Run::Ir(genx_baling::run_for_codegen),
    },
    Pass {
        name: "riscv-merge-base-offset",
        about: "moves constant offsets into the relocations of symbols",
        targets: &["riscv64", "riscv32"],
        params: riscv_merge_base_offset::PARAMS,
        rules: || riscv_merge_base_offset::RULES.to_vec(),
        run: Run::Mir(riscv_merge_base_offset::run),
    },
    Pass {
        name: "colossus-and-elim",
        about: "removes masks of values that loads have already zero-extended",
        targets: &["colossus"],
        params: colossus_and_elim::PARAMS,
        rules: || colossus_and_elim::RULES.to_vec(),
        run: Run::Mir(colossus_and_elim::run),
    },
    Pass {
        name: "dominators",
        about: "an analysis: the blocks on every path to each block",
        targets: &[],
        params: &[],
        rules: || dataflow::dominators::RULES.to_vec(),
        run: Run::Either(dataflow::dominators::run, dataflow::dominators::run),
    },
    Pass {
        name: "frontiers",
        about: "an analysis: where each block's dominance ends",
        targets: &[],
        params: &[],
        rules: || dataflow::frontiers::RULES.to_vec(),
        run: Run::Either(dataflow::frontiers::run, dataflow::frontiers::run),
    },
    Pass {
        name: "liveness",
        about: "an analysis: the values that may still be read",
        targets: &[],
        params: &[],
        rules: || dataflow::liveness::RULES.to_vec(),
        run: Run::Either(dataflow::liveness::run, dataflow::liveness::run),
    },
    Pass {
        name: "reaching-definitions",
        about: "an analysis: the writes of registers or stack slots that reach each block",
        targets: &[],
        params: &[],
        rules: || dataflow::reaching_definitions::RULES.to_vec(),
        run: Run::Either(dataflow::reaching_definitions::run, dataflow::reaching_definitions::run),
    },
];

/// A name for a list of passes.
pub struct Alias {
    pub name: &'static str,
    pub passes: &'static str,
    /// The one of them that gets the alias's parameters.
    shares_params_with: Option<&'static str>,
}

/// SSA form comes first. Constants then decide branches, which leaves longer blocks for the passes
/// that look for repeats and patterns. The last two clear up after the others.
pub const CLASSIC: Alias = Alias {
    name: "classic",
    passes: "mem2reg,sccp,simplifycfg,early-cse,instcombine,licm,simplifycfg,dce",
    shares_params_with: None,
};

/// Calls are inlined once their constant arguments show, and before slots are split, since a call
/// may be all that takes a slot's address. `adce` clears up after `strength-reduce`.
const COURSE: Alias = Alias {
    name: "course",
    passes: "mem2reg,inline,sroa,sccp,simplifycfg,early-cse,instcombine,gvn,licm,pre,\
             strength-reduce,adce,simplifycfg,dce",
    shares_params_with: None,
};

const CODEGEN: Alias = Alias {
    name: "codegen",
    passes: "select,phi-elimination,regalloc,schedule",
    shares_params_with: Some("regalloc"),
};

pub const ALIASES: &[Alias] = &[CLASSIC, COURSE, CODEGEN];

/// Every name that a list of passes may hold.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|pass| pass.name).chain(ALIASES.iter().map(|alias| alias.name))
}

pub fn is_baling(pass: &str) -> bool {
    matches!(pass, "genx-func-baling" | "genx-group-baling")
}

/// One row of the table of built-in passes.
pub struct Pass {
    pub name: &'static str,
    pub about: &'static str,
    /// The targets that it is for, or none if it suits any.
    pub targets: &'static [&'static str],
    /// The words that may stand in `<…>` after its name, each with what it does. `key=2..9` stands
    /// for `key=` and a number in that range.
    pub params: &'static [(&'static str, &'static str)],
    /// The rules that its steps are named after, each with what it does.
    pub rules: fn() -> Vec<(Rule, &'static str)>,
    run: Run,
}

enum Run {
    Ir(Entry<Ir>),
    Mir(Entry<Mir>),
    Either(Entry<Ir>, Entry<Mir>),
    /// It makes Machine IR of a function, unless it refuses that.
    Select(fn(&mut Recorder<Ir>, &Env) -> Option<crate::mir::Function>),
    /// It takes only the Machine IR that a `Select` has made.
    Selected(Entry<Mir>),
}

type Entry<L> = fn(&mut Recorder<L>, &Env);

impl Run {
    fn on_ir(&self) -> Option<Entry<Ir>> {
        if let Run::Ir(run) | Run::Either(run, _) = self { Some(*run) } else { None }
    }

    fn on_mir(&self) -> Option<Entry<Mir>> {
        if let Run::Mir(run) | Run::Either(_, run) | Run::Selected(run) = self {
            Some(*run)
        } else {
            None
        }
    }
}

/// What a pass can see besides its function.
pub struct Env<'a> {
    /// For a machine pass, the LLVM IR that its file embeds.
    pub module: &'a ir::Module,
    /// The LLVM that printed the file, where that shows.
    pub release: Option<Release>,
    pub target: &'static Target,
    pub params: &'a Params,
    /// The rules for `instcombine`, where the user has added some.
    pub rules: Option<&'a RuleSet>,
}

impl Pass {
    /// The kind of file that it takes, which is the `offered` one if that will do.
    pub fn input(&self, offered: InputKind) -> InputKind {
        match self.run {
            Run::Ir(_) | Run::Select(_) | Run::Selected(_) => InputKind::Ir,
            Run::Mir(_) => InputKind::Mir,
            Run::Either(..) => offered,
        }
    }

    pub fn suits(&self, target: &Target) -> bool {
        self.input(target.input) == target.input
            && (self.targets.is_empty() || self.targets.contains(&target.name))
    }
}
