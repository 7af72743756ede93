//! A whole module as opt printed it, which is parsed only if a verdict needs that.

use std::sync::{Arc, OnceLock};

use imara_diff::{Algorithm, Diff, InternedInput};
use indexmap::IndexMap;

use crate::body::Symbol;
use crate::ir;
use crate::walk::essence;

/// The most lines that are shown of either side of a change.
const MAX_LINES: usize = 16;

pub struct Snapshot {
    pub text: Arc<str>,
    /// Where each definition is, from its `; Function Attrs` line to its `}`.
    functions: IndexMap<Symbol, std::ops::Range<usize>>,
    module: OnceLock<Result<ir::Module, String>>,
}

impl Snapshot {
    pub fn new(text: impl Into<Arc<str>>) -> Snapshot {
        let text: Arc<str> = text.into();
        let definition = |at: usize| {
            let start = text[..at].rfind('\n').map_or(0, |it| it + 1);
            let has_attrs = text[start..].starts_with("; Function Attrs");
            let end = at + memchr::memmem::find(text[at..].as_bytes(), b"\n}\n")? + 3;
            Some((
                ir::defined_name(text[at + 1..].lines().next()?)?,
                if has_attrs { start } else { at + 1 }..end,
            ))
        };
        let starts = memchr::memmem::find_iter(text.as_bytes(), b"\ndefine ");
        Snapshot {
            functions: starts.filter_map(definition).collect(),
            module: OnceLock::new(),
            text,
        }
    }

    /// Not for a thread of rayon's: while it parses, it may take up a job that waits for the result.
    pub fn module(&self) -> Result<&ir::Module, String> {
        let parse = || {
            ir::Module::parse(self.text.clone())
                .map_err(|it| format!("passwalk cannot read what opt printed: {}", it.message))
        };
        self.module.get_or_init(parse).as_ref().map_err(String::clone)
    }

    /// Empty if there is no such definition.
    pub fn function(&self, name: Symbol) -> &str {
        self.functions.get(&name).map_or("", |range| &self.text[range.clone()])
    }

    /// The functions that `after` has differently, has lost or has gained. Attribute groups and
    /// metadata are numbered afresh in each dump, so their numbers count only in the function that
    /// the pass ran on.
    pub fn changed(&self, after: &Snapshot, unit: &str) -> Vec<Symbol> {
        let new = after.functions.keys().filter(|it| !self.functions.contains_key(*it));
        let differs = |&name: &Symbol| {
            let (old, new) = (self.function(name), after.function(name));
            let is_changed =
                || !without_numbers(old).eq(without_numbers(new)) && essence(old) != essence(new);
            old != new && (*name == *unit || is_changed())
        };
        self.functions.keys().chain(new).copied().filter(differs).collect()
    }
}

fn without_numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(['#', '!']).map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()))
}

/// The lines that only `before` has, and those that only `after` has.
pub fn changed_lines(before: &str, after: &str) -> (Vec<String>, Vec<String>) {
    let lines = |text: &str| -> Vec<String> {
        let code = text.lines().map(|it| it.split(", !dbg !").next().unwrap_or(it));
        let code = code.map(|it| it.split("  ; preds = ").next().unwrap_or(it).trim());
        code.filter(|it| !it.is_empty() && !it.starts_with("#dbg_")).map(str::to_owned).collect()
    };
    let (old, new) = (lines(before), lines(after));
    let key = |lines: &[String]| without_numbers(&lines.join("\n")).collect::<String>() + "\n";
    let (old_key, new_key) = (key(&old), key(&new));
    let diff = Diff::compute(Algorithm::Histogram, &InternedInput::new(&*old_key, &*new_key));
    let shown = |lines: Vec<String>, is_changed: &dyn Fn(u32) -> bool| {
        let mut lines: Vec<_> =
            lines.into_iter().zip(0..).filter(|it| is_changed(it.1)).map(|it| it.0).collect();
        if lines.len() > MAX_LINES {
            let hidden = lines.split_off(MAX_LINES - 1).len();
            lines.push(format!("… and {hidden} more lines"));
        }
        lines
    };
    (shown(old, &|it| diff.is_removed(it)), shown(new, &|it| diff.is_added(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renumbered_metadata_changes_no_other_function() {
        let module = |node: u32, value: u32| {
            Snapshot::new(format!(
                "\ndefine i8 @\"a b\"() {{\n  ret i8 {value}\n}}\n\n\
                 define void @g() {{\n  ret void, !dbg !{node}\n}}\n"
            ))
        };
        let (old, new) = (module(7, 1), module(8, 2));
        assert_eq!(old.changed(&new, "a b"), [Symbol::new("a b")]);
        let lines = changed_lines(&old.text, &new.text);
        assert_eq!(lines, (vec!["ret i8 1".to_owned()], vec!["ret i8 2".to_owned()]));
    }
}
