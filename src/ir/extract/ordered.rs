//! An extract in which LLVM treats some functions as it does in their whole module.
//!
//! Three things outside a function's text bear on what becomes of it: the order in which functions
//! are visited, the order of each value's uses, and whether an internal callee has other uses.

use std::fmt::Write;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Callees, Extent, Extractor, Kind, global_name, key, tokens};
use crate::body::Symbol;
use crate::ir::lexer::lex;
use crate::ir::{Linkage, Module};

/// The function that LLVM visits after the callees of an ordered extract, and before the others.
pub const FIRST_VISITOR: &str = "passwalk.visit.0";

/// How often a text has the name of each global, counting where that is defined or declared.
pub struct Mentions(FxHashMap<String, usize>);

impl Mentions {
    pub fn of(text: &str) -> Mentions {
        let mut mentions = Mentions(FxHashMap::default());
        mentions.add(text);
        mentions
    }

    fn add(&mut self, text: &str) {
        for (_, name) in tokens(text).filter(|it| it.0 == Kind::Global) {
            *self.0.entry(key(name)[1..].to_owned()).or_default() += 1;
        }
    }

    pub fn count(&self, spelling: Symbol) -> usize {
        self.0.get(spelling.get()).copied().unwrap_or(0)
    }
}

/// The text of a module with only `functions`, whose values keep the order of their uses.
pub fn extract_with_use_orders(module: &Module, functions: &[Symbol]) -> String {
    with_use_orders(module, functions).print()
}

fn with_use_orders<'a>(module: &'a Module, functions: &[Symbol]) -> Extractor<'a> {
    let mut extractor =
        Extractor { keeps_use_orders: true, ..Extractor::new(module, Callees::Declared) };
    extractor.need_functions(functions);
    extractor.close();
    extractor
}

/// The text of a module that defines the `callees`, and then `functions` in their order. If it
/// `steers_walk`, LLVM also takes them so when it goes up the call graph. `mentions` are of `module`.
pub fn extract_in_order(
    module: &Module,
    mentions: &Mentions,
    callees: &[Symbol],
    functions: &[Symbol],
    steers_walk: bool,
) -> String {
    let all = [callees, functions].concat();
    let mut extractor = with_use_orders(module, &all);
    let mut definitions = FxHashMap::default();
    extractor.entities.retain(|_, (extent, text)| {
        let name = global_name(text).map(|it| Symbol::new(&key(it)[1..]));
        let Some(name) = name.filter(|it| *extent == Extent::Whole && all.contains(it)) else {
            return true;
        };
        definitions.insert(name, std::mem::take(text));
        false
    });

    // The walk of the call graph starts from each exported function in turn, and first visits what that
    // names. A dead instruction names a function only until the optimizer has visited its own.
    let visitor = |number: usize, named: &[Symbol]| {
        let uses = named.iter().map(|name| format!("  ptrtoint ptr @{name} to i64\n"));
        format!(
            "define void @passwalk.visit.{number}() {{\n{}  ret void\n}}\n",
            String::from_iter(uses)
        )
    };
    let mut code = format!("\n{}", extractor.print());
    let mut inside = Mentions::of(&code);
    // The target has to be stated before any function.
    let first_definition = code.find("\ndefine ").map_or(code.len(), |it| it + 1);
    if steers_walk {
        code.insert_str(first_definition, &visitor(0, callees));
    }
    for (at, name) in all.iter().enumerate() {
        let Some(definition) = definitions.get(name) else { continue };
        let linkage = module.signature(*name).and_then(|it| it.result_attrs.linkage());
        // Only a local function needs a visitor, since an exported one starts a walk of its own.
        if steers_walk && at >= callees.len() && linkage.is_some_and(Linkage::is_local) {
            code += &visitor(at + 1, &[*name]);
        }
        inside.add(definition);
        code.extend([definition, "\n"]);
    }
    let used_outside = all.iter().filter(|&&it| inside.count(it) < mentions.count(it));
    let pointers = Vec::from_iter(used_outside.map(|it| format!("ptr @{it}")));
    _ = writeln!(
        code,
        "@passwalk.used = constant [{} x ptr] [{}]",
        pointers.len(),
        pointers.join(", ")
    );
    code
}

/// Whether two definitions, as LLVM prints them, differ only in names and numbers.
pub fn are_same_but_for_names(one: &str, other: &str) -> bool {
    one == other || spelled_plainly(one) == spelled_plainly(other)
}

fn spelled_plainly(definition: &str) -> String {
    let code = super::without_use_orders(definition);
    let (mut names, mut plain) = (IndexSet::new(), String::new());
    for (kind, word) in lex(&code).map(|(kind, range)| (kind, &code[range])) {
        match kind {
            Kind::Local => _ = write!(plain, "%{} ", names.insert_full(&word[1..]).0),
            Kind::Label => {
                _ = write!(plain, "{}: ", names.insert_full(word.trim_end_matches(':')).0)
            }
            // A global that a pass makes gets the next free number of its module.
            Kind::Global => plain.extend([without_suffix(word), " "]),
            Kind::Comment if !word.starts_with("; Function Attrs") => {}
            Kind::Group | Kind::MetadataId => plain += "# ",
            _ => plain.extend([word, " "]),
        }
    }
    plain
}

fn without_suffix(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_and_numbers_may_differ() {
        let one = "define i8 @f(i8 %x) #0 {\nb1:\n  %y = sub i8 %x, 1, !dbg !4\n  ret i8 %y\n}";
        let renamed = one.replace("%y", "%y7").replace("b1", "b2").replace("!4", "!9");
        assert!(are_same_but_for_names(one, &renamed));
        assert!(!are_same_but_for_names(one, &one.replace("ret i8 %y", "ret i8 %x")));
        assert!(!are_same_but_for_names(one, &one.replace("sub", "sub nsw")));
    }

    #[test]
    fn only_a_function_with_uses_outside_is_held() {
        let text = "define internal void @once() {\n  ret void\n}\n\
                    define internal void @twice() {\n  ret void\n}\n\
                    define void @f() {\n  call void @once()\n  call void @twice()\n  ret void\n}\n\
                    define void @g() {\n  call void @twice()\n  ret void\n}\n";
        let module = Module::parse(text.into()).unwrap();
        let [once, twice, f] = ["once", "twice", "f"].map(Symbol::new);
        let extract = extract_in_order(&module, &Mentions::of(text), &[once, twice], &[f], true);
        assert!(extract.contains("@passwalk.used = constant [1 x ptr] [ptr @twice]"), "{extract}");
        let first = Module::parse(extract.into()).unwrap().functions[0].header().name;
        assert_eq!(first.get(), FIRST_VISITOR);
    }
}
