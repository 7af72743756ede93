//! The built-in passes. To add one, write its file and give it a row in [`PASSES`].

mod fold;
mod instcombine;
mod pipeline;
mod ppc_bool_ret_to_int;
mod rewrite;
mod targets;

pub use pipeline::{Params, Pipeline};
pub use targets::{InputKind, TARGETS, Target};

use crate::ir::{self, Ir};
use crate::walk::{Recorder, Rule};

pub const PASSES: &[Pass] = &[
    Pass {
        name: "instcombine",
        about: "simplifies instructions by local rewrites, driven by a worklist",
        targets: &[],
        params: &[(
            "no-verify-fixpoint",
            "changes nothing: accepted so that opt's pipelines work here",
        )],
        rules: instcombine::rules,
        run: Run::Ir(instcombine::run),
    },
    Pass {
        name: "ppc-bool-ret-to-int",
        about: "carries i1 values to returns and calls at register width",
        targets: &["ppc64", "ppc32"],
        params: &[],
        rules: || ppc_bool_ret_to_int::RULES.to_vec(),
        run: Run::Ir(ppc_bool_ret_to_int::run),
    },
];

pub struct Pass {
    pub name: &'static str,
    pub about: &'static str,
    /// The targets that it is for, or none if it suits any.
    pub targets: &'static [&'static str],
    /// The words that may stand in `<…>` after its name, each with what it does.
    pub params: &'static [(&'static str, &'static str)],
    /// The rules that its steps are named after, each with what it does.
    pub rules: fn() -> Vec<(Rule, &'static str)>,
    run: Run,
}

enum Run {
    Ir(fn(&mut Recorder<Ir>, &Env)),
}

/// What a pass can see besides its function.
pub struct Env<'a> {
    pub module: &'a ir::Module,
    pub target: &'static Target,
    pub params: &'a Params,
}

impl Pass {
    pub fn input(&self) -> InputKind {
        match self.run {
            Run::Ir(_) => InputKind::Ir,
        }
    }

    pub fn suits(&self, target: &Target) -> bool {
        self.input() == target.input
            && (self.targets.is_empty() || self.targets.contains(&target.name))
    }
}
