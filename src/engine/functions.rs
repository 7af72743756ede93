//! The functions of a walk, and the names by which people know them.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use cranelift_entity::EntityRef;

use super::{FunctionId, Program};
use crate::body::{Code, Symbol, demangle, demangle_path, readable_name};
use crate::ir;
use crate::walk::{Function, Timeline};

/// How many names an error offers.
const MAX_OFFERED: usize = 5;

/// The functions of a walk: those of the program, and after them those that passes are known to
/// make.
pub struct Functions {
    program: Arc<Program>,
    made: OnceLock<Vec<Function>>,
}

/// Enough of a function to list it.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub name: Symbol,
    pub blocks: usize,
    pub insts: usize,
}

impl Functions {
    pub(super) fn of(program: &Arc<Program>) -> Functions {
        Functions { program: program.clone(), made: OnceLock::new() }
    }

    pub(super) fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Adds the functions that passes make, as they first appear. Only the first call counts.
    pub(super) fn add_made(&self, made: Vec<Function>) {
        _ = self.made.set(made);
    }

    pub fn all(&self) -> Vec<FunctionId> {
        (0..self.program.function_count() + self.made().len()).map(FunctionId::new).collect()
    }

    pub fn name(&self, id: FunctionId) -> Symbol {
        self.code(id).name()
    }

    pub fn input(&self, id: FunctionId) -> Function {
        self.made_function(id).cloned().unwrap_or_else(|| self.program.function(id))
    }

    /// The function that the first step of `timeline` applies to. Real LLVM brings its own.
    pub fn start_of(&self, id: FunctionId, timeline: &Timeline) -> Function {
        timeline.input.clone().unwrap_or_else(|| self.input(id))
    }

    pub fn outline(&self, id: FunctionId) -> Outline {
        let code = self.code(id);
        let blocks = code.block_list();
        let insts = blocks.iter().map(|&block| code.inst_list(block).len()).sum();
        Outline { name: code.name(), blocks: blocks.len(), insts }
    }

    /// The function with this very symbol.
    pub fn named(&self, name: Symbol) -> Option<FunctionId> {
        let made = || self.made().iter().position(|it| it.code().name() == name);
        let made = || made().map(|at| FunctionId::new(self.program.function_count() + at));
        self.program.function_named(name).or_else(made)
    }

    /// The function that the user means: by its symbol, with or without `@`, by its C++ or Rust
    /// name, or by an end of that name that no other function has.
    pub fn find(&self, typed: &str) -> Result<FunctionId> {
        let wanted = ir::plain_name(typed.strip_prefix('@').unwrap_or(typed));
        if let Some(id) = self.named(Symbol::new(&wanted)).or(self.named(Symbol::new(typed))) {
            return Ok(id);
        }
        let compact = wanted.replace(' ', "");
        let spellings =
            Vec::from_iter(self.all().into_iter().map(|id| (id, spellings(&self.name(id)))));
        let is_whole = |spelling: &String| *spelling == compact;
        let is_end = |it: &String| it.strip_suffix(&compact).is_some_and(|it| it.ends_with("::"));
        for fits in [&is_whole as &dyn Fn(&String) -> bool, &is_end] {
            let found = spellings.iter().filter(|it| it.1.iter().any(fits));
            match Vec::from_iter(found.map(|it| it.0))[..] {
                [] => {}
                [id] => return Ok(id),
                ref several => bail!("`{wanted}` may be any of: {}", self.offer(several, true)),
            }
        }
        let mut nearest = self.all();
        nearest.sort_by_cached_key(|&id| distance(&wanted, &self.name(id)));
        let file = self.program.name();
        match nearest.len() {
            0 => bail!("{}", self.program.lack_of_functions()),
            1..=MAX_OFFERED => {
                bail!(
                    "{file} defines no function `{wanted}`. It defines: {}",
                    self.offer(&nearest, false)
                )
            }
            _ => bail!(
                "{file} defines no function `{wanted}`. The nearest are: {}",
                self.offer(&nearest, false)
            ),
        }
    }

