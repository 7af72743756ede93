//! What differs between two texts that LLVM printed. Attribute groups and metadata are numbered
//! afresh in each, so their numbers do not count.

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::body::Symbol;
use crate::toolchain::Sides;
use crate::walk::without_numbers;

/// The most lines that are shown of either side of a change.
const MAX_LINES: usize = 16;

/// The functions that the module after has differently, has lost or has gained.
pub fn changed_functions(Sides { before, after }: &Sides) -> Vec<Symbol> {
    let new = after.names().filter(|&name| before.function(name).is_none());
    let differs = |&name: &Symbol| {
        let (old, new) = (before.function(name), after.function(name));
        old != new && old.map(without_numbers) != new.map(without_numbers)
    };
    before.names().chain(new).filter(differs).collect()
}

/// The lines that only `before` has, and those that only `after` has.
pub fn changed_lines(before: &str, after: &str) -> (Vec<String>, Vec<String>) {
    let lines = |text: &str| -> Vec<String> {
        let code = text.lines().map(|it| it.split(", !dbg !").next().unwrap_or(it));
        let code = code.map(|it| it.split("  ; preds = ").next().unwrap_or(it).trim());
        code.filter(|it| !it.is_empty() && !it.starts_with("#dbg_")).map(str::to_owned).collect()
    };
    let (old, new) = (lines(before), lines(after));
    let key = |lines: &[String]| without_numbers(&lines.join("\n")) + "\n";
    let (old_key, new_key) = (key(&old), key(&new));
    let diff = Diff::compute(Algorithm::Histogram, &InternedInput::new(&*old_key, &*new_key));
    let shown = |lines: Vec<String>, is_changed: &dyn Fn(u32) -> bool| {
        let changed = lines.into_iter().zip(0..).filter(|it| is_changed(it.1));
        let mut lines = Vec::from_iter(changed.map(|it| it.0));
        if lines.len() > MAX_LINES {
            let hidden = lines.split_off(MAX_LINES - 1).len();
            lines.push(format!("… and {hidden} more lines"));
        }
        lines
    };
    (shown(old, &|it| diff.is_removed(it)), shown(new, &|it| diff.is_added(it)))
}

/// The lines that were removed from `function` and added, or else from the module.
pub fn lines_between(
    Sides { before, after }: &Sides,
    function: Symbol,
) -> (Vec<String>, Vec<String>) {
    match (before.function(function), after.function(function)) {
        (old, new) if old == new => changed_lines(&before.text, &after.text),
        (old, new) => changed_lines(old.unwrap_or_default(), new.unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::ModuleDump;

    #[test]
    fn renumbered_metadata_changes_no_other_function() {
        let module = |node: u32, value: u32| {
            ModuleDump::new(format!(
                "define i8 @\"a b\"() {{\n  ret i8 {value}\n}}\n\n\
                 define void @g() {{\n  ret void, !dbg !{node}\n}}\n"
            ))
        };
        let sides = Sides { before: module(7, 1), after: module(8, 2) };
        assert_eq!(changed_functions(&sides), [Symbol::new("a b")]);
        let lines = changed_lines(&sides.before.text, &sides.after.text);
        assert_eq!(lines, (vec!["ret i8 1".to_owned()], vec!["ret i8 2".to_owned()]));
    }
}
