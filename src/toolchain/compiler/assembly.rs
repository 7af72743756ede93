//! One function's part of the assembly that a code generator writes.

use super::{Compilation, CompileError, Observer};

/// The lines that only tools read.
const NOISE: [&str; 5] = [".cfi_", ".loc", ".file", ".Ltmp", ".Lfunc_begin"];

impl Compilation {
    /// From the function's label to its end. It is empty if there is no such label.
    pub fn assembly_of(
        &self,
        function: &str,
        observer: Observer,
    ) -> Result<Vec<String>, CompileError> {
        let assembly = self.output(observer)?;
        let is_label = |line: &str| {
            let label = line.split_once(':').map(|it| it.0.trim_matches('"'));
            label.is_some_and(|it| it == function || it.strip_prefix(['_', '.']) == Some(function))
        };
        let is_end = |line: &str| {
            line.contains("func_end") && line.ends_with(':') || line.contains("-- End function")
        };
        let lines = assembly.lines().skip_while(|it| !is_label(it)).take_while(|it| !is_end(it));
        let lines = lines.filter(|line| !NOISE.iter().any(|it| line.trim_start().starts_with(it)));
        Ok(lines.map(|it| it.replacen('\t', "    ", 1).replace('\t', " ")).collect())
    }
}
