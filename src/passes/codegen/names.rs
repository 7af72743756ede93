//! Names for virtual registers, which follow those of the IR so that a reader can match the two.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::body::{Symbol, Var};
use crate::mir::{Function, register_name};

/// The stem of a register that stands for no value of the IR.
const TEMPORARY: &str = "t";

/// The names that one function has given out.
#[derive(Default)]
pub struct Names {
    taken: FxHashSet<Var>,
    /// The latest number that was put after each stem.
    numbers: FxHashMap<String, u32>,
}

impl Names {
    pub fn of(function: &Function) -> Names {
        let registers = function.insts().flat_map(|id| function[id].registers());
        Names { taken: registers.filter_map(|it| it.var).collect(), ..Names::default() }
    }

    /// A new register name, as close to `wanted` as MIR's spelling and the other names allow.
    pub fn like(&mut self, wanted: &str) -> Var {
        let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let stem = String::from_iter(wanted.trim_start_matches('%').chars().map(plain));
        let is_number = stem.parse::<u32>().is_ok_and(|number| number.to_string() == stem);
        let needs_letter = !stem.starts_with(|it: char| it.is_ascii_alphabetic());
        let lettered = if needs_letter { format!("v{stem}") } else { stem.clone() };
        self.take(if is_number { &stem } else { &lettered })
            .unwrap_or_else(|| self.numbered(&lettered))
    }

    /// A name for a register that is derived from `var`, with `suffix` to say how.
    pub fn derived(&mut self, var: Var, suffix: &str) -> Var {
        self.like(&format!("{}_{suffix}", register_name(var)))
    }

    pub fn temporary(&mut self) -> Var {
        self.numbered(TEMPORARY)
    }

    fn numbered(&mut self, stem: &str) -> Var {
        loop {
            let number = self.numbers.entry(stem.to_owned()).or_default();
            *number += 1;
            let name = format!("{stem}{number}");
            if let Some(var) = self.take(&name) {
                return var;
            }
        }
    }

    fn take(&mut self, name: &str) -> Option<Var> {
        let var = Var::Virtual(Symbol::new(&format!("%{name}")));
        if self.taken.insert(var) { Some(var) } else { None }
    }
}

/// Whether a name looks like one that the back end made up, and so says less than one from the IR.
pub fn is_made_up(var: Var) -> bool {
    let stem = register_name(var).trim_end_matches(|it: char| it.is_ascii_digit());
    stem.strip_prefix('%') == Some(TEMPORARY) || stem.ends_with("_in")
}
