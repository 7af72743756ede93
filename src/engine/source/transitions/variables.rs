//! Following a function's source variables from one dump to the next.

use indexmap::IndexMap;

use crate::body::Symbol;
use crate::ir::{SourceVariable, VariableLocation};
use crate::toolchain::{
    Dump, FunctionDump, RecordVariables, have_same_variables, machine_record, records,
};

/// The pass that turns each reference to an instruction into a place, where it has one.
const RESOLVER: &str = "livedebugvalues";

/// Which variables of one function have a location.
#[derive(Default)]
pub struct VariableTracker {
    /// The latest IR, with the variables of its records, if those are known.
    known: Option<(FunctionDump, RecordVariables)>,
    located: IndexMap<SourceVariable, VariableLocation>,
    has_resolved_references: bool,
    lost: Vec<Symbol>,
}

impl VariableTracker {
    /// Goes on to `text`, which is how `dump` has the function. Gives it with its variables named.
    pub fn follow(&mut self, function: Symbol, text: &FunctionDump, dump: &Dump) -> FunctionDump {
        if let FunctionDump::Machine(code) = text {
            self.has_resolved_references |= dump.run().is_some_and(|it| &*it.pass == RESOLVER);
            self.follow_machine_code(code);
            return text.clone();
        }
        let Some(variables) = self.variables_of(function, text, dump) else {
            // To say nothing is better than to blame a later step.
            self.located.clear();
            return text.clone();
        };
        let variable_location = records(text.as_str()).map(|it| it.variable_location());
        self.update(variables.iter().copied().zip(variable_location));
        let named = text.naming(&variables);
        self.known = Some((text.clone(), variables));
        named
    }

    /// The names of those that have lost their last location since this was last asked.
    pub fn take_lost(&mut self) -> Vec<Symbol> {
        std::mem::take(&mut self.lost)
    }

    fn variables_of(
        &mut self,
        function: Symbol,
        text: &FunctionDump,
        dump: &Dump,
    ) -> Option<RecordVariables> {
        if records(text.as_str()).next().is_none() {
            return Some(Vec::new());
        }
        let mut modules =
            [&dump.before, &dump.after].into_iter().flatten().filter_map(|it| it.module());
        if let Some(module) = modules.find(|it| it.function(function) == Some(text.as_str())) {
            return module.variables(function);
        }
        let after = dump.after.as_ref().and_then(|it| it.function(function));
        let fetched = dump.variables.iter().find(|it| it.0 == function);
        match (after.zip(fetched), self.known.take()) {
            (Some((after, (_, variables))), _)
                if have_same_variables(after.as_str(), text.as_str()) =>
            {
                Some(variables.clone())
            }
            (_, Some((old, variables))) if have_same_variables(old.as_str(), text.as_str()) => {
                Some(variables)
            }
            _ => None,
        }
    }

    fn follow_machine_code(&mut self, code: &str) {
        // A variable in the stack frame is described by a table that no dump shows.
        self.located.retain(|_, it| *it != VariableLocation::InMemory);
        let references_count = !self.has_resolved_references;
        let found =
            Vec::from_iter(code.lines().filter_map(|it| machine_record(it, references_count)));
        let is_unnamed = |line: &str| line.contains("DBG_INSTR_REF !") && !line.contains("!\"");
        if references_count && code.lines().any(is_unnamed) {
            // LLVM 16 gives only a number there, so any variable may still have a location.
            return self.located.clear();
        }
        // The register allocator takes all records out, and a later pass puts them back.
        if !found.is_empty() {
            self.update(found.into_iter());
        }
    }

    fn update(&mut self, records: impl Iterator<Item = (SourceVariable, VariableLocation)>) {
        let mut located = IndexMap::new();
        for (variable, variable_location) in records.filter(|it| it.1 != VariableLocation::Nowhere)
        {
            let best = located.entry(variable).or_insert(variable_location);
            *best = variable_location.max(*best);
        }
        let gone =
            self.located.keys().filter(|it| !located.contains_key(*it) && !it.name.is_empty());
        self.lost.extend(gone.map(|it| it.name));
        self.located = located;
    }
}
