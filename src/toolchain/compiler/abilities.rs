//! What a compiler's LLVM can do. A vendor's version number does not say, so the compiler is asked.

use super::driver::{Driver, Input};
use crate::toolchain::Limits;
use crate::walk::Stage;

/// The options that differ between releases of LLVM.
#[derive(Default)]
pub struct Abilities {
    /// Whether it answers to the options that every LLVM has.
    pub is_llvm: bool,
    /// `-print-loop-func-scope`: the whole function after a loop pass.
    pub prints_around_loops: bool,
    /// `-print-inst-debug-locs`: each instruction's source line in a comment.
    pub prints_locations: bool,
    /// `-print-changed` for machine passes too, which has no option of its own to tell by.
    pub prints_machine_changes: bool,
    /// Dumps of a list of runs, each to a file, and a limit on the runs that is not announced.
    pub prints_chosen_runs: bool,
    /// `-preserve-ll-uselistorder` for dumps, and not only for what opt writes at its end.
    pub prints_use_orders: bool,
    /// `-opt-bisect`, which takes intervals.
    pub leaves_runs_out: bool,
    /// Release builds before LLVM 22 accept `-debug-counter`, and ignore it.
    pub has_counters: bool,
    /// `-print-debug-counter-queries`, which is the only way to hear of counts from rustc.
    pub prints_counter_queries: bool,
}

impl Abilities {
    pub fn probe(driver: &dyn Driver) -> Abilities {
        let options = ["--help-hidden".to_owned()];
        let ended = driver.compile(
            &Input::Empty,
            Stage::Optimizer,
            &options,
            &Limits::brief(),
            &mut |_| {},
        );
        let help = ended.map(|it| it.1).unwrap_or_default();
        let line_of = |option: &str| {
            help.lines().find(|line| line.trim_start_matches([' ', '-']).starts_with(option))
        };
        let has = |option| line_of(option).is_some();
        let prints_counter_queries = has("print-debug-counter-queries");
        Abilities {
            is_llvm: has("print-changed"),
            prints_around_loops: has("print-loop-func-scope"),
            prints_locations: has("print-inst-debug-locs"),
            prints_machine_changes: has("exec-on-ir-change"),
            prints_chosen_runs: has("ir-dump-directory")
                && has("opt-bisect-verbose")
                && line_of("print-after-pass-number").is_some_and(|it| it.contains("passes with")),
            prints_use_orders: has("preserve-ll-uselistorder") && has("opt-bisect="),
            leaves_runs_out: has("opt-bisect="),
            has_counters: prints_counter_queries || has("debug-only"),
            prints_counter_queries,
        }
    }
}