    /// Instances of one Rust generic differ only in their symbols.
    fn offer(&self, ids: &[FunctionId], adds_symbols: bool) -> String {
        let shown = ids.iter().take(MAX_OFFERED).map(|&id| match self.name(id) {
            name if adds_symbols => format!("{} (@{name})", readable_name(&name)),
            name => readable_name(&name).into_owned(),
        });
        let more = if ids.len() > MAX_OFFERED { ", …" } else { "" };
        Vec::from_iter(shown).join(", ") + more
    }

    fn made(&self) -> &[Function] {
        self.made.get().map_or(&[], |it| it)
    }

    fn made_function(&self, id: FunctionId) -> Option<&Function> {
        self.made().get(id.index().checked_sub(self.program.function_count())?)
    }

    fn code(&self, id: FunctionId) -> &dyn Code {
        self.made_function(id).map_or_else(|| self.program.code(id), Function::code)
    }
}

/// A mangled symbol in full, without its parameters, and without its generic arguments too. None
/// of them has a blank.
fn spellings(symbol: &str) -> Vec<String> {
    let Some((full, path)) = demangle(symbol).zip(demangle_path(symbol)) else { return Vec::new() };
    let with_parameters = full.find(&path).and_then(|at| full.get(at..=full.rfind(')')?));
    let mut depth = 0usize;
    let is_outside_brackets = |&letter: &char| {
        let was_outside = depth == 0;
        depth = (depth + usize::from(letter == '<')).saturating_sub(usize::from(letter == '>'));
        was_outside && depth == 0
    };
    let plain: String = path.chars().filter(is_outside_brackets).collect();
    let plain = plain.replace("::::", "::").replace("[abi:cxx11]", "");
    let all = [&full, with_parameters.unwrap_or(&full), &path, plain.trim_end_matches("::")];
    all.iter().map(|it| it.replace(' ', "")).collect()
}

/// Smaller for a symbol that is more like what the user typed.
fn distance(typed: &str, symbol: &str) -> (bool, usize) {
    let (typed, path) =
        (typed.to_lowercase(), demangle_path(symbol).unwrap_or(symbol.into()).to_lowercase());
    let last = path.rsplit("::").next().unwrap_or_default();
    (
        !path.contains(&typed),
        strsim::osa_distance(&typed, &path).min(strsim::osa_distance(&typed, last)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYMBOLS: [&str; 6] = [
        "_ZN3geo4areaEii",
        "_ZN3geo4areaEd",
        "_ZNK3geo6SquareIiE4sideEv",
        "_ZN5words5count17h0123456789abcdefE",
        "luaH_getn",
        "luaH_get",
    ];

    fn find(typed: &str) -> Result<&'static str, String> {
        let text = SYMBOLS.map(|it| format!("define void @{it}() {{\n  ret void\n}}\n")).concat();
        let functions = Functions::of(&Program::parse("f.ll", &text).unwrap().into());
        functions.find(typed).map(|id| functions.name(id).get()).map_err(|it| it.to_string())
    }

    #[test]
    fn a_function_is_found_by_any_end_of_its_source_name() {
        for (typed, index) in [
            ("geo::area(int, int)", 0),
            ("area(double)", 1),
            ("geo::Square<int>::side() const", 2),
            ("Square::side", 2),
            ("side()", 2),
            ("words::count", 3),
            ("count", 3),
            ("@luaH_get", 5),
        ] {
            assert_eq!(find(typed), Ok(SYMBOLS[index]), "{typed}");
        }
    }

    #[test]
    fn a_doubtful_name_is_refused_with_the_candidates() {
        let ambiguous = find("area").unwrap_err();
        assert!(
            ambiguous.contains("geo::area(int, int)") && ambiguous.contains("geo::area(double)")
        );
        assert!(find("luaH_gten").unwrap_err().contains("The nearest are: luaH_getn, luaH_get"));
        assert!(find("ount").is_err());
    }
}
