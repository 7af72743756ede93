//! Which source variable each debug record of a dump is about.

use super::{FunctionDump, ModuleDump};
use crate::body::Symbol;
use crate::ir::{SourceVariable, VariableLocation, VariableRecord, plain_name};

/// The variable of each record of one function, in the order of its text.
pub type RecordVariables = Vec<SourceVariable>;

/// The records in the text of an IR function.
pub fn records(function: &str) -> impl Iterator<Item = VariableRecord<'_>> {
    function.lines().filter_map(VariableRecord::parse)
}

/// Whether two dumps of a function have their records for the same variables. The number of an
/// inlined variable shifts with every location above it, so equal values count as well.
pub fn have_same_variables(old: &str, new: &str) -> bool {
    records(old).map(|it| it.variable()).eq(records(new).map(|it| it.variable()))
        || records(old).map(|it| it.value()).eq(records(new).map(|it| it.value()))
}

impl ModuleDump {
    /// `None` if the function is not here, or a record's variable cannot be read.
    pub fn variables(&self, function: Symbol) -> Option<RecordVariables> {
        records(self.function(function)?).map(|it| it.variable_in(self.outline().ok()?)).collect()
    }
}

impl FunctionDump {
    /// The same code, with a name in each record in place of a number that means nothing elsewhere.
    pub fn naming(&self, variables: &[SourceVariable]) -> FunctionDump {
        let (FunctionDump::Ir(text), false) = (self, variables.is_empty()) else {
            return self.clone();
        };
        let (mut named, mut variables) = (String::new(), variables.iter());
        for line in text.split_inclusive('\n') {
            match VariableRecord::parse(line).and_then(|it| Some(it.naming(*variables.next()?))) {
                Some(line) => named += &line,
                None => named += line,
            }
        }
        FunctionDump::Ir(named.into())
    }
}

/// The variable of a line such as `DBG_VALUE $edi, $noreg, !"n", …; f.c:0 line no:4`. A reference
/// to an instruction counts only while `references_count`, which is until a pass has resolved it.
pub fn machine_record(
    line: &str,
    references_count: bool,
) -> Option<(SourceVariable, VariableLocation)> {
    let (opcode, operands) = line[line.find("DBG_")?..].split_once(' ')?;
    let (name, rest) = operands.split_once("!\"")?.1.split_once('"')?;
    let line = rest.rsplit_once(" line no:")?.1.split(' ').next()?.parse().ok()?;
    let is_located = match opcode {
        "DBG_VALUE" => !operands.starts_with("$noreg"),
        "DBG_INSTR_REF" => references_count && !rest.contains("$noreg"),
        _ => !rest.contains("$noreg"),
    };
    let variable = SourceVariable { name: Symbol::new(&plain_name(&format!("\"{name}\""))), line };
    Some((variable, if is_located { VariableLocation::InValue } else { VariableLocation::Nowhere }))
}
