//! A set of rules, indexed by the opcode at the root of each pattern.

use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::index::OpcodeSet;
use super::{Matcher, Opcode, Rewrite, parse};
use crate::body::SourceError;
use crate::ir::Inst;

macro_rules! families {
    ($($family:literal),*) => {
        &[$(($family, include_str!(concat!("../rules/", $family, ".rules")))),*]
    };
}

/// The rule files in the order that they are tried. Rules that leave no new instruction come first.
const FAMILIES: &[(&str, &str)] = families![
    "undef",
    "identity",
    "reassociate",
    "strength",
    "sum",
    "product",
    "logic",
    "shift",
    "cast",
    "compare",
    "bound",
    "relate",
    "junction",
    "select",
    "boolean",
    "minmax",
    "intrinsic",
    "fcmp",
    "float"
];

/// The rules that instcombine applies.
#[derive(Default)]
pub struct RuleSet {
    rewrites: Vec<Arc<Rewrite>>,
    names: FxHashSet<&'static str>,
    by_opcode: FxHashMap<Opcode, Vec<(OpcodeSet, usize)>>,
}

impl RuleSet {
    pub fn built_in() -> Result<&'static RuleSet, &'static str> {
        static BUILT_IN: LazyLock<Result<RuleSet, String>> = LazyLock::new(|| {
            let mut rule_set = RuleSet::default();
            for (family, source) in FAMILIES {
                rule_set.read(family, source).map_err(|error| {
                    let line = source[..error.span.start as usize].split('\n').count();
                    format!("{family}.rules:{line}: {}", error.message)
                })?;
            }
            Ok(rule_set)
        });
        BUILT_IN.as_ref().map_err(String::as_str)
    }

    /// Adds the rules of one file, after those that are here.
    pub fn read(&mut self, family: &'static str, source: &str) -> Result<(), SourceError> {
        for (name_span, forms) in parse::file(family, source)? {
            let name = name_span.of(source).trim_end_matches(':');
            if self.names.contains(name) {
                return Err(SourceError::new(
                    name_span,
                    format!("there is already a rule `{name}`"),
                ));
            }
            forms.into_iter().for_each(|form| self.add(Arc::new(form)));
        }
        Ok(())
    }

    /// These rules, and after them the built-in ones whose names they have not taken.
    pub fn before_built_in(mut self) -> RuleSet {
        let taken = self.names.clone();
        for rewrite in RuleSet::built_in().iter().flat_map(|rule_set| &rule_set.rewrites) {
            if !taken.contains(rewrite.rule.name) {
                self.add(rewrite.clone());
            }
        }
        self
    }

    fn add(&mut self, rewrite: Arc<Rewrite>) {
        self.names.insert(rewrite.rule.name);
        let entry = (OpcodeSet::of_pattern(&rewrite.pattern), self.rewrites.len());
        self.by_opcode.entry(rewrite.pattern.opcode).or_default().push(entry);
        self.rewrites.push(rewrite);
    }

    /// Every form of every rule.
    pub fn all(&self) -> impl Iterator<Item = &Rewrite> {
        self.rewrites.iter().map(|it| &**it)
    }

    pub(super) fn rooted_at(&self, opcode: Opcode) -> impl Iterator<Item = &Rewrite> {
        self.by_opcode.get(&opcode).into_iter().flatten().map(|&(_, index)| &*self.rewrites[index])
    }

    /// The rules that may match `inst`, in the order that they are tried.
    pub fn candidates<'a>(
        &'a self,
        matcher: Matcher,
        inst: &Inst,
    ) -> impl Iterator<Item = &'a Rewrite> + use<'a> {
        let entries = matcher.opcode(inst).and_then(|opcode| self.by_opcode.get(&opcode));
        let entries = entries.map(|entries| (entries, OpcodeSet::of(matcher, inst)));
        let fitting = entries
            .into_iter()
            .flat_map(|(entries, present)| entries.iter().filter(move |it| present.include(it.0)));
        fitting.map(|&(_, index)| &*self.rewrites[index])
    }
}
