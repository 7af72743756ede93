//! Cutting the same few functions out of the modules on both sides of a run.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::lifecycle::call_counts;
use crate::body::{SourceError, Symbol};
use crate::ir::{self, Callees};
use crate::toolchain::{ModuleDump, Sides};
use crate::walk::{Reason, Unit};

/// `function`, and each callee that it calls less often after the run than it would if nothing
/// but the callees before it in the list had been inlined.
pub fn with_inlined_callees(sides: &Sides, unit: Unit, function: Symbol) -> IndexSet<Symbol> {
    let mut bodies = IndexSet::from([function]);
    if unit.is_local() {
        return bodies;
    }
    let calls_in =
        |module: &ModuleDump, name| call_counts(module.function(name).unwrap_or_default());
    let left = calls_in(&sides.after, function);
    let (mut expected, mut done) = (FxHashMap::<Symbol, usize>::default(), 0);
    while let Some(&body) = bodies.get_index(done) {
        done += 1;
        for (callee, count) in calls_in(&sides.before, body) {
            let expected = expected.entry(callee).or_default();
            *expected += count;
            let is_defined = sides.before.function(callee).is_some();
            if is_defined && left.get(&callee).is_none_or(|left| left < expected) {
                bodies.insert(callee);
            }
        }
    }
    bodies
}

/// The text of an extract of each side. Both have whatever either side names, so that they differ only as the modules do.
pub fn of_bodies(
    sides: &Sides,
    bodies: &IndexSet<Symbol>,
    callees: Callees,
) -> Result<[String; 2], Reason> {
    let bodies = Vec::from_iter(
        bodies.iter().map(|name| ir::spell(name.as_bytes())).zip(bodies.iter().copied()),
    );
    let extract = |own: &ModuleDump, other: &ModuleDump| {
        let others = bodies.iter().filter_map(|it| other.function(it.1));
        // The other module's numbers mean something else in this one.
        let others = others.collect::<String>().replace(['!', '#'], " ");
        let spellings = Vec::from_iter(bodies.iter().map(|it| it.0));
        let text = ir::extract(own.outline().map_err(unreadable)?, &spellings, callees, &[&others]);
        Ok::<_, Reason>(with_variables_exported(&text))
    };
    let Sides { before, after } = sides;
    Ok([extract(before, after)?, extract(after, before)?])
}

/// The other definitions that `bodies` lead to, or none if those take more than `limit` bytes.
pub fn few_callees(module: &ModuleDump, bodies: &IndexSet<Symbol>, limit: usize) -> Vec<Symbol> {
    let (mut reached, mut done, mut bytes) = (bodies.clone(), 0, 0);
    while let Some(&name) = reached.get_index(done) {
        let text = module.function(name).unwrap_or_default();
        bytes += if done < bodies.len() { 0 } else { text.len() };
        if bytes > limit {
            return Vec::new();
        }
        reached.extend(call_counts(text).into_keys().filter(|&it| module.function(it).is_some()));
        done += 1;
    }
    reached.into_iter().skip(bodies.len()).collect()
}

pub fn unreadable(error: &SourceError) -> Reason {
    Reason::CodeUnavailable(format!("passwalk cannot read what LLVM printed: {}", error.message))
}

/// The functions that an extract leaves out can reach its internal variables.
fn with_variables_exported(extract: &str) -> String {
    let export = |line: &str| {
        let is_variable = line.starts_with('@')
            && line
                .split(" global ")
                .next()
                .is_some_and(|it| it.len() < line.len() && !it.contains(" constant "));
        match is_variable {
            true => line.replacen(" = internal ", " = ", 1).replacen(" = private ", " = ", 1),
            false => line.to_owned(),
        }
    };
    extract.split_inclusive('\n').map(export).collect()
}
